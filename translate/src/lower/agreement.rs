//! A browser must be able to prove that all invocations reach a barrier. Where they do, this supplies the proof.

use super::support::helpers::helper;
use super::support::uniformity::{self, Findings, Trusted};
use crate::Loss;
use crate::diagnostic::Problem;
use crate::source::Span;
use crate::tree::*;

/// How many conditions are tried as the reason why a proof fails.
const MOST_TRIED: usize = 200;

const CONDITION: &str = "\
// Proves to WGSL that a condition is the same for the whole workgroup.
fn $name(condition: bool) -> bool {
    atomicStore(&workgroup_verdict, u32(condition));
    return workgroupUniformLoad(&workgroup_verdict) != 0u;
}
var<workgroup> workgroup_verdict: atomic<u32>;";

const SELECTOR: &str = "\
// Proves to WGSL that a selector is the same for the whole workgroup.
fn $name(selector: u32) -> u32 {
    atomicStore(&workgroup_selector, selector);
    return workgroupUniformLoad(&workgroup_selector);
}
var<workgroup> workgroup_selector: atomic<u32>;";

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let found = uniformity::of_barriers(module);
    problems.extend(found.divergent.map(|barrier| divergence(module, barrier)));
    if found.unproven.is_some() {
        prove(module);
        if let Some(span) = uniformity::of_barriers(module).unproven {
            let problem = Problem::error(
                span,
                "WGSL cannot prove that all invocations reach this barrier",
            );
            problems.push(problem.help(format!(
                "only the first {MOST_TRIED} conditions around barriers are tried"
            )));
        }
    }
}

fn divergence(module: &Module, barrier: Span) -> Problem {
    let message = "WebGPU has no barriers in control flow that may differ between invocations";
    let mut problem = Problem::loss(barrier, Loss::DivergentBarrier, message);
    if let Some(&(_, span)) = causes(module, |found| found.divergent).first() {
        problem = problem.label(span, "this condition may differ");
    }
    problem.help("taking one invocation's condition for all is right only if a whole workgroup always agrees on it")
}

/// A smallest set of conditions that must be uniform for the fault to go, each by its address and its place.
fn causes(module: &Module, fault: fn(Findings) -> Option<Span>) -> Vec<(*const Expr, Span)> {
    let waiting = uniformity::waiting_functions(module);
    let waits = |node: &Expr| matches!(node.op, Op::Call(id) if waiting.contains(&id));
    let mut candidates = Vec::new();
    for id in module
        .function_ids()
        .into_iter()
        .filter(|id| waiting.contains(id))
    {
        each_stmt(&module[id].body, &mut |stmt| {
            let Some(root) = stmt.expr() else { return };
            let mut add = |condition: &Expr| {
                let own = condition.origin.span;
                let span = if own.end > 0 { own } else { stmt.origin.span };
                candidates.push((std::ptr::from_ref(condition), span));
            };
            if !stmt.blocks().is_empty() {
                add(root);
            }
            root.walk(&mut |node| {
                if matches!(node.op, Op::Binary(Binary::And | Binary::Or))
                    && node.args[1].any(&waits)
                {
                    add(&node.args[0]);
                }
            });
        });
    }
    candidates.truncate(MOST_TRIED);
    let mut trusted: Trusted = candidates.iter().map(|candidate| candidate.0).collect();
    if fault(uniformity::of(module, &trusted)).is_some() {
        return Vec::new();
    }
    candidates.retain(|&(condition, _)| {
        trusted.remove(&condition);
        fault(uniformity::of(module, &trusted)).is_some() && trusted.insert(condition)
    });
    candidates
}

/// Passes through `workgroupUniformLoad` each condition that is the same for all, though WGSL cannot tell.
fn prove(module: &mut Module) {
    let causes = causes(module, |found| found.unproven).into_iter();
    let doubted: Trusted = causes.map(|cause| cause.0).collect();
    module.each_expr_mut(|module, condition| {
        if !doubted.contains(&std::ptr::from_ref(condition)) {
            return;
        }
        let scalar = condition.ty.scalar().unwrap_or(Scalar::Bool);
        let (suffix, text, passed) = match scalar {
            Scalar::Bool => ("", CONDITION, Scalar::Bool),
            _ => ("_u32", SELECTOR, Scalar::Uint),
        };
        let name = helper(module, &format!("{}{suffix}", uniformity::AGREED), || {
            text.into()
        });
        let agreed = Expr::native_effect(
            name,
            vec![condition.take().cast(passed)],
            Type::Scalar(passed),
        );
        condition.replace(agreed.cast(scalar));
    });
}
