//! The files that a manifest names. Some defaults depend on them, so the oracle and a host read them alike.

pub mod data;
pub mod paste;
pub(crate) mod scan;
