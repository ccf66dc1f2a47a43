//! The bundled ports on a GPU: what they achieve, and that the oracle notices when they are broken.

mod faults;
mod hand_written;
mod lamps;
mod lines;
mod locks;
mod mesh;
mod mutate;
mod port;
mod pyramid;
mod reports;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;
mod sprite;
mod temporal;
mod timing;
