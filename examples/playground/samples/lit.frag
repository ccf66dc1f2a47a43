#version 330
uniform sampler2D albedo;
uniform vec3 lightColor;
uniform float shininess;

// These have no locations, so they pair by name.
in vec2 uv;
in vec3 worldNormal;
out vec4 color;

void main() {
    vec3 n = normalize(worldNormal);
    vec3 light = normalize(vec3(-1, 2, 2));
    vec3 halfway = normalize(light + vec3(0, 0, 1));
    float diffuse = 0.2 + max(dot(n, light), 0);
    float gloss = pow(max(dot(n, halfway), 0), shininess);
    vec3 base = texture(albedo, uv * vec2(3, 1)).rgb;
    color = vec4((base * diffuse + gloss) * lightColor, 1);
}
