@group(0) @binding(0) var picture: texture_2d<f32>;
fn search(at: vec2i, step: i32) -> vec2f {
  let found = textureLoad(picture, at / step, 0) * 0.3;
  return found.zw;
}
@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
  var d = vec4(0.0);
  let xz = search(vec2i(at.xy), 1);
  d = vec4(xz.x, d.y, xz.y, d.w);
  let yw = search(vec2i(at.xy), 2);
  d = vec4(d.x, yw.x, d.y, yw.y);
  return vec4(d.xy, d.zw * 3.0);
}
