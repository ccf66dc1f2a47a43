//! What the reference changes in upstream, and what it keeps.

use shaderport_oracle::{Job, ReferenceApi};

use crate::project::{Project, fails, judged, passes};

const FILTER: &str = "input.In = {}\ntexture.out = {}\n[[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Out = 'out'\n";

/// Upstream's job, with the port that the translator makes of `shaders` instead.
fn with_port_of(upstream: &Project, manifest: &str, shaders: &[(&str, &str)]) -> Job {
    upstream.job_of(Project::new(manifest, shaders).generate())
}

#[test]
fn a_verdict_says_what_ran_upstream() {
    let plain =
        "uniform sampler2D In; in vec2 uv; out vec4 Out; void main() { Out = texture(In, uv); }";
    let verdict = Project::new(FILTER, &[("p.frag", plain)]).verdict();
    let reference = verdict.reference.unwrap();
    assert_eq!(reference.api, ReferenceApi::Vulkan);
    assert!(reference.version.contains("glslang") && !verdict.shim.is_empty());
}

#[test]
fn a_load_past_the_edge_warns_until_it_is_declared_and_then_needs_its_clamp() {
    let shader = "uniform sampler2D In; out vec4 Out; vec4 tap(sampler2D s) {\n\
                  return texelFetchOffset(s, ivec2(gl_FragCoord.xy), 0, ivec2(2, -1)); }\n\
                  void main() { Out = tap(In); }";
    let undeclared = Project::new(FILTER, &[("p.frag", shader)]).job();
    let declared = Project::new(
        &FILTER.replace("In = {}", "In = { outside = 'clamp' }"),
        &[("p.frag", shader)],
    );
    let unclamped = declared.job();
    let clamped = declared
        .append("[[rewrite]]\nuse = 'clamped-loads'\non = 'In'\nsites = 1")
        .job();
    let warnings = judged(&undeclared).warnings;
    assert!(
        warnings
            .iter()
            .any(|text| text.contains("past a texture's edge")),
        "{warnings:?}"
    );
    fails(&judged(&unclamped), "upstream");
    let verdict = judged(&clamped);
    passes(&verdict);
    assert!(
        verdict
            .shim
            .iter()
            .any(|edit| edit.line == 3 && edit.before.contains("texelFetchOffset"))
    );
}

#[test]
fn an_opengl_upstream_keeps_its_clip_depth_and_its_provoking_vertex() {
    let manifest = "texture.out = {}\n[[pass]]\nname = 'p'\nvertex = 'p.vert'\nfragment = 'p.frag'\nwrite.Out = 'out'\n\
                    clip = { upstream = 'gl', host = 'gl' }\nattribute.at = 'clip_position'\n\
                    [[rewrite]]\nuse = 'y-flip'\nsites = 1\n";
    let remapped = format!("{manifest}[[rewrite]]\nuse = 'gl-clip-depth'\nsites = 1");
    let fragment = (
        "p.frag",
        "flat in float corner; out vec4 Out; void main() { Out = vec4(corner, gl_FragCoord.yz, 1); }",
    );
    let vertex = |corner: &str| {
        format!(
            "in vec4 at; flat out float corner; void main() {{ corner = float({corner}); gl_Position = at; }}"
        )
    };
    let (own, last) = (vertex("gl_VertexID"), vertex("gl_VertexID + 2"));
    let upstream = Project::new(&remapped, &[("p.vert", &own), fragment]);
    let right = with_port_of(&upstream, &remapped, &[("p.vert", &last), fragment]);
    let first_provokes = with_port_of(&upstream, &remapped, &[("p.vert", &own), fragment]);
    let clipped = with_port_of(&upstream, manifest, &[("p.vert", &last), fragment]);
    passes(&judged(&right));
    fails(&judged(&first_provokes), "upstream");
    fails(&judged(&clipped), "upstream");
}

#[test]
fn origin_upper_left_turns_the_fragment_coordinate_over() {
    let body = |y: &str| {
        format!(
            "uniform sampler2D In; out vec4 Out; void main() {{ Out = vec4(gl_FragCoord.x, {y}, 0, 1); }}"
        )
    };
    let upstream = format!(
        "layout(origin_upper_left) in vec4 gl_FragCoord;\n{}",
        body("gl_FragCoord.y")
    );
    let allowed = format!("target.allow = ['origin-upper-left']\n{FILTER}");
    let upstream = Project::new(&allowed, &[("p.frag", &upstream)]);
    let port = |y| with_port_of(&upstream, FILTER, &[("p.frag", &body(y))]);
    let (turned, plain) = (
        port("float(textureSize(In, 0).y) - gl_FragCoord.y"),
        port("gl_FragCoord.y"),
    );
    passes(&judged(&turned));
    fails(&judged(&plain), "upstream");
}

#[test]
fn old_names_and_predefined_macros_mean_what_they_do_at_home() {
    let shader = "#version 100\n#extension GL_OES_standard_derivatives : require\nprecision mediump float;\n\
                  uniform sampler2D In; varying vec2 uv;\n\
                  vec4 look(sampler2D sampler) { return texture2D(sampler, uv); }\n\
                  void main() { gl_FragColor = look(In) + fract(1000.0 + uv.x);\n\
                  #if defined(VULKAN) || defined(GL_KHR_shader_subgroup_basic) || !defined(GL_OES_standard_derivatives)\n\
                  gl_FragColor *= 2.0;\n#endif\n}";
    let job = Project::new(
        &FILTER.replace("write.Out", "write.gl_FragColor"),
        &[("p.frag", shader)],
    )
    .job();
    passes(&judged(&job));
}

#[test]
fn a_texture_that_is_picked_at_run_time_is_the_right_one() {
    let manifest = "input.a = {}\ninput.b = {}\ntexture.out = {}\n[[pass]]\nname = 'p'\nfragment = 'p.frag'\n\
                    write.Out = 'out'\nread = { maps_0 = 'a', maps_1 = 'b' }\n[uniforms]\npick = 'frame % 2'";
    let shader = "uniform sampler2D maps[2]; uniform int pick; in vec2 uv; out vec4 Out;\n\
                  vec4 look(sampler2D map) { return texture(map, uv); }\n\
                  void main() { Out = look(maps[pick]) + 2.0 * look(maps[1]); }";
    let upstream = Project::new(manifest, &[("p.frag", shader)]);
    passes(&judged(&upstream.job()));
    let wrong = with_port_of(
        &upstream,
        manifest,
        &[("p.frag", &shader.replace("[pick]", "[1 - pick]"))],
    );
    fails(&judged(&wrong), "upstream");
}
