//! Everything that one draw or dispatch needs, as plain data.

use std::sync::Arc;

use glam::{DMat4, DVec2, DVec4, UVec2, dvec2, dvec3};
use shaderport_manifest::{ClipSpace, Draw, Error, Manifest, Pass};

use super::resources::{Kind, Resources, whole};
use super::uniforms::Values;
use super::wiring::{Link, VertexLink, Wiring};
use crate::encode::texels::Texels;
use crate::expr::Expr;
use crate::expr::facts::{Facts, Scope};
use crate::scene::sprites;

/// In GL's clip space this depth is negative, so a port that does not remap it draws nothing.
const DEPTH: f64 = 0.25;
const MAX_GROUPS: f64 = 65535.0;
const MAX_VERTICES: u32 = 1 << 20;

/// Each list runs parallel to the wiring's own.
pub(crate) struct Call {
    pub textures: Vec<Arc<Texels>>,
    pub buffers: Vec<Arc<Texels>>,
    /// What each target holds before the draw.
    pub outputs: Vec<Arc<Texels>>,
    pub blocks: Vec<Vec<u8>>,
    /// One texel for each vertex.
    pub attributes: Vec<Texels>,
    pub vertices: u32,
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
        let contents = |link: &Link, sampled: bool| self.contents(link, sampled, facts, fetch);
        let textures = wiring.textures.iter().zip(&wiring.interface.textures);
        let outputs = wiring
            .outputs
            .iter()
            .map(|link| contents(link, false))
            .collect::<Result<Vec<_>, _>>()?;
        if outputs.iter().any(|output| output.size != outputs[0].size) {
            return Err(manifest.error(
                pass.name.span(),
                format!("the targets of pass `{}` differ in size", pass.name),
            ));
        }
        let written = pass
            .write
            .values()
            .filter_map(|write| self.resources.index(&write.resource));
        let target = written
            .into_iter()
            .find(|&index| self.resources[index].kind == Kind::Texture);
        let target = outputs
            .first()
            .map(|output| output.size)
            .or(target.map(|index| facts.sizes[index]));
        let size = target.unwrap_or(facts.render_size);
        let space = pass.clip.map_or(ClipSpace::Webgpu, |clip| {
            if self.values.is_port {
                clip.host
            } else {
                clip.upstream
            }
        });
        let clip_from_pixel = clip_from_pixel(space, size);
        let scope = Scope::new(manifest, facts)
            .with("target_size", size.as_dvec2())
            .with("clip_from_pixel", clip_from_pixel);
        let vertices = vertices(pass, facts, size);
        let attribute = |link| attribute(link, &vertices, clip_from_pixel, &scope);
        Ok(Call {
            textures: textures
                .map(|(link, slot)| contents(link, !slot.is_image))
                .collect::<Result<_, _>>()?,
            buffers: wiring
                .buffers
                .iter()
                .map(|link| contents(link, false))
                .collect::<Result<_, _>>()?,
            outputs,
            blocks: wiring
                .interface
                .blocks
                .iter()
                .map(|block| self.values.fill(pass, block, &scope))
                .collect::<Result<_, _>>()?,
            attributes: wiring
                .attributes
                .iter()
                .map(attribute)
                .collect::<Result<_, _>>()?,
            vertices: self.vertex_count(vertices.len() as u32)?,
            groups: if pass.compute.is_some() {
                self.groups(target, &scope)?
            } else {
                [0; 3]
            },
        })
    }

    /// Only a sampler can take a texture in a wider format than the declared one.
    fn contents(
        &self,
        link: &Link,
        sampled: bool,
        facts: &Facts,
        fetch: Fetch<'_>,
    ) -> Result<Arc<Texels>, Error> {
        let texels = fetch(link.onto.unwrap_or(link.resource), link.previous);
        if link.onto.is_some() && texels.size != facts.sizes[link.resource] {
            let name = &self.resources[link.resource].name;
            return Err(self.manifest.error(
                name.span(),
                format!("`{name}` is not the size of what it is drawn `onto`"),
            ));
        }
        Ok(match sampled || texels.format == link.format {
            true => texels,
            false => Arc::new(Texels::from_fn(texels.size, link.format, |x, y| {
                texels.get(x, y)
            })),
        })
    }

    fn vertex_count(&self, available: u32) -> Result<u32, Error> {
        let most = if self.wiring.attributes.is_empty() {
            MAX_VERTICES
        } else {
            available
        };
        match self.pass.vertex_count.unwrap_or(available) {
            count if (3..=most).contains(&count) => Ok(count),
            _ => Err(self.manifest.error(
                self.pass.name.span(),
                format!("`vertex-count` must be from 3 to {most}"),
            )),
        }
    }

    fn groups(&self, target: Option<UVec2>, scope: &Scope<'_>) -> Result<[u32; 3], Error> {
        let Self { manifest, pass, .. } = *self;
        let at = pass.dispatch.as_ref().unwrap_or(&pass.name).span();
        let invocations = match (&pass.dispatch, target) {
            (Some(dispatch), _) => Expr::parse(manifest, dispatch)?.eval(scope)?.parts,
            (None, Some(size)) => size.as_dvec2().to_array().to_vec(),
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
        Ok(groups.map(|count| count as u32))
    }
}

fn clip_from_pixel(space: ClipSpace, size: UVec2) -> DMat4 {
    let up = if space == ClipSpace::Webgpu {
        -1.0
    } else {
        1.0
    };
    let (depth_scale, depth) = if space == ClipSpace::Gl {
        (2.0, 2.0 * DEPTH - 1.0)
    } else {
        (1.0, DEPTH)
    };
    let scale = (dvec2(2.0, 2.0 * up) / size.as_dvec2()).extend(depth_scale);
    DMat4::from_translation(dvec3(-1.0, -up, depth)) * DMat4::from_scale(scale)
}

struct Vertex {
    pixel: DVec2,
    uv: DVec2,
    color: DVec4,
}

fn vertices(pass: &Pass, facts: &Facts, size: UVec2) -> Vec<Vertex> {
    if pass.draw != Some(Draw::Sprites) {
        let corner = |uv: DVec2| Vertex {
            pixel: uv * size.as_dvec2(),
            uv,
            color: DVec4::ONE,
        };
        return [DVec2::ZERO, 2.0 * DVec2::X, 2.0 * DVec2::Y]
            .map(corner)
            .into();
    }
    let quads = sprites(facts.seed, facts.frame, size).into_iter();
    quads
        .flat_map(|quad| {
            let color = DVec4::from(quad.color.map(f64::from)) / 255.0;
            quad.vertices()
                .map(|(pixel, uv)| Vertex { pixel, uv, color })
        })
        .collect()
}

fn attribute(
    link: &VertexLink,
    vertices: &[Vertex],
    clip_from_pixel: DMat4,
    scope: &Scope<'_>,
) -> Result<Texels, Error> {
    let value = |vertex: &Vertex| {
        let scope = scope
            .clone()
            .with(
                "clip_position",
                clip_from_pixel * vertex.pixel.extend(0.0).extend(1.0),
            )
            .with("pixel_position", vertex.pixel)
            .with("uv", vertex.uv)
            .with("color", vertex.color);
        // As in a vertex fetch, extra components are dropped and missing ones are 0, 0, 0, 1.
        let mut texel = [0.0, 0.0, 0.0, 1.0];
        texel
            .iter_mut()
            .zip(link.value.eval(&scope)?.parts)
            .for_each(|(slot, part)| *slot = part);
        Ok(texel)
    };
    let values = vertices
        .iter()
        .map(value)
        .collect::<Result<Vec<_>, Error>>()?;
    Ok(Texels::from_fn(
        UVec2::new(values.len() as u32, 1),
        link.format,
        |x, _| values[x as usize],
    ))
}
