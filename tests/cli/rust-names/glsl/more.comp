#version 450
layout(local_size_x = 32, local_size_y = 16) in;
struct core { vec3 fn; float fn_; };
struct wgpu { mat3 Self; };
struct u8 { float _padding_4; vec4 crate; };
layout(std430) buffer bytemuck { core a[2]; wgpu b; u8 c; float rest[]; };
uniform sampler2D Wide;
void main() { rest[0] = a[1].fn.x + a[0].fn_ + b.Self[1].y + c._padding_4 + c.crate.x + textureLod(Wide, vec2(0.5), 0.0).x; }
