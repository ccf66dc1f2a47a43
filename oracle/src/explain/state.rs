//! What the replays of one verdict may spend, and what is known of each pass's proof, races and barriers.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use shaderport_manifest::Manifest;

use crate::{Check, CheckKind, Divergence, Outcome, Proof, ProofLevel};

/// For telling rounding from faults. Once half is spent, the GPUs' own values are no longer reproduced.
const EXPLAINING_STEPS: u64 = 400_000_000;
/// What each frame of a target may spend even after that.
pub(super) const STEPS_PER_FRAME: u64 = 500_000;
/// For faults below the tolerance.
const AUDIT_STEPS: u64 = 100_000_000;
pub(super) const AUDIT_STEPS_PER_FRAME: u64 = 120_000;
pub(super) const AUDITED_TEXELS: u64 = 24;
/// For naming lines. One check takes at most a share of what is left.
const LOCATING_STEPS: u64 = 60_000_000;
/// For barriers, beyond the first workgroup of each pass.
const BARRIER_STEPS: u64 = 30_000_000;
const WORKGROUPS: usize = 16;

/// A summary and the lines, if the port has a race of its own. `Err` says why nothing is known.
type Comparison = Result<Option<(String, Divergence)>, String>;

/// Limits on the steps that locating may take.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// Past this, it stops as soon as one line is confirmed at one texel.
    pub plenty: u64,
    /// Past this, it stops with whatever it has.
    pub most: u64,
    /// Only the first line is wanted, so it stops once no other can overtake that.
    pub is_for_first_line: bool,
}

impl Budget {
    pub fn limit(self, has_found: bool) -> u64 {
        if has_found { self.plenty } else { self.most }
    }
}

pub(super) struct Account {
    spent: Cell<u64>,
    limit: u64,
}

impl Account {
    fn new(limit: u64) -> Self {
        let spent = Cell::new(0);
        Self { spent, limit }
    }

    pub fn spend(&self, steps: u64) {
        self.spent.set(self.spent.get() + steps);
    }

    /// The share that is spent if `more` is too.
    pub fn share_with(&self, more: u64) -> f64 {
        (self.spent.get() + more) as f64 / self.limit as f64
    }
}

pub(crate) struct ReplayState {
    /// By pass. Empty where no proof was tried.
    levels: Vec<ProofLevel>,
    is_for_first_line: bool,
    /// The passes in which upstream was seen to race.
    pub(super) racy: RefCell<BTreeSet<usize>>,
    pub(super) explaining: Account,
    audits: Account,
    /// By pass and resource: the steps that its audits have spent beyond their share for each frame.
    debts: RefCell<BTreeMap<[usize; 2], u64>>,
    pub(super) locating: Account,
    pub(super) barriers: Account,
    /// By pass: how many workgroups were compared, and the last outcome.
    compared: RefCell<BTreeMap<usize, (usize, Comparison)>>,
}

impl Default for ReplayState {
    fn default() -> Self {
        Self {
            levels: Vec::new(),
            is_for_first_line: false,
            racy: RefCell::default(),
            explaining: Account::new(EXPLAINING_STEPS),
            audits: Account::new(AUDIT_STEPS),
            locating: Account::new(LOCATING_STEPS),
            barriers: Account::new(BARRIER_STEPS),
            debts: RefCell::default(),
            compared: RefCell::default(),
        }
    }
}

impl ReplayState {
    pub fn new(proofs: &[Proof]) -> Self {
        Self {
            levels: proofs.iter().map(|proof| proof.level).collect(),
            ..Self::default()
        }
    }

    /// For a mutant, which has one fault.
    pub fn for_first_line() -> Self {
        Self {
            is_for_first_line: true,
            ..Self::default()
        }
    }

    pub fn is_proved(&self, pass: usize) -> bool {
        self.level(pass) > ProofLevel::None
    }

    pub fn level(&self, pass: usize) -> ProofLevel {
        self.levels.get(pass).copied().unwrap_or_default()
    }

    pub(super) fn steps_to_locate(&self) -> Budget {
        let left = LOCATING_STEPS.saturating_sub(self.locating.spent.get());
        Budget {
            plenty: left / 8,
            most: left / 3,
            is_for_first_line: self.is_for_first_line,
        }
    }

    /// Call it once for each frame of the target. A costly audit is paid off by skipping the next
    /// frames.
    pub(super) fn allows_audit(&self, target: [usize; 2]) -> bool {
        let mut debts = self.debts.borrow_mut();
        let debt = debts.entry(target).or_default();
        *debt = debt.saturating_sub(AUDIT_STEPS_PER_FRAME);
        *debt < AUDIT_STEPS_PER_FRAME && self.audits.share_with(0) < 1.0
    }

    pub(super) fn note_audit(&self, target: [usize; 2], steps: u64) {
        self.audits.spend(steps);
        *self.debts.borrow_mut().entry(target).or_default() += steps;
    }

    pub(super) fn wants_barriers(&self, pass: usize) -> bool {
        self.compared
            .borrow()
            .get(&pass)
            .is_none_or(|(count, last)| {
                matches!(last, Ok(None)) && *count < WORKGROUPS && self.barriers.share_with(0) < 1.0
            })
    }

    /// How far through its dispatch the next workgroup to compare is: the first, the last, and then between.
    pub(super) fn next_workgroup(&self, pass: usize) -> f64 {
        match self.compared.borrow().get(&pass).map_or(0, |known| known.0) {
            1 => 1.0,
            count => (count as f64 * 0.618).fract(),
        }
    }

    pub(super) fn note_barriers(&self, pass: usize, comparison: Comparison) {
        let mut compared = self.compared.borrow_mut();
        let (count, last) = compared.entry(pass).or_insert((0, Ok(None)));
        // A workgroup that runs too long does not undo the comparison of earlier ones.
        if *count == 0 || comparison.is_ok() {
            *count += usize::from(comparison.is_ok());
            *last = comparison;
        }
    }

    /// A check for each pass with barriers. One that no replay covers needs none if it is proved, since a
    /// proof compares barriers too.
    pub fn barrier_checks(&self, manifest: &Manifest) -> Vec<Check> {
        let check = |(&pass, (count, last)): (&usize, &(usize, Comparison))| {
            let mut divergences = Vec::new();
            let (outcome, summary) = match last.clone() {
                Err(_) if self.is_proved(pass) => return None,
                Err(why) => (
                    Outcome::Skipped,
                    format!("the barriers were not compared, so a missing one could pass: {why}"),
                ),
                Ok(None) => {
                    let plural = if *count == 1 { "" } else { "s" };
                    let seen = format!("{count} replayed workgroup{plural}");
                    let summary = format!("the port orders what upstream orders, in {seen}");
                    (Outcome::Passed, summary)
                }
                Ok(Some((summary, divergence))) => {
                    divergences.push(divergence);
                    (Outcome::Failed, summary)
                }
            };
            Some(Check {
                pass: Some(manifest.passes[pass].name.to_string()),
                divergences,
                ..Check::new(CheckKind::Barriers, outcome, summary)
            })
        };
        self.compared.borrow().iter().filter_map(check).collect()
    }
}
