//! `add` on an effect that was exported from Shadertoy.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn channel(index: u32, kind: &str, id: &str, filter: &str) -> Value {
    json!({ "channel": index, "type": kind, "id": id, "sampler": { "filter": filter, "wrap": "repeat" } })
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
        .says("\"Sound\" draws no picture");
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

fn image(inputs: &[Value], body: &str) -> Value {
    tab("Image", "image", "out", inputs, body)
}

fn with(mut value: Value, key: &str, replacement: Value) -> Value {
    value[key] = replacement;
    value
}

/// A project with the port `effect`.
fn added(tabs: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../effect.json", json!({ "renderpass": tabs }).to_string());
    sandbox.run("add ../effect.json").exits(0);
    sandbox
}

/// A rewrite makes the port draw `expected`, so `check` passes only if the effect does. There `uv` starts at the top left.
#[track_caller]
fn assert_draws(sandbox: &Sandbox, expected: &str) {
    let path = "shaders/effect/port.toml";
    let expected = expected.replace(
        "uv",
        "(shadertoyFragCoord().xy / iResolution.xy * vec2(1, -1) + vec2(0, 1))",
    );
    let rewrite = format!(
        "[[rewrite]]\nname = 'expected'\nwhy = 'A test.'\npasses = ['image']\nsites = 1\n\
         map-write = {{ resource = 'shadertoyColor', to = '{expected}' }}\n[verify]\nframes = 2\ntrials = 0\n"
    );
    sandbox.write(path, sandbox.read(path) + &rewrite);
    sandbox.run("regen").exits(0);
    sandbox.run("check").exits(0);
}

#[test]
fn the_image_is_upright_and_opaque_and_so_are_buffers_and_derivatives() {
    let buffer = [channel(0, "buffer", "a", "nearest")];
    let sandbox = added(&[
        tab(
            "Buffer A",
            "buffer",
            "a",
            &[],
            "c = vec4(uv.y, 0.5 + 0.25 * dFdy(p.y), 0, 0);",
        ),
        image(
            &buffer,
            "vec4 a = texture(iChannel0, uv), b = texelFetch(iChannel0, ivec2(gl_FragCoord.xy), 0);
             c = vec4(uv.y, 0.5 * (a.x + b.x), a.y + 0.125 * dFdy(p.y) + a.w, 0);",
        ),
    ]);
    assert_draws(&sandbox, "vec4(vec2(1.0 - uv.y), 0.875, 1)");
}

#[test]
fn only_a_mipmap_channel_has_mipmaps() {
    let channels = [
        channel(0, "buffer", "a", "mipmap"),
        channel(1, "buffer", "a", "linear"),
    ];
    let sandbox = added(&[
        tab(
            "Buffer A",
            "buffer",
            "a",
            &[],
            "c = vec4(mod(floor(p.x), 2.0));",
        ),
        image(
            &channels,
            "c = vec4(step(0.1, textureLod(iChannel0, uv, 4.0).x), textureLod(iChannel1, uv, 4.0).x, 0, 1);",
        ),
    ]);
    assert_draws(
        &sandbox,
        "vec4(1, mod(floor(uv.x * iResolution.x), 2.0), 0, 1)",
    );
}

#[test]
fn pictures_are_flipped_and_decoded_as_their_channels_say() {
    let picture = |index, kind, vflip: &str, srgb: &str| {
        let sampler = json!({ "filter": "linear", "wrap": "clamp", "vflip": vflip, "srgb": srgb });
        with(channel(index, kind, "p", ""), "sampler", sampler)
    };
    let channels = [
        picture(0, "texture", "true", "true"),
        picture(1, "texture", "false", "false"),
        picture(2, "cubemap", "true", "false"),
    ];
    let body = "c = vec4(texture(iChannel0, vec2(0.5, 0.9)).x, texture(iChannel1, vec2(0.5, 0.9)).x, 0, 1);
                c.z = texture(iChannel2, vec3(0, 1, 0)).x;
                c = round(25.0 * c) / 32.0 * uv.x;";
    let sandbox = added(&[image(&channels, body)]);
    for (input, value) in [
        ("texture_p", "uv.y < 0.5 ? 0.6 : 0.2"),
        ("cubemap_p", "(layer + 2) / 25 * 3"),
    ] {
        let header = format!("[input.{input}]\n");
        sandbox.edit(
            "shaders/effect/port.toml",
            &header,
            &format!("{header}value = '({value}) + 0.02 * (uv.x - 0.5)'\n"),
        );
    }
    // 0.6 in sRGB is 8 / 25. The top of a flipped cube is its fourth face.
    assert_draws(&sandbox, "vec4(vec3(8, 5, 15) / 32.0 * uv.x, 1)");
}

#[test]
fn a_volume_has_its_depth() {
    let body = "c = vec4(iChannelResolution[0] / 64.0, 1); c.x *= float(textureSize(iChannel0, 0).z) / 32.0 * uv.x;";
    let sandbox = added(&[image(&[channel(0, "volume", "v", "linear")], body)]);
    assert_draws(&sandbox, "vec4(0.5 * uv.x, 0.5, 0.5, 1)");
}

#[test]
fn the_host_gives_the_time_between_frames() {
    let sandbox = added(&[image(
        &[],
        "c = vec4(iTimeDelta, iFrameRate, iChannelTime[1], 1);",
    )]);
    let path = "shaders/effect/port.toml";
    sandbox.write(
        path,
        sandbox.read(path) + "[target]\nrunner = 'typescript'\n",
    );
    sandbox.run("regen").exits(0);
    let runner = sandbox.read("shaders/effect/runner.ts");
    for field in ["frame.iTimeDelta", "frame.iFrameRate"] {
        assert!(runner.contains(field), "{field}");
    }
}

#[test]
fn a_buffer_with_no_output_id_is_found_by_its_thumbnail() {
    let read = with(
        channel(0, "buffer", "x", "nearest"),
        "filepath",
        json!("/media/previz/buffer01.png"),
    );
    let buffer = |name| {
        with(
            tab(name, "buffer", "", &[], "c = uv.xyxy;"),
            "outputs",
            json!([]),
        )
    };
    let sandbox = added(&[
        buffer("Buffer A"),
        buffer("Buffer B"),
        image(&[read], "c = texture(iChannel0, uv);"),
    ]);
    let manifest = sandbox.read("shaders/effect/port.toml");
    assert!(
        manifest.contains(r#"read.iChannel0 = { texture = "buffer-b","#),
        "{manifest}"
    );
}

#[test]
fn what_cannot_be_wired_is_refused() {
    let cube = with(
        channel(0, "cubemap", "c", "linear"),
        "filepath",
        json!("/media/previz/cubemap00.png"),
    );
    let buffer = tab("Buffer A", "buffer", "a", &[], "");
    for (tabs, cause) in [
        (
            vec![tab("Cube A", "cubemap", "c", &[], ""), image(&[], "")],
            "Cube A",
        ),
        (
            vec![image(&[cube], "")],
            "iChannel0 of `image` reads Cube A",
        ),
        (
            vec![image(&[channel(1, "buffer", "a", "linear")], "")],
            "iChannel1 of `image` reads a buffer that no tab",
        ),
        (
            vec![buffer.clone(), buffer, image(&[], "")],
            "two tabs are `buffer-a`",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("../effect.json", json!({ "renderpass": tabs }).to_string());
        sandbox.run("add ../effect.json").exits(2).says(cause);
        assert!(sandbox.files().is_empty());
    }
}

#[test]
fn an_effects_own_names_and_macros_do_not_clash_with_the_wrapper() {
    let code = "#define color vec3(1, 0, 0)
#define rgb 0.5
#define xy 0.25
#define CH(n) iChannel##n
vec3 Color = vec3(1);
void mainImage(out vec4 c, vec2 p) { c = vec4(color * Color * rgb, 1) + texture(CH(0), p * xy); }";
    let tab = with(
        image(&[channel(0, "texture", "p", "linear")], ""),
        "code",
        json!(code),
    );
    added(&[tab]).run("check").exits(0);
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
