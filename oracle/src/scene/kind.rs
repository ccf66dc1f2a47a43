//! The list of scenes, and what each asks of a port.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Nothing moves but the jitter.
    Still,
    /// A diagonal pan of a fraction of a pixel a frame.
    PanSlow,
    /// A diagonal pan that speeds up from one pixel a frame to many.
    PanFast,
    /// The camera circles the set, so view distances change.
    Orbit,
    /// The camera advances into the set.
    Dolly,
    /// Objects slide, spin and approach against a pan.
    Objects,
    /// Objects at many distances from a wall uncover it before a still camera.
    Disocclusion,
    /// Ground that slopes away to the sky, under a rolling camera.
    Horizon,
    /// Opposite edges differ in colour and depth, and the view drifts in over all four.
    Edges,
    /// The camera jumps halfway through.
    Cut,
    /// Radiance in the hundreds, under a changing exposure.
    Bright,
    /// One texel of one frame is NaN.
    Nan,
    /// Transparent smoke with no depth or motion.
    Smoke,
    /// Lamps finer than a pixel slide before a black sky.
    Lamps,
}

/// What a scene needs a port to handle, or what a port declares that it handles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// Things move.
    pub motion: bool,
    /// History is declared invalid after the first frame.
    pub cut: bool,
    /// Radiance exceeds 1.
    pub hdr: bool,
    /// Radiance may be NaN.
    pub nan: bool,
    /// Radiance differs from the opaque-only radiance.
    pub opaque: bool,
}

impl Needs {
    pub fn met_by(self, declared: Needs) -> bool {
        (declared.motion || !self.motion)
            && (declared.cut || !self.cut)
            && (declared.hdr || !self.hdr)
            && (declared.nan || !self.nan)
            && (declared.opaque || !self.opaque)
    }
}

impl Kind {
    pub const ALL: &[Kind] = &[
        Self::Still,
        Self::PanSlow,
        Self::PanFast,
        Self::Orbit,
        Self::Dolly,
        Self::Objects,
        Self::Disocclusion,
        Self::Horizon,
        Self::Edges,
        Self::Cut,
        Self::Bright,
        Self::Nan,
        Self::Smoke,
        Self::Lamps,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Still => "still",
            Self::PanSlow => "pan-slow",
            Self::PanFast => "pan-fast",
            Self::Orbit => "orbit",
            Self::Dolly => "dolly",
            Self::Objects => "objects",
            Self::Disocclusion => "disocclusion",
            Self::Horizon => "horizon",
            Self::Edges => "edges",
            Self::Cut => "cut",
            Self::Bright => "bright",
            Self::Nan => "nan",
            Self::Smoke => "smoke",
            Self::Lamps => "lamps",
        }
    }

    pub fn needs(self) -> Needs {
        Needs {
            motion: !matches!(self, Self::Still | Self::Nan | Self::Smoke),
            cut: self == Self::Cut,
            hdr: self == Self::Bright,
            nan: self == Self::Nan,
            opaque: self == Self::Smoke,
        }
    }

    /// The ratios at which the suite runs this scene.
    pub fn ratios(self) -> &'static [f64] {
        match self {
            Self::Still => &super::RATIOS,
            Self::PanSlow => &[1.0, 2.0],
            Self::PanFast | Self::Cut | Self::Nan | Self::Dolly | Self::Smoke => &[1.5],
            Self::Objects => &[1.0, 1.5],
            Self::Orbit | Self::Edges | Self::Bright => &[1.7],
            Self::Disocclusion | Self::Lamps => &[2.0],
            Self::Horizon => &[1.0],
        }
    }

    pub(super) fn frames(self) -> u32 {
        match self {
            Self::Still | Self::Smoke => 12,
            Self::Lamps => 24,
            Self::Nan | Self::Edges | Self::Cut | Self::Bright => 6,
            _ => 8,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL
            .iter()
            .copied()
            .find(|kind| kind.name() == name)
            .ok_or_else(|| {
                let known: Vec<_> = Self::ALL.iter().map(|kind| kind.name()).collect();
                format!(
                    "there is no scene `{name}`; the scenes are {}",
                    known.join(", ")
                )
            })
    }
}
