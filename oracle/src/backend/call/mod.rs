//! Everything that one draw or dispatch needs, as plain data. No GPU here.

mod geometry;
pub(crate) mod lowered;
mod seeded;
mod uniforms;
pub(crate) mod view;

use std::sync::Arc;

use glam::{DVec2, UVec2};
use shaderport_manifest::Error;
use shaderport_plan::Expression;
use shaderport_plan::steps::{Indirect, PassSteps, Step};
use shaderport_plan::wiring::{Wirer, Wiring};

use crate::scene::encode::shape::Subresource;
use crate::scene::encode::texels::Texels;
use crate::scene::stimulus::choices::Subject;
use crate::scene::stimulus::facts::{Facts, Scope};
use crate::scene::stimulus::measure::whole;
use geometry::{Geometry, Viewport};
use view::View;

/// The last level of the largest texture.
const MAX_LEVEL: f64 = 13.0;
const MAX_GROUPS: f64 = 65535.0;
/// Four for each texel of the largest 2D texture.
const MAX_INVOCATIONS: f64 = (1 << 28) as f64;

/// Each list runs parallel to the wiring's own.
#[derive(Clone)]
pub(crate) struct Call {
    pub textures: Vec<Arc<Texels>>,
    pub buffers: Vec<Arc<Texels>>,
    /// What each target holds before the draw.
    pub outputs: Vec<Arc<Texels>>,
    pub depth: Option<Arc<Texels>>,
    /// Where each thing that the pass writes belongs, in the order of the wiring's links.
    pub written: Vec<View>,
    /// What each of the wiring's links has of its resource.
    pub parts: Vec<Subresource>,
    pub blocks: Vec<Vec<u8>>,
    /// The wiring's, or what the search has picked.
    pub constants: Vec<Option<f64>>,
    pub geometry: Geometry,
    /// The size of the pass's target.
    pub size: UVec2,
    pub groups: [u32; 3],
}

/// The contents of a resource so many frames ago, with 0 for this frame.
pub(crate) type Fetch<'a> = &'a dyn Fn(usize, u32) -> Arc<Texels>;

/// As `fetch`, but in this frame each resource of `newer` has those contents.
pub(crate) fn overlaid<'a>(
    newer: &'a [(usize, Arc<Texels>)],
    fetch: Fetch<'a>,
) -> impl Fn(usize, u32) -> Arc<Texels> {
    move |resource, age| match newer.iter().find(|own| own.0 == resource && age == 0) {
        Some((_, texels)) => texels.clone(),
        None => fetch(resource, age),
    }
}

/// What a pass wrote: a resource's index and its new contents.
pub(crate) type Written = Vec<(usize, Texels)>;

/// One pass of one side.
pub(crate) struct CallBuilder<'a> {
    pub wirer: Wirer<'a>,
    pub wiring: &'a Wiring,
    pub steps: &'a PassSteps,
    /// Uniform fields, each with an expression that takes the place of the manifest's.
    pub overrides: &'a [(String, String)],
}

impl CallBuilder<'_> {
    /// Of a pass with `each-level`, the call at `facts.level`, or else the first.
    pub fn call(&self, facts: &Facts, fetch: Fetch<'_>) -> Result<Call, Error> {
        let (Wirer { manifest, pass, .. }, wiring) = (self.wirer, self.wiring);
        let mut scope = Scope::new(manifest, facts);
        if let Some(level) = facts.level.or(self.levels(facts)?[0]) {
            scope = scope.with("level", f64::from(level));
        }
        let copied = self.copies(&self.steps.steps, facts, fetch)?;
        let fetch = overlaid(&copied, fetch);
        let views = wiring.links().map(|link| self.view(link, &scope, &fetch));
        let views = views.collect::<Result<Vec<_>, _>>()?;
        let mut seen = views.iter().map(|view| view.seen.clone());
        let [textures, buffers, outputs] = [&wiring.textures, &wiring.buffers, &wiring.outputs]
            .map(|links| seen.by_ref().take(links.len()).collect::<Vec<_>>());
        let depth = seen.next();
        let extent = |texels: &Arc<Texels>| (texels.size, texels.shape.samples);
        let attachments: Vec<_> = outputs.iter().chain(&depth).map(extent).collect();
        if attachments.iter().any(|other| *other != attachments[0]) {
            let name = &pass.name;
            let message = format!("the targets of pass `{name}` differ in size or in samples");
            return Err(manifest.error(name.span(), message));
        }
        let size = match attachments.first() {
            Some(&(size, _)) => size,
            None => DVec2::from_slice(&scope.eval(&self.steps.target_size)?.parts).as_uvec2(),
        };
        let space = self.steps.clip_space;
        let viewport = Viewport { space, size };
        let scope = scope
            .with("target_size", size.as_dvec2())
            .with("clip_from_pixel", viewport.clip_from_pixel())
            .with("projection", viewport.projection());
        let arguments = self.arguments(&fetch)?;
        let counts = arguments
            .as_deref()
            .and_then(|own| own.first_chunk().copied());
        let counts = counts.filter(|counts| pass.compute.is_none() && draws_anything(*counts));
        let geometry = Geometry::new(pass, wiring, viewport, &scope, counts)?;
        let picked = |name: &String| facts.choices.number(&Subject::Constant(name.clone()));
        let blocks = wiring
            .interface
            .blocks
            .iter()
            .map(|block| self.fill(block, &scope));
        Ok(Call {
            textures,
            buffers,
            outputs,
            depth,
            parts: views.iter().map(|view| view.part).collect(),
            written: (wiring.links().zip(views))
                .filter_map(|(link, view)| link.written.then_some(view))
                .collect(),
            blocks: blocks.collect::<Result<_, _>>()?,
            constants: (wiring.interface.constants.iter().zip(&wiring.constants))
                .map(|(slot, given)| given.or(picked(&slot.names[0])))
                .collect(),
            geometry,
            size,
            groups: self.groups(&scope, arguments)?,
        })
    }

    /// Executes the copies among `steps`. Gives each resource that is copied to, with what it then holds.
    pub fn copies(
        &self,
        steps: &[Step],
        facts: &Facts,
        fetch: Fetch<'_>,
    ) -> Result<Vec<(usize, Arc<Texels>)>, Error> {
        let (resources, mut copied) = (self.wirer.resources, Vec::new());
        for step in steps {
            if let Step::Copy {
                from,
                previous_frame,
                to,
            } = step
                && let Some((from, to)) = resources.index(from).zip(resources.index(to))
            {
                let (texels, name) = (fetch(from, (*previous_frame).into()), &resources[to].name);
                if (texels.size, texels.shape) != (facts.sizes[to], facts.shapes[to]) {
                    let message =
                        format!("`{name}` is not the size of what its `onto` or `otherwise` names");
                    return Err(self.wirer.manifest.error(name.span(), message));
                }
                copied.push((to, texels));
            }
        }
        Ok(copied)
    }

    /// Each value of the fact `level` that the pass runs with.
    pub fn levels(&self, facts: &Facts) -> Result<Vec<Option<u32>>, Error> {
        let (Some(ends), manifest) = (self.steps.levels(), self.wirer.manifest) else {
            return Ok(vec![None]);
        };
        let is_level = |level: f64| (0.0..=MAX_LEVEL).contains(&level);
        match Scope::new(manifest, facts).eval(ends)?.parts[..] {
            [first, last] if is_level(first) && is_level(last) => {
                let (first, last) = (first as u32, last as u32);
                Ok(match first <= last {
                    true => (first..=last).map(Some).collect(),
                    false => (last..=first).rev().map(Some).collect(),
                })
            }
            _ => Err(ends.error(
                manifest,
                format!("`each-level` is `[first, last]`, each from 0 to {MAX_LEVEL}"),
            )),
        }
    }

    /// The words that an indirect dispatch or draw takes.
    fn arguments(&self, fetch: Fetch<'_>) -> Result<Option<Vec<u32>>, Error> {
        let Wirer {
            manifest,
            pass,
            resources,
        } = self.wirer;
        let Some(Indirect { buffer, offset, .. }) = self.steps.indirect() else {
            return Ok(None);
        };
        let held = fetch(resources.index(buffer).expect("it is planned"), 0);
        let (start, length) = (
            *offset as usize,
            if pass.compute.is_some() { 12 } else { 16 },
        );
        let words = held.bytes.get(start..start + length);
        let problem = match words
            .map(bytemuck::pod_collect_to_vec::<u8, u32>)
            .as_deref()
        {
            None => format!(
                "needs {length} bytes from byte {start} of `{buffer}`, which has {}",
                held.bytes.len()
            ),
            Some(&[_, _, vertex, instance]) if (vertex, instance) != (0, 0) => {
                format!(
                    "would start at vertex {vertex} and instance {instance} by `{buffer}`, and the oracle starts only at 0"
                )
            }
            Some(words) => return Ok(Some(words.to_vec())),
        };
        Err(manifest.error(pass.name.span(), format!("pass `{}` {problem}", pass.name)))
    }

    /// Whether it is indirect, and its arguments leave it nothing to do.
    pub fn is_idle(&self, fetch: Fetch<'_>) -> Result<bool, Error> {
        Ok(match self.arguments(fetch)?.as_deref() {
            Some(&[vertices, instances, _, _]) => !draws_anything([vertices, instances]),
            Some(groups) => groups.contains(&0),
            None => false,
        })
    }

    /// Zeros for a draw. `arguments` are those of an indirect pass.
    fn groups(&self, scope: &Scope<'_>, arguments: Option<Vec<u32>>) -> Result<[u32; 3], Error> {
        let Wirer { manifest, pass, .. } = self.wirer;
        let (name, workgroup) = (&pass.name, self.wiring.interface.workgroup.map(f64::from));
        let (groups, at) = match (arguments, self.steps.invocations()) {
            _ if pass.compute.is_none() => return Ok([0; 3]),
            (Some(words), _) => (
                [0, 1, 2].map(|axis| words[axis].into()),
                Expression::of(name),
            ),
            (None, Some(at)) => {
                let invocations = scope.eval(at)?.parts;
                let along =
                    |axis: usize| whole(invocations.get(axis).unwrap_or(&1.0) / workgroup[axis]);
                let groups = [0, 1, 2].map(along);
                if invocations.len() > 3
                    || !groups
                        .iter()
                        .all(|count| (1.0..=MAX_GROUPS).contains(count))
                {
                    return Err(at.error(manifest, format!("a dispatch has up to three axes, each from 1 to the limit of {MAX_GROUPS} workgroups")));
                }
                (groups, at.clone())
            }
            (None, None) => {
                let message = format!("pass `{name}` writes no texture, so it needs a `dispatch`");
                return Err(manifest.error(name.span(), message));
            }
        };
        let total: f64 = groups.iter().chain(&workgroup).product();
        let problem = if total > MAX_INVOCATIONS {
            format!("{total} invocations, over the limit of {MAX_INVOCATIONS} in one dispatch")
        } else if total > 0.0 && groups.iter().any(|count| *count > MAX_GROUPS) {
            format!("{groups:?} workgroups, over the limit of {MAX_GROUPS} along an axis")
        } else {
            return Ok(groups.map(|count| count as u32));
        };
        Err(at.error(manifest, format!("pass `{name}` would run {problem}")))
    }
}

fn draws_anything([vertices, instances]: [u32; 2]) -> bool {
    vertices >= 3 && instances > 0
}
