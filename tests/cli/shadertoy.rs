//! `add` on an effect that was exported from Shadertoy.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn channel(index: u32, kind: &str, id: &str, filter: &str) -> Value {
    json!({ "channel": index, "type": kind, "id": id, "sampler": { "filter": filter, "wrap": "repeat", "vflip": "true" } })
}

fn tab(name: &str, kind: &str, id: &str, inputs: &[Value], body: &str) -> Value {
    let code =
        format!("void mainImage(out vec4 c, in vec2 p) {{ vec2 uv = p / iResolution.xy; {body} }}");
    json!({ "name": name, "type": kind, "code": code, "inputs": inputs, "outputs": [{ "id": id, "channel": 0 }] })
}

/// As on the site, the image comes first and the buffers in any order.
fn export(fade: &str) -> Value {
    let tabs = [
        tab(
            "Image",
            "image",
            "out",
            &[
                channel(0, "buffer", "b", "mipmap"),
                channel(2, "cubemap", "sky", "linear"),
            ],
            "c = textureLod(iChannel0, uv, 1.0) + 0.3 * texture(iChannel2, vec3(uv, 1)) + texture(iChannel3, uv);",
        ),
        tab(
            "Buffer B",
            "buffer",
            "b",
            &[channel(1, "buffer", "a", "nearest")],
            "c = 0.5 * texelFetch(iChannel1, ivec2(p), 0) + iMouse.x / iChannelResolution[1].x;",
        ),
        json!({ "name": "Common", "type": "common", "code": format!("vec4 fade(vec4 c) {{ return {fade} * c; }}") }),
        tab(
            "Buffer A",
            "buffer",
            "a",
            &[
                channel(0, "buffer", "a", "linear"),
                channel(1, "buffer", "b", "nearest"),
                channel(2, "texture", "wood", "linear"),
            ],
            "c = fade(texture(iChannel0, uv + 0.01) + texture(iChannel1, uv)) + texture(iChannel2, uv) * fract(iTime + 0.5);",
        ),
        json!({ "name": "Sound", "type": "sound", "code": "vec2 mainSound(int n, float t) { return vec2(0); }" }),
    ];
    json!({ "ver": "0.1", "info": { "name": "Trails" }, "renderpass": tabs })
}

#[test]
fn buffers_and_their_feedback_are_wired_as_exported() {
    let sandbox = Sandbox::new();
    sandbox.write("../trails.json", json!([export("0.25")]).to_string());
    sandbox
        .run("add ../trails.json")
        .exits(0)
        .says("\"Sound\" draws no flat picture");
    let description = sandbox.run("inspect trails --json").exits(0).json();
    let reads = |pass: &Value| {
        let bindings = pass["bindings"].as_array().unwrap().iter();
        let textures = bindings.filter(|own| own["layout"]["kind"] == "texture");
        let read = |own: &Value| {
            format!(
                " {}{}",
                own["resource"].as_str().unwrap(),
                if own["previous_frame"] == true {
                    "'"
                } else {
                    ""
                }
            )
        };
        format!(
            "{}:{}",
            pass["name"].as_str().unwrap(),
            textures.map(read).collect::<String>()
        )
    };
    let passes: Vec<_> = description["passes"]
        .as_array()
        .unwrap()
        .iter()
        .map(reads)
        .collect();
    assert_eq!(
        passes,
        [
            "buffer-a: buffer-a' buffer-b' texture_wood",
            "buffer-b: buffer-a",
            "image: buffer-b cubemap_sky unconnected"
        ]
    );
    sandbox.run("check").exits(0);

    sandbox.write(
        "../trails.json",
        json!({ "Shader": export("0.125") }).to_string(),
    );
    sandbox.run("update trails").exits(0);
    assert!(
        sandbox
            .read("shaders/trails/buffer-a.wgsl")
            .contains("0.125 * c")
    );
}

#[test]
fn other_json_is_refused() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        ("{}", "no `renderpass`"),
        ("[1, 2]", "2 effects"),
        ("{\n,", "line 2"),
    ] {
        sandbox.write("../effect.json", text);
        sandbox.run("add ../effect.json").exits(2).says(cause);
    }
}
