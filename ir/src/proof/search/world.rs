//! One value for every input of a problem, most of them drawn from a seed only when they are read.

use std::collections::BTreeMap;

use shaderport_manifest::Wrap;
use shaderport_webgpu::{Dimension, Format};

use crate::code::op::Kind;
use crate::code::types::{Texture, Type};
use crate::code::{BuiltIn, Interpolation, Slot, Stage, Wire};
use crate::proof::problem::{Bound, Leaf, PORT, Problem, UPSTREAM};
use crate::replay::Unit;
use crate::replay::inputs::{self, Alone, Cell, Contents, Image, Inputs, Sampler, Work};
use crate::symbolic::Range;
use crate::{scramble, texel};

/// A buffer whose last array has no size is this long.
const BUFFER_WORDS: u32 = 1 << 20;
const SHORT_BUFFER_WORDS: u32 = 384;
const LONGEST_SIDE: f64 = 8192.0;
const POSITION: Slot = Slot::BuiltIn(BuiltIn::Position);
/// In a [`Leaf::Size`], what is drawn to or dispatched over.
pub const TARGET: usize = usize::MAX;

#[derive(Clone, Debug)]
pub struct World {
    seed: u64,
    set: BTreeMap<Leaf, f64>,
}

/// A number from 0 to 1.
pub(super) fn share(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

impl World {
    pub(super) fn new(seed: u64) -> Self {
        let set = BTreeMap::new();
        Self { seed, set }
    }

    pub(super) fn set(&mut self, problem: &Problem<'_>, leaf: Leaf, value: f64) {
        match leaf {
            Leaf::Size(memory, axis) if problem.domain.has_one_size && memory != TARGET => {
                return self.set(problem, Leaf::Size(TARGET, axis), value);
            }
            Leaf::Wire(Slot::Location(_), axis @ 0..2) if problem.domain.is_full_screen => {
                let size = f64::from(self.side(problem, TARGET, axis as usize));
                return self.set(problem, Leaf::Wire(POSITION, axis), value * size);
            }
            _ => {}
        }
        if let Leaf::Texel(memory, None, channel) = leaf {
            (self.set).retain(|other, _| !matches!(*other, Leaf::Texel(of, _, own) if (of, own) == (memory, channel)));
        }
        self.set.insert(leaf, value);
    }

    /// Forgets the values that were set to NaN or an infinity.
    pub(super) fn keep_finite(&mut self, problem: &Problem<'_>) {
        self.set.retain(|leaf, value| match *leaf {
            Leaf::Word(memory, index) => {
                let kind = problem.word_kind(memory, index);
                kind.number(*value as u32).is_finite()
            }
            _ => (*value as f32).is_finite(),
        });
    }

    fn bits(&self, key: impl std::hash::Hash) -> u64 {
        use std::hash::BuildHasher;
        scramble(rustc_hash::FxBuildHasher.hash_one(key) ^ scramble(self.seed))
    }

    /// The first worlds are tame, so that a fault shows on values that a reader can follow.
    fn drawn(&self, key: impl std::hash::Hash, kind: Kind) -> f64 {
        let bits = self.bits(key);
        let (share, sign) = (share(bits), if bits & 1 == 0 { 1.0 } else { -1.0 });
        let number = match (kind, self.seed % 4) {
            (Kind::Bool, _) => (bits & 1) as f64,
            (Kind::Float | Kind::Half, 0) => (share * 1000.0).ceil() / 1000.0,
            (Kind::Float | Kind::Half, 1) => share,
            (Kind::Float | Kind::Half, 2) => sign * 2.0 * share,
            (Kind::Float | Kind::Half, _) => sign * (16.0 * share - 6.0).exp2(),
            (_, 0) => (share * 4.0).floor() + 1.0,
            (_, 1) => (share * 3.0).floor(),
            (Kind::Sint, 2) => sign * (share * 20.0).floor(),
            (_, 2) => (share * 40.0).floor(),
            _ if bits & 6 == 0 => (share * 8.0).floor(),
            _ => (bits >> 16) as u32 as f64,
        };
        kind.number(kind.bits(number))
    }

    /// `drawn` is what it is unless it was set. Either is brought inside the domain.
    fn value(
        &self,
        problem: &Problem<'_>,
        leaf: Leaf,
        kind: Kind,
        set: Option<f64>,
        drawn: f64,
    ) -> f64 {
        let number = match (problem.bounds(leaf), set) {
            (Some(range), Some(set)) => set.max(range.low).min(range.high),
            (Some(range), None) if !(range.low..=range.high).contains(&drawn) => {
                let (share, width) = (share(self.bits(drawn.to_bits())), range.high - range.low);
                match kind.is_float() {
                    true => range.low + share * width,
                    false => range.low + (share * (width + 1.0)).floor(),
                }
            }
            _ => set.unwrap_or(drawn),
        };
        kind.number(kind.bits(number))
    }

    fn or_drawn(&self, problem: &Problem<'_>, leaf: Leaf, kind: Kind) -> f64 {
        let set = self.set.get(&leaf).copied();
        self.value(problem, leaf, kind, set, self.drawn(leaf, kind))
    }

    /// A whole number from 0 to `most`, and below `usual` unless it was set.
    fn count(&self, problem: &Problem<'_>, leaf: Leaf, usual: u32, most: f64) -> u32 {
        let drawn = (self.bits(leaf) % u64::from(usual.max(1))) as f64;
        let set = self.set.get(&leaf).map(|set| set.clamp(0.0, most));
        self.value(problem, leaf, Kind::Uint, set, drawn) as u32
    }

    pub fn word(&self, problem: &Problem<'_>, memory: usize, index: u32) -> u32 {
        let leaf = Leaf::Word(memory, index);
        let set = self.set.get(&leaf).map(|&bits| bits as u32);
        let kind = problem.word_kind(memory, index);
        if kind == Kind::Half {
            let half = |half: u32| kind.bits(self.drawn((leaf, half), kind)) << (16 * half);
            return set.unwrap_or_else(|| half(0) | half(1));
        }
        let set = set.map(|bits| kind.number(bits));
        kind.bits(self.value(problem, leaf, kind, set, self.drawn(leaf, kind)))
    }

    pub fn texel(
        &self,
        problem: &Problem<'_>,
        memory: usize,
        level: u32,
        at: [u32; 3],
    ) -> [f64; 4] {
        let kind = problem.memories[memory].texture().kind;
        let format = format_of(problem, memory);
        std::array::from_fn(|channel| {
            let leaves = [Some(at), None].map(|at| Leaf::Texel(memory, at, channel));
            let set = leaves.iter().find_map(|leaf| self.set.get(leaf)).copied();
            let drawn = self.drawn((memory, level, at, channel), kind);
            let number = self.value(problem, leaves[0], kind, set, drawn);
            texel::stored(number, format, channel)
        })
    }

    /// Along one axis, of a memory or of [`TARGET`].
    fn side(&self, problem: &Problem<'_>, memory: usize, axis: usize) -> u32 {
        let own = Leaf::Size(memory, axis);
        // Most ports are written for textures of one size, so in most worlds they have one.
        let is_shared =
            problem.domain.has_one_size || (self.seed % 8 != 7 && !self.set.contains_key(&own));
        let leaf = Leaf::Size(if is_shared { TARGET } else { memory }, axis);
        let (least, spread) = match axis {
            2 => (2, 6),
            _ if self.seed % 5 == 4 => (200, 500),
            _ => (33, 64),
        };
        let set = self.set.get(&leaf).map(|it| it.clamp(1.0, LONGEST_SIDE));
        let drawn = (least + self.bits(leaf) % spread) as f64;
        self.value(problem, own, Kind::Uint, set, drawn) as u32
    }

    pub fn size(&self, problem: &Problem<'_>, memory: usize) -> [u32; 3] {
        let texture = problem.memories[memory].texture();
        let [width, height, depth] = [0, 1, 2].map(|axis| self.side(problem, memory, axis));
        match texture.dimension {
            Dimension::D1 => [width, 1, 1],
            Dimension::D2 => [width, height, if texture.is_multisampled { 4 } else { 1 }],
            Dimension::Cube => [width, width, 6],
            Dimension::CubeArray => [width, width, 6 * depth],
            _ => [width, height, depth],
        }
    }

    /// `lane` is the pixel of its quad, row by row. The first is the one that counts.
    pub fn wire(&self, problem: &Problem<'_>, wire: &Wire, lane: u32) -> f64 {
        problem.premised_number(wire, |wire| self.free_wire(problem, wire, lane))
    }

    fn free_wire(&self, problem: &Problem<'_>, wire: &Wire, lane: u32) -> f64 {
        let leaf = Leaf::Wire(wire.slot, wire.component);
        let axis = wire.component as usize;
        if let Some(&fixed) = problem.fixed_inputs.get(&leaf) {
            return fixed;
        }
        let moved = [lane & 1, lane >> 1].map(f64::from);
        let centre = |axis: usize| {
            let size = self.side(problem, TARGET, axis);
            let leaf = Leaf::Wire(POSITION, axis as u32);
            let most = if problem.domain.has_one_size {
                f64::from(size - 1)
            } else {
                LONGEST_SIDE
            };
            f64::from(self.count(problem, leaf, size, most)) + 0.5 + moved[axis]
        };
        let is_vertex = problem.sides[UPSTREAM].shader.stage == Stage::Vertex;
        match wire.slot {
            POSITION if axis < 2 => centre(axis),
            Slot::Location(_) if problem.domain.is_full_screen => f64::from(
                (centre(axis % 2) / f64::from(self.side(problem, TARGET, axis % 2))) as f32,
            ),
            POSITION | Slot::BuiltIn(BuiltIn::PointCoord) => {
                let drawn = f64::from(share(self.bits(leaf)) as f32);
                let set = self.set.get(&leaf).filter(|set| !set.is_nan());
                set.map_or(drawn, |set| set.clamp(1e-6, 1.0))
            }
            Slot::BuiltIn(BuiltIn::SampleIndex) => self.count(problem, leaf, 4, 3.0).into(),
            Slot::BuiltIn(BuiltIn::FrontFacing) => self.count(problem, leaf, 2, 1.0).into(),
            Slot::BuiltIn(_) => self.count(problem, leaf, 8, 1e6).into(),
            _ if is_vertex || wire.interpolation == Interpolation::Flat => {
                self.or_drawn(problem, leaf, wire.kind)
            }
            _ => {
                let slope = |axis: usize| (share(self.bits((leaf, axis))) - 0.5) * 0.125;
                // Another kind of interpolation gives another value.
                let apart = f64::from(wire.interpolation as u8 + 2 * wire.sampling as u8) / 64.0;
                self.or_drawn(problem, leaf, wire.kind)
                    + apart
                    + moved[0] * slope(0)
                    + moved[1] * slope(1)
            }
        }
    }

    /// The workgroup's id, the local one, and how many workgroups there are.
    fn ids(&self, problem: &Problem<'_>) -> [[u32; 3]; 3] {
        let shader = problem.sides[UPSTREAM].shader;
        let workgroup = shader.workgroup.map(|side| side.max(1));
        let mut ids = [[0; 3]; 3];
        for axis in 0..3 {
            let [group, local] = [BuiltIn::GroupId, BuiltIn::LocalId]
                .map(|name| Leaf::Wire(Slot::BuiltIn(name), axis as u32));
            let covering = match axis == 0 || (axis == 1 && workgroup[1] > 1) {
                true => self.side(problem, TARGET, axis).div_ceil(workgroup[axis]),
                false => 1,
            };
            let given = problem.bounds(group).map(|range| range.high as u32 + 1);
            let count = given.or(problem.domain.has_one_size.then_some(covering));
            let group = self.count(
                problem,
                group,
                covering,
                (count.unwrap_or(65535) - 1).into(),
            );
            let local = self.count(
                problem,
                local,
                workgroup[axis],
                (workgroup[axis] - 1).into(),
            );
            [ids[0][axis], ids[1][axis], ids[2][axis]] =
                [group, local, count.unwrap_or(covering.max(group + 1))];
        }
        ids
    }

    /// The value of one of upstream's overrides, unless both sides keep their own.
    fn constant(&self, problem: &Problem<'_>, index: usize) -> Option<f64> {
        let leaf = Leaf::Override(index);
        let kind = problem.sides[UPSTREAM].shader.overrides[index].kind;
        (self.set.contains_key(&leaf) || self.seed % 3 == 2)
            .then(|| self.or_drawn(problem, leaf, kind))
    }

    fn subgroup_size(&self) -> u32 {
        [32, 64, 8, 128, 16, 4][(self.seed / 4 % 6) as usize]
    }

    /// What each side runs.
    pub fn unit(&self, problem: &Problem<'_>) -> Unit {
        let [theirs, ours] = problem.sides.each_ref().map(|side| side.shader);
        let [group, local, _] = self.ids(problem);
        let is_alone = !theirs.is_cooperative && !ours.is_cooperative;
        match theirs.stage {
            Stage::Compute => Unit::At(group, is_alone.then_some(local)),
            _ => Unit::Alone,
        }
    }

    /// The memories are the problem's, then one for the stage's outputs, then the side's blocks of moved words.
    pub fn inputs<'a>(&'a self, problem: &'a Problem<'a>, side: usize) -> Inputs<'a> {
        let held = |contents, is_written| inputs::Memory {
            contents,
            is_written,
            is_converted: false,
        };
        let mut memories = Vec::new();
        for memory in 0..problem.memories.len() {
            let writes = |side| problem.bindings(side, memory).any(|it| it.is_writable);
            let is_written = writes(UPSTREAM) || writes(PORT);
            memories.push(held(self.contents(problem, memory), is_written));
        }
        let (results, shader) = (memories.len(), problem.sides[side].shader);
        memories.push(held(Contents::Image(Alone::results()), true));
        let bound = problem.sides[side].bound.iter().map(|bound| match bound {
            Bound::Memory(memory) => inputs::Bound::Memory(*memory),
            Bound::Sampler(id) => {
                inputs::Bound::Sampler(problem.samplers[*id].unwrap_or_else(|| self.sampler(*id)))
            }
            Bound::Words(words) => {
                let word = move |index: u32| {
                    words.get(&(4 * index)).map_or(0, |moved| {
                        let word = self.word(problem, moved.memory, moved.offset / 4);
                        (moved.kinds).map_or(word, |[from, to]| to.bits(from.number(word)))
                    })
                };
                memories.push(held(Contents::Words(BUFFER_WORDS, Box::new(word)), false));
                inputs::Bound::Memory(memories.len() - 1)
            }
            Bound::Nothing => inputs::Bound::Nothing,
        });
        let overrides = (0..shader.overrides.len())
            .map(|index| self.constant(problem, problem.open_override(side, index)?));
        Inputs {
            stages: vec![inputs::Stage {
                shader,
                bound: bound.collect(),
                overrides: overrides.collect(),
            }],
            memories,
            work: match shader.stage {
                Stage::Compute => Work::Dispatch(self.ids(problem)[2]),
                _ => Work::Alone(Alone {
                    input: Box::new(move |wire, lane| self.wire(problem, wire, lane)),
                    results,
                }),
            },
            subgroup_size: self.subgroup_size(),
        }
    }

    fn sampler(&self, id: usize) -> Sampler {
        let bits = self.bits(id);
        Sampler {
            is_linear: self.seed.is_multiple_of(2),
            blends_levels: true,
            wrap: [Wrap::Clamp, Wrap::Repeat][(bits % 2) as usize],
            test: Some(|reference, held| reference <= held),
        }
    }

    fn contents<'a>(&'a self, problem: &'a Problem<'a>, memory: usize) -> Contents<'a> {
        let declared = &problem.memories[memory];
        let Type::Handle(Some(texture)) = declared.ty else {
            let words = problem.bounds(Leaf::Size(memory, 0));
            // A loop over the whole of a long one would not end in time.
            let usual = if self.seed % 3 == 1 {
                SHORT_BUFFER_WORDS
            } else {
                BUFFER_WORDS
            };
            return Contents::Words(
                words.map_or(usual, |words| words.high as u32),
                Box::new(move |index| self.word(problem, memory, index)),
            );
        };
        let size = self.size(problem, memory);
        let has_levels = !(declared.has_one_level || texture.is_storage || texture.is_multisampled);
        let is_cube = matches!(texture.dimension, Dimension::Cube | Dimension::CubeArray);
        Contents::Image(Image {
            format: format_of(problem, memory),
            axes: if is_cube { 2 } else { texture.axes() },
            is_cube,
            size,
            levels: if has_levels {
                size[0].max(size[1]).ilog2() + 1
            } else {
                1
            },
            samples: if texture.is_multisampled { 4 } else { 1 },
            texel: Box::new(move |level, at| self.texel(problem, memory, level, at)),
        })
    }

    /// The leaf behind a cell that a side has read.
    pub(super) fn leaf(problem: &Problem<'_>, side: usize, cell: Cell) -> Option<Leaf> {
        let Some(memory) = problem.memories.get(cell.memory) else {
            let bound = problem.sides[side].bound.iter();
            let mut blocks = bound.filter_map(|bound| match bound {
                Bound::Words(words) => Some(words),
                _ => None,
            });
            let block = blocks.nth(cell.memory.checked_sub(problem.memories.len() + 1)?)?;
            let moved = block.get(&(4 * cell.at[0]))?;
            return Some(Leaf::Word(moved.memory, moved.offset / 4));
        };
        Some(match memory.ty {
            Type::Handle(_) => Leaf::Texel(cell.memory, Some(cell.at), cell.channel),
            _ => Leaf::Word(cell.memory, cell.at[0]),
        })
    }
}

/// One of full precision, if upstream's is not known.
pub(super) fn format_of(problem: &Problem<'_>, memory: usize) -> Format {
    let memory = &problem.memories[memory];
    memory.format.unwrap_or(match memory.texture().kind {
        Kind::Sint => Format::Rgba32Sint,
        Kind::Uint => Format::Rgba32Uint,
        _ => Format::Rgba32Float,
    })
}

impl Problem<'_> {
    /// A port with another layout reads padding, which is given floats.
    fn word_kind(&self, memory: usize, index: u32) -> Kind {
        let declared = self.memories[memory].ty.kind_at(4 * index);
        declared.unwrap_or(Kind::Float)
    }

    fn bounds(&self, leaf: Leaf) -> Option<Range> {
        (self.premised_range(leaf)).or_else(|| self.domain.bounds.as_ref()?(leaf))
    }
}

impl crate::proof::Memory {
    fn texture(&self) -> Texture {
        self.ty.texture().expect("only a texture has texels")
    }
}
