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
