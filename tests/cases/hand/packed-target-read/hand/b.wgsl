@group(0) @binding(0) var surface: texture_2d<f32>;
@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
  let both = textureLoad(surface, vec2i(at.xy), 0);
  return vec4f(both.xy + both.zw, 0.0, 1.0);
}
