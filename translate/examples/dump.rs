//! Prints the typed tree of one pipeline's shaders, and again after each lowering that changes it.

use shaderport_translate::{Options, Source, Stage, dump_trees};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut sources = Vec::new();
    for path in std::env::args().skip(1) {
        let stage = Stage::from_path(path.as_ref()).ok_or("a file's name must tell its stage")?;
        sources.push(Source::new(&path, std::fs::read(&path)?, stage));
    }
    let mut trees = dump_trees(&sources, &Options::default())
        .inspect_err(|errors| eprintln!("{errors}"))
        .or(Err("the input has errors"))?;
    trees.dedup_by(|later, earlier| later.1 == earlier.1);
    for (name, tree) in trees {
        println!("== {name}\n{tree}");
    }
    Ok(())
}
