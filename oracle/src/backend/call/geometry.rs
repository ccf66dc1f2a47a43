//! What a vertex shader is given to draw: its vertices, their attributes and the facts that place them.

use glam::{DMat4, DVec2, DVec3, DVec4, UVec2, dvec3};
use shaderport_manifest::{ClipSpace, Draw, Error, Pass};
use shaderport_plan::draw;
use shaderport_plan::vertices::VertexLink;
use shaderport_plan::wiring::Wiring;

use crate::scene::encode::pattern::Seeded;
use crate::scene::encode::texels::Texels;
use crate::scene::mesh::{self, Vertex};
use crate::scene::sprites;
use crate::scene::stimulus::facts::{Facts, Scope};

const MAX_VERTICES: u32 = 1 << 20;
const MAX_INSTANCES: u32 = 256;
/// Vertices times instances.
const MAX_DRAWN_VERTICES: u32 = 1 << 22;
/// Enough for `gl_InstanceIndex` to matter, and few enough to index any array.
const MESH_INSTANCES: u32 = 2;

/// The value of one input at one vertex. Its location seeds it, since the two sides may name it differently.
fn texel(link: &VertexLink, vertex: &Vertex, scope: &Scope<'_>) -> Result<[f64; 4], Error> {
    let Facts { seed, frame, .. } = *scope.facts;
    let name = format!(
        "location {}",
        link.location.saturating_sub(link.column as u32)
    );
    let stream = Seeded::new(seed, &name, frame);
    let at = |key: u64| {
        DVec4::from(std::array::from_fn(|lane| {
            stream.at(4 * key as usize + lane)
        }))
    };
    // The vertices of one piece of the mesh get similar values, so that an offset moves the piece and does not tear it.
    let seeded = 0.75 * at(vertex.part << 8) + 0.25 * at(vertex.part << 8 | (vertex.corner + 1));
    let pose = scope.facts.pose(&name, vertex.part as usize);
    let scope = scope.clone().with("seeded", seeded).with("pose", pose);
    let value = scope.eval(&link.value)?;
    let mut columns = value
        .parts
        .chunks(value.column_length().unwrap_or(link.components));
    let parts = match link.column {
        0 if value.column_length().is_none() => &value.parts[..],
        column => columns.nth(column).unwrap_or(&value.parts),
    };
    // As in a vertex fetch, extra components are dropped and missing ones are 0, 0, 0, 1.
    let part = |lane| parts.get(lane).copied().unwrap_or(f64::from(lane == 3));
    Ok(std::array::from_fn(part))
}

/// A side's clip space, and the size of the target.
#[derive(Clone, Copy)]
pub(crate) struct Viewport {
    pub space: ClipSpace,
    pub size: UVec2,
}

impl Viewport {
    pub fn clip_from_pixel(self) -> DMat4 {
        let size = self.size.as_dvec2().to_array();
        DMat4::from_cols_slice(&draw::clip_from_pixel(&size, self.space).parts)
    }

    pub fn projection(self) -> DMat4 {
        let [down, depth, shift] = draw::conversion(self.space);
        let scale = DMat4::from_scale(dvec3(1.0, down, depth));
        DMat4::from_translation(shift * DVec3::Z) * scale * mesh::projection(self.size)
    }
}

/// The vertex data of one draw.
#[derive(Clone)]
pub(crate) struct Geometry {
    /// Parallel to the wiring's: one texel for each vertex, or for each instance.
    pub attributes: Vec<Texels>,
    pub vertices: u32,
    /// Three to a triangle. With none, the vertices are drawn in order.
    pub indices: Option<Vec<u32>>,
    pub instances: u32,
}

impl Geometry {
    /// `indirect` has the counts of vertices and of instances that a buffer gives.
    pub fn new(
        pass: &Pass,
        wiring: &Wiring,
        viewport: Viewport,
        scope: &Scope<'_>,
        indirect: Option<[u32; 2]>,
    ) -> Result<Self, Error> {
        let placed = placed_vertices(pass, viewport, scope.facts);
        let within = |key: &str, count: u32, least: u32, most: u32| {
            let message = match indirect {
                _ if (least..=most).contains(&count) => return Ok(count),
                Some(_) => format!(
                    "the `indirect` draw has {count} for its `{key}`, and the oracle's limit is {most}"
                ),
                None => format!("`{key}` must be from {least} to {most}"),
            };
            Err(scope.manifest.error(pass.name.span(), message))
        };
        let available = placed.len() as u32;
        let is_fed = wiring.attributes.iter().any(|link| !link.per_instance);
        let most = if is_fed { available } else { MAX_VERTICES };
        let vertices = within(
            "vertex-count",
            indirect.map_or(pass.vertex_count.unwrap_or(available), |own| own[0]),
            3,
            most,
        )?;
        let default = if pass.draw == Some(Draw::Mesh) {
            MESH_INSTANCES
        } else {
            1
        };
        let has_instance_data = wiring.attributes.iter().any(|link| link.per_instance);
        let most = match indirect.is_some() && !has_instance_data {
            true => MAX_DRAWN_VERTICES / vertices,
            false => MAX_INSTANCES.min(MAX_DRAWN_VERTICES / vertices),
        };
        let instances = indirect.map_or(pass.instances.unwrap_or(default), |own| own[1]);
        let instances = within("instances", instances, 1, most)?;
        let of_vertices: Vec<_> = placed
            .iter()
            .filter(|_| is_fed)
            .map(|placed| (placed.vertex, placed.scope(scope)))
            .collect();
        let of_instance = |index: u32| {
            let vertex = Vertex {
                part: index.into(),
                ..placed[0].vertex
            };
            (vertex, scope.clone().with("instance", f64::from(index)))
        };
        let of_instances = (0..instances).take_while(|_| has_instance_data);
        let of_instances = Vec::from_iter(of_instances.map(of_instance));
        let attribute = |link: &VertexLink| {
            let rows = if link.per_instance {
                &of_instances
            } else {
                &of_vertices
            };
            let texels = (rows.iter()).map(|(vertex, scope)| texel(link, vertex, scope));
            let texels: Vec<_> = texels.collect::<Result<_, Error>>()?;
            let size = UVec2::new(texels.len() as u32, 1);
            Ok(Texels::from_fn(size, link.format, |x, _| {
                texels[x as usize]
            }))
        };
        let inputs = wiring.attributes.iter();
        // wgpu's first vertex provokes. Turning each triangle puts the last there, and keeps its winding.
        let turned = || {
            (0..vertices / 3)
                .flat_map(|triangle| [2, 0, 1].map(|corner| 3 * triangle + corner))
                .collect()
        };
        Ok(Self {
            attributes: inputs.map(attribute).collect::<Result<_, Error>>()?,
            vertices,
            indices: wiring.interface.last_vertex_provokes.then(turned),
            instances,
        })
    }
}

/// A vertex, with where it lands on the target.
struct PlacedVertex {
    vertex: Vertex,
    pixel: DVec2,
    clip: DVec4,
}

impl PlacedVertex {
    fn scope<'a>(&self, of_pass: &Scope<'a>) -> Scope<'a> {
        let vertex = &self.vertex;
        let bitangent = vertex.normal.cross(vertex.tangent.truncate()) * vertex.tangent.w;
        (of_pass.clone())
            .with("clip_position", self.clip)
            .with("pixel_position", self.pixel)
            .with("position", vertex.position)
            .with("normal", vertex.normal)
            .with("tangent", vertex.tangent)
            .with("bitangent", bitangent)
            .with("uv", vertex.uv)
            .with("color", vertex.color)
            .with("joints", vertex.joints)
            .with("weights", vertex.weights)
    }
}

fn placed_vertices(pass: &Pass, viewport: Viewport, facts: &Facts) -> Vec<PlacedVertex> {
    let (size, clip_from_pixel) = (viewport.size.as_dvec2(), viewport.clip_from_pixel());
    let flat = |part: u64, corner: u64, pixel: DVec2, uv: DVec2, color: DVec4| {
        let clip = clip_from_pixel * pixel.extend(0.0).extend(1.0);
        let vertex = Vertex {
            position: clip.truncate(),
            normal: DVec3::NEG_Z,
            tangent: DVec4::X + DVec4::W,
            uv,
            color,
            joints: DVec4::ZERO,
            weights: DVec4::X,
            part,
            corner,
        };
        PlacedVertex {
            vertex,
            pixel,
            clip,
        }
    };
    match pass.draw {
        Some(Draw::Mesh) => {
            let clip_from_model = viewport.projection() * facts.view() * facts.model();
            let place = |vertex: Vertex| PlacedVertex {
                vertex,
                pixel: (0.5 * vertex.position.truncate() + 0.5) * size,
                clip: clip_from_model * vertex.position.extend(1.0),
            };
            mesh::vertices(facts.seed).into_iter().map(place).collect()
        }
        Some(Draw::Sprites) => (0..)
            .zip(sprites(facts.seed, facts.frame, viewport.size))
            .flat_map(|(part, quad)| {
                let color = DVec4::from(quad.color.map(f64::from)) / 255.0;
                (0..)
                    .zip(quad.vertices())
                    .map(move |(corner, (pixel, uv))| flat(part, corner, pixel, uv, color))
            })
            .collect(),
        _ => (0..)
            .zip(draw::FULLSCREEN_CORNERS.map(DVec2::from))
            .map(|(corner, uv)| flat(0, corner, uv * size, uv, DVec4::ONE))
            .collect(),
    }
}
