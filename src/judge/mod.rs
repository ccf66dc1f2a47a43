//! Putting a port before the oracle: jobs, the child process, baselines, mutants and reports.

#[cfg(feature = "cli")]
pub mod baseline;
#[cfg(feature = "cli")]
pub mod candidates;
#[cfg(feature = "cli")]
pub mod cores;
#[cfg(feature = "cli")]
pub mod golden;
#[cfg(feature = "cli")]
pub mod isolate;
pub mod job;
mod kept;
pub mod library;
#[cfg(feature = "cli")]
pub mod mutate;
#[cfg(feature = "cli")]
mod process_group;
#[cfg(feature = "cli")]
pub mod report;
#[cfg(feature = "cli")]
pub mod spirv;
#[cfg(feature = "cli")]
pub mod twins;
