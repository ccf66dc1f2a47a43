//! The qualifiers of a fragment shader that WebGPU lacks: early tests, and the origin of its position.

use crate::Loss;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    if let Some(span) = module.upper_left_origin
        && builtin(module, BuiltinValue::Position, Side::Inputs).is_some()
    {
        let message = "WebGPU has no `origin_upper_left`, with which OpenGL counts a fragment's y from the last row in memory";
        let help = "it always counts from the first. Nothing is lost if upstream ran on Vulkan, or drew to a window; otherwise turn y over in a rewrite";
        problems.push(Problem::loss(span, Loss::OriginUpperLeft, message).help(help));
    }
    let Some(span) = module.early_fragment_tests else {
        return;
    };
    // The test has been made by then, so GLSL ignores the depth that the shader gives.
    if let Some(depth) = builtin(module, BuiltinValue::FragDepth, Side::Outputs) {
        module[depth].class = Class::Private;
    }
    if let Some((place, effect)) = what_shows_the_order(module) {
        let message =
            "WebGPU cannot force `early_fragment_tests`, and this shader shows when the tests run";
        problems.push(Problem::loss(span, Loss::EarlyFragmentTests, message).label(place, effect));
    }
}

/// The input or output that is wired to `value`.
fn builtin(module: &Module, value: BuiltinValue, side: Side) -> Option<VarId> {
    let is_wired = |own: &Variable| {
        side.wiring(own)
            .is_some_and(|own| own.builtin == Some(value))
    };
    module.globals_where(is_wired).first().copied()
}

/// A shader that only gives colours does the same before the tests and after them.
fn what_shows_the_order(module: &Module) -> Option<(Span, &'static str)> {
    let mut found = builtin(module, BuiltinValue::SampleMask, Side::Outputs).map(|id| {
        (
            module[id].origin.span,
            "a sample that this masks would no longer write its depth",
        )
    });
    for function in effects::reachable(module) {
        each_stmt(&module[function].body, &mut |stmt| {
            if matches!(stmt.kind, StmtKind::Discard | StmtKind::Demote) {
                found.get_or_insert((
                    stmt.origin.span,
                    "this would keep the fragment from writing its depth",
                ));
            }
        });
    }
    let is_memory = |target: &Expr| target.ty.is_opaque() || module.is_in_memory(target);
    effects::each_reached_expr(module, |expr| {
        if effects::targets(module, expr).any(is_memory) {
            found.get_or_insert((expr.origin.span, "a hidden fragment would write this too"));
        }
    });
    found
}
