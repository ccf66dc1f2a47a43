//! The values that GLSL lets a host leave or set, and WGSL does not: a uniform's initial value, and a
//! specialization constant that had to become a plain one.

use crate::Loss;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    for (id, span) in std::mem::take(&mut module.fixed_constants) {
        let message = format!(
            "WGSL needs a constant here, so `{}` is fixed at its default and a host cannot set it",
            module[id].name
        );
        problems.push(Problem::loss(span, Loss::FixedConstant, message));
    }
    let read = effects::reached_variables(module);
    for id in module.globals_where(|variable| variable.class == Class::LooseUniform) {
        let Some(init) = module[id].init.take() else {
            continue;
        };
        let is_given = (module.given_uniforms.iter()).any(|name| *name == module[id].name);
        // A new buffer holds zeros.
        if read.contains(&id) && !is_given && !fold::is_zero(module, &init) {
            let message = format!(
                "a WGSL uniform has no initial value: `{}` is zero unless the host sets it",
                module[id].name
            );
            let problem = Problem::loss(module[id].origin.span, Loss::UniformDefault, message);
            problems.push(problem.help("a port loses nothing if `[uniforms]` gives it a value"));
        }
    }
}
