//! Pairs things of two shaders that nobody has said belong together: by number, by name, then by use.

use crate::job::names::letters;

/// More ways to pair by use are not tried.
pub(super) const MOST_WAYS: usize = 24;

/// A resource, a loose uniform, an input or an output.
pub(super) struct Item {
    pub names: Vec<String>,
    /// Its group and binding, or its location and 0, if its author gave it one.
    pub place: Option<[u32; 2]>,
    /// Only things of one type can be paired.
    pub ty: String,
    pub is_used: bool,
}

/// For each item of the port, upstream's.
pub(super) type Matching = Vec<Option<usize>>;

/// Whether an item of upstream's and one of the port's belong together.
type Rule<'a> = &'a dyn Fn(&Item, &Item) -> bool;

impl Item {
    pub fn is_called(&self, other: &Self) -> bool {
        let mut names = self.names.iter().filter(|name| !name.is_empty());
        names.any(|own| other.names.iter().any(|name| letters(name) == letters(own)))
    }
}

/// The likeliest comes first. A port that has all of upstream's numbers is held to them, whatever
/// its names say, since a host binds by number.
pub(super) fn matchings(theirs: &[Item], ours: &[Item]) -> Vec<Matching> {
    let is_placed =
        |theirs: &Item, ours: &Item| theirs.place.is_some() && theirs.place == ours.place;
    let mut placed = theirs.iter().filter(|item| item.place.is_some());
    let keeps_numbers = placed.all(|item| {
        ours.iter()
            .any(|own| own.ty == item.ty && is_placed(item, own))
    });
    let rules: [Rule<'_>; 3] = [
        &|theirs, ours| keeps_numbers && is_placed(theirs, ours),
        &|theirs, ours| {
            theirs
                .names
                .iter()
                .any(|name| !name.is_empty() && ours.names[0] == *name)
        },
        &Item::is_called,
    ];
    let mut settled: Matching = vec![None; ours.len()];
    let free = |matching: &Matching, own: usize| -> Vec<usize> {
        let fits =
            |&index: &usize| theirs[index].ty == ours[own].ty && !matching.contains(&Some(index));
        (0..theirs.len()).filter(fits).collect()
    };
    for rule in rules {
        for own in 0..ours.len() {
            let found = free(&settled, own)
                .into_iter()
                .find(|&index| rule(&theirs[index], &ours[own]));
            settled[own] = settled[own].or(found);
        }
    }
    let mut ways = vec![settled.clone()];
    for own in (0..ours.len()).filter(|&own| settled[own].is_none() && ours[own].is_used) {
        let extended = ways.iter().flat_map(|way| {
            let mut choices: Vec<_> = free(way, own).into_iter().map(Some).collect();
            choices.resize(choices.len().max(1), None);
            choices
                .into_iter()
                .map(move |choice| [&way[..own], &[choice], &way[own + 1..]].concat())
        });
        ways = extended.take(MOST_WAYS).collect();
    }
    ways
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(all: &[(&str, u32)]) -> Vec<Item> {
        let item = |&(name, binding): &(&str, u32)| Item {
            names: vec![name.into()],
            place: Some([0, binding]),
            ty: String::new(),
            is_used: true,
        };
        all.iter().map(item).collect()
    }

    #[test]
    fn numbers_come_before_names_and_names_before_use() {
        let theirs = items(&[("depthMap", 0), ("color", 1)]);
        let paired = |ours| matchings(&theirs, &items(ours));
        let (straight, crossed) = (vec![Some(0), Some(1)], vec![Some(1), Some(0)]);
        assert_eq!(
            paired(&[("color", 0), ("depth_map", 1)]),
            std::slice::from_ref(&straight)
        );
        assert_eq!(
            paired(&[("color", 0), ("depth_map", 2)]),
            std::slice::from_ref(&crossed)
        );
        assert_eq!(paired(&[("a", 0), ("b", 2)]), [straight, crossed]);
    }
}
