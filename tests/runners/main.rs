//! The generated runners compute what the oracle's own free run of the port does, in wgpu and in Chromium.

mod chromium;
mod engine;
mod formats;
mod generated;
#[allow(dead_code)]
mod recording;
mod refusals;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;
