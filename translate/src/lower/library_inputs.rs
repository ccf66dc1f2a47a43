//! A library has no entry point to wire its inputs and outputs to, so they become private variables.

use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    if !module.is_library {
        return;
    }
    for id in module.global_ids() {
        let duty = match module[id].class {
            Class::Input(_) => {
                module.library_inputs.push(module[id].name.to_string());
                "set"
            }
            Class::Output(_) => "pass on",
            _ => continue,
        };
        module[id].class = Class::Private;
        let message = format!(
            "in a library `{}` is a private variable, which your entry point must {duty}",
            module[id].name
        );
        problems.push(Problem::warning(module[id].origin.span, message));
    }
}
