//! Which of a hand port's entry points is which of upstream's passes.

use std::collections::HashSet;

use shaderport_manifest::Pass;
use shaderport_translate::Stage;

use super::entries::{self, EntryPoint};
use super::pairing::{self, likeness};
use super::side::PassInterface;
use crate::project::port::Translated;

/// Against 1 for an entry point's name. Authors rename passes more freely than the textures and fields in them.
const BINDINGS_WEIGHT: f64 = 2.0;
/// More than the 2 that equal names of file and entry point give, so a vertex entry point in the same file always wins.
const SAME_FILE_WEIGHT: f64 = 4.0;

/// Less than the likeness of one word in a name, so that it only decides between equals.
const SAME_STAGE_WEIGHT: f64 = 0.1;
/// For the pass's place in the frame as a number in the file's name, as in `blur_pass2`. It tells apart files that are nearly the same.
const SAME_NUMBER_WEIGHT: f64 = 0.5;
/// For each word that the two paths have in common.
const PATH_WORD_WEIGHT: f64 = 0.5;
/// Where all else is equal, a file's first entry point is its usual one.
const FIRST_IN_FILE_WEIGHT: f64 = 0.01;

/// For each pass, the entry point that is more like it than any other that is left.
pub fn choose<'a>(
    passes: &[Pass],
    translated: &[Translated],
    upstreams: &[PassInterface],
    entries: &'a [EntryPoint],
) -> Vec<Option<&'a EntryPoint>> {
    let hands: Vec<PassInterface> = entries
        .iter()
        .map(|entry| PassInterface::of_hand(entry, None))
        .collect();
    let words = Vec::from_iter(
        translated
            .iter()
            .map(|pass| entries::words(&pass.shader.wgsl)),
    );
    let score = |pass: usize, entry: usize| {
        let (name, own) = (&passes[pass].name, &entries[entry]);
        let by_name = likeness(name, &own.name).max(likeness(name, own.stem()));
        let (stage, by_bindings) = (
            upstreams[pass].stage,
            pairing::share_by_name(&upstreams[pass], &hands[entry]),
        );
        let by_code = words[pass].intersection(&own.words).count() as f64
            / words[pass].union(&own.words).count() as f64;
        // A folder may hold the ports of many effects, each with a pass of this name.
        let by_path = passes[pass]
            .files()
            .map(|file| shared_words(file, &own.file));
        let mut numbers = own.stem().split(|c: char| !c.is_ascii_digit());
        let is_numbered = numbers.any(|number| number.parse() == Ok(pass + 1));
        let is_first = entry == 0 || entries[entry - 1].file != own.file;
        let score = by_name
            + PATH_WORD_WEIGHT * by_path.max().unwrap_or(0) as f64
            + SAME_NUMBER_WEIGHT * f64::from(is_numbered)
            + FIRST_IN_FILE_WEIGHT * f64::from(is_first)
            + by_code
            + BINDINGS_WEIGHT * by_bindings
            + SAME_STAGE_WEIGHT * f64::from(stage == own.stage);
        (own.stage != Stage::Vertex).then_some(score)
    };
    let mut chosen = vec![None; passes.len()];
    for (pass, entry) in pairing::mutual_best(passes.len(), entries.len(), score) {
        chosen[pass] = Some(&entries[entry]);
    }
    chosen
}

fn shared_words(a: &str, b: &str) -> usize {
    let words = |path: &str| {
        let stem = path.rsplit_once('.').map_or(path, |parts| parts.0);
        let words = stem.split(|c: char| !c.is_alphanumeric());
        HashSet::<_>::from_iter(words.map(str::to_lowercase))
    };
    words(a).intersection(&words(b)).count()
}

/// One shader may serve several passes.
pub fn share<'a>(
    passes: &[Pass],
    upstreams: &[PassInterface],
    entries: &'a [EntryPoint],
    chosen: &mut [Option<&'a EntryPoint>],
) {
    for pass in 0..passes.len() {
        let is_twin = |other: &usize| {
            passes[*other].files().eq(passes[pass].files())
                && passes[*other].defines == passes[pass].defines
        };
        let mut of_stage = entries
            .iter()
            .filter(|entry| entry.stage == upstreams[pass].stage);
        let only = of_stage.next().filter(|_| of_stage.next().is_none());
        let shared = (0..passes.len())
            .filter(is_twin)
            .find_map(|other| chosen[other]);
        chosen[pass] = chosen[pass].or(shared).or(only);
    }
}

/// The vertex entry point beside a fragment one, or else the one that is named most like it.
pub fn vertex_entry<'a>(
    entry: &EntryPoint,
    pass: &Translated,
    entries: &'a [EntryPoint],
) -> Option<&'a EntryPoint> {
    let nearness = |vertex: &&EntryPoint| {
        let by_name = likeness(&vertex.name, &entry.name) + likeness(vertex.stem(), entry.stem());
        let is_beside = vertex.file == entry.file
            && vertex
                .conditions
                .iter()
                .all(|own| entry.conditions.contains(own));
        f64::from(is_beside) * SAME_FILE_WEIGHT + by_name
    };
    let vertices: Vec<&EntryPoint> = (entries.iter())
        .filter(|vertex| vertex.stage == Stage::Vertex && entry.stage == Stage::Fragment)
        .collect();
    let nearest = vertices
        .iter()
        .copied()
        .max_by(|a, b| nearness(a).total_cmp(&nearness(b)))?;
    // The oracle lends a triangle to a port that has none for this pass.
    (pass.vertex.is_some()
        || nearness(&nearest) > 0.0
        || (vertices.len() == 1 && !nearest.has_attributes()))
    .then_some(nearest)
}
