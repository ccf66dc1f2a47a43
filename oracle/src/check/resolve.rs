//! The `resolve` check: at 1:1 on a still scene, the port does what a known-good TAA does.

use glam::DVec2;

use super::free::{Findings, FreeScenes, Judge, Mistake, SceneRun, last};
use crate::Check;
use crate::CheckKind;
use crate::check::metrics::{brightness, mean_squared_error};
use crate::error::Stop;
use crate::scene::Image;
use crate::scene::stimulus::episode::Profile;

/// Upscalers that pack or clamp their colour shift it by a percent or two by themselves.
const BRIGHTNESS: f64 = 0.03;
const BRIGHTNESS_AGAINST_UPSTREAM: f64 = 0.005;
/// The port must move the frame by this share of what the TAA moves it by.
const LEAST_MOVEMENT: f64 = 0.5;
/// The root mean square by which the TAA must move the frame for the other rules to mean something.
const TELLING_MOVEMENT: f64 = 0.005;
const HISTORY_LOST: Mistake = Mistake {
    name: "history lost",
    loses_history: true,
    factors: [DVec2::ONE; 2],
};

/// A result's brightness over the unresolved frame's.
struct Brightness {
    linear: f64,
    /// Measured on `c / (1 + c)`, for an HDR port that misses the limit in radiance. Averaging
    /// tone-mapped values keeps their mean, and darkens every bright edge in radiance.
    tone_mapped: Option<f64>,
}

impl Brightness {
    fn of(result: &Image, unresolved: &Image, is_hdr: bool) -> Self {
        let linear = brightness(result) / brightness(unresolved);
        let compressed = |image: &Image| brightness(&image.map(|color| color / (1.0 + color)));
        let tone_mapped = (is_hdr && (linear - 1.0).abs() > BRIGHTNESS)
            .then(|| compressed(result) / compressed(unresolved));
        Self {
            linear,
            tone_mapped,
        }
    }
}

impl Judge<'_> {
    pub fn resolve(&self, scenes: &FreeScenes) -> Result<Check, Stop> {
        let rendered = &scenes.resolve;
        let theirs = self.upstream_on(rendered).map(|run| run.results());
        let theirs = theirs.transpose()?;
        let distance = |a: &Image, b: &Image| mean_squared_error(a, b).sqrt();
        let constants = [
            BRIGHTNESS,
            BRIGHTNESS_AGAINST_UPSTREAM,
            LEAST_MOVEMENT,
            TELLING_MOVEMENT,
        ];
        let measure = |run: &SceneRun<'_>, found: &mut Findings| {
            let results = run.results()?;
            let result = last(&results);
            let is_hdr = Profile::of(self.port.manifest).is_hdr();
            let Brightness {
                linear,
                tone_mapped,
            } = Brightness::of(result, &rendered.unresolved, is_hdr);
            let bright = tone_mapped.unwrap_or(linear);
            let measured = match tone_mapped {
                Some(_) => format!("{linear:.4}, and tone-mapped {bright:.4},"),
                None => format!("{linear:.4}"),
            };
            let to_taa = distance(result, &rendered.goal);
            let moved = distance(result, &rendered.unresolved);
            let taa_moved = distance(&rendered.goal, &rendered.unresolved);
            // A spatial filter alone can move the frame half as far as the TAA does.
            let alone = distance(&run.result_with(HISTORY_LOST)?, &rendered.goal);
            found.record("brightness", linear);
            found.record("distance-to-taa", to_taa);
            found.record("distance-without-history", alone);
            found.record("movement", moved);
            found.record("taa-movement", taa_moved);
            if let Some(value) = tone_mapped {
                found.record("brightness-tone-mapped", value);
            }
            // Each rule is written so that NaN misses it.
            let limit = BRIGHTNESS * 100.0;
            found.require(
                (bright - 1.0).abs() <= BRIGHTNESS,
                format!("brightness is {measured} of the unresolved frame's (limit {limit} %)"),
            );
            if let Some(theirs) = &theirs {
                let ratio = brightness(result) / brightness(last(theirs));
                let limit = BRIGHTNESS_AGAINST_UPSTREAM * 100.0;
                found.record("brightness-against-upstream", ratio);
                found.require(
                    (ratio - 1.0).abs() <= BRIGHTNESS_AGAINST_UPSTREAM,
                    format!(
                        "brightness is {ratio:.4} of upstream's own free run (limit {limit} %)"
                    ),
                );
            }
            let near = format!("the result is {to_taa:.4} from the TAA");
            found.require(
                to_taa < taa_moved,
                format!("{near}, no nearer than the unresolved frame at {taa_moved:.4}"),
            );
            let moves = format!("the frame moves by {moved:.4}");
            found.require(
                moved >= LEAST_MOVEMENT * taa_moved,
                format!("{moves}, under half of the TAA's {taa_moved:.4}: is history blended in?"),
            );
            found.require(
                to_taa < alone || alone.is_nan(),
                format!("{near}, and {alone:.4} with no earlier frames: is history blended in?"),
            );
            found.require(
                taa_moved >= TELLING_MOVEMENT,
                format!("the TAA moves the frame by only {taa_moved:.4}, too little to judge by"),
            );
            found.summary = format!(
                "brightness {measured} of the unresolved frame's; {to_taa:.4} from the TAA, which moves the frame by {taa_moved:.4}"
            );
            found.results = results;
            Ok(())
        };
        let (check, _) = self.apply(CheckKind::Resolve, rendered, &constants, measure)?;
        Ok(check)
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    #[test]
    fn only_an_hdr_port_that_misses_in_radiance_is_measured_tone_mapped() {
        // Stripes of 0 and 3 are 0 and 0.75 tone-mapped. Their mean, 0.375, expands to 0.6.
        let stripes = Image::from_fn(8, 8, |x, _| DVec3::splat(f64::from(x % 2 * 3)));
        let measure = |level: f64, is_hdr| {
            let flat = Image::from_fn(8, 8, |_, _| DVec3::splat(level));
            let Brightness {
                linear,
                tone_mapped,
            } = Brightness::of(&flat, &stripes, is_hdr);
            format!("{linear:.2} {tone_mapped:.2?}")
        };
        assert_eq!(measure(0.6, true), "0.40 Some(1.00)");
        assert_eq!(measure(0.6, false), "0.40 None");
        assert_eq!(measure(1.5, true), "1.00 None");
        // A result that has lost light is still too dark.
        assert_eq!(measure(0.5, true), "0.33 Some(0.89)");
    }
}
