//! What only the oracle reads: `[verify]`, limits and regions.

use super::Checked;
use crate::{Expectation, MAX_FRAMES, Manifest};

impl Manifest {
    pub(super) fn check_verify(&self) -> Checked {
        let frames = self
            .limits
            .iter()
            .map(|limit| &limit.frames)
            .chain([&self.verify.frames]);
        if let Some(frames) = frames
            .flatten()
            .find(|n| !(1..=MAX_FRAMES).contains(n.get_ref()))
        {
            let message = format!("the frame count must be from 1 to the limit of {MAX_FRAMES}");
            return Err(self.error(frames.span(), message));
        }
        let ratios = self.limits.iter().flat_map(|limit| &limit.ratio);
        let mut ratios = ratios.chain(self.verify.ratios.iter().flatten());
        if let Some(ratio) = ratios.find(|ratio| !(1.0..=4.0).contains(ratio.get_ref())) {
            return Err(self.error(ratio.span(), "a ratio must be from 1 to 4"));
        }
        let mut least = self.verify.min_coverage.iter();
        if let Some(least) = least.find(|least| !(0.0..=100.0).contains(least.get_ref())) {
            return Err(self.error(least.span(), "`min-coverage` must be from 0 to 100"));
        }
        let none = self.verify.ratios.as_ref().is_some_and(Vec::is_empty)
            || self.verify.scenes.as_ref().is_some_and(Vec::is_empty);
        if none {
            return Err(self.error(
                0..0,
                "`[verify]` with no scenes or no ratios would check nothing",
            ));
        }
        for limit in &self.limits {
            let bounded = limit.min.or(limit.max).is_some();
            self.require(bounded, &limit.metric, "a limit needs `min` or `max`")?;
        }
        for (name, [left, top, width, height]) in &self.regions {
            let inside = |start: f64, extent: f64| {
                start >= 0.0 && extent > 0.0 && start + extent <= 1.0 + 1e-9
            };
            let message =
                "a region is `[left, top, width, height]`, as fractions inside the picture";
            self.require(
                inside(*left, *width) && inside(*top, *height),
                name,
                message,
            )?;
        }
        (self.expectations.iter()).try_for_each(|own| self.check_expectation(own))?;
        self.check_hand_written()
    }

    fn check_expectation(&self, expectation: &Expectation) -> Checked {
        let Expectation {
            of,
            count,
            sorted,
            permutes,
            sum,
            each,
        } = expectation;
        let written = self.textures.keys().chain(self.buffers.keys());
        self.check_known("texture or buffer", of, written)?;
        (permutes.iter())
            .try_for_each(|own| self.check_known("buffer", own, self.buffers.keys()))?;
        let is_of_words = *sorted || permutes.is_some() || sum.is_some();
        self.require(
            is_of_words || each.is_some(),
            of,
            "an `[[expect]]` needs `sorted`, `permutes`, `sum` or `each`",
        )?;
        let fits = self.buffers.contains_key(of) || !(is_of_words || count.is_some());
        self.require(fits, of, "only `each` can be expected of a texture")
    }
}
