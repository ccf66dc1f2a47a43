struct core {
    fn_2: vec3f,
    fn_: f32,
}

struct wgpu {
    Self_: mat3x3f,
}

struct u8 {
    _padding_4: f32,
    crate_: vec4f,
}

struct bytemuck {
    a: array<core, 2>,
    b: wgpu,
    c: u8,
    rest: array<f32>,
}
@group(0) @binding(0) var<storage, read_write> bytemuck_block: bytemuck;
@group(0) @binding(1) var Wide: texture_2d<f32>;
@group(0) @binding(2) var Wide_sampler: sampler;

@compute @workgroup_size(32, 16)
fn main() {
    bytemuck_block.rest[0] = bytemuck_block.a[1].fn_2.x + bytemuck_block.a[0].fn_ + bytemuck_block.b.Self_[1].y + bytemuck_block.c._padding_4 + bytemuck_block.c.crate_.x + textureSampleLevel(Wide, Wide_sampler, vec2f(0.5), 0.0).x;
}
