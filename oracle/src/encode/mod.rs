//! Turns a scene's facts into each side's textures.

pub(crate) mod capture;
pub(crate) mod codec;
mod packed;
pub(crate) mod pattern;
pub(crate) mod texels;

use std::sync::Arc;

use glam::{DVec2, UVec2};
use shaderport_manifest::{Input, Manifest, Role};

use crate::Error;
use crate::expr::facts::Facts;
use crate::plan::episode::Episode;
use crate::plan::resources::{Resources, measure};
use crate::scene::{Frame, Sample};
use codec::{Codec, channels};
use pattern::{Seeded, within};
use texels::{Texel, Texels, is_integer, widened};

/// What goes into one frame. Inputs are in the manifest's order.
#[derive(Clone)]
pub(crate) struct Stimulus {
    pub facts: Facts,
    pub upstream: Vec<Arc<Texels>>,
    pub host: Vec<Arc<Texels>>,
    /// Optional inputs and textures are left out.
    pub absent: bool,
}

impl Stimulus {
    /// `exposure_before` is that of the previous frame, if there was one.
    pub fn new(
        manifest: &Manifest,
        episode: &Episode,
        frame: &Frame,
        exposure_before: Option<f64>,
    ) -> Result<Self, Error> {
        let mut facts = Facts::of(&episode.scene, frame);
        if let Some(capture) = &episode.capture {
            capture.amend(&mut facts);
        }
        facts.previous_exposure = exposure_before.unwrap_or(facts.exposure);
        measure(manifest, &mut facts)?;
        let (mut upstream, mut host) = (Vec::new(), Vec::new());
        for (name, input) in &manifest.inputs {
            let size = facts.sizes[name.as_str()];
            let theirs = Codec::new(&input.upstream, input.role, size, facts.exposure);
            let convention = input.host.as_ref().unwrap_or(&input.upstream);
            let ours = Codec::new(convention, input.role, size, facts.exposure);
            let format = input.format();
            let captured = episode
                .capture
                .as_ref()
                .map(|capture| (capture, capture.holds(name)));
            if input.optional && (episode.absent || captured.is_some_and(|(_, held)| !held)) {
                let nothing = Arc::new(Texels::zeroed(UVec2::ONE, format));
                upstream.push(nothing.clone());
                host.push(nothing);
                continue;
            }
            let stored = Arc::new(match captured {
                Some((capture, true)) => capture.read(name, frame.index, size, format)?,
                _ => {
                    let seeded = Seeded::new(facts.seed, name, frame.index);
                    let places = channels(convention, input.role);
                    Texels::from_fn(size, format, |x, y| {
                        let at = UVec2::new(x, ours.row(y, size));
                        ours.encode(plain(input, &places, frame, seeded, at, size))
                    })
                }
            });
            // Upstream is told the fact as the host's format rounded it, and with room to spare:
            // the two sides then differ by what the shaders do, not by two roundings.
            upstream.push(match ours.same_numbers(&theirs) {
                true if ours == theirs => stored.clone(),
                true => Arc::new(ours.convert(&stored, &theirs, format)),
                false => Arc::new(ours.convert(&stored, &theirs, widened(format))),
            });
            host.push(stored);
        }
        Ok(Self {
            facts,
            upstream,
            host,
            absent: episode.absent,
        })
    }

    /// The frame as a host would give it that scales jitter and motion by mistake.
    pub fn distorted(&self, manifest: &Manifest, jitter: DVec2, motion: DVec2) -> Self {
        let mut wrong = self.clone();
        wrong.facts.jitter *= jitter;
        wrong.facts.previous_jitter *= jitter;
        let resources = Resources::upstream(manifest);
        let inputs = manifest.inputs.values().enumerate();
        for (index, input) in
            inputs.filter(|(_, input)| input.role == Some(Role::Motion) && motion != DVec2::ONE)
        {
            let host = input.host.as_ref().unwrap_or(&input.upstream);
            for (texels, convention) in [
                (&mut wrong.upstream[index], &resources[index].convention),
                (&mut wrong.host[index], host),
            ] {
                let codec = Codec::new(convention, input.role, texels.size, 1.0);
                let places = channels(convention, input.role);
                *texels = Arc::new(Texels::from_fn(texels.size, texels.format, |x, y| {
                    let mut plain = codec.decode(texels.get(x, y));
                    places
                        .iter()
                        .zip(motion.to_array())
                        .for_each(|(&channel, factor)| plain[channel] *= factor);
                    codec.encode(plain)
                }));
            }
        }
        wrong
    }
}

/// The plain fact that `input` holds at a texel, in the channels `places`.
fn plain(
    input: &Input,
    places: &[usize],
    frame: &Frame,
    seeded: Seeded,
    at: UVec2,
    size: UVec2,
) -> Texel {
    let Some(role) = input.role else {
        let whole = is_integer(input.format());
        let range = input
            .range
            .unwrap_or([0.0, if whole { 255.0 } else { 1.0 }]);
        return std::array::from_fn(|channel| {
            within(range, seeded.picture(at, size, channel), whole)
        });
    };
    let nearest = if size == frame.samples.size() {
        at
    } else {
        (2 * at + 1) * frame.samples.size() / (2 * size)
    };
    let Sample {
        radiance,
        opaque,
        distance,
        uv,
        previous_uv,
        ..
    } = frame.samples[nearest.into()];
    let fact = match role {
        Role::OpaqueColor => opaque.to_array(),
        Role::Depth => [frame.camera.depth(distance); 3],
        Role::Motion => (uv - previous_uv).extend(0.0).to_array(),
        Role::Reactive => [(radiance - opaque).abs().max_element().min(1.0); 3],
        _ => radiance.to_array(),
    };
    let mut texel = [0.0, 0.0, 0.0, 1.0];
    // An opaque picture would hide a missing multiplication by alpha.
    if input
        .host
        .iter()
        .chain([&input.upstream])
        .any(|convention| convention.alpha.is_some())
    {
        texel[3] = seeded.picture(at, size, 3);
    }
    places
        .iter()
        .zip(fact)
        .for_each(|(&channel, value)| texel[channel] = value);
    texel
}
