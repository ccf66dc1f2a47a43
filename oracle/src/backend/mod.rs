//! Runs one pass on plain data and hands plain data back, so a check can put any contents in front
//! of any pass.
//!
//! `call` makes the data of a draw or a dispatch, `gpu` runs it, and `side` does so for each pass of
//! a frame. `devices` opens the port's device and the reference's.

pub(crate) mod call;
pub(crate) mod code;
pub(crate) mod devices;
pub(crate) mod gpu;
pub(crate) mod side;
pub(crate) mod vulkan;
