//! The side conditions on barriers: what each orders, and that a whole workgroup comes to it.

use rustc_hash::FxHashSet;

use super::Attempt;
use super::problem::{PORT, UPSTREAM};
use crate::code::op::Op;
use crate::code::{BuiltIn, Fences, Slot};
use crate::symbolic::{Form, Input, MemoryId, Outcome, Term, Terms};

/// Whether a barrier orders one class of memory.
type Class = fn(Fences) -> bool;

/// For each memory that needs an order, the class that gives it upstream and the one in the port.
fn classes(attempt: &Attempt<'_>, live: &FxHashSet<Term>) -> Vec<[Class; 2]> {
    let [workgroup, buffers, images]: [Class; 3] =
        [|it| it.workgroup, |it| it.buffers, |it| it.images];
    let is_read = |memory| {
        live.iter().any(|&term| match attempt.terms.form(term) {
            Form::Texel(read, _) | Form::Word(read, _) | Form::Atomic(read, ..) => read == memory,
            _ => false,
        })
    };
    let class = |&memory: &MemoryId| {
        let MemoryId::Bound(id) = memory else {
            return Some([workgroup; 2]);
        };
        match attempt.problem.memories.get(id as usize) {
            Some(own) if own.ty.texture().is_some() => is_read(memory).then_some([images; 2]),
            Some(own) if !own.images.is_empty() => is_read(memory).then_some([images, buffers]),
            _ => Some([buffers; 2]),
        }
    };
    let written = attempt.outcomes[UPSTREAM].memories.keys();
    written.filter_map(class).collect()
}

/// The condition on which a barrier of `class` sets the clock to `clock`.
fn reached(terms: &mut Terms, outcome: &Outcome, clock: Term, class: Class) -> Term {
    let barriers = outcome.barriers.iter();
    let own = barriers.filter(|own| own.clock == clock && class(own.fences));
    own.fold(Term::FALSE, |any, own| terms.or(any, own.path))
}

/// The clock of a barrier at which, on some path, the port orders less than upstream.
pub(super) fn weaker(attempt: &mut Attempt<'_>, live: &FxHashSet<Term>) -> Option<Term> {
    let classes = classes(attempt, live);
    let (terms, [theirs, ours]) = (&mut attempt.terms, &attempt.outcomes);
    let clocks = theirs.barriers.iter().map(|it| it.clock);
    clocks.filter(|clock| live.contains(clock)).find(|&clock| {
        classes.iter().any(|class| {
            let needed = reached(terms, theirs, clock, class[UPSTREAM]);
            let [any, ordered] =
                [|_| true, class[PORT]].map(|class: Class| reached(terms, ours, clock, class));
            let unordered = if ordered == Term::FALSE {
                Term::TRUE
            } else {
                terms.and_not(any, ordered)
            };
            terms.and(needed, unordered) != Term::FALSE
        })
    })
}

/// The tests on the way to the barriers at which a side waits.
fn tests_before(terms: &Terms, outcome: &Outcome) -> FxHashSet<Term> {
    let waiting = outcome.barriers.iter().filter(|barrier| barrier.waits);
    waiting
        .flat_map(|barrier| terms.tests(barrier.path))
        .collect()
}

/// A test that can split a workgroup, on the way to a barrier of the port's and to none of
/// upstream's. A fence may stand in such a branch, and WGSL has only barriers to put in its place.
pub(super) fn divergent(attempt: &mut Attempt<'_>, _: &FxHashSet<Term>) -> Option<Term> {
    use BuiltIn::{GroupId, Groups, SubgroupSize, Subgroups};
    let (terms, outcomes) = (&attempt.terms, &attempt.outcomes);
    let varies = |term: Term| match terms.form(term) {
        Form::Input(Input::Wire { slot, .. }) => !matches!(
            slot,
            Slot::BuiltIn(GroupId | Groups | SubgroupSize | Subgroups)
        ),
        form => matches!(form, Form::Found | Form::Subgroup(..)),
    };
    let [theirs, ours] = outcomes
        .each_ref()
        .map(|outcome| tests_before(terms, outcome));
    let splits = |&test: &Term| {
        outcomes[PORT]
            .closure(terms, [test])
            .into_iter()
            .any(varies)
    };
    ours.difference(&theirs).copied().filter(splits).min()
}

/// Upstream is defined only if the tests on the way to its barriers are the same in every
/// invocation. A vote must be made of those.
pub(super) fn unfounded_vote(attempt: &mut Attempt<'_>, _: &FxHashSet<Term>) -> Option<Term> {
    let (terms, [theirs, ours]) = (&attempt.terms, &attempt.outcomes);
    let tests = tests_before(terms, theirs);
    // A selector is tested for being equal to each case.
    let is_selector = |vote| {
        let mut compared = tests
            .iter()
            .filter_map(|&test| terms.operands(test, Op::Equal));
        compared.any(|args| args.contains(&vote))
    };
    let is_founded = |vote| match terms.test(vote) {
        Some(_) => {
            (terms.tests(vote).iter()).all(|&test| tests.contains(&test) || terms.is_uniform(test))
        }
        None => terms.is_uniform(vote) || is_selector(vote),
    };
    ours.votes.iter().copied().find(|&vote| !is_founded(vote))
}
