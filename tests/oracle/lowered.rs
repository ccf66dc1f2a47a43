//! Images that core WebGPU cannot bind, each against upstream's real one.

use shaderport_manifest::{Format, Scalar};
use shaderport_oracle::Verdict;

use crate::project::{Project, fails, judged, passes, replaced};

const HEAD: &str = "layout(local_size_x = 8, local_size_y = 8) in;\n\
                    #define AT ivec2(gl_GlobalInvocationID.xy)\n";

/// Passes as generated; gives the verdict with `from` turned into `to` in the WGSL of pass `p`.
#[track_caller]
fn with_fault(project: &Project, from: &str, to: &str) -> Verdict {
    let mut job = project.job();
    passes(&judged(&job));
    let wgsl = job.wgsl.files.get_mut("p.wgsl").unwrap();
    *wgsl = replaced(wgsl, from, to);
    judged(&job)
}

fn one_pass(textures: &str, wiring: &str, glsl: &str) -> Project {
    let manifest = format!("{textures}\n[[pass]]\nname = 'p'\ncompute = 'p.comp'\n{wiring}");
    Project::new(&manifest, &[("p.comp", &format!("{HEAD}{glsl}"))])
}

/// Each format is written as one image and changed in place as another, with values past both ends of its range.
#[test]
fn every_format_keeps_its_values() {
    let storable = |format: &&Format| format.is_storable() && **format != Format::Bgra8Unorm;
    let formats: Vec<_> = Format::ALL.iter().filter(storable).collect();
    let (mut manifest, mut wiring, mut shaders) = (String::new(), String::new(), Vec::new());
    for (pass, chunk) in formats.chunks(3).enumerate() {
        let (mut declarations, mut body) = (String::new(), String::new());
        wiring += &format!("[[pass]]\nname = 'p{pass}'\ncompute = 'p{pass}.comp'\n");
        for format in chunk {
            let (prefix, value) = match format.scalar() {
                Scalar::Uint => ("u", "uvec4(AT, AT.x + AT.y, AT.x & 1)"),
                Scalar::Sint => ("i", "ivec4(AT, AT.x - AT.y, -AT.x)"),
                _ => ("", "vec4(AT, AT.x - AT.y, 9 - AT.y) / 13.0"),
            };
            for name in [format!("w_{format}"), format!("rw_{format}")] {
                manifest +=
                    &format!("texture.{name} = {{ format = '{format}', size = 'vec2(24, 16)' }}\n");
                wiring += &format!("write.{name} = '{name}'\n");
                declarations += &format!(
                    "layout({}) uniform {prefix}image2D {name};\n",
                    format.glsl_name()
                );
            }
            body += &format!(
                "imageStore(w_{format}, AT, {value}); imageStore(rw_{format}, AT, {value});\n\
                 imageStore(rw_{format}, AT, imageLoad(rw_{format}, AT).abgr / {prefix}vec4(2) + imageLoad(rw_{format}, AT) / {prefix}vec4(4));\n"
            );
        }
        shaders.push((
            format!("p{pass}.comp"),
            format!("{HEAD}{declarations}void main() {{\n{body}}}"),
        ));
    }
    let shaders: Vec<_> = shaders
        .iter()
        .map(|(name, text)| (&**name, &**text))
        .collect();
    let job = Project::new(&(manifest + &wiring), &shaders).job();
    let lowered: usize = job.wgsl.lowered.values().map(|pass| pass.len()).sum();
    assert!(lowered > 55, "only {lowered} images are lowered");
    passes(&judged(&job));
}

#[test]
fn a_channel_that_the_format_lacks_must_stay_empty() {
    let project = one_pass(
        "texture.mask = { format = 'r8unorm' }",
        "write.Mask = 'mask'",
        "layout(r8) writeonly uniform image2D Mask; void main() { imageStore(Mask, AT, vec4(AT.xyxy) / 99.0); }",
    );
    let verdict = with_fault(&project, "vec4f(value.r, 0, 0, 1)", "value");
    assert!(verdict.failures().next().is_some(), "{verdict}");
    assert!(
        verdict.to_string().contains("r8unorm cannot hold"),
        "{verdict}"
    );
}

#[test]
fn a_mip_chain_that_may_be_short_is_one_buffer() {
    let project = one_pass(
        "texture.chain = { format = 'rg16float', size = 'min(render, vec2(70, 40))', levels = 6 }",
        "write.Levels = 'chain'",
        "layout(rg16f) writeonly uniform image2D Levels[6];\n\
         #define FILL(n) imageStore(Levels[n], AT, vec4(AT + imageSize(Levels[n]) * n, 0, 0))\n\
         void main() { FILL(0); FILL(1); FILL(2); FILL(3); FILL(4); FILL(5); }",
    );
    let lowered = &project.job().wgsl.lowered["p"];
    assert_eq!(lowered["Levels"].buffer().unwrap().images.len(), 6);
    fails(
        &with_fault(&project, "Levels_store(4,", "Levels_store(5,"),
        "upstream",
    );
}

#[test]
fn images_past_the_storage_buffers_share_one() {
    let each = |text: &dyn Fn(usize) -> String| (0..14).map(text).collect::<String>();
    let project = one_pass(
        &each(&|n| {
            format!(
                "texture.t{n} = {{ format = 'r32float', size = 'vec2({}, 9)' }}\n",
                40 - n
            )
        }),
        &each(&|n| format!("write.I{n} = 't{n}'\n")),
        &format!(
            "{}void main() {{ {} }}",
            each(&|n| format!("layout(r32f) writeonly uniform image2D I{n};\n")),
            each(&|n| format!("imageStore(I{n}, AT, vec4(AT.x + {n} * AT.y));\n")),
        ),
    );
    assert_eq!(project.job().wgsl.lowered["p"].len(), 1);
    fails(
        &with_fault(&project, "I4_store(9,", "I4_store(8,"),
        "upstream",
    );
}

#[test]
fn volumes_and_layers_are_buffers_and_an_image_only_read_is_a_texture() {
    let project = one_pass(
        "input.Source = { format = 'r16float' }\n\
         texture.volume = { format = 'r16float', dimension = '3d', layers = 3, size = 'vec2(20, 10)' }\n\
         texture.layers = { format = 'r32uint', dimension = '2d-array', layers = 3, size = 'vec2(20, 10)' }",
        "write = { Volume = 'volume', Layers = 'layers' }",
        "layout(r16f) readonly uniform image2D Source; layout(r16f) uniform image3D Volume; layout(r32ui) uniform uimage2DArray Layers;\n\
         void main() { ivec3 at = ivec3(gl_GlobalInvocationID); if (any(greaterThanEqual(at, imageSize(Volume)))) return;\n\
         imageStore(Volume, at, imageLoad(Volume, at) + imageLoad(Source, at.xy + at.z));\n\
         imageAtomicCompSwap(Layers, at, 0u, uint(at.x + 30 * at.z)); imageAtomicXor(Layers, at, uint(at.y)); }",
    );
    assert!(project.job().wgsl.files["p.wgsl"].contains("Source: texture_2d<f32>"));
    fails(
        &with_fault(&project, "at.z * size.y", "at.z * size.z"),
        "upstream",
    );
}

#[test]
fn the_manifest_overrides_a_declared_format_on_both_sides() {
    let glsl = "layout(rgba8) writeonly uniform image2D Out; void main() { imageStore(Out, AT, vec4(AT, -1, 2)); }";
    let project = one_pass(
        "texture.out = { format = 'rgba16float' }",
        "write.Out = 'out'",
        glsl,
    );
    assert!(project.job().wgsl.files["p.wgsl"].contains("<rgba16float, write>"));
    fails(&with_fault(&project, "-1, 2", "0, 1"), "upstream");
}

/// Mesa reads 127 of an 8-bit image as a little over 127/255, and `unpack4x8unorm` gives exactly that.
#[test]
fn a_tie_on_a_stored_fraction_is_rounding() {
    let project = one_pass(
        "texture.mask = { format = 'r8unorm' }\ntexture.out = { format = 'rgba16float' }",
        "write = { Mask = 'mask', Out = 'out' }",
        "layout(r8) uniform image2D Mask; layout(rgba16f) writeonly uniform image2D Out;\n\
         void main() { float stored = imageLoad(Mask, AT).r; imageStore(Mask, AT, vec4(AT.xyxy) / 99.0);\n\
         imageStore(Out, AT, vec4(stored > 127.0 / 255.0, AT, 1.0)); }",
    );
    passes(&project.verdict());
}
