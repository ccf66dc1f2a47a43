//! Names as lists of words: `uPrevColor0` is `u`, `prev`, `color`, `0`.

/// Words that say how a texture is bound.
const ACCESS: &[&str] = &[
    "u", "s", "t", "g", "r", "w", "rw", "srv", "uav", "tex", "texture", "sampler", "image", "img",
];
const MIP: &[&str] = &["mip", "mips", "mipmap", "mipmaps", "level", "levels", "lod"];
/// Words that say what kind of thing a name is, and nothing about which.
const NOISE: &[&str] = &[
    "f", "i", "o", "m", "rt", "in", "out", "input", "output", "map", "buffer", "buf", "frag", "fs",
    "gl", "target", "pass",
];
/// Words that any picture could be called by.
const VAGUE: &[&str] = &[
    "color", "colour", "scene", "source", "src", "main", "frame", "current", "data", "result",
    "dst", "dest",
];
pub const EARLIER: &[&str] = &["prev", "previous", "last", "old"];

#[derive(Clone, PartialEq, Eq)]
pub struct Words(Vec<String>);

impl Words {
    pub fn of(name: &str) -> Self {
        let letters: Vec<char> = name.chars().collect();
        let mut spaced = String::new();
        for (index, letter) in letters.iter().enumerate() {
            let before = letters[index.saturating_sub(1)];
            let ends_acronym = letters
                .get(index + 1)
                .is_some_and(|next| next.is_lowercase());
            if letter.is_uppercase() && (before.is_lowercase() || ends_acronym)
                || letter.is_numeric() != before.is_numeric()
            {
                spaced.push(' ');
            }
            spaced.extend(letter.to_lowercase());
        }
        Self(
            spaced
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .map(str::to_owned)
                .collect(),
        )
    }

    pub fn has(&self, any_of: &[&str]) -> bool {
        self.0.iter().any(|word| any_of.contains(&word.as_str()))
    }

    pub fn without(&self, dropped: &[&str]) -> Self {
        Self(
            self.0
                .iter()
                .filter(|word| !dropped.contains(&word.as_str()))
                .cloned()
                .collect(),
        )
    }

    /// The words that tell this thing from others.
    pub fn core(&self) -> Self {
        self.without_access().without(NOISE)
    }

    pub fn without_access(&self) -> Self {
        self.without(ACCESS)
    }

    /// For `bloomMip2` or `bloomMips`: the telling words of the chain, and the level's number if one follows.
    pub fn mip_level(&self) -> Option<(Self, Option<u32>)> {
        let at = self
            .0
            .iter()
            .position(|word| MIP.contains(&word.as_str()))?;
        Some((
            Self(self.0[..at].to_vec()).core(),
            Self(self.0[at..].to_vec()).first_number(),
        ))
    }

    /// For names such as `modelview`, whose words nothing separates.
    pub fn joined(&self) -> String {
        self.0.concat()
    }

    pub fn is_vague(&self) -> bool {
        self.telling()
            .0
            .iter()
            .all(|word| word.parse::<u32>().is_ok())
    }

    /// Whether all of its telling words are in `other`, plural or not.
    pub fn is_part_of(&self, other: &Self) -> bool {
        let is_there = |word: &String| {
            other
                .0
                .iter()
                .any(|known| known.trim_end_matches('s') == word.trim_end_matches('s'))
        };
        !self.is_vague() && self.telling().0.iter().all(is_there)
    }

    /// Whether the words of `other` stand in it, in a row.
    pub fn contains(&self, other: &Self) -> bool {
        !other.is_empty() && self.0.windows(other.0.len()).any(|row| row == other.0)
    }

    pub fn telling(&self) -> Self {
        self.core().without(VAGUE)
    }

    /// Whether it tells nothing but one of `words`, in the singular or as `motionVectors`.
    pub fn is_only(&self, words: &[&str]) -> bool {
        self.telling()
            .without(words)
            .without(&["vector", "vectors"])
            .is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn first_number(&self) -> Option<u32> {
        self.0.iter().find_map(|word| word.parse().ok())
    }
}

/// A name for a port or a pass, made of what is safe in any file name.
pub fn plain_name(text: &str) -> String {
    let parts = text
        .split(|c: char| !(c.is_alphanumeric() || c == '_'))
        .filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_split_in_every_usual_style() {
        for name in ["uPrevHDRColor0", "u_prev_hdr_color_0", "U_PREV_HDR_COLOR0"] {
            assert_eq!(
                Words::of(name).0,
                ["u", "prev", "hdr", "color", "0"],
                "{name}"
            );
        }
    }
}
