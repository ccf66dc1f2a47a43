// Paste any effect from Shadertoy that has one tab.
float hill(float x, float seed) {
    return 0.06 * sin(3.0 * x + seed)
         + 0.03 * sin(7.3 * x + 2.0 * seed);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = fragCoord / iResolution.y;
    vec2 sun = iMouse.z > 0.0 ? iMouse.xy / iResolution.y
                              : vec2(0.8, 0.62);
    vec3 sky = mix(vec3(1, 0.6, 0.3), vec3(0.2, 0.2, 0.5), p.y);
    sky += 0.03 / distance(p, sun) * vec3(1, 0.8, 0.5);
    for (float layer = 1.0; layer <= 4.0; layer++) {
        float x = p.x + 0.02 * layer * layer * iTime;
        float top = 0.6 - 0.11 * layer + hill(x, layer);
        vec3 land = vec3(0.6, 0.3, 0.45) * (1.0 - layer / 4.5);
        sky = mix(land, sky, smoothstep(0.0, 0.004, p.y - top));
    }
    fragColor = vec4(sky, 1);
}
