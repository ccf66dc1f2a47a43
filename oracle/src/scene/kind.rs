//! The list of scenes, and what each asks of a port.

use crate::named::named_enum;

named_enum! {
    Kind, "scene" {
        /// Nothing moves but the jitter.
        Still "still",
        /// A diagonal pan of a fraction of a pixel a frame.
        PanSlow "pan-slow",
        /// A diagonal pan that speeds up from one pixel a frame to many.
        PanFast "pan-fast",
        /// The camera circles the set, so view distances change.
        Orbit "orbit",
        /// The camera advances into the set.
        Dolly "dolly",
        /// Objects slide, spin and approach against a pan.
        Objects "objects",
        /// Objects at many distances from a wall uncover it before a still camera.
        Disocclusion "disocclusion",
        /// Ground that slopes away to the sky, under a rolling camera.
        Horizon "horizon",
        /// Opposite edges differ in colour and depth, and the view drifts in over all four.
        Edges "edges",
        /// A pan, at another render size in each frame.
        Resize "resize",
        /// The camera jumps halfway through.
        Cut "cut",
        /// Radiance in the hundreds, under a changing exposure.
        Bright "bright",
        /// One texel of one frame is NaN.
        Nan "nan",
        /// Transparent smoke with no depth or motion.
        Smoke "smoke",
        /// Lamps finer than a pixel slide before a black sky.
        Lamps "lamps",
    }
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
            Self::PanFast | Self::Cut | Self::Nan | Self::Dolly | Self::Smoke | Self::Resize => {
                &[1.5]
            }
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
            Self::Resize => 4,
            Self::Nan | Self::Edges | Self::Cut | Self::Bright => 6,
            _ => 8,
        }
    }
}
