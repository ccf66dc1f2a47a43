//! Draws one triangle onto one pixel: its vertices, its varyings, the depth test and blending.

use glam::{DVec3, dvec3};
use shaderport_manifest::{Blend, BlendFactor, BlendOperation, Scalar};

use super::graph::What;
use super::inputs::{Attachment, Cell, Draw, Inputs, Work};
use super::invocation::Invocation;
use super::{Arithmetic, Run, Value};
use crate::code::op::{Kind, Op, UNIT};
use crate::code::{BuiltIn, Interpolation, Modelled, Slot, Wire};
use crate::texel::unit_in_last_place;

/// GPUs place a vertex to 8 bits within a pixel.
const SUBPIXELS: f64 = 256.0;
const POSITION: Slot = Slot::BuiltIn(BuiltIn::Position);

/// Three clip positions.
type Corners = [[f64; 4]; 3];

/// Where each triangle of a draw lies, to find those that a pixel needs: the distance in pixels
/// from each of its edges, as a plane over the screen.
pub struct Outline(Vec<Option<[DVec3; 3]>>);

impl Outline {
    /// Runs every vertex, and gives the steps that it took.
    pub fn of(inputs: &Inputs<'_>) -> Modelled<(Self, u64)> {
        let mut run = Run::new(inputs, Arithmetic::Exact);
        run.prepare();
        let draw = run.drawing()?;
        let mut triangles = Vec::new();
        for triangle in 0..draw.triangles.saturating_mul(draw.instances) {
            let vertices = run.vertices(triangle)?;
            let corners = numbers(run.positions(&vertices));
            let edges = planes(corners.map(|corner| homogeneous(corner, draw.size)));
            triangles.push(edges.map(|edges| edges.map(|edge| edge / edge.truncate().length())));
            run.check_limits()?;
        }
        Ok((Self(triangles), run.steps))
    }

    /// Those that cover a pixel's centre, or miss it by so little that rounding may matter.
    pub fn near(&self, pixel: [u32; 2]) -> impl Iterator<Item = u32> {
        let is_near = move |edges: [DVec3; 3]| {
            let margin = 16.0 / SUBPIXELS;
            edges.iter().all(|edge| edge.dot(centre(pixel)) > -margin)
        };
        let numbered = (0..).zip(&self.0);
        numbered.filter_map(move |(index, edges)| edges.is_some_and(is_near).then_some(index))
    }

    pub fn triangles(&self) -> u32 {
        self.0.len() as u32
    }
}

fn numbers(positions: [[Value; 4]; 3]) -> Corners {
    positions.map(|corner| corner.map(|along| along.number))
}

/// A clip position in pixels, times its w.
fn homogeneous([x, y, _, w]: [f64; 4], size: [u32; 2]) -> DVec3 {
    dvec3(
        0.5 * (w + x) * f64::from(size[0]),
        0.5 * (w - y) * f64::from(size[1]),
        w,
    )
}

/// For each corner, a plane over the screen that is its weight over w. These need no clipping.
fn planes(corners: [DVec3; 3]) -> Option<[DVec3; 3]> {
    let edges = [0, 1, 2].map(|corner| corners[(corner + 1) % 3].cross(corners[(corner + 2) % 3]));
    let area = edges[0].dot(corners[0]);
    (area != 0.0 && area.is_finite()).then(|| edges.map(|edge| edge * area.signum()))
}

fn centre([x, y]: [u32; 2]) -> DVec3 {
    dvec3(f64::from(x) + 0.5, f64::from(y) + 0.5, 1.0)
}

struct Triangle {
    vertices: [Invocation; 3],
    corners: Corners,
    planes: [DVec3; 3],
    faces_front: bool,
}

impl Triangle {
    /// Each corner's weight at a pixel, with perspective and without.
    fn weights(&self, pixel: [u32; 2]) -> [[f64; 3]; 2] {
        let raw = self.planes.map(|plane| plane.dot(centre(pixel)));
        let flat = [0, 1, 2].map(|corner| raw[corner] * self.corners[corner][3]);
        [raw, flat].map(|weights| weights.map(|weight| weight / weights.iter().sum::<f64>()))
    }
}

impl<'a> Run<'a> {
    fn drawing(&self) -> Modelled<&'a Draw<'a>> {
        match &self.inputs.work {
            Work::Draw(draw) => Ok(draw),
            _ => Err("a dispatch as a draw".into()),
        }
    }

    fn vertices(&mut self, triangle: u32) -> Modelled<[Invocation; 3]> {
        let draw = self.drawing()?;
        let each = draw.triangles.max(1);
        let (instance, first) = (triangle / each, triangle % each * 3);
        let mut vertices = [first, first + 1, first + 2].map(|corner| {
            let vertex = draw
                .indices
                .map_or(corner, |indices| indices[corner as usize]);
            self.invocation(1, |run, wire| {
                let number = match wire.slot {
                    Slot::Location(location) => {
                        (draw.attribute)(location, vertex, instance)[wire.component as usize]
                    }
                    Slot::BuiltIn(BuiltIn::InstanceIndex) => instance.into(),
                    _ => vertex.into(),
                };
                run.make(What::Given, number, true, &[])
            })
        });
        vertices.iter_mut().try_for_each(|it| self.resume(it))?;
        self.leave_shader();
        Ok(vertices)
    }

    fn positions(&self, vertices: &[Invocation; 3]) -> [[Value; 4]; 3] {
        let position = |it| [0, 1, 2, 3].map(|axis| self.output_or_zero(it, POSITION, axis));
        vertices.each_ref().map(position)
    }

    /// The triangle, if it covers the pixel.
    fn set_up(&mut self, pixel: [u32; 2], index: u32) -> Modelled<Option<Triangle>> {
        let (size, vertices) = (self.drawing()?.size, self.vertices(index)?);
        let positions = self.positions(&vertices);
        let corners = numbers(positions);
        let mut exact = corners.map(|corner| homogeneous(corner, size));
        let mut snapped = exact;
        if exact.iter().all(|corner| corner.z > 0.0) {
            for (exact, snapped) in exact.iter_mut().zip(&mut snapped) {
                let at = *exact / exact.z;
                *snapped = (at * SUBPIXELS).round() / SUBPIXELS;
                // Clipping makes new vertices, which are snapped in their turn.
                for axis in 0..2 {
                    let moved = (snapped[axis] - at[axis]).abs() + UNIT * f64::from(size[axis]);
                    let error = self.arithmetic.random_error(2.0 * moved);
                    exact[axis] += exact.z * error;
                    snapped[axis] += error;
                }
            }
        }
        let is_inside = |edge: &DVec3| {
            let side = edge.dot(centre(pixel));
            side > 0.0 || (side == 0.0 && (edge.x > 0.0 || (edge.x == 0.0 && edge.y > 0.0)))
        };
        let faces_front = exact[0].dot(exact[1].cross(exact[2])) < 0.0;
        let triangle = planes(exact).map(|planes| Triangle {
            vertices,
            corners,
            planes,
            faces_front,
        });
        let covers = planes(snapped).is_some_and(|edges| edges.iter().all(is_inside))
            && triangle.as_ref().is_some_and(|triangle| {
                let depth = self.fragment_position(triangle, pixel, 2);
                // Interpolating a depth of exactly 0 or 1 must not clip it.
                (-1e-12..=1.0 + 1e-12).contains(&depth)
            });
        let args = positions.as_flattened();
        let covers = self.make(What::Covers(index), covers.into(), false, args);
        Ok(triangle.filter(|_| covers.number != 0.0))
    }

    fn fragment_position(&self, triangle: &Triangle, pixel: [u32; 2], axis: usize) -> f64 {
        let [weights, _] = triangle.weights(pixel);
        let clip = |axis: usize| {
            (0..3)
                .map(|corner| weights[corner] * triangle.corners[corner][axis])
                .sum::<f64>()
        };
        match axis {
            0 | 1 => centre(pixel)[axis],
            2 => clip(2) / clip(3),
            _ => 1.0 / clip(3),
        }
    }

    fn varying(&mut self, triangle: &Triangle, pixel: [u32; 2], wire: &Wire) -> Value {
        let axis = wire.component as usize;
        let output = |it| self.output_or_zero(it, wire.slot, wire.component);
        let corners = triangle.vertices.each_ref().map(output);
        let what = What::Varying(wire.slot);
        let exact = match (wire.slot, wire.interpolation) {
            (POSITION, _) if axis < 2 => {
                return self.make(What::Given, centre(pixel)[axis], true, &[]);
            }
            (POSITION, _) => self.fragment_position(triangle, pixel, axis),
            (Slot::BuiltIn(_), _) => {
                return self.make(What::Given, triangle.faces_front.into(), false, &[]);
            }
            (_, Interpolation::Flat) => {
                return self.make(what, corners[0].number, false, &corners[..1]);
            }
            (_, interpolation) => {
                let weights =
                    triangle.weights(pixel)[usize::from(interpolation == Interpolation::Linear)];
                let from_first =
                    |corner: usize| weights[corner] * (corners[corner].number - corners[0].number);
                corners[0].number + from_first(1) + from_first(2)
            }
        };
        let largest = match wire.slot {
            POSITION => exact.abs(),
            _ => corners
                .iter()
                .fold(0.0, |largest, corner| corner.number.abs().max(largest)),
        };
        let number = self
            .arithmetic
            .settle(Kind::Float, exact, 4.0 * UNIT * largest);
        self.make(what, number, true, &corners)
    }

    /// Whether a pixel's result can depend on its neighbours.
    pub(super) fn needs_quad(&self) -> bool {
        let mut images =
            (0..self.inputs.memories.len()).filter_map(|memory| self.inputs.image(memory));
        let shader = self.inputs.shader();
        shader.takes_derivatives || (shader.chooses_levels && images.any(|image| image.levels > 1))
    }

    pub(super) fn draw(&mut self, pixel: [u32; 2], triangle: u32) -> Modelled<()> {
        let Some(triangle) = self.set_up(pixel, triangle)? else {
            return Ok(());
        };
        let pixels = match self.needs_quad() {
            true => (0..4)
                .map(|lane| [pixel[0] & !1 | lane & 1, pixel[1] & !1 | lane >> 1])
                .collect(),
            false => vec![pixel],
        };
        let mut quad = Vec::new();
        for &at in &pixels {
            let mut it = self.invocation(0, |run, wire| run.varying(&triangle, at, wire));
            (it.is_helper, it.has_neighbours) = (at != pixel, pixels.len() > 1);
            quad.push(it);
        }
        self.run_quad(&mut quad)?;
        self.leave_shader();
        let Some(it) = quad.iter().find(|it| !it.is_helper) else {
            return Ok(());
        };
        let (draw, at) = (self.drawing()?, [pixel[0], pixel[1], 0]);
        if let Some((memory, test)) = draw.depth {
            let interpolated = Wire::built_in(BuiltIn::Position, 2, Kind::Float, 0);
            let own = self.output(it, Slot::BuiltIn(BuiltIn::Depth), 0);
            let mut depth = own.unwrap_or_else(|| self.varying(&triangle, pixel, &interpolated));
            depth.number = depth.number.clamp(0.0, 1.0);
            let cell = Cell::new(memory, at, 0);
            let held = self.read(cell, Kind::Float, &[]);
            let [new, old] = [depth, held].map(|value| self.stored(memory, value).number);
            let passes = self.make(What::Branch, test(new, old).into(), false, &[depth, held]);
            if passes.number == 0.0 {
                return Ok(());
            }
            self.write(it, cell, Kind::Float, depth, &[]);
        }
        draw.targets
            .iter()
            .for_each(|target| self.paint(it, target, at));
        Ok(())
    }

    /// A value within its attachment's range, and as coarse as a GPU may hold it.
    fn stored(&mut self, memory: usize, mut value: Value) -> Value {
        if let Some(format) = self.inputs.format(memory) {
            value.number = match format.scalar() {
                Scalar::Unorm => value.number.clamp(0.0, 1.0),
                Scalar::Snorm => value.number.clamp(-1.0, 1.0),
                _ => value.number,
            };
            let unit = unit_in_last_place(value.number, format);
            value.number += self.arithmetic.random_error(0.5 * unit);
        }
        value
    }

    fn paint(&mut self, it: &Invocation, target: &Attachment, at: [u32; 3]) {
        let memory = target.memory;
        let cells = [0, 1, 2, 3].map(|channel| Cell::new(memory, at, channel));
        let mut colour =
            [0, 1, 2, 3].map(|channel| self.output(it, Slot::Location(target.location), channel));
        if let Some(blend) = target.blend {
            let source = colour.map(|channel| self.stored(memory, channel.unwrap_or_default()));
            let held = cells.map(|cell| {
                let held = self.read(cell, Kind::Float, &[]);
                self.stored(memory, held)
            });
            colour = [0, 1, 2, 3].map(|channel| Some(self.blended(blend, source, held, channel)));
        }
        let channels = self.inputs.format(memory).map_or(4, |it| it.channels());
        for (cell, value) in cells.into_iter().zip(colour).take(channels) {
            value
                .into_iter()
                .for_each(|value| self.write(it, cell, Kind::Float, value, &[]));
        }
    }

    fn blended(
        &mut self,
        blend: Blend,
        source: [Value; 4],
        held: [Value; 4],
        channel: usize,
    ) -> Value {
        let both = [source[channel], held[channel]];
        let (op, is_reversed) = match blend.operation {
            Some(BlendOperation::Min) => return self.compute(Op::Min, Kind::Float, &both),
            Some(BlendOperation::Max) => return self.compute(Op::Max, Kind::Float, &both),
            Some(BlendOperation::Subtract) => (Op::Subtract, false),
            Some(BlendOperation::ReverseSubtract) => (Op::Subtract, true),
            _ => (Op::Add, false),
        };
        let for_alpha = |factor: Option<BlendFactor>| factor.filter(|_| channel == 3);
        let factors = [
            for_alpha(blend.source_alpha).unwrap_or(blend.source),
            for_alpha(blend.destination_alpha).unwrap_or(blend.destination),
        ];
        let mut terms = [0, 1].map(|term| {
            use BlendFactor::*;
            let (value, factor) = (both[term], factors[term]);
            let mut by = match factor {
                Zero => return Value::default(),
                Src | OneMinusSrc => source[channel],
                SrcAlpha | OneMinusSrcAlpha => source[3],
                Dst | OneMinusDst => held[channel],
                DstAlpha | OneMinusDstAlpha => held[3],
                _ => return value,
            };
            if matches!(
                factor,
                OneMinusSrc | OneMinusSrcAlpha | OneMinusDst | OneMinusDstAlpha
            ) {
                let one = self.make(What::Given, 1.0, true, &[]);
                by = self.compute(Op::Subtract, Kind::Float, &[one, by]);
            }
            self.compute(Op::Multiply, Kind::Float, &[value, by])
        });
        if is_reversed {
            terms.reverse();
        }
        self.compute(op, Kind::Float, &terms)
    }
}
