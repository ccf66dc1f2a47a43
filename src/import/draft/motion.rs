//! Which input is motion and how upstream encodes it, from the way that it moves a read of history.

use std::rc::Rc;

use itertools::Itertools;
use toml::Value;

use super::document::{inline, number};
use super::graph::{BindingId, PassGraph};
use super::rewrites::Drafted;
use super::sizes::{RENDER_TEXELS, Sizes};
use crate::import::flow::{Estimate, Polynomial, ReadKind, Symbol, TextureRead};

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
    pub encoding: MotionEncoding,
}

/// How upstream stores motion: `motion in units * scale + bias`.
#[derive(Clone, Copy)]
pub struct MotionEncoding {
    axes: [Decoding; 2],
    /// How many of the shader's own units make one UV: 1, 2 for NDC, or [`RENDER_TEXELS`].
    per_uv: f64,
}

/// `previous UV = UV + slope * channel + offset`.
#[derive(Clone, Copy)]
struct Decoding {
    channel: usize,
    slope: f64,
    offset: f64,
}

impl Decoding {
    /// The texture whose texel a pass puts in this channel, and how that texel is decoded.
    fn before(self, sizes: &Sizes, written: &[Estimate]) -> Option<(Rc<str>, Self)> {
        let written = sizes.unscaled(&written.get(self.channel)?.polynomial);
        let (Symbol::Texel(earlier, channel), factor, constant) = written.as_affine()? else {
            return None;
        };
        let decoding = Self {
            channel: *channel,
            slope: self.slope * factor,
            offset: self.offset + self.slope * constant,
        };
        Some((earlier.clone(), decoding))
    }
}

impl Motion {
    pub fn trace(graph: &PassGraph, sizes: &Sizes) -> Option<Self> {
        let histories = graph.reads().filter(|at| graph.is_history(*at));
        let traced = histories.flat_map(|at| {
            let reads = graph.read(at).usage.reads.iter();
            reads.filter_map(move |read| Self::of_read(graph, sizes, at, read))
        });
        // A bias of the encoding would offset every read, so prefer a read with none: others are clamped, or a filter's taps.
        let has_offset = |motion: &Self| motion.encoding.axes[0].offset.abs() > LEAST_BIAS;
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
            encoding: MotionEncoding {
                axes: [x, y],
                per_uv: per_uv.unwrap_or(1.0),
            },
        };
        agrees.then_some((motion, per_uv.is_some()))
    }

    pub fn evidence(&self) -> String {
        let history = &self.history;
        if self.encoding.per_uv == RENDER_TEXELS {
            return format!(
                "it is divided by the picture's size, and `{history}` is read that far away"
            );
        }
        let [x, y] = self.encoding.axes.map(|axis| {
            let channel = ['r', 'g', 'b', 'a'][axis.channel];
            format!("{:+.6} * {channel} {:+.6}", axis.slope, axis.offset + 0.0)
        });
        format!("`{history}` is read at UV + ({x}, {y})")
    }
}

fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= FACTOR_TOLERANCE * a.abs().max(b.abs())
}

/// The texture whose texel is in `uv`, which is one axis of `read`, and how that texel is decoded.
fn shift(uv: &Polynomial, read: &TextureRead, axis: usize) -> Option<(Rc<str>, Decoding)> {
    let (texture, channel, slope) =
        uv.terms().find_map(
            |(product, factor)| match product.iter().exactly_one().ok()? {
                (Symbol::Texel(texture, channel), 1) => Some((texture.clone(), *channel, factor)),
                _ => None,
            },
        )?;
    let offset = match read.kind {
        ReadKind::Load => Some(uv.offset())
            .filter(|shift| shift.abs() > FARTHEST_TAP)
            .unwrap_or(0.0),
        _ => read.coordinate[axis].polynomial.offset(),
    };
    Some((
        texture,
        Decoding {
            channel,
            slope,
            offset,
        },
    ))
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
    let (mut texture, mut decoding) = shift(&sizes.uv(graph, pass, read, axis), read, axis)?;
    let last_step = decoding.slope;
    for _ in 0..=graph.passes.len() {
        let at = graph.read_by_key(pass, &texture)?;
        let Some(link) = graph.links.get(&at) else {
            return Some((graph.read(at).name.clone(), decoding, last_step));
        };
        (texture, decoding) = decoding.before(sizes, &graph.write(link.from).usage.written)?;
        pass = link.from.0;
    }
    None
}

impl PartialEq for MotionEncoding {
    fn eq(&self, other: &Self) -> bool {
        self.convention() == other.convention()
    }
}

impl MotionEncoding {
    /// The texture whose texel moves `read`, by its name in the flow, and how it holds that motion.
    pub fn at(
        sizes: &Sizes,
        read: &TextureRead,
        is_output_sized: &dyn Fn(&str) -> bool,
    ) -> Option<(String, Self)> {
        let of_axis = |axis| shift(&sizes.uv_with(read, axis, is_output_sized), read, axis);
        let ((texture, x), (same, y)) = (of_axis(0)?, of_axis(1)?);
        let per_uv = unit_of(x.slope)
            .filter(|_| texture == same && is_near(x.slope.abs(), y.slope.abs()))?;
        let axes = [x, y];
        Some((texture.to_string(), Self { axes, per_uv }))
    }

    /// The same for the texture that a pass has made this one from. `written` is what it writes, by channel.
    pub fn before(mut self, sizes: &Sizes, written: &[Estimate]) -> Option<(String, Self)> {
        let [x, y] = self.axes.map(|axis| axis.before(sizes, written));
        let ((texture, x), (same, y)) = (x?, y?);
        self.axes = [x, y];
        self.per_uv = unit_of(x.slope).unwrap_or(self.per_uv);
        (texture == same && is_near(x.slope.abs(), y.slope.abs()))
            .then(|| (texture.to_string(), self))
    }

    fn units(&self) -> &'static str {
        match self.per_uv {
            RENDER_TEXELS => "pixels",
            2.0 => "ndc",
            _ => "uv",
        }
    }

    fn is_backward(&self) -> bool {
        self.axes[0].slope > 0.0
    }

    fn is_y_up(&self) -> bool {
        self.is_backward() != (self.axes[1].slope > 0.0)
    }

    fn bias(&self) -> Option<f64> {
        Some(-self.axes[0].offset / self.axes[0].slope).filter(|bias| bias.abs() > LEAST_BIAS)
    }

    /// For the oracle.
    pub fn convention(&self) -> Value {
        inline(self.entries())
    }

    pub fn entries(&self) -> Vec<(&'static str, Value)> {
        let mut entries: Vec<(&str, Value)> = vec![
            ("units", self.units().into()),
            ("y", if self.is_y_up() { "up" } else { "down" }.into()),
        ];
        entries.extend(self.is_backward().then(|| ("direction", "backward".into())));
        entries.extend(self.numbers().chain(self.channels_as("channels")));
        entries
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
        let channels = String::from_iter(self.axes.map(|axis| ['x', 'y', 'z', 'w'][axis.channel]));
        (channels != "xy").then(|| (key, channels.into()))
    }

    /// For the translator, unless the host's motion is upstream's already.
    pub fn rewrite(&self, input: &str, in_pixels: bool) -> Option<Drafted> {
        let (name, host_units) = if in_pixels {
            ("pixel-motion", "pixels")
        } else {
            ("uv-motion", "uv")
        };
        let mut set: Vec<(&str, Value)> = vec![("units", self.units().into())];
        set.extend(self.numbers());
        set.extend(self.is_y_up().then(|| ("flip-y", true.into())));
        set.extend(self.is_backward().then(|| ("negate", true.into())));
        let differs = set.len() > 1 || self.units() != host_units;
        set.extend(self.channels_as("channel"));
        differs.then(|| Drafted {
            converts_motion: true,
            ..Drafted::using(name, &[input], set)
        })
    }

    /// Whether a zero in `channel` cannot be motion, and so is free to mean "none was written".
    pub fn is_biased_in(&self, channel: usize) -> bool {
        self.bias() > Some(0.0) && self.axes.iter().any(|axis| axis.channel == channel)
    }

    fn numbers(&self) -> impl Iterator<Item = (&'static str, Value)> {
        let scale = Some(1.0 / (self.axes[0].slope.abs() * self.per_uv))
            .filter(|scale| !is_near(*scale, 1.0));
        [("scale", scale), ("bias", self.bias())]
            .into_iter()
            .filter_map(|(name, value)| Some((name, number(value?))))
    }
}
