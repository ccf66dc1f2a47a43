//! Runs one pass on plain data and hands plain data back, so a check can put any contents in front
//! of any pass.
//!
//! `call` makes the data of a draw or a dispatch, `gpu` or `cpu` runs it, and `side` does so for each pass of
//! a frame. `devices` opens the port's device and the reference's.

pub(crate) mod call;
pub(crate) mod cpu;
pub(crate) mod device;
pub(crate) mod devices;
pub(crate) mod gpu;
pub(crate) mod program;
pub(crate) mod reference;
pub(crate) mod side;
mod target;
