use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn named<'a>(list: &'a Value, key: &str, name: &str) -> &'a Value {
    list.as_array()
        .unwrap()
        .iter()
        .find(|item| item[key] == name)
        .unwrap_or_else(|| panic!("no {name} in {list:#}"))
}

#[test]
fn a_port_s_census_tells_what_is_really_read() {
    let sandbox = Sandbox::with_example("temporal");
    let census = sandbox.run("inspect temporal --json").exits(0).json();
    let [prepare, resolve] = [0, 1].map(|index| &census["passes"][index]);
    // Two gathers of depth, the velocity and one gather of history; ten colour taps, the guide and five of history.
    assert_eq!(
        prepare["fetches"],
        json!({ "upstream": 4, "port": 4, "in_open_loop": false })
    );
    assert_eq!(resolve["fetches"]["port"], 16);

    let fields = &named(&prepare["bindings"], "wgsl_name", "params")["fields"];
    let matrix = named(fields, "name", "clipToPreviousClip");
    assert_eq!(
        (&matrix["read"], &matrix["read_by_upstream"]),
        (&json!(false), &json!(true))
    );
    assert_eq!(named(fields, "name", "jitter")["offset"], 72);

    let layout = |name| &named(&resolve["bindings"], "wgsl_name", name)["layout"];
    assert_eq!(layout("History")["sample_type"], "float");
    assert_eq!(layout("History_sampler")["type"], "filtering");
    assert_eq!(layout("Guide")["sample_type"], "unfilterable-float");
    assert_eq!(layout("Guide_sampler")["type"], "non-filtering");

    let guide = named(&census["textures"], "name", "guide");
    assert_eq!(
        (&guide["read_by"], &guide["read_next_frame_by"]),
        (&json!(["resolve"]), &json!(["prepare"]))
    );
    sandbox
        .run("inspect temporal")
        .exits(0)
        .says("16 fetches per pixel")
        .says("read only by upstream");
}

#[test]
fn blend_state_and_vertex_stage_bindings_are_listed() {
    let census = Sandbox::with_example("sprite")
        .run("inspect sprite --json")
        .exits(0)
        .json();
    let pass = &census["passes"][0];
    assert_eq!(
        pass["targets"][0]["blend"]["destination"],
        "one-minus-src-alpha"
    );
    assert!(
        pass["bindings"]
            .as_array()
            .unwrap()
            .iter()
            .any(|binding| binding["visibility"][0] == "vertex")
    );
}

#[test]
fn a_file_s_census_shows_dead_reads_renames_and_renumbering() {
    let sandbox = Sandbox::new();
    let glsl = "#version 450
        layout(binding = 0) uniform Settings { float gain; vec3 tint; };
        layout(binding = 0) uniform sampler2D target;
        layout(location = 0) out vec4 color;
        void main() {
            color = gain * texelFetch(target, ivec2(0), 0);
            if (false) color.rgb += tint * texelFetch(target, ivec2(1), 0).rgb;
        }";
    sandbox.write("a.frag", glsl);
    sandbox
        .run("inspect a.frag")
        .exits(0)
        .says("1 fetch per pixel")
        .says("renumbered from 0")
        .says("to target_")
        .says("never read");
}

#[test]
fn the_shipped_schema_is_current_and_completions_name_the_commands() {
    let sandbox = Sandbox::new();
    let shipped = include_str!("../../docs/port.schema.json");
    assert!(
        sandbox.run("schema").exits(0).json() == serde_json::from_str::<Value>(shipped).unwrap(),
        "run `shaderport schema > docs/port.schema.json`"
    );
    let script = sandbox
        .run("completions fish")
        .exits(0)
        .says("regen")
        .says("allow-skip")
        .stdout;
    assert!(!script.contains("\"probe\""));
}
