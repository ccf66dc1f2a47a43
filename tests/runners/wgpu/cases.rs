//! Hosts that once got a wrong result from `runner.rs`.

use crate::host::Host;
use crate::host::Made::{Buffer, Texture};
use crate::recording::gpu;
use crate::{
    dropped_encoder, dropped_history, large_image_buffer, long_dispatch, odd_names, raised_limit,
    subgroups_in_browser, tier2_read_write, uniform_ring, unused_sampler,
};

const SMALL: [u32; 2] = [8, 8];

/// A port's runner, at one size for both render and output.
macro_rules! start {
    ($port:ident, $host:expr, $size:expr) => {
        $port::Runner::new(&$host.device, &$host.queue, $size, $size).unwrap()
    };
}

/// Submits one frame of a port that has no inputs, and gives the first number of its result.
macro_rules! submit {
    ($port:ident, $host:expr, $runner:expr, { $($frame:tt)* }) => {{
        let mut encoder = $host.encoder();
        let result = $runner.encode(&mut encoder, &$port::Inputs {}, &$port::Frame { $($frame)* });
        $host.queue.submit([encoder.finish()]);
        result.map(|result| first_float(&$host, result))
    }};
}

fn first_float(host: &Host, texture: &wgpu::Texture) -> f32 {
    bytemuck::pod_read_unaligned(&host.read(Texture(texture))[..4])
}

#[test]
fn any_number_of_frames_can_wait_for_one_submission() {
    let (_gpu, host) = (gpu(), Host::new());
    let mut runner = start!(uniform_ring, host, SMALL);
    let frames = (1..=40).map(|amount| {
        let (mut encoder, amount) = (host.encoder(), amount.into());
        let (inputs, frame) = (uniform_ring::Inputs {}, uniform_ring::Frame { amount });
        runner.encode(&mut encoder, &inputs, &frame).unwrap();
        encoder.finish()
    });
    let frames: Vec<_> = frames.collect();
    host.queue.submit(frames);
    assert_eq!(first_float(&host, runner.sum()), 820.0);
}

#[test]
fn a_dropped_first_encoder_loses_no_clear() {
    use dropped_encoder::{Frame, Inputs};
    let (_gpu, host) = (gpu(), Host::new());
    let mut runner = start!(dropped_encoder, host, SMALL);
    for size in [SMALL, [9, 9]] {
        runner.resize(size, size).unwrap();
        let dropped = runner.encode(&mut host.encoder(), &Inputs {}, &Frame { amount: 7.0 });
        assert!(dropped.is_ok());
        for sum in [101.0, 102.0] {
            let found = submit!(dropped_encoder, host, runner, { amount: 1.0 });
            assert_eq!(found, Ok(sum));
        }
    }
}

#[test]
fn a_dropped_first_encoder_loses_no_history_level_or_reset() {
    use dropped_history::{Frame, Inputs};
    let (_gpu, host) = (gpu(), Host::new());
    let mut runner = start!(dropped_history, host, SMALL);
    let dropped = runner.encode(&mut host.encoder(), &Inputs {}, &Frame { reset: false });
    assert!(dropped.is_ok());
    for sum in [1105.0, 1110.0] {
        let found = submit!(dropped_history, host, runner, { reset: false });
        assert_eq!(found, Ok(sum));
    }
}

/// wgpu would panic at the submission if the encoder were spoilt.
#[test]
fn a_lowered_image_past_a_limit_names_it_and_records_nothing() {
    let (_gpu, host) = (gpu(), Host::new());
    let mut runner = start!(large_image_buffer, host, [4096, 2160]);
    let error = submit!(large_image_buffer, host, runner, { amount: 1.0 }).unwrap_err();
    let expected = "`Sum` needs a `max-storage-buffer-binding-size` of 141557776";
    assert!(error.to_string().starts_with(expected), "{error}");
    runner.resize(SMALL, SMALL).unwrap();
    let found = submit!(large_image_buffer, host, runner, { amount: 1.0 });
    assert_eq!(found, Ok(1.0));
    let raised = raised_limit::LIMITS.max_storage_buffer_binding_size;
    assert_eq!(raised, 150_000_000);
}

#[test]
fn a_dispatch_past_a_limit_names_it_and_records_nothing() {
    use long_dispatch::{Frame, Inputs};
    let (_gpu, host) = (gpu(), Host::new());
    let (mut runner, mut encoder) = (start!(long_dispatch, host, [3840, 2160]), host.encoder());
    let error = (runner.encode(&mut encoder, &Inputs {}, &Frame {})).unwrap_err();
    let expected = "`p` needs a `max-compute-workgroups-per-dimension` of 129600";
    assert!(error.to_string().starts_with(expected), "{error}");
    runner.resize(SMALL, SMALL).unwrap();
    runner.encode(&mut encoder, &Inputs {}, &Frame {}).unwrap();
    host.queue.submit([encoder.finish()]);
    assert_eq!(host.read(Buffer(runner.b()))[..8], [1, 0, 0, 0, 2, 0, 0, 0]);
}

#[test]
fn wgpu_takes_the_runners_that_need_features() {
    let _gpu = gpu();
    let host = Host::with(subgroups_in_browser::FEATURES | tier2_read_write::FEATURES);
    start!(subgroups_in_browser, host, SMALL);
    let mut runner = start!(tier2_read_write, host, SMALL);
    submit!(tier2_read_write, host, runner, { amount: 1.0 }).unwrap();
    let texel = [1.0, 1.0, 0.0, 1.0].map(|channel| half::f16::from_f32(channel).to_le_bytes());
    assert_eq!(host.read(Texture(runner.sum()))[..8], texel.concat());
}

#[test]
fn a_texture_that_is_never_read_needs_no_wiring() {
    let (_gpu, host) = (gpu(), Host::new());
    let mut runner = start!(unused_sampler, host, SMALL);
    assert_eq!(submit!(unused_sampler, host, runner, {}), Ok(0.25));
}

#[test]
fn names_that_are_no_identifiers_compile_and_run() {
    let (_gpu, host) = (gpu(), Host::new());
    let mut runner = start!(odd_names, host, SMALL);
    assert_eq!(submit!(odd_names, host, runner, {}), Ok(5.0));
    assert!(runner.run_x().width() == 8 && runner.the_().width() == 8);
    use crate::odd_bindings::{größe, x_, x__};
    assert!(x_::WGSL == x__::WGSL && größe::WGSL.contains("@compute"));
}
