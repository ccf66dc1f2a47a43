// upstream/temporal as somebody might port it by hand: one file, its own names and bindings,
// loads in place of gathers, and motion kept in UV between the passes.

struct View {
    input_size: vec2f,
    target_size: vec2f,
    sample_offset: vec2f,
    near: f32,
    far: f32,
    restart: u32,
}

@group(0) @binding(0) var<uniform> view: View;
@group(1) @binding(0) var depth_buffer: texture_2d<f32>;
@group(1) @binding(1) var motion_vectors: texture_2d<f32>;
@group(1) @binding(2) var last_guide: texture_2d<f32>;
@group(1) @binding(3) var last_guide_sampler: sampler;
@group(1) @binding(4) var frame: texture_2d<f32>;
@group(1) @binding(5) var guide: texture_2d<f32>;
@group(1) @binding(6) var history: texture_2d<f32>;
@group(1) @binding(7) var history_sampler: sampler;

@vertex
fn triangle(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

fn inside(texel: vec2i) -> vec2i {
    return clamp(texel, vec2i(0), vec2i(view.input_size) - 1);
}

fn depth_at(texel: vec2i) -> f32 {
    return 1.0 - textureLoad(depth_buffer, inside(texel), 0).r;
}

fn distance_at(texel: vec2i) -> f32 {
    return 1.0 / mix(1.0 / view.near, 1.0 / view.far, depth_at(texel));
}

@fragment
fn find_motion(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let texel = vec2i(pixel.xy);
    var offsets = array(vec2i(-1, 0), vec2i(0, -1), vec2i(1, 0), vec2i(0, 1), vec2i(-1, -1), vec2i(1, 1));
    var front = texel;
    for (var i = 0; i < 6; i++) {
        if depth_at(texel + offsets[i]) < depth_at(front) {
            front = texel + offsets[i];
        }
    }
    let motion = textureLoad(motion_vectors, front, 0).xy;
    let last_uv = (pixel.xy + view.sample_offset) / view.input_size - motion;
    let then = textureGather(3, last_guide, last_guide_sampler, last_uv);
    let farthest = max(max(then.x, then.y), max(then.z, then.w));
    return vec4f(motion, smoothstep(0.7, 0.96, farthest / distance_at(front)), distance_at(texel));
}

fn history_at(x: f32, y: f32) -> vec4f {
    return textureSampleLevel(history, history_sampler, vec2f(x, y) / view.target_size, 0.0);
}

fn sharp_history(position: vec2f) -> vec4f {
    let base = floor(position - 0.5) + 0.5;
    let t = position - base;
    let w12 = 1.0 + 0.5 * t * (1.0 - t);
    let w0 = -0.5 * t * (1.0 - t) * (1.0 - t) / w12;
    let w3 = -0.5 * t * t * (1.0 - t) / w12;
    let at = base + t * (0.5 + t * (2.0 - 1.5 * t)) / w12;
    let middle = history_at(at.x, at.y);
    let sum = middle
        + w0.x * history_at(base.x - 1.0, at.y) + w3.x * history_at(base.x + 2.0, at.y)
        + w0.y * history_at(at.x, base.y - 1.0) + w3.y * history_at(at.x, base.y + 2.0);
    return vec4f(sum.rgb / (1.0 + w0.x + w0.y + w3.x + w3.y), middle.a);
}

@fragment
fn accumulate(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let position = pixel.xy / view.target_size * view.input_size - view.sample_offset;
    let centre = vec2i(floor(position));
    let scale = view.target_size / view.input_size;

    var sum = vec4f();
    var low = vec3f(65504.0);
    var high = vec3f();
    for (var i = 0; i < 9; i++) {
        let texel = centre + vec2i(i % 3, i / 3) - 1;
        let color = textureLoad(frame, inside(texel), 0).rgb;
        let away = vec2f(texel) + 0.5 - position;
        let squared = dot(away, away);
        sum += vec4f(color, 1.0) * (exp2(-5.5 * scale.x * scale.y * squared) + 0.03 * exp2(-3.2 * squared));
        low = min(low, color);
        high = max(high, color);
    }

    let found = textureLoad(guide, inside(centre), 0);
    let motion = found.xy;
    let was_at = pixel.xy - motion * view.target_size;
    let speed = length(motion * view.target_size);

    let past = sharp_history(was_at);
    let usable = view.restart == 0u && all(was_at >= vec2f()) && all(was_at <= view.target_size);
    let weight = select(0.0, past.a * found.z * mix(0.97, 0.62, speed / (speed + 0.8)), usable);
    return vec4f((clamp(past.rgb, low, high) * weight + sum.rgb) / (weight + sum.a), weight + sum.a);
}
