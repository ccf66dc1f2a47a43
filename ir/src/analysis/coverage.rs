//! Shows that a dispatch stores to every texel of an image, whatever its inputs are.
//!
//! Each invocation of a workgroup is taken in turn, with the workgroup's id left open. A coordinate is then
//! `offset + tile * id`, and the offsets that are sure to be stored must fill the tile.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::op::{Kind, Op};
use crate::code::{BuiltIn, Slot};
use crate::symbolic::{Form, Input, MemoryId, Outcome, Term, Terms};

/// The most terms that are evaluated, over all invocations of a workgroup.
const STEPS: usize = 2_000_000;

/// Each workgroup stores a whole tile, as far as that lies inside the image and below the limits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coverage {
    /// Its width and height. It starts at the workgroup's id times these.
    pub tile: [u32; 2],
    pub limits: BTreeSet<Limit>,
}

/// A word that nothing writes. Along `axis`, a coordinate is stored if it is at least 1 below that word's number,
/// after its halvings. That holds for any number from 0 to 2^24.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Limit {
    pub axis: usize,
    pub binding: usize,
    /// In bytes.
    pub offset: u32,
    /// The shader reads it as a float, and otherwise as an integer.
    pub is_float: bool,
    pub halvings: u32,
}

/// `offset`, plus the workgroup's x and y times `slopes`. It wraps, as the shader's integers do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Affine {
    offset: i32,
    slopes: [i32; 2],
}

impl Affine {
    fn constant(offset: i32) -> Self {
        let slopes = [0; 2];
        Self { offset, slopes }
    }

    fn as_constant(self) -> Option<i32> {
        (self.slopes == [0; 2]).then_some(self.offset)
    }

    fn plus(self, other: Self) -> Self {
        Self {
            offset: self.offset.wrapping_add(other.offset),
            slopes: [0, 1].map(|axis| self.slopes[axis].wrapping_add(other.slopes[axis])),
        }
    }

    fn times(self, factor: i32) -> Self {
        Self {
            offset: self.offset.wrapping_mul(factor),
            slopes: self.slopes.map(|slope| slope.wrapping_mul(factor)),
        }
    }

    /// The axis of the workgroup's id, if it rises with that alone and is never negative.
    fn axis(self) -> Option<usize> {
        (0..2).find(|&axis| self.offset >= 0 && self.slopes[axis] > 0 && self.slopes[1 - axis] == 0)
    }
}

/// The texels that are stored if they are inside the image and below the limits.
type Stored = BTreeSet<[Affine; 2]>;

/// Whether the shader loads from the texture at `binding`, or runs an atomic on it.
pub fn reads(terms: &Terms, outcome: &Outcome, binding: usize) -> bool {
    let memory = MemoryId::Bound(binding as u32);
    (outcome.accesses.iter()).any(|access| match terms.form(access.term) {
        Form::Texel(own, _) | Form::Atomic(own, ..) => own == memory,
        Form::Sample(sample) => sample.memory == memory,
        _ => false,
    })
}

/// Of the 2D image at `binding`, in a run whose memories are numbered as its bindings. `None` where that is not shown.
pub fn of(
    terms: &Terms,
    outcome: &Outcome,
    workgroup: [u32; 3],
    binding: usize,
) -> Option<Coverage> {
    let image = MemoryId::Bound(binding as u32);
    let last = *outcome.memories.get(&image)?;
    let (states, integers) = relevant_terms(terms, last);
    let [width, height, depth] = workgroup;
    let invocations = width.checked_mul(height)?.checked_mul(depth)?;
    if (states.len() + integers.len()) * invocations as usize > STEPS {
        return None;
    }
    let (mut all, mut limits) = (Stored::new(), BTreeSet::new());
    for index in 0..invocations {
        let local = [
            index % width,
            index / width % height,
            index / width / height,
        ];
        let mut invocation = Invocation {
            terms,
            image,
            values: FxHashMap::default(),
            stored: FxHashMap::default(),
            limits: &mut limits,
        };
        for &term in &integers {
            let value = invocation.value(term, local);
            invocation.values.extend(value.map(|value| (term, value)));
        }
        for &state in &states {
            let stored = invocation.stored_in(state);
            invocation.stored.insert(state, stored);
        }
        all.extend(invocation.stored.remove(&last)?);
    }
    let tile_of = |[x, y]: &[Affine; 2]| [x.slopes[0], y.slopes[1]];
    let is_in_tile = |at: &&[Affine; 2]| {
        (0..2).all(|axis| at[axis].axis() == Some(axis) && at[axis].offset < tile_of(at)[axis])
    };
    let tile = tile_of(all.iter().find(is_in_tile)?);
    let inside = all.iter().filter(is_in_tile);
    let count = inside.filter(|at| tile_of(at) == tile).count();
    let tile = tile.map(i32::cast_unsigned);
    (count as u64 == u64::from(tile[0]) * u64::from(tile[1])).then_some(Coverage { tile, limits })
}

/// The states that lead to `last`, and the terms in their coordinates and tests that may be affine. Each comes after its arguments.
fn relevant_terms(terms: &Terms, last: Term) -> (Vec<Term>, Vec<Term>) {
    let (mut open, mut states, mut roots) = (vec![last], BTreeSet::new(), Vec::new());
    while let Some(state) = open.pop() {
        match (terms.form(state), terms.args(state)) {
            _ if !states.insert(state) => {}
            (Form::Choice, &[test, yes, no]) => {
                roots.push(test);
                open.extend([yes, no]);
            }
            (Form::StoreTexel(_), &[before, _, x, y, ..]) => {
                roots.extend([x, y]);
                open.push(before);
            }
            _ => {}
        }
    }
    let (mut integers, mut known) = (terms.closure(roots, |_| Vec::new()), FxHashSet::default());
    integers.retain(|&term| {
        let are_known = || terms.args(term).iter().all(|arg| known.contains(arg));
        let may_be_affine = match terms.form(term) {
            Form::Constant(_) | Form::Input(_) => true,
            Form::Op(_, kind, from) => !kind.is_float() && !from.is_float() && are_known(),
            Form::Choice => are_known(),
            _ => false,
        };
        may_be_affine && known.insert(term)
    });
    (Vec::from_iter(states), integers)
}

/// One invocation, of any workgroup.
struct Invocation<'a> {
    terms: &'a Terms,
    image: MemoryId,
    values: FxHashMap<Term, Affine>,
    /// By state of the image.
    stored: FxHashMap<Term, Stored>,
    limits: &'a mut BTreeSet<Limit>,
}

impl Invocation<'_> {
    fn constant(&self, term: Term) -> Option<i32> {
        self.values.get(&term)?.as_constant()
    }

    /// Its arguments have their values already. `local` is the invocation's place in its workgroup.
    fn value(&self, term: Term, local: [u32; 3]) -> Option<Affine> {
        let args = self.terms.args(term);
        let arg = |at: usize| self.values.get(args.get(at)?).copied();
        let constant = |at: usize| arg(at)?.as_constant();
        Some(match self.terms.form(term) {
            Form::Constant(bits) => Affine::constant(f64::from_bits(bits) as i32),
            Form::Input(Input::Wire {
                slot: Slot::BuiltIn(name),
                component,
                ..
            }) => match (name, component) {
                (BuiltIn::LocalId, axis) => Affine::constant(local[axis as usize] as i32),
                (BuiltIn::GroupId, 0 | 1) => Affine {
                    offset: 0,
                    slopes: [0, 1].map(|axis| (axis == component).into()),
                },
                _ => return None,
            },
            Form::Choice => arg(if constant(0)? != 0 { 1 } else { 2 })?,
            Form::Op(Op::Add, ..) => arg(0)?.plus(arg(1)?),
            Form::Op(Op::Subtract, ..) => arg(0)?.plus(arg(1)?.times(-1)),
            Form::Op(Op::Multiply, ..) => match constant(0) {
                Some(factor) => arg(1)?.times(factor),
                None => arg(0)?.times(constant(1)?),
            },
            Form::Op(Op::ShiftLeft, ..) => arg(0)?.times(1i32.checked_shl(constant(1)? as u32)?),
            Form::Op(op, kind, from) => {
                let mut numbers = [0.0; 4];
                for (at, number) in numbers.iter_mut().enumerate().take(args.len()) {
                    *number = from.number(constant(at)?.cast_unsigned());
                }
                let result = op.apply(kind, numbers);
                if op.undefined(kind, numbers, result).is_some() {
                    return None;
                }
                Affine::constant(kind.bits(result).cast_signed())
            }
            _ => return None,
        })
    }

    /// What is sure to be stored once the image has `state`.
    fn stored_in(&mut self, state: Term) -> Stored {
        let terms = self.terms;
        match (terms.form(state), terms.args(state)) {
            (Form::StoreTexel(_), &[before, _, x, y, ..]) => {
                let mut stored = self.stored[&before].clone();
                let at = self.values.get(&x).zip(self.values.get(&y));
                stored.extend(at.map(|(x, y)| [*x, *y]));
                stored
            }
            (Form::Choice, &[test, yes, no]) => {
                if let Some(holds) = self.constant(test) {
                    return self.stored[if holds != 0 { &yes } else { &no }].clone();
                }
                let mut stored = &self.stored[&yes] & &self.stored[&no];
                // `x < limit` holds inside the limit, and `limit < x` does not.
                let operands = terms
                    .operands(test, Op::Less)
                    .or(terms.operands(test, Op::LessEqual));
                if let Some(&[left, right]) = operands {
                    stored.extend(self.guarded(left, right, yes));
                    stored.extend(self.guarded(right, left, no));
                }
                stored
            }
            // A loop, or nothing yet.
            _ => Stored::new(),
        }
    }

    /// The texels of the state `inside` for which `coordinate` is less than `limit`, given that the texel itself is.
    fn guarded(&mut self, coordinate: Term, limit: Term, inside: Term) -> Stored {
        // A coordinate inside an image is exact as a float.
        let coordinate = match self.terms.form(coordinate) {
            Form::Op(Op::Convert, Kind::Float, _) => self.terms.args(coordinate)[0],
            _ => coordinate,
        };
        let Some((tested, axis)) =
            (self.values.get(&coordinate)).and_then(|own| Some((*own, own.axis()?)))
        else {
            return Stored::new();
        };
        let mut stored = self.stored[&inside].clone();
        stored.retain(|at| at[axis].slopes == tested.slopes && at[axis].offset >= tested.offset);
        let (source, is_float, halvings) = source_of(self.terms, limit);
        match (self.terms.form(source), self.terms.args(source)) {
            _ if stored.is_empty() => {}
            (Form::Size(memory, along), [Term::FALSE])
                if (memory, usize::from(along), is_float, halvings)
                    == (self.image, axis, false, 0) => {}
            (Form::Word(MemoryId::Bound(binding), Kind::Uint), &[Term::START, _, address])
                if self.terms.as_number(address).is_some() =>
            {
                self.limits
                    .extend(self.terms.as_number(address).map(|offset| Limit {
                        axis,
                        binding: binding as usize,
                        offset: offset as u32,
                        is_float,
                        halvings,
                    }));
            }
            _ => stored.clear(),
        }
        stored
    }
}

/// What a limit is converted or halved from, whether that is read as a float, and how often it is halved.
/// None of those steps can round a number down past a whole one.
fn source_of(terms: &Terms, mut limit: Term) -> (Term, bool, u32) {
    const MOST_HALVINGS: u32 = 10;
    let exponent = |power: f64| (0..=MOST_HALVINGS).find(|&own| f64::from(1 << own) == power);
    let mut halvings = 0;
    loop {
        let args = terms.args(limit);
        let number = |at: usize| terms.as_number(*args.get(at)?);
        let step = match terms.form(limit) {
            Form::Op(_, Kind::Half, _) | Form::Op(_, _, Kind::Half) => None,
            Form::Op(Op::Bitcast(_), Kind::Float, _) => return (args[0], true, halvings),
            Form::Op(Op::Convert | Op::Floor, ..) => Some((0, 0)),
            Form::Op(Op::Divide, ..) => number(1).and_then(exponent).map(|own| (0, own)),
            Form::Op(Op::ShiftRight, ..) => number(1)
                .and_then(|by| exponent(by.exp2()))
                .map(|own| (0, own)),
            Form::Op(Op::Multiply, Kind::Float, _) => {
                (0..2).find_map(|at| Some((at, exponent(number(1 - at)?.recip())?)))
            }
            _ => None,
        };
        match step.filter(|own| halvings + own.1 <= MOST_HALVINGS) {
            Some((inner, more)) => (limit, halvings) = (args[inner], halvings + more),
            None => return (limit, false, halvings),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::{STEPS, compiled};
    use crate::symbolic::{Algebra, OwnBindings, run};

    /// The tile, and the axis, the offset and the halvings of each limit.
    fn covered(body: &str) -> Option<([u32; 2], Vec<[u32; 3]>)> {
        let shaders = compiled(&format!(
            "@group(0) @binding(0) var out: texture_storage_2d<r32float, write>;
             @group(0) @binding(1) var<uniform> size: vec2u;
             @group(0) @binding(2) var source: texture_2d<f32>;
             fn put(at: vec2u) {{ textureStore(out, at, vec4f(1)); }}
             @compute @workgroup_size(8, 4) fn main(@builtin(global_invocation_id) g: vec3u,
                 @builtin(workgroup_id) w: vec3u, @builtin(local_invocation_index) i: u32) {{
                 let p = g.xy; let is_dark = textureLoad(source, p, 0).r < 0.5; {body}
             }}"
        ));
        let (shader, mut terms) = (&shaders[0], Terms::new(Algebra::Exact, STEPS));
        let outcome = run(&mut terms, shader, &OwnBindings(shader), 8).unwrap();
        let Coverage { tile, limits } = of(&terms, &outcome, shader.workgroup, 0)?;
        let limits = limits
            .iter()
            .map(|own| [own.axis as u32, own.offset, own.halvings]);
        Some((tile, limits.collect()))
    }

    #[test]
    fn stores_that_fill_a_tile_on_every_path_cover_the_image() {
        for (body, tile) in [
            ("put(p);", [8, 4]),
            ("if is_dark { put(p); return; } put(p);", [8, 4]),
            ("if all(p < textureDimensions(out)) { put(p); }", [8, 4]),
            (
                "for (var k = 0u; k < 2; k++) { put(vec2u(2 * p.x + k, p.y)); }",
                [16, 4],
            ),
            ("if i < 4 { put(2 * w.xy + vec2u(i & 1, i >> 1)); }", [2, 2]),
        ] {
            assert_eq!(covered(body), Some((tile, Vec::new())), "{body}");
        }
        let guarded = covered("if any(p >= size) { return; } put(p);");
        assert_eq!(guarded, Some(([8, 4], vec![[0, 0, 0], [1, 4, 0]])));
        let halved = covered("if f32(p.y) < floor(f32(size.x) * 0.25) { put(p); }");
        assert_eq!(halved, Some(([8, 4], vec![[1, 0, 2]])));
    }

    #[test]
    fn any_texel_that_may_be_missed_is_enough_to_keep_a_clear() {
        for body in [
            "if is_dark { put(p); }",
            "if i != 31 { put(p); }",
            "if w.x != 900 { put(p); }",
            "if p.x < 4096 { put(p); }",
            "if g.z == 1 { put(p); }",
            "put(p + vec2u(1, 0));",
            "put(p * vec2u(2, 1));",
            "put(p.yx);",
            "put(vec2u(p.x, p.y + w.x));",
            "put(p + size);",
            "if p.x + 1 < size.x { put(p); }",
            "if p.x + 1 < textureDimensions(out).x { put(p); }",
            "if p.x - 1 < size.x { put(p); }",
            "if p.x < textureDimensions(out).y { put(p); }",
            "if p.x < textureDimensions(source).x { put(p); }",
            "if p.x < textureDimensions(out).x / 2 { put(p); }",
            "if f32(p.x) < f32(size.x) * 0.3 { put(p); }",
            "if p.x >= size.x { put(p); }",
            "if p.x > size.x { put(p); }",
            "for (var k = 0u; k < size.x; k++) { put(p); }",
        ] {
            assert_eq!(covered(body), None, "{body}");
        }
    }
}
