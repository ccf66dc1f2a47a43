diagnostic(off, derivative_uniformity);

struct Uniforms {
    iResolution: vec3f,
    iTime: f32,
    iTimeDelta: f32,
    iFrameRate: f32,
    iFrame: i32,
    iChannelTime: array<vec4f, 4>,
    iChannelResolution: array<vec3f, 4>,
    iMouse: vec4f,
    iDate: vec4f,
    iSampleRate: f32,
}
@group(0) @binding(0) var<uniform> uniforms: Uniforms;
@group(0) @binding(1) var iChannel0: texture_2d<f32>;
@group(0) @binding(5) var iChannel0_sampler: sampler;
@group(0) @binding(2) var iChannel1: texture_2d<f32>;
@group(0) @binding(3) var iChannel2: texture_2d<f32>;
@group(0) @binding(4) var iChannel3: texture_2d<f32>;

// A channel holds its top row first.
fn shadertoyFlip(uv: vec2f) -> vec2f {
    return vec2f(uv.x, 1.0 - uv.y);
}

var<private> gl_FragCoord: vec4f;
// Shadertoy's Y points up, here and in `iMouse`. The target holds its top row first.
fn shadertoyFragCoord() -> vec4f {
    return vec4f(gl_FragCoord.x, uniforms.iResolution.y - gl_FragCoord.y, gl_FragCoord.zw);
}

fn field(p_in: vec3f) -> f32 {
    var p = p_in;
    let value = p.xz * mat2x2f(cos(uniforms.iTime), sin(uniforms.iTime), -sin(uniforms.iTime), cos(uniforms.iTime));
    p = vec3f(value.x, p.y, value.y);
    return length(max(abs(p) - .5, vec3f(0.))) - .1;
}

fn field_vec2f(p: vec2f) -> f32 {
    return field(vec3f(p, 0));
}

fn mainImage(color: ptr<function, vec4f>, at_in: vec2f) {
    var at = at_in;
    at = (at - .5 * uniforms.iResolution.xy) / uniforms.iResolution.y;
    var travelled = 0.;
    var gap: f32;
    var steps = 0;
    loop {
        gap = field(vec3f(at * travelled, travelled - 3.));
        travelled += gap;
        continuing {
            var holds = gap > 1e-3;
            if holds {
                steps++;
                holds = steps < 64;
            }
            break if !holds;
        }
    }
    if steps < 64 {
        *color = textureSample(iChannel0, iChannel0_sampler, shadertoyFlip(at)) / travelled;
    } else {
        *color = vec4f(field_vec2f(at));
    }
}

struct FragmentOutput {
    @location(0) shadertoyColor: vec4f,
}

@fragment
fn main(@builtin(position) position: vec4f) -> FragmentOutput {
    gl_FragCoord = position;
    var out: FragmentOutput;
    var shadertoyPixel = vec4f(0.0, 0.0, 0.0, 1.0);
    mainImage(&shadertoyPixel, shadertoyFragCoord().xy);
    out.shadertoyColor = vec4f(shadertoyPixel.xyz, 1.0);
    return out;
}
