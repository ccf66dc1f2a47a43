//! What the WGSL looks like. `UPDATE_SNAPSHOTS=1` rewrites the `.wgsl` files; review them with git.

use crate::{assert_no_faults, files_in, tint};
use shaderport_translate::{Source, Stage, translate};

#[test]
fn match_and_pass_tint() {
    let (expected, inputs): (Vec<_>, Vec<_>) = files_in("tests/translator/snapshots")
        .into_iter()
        .partition(|file| file.extension().unwrap() == "wgsl");
    let orphans = expected
        .iter()
        .filter(|file| !inputs.contains(&file.with_extension("")));
    let mut faults: Vec<_> = orphans
        .map(|file| format!("{file:?} has no GLSL"))
        .collect();
    let mut modules = Vec::new();
    for input in &inputs {
        let name = input.file_name().unwrap().to_string_lossy().into_owned();
        let source = Source::new(
            input.clone(),
            std::fs::read(input).unwrap(),
            Stage::from_path(input).unwrap(),
        );
        let mut options = crate::options();
        options.shadertoy = name.starts_with("shadertoy");
        let wgsl = match translate(&source, &options) {
            Ok(translation) => translation.wgsl,
            Err(errors) => {
                faults.push(errors.to_string());
                continue;
            }
        };
        let snapshot = input.with_file_name(format!("{name}.wgsl"));
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            std::fs::write(&snapshot, &wgsl).unwrap();
        }
        let stored = std::fs::read_to_string(&snapshot)
            .unwrap_or_default()
            .replace("\r\n", "\n");
        if stored != wgsl {
            let diff = similar::TextDiff::from_lines(&stored, &wgsl);
            faults.push(format!(
                "{name} changed (UPDATE_SNAPSHOTS=1 accepts it):\n{}",
                diff.unified_diff()
            ));
        }
        modules.push((name, wgsl));
    }
    assert!(!inputs.is_empty());
    assert_no_faults(faults.into_iter().chain(tint::rejections(&modules)));
}
