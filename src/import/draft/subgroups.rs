//! The fewest lanes of a subgroup with which the passes work.
//!
//! The usual sum or scan of a workgroup has two levels: each subgroup leaves its total in workgroup memory, and one subgroup
//! sums those up. That misses some of the totals if there are more subgroups than lanes.

use naga::{AddressSpace, Block, Expression, Function, Handle, Module, Statement};

use super::graph::PassGraph;
use super::model::{Noted, guessed};

/// WebGPU allows no fewer.
const FEWEST_LANES: u32 = 4;

pub fn min_size(graph: &PassGraph) -> Option<Noted<u32>> {
    let needs = graph.passes.iter().filter_map(|pass| {
        let interface = &pass.shader.interface;
        let invocations: u32 = interface.reflection.workgroup_size?.iter().product();
        let lanes = 1 << invocations.next_power_of_two().ilog2().div_ceil(2);
        (lanes > FEWEST_LANES && has_two_levels(&interface.module)).then_some((
            lanes,
            invocations,
            &pass.name,
        ))
    });
    let (lanes, invocations, pass) = needs.max()?;
    let evidence =
        format!("one subgroup of `{pass}` sums up those of all its {invocations} invocations");
    Some(guessed(lanes, evidence))
}

fn has_two_levels(module: &Module) -> bool {
    let called = module.functions.iter().map(|(_, function)| function);
    let mut functions = called.chain(module.entry_points.iter().map(|entry| &entry.function));
    functions.any(|function| {
        let statements = statements(&function.body, false);
        let is_shared = |value| comes_from_workgroup(module, function, value);
        let filled = |local: Handle<Expression>| {
            let Expression::Load { pointer: local } = function.expressions[local] else {
                return false;
            };
            (statements.iter()).any(|(own, _)| matches!(**own, Statement::Store { pointer, value } if pointer == local && is_shared(value)))
        };
        // A portable sum goes over the totals in a loop.
        statements.iter().any(|(own, is_in_loop)| {
            matches!(**own, Statement::SubgroupCollectiveOperation { argument, .. } if !is_in_loop && (is_shared(argument) || filled(argument)))
        })
    })
}

/// Each statement at any depth, and whether it is in a loop.
fn statements(block: &Block, is_in_loop: bool) -> Vec<(&Statement, bool)> {
    let with_inner = block.iter().flat_map(|statement| {
        let inner = match statement {
            Statement::Block(inner) => statements(inner, is_in_loop),
            Statement::If { accept, reject, .. } => [accept, reject]
                .map(|inner| statements(inner, is_in_loop))
                .concat(),
            Statement::Loop { body, .. } => statements(body, true),
            _ => Vec::new(),
        };
        inner.into_iter().chain([(statement, is_in_loop)])
    });
    with_inner.collect()
}

fn comes_from_workgroup(module: &Module, function: &Function, value: Handle<Expression>) -> bool {
    let mut open = vec![value];
    let mut seen = std::collections::HashSet::new();
    while let Some(value) = open.pop() {
        match function.expressions[value] {
            _ if !seen.insert(value) => {}
            Expression::GlobalVariable(global)
                if module.global_variables[global].space == AddressSpace::WorkGroup =>
            {
                return true;
            }
            Expression::Load { pointer: inner }
            | Expression::Access { base: inner, .. }
            | Expression::As { expr: inner, .. } => open.push(inner),
            Expression::Select { accept, reject, .. } => open.extend([accept, reject]),
            _ => {}
        }
    }
    false
}
