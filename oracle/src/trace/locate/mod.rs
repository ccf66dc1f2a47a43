//! Finds the lines at which the port goes wrong, by replaying some of the places that differ.

mod finding;
mod relation;
mod repair;
mod suspects;
mod traced;

use indexmap::IndexMap;

use super::case::{Case, PORT, Spot};
pub(super) use finding::{Cause, Finding, Line, Origin};
use shaderport_ir::code::Modelled;

/// How many places are replayed, if the steps last.
const SPOTS: usize = 12;
/// Some places differ by rounding alone, so this many are kept to choose from.
pub(super) const CANDIDATES: usize = 8 * SPOTS;

/// One wrong line.
pub(super) struct Fault {
    pub finding: Finding,
    /// Where `finding` was made, as an index into the spots.
    pub spot: usize,
    pub relation: Option<String>,
    /// Of the places that were replayed, those at which it shows.
    pub share: f64,
    /// At most of those, repairing it alone mends the result.
    pub is_proved: bool,
}

/// Counts of a case's steps.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// From here on, one proved line at one place is enough.
    pub plenty: u64,
    /// From here on, any line is.
    pub most: u64,
}

/// The faults that show at `spots`, those that show most often first. Empty if the replays agree.
pub(super) fn locate(case: &Case<'_>, spots: &[Spot], budget: Budget) -> Modelled<Vec<Fault>> {
    let mut by_line: IndexMap<Line, Vec<(usize, Finding)>> = IndexMap::new();
    let mut shown = 0;
    for (index, spot) in spots.iter().enumerate() {
        let limit = if shown == 0 {
            budget.most
        } else {
            budget.plenty
        };
        if shown == SPOTS || case.steps.get() > limit {
            break;
        }
        let findings = repair::faults_at(case, spot, budget)?;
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
    // Where a fault's own operation has no counterpart, the first one that has varies with the place.
    let is_sound =
        |(rank, group): &(usize, Vec<_>)| *rank == 0 || has_root(group) || 3 * group.len() >= shown;
    let faults = groups
        .into_iter()
        .enumerate()
        .filter(is_sound)
        .map(|(_, group)| {
            let findings: Vec<&Finding> = group.iter().map(|(_, finding)| finding).collect();
            let (spot, finding) = group
                .iter()
                .find(|(_, finding)| finding.is_root)
                .unwrap_or(&group[0]);
            Fault {
                finding: finding.clone(),
                spot: *spot,
                relation: relation::common(finding, &findings),
                is_proved: 2 * findings.iter().filter(|finding| finding.is_proved).count()
                    > findings.len(),
                share: group.len() as f64 / shown as f64,
            }
        });
    Ok(faults.collect())
}
