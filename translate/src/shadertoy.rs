//! The GLSL that stands around a Shadertoy `mainImage`.

pub(crate) const INPUTS: &str = "\
#version 300 es
#define HW_PERFORMANCE 1
uniform vec3 iResolution;
uniform float iTime;
uniform float iTimeDelta;
uniform float iFrameRate;
uniform int iFrame;
uniform float iChannelTime[4];
uniform vec3 iChannelResolution[4];
uniform vec4 iMouse;
uniform vec4 iDate;
uniform float iSampleRate;
#ifndef CHANNEL0_TYPE
#define CHANNEL0_TYPE sampler2D
#endif
uniform CHANNEL0_TYPE iChannel0;
#ifndef CHANNEL1_TYPE
#define CHANNEL1_TYPE sampler2D
#endif
uniform CHANNEL1_TYPE iChannel1;
#ifndef CHANNEL2_TYPE
#define CHANNEL2_TYPE sampler2D
#endif
uniform CHANNEL2_TYPE iChannel2;
#ifndef CHANNEL3_TYPE
#define CHANNEL3_TYPE sampler2D
#endif
uniform CHANNEL3_TYPE iChannel3;

";

pub(crate) const ENTRY: &str = "
out vec4 shadertoyColor;

void main() {
    mainImage(shadertoyColor, gl_FragCoord.xy);
}
";
