//! The rewrites of a draft, whose site counts come from trying them.

use shaderport_translate::{Action, Rewrite, Step};
use toml_edit::{Array, ArrayOfTables, InlineTable, Table, Value};

use super::document::{Annotated, inline, list};
use crate::error::Result;
use crate::generate;
use crate::project::port::Port;

/// A rewrite, short of its site counts.
pub struct Drafted {
    pub name: &'static str,
    /// The keys that stand before the steps.
    pub keys: Table,
    pub steps: Vec<InlineTable>,
    pub converts_motion: bool,
}

impl Drafted {
    /// One ready-made rewrite.
    pub fn using(name: &'static str, on: &[&str], set: Vec<(&str, Value)>) -> Self {
        let mut step = InlineTable::from_iter([("use", name)]);
        match on {
            [] => {}
            [only] => drop(step.insert("on", (*only).into())),
            _ => drop(step.insert("on", list(on.iter().copied()))),
        }
        if !set.is_empty() {
            step.insert("set", inline(set));
        }
        Self {
            name,
            keys: Table::new(),
            steps: vec![step],
            converts_motion: false,
        }
    }
}

/// `counts` has one number for each step of each rewrite in turn.
pub fn tables(rewrites: &[Drafted], counts: &[usize]) -> ArrayOfTables {
    let mut counts = counts.iter();
    let table = |rewrite: &Drafted| {
        let mut steps = rewrite.steps.clone();
        for step in &mut steps {
            step.insert("sites", (*counts.next().unwrap_or(&1) as i64).into());
        }
        let mut table = Table::new();
        if !matches!(&steps[..], [only] if only.get("use").and_then(Value::as_str) == Some(rewrite.name))
        {
            table.set("name", rewrite.name);
        }
        table.extend(rewrite.keys.clone());
        match <[InlineTable; 1]>::try_from(steps) {
            Ok([only]) => table.extend(only),
            Err(steps) => table.set("steps", one_to_a_line(steps)),
        }
        table
    };
    rewrites.iter().map(table).collect()
}

fn one_to_a_line(steps: Vec<InlineTable>) -> Array {
    let mut array = Array::new();
    for step in steps {
        array.push_formatted(Value::from(step).decorated("\n  ", ""));
    }
    array.set_trailing_comma(true);
    array.set_trailing("\n");
    array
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
