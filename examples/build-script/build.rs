use std::path::Path;
use std::{env, fs, process};

use shaderport_translate::{Options, Source, Stage, translate};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = "glsl/vignette.frag";
    let source = Source::new(path, fs::read(path)?, Stage::Fragment);
    let mut options = Options::default();
    options.defines.push(("STRENGTH".into(), "0.6".into()));

    let translation = translate(&source, &options).unwrap_or_else(|errors| {
        eprintln!("{errors}");
        process::exit(1);
    });
    for warning in translation.warnings.iter() {
        println!("cargo::warning={}", warning.message());
    }
    for file in &translation.files {
        println!("cargo::rerun-if-changed={}", file.display());
    }
    let out = Path::new(&env::var("OUT_DIR")?).join("vignette.wgsl");
    Ok(fs::write(out, translation.wgsl)?)
}
