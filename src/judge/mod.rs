//! Putting a port before the oracle: jobs, the child process, baselines, mutants and reports.

pub mod baseline;
pub mod isolate;
pub mod job;
pub mod mutate;
pub mod report;
pub mod spirv;
mod tokens;
