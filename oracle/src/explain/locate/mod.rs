//! Finds the lines at which the port goes wrong, by replaying some of the texels that differ.
//!
//! `traced` records every value of both runs. `suspects` pairs values of the port with those of upstream
//! that they may be meant to be. `repair` gives the port upstream's value at each suspect, to see which
//! one mends the result. Where none does, `earliest` takes the first step that upstream lacks. `finding` turns
//! the pair into lines.

mod earliest;
mod finding;
mod relation;
mod repair;
mod suspects;
mod traced;

use indexmap::IndexMap;
use itertools::Itertools;

use super::case::{Case, PORT, TexelPair};
use super::state::Budget;
pub(super) use finding::{Cause, Finding, Line, Origin};
use shaderport_ir::code::Modelled;

/// How many places are replayed, if the steps last.
const REPLAYED_TEXELS: usize = 12;
/// Some places differ by rounding alone, so this many are kept to choose from.
pub(super) const CANDIDATES: usize = 8 * REPLAYED_TEXELS;

/// One wrong line.
pub(super) struct Fault {
    pub finding: Finding,
    /// Where `finding` was made, as an index into the texels.
    pub texel_pair: usize,
    pub relation: Option<String>,
    /// Of the places that were replayed, those at which it shows.
    pub share: f64,
    /// At most of those texels, repairing it alone mends the result.
    pub is_proved: bool,
}

/// The faults that show at `texel_pairs`, those that show most often first. Empty if the replays agree.
pub(super) fn locate(
    case: &Case<'_>,
    texel_pairs: &[TexelPair],
    budget: Budget,
) -> Modelled<Vec<Fault>> {
    let mut by_line: IndexMap<Line, Vec<(usize, Finding)>> = IndexMap::new();
    let mut shown = 0;
    for (index, texel_pair) in texel_pairs.iter().enumerate() {
        let mut counts = by_line.values().map(Vec::len).k_largest(2);
        let lead = counts.next().unwrap_or(0) - counts.next().unwrap_or(0);
        let is_decided = budget.is_for_first_line && lead > REPLAYED_TEXELS - shown;
        if shown == REPLAYED_TEXELS || is_decided || case.steps.get() > budget.limit(shown > 0) {
            break;
        }
        let findings = repair::faults_at(case, texel_pair, budget)?;
        shown += usize::from(!findings.is_empty());
        for finding in findings {
            let known = by_line.entry(finding.origins[PORT].line).or_default();
            if known.last().is_none_or(|last| last.0 != index) {
                known.push((index, finding));
            }
        }
    }
    let mut groups: Vec<_> = by_line.into_values().collect();
    let has_root = |group: &[(usize, Finding)]| group.iter().any(|(_, finding)| finding.is_root);
    groups.sort_by_key(|group| std::cmp::Reverse((group.len(), has_root(group))));
    // If the faulty operation has no counterpart upstream, each texel blames another later line. Such
    // rare lines are dropped.
    let is_sound =
        |(rank, group): &(usize, Vec<_>)| *rank == 0 || has_root(group) || 3 * group.len() >= shown;
    let fault = |(_, group): (usize, Vec<(usize, Finding)>)| {
        let findings: Vec<&Finding> = group.iter().map(|(_, finding)| finding).collect();
        let (texel_pair, finding) = group.iter().find(|it| it.1.is_root).unwrap_or(&group[0]);
        Fault {
            finding: finding.clone(),
            texel_pair: *texel_pair,
            relation: relation::common(finding, &findings),
            is_proved: 2 * findings.iter().filter(|it| it.is_proved).count() > findings.len(),
            share: group.len() as f64 / shown as f64,
        }
    };
    let sound = groups.into_iter().enumerate().filter(is_sound);
    Ok(sound.map(fault).collect())
}
