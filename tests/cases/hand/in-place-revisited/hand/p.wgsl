@group(0) @binding(0) var<storage, read_write> Dst: array<f32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
  if id.x >= 32u { return; }
  for (var k = 0u; k < 2u; k++) {
    let at = 2u * id.x + k % 2u;
    Dst[at] = Dst[at] * 2.0 + 1.0;
  }
}
