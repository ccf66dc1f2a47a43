//! Pass graphs other than an upscaler's. Each passes as generated, and fails with one thing changed.

use shaderport_oracle::Verdict;

use crate::project::{MANIFEST, Project, fails, judged, passes, replaced};

/// Passes as generated; gives the verdict on the port of `file` with `from` turned into `to`.
#[track_caller]
fn with_fault(project: Project, file: &str, from: &str, to: &str) -> Verdict {
    let mut job = project.job();
    let verdict = judged(&job);
    passes(&verdict);
    assert_eq!(verdict.warnings, [""; 0]);
    job.wgsl = project
        .edit(&format!("upstream/{file}"), from, to)
        .generate();
    judged(&job)
}

#[test]
fn several_targets_of_integer_and_float_formats() {
    let manifest = "input.Ids = { format = 'rg16uint', range = [0, 999] }\ntexture.ids = { format = 'r32sint' }\n\
                    texture.tone = { format = 'rg8unorm' }\n[[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite = { Next = 'ids', Tone = 'tone' }";
    let shader = "layout(binding = 0) uniform usampler2D Ids; in vec2 uv; layout(location = 0) out vec2 Tone; layout(location = 2) out int Next;\n\
                  void main() { uvec2 id = texture(Ids, uv).xy; Tone = uv; Next = int(id.x) - int(id.y) + 7; }";
    let verdict = with_fault(
        Project::new(manifest, &[("p.frag", shader)]),
        "p.frag",
        "+ 7",
        "+ 8",
    );
    assert!(
        verdict
            .failures()
            .all(|check| check.subject.as_deref() == Some("ids"))
    );
    fails(&verdict, "upstream");
}

const HISTOGRAM: &str = "input.In = {}\nbuffer.bins = { bytes = '4 * 16', clear = true }\nbuffer.Gains = { bytes = 64, range = [1, 2] }\n\
    texture.out = { size = 'ceil(size(In) / 2.0)', format = 'rgba16float' }\n\
    [[pass]]\nname = 'count'\ncompute = 'count.comp'\ndispatch = 'render'\nwrite.Bins = 'bins'\n\
    [[pass]]\nname = 'show'\ncompute = 'show.comp'\nread.counted = 'bins'\nwrite.Out = 'out'";
const HISTOGRAM_SHADERS: [(&str, &str); 3] = [
    (
        "group.glsl",
        "#version 450\n#pragma once\nlayout(local_size_x = 8, local_size_y = 8) in;",
    ),
    (
        "count.comp",
        "#include \"group.glsl\"\nlayout(binding = 0) uniform sampler2D In; layout(binding = 1) buffer Bins { uint bins[]; };\n\
         void main() { ivec2 at = ivec2(gl_GlobalInvocationID.xy);\n\
         if (all(lessThan(at, textureSize(In, 0)))) atomicAdd(bins[int(texelFetch(In, at, 0).r * 15.0)], 1u); }",
    ),
    (
        "show.comp",
        "#include \"group.glsl\"\nlayout(binding = 0) readonly buffer Bins { uint bins[]; } counted;\n\
         layout(binding = 1) readonly buffer Gains { float gains[16]; }; layout(binding = 2) writeonly uniform image2D Out;\n\
         void main() { uvec2 at = gl_GlobalInvocationID.xy; imageStore(Out, ivec2(at), vec4(float(counted.bins[at.x % 16u]) * gains[at.y % 16u])); }",
    ),
];

#[test]
fn compute_passes_with_buffers_atomics_and_an_image() {
    let project = || {
        Project::new(HISTOGRAM, &HISTOGRAM_SHADERS).edit(
            "upstream/group.glsl",
            "#version 450\n",
            "",
        )
    };
    let verdict = with_fault(project(), "count.comp", "1u)", "2u)");
    assert_eq!(
        fails(&verdict, "upstream").first.as_ref().unwrap().area,
        shaderport_oracle::Area::Buffer
    );
    assert!(
        verdict
            .failures()
            .all(|check| check.pass.as_deref() == Some("count")),
        "lock-step should contain the fault"
    );
    fails(
        &with_fault(project(), "show.comp", "at.y % 16u", "at.y % 15u"),
        "upstream",
    );
}

const FILTER: &str = "input.In = { filter = 'linear' }\ntexture.out = {}\n[[pass]]\nname = 'p'\nfragment = 'p.frag'\n";

#[test]
fn an_old_dialect_with_loose_uniforms() {
    let manifest = format!(
        "{FILTER}write.gl_FragColor = 'out'\nread.In = {{ texture = 'In', wrap = 'repeat' }}\n\
         [uniforms]\nweights = {{ range = [0, 1] }}\nturn = 'mat2(0.8, 0.6, -0.6, 0.8)'\nbright = true"
    );
    let shader = "#version 100\n#ifdef GL_ES\nprecision mediump float;\n#define GAIN 2.0\n#endif\n\
                  uniform sampler2D In; uniform float weights[3]; uniform mat2 turn; uniform bool bright; varying vec2 uv;\n\
                  void main() { gl_FragColor = texture2D(In, turn * uv) * weights[2] + (bright ? GAIN * weights[0] : 0.0); }";
    fails(
        &with_fault(
            Project::new(&manifest, &[("p.frag", shader)]),
            "p.frag",
            "weights[2]",
            "weights[1]",
        ),
        "upstream",
    );
}

#[test]
fn push_and_specialization_constants() {
    let manifest = format!(
        "{FILTER}write.Out = 'out'\n[uniforms]\ngains = [1, 2, 3, 4]\nlift = {{ range = [0, 1] }}"
    );
    let shader = "layout(set = 1, binding = 0) uniform sampler2D In; layout(constant_id = 0) const int PICK = 2;\n\
                  layout(push_constant) uniform Push { float gains[4]; float lift; } push; in vec2 uv; out vec4 Out;\n\
                  void main() { Out = texture(In, uv) * push.gains[PICK] + push.lift; }";
    fails(
        &with_fault(
            Project::new(&manifest, &[("p.frag", shader)]),
            "p.frag",
            "PICK = 2",
            "PICK = 1",
        ),
        "upstream",
    );
}

#[test]
fn both_sides_get_the_same_uniform_bytes_so_a_wrong_layout_fails() {
    let manifest = format!(
        "{FILTER}write.Out = 'out'\n[uniforms]\ngain = 2.0\nlift = 0.25\nlights = {{ range = [0, 1] }}\nturn = {{ range = [0, 1] }}"
    );
    let shader = "struct Light { vec3 colour; float reach; }; layout(binding = 1) uniform sampler2D In; in vec2 uv; out vec4 Out;\n\
                  layout(std140, binding = 0) uniform Params { float gain; float lift; Light lights[2]; layout(row_major) mat2 turn; } params;\n\
                  void main() { Out = texture(In, params.turn * uv) * params.gain + params.lift * params.lights[1].reach; }";
    let project = Project::new(&manifest, &[("p.frag", shader)]);
    fails(
        &with_fault(
            project,
            "p.frag",
            "float gain; float lift;",
            "float lift; float gain;",
        ),
        "upstream",
    );
}

#[test]
fn a_port_that_ignores_an_undeclared_uniform_does_not_pass_by_luck() {
    let shader = "layout(binding = 0) uniform sampler2D In; uniform float lift; in vec2 uv; out vec4 Out; void main() { Out = texture(In, uv) + lift; }";
    let project = Project::new(&format!("{FILTER}write.Out = 'out'"), &[("p.frag", shader)]);
    let mut job = project.job();
    job.wgsl = project.edit("upstream/p.frag", " + lift", "").generate();
    fails(&judged(&job), "upstream");
}

#[test]
fn an_undeclared_load_past_the_edge_and_a_flat_result_are_warned_of() {
    let warnings = |body: &str| {
        let shader = format!(
            "layout(binding = 0) uniform sampler2D In; out vec4 Out; void main() {{ Out = {body}; }}"
        );
        Project::new(
            &format!("{FILTER}write.Out = 'out'"),
            &[("p.frag", &shader)],
        )
        .verdict()
        .warnings
        .join("\n")
    };
    assert!(
        warnings("texelFetch(In, ivec2(gl_FragCoord.xy) - 1, 0)").contains("past a texture's edge")
    );
    assert!(warnings("vec4(0.5)").contains("one value all over `out`"));
    assert_eq!(warnings("texelFetch(In, ivec2(gl_FragCoord.xy), 0)"), "");
}

#[test]
fn a_port_past_its_targets_limits_fails_until_the_manifest_raises_them() {
    let each = |line: &dyn Fn(usize) -> String| (0..9).map(line).collect::<String>();
    let manifest = format!(
        "{}texture.out = {{}}\n[[pass]]\nname = 'p'\ncompute = 'p.comp'\nwrite.Out = 'out'",
        each(&|n| format!("buffer.B{n} = {{ bytes = 4 }}\n"))
    );
    let shader = format!(
        "layout(local_size_x = 8) in; layout(binding = 9, rgba16f) writeonly uniform image2D Out;\n{}\
         void main() {{ imageStore(Out, ivec2(gl_GlobalInvocationID.xy), vec4(0.0{})); }}",
        each(&|n| format!("layout(binding = {n}) readonly buffer B{n} {{ float b{n}; }};\n")),
        each(&|n| format!(" + b{n}")),
    );
    let project = Project::new(&manifest, &[("p.comp", &shader)]);
    let mut job = project.job();
    assert!(fails(&judged(&job), "target").summary.contains('8'));
    job.manifest = project
        .append("[target.limits]\nmax-storage-buffers-per-shader-stage = 9")
        .manifest();
    passes(&judged(&job));
}

#[test]
fn filtering_a_32_bit_texture_is_not_core_webgpu() {
    let shader = "layout(binding = 0) uniform sampler2D In; in vec2 uv; out vec4 Out; void main() { Out = texture(In, uv * 0.9); }";
    let manifest = replaced(FILTER, "filter", "format = 'r32float', filter") + "write.Out = 'out'";
    let project = Project::new(&manifest, &[("p.frag", shader)]);
    assert!(
        fails(&project.verdict(), "target")
            .summary
            .contains("float32-filterable")
    );
    passes(
        &project
            .edit(
                MANIFEST,
                "texture.out",
                "target.features = 'float32-filterable'\ntexture.out",
            )
            .verdict(),
    );
}

#[test]
fn both_sides_agree_on_which_way_a_triangle_faces() {
    let fragment = (
        "p.frag",
        "out vec4 Out; void main() { Out = vec4(gl_FragCoord.xy, gl_FrontFacing, 1.0); }",
    );
    let vertex = (
        "p.vert",
        "in vec4 position; void main() { gl_Position = position; }",
    );
    let own = |clip: &str| {
        format!(
            "vertex = 'p.vert'\nclip = {{ upstream = '{clip}', host = 'webgpu' }}\nattribute.position = 'clip_position'"
        )
    };
    for keys in [String::new(), own("gl"), own("webgpu")] {
        let manifest = format!(
            "texture.out = {{}}\n[[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Out = 'out'\n{keys}"
        );
        let project = Project::new(&manifest, &[fragment, vertex]);
        fails(
            &with_fault(project, "p.frag", "gl_FrontFacing", "!gl_FrontFacing"),
            "upstream",
        );
    }
}

#[test]
fn a_declared_tolerance_allows_that_much_and_no_more_and_is_warned_of() {
    let shader = "in float across; out vec4 Out; void main() { Out = vec4(across + 0.25); }";
    let manifest = "texture.out = { format = 'rgba32float', tolerance = 0.01 }\n[[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Out = 'out'";
    let with = |constant: &str| {
        let mut job = Project::new(manifest, &[("p.frag", shader)]).job();
        job.wgsl.files["p.wgsl"] = replaced(&job.wgsl.files["p.wgsl"], "0.25", constant);
        judged(&job)
    };
    let verdict = with("0.259");
    passes(&verdict);
    assert_eq!(verdict.warnings, ["the manifest lets `out` differ by 0.01"]);
    fails(&with("0.261"), "upstream");
}
