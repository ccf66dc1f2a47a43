//! Says how the port's value stands to upstream's, where that is plain.

use super::finding::{Cause, Finding};
use crate::verdict::divergence::spell;

/// A relation holds if it is met to this share of the values.
const CLOSENESS: f64 = 1e-5;

/// The plainest relation that holds for `shown` and for every other finding on its line.
pub(super) fn common(shown: &Finding, all: &[&Finding]) -> Option<String> {
    if let Cause::Component(indices) = shown.cause {
        let [theirs, ours] = indices.map(|index| match "xyzw".chars().nth(index as usize) {
            Some(letter) => format!("`.{letter}`"),
            None => format!("`[{index}]`"),
        });
        return Some(format!(
            "the port takes {ours} where upstream takes {theirs}"
        ));
    }
    let numbers = |finding: &Finding| finding.origins[0].number.zip(finding.origins[1].number);
    let pairs: Vec<(f64, f64)> = all.iter().filter_map(|finding| numbers(finding)).collect();
    let holds = |rule: &dyn Fn(f64) -> f64| {
        let is_met = |&(theirs, ours): &(f64, f64)| {
            (rule(theirs) - ours).abs() <= CLOSENESS * ours.abs().max(theirs.abs())
        };
        pairs.iter().all(is_met)
    };
    let (theirs, ours) = numbers(shown)?;
    let is_binary = pairs
        .iter()
        .all(|pair| [0.0, 1.0].contains(&pair.0) && [0.0, 1.0].contains(&pair.1));
    let is_one_texel = |finding: &&Finding| {
        finding
            .shift
            .is_some_and(|[x, y]| x.abs().max(y.abs()) == 1)
    };
    let varies = pairs.iter().any(|pair| pair.0 != theirs);
    let relation = match () {
        () if all.iter().all(is_one_texel) => {
            return Some("the port then reads one texel off".into());
        }
        () if is_binary => return None,
        () if holds(&|theirs| -theirs) => "upstream's negated".into(),
        () if holds(&|theirs| theirs / 2.0) => "half of upstream's".into(),
        () if holds(&|theirs| theirs * 2.0) => "twice upstream's".into(),
        () if holds(&|theirs| 1.0 - theirs) => "1 minus upstream's".into(),
        () if holds(&|theirs| 1.0 / theirs) => "1 over upstream's".into(),
        () if holds(&|theirs| theirs + 1.0) => "1 more than upstream's".into(),
        () if holds(&|theirs| theirs - 1.0) => "1 less than upstream's".into(),
        // Any one pair of numbers has a ratio, so it takes several to show one.
        () if varies && ours != 0.0 && holds(&|other| other * ours / theirs) => {
            format!("{} times upstream's", spell(ours / theirs))
        }
        () => return None,
    };
    Some(format!("the port's value is {relation}"))
}
