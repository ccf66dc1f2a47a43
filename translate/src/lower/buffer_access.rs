//! Makes a storage buffer writable only if the shader writes it.

use crate::Stage;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let mut written = Vec::new();
    module.each_expr(|_, expr| {
        written.extend(
            effects::targets(module, expr)
                .filter_map(|target| Some((target.root()?, target.origin))),
        )
    });
    for (id, origin) in written {
        if let Class::Block(Space::Storage { written }, _) = &mut module[id].class {
            *written = true;
            if module.stage == Stage::Vertex {
                problems.push(Problem::error(
                    origin.span,
                    "WebGPU has no writing to a buffer from a vertex shader",
                ));
            }
        }
    }
}
