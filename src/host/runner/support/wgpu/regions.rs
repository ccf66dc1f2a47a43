const NEAREST_TEXEL: &str = "
@group(0) @binding(0) var source: texture_2d<NUMBER>;
// The origin and the size of the rectangle that is read, and of the one that is drawn.
@group(0) @binding(1) var<uniform> rectangles: array<vec4u, 2>;
@vertex fn corner(@builtin(vertex_index) n: u32) -> @builtin(position) vec4f {
    return vec4f(f32(n & 1u) * 4.0 - 1.0, f32(n & 2u) * 2.0 - 1.0, 0.0, 1.0);
}
@fragment fn nearest(@builtin(position) at: vec4f) -> OUTPUT {
    let texel = (2u * (vec2u(at.xy) - rectangles[1].xy) + 1u) * rectangles[0].zw / (2u * rectangles[1].zw);
    return textureLoad(source, rectangles[0].xy + texel, 0).CHANNELS;
}";

/// The pass for [`copy_region`] into a texture of this format.
fn region_pass(gpu: &Gpu, format: wgpu::TextureFormat) -> DrawPass {
    let name = "copy region";
    gpu.pass_for((name, format), || create_region_pass(gpu, name, format))
}

fn create_region_pass(gpu: &Gpu, name: &'static str, format: wgpu::TextureFormat) -> DrawPass {
    use wgpu::TextureSampleType::{Float, Sint, Uint};
    let (sample_type, number) = match format.sample_type(None, None) {
        Some(Uint) => (Uint, "u32"),
        Some(Sint) => (Sint, "i32"),
        _ => (Float { filterable: false }, "f32"),
    };
    let source = wgpu::BindingType::Texture {
        sample_type,
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    };
    let rectangles = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    let fragment = wgpu::ShaderStages::FRAGMENT;
    let entries = [(0, 0, fragment, source), (0, 1, fragment, rectangles)];
    let is_depth = format.has_depth_aspect();
    let (output, channels) = match is_depth {
        true => ("@builtin(frag_depth) f32", "r"),
        false => ("@location(0) vec4<NUMBER>", "rgba"),
    };
    let wgsl = NEAREST_TEXEL.replace("OUTPUT", output);
    let wgsl = wgsl.replace("NUMBER", number).replace("CHANNELS", channels);
    let mut stage = Stage::new("", &[]);
    stage.wgsl = wgsl.into();
    let raster = Raster {
        vertices: &[],
        targets: &[(!is_depth).then(|| format.into())],
        depth: is_depth.then_some((format, wgpu::CompareFunction::Always)),
        samples: 1,
    };
    // It runs for each input, each history and the result.
    let bindings = Bindings::new(gpu, name, 8, &entries);
    DrawPass::new(gpu, name, bindings, [stage.clone(), stage], raster)
}

/// Gives each texel of `to` the nearest one of `from`, and leaves the rest of its texture alone.
/// Unlike a copy command, it converts between formats and takes a part of a depth texture.
fn copy_region(gpu: &mut Gpu, encoder: &mut wgpu::CommandEncoder, from: &Region, to: &Region) {
    let format = to.part.format;
    let pass = region_pass(gpu, format);
    let numbers = [from.origin, from.size, to.origin, to.size];
    let rectangles = gpu.rectangles.clone();
    gpu.upload(encoder, &rectangles, bytemuck::cast_slice(&numbers));
    let bound = [Bound::Texture(from.part.clone()), Bound::Buffer(rectangles)];
    let attachment = Some((to.part.clone(), None));
    let mut pass = match format.has_depth_aspect() {
        true => pass.begin(gpu, encoder, &bound, [None], attachment),
        false => pass.begin(gpu, encoder, &bound, [attachment], None),
    };
    pass.set_scissor_rect(to.origin[0], to.origin[1], to.size[0], to.size[1]);
    pass.draw(0..3, 0..1);
}
