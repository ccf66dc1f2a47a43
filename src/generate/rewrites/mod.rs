//! Turns the manifest's rewrites into the translator's.

mod ready_made;

use shaderport_manifest::{self as manifest, Effect, Error, Manifest, Text};
use shaderport_translate::{Action, Language, Rewrite, Step};

use crate::project::port::Port;

impl Port {
    /// One for each rewrite in the manifest, in order, with the ready-made ones spelt out.
    pub(crate) fn rewrites(&self) -> crate::Result<Vec<Rewrite>> {
        // Telling the language may read a file.
        let language = std::cell::LazyCell::new(|| self.language());
        let declared = self.manifest.rewrites.iter();
        declared
            .map(|declared| Ok(convert(&self.manifest, *language, declared)?))
            .collect()
    }
}

/// The declared effect, or else the strongest that a ready-made step has.
pub fn effect(declared: &manifest::Rewrite) -> Effect {
    let implied =
        |effect: &Effect| ready_made::used_by(declared).any(|recipe| recipe.effect == *effect);
    let strongest = [Effect::Changes, Effect::Defines].into_iter().find(implied);
    declared.effect.or(strongest).unwrap_or(Effect::Preserves)
}

/// The declared reason, or else those of its ready-made steps.
pub fn why(declared: &manifest::Rewrite) -> String {
    match &declared.why {
        Some(why) => why.to_string(),
        None => ready_made::used_by(declared)
            .map(|recipe| recipe.why)
            .collect::<Vec<_>>()
            .join("\n"),
    }
}

fn convert(
    manifest: &Manifest,
    language: Language,
    declared: &manifest::Rewrite,
) -> Result<Rewrite, Error> {
    let mut rewrite = Rewrite::new(declared.name.as_str(), Vec::new());
    rewrite.prelude = declared
        .prelude
        .as_ref()
        .map(Text::to_string)
        .unwrap_or_default();
    for step in &declared.steps {
        let actions = match &step.ready_made {
            Some(name) => ready_made::expand((manifest, language), name, step, &mut rewrite)?,
            None => primitive(step),
        };
        if actions.is_empty() {
            return Err(manifest.error(step.sites.span(), "this step names nothing to rewrite"));
        }
        // Several actions from one step share its count.
        let last = actions.len() - 1;
        let counted =
            |(index, action)| Step::new(action, (index == last).then_some(*step.sites.get_ref()));
        rewrite
            .steps
            .extend(actions.into_iter().enumerate().map(counted));
    }
    Ok(rewrite)
}

fn primitive(step: &manifest::Step) -> Vec<Action> {
    if let Some(map) = &step.map_read {
        let channels = map.channel.as_deref().unwrap_or_default();
        return map
            .resource
            .iter()
            .map(|name| Action::map_read(name, channels, &map.to, map.after_filtering))
            .collect();
    }
    let action = if let Some(map) = &step.map_write {
        Action::map_write(
            &map.resource,
            map.channel.as_deref().unwrap_or_default(),
            &map.to,
            map.target.as_deref(),
        )
    } else if let Some(names) = &step.clamp_loads {
        Action::clamp_loads(names.iter().map(Text::as_str))
    } else if let (Some(condition), Some(is)) = (&step.assume, step.is) {
        Action::assume(condition, is)
    } else if let (Some(pattern), Some(with)) = (&step.replace, &step.with) {
        Action::replace(pattern, with)
    } else {
        return Vec::new();
    };
    vec![action]
}
