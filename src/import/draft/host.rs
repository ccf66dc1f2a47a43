//! The host's conventions, and the rewrites that bridge them to upstream's.

use std::str::FromStr;

use super::document::{inline_table, list, number, quoted};
use super::roles::{Motion, is_near};
use super::sizes::RENDER_TEXELS;

/// What `--host` says. Where it is silent, the host does as upstream does.
#[derive(Clone, Default)]
pub struct Host {
    pub reversed_depth: Option<bool>,
    pub motion_in_pixels: Option<bool>,
    pub clamped_loads: bool,
}

impl FromStr for Host {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut host = Self::default();
        for convention in text
            .split(',')
            .map(str::trim)
            .filter(|convention| !convention.is_empty())
        {
            match convention {
                "depth=standard" => host.reversed_depth = Some(false),
                "depth=reversed" => host.reversed_depth = Some(true),
                "motion=uv" => host.motion_in_pixels = Some(false),
                "motion=pixels" => host.motion_in_pixels = Some(true),
                "loads=clamped" => host.clamped_loads = true,
                _ => {
                    return Err(format!(
                        "`{convention}` is none of depth=standard, depth=reversed, motion=uv, motion=pixels, loads=clamped"
                    ));
                }
            }
        }
        Ok(host)
    }
}

/// A rewrite, short of its site counts.
pub struct Bridge {
    pub name: &'static str,
    /// Keys and TOML values that stand before the steps.
    pub keys: Vec<(&'static str, String)>,
    pub steps: Vec<Vec<(&'static str, String)>>,
}

impl Bridge {
    /// One ready-made rewrite.
    pub fn using(name: &'static str, on: &[&str], set: &[(&str, String)]) -> Self {
        let mut step = vec![("use", quoted(name))];
        match on {
            [] => {}
            [only] => step.push(("on", quoted(only))),
            _ => step.push(("on", list(on))),
        }
        if !set.is_empty() {
            step.push(("set", inline_table(set)));
        }
        Self {
            name,
            keys: Vec::new(),
            steps: vec![step],
        }
    }
}

/// How upstream stores motion: `motion in units * scale + bias`.
pub struct Encoding {
    units: &'static str,
    y_up: bool,
    backward: bool,
    scale: Option<f64>,
    bias: Option<f64>,
    channels: Option<String>,
}

impl Encoding {
    pub fn of(motion: &Motion) -> Self {
        let [x, y] = motion.axes;
        let scale = 1.0 / (x.slope.abs() * motion.per_uv);
        let channels: String = [x, y]
            .iter()
            .map(|axis| ['x', 'y', 'z', 'w'][axis.channel])
            .collect();
        Self {
            units: match motion.per_uv {
                RENDER_TEXELS => "pixels",
                2.0 => "ndc",
                _ => "uv",
            },
            y_up: (x.slope > 0.0) != (y.slope > 0.0),
            backward: x.slope > 0.0,
            scale: Some(scale).filter(|scale| !is_near(*scale, 1.0)),
            bias: Some(-x.offset / x.slope).filter(|bias| bias.abs() > 1e-6),
            channels: Some(channels).filter(|channels| channels != "xy"),
        }
    }

    /// For the oracle.
    pub fn convention(&self) -> String {
        let mut entries = vec![
            ("units", quoted(self.units)),
            ("y", quoted(if self.y_up { "up" } else { "down" })),
        ];
        entries.extend(self.backward.then(|| ("direction", quoted("backward"))));
        entries.extend(self.numbers());
        entries.extend(
            self.channels
                .as_deref()
                .map(|channels| ("channels", quoted(channels))),
        );
        inline_table(&entries)
    }

    /// The host's side: plain motion, in the channels that upstream reads.
    pub fn host_convention(&self, in_pixels: bool) -> String {
        let mut entries = vec![
            ("units", quoted(if in_pixels { "pixels" } else { "uv" })),
            ("y", quoted("down")),
        ];
        entries.extend(
            self.channels
                .as_deref()
                .map(|channels| ("channels", quoted(channels))),
        );
        inline_table(&entries)
    }

    /// For the translator, unless the host's motion is upstream's already.
    pub fn bridge(&self, input: &str, in_pixels: bool) -> Option<Bridge> {
        let (name, host_units) = if in_pixels {
            ("pixel-motion", "pixels")
        } else {
            ("uv-motion", "uv")
        };
        let mut set = vec![("units", quoted(self.units))];
        set.extend(self.numbers());
        set.extend(self.y_up.then(|| ("flip-y", "true".to_owned())));
        set.extend(self.backward.then(|| ("negate", "true".to_owned())));
        let differs = set.len() > 1 || self.units != host_units;
        set.extend(
            self.channels
                .as_deref()
                .map(|channels| ("channel", quoted(channels))),
        );
        differs.then(|| Bridge::using(name, &[input], &set))
    }

    /// Whether a stored zero cannot be motion, and so is free to mean "none was written".
    pub fn is_biased(&self) -> bool {
        self.bias.is_some_and(|bias| bias > 0.0)
    }

    fn numbers(&self) -> impl Iterator<Item = (&'static str, String)> {
        [("scale", self.scale), ("bias", self.bias)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, number(value?))))
    }
}
