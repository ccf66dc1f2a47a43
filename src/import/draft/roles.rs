//! What the host's textures hold, and what upstream means by their numbers.

use naga::ScalarKind;

use super::graph::{At, Graph};
use super::sizes::{RENDER_TEXELS, Sizes, position_in};
use super::words::{EARLIER, Words};
use crate::import::flow::{ReadKind, Symbol, TextureRead};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Color,
    OpaqueColor,
    Depth,
    Motion,
    Reactive,
}

impl Role {
    pub fn word(self) -> &'static str {
        match self {
            Self::Color => "color",
            Self::OpaqueColor => "opaque-color",
            Self::Depth => "depth",
            Self::Motion => "motion",
            Self::Reactive => "reactive",
        }
    }
}

pub fn by_name(name: &str) -> Option<Role> {
    const NAMES: &[(&[&str], Role)] = &[
        (
            &["velocity", "velocities", "motion", "mv", "mvec"],
            Role::Motion,
        ),
        (&["depth", "zbuffer"], Role::Depth),
        (&["opaque"], Role::OpaqueColor),
        (&["reactive"], Role::Reactive),
        (
            &["color", "colour", "scene", "radiance", "hdr"],
            Role::Color,
        ),
    ];
    let words = Words::of(name);
    NAMES
        .iter()
        .find(|(names, _)| words.has(names) && !words.has(EARLIER))
        .map(|(_, role)| *role)
}

/// The role of the input at `read`, and the evidence for it.
pub fn of(graph: &Graph, read: At, motion: Option<&Motion>) -> Option<(Role, String)> {
    let end = graph.read(read);
    let is_picture = |other: &At| {
        !graph.links.contains_key(other) && graph.read(*other).kind == ScalarKind::Float
    };
    let is_motion =
        |other: &At| motion.is_some_and(|motion| motion.input == graph.read(*other).name);
    if !is_picture(&read) {
        return None;
    }
    if let Some(motion) = motion.filter(|_| is_motion(&read)) {
        return Some((
            Role::Motion,
            format!("it moves the place where `{}` is read", motion.history),
        ));
    }
    if let Some(role) = by_name(&end.name) {
        return Some((role, "by its name".to_owned()));
    }
    motion?;
    let is_searched = |other: &At| depth_order(graph, &graph.read(*other).name).is_some();
    if is_searched(&read) {
        return Some((
            Role::Depth,
            "one channel of it is searched for the nearest value".to_owned(),
        ));
    }
    let could_be_color = |other: &At| {
        !is_motion(other)
            && !is_searched(other)
            && by_name(&graph.read(*other).name).is_none_or(|role| role == Role::Color)
    };
    let mut rivals = graph.reads().filter(is_picture).filter(could_be_color);
    rivals
        .all(|rival| graph.read(rival).name == end.name)
        .then(|| {
            (
                Role::Color,
                "it is the only picture that the host gives".to_owned(),
            )
        })
}

/// Whether the input of this name is reversed depth, going by which end its searches favour.
pub fn depth_order(graph: &Graph, input: &str) -> Option<(bool, String)> {
    let reads = graph.reads().filter(|read| graph.read(*read).name == input);
    let found = reads.filter_map(|read| {
        graph.passes[read.0]
            .shader
            .interface
            .flow
            .extremes
            .get(graph.read(read).key.as_str())
    });
    let (smaller, larger) = found.fold((0, 0), |(smaller, larger), found| {
        (smaller + found.smaller, larger + found.larger)
    });
    let evidence = format!("the search for the nearest has {smaller} min, {larger} max");
    (smaller.max(larger) > 2 * smaller.min(larger)).then_some((larger > smaller, evidence))
}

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
    pub fn trace(graph: &Graph, sizes: &Sizes) -> Option<Self> {
        let histories = graph.reads().filter(|at| graph.is_history(*at));
        let traced = histories.flat_map(|at| {
            let flow = &graph.passes[at.0].shader.interface.flow;
            flow.reads_of(&graph.read(at).key)
                .filter_map(move |read| Self::of_read(graph, sizes, at, read))
        });
        traced
            .min_by_key(|(_, shows_unit)| !shows_unit)
            .map(|(motion, _)| motion)
    }

    /// Also says whether the read shows upstream's own unit. If not, the scale makes up for it.
    fn of_read(graph: &Graph, sizes: &Sizes, at: At, read: &TextureRead) -> Option<(Self, bool)> {
        let (input, x, last_step) = trace_axis(graph, sizes, at.0, read, 0)?;
        let (same_input, y, _) = trace_axis(graph, sizes, at.0, read, 1)?;
        let unit_of = |slope: f64| {
            [1.0, 2.0, RENDER_TEXELS]
                .into_iter()
                .find(|per_uv| is_near(slope.abs() * per_uv, 1.0))
        };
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

pub fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-5 * a.abs().max(b.abs())
}

/// Follows the texel in a coordinate back through intermediate textures to an input.
/// Also gives the slope at the read itself.
fn trace_axis(
    graph: &Graph,
    sizes: &Sizes,
    mut pass: usize,
    read: &TextureRead,
    axis: usize,
) -> Option<(String, Decoding, f64)> {
    let uv = sizes.uv(graph, pass, read, axis);
    let (mut symbol, last_step) =
        uv.terms()
            .find_map(|(product, factor)| match product.first_key_value() {
                Some((texel @ Symbol::Texel(..), 1)) if product.len() == 1 => Some((texel, factor)),
                _ => None,
            })?;
    // A shift of a texel or so is a filter's tap, not a bias.
    let mut offset = match read.kind {
        ReadKind::Load => Some(uv.offset())
            .filter(|shift| shift.abs() > 10.0 / RENDER_TEXELS)
            .unwrap_or(0.0),
        _ => read.coordinate[axis].form.offset(),
    };
    let mut slope = last_step;
    for _ in 0..=graph.passes.len() {
        let Symbol::Texel(texture, channel) = symbol else {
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
        let (earlier, factor, constant) = graph.passes[link.from.0]
            .written(link.from.1)
            .get(*channel)?
            .form
            .as_affine()?;
        offset += slope * constant;
        (pass, symbol, slope) = (link.from.0, earlier, slope * factor);
    }
    None
}

/// Whether a load at `read` can fall outside its texture where the result counts.
pub fn may_load_outside(graph: &Graph, sizes: &Sizes, at: At) -> bool {
    let flow = &graph.passes[at.0].shader.interface.flow;
    let mut loads = flow
        .reads_of(&graph.read(at).key)
        .filter(|read| read.kind == ReadKind::Load);
    loads.any(|load| {
        (0..load.coordinate.len()).any(|axis| {
            let number = &load.coordinate[axis];
            let uv = sizes.uv(graph, at.0, load, axis);
            let is_own_texel = !number.rough
                && uv
                    .terms()
                    .all(|(product, _)| product.len() == 1 && position_in(product).is_some());
            !(number.clamped || is_own_texel)
        })
    })
}
