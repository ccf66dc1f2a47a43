//! Unwires the built-in inputs and outputs that only dead code names.
//!
//! Merely declaring one has an effect: `frag_depth` replaces the depth, and `sample_index` shades each sample.

use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    if effects::reachable(module).len() == module.function_ids().len() {
        return;
    }
    let used = effects::reached_variables(module);
    for id in module.global_ids() {
        let variable = &mut module[id];
        if !used.contains(&id)
            && variable.predeclared.is_some()
            && matches!(variable.class, Class::Input(_) | Class::Output(_))
        {
            variable.class = Class::Private;
        }
    }
}
