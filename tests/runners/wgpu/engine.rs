//! What an engine asks of `runner.rs`. `engine.ts` asks the same of `runner.ts`.

use wgpu::TextureFormat::*;
use wgpu::TextureUsages as Usage;

use crate::engine_draw::{Frame, Inputs, Pipelines, Runner, View, Views};
use crate::host::{Host, Made, objects_made_by};
use crate::pictures::{DRAWN, plane};
use crate::recording::gpu;
use crate::{engine_compute, engine_kinds, engine_narrow, temporal, two_forms};

const SIZE: [u32; 2] = [6, 4];
/// What each input holds.
const RAMP: &str = "vec4f((1 + p.x + 6 * p.y) / 32)";
/// The same in a viewport at `ORIGIN`.
const MOVED_RAMP: &str = "vec4f((1 + (p.x - 3) + 6 * (p.y - 2)) / 32)";
const ORIGIN: [u32; 2] = [3, 2];
const HALF: f32 = 1e-3;
const BYTE: f32 = 6e-3;

/// What `engine-draw` makes of the ramps in its `frame`th frame.
fn seen(frame: u32) -> String {
    format!("vec4f({RAMP}.r, (19 + p.x) / 32, {RAMP}.r, {frame} / 8.0)")
}

fn timed_host() -> Host {
    Host::with(wgpu::Features::TIMESTAMP_QUERY)
}

fn queries(host: &Host, count: u32) -> wgpu::QuerySet {
    host.device.create_query_set(&wgpu::QuerySetDescriptor {
        label: None,
        ty: wgpu::QueryType::Timestamp,
        count,
    })
}

/// It tells its passes.
fn start(host: &Host) -> Runner {
    let mut runner = Runner::new(&host.device, &host.queue, SIZE, SIZE).unwrap();
    (runner.set_timestamps(Some((&queries(host, 16), 0..16)))).unwrap();
    runner
}

fn ramps(host: &Host) -> [wgpu::Texture; 3] {
    [Rgba16Float, R32Float, Rg32Float].map(|format| host.painted(format, SIZE, RAMP))
}

/// Submits a frame, and gives its passes or its error.
fn submit<'a>(
    host: &Host,
    runner: &mut Runner,
    inputs: [impl Into<View<'a>>; 3],
    target: Option<View<'_>>,
) -> String {
    let ([color, depth, motion], mut encoder) = (inputs.map(Into::into), host.encoder());
    let views = Views {
        color,
        depth,
        motion,
    };
    let refusal = (runner.encode_views(&mut encoder, &views, &Frame {}, target)).err();
    host.queue.submit([encoder.finish()]);
    refusal.map_or(runner.timed_passes().join(", "), |error| error.to_string())
}

#[test]
fn an_engines_formats_are_read_with_no_copy() {
    let (_gpu, host) = (gpu(), timed_host());
    let mut runner = start(&host);
    for (frame, formats) in (1..).zip([
        [Rgba8UnormSrgb, Depth24Plus, Rg16Float],
        [Bgra8UnormSrgb, Depth24PlusStencil8, Rgba16Float],
        [Rgb10a2Unorm, Depth32Float, Rgba32Float],
    ]) {
        let [color, depth, motion] = &formats.map(|format| host.painted(format, SIZE, RAMP));
        let (inputs, mut encoder) = (
            Inputs {
                color,
                depth,
                motion,
            },
            host.encoder(),
        );
        runner.encode(&mut encoder, &inputs, &Frame {}).unwrap();
        host.queue.submit([encoder.finish()]);
        assert_eq!(runner.timed_passes(), ["look"]);
        host.expect(&plane(runner.seen(), 0, 0), &seen(frame), BYTE);
    }
}

#[test]
fn views_layers_and_levels_are_read_with_no_copy() {
    let (_gpu, host) = (gpu(), timed_host());
    let color = host.blank(Rgba8Unorm, [6, 4, 1, 1], DRAWN | Usage::STORAGE_BINDING);
    let on_curve = format!("1.055 * pow({RAMP}, vec4f(1 / 2.4)) - 0.055");
    host.paint(&plane(&color, 0, 0), &on_curve);
    let depth = host.blank(Depth24PlusStencil8, [12, 8, 3, 2], DRAWN);
    host.paint(&plane(&depth, 1, 2), RAMP);
    let motion = plane(&host.blank(Rg16Float, [6, 4, 2, 1], DRAWN), 0, 1);
    host.paint(&motion, RAMP);
    let inputs = [
        View::from(&color).format(Rgba8UnormSrgb),
        View::from(&depth).level(1).layer(2),
        View::from(&motion),
    ];
    let mut runner = start(&host);
    assert_eq!(submit(&host, &mut runner, inputs, None), "look");
    host.expect(&plane(runner.seen(), 0, 0), &seen(1), BYTE);
}

#[test]
fn a_viewport_is_read_as_a_texture_of_its_size() {
    let (_gpu, host) = (gpu(), timed_host());
    let formats = [Rgba16Float, Depth24PlusStencil8, Rg16Float];
    let larger = formats.map(|format| host.painted(format, [11, 7], MOVED_RAMP));
    let inputs = larger.each_ref().map(|own| View::from(own).origin(ORIGIN));
    let mut runner = start(&host);
    let passes = submit(&host, &mut runner, inputs, None);
    assert_eq!(passes, "copy region, copy region, copy region, look");
    host.expect(&plane(runner.seen(), 0, 0), &seen(1), HALF);
    submit(&host, &mut runner, inputs, None);
    let (mut encoder, [color, depth, motion]) = (host.encoder(), inputs);
    let views = Views {
        color,
        depth,
        motion,
    };
    let steady = || assert!((runner.encode_views(&mut encoder, &views, &Frame {}, None)).is_ok());
    assert_eq!(objects_made_by(steady), 0);
}

#[test]
fn viewports_of_depth_and_of_integers_keep_their_kind() {
    use engine_kinds::{Frame, Runner, View, Views};
    let (_gpu, host) = (gpu(), Host::new());
    let mut runner = Runner::new(&host.device, &host.queue, SIZE, SIZE).unwrap();
    let depth = host.painted(Depth32Float, [11, 7], MOVED_RAMP);
    let ids = host.blank(R8Uint, [11, 7, 1, 1], DRAWN | Usage::COPY_DST);
    let layout = wgpu::TexelCopyBufferLayout {
        bytes_per_row: Some(11),
        ..Default::default()
    };
    let counted = Vec::from_iter(0..77);
    (host.queue).write_texture(ids.as_image_copy(), &counted, layout, ids.size());
    let [depth, ids] = [&depth, &ids].map(|own| View::from(own).origin(ORIGIN));
    let mut encoder = host.encoder();
    (runner.encode_views(&mut encoder, &Views { depth, ids }, &Frame {}, None)).unwrap();
    host.queue.submit([encoder.finish()]);
    let expected = format!("vec4f({RAMP}.r, p.x + 3 + 11 * (p.y + 2), 0, 1)");
    host.expect(&plane(runner.seen(), 0, 0), &expected, HALF);
}

#[test]
fn a_viewport_of_bytes_stays_exact_and_the_target_has_the_results_range() {
    use engine_narrow::{Frame, Runner, View, Views};
    let (_gpu, host) = (gpu(), Host::new());
    let mut runner = Runner::new(&host.device, &host.queue, SIZE, SIZE).unwrap();
    let target = host.blank(Rgba16Float, [6, 4, 1, 1], DRAWN);
    for (format, value, red) in [(Rgba8Unorm, MOVED_RAMP, 0), (Rgba16Float, "vec4f(0.5)", 1)] {
        let (larger, mut encoder) = (host.painted(format, [11, 7], value), host.encoder());
        let (color, given) = (View::from(&larger).origin(ORIGIN), Some((&target).into()));
        (runner.encode_views(&mut encoder, &Views { color }, &Frame {}, given)).unwrap();
        host.queue.submit([encoder.finish()]);
        let expected = format!("vec4f({red}, 1, 0, 1)");
        host.expect(&plane(&target, 0, 0), &expected, HALF);
    }
}

#[test]
fn what_cannot_stand_for_an_input_or_the_target_is_refused_by_name() {
    let (_gpu, host) = (gpu(), timed_host());
    let (mut runner, [color, depth, motion]) = (start(&host), &ramps(&host));
    let unsigned = host.blank(Rgba8Unorm, [6, 4, 1, 1], Usage::TEXTURE_BINDING);
    let larger = host.blank(Rg16Float, [8, 8, 1, 1], DRAWN);
    for (given, message) in [
        (
            View::from(&unsigned),
            "be Rg32Float, not Rgba8Unorm; it may",
        ),
        (View::from(&larger), "be 6x4, not 8x8"),
        (
            View::from(&larger).origin(ORIGIN),
            "have 6x4 texels from (3, 2) of layer 0, and is 8x8",
        ),
        (
            View::from(motion).layer(1),
            "have 6x4 texels from (0, 0) of layer 1",
        ),
        (
            View::from(motion).format(Rg16Float),
            "be viewed as Rg32Float",
        ),
    ] {
        let said = submit(
            &host,
            &mut runner,
            [color.into(), depth.into(), given],
            None,
        );
        assert!(
            said.starts_with(&format!("`Motion` must {message}")),
            "{said}"
        );
    }
    let said = submit(
        &host,
        &mut runner,
        [color, depth, motion],
        Some((&unsigned).into()),
    );
    assert!(said.starts_with("the target must allow"), "{said}");
    submit(&host, &mut runner, [color, depth, motion], None);
    host.expect(&plane(runner.seen(), 0, 0), &seen(1), HALF);
}

#[test]
fn a_drawn_result_reaches_the_target_with_no_copy_and_keeps_its_history() {
    let (_gpu, host) = (gpu(), timed_host());
    let (mut runner, inputs) = (start(&host), ramps(&host));
    for (frame, format) in (1..).zip([Rgba16Float, Bgra8UnormSrgb, Rgba16Float]) {
        let target = plane(&host.blank(format, [6, 4, 2, 1], DRAWN), 0, 1);
        let passes = submit(
            &host,
            &mut runner,
            inputs.each_ref(),
            Some((&target).into()),
        );
        assert_eq!(passes, "look");
        host.expect(&target, &seen(frame), BYTE);
        host.paint(&target, "vec4f(1)");
    }
    let atlas = host.painted(Rgba16Float, [11, 7], "vec4f(2)");
    let viewport = View::from(&atlas).origin(ORIGIN);
    let passes = submit(&host, &mut runner, inputs.each_ref(), Some(viewport));
    assert_eq!(passes, "look, copy region");
    let inside = seen(4)
        .replace("p.x", "(p.x - 3)")
        .replace("p.y", "(p.y - 2)");
    let all = format!("select(vec4f(2), {inside}, all(p >= vec2f(3, 2)) && all(p < vec2f(9, 6)))");
    host.expect(&plane(&atlas, 0, 0), &all, HALF);
    // No pass may write what it reads.
    let passes = submit(
        &host,
        &mut runner,
        inputs.each_ref(),
        Some((&inputs[0]).into()),
    );
    assert_eq!(passes, "look, copy region");
    host.expect(&plane(&inputs[0], 0, 0), &seen(5), HALF);
}

#[test]
fn a_computed_result_is_written_in_the_target_and_a_depth_buffer_has_a_history() {
    use engine_compute::{Frame, Runner, View, Views};
    let (_gpu, host) = (gpu(), timed_host());
    let mut runner = Runner::new(&host.device, &host.queue, SIZE, SIZE).unwrap();
    (runner.set_timestamps(Some((&queries(&host, 16), 0..16)))).unwrap();
    let stored = host.blank(Rgba16Float, [6, 4, 2, 1], DRAWN | Usage::STORAGE_BINDING);
    let shown = host.blank(Bgra8Unorm, [6, 4, 2, 1], DRAWN);
    for (now, before, target, last) in [
        (0.25, 0.25, &stored, "look"),
        (0.5, 0.25, &shown, "copy region"),
        (0.75, 0.5, &stored, "look"),
    ] {
        let depth = &host.painted(Depth24PlusStencil8, SIZE, &format!("vec4f({now})"));
        let (views, mut encoder) = (
            Views {
                depth: depth.into(),
            },
            host.encoder(),
        );
        let layer = Some(View::from(target).layer(1));
        (runner.encode_views(&mut encoder, &views, &Frame {}, layer)).unwrap();
        host.queue.submit([encoder.finish()]);
        assert_eq!(runner.timed_passes().last(), Some(&last));
        host.expect(
            &plane(target, 0, 1),
            &format!("vec4f({now}, {before}, 0, 1)"),
            BYTE,
        );
        host.expect(&plane(target, 0, 0), "vec4f(0)", 0.0);
    }
}

#[test]
fn temporals_target_has_the_bits_of_its_own_result() {
    let (_gpu, host) = (gpu(), Host::new());
    let ([color, depth, motion], output) = (&ramps(&host), [12, 8]);
    let target = host.blank(Rgba16Float, [12, 8, 1, 1], DRAWN | Usage::COPY_SRC);
    let inputs = temporal::Inputs {
        scene_color: color,
        scene_depth: depth,
        scene_velocity: motion,
    };
    let [plain, mirrored] = [None, Some((&target).into())].map(|target| {
        let mut runner = temporal::Runner::new(&host.device, &host.queue, SIZE, output).unwrap();
        let mut encoder = host.encoder();
        for number in 0..3 {
            let (jitter, reset, near, far) = (runner.jitter(number), false, 0.1, 100.0);
            let frame = temporal::Frame {
                jitter,
                reset,
                near,
                far,
            };
            (runner.encode_views(&mut encoder, &(&inputs).into(), &frame, target)).unwrap();
        }
        host.queue.submit([encoder.finish()]);
        host.read(Made::Texture(runner.resolved()))
    });
    assert!(plain.iter().any(|byte| *byte != 0));
    assert!(plain == mirrored && plain == host.read(Made::Texture(&target)));
}

#[test]
fn views_share_pipelines_that_another_thread_made() {
    let (_gpu, host) = (gpu(), Host::new());
    let (device, queue) = (host.device.clone(), host.queue.clone());
    let compiling = std::thread::spawn(move || Pipelines::new(&device, &queue).unwrap());
    let (pipelines, mut runners) = (compiling.join().unwrap(), Vec::new());
    let mut add = || runners.push(Runner::with_pipelines(&pipelines, SIZE, SIZE).unwrap());
    let shared = objects_made_by(&mut add);
    add();
    let alone = objects_made_by(|| drop(Runner::new(&host.device, &host.queue, SIZE, SIZE)));
    // Two shaders, two layouts and the pipeline.
    assert!(alone >= shared + 5, "{alone} and {shared}");
    let inputs = ramps(&host);
    for view in [0, 1, 0] {
        submit(&host, &mut runners[view], inputs.each_ref(), None);
    }
    host.expect(&plane(runners[0].seen(), 0, 0), &seen(2), HALF);
    host.expect(&plane(runners[1].seen(), 0, 0), &seen(1), HALF);
    // A runner's pipeline for a target is shared too.
    assert!(objects_made_by(|| pipelines.prepare_target(Bgra8Unorm)) > 0);
    let target = host.blank(Rgba8Unorm, [6, 4, 1, 1], DRAWN);
    submit(
        &host,
        &mut runners[1],
        inputs.each_ref(),
        Some((&target).into()),
    );
    assert_eq!(objects_made_by(|| pipelines.prepare_target(Rgba8Unorm)), 0);
}

#[test]
fn the_faster_form_runs_where_the_device_has_its_features() {
    use two_forms::{FASTER_FEATURES, FEATURES, Frame, Inputs, Runner};
    let _gpu = gpu();
    for (features, added) in [(FEATURES, 1), (FASTER_FEATURES, 2)] {
        let host = Host::with(features);
        let mut runner = Runner::new(&host.device, &host.queue, SIZE, SIZE).unwrap();
        let (color, mut encoder) = (&host.painted(Rgba16Float, SIZE, RAMP), host.encoder());
        (runner.encode(&mut encoder, &Inputs { color }, &Frame {})).unwrap();
        host.queue.submit([encoder.finish()]);
        assert_eq!(runner.is_faster(), added == 2);
        let expected = format!("vec4f({RAMP}.r + {added}, 0, 0, 1)");
        host.expect(&plane(runner.seen(), 0, 0), &expected, HALF);
    }
}

#[test]
fn passes_write_their_timestamps_while_the_queries_last() {
    let (_gpu, host) = (gpu(), timed_host());
    let (mut runner, set, inputs) = (start(&host), queries(&host, 8), ramps(&host));
    let error = runner.set_timestamps(Some((&set, 0..9))).unwrap_err();
    assert_eq!(error.to_string(), "the query set must have 9 timestamps");
    runner.set_timestamps(Some((&set, 2..5))).unwrap();
    let passes = submit(
        &host,
        &mut runner,
        inputs.each_ref(),
        Some((&inputs[0]).into()),
    );
    assert_eq!(passes, "look");
    let times = host.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 16,
        usage: wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC,
        mapped_at_creation: false,
    });
    let mut encoder = host.encoder();
    encoder.resolve_query_set(&set, 2..4, &times, 0);
    host.queue.submit([encoder.finish()]);
    let [begun, ended]: [u64; 2] = bytemuck::pod_read_unaligned(&host.read(Made::Buffer(&times)));
    assert!(0 < begun && begun < ended, "{begun} and {ended}");
    runner.set_timestamps(None).unwrap();
    assert_eq!(submit(&host, &mut runner, inputs.each_ref(), None), "");
}

#[test]
fn wgpus_errors_name_the_runners_objects() {
    let (_gpu, host) = (gpu(), timed_host());
    let (mut runner, inputs) = (start(&host), ramps(&host));
    runner.seen().destroy();
    let scope = host.device.push_error_scope(wgpu::ErrorFilter::Validation);
    submit(&host, &mut runner, inputs.each_ref(), None);
    let error = pollster::block_on(scope.pop()).unwrap().to_string();
    assert!(error.contains("'seen' label"), "{error}");
    // wgpu gives no label back, so the rest is seen in the text.
    let text = include_str!("../../../shaders/temporal/runner.rs");
    for (at, _) in text.match_indices("Descriptor {") {
        let mut fields = text[at..].split('}').next().unwrap().lines();
        let is_labelled = fields.any(|line| line.contains("label") && !line.contains("None"));
        let is_derived = text[at..]
            .split("};")
            .next()
            .unwrap()
            .contains("descriptor");
        assert!(is_labelled || is_derived, "{}", &text[at - 30..at + 80]);
    }
}
