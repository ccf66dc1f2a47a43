//! Looks for an input on which two shaders differ, on the CPU.
//!
//! Each trial replays both sides in one [`World`]. The next world is the same but for one input,
//! which is set so that a branch goes the other way, or so that a value near the terms that differ
//! becomes one of their constants or an edge of its type. Everything follows from a fixed seed.

mod judge;
mod nudge;
mod whole;
mod world;

use rustc_hash::FxHashSet;

pub use judge::Mismatch;
use judge::Trial;
use nudge::Record;
pub use world::{TARGET, World};

use super::Obstacle;
use super::problem::{Leaf, PORT, Problem, UPSTREAM};
use crate::analysis::order::Dependence;
use crate::code::op::{Kind, Op};
use crate::code::{Control, Instruction, Site};
use crate::replay::graph::{NodeId, What};
use crate::replay::inputs::Cell;
use crate::replay::races::{Race, Races};
use crate::replay::{Arithmetic, TOO_LONG};
use crate::scramble;

const STEPS: u64 = 12_000_000;
const MOST_TRIALS: u64 = 3000;
/// The trials after the first witness, which look for faults in code that it does not run.
const FURTHER_TRIALS: u64 = 150;
/// The first worlds are drawn whole.
const DRAWN_TRIALS: u64 = 24;
/// A run is given up after this many steps, as a drawn bound may make a loop very long.
const STEPS_PER_RUN: u64 = 2_000_000;
/// A port that takes this many times upstream's steps, and does not end, never will.
const RUNAWAY: u64 = 200;
const FLOAT_EDGES: [f64; 14] = [
    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.5, -9.0, 1e-7, 1e-3, 300.0, -300.0, 7e4, 1e6,
];
const INTEGER_EDGES: [f64; 14] = [
    0.0,
    1.0,
    2.0,
    -1.0,
    -9.0,
    31.0,
    32.0,
    255.0,
    256.0,
    300.0,
    65536.0,
    2147483647.0,
    -2147483648.0,
    -3e8,
];
const NON_FINITE: [f64; 3] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];

pub struct Searched {
    /// Each after the first runs a place where the terms differ that none before it did.
    pub witnesses: Vec<Witness>,
    /// Of the obstacle's places, those that ran in no trial on which upstream is defined.
    pub unreached: Vec<[Site; 2]>,
    /// The port's lines that ran in a trial on which upstream is defined.
    pub reached: FxHashSet<Site>,
    pub trials: u64,
    /// Two invocations differed, and it is not known whether their whole dispatches do.
    pub has_doubt: bool,
}

/// An input on which the two were replayed and differ.
pub struct Witness {
    pub world: World,
    pub finding: Finding,
    /// The further cells that differ on it, which other faults may have spoilt.
    pub others: Vec<Mismatch>,
    /// The inputs that the difference comes from, with their values, the nearest first.
    pub inputs: Vec<(Leaf, f64)>,
    /// The port's lines that were aimed at, and that it runs.
    places: FxHashSet<Site>,
}

#[derive(Clone, Copy)]
pub enum Finding {
    Mismatch(Mismatch),
    /// Of the port, where upstream has none.
    Race(Race),
    /// Two workgroups write this cell, upstream with atomics and the port with none.
    LostUpdate(Cell),
    /// Upstream ends, and the port runs on.
    Endless,
}

struct Random(u64);

impl Random {
    fn below(&mut self, count: usize) -> usize {
        self.0 += 1;
        (scramble(self.0) % count as u64) as usize
    }

    fn toss(&mut self) -> bool {
        self.below(2) == 0
    }

    fn pick<'a, T>(&mut self, among: &'a [T]) -> Option<&'a T> {
        among.get(self.below(among.len().max(1)))
    }
}

struct Search<'a> {
    problem: &'a Problem<'a>,
    obstacle: &'a Obstacle,
    random: Random,
    steps: u64,
    /// Each side's decisions that were seen, by instruction and outcome.
    seen: FxHashSet<(usize, u32, bool)>,
    /// Each side's lines that ran where upstream is defined.
    reached: [FxHashSet<Site>; 2],
    /// The worlds that showed a new decision.
    corpus: Vec<World>,
    uses_non_finite: bool,
    orders: Option<Vec<Dependence>>,
    /// Two invocations differed, in a dispatch too large to replay.
    has_doubt: bool,
}

/// NaN and the infinities are tried last, and only if `allows_non_finite`.
pub fn search(problem: &Problem<'_>, obstacle: &Obstacle, allows_non_finite: bool) -> Searched {
    let mut search = Search {
        problem,
        obstacle,
        random: Random(0),
        steps: 0,
        seen: FxHashSet::default(),
        reached: Default::default(),
        corpus: Vec::new(),
        uses_non_finite: false,
        orders: whole::orders(problem),
        has_doubt: false,
    };
    let (mut trials, mut next, mut witnesses) = (0, None, Vec::new());
    let mut open = FxHashSet::from_iter(obstacle.places.iter().map(|sites| sites[PORT]));
    let mut last_trial = MOST_TRIALS;
    while trials < last_trial && search.steps < STEPS {
        search.uses_non_finite =
            allows_non_finite && (trials > MOST_TRIALS / 2 || search.steps > STEPS / 2);
        let world = match search.random.below(8) {
            _ if trials < DRAWN_TRIALS && search.steps < STEPS / 4 => None,
            0 => None,
            1 => search.random.pick(&search.corpus).cloned(),
            _ => next,
        };
        let witness;
        (witness, next) = search.trial(world.unwrap_or(World::new(trials)));
        trials += 1;
        if let Some(witness) =
            witness.filter(|it| witnesses.is_empty() || !open.is_disjoint(&it.places))
        {
            open.retain(|site| site.line > 0 && !witness.places.contains(site));
            last_trial = last_trial.min(trials + if open.is_empty() { 0 } else { FURTHER_TRIALS });
            witnesses.push(witness);
        }
    }
    let mut unreached = obstacle.places.clone();
    unreached.retain(|sites| (0..2).any(|side| !search.has_reached(side, sites[side])));
    let [_, reached] = search.reached;
    Searched {
        witnesses,
        unreached,
        reached,
        trials,
        has_doubt: search.has_doubt,
    }
}

impl<'a> Search<'a> {
    /// Gives a witness if the two differ on `world`, and a world to try next.
    fn trial(&mut self, world: World) -> (Option<Witness>, Option<World>) {
        let problem = self.problem;
        let inputs = [UPSTREAM, PORT].map(|side| world.inputs(problem, side));
        let unit = world.unit(problem);
        let trial = Trial {
            problem,
            inputs: &inputs,
            unit: &unit,
            most_steps: STEPS_PER_RUN,
        };
        let mut runs =
            [UPSTREAM, PORT].map(|side| trial.start(side, Arithmetic::Exact).recording(None));
        let mut ends = Vec::new();
        let is_cooperative = inputs.iter().any(|side| side.shader().is_cooperative);
        for run in &mut runs {
            run.races = is_cooperative.then(Races::default);
            ends.push(run.run(&unit));
            self.steps += run.steps + 200;
            if ends[UPSTREAM].is_err() {
                return (None, None);
            }
        }
        let records = [UPSTREAM, PORT].map(|side| {
            let graph = runs[side].graph.take().expect("it was recorded");
            Record::new(problem, side, graph)
        });
        let races = [UPSTREAM, PORT].map(|side| runs[side].races.as_ref()?.found.first().copied());
        let is_short = RUNAWAY * runs[UPSTREAM].steps < STEPS_PER_RUN
            && runs[UPSTREAM].undefined_steering.is_none();
        let mut others = Vec::new();
        let finding = match (&ends[PORT], races) {
            (Err(cause), _) if cause == TOO_LONG && is_short => Some(Finding::Endless),
            (Err(_), _) => return (None, None),
            // What upstream computes in a race is open.
            (_, [Some(_), _]) => None,
            (_, [None, Some(race)]) => Some(Finding::Race(race)),
            _ => {
                let (mismatches, is_defined) = trial.mismatches(runs.each_ref());
                for (side, record) in records.iter().enumerate().filter(|_| is_defined) {
                    self.reached[side].extend(record.graph.sites());
                }
                if !mismatches.is_empty() {
                    let guide = records[UPSTREAM].graph.guide();
                    others =
                        (trial.confirmed(mismatches, &guide, &mut self.steps)).unwrap_or_default();
                }
                let mismatch = (!others.is_empty()).then(|| others.remove(0));
                let mismatch = mismatch.filter(|&it| {
                    let lasts =
                        trial.lasts(it, runs.each_ref(), self.orders.as_deref(), &mut self.steps);
                    self.has_doubt |= lasts.is_none();
                    lasts == Some(true)
                });
                mismatch.map(Finding::Mismatch).or_else(|| {
                    let cell = trial.lost_update(runs.each_ref(), &mut self.steps);
                    cell.map(Finding::LostUpdate)
                })
            }
        };
        let next = Some(self.nudged(&world, &records));
        let Some(finding) = finding else {
            return (None, next);
        };
        let results = runs.each_ref().map(|run| match finding {
            Finding::Mismatch(mismatch) => run.holds(mismatch.cell, mismatch.kind).node,
            _ => 0,
        });
        let ran = records[PORT].graph.sites();
        let witness = Witness {
            world: world.clone(),
            finding,
            others,
            inputs: self.sources(&records, results),
            places: ran.filter(|&site| self.is_aimed_at(PORT, site)).collect(),
        };
        (Some(witness), next)
    }

    /// A barrier leaves no value to tell by, and every trial looks for races.
    fn has_reached(&self, side: usize, site: Site) -> bool {
        let shader = self.problem.sides[side].shader;
        let mut code = shader.code.iter().zip(&shader.sites);
        site.line == 0
            || self.reached[side].contains(&site)
            || code.any(|(it, &own)| {
                own == site && matches!(it, Instruction::Control(Control::Barrier { .. }))
            })
    }

    fn is_aimed_at(&self, side: usize, site: Site) -> bool {
        site.line > 0 && self.obstacle.places.iter().any(|sites| sites[side] == site)
    }

    fn nudged(&mut self, world: &World, records: &[Record<'_>; 2]) -> World {
        let (mut decisions, mut aimed, mut others, known) =
            (Vec::new(), Vec::new(), Vec::new(), self.seen.len());
        for (side, record) in records.iter().enumerate() {
            for id in record.graph.ids().filter(|&id| record.varies[id as usize]) {
                let node = &record.graph[id];
                if node.is_boolean {
                    self.seen
                        .insert((side, node.step.instruction, node.number != 0.0));
                    decisions.push((side, id));
                }
                let operands = record.varying_args(id);
                match self.is_aimed_at(side, node.site) {
                    true => aimed.extend(operands.chain([id]).map(|id| (side, id))),
                    false => others.push((side, id)),
                }
            }
        }
        self.corpus
            .extend((self.seen.len() > known).then(|| world.clone()));
        let mut unseen = decisions.clone();
        unseen.retain(|&(side, id): &(usize, NodeId)| {
            let node = &records[side].graph[id];
            !self
                .seen
                .contains(&(side, node.step.instruction, node.number == 0.0))
        });
        let mut kinds = vec![
            &unseen, &unseen, &aimed, &aimed, &aimed, &decisions, &others,
        ];
        kinds.retain(|nodes| !nodes.is_empty());
        let mut next = world.clone();
        if let Some(nodes) = self.random.pick(&kinds)
            && let Some(&(side, id)) = self.random.pick(nodes)
        {
            let wanted = self.wanted(&records[side], id);
            records[side].solve(id, wanted, &mut next, &mut self.random);
        }
        if !self.uses_non_finite {
            next.keep_finite(self.problem);
        }
        next
    }

    /// A value at which a slip may show.
    fn wanted(&mut self, record: &Record<'_>, id: NodeId) -> f64 {
        let (kind, now) = (record.kind(id), record.graph[id].number);
        let near = self.random.pick(&self.obstacle.numbers).copied();
        let edges = if kind.is_float() {
            &FLOAT_EDGES
        } else {
            &INTEGER_EDGES
        };
        let number = match (self.random.below(8), near) {
            _ if kind == Kind::Bool => 1.0 - now,
            (0, _) if self.uses_non_finite && kind.is_float() => NON_FINITE[self.random.below(3)],
            (0, _) => -now,
            (1 | 2, Some(near)) => near,
            (3, Some(near)) => near + if self.random.toss() { 1.0 } else { -1.0 },
            (4, Some(near)) => near * 1.5,
            _ => edges[self.random.below(edges.len())],
        };
        kind.number(kind.bits(number))
    }

    /// The leaves behind the aimed lines, or else behind the results.
    fn sources(&self, records: &[Record<'_>; 2], results: [NodeId; 2]) -> Vec<(Leaf, f64)> {
        let mut leaves: Vec<(Leaf, f64)> = Vec::new();
        for (side, record) in records.iter().enumerate() {
            let graph = &record.graph;
            let behind = graph.sources(results[side], usize::MAX);
            let counts = |id: &NodeId| {
                behind.contains(id)
                    || matches!(graph[*id].what, What::Branch | What::Op(Op::Select))
            };
            let ids = graph.ids().filter(counts);
            let mut ring: Vec<_> = ids
                .filter(|&id| self.is_aimed_at(side, graph[id].site))
                .collect();
            ring.push(results[side]);
            let mut seen = FxHashSet::default();
            while !ring.is_empty() {
                ring.retain(|&id| record.varies[id as usize] && seen.insert(id));
                for (leaf, id) in ring.iter().filter_map(|&id| Some((record.leaf(id)?, id))) {
                    if leaves.iter().all(|known| known.0 != leaf) {
                        leaves.push((leaf, graph[id].number));
                    }
                }
                ring = ring
                    .iter()
                    .flat_map(|&id| graph.args(id))
                    .copied()
                    .take(1000)
                    .collect();
            }
        }
        leaves
    }
}
