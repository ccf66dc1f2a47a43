//! Declared departures from upstream, applied to the typed tree before any lowering.
//!
//! A step looks only at code that the entry point reaches, and never at its own rewrite's prelude
//! or at what it has just put in. Later rewrites see everything that earlier ones left.

mod assume;
mod clamp_loads;
mod declared;
mod map;
mod map_read;
mod map_write;
mod matching;

mod prune;
mod range_guard;
mod replace;
mod resource;
mod rewriter;
mod sites;

pub use declared::{Action, Rewrite, Step};
pub use sites::{Matches, Pruned, Site, check_sites, unknown_resources};

use crate::diagnostic::Problem;
use crate::front::Unit;
use crate::source::Sources;
use crate::tree::Module;
use rewriter::Rewriter;

/// Applies `rewrites` in order, up to the first that has an error.
pub(crate) fn apply(
    module: &mut Module,
    unit: &Unit,
    sources: &mut Sources,
    rewrites: &[Rewrite],
    problems: &mut Vec<Problem>,
) -> (Vec<Matches>, Vec<Pruned>) {
    let (mut matches, mut pruned) = (Vec::new(), Vec::new());
    let mut quoter = prune::Quoter::new(unit);
    for rewrite in rewrites {
        let before = prune::Uses::of(module);
        let mut rewriter = Rewriter::new(rewrite, module, unit, sources, problems);
        for (index, step) in rewrite.steps.iter().enumerate() {
            match &step.action {
                Action::MapRead {
                    resource,
                    channels,
                    to,
                    after_filter,
                } => {
                    let is_clamped = rewrites.iter().flat_map(|own| &own.steps).any(|step| {
                        matches!(&step.action, Action::ClampLoads { resources } if resources.contains(resource))
                    });
                    map_read::run(
                        &mut rewriter,
                        resource,
                        channels,
                        to,
                        *after_filter,
                        is_clamped,
                    )
                }
                Action::MapWrite {
                    resource,
                    channels,
                    to,
                    target,
                } => map_write::run(&mut rewriter, resource, channels, to, target.as_deref()),
                Action::ClampLoads { resources } => clamp_loads::run(&mut rewriter, resources),
                Action::Assume { condition, is } => assume::run(&mut rewriter, condition, *is),
                Action::Replace { pattern, with } => replace::run(&mut rewriter, pattern, with),
            };
            if rewriter.failed() {
                return (matches, pruned);
            }
            matches.push(rewriter.finish_step(index));
        }
        if rewriter.changed {
            prune::run(&mut rewriter, &before);
        }
        let dropped = std::mem::take(&mut rewriter.dropped);
        pruned.extend(quoter.quote(&rewrite.name, dropped, sources));
    }
    (matches, pruned)
}
