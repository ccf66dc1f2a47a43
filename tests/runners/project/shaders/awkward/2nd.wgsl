@group(0) @binding(0) var Source: texture_2d<f32>;
@group(0) @binding(5) var Source_sampler: sampler;
@group(0) @binding(1) var Mask: texture_2d<f32>;
@group(0) @binding(2) var Falloff: texture_2d<f32>;
@group(0) @binding(3) var Packed: texture_2d<f32>;
@group(0) @binding(4) var Signed: texture_2d<f32>;

struct FragmentInput {
    @location(0) place: vec4f,
}

struct FragmentOutput {
    @location(0) Color: vec4f,
}

// A comment may hold `ticks`, ${braces} and a \ without harm.
@fragment
fn main(in: FragmentInput) -> FragmentOutput {
    var out: FragmentOutput;
    let at = vec2i(in.place.zw);
    let tables = textureLoad(Falloff, at % vec2i(9, 4), 0) + textureLoad(Packed, at % 4, 0);
    let mask = textureLoad(Mask, at % vec2i(textureDimensions(Mask, 0)), 0);
    out.Color = 0.1 * (textureSample(Source, Source_sampler, in.place.xy) + mask + tables + textureLoad(Signed, at, 0));
    return out;
}
