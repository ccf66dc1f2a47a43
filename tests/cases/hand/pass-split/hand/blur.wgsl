@group(0) @binding(0) var halfway: texture_2d<f32>;
@fragment fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
  let at = vec2i(position.xy);
  return 0.4 * textureLoad(halfway, at, 0) + 0.6 * textureLoad(halfway, max(at - 1, vec2(0)), 0);
}
