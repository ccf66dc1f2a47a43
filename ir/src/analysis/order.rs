//! Which results depend on the order in which invocations reach an atomic.
//!
//! What an atomic returns depends on that order, and so does all that is computed from it, in this
//! invocation or, through memory, in another. An atomic whose result is unused counts as a store.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::types::Type;
use crate::code::{Action, Instruction, Modelled, Shader};
use crate::symbolic::{self, Algebra, Form, MemoryId, Outcome, OwnBindings, Term, Terms};

/// A loop that is not unrolled mixes up the elements of the local arrays that it indexes.
const MOST_TURNS: usize = 9;

/// How the order bears on what is written to one place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dependence {
    /// On which element of a buffer holds what: in the members before the last, and in the last.
    pub head: bool,
    pub tail: bool,
    /// On whether a store runs, or on a branch on the way to its value.
    pub control: bool,
    /// On what is stored.
    pub value: bool,
}

#[derive(Debug, Default)]
pub struct Dependences {
    /// By the index of a binding. Those on which the order has no bearing are left out.
    pub bindings: FxHashMap<usize, Dependence>,
    pub outputs: Option<Dependence>,
}

/// How the order reaches a term.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Taint {
    #[default]
    None,
    /// Only through conditions, as it does all that the last workgroup to finish computes.
    Control,
    Data,
}

pub fn dependences(shader: &Shader) -> Modelled<Dependences> {
    let is_atomic = |instruction: &Instruction| match instruction {
        Instruction::Image(access) => matches!(access.action, Action::Atomic(_)),
        other => matches!(other, Instruction::Atomic { .. }),
    };
    if !shader.code.iter().any(is_atomic) {
        return Ok(Dependences::default());
    }
    let mut terms = Terms::new(Algebra::Exact, super::STEPS);
    let mut outcome = symbolic::run(&mut terms, shader, &OwnBindings(shader), MOST_TURNS)?;
    // Whether a loop is entered has no bearing on what it computes.
    for each in &mut outcome.loops {
        each.repeats = terms.restrict(each.repeats, terms.args(each.name)[1]);
    }
    let mut flow = Flow {
        shader,
        terms: &terms,
        outcome: &outcome,
        taints: FxHashMap::default(),
        held: FxHashMap::default(),
    };
    let found = flow.settle();
    terms.check_steps()?;
    Ok(found)
}

struct Flow<'a> {
    shader: &'a Shader,
    terms: &'a Terms,
    outcome: &'a Outcome,
    taints: FxHashMap<Term, Taint>,
    /// What a member of a memory may hold.
    held: FxHashMap<(MemoryId, usize), Taint>,
}

impl Flow<'_> {
    fn settle(&mut self) -> Dependences {
        let (terms, outcome) = (self.terms, self.outcome);
        let all = outcome.closure(terms, outcome.roots());
        let found = all.iter().filter(|&&term| terms.form(term) == Form::Found);
        let used_atomics: FxHashSet<Term> = found.map(|&term| terms.args(term)[0]).collect();
        loop {
            let before = (self.taints.clone(), self.held.clone());
            for &term in &all {
                self.taints.insert(term, self.follow(term));
            }
            let mut bindings = FxHashMap::default();
            for (&memory, &state) in &outcome.memories {
                let found = self.stores(memory, state, &used_atomics);
                if let (MemoryId::Bound(binding), Some(found)) = (memory, found) {
                    bindings.insert(binding as usize, found);
                }
            }
            if (&before.0, &before.1) == (&self.taints, &self.held) {
                let shown = self
                    .of(&outcome.outputs)
                    .max(self.steering(outcome.survives));
                let outputs = (shown != Taint::None).then_some(Dependence {
                    control: shown == Taint::Control,
                    value: shown == Taint::Data,
                    ..Dependence::default()
                });
                return Dependences { bindings, outputs };
            }
        }
    }

    fn of(&self, terms: &[Term]) -> Taint {
        let known = terms.iter().filter_map(|term| self.taints.get(term));
        known.copied().max().unwrap_or_default()
    }

    fn steering(&self, condition: Term) -> Taint {
        self.of(&[condition]).min(Taint::Control)
    }

    /// A term's taint, from those of its arguments.
    fn follow(&self, term: Term) -> Taint {
        let args = self.terms.args(term);
        match self.terms.form(term) {
            Form::Found => Taint::Data,
            Form::Choice => self.of(&args[1..]).max(self.steering(args[0])),
            Form::Carried => (self.outcome.carried(term))
                .map_or(Taint::None, |(values, within)| {
                    self.of(&values).max(self.steering(within.repeats))
                }),
            Form::Word(memory, _) | Form::Texel(memory, _) => {
                let held = self.held.get(&(memory, self.member(memory, args[2]).0));
                self.of(&args[2..]).max(held.copied().unwrap_or_default())
            }
            _ => self.of(args),
        }
    }

    /// The member of a buffer that `address` is in, and whether that is its last.
    fn member(&self, memory: MemoryId, address: Term) -> (usize, bool) {
        if let MemoryId::Bound(binding) = memory
            && let Type::Struct(members) = &self.shader.bindings[binding as usize].ty
            && let Some(offset) = self.outcome.offsets.get(&(memory, address))
            && let Some(index) = members.iter().rposition(|member| member.offset <= *offset)
        {
            return (index, index + 1 == members.len());
        }
        (0, true)
    }

    /// Goes back through every store that leads to `last`, a state of `memory`.
    fn stores(
        &mut self,
        memory: MemoryId,
        last: Term,
        used_atomics: &FxHashSet<Term>,
    ) -> Option<Dependence> {
        let (terms, mut found) = (self.terms, Dependence::default());
        let (mut open, mut seen) = (vec![last], FxHashSet::default());
        let (mut steered, mut written) = (Taint::None, Vec::new());
        while let Some(state) = open.pop() {
            let args = terms.args(state);
            let (address, values) = match terms.form(state) {
                _ if !seen.insert(state) => continue,
                Form::StoreWord(..) => args[2..].split_at(1),
                Form::StoreTexel(_) | Form::Atomic(..) => args[2..].split_at(3),
                form => {
                    let (earlier, condition) = match self.outcome.carried(state) {
                        Some((both, within)) => (both, within.repeats),
                        None if form == Form::Choice => ([args[1], args[2]], args[0]),
                        None => continue,
                    };
                    steered = steered.max(self.steering(condition));
                    open.extend(earlier);
                    continue;
                }
            };
            open.push(args[0]);
            // An exchange leaves the value of whichever invocation came last.
            let is_contested = matches!(terms.form(state), Form::Atomic(_, None, _))
                && used_atomics.contains(&state);
            let value = if is_contested {
                Taint::Data
            } else {
                self.of(values)
            };
            let (place, (member, is_last)) = (self.of(address), self.member(memory, address[0]));
            written.push((member, place.max(value)));
            // A texture is no list, so a texel's place counts as its value does.
            let mut content = place.max(value);
            if self.outcome.offsets.contains_key(&(memory, address[0])) {
                // Tickets that are stored as they come are a list in any order too.
                let is_indexed = terms.as_number(address[0]).is_none();
                let is_list = place != Taint::None || (value == Taint::Data && is_indexed);
                found.head |= is_list && !is_last;
                found.tail |= is_list && is_last;
                content = value;
            }
            found.value |= content == Taint::Data;
            found.control |= content == Taint::Control;
        }
        for (member, taint) in written {
            let held = self.held.entry((memory, member)).or_default();
            *held = taint.max(steered).max(*held);
        }
        found.control |= steered != Taint::None;
        (found != Dependence::default()).then_some(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the order bears on where `items` are stored, on what is, and on whether it is.
    fn of_list(body: &str) -> [bool; 3] {
        let text = format!(
            "struct List {{ count: atomic<u32>, first: u32, items: array<u32> }}
            @group(0) @binding(0) var<storage, read_write> list: List;
            var<workgroup> handed: u32;
            fn take(slot: ptr<function, u32>) {{ *slot = atomicAdd(&list.count, 1u); }}
            @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {{
                var slot: u32; take(&slot); {body}
            }}"
        );
        let found = dependences(&super::super::compiled(&text)[0]).unwrap();
        let found = found.bindings.get(&0).copied().unwrap_or_default();
        [found.tail, found.value, found.control]
    }

    #[test]
    fn the_order_is_followed_into_addresses_values_and_branches() {
        let share = "if i == 0u { handed = slot; } workgroupBarrier();";
        let count = "for (var n = 0u; n < list.first; n++)";
        for (body, expected) in [
            ("list.items[slot] = i;", [true, false, false]),
            ("list.items[slot - 1u] = i;", [true, false, false]),
            ("list.items[i] = slot;", [true, true, false]),
            (
                "list.first = slot; list.items[i] = i;",
                [false, true, false],
            ),
            (
                "if slot > 3u { return; } list.items[slot] = i;",
                [true, false, true],
            ),
            (
                "list.items[i] = u32(slot == 7u) + 5u;",
                [false, false, true],
            ),
            (
                &format!("{share} list.items[handed + i] = i;"),
                [true, false, false],
            ),
            (
                &format!("if slot == 7u {{ {count} {{ list.items[n] = i; }} }}"),
                [false, false, true],
            ),
            (
                &format!("var at = 0u; {count} {{ list.items[at] = i; at = slot; }}"),
                [true, false, false],
            ),
        ] {
            assert_eq!(of_list(body), expected, "{body}");
        }
    }

    #[test]
    fn an_atomic_whose_result_is_unused_decides_nothing() {
        for body in [
            "list.items[i] = i;",
            "list.items[subgroupExclusiveAdd(i)] = i;",
            "atomicExchange(&list.count, i); list.items[i] = i;",
        ] {
            assert_eq!(of_list(body), [false; 3], "{body}");
        }
    }
}
