//! Leaves out the globals and structs that no remaining code names, unless the main file declares them.

use super::support::unnamed;
use crate::tree::Module;

pub(super) fn run(module: &mut Module) {
    unnamed::remove(module);
}
