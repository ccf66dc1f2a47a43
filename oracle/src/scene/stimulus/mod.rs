//! What goes into a frame: its facts, and each side's inputs, made from a scene, a pattern or a capture.

mod capture;
pub(crate) mod choices;
pub(crate) mod contents;
pub(crate) mod episode;
pub(crate) mod facts;
pub(crate) mod measure;
mod painter;
pub(crate) mod variation;

use std::sync::Arc;

use glam::{DVec2, UVec2};
use shaderport_manifest::{Manifest, Role};
use shaderport_plan::Plan;
use shaderport_plan::data::DataFiles;
use shaderport_plan::resources::SideKind;

use crate::Error;
use crate::scene::Frame;
use crate::scene::encode::codec::{Codec, channels};
use crate::scene::encode::pattern::Seeded;
use crate::scene::encode::shape::{MeasuredShape, Plane};
use crate::scene::encode::texels::{Texels, widened};
use contents::left_out;
use episode::Episode;
use facts::{Facts, Scope};
use measure::measure;
use painter::Painter;

/// What a job says of its inputs.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub manifest: &'a Manifest,
    pub data: &'a DataFiles,
    /// The port's.
    pub side: SideKind,
}

/// What goes into one frame. Inputs are in the manifest's order.
#[derive(Clone)]
pub(crate) struct Stimulus {
    pub facts: Facts,
    pub upstream: Vec<Arc<Texels>>,
    pub host: Vec<Arc<Texels>>,
    /// Optional inputs and textures are left out.
    pub absent: bool,
    /// For the buffers that start with a file.
    pub data: DataFiles,
}

impl Stimulus {
    /// `before` has the facts of the previous frame, if there was one.
    fn new(
        inputs: Inputs<'_>,
        plan: &Plan,
        episode: &Episode,
        frame: &Frame,
        before: Option<&Facts>,
    ) -> Result<Self, Error> {
        let Inputs { manifest, data, .. } = inputs;
        let mut facts = Facts::of(&episode.scene, frame);
        if let Some(capture) = &episode.capture {
            capture.amend(&mut facts);
        }
        facts.choices = episode.choices.clone();
        if facts.choices.trial.is_some() {
            facts.exposure *= 0.5 + Seeded::new(facts.seed, "exposure", frame.index).at(0);
        }
        facts.previous_exposure = before.map_or(facts.exposure, |own| own.exposure);
        let before = before.filter(|_| !facts.reset);
        facts.frames_since_reset = before.map_or(0, |own| own.frames_since_reset + 1);
        measure(manifest, &plan.resources, &mut facts)?;
        let (mut upstream, mut host) = (Vec::new(), Vec::new());
        for ((name, input), resource) in manifest.inputs.iter().zip(&*plan.resources) {
            let (size, shape) = (facts.sizes[name.as_str()], facts.shapes[name.as_str()]);
            let theirs = Codec::new(&input.upstream, input.role, size, facts.exposure);
            let (ours, format) = (Codec::of(resource, size, facts.exposure), resource.format);
            let captured = episode
                .capture
                .as_ref()
                .map(|capture| (capture, capture.holds(name)));
            if input.optional && (episode.absent || captured.is_some_and(|(_, held)| !held)) {
                let nothing = Arc::new(left_out(format, shape));
                upstream.push(nothing.clone());
                host.push(nothing);
                continue;
            }
            let given = match captured {
                Some((capture, true)) => {
                    let picture = capture.read(name, frame.index, size, format)?;
                    Some(match shape {
                        MeasuredShape::FLAT => picture,
                        _ => Texels::with_levels(size, format, shape, |_| picture.clone()),
                    })
                }
                _ => contents::of_texture(resource, data, &Scope::new(manifest, &facts))?,
            };
            let mut stored = given.unwrap_or_else(|| {
                Texels::from_planes(size, format, shape, |plane, size| {
                    let own_name = match plane == Plane::default() {
                        true => name.to_string(),
                        false => format!("{name} {}", shape.describe(plane)),
                    };
                    let seeded = Seeded::new(facts.seed, &own_name, frame.index);
                    let painter = Painter::new(manifest, name, &facts, frame, seeded);
                    // Beside a smaller picture it repeats, which no clamp to its edge would give.
                    let picture = match resource.has_maximum_size() {
                        true => (size * facts.render_size / facts.max_render_size).max(UVec2::ONE),
                        false => size,
                    };
                    Texels::from_fn(size, format, |x, y| {
                        let at = UVec2::new(x, ours.row(y, size));
                        ours.encode(painter.plain(at % picture, picture))
                    })
                })
            });
            if plan.steps.generates_levels(name) {
                stored.generate_levels();
            }
            let stored = Arc::new(stored);
            // Upstream is told the fact as the host's format rounded it, and with room to spare:
            // the two sides then differ by what the shaders do, not by two roundings.
            upstream.push(match ours.same_numbers(&theirs) {
                true if ours == theirs => stored.clone(),
                true => Arc::new(ours.convert(&stored, &theirs, format)),
                false => Arc::new(ours.convert(&stored, &theirs, widened(format))),
            });
            host.push(stored);
        }
        if inputs.side == SideKind::HandWrittenPort {
            dilate_for_upstream(manifest, &host, &mut upstream);
        }
        Ok(Self {
            facts,
            upstream,
            host,
            absent: episode.absent,
            data: data.clone(),
        })
    }

    /// The frame as a host would give it that scales jitter and motion by mistake.
    pub fn distorted(&self, manifest: &Manifest, jitter: DVec2, motion: DVec2) -> Self {
        let mut wrong = self.clone();
        wrong.facts.jitter *= jitter;
        wrong.facts.previous_jitter *= jitter;
        let inputs = manifest.inputs.values().enumerate();
        for (index, input) in
            inputs.filter(|(_, input)| input.role == Some(Role::Motion) && motion != DVec2::ONE)
        {
            let host = input.host_convention();
            for (texels, convention) in [
                (&mut wrong.upstream[index], &input.upstream),
                (&mut wrong.host[index], host),
            ] {
                let codec = Codec::new(convention, input.role, texels.size, 1.0);
                let places = channels(convention, input.role);
                *texels = Arc::new(texels.map_planes(texels.format, |texels| {
                    Texels::from_fn(texels.size, texels.format, |x, y| {
                        let mut plain = codec.decode(texels.get(x, y));
                        places
                            .iter()
                            .zip(motion.to_array())
                            .for_each(|(&channel, factor)| plain[channel] *= factor);
                        codec.encode(plain)
                    })
                }));
            }
        }
        wrong
    }
}

/// Gives each texel of an input that the port dilates itself the value of its nearest neighbour in depth.
fn dilate_for_upstream(manifest: &Manifest, host: &[Arc<Texels>], upstream: &mut [Arc<Texels>]) {
    let mut inputs = manifest.inputs.values().enumerate();
    let Some((depth_index, depth)) = inputs.find(|(_, input)| input.role == Some(Role::Depth))
    else {
        return;
    };
    let convention = depth.host_convention();
    let (depths, channel) = (&host[depth_index], channels(convention, depth.role)[0]);
    let codec = Codec::new(convention, depth.role, depths.size, 1.0);
    let all_around = Vec::from_iter((-1..=1).flat_map(|y| [-1, 0, 1].map(|x| [x, y])));
    for (index, (name, input)) in manifest.inputs.iter().enumerate() {
        let Some(own) = manifest
            .hand_written
            .inputs
            .get(name)
            .filter(|own| own.dilated)
        else {
            continue;
        };
        let neighbours = own.neighbours.as_ref().unwrap_or(&all_around);
        let (texels, size) = (upstream[index].clone(), upstream[index].size);
        let theirs = Codec::new(&input.upstream, input.role, size, 1.0);
        let distance = |at: UVec2| {
            let at = at * depths.size / size;
            codec.decode(depths.get(at.x, codec.row(at.y, depths.size)))[channel]
        };
        upstream[index] = Arc::new(Texels::from_fn(size, texels.format, |x, y| {
            let centre = UVec2::new(x, theirs.row(y, size));
            let around = neighbours.iter().map(|offset| {
                let moved = centre.saturating_add_signed(offset.map(i32::from).into());
                moved.min(size - 1)
            });
            let nearest = around.fold(centre, |best, at| match distance(at) < distance(best) {
                true => at,
                false => best,
            });
            texels.get(nearest.x, theirs.row(nearest.y, size))
        }));
    }
}
