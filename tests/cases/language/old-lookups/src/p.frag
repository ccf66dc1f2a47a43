#version 130
#define SUM(first, ...) (first + max(__VA_ARGS__))
struct Layer { float gain; sampler2D map; bool on; };
uniform Layer layers[2];
uniform sampler2DRect frame;
uniform sampler2DShadow shadow;
vec4 look(Layer layer, vec2 uv) { return layer.on ? texture2D(layer.map, uv) * layer.gain : vec4(0.5); }
void main() {
    vec2 uv = gl_FragCoord.xy / vec2(textureSize(frame));
    vec4 texels = texture2DRect(frame, gl_FragCoord.xy) + texelFetch(frame, ivec2(gl_FragCoord.xy) / 2);
    vec4 lit = shadow2D(shadow, vec3(uv, 0.5)) * gl_LightSource[1].diffuse;
    gl_FragColor = SUM(look(layers[0], uv) - 0.5 * look(layers[1], uv), texels, lit);
}
