//! What the rewrites matched, and the check that the counts are exact.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Rewrite;
use crate::{Diagnostic, Diagnostics, Location};

/// A piece of upstream's code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// Where it starts.
    pub location: Location,
    /// Its GLSL, on one line.
    pub text: String,
}

/// What one step of a rewrite found in one shader.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Matches {
    /// The rewrite's name.
    pub rewrite: String,
    /// The step's index in the rewrite.
    pub step: usize,
    /// Where it matched, in source order.
    pub sites: Vec<Site>,
    /// What came nearest without matching, best first.
    pub near: Vec<Site>,
    /// The resources that it names and the shader lacks.
    pub(crate) absent: Vec<String>,
}

/// Upstream's code that a rewrite left with no use, and that the WGSL therefore lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pruned {
    /// The rewrite's name.
    pub rewrite: String,
    /// Where the code starts.
    pub location: Location,
    /// Its GLSL.
    pub text: String,
}

/// Checks the site counts of `rewrites` against what they matched in all the shaders of a port.
///
/// # Errors
/// A count is not exact, or steps with no count matched nothing. The error lists the sites found
/// and the nearest candidates.
pub fn check_sites<'a>(
    rewrites: &[Rewrite],
    matches: impl IntoIterator<Item = &'a Matches>,
) -> Result<(), Diagnostics> {
    let keyed = matches
        .into_iter()
        .map(|own| ((own.rewrite.as_str(), own.step), own));
    let mut by_step = keyed.into_group_map();
    let mut errors = Vec::new();
    for rewrite in rewrites {
        let mut indexes = 0..;
        for steps in rewrite.steps.split_inclusive(|step| step.sites.is_some()) {
            let of_step = |(_, index)| by_step.remove(&(rewrite.name.as_str(), index));
            let found: Vec<&Matches> = steps
                .iter()
                .zip(&mut indexes)
                .filter_map(of_step)
                .flatten()
                .collect();
            let mut actions = steps.iter().map(|step| step.action.describe());
            let subject = format!("rewrite `{}`: {}", rewrite.name, actions.join(" with "));
            errors.extend(miscount(
                &subject,
                steps.last().and_then(|step| step.sites),
                &found,
            ));
        }
    }
    if errors.is_empty() {
        Ok(())
    } else {
        Err(Diagnostics(errors))
    }
}

/// A warning for each resource that a step names and that none of a port's shaders has.
#[doc(hidden)]
pub fn unknown_resources<'a>(matches: impl IntoIterator<Item = &'a Matches>) -> Diagnostics {
    let mut absent: BTreeMap<(&str, usize), Vec<String>> = BTreeMap::new();
    for found in matches {
        let names = absent
            .entry((&found.rewrite, found.step))
            .or_insert_with(|| found.absent.clone());
        names.retain(|name| found.absent.contains(name));
    }
    let warnings = absent.into_iter().flat_map(|((rewrite, _), names)| {
        names.into_iter().map(move |name| {
            format!("rewrite `{rewrite}`: none of its shaders has a resource `{name}`")
        })
    });
    Diagnostics(warnings.map(Diagnostic::plain_warning).collect())
}

fn miscount(subject: &str, declared: Option<usize>, found: &[&Matches]) -> Option<Diagnostic> {
    let sites: Vec<&Site> = found.iter().flat_map(|matches| &matches.sites).collect();
    let count = sites.len();
    let noun = if count == 1 { "site" } else { "sites" };
    let message = match declared {
        Some(declared) if declared != count => {
            format!("{subject} matches {count} {noun}, but declares {declared}")
        }
        None if count == 0 => format!("{subject} matches nothing"),
        _ => return None,
    };
    let line = |kind: &str, site: &Site| format!("{kind} {}: {}", site.location, site.text);
    let mut notes: Vec<String> = sites.iter().map(|site| line("found", site)).collect();
    if declared.is_none_or(|declared| count < declared) {
        let near = found.iter().flat_map(|matches| &matches.near);
        notes.extend(near.take(6).map(|site| line("near ", site)));
    }
    notes.push(match count {
        0 => "help: make the rewrite fit upstream's code, or remove it".to_owned(),
        _ => format!("help: if these are all the places that need it, set `sites = {count}`"),
    });
    Some(Diagnostic::plain(message, &notes))
}
