//! `runner.ts`, in Chromium on SwiftShader, which has core WebGPU and no more.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use shaderport::{Port, Project};

use crate::generated::{self, node, succeeds};
use crate::recording::{first_frames, gpu};

/// Puts the port's runner and its golden file into a folder of `site`, and describes it to `page.ts`.
fn record(project: &Path, name: &str, site: &Path, folder: &str) -> Value {
    let golden = site.join(folder).join("port.golden");
    let mut command = Command::new(env!("CARGO_BIN_EXE_shaderport"));
    succeeds(
        command
            .args(["golden", name, "-o"])
            .arg(&golden)
            .current_dir(project),
    );
    let runner = project.join(format!("shaders/{name}/runner.ts"));
    fs::copy(runner, golden.with_file_name("runner.ts")).unwrap();
    let port = Port::load(&Project::at(project), name).unwrap();
    json!({ "name": name, "folder": folder, "firstFrames": first_frames(&port.inspect().unwrap()) })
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
                "awkward", "frugal", "glow", "hosted", "lamps", "locks", "mesh", "pushed",
                "pyramid", "sprite", "temporal",
            ];
            (generated::project().into(), ours.map(String::from).into())
        }
    };
    let numbered = names.iter().enumerate();
    let ports =
        numbered.map(|(index, name)| record(&project, name, site.path(), &index.to_string()));
    fs::write(
        site.path().join("ports.json"),
        Value::from_iter(ports).to_string(),
    )
    .unwrap();
    let reports = node("chromium.ts", &[site.path().as_ref(), "page.ts".as_ref()]);
    for name in &names {
        println!("{}", reports[name].as_str().unwrap());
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
