//! A pass of upstream's that the port does in two.

use std::collections::HashSet;

use shaderport_manifest::{Format, Pass, UNCONFIRMED};
use shaderport_translate::Stage;
use toml_edit::Table;

use super::entries::{self, EntryPoint};
use super::pairing::likeness;
use super::probe::Probe;
use super::side::{InterfaceItem, ItemClass, PassInterface};
use crate::import::draft::document::Annotated;
use crate::project::port::Translated;

pub struct Split<'a> {
    pub pass: usize,
    pub first: &'a EntryPoint,
    /// The last one's name for the texture between the two.
    pub between: String,
}

fn is_texture(item: &&InterfaceItem) -> bool {
    matches!(item.class, ItemClass::Texture(..))
}

pub fn is_result(item: &InterfaceItem) -> bool {
    matches!(item.class, ItemClass::Output | ItemClass::WrittenImage(..))
}

/// Where the port has one shader more than upstream. `chosen` gets the later of the two.
pub fn find<'a>(
    translated: &[Translated],
    upstreams: &[PassInterface],
    chosen: &mut [Option<&'a EntryPoint>],
    entries: &'a [EntryPoint],
) -> Option<Split<'a>> {
    let is_chosen =
        |entry: &EntryPoint| chosen.iter().flatten().any(|own| std::ptr::eq(*own, entry));
    let spare = entries
        .iter()
        .filter(|own| own.stage != Stage::Vertex && !is_chosen(own));
    let [spare] = Vec::from_iter(spare)[..] else {
        return None;
    };
    let (split, last) = (0..chosen.len()).find_map(|pass| {
        let mut numbers = HashSet::from_iter(entries::numbers(&translated[pass].shader.wgsl));
        // Any shader has these.
        numbers.retain(|&bits| ![0.0, 1.0].contains(&f32::from_bits(bits)));
        let orders = [[chosen[pass]?, spare], [spare, chosen[pass]?]];
        orders.into_iter().find_map(|pair @ [first, last]| {
            let between = between(&upstreams[pass], &numbers, pair)?;
            Some((
                Split {
                    pass,
                    first,
                    between,
                },
                last,
            ))
        })
    })?;
    chosen[split.pass] = Some(last);
    Some(split)
}

/// The one texture that `last` reads and upstream does not. `first` must store to its name, or else each
/// must have some of upstream's `numbers` that the other lacks.
fn between(
    upstream: &PassInterface,
    numbers: &HashSet<u32>,
    pair: [&EntryPoint; 2],
) -> Option<String> {
    let [first, last] = pair.map(|entry| PassInterface::of_hand(entry, None));
    let is_upstreams = |item: &InterfaceItem| {
        let mut theirs = upstream.items.iter().filter(is_texture);
        theirs.any(|own| likeness(&own.name, &item.name) > 0.0)
    };
    let own = last
        .items
        .iter()
        .filter(is_texture)
        .filter(|item| !is_upstreams(item));
    let [between] = Vec::from_iter(own)[..] else {
        return None;
    };
    let result = first.items.iter().find(|item| is_result(item));
    let is_named = result.is_some_and(|own| likeness(&own.name, &between.name) >= 0.5);
    let [ours, others] = pair.map(|entry| {
        let own = Probe::of(&entry.module).map(|probe| probe.constants());
        &own.unwrap_or_default() & numbers
    });
    let share_work = !ours.is_subset(&others) && !others.is_subset(&ours);
    (is_named || share_work).then(|| between.name.clone())
}

impl Split<'_> {
    /// The name of the pass that only the port has.
    pub fn name(&self, whole: &Pass) -> String {
        format!("{}-first", whole.name)
    }

    pub fn write(&self, table: &mut Table, whole: &Pass, hand: &PassInterface) {
        let evidence = format!(
            "{UNCONFIRMED} the port has a shader more, and its other one reads `{}`",
            self.between
        );
        table.guess("part-of", whole.name.as_str(), &evidence);
        let image = hand
            .items
            .iter()
            .find(|own| matches!(own.class, ItemClass::WrittenImage(..)));
        let declared = image.and_then(|own| Probe::of(&self.first.module)?.format(&own.key));
        let evidence = match declared {
            Some(_) => "its image's".into(),
            None => format!("{UNCONFIRMED} a fragment shader does not say"),
        };
        let format = declared.unwrap_or(Format::Rgba16Float).to_string();
        table
            .dotted("writes")
            .guess(&self.between, format, &evidence);
        if let Some(image) = image.filter(|own| own.name != self.between) {
            table.dotted("names").set(&self.between, &image.name);
        }
    }
}
