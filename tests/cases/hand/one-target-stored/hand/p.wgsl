@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var A: texture_storage_2d<rgba16float, write>;
@group(0) @binding(2) var B: texture_storage_2d<rgba16float, write>;
@compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
  let c = textureLoad(picture, id.xy, 0);
  if c.r < 0.5 { return; }
  textureStore(A, id.xy, c);
  textureStore(B, id.xy, 0.5 * c);
}
