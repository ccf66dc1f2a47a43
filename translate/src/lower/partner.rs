//! Warns a stage that is translated without its partner that the two may be wired differently.

use super::Shader;
use crate::diagnostic::Problem;
use crate::tree::*;
use crate::{Options, Stage};
use itertools::Itertools;

/// How many names a warning lists.
const LISTED: usize = 4;

pub(super) fn run(shaders: &mut [Shader], options: &Options) {
    let [Shader { module, problems }] = shaders else {
        return;
    };
    let partner = match module.stage {
        _ if !options.has_partner || options.shadertoy || module.entry.is_none() => return,
        Stage::Vertex => Stage::Fragment,
        Stage::Fragment => Stage::Vertex,
        Stage::Compute => return,
    };
    let is_guessed = |variable: &&Variable| {
        let binding = variable.binding;
        variable.class.is_resource()
            && ![binding.declared, binding.second_choice()].contains(&Some(binding.number))
    };
    let globals = module.global_ids().into_iter().map(|id| &module[id]);
    let bindings: Vec<_> = globals
        .filter(is_guessed)
        .map(|variable| (variable.name.to_string(), variable.origin.span))
        .collect();
    let lists = [
        ("location", &module.guessed_locations),
        ("binding", &bindings),
    ];
    let Some(&(_, span)) = lists.iter().find_map(|(_, guessed)| guessed.first()) else {
        return;
    };
    let described: Vec<String> = (lists.iter().filter(|(_, guessed)| !guessed.is_empty()))
        .map(|(what, guessed)| {
            let mut names = guessed.iter().take(LISTED).map(|(name, _)| name);
            let more = if guessed.len() > LISTED {
                " and others"
            } else {
                ""
            };
            format!("no {what} for `{}`{more}", names.join("`, `"))
        })
        .collect();
    let message = format!(
        "the {} gives {}, so a {partner} shader that is translated apart may be numbered differently",
        module.language.name(),
        described.join(" and ")
    );
    problems.push(Problem::warning(span, message).help("translate the two stages together"));
}
