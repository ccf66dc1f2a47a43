@group(0) @binding(0) var<storage, read_write> Dst: array<f32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
  Dst[id.x] += Dst[id.x | 1u];
}
