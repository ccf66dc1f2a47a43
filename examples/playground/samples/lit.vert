#version 330
uniform mat4 model;
uniform mat4 viewProjection;
uniform float time;
uniform float wobble;

in vec3 position;
in vec3 normal;
in vec2 texCoord;
out vec3 worldNormal;
out vec2 uv;

void main() {
    float swell = sin(texCoord.x * 31.416 + 2 * time);
    vec3 moved = position + 0.1 * wobble * swell * normal;
    worldNormal = mat3(model) * normal;
    uv = texCoord;
    gl_Position = viewProjection * model * vec4(moved, 1);
}
