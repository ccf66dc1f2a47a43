//! What a frame does with one texture, in order.

use super::Frame;
use crate::host::{Access, Binding, BindingType, Part, Step, Texture};

/// One use of this frame's texture by a pass, or by a step of that pass.
#[derive(Clone, Copy)]
pub(super) struct Use<'a> {
    pub pass: usize,
    /// `None` for all levels, or for one that is not known before the frame runs.
    pub level: Option<u32>,
    pub writes: bool,
    pub through: Through<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Through<'a> {
    Texture(&'a Binding),
    /// A buffer of lowered images.
    Buffer(&'a Binding),
    /// The copy that is sure to fill it where its pass is left out.
    Otherwise,
    /// An attachment, or any other step.
    Other,
}

impl Use<'_> {
    pub fn may_have(&self, level: u32) -> bool {
        self.level.is_none_or(|own| own == level)
    }
}

/// The level that an image or an attachment has, if that is the same in every frame.
pub(super) fn fixed_level(texture: &Texture, part: &Part, is_sampled: bool) -> Option<u32> {
    if texture.shape.levels.is_none() {
        return Some(0);
    }
    let level = part.select(1, is_sampled).1?.text.parse().ok()?;
    // A level that the manifest gives must exist. An element past the end of its chain stands for the last level.
    (part.level.is_some() || level < texture.shape.least_levels()).then_some(level)
}

impl<'a> Frame<'a> {
    /// `None` if a repeated group exchanges it for another texture.
    pub(super) fn uses(&self, texture: &Texture) -> Option<Vec<Use<'a>>> {
        let name = texture.name.as_str();
        if self.manifest.swapped().flatten().any(|own| **own == *name) {
            return None;
        }
        let (mut all, description) = (Vec::new(), self.description);
        let is_it = |resource: &Option<String>| resource.as_deref() == Some(name);
        let passes = description
            .passes
            .iter()
            .zip(&description.plan.steps.passes);
        for (index, (pass, steps)) in passes.enumerate() {
            let mut add = |level, writes, through| {
                all.push(Use {
                    pass: index,
                    level,
                    writes,
                    through,
                })
            };
            let level = |part, is_sampled| fixed_level(texture, part, is_sampled);
            for binding in &pass.bindings {
                let images = binding.images.iter();
                for image in images.filter(|own| is_it(&own.resource) && !own.previous_frame) {
                    let through = Through::Buffer(binding);
                    add(level(&image.part, false), image.copied_back, through);
                }
                if binding.images.is_empty() && is_it(&binding.resource) && !binding.previous_frame
                {
                    let (level, writes) = match binding.layout {
                        BindingType::StorageTexture { access, .. } if binding.count.is_none() => {
                            (level(&binding.part, false), access != Access::ReadOnly)
                        }
                        BindingType::StorageTexture { .. } => (None, true),
                        _ => (level(&binding.part, true), false),
                    };
                    add(level, writes, Through::Texture(binding));
                }
            }
            let targets = pass.targets.iter().filter(|own| is_it(&own.texture));
            let depth = pass.depth.iter().filter(|own| own.texture == name);
            for part in targets
                .map(|own| &own.part)
                .chain(depth.map(|own| &own.part))
            {
                add(level(part, false), true, Through::Other);
            }
            let whole = texture.shape.levels.is_none().then_some(0);
            let own_steps = steps.steps.iter().map(|step| (step, Through::Other));
            let otherwise = steps
                .otherwise
                .iter()
                .map(|step| (step, Through::Otherwise));
            for (step, through) in own_steps.chain(otherwise) {
                match step {
                    Step::Copy { from, to, .. } if to == name && !self.fills(from, texture) => {
                        add(whole, true, Through::Other)
                    }
                    Step::Copy { to, .. } if to == name => add(whole, true, through),
                    Step::Copy { from, .. } if from == name => add(whole, false, Through::Other),
                    Step::GenerateLevels { texture } if texture == name => add(None, true, through),
                    _ => {}
                }
            }
        }
        Some(all)
    }

    /// Whether a copy of `source` has all of the texture in every frame. A runner copies nothing from one that is left out, or has another size.
    fn fills(&self, source: &str, texture: &Texture) -> bool {
        (self.description.texture(source))
            .is_some_and(|own| !own.optional && own.shape == texture.shape)
    }

    /// The last pass that reads what an earlier frame left in the texture.
    pub(super) fn last_reader_of_history(&self, texture: &Texture) -> Option<usize> {
        let description = self.description;
        let is_it = |resource: &Option<String>| resource.as_ref() == Some(&texture.name);
        let binds_it = |own: &Binding| {
            (is_it(&own.resource) && own.previous_frame)
                || (own.images.iter()).any(|image| is_it(&image.resource) && image.previous_frame)
        };
        let copies_it = |step: &Step| matches!(step, Step::Copy { from, previous_frame: true, .. } if *from == texture.name);
        let mut passes = description
            .passes
            .iter()
            .zip(&description.plan.steps.passes);
        passes.rposition(|(pass, steps)| {
            pass.bindings.iter().any(binds_it)
                || steps.steps.iter().chain(&steps.otherwise).any(copies_it)
        })
    }

    /// Whether, in every frame that has the texture, the pass of `first` runs once or else copies over the whole texture.
    pub(super) fn always_starts_with(
        &self,
        texture: &Texture,
        first: &Use<'_>,
        uses: &[Use<'_>],
    ) -> bool {
        let steps = &self.description.plan.steps.passes[first.pass];
        let is_copied = (uses.iter())
            .any(|own| own.pass == first.pass && matches!(own.through, Through::Otherwise));
        let is_single =
            steps.only_with.iter().all(|own| *own == texture.name) && steps.turn.is_none();
        is_single && steps.levels().is_none() && (steps.when.is_none() || is_copied)
    }
}
