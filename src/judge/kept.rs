//! The `changes` rewrites that a hand port keeps, as replacements of upstream's GLSL.
//!
//! The oracle evaluates no rewrite. So each site is spelled out here, and the verdict lists it.

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroU32;

use indexmap::IndexMap;
use shaderport_manifest::{Manifest, Replacement};
use shaderport_plan::lex::{code, tokens};

use crate::error::Result;
use crate::generate;
use crate::project::port::Port;

/// A site is one expression or statement, and matching it may try every cut.
const MAX_TOKENS: usize = 200;

/// The port's manifest, with a replacement for each site of the rewrites in `keeps`.
pub fn manifest(port: &Port) -> Result<Manifest> {
    let mut manifest = port.manifest.clone();
    let keeps = &port.manifest.hand_written.keeps;
    if keeps.is_empty() {
        return Ok(manifest);
    }
    let passes = port.translate(&port.rewrites()?)?;
    for rewrite in &port.manifest.rewrites {
        let Some(kept) = keeps.iter().find(|name| **name == rewrite.name) else {
            continue;
        };
        let refuse = || {
            let message = format!(
                "`{}` is more than the replacing of expressions that upstream spells out",
                rewrite.name
            );
            port.manifest
                .error(kept.span(), message)
                .help("say what the port does in its place under `[[wgsl.replace]]`")
        };
        for (index, step) in rewrite.steps.iter().enumerate() {
            let found = generate::matches(&passes)
                .filter(|found| found.rewrite == *rewrite.name && found.step == index);
            let mut counts = IndexMap::<&str, u32>::new();
            for (_, text) in BTreeSet::from_iter(
                found
                    .flat_map(|found| &found.sites)
                    .map(|site| (&site.location, &site.text)),
            ) {
                *counts.entry(text).or_default() += 1;
            }
            let truth = step.is.map(|is| is.to_string());
            let (pattern, with) = (step.replace.as_deref(), step.with.as_deref());
            for (site, count) in counts {
                let with = truth
                    .clone()
                    .or_else(|| instance(pattern?, with?, site))
                    .filter(|_| rewrite.prelude.is_none());
                let (with, sites) = with.zip(NonZeroU32::new(count)).ok_or_else(refuse)?;
                let why = format!("the port keeps the rewrite `{}`", rewrite.name);
                let replacement = Replacement::new(
                    [site, &with].map(Into::into),
                    sites,
                    Some(why.as_str().into()),
                );
                manifest.hand_written.replacements.push(replacement);
            }
        }
    }
    Ok(manifest)
}

type Holes<'a> = HashMap<&'a str, &'a [&'a str]>;

/// `with`, filled in with what the holes of `pattern` stand for in `site`.
fn instance(pattern: &str, with: &str, site: &str) -> Option<String> {
    let [pattern, site] = [pattern, site].map(|text| Vec::from_iter(code(text)));
    let holes = (site.len() <= MAX_TOKENS).then(|| fit(&pattern, &site, &Holes::new()))??;
    let (mut text, mut rest) = (String::new(), tokens(with).into_iter());
    while let Some(token) = rest.next() {
        text += &match token.text {
            "$" => match holes.get(rest.next()?.text)? {
                [one] => (*one).to_owned(),
                several => format!("({})", several.join(" ")),
            },
            other => other.to_owned(),
        };
    }
    Some(if pattern.ends_with(&[";"]) {
        text
    } else {
        format!("({text})")
    })
}

/// An earlier hole takes as much as it can, since operators group from the left.
fn fit<'a>(pattern: &[&'a str], site: &'a [&'a str], holes: &Holes<'a>) -> Option<Holes<'a>> {
    let is_whole = |part: &[&str]| {
        let mut depths = part.iter().scan(0, |depth, token| {
            *depth +=
                i32::from(matches!(*token, "(" | "[")) - i32::from(matches!(*token, ")" | "]"));
            Some((*depth, *token))
        });
        depths.clone().last().is_some_and(|last| last.0 == 0)
            && depths.all(|(depth, token)| depth > 0 || (depth == 0 && token != ","))
    };
    match pattern {
        [] => site.is_empty().then(|| holes.clone()),
        ["$", name, rest @ ..] => (1..=site.len()).rev().find_map(|length| {
            let (part, mut holes) = (&site[..length], holes.clone());
            (is_whole(part) && *holes.entry(name).or_insert(part) == part)
                .then(|| fit(rest, &site[length..], &holes))?
        }),
        [token, rest @ ..] => fit(rest, site.strip_prefix(&[*token])?, holes),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn holes_take_whole_operands() {
        let filled = super::instance(
            "pow($a, $b) * $c",
            "exp2($b * log2($a)) * $c",
            "pow(f(x, y), 2.0) * k",
        );
        assert_eq!(
            filled.as_deref(),
            Some("(exp2(2.0 * log2((f ( x , y )))) * k)")
        );
    }
}
