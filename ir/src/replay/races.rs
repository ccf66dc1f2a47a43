//! Finds the accesses of one workgroup that its barriers leave unordered, and those that two workgroups share.

use rustc_hash::{FxHashMap, FxHashSet};

use super::inputs::Cell;
use crate::code::{Fences, Site};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Location {
    Workgroup(u64),
    Buffer(Cell),
    Image(Cell),
}

impl Location {
    fn class(self) -> usize {
        match self {
            Self::Workgroup(_) => 0,
            Self::Buffer(_) => 1,
            Self::Image(_) => 2,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    /// With its value, since writes of one value may come in any order.
    Write(f64),
    /// A read and a write in one. Atomic loads and stores count as plain ones: they tear no value,
    /// but their order still decides the result.
    Atomic,
}

#[derive(Clone, Copy)]
pub struct Touch {
    pub invocation: u32,
    pub access: Access,
    pub site: Site,
    /// How many barriers the workgroup had passed.
    pub phase: usize,
}

/// Two accesses to one location by different invocations, one of them a write.
#[derive(Clone, Copy)]
pub struct Race {
    pub location: Location,
    pub earlier: Touch,
    pub later: Touch,
    /// The two are in different workgroups, which nothing orders.
    pub is_across_workgroups: bool,
}

impl Race {
    /// Whether a barrier lies between the two that does not cover their memory.
    pub fn has_barrier(&self) -> bool {
        self.earlier.phase != self.later.phase
    }
}

#[derive(Default)]
struct History {
    /// The last write, and the last one of another invocation.
    writes: [Option<Touch>; 2],
    /// Apart from the writes, so that one cannot hide a write that the next races with.
    atomics: [Option<Touch>; 2],
    reads: [Option<Touch>; 2],
}

impl History {
    /// A write if it has one. Atomics are left out, since they are how workgroups are meant to share a word.
    fn strongest(&self) -> Option<Touch> {
        self.writes[0].or(self.reads[0])
    }
}

/// What the workgroups so far have done to buffers and images.
#[derive(Default)]
pub struct Dispatch(FxHashMap<Location, Touch>);

impl Dispatch {
    /// Takes in one more workgroup. Gives a race between it and an earlier one, if it has any.
    pub fn add(&mut self, workgroup: &Races) -> Option<Race> {
        let mut found = None;
        for (&location, history) in &workgroup.histories {
            let Some(later) = history.strongest().filter(|_| location.class() > 0) else {
                continue;
            };
            // Two reads, or two writes of one value, may come in any order.
            let earlier = *self.0.entry(location).or_insert(later);
            found = found.or((earlier.access != later.access).then_some(Race {
                location,
                earlier,
                later,
                is_across_workgroups: true,
            }));
        }
        found
    }
}

#[derive(Default)]
pub struct Races {
    /// The first race of either sort on each location, in the order found.
    pub found: Vec<Race>,
    /// Each barrier that the workgroup passed.
    pub barriers: Vec<Site>,
    seen: FxHashSet<(Location, bool)>,
    histories: FxHashMap<Location, History>,
    waiting_at: Site,
    /// By class of memory: the invocations that have written since their last fence.
    unfenced: [FxHashSet<u32>; 3],
    /// By class of memory: writes before this phase are visible to all.
    visible: [usize; 3],
    /// By class of memory: whether it was used since the last barrier.
    used: [bool; 3],
}

impl Races {
    /// `barrier` is its site, if the invocation waits there.
    pub fn fence(&mut self, invocation: u32, fences: Fences, barrier: Option<Site>) {
        self.waiting_at = barrier.unwrap_or(self.waiting_at);
        let classes = [fences.workgroup, fences.buffers, fences.images]
            .into_iter()
            .enumerate();
        for (class, _) in classes.filter(|class| class.1) {
            self.unfenced[class].remove(&invocation);
            // GLSL often has the fence just after the barrier, and means the same.
            if barrier.is_none() && !self.used[class] {
                self.visible[class] = self.barriers.len();
            }
        }
    }

    /// Every invocation has come to a barrier or ended.
    pub fn release(&mut self) {
        self.barriers.push(self.waiting_at);
        self.used = [false; 3];
        for (visible, unfenced) in self.visible.iter_mut().zip(&self.unfenced) {
            if unfenced.is_empty() {
                *visible = self.barriers.len();
            }
        }
    }

    pub fn access(&mut self, invocation: u32, location: Location, access: Access, site: Site) {
        let (class, phase) = (location.class(), self.barriers.len());
        let later = Touch {
            invocation,
            access,
            site,
            phase,
        };
        self.used[class] = true;
        let history = self.histories.entry(location).or_default();
        let writes = history.writes.iter().chain(&history.atomics).flatten();
        let writes =
            writes.filter(|write| write.phase >= self.visible[class] && write.access != access);
        let reads = history.reads.iter().flatten();
        let reads = reads.filter(|read| read.phase == phase && access != Access::Read);
        for &earlier in writes
            .chain(reads)
            .filter(|earlier| earlier.invocation != invocation)
        {
            let race = Race {
                location,
                earlier,
                later,
                is_across_workgroups: false,
            };
            if self.seen.insert((location, race.has_barrier())) {
                self.found.push(race);
            }
        }
        let touches = match access {
            Access::Read => &mut history.reads,
            Access::Write(_) => &mut history.writes,
            Access::Atomic => &mut history.atomics,
        };
        if access != Access::Read {
            self.unfenced[class].insert(invocation);
        }
        if touches[0].is_some_and(|last| last.invocation != invocation) {
            touches[1] = touches[0];
        }
        touches[0] = Some(later);
    }
}
