//! `bench` gives figures; what they are is no test's business.

use crate::port::gpu;
use crate::sandbox::Sandbox;

#[test]
fn bench_pairs_each_pass_with_upstream_or_with_another_ports() {
    let _gpu = gpu();
    let sandbox = Sandbox::with_example("temporal");
    sandbox.run("add --example sprite").exits(0);
    let rows = |flags: &str| {
        let json = sandbox
            .run(&format!(
                "bench temporal --size 64x36 --rounds 3 --json{flags}"
            ))
            .exits(0)
            .json();
        assert_eq!(json["timings"]["render_size"], serde_json::json!([32, 18]));
        assert_eq!(
            json["timings"]["finite_loops"],
            serde_json::json!(["resolve.wgsl"])
        );
        assert!(json["timings"]["total"]["ratio"].as_f64().unwrap() > 0.0);
        // Two frames of history at 8 bytes a pixel, and smaller textures.
        let bytes = json["timings"]["port_bytes"].as_u64().unwrap();
        assert!((16..24).contains(&(bytes / (64 * 36))), "{bytes}");
        let row = |pass: &serde_json::Value| {
            format!(
                "{} {}",
                pass["name"].as_str().unwrap(),
                pass["ratio"].is_number()
            )
        };
        json["timings"]["passes"]
            .as_array()
            .unwrap()
            .iter()
            .map(row)
            .collect::<Vec<_>>()
    };
    assert_eq!(rows(""), ["prepare true", "resolve true"]);
    assert_eq!(
        rows(" --against sprite"),
        ["prepare false", "sprite false", "resolve false"]
    );
}
