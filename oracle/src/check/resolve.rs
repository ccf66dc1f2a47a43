//! The `resolve` check: at 1:1 on a still scene, the port does what a known-good TAA does.

use super::free::{Findings, Judge, Mistake, NO_MISTAKE, Rules, Stages, last};
use crate::Check;
use crate::error::Stop;
use crate::metrics::{brightness, mean_squared_error};
use crate::plan::episode::Profile;
use crate::scene::Image;

/// Upscalers that pack or clamp their colour shift it by a percent or two by themselves.
const BRIGHTNESS: f64 = 0.03;
const BRIGHTNESS_AGAINST_UPSTREAM: f64 = 0.005;
/// Of the distance that the TAA moves the frame.
const LEAST_MOVEMENT: f64 = 0.5;
/// The root mean square by which the TAA must move the frame for the rest to mean something.
const TELLING_MOVEMENT: f64 = 0.005;
const HISTORY_LOST: Mistake = Mistake {
    name: "history lost",
    loses_history: true,
    ..NO_MISTAKE
};

impl Judge<'_> {
    pub fn resolve(&self, stages: &Stages) -> Result<Check, Stop> {
        let stage = &stages.resolve;
        let theirs = self
            .upstream
            .map(|upstream| self.play(upstream, stage, NO_MISTAKE))
            .transpose()?;
        let distance = |a: &Image, b: &Image| mean_squared_error(a, b).sqrt();
        let constants = [
            BRIGHTNESS,
            BRIGHTNESS_AGAINST_UPSTREAM,
            LEAST_MOVEMENT,
            TELLING_MOVEMENT,
        ];
        let rules: Rules<'_> = &|play| {
            let results = play(NO_MISTAKE)?;
            let result = last(&results);
            let linear = brightness(result) / brightness(&stage.unresolved);
            // Averaging tone-mapped values keeps their mean, and darkens every bright edge in radiance.
            let compressed = |image: &Image| brightness(&image.map(|color| color / (1.0 + color)));
            let tone_mapped =
                Some(compressed(result) / compressed(&stage.unresolved)).filter(|_| {
                    Profile::of(self.port.manifest).is_hdr() && (linear - 1.0).abs() > BRIGHTNESS
                });
            let bright = tone_mapped.unwrap_or(linear);
            let measured = match tone_mapped {
                Some(_) => format!("{linear:.4}, and tone-mapped {bright:.4},"),
                None => format!("{linear:.4}"),
            };
            let bright_against = theirs
                .as_ref()
                .map(|theirs| brightness(result) / brightness(last(theirs)));
            let (to_taa, moved) = (
                distance(result, &stage.goal),
                distance(result, &stage.unresolved),
            );
            let taa_moved = distance(&stage.goal, &stage.unresolved);
            // A spatial filter alone can move the frame half as far as the TAA does.
            let alone = distance(last(&play(HISTORY_LOST)?), &stage.goal);
            let against = bright_against.unwrap_or(1.0);
            // Each rule is written so that NaN misses it.
            let rules = [
                (
                    (bright - 1.0).abs() <= BRIGHTNESS,
                    format!(
                        "brightness is {measured} of the unresolved frame's (limit {} %)",
                        BRIGHTNESS * 100.0
                    ),
                ),
                (
                    (against - 1.0).abs() <= BRIGHTNESS_AGAINST_UPSTREAM,
                    format!(
                        "brightness is {against:.4} of upstream's own free run (limit {} %)",
                        BRIGHTNESS_AGAINST_UPSTREAM * 100.0
                    ),
                ),
                (
                    to_taa < taa_moved,
                    format!(
                        "the result is {to_taa:.4} from the TAA, no nearer than the unresolved frame at {taa_moved:.4}"
                    ),
                ),
                (
                    moved >= LEAST_MOVEMENT * taa_moved,
                    format!(
                        "the frame moves by {moved:.4}, under half of the TAA's {taa_moved:.4}: is history blended in?"
                    ),
                ),
                (
                    to_taa < alone || alone.is_nan(),
                    format!(
                        "the result is {to_taa:.4} from the TAA, and {alone:.4} with no earlier frames: is history blended in?"
                    ),
                ),
                (
                    taa_moved >= TELLING_MOVEMENT,
                    format!(
                        "the TAA moves the frame by only {taa_moved:.4}, too little to judge by"
                    ),
                ),
            ];
            let figures = [
                ("brightness", linear),
                ("distance-to-taa", to_taa),
                ("distance-without-history", alone),
                ("movement", moved),
                ("taa-movement", taa_moved),
            ];
            let figures = figures
                .into_iter()
                .chain(tone_mapped.map(|value| ("brightness-tone-mapped", value)))
                .chain(bright_against.map(|value| ("brightness-against-upstream", value)));
            Ok(Findings {
                figures: figures
                    .map(|(name, value)| (name.to_owned(), value))
                    .collect(),
                summary: format!(
                    "brightness {measured} of the unresolved frame's; {to_taa:.4} from the TAA, which moves the frame by {taa_moved:.4}"
                ),
                misses: rules
                    .into_iter()
                    .filter(|rule| !rule.0)
                    .map(|rule| rule.1)
                    .collect(),
                results,
            })
        };
        Ok(self.apply("resolve", stage, &constants, rules)?.0)
    }
}
