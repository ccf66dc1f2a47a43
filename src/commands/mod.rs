//! One file per command: its arguments and its `run`.

pub mod add;
pub mod bench;
pub mod check;
pub mod diff;
pub mod doctor;
pub mod inspect;
pub mod mutate;
pub mod regen;
pub mod translate;
pub mod update;
pub mod verify;

use crate::error::{Result, Status};
use crate::output;
use crate::port::Port;
use crate::project::Project;

/// Runs `work` on each port asked for. One port's error is printed, and does not hide the next port's result.
pub fn each_port(
    project: &Project,
    asked: &[String],
    mut work: impl FnMut(&Port) -> Result<Status>,
) -> Result<Status> {
    let statuses = project.ports(asked)?.into_iter().map(|name| {
        Port::load(project, &name)
            .and_then(|port| work(&port))
            .unwrap_or_else(|error| {
                output::report(&error);
                error.status
            })
    });
    Ok(statuses.max().unwrap_or(Status::Holds))
}
