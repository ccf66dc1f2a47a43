//! Each `runner.rs`, on the driver that the oracle uses.
//!
//! This target compiles what `cargo test --test runners` generates, so that test builds and runs it.
//! Afterwards `cargo test --test wgpu-runners FILTER` runs a part of it again.

mod cases;
mod engine;
mod host;
mod pictures;
mod ports;
#[path = "../recording.rs"]
mod recording;
mod resizing;

/// Each module, with the generated file that it holds and any further items.
macro_rules! generated {
    ($($module:ident $path:literal $({ $($item:item)* })?;)*) => {$(
        mod $module {
            include!(concat!(env!("CARGO_TARGET_TMPDIR"), "/runners/shaders/", $path));
            $($($item)*)?
        }
    )*};
}

generated! {
    atomic "atomic/runner.rs";
    awkward "awkward/runner.rs";
    dropped_encoder "dropped-encoder/runner.rs";
    dropped_history "dropped-history/runner.rs";
    engine_compute "engine-compute/runner.rs";
    engine_draw "engine-draw/runner.rs";
    engine_kinds "engine-kinds/runner.rs";
    engine_largest "engine-largest/runner.rs";
    engine_narrow "engine-narrow/runner.rs";
    frugal "frugal/runner.rs";
    glow "glow/runner.rs";
    hosted "hosted/runner.rs";
    lamps "lamps/runner.rs";
    large_image_buffer "large-image-buffer/runner.rs";
    locks "locks/runner.rs";
    long_dispatch "long-dispatch/runner.rs";
    mesh "mesh/runner.rs";
    odd_bindings "odd-names/bindings.rs";
    odd_names "odd-names/runner.rs";
    pushed "pushed/runner.rs";
    pyramid "pyramid/runner.rs";
    raised_limit "raised-limit/runner.rs";
    sprite "sprite/runner.rs";
    subgroups_in_browser "subgroups-in-browser/runner.rs";
    tier2_read_write "tier2-read-write/runner.rs";
    two_forms "two-forms/runner.rs";
    uniform_ring "uniform-ring/runner.rs";
    unused_sampler "unused-sampler/runner.rs";
    temporal "temporal/runner.rs" {
        #[test]
        fn wgsl_that_was_edited_after_the_proof_keeps_its_loop_counter() {
            let folder = crate::recording::generated_project().join("shaders/temporal");
            let read = |name| std::fs::read_to_string(folder.join(name)).unwrap();
            let (runner, wgsl) = (read("runner.rs"), read("resolve.wgsl"));
            let (_, after) = runner.split_once("include_str!(\"resolve.wgsl\"), 0x").unwrap();
            let proved = u64::from_str_radix(&after[..16], 16).unwrap();
            let counts = |wgsl: &str| runtime_checks(wgsl, proved).force_loop_bounding;
            assert!(!counts(&wgsl) && !counts(&wgsl.replace('\n', "\r\n")));
            assert!(counts(&wgsl.replacen("++", "--", 1)));
        }
    };
}
