//! The time of `translate` beside naga's GLSL front end, validation and WGSL writer, inside one process.
//!
//! `cargo run --release --manifest-path benches/in-process/Cargo.toml -- FILE..` takes the files of 200 lines or more
//! that both accept.

use std::hint::black_box;
use std::time::{Duration, Instant};

use naga::valid::{Capabilities, ValidationFlags, Validator};
use shaderport_translate::{Options, Source, Stage, translate, translate_in_laps};

const LEAST_LINES: usize = 200;
const RUNS: usize = 60;

fn by_naga(text: &str, stage: Stage) -> Option<String> {
    let stage = match stage {
        Stage::Vertex => naga::ShaderStage::Vertex,
        Stage::Fragment => naga::ShaderStage::Fragment,
        Stage::Compute => naga::ShaderStage::Compute,
    };
    let module = naga::front::glsl::Frontend::default()
        .parse(&stage.into(), text)
        .ok()?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all())
        .validate(&module)
        .ok()?;
    naga::back::wgsl::write_string(&module, &info, naga::back::wgsl::WriterFlags::empty()).ok()
}

fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    black_box(work());
    start.elapsed()
}

fn main() -> std::io::Result<()> {
    let (options, mut ratios) = (Options::default(), Vec::new());
    for path in std::env::args().skip(1) {
        let text = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
        let Some(stage) = Stage::from_path(path.as_ref()) else {
            continue;
        };
        let (source, lines) = (
            Source::new(&path, text.as_str(), stage),
            text.lines().count(),
        );
        if lines < LEAST_LINES
            || by_naga(&text, stage).is_none()
            || translate(&source, &options).is_err()
        {
            continue;
        }
        // The best of runs taken in turn, since other work only ever adds time.
        let (mut ours, mut theirs) = (Duration::MAX, Duration::MAX);
        let mut phases: Vec<(&str, Duration)> = Vec::new();
        for _ in 0..RUNS {
            ours = ours.min(time(|| translate(&source, &options)));
            theirs = theirs.min(time(|| by_naga(&text, stage)));
            let mut since = Instant::now();
            let _ = translate_in_laps(&source, &options, &mut |name| {
                let took = std::mem::replace(&mut since, Instant::now()).elapsed();
                match phases.iter_mut().find(|phase| phase.0 == name) {
                    Some(phase) => phase.1 = phase.1.min(took),
                    None => phases.push((name, took)),
                }
            });
        }
        ratios.push(ours.div_duration_f64(theirs));
        println!("{path}, {lines} lines: {ours:.2?} against {theirs:.2?}; {phases:.0?}");
    }
    ratios.sort_by(f64::total_cmp);
    match ratios.get(ratios.len() / 2) {
        Some(median) => println!(
            "on {} files, shaderport takes {median:.2} of naga's time (median)",
            ratios.len()
        ),
        None => println!("no file has {LEAST_LINES} lines and is accepted by both"),
    }
    Ok(())
}
