//! The rewrites of a draft, whose site counts come from trying them.

use shaderport_translate::{Action, Rewrite, Step};
use toml::{Table, Value};

use super::document::{inline, list};
use crate::error::Result;
use crate::generate;
use crate::project::port::Port;

/// A rewrite, short of its site counts.
pub struct Drafted {
    pub name: &'static str,
    pub why: Option<&'static str>,
    /// With none, all.
    pub passes: Vec<String>,
    pub steps: Vec<Vec<(&'static str, Value)>>,
    pub converts_motion: bool,
}

impl Drafted {
    /// One ready-made rewrite.
    pub fn using(name: &'static str, on: &[&str], set: Vec<(&str, Value)>) -> Self {
        let mut step = vec![("use", name.into())];
        step.extend(match on {
            [] => None,
            [only] => Some(("on", (*only).into())),
            _ => Some(("on", list(on.iter().copied()))),
        });
        step.extend((!set.is_empty()).then(|| ("set", inline(set))));
        Self {
            name,
            why: None,
            passes: Vec::new(),
            steps: vec![step],
            converts_motion: false,
        }
    }
}

/// `counts` has one number for each step of each rewrite in turn.
pub fn tables(rewrites: &[Drafted], counts: &[usize]) -> Vec<Table> {
    let mut counts = counts.iter();
    let table = |rewrite: &Drafted| {
        let mut steps = rewrite.steps.clone();
        for step in &mut steps {
            step.push(("sites", (*counts.next().unwrap_or(&1) as i64).into()));
        }
        let is_own_name = matches!(&steps[..], [only] if only[0] == ("use", rewrite.name.into()));
        let mut keys = Vec::from_iter((!is_own_name).then(|| ("name", rewrite.name.into())));
        keys.extend(rewrite.why.map(|why| ("why", why.into())));
        keys.push(("passes", rewrite.passes.clone().into()));
        match <[_; 1]>::try_from(steps) {
            Ok([only]) => keys.extend(only),
            Err(steps) => keys.push(("steps", list(steps.into_iter().map(inline)))),
        }
        Table::from_iter(keys.into_iter().map(|(key, value)| (key.to_owned(), value)))
    };
    rewrites.iter().map(table).collect()
}

/// Upstream's own spelling of its test for "motion was written here", if a pattern finds just that test.
pub fn fallback_condition(port: &Port, channel: usize, tests: usize) -> Option<String> {
    let pattern = format!("$stored.{} > 0.0", ['x', 'y', 'z', 'w'][channel]);
    let probe = Rewrite::new(
        "probe",
        vec![Step::new(Action::assume(&pattern, true), None)],
    );
    let passes = port.translate(&[probe]).ok()?;
    let sites: Vec<&String> = generate::matches(&passes)
        .flat_map(|found| &found.sites)
        .map(|site| &site.text)
        .collect();
    (sites.len() == tests && sites.iter().all(|site| *site == sites[0])).then(|| sites[0].clone())
}

pub fn count_sites(port: &Port) -> Result<Vec<usize>> {
    let rewrites = port.rewrites()?;
    let passes = port.translate(&rewrites)?;
    let mut counts = Vec::new();
    for rewrite in &rewrites {
        // Several of the translator's steps may make one of the manifest's. The last of them has its count.
        let mut sites = 0;
        for (index, step) in rewrite.steps.iter().enumerate() {
            let found = generate::matches(&passes)
                .filter(|found| found.rewrite == rewrite.name && found.step == index);
            sites += found.map(|found| found.sites.len()).sum::<usize>();
            if step.sites.is_some() {
                counts.push(std::mem::take(&mut sites));
            }
        }
    }
    Ok(counts)
}
