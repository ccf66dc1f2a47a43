@group(0) @binding(0) var source_texture: texture_2d<f32>;
@group(0) @binding(1) var smooth_: sampler;
@fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
  return 0.5 * textureSample(source_texture, smooth_, uv, vec2(1, 0));
}
