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
uniform sampler2D iChannel0;
uniform sampler2D iChannel1;
uniform sampler2D iChannel2;
uniform sampler2D iChannel3;

";

pub(crate) const ENTRY: &str = "
out vec4 shadertoyColor;

void main() {
    mainImage(shadertoyColor, gl_FragCoord.xy);
}
";
