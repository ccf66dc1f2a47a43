//! The generated runners compute what the oracle's own free run of the port does, in wgpu and in Chromium.

mod chromium;
mod host;
mod native;
mod recording;
mod refusals;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;

#[path = "project/shaders/atomic/runner.rs"]
mod atomic;
#[path = "project/shaders/awkward/runner.rs"]
mod awkward;
#[path = "../../shaders/locks/runner.rs"]
mod locks;
#[path = "../../shaders/mesh/runner.rs"]
mod mesh;
#[path = "../../shaders/pyramid/runner.rs"]
mod pyramid;
#[path = "../../shaders/sprite/runner.rs"]
mod sprite;
#[path = "../../shaders/temporal/runner.rs"]
mod temporal;
