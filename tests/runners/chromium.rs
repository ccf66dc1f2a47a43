//! `runner.ts`, in Chromium on SwiftShader, which has core WebGPU and no more.

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::*;
use serde_json::{Value, json};
use shaderport::Project;

use crate::generated::{self, node};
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

/// Puts the port's runner and the oracle's free run of it into `folder`.
fn record(project: &Path, name: &str, folder: &Path) -> Recording {
    let recording = Recording::of(project, name);
    fs::create_dir(folder).unwrap();
    let frames = recording.frames.iter();
    let frames = Vec::from_iter(frames.map(|frame| describe(&recording, frame, folder)));
    let formats = recording.description.textures.iter();
    let bytes: serde_json::Map<_, _> = formats
        .map(|own| (own.format.to_string(), own.format.bytes().into()))
        .collect();
    let described =
        json!({ "frames": frames, "firstFrames": recording.first_frames(), "texelBytes": bytes });
    fs::write(folder.join("recording.json"), described.to_string()).unwrap();
    let runner = project.join(format!("shaders/{name}/runner.ts"));
    fs::copy(runner, folder.join("runner.ts")).unwrap();
    recording
}

/// `results` has each frame's, in base 64.
fn compare(name: &str, recording: &Recording, results: &Value) {
    let mut textures = recording.description.textures.iter();
    let result = textures.find(|own| own.role.as_deref() == Some("result"));
    let figures = recording.frames.iter().enumerate().map(|(index, frame)| {
        let bytes = BASE64_STANDARD.decode(results[index].as_str().unwrap());
        psnr(
            &recording.expected(frame, &result.unwrap().name),
            bytes.unwrap(),
            0.0,
        )
    });
    let figures: Vec<_> = figures.collect();
    println!("{name}: {figures:.1?} dB against the native run");
    let mut calls = recording.frames[0].oracle.calls.values();
    let least = match calls.any(|call| call.vertices > 3) {
        true => WITH_GEOMETRY,
        false => BETWEEN_DRIVERS,
    };
    assert!(figures.iter().all(|figure| *figure >= least), "{name}");
}

/// `SHADERPORT_PROJECT` names another project to run in place of ours.
#[test]
fn every_port_runs_as_verified() {
    let (_gpu, site) = (gpu(), tempfile::tempdir().unwrap());
    let (project, names) = match std::env::var_os("SHADERPORT_PROJECT") {
        Some(other) => (
            PathBuf::from(&other),
            Project::at(other).all_ports().unwrap(),
        ),
        None => {
            let ours = [
                "awkward", "glow", "hosted", "locks", "mesh", "pyramid", "sprite", "temporal",
            ];
            (generated::project().into(), ours.map(String::from).into())
        }
    };
    let folder = |index: usize| site.path().join(index.to_string());
    let numbered = names.iter().enumerate();
    let recordings = Vec::from_iter(numbered.map(|(at, name)| record(&project, name, &folder(at))));
    fs::write(site.path().join("ports.json"), json!(names).to_string()).unwrap();
    let results = node("chromium.ts", &[site.path().as_ref(), "page.ts".as_ref()]);
    for (index, name) in names.iter().enumerate() {
        compare(name, &recordings[index], &results[index]);
    }
}

#[test]
fn each_case_has_its_right_result() {
    let (site, _gpu) = (generated::project(), gpu());
    let found = node("chromium.ts", &[site.as_ref(), "cases.ts".as_ref()]);
    for (case, expected) in [
        ("uniform-ring", 153.0),
        ("dropped-encoder", 101.0),
        ("dropped-history", 1105.0),
        ("raised-limit", 1.0),
        ("short-dispatch", 1.0),
        // SwiftShader's subgroups have four lanes.
        ("subgroups-in-browser", 6.0),
        ("unused-sampler", 0.25),
        ("odd-names", 5.0),
    ] {
        assert_eq!(found[case], expected, "{case}");
    }
    for (case, cause) in [
        (
            "large-image-buffer",
            "`Sum` needs a `max-storage-buffer-binding-size` of 141557776",
        ),
        (
            "wide-texture",
            "`sum` needs a `max-texture-dimension-2d` of 8193",
        ),
        (
            "long-dispatch",
            "`p` needs a `max-compute-workgroups-per-dimension` of 129600",
        ),
    ] {
        let said = found[case].to_string();
        assert!(said.contains(cause), "{case}: {said}");
    }
}
