//! Everything that one draw or dispatch needs, as plain data. No GPU here.

mod geometry;
mod seeded;
mod uniforms;
pub(crate) mod view;

use std::sync::Arc;

use glam::{DVec2, UVec2};
use shaderport_manifest::Error;
use shaderport_plan::Expression;
use shaderport_plan::steps::{PassSteps, Step};
use shaderport_plan::wiring::{Wirer, Wiring};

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
    pub blocks: Vec<Vec<u8>>,
    /// The wiring's, or what the search has picked.
    pub constants: Vec<Option<f64>>,
    pub geometry: Geometry,
    /// The size of the pass's target.
    pub size: UVec2,
    pub groups: [u32; 3],
}

/// The contents of a resource in this frame or the previous one.
pub(crate) type Fetch<'a> = &'a dyn Fn(usize, bool) -> Arc<Texels>;

/// As `fetch`, but in this frame each resource of `newer` has those contents.
pub(crate) fn overlaid<'a>(
    newer: &'a [(usize, Arc<Texels>)],
    fetch: Fetch<'a>,
) -> impl Fn(usize, bool) -> Arc<Texels> {
    move |resource, old| match newer.iter().find(|own| own.0 == resource && !old) {
        Some((_, texels)) => texels.clone(),
        None => fetch(resource, old),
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
        let copied = self.copies(facts, fetch)?;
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
        let geometry = Geometry::new(pass, wiring, viewport, &scope)?;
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
            written: (wiring.links().zip(views))
                .filter_map(|(link, view)| link.written.then_some(view))
                .collect(),
            blocks: blocks.collect::<Result<_, _>>()?,
            constants: (wiring.interface.constants.iter().zip(&wiring.constants))
                .map(|(slot, given)| given.or(picked(&slot.names[0])))
                .collect(),
            geometry,
            size,
            groups: self.groups(&scope)?,
        })
    }

    /// Executes the copies before the pass. Gives each resource that is copied to, with what it then holds.
    fn copies(&self, facts: &Facts, fetch: Fetch<'_>) -> Result<Vec<(usize, Arc<Texels>)>, Error> {
        let (resources, mut copied) = (self.wirer.resources, Vec::new());
        for step in &self.steps.steps {
            if let Step::Copy {
                from,
                previous_frame,
                to,
            } = step
                && let Some((from, to)) = resources.index(from).zip(resources.index(to))
            {
                let (texels, name) = (fetch(from, *previous_frame), &resources[to].name);
                if (texels.size, texels.shape) != (facts.sizes[to], facts.shapes[to]) {
                    let message = format!("`{name}` is not the size of what it is drawn `onto`");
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

    /// Zeros for a draw.
    fn groups(&self, scope: &Scope<'_>) -> Result<[u32; 3], Error> {
        let name = &self.wirer.pass.name;
        let mut steps = self.steps.steps.iter();
        match steps.find(|step| matches!(step, Step::Dispatch { .. })) {
            Some(Step::Dispatch {
                invocations: Some(invocations),
                ..
            }) => self.cover(invocations, scope),
            Some(_) => {
                let message = format!("pass `{name}` writes no texture, so it needs a `dispatch`");
                Err(scope.manifest.error(name.span(), message))
            }
            None => Ok([0; 3]),
        }
    }

    /// The workgroups that cover the invocations of a dispatch.
    fn cover(&self, at: &Expression, scope: &Scope<'_>) -> Result<[u32; 3], Error> {
        let Wirer { manifest, pass, .. } = self.wirer;
        let invocations = scope.eval(at)?.parts;
        let workgroup = self.wiring.interface.workgroup.map(f64::from);
        let groups =
            [0, 1, 2].map(|axis| whole(invocations.get(axis).unwrap_or(&1.0) / workgroup[axis]));
        if invocations.len() > 3
            || !groups
                .iter()
                .all(|count| (1.0..=MAX_GROUPS).contains(count))
        {
            return Err(at.error(manifest, format!("a dispatch has up to three axes, each from 1 to the limit of {MAX_GROUPS} workgroups")));
        }
        let total: f64 = groups.iter().chain(&workgroup).product();
        if total > MAX_INVOCATIONS {
            let message = format!(
                "pass `{}` would run {total} invocations, over the limit of {MAX_INVOCATIONS} in one dispatch",
                pass.name
            );
            return Err(at.error(manifest, message));
        }
        Ok(groups.map(|count| count as u32))
    }
}
