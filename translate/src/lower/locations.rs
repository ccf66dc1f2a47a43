//! Gives a location to each input and output that has none yet.

use super::support::links;
use crate::Stage;
use crate::diagnostic::Problem;
use crate::tree::*;

/// Two stages that are translated apart agree on these.
const FIXED_FUNCTION: [(&str, u32); 4] = [
    ("gl_TexCoord", 0),
    ("gl_Color", 8),
    ("gl_SecondaryColor", 9),
    ("gl_FogFragCoord", 10),
];

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    let varyings = if module.stage == Stage::Vertex {
        Side::Outputs
    } else {
        Side::Inputs
    };
    for link in links::declared(module, varyings) {
        if link.wiring(module).location.is_some() {
            continue;
        }
        match FIXED_FUNCTION.iter().find(|fixed| fixed.0 == link.name) {
            Some(&(_, location)) => link.rewire(module, |wiring| wiring.location = Some(location)),
            None => module
                .guessed_locations
                .push((link.name.clone(), link.origin(module).span)),
        }
    }
    links::locate(module, Side::Inputs);
    links::locate(module, Side::Outputs);
}
