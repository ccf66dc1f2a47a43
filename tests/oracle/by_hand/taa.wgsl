// `upstream/temporal` as an engine's author would port it by hand: one file, one uniform block,
// shared samplers, reversed depth throughout, and motion kept in UV between the passes.

struct View {
    input_size: vec2f,
    target_size: vec2f,
    jitter: vec2f,
    near: f32,
    far: f32,
    keep: f32,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var point: sampler;
@group(0) @binding(2) var bilinear: sampler;
@group(1) @binding(0) var depth: texture_2d<f32>;
@group(1) @binding(1) var velocity: texture_2d<f32>;
@group(1) @binding(2) var color: texture_2d<f32>;
@group(1) @binding(3) var guide: texture_2d<f32>;
@group(1) @binding(4) var history: texture_2d<f32>;

@vertex
fn fullscreen(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(f32(index & 1u) * 4.0 - 1.0, f32(index & 2u) * 2.0 - 1.0, 0.0, 1.0);
}

fn load(image: texture_2d<f32>, at: vec2i) -> vec4f {
    return textureLoad(image, clamp(at, vec2i(0), vec2i(view.input_size) - 1), 0);
}

fn distance_of(reversed: f32) -> f32 {
    return 1.0 / mix(1.0 / view.far, 1.0 / view.near, reversed);
}

@fragment
fn prepare(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let at = vec2i(position.xy);
    var taps = array(vec2i(-1, 0), vec2i(0, -1), vec2i(1, 0), vec2i(0, 1), vec2i(-1, -1), vec2i(1, 1));
    var nearest = at;
    for (var i = 0; i < 6; i++) {
        // Compared as upstream sees them, so that ties fall the same way.
        if 1.0 - load(depth, at + taps[i]).r < 1.0 - load(depth, nearest).r {
            nearest = at + taps[i];
        }
    }
    let motion = load(velocity, nearest).xy;
    let before = textureGather(3, guide, point, (position.xy + view.jitter) / view.input_size - motion);
    let farthest = max(max(before.x, before.y), max(before.z, before.w));
    let trust = smoothstep(0.7, 0.96, farthest / distance_of(load(depth, nearest).r));
    return vec4f(motion, trust, distance_of(load(depth, at).r));
}

fn history_at(position: vec2f) -> vec4f {
    return textureSampleLevel(history, bilinear, position / view.target_size, 0.0);
}

fn catmull_rom(position: vec2f) -> vec4f {
    let base = floor(position - 0.5) + 0.5;
    let t = position - base;
    let bend = 0.5 * t * (1.0 - t);
    let inner = base + t * (0.5 + t * (2.0 - 1.5 * t)) / (1.0 + bend);
    let low = bend * (t - 1.0) / (1.0 + bend);
    let high = -bend * t / (1.0 + bend);
    let middle = history_at(inner);
    let sum = middle.rgb
        + low.x * history_at(vec2f(base.x - 1.0, inner.y)).rgb
        + low.y * history_at(vec2f(inner.x, base.y - 1.0)).rgb
        + high.x * history_at(vec2f(base.x + 2.0, inner.y)).rgb
        + high.y * history_at(vec2f(inner.x, base.y + 2.0)).rgb;
    return vec4f(sum / (1.0 + low.x + low.y + high.x + high.y), middle.a);
}

@fragment
fn resolve(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let position = pixel.xy / view.target_size * view.input_size - view.jitter;
    let centre = vec2i(floor(position));
    let ratio = view.target_size / view.input_size;
    var fresh = vec4f(0.0);
    var low = vec3f(1e9);
    var high = vec3f(-1e9);
    for (var i = 0; i < 9; i++) {
        let at = centre + vec2i(i % 3, i / 3) - 1;
        let tap = load(color, at).rgb;
        let offset = vec2f(at) + 0.5 - position;
        let squared = dot(offset, offset);
        fresh += vec4f(tap, 1.0) * (exp2(-6.5 * ratio.x * ratio.y * squared) + 0.03 * exp2(-2.6 * squared));
        low = min(low, tap);
        high = max(high, tap);
    }
    let found = load(guide, centre);
    let previous = pixel.xy - found.xy * view.target_size;
    let speed = length(found.xy * view.target_size);
    let old = catmull_rom(previous);
    let on_screen = all(previous >= vec2f(0.0)) && all(previous <= view.target_size);
    let weight = old.a * mix(0.97, 0.62, speed / (speed + 0.8)) * found.z * view.keep * f32(on_screen);
    let total = weight + fresh.a;
    return vec4f((clamp(old.rgb, low, high) * weight + fresh.rgb) / total, total);
}
