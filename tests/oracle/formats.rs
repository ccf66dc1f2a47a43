//! The table of WebGPU's formats, as the oracle holds a port to it.

use shaderport_manifest::{Format, Scalar};

use crate::project::{MANIFEST, Project, fails, judged, passes, replaced};

#[test]
fn storage_formats_does_not_allow_blending_into_32_bit_floats() {
    let manifest = "target.features = ['storage-formats']\ntexture.out = { format = 'rgba32float' }\n\
                    [[pass]]\nname = 'p'\nfragment = 'p.frag'\n\
                    write.Out = { texture = 'out', blend = { source = 'src-alpha', destination = 'one' } }";
    let shader = "in vec2 uv; out vec4 Out; void main() { Out = uv.xyxy; }";
    let project = Project::new(manifest, &[("p.frag", shader)]);
    let verdict = project.verdict();
    let summary = &fails(&verdict, "target").summary;
    assert!(
        summary.contains("needs the feature `float32-blendable`"),
        "{summary}"
    );
    passes(
        &project
            .edit(MANIFEST, "storage-formats", "float32-blendable")
            .verdict(),
    );
}

#[test]
fn each_format_beyond_the_regular_ones_is_read_as_the_reference_reads_it() {
    let is_new = |format: &&Format| {
        let is_norm = matches!(format.scalar(), Scalar::Unorm | Scalar::Snorm);
        let is_irregular = format.is_packed() || **format == Format::Bgra8Unorm;
        !format.is_depth() && (is_irregular || (is_norm && format.bits() == 16))
    };
    let (mut inputs, mut declarations, mut sum) = (String::new(), String::new(), String::new());
    for format in Format::ALL.iter().filter(is_new) {
        let prefix = if format.is_integer() { "u" } else { "" };
        inputs += &format!("input.in_{format} = {{ format = '{format}' }}\n");
        declarations += &format!("uniform {prefix}sampler2D in_{format};\n");
        sum += &format!(" + vec4(texelFetch(in_{format}, ivec2(gl_FragCoord.xy), 0)) * 0.5");
    }
    let manifest = format!(
        "target.features = ['storage-formats']\nverify.frames = 1\n{inputs}texture.out = {{}}\n\
         [[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Out = 'out'"
    );
    let shader = format!("{declarations}out vec4 Out; void main() {{ Out = vec4(0.0){sum}; }}");
    let mut job = Project::new(&manifest, &[("p.frag", &shader)]).job();
    passes(&judged(&job));
    let wgsl = &mut job.wgsl.files["p.wgsl"];
    *wgsl = replaced(
        wgsl,
        "textureLoad(in_bgra8unorm",
        "textureLoad(in_rgb10a2unorm",
    );
    fails(&judged(&job), "upstream");
}
