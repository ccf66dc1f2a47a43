//! Missing or contradictory wiring is bad input, and the error names the binding.

use crate::project::{MANIFEST, Project, passes};

fn port() -> Project {
    let manifest = "input.Picture = {}\ntexture.out = {}\nuniforms.gain = 2.0\n\
                    [[pass]]\nname = 'p'\nfragment = 'p.frag'\nread.In = 'Picture'\nwrite.Out = 'out'";
    let shader = "layout(binding = 0) uniform sampler2D In; uniform vec2 gain; in vec2 uv; out vec4 Out;\n\
                  void main() { Out = texture(In, uv) * gain.xyxy; }";
    Project::new(manifest, &[("p.frag", shader)])
}

#[test]
fn each_mistake_is_located_and_named() {
    passes(&port().verdict());
    for (from, to, line, expected) in [
        (
            "read.In = 'Picture'",
            "",
            7,
            "reads sampler `In`, which has no `read`",
        ),
        ("read.In", "read.Inn", 9, "no binding `Inn`"),
        (
            "input.Picture = {}",
            "input.Picture = { format = 'r32uint' }",
            9,
            "`In` holds floats, but `Picture` is r32uint",
        ),
        (
            "input.Picture = {}",
            "buffer.Picture = { bytes = 4 }",
            9,
            "sampler `In` cannot be wired to buffer",
        ),
        ("uniforms.gain = 2.0", "", 7, "have no value: `gain`"),
        (
            "2.0",
            "'vec3(1)'",
            5,
            "`gain` has 2 components, but this has 3",
        ),
        ("2.0", "'1.0 / frame'", 5, "not finite in frame 0"),
        ("2.0", "'jiter'", 5, "did you mean `jitter`?"),
        ("2.0", "{ ask = 'How bright?' }", 5, "How bright?"),
        (
            "texture.out = {}",
            "texture.out = { size = [8193, 4] }",
            4,
            "texture size limit of 8192",
        ),
        (
            "texture.out = {}",
            "texture.out = { size = [8192, 8192], format = 'rgba32float' }",
            4,
            "limit of 1 GiB",
        ),
    ] {
        let message = port().edit(MANIFEST, from, to).refusal();
        assert!(
            message.contains(&format!("port.toml:{line}:")) && message.contains(expected),
            "{to}: {message}"
        );
    }
}
