//! The stages of a translation, in order.

use crate::diagnostic::render;
use crate::lower::{self, Shader};
use crate::preprocess::preprocess;
use crate::source::Sources;
use crate::tree::Module;
use crate::{
    Diagnostics, Matches, Options, Pruned, Source, Translation, glsl, reflect, rewrite, shadertoy,
    wgsl,
};

/// What reading a shader leaves for the end.
#[derive(Default)]
struct Record {
    sources: Sources,
    matches: Vec<Matches>,
    pruned: Vec<Pruned>,
}

pub(crate) fn run(sources: &[Source], options: &Options) -> Result<Vec<Translation>, Diagnostics> {
    let (mut shaders, records): (Vec<Shader>, Vec<Record>) =
        sources.iter().map(|source| read(source, options)).unzip();
    stop_at_errors(&shaders, &records)?;
    lower::run(&mut shaders, options);
    stop_at_errors(&shaders, &records)?;
    shaders
        .into_iter()
        .zip(records)
        .map(|(shader, record)| write(shader, record))
        .collect()
}

fn stop_at_errors(shaders: &[Shader], records: &[Record]) -> Result<(), Diagnostics> {
    if !shaders.iter().any(Shader::failed) {
        return Ok(());
    }
    Err(Diagnostics(
        shaders
            .iter()
            .zip(records)
            .flat_map(|(shader, record)| render(&shader.problems, &record.sources).0)
            .collect(),
    ))
}

/// From bytes to the typed and rewritten tree.
fn read(source: &Source, options: &Options) -> (Shader, Record) {
    let mut record = Record::default();
    let mut shader = Shader {
        module: Module::new(source.stage, &options.features),
        problems: Vec::new(),
    };
    let mut files = vec![record.sources.add(source.path.clone(), &source.bytes)];
    if options.shadertoy {
        files.insert(
            0,
            record
                .sources
                .add_text("Shadertoy's inputs", shadertoy::INPUTS),
        );
        files.push(
            record
                .sources
                .add_text("Shadertoy's entry point", shadertoy::ENTRY),
        );
    }
    let unit = preprocess(
        &mut record.sources,
        &files,
        options,
        source.stage,
        &mut shader.problems,
    );
    if !shader.failed() {
        glsl::check(&unit, &mut shader.module, &mut shader.problems);
    }
    if !shader.failed() && !options.rewrites.is_empty() {
        (record.matches, record.pruned) = rewrite::apply(
            &mut shader.module,
            &unit,
            &mut record.sources,
            &options.rewrites,
            &mut shader.problems,
        );
    }
    (shader, record)
}

/// From the lowered tree to validated WGSL.
fn write(
    Shader { module, problems }: Shader,
    Record {
        sources,
        matches,
        pruned,
    }: Record,
) -> Result<Translation, Diagnostics> {
    let printed = wgsl::print(&module);
    wgsl::validate(&printed).map_err(|problem| render(&[problem], &sources))?;
    let locations = printed.spans.iter().map(|span| {
        span.filter(|span| sources.is_file(span.file))
            .map(|span| sources.location(span))
    });
    Ok(Translation {
        source_map: locations.collect(),
        wgsl: printed.text,
        warnings: render(&problems, &sources),
        reflection: reflect::of(&module),
        files: sources.paths(),
        matches,
        pruned,
    })
}
