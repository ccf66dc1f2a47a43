//! Finds the fault of a port whose code is right, and which declares something at the wrong place.
//!
//! A replay would name the first line that reads the wrong thing. So each declaration is first moved to
//! where upstream has its namesake. If that port is proved, the declarations are the whole fault.

use shaderport_ir::code::{Binding, Override, Site, Slot, Wire};
use shaderport_ir::proof::{self, Bound, Level, PORT, Problem, UPSTREAM};

use crate::job::names::letters;

/// A declaration of the port's, and what is wrong with it.
pub(super) struct Misdeclared {
    pub site: Site,
    pub cause: String,
}

pub(super) fn misdeclared(problem: &Problem<'_>) -> Option<Misdeclared> {
    let upstream = &problem.sides[UPSTREAM];
    let (theirs, mut ours) = (upstream.shader, problem.sides[PORT].shader.clone());
    let mut moved = problem.clone();
    let found = [
        move_bindings(
            (&theirs.bindings, &upstream.bound),
            (&ours.bindings, &mut moved.sides[PORT].bound),
        ),
        move_locations(&theirs.inputs, &mut ours.inputs),
        move_locations(&theirs.outputs, &mut ours.outputs),
        replace_built_in(&theirs.inputs, &mut ours.inputs),
        move_overrides(&theirs.overrides, &mut ours.overrides),
    ];
    let first = found.into_iter().flatten().find(|it| it.site.line > 0)?;
    moved.sides[PORT].shader = &ours;
    (proof::prove(&moved).level != Level::None).then_some(first)
}

fn are_namesakes(theirs: &str, ours: &str) -> bool {
    !theirs.is_empty() && letters(theirs) == letters(ours)
}

fn move_bindings(
    (theirs, their_bound): (&[Binding], &[Bound]),
    (ours, our_bound): (&[Binding], &mut [Bound]),
) -> Option<Misdeclared> {
    let mut first = None;
    for (own, bound) in ours.iter().zip(our_bound) {
        let is_namesake = |(other, its_bound): &(&Binding, &Bound)| {
            std::mem::discriminant(*its_bound) == std::mem::discriminant(bound)
                && (are_namesakes(&other.name, &own.name)
                    || are_namesakes(&other.type_name, &own.type_name))
        };
        let namesakes = Vec::from_iter(theirs.iter().zip(their_bound).filter(is_namesake));
        if let [(_, wanted)] = namesakes[..]
            && wanted != bound
        {
            *bound = wanted.clone();
            first.get_or_insert(Misdeclared {
                site: own.site,
                cause: format!(
                    "`{}` is at binding {}, where upstream has another resource",
                    own.name, own.binding
                ),
            });
        }
    }
    first
}

fn move_locations(theirs: &[Wire], ours: &mut [Wire]) -> Option<Misdeclared> {
    let mut first = None;
    for own in ours {
        let namesakes = theirs
            .iter()
            .filter(|it| are_namesakes(&it.name, &own.name));
        let mut slots = Vec::from_iter(namesakes.map(|it| it.slot));
        slots.dedup();
        if let (&[Slot::Location(wanted)], Slot::Location(location)) = (&slots[..], own.slot)
            && wanted != location
        {
            own.slot = Slot::Location(wanted);
            first.get_or_insert(Misdeclared {
                site: own.site,
                cause: format!(
                    "`{}` is at location {location}, and upstream has it at {wanted}",
                    own.name
                ),
            });
        }
    }
    first
}

/// Built-ins have other names in each language, so the one that only the port has stands for the one that it lacks.
fn replace_built_in(theirs: &[Wire], ours: &mut [Wire]) -> Option<Misdeclared> {
    let lacking = |of: &[Wire], other: &[Wire]| {
        let mut built_ins = of.iter().filter(|it| matches!(it.slot, Slot::BuiltIn(_)));
        (built_ins.find(|own| other.iter().all(|it| it.slot != own.slot))).cloned()
    };
    let (wanted, own) = (lacking(theirs, ours)?, lacking(ours, theirs)?);
    let wires = ours.iter_mut().filter(|it| it.slot == own.slot);
    wires.for_each(|wire| wire.slot = wanted.slot);
    Some(Misdeclared {
        site: own.site,
        cause: format!(
            "`{}` is another built-in than upstream's `{}`",
            own.name, wanted.name
        ),
    })
}

fn move_overrides(theirs: &[Override], ours: &mut [Override]) -> Option<Misdeclared> {
    let mut first = None;
    for own in ours {
        let namesake = theirs.iter().find(|it| are_namesakes(&it.name, &own.name));
        if let Some((wanted, id)) = namesake.and_then(|it| it.id).zip(own.id)
            && wanted != id
        {
            own.id = Some(wanted);
            first.get_or_insert(Misdeclared {
                site: own.site,
                cause: format!(
                    "`{}` has the id {id}, and upstream's has {wanted}",
                    own.name
                ),
            });
        }
    }
    first
}
