//! Rewrites, and the variants that count their sites anew.

use super::Checked;
use crate::{Manifest, Rewrite, Step};

impl Manifest {
    pub(super) fn check_rewrite(&self, rewrite: &Rewrite) -> Checked {
        let name = &rewrite.name;
        rewrite
            .steps
            .iter()
            .try_for_each(|step| self.check_step(step))?;
        self.check_plain_name(name)?;
        self.require(
            !rewrite.steps.is_empty(),
            name,
            format!("rewrite `{name}` has no steps"),
        )?;
        let explained =
            rewrite.why.is_some() || rewrite.steps.iter().any(|s| s.ready_made.is_some());
        self.require(explained, name, format!("rewrite `{name}` needs a `why`"))?;
        let passes = || self.passes.iter().map(|pass| &pass.name);
        rewrite
            .passes
            .iter()
            .try_for_each(|pass| self.check_known("pass", pass, passes()))
    }

    fn check_step(&self, step: &Step) -> Checked {
        let actions = [
            step.map_read.is_some(),
            step.map_write.is_some(),
            step.clamp_loads.is_some(),
            step.assume.is_some(),
            step.replace.is_some(),
            step.ready_made.is_some(),
        ];
        let problem = if actions.iter().filter(|given| **given).count() != 1 {
            "a step is exactly one of `map-read`, `map-write`, `clamp-loads`, `assume`, `replace` and `use`"
        } else if step.assume.is_some() != step.is.is_some() {
            "`assume` and `is` go together"
        } else if step.replace.is_some() != step.with.is_some() {
            "`replace` and `with` go together"
        } else if step.ready_made.is_none() && !(step.on.is_empty() && step.set.is_empty()) {
            "`on` and `set` go with `use`"
        } else {
            return Ok(());
        };
        Err(self.error(step.sites.span(), problem))
    }

    pub(super) fn check_variants(&self) -> Checked {
        self.check_distinct("variant", self.variants.keys())?;
        for (name, variant) in &self.variants {
            self.check_plain_name(name)?;
            if variant.faster {
                let is_first = self.faster_variant() == Some(name.as_str());
                self.require(is_first, name, "only one variant can be `faster`")?;
                let message = format!(
                    "`{name}` is `faster`, so it needs the `features` that a runner picks it by"
                );
                self.require(!variant.features.is_empty(), name, message)?;
            }
            for (name, counts) in &variant.sites {
                self.check_known("rewrite", name, self.rewrites.iter().map(|own| &own.name))?;
                let rewrite = self.rewrites.iter().find(|own| own.name == *name);
                let steps = rewrite.map_or(0, |own| own.steps.len());
                let message =
                    format!("`{name}` needs a count for each of its steps, and it has {steps}");
                self.require(counts.len() == steps, name, message)?;
            }
        }
        Ok(())
    }
}
