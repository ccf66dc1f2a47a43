//! Recognises a dispatch in which each workgroup counts itself, and the last to finish reads what the others stored.

use crate::code::op::Op;
use crate::code::{BuiltIn, Shader, Slot};
use crate::symbolic::{Form, Input, MemoryId, Outcome, Term, Terms};

/// How the workgroups are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    /// All together.
    Single,
    /// Those of each z by themselves.
    PerSlice,
}

/// Of a run whose memories are numbered as its bindings. `None` also where a workgroup may wait for another.
pub fn counter(terms: &Terms, outcome: &Outcome, shader: &Shader) -> Option<Counter> {
    let conditions = outcome.loops.iter().map(|own| own.repeats);
    let all = outcome.closure(terms, outcome.roots().chain(conditions));
    let is_coherent = |memory| match memory {
        MemoryId::Bound(binding) => shader.bindings[binding as usize].is_coherent,
        MemoryId::Workgroup(_) => false,
    };
    let is_stored = |memory| {
        (all.iter())
            .any(|&term| matches!(terms.form(term), Form::StoreWord(own, _) if own == memory))
    };
    let is_exchanged = |&term: &Term| match terms.form(term) {
        // A load that nothing can have come before is of a header or the like.
        Form::Word(memory, _) => {
            is_coherent(memory) && terms.args(term)[..2] != [Term::START; 2] && is_stored(memory)
        }
        _ => false,
    };
    let is_found = |term: &&Term| terms.form(**term) == Form::Found;
    let is_shared = |found: &&Term| {
        let atomic = terms.form(terms.args(**found)[0]);
        matches!(atomic, Form::Atomic(MemoryId::Bound(_), ..))
    };
    let [&count] = Vec::from_iter(all.iter().filter(is_found).filter(is_shared))[..] else {
        return None;
    };
    let atomic = terms.args(count)[0];
    let (Form::Atomic(_, Some(Op::Add), _), &[_, _, address, _, _, Term::TRUE]) =
        (terms.form(atomic), terms.args(atomic))
    else {
        return None;
    };
    // A loop that waits reads the counter, or what is exchanged, anew in each turn.
    let is_carried = |&term: &Term| terms.form(term) == Form::Carried;
    let counts_in_a_loop = terms.args(atomic).iter().any(is_carried);
    let mut conditions = (outcome.loops.iter()).map(|own| outcome.closure(terms, [own.repeats]));
    let may_wait = counts_in_a_loop || conditions.any(|own| own.iter().any(is_exchanged));
    if may_wait || !all.iter().any(is_exchanged) {
        return None;
    }
    let mut counter = Counter::Single;
    for term in outcome.closure(terms, [address]) {
        match terms.form(term) {
            Form::Input(Input::Wire {
                slot: Slot::BuiltIn(BuiltIn::GroupId),
                component: 2,
                ..
            }) => counter = Counter::PerSlice,
            Form::Input(Input::Wire { .. }) => return None,
            _ => {}
        }
    }
    Some(counter)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::{STEPS, compiled};
    use crate::symbolic::{Algebra, OwnBindings, run};

    fn counted(count: &str, last: &str) -> Option<Counter> {
        let shaders = compiled(&format!(
            "@group(0) @binding(0) var<storage, read_write> counts: array<atomic<u32>>;
             @group(0) @binding(1) var<storage, read_write> sums: array<atomic<u32>>;
             @group(0) @binding(2) var<storage, read_write> out: array<u32>;
             @compute @workgroup_size(1) fn main(@builtin(workgroup_id) w: vec3u, @builtin(num_workgroups) n: vec3u) {{
                 atomicStore(&sums[w.x], 7u);
                 storageBarrier();
                 if {count} == n.x - 1 {{ {last} }}
             }}"
        ));
        let (shader, mut terms) = (&shaders[0], Terms::new(Algebra::Exact, STEPS));
        let outcome = run(&mut terms, shader, &OwnBindings(shader), 8).unwrap();
        counter(&terms, &outcome, shader)
    }

    #[test]
    fn only_a_count_of_workgroups_before_a_read_of_their_results_is_one() {
        let (one, sum) = (
            "atomicAdd(&counts[0], 1u)",
            "for (var i = 0u; i < n.x; i++) { out[0] += atomicLoad(&sums[i]); }",
        );
        assert_eq!(counted(one, sum), Some(Counter::Single));
        let of_slice = counted("atomicAdd(&counts[w.z], 1u)", sum);
        assert_eq!(of_slice, Some(Counter::PerSlice));
        for (count, last) in [
            ("atomicAdd(&counts[w.x], 1u)", sum),
            ("atomicMax(&counts[0], w.x)", sum),
            (one, "out[0] = 1u;"),
            (
                "0",
                "while atomicAdd(&counts[0], 1u) < n.x {} out[0] = atomicLoad(&sums[1]);",
            ),
            (one, "while atomicLoad(&sums[0]) == 0 {} out[0] = 1u;"),
            (
                one,
                "while atomicOr(&sums[0], 0u) == 0 {} out[0] = atomicLoad(&sums[1]);",
            ),
        ] {
            assert_eq!(counted(count, last), None, "{count} {last}");
        }
    }
}
