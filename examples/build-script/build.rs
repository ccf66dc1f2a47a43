use shaderport::{Port, Project};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let generated = Port::load(&Project::at("."), "vignette")?.generate()?;
    for warning in generated.warnings() {
        println!("cargo::warning={}", warning.message());
    }
    for input in generated.inputs() {
        println!("cargo::rerun-if-changed={}", input.display());
    }
    Ok(generated.write_to(std::env::var("OUT_DIR")?)?)
}
