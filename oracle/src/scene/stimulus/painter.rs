//! What an input shows: a fact of the scene, or a pattern.

use glam::UVec2;
use shaderport_manifest::{Manifest, Role, Scalar};

use super::choices::Pick;
use super::facts::Facts;
use crate::scene::encode::codec::channels;
use crate::scene::encode::pattern::{Seeded, within};
use crate::scene::encode::texels::Texel;
use crate::scene::{Frame, Sample};

/// The share of texels that are NaN, in a trial that plants it.
const NAN_SHARE: f64 = 0.004;

pub(super) struct Painter<'a> {
    frame: &'a Frame,
    /// `None` where the pattern is shown.
    role: Option<Role>,
    pattern: Pattern<'a>,
    /// The channels that hold the fact, in the host's convention.
    places: Vec<usize>,
    varies_alpha: bool,
    /// An earlier input has the same role, so this one is changed a little: a port that swaps the two must fail.
    is_second: bool,
    plants_nan: bool,
}

impl<'a> Painter<'a> {
    pub fn new(
        manifest: &Manifest,
        name: &str,
        facts: &'a Facts,
        frame: &'a Frame,
        seeded: Seeded,
    ) -> Self {
        let input = &manifest.inputs[name];
        let host = input.host_convention();
        let (pick, is_trial) = (facts.choices.contents(name), facts.choices.trial.is_some());
        let whole = input.format().is_integer();
        let is_depth = input.format().is_depth()
            || input.role == Some(Role::Depth)
            || host.depth.or(input.upstream.depth).is_some();
        let mut earlier = manifest
            .inputs
            .iter()
            .take_while(|(other, _)| other.as_str() != name);
        Self {
            frame,
            role: input.role.filter(|_| pick.is_none()),
            pattern: Pattern {
                seeded,
                range: input
                    .range
                    .unwrap_or([0.0, if whole { 255.0 } else { 1.0 }]),
                whole,
                overshoots: facts.choices.overshoots()
                    && input.range.is_none()
                    && input.format().scalar() == Scalar::Float
                    && !is_depth,
                pick,
            },
            places: channels(host, input.role),
            // An opaque picture would hide a missing multiplication by alpha.
            varies_alpha: is_trial || host.alpha.or(input.upstream.alpha).is_some(),
            is_second: is_trial && earlier.any(|(_, other)| other.role == input.role),
            plants_nan: facts.choices.plants_nan() && host.nan == Some(true),
        }
    }

    /// The texel before any convention is applied.
    pub fn plain(&self, at: UVec2, size: UVec2) -> Texel {
        let mut texel = match self.role {
            Some(role) => self.fact(role, at, size),
            None => std::array::from_fn(|channel| self.pattern.at(at, size, channel)),
        };
        let lot = || self.pattern.seeded.at(!((at.y * size.x + at.x) as usize));
        if self.plants_nan && (at == size / 2 || lot() < NAN_SHARE) {
            self.places
                .iter()
                .for_each(|&channel| texel[channel] = f64::NAN);
        }
        texel
    }

    fn fact(&self, role: Role, at: UVec2, size: UVec2) -> Texel {
        let samples = &self.frame.samples;
        let nearest = match size == samples.size() {
            true => at,
            false => (2 * at + 1) * samples.size() / (2 * size),
        };
        let Sample {
            radiance,
            opaque,
            distance,
            uv,
            previous_uv,
            ..
        } = samples[nearest.into()];
        let fact = match role {
            Role::OpaqueColor => opaque.to_array(),
            Role::Depth => [self.frame.camera.depth(distance); 3],
            Role::Motion => (uv - previous_uv).extend(0.0).to_array(),
            Role::Reactive => [(radiance - opaque).abs().max_element().min(1.0); 3],
            _ => radiance.to_array(),
        };
        let picture = |channel| self.pattern.seeded.picture(at, size, channel);
        let mut texel = [
            0.0,
            0.0,
            0.0,
            if self.varies_alpha { picture(3) } else { 1.0 },
        ];
        for (&channel, value) in self.places.iter().zip(fact) {
            texel[channel] = match self.is_second {
                true => value * (0.5 + 0.5 * picture(channel)),
                false => value,
            };
        }
        texel
    }
}

/// The contents of an input that shows no scene.
#[derive(Clone, Copy)]
struct Pattern<'a> {
    seeded: Seeded,
    range: [f64; 2],
    whole: bool,
    /// Some patches are up to `BRIGHTEST` times as bright, but for their alpha.
    overshoots: bool,
    pick: Option<&'a Pick>,
}

impl Pattern<'_> {
    const BRIGHTEST: f64 = 6.0;

    fn at(&self, at: UVec2, size: UVec2, channel: usize) -> f64 {
        let share = self.seeded.picture(at, size, channel);
        let mut usual = within(self.range, share, self.whole);
        if self.overshoots && channel < 3 {
            let lot = self.seeded.salted(0, 4).at(self.seeded.patch(at));
            usual *= (1.0 + (Self::BRIGHTEST - 1.0) * (1.0 - 6.0 * lot)).max(1.0);
        }
        let Some(pick) = self.pick else {
            return usual;
        };
        // Every other cell makes one choice for all channels, so that whole texels take the picked value too.
        let cell = (at.y / 3 * 8192 + at.x / 3) as usize;
        let lot = self.seeded.salted(channel * (cell % 2), 5).at(cell);
        pick.value(usual, share, lot, self.whole)
    }
}
