//! Which of a hand port's bindings and fields is which of upstream's: by name in any style, then by use.

use std::collections::BTreeSet;

use super::probe::Probe;
use super::side::{InterfaceItem, ItemClass, PassInterface};
use crate::import::draft::roles;
use crate::import::draft::uniforms;
use crate::import::draft::vocabulary::WORDS;
use crate::import::draft::words::Words;
use crate::import::flow::{Symbol, TextureRead};

/// A shader has many fields with a word in common, so half of the words must match.
const LEAST_FIELD_LIKENESS: f64 = 0.5;
/// It has few resources of one class, so one word in four is enough.
const LEAST_RESOURCE_LIKENESS: f64 = 0.25;

pub struct ItemPair<'a> {
    pub upstream: &'a InterfaceItem,
    pub hand: &'a InterfaceItem,
    pub evidence: &'static str,
}

pub struct ItemPairing<'a> {
    pub upstream: &'a PassInterface,
    pub hand: &'a PassInterface,
    pub pairs: Vec<ItemPair<'a>>,
}

impl<'a> ItemPairing<'a> {
    pub fn of(upstream: &'a PassInterface, hand: &'a PassInterface) -> Self {
        let mut this = Self {
            upstream,
            hand,
            pairs: Vec::new(),
        };
        let spelling = |item: &InterfaceItem| Words::of(&item.name).without_access().joined();
        this.round("the same name", |_, theirs, ours| {
            (spelling(theirs) == spelling(ours)).then_some(1.0)
        });
        // Each side's name might suggest another axis or sign, and the two must get the same value.
        let fact = |side: &PassInterface, item: &InterfaceItem| {
            let guess = uniforms::by_name(&side.sizes, &side.flow, item.field.as_ref()?)?;
            Some(guess.value.to_string().replace("fov.y", "fov.x"))
        };
        this.round("it is named for the same fact", |_, theirs, ours| {
            fact(hand, ours)
                .filter(|own| Some(own) == fact(upstream, theirs).as_ref())
                .map(|_| 1.0)
        });
        this.round("by its name", |_, theirs, ours| {
            let fact = |item: &InterfaceItem| {
                let (words, mut facts) = (Words::of(&item.name), WORDS.attribute.facts.iter());
                facts.position(|(_, names)| words.has(names))
            };
            let is_alike = ours.class == ItemClass::Attribute
                && fact(ours).is_some()
                && fact(ours) == fact(theirs);
            is_alike.then(|| 1.0 + likeness(&theirs.name, &ours.name))
        });
        // A field that is named for a fact, such as a size, is given that fact and needs no partner.
        let is_fact = |item: &InterfaceItem| {
            (item.field.as_ref())
                .is_some_and(|field| uniforms::by_name(&hand.sizes, &hand.flow, field).is_some())
        };
        this.round("by its name", |_, theirs, ours| {
            let least = if ours.field.is_some() {
                LEAST_FIELD_LIKENESS
            } else {
                LEAST_RESOURCE_LIKENESS
            };
            Some(likeness(&theirs.name, &ours.name))
                .filter(|score| *score >= least && !is_fact(ours))
        });
        this.round("by its use", |_, theirs, ours| {
            let (a, b) = (texture_use(upstream, theirs), texture_use(hand, ours));
            let agreeing = a.iter().zip(b).filter(|(a, b)| **a == *b).count();
            (ours.class.is_resource() || ours.class == ItemClass::Output).then_some(agreeing as f64)
        });
        this.round("each side has one left", |_, _, ours| {
            (ours.class == ItemClass::Sampler).then_some(1.0)
        });
        this.round("it moves the same reads", |this, theirs, ours| {
            let (a, b) = (this.moved_by(upstream, theirs), this.moved_by(hand, ours));
            let is_size = (theirs.field.as_ref()).is_some_and(|field| upstream.sizes.has(field));
            (!a.is_empty() && a == b && !is_size && !is_fact(ours)).then_some(1.0)
        });
        this
    }

    /// Pairs what is left as `proved` does, which has upstream's names and the port's.
    pub fn adopt(&mut self, proved: &[[String; 2]]) {
        self.round("the two are proved the same with it", |_, theirs, ours| {
            proved
                .iter()
                .any(|[a, b]| (a, b) == (&theirs.name, &ours.name))
                .then_some(1.0)
        });
    }

    /// Pairs the textures that are left by the channels that are used of each.
    pub fn adopt_by_channels(&mut self, [upstream, hand]: &[Probe; 2]) {
        self.round("the same channels of it are used", |_, theirs, ours| {
            let used = ours
                .class
                .is_resource()
                .then(|| hand.channels_used(&ours.key))?;
            (!used.is_empty() && used == upstream.channels_used(&theirs.key)).then_some(1.0)
        });
    }

    fn round(
        &mut self,
        evidence: &'static str,
        score: impl Fn(&Self, &InterfaceItem, &InterfaceItem) -> Option<f64>,
    ) {
        let [theirs, ours] =
            [self.upstream, self.hand].map(|side| self.unpaired(side).collect::<Vec<_>>());
        let found = mutual_best(theirs.len(), ours.len(), |a, b| {
            (theirs[a].class == ours[b].class).then(|| score(self, theirs[a], ours[b]))?
        });
        let pairs = found.into_iter().map(|(a, b)| ItemPair {
            upstream: theirs[a],
            hand: ours[b],
            evidence,
        });
        self.pairs.extend(pairs);
    }

    pub fn unpaired(&self, side: &'a PassInterface) -> impl Iterator<Item = &'a InterfaceItem> {
        let is_paired = |item: &InterfaceItem| {
            (self.pairs.iter())
                .any(|pair| std::ptr::eq(pair.upstream, item) || std::ptr::eq(pair.hand, item))
        };
        side.items.iter().filter(move |item| !is_paired(item))
    }

    /// Upstream's name for the resource that the flow of `side` knows by `key`.
    pub fn glsl_name(&self, side: &PassInterface, key: &str) -> Option<&'a str> {
        let own = |pair: &ItemPair<'a>| {
            if std::ptr::eq(side, self.hand) {
                pair.hand
            } else {
                pair.upstream
            }
        };
        let pair = (self.pairs.iter())
            .find(|pair| own(pair).key == key && pair.hand.class.is_resource())?;
        Some(&pair.upstream.name)
    }

    /// The textures whose coordinates have the uniform field `item` in them.
    fn moved_by(&self, side: &PassInterface, item: &InterfaceItem) -> BTreeSet<&'a str> {
        let has_it = |read: &&TextureRead| {
            let mut symbols = read
                .coordinate
                .iter()
                .flat_map(|number| number.polynomial.symbols());
            symbols
                .any(|symbol| matches!(symbol, Symbol::Uniform(field, _) if **field == *item.key))
        };
        let reads = side.flow.reads().filter(has_it);
        reads
            .filter_map(|read| self.glsl_name(side, &read.texture))
            .collect()
    }
}

/// Four traits of a texture: it is in another's coordinates; another is in its own; it is read more than once; it reaches an output.
fn texture_use(side: &PassInterface, item: &InterfaceItem) -> [bool; 4] {
    let (flow, key) = (&side.flow, item.key.as_str());
    let own = flow.textures.get(key);
    let sources = |read: &TextureRead| {
        read.coordinate
            .iter()
            .flat_map(|number| number.sources.clone())
            .collect::<BTreeSet<_>>()
    };
    [
        flow.reads()
            .any(|read| *read.texture != *key && sources(read).contains(key)),
        own.is_some_and(|own| {
            own.reads
                .iter()
                .flat_map(sources)
                .any(|source| *source != *key)
        }),
        own.is_some_and(|own| own.fetches > 1),
        (flow
            .outputs
            .values()
            .chain(flow.textures.values().map(|texture| &texture.written)))
        .flatten()
        .any(|number| number.sources.contains(key)),
    ]
}

/// The share of both sides' items that have a partner by name.
pub fn share_by_name(upstream: &PassInterface, hand: &PassInterface) -> f64 {
    let best = |theirs: &InterfaceItem| {
        let rivals = hand.items.iter().filter(|ours| ours.class == theirs.class);
        rivals
            .map(|ours| likeness(&theirs.name, &ours.name))
            .fold(0.0, f64::max)
    };
    upstream.items.iter().map(best).sum::<f64>()
        / upstream.items.len().max(hand.items.len()).max(1) as f64
}

/// From 0 to 1: the share of core words that two names have in common, with synonyms as one.
pub fn likeness(a: &str, b: &str) -> f64 {
    let is_in = |list: &[String], word: &str| list.iter().any(|known| known == word);
    let words = |name: &str| -> BTreeSet<String> {
        let usual = |word: &str| match roles::by_name(word) {
            _ if is_in(&WORDS.any.earlier, word) => "previous".to_owned(),
            Some(role) if !is_in(&WORDS.role.weak, word) => crate::text::word(role),
            _ => word.trim_end_matches('s').to_owned(),
        };
        Words::of(name)
            .core()
            .without(&WORDS.any.entry)
            .iter()
            .map(usual)
            .collect()
    };
    let (a, b) = (words(a), words(b));
    a.intersection(&b).count() as f64 / a.union(&b).count().max(1) as f64
}

/// Repeatedly pairs a row and a column whose score is the highest left in both. Ties stay unpaired.
pub fn mutual_best(
    rows: usize,
    columns: usize,
    score: impl Fn(usize, usize) -> Option<f64>,
) -> Vec<(usize, usize)> {
    let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)));
    let mut open: Vec<_> = cells
        .filter_map(|(row, column)| Some((row, column, score(row, column)?)))
        .collect();
    let mut pairs = Vec::new();
    while let Some(&(row, column, _)) = open.iter().find(|(row, column, score)| {
        let is_rival =
            |(r, c, other): &(usize, usize, f64)| (r == row) != (c == column) && other >= score;
        !open.iter().any(is_rival)
    }) {
        pairs.push((row, column));
        open.retain(|(r, c, _)| *r != row && *c != column);
    }
    pairs.sort_unstable();
    pairs
}
