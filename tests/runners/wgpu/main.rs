//! Each `runner.rs`, on the driver that the oracle uses.
//!
//! This target compiles what `cargo test --test runners` generates, so that test builds and runs it.
//! Afterwards `cargo test --test wgpu-runners FILTER` runs a part of it again.

mod host;
mod ports;
#[path = "../recording.rs"]
mod recording;

macro_rules! runners {
    ($($port:ident)*) => {$(
        mod $port {
            include!(concat!(env!("CARGO_TARGET_TMPDIR"), "/runners/shaders/", stringify!($port), "/runner.rs"));
        }
    )*};
}

runners!(atomic awkward locks mesh pyramid sprite temporal);
