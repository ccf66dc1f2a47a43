//! The manifest's conventions on terms: what one side stores for the fact that the other stores as a texel.
//!
//! It says what [`Codec::translate`] says of numbers, and a test holds the two together.

use std::rc::Rc;

use glam::UVec2;
use shaderport_ir::code::Modelled;
use shaderport_ir::code::op::Kind::{Float, Uint};
use shaderport_ir::code::op::Op::*;
use shaderport_ir::proof::Conversion;
use shaderport_ir::symbolic::{Form, Input, MemoryId, Range, Term, Terms};
use shaderport_manifest::{Convention, Role, Units};

use crate::scene::encode::codec::{Codec, Numbers, channels};

/// What upstream's encoding gives for the host's motion: never the zero that stands for none.
const ENCODED_MOTION: Range = Range::new(1e-6, 1e6);
pub(super) const MOTION_PREMISE: &str =
    "the host's motion fits upstream's encoding, and so is never its \"no value\"";

/// What the conventions of one texture rest on.
#[derive(Clone, Copy)]
pub(super) struct Unknowns {
    /// The texture's memory, whose size counts for motion in pixels.
    pub memory: usize,
    /// The memory and the byte offset of a uniform that holds the frame's exposure, if there is one.
    pub exposure: Option<(usize, u32)>,
    /// The texture is the previous frame's, which had an exposure of its own.
    pub is_previous: bool,
}

/// One side's convention, with its unknown factors kept apart from its numbers.
#[derive(Clone, Copy)]
struct Encoding {
    numbers: Numbers,
    /// How many channels it speaks of.
    named: usize,
    is_in_pixels: bool,
    is_exposed: bool,
}

impl Encoding {
    fn new(convention: &Convention, role: Option<Role>) -> (Self, Codec) {
        let codec = Codec::new(convention, role, UVec2::ONE, 1.0);
        let encoding = Self {
            numbers: codec.numbers,
            named: channels(convention, role).len(),
            is_in_pixels: convention.units == Some(Units::Pixels),
            is_exposed: convention
                .exposure
                .as_ref()
                .is_some_and(|text| text.parse::<f64>().is_err()),
        };
        (encoding, codec)
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.numbers, self.is_in_pixels, self.is_exposed)
            == (other.numbers, other.is_in_pixels, other.is_exposed)
    }

    fn is_affine(&self) -> bool {
        !self.numbers.premultiplied && self.numbers.compressed == [None; 4]
    }

    /// Undoes all but the gain.
    fn expand(&self, terms: &mut Terms, stored: [Term; 4], channel: usize) -> Term {
        let numbers = &self.numbers;
        let mut value = match (numbers.scale[channel], numbers.bias[channel]) {
            (-1.0, 1.0) => terms.float(Subtract, &[Term::TRUE, stored[channel]]),
            (scale, 0.0) => terms.with_number(Divide, Float, stored[channel], scale),
            (scale, bias) => {
                let centred = terms.with_number(Subtract, Float, stored[channel], bias);
                terms.with_number(Divide, Float, centred, scale)
            }
        };
        if numbers.premultiplied && channel < 3 {
            let is_clear = terms.float(Equal, &[stored[3], Term::FALSE]);
            let straight = terms.float(Divide, &[value, stored[3]]);
            value = terms.select(is_clear, Term::FALSE, straight);
        }
        if let Some(ceiling) = numbers.compressed[channel] {
            let bounded = terms.clamp(Float, value, [0.0, ceiling]);
            let rest = terms.float(Subtract, &[Term::TRUE, bounded]);
            value = terms.float(Divide, &[bounded, rest]);
        }
        value
    }

    /// The reverse.
    fn compress(&self, terms: &mut Terms, exposed: [Term; 4], channel: usize) -> Term {
        let numbers = &self.numbers;
        let mut value = exposed[channel];
        if numbers.compressed[channel].is_some() {
            let more = terms.float(Add, &[Term::TRUE, value]);
            value = terms.float(Divide, &[value, more]);
        }
        if numbers.premultiplied && channel < 3 {
            value = terms.float(Multiply, &[value, exposed[3]]);
        }
        match (numbers.scale[channel], numbers.bias[channel]) {
            (-1.0, 1.0) => terms.float(Subtract, &[Term::TRUE, value]),
            (scale, 0.0) => terms.with_number(Multiply, Float, value, scale),
            (scale, bias) => {
                let scaled = terms.with_number(Multiply, Float, value, scale);
                terms.with_number(Add, Float, scaled, bias)
            }
        }
    }
}

/// Whether a conversion to `to` takes [`MOTION_PREMISE`] for granted.
pub(super) fn encodes_motion(to: &Convention, role: Option<Role>) -> bool {
    role == Some(Role::Motion) && to.bias.is_some_and(|bias| bias > 0.0)
}

/// `None` where the two store the same. `Err` says why no term stands for it.
pub(super) fn conversion(
    [from, to]: [&Convention; 2],
    role: Option<Role>,
    unknowns: Unknowns,
) -> Modelled<Option<Conversion>> {
    let ((source, source_codec), (target, target_codec)) =
        (Encoding::new(from, role), Encoding::new(to, role));
    let scrubs = from.nan == Some(true) && to.nan != Some(true);
    if !source_codec.same_rows(&target_codec) {
        return Err("rows that run the other way".into());
    }
    let is_alike = source.is_like(&target);
    if !is_alike && (from.curve.is_some() || to.curve.is_some()) {
        return Err("a tone curve of its own".into());
    }
    let is_encoded = !is_alike && encodes_motion(to, role);
    let apply = move |terms: &mut Terms, mut texel: [Term; 4]| {
        for value in texel.iter_mut().filter(|_| scrubs) {
            let is_nan = terms.float(IsNan, &[*value]);
            *value = terms.select(is_nan, Term::FALSE, *value);
        }
        if is_alike {
            return texel;
        }
        let mut exposed = texel;
        for order in 0..4 {
            let [from, to] = [&source, &target].map(|side| side.numbers.order[order]);
            let mut value = source.expand(terms, texel, from);
            // What to do with a factor that only one side has.
            let change = |has: fn(&Encoding) -> bool| match [&source, &target]
                .map(|side| has(side) && order < side.named)
            {
                [true, false] => Some(Divide),
                [false, true] => Some(Multiply),
                _ => None,
            };
            if let Some(op) = change(|side| side.is_in_pixels) {
                let size = unknowns.size(terms, order % 2);
                value = terms.float(op, &[value, size]);
            }
            if let Some(op) = change(|side| side.is_exposed) {
                let exposure = unknowns.exposure(terms);
                value = terms.float(op, &[value, exposure]);
            }
            let gain = target.numbers.gain[to] / source.numbers.gain[from];
            exposed[to] = terms.with_number(Multiply, Float, value, gain);
        }
        let converted = [0, 1, 2, 3].map(|channel| target.compress(terms, exposed, channel));
        if is_encoded {
            for &channel in &target.numbers.order[..target.named] {
                terms.assume(converted[channel], ENCODED_MOTION);
            }
        }
        converted
    };
    Ok((scrubs || !is_alike).then(|| Conversion {
        apply: Rc::new(apply),
        is_affine: !scrubs && source.is_affine() && target.is_affine(),
    }))
}

impl Unknowns {
    fn size(self, terms: &mut Terms, axis: usize) -> Term {
        let size = terms.size(MemoryId::Bound(self.memory as u32), axis as u8, Term::FALSE);
        terms.operate(Convert, Float, Uint, &[size])
    }

    fn exposure(self, terms: &mut Terms) -> Term {
        let Some((memory, offset)) = self.exposure else {
            let fact = u32::MAX - u32::from(self.is_previous);
            return terms.make(Form::Input(Input::Fact(fact)), &[]);
        };
        let address = terms.number(offset.into());
        let word = terms.unwritten_word(memory, address);
        terms.from_bits(word)
    }
}

#[cfg(test)]
mod tests {
    use shaderport_ir::symbolic::Algebra;
    use shaderport_manifest::Manifest;

    use super::*;

    #[test]
    fn the_previous_frame_has_an_exposure_of_its_own() {
        let mut terms = Terms::new(Algebra::Real, u64::MAX);
        let [current, previous] = [false, true].map(|is_previous| {
            Unknowns {
                memory: 0,
                exposure: None,
                is_previous,
            }
            .exposure(&mut terms)
        });
        assert_ne!(current, previous);
    }

    #[test]
    fn terms_convert_as_the_codec_does() {
        let groups = [
            &[
                "{}",
                "'reversed'",
                "{ depth = 'reversed', scale = 0.5, bias = 0.25 }",
            ][..],
            &[
                "'uv'",
                "{ units = 'ndc', scale = 0.25, bias = 0.5 }",
                "{ units = 'pixels', y = 'up' }",
                "{ direction = 'backward', channels = 'zw' }",
            ],
            &[
                "{}",
                "{ tone = 'compressed', exposure = 'frame' }",
                "{ exposure = 3 }",
                "{ exposure = 'frame' }",
                "'premultiplied'",
            ],
        ];
        let parse = |text: &&str| {
            let port = format!(
                "format = 1\nupstream.dir = 'u'\ninput.A.upstream = {text}\n[[pass]]\nname = 'p'\ncompute = 'p'"
            );
            Manifest::parse("port.toml", port).unwrap().inputs[0]
                .upstream
                .clone()
        };
        let (stored, size, exposure) = ([0.25, 0.125, 0.375, 0.5], UVec2::new(8, 4), 6.0);
        for group in groups.map(|group| Vec::from_iter(group.iter().map(parse))) {
            for pair in group
                .iter()
                .flat_map(|from| group.iter().map(move |to| [from, to]))
            {
                let mut terms = Terms::new(Algebra::Exact, u64::MAX);
                let unknowns = Unknowns {
                    memory: 0,
                    exposure: None,
                    is_previous: false,
                };
                let known = [
                    (unknowns.size(&mut terms, 0), 8.0),
                    (unknowns.size(&mut terms, 1), 4.0),
                    (unknowns.exposure(&mut terms), exposure),
                ];
                let mut texel = stored.map(|number| terms.number(number));
                if let Some(conversion) = conversion(pair, None, unknowns).unwrap() {
                    texel = (conversion.apply)(&mut terms, texel);
                }
                let [from, to] =
                    pair.map(|convention| Codec::new(convention, None, size, exposure));
                for (term, expected) in texel.into_iter().zip(from.translate(stored, &to)) {
                    let found =
                        terms.evaluate(term, &|term| Some(known.iter().find(|it| it.0 == term)?.1));
                    assert!(
                        (found - expected).abs() < 1e-6,
                        "{found} for {expected} from {pair:?}"
                    );
                }
            }
        }
    }
}
