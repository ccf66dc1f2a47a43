#define turn(a) mat2(cos(a), sin(a), -sin(a), cos(a))

float field(vec3 p) { p.xz *= turn(iTime); return length(max(abs(p) - .5, 0.)) - .1; }
float field(vec2 p) { return field(vec3(p, 0)); }

void mainImage(out vec4 color, vec2 at) {
    at = (at - .5 * iResolution.xy) / iResolution.y;
    float travelled = 0., gap;
    int steps = 0;
    do {
        travelled += gap = field(vec3(at * travelled, travelled - 3.));
    } while (gap > 1e-3 && ++steps < 64);
    color = steps < 64 ? texture(iChannel0, at) / travelled : vec4(field(at));
}
