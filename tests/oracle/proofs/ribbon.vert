#version 450
layout(binding = 0) uniform Camera { mat4 clip; };
layout(binding = 1) uniform Ribbon { vec4 knots[4]; float width; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 tangent;
layout(location = 0) out vec2 uv;
layout(location = 1) out vec2 fade;

void main() {
    vec4 knot = knots[gl_InstanceIndex & 3];
    float side = (gl_VertexIndex & 1) == 0 ? -1.0 : 1.0;
    vec3 across = normalize(cross(tangent, knot.xyz));
    uv = position.xy * 0.5 + 0.5;
    fade = vec2(clamp(knot.w - position.z, 0.0, 1.0), side / 2.0);
    gl_Position = clip * vec4(position + across * side * width, 1.0);
}
