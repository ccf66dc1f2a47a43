//! What a lowered image must do, as the manual's page on images states it: where a texel lies in
//! its buffer, how it is rounded, and how it is packed.
//!
//! Upstream's accesses go through this, so a port's helpers are proved and never taken on trust.
//! The tests hold it to [`crate::texel`].

use shaderport_webgpu::image::ImageBuffer;
use shaderport_webgpu::{Dimension, Format, Scalar};

use super::host::LONGEST_SIDE;
use super::range::Range;
use super::term::{Form, Input, MemoryId, Term, Terms};
use crate::code::op::Kind::{self, Bool, Float, Half, Sint, Uint};
use crate::code::op::Op::*;

const EXPONENT: f64 = 0x7f80_0000 as f64;
/// Below this, a float of 5 exponent bits is subnormal.
const LEAST_NORMAL: f64 = 1.0 / 16384.0;
/// What a read gives for the channels that a format lacks.
pub const ABSENT: [Term; 4] = [Term::FALSE, Term::FALSE, Term::FALSE, Term::TRUE];

/// An image that the port keeps in a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Buffered {
    /// The ids of the two memories.
    pub image: u32,
    pub buffer: u32,
    pub dimension: Dimension,
    pub stored: Format,
    /// The buffer holds other images too, so its header says where each starts.
    pub has_neighbours: bool,
    /// Where the texels start, and what rows are padded to, in bytes.
    pub texels_offset: u32,
    pub row_alignment: u32,
}

impl Buffered {
    /// `memories` are the ids of the image and of its buffer.
    pub fn new(
        memories: [usize; 2],
        layout: &ImageBuffer,
        stored: Format,
        dimension: Dimension,
    ) -> Self {
        Self {
            image: memories[0] as u32,
            buffer: memories[1] as u32,
            dimension,
            stored,
            has_neighbours: layout.images.len() > 1,
            texels_offset: layout.texels_offset(stored),
            row_alignment: layout.row_alignment,
        }
    }

    /// Its width, height and depth, and the index of its first texel.
    pub fn header(&self, terms: &mut Terms) -> [Term; 4] {
        let [width, height, layers] =
            [0, 1, 2].map(|axis| terms.size(MemoryId::Bound(self.image), axis, Term::FALSE));
        let [height, depth] = match self.dimension {
            Dimension::D1 => [Term::TRUE; 2],
            Dimension::D2 => [height, Term::TRUE],
            Dimension::Cube => [height, terms.number(6.0)],
            Dimension::CubeArray => [height, terms.with_number(Multiply, Uint, layers, 6.0)],
            _ => [height, layers],
        };
        let first = match self.has_neighbours {
            true => terms.make(Form::Input(Input::Fact(self.image)), &[]),
            false => Term::FALSE,
        };
        [width, height, depth, first]
    }

    /// The condition that a texel is inside the image, and the address that it then has.
    pub(super) fn locate(&self, terms: &mut Terms, at: [Term; 3]) -> (Term, Term) {
        let [width, height, depth, first] = self.header(terms);
        let is_inside =
            (at.into_iter().zip([width, height, depth])).fold(Term::TRUE, |all, (along, size)| {
                let own = terms.integer(Less, &[along, size]);
                terms.and(all, own)
            });
        let step = f64::from(self.row_alignment) / self.stored.bytes() as f64;
        let row = terms.with_number(Add, Uint, width, step - 1.0);
        let row = terms.with_number(And, Uint, row, -step);
        let mut index = at[2];
        for (count, inner) in [(height, at[1]), (row, at[0])] {
            let before = terms.integer(Multiply, &[index, count]);
            index = terms.integer(Add, &[before, inner]);
        }
        // No buffer has 2^31 texels, so an index is negative only as this mark for one outside.
        let outside = terms.number(-1.0);
        let index = terms.operate(Select, Uint, Bool, &[is_inside, index, outside]);
        let is_outside = terms.alike(Less, Sint, &[index, Term::FALSE]);
        let index = terms.integer(Add, &[first, index]);
        let bytes = terms.with_number(Multiply, Uint, index, self.stored.bytes() as f64);
        let is_inside = terms.not(is_outside);
        (is_inside, terms.by(Add, bytes, self.texels_offset))
    }
}

impl Terms {
    pub fn size(&mut self, memory: MemoryId, axis: u8, level: Term) -> Term {
        let range = Range::new(1.0, LONGEST_SIDE);
        self.unknown(Form::Size(memory, axis), &[level], range)
    }

    pub fn bits(&mut self, float: Term) -> Term {
        self.operate(Bitcast(Float), Uint, Float, &[float])
    }

    pub fn from_bits(&mut self, bits: Term) -> Term {
        self.operate(Bitcast(Uint), Float, Uint, &[bits])
    }

    pub fn select(&mut self, condition: Term, accept: Term, reject: Term) -> Term {
        self.operate(Select, Float, Bool, &[condition, accept, reject])
    }

    pub fn clamp(&mut self, kind: Kind, value: Term, [low, high]: [f64; 2]) -> Term {
        let raised = self.with_number(Max, kind, value, low);
        self.with_number(Min, kind, raised, high)
    }

    /// What a texel of `format` keeps of a value, where the host's texture has the wider format `stored`.
    pub fn narrowed(&mut self, format: Format, stored: Format, texel: [Term; 4]) -> [Term; 4] {
        std::array::from_fn(|channel| {
            let (value, Some(&bits)) = (texel[channel], format.channel_bits().get(channel)) else {
                return ABSENT[channel];
            };
            let largest = |bits: u32| f64::from((1u32 << bits) - 1);
            let (low, steps) = match format.scalar() {
                _ if bits == stored.bits() && !format.is_packed() => return value,
                Scalar::Unorm => (0.0, largest(bits)),
                Scalar::Snorm => (-1.0, largest(bits - 1)),
                Scalar::Float => return self.small_float(value, bits - 5),
                _ => return self.with_number(Min, Uint, value, largest(bits)),
            };
            let clamped = self.clamp(Float, value, [low, 1.0]);
            let scaled = self.with_number(Multiply, Float, clamped, steps);
            let whole = self.float(Round, &[scaled]);
            self.with_number(Divide, Float, whole, steps)
        })
    }

    /// Rounds towards zero, to a float with 5 bits of exponent and `mantissa` bits. `finite` is already within its range.
    fn cut(&mut self, finite: Term, mantissa: u32, is_signed: bool) -> Term {
        let bits = self.bits(finite);
        let normal = self.with_number(And, Uint, bits, (u32::MAX << (23 - mantissa)).into());
        let normal = self.from_bits(normal);
        let steps = f64::from(1 << (14 + mantissa));
        let scaled = self.with_number(Multiply, Float, finite, steps);
        let whole = self.float(if is_signed { Trunc } else { Floor }, &[scaled]);
        let subnormal = self.with_number(Divide, Float, whole, steps);
        let size = if is_signed {
            self.float(Abs, &[finite])
        } else {
            finite
        };
        let is_subnormal = self.with_number(Less, Float, size, LEAST_NORMAL);
        self.select(is_subnormal, subnormal, normal)
    }

    /// With no sign. NaN and positive infinity stay.
    fn small_float(&mut self, value: Term, mantissa: u32) -> Term {
        let finite = self.clamp(Float, value, [0.0, 65536.0 - f64::from(32768 >> mantissa)]);
        let (cut, bits) = (self.cut(finite, mantissa, false), self.bits(value));
        let is_nan = self.float(IsNan, &[value]);
        let is_infinite = self.with_number(Equal, Uint, bits, EXPONENT);
        let stays = self.or(is_nan, is_infinite);
        self.select(stays, value, cut)
    }

    /// The bits of a 16-bit float, cut towards zero.
    fn half_bits(&mut self, value: Term) -> Term {
        let finite = self.clamp(Float, value, [-65504.0, 65504.0]);
        let (cut, bits) = (self.cut(finite, 10, true), self.bits(value));
        let exponent = self.with_number(And, Uint, bits, EXPONENT);
        let stays = self.with_number(Equal, Uint, exponent, EXPONENT);
        let kept = self.select(stays, value, cut);
        self.operate(Bitcast(Half), Uint, Float, &[kept])
    }

    /// The words of a texel of a core format.
    pub(super) fn packed(&mut self, stored: Format, texel: &[Term]) -> Vec<Term> {
        let (bits, scalar) = (stored.bits(), stored.scalar());
        let top = f64::from(u32::MAX >> (32 - bits));
        let field = |&value: &Term| match scalar {
            Scalar::Float if bits == 32 => self.bits(value),
            _ if bits == 32 => value,
            Scalar::Float => self.half_bits(value),
            Scalar::Uint => self.with_number(Min, Uint, value, top),
            Scalar::Sint => {
                let clamped = self.clamp(Sint, value, [-(top + 1.0) / 2.0, (top - 1.0) / 2.0]);
                self.with_number(And, Uint, clamped, top)
            }
            _ => {
                let (kind, low, top) = normalised(stored);
                let clamped = self.clamp(Float, value, [low, 1.0]);
                let scaled = self.with_number(Multiply, Float, clamped, top);
                let whole = self.float(Round, &[scaled]);
                self.operate(Convert, kind, Float, &[whole])
            }
        };
        let fields: Vec<Term> = texel[..stored.channels()].iter().map(field).collect();
        let word = |fields: &[Term]| {
            (0..)
                .zip(fields)
                .fold(Term::FALSE, |word, (order, &field)| {
                    let [offset, count] =
                        [order * bits, bits].map(|number| self.number(number.into()));
                    match bits {
                        32 => field,
                        _ if !stored.is_integer() => {
                            self.integer(InsertBits, &[word, field, offset, count])
                        }
                        _ => {
                            let raised = self.integer(ShiftLeft, &[field, offset]);
                            self.integer(if bits == 8 { Add } else { Or }, &[word, raised])
                        }
                    }
                })
        };
        fields.chunks(32 / bits as usize).map(word).collect()
    }

    /// The texel that [`Self::packed`] made these words of.
    pub(super) fn unpacked(&mut self, stored: Format, words: &[Term]) -> [Term; 4] {
        let (bits, scalar) = (stored.bits(), stored.scalar());
        std::array::from_fn(|channel| {
            let Some(&word) = words.get(channel * bits as usize / 32) else {
                return ABSENT[channel];
            };
            let offset = channel as u32 * bits % 32;
            let on_top = |terms: &mut Self, kind, word, above: u32| {
                let raised = terms.with_number(ShiftLeft, Uint, word, above.into());
                terms.with_number(ShiftRight, kind, raised, (32 - bits).into())
            };
            let [from, count] = [offset, bits].map(|number| self.number(number.into()));
            match scalar {
                Scalar::Float if bits == 32 => self.from_bits(word),
                Scalar::Uint => on_top(self, Uint, word, 32 - bits - offset),
                Scalar::Sint => on_top(self, Sint, word, 32 - bits - offset),
                Scalar::Float => {
                    let field = self.integer(ExtractBits, &[word, from, count]);
                    let half = self.operate(Bitcast(Uint), Half, Uint, &[field]);
                    self.operate(Convert, Float, Half, &[half])
                }
                _ => {
                    let (kind, low, top) = normalised(stored);
                    let mut field = self.integer(ExtractBits, &[word, from, count]);
                    if kind == Sint {
                        field = on_top(self, Sint, field, 32 - bits);
                    }
                    let whole = self.operate(Convert, Float, kind, &[field]);
                    let scaled = self.with_number(Divide, Float, whole, top);
                    self.with_number(Max, Float, scaled, low)
                }
            }
        })
    }
}

/// The kind of a normalised format's fields, its least value, and the field that stands for 1.
fn normalised(format: Format) -> (Kind, f64, f64) {
    match format.scalar() {
        Scalar::Snorm => (Sint, -1.0, f64::from((1 << (format.bits() - 1)) - 1)),
        _ => (Uint, 0.0, f64::from((1 << format.bits()) - 1)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbolic::Algebra;
    use crate::{scramble, texel};

    #[test]
    fn a_texel_keeps_what_its_format_does_and_floats_are_cut_towards_zero() {
        let mut terms = Terms::new(Algebra::Exact, u64::MAX);
        let images = Format::ALL.iter().filter(|format| {
            !format.is_depth() && !format.name().contains("bgra") && !format.name().contains("srgb")
        });
        for (&format, seed) in images.flat_map(|format| (0..200).map(move |seed| (format, seed))) {
            let (stored, share) = (
                format.in_core(),
                (scramble(seed) >> 11) as f64 / 2f64.powi(53),
            );
            let (kind, size) = match format.scalar() {
                Scalar::Uint => (Uint, (18.0 * share).exp2()),
                Scalar::Sint => (Sint, (18.0 * share).exp2()),
                _ => (Float, (42.0 * share - 25.0).exp2()),
            };
            let value = kind.number(kind.bits(if seed % 2 == 0 || kind == Uint {
                size
            } else {
                -size
            }));
            let given = [terms.constant(kind, value); 4];
            let narrowed = terms.narrowed(format, stored, given);
            let words = terms.packed(stored, &narrowed);
            assert_eq!(4 * words.len(), stored.bytes());
            for (channel, read) in terms.unpacked(stored, &words).into_iter().enumerate() {
                let (read, nearest) = (
                    terms.as_number(read).unwrap(),
                    texel::stored(value, format, channel),
                );
                let is_cut = format.scalar() == Scalar::Float
                    && format.bits() < 32
                    && channel < format.channels();
                let holds = match is_cut {
                    true if format.is_packed() && value < 0.0 => read == 0.0,
                    true => {
                        let is_near = value.abs() > 65536.0
                            || (value - read).abs() < texel::unit_in_last_place(value, format);
                        is_near
                            && read.abs() <= value.abs()
                            && texel::stored(read, format, channel) == read
                    }
                    false => read as f32 == nearest as f32,
                };
                assert!(
                    holds,
                    "{format} reads {value} back as {read}, in channel {channel}"
                );
            }
        }
    }

    #[test]
    fn a_texel_lies_where_a_host_copies_it() {
        let (stored, size, at) = (Format::Rgba16Float, [37, 5, 3], [36, 2, 1]);
        let buffer = ImageBuffer::new(vec![String::new()], 256);
        let place = buffer.layout(stored, &[size]).places[0];
        let mut terms = Terms::new(Algebra::Exact, u64::MAX);
        let buffered = Buffered::new([0, 1], &buffer, stored, Dimension::D3);
        let header = buffered.header(&mut terms);
        let given = |term| {
            Some(f64::from(
                size[header[..3].iter().position(|&side| side == term)?],
            ))
        };
        let mut located = |at: [u32; 3]| {
            let at = at.map(|along| terms.number(along.into()));
            let (is_inside, address) = buffered.locate(&mut terms, at);
            [is_inside, address].map(|term| terms.evaluate(term, &given))
        };
        let address =
            place.offset as u32 + (at[2] * size[1] + at[1]) * place.bytes_per_row + 8 * at[0];
        assert_eq!(located(at), [1.0, address.into()]);
        assert_eq!(located([37, 2, 1])[0], 0.0);
    }
}
