//! Reads the likely cause of a failure from the pattern of its outliers.

use super::tally::Tally;
use crate::plan::resources::Resource;

/// The share of the outliers that must fit a pattern; the rest may be rounding.
const NEARLY_ALL: f64 = 0.98;
/// A convention that is not converted spoils at least this share of the texels.
const WIDESPREAD: f64 = 0.25;
/// Taps reach a texel or two past the edge, and upscaling doubles that.
pub(crate) const NEAR_BORDER: u32 = 4;

/// `reads` pairs upstream's view of each resource that the pass reads with the host's.
pub(crate) fn hint(
    tally: &Tally,
    reads: &[(&Resource, &Resource)],
    draws_own_vertices: bool,
) -> Option<String> {
    let nearly_all = |count: u64| count as f64 >= NEARLY_ALL * tally.outliers() as f64;
    let names = |wanted: &dyn Fn(&Resource, &Resource) -> bool| {
        let found = reads.iter().filter(|(theirs, ours)| wanted(theirs, ours));
        let found: Vec<_> = found
            .map(|(theirs, _)| format!("`{}`", theirs.name))
            .collect();
        (!found.is_empty()).then(|| found.join(" or "))
    };
    if nearly_all(tally.not_finite) {
        return Some(
            match names(&|theirs, ours| {
                ours.convention.nan == Some(true) && theirs.convention.nan != Some(true)
            }) {
                Some(names) => format!("the host's {names} may hold NaN and no rewrite scrubs it"),
                None => "the port has NaN or infinity where upstream has a number".into(),
            },
        );
    }
    if nearly_all(tally.flipped) {
        return Some(
            "the port's picture is upstream's upside down: check `clip`, `rows` and any Y flip"
                .into(),
        );
    }
    if nearly_all(tally.blank) && tally.reach > NEAR_BORDER {
        let cause = if draws_own_vertices {
            "its vertices may be clipped: check `clip`"
        } else {
            "it may not write this target"
        };
        return Some(format!("the port gives zeros there; {cause}"));
    }
    if tally.reach <= NEAR_BORDER || nearly_all(tally.border.outliers) {
        return Some(match names(&|theirs, _| theirs.clamps) {
            Some(names) => format!("{names} is loaded outside its edge and no rewrite clamps it"),
            None => "a load leaves its texture; if upstream expects the edge texel, declare `outside = \"clamp\"` and clamp the loads".into(),
        });
    }
    let channels: String = "xyzw"
        .chars()
        .zip(tally.channels)
        .filter(|(_, count)| *count > 0)
        .map(|(letter, _)| letter)
        .collect();
    if let Some([low, high]) = tally.factors
        && tally.outliers() > 100
        && high - low < 0.02 * high.abs()
        && (high - 1.0).abs() > 0.05
    {
        return Some(format!(
            "in `.{channels}` the port is upstream times {:.2}: a unit or a sign is not converted",
            (low + high) / 2.0
        ));
    }
    if tally.interior.share() < WIDESPREAD {
        return None;
    }
    let differing = names(&|theirs, ours| theirs.convention != ours.convention)?;
    Some(format!(
        "`.{channels}` differs; upstream and the host disagree about {differing}, so check that rewrites convert every read"
    ))
}
