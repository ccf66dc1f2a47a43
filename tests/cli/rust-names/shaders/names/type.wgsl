struct FragmentInput {
    @location(0) uv: vec2f,
}

struct FragmentOutput {
    @location(0) Color: vec4f,
}

@group(0) @binding(0) var Image: texture_2d<f32>;
@group(0) @binding(5) var Image_sampler: sampler;
@group(0) @binding(1) var image: texture_2d<f32>;
@group(0) @binding(6) var image_sampler: sampler;

struct Option {
    @size(16) y: f32,
}

struct binding {
    @size(16) x: f32,
    o: Option,
}
@group(0) @binding(2) var<uniform> binding_block: binding;

struct Default {
    z: f32,
}
@group(0) @binding(3) var<uniform> default_: Default;

struct WGSL {
    w: f32,
}
@group(0) @binding(4) var<uniform> wgsl_: WGSL;

@fragment
fn main(in: FragmentInput) -> FragmentOutput {
    var out: FragmentOutput;
    out.Color = textureSample(Image, Image_sampler, in.uv) + textureSample(image, image_sampler, in.uv) + binding_block.x + binding_block.o.y + default_.z + wgsl_.w;
    return out;
}
