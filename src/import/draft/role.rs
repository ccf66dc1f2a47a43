//! The names that tell what a texture from the host holds.

use shaderport_manifest::Role;

use super::vocabulary::WORDS;
use super::words::Words;

/// Each role with its spelling in a manifest and the words that name it. The first that fits counts: `depthColor` is depth.
fn all() -> [(Role, &'static str, &'static [String]); 5] {
    [
        (Role::Motion, "motion", &WORDS.role.motion),
        (Role::Depth, "depth", &WORDS.role.depth),
        (Role::OpaqueColor, "opaque-color", &WORDS.role.opaque_color),
        (Role::Reactive, "reactive", &WORDS.role.reactive),
        (Role::Color, "color", &WORDS.role.color),
    ]
}

pub fn spelling(role: Role) -> &'static str {
    (all().into_iter())
        .find(|(own, ..)| *own == role)
        .map_or("", |(_, spelling, _)| spelling)
}

pub fn names(role: Role) -> &'static [String] {
    (all().into_iter())
        .find(|(own, ..)| *own == role)
        .map_or(&[], |(.., names)| names)
}

pub fn by_name(name: &str) -> Option<Role> {
    let words = Words::of(name);
    let (role, ..) = all().into_iter().find(|(.., names)| words.has(names))?;
    Some(role).filter(|_| !words.has(&WORDS.any.earlier))
}
