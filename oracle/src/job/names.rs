//! The names of a hand port that are upstream's in another style, and so need no line under `names`.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use itertools::Itertools;
use naga::{Module, TypeInner};
use shaderport_manifest::{Manifest, Pass, Text};

/// A name as it is in any style.
pub(crate) fn letters(name: &str) -> String {
    let letters = name.chars().filter(|c| c.is_alphanumeric());
    String::from_iter(letters.flat_map(char::to_lowercase)).replace("texture", "tex")
}

/// The letters of a name's first two words, of its first three, and so on, short of all.
fn first_words(name: &str) -> impl Iterator<Item = String> {
    let pairs = name.chars().zip(name.char_indices().skip(1));
    let cuts = pairs.filter(|&(before, (_, at))| {
        at.is_alphabetic() && (before == '_' || (before.is_lowercase() && at.is_uppercase()))
    });
    cuts.skip(1).map(|(_, (cut, _))| letters(&name[..cut]))
}

/// For each binding and uniform of `pass` that `module` lacks, the one name there that differs only in case,
/// in underscores, by `tex` for `texture`, or by lacking its last words. Names that the manifest speaks of are left alone.
pub fn implied_names(manifest: &Manifest, pass: &Pass, module: &Module) -> IndexMap<Text, Text> {
    let members = module.types.iter().flat_map(|(_, ty)| match &ty.inner {
        TypeInner::Struct { members, .. } => &members[..],
        _ => &[],
    });
    let fields = members
        .filter(|member| member.binding.is_none())
        .map(|member| &member.name);
    let globals = module
        .global_variables
        .iter()
        .map(|(_, global)| &global.name);
    let declared = globals
        .chain(fields)
        .flatten()
        .unique()
        .into_group_map_by(|name| letters(name));
    let uniforms = pass.uniforms.keys().chain(manifest.uniforms.keys());
    let asked = manifest.questions.iter();
    let asked = asked.filter_map(|own| Some(Text::from(own.key.strip_prefix("uniforms.")?)));
    let asked = Vec::from_iter(asked);
    let bindings = pass.read.keys().chain(pass.write.keys());
    let keys = bindings.chain(uniforms).chain(&asked);
    let keys = keys.unique().into_group_map_by(|key| letters(key));
    let table = manifest.hand_written.passes.get(&pass.name);
    let stated = table
        .into_iter()
        .flat_map(|table| &table.names)
        .flat_map(<[_; 2]>::from);
    let stated = Vec::from_iter(stated.chain(manifest.hand_written.uniforms.keys()));
    let same = keys.iter().filter_map(|(letters, keys)| {
        Some((
            keys.iter().exactly_one().ok()?,
            declared.get(letters)?.iter().exactly_one().ok()?,
        ))
    });
    let resources = manifest.inputs.keys().chain(manifest.buffers.keys());
    let resources = HashSet::<String>::from_iter(resources.map(|name| letters(name)));
    let lacking = keys.iter().filter(|key| !declared.contains_key(key.0));
    let spare =
        (declared.iter()).filter(|own| !keys.contains_key(own.0) && !resources.contains(own.0));
    let spare = HashMap::<_, _>::from_iter(spare.filter(|own| own.1.len() == 1));
    let shortened = lacking.flat_map(|key| key.1).flat_map(|key| {
        let rivals = first_words(key).filter_map(|start| spare.get(&start));
        rivals.map(move |own| (key, &own[0]))
    });
    let shortened = Vec::from_iter(shortened);
    let is_only = |pair: &&(_, _)| {
        let is_rival = |other: &&(_, _)| other.0 == pair.0 || other.1 == pair.1;
        shortened.iter().filter(is_rival).count() == 1
    };
    let implied = same.chain(shortened.iter().filter(is_only).copied());
    let implied = implied.map(|(&key, own)| (key.clone(), Text::from(own.as_str())));
    let is_open =
        |(key, own): &(Text, Text)| key != own && !stated.contains(&key) && !stated.contains(&own);
    implied
        .filter(is_open)
        .sorted_by_key(|(key, _)| key.to_string())
        .collect()
}
