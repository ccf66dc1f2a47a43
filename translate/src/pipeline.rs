//! The phases of a translation, in order.

use std::iter::zip;

use crate::diagnostic::render;
use crate::front::{self, macro_hint};
use crate::lower::{self, Shader};
use crate::source::{FileId, Sources};
use crate::stack::on_own_stack;
use crate::tree::SmolStr;
use crate::{
    Diagnostics, Language, Matches, Options, Pruned, Source, Stage, Translation, reflect, rewrite,
    shadertoy, wgsl,
};

/// A shorter file is printed whole, so that the two can be read side by side.
const LARGE_FILE_LINES: usize = 500;

/// What reading a shader leaves for the end.
#[derive(Default)]
struct Record {
    sources: Sources,
    matches: Vec<Matches>,
    pruned: Vec<Pruned>,
}

/// Told the name of each phase as it ends.
pub(crate) type Lap<'a> = &'a mut (dyn FnMut(&'static str) + Send);

pub(crate) fn run(
    sources: &[Source],
    options: &Options,
    lap: Lap,
) -> Result<Vec<Translation>, Diagnostics> {
    on_own_stack(|| phases_with_hint(sources, options, lap))
}

pub(crate) fn entry_points(
    source: &Source,
    options: &Options,
) -> Result<Vec<(String, Stage)>, Diagnostics> {
    if source.detected_language() != Language::Hlsl {
        return Ok(Vec::new());
    }
    let options = &Options {
        rewrites: Vec::new(),
        library: false,
        ..options.clone()
    };
    on_own_stack(|| {
        let (shader, record) = read(source, options, &mut |_| {});
        let named = |(name, stage): &(SmolStr, Stage)| (name.to_string(), *stage);
        let found = Vec::from_iter(shader.module.entry_points.iter().map(named));
        if found.is_empty() {
            stop_at_errors(&[shader], &[record])?;
        }
        Ok(found)
    })
}

fn phases_with_hint(
    sources: &[Source],
    options: &Options,
    lap: Lap,
) -> Result<Vec<Translation>, Diagnostics> {
    phases(sources, options, lap).map_err(|mut errors| {
        macro_hint::suggest(&mut errors, sources, options, |options| {
            let outcome = phases(sources, options, &mut |_| {});
            outcome.err().unwrap_or_default()
        });
        errors
    })
}

fn phases(
    sources: &[Source],
    options: &Options,
    lap: Lap,
) -> Result<Vec<Translation>, Diagnostics> {
    let (mut shaders, records): (Vec<Shader>, Vec<Record>) = sources
        .iter()
        .map(|source| read(source, options, lap))
        .unzip();
    stop_at_errors(&shaders, &records)?;
    lower::run(&mut shaders, options, &mut |_, _| {});
    lap("lower");
    // Only now, so that one run names every loss.
    for problem in shaders.iter_mut().flat_map(|shader| &mut shader.problems) {
        problem.refuse_loss(&options.allow);
    }
    stop_at_errors(&shaders, &records)?;
    zip(shaders, records)
        .map(|(shader, record)| write(shader, record, lap))
        .collect()
}

fn stop_at_errors(shaders: &[Shader], records: &[Record]) -> Result<(), Diagnostics> {
    if !shaders.iter().any(Shader::failed) {
        return Ok(());
    }
    let rendered = zip(shaders, records)
        .flat_map(|(shader, record)| render(&shader.problems, &record.sources).0);
    Err(Diagnostics(rendered.collect()))
}

/// From bytes to the typed and rewritten tree.
fn read(source: &Source, options: &Options, lap: Lap) -> (Shader, Record) {
    let mut record = Record::default();
    let mut files = vec![record.sources.add(source.path.clone(), &source.bytes)];
    if options.shadertoy {
        let mut add = |name, text| record.sources.add_text(name, text);
        files = vec![
            add("Shadertoy's inputs", shadertoy::INPUTS),
            add("Shadertoy's coordinates", shadertoy::UPRIGHT),
            files[0],
            add("Shadertoy's entry point", shadertoy::ENTRY),
        ];
    }
    let mut problems = Vec::new();
    let sources = &mut record.sources;
    let (module, unit) = front::read(source, &files, options, sources, &mut problems, lap);
    let mut shader = Shader { module, problems };
    let lines = sources.file_text(FileId(0)).lines().count();
    shader.module.is_trimmed |= lines > LARGE_FILE_LINES && !options.library;
    if !shader.failed() && !options.rewrites.is_empty() {
        let Shader { module, problems } = &mut shader;
        (record.matches, record.pruned) =
            rewrite::apply(module, &unit, sources, &options.rewrites, problems);
    }
    if !shader.failed() && options.shadertoy {
        shadertoy::flip_channels(&mut shader.module);
    }
    lap("rewrite");
    (shader, record)
}

/// From the lowered tree to validated WGSL.
fn write(shader: Shader, record: Record, lap: Lap) -> Result<Translation, Diagnostics> {
    let (Shader { module, problems }, sources) = (shader, record.sources);
    let printed = wgsl::print(&module);
    lap("print");
    let sliced_wgsl =
        wgsl::validate(&module, &printed).map_err(|problem| render(&[problem], &sources))?;
    lap("validate");
    let locations = printed.spans.iter().map(|span| {
        span.filter(|span| sources.is_file(span.file))
            .map(|span| sources.location(span))
    });
    Ok(Translation {
        source_map: locations.collect(),
        wgsl: printed.text,
        sliced_wgsl,
        warnings: render(&problems, &sources),
        reflection: reflect::of(&module),
        files: sources.paths(),
        matches: record.matches,
        pruned: record.pruned,
    })
}

#[cfg(feature = "testing")]
pub(crate) fn dump_trees(
    sources: &[Source],
    options: &Options,
) -> Result<Vec<(&'static str, String)>, Diagnostics> {
    on_own_stack(|| {
        let read = |source| read(source, options, &mut |_| {});
        let (mut shaders, records): (Vec<Shader>, Vec<Record>) = sources.iter().map(read).unzip();
        stop_at_errors(&shaders, &records)?;
        let mut trees = Vec::new();
        let mut note = |name, shaders: &[Shader]| {
            let mut text = String::new();
            for (Shader { module, problems }, record) in shaders.iter().zip(&records) {
                text += &format!("{} shader\n{}", module.stage, crate::dump::dump(module));
                for found in render(problems, &record.sources).iter() {
                    let kind = if found.is_error() { "error" } else { "warning" };
                    text += &format!("{kind}: {}\n", found.message());
                }
            }
            trees.push((name, text));
        };
        note("input", &shaders);
        lower::run(&mut shaders, options, &mut note);
        Ok(trees)
    })
}
