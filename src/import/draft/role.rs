//! What a texture from the host can hold, and the names that say so.

use super::words::{EARLIER, Words};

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

    /// In the order in which names are tried: `depthColor` is depth.
    const ALL: [Self; 5] = [
        Self::Motion,
        Self::Depth,
        Self::OpaqueColor,
        Self::Reactive,
        Self::Color,
    ];

    /// The words that name it.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Color => &["color", "colour", "scene", "radiance", "hdr"],
            Self::OpaqueColor => &["opaque"],
            Self::Depth => &["depth", "zbuffer"],
            Self::Motion => &["velocity", "velocities", "motion", "mv", "mvec"],
            Self::Reactive => &["reactive", "transparency"],
        }
    }
}

pub fn by_name(name: &str) -> Option<Role> {
    let words = Words::of(name);
    (Role::ALL.into_iter()).find(|role| words.has(role.names()) && !words.has(EARLIER))
}
