//! `runner.ts`, in Chromium on SwiftShader, which has core WebGPU and no more.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use shaderport::Project;

use crate::generated::{self, succeeds};
use crate::recording::{Frame, Recording, gpu, psnr, vertex_bytes};

/// Two drivers filter and round differently, and history carries that on.
const BETWEEN_DRIVERS: f64 = 45.0;
/// They also differ in the pixels that an edge covers, and in the level that a slope picks.
const WITH_GEOMETRY: f64 = 30.0;

/// The frame as `page.ts` reads it. Its bytes go into files in `folder`.
fn describe(recording: &Recording, frame: &Frame, folder: &Path) -> Value {
    let save = |bytes: &[u8]| {
        let name = format!("{}.bin", fs::read_dir(folder).unwrap().count());
        fs::write(folder.join(&name), bytes).unwrap();
        name
    };
    let description = &recording.description;
    let inputs = recording.names(true).into_iter().map(|name| {
        let texture = description.textures.iter().find(|own| own.name == name);
        let texels = recording.expected(frame, name);
        let shape = texture.map(|_| {
            json!({
                "format": texels.format,
                "size": [texels.size.x, texels.size.y, texels.shape.layers],
                "mipLevelCount": texels.shape.levels,
            })
        });
        let is_absent = frame.absent && texture.is_some_and(|own| own.optional);
        (
            name.to_owned(),
            json!((!is_absent).then(|| json!({ "shape": shape, "file": save(&texels.bytes) }))),
        )
    });
    let draws = description.passes.iter().map(|pass| {
        let given = &frame.oracle.calls[&pass.name];
        let files: Vec<_> = (pass.vertex_buffers.iter())
            .map(|layout| save(&vertex_bytes(layout, given)))
            .collect();
        (
            pass.name.clone(),
            json!({ "files": files, "vertices": given.vertices, "instances": given.instances }),
        )
    });
    let uniforms = frame.oracle.calls.values().flat_map(|call| &call.uniforms);
    let mut facts = json!(frame.oracle.facts);
    facts["reset"] = json!([u8::from(frame.flag("reset"))]);
    json!({
        "renderSize": frame.render_size,
        "outputSize": frame.output_size,
        "absent": frame.absent,
        "inputs": inputs.collect::<serde_json::Map<_, _>>(),
        "draws": draws.collect::<serde_json::Map<_, _>>(),
        "facts": facts,
        "uniforms": uniforms.map(|(name, parts)| (name.clone(), json!(parts))).collect::<serde_json::Map<_, _>>(),
    })
}

fn run(project: &Path, name: &str) {
    let (recording, folder) = (Recording::of(project, name), tempfile::tempdir().unwrap());
    let frames = recording.frames.iter();
    let frames: Vec<_> = frames
        .map(|frame| describe(&recording, frame, folder.path()))
        .collect();
    let mut textures = recording.description.textures.iter();
    let result = &textures
        .find(|own| own.role.as_deref() == Some("result"))
        .unwrap()
        .name;
    let formats = recording.description.textures.iter();
    let bytes: serde_json::Map<_, _> = formats
        .map(|own| (own.format.to_string(), own.format.bytes().into()))
        .collect();
    fs::write(
        folder.path().join("recording.json"),
        json!({ "frames": frames, "texelBytes": bytes }).to_string(),
    )
    .unwrap();
    fs::copy(
        project.join(format!("shaders/{name}/runner.ts")),
        folder.path().join("runner.ts"),
    )
    .unwrap();
    let arguments = ["--import", "tsx", "tests/runners/chromium.ts"];
    succeeds(Command::new("node").args(arguments).arg(folder.path()));
    let figures = recording.frames.iter().enumerate().map(|(index, frame)| {
        let bytes = fs::read(folder.path().join(format!("result-{index}"))).unwrap();
        psnr(&recording.expected(frame, result), bytes, 0.0)
    });
    let figures: Vec<_> = figures.collect();
    println!("{name}: {figures:.1?} dB against the native run");
    let has_geometry = recording.frames[0]
        .oracle
        .calls
        .values()
        .any(|call| call.vertices > 3);
    let least = if has_geometry {
        WITH_GEOMETRY
    } else {
        BETWEEN_DRIVERS
    };
    assert!(figures.iter().all(|figure| *figure >= least), "{name}");
}

/// `SHADERPORT_PROJECT` names another project to run in place of ours.
#[test]
fn every_port_runs_as_verified() {
    let _gpu = gpu();
    let other = std::env::var_os("SHADERPORT_PROJECT").map(PathBuf::from);
    let project = other.unwrap_or_else(|| generated::project().into());
    for name in Project::at(&project).all_ports().unwrap() {
        // No browser has what `atomic` needs.
        if name != "atomic" {
            run(&project, &name);
        }
    }
}
