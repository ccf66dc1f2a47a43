//! Gives a location to each input and output that has none yet.

use super::support::links;
use crate::Stage;
use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    let varyings = if module.stage == Stage::Vertex {
        Side::Outputs
    } else {
        Side::Inputs
    };
    for link in links::declared(module, varyings) {
        if link.wiring(module).location.is_some() {
            continue;
        }
        match module[link.var].predeclared {
            Some(Predeclared::Varying { location, .. }) => {
                link.rewire(module, |wiring| wiring.location = Some(location))
            }
            _ => module
                .guessed_locations
                .push((link.name.clone(), link.origin(module).span)),
        }
    }
    links::locate(module, Side::Inputs);
    links::locate(module, Side::Outputs);
}
