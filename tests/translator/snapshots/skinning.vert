#version 450

layout(constant_id = 0) const bool SKINNED = true;
layout(constant_id = 1) const float OUTLINE = 0.02;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in uvec4 joints;
layout(location = 3) in vec4 weights;

layout(set = 0, binding = 0) uniform Camera { mat4 projection; mat4 view; };
layout(set = 1, binding = 0) buffer Skeleton { mat4 bones[]; } skeleton;
layout(push_constant) uniform Object { mat4 model; } object;

layout(location = 0) out Surface {
    vec3 normal;
    flat int instance;
} surface;

out gl_PerVertex { vec4 gl_Position; };

void main() {
    mat4 skin = mat4(1.0);
    if (SKINNED) {
        skin = weights.x * skeleton.bones[joints.x] + weights.y * skeleton.bones[joints.y];
    }
    mat4 world = object.model * skin;
    surface.normal = normalize(transpose(inverse(mat3(world))) * normal);
    surface.instance = gl_InstanceIndex;
    gl_Position = projection * view * world * vec4(position + normal * OUTLINE, 1.0);
}
