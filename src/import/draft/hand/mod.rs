//! Drafts the `[wgsl]` table, which says how a port written by hand differs from the generated one.

mod choice;
mod conventions;
mod entries;
mod pairing;
mod probe;
mod shape;
mod side;
mod split;

use std::path::Path;

use indexmap::IndexMap;
use itertools::Itertools;
use shaderport_manifest::{Pass, Text};
use shaderport_oracle::{Folder, Outcome, implied_names};
use toml_edit::{DocumentMut, Table};

use super::document::{Annotated, ask, inline};
use super::uniforms;
use crate::error::{Result, Warning};
use crate::import::flow;
use crate::import::upstream::paths::file_name;
use crate::project::file_names;
use crate::project::port::{Port, Translated};
use choice::{choose, share, vertex_entry};
use conventions::{Conventions, PairedPass};
use entries::EntryPoint;
use pairing::{ItemPairing, likeness};
use probe::Probe;
use side::{ItemClass, PassInterface};

/// The text to append to the manifest of `port`, for the WGSL in `dir`.
pub fn table(port: &Port, dir: &Path, warnings: &mut Vec<Warning>) -> Result<String> {
    let mut draft = DocumentMut::new();
    file_names(dir)?;
    match port.manifest.library() {
        Some((pass, _)) => write_library(draft.section("wgsl"), pass, dir),
        None => write_passes(draft.section("wgsl"), port, dir, warnings)?,
    }
    Ok(format!(
        "\n# How the WGSL that `verify --wgsl` judges differs from the generated files.\n{draft}"
    ))
}

/// `verify` pairs the functions, so only the file is to be found.
fn write_library(wgsl: &mut Table, pass: &Pass, dir: &Path) {
    let files = Folder::new(dir, &[]).files();
    let score = |_, file: usize| {
        Some(likeness(
            &pass.name,
            file_name(&files[file]).split('.').next()?,
        ))
    };
    let table = wgsl.section("pass").section(&pass.name);
    match pairing::mutual_best(1, files.len(), score).first() {
        Some(&(_, file)) => table.set("file", &files[file]),
        None => table.set("file", ask("Which file holds the library?")),
    }
}

fn write_passes(
    wgsl: &mut Table,
    port: &Port,
    dir: &Path,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    // A rewrite may be what makes upstream translate at all.
    let translated = port
        .translate(&[])
        .or_else(|_| port.translate(&port.rewrites()?))?;
    let (manifest, modules) = (
        &port.manifest,
        translated.iter().flat_map(Translated::modules),
    );
    let shared = manifest.upstream.defines.iter();
    let reader = entries::Reader {
        dir,
        folder: Folder::new(dir, &[]),
        defines: shared
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect(),
        numbers: modules
            .flat_map(|module| entries::numbers(&module.wgsl))
            .collect(),
    };
    let entries = reader.entry_points(warnings)?;
    let mut upstreams: Vec<PassInterface> =
        translated.iter().map(PassInterface::of_upstream).collect();
    let mut chosen = choose(&manifest.passes, &translated, &upstreams, &entries);
    let mergers = shape::merge(manifest, &mut upstreams, &mut chosen, &entries);
    share(&manifest.passes, &upstreams, &entries, &mut chosen);
    let split = split::find(&translated, &upstreams, &mut chosen, &entries);
    if shape::is_widened(&translated, chosen.iter().flatten().copied()) {
        wgsl.guess(
            "widened",
            true,
            "upstream has 16-bit floats, and the port has none",
        );
    }
    let files = Vec::from_iter(chosen.iter().flatten().map(|entry| &entry.file));
    let shared = files
        .iter()
        .all_equal_value()
        .ok()
        .filter(|_| files.len() > 1);
    shared.inspect(|file| wgsl.set("file", file));
    let hands = Vec::from_iter((0..chosen.len()).map(|index| {
        let (entry, pass) = (chosen[index]?, &translated[index]);
        let vertex = vertex_entry(entry, pass, &entries);
        let mut hand = PassInterface::of_hand(entry, vertex).in_stage(pass.stage);
        if let Some(split) = split.as_ref().filter(|own| own.pass == index) {
            hand.items.retain(|item| item.name != split.between);
        }
        Some((vertex, hand))
    }));
    let mut packed = Vec::new();
    let (mut upside_down, mut paired) = (Vec::new(), Vec::new());
    let mut conventions = Conventions::default();
    for (index, pass) in manifest.passes.iter().enumerate() {
        let (table, stage) = (
            wgsl.section("pass").section(&pass.name),
            translated[index].stage,
        );
        if let Some(merger) = mergers[index] {
            let evidence = "the port has no shader for it, and only that pass reads what it writes";
            table.guess(
                "merged-into",
                manifest.passes[merger].name.as_str(),
                evidence,
            );
            continue;
        }
        let Some((entry, (vertex, hand))) = chosen[index].zip(hands[index].as_ref()) else {
            let question = format!(
                "Which file holds the pass `{}`? If it has several {stage} entry points, give `entry` too.",
                pass.name
            );
            table.set("file", ask(&question));
            continue;
        };
        let vertex = *vertex;
        if shared.is_none()
            && ["wgsl", "wesl"]
                .iter()
                .all(|ending| entry.file != format!("{}.{ending}", pass.name))
        {
            table.set("file", &entry.file);
        }
        write_entries(table, entry, vertex);
        shape::write_dispatch(table, manifest, pass, &translated[index], entry);
        let mut pairing = ItemPairing::of(&upstreams[index], hand);
        if pairing.unpaired(hand).any(|item| item.class.is_resource()) {
            pairing.adopt(&proved_pairs(port, pass, dir, entry));
        }
        let theirs = Probe::of(&flow::parse(&translated[index].shader));
        let probes = theirs.zip(Probe::of(&entry.module)).map(<[_; 2]>::from);
        probes.iter().for_each(|own| pairing.adopt_by_channels(own));
        shape::write_in_place(table, pass, &mut pairing);
        shape::pair_packed_reads(pass, &packed, &mut pairing);
        packed.extend(shape::write_channels(
            table,
            pass,
            &translated[index],
            entry,
            &mut pairing,
        ));
        write_names(
            table,
            &pairing,
            &implied_names(manifest, pass, &entry.module),
        );
        let is_flipped =
            vertex.is_some_and(|vertex| shape::write_clip(table, pass, &translated[index], vertex));
        shape::note_rows(
            &mut conventions,
            manifest,
            pass,
            is_flipped,
            &mut upside_down,
        );
        write_uniforms(wgsl, &pairing);
        let is_split = split.as_ref().is_some_and(|own| own.pass == index);
        paired.push(PairedPass {
            pass,
            pairing,
            // The last part does not show what the first does with a texture.
            probes: probes.filter(|_| !is_split),
        });
    }
    if let Some(split) = &split {
        let (whole, theirs) = (&manifest.passes[split.pass], &translated[split.pass]);
        let vertex = vertex_entry(split.first, theirs, &entries);
        let mut hand = PassInterface::of_hand(split.first, vertex);
        let table = wgsl.section("pass").section(&split.name(whole));
        table.set("file", &split.first.file);
        write_entries(table, split.first, vertex);
        split.write(table, whole, &hand);
        hand.items.retain(|item| !split::is_result(item));
        let pairing = ItemPairing::of(&upstreams[split.pass], &hand);
        write_names(
            table,
            &pairing,
            &implied_names(manifest, whole, &split.first.module),
        );
        write_uniforms(wgsl, &pairing);
    }
    conventions.find(manifest, &paired);
    conventions.write(wgsl, manifest);
    // A header with nothing under it still says that the port has an interface of its own.
    if let Some(first) = manifest.passes.first().filter(|_| !has_values(wgsl)) {
        wgsl.section("pass")
            .section(&first.name)
            .set_implicit(false);
    }
    Ok(())
}

fn has_values(table: &Table) -> bool {
    (table.iter()).any(|(_, item)| item.as_table().is_none_or(has_values))
}

/// Upstream's name and the port's for each resource, if some way to pair them is proved.
fn proved_pairs(port: &Port, pass: &Pass, dir: &Path, entry: &EntryPoint) -> Vec<[String; 2]> {
    let mut pair = crate::judge::library::by_hand::pair(port, pass, dir, &entry.file);
    let conditions = entry
        .conditions
        .iter()
        .map(|name| (name.clone(), "true".to_owned()));
    pair.port_defines = Some(pair.defines.iter().cloned().chain(conditions).collect());
    pair.entry_point = Some(entry.name.clone());
    let proof = shaderport_oracle::prove(&pair)
        .ok()
        .filter(|proof| proof.outcome() == Outcome::Passed);
    proof.map_or(Vec::new(), |proof| proof.pairs)
}

/// What the defaults would find is left out.
fn write_entries(table: &mut Table, entry: &EntryPoint, vertex: Option<&EntryPoint>) {
    if !entry.is_only {
        table.set("entry", &entry.name);
    }
    if !entry.conditions.is_empty() {
        let defines = inline(entry.conditions.iter().map(|name| (name.as_str(), true)));
        table.guess(
            "defines",
            defines,
            "the entry point needs these, or others like them",
        );
    }
    let Some(vertex) = vertex else {
        return;
    };
    if vertex.file != entry.file {
        table.set("vertex-file", &vertex.file);
    }
    if !vertex.is_only || (vertex.file == entry.file && vertex.conditions != entry.conditions) {
        table.set("vertex-entry", &vertex.name);
    }
}

fn write_names(table: &mut Table, pairing: &ItemPairing, implied: &IndexMap<Text, Text>) {
    for pair in &pairing.pairs {
        let key = pair.upstream.manifest_key();
        match (pair.upstream.class, pair.hand.location) {
            (ItemClass::Output | ItemClass::WrittenImage(..), Some(location))
                if pair.upstream.location != Some(location) =>
            {
                table.dotted("locations").guess(
                    &pair.upstream.name,
                    i64::from(location),
                    pair.evidence,
                );
            }
            (ItemClass::Output, Some(_)) => {}
            _ if pair.upstream.name == pair.hand.name => {}
            _ if implied
                .get(key.as_str())
                .is_some_and(|own| **own == *pair.hand.name) => {}
            _ => table
                .dotted("names")
                .guess(&key, &pair.hand.name, pair.evidence),
        }
    }
    for item in pairing
        .unpaired(pairing.upstream)
        .filter(|item| item.class.is_resource())
    {
        let left = pairing
            .unpaired(pairing.hand)
            .filter(|other| other.class == item.class);
        let left: Vec<&str> = left.map(|other| other.name.as_str()).collect();
        if !left.is_empty() {
            let question = format!(
                "Which of `{}` is upstream's `{}`? Delete this line if none is.",
                left.join("`, `"),
                item.name
            );
            table
                .dotted("names")
                .set(&item.manifest_key(), ask(&question));
        }
    }
}

/// The fields that upstream lacks.
fn write_uniforms(wgsl: &mut Table, pairing: &ItemPairing) {
    for item in pairing.unpaired(pairing.hand) {
        let Some(field) = &item.field else {
            continue;
        };
        let uniforms = wgsl.section("uniforms");
        match uniforms::by_name(&pairing.hand.sizes, &pairing.hand.flow, field) {
            Some(guess) => uniforms.guess(&item.name, guess.value, &guess.evidence),
            None => uniforms.set(&item.name, ask(&format!(
                "What does the host put in `{}`? Give an expression over frame facts, or pair it with upstream's field under `names`.",
                item.name
            ))),
        }
    }
}
