#version 450
layout(early_fragment_tests) in;
layout(constant_id = 0) const int TAPS = 2;
const int LENGTH = TAPS + 1;
layout(location = 0) out vec4 c;
void main() {
    float window[LENGTH];
    if (gl_FragCoord.x < 4.0) discard;
    c = vec4(gl_FragCoord.xy / 97.0, TAPS, window.length());
}
