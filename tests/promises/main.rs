//! What release 747f416 promised: what it stored still opens, and a program written against it still works.
//!
//! `stored/` is that release's own output, and `api.rs` compiles against its crates. Neither may be
//! edited to make a test pass.

mod api;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;

use serde_json::Value;
use shaderport_manifest::Manifest;
use shaderport_manifest::lock::Lock;
use shaderport_oracle::Verdict;

use sandbox::Sandbox;

fn stored() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_in("tests/promises/stored", ".");
    sandbox
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// `now` has every key of `was` with the same value. It may have more.
#[track_caller]
fn keeps(now: &Value, was: &Value, path: &str) {
    match (now, was) {
        (Value::Object(now), Value::Object(was)) => was.iter().for_each(|(key, was)| {
            let now = now
                .get(key)
                .unwrap_or_else(|| panic!("{path}.{key} is gone"));
            keeps(now, was, &format!("{path}.{key}"));
        }),
        (Value::Array(now), Value::Array(was)) if now.len() == was.len() => {
            for (index, (now, was)) in now.iter().zip(was).enumerate() {
                keeps(now, was, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(now, was, "{path}"),
    }
}

#[test]
fn a_stored_project_verifies_as_it_is_and_regenerates_with_its_pins() {
    let project = stored();
    project.run("verify").exits(0).says("glow: passed");

    let lock = || Lock::parse(project.read("shaders/glow/port.lock").as_bytes()).unwrap();
    let (was, manifest) = (lock(), project.read("shaders/glow/port.toml"));
    assert_eq!(was.to_toml(), project.read("shaders/glow/port.lock"));
    project.run("regen").exits(0);
    let now = lock();
    assert_eq!(
        (now.origin, now.upstream, now.pruned),
        (was.origin, was.upstream, was.pruned)
    );
    assert_eq!(project.read("shaders/glow/port.toml"), manifest);
    project.run("check").exits(0);
}

#[test]
fn the_bundled_manifests_of_that_release_open() {
    let project = stored();
    for (port, passes) in [("temporal", 2), ("locks", 5), ("sprite", 1)] {
        let manifest =
            Manifest::parse(port, project.read(&format!("manifests/{port}.toml"))).unwrap();
        manifest.check_runnable().unwrap();
        assert_eq!(manifest.passes.len(), passes);
    }
}

#[test]
fn a_stored_verdict_opens_whole_and_serves_as_a_baseline() {
    let project = stored();
    let was = json(&project.read("verdict.json"));
    let verdict: Verdict = serde_json::from_value(was["ports"][0].clone()).unwrap();
    let mut again = serde_json::to_value(&verdict).unwrap();
    again["outcome"] = serde_json::json!(verdict.outcome());
    keeps(&again, &was["ports"][0], "verdict");

    let now = project
        .run("verify --json --baseline verdict.json")
        .exits(0)
        .json();
    assert_eq!(
        (&now["format"], &now["outcome"]),
        (&was["format"], &was["outcome"])
    );
    for (key, was) in was["ports"][0].as_object().unwrap() {
        let now = now["ports"][0]
            .get(key)
            .unwrap_or_else(|| panic!("`{key}` is gone"));
        assert_eq!(
            std::mem::discriminant(now),
            std::mem::discriminant(was),
            "{key}"
        );
    }
    let changes = now["baseline"]["glow"].as_array().unwrap();
    assert!(
        changes.iter().all(|change| change["change"] != "removed"),
        "{changes:?}"
    );
}

#[test]
fn a_host_written_against_the_stored_bindings_still_fits() {
    let project = stored();
    let now = project.run("inspect glow --json").exits(0).json();
    keeps(&now, &json(&project.read("inspect.json")), "inspect");

    let was = project.read("shaders/glow/bindings.rs");
    project.run("regen").exits(0);
    let now = project.read("shaders/glow/bindings.rs");
    let mut lines = now.lines();
    for line in was
        .lines()
        .filter(|line| !line.trim().starts_with(['/', '#']))
    {
        assert!(lines.any(|kept| kept == line), "bindings.rs lost `{line}`");
    }
}
