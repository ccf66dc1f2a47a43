//! Repeated groups: which passes they hold, and what they swap.

use super::Checked;
use crate::{Manifest, Text};

impl Manifest {
    pub(super) fn check_repeats(&self) -> Checked {
        let all = || self.passes.iter().map(|pass| &pass.name);
        let repeated = self.repeats.values().flat_map(|repeat| &repeat.passes);
        self.check_distinct("repeated pass", repeated)?;
        for (name, repeat) in &self.repeats {
            (repeat.passes.iter()).try_for_each(|pass| self.check_known("pass", pass, all()))?;
            let range = self.passes_of(repeat);
            let is_run = all().skip(range.start).take(range.len()).eq(&repeat.passes);
            let message = format!(
                "the `passes` of `{name}` must be one or more that follow each other, in their order"
            );
            self.require(is_run && !range.is_empty(), name, message)?;
            self.check_distinct("swapped texture or buffer", repeat.swap.iter().flatten())?;
            for pair @ [first, second] in &repeat.swap {
                pair.iter().try_for_each(|own| self.check_swapped(own))?;
                let [a, b] = pair.each_ref().map(|own| self.buffers.contains_key(own));
                let message =
                    format!("`{first}` and `{second}` must be two textures or two buffers");
                self.require(a == b, second, message)?;
                let message =
                    format!("`{second}` is the host's, so it must come first in its pair");
                self.require(!self.is_the_hosts(second), second, message)?;
            }
        }
        Ok(())
    }

    fn check_swapped(&self, name: &Text) -> Checked {
        let written = self.textures.keys().chain(self.buffers.keys());
        self.check_known("texture or buffer", name, written)?;
        let is_plain = |own: &crate::Texture| !own.optional && own.from.is_none();
        let has_twin = self
            .textures
            .values()
            .any(|own| own.from.as_ref() == Some(name));
        let message = format!(
            "`{name}` is swapped, so it cannot be `optional`, and no `from` can concern it"
        );
        self.require(
            self.textures.get(name).is_none_or(is_plain) && !has_twin,
            name,
            message,
        )
    }

    /// Whether a runner takes this written texture or buffer from its caller.
    pub(super) fn is_the_hosts(&self, name: &Text) -> bool {
        let is_given = |own: &crate::Buffer| {
            let is_cleared = own.clear || own.clear_value.is_some();
            own.in_place || own.file.is_some() || (own.range.is_some() && !is_cleared)
        };
        self.buffers.get(name).is_some_and(is_given)
            || (self.textures.get(name)).is_some_and(|own| own.in_place.is_some())
    }
}
