//! What the commands ask of the oracle, each put together from the layers below.

pub(crate) mod agenda;
pub(crate) mod golden;
pub(crate) mod guard;
mod lock_step;
mod own_runs;
pub(crate) mod rank;
pub(crate) mod recording;
pub(crate) mod timing;
pub(crate) mod verify;
