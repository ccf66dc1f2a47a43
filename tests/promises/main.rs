//! What an earlier release stored opens whole in this one.
//!
//! Each folder here is the output of the release that it is named after, but for the spacing of its JSON.
//! None may be edited to make a test pass.

#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;

use serde_json::Value;
use shaderport_manifest::Manifest;
use shaderport_manifest::lock::Lock;
use shaderport_oracle::Verdict;

use sandbox::Sandbox;

const RELEASES: [&str; 2] = ["747f416", "9ee8e35"];

fn stored(release: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_in(&format!("tests/promises/{release}"), ".");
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
    for project in RELEASES.map(stored) {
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
}

#[test]
fn the_bundled_manifests_of_each_release_open() {
    for (release, port, passes) in [
        ("747f416", "temporal", 2),
        ("747f416", "locks", 5),
        ("747f416", "sprite", 1),
        ("9ee8e35", "temporal", 2),
        ("9ee8e35", "locks", 5),
        ("9ee8e35", "sprite", 1),
        ("9ee8e35", "mesh", 2),
        ("9ee8e35", "pyramid", 3),
    ] {
        let text = stored(release).read(&format!("manifests/{port}.toml"));
        let manifest = Manifest::parse(port, text).unwrap();
        manifest.check_runnable().unwrap();
        assert_eq!(manifest.passes.len(), passes);
    }
}

#[test]
fn a_stored_verdict_opens_whole() {
    // `failed.json` has lines at fault and ran on OpenGL, and `temporal.json` has metrics.
    for (release, file) in [
        ("747f416", "verdict.json"),
        ("9ee8e35", "verdict.json"),
        ("9ee8e35", "failed.json"),
        ("9ee8e35", "temporal.json"),
    ] {
        let stored = json(&stored(release).read(file));
        for was in stored["ports"].as_array().unwrap() {
            let verdict: Verdict = serde_json::from_value(was.clone()).unwrap();
            keeps(&serde_json::to_value(&verdict).unwrap(), was, file);
        }
    }
}

#[test]
fn a_stored_verdict_prints_as_it_did() {
    let was = json(&stored("9ee8e35").read("failed.json"));
    let verdict: Verdict = serde_json::from_value(was["ports"][0].clone()).unwrap();
    let text = verdict.to_string();
    for part in [", OpenGL 4.5", "border of level 0", "x * gain + 0.25"] {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
    let titles: Vec<_> = verdict.checks.iter().map(|check| check.title()).collect();
    assert!(
        titles[2].ends_with("scene `patterns-tall` at 1x, optional inputs absent"),
        "{titles:?}"
    );
}

#[test]
fn a_stored_verdict_serves_as_a_baseline() {
    for project in RELEASES.map(stored) {
        let was = json(&project.read("verdict.json"));
        let run = project.run("verify --json --baseline verdict.json");
        let now = run.exits(0).json();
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
}

/// The docs of 9ee8e35 show both to a host's author.
#[test]
fn a_host_written_against_the_stored_description_and_bindings_still_fits() {
    let project = stored("9ee8e35");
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
