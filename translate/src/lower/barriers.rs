//! Mends or refuses a barrier that WGSL cannot prove all invocations reach.

use super::uniformity;
use crate::Feature;
use crate::diagnostic::Problem;
use crate::tree::*;

/// How many reads of workgroup memory are tried as the cause.
const MOST_TRIED: usize = 32;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let verdict = uniformity::of(module);
    if verdict.divergent_derivative {
        module
            .directives
            .push("diagnostic(off, derivative_uniformity);");
    }
    let Some(span) = verdict.divergent_barrier else {
        return;
    };
    if let Some(mended) = with_uniform_loads(module) {
        *module = mended;
        return;
    }
    // No browser has these, and wgpu asks for no proof.
    if module
        .features
        .iter()
        .any(|feature| matches!(feature, Feature::TextureAtomics | Feature::BindingArrays))
    {
        return problems.push(Problem::warning(span, "some invocations may not reach this barrier: wgpu accepts that, and a browser does not"));
    }
    let problem = Problem::error(
        span,
        "WebGPU has no barriers in control flow that may differ between invocations",
    );
    problems.push(problem.help("an early `return`, or a condition on an invocation's id or on shared memory, may keep some invocations from this one"));
}

/// A condition on workgroup memory is the same for everyone, but only `workgroupUniformLoad` tells WGSL so.
/// Tries it on each read alone, then on all the reads of each variable.
fn with_uniform_loads(module: &mut Module) -> Option<Module> {
    let mut reads = Vec::new();
    each_shared_read(module, &mut |read| reads.push(read.root()));
    reads.truncate(MOST_TRIED);
    let of_variable = |root: &Option<VarId>| {
        (0..reads.len())
            .filter(|&index| reads[index] == *root)
            .collect::<Vec<_>>()
    };
    (0..reads.len())
        .map(|index| vec![index])
        .chain(reads.iter().map(of_variable))
        .find_map(|chosen| {
            let (mut attempt, mut index) = (module.clone(), 0);
            each_shared_read(&mut attempt, &mut |read| {
                if chosen.contains(&index) {
                    let place = read.take();
                    read.replace(Expr::native_effect(
                        "workgroupUniformLoad",
                        vec![place.address()],
                        read.ty.clone(),
                    ));
                }
                index += 1;
            });
            uniformity::of(&attempt)
                .divergent_barrier
                .is_none()
                .then_some(attempt)
        })
}

/// Visits each read of workgroup memory at a place that is the same for all invocations.
fn each_shared_read(module: &mut Module, visit: &mut impl FnMut(&mut Expr)) {
    fn walk(module: &Module, expr: &mut Expr, is_value: bool, visit: &mut impl FnMut(&mut Expr)) {
        let is_fixed = |expr: &Expr| {
            !expr
                .any(&|node| node.op == Op::Index && fold::integer(module, &node.args[1]).is_none())
        };
        let is_component = expr.is_access() && expr.args[0].ty.is_vector();
        if is_value
            && !is_component
            && expr.op != Op::AddressOf
            && expr
                .root()
                .is_some_and(|id| module[id].class == Class::Shared)
            && is_fixed(expr)
        {
            return visit(expr);
        }
        let first_is_value = if is_component {
            is_value
        } else {
            !expr.is_access() && !matches!(expr.op, Op::Assign(_) | Op::AddressOf)
        };
        expr.args
            .iter_mut()
            .enumerate()
            .for_each(|(index, arg)| walk(module, arg, index > 0 || first_is_value, visit));
    }
    module.each_root_mut(|module, root| walk(module, root, true, visit));
}
