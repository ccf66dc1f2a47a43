#ifdef GL_ES
precision highp float;
#endif

uniform sampler2D image;
uniform vec2 centre;
uniform float weights[3];
uniform bool invert;
varying vec2 texCoord;

float vignette(vec2 p) {
    return smoothstep(0.8, 0.2, distance(p, centre));
}

void main() {
    vec3 ref = vec3(0.);
    for (int i = 0; i < 3; i++)
        ref += weights[i] * texture2D(image, mod(texCoord + float(i) * .01, 1.)).rgb;
    if (ref.r > .5 && invert || texCoord.x < 0.)
        ref = 1. - texture2D(image, texCoord.yx).rgb;
    gl_FragColor = vec4(ref * vignette(texCoord), 1);
}
