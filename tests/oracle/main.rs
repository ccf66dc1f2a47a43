//! The oracle on real drivers. A missing driver fails these tests: a skip is not a pass.

mod conventions;
mod excuses;
mod formats;
mod frames;
mod graphs;
mod hosts;
mod lowered;
mod project;
mod proofs;
mod references;
mod resources;
mod savings;
mod search;
mod short_run;
mod sparing;
mod temporal;
mod traces;
mod wiring;
