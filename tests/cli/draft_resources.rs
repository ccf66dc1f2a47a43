//! What `add` drafts for meshes, shared images, mip chains and values that nothing tells.

use shaderport_manifest::{Draw, Filter, Frame, Manifest, Role, Wrap};

use crate::draft::{HEAD, drafted, drafted_from, uniform};

fn names<'a>(texts: impl IntoIterator<Item = &'a shaderport_manifest::Text>) -> Vec<&'a str> {
    texts.into_iter().map(|text| text.as_str()).collect()
}

fn is_free(manifest: &Manifest, name: &str) -> bool {
    let uniform = &manifest.uniforms[name];
    uniform.value.is_none() && uniform.range.is_none()
}

#[test]
fn picked_passes_are_ordered_and_wired_by_what_their_code_uses() {
    let flags = "--path passes -I headers/deep --pass apply,shrink.comp,measure";
    let (sandbox, manifest) = drafted("tests/cli/upstreams/meter", flags);
    assert_eq!(
        names(manifest.passes.iter().map(|pass| &pass.name)),
        ["shrink", "measure", "apply"]
    );
    assert_eq!(names(manifest.inputs.keys()), ["t_input_color"]);
    let [shrink, _, apply] = &manifest.passes[..] else {
        unreachable!()
    };

    let chain = &apply.read["t_glow_mips"].resource;
    assert_eq!(manifest.textures[chain].levels.as_deref(), Some("2"));
    let levels = shrink
        .write
        .values()
        .map(|write| (&write.resource, write.level.as_deref()));
    assert!(levels.eq([(chain, Some("0")), (chain, Some("1"))]));
    assert_eq!(
        shrink.dispatch.as_deref(),
        Some("ceil(size(t_glow_mips) / vec2(4, 4)) * vec2(16, 1)")
    );

    assert_eq!(apply.read["t_afterimage"].frame, Some(Frame::Previous));
    let darkest = &manifest.textures[&apply.read["t_darkest"].resource];
    assert_eq!(darkest.clear_value.as_deref(), Some("4294967295"));
    let sampler = &manifest.samplers["linearMirror"];
    assert_eq!(
        (sampler.filter, sampler.wrap),
        (Some(Filter::Linear), Some(Wrap::Mirror))
    );
    assert!(manifest.textures["w_shown"].role.is_some());

    sandbox.run("check").exits(0);
    sandbox
        .run("update port")
        .exits(0)
        .says("already up to date");
    sandbox
        .run("add ../source --name b --path passes -I headers/deep --pass none")
        .exits(2)
        .says("debug_view.comp");
    sandbox
        .run("add ../source/passes -I ../source/headers/deep")
        .exits(2)
        .says("not a folder inside the source");
}

#[test]
fn an_image_that_a_later_pass_clears_keeps_its_contents() {
    let pass = |declared: &str, body: &str| {
        format!(
            "#version 450\nlayout(local_size_x = 8, local_size_y = 8) in; {declared}
            void main() {{ ivec2 at = ivec2(gl_GlobalInvocationID.xy); {body} }}"
        )
    };
    let (claims, input) = (
        "layout(r32ui) uniform uimage2D rw_claims;",
        "uniform sampler2D light;",
    );
    let (_, manifest) = drafted_from(&[
        (
            "a_finish.comp",
            &pass(
                &format!("{claims} {input} layout(r32f) uniform image2D rw_other;"),
                "imageStore(rw_other, at, texelFetch(light, at, 0)); imageStore(rw_claims, at, uvec4(floatBitsToUint(1.0)));",
            ),
        ),
        (
            "b_use.comp",
            &pass(
                "uniform usampler2D r_claims; layout(r32f) uniform image2D rw_seen;",
                "imageStore(rw_seen, at, vec4(texelFetch(r_claims, at, 0)));",
            ),
        ),
        (
            "c_claim.comp",
            &pass(
                &format!("{claims} {input}"),
                "imageAtomicMin(rw_claims, at, floatBitsToUint(texelFetch(light, at, 0).r));",
            ),
        ),
    ]);
    assert_eq!(
        names(manifest.passes.iter().map(|pass| &pass.name)),
        ["c_claim", "b_use", "a_finish"]
    );
    let claims = &manifest.textures["rw_claims"];
    assert!(claims.keep);
    assert_eq!(
        claims.clear_value.as_deref(),
        Some(1f32.to_bits().to_string().as_str())
    );
}

#[test]
fn an_image_that_is_changed_in_place_starts_as_an_input() {
    let glsl = "#version 450\nlayout(local_size_x = 8, local_size_y = 8) in; layout(r32f) uniform image2D level;
        void main() { ivec2 at = ivec2(gl_GlobalInvocationID.xy); imageStore(level, at, 0.75 * imageLoad(level, at)); }";
    let (sandbox, _) = drafted_from(&[("fade.comp", glsl)]);
    sandbox.run("check").exits(0);
    sandbox.edit("shaders/port/fade.wgsl", "0.75", "0.7");
    sandbox.run("verify").exits(1);
}

#[test]
fn the_position_is_the_attribute_that_reaches_gl_position() {
    let vertex = "#version 450
        layout(location = 0) in vec3 probePosition; layout(location = 1) in vec3 instanceOffset;
        layout(location = 2) in vec3 a2; layout(location = 3) in vec3 aNormal; layout(location = 4) in int kind;
        layout(binding = 0) uniform Camera { mat4 viewProj; mat4 lightViewProj; mat3 normalMatrix; mat4 bend; };
        layout(std430, binding = 1) readonly buffer Parts { mat4 parts[]; };
        layout(location = 0) out vec4 tint;
        void main() {
            vec4 world = parts[kind] * bend * vec4(a2 + 0.1 * instanceOffset, 1.0);
            tint = lightViewProj * world + vec4(normalMatrix * aNormal + probePosition, 0.0);
            gl_Position = viewProj * world;
        }";
    let fragment = "#version 450\nlayout(location = 0) in vec4 tint; layout(location = 0) out vec4 color; void main() { color = tint; }";
    let (sandbox, manifest) = drafted_from(&[("a.vert", vertex), ("a.frag", fragment)]);
    let pass = &manifest.passes[0];
    assert_eq!(pass.draw, Some(Draw::Mesh));
    let values = names(pass.attributes.values().map(|attribute| &attribute.value));
    assert_eq!(
        values,
        [
            "seeded",
            "seeded",
            "position",
            "normal",
            "floor(4 * seeded)"
        ]
    );
    let matrices =
        ["viewProj", "lightViewProj", "normalMatrix", "bend"].map(|name| uniform(&manifest, name));
    assert_eq!(
        matrices,
        [
            "projection * view",
            "projection * view * pose",
            "mat3(transpose(inverse(view * model)))",
            "pose"
        ]
    );
    sandbox.run("check").exits(0);
    sandbox.edit("shaders/port/a.vert.wgsl", "in.kind", "0");
    sandbox.run("verify").exits(1);
}

#[test]
fn a_plain_filter_gets_no_value_range_or_role_that_nothing_tells() {
    let glsl = format!(
        "{HEAD}uniform sampler2D sceneColor, positionDepth, sceneDepth; uniform float exposure, far; uniform int mode; uniform bool on;
        out vec4 color;
        void main() {{
            color = exposure * texture(sceneColor, uv) + texture(positionDepth, uv) + far * texture(sceneDepth, uv).r;
            if (on) color += float(mode);
        }}"
    );
    let (sandbox, manifest) = drafted_from(&[("mix.frag", &glsl)]);
    assert!(
        ["exposure", "mode", "on"]
            .iter()
            .all(|name| is_free(&manifest, name))
    );
    assert!(
        manifest
            .inputs
            .values()
            .map(|input| input.role)
            .eq([None, None, Some(Role::Depth)])
    );
    assert!(
        sandbox
            .read("shaders/port/port.toml")
            .contains("far = \"far\" # not confirmed:")
    );
}

#[test]
fn hdr_colour_is_compressed_for_upstream_and_expanded_again() {
    let (sandbox, manifest) = drafted("upstream/temporal", "--host color=hdr");
    let result = manifest
        .textures
        .values()
        .find(|texture| texture.role.is_some());
    assert_eq!(
        result.unwrap().from.as_deref(),
        Some("Resolved"),
        "history stays compressed"
    );
    crate::draft::answer(
        &sandbox,
        "depthToInverse",
        "\"vec2(1.0 / far - 1.0 / near, 1.0 / near)\"",
    );
    sandbox.run("check").exits(0);

    let sandbox = crate::sandbox::Sandbox::new();
    sandbox.write("../dim.frag", crate::sandbox::SHADER);
    sandbox
        .run("add ../dim.frag --host color=hdr")
        .exits(0)
        .says("rewrite exposure at 2 sites");
    sandbox.run("check").exits(0);
    sandbox.edit("shaders/dim/dim.wgsl", "(1.0 + ", "(1.5 + ");
    sandbox.run("verify").exits(1);
}
