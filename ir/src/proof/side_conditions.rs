//! What must hold beside equal terms: the two interfaces, and what a compiler or other invocations see.

use rustc_hash::{FxHashMap, FxHashSet};

use super::problem::{Bound, PORT, Problem, UPSTREAM};
use super::{Attempt, Obstacle, barriers};
use crate::code::op::Op;
use crate::code::{Binding, BuiltIn, Site, Slot, Stage, Wire};
use crate::symbolic::{ABSENT, Algebra, Fingerprint, Form, MemoryId, Outcome, Term, Terms};

/// How the two declare themselves differently, in a way that matters whatever they compute.
pub(super) fn interface(problem: &Problem<'_>) -> Option<String> {
    let [theirs, ours] = problem.sides.each_ref().map(|side| side.shader);
    if theirs.stage == Stage::Compute && theirs.workgroup != ours.workgroup {
        let [theirs, ours] =
            [theirs, ours].map(|shader| shader.workgroup.map(|side| side.to_string()).join("x"));
        return Some(format!(
            "upstream's workgroup is {theirs}, and the port's is {ours}"
        ));
    }
    (0..problem.memories.len()).find_map(|memory| {
        let declared = &problem.memories[memory];
        let theirs = declared.ty.texture()?;
        let mut ours = problem
            .bindings(PORT, memory)
            .filter_map(|binding| binding.ty.texture());
        let name = &declared.name;
        ours.find_map(
            |ours| match (ours.format, declared.stored.or(declared.format)) {
                _ if (theirs.dimension, theirs.kind, theirs.is_multisampled)
                    != (ours.dimension, ours.kind, ours.is_multisampled) =>
                {
                    Some(format!("`{name}` is another type of texture in the port"))
                }
                (Some(own), Some(format)) if own != format => Some(format!(
                    "`{name}` must be {format}, and is {own} in the port"
                )),
                _ => None,
            },
        )
    })
}

fn describe(wire: &Wire) -> String {
    match wire.slot {
        Slot::Location(location) if wire.name.is_empty() => format!("location {location}"),
        _ => format!("`{}`", wire.name),
    }
}

/// For each output that the port must write, what it must be and what it is.
pub(super) fn outputs(
    problem: &Problem<'_>,
    terms: &mut Terms,
    [upstream, port]: &[Outcome; 2],
) -> Result<Vec<[Term; 2]>, Obstacle> {
    let [theirs, ours] = problem.sides.each_ref().map(|side| &side.shader.outputs);
    // The wire of the same sort as `of`, at this slot and component.
    let twin = |wires: &[Wire], of: &Wire, slot: Slot, component: u32| {
        let wanted = (slot, component, of.kind.is_float());
        (wires.iter()).position(|wire| (wire.slot, wire.component, wire.kind.is_float()) == wanted)
    };
    let mut built_in = ours
        .iter()
        .filter(|wire| matches!(wire.slot, Slot::BuiltIn(_)));
    if let Some(extra) = built_in.find(|it| twin(theirs, it, it.slot, it.component).is_none()) {
        return Err(Obstacle {
            cause: format!("only the port writes {}", describe(extra)),
            has_unpaired_built_in: true,
            ..Obstacle::default()
        });
    }
    let mut pairs = Vec::new();
    for (index, wire) in theirs.iter().enumerate() {
        if problem.ignored.contains(&(wire.slot, wire.component)) {
            continue;
        }
        // A vertex shader declares these whether it writes them or not, and WebGPU's points have no size.
        let is_idle = match wire.slot {
            Slot::BuiltIn(BuiltIn::PointSize) => true,
            Slot::BuiltIn(BuiltIn::Depth | BuiltIn::SampleMask) => false,
            _ => {
                upstream.outputs[index] == Term::FALSE
                    && problem.sides[UPSTREAM].shader.stage == Stage::Vertex
            }
        };
        let plain = [(wire.slot, None)];
        let copies = problem.copies.get(&wire.slot);
        for (slot, conversion) in copies.map_or(&plain[..], |copies| copies) {
            let mut expected = upstream.outputs[index];
            if let Some(conversion) = conversion {
                let texel = std::array::from_fn(|at| {
                    let channel = twin(theirs, wire, wire.slot, at as u32);
                    channel.map_or(ABSENT[at], |index| upstream.outputs[index])
                });
                expected = (conversion.apply)(terms, texel)[wire.component as usize % 4];
            }
            match twin(ours, wire, *slot, wire.component) {
                Some(own) => pairs.push([expected, port.outputs[own]]),
                None if is_idle => {}
                None => {
                    // After an early test, the shader's own depth has no effect.
                    let is_unused = wire.slot == Slot::BuiltIn(BuiltIn::Depth)
                        && problem.sides[UPSTREAM].shader.tests_early;
                    return Err(Obstacle {
                        cause: format!("the port does not write {}", describe(wire)),
                        has_unpaired_built_in: matches!(wire.slot, Slot::BuiltIn(_)) && !is_unused,
                        ..Obstacle::default()
                    });
                }
            }
        }
    }
    Ok(pairs)
}

/// Gives the term at which a condition fails, from all the terms that upstream's results rest on.
type Condition = fn(&mut Attempt<'_>, &FxHashSet<Term>) -> Option<Term>;

/// Each with what is wrong if it fails.
const CONDITIONS: [(Condition, &str); 7] = [
    (
        lost_precise,
        "upstream's result is `precise`, and a compiler may fuse or regroup the port's",
    ),
    (
        barriers::weaker,
        "the port's barrier does not order all the memory that upstream's does",
    ),
    (
        barriers::divergent,
        "the port waits at a barrier that part of its workgroup may never come to",
    ),
    (
        divergent_derivative,
        "the port takes a derivative in a branch or a loop that upstream takes it outside of",
    ),
    (
        barriers::unfounded_vote,
        "the port takes a value for the same in its whole workgroup, and no barrier of upstream's needs that",
    ),
    (
        cancelled_divisor,
        "the port divides by a value that may be zero, where upstream does not",
    ),
    (
        unguarded_index,
        "the port's index may leave its array where upstream's does not",
    ),
];

/// `live` is all that upstream's results rest on.
pub(super) fn beyond_terms(attempt: &mut Attempt<'_>, live: &[Term]) -> Option<Obstacle> {
    let live = FxHashSet::from_iter(live.iter().copied());
    for (condition, cause) in CONDITIONS {
        if let Some(term) = condition(attempt, &live) {
            let sites = [UPSTREAM, PORT].map(|side| attempt.site(side, [term]));
            return Some(Obstacle::at(cause, sites));
        }
    }

    let cause = declarations(attempt)?;
    Some(Obstacle::at(&cause, [Site::default(); 2]))
}

fn lost_precise(attempt: &mut Attempt<'_>, live: &FxHashSet<Term>) -> Option<Term> {
    let [theirs, ours] = &attempt.outcomes;
    let lost = theirs.precise.difference(&ours.precise);
    lost.filter(|term| live.contains(term)).min().copied()
}

/// Real algebra takes `x * y / y` for `x`, which it is not where `y` is zero. So a divisor of the
/// port's must still be one in the results, or be one of upstream's on the same path.
fn cancelled_divisor(attempt: &mut Attempt<'_>, live: &FxHashSet<Term>) -> Option<Term> {
    // A convention's divisors are there to be cancelled.
    if attempt.terms.algebra == Algebra::Exact || attempt.problem.has_conventions() {
        return None;
    }
    let (terms, [theirs, ours]) = (&mut attempt.terms, &attempt.outcomes);
    let results = ours.closure(terms, ours.roots());
    let kept = (results.iter().chain(live))
        .filter_map(|&term| Some([terms.operands(term, Op::Divide)?[1], Term::TRUE]));
    let mut allowed = FxHashMap::<Fingerprint, Term>::default();
    for [divisor, path] in [&Vec::from_iter(kept)[..], &theirs.divisors].concat() {
        for factor in terms.vanishing_factors(divisor) {
            let known = allowed.entry(factor).or_insert(Term::FALSE);
            *known = terms.or(*known, path);
        }
    }
    let cancelled = ours.divisors.iter().find(|&&[divisor, path]| {
        let mut factors = terms.vanishing_factors(divisor).into_iter();
        !factors.all(|factor| (allowed.get(&factor)).is_some_and(|&on| terms.implies(path, on)))
    });
    cancelled.map(|it| it[0])
}

/// A derivative needs its whole quad, so the port must take it wherever upstream does.
fn divergent_derivative(attempt: &mut Attempt<'_>, live: &FxHashSet<Term>) -> Option<Term> {
    let Attempt {
        terms, outcomes, ..
    } = attempt;
    // The port may have spelled one otherwise, and then any of those that upstream lacks may be its twin.
    let mut respelled = outcomes[PORT]
        .derivatives
        .iter()
        .filter(|it| !live.contains(&it[0]));
    let are_respelled_uniform = respelled.all(|it| terms.is_uniform(it[1]));
    let [theirs, ours] = outcomes.each_ref().map(|outcome| {
        let mut own = outcome.derivatives.clone();
        own.retain(|[derivative, _]| live.contains(derivative));
        own.sort_unstable();
        own.dedup();
        own
    });
    theirs.chunk_by(|a, b| a[0] == b[0]).find_map(|theirs| {
        let derivative = theirs[0][0];
        let ours = &ours[ours.partition_point(|it| it[0] < derivative)
            ..ours.partition_point(|it| it[0] <= derivative)];
        let mut covers = |ours: &[Term; 2], theirs: &[Term; 2]| {
            terms.is_uniform(ours[1]) || terms.implies(theirs[1], ours[1])
        };
        let holds = theirs
            .iter()
            .all(|theirs| ours.iter().any(|ours| covers(ours, theirs)))
            && ours
                .iter()
                .all(|ours| theirs.iter().any(|theirs| covers(ours, theirs)));
        let holds = holds || (ours.is_empty() && are_respelled_uniform);
        (!holds).then_some(derivative)
    })
}

/// A run clamps an index, but WGSL need not. So the port may rely on that only where upstream is undefined.
fn unguarded_index(attempt: &mut Attempt<'_>, _: &FxHashSet<Term>) -> Option<Term> {
    let (terms, [theirs, ours]) = (&attempt.terms, &attempt.outcomes);
    let mut own = ours.clamped.difference(&theirs.clamped).copied();
    own.find(|index| terms.as_number(*index).is_some() || theirs.sites.contains_key(index))
}

/// What the declarations change in a shader that does what this one does.
fn declarations(attempt: &Attempt<'_>) -> Option<String> {
    let (problem, upstream) = (attempt.problem, &attempt.outcomes[UPSTREAM]);
    let [theirs, ours] = problem.sides.each_ref().map(|side| side.shader);
    let has = |wires: &[Wire], name| wires.iter().any(|wire| wire.slot == Slot::BuiltIn(name));
    let shows_order = !upstream.memories.is_empty()
        || upstream.survives != Term::TRUE
        || has(&theirs.outputs, BuiltIn::Depth);
    if theirs.tests_early != ours.tests_early && shows_order {
        return Some("only one side tests depth before its shader runs".into());
    }
    if theirs.has_subgroup_barrier {
        return Some("the proof does not cover subgroup barriers".into());
    }
    for (index, own) in ours.overrides.iter().enumerate() {
        let twin = problem
            .open_override(PORT, index)
            .map(|twin| &theirs.overrides[twin]);
        let is_alike = |twin: &&crate::code::Override| {
            twin.kind == own.kind
                && (twin.value == own.value || crate::symbolic::are_near(twin.value, own.value))
        };
        if twin.is_some_and(|twin| !is_alike(&twin)) {
            return Some(format!(
                "`{}` has another type or default in the port",
                own.name
            ));
        }
    }
    let is_coherent = |side, memory| {
        problem
            .bindings(side, memory)
            .any(|binding: &Binding| binding.is_coherent)
    };
    upstream.memories.keys().find_map(|&id| {
        let MemoryId::Bound(memory) = id else {
            return None;
        };
        let reads = |term: &Term| matches!(attempt.terms.form(*term), Form::Word(read, _) | Form::Texel(read, _) if read == id);
        let is_lost = is_coherent(UPSTREAM, memory as usize) && !is_coherent(PORT, memory as usize);
        (is_lost && upstream.sites.keys().any(reads))
            .then(|| format!("`{}` is `coherent` upstream, and the port has no atomics for it", problem.memories[memory as usize].name))
    })
}

/// What the host must do, or leave undone, for the proof to hold.
pub(super) fn premises(attempt: &Attempt<'_>) -> Vec<String> {
    let (problem, mut premises) = (attempt.problem, Vec::new());
    let upstream = problem.sides[UPSTREAM].shader;
    for (index, own) in upstream.overrides.iter().enumerate() {
        if problem.open_override(UPSTREAM, index).is_none() {
            premises.push(format!(
                "`{}`, which gives a size, stays {}",
                own.name, own.value
            ));
        }
    }
    if !attempt.outcomes[PORT].votes.is_empty() {
        premises.push(
            "the conditions around upstream's barriers are the same for a whole workgroup".into(),
        );
    }
    let mut outputs = upstream
        .outputs
        .iter()
        .zip(&attempt.outcomes[UPSTREAM].outputs);
    if outputs
        .any(|(wire, &size)| wire.slot == Slot::BuiltIn(BuiltIn::PointSize) && size > Term::TRUE)
    {
        premises.push("no points are drawn".into());
    }
    // One of the port's samplers may stand for several of upstream's, and the reverse.
    let port = &problem.sides[PORT];
    let pairs = &attempt.outcomes[PORT].sampled;
    for &[texture, sampler] in pairs {
        let has_several = |side: &super::Side<'_>| {
            side.bound
                .iter()
                .filter(|it| **it == port.bound[sampler])
                .count()
                > 1
        };
        let is_open = matches!(port.bound[sampler], Bound::Sampler(id) if problem.samplers[id].is_none())
            && problem.sides.iter().any(has_several);
        let is_shared = pairs
            .iter()
            .any(|other| (other[0] == texture) != (other[1] == sampler));
        let [texture, sampler] =
            [texture, sampler].map(|binding| &port.shader.bindings[binding].name);
        premises.extend(
            (is_open && is_shared)
                .then(|| format!("`{sampler}` reads `{texture}` as upstream's sampler does")),
        );
    }
    premises
}
