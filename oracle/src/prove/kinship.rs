//! What the names of two functions say about whether they are twins.

use crate::job::names::letters;

/// How surely a name says which of upstream's a function is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kinship {
    None,
    /// It starts with upstream's, which has this many letters: `blendAddOpacity`.
    Longer(usize),
    /// It is upstream's with a type after it, as overloads are told apart: `mirror2`, `mirror_vec2f`.
    Overload(usize),
    Same,
}

pub(super) fn kinship(theirs: &str, ours: &str) -> Kinship {
    const TYPE_WORDS: [&str; 8] = ["vec", "mat", "float", "v", "f", "i", "u", "x"];
    let (theirs, ours) = (letters(theirs), letters(ours));
    let is_type = |rest: &str| {
        rest.contains(char::is_numeric)
            && rest
                .split(char::is_numeric)
                .all(|word| word.is_empty() || TYPE_WORDS.contains(&word))
    };
    match ours.strip_prefix(&theirs) {
        None => Kinship::None,
        Some("") => Kinship::Same,
        Some(rest) if is_type(rest) => Kinship::Overload(theirs.len()),
        Some(_) => Kinship::Longer(theirs.len()),
    }
}
