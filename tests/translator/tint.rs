//! Tint, the compiler in Chromium's WebGPU, refuses much that naga accepts.

use std::process::Command;

pub use shaderport_webgpu::subgroups::for_browser as for_a_browser;

/// One line for each named module that Tint rejects.
pub fn rejections(modules: &[(String, String)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let mut node = Command::new("node");
    node.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/tint/validate.js"
    ));
    for (index, (name, wgsl)) in modules.iter().enumerate() {
        let file = format!("{index}-{name}");
        std::fs::write(folder.path().join(&file), wgsl).unwrap();
        node.arg(file);
    }
    let output = node
        .current_dir(&folder)
        .output()
        .expect("no `node`: run scripts/setup");
    let stdout = String::from_utf8_lossy(&output.stdout);
    let rejected: Vec<_> = stdout
        .lines()
        .filter_map(|line| line.strip_prefix("rejected "))
        .collect();
    assert_eq!(
        output.status.success(),
        rejected.is_empty(),
        "Tint did not run; scripts/setup installs it\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let with_source = |rejection: &str| {
        let index: usize = rejection.split('-').next()?.parse().ok()?;
        let line: usize = rejection.split(':').nth(1)?.parse().ok()?;
        let source = modules[index].1.lines().nth(line.checked_sub(1)?)?;
        Some(format!("Tint: {rejection}\n{source}"))
    };
    rejected
        .into_iter()
        .map(|line| with_source(line).unwrap_or(line.into()))
        .collect()
}

#[test]
fn rejects_what_only_naga_accepts() {
    let module = |test| {
        (
            "probe".into(),
            format!("fn f(a: bool) -> bool {{ return {test}; }}"),
        )
    };
    let rejected = rejections(&[module("(a && a) || a"), module("a && a || a")]);
    assert_eq!(rejected.len(), 1);
    assert!(rejected[0].contains("1-probe:1:"), "{rejected:?}");
}

#[test]
fn accepts_every_bundled_port() {
    let modules: Vec<_> = crate::files_in("shaders")
        .into_iter()
        .filter(|port| port.is_dir())
        .flat_map(crate::files_in)
        .filter(|file| {
            file.extension()
                .is_some_and(|extension| extension == "wgsl")
        })
        .map(|file| {
            let name = file.file_name().unwrap().to_string_lossy().into_owned();
            (name, std::fs::read_to_string(file).unwrap())
        })
        .collect();
    assert!(!modules.is_empty());
    crate::assert_no_faults(rejections(&modules));
}
