//! Blames a line where no repair mends the result: the first at which the port does what upstream does not.

use rustc_hash::FxHashSet;
use shaderport_ir::code::Instruction;
use shaderport_ir::replay::graph::{NodeId, What};

use super::traced::{Traced, in_step, nodes};
use crate::explain::case::{Case, PORT, UPSTREAM};

/// A side's first value that the other lacks and that reaches one of `roots`, and the node that uses it.
pub(super) fn first_own(sides: [&Traced; 2], side: usize, roots: &[NodeId]) -> [NodeId; 2] {
    let own = sides[side];
    let is_own = |id: NodeId| !own.shares(id, sides[1 - side]);
    // A sum with zero, a `max` and the like hand on a value that both sides have, in place of one that differs.
    let hands_on = |id: NodeId| {
        let mut args = own.args(id).iter();
        args.any(|&arg| own.node(arg).number == own.node(id).number)
    };
    let follows = |id: NodeId| is_own(id) || hands_on(id);
    let users = own.reach(roots, follows);
    let user = |id: NodeId| users[id as usize].unwrap_or(0);
    let behind = roots
        .iter()
        .flat_map(|&root| own.dependencies(root, follows).into_keys());
    let behind = FxHashSet::from_iter(behind);
    // The other side may branch where this one selects.
    let leads_to_output = |&id: &NodeId| behind.contains(&id) && own.chosen(id) == id;
    let candidates = own
        .ids()
        .filter(|&id| is_own(id) && own.node(id).site.line > 0 && users[id as usize].is_some());
    // Constants come first in a record, but count from where they are used.
    let position = |&id: &NodeId| match own.node(id).what {
        What::Constant(_) => user(id),
        _ => id,
    };
    let first = (candidates.clone().filter(leads_to_output)).min_by_key(position);
    let any = || {
        candidates
            .min_by_key(position)
            .filter(|_| roots.contains(&0))
    };
    let first = first
        .or_else(any)
        .or(Some(roots[0]).filter(|&root| root != 0))
        .unwrap_or(own.ids().end - 1);
    [first, user(first)]
}

/// Finds a dropped last step, such as a `normalize`. Gives the operand of `ours` that upstream has as an
/// intermediate value on the line of `theirs`. The fault is on that operand's line.
pub(super) fn unfinished(sides: [&Traced; 2], [theirs, ours]: [NodeId; 2]) -> Option<NodeId> {
    let [upstream, port] = sides;
    let is_unfinished = |&id: &NodeId| {
        let is_twin = |other: NodeId| {
            matches!(upstream.node(other).what, What::Op(_))
                && upstream.node(other).site == upstream.node(theirs).site
                && upstream.name(other) == port.name(id)
        };
        port.node(id).site != port.node(ours).site && (1..theirs).any(is_twin)
    };
    let operands = port.args(ours).iter();
    operands
        .map(|&id| port.forwarding_path(id).1)
        .find(is_unfinished)
}

/// The first pair of stores that put one value at different indexes, after the two have stored alike until then.
/// No repair of a value undoes that.
pub(super) fn misplaced_store(case: &Case<'_>, sides: [&Traced; 2]) -> Option<[NodeId; 2]> {
    let is_store = |side: usize, id| {
        let node = sides[side].node(id);
        let shader = case.inputs[side].stages[usize::from(node.step.stage)].shader;
        let instruction = || &shader.code[node.step.instruction as usize];
        node.picked().is_some()
            && matches!(*instruction(), Instruction::Pick { is_stored, .. } if is_stored)
    };
    in_step(sides, is_store)
        .take_while(|&[theirs, ours]| sides[UPSTREAM].name(theirs) == sides[PORT].name(ours))
        .find(|&pair| matches!(nodes(sides, pair), [theirs, ours] if theirs.what != ours.what))
}
