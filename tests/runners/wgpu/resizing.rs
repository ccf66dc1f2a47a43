//! `set_render_size`. `engine.ts` asks the same of `runner.ts`.

use wgpu::TextureFormat::*;

use crate::host::{Host, objects_made_by};
use crate::pictures::plane;
use crate::recording::gpu;
use crate::{dropped_encoder, engine_compute, engine_largest, subgroups_in_browser};

const RAMP: &str = "vec4f((1 + p.x + 8 * p.y) / 64)";

/// What a texture of the size `now` holds, that was resampled from a ramp of the size `before`.
fn resampled(before: [u32; 2], now: [u32; 2]) -> String {
    let nearest = |axis: usize| {
        let (at, before, now) = (["p.x", "p.y"][axis], before[axis], now[axis]);
        format!("f32((2 * u32({at}) + 1) * {before} / (2 * {now}))")
    };
    format!("(1 + {} + 8 * {}) / 64", nearest(0), nearest(1))
}

#[test]
fn a_history_of_the_render_size_is_resampled() {
    use engine_compute::{Frame, Inputs, Runner};
    let (_gpu, host, mut before) = (gpu(), Host::new(), [8, 6]);
    let mut runner = Runner::new(&host.device, &host.queue, [3, 3], before).unwrap();
    for size in [before, [5, 3], [7, 7], [7, 7]] {
        // A size that no frame has costs the history nothing.
        runner.set_render_size([1, 1]).unwrap();
        runner.set_render_size(size).unwrap();
        let (depth, mut encoder) = (&host.painted(Depth32Float, size, RAMP), host.encoder());
        let seen = runner.encode(&mut encoder, &Inputs { depth }, &Frame {});
        host.queue.submit([encoder.finish()]);
        let expected = format!("vec4f({RAMP}.r, {}, 0, 1)", resampled(before, size));
        host.expect(&plane(seen.unwrap(), 0, 0), &expected, 1e-3);
        before = size;
    }
}

#[test]
fn a_kept_texture_outlasts_a_new_size_even_among_frames_that_wait() {
    use dropped_encoder::{Frame, Inputs, Runner};
    let (_gpu, host) = (gpu(), Host::new());
    let mut runner = Runner::new(&host.device, &host.queue, [8, 8], [8, 8]).unwrap();
    let mut encoder = host.encoder();
    for size in [[4, 4], [9, 5], [3, 7]] {
        runner.set_render_size(size).unwrap();
        (runner.encode(&mut encoder, &Inputs {}, &Frame { amount: 1.0 })).unwrap();
    }
    host.queue.submit([encoder.finish()]);
    host.expect(&plane(runner.sum(), 0, 0), "vec4f(103, 0, 0, 1)", 0.0);
}

#[test]
fn textures_of_the_largest_size_stay_as_they_are() {
    use engine_largest::{Frame, Inputs, Runner};
    let (_gpu, host, mut before) = (gpu(), Host::new(), [8, 6]);
    let mut runner = Runner::new(&host.device, &host.queue, before, before).unwrap();
    let color = &host.painted(Rgba16Float, before, RAMP);
    for (frame, size @ [width, height]) in (1..).zip([before, before, [5, 3], [7, 6]]) {
        let mut encoder = host.encoder();
        let made = objects_made_by(|| {
            runner.set_render_size(size).unwrap();
            (runner.encode(&mut encoder, &Inputs { color }, &Frame {})).unwrap();
        });
        host.queue.submit([encoder.finish()]);
        if frame > 2 {
            assert_eq!(made, 0);
            let (earlier, across) = (resampled(before, size), before[0]);
            let seen = format!("vec4f({RAMP}.r, {earlier}, {across}, {frame} / 8.0)");
            let all = format!("select(vec4f(), {seen}, all(p < vec2f({width}, {height})))");
            host.expect(&plane(runner.seen(), 0, 0), &all, 1e-3);
        }
        before = size;
    }
    let error = runner.set_render_size([9, 6]).unwrap_err().to_string();
    assert_eq!(
        error,
        "a render size of 9x6 would exceed the largest, which is 8x6"
    );
    runner.resize([7, 6], [8, 6]).unwrap();
    let error = runner.set_render_size([8, 6]).unwrap_err().to_string();
    assert!(error.ends_with("the largest, which is 7x6"), "{error}");
}

#[test]
fn a_history_that_cannot_be_resampled_is_refused_by_name() {
    let (_gpu, host) = (gpu(), Host::with(subgroups_in_browser::FEATURES));
    let runner = subgroups_in_browser::Runner::new(&host.device, &host.queue, [8, 8], [8, 8]);
    let error = runner.unwrap().set_render_size([4, 4]).unwrap_err();
    let cause =
        "`b` follows the render size and outlasts a frame, and a buffer cannot be resampled";
    assert!(error.to_string().ends_with(cause), "{error}");
}
