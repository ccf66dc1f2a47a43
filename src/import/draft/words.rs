//! Names as lists of words: `uPrevColor0` is `u`, `prev`, `color`, `0`.

use heck::ToSnakeCase;
use itertools::Itertools;

use super::vocabulary::WORDS;

#[derive(Clone, PartialEq, Eq)]
pub struct Words(Vec<String>);

impl Words {
    pub fn of(name: &str) -> Self {
        let mut words = Vec::new();
        for word in name.to_snake_case().split('_') {
            let runs = word.chars().chunk_by(|letter| letter.is_numeric());
            words.extend(runs.into_iter().map(|(_, run)| String::from_iter(run)));
        }
        Self(words)
    }

    pub fn has(&self, any_of: &[String]) -> bool {
        self.0.iter().any(|word| any_of.contains(word))
    }

    /// Whether it has a word of each list.
    pub fn has_each(&self, lists: &[Vec<String>]) -> bool {
        lists.iter().all(|list| self.has(list))
    }

    pub fn without(&self, dropped: &[String]) -> Self {
        let kept = self.0.iter().filter(|word| !dropped.contains(word));
        Self(kept.cloned().collect())
    }

    /// Without the words that only say what kind of thing it is, or how it is bound.
    pub fn core(&self) -> Self {
        self.without_access().without(&WORDS.any.noise)
    }

    pub fn without_access(&self) -> Self {
        self.without(&WORDS.any.access)
    }

    /// For `bloomMip2` or `bloomMips`: the name of the chain, and the level's number if one follows.
    pub fn mip_level(&self) -> Option<(Self, Option<u32>)> {
        let at = self
            .0
            .iter()
            .position(|word| WORDS.texture.mip.contains(word))?;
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
        self.specific()
            .0
            .iter()
            .all(|word| word.parse::<u32>().is_ok())
    }

    /// Whether all of its specific words are in `other`, plural or not.
    pub fn is_part_of(&self, other: &Self) -> bool {
        let is_there = |word: &String| {
            other
                .0
                .iter()
                .any(|known| known.trim_end_matches('s') == word.trim_end_matches('s'))
        };
        !self.is_vague() && self.specific().0.iter().all(is_there)
    }

    /// Whether the words of `other` stand in it, in a row.
    pub fn contains(&self, other: &Self) -> bool {
        !other.is_empty() && self.0.windows(other.0.len()).any(|row| row == other.0)
    }

    /// Its core, without the words that any picture could be called by.
    pub fn specific(&self) -> Self {
        self.core().without(&WORDS.any.vague)
    }

    /// Whether all of its specific words are among `words`, as with `motionVectors` and the words for motion.
    pub fn is_only(&self, words: &[String]) -> bool {
        self.specific()
            .without(words)
            .without(&WORDS.role.suffix)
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
    let parts = text.split(|c: char| !(c.is_alphanumeric() || c == '_'));
    parts.filter(|part| !part.is_empty()).join("-")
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
