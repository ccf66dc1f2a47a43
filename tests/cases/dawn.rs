//! Creates ports' pipelines in Dawn, Chromium's WebGPU, from their host descriptions.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};
use shaderport::Port;
use shaderport_webgpu::subgroups::for_browser;

/// What `tests/tint/pipelines.ts` takes of a port. `None` if it needs a feature that no browser has.
pub fn request(name: &str, port: &Port) -> Option<Value> {
    let (description, generated) = (port.inspect().unwrap(), port.generate().unwrap());
    let features = description
        .features
        .iter()
        .map(|feature| feature.browser_name());
    Some(json!({
        "name": name,
        "features": features.collect::<Option<Vec<_>>>()?,
        "passes": description.passes,
        "files": BTreeMap::from_iter(generated.files().map(|(name, text)| (name, for_browser(text)))),
    }))
}

/// A line for each pass that Dawn refuses.
pub fn rejections(requests: &[Value]) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&file, requests).unwrap();
    let output = Command::new("node")
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tint"))
        .args(["--import", "tsx", "pipelines.ts"])
        .arg(file.path())
        .output()
        .expect("no `node`: run scripts/setup");
    let stdout = String::from_utf8_lossy(&output.stdout);
    let lines = |start: &'static str| {
        stdout
            .lines()
            .filter_map(move |line| line.strip_prefix(start))
    };
    let passes: usize = requests
        .iter()
        .map(|port| port["passes"].as_array().unwrap().len())
        .sum();
    assert!(
        passes > 0 && lines("created ").chain(lines("rejected ")).count() == passes,
        "Dawn did not run every pass; `scripts/setup --tests` installs it\n{stdout}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    lines("rejected ").map(str::to_owned).collect()
}
