//! One side's convention as a pair of functions between plain facts and stored values.
//!
//! The plain form is standard depth, forward motion in UV with y down, and straight linear
//! radiance, top row first. No rewrite is ever evaluated or inverted here.

use glam::{DVec2, UVec2};
use shaderport_manifest::{
    Alpha, Convention, Depth, Direction, Format, Role, Rows, Tone, Units, YAxis,
};
use shaderport_plan::resources::Resource;

use super::curve::ToneCurve;
use super::texels::{Texel, Texels};

const DEFAULT_CEILING: f64 = 0.999;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Codec {
    pub numbers: Numbers,
    bottom_up: bool,
    keeps_nan: bool,
}

/// Per channel: `stored = compress(plain * gain) * alpha * scale + bias`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Numbers {
    /// The channels that the convention speaks of, then the rest.
    pub order: [usize; 4],
    pub gain: Texel,
    /// The ceiling of each channel that is compressed.
    pub compressed: [Option<f64>; 4],
    /// Compresses the first three of `order` together.
    curve: Option<&'static ToneCurve>,
    pub premultiplied: bool,
    pub scale: Texel,
    pub bias: Texel,
}

/// The channels that a convention speaks of.
pub(crate) fn channels(convention: &Convention, role: Option<Role>) -> Vec<usize> {
    let is_motion =
        convention.units.is_some() || convention.y.is_some() || convention.direction.is_some();
    let index = |letter| "xyzw".find(letter).or("rgba".find(letter));
    match &convention.channels {
        Some(letters) => letters.chars().filter_map(index).collect(),
        None if convention.depth.is_some()
            || matches!(role, Some(Role::Depth | Role::Reactive)) =>
        {
            vec![0]
        }
        None if is_motion || role == Some(Role::Motion) => vec![0, 1],
        None => vec![0, 1, 2],
    }
}

impl Codec {
    pub fn of(resource: &Resource, size: UVec2, exposure: f64) -> Self {
        Self::new(&resource.convention, resource.role, size, exposure)
    }

    pub fn new(
        convention: &Convention,
        role: Option<Role>,
        size: UVec2,
        frame_exposure: f64,
    ) -> Self {
        let mut motion = match convention.units {
            Some(Units::Ndc) => DVec2::splat(2.0),
            Some(Units::Pixels) => size.as_dvec2(),
            _ => DVec2::ONE,
        };
        if convention.y == Some(YAxis::Up) {
            motion.y = -motion.y;
        }
        if convention.direction == Some(Direction::Backward) {
            motion = -motion;
        }
        let exposure = convention
            .exposure
            .as_ref()
            .map_or(1.0, |text| text.parse().unwrap_or(frame_exposure));
        let ceiling = convention.ceiling.unwrap_or(DEFAULT_CEILING);
        let (scale, bias) = (
            convention.scale.unwrap_or(1.0),
            convention.bias.unwrap_or(0.0),
        );
        let named = channels(convention, role);
        let mut order = [0, 1, 2, 3];
        order.sort_by_key(|channel| named.iter().position(|at| at == channel).unwrap_or(4));
        let mut numbers = Numbers {
            order,
            gain: [1.0; 4],
            compressed: [None; 4],
            curve: convention.curve.as_ref().and_then(ToneCurve::of),
            premultiplied: convention.alpha == Some(Alpha::Premultiplied),
            scale: [1.0; 4],
            bias: [0.0; 4],
        };
        for (order, channel) in named.into_iter().enumerate() {
            numbers.gain[channel] = exposure * motion[order % 2];
            numbers.compressed[channel] =
                (convention.tone == Some(Tone::Compressed)).then_some(ceiling);
            (numbers.scale[channel], numbers.bias[channel]) = match convention.depth {
                Some(Depth::Reversed) => (-scale, scale + bias),
                _ => (scale, bias),
            };
        }
        Self {
            numbers,
            bottom_up: convention.rows == Some(Rows::BottomUp),
            keeps_nan: convention.nan == Some(true),
        }
    }

    /// Whether the two store the same value for the same fact.
    pub fn same_numbers(&self, other: &Self) -> bool {
        self.numbers == other.numbers
    }

    pub fn same_rows(&self, other: &Self) -> bool {
        self.bottom_up == other.bottom_up
    }

    /// The row in memory of a row of the picture, and the reverse.
    pub fn row(&self, y: u32, size: UVec2) -> u32 {
        if self.bottom_up { size.y - 1 - y } else { y }
    }

    pub fn encode(&self, plain: Texel) -> Texel {
        let numbers = &self.numbers;
        let exposed = std::array::from_fn(|c| plain[c] * numbers.gain[c]);
        let exposed = self.through_curve(exposed, ToneCurve::compress);
        std::array::from_fn(|c| {
            let mut value = exposed[c];
            if numbers.compressed[c].is_some() {
                value /= 1.0 + value;
            }
            if numbers.premultiplied && c < 3 {
                value *= plain[3];
            }
            value * numbers.scale[c] + numbers.bias[c]
        })
    }

    pub fn decode(&self, stored: Texel) -> Texel {
        let numbers = &self.numbers;
        let exposed = std::array::from_fn(|c| {
            let mut value = (stored[c] - numbers.bias[c]) / numbers.scale[c];
            if numbers.premultiplied && c < 3 {
                value = if stored[3] == 0.0 {
                    0.0
                } else {
                    value / stored[3]
                };
            }
            if let Some(ceiling) = numbers.compressed[c] {
                value = value.clamp(0.0, ceiling);
                value /= 1.0 - value;
            }
            value
        });
        let exposed = self.through_curve(exposed, ToneCurve::expand);
        std::array::from_fn(|c| exposed[c] / numbers.gain[c])
    }

    fn through_curve(&self, mut texel: Texel, way: fn(&ToneCurve, [f64; 3]) -> [f64; 3]) -> Texel {
        if let Some(curve) = self.numbers.curve {
            let order = self.numbers.order;
            let colour = way(curve, std::array::from_fn(|at| texel[order[at]]));
            (0..3).for_each(|at| texel[order[at]] = colour[at]);
        }
        texel
    }

    /// What `other` stores for the fact that this one stores as `stored`.
    pub fn translate(&self, stored: Texel, other: &Self) -> Texel {
        if self.same_numbers(other) {
            return stored;
        }
        let mut plain = [0.0; 4];
        let decoded = self.decode(stored);
        for (from, to) in self.numbers.order.into_iter().zip(other.numbers.order) {
            plain[to] = decoded[from];
        }
        other.encode(plain)
    }

    /// A whole texture in the convention of `other`.
    pub fn convert(&self, texels: &Texels, other: &Self, format: Format) -> Texels {
        let scrub = self.keeps_nan && !other.keeps_nan;
        texels.map_planes(format, |texels| {
            Texels::from_fn(texels.size, format, |x, y| {
                let stored = texels.get(x, self.row(other.row(y, texels.size), texels.size));
                self.translate(
                    stored.map(|value| if scrub && value.is_nan() { 0.0 } else { value }),
                    other,
                )
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use shaderport_manifest::Manifest;

    use super::*;

    fn codec(convention: &str) -> Codec {
        let port = format!(
            "format = 1\nupstream.dir = 'u'\ninput.A.upstream = {convention}\n[[pass]]\nname = 'p'\ncompute = 'p'"
        );
        let manifest = Manifest::parse("port.toml", port).unwrap();
        Codec::new(&manifest.inputs[0].upstream, None, UVec2::new(8, 4), 6.0)
    }

    #[test]
    fn each_convention_stores_the_value_that_the_manual_gives() {
        let plain = [0.25, 0.5, 0.5, 0.5];
        for (convention, stored) in [
            ("'reversed'", [0.75, 0.5, 0.5, 0.5]),
            (
                "{ units = 'ndc', scale = 0.25, bias = 0.5 }",
                [0.625, 0.75, 0.5, 0.5],
            ),
            ("{ units = 'pixels', y = 'up' }", [2.0, -2.0, 0.5, 0.5]),
            (
                "{ direction = 'backward', channels = 'zw' }",
                [0.25, 0.5, -0.5, -0.5],
            ),
            (
                "{ tone = 'compressed', exposure = 'frame' }",
                [0.6, 0.75, 0.75, 0.5],
            ),
            ("'premultiplied'", [0.125, 0.25, 0.25, 0.5]),
        ] {
            let codec = codec(convention);
            assert_eq!(codec.encode(plain), stored, "{convention}");
            assert_eq!(
                codec.decode(stored).map(|value| value as f32),
                plain.map(|value| value as f32)
            );
        }
    }

    #[test]
    fn a_conversion_flips_rows_and_scrubs_nan() {
        let column = Texels::from_fn(UVec2::new(1, 2), Format::R32Float, |_, y| {
            [[f64::NAN, 3.0][y as usize]; 4]
        });
        let clean = codec("{ rows = 'bottom-up', nan = true }").convert(
            &column,
            &codec("{}"),
            column.format,
        );
        assert_eq!([clean.get(0, 0)[0], clean.get(0, 1)[0]], [3.0, 0.0]);
    }
}
