//! Everything that one draw or dispatch needs, as plain data.

use std::sync::Arc;

use glam::{UVec2, UVec3};
use shaderport_manifest::{ClipSpace, Error, Manifest, Pass};

use super::choices::Subject;
use super::geometry::{Geometry, Viewport};
use super::measure::whole;
use super::resources::{Kind, Resources};
use super::uniforms::Values;
use super::view::View;
use super::wiring::Wiring;
use crate::encode::texels::Texels;
use crate::expr::Expr;
use crate::expr::facts::{Facts, Scope};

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
    /// One texel for each vertex or instance.
    pub attributes: Vec<Texels>,
    pub vertices: u32,
    /// Three to a triangle. With none, the vertices are drawn in order.
    pub indices: Option<Vec<u32>>,
    pub instances: u32,
    /// The size of the pass's target.
    pub size: UVec2,
    pub groups: [u32; 3],
}

/// The contents of a resource in this frame or the previous one.
pub(crate) type Fetch<'a> = &'a dyn Fn(usize, bool) -> Arc<Texels>;

pub(crate) struct Caller<'a> {
    pub manifest: &'a Manifest,
    pub pass: &'a Pass,
    pub resources: &'a Resources,
    pub wiring: &'a Wiring,
    pub values: Values<'a>,
}

impl Caller<'_> {
    pub fn call(&self, facts: &Facts, fetch: Fetch<'_>) -> Result<Call, Error> {
        let Self {
            manifest,
            pass,
            wiring,
            ..
        } = *self;
        let levels = self.levels(facts)?;
        let facts = &Facts {
            level: facts.level.or(levels[0]),
            ..facts.clone()
        };
        let scope = facts
            .level
            .iter()
            .fold(Scope::new(manifest, facts), |scope, &level| {
                scope.with("level", f64::from(level))
            });
        let views = wiring.links().map(|link| self.view(link, &scope, fetch));
        let views = views.collect::<Result<Vec<_>, _>>()?;
        let mut seen = views.iter().map(|view| view.seen.clone());
        let [textures, buffers, outputs] = [&wiring.textures, &wiring.buffers, &wiring.outputs]
            .map(|links| seen.by_ref().take(links.len()).collect::<Vec<_>>());
        let depth = seen.next();
        let extent = |texels: &Arc<Texels>| (texels.size, texels.shape.samples);
        let attachments: Vec<_> = outputs.iter().chain(&depth).map(extent).collect();
        if attachments.iter().any(|other| *other != attachments[0]) {
            let message = format!(
                "the targets of pass `{}` differ in size or in samples",
                pass.name
            );
            return Err(manifest.error(pass.name.span(), message));
        }
        let target = attachments.first().map(|(size, _)| size.extend(1));
        let target = target.or_else(|| self.first_image(&textures, facts));
        let size = target.map_or(facts.render_size, UVec3::truncate);
        let space = pass.clip.map_or(ClipSpace::Webgpu, |clip| {
            if self.values.is_port {
                clip.host
            } else {
                clip.upstream
            }
        });
        let viewport = Viewport { space, size };
        let scope = scope
            .with("target_size", size.as_dvec2())
            .with("clip_from_pixel", viewport.clip_from_pixel())
            .with("projection", viewport.projection());
        let Geometry {
            attributes,
            vertices,
            indices,
            instances,
        } = Geometry::new(pass, wiring, viewport, &scope)?;
        Ok(Call {
            textures,
            buffers,
            outputs,
            depth,
            written: wiring
                .links()
                .zip(views)
                .filter_map(|(link, view)| link.written.then_some(view))
                .collect(),
            constants: (wiring.interface.constants.iter().zip(&wiring.constants))
                .map(|(slot, given)| {
                    given.or(facts
                        .choices
                        .number(&Subject::Constant(slot.names[0].clone())))
                })
                .collect(),
            indices,
            instances,
            size,
            blocks: wiring
                .interface
                .blocks
                .iter()
                .map(|block| self.values.fill(pass, block, &scope))
                .collect::<Result<_, _>>()?,
            attributes,
            vertices,
            groups: if pass.compute.is_some() {
                self.groups(target, &scope)?
            } else {
                [0; 3]
            },
        })
    }

    /// Each value of the fact `level` that the pass runs with.
    pub fn levels(&self, facts: &Facts) -> Result<Vec<Option<u32>>, Error> {
        let Some(text) = &self.pass.each_level else {
            return Ok(vec![None]);
        };
        let expr = Expr::parse(self.manifest, text)?;
        let is_level = |level: f64| (0.0..=MAX_LEVEL).contains(&level);
        match expr.eval(&Scope::new(self.manifest, facts))?.parts[..] {
            [first, last] if is_level(first) && is_level(last) => {
                let (first, last) = (first as u32, last as u32);
                Ok(match first <= last {
                    true => (first..=last).map(Some).collect(),
                    false => (last..=first).rev().map(Some).collect(),
                })
            }
            _ => Err(expr.error(
                self.manifest,
                format!("`each-level` is `[first, last]`, each from 0 to {MAX_LEVEL}"),
            )),
        }
    }

    /// The extent of the first texture under `write`, as the pass sees it.
    fn first_image(&self, textures: &[Arc<Texels>], facts: &Facts) -> Option<UVec3> {
        let mut written = self
            .pass
            .write
            .values()
            .filter_map(|write| self.resources.index(&write.resource));
        let first = written.find(|&index| self.resources[index].kind == Kind::Texture)?;
        let bound = self
            .wiring
            .textures
            .iter()
            .zip(textures)
            .filter(|(link, _)| link.written && link.resource == first);
        let extents = bound.map(|(_, texels)| texels.size.extend(texels.shape.layers));
        Some(
            extents
                .reduce(UVec3::max)
                .unwrap_or(facts.sizes[first].extend(1)),
        )
    }

    fn groups(&self, target: Option<UVec3>, scope: &Scope<'_>) -> Result<[u32; 3], Error> {
        let Self { manifest, pass, .. } = *self;
        let at = pass.dispatch.as_ref().unwrap_or(&pass.name).span();
        let invocations = match (&pass.dispatch, target) {
            (Some(dispatch), _) => Expr::parse(manifest, dispatch)?.eval(scope)?.parts,
            (None, Some(size)) => size.as_dvec3().to_array().to_vec(),
            (None, None) => {
                return Err(manifest.error(
                    at,
                    format!(
                        "pass `{}` writes no texture, so it needs a `dispatch`",
                        pass.name
                    ),
                ));
            }
        };
        let along = |axis: usize| {
            whole(
                invocations.get(axis).unwrap_or(&1.0)
                    / f64::from(self.wiring.interface.workgroup[axis]),
            )
        };
        let groups = [0, 1, 2].map(along);
        if invocations.len() > 3
            || !groups
                .iter()
                .all(|count| (1.0..=MAX_GROUPS).contains(count))
        {
            return Err(manifest.error(at, format!("a dispatch has up to three axes, each from 1 to the limit of {MAX_GROUPS} workgroups")));
        }
        let workgroup = self.wiring.interface.workgroup.map(f64::from);
        let total: f64 = groups.iter().chain(&workgroup).product();
        if total > MAX_INVOCATIONS {
            let message = format!(
                "pass `{}` would run {total} invocations, over the limit of {MAX_INVOCATIONS} in one dispatch",
                pass.name
            );
            return Err(manifest.error(at, message));
        }
        Ok(groups.map(|count| count as u32))
    }
}
