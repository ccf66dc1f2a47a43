//! The files under `cases/`; their README gives the format.

use crate::gpu::{Job, Resource};
use crate::{assert_no_faults, files_in, tint};
use std::path::Path;
use std::process::Command;

const SEEDS: usize = 4;

fn name(case: &Path) -> String {
    case.file_name().unwrap().to_string_lossy().into_owned()
}

fn annotation<'a>(glsl: &'a str, prefix: &str) -> impl Iterator<Item = &'a str> {
    let line = glsl.lines().find_map(|line| line.strip_prefix(prefix));
    line.unwrap().split_whitespace()
}

fn run_semantics(case: &Path) -> Result<String, String> {
    let glsl = std::fs::read_to_string(case).unwrap();
    let words = (0..SEEDS as u32).chain([0; 32]).collect();
    let job = Job::compute(&glsl).bind(0, Resource::Storage(words));
    let mut wgsl = job.translate()?;
    let written = job.run_wgsl(&wgsl)?.remove(0);
    let expected: Vec<f32> = annotation(&glsl, "// expect:")
        .map(|word| word.parse().unwrap())
        .collect();
    let found: Vec<f32> = written[SEEDS..][..expected.len()]
        .iter()
        .map(|&bits| f32::from_bits(bits))
        .collect();
    let close =
        |(a, b): (&f32, &f32)| approx::relative_eq!(a, b, epsilon = 1e-6, max_relative = 1e-4);
    if expected.iter().zip(&found).all(close) {
        Ok(wgsl.remove(0))
    } else {
        Err(format!("expected {expected:?}, found {found:?}"))
    }
}

#[test]
fn semantics_hold_on_the_gpu_and_in_tint() {
    assert_semantics_hold("semantics", 69);
}

#[test]
fn hlsl_semantics_hold_on_the_gpu_and_in_tint() {
    assert_semantics_hold("hlsl", 21);
}

fn assert_semantics_hold(folder: &str, fewest: usize) {
    let cases = files_in(Path::new("tests/translator/cases").join(folder));
    assert!(cases.len() >= fewest);
    let (mut modules, mut faults) = (Vec::new(), Vec::new());
    for case in cases {
        match run_semantics(&case) {
            Ok(wgsl) => modules.push((name(&case), wgsl)),
            Err(fault) => faults.push(format!("{}: {fault}", name(&case))),
        }
    }
    assert_no_faults(faults.into_iter().chain(tint::rejections(&modules)));
}

fn refusal_fault(case: &Path) -> Option<String> {
    let glsl = std::fs::read_to_string(case).unwrap();
    let [line, word] = annotation(&glsl, "// refuse:").collect::<Vec<_>>()[..] else {
        panic!("{case:?} needs `// refuse: LINE WORD`");
    };
    // A neutral name, so that the path cannot supply the word.
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.comp"), &glsl).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_shaderport"))
        .args(["translate", "a.comp", "-o", "a.wgsl"])
        .current_dir(&folder)
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    let is_quoted = |text: &str| text.trim_start().starts_with(|c: char| c.is_ascii_digit());
    let holds = output.status.code() == Some(2)
        && output.stdout.is_empty()
        && !folder.path().join("a.wgsl").exists()
        && (line == "0" || stderr.contains(&format!("a.comp:{line}:")))
        && stderr
            .lines()
            .any(|text| !is_quoted(text) && text.contains(word));
    (!holds).then(|| {
        format!(
            "{}: wanted line {line} and `{word}`, got {}\n{stderr}",
            name(case),
            output.status
        )
    })
}

#[test]
fn refusals_name_line_and_cause() {
    let cases = files_in("tests/translator/cases/refused");
    assert!(cases.len() >= 13);
    assert_no_faults(cases.iter().filter_map(|case| refusal_fault(case)));
}
