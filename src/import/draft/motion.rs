//! Which input is motion and how upstream encodes it, from the way that it moves a read of history.

use toml_edit::Value;

use super::document::{inline, number};
use super::graph::{BindingId, PassGraph};
use super::rewrites::Drafted;
use super::sizes::{RENDER_TEXELS, Sizes};
use crate::import::flow::{Polynomial, ReadKind, Symbol, TextureRead};

/// A bias in UV below this is the rounding of 32-bit constants.
const LEAST_BIAS: f64 = 1e-6;
/// The relative difference that a few operations on 32-bit constants leave between equal factors.
const FACTOR_TOLERANCE: f64 = 1e-5;
/// A load that is shifted by up to 10 texels is a filter's tap, and does not show a bias.
const FARTHEST_TAP: f64 = 10.0 / RENDER_TEXELS;

/// How a motion texture is decoded on its way to a history read.
pub struct Motion {
    pub input: String,
    pub history: String,
    pub axes: [Decoding; 2],
    /// How many of the shader's own units make one UV: 1, 2 for NDC, or [`RENDER_TEXELS`].
    pub per_uv: f64,
}

/// `previous UV = UV + slope * channel + offset`.
#[derive(Clone, Copy)]
pub struct Decoding {
    pub channel: usize,
    pub slope: f64,
    pub offset: f64,
}

impl Motion {
    pub fn trace(graph: &PassGraph, sizes: &Sizes) -> Option<Self> {
        let histories = graph.reads().filter(|at| graph.is_history(*at));
        let traced = histories.flat_map(|at| {
            let flow = &graph.passes[at.0].shader.interface.flow;
            flow.reads_of(graph.read(at).key())
                .filter_map(move |read| Self::of_read(graph, sizes, at, read))
        });
        // A bias of the encoding would offset every read, so prefer a read with none: others are clamped, or a filter's taps.
        let has_offset = |motion: &Self| motion.axes[0].offset.abs() > LEAST_BIAS;
        traced
            .min_by_key(|(motion, shows_unit)| (!shows_unit, has_offset(motion)))
            .map(|(motion, _)| motion)
    }

    /// The flag says whether a slope matches UV, NDC or pixels. If none does, the unit is UV with a `scale`.
    fn of_read(
        graph: &PassGraph,
        sizes: &Sizes,
        at: BindingId,
        read: &TextureRead,
    ) -> Option<(Self, bool)> {
        let (input, x, last_step) = trace_axis(graph, sizes, at.0, read, 0)?;
        let (same_input, y, _) = trace_axis(graph, sizes, at.0, read, 1)?;
        let per_uv = unit_of(x.slope).or(unit_of(last_step));
        let agrees =
            input == same_input && is_near(x.slope.abs(), y.slope.abs()) && x.channel != y.channel;
        let motion = Self {
            input,
            history: graph.read(at).name.clone(),
            axes: [x, y],
            per_uv: per_uv.unwrap_or(1.0),
        };
        agrees.then_some((motion, per_uv.is_some()))
    }
}

fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= FACTOR_TOLERANCE * a.abs().max(b.abs())
}

/// The texel in `uv`, which is one axis of `read`, with its factor and what is added to it.
fn shift(uv: &Polynomial, read: &TextureRead, axis: usize) -> Option<(Symbol, f64, f64)> {
    let (symbol, slope) =
        uv.terms()
            .find_map(|(product, factor)| match product.first_key_value() {
                Some((texel @ Symbol::Texel(..), 1)) if product.len() == 1 => {
                    Some((texel.clone(), factor))
                }
                _ => None,
            })?;
    let offset = match read.kind {
        ReadKind::Load => Some(uv.offset())
            .filter(|shift| shift.abs() > FARTHEST_TAP)
            .unwrap_or(0.0),
        _ => read.coordinate[axis].polynomial.offset(),
    };
    Some((symbol, slope, offset))
}

/// How many of a shader's own units make one UV, if `slope` is that of a usual unit.
fn unit_of(slope: f64) -> Option<f64> {
    ([1.0, 2.0, RENDER_TEXELS].into_iter()).find(|per_uv| is_near(slope.abs() * per_uv, 1.0))
}

/// Follows the texel in a coordinate back through intermediate textures to an input.
/// Also gives the slope at the read itself.
fn trace_axis(
    graph: &PassGraph,
    sizes: &Sizes,
    mut pass: usize,
    read: &TextureRead,
    axis: usize,
) -> Option<(String, Decoding, f64)> {
    let (mut symbol, last_step, mut offset) =
        shift(&sizes.uv(graph, pass, read, axis), read, axis)?;
    let mut slope = last_step;
    for _ in 0..=graph.passes.len() {
        let Symbol::Texel(texture, channel) = &symbol else {
            return None;
        };
        let at = graph.read_by_key(pass, texture)?;
        let Some(link) = graph.links.get(&at) else {
            let decoding = Decoding {
                channel: *channel,
                slope,
                offset,
            };
            return Some((graph.read(at).name.clone(), decoding, last_step));
        };
        let written = sizes.unscaled(
            &graph.passes[link.from.0]
                .written(link.from.1)
                .get(*channel)?
                .polynomial,
        );
        let (earlier, factor, constant) = written.as_affine()?;
        offset += slope * constant;
        (pass, symbol, slope) = (link.from.0, earlier.clone(), slope * factor);
    }
    None
}

/// How upstream stores motion: `motion in units * scale + bias`.
#[derive(PartialEq)]
pub struct MotionEncoding {
    units: &'static str,
    y_up: bool,
    backward: bool,
    scale: Option<f64>,
    bias: Option<f64>,
    channels: Option<String>,
}

impl MotionEncoding {
    pub fn of(motion: &Motion) -> Self {
        Self::new(motion.axes, motion.per_uv)
    }

    /// The texture whose texel moves `read`, by its name in the flow, and how it holds that motion.
    pub fn at(
        sizes: &Sizes,
        read: &TextureRead,
        is_output_sized: &dyn Fn(&str) -> bool,
    ) -> Option<(String, Self)> {
        let [x, y] = [0, 1].map(|axis| {
            match shift(&sizes.uv_with(read, axis, is_output_sized), read, axis)? {
                (Symbol::Texel(texture, channel), slope, offset) => Some((
                    texture,
                    Decoding {
                        channel,
                        slope,
                        offset,
                    },
                )),
                _ => None,
            }
        });
        let ((texture, x), (same, y)) = (x?, y?);
        let per_uv = unit_of(x.slope)
            .filter(|_| texture == same && is_near(x.slope.abs(), y.slope.abs()))?;
        Some((texture.to_string(), Self::new([x, y], per_uv)))
    }

    fn new([x, y]: [Decoding; 2], per_uv: f64) -> Self {
        let scale = 1.0 / (x.slope.abs() * per_uv);
        let channels: String = [x, y]
            .iter()
            .map(|axis| ['x', 'y', 'z', 'w'][axis.channel])
            .collect();
        Self {
            units: match per_uv {
                RENDER_TEXELS => "pixels",
                2.0 => "ndc",
                _ => "uv",
            },
            y_up: (x.slope > 0.0) != (y.slope > 0.0),
            backward: x.slope > 0.0,
            scale: Some(scale).filter(|scale| !is_near(*scale, 1.0)),
            bias: Some(-x.offset / x.slope).filter(|bias| bias.abs() > LEAST_BIAS),
            channels: Some(channels).filter(|channels| channels != "xy"),
        }
    }

    /// For the oracle.
    pub fn convention(&self) -> Value {
        let mut entries: Vec<(&str, Value)> = vec![
            ("units", self.units.into()),
            ("y", if self.y_up { "up" } else { "down" }.into()),
        ];
        entries.extend(self.backward.then(|| ("direction", "backward".into())));
        inline(
            entries
                .into_iter()
                .chain(self.numbers())
                .chain(self.channels_as("channels")),
        )
    }

    /// The host's side: plain motion, in the channels that upstream reads.
    pub fn host_convention(&self, in_pixels: bool) -> Value {
        let entries = [
            ("units", if in_pixels { "pixels" } else { "uv" }.into()),
            ("y", "down".into()),
        ];
        inline(entries.into_iter().chain(self.channels_as("channels")))
    }

    fn channels_as(&self, key: &'static str) -> Option<(&'static str, Value)> {
        Some((key, self.channels.as_deref()?.into()))
    }

    /// For the translator, unless the host's motion is upstream's already.
    pub fn rewrite(&self, input: &str, in_pixels: bool) -> Option<Drafted> {
        let (name, host_units) = if in_pixels {
            ("pixel-motion", "pixels")
        } else {
            ("uv-motion", "uv")
        };
        let mut set: Vec<(&str, Value)> = vec![("units", self.units.into())];
        set.extend(self.numbers());
        set.extend(self.y_up.then(|| ("flip-y", true.into())));
        set.extend(self.backward.then(|| ("negate", true.into())));
        let differs = set.len() > 1 || self.units != host_units;
        set.extend(self.channels_as("channel"));
        differs.then(|| Drafted {
            converts_motion: true,
            ..Drafted::using(name, &[input], set)
        })
    }

    /// Whether a stored zero cannot be motion, and so is free to mean "none was written".
    pub fn is_biased(&self) -> bool {
        self.bias.is_some_and(|bias| bias > 0.0)
    }

    fn numbers(&self) -> impl Iterator<Item = (&'static str, Value)> {
        [("scale", self.scale), ("bias", self.bias)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, number(value?))))
    }
}
