//! Compares what the two sides' barriers order. Counting barriers would fail a port that merges,
//! hoists or adds some, so each side runs a workgroup under a race detector, and the port may leave
//! no more unordered than upstream does.

use itertools::Itertools;
use shaderport_ir::code::{Modelled, Site};
use shaderport_ir::replay::inputs::Inputs;
use shaderport_ir::replay::races::{Dispatch, Location, Race, Races};
use shaderport_ir::replay::{Arithmetic, Grid, Run, Unit};

/// A race of the port's that upstream does not have.
pub(super) struct Unordered {
    pub race: Race,
    /// The barrier that upstream comes to next, if it has one.
    pub barrier: Option<Site>,
}

/// The workgroups of a dispatch are compared with each other until so many steps are spent.
const DISPATCH_STEPS: u64 = 10_000_000;

fn workgroups(inputs: &Inputs<'_>) -> Modelled<u32> {
    let grid = Grid::of(inputs).ok_or("a draw as a dispatch")?;
    Ok(grid.by_workgroups().jobs())
}

fn watch(inputs: &Inputs<'_>, group: u32, steps: &mut u64) -> Modelled<Races> {
    let mut run = Run::new(inputs, Arithmetic::Exact);
    run.races = Some(Races::default());
    let ran = run.run(&Unit::Jobs(vec![group]));
    *steps += run.steps;
    ran.map(|()| run.races.unwrap_or_default())
}

/// A word that one of the port's workgroups writes and another uses, unless upstream has such a word too.
pub(super) fn across_workgroups(inputs: &[Inputs<'_>; 2]) -> Modelled<Option<Unordered>> {
    let first_race = |inputs: &Inputs<'_>| -> Modelled<Option<Race>> {
        let (mut dispatch, mut steps) = (Dispatch::default(), 0);
        for group in 0..workgroups(inputs)? {
            let race = dispatch.add(&watch(inputs, group, &mut steps)?);
            if race.is_some() || steps > DISPATCH_STEPS {
                return Ok(race);
            }
        }
        Ok(None)
    };
    Ok(match first_race(&inputs[1])? {
        Some(race) if first_race(&inputs[0])?.is_none() => Some(Unordered {
            race,
            barrier: None,
        }),
        _ => None,
    })
}

/// Runs the workgroup at `share` of the way through the dispatch, and adds the work to `steps`.
pub(super) fn compare(
    inputs: &[Inputs<'_>; 2],
    share: f64,
    steps: &mut u64,
) -> Modelled<Option<Unordered>> {
    let mut races = |inputs: &Inputs<'_>| {
        let group = (share * f64::from(workgroups(inputs)? - 1)).round() as u32;
        watch(inputs, group, steps)
    };
    let (upstream, port) = (races(&inputs[0])?, races(&inputs[1])?);
    for is_shared in [true, false] {
        for counts_wrong_kinds in [false, true] {
            let of_this_sort = |races: &Races| -> Vec<Race> {
                let sort = races.found.iter().filter(|race| {
                    matches!(race.location, Location::Workgroup(_)) == is_shared
                        && (counts_wrong_kinds || !race.has_barrier())
                });
                sort.unique_by(|race| race.location).copied().collect()
            };
            let (theirs, ours) = (of_this_sort(&upstream), of_this_sort(&port));
            // A port may keep an image in a buffer, with a word for each channel.
            let weight = |races: &[Race]| -> usize {
                let words = |race: &Race| match race.location {
                    Location::Image(_) => 4,
                    _ => 1,
                };
                races.iter().map(words).sum()
            };
            if weight(&ours) > weight(&theirs) {
                let is_new =
                    |race: &&Race| theirs.iter().all(|known| known.location != race.location);
                let race = *ours.iter().find(is_new).unwrap_or(&ours[0]);
                let next = upstream.barriers.get(race.earlier.phase);
                let barrier = next.or(upstream.barriers.last()).copied();
                return Ok(Some(Unordered { race, barrier }));
            }
        }
    }
    Ok(None)
}
