vec4 blur(sampler2D picture, vec2 at, vec2 stride) {
    vec4 sum = vec4(0.0);
    for (int tap = -2; tap <= 2; tap++) {
        sum += texture(picture, at + float(tap) * stride) * (3.0 - abs(float(tap)));
    }
    return sum / 9.0;
}
