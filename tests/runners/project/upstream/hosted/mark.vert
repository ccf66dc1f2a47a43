#version 450
// Each instance is a triangle so tall that it shows as a bar.
void main() {
    vec2 corner = vec2[](vec2(0.0, -1.0), vec2(0.2, -1.0), vec2(0.0, 400.0))[gl_VertexIndex];
    gl_Position = vec4(corner.x + 0.43 * float(gl_InstanceIndex) - 0.81, corner.y, 0.5, 1.0);
}
