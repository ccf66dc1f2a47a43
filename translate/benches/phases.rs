//! The time of each phase on a real shader, and how the whole grows with ten times the input.

use std::path::Path;
use std::time::{Duration, Instant};

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use shaderport_translate::{
    Action, Options, Rewrite, Source, Stage, Step, translate, translate_in_laps,
};

fn rewrite(name: &str, action: Action) -> Rewrite {
    Rewrite::new(name, vec![Step::new(action, None)])
}

fn phases(criterion: &mut Criterion) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../upstream/temporal/prepare.frag");
    let source = Source::new(&path, std::fs::read(&path).unwrap(), Stage::Fragment);
    let mut options = Options::default();
    options.rewrites = vec![
        rewrite(
            "reversed-depth",
            Action::map_read("SceneDepth", "r", "1.0 - value", false),
        ),
        rewrite("no-fallback", Action::assume("stored.x > 0.0", true)),
        rewrite(
            "uv-motion",
            Action::replace("unpackVelocity($v)", "2.0 * $v"),
        ),
    ];
    let mut group = criterion.benchmark_group("phase");
    group.bench_function("all", |bencher| {
        bencher.iter(|| translate(&source, &options).unwrap())
    });
    for phase in [
        "preprocess",
        "check",
        "rewrite",
        "lower",
        "print",
        "validate",
    ] {
        let once = || {
            let (mut since, mut spent) = (Instant::now(), Duration::ZERO);
            let mut lap = |name: &str| {
                let took = std::mem::replace(&mut since, Instant::now()).elapsed();
                spent += if name == phase { took } else { Duration::ZERO };
            };
            translate_in_laps(&source, &options, &mut lap).unwrap();
            spent
        };
        group.bench_function(phase, |bencher| {
            bencher.iter_custom(|runs| (0..runs).map(|_| once()).sum())
        });
    }
}

/// A shader with `count` of the `kind` of thing. Includes are written to `folder`.
fn grown(kind: &str, count: usize, folder: &Path) -> (Source, Options) {
    let (mut globals, mut body, mut options) = (String::new(), String::new(), Options::default());
    for index in 0..count {
        let function = format!(
            "float f{index}(float a) {{\n    float b = a * {index}.5;\n    return b + 1.0;\n}}\n"
        );
        match kind {
            "functions" => globals += &function,
            "macros" => {
                globals +=
                    &format!("#define K{index} {index}.5\n#define f{index}(a) (a * K{index})\n")
            }
            "includes" => {
                std::fs::write(
                    folder.join(format!("{index}.h")),
                    format!("#pragma once\n{function}"),
                )
                .unwrap();
                globals += &format!("#include \"{index}.h\"\n");
            }
            _ => {}
        }
        body += &match kind {
            "statements" | "sites" => format!("float v{index} = sin(x); // note\ny += v{index};\n"),
            "rewrites" => "y += x;\n".to_owned(),
            _ => format!("y += f{index}(x);\n"),
        };
    }
    match kind {
        "sites" => options
            .rewrites
            .push(rewrite("r", Action::replace("sin($a)", "cos($a)"))),
        // Each rewrite reads the whole shader, so here the shader keeps its size.
        "rewrites" => {
            body = (0..200)
                .map(|index| format!("y += x * {index}.5;\n"))
                .collect();
            let nth = |index: usize| {
                rewrite(
                    &format!("r{index}"),
                    Action::replace(&format!("x * {index}.5"), "x"),
                )
            };
            options.rewrites = (0..count).map(nth).collect();
        }
        _ => {}
    }
    let text =
        format!("#version 450\nin float x;\nout float y;\n{globals}void main() {{\n{body}}}\n");
    (
        Source::new(folder.join("grown.frag"), text, Stage::Fragment),
        options,
    )
}

fn growth(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let mut group = criterion.benchmark_group("growth");
    for (kind, small) in [
        ("functions", 200),
        ("statements", 200),
        ("macros", 200),
        ("includes", 200),
        ("sites", 200),
        ("rewrites", 20),
    ] {
        for count in [small, 10 * small] {
            let (source, options) = grown(kind, count, folder.path());
            group.bench_function(BenchmarkId::new(kind, count), |bencher| {
                bencher.iter(|| translate(&source, &options).unwrap())
            });
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    targets = phases, growth
}
criterion_main!(benches);
