//! Reads textures as Vulkan and WebGPU say, with the freedom that they leave a GPU.

use glam::DVec4;
use shaderport_manifest::{Scalar, Wrap};

use super::graph::{Given, What};
use super::inputs::{Bound, Cell, Image, Sampler};
use super::invocation::Invocation;
use super::races::{Access, Location};
use super::{Outcomes, Run, Value};
use crate::code::op::{UNIT, Undefined};
use crate::code::{Action, ImageAccess, Level, Modelled, Register};
use crate::texel::unit_in_last_place;

/// GPUs place a sample to 8 bits within a texel, and between two levels.
const SUBTEXEL: f64 = 1.0 / 256.0;
/// How far the level that a GPU takes from gradients may be from the exact one.
const LEVEL_ERROR: f64 = 0.25;

/// A point within one layer, from 0 to 1 along each axis.
struct Point {
    along: [f64; 3],
    layer: u32,
    offset: [i64; 3],
}

/// How one read turns texels into a result.
struct Filter<'a> {
    image: &'a Image<'a>,
    sampler: Sampler,
    reference: Option<f64>,
    /// The weights of the three texels that meet at a cube's corner, which stand for a fourth.
    corner: [f64; 3],
}

impl Run<'_> {
    pub(super) fn access(&mut self, it: &Invocation, access: &ImageAccess) -> Modelled<Vec<Value>> {
        let inputs = self.inputs;
        let get = |register: &Register| it.registers[*register as usize];
        let Bound::Memory(memory) = self.bound(it, get(&access.image).number as usize) else {
            return Err("a texture that is not bound".into());
        };
        let image = inputs
            .image(memory)
            .ok_or("a texture that is bound to a buffer")?;
        let mut place: Vec<Value> = access
            .coordinates
            .iter()
            .chain(&access.offset)
            .map(get)
            .collect();
        let mut offset = [0; 3];
        for (along, register) in offset.iter_mut().zip(&access.offset) {
            *along = get(register).number as i64;
        }
        let whole = |register: Option<Register>| {
            register.map_or(0, |register| get(&register).number as i64)
        };
        // A texel's coordinates, with its layer or sample last. A negative one is outside.
        let texel = |sample: Option<Register>| {
            let mut at = [0, 0, whole(sample)];
            for (axis, register) in access.coordinates.iter().enumerate().take(3) {
                at[if axis < image.axes { axis } else { 2 }] =
                    get(register).number as i64 + offset[axis];
            }
            at.map(|along| u32::try_from(along).unwrap_or(u32::MAX))
        };
        let cell = |at, channel| Cell {
            memory,
            at,
            channel,
        };
        let kind = access.kind;
        let results: Vec<Value> = match access.action {
            Action::Sample {
                sampler,
                ref level,
                reference,
                gather,
            } => {
                let Bound::Sampler(sampler) = self.bound(it, get(&sampler).number as usize) else {
                    return Err("a sampler that is not bound".into());
                };
                let filter = Filter {
                    image,
                    sampler,
                    reference: reference.map(|register| get(&register).number),
                    // Vulkan recommends their mean, and allows any other blend.
                    corner: [(); 3].map(|()| {
                        (1.0 + self.arithmetic.random_error(image.is_cube.into())).max(1e-3)
                    }),
                };
                place.extend(reference.iter().chain(&gather).map(get));
                let mut coordinates: Vec<f64> = access
                    .coordinates
                    .iter()
                    .map(|register| get(register).number)
                    .collect();
                if image.is_cube {
                    // A direction along an edge may go to either face.
                    for along in &mut coordinates[..3] {
                        *along += self.arithmetic.random_error(UNIT * along.abs());
                    }
                }
                let point = Point::new(image, &coordinates, offset);
                let texel = match gather {
                    Some(_) => self.gather(&filter, &point, whole(gather) as usize % 4),
                    None => {
                        let level = self.level(it, image, level, &coordinates, &mut place);
                        self.sample(&filter, &point, level)
                    }
                };
                let at =
                    [0, 1, 2].map(|axis| (point.along[axis] * f64::from(image.size[axis])) as u32);
                let is_nowhere = point.along.iter().any(|along| !along.is_finite());
                let undefined = is_nowhere.then_some(Undefined::Coordinates);
                self.found(cell(at, 0), texel, undefined, access, &place)
            }
            Action::Load { level, sample } => {
                place.extend(level.iter().chain(&sample).map(get));
                let (at, level) = (
                    texel(sample),
                    u32::try_from(whole(level)).unwrap_or(u32::MAX),
                );
                if inputs.memories[memory].is_written {
                    self.watch(it, Location::Image(cell(at, 0)), Access::Read);
                    (0..access.to.len())
                        .map(|channel| self.read(cell(at, channel), kind, &place))
                        .collect()
                } else {
                    let size = image.size_at(level);
                    let is_inside =
                        level < image.levels && (0..3).all(|axis| at[axis] < size[axis]);
                    let texel = match (is_inside, self.outcomes) {
                        (true, _) => (image.texel)(level, at),
                        (_, Outcomes::Nearest) => nearest(image, level, at),
                        _ => [0.0; 4],
                    };
                    let undefined = (!is_inside).then_some(Undefined::Outside);
                    self.found(cell(at, 0), texel, undefined, access, &place)
                }
            }
            Action::Store(ref channels) => {
                let at = texel(None);
                let sum = channels.iter().map(|register| get(register).number).sum();
                self.watch(it, Location::Image(cell(at, 0)), Access::Write(sum));
                for (channel, register) in channels.iter().enumerate().take(image.format.channels())
                {
                    self.write(it, cell(at, channel), kind, get(register), &place);
                }
                Vec::new()
            }
            Action::Atomic(atomic) => {
                let cell = cell(texel(None), 0);
                self.watch(it, Location::Image(cell), Access::Atomic);
                self.updated.insert(memory);
                let old = self.read(cell, kind, &place);
                let new = self.updated(it, old, kind, atomic);
                self.write(it, cell, kind, new, &place);
                vec![old]
            }
            Action::Size(level) => {
                let size = image.size_at(whole(level) as u32);
                let layers = size[2] / if image.is_cube { 6 } else { 1 };
                let answers = size[..image.axes].iter().chain([&layers]);
                answers
                    .enumerate()
                    .map(|(axis, &count)| {
                        self.given(Given::Size(memory, axis), count.into(), false)
                    })
                    .collect()
            }
            Action::Levels => vec![self.make(What::Given, image.levels.into(), false, &[])],
            Action::Samples => vec![self.make(What::Given, image.samples.into(), false, &[])],
            Action::IsGuarded => vec![Value::default()],
        };
        self.steps += 8;
        Ok(results)
    }

    /// The channels of a texel, which are open if the read was `undefined`.
    fn found(
        &mut self,
        first: Cell,
        texel: [f64; 4],
        undefined: Option<Undefined>,
        access: &ImageAccess,
        place: &[Value],
    ) -> Vec<Value> {
        let (is_float, is_outside) = (
            access.kind.is_float(),
            undefined == Some(Undefined::Outside),
        );
        let channels = texel.into_iter().enumerate().take(access.to.len());
        let values = channels.map(|(channel, number)| {
            let number =
                undefined.map_or(number, |what| self.open_number(what, access.kind, number));
            let number = if is_float {
                self.entering(first.memory, number)
            } else {
                number
            };
            let cell = Cell { channel, ..first };
            let mut value = self.make(What::Read { cell, is_outside }, number, is_float, place);
            value.undefined = value.undefined.max(undefined);
            value
        });
        values.collect()
    }

    /// Adds what the level depends on to `place`.
    fn level(
        &mut self,
        it: &Invocation,
        image: &Image<'_>,
        level: &Level,
        coordinates: &[f64],
        place: &mut Vec<Value>,
    ) -> f64 {
        let mut get = |register: &Register| {
            place.push(it.registers[*register as usize]);
            it.registers[*register as usize].number
        };
        let level = match level {
            _ if image.levels == 1 => 0.0,
            Level::Zero => 0.0,
            Level::Exact(level) => self.arithmetic.place(get(level), SUBTEXEL, SUBTEXEL),
            Level::Gradients { along, bias } => {
                let mut longest = 0.0f64;
                for gradient in along {
                    let mut change: Vec<f64> = gradient.iter().map(&mut get).collect();
                    if image.is_cube {
                        change =
                            cube_gradient([0, 1, 2].map(|axis| coordinates[axis]), &change).into();
                    }
                    let texels = change
                        .iter()
                        .zip(image.size)
                        .map(|(change, size)| (change * f64::from(size)).powi(2));
                    longest = longest.max(texels.sum::<f64>().sqrt());
                }
                let exact = longest.log2() + bias.as_ref().map_or(0.0, get);
                self.arithmetic.place(exact, LEVEL_ERROR, SUBTEXEL)
            }
        };

        level.max(0.0).min(f64::from(image.levels - 1))
    }

    /// Where a point lies in a level, in texels.
    fn texels(&mut self, image: &Image<'_>, point: &Point, level: u32) -> [f64; 3] {
        let size = image.size_at(level);
        std::array::from_fn(|axis| match axis < image.axes {
            true => {
                let exact = point.along[axis] * f64::from(size[axis]);
                let allowed = SUBTEXEL + UNIT * exact.abs();
                self.arithmetic
                    .place(exact + point.offset[axis] as f64, allowed, SUBTEXEL)
            }
            false => 0.5,
        })
    }

    fn gather(&mut self, filter: &Filter<'_>, point: &Point, channel: usize) -> [f64; 4] {
        let [x, y, _] = self
            .texels(filter.image, point, 0)
            .map(|along| (along - 0.5).floor() as i32 as i64);
        [[0, 1], [1, 1], [1, 0], [0, 0]]
            .map(|[right, down]| filter.tap(0, [x + right, y + down, 0], point.layer)[channel])
    }

    fn sample(&mut self, filter: &Filter<'_>, point: &Point, level: f64) -> [f64; 4] {
        let Filter { image, sampler, .. } = filter;
        let levels = match sampler.blends_levels {
            true => [
                (level.floor(), 1.0 - level.fract()),
                (level.ceil(), level.fract()),
            ],
            false => [((level + 0.5).ceil() - 1.0, 1.0), (0.0, 0.0)],
        };
        let (mut sum, mut largest) = ([0.0; 4], [0.0f64; 4]);
        for (level, share) in levels.into_iter().filter(|level| level.1 > 0.0) {
            let shift = if sampler.is_linear { 0.5 } else { 0.0 };
            let at = self
                .texels(image, point, level as u32)
                .map(|along| along - shift);
            for corner in 0..if sampler.is_linear {
                1 << image.axes
            } else {
                1
            } {
                let (mut weight, mut texel) = (share, [0; 3]);
                for axis in 0..image.axes {
                    let (is_far, fraction) = (corner >> axis & 1, at[axis] - at[axis].floor());
                    texel[axis] = at[axis].floor() as i32 as i64 + is_far;
                    if sampler.is_linear {
                        weight *= if is_far == 1 {
                            fraction
                        } else {
                            1.0 - fraction
                        };
                    }
                }
                if weight != 0.0 {
                    let tap = filter.tap(level as u32, texel, point.layer);
                    for channel in 0..4 {
                        sum[channel] += weight * tap[channel];
                        largest[channel] = largest[channel].max(tap[channel].abs());
                    }
                }
            }
        }
        // A filter may work in little more than the texture's own precision.
        let filters = sampler.is_linear || (sampler.blends_levels && image.levels > 1);
        for channel in 0..image.format.channels() {
            let allowed = match image.format.scalar() {
                Scalar::Uint | Scalar::Sint => 0.0,
                _ if filters => {
                    unit_in_last_place(largest[channel], image.format)
                        + 2.0 * UNIT * largest[channel]
                }
                Scalar::Float => 0.0,
                _ => UNIT * largest[channel],
            };
            sum[channel] += self.arithmetic.filter_error(allowed);
        }
        sum
    }
}

impl Point {
    fn new(image: &Image<'_>, coordinates: &[f64], offset: [i64; 3]) -> Self {
        let (spatial, faces) = if image.is_cube {
            (3, 6)
        } else {
            (image.axes, 1)
        };
        let last = f64::from((image.size[2] / faces).max(1) - 1);
        let layer = coordinates
            .get(spatial)
            .map_or(0.0, |layer| layer.round_ties_even().clamp(0.0, last));
        let mut along = [0, 1, 2].map(|axis| {
            if axis < spatial {
                coordinates[axis]
            } else {
                0.0
            }
        });
        let mut layer = layer as u32 * faces;
        if image.is_cube {
            let face = cube_face(along);
            let [s, t, depth] = on_face(face, along);
            (along, layer) = (
                [0.5 * s / depth + 0.5, 0.5 * t / depth + 0.5, 0.0],
                layer + face as u32,
            );
        }
        Self {
            along,
            layer,
            offset,
        }
    }
}

impl Filter<'_> {
    /// One texel after wrapping, and after the depth test if there is one.
    fn tap(&self, level: u32, mut at: [i64; 3], mut layer: u32) -> [f64; 4] {
        let Self { image, sampler, .. } = self;
        let size = image.size_at(level).map(i64::from);
        let mut wrap = sampler.wrap;
        if image.is_cube {
            wrap = Wrap::Clamp;
            let [x, y] = [0, 1].map(|axis| at[axis].clamp(0, size[0] - 1));
            if sampler.is_linear && x != at[0] && y != at[1] {
                let meeting = [[x, y, 0], [at[0], y, 0], [x, at[1], 0]];
                let taps = meeting.map(|at| DVec4::from(self.tap(level, at, layer)));
                let weighted = taps
                    .iter()
                    .zip(self.corner)
                    .map(|(tap, weight)| tap * weight);
                return (weighted.sum::<DVec4>() / self.corner.iter().sum::<f64>()).into();
            }
            if sampler.is_linear && [x, y] != at[..2] {
                let face;
                (face, at) = across_edge(layer as usize % 6, at, size[0]);
                layer = layer / 6 * 6 + face as u32;
            }
        }
        let mut texel = [0, 0, layer];
        for axis in 0..image.axes {
            let (along, size) = (at[axis], size[axis]);
            texel[axis] = match wrap {
                Wrap::Repeat => along.rem_euclid(size),
                Wrap::Mirror => along
                    .rem_euclid(2 * size)
                    .min((-1 - along).rem_euclid(2 * size)),
                _ => along.clamp(0, size - 1),
            } as u32;
        }
        let is_outside = (0..image.axes).any(|axis| !(0..size[axis]).contains(&at[axis]));
        let texel = match wrap == Wrap::Border && is_outside {
            true => [0.0, 0.0, 0.0, f64::from(image.format.channels() < 4)],
            false => (image.texel)(level, texel),
        };
        match self.reference.zip(sampler.test) {
            Some((reference, test)) if image.format.scalar() == Scalar::Unorm => {
                [f64::from(test(reference.clamp(0.0, 1.0), texel[0])); 4]
            }
            Some((reference, test)) => [f64::from(test(reference, texel[0])); 4],
            None => texel,
        }
    }
}

/// The texel nearest to `at`, in which a negative number is `u32::MAX`.
fn nearest(image: &Image<'_>, level: u32, at: [u32; 3]) -> [f64; 4] {
    let clamp = |along: u32, count: u32| along.wrapping_add(1).clamp(1, count) - 1;
    let level = clamp(level, image.levels);
    let size = image.size_at(level);
    (image.texel)(level, [0, 1, 2].map(|axis| clamp(at[axis], size[axis])))
}

/// For each face, the axis and sign of its right, its down and its outward direction.
#[rustfmt::skip]
const FACES: [[(usize, f64); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)], [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)], [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)], [(0, -1.0), (1, -1.0), (2, -1.0)],
];

fn cube_face(direction: [f64; 3]) -> usize {
    let longest = (0..3).max_by(|&a, &b| direction[a].abs().total_cmp(&direction[b].abs()));
    longest.map_or(0, |axis| 2 * axis + usize::from(direction[axis] < 0.0))
}

fn on_face(face: usize, direction: [f64; 3]) -> [f64; 3] {
    FACES[face].map(|(axis, sign)| sign * direction[axis])
}

/// How fast the point on the face moves.
fn cube_gradient(direction: [f64; 3], change: &[f64]) -> [f64; 2] {
    let face = cube_face(direction);
    let (at, by) = (
        on_face(face, direction),
        on_face(face, [change[0], change[1], change[2]]),
    );
    [0, 1].map(|axis| 0.5 * (by[axis] * at[2] - at[axis] * by[2]) / (at[2] * at[2]))
}

/// The face and texel that lie just past a face's edge.
fn across_edge(face: usize, at: [i64; 3], size: i64) -> (usize, [i64; 3]) {
    let centred = |along: i64| (2 * along + 1 - size) as f64;
    let mut direction = [0.0; 3];
    for ((axis, sign), along) in
        FACES[face]
            .into_iter()
            .zip([centred(at[0]), centred(at[1]), size as f64])
    {
        direction[axis] = sign * along;
    }
    let face = cube_face(direction);
    let [s, t, _] =
        on_face(face, direction).map(|along| ((along + size as f64) / 2.0).floor() as i64);
    (face, [s, t, 0])
}
