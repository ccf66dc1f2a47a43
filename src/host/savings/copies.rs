//! The copies of lowered images that a runner leaves out: those between two passes that share a buffer, and those that nothing reads.

use itertools::Itertools;
use shaderport_plan::storage::BoundBuffer;

use super::{Frame, is_shown};
use crate::host::{Binding, Expression, Part, Pass, Step, Texture};

/// Whether two bindings hold the same images in the same layout.
pub(super) fn are_one(a: &Binding, b: &Binding) -> bool {
    let layout = |own: &Binding| {
        let lowered = own.lowered.as_ref()?;
        Some((lowered.stored, lowered.buffer()?.row_alignment))
    };
    fn images(own: &Binding) -> impl Iterator<Item = impl PartialEq> {
        (own.images.iter()).map(|image| (&image.resource, image.frames_ago, &image.part))
    }
    layout(a) == layout(b) && images(a).eq(images(b))
}

impl<'a> Frame<'a> {
    /// Every buffer of images in every pass.
    pub(super) fn handed_on(&self) -> Vec<BoundBuffer> {
        let mut all = Vec::<(&Binding, BoundBuffer)>::new();
        let steps = Vec::from_iter(self.description.plan.steps.iter().cloned());
        for (at, step) in steps.iter().enumerate() {
            let Some((index, pass)) = self.pass(step) else {
                continue;
            };
            let (earlier, later) = (&steps[..at], &steps[at + 1..]);
            for binding in pass.bindings.iter().filter(|own| !own.images.is_empty()) {
                let mut bound = BoundBuffer {
                    pass: index,
                    binding: (binding.group, binding.binding),
                    buffer: all.len(),
                    is_loaded: true,
                    is_stored: true,
                };
                if let Some(texture) = self
                    .only_texture_in(binding)
                    .filter(|_| self.runs_once(index))
                {
                    let uses_it = |step: &&Step| self.is_used_by(step, &texture.name);
                    let hands_on = |from, to| self.hands_on(from, to, &texture.name);
                    if (earlier.iter().rfind(uses_it)).is_some_and(|last| hands_on(last, step))
                        && let Some((_, given)) = all.iter().rfind(|own| are_one(own.0, binding))
                    {
                        (bound.buffer, bound.is_loaded) = (given.buffer, false);
                    }
                    bound.is_stored = match later.iter().find(uses_it) {
                        Some(next) => !hands_on(step, next),
                        None => !self.is_forgotten(texture),
                    };
                }
                all.push((binding, bound));
            }
        }
        all.into_iter().map(|(_, bound)| bound).collect()
    }

    fn pass(&self, step: &Step) -> Option<(usize, &'a Pass)> {
        let (Step::Draw { pass, .. } | Step::Dispatch { pass, .. }) = step else {
            return None;
        };
        let mut passes = self.description.passes.iter().enumerate();
        passes.find(|(_, own)| own.name == *pass)
    }

    /// The step's pass, if it runs exactly once in every frame.
    fn pass_run_once(&self, step: &Step) -> Option<(usize, &'a Pass)> {
        self.pass(step).filter(|(index, _)| self.runs_once(*index))
    }

    fn only_texture_in(&self, binding: &Binding) -> Option<&'a Texture> {
        let name = binding.images.first()?.resource.as_ref()?;
        let mut images = binding.images.iter();
        self.description
            .texture(name)
            .filter(|_| images.all(|image| image.resource.as_ref() == Some(name)))
    }

    fn is_used_by(&self, step: &Step, texture: &str) -> bool {
        match self.pass(step) {
            Some((_, pass)) => buffers_of(pass, texture).is_none_or(|buffers| !buffers.is_empty()),
            None => step.resources().contains(&texture),
        }
    }

    /// Whether `to` can take over the buffers that hold `texture`, and with them the duty to copy them back.
    fn hands_on(&self, from: &Step, to: &Step, texture: &str) -> bool {
        let [Some(given), Some(taken)] =
            [from, to].map(|step| buffers_of(self.pass_run_once(step)?.1, texture))
        else {
            return false;
        };
        let takes_over = |a: &Binding, b: &Binding| {
            let mut images = a.images.iter().zip(&b.images);
            are_one(a, b)
                && self.only_texture_in(a).is_some()
                && images.all(|(a, b)| a.copied_back == b.copied_back)
        };
        // Two images may be the same level, as in an array that is longer than its mip chain. Only the copies bring both up to date.
        let images = given.iter().flat_map(|own| &own.images);
        let parts = images.map(|own| &own.part);
        given.len() == taken.len()
            && given.iter().all(|a| taken.iter().any(|b| takes_over(a, b)))
            && parts.clone().all(|part| part.element.is_none())
            && parts.tuple_combinations().all(|(a, b)| are_apart(a, b))
    }

    /// Whether the next frame clears it before anything reads it.
    fn is_forgotten(&self, texture: &Texture) -> bool {
        let (plan, name) = (&self.description.plan, &texture.name);
        let has_history = (plan.resources.named(name)).is_some_and(|own| own.history > 0);
        plan.steps.clears(name) && !has_history && !is_shown(self.manifest, name)
    }
}

/// Whether they are different levels or layers in every frame.
fn are_apart(a: &Part, b: &Part) -> bool {
    let number = |own: &Option<Expression>| own.as_ref()?.text.parse::<u32>().ok();
    let differ = |a, b| number(a).zip(number(b)).is_some_and(|(a, b)| a != b);
    differ(&a.level, &b.level) || differ(&a.layer, &b.layer)
}

/// The pass's buffers that hold the texture. `None` if it also uses the texture itself.
fn buffers_of<'p>(pass: &'p Pass, texture: &str) -> Option<Vec<&'p Binding>> {
    let is_it = |resource: &Option<String>| resource.as_deref() == Some(texture);
    let (buffers, others): (Vec<_>, Vec<_>) =
        pass.bindings.iter().partition(|own| !own.images.is_empty());
    let is_used = others.iter().any(|own| is_it(&own.resource))
        || pass.targets.iter().any(|own| is_it(&own.texture))
        || pass.depth.iter().any(|own| own.texture == texture);
    let holds_it = |own: &&Binding| own.images.iter().any(|image| is_it(&image.resource));
    (!is_used).then(|| buffers.into_iter().filter(holds_it).collect())
}
