@group(0) @binding(0) var<storage, read_write> Dst: array<f32>;
@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
  Dst[id.x] += 1e-9 * Dst[id.x | 1u];
}
