//! A browser must be able to prove that all invocations reach a barrier. Where they do, this supplies the proof.

use super::support::helpers::helper;
use super::support::uniformity::{self, Trusted};
use crate::Feature;
use crate::diagnostic::Problem;
use crate::tree::*;

/// How many conditions are tried as the reason why a proof fails.
const MOST_TRIED: usize = 200;

const AGREED: &str = "\
// Proves to WGSL that a condition is the same for the whole workgroup.
fn $name(condition: bool) -> bool {
    atomicStore(&workgroup_verdict, u32(condition));
    return workgroupUniformLoad(&workgroup_verdict) != 0u;
}
var<workgroup> workgroup_verdict: atomic<u32>;";

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let found = uniformity::of_barriers(module);
    if let Some(span) = found.divergent_barrier {
        problems.push(refusal(module, span));
    } else if let Some(span) = found.unproven_barrier {
        prove(module);
        if uniformity::of_barriers(module).unproven_barrier.is_some() {
            problems.push(refusal(module, span));
        }
    }
}

fn refusal(module: &Module, span: crate::source::Span) -> Problem {
    // No browser has these, and wgpu asks for no proof.
    let is_native =
        |feature: &Feature| matches!(feature, Feature::TextureAtomics | Feature::BindingArrays);
    if module.features.iter().any(is_native) {
        return Problem::warning(
            span,
            "some invocations may not reach this barrier: wgpu accepts that, and a browser does not",
        );
    }
    Problem::error(span, "WebGPU has no barriers in control flow that may differ between invocations")
        .help("a `return` or a condition that depends on an invocation's id may keep some invocations from this one")
}

/// Passes through `workgroup_uniform` each condition that is the same for all, though WGSL cannot tell.
fn prove(module: &mut Module) {
    let waiting = uniformity::waiting_functions(module);
    let mut conditions: Vec<*const Expr> = Vec::new();
    for id in module
        .function_ids()
        .into_iter()
        .filter(|id| waiting.contains(id))
    {
        each_stmt(&module[id].body, &mut |stmt| {
            if matches!(stmt.kind, StmtKind::If(..) | StmtKind::Loop(_)) {
                conditions.extend(stmt.expr().map(std::ptr::from_ref));
            }
        });
    }
    conditions.truncate(MOST_TRIED);
    let mut trusted: Trusted = conditions.iter().copied().collect();
    for condition in conditions {
        trusted.remove(&condition);
        if uniformity::of(module, &trusted).unproven_barrier.is_some() {
            trusted.insert(condition);
        }
    }
    let name = helper(module, uniformity::AGREED, || AGREED.into());
    module.each_root_mut(|_, root| {
        if trusted.contains(&std::ptr::from_ref(root)) {
            let condition = root.take();
            root.replace(Expr::native_effect(
                name.clone(),
                vec![condition],
                Type::BOOL,
            ));
        }
    });
}
