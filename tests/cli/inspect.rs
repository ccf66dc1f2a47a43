use serde_json::{Value, json};

use crate::sandbox::{SHADER, Sandbox};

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
fn a_library_has_no_pass_to_describe() {
    let sandbox = Sandbox::new();
    sandbox.write("a.glsl", "float twice(float x) { return 2.0 * x; }");
    let described = sandbox
        .run("inspect a.glsl --library --json")
        .exits(0)
        .json();
    assert_eq!(described["passes"], json!([]));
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

#[test]
fn uniforms_that_two_stages_share_are_one_block_to_the_host() {
    let sandbox = Sandbox::new();
    sandbox.write("../a/a.vert", "#version 330\nin vec4 position; uniform mat4 mvp; void main() { gl_Position = mvp * position; }");
    sandbox.write(
        "../a/a.frag",
        "#version 330\nout vec4 color; uniform vec2 tint; void main() { color = tint.xyxy; }",
    );
    sandbox.run("add ../a").exits(0);
    let census = sandbox.run("inspect a --json").exits(0).json();
    let block = &census["passes"][0]["bindings"][0];
    let offsets = ["mvp", "tint"].map(|name| &named(&block["fields"], "name", name)["offset"]);
    assert_eq!(offsets, [0, 64]);
    assert_eq!(block["layout"]["min_binding_size"], 72);

    sandbox.write(
        "shaders/a/port.toml",
        sandbox.read("shaders/a/port.toml") + "[target]\nrust = true\n",
    );
    sandbox.run("regen").exits(0);
    let module = sandbox.read("shaders/a/bindings.rs");
    for assertion in [
        "(Uniforms, mvp) == 0",
        "(Uniforms, tint) == 64",
        "<Uniforms>() == 72",
    ] {
        assert!(module.contains(assertion), "no {assertion} in:\n{module}");
    }
    sandbox.run("check").exits(0);
}

#[test]
fn the_reference_names_every_key_and_its_first_manifest_runs() {
    let pages = [
        include_str!("../../docs/manifest.md"),
        include_str!("../../docs/rewrites.md"),
        include_str!("../../docs/resources.md"),
        include_str!("../../docs/frames.md"),
        include_str!("../../docs/hand-ports.md"),
    ]
    .concat();
    let words: Vec<&str> = pages
        .split(|c: char| !c.is_alphanumeric() && c != '-')
        .collect();
    let schema: Value =
        serde_json::from_str(&shaderport_manifest::Manifest::json_schema()).unwrap();
    let tables = schema["$defs"]
        .as_object()
        .unwrap()
        .values()
        .chain([&schema]);
    let keys = tables
        .filter_map(|table| table["properties"].as_object())
        .flat_map(|keys| keys.keys());
    let missing: Vec<&String> = keys.filter(|key| !words.contains(&key.as_str())).collect();
    assert!(missing.is_empty(), "not documented: {missing:?}");

    let sandbox = Sandbox::new();
    let first = pages
        .split("```")
        .nth(1)
        .unwrap()
        .trim_start_matches("toml");
    sandbox.write("shaders/blur/port.toml", first);
    sandbox.write(
        "upstream/blur/blur.frag",
        SHADER.replace("picture", "Image").replace("color", "Color"),
    );
    sandbox.run("regen").exits(0);
    sandbox.run("check").exits(0);
}

#[test]
fn what_only_the_start_of_a_very_long_main_uses_is_described() {
    let sandbox = Sandbox::new();
    let described = |statements: usize| {
        let rest = "sum = sum * 0.5 + 1.0;\n".repeat(statements);
        sandbox.write(
            "long.comp",
            format!(
                "#version 450\nlayout(local_size_x = 8) in; uniform sampler2D picture; shared float row[8];
                buffer Out {{ float result; }};
                void main() {{ row[1] = textureLod(picture, vec2(0.5), 0.0).r; float sum = row[2];\n{rest} result = sum; }}"
            ),
        );
        sandbox.run("inspect long.comp --json").exits(0).json()
    };
    assert_eq!(described(2000), described(2));
}
