//! A translated effect draws what it would on the site, with the top row first.

use shaderport_translate::{Source, Stage, translate};

use crate::gpu::{Format, Job, Resource, Shape, TARGET_SIZE, Texture, same};

const SIZE: usize = TARGET_SIZE as usize;
const NOISE: Texture = Texture {
    shape: Shape::Flat,
    format: Format::Rgba8,
    levels: 3,
};

/// The rows of the target, as they lie in memory.
fn draw(body: &str, defines: &[&str]) -> Vec<Vec<u32>> {
    let code =
        format!("void mainImage(out vec4 c, in vec2 p) {{ vec2 uv = p / iResolution.xy; {body} }}");
    let mut options = crate::options();
    options.shadertoy = true;
    options.defines = Vec::from_iter(defines.iter().map(|name| (name.to_string(), "1".into())));
    let effect = translate(&Source::new("effect.glsl", code, Stage::Fragment), &options).unwrap();
    let mut uniforms = vec![0; 64];
    uniforms[..2].fill((SIZE as f32).to_bits());
    let job = Job::fragment("void main() {}").bind(0, Resource::Uniform(uniforms));
    let job = (1..=4).fold(job, |job, binding| {
        job.bind(binding, Resource::Sampled(NOISE))
    });
    let mut stages = job.translate().unwrap();
    stages[1] = effect.wgsl;
    rows(job.run_wgsl(&stages).unwrap().remove(0))
}

fn rows(words: Vec<u32>) -> Vec<Vec<u32>> {
    words.chunks(4 * SIZE).map(<[u32]>::to_vec).collect()
}

#[test]
fn y_points_up_and_only_a_buffer_keeps_its_alpha() {
    let body = "c = vec4(uv.y, gl_FragCoord.y, dFdy(p.y), 0);";
    for (defines, alpha) in [(&[][..], 1.0), (&["SHADERTOY_BUFFER"], 0.0)] {
        let top_left = &draw(body, defines)[0][..4];
        assert_eq!(top_left, [15.5 / 16.0, 15.5, 1.0, alpha].map(f32::to_bits));
    }
}

/// So a picture is upright, and so is what another tab has drawn.
#[test]
fn a_channel_holds_its_top_row_first() {
    let reads = [
        ("texture(iChannel0, uv)", "texture(t, uv)"),
        (
            "textureProjLod(iChannel0, vec3(2.0 * uv, 2), 1.0)",
            "textureLod(t, uv, 1.0)",
        ),
        (
            "textureLodOffset(iChannel0, uv, 0.0, ivec2(1, 2))",
            "textureLodOffset(t, uv, 0.0, ivec2(1, -2))",
        ),
        (
            "texelFetch(iChannel0, ivec2(p) / 2, ++level)",
            "texelFetch(t, ivec2(gl_FragCoord.xy) / 2, 1)",
        ),
    ];
    for (read, in_memory) in reads {
        let plain = format!(
            "#version 450
            layout(binding = 0) uniform sampler2D t;
            layout(location = 0) out vec4 c;
            void main() {{ vec2 uv = gl_FragCoord.xy / 16.0; c = {in_memory}; }}"
        );
        let expected = Job::fragment(&plain)
            .bind(0, Resource::Sampled(NOISE))
            .run_both()
            .unwrap();
        let drawn = draw(
            &format!("int level = 0; c = {read};"),
            &["SHADERTOY_BUFFER"],
        )
        .concat();
        let agrees = (drawn.iter().zip(&expected.gl[0])).all(|(&a, &b)| same(a, b, 0.02));
        assert!(agrees, "{read}");
    }
}
