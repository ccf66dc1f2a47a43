//! A texture of the port's that holds several of upstream's. Each gets a binding, and a read of the one reads them all.

use itertools::Itertools;
use shaderport_manifest::Text;
use shaderport_plan::interface::Number;
use shaderport_plan::wgsl::Entry;
use shaderport_plan::wgsl::tokens::Tokens;

use super::{Reshaped, filler, free_binding};
use crate::Error;
use crate::job::link::at;

/// The functions that give a whole texel of their first argument.
const READS: [&str; 6] = [
    "textureLoad",
    "textureSample",
    "textureSampleLevel",
    "textureSampleBias",
    "textureSampleGrad",
    "textureSampleBaseClampToEdge",
];

impl Reshaped<'_> {
    /// Each pass is compared alone, so only this holds all passes to the layout that the first gives a packed texture.
    pub(super) fn inherit_channels(&mut self, module: &naga::Module) -> Result<(), Error> {
        let (manifest, pass) = (self.manifest, self.pass);
        let mut reads = Vec::from_iter(pass.read.iter().map(|(key, read)| (key.clone(), read)));
        for merged in manifest.merged_into(pass) {
            let key = |key| Text::from(format!("{}.{key}", merged.name).as_str());
            reads.extend(merged.read.iter().map(|(own, read)| (key(own), read)));
        }
        for (key, read) in &reads {
            let (name, mut globals) = (self.own_name(key), module.global_variables.iter());
            if let Some(letters) = manifest.packing_of(&read.resource)
                && globals.any(|(_, own)| own.name.as_ref() == Some(&name))
            {
                let channels = self.table.channels.entry(key.clone());
                channels.or_insert_with(|| letters.clone());
            }
        }
        let reads = reads.iter().map(|(key, read)| (key, &read.resource));
        let reads = reads.filter(|(key, _)| self.table.channels.contains_key(*key));
        let writes = pass.write.iter().map(|(key, write)| (key, &write.resource));
        for (key, texture) in reads.chain(writes) {
            if let Some(letters) = manifest.packing_of(texture)
                && self.table.channels.get(key) != Some(letters)
            {
                let cause = format!(
                    "another pass packs `{texture}` in `{letters}`, so `channels.{key}` of the pass `{}` must be that too",
                    pass.name
                );
                return Err(Error::in_file(&self.linked.file, cause));
            }
        }
        Ok(())
    }

    pub(super) fn pack_reads(&mut self, entry: &Entry) -> Result<(), Error> {
        let tokens = Tokens::new(&entry.text);
        let (mut edits, mut more, mut binding) = (Vec::new(), String::new(), free_binding(entry));
        let channels = self.table.channels.clone();
        let packed = channels
            .iter()
            .filter(|own| !self.pass.write.contains_key(own.0));
        let packed = packed.into_group_map_by(|own| self.own_name(own.0));
        for (name, parts) in packed.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
            let mut declarations = tokens.declarations().into_iter();
            let Some(declared) = declarations.find(|own| own.keyword == "var" && own.name == name)
            else {
                let cause = format!(
                    "there is no texture `{name}`; `names` must give the one that holds `{}`",
                    parts[0].0
                );
                return Err(self.refuse(entry, cause));
            };
            let ty = declared
                .tokens
                .clone()
                .skip(1)
                .map(|at| tokens.text(at))
                .join(" ");
            let number = match () {
                () if ty.contains("u32") => Number::Uint,
                () if ty.contains("i32") => Number::Sint,
                () => Number::Float,
            };
            // By channel of the port's: the binding that has it, and upstream's channel.
            let mut sources: [Option<(String, usize)>; 4] = Default::default();
            for &(key, letters) in &parts {
                let own = format!("shaderport_part{binding}");
                more += &format!("@group(0) @binding({binding}) var {own} {ty}\n");
                for (theirs, letter) in letters.chars().enumerate() {
                    let ours = "xyzw".find(letter).or("rgba".find(letter));
                    sources[ours.unwrap_or(0)] = Some((own.clone(), theirs));
                }
                self.table
                    .names
                    .insert(key.clone(), Text::from(own.as_str()));
                binding += 1;
            }
            let first = self.own_name(parts[0].0);
            let is_use = |&at: &usize| {
                tokens.text(at) == name && tokens.text(at - 1) != "." && tokens.text(at + 1) != ":"
            };
            let mut end = 0;
            for index in (2..tokens.len()).filter(is_use) {
                let function = tokens.text(index - 2);
                if function == "textureDimensions" && index >= end {
                    edits.push((index..index + 1, first.clone()));
                    continue;
                } else if !READS.contains(&function) || index < end {
                    let cause = format!(
                        "`{name}` has `channels`, so it can only be loaded or sampled by name, and not inside a read of itself"
                    );
                    return Err(at(&self.linked.locate(tokens[index].line as u32), cause));
                }
                end = tokens[index - 1].partner + 1;
                let rest = (index + 1..end).map(|at| tokens.text(at)).join(" ");
                let mut texel =
                    sources
                        .iter()
                        .zip(filler(number))
                        .map(|(source, filler)| match source {
                            Some((own, channel)) => format!("{function}({own} {rest}[{channel}]"),
                            None => filler.to_owned(),
                        });
                edits.push((index - 2..end, format!("vec4({})", texel.join(", "))));
            }
            let listed = parts
                .iter()
                .map(|(key, letters)| format!("`{key}` in `{letters}`"));
            self.note(format!("reads {} of `{name}`", { listed }.join(" and ")));
        }
        edits.sort_by_key(|(range, _)| range.start);
        if edits.windows(2).any(|pair| pair[1].0.start < pair[0].0.end) {
            return Err(self.refuse(
                entry,
                "one texture with `channels` is read inside a read of another",
            ));
        }
        self.edit(entry, &tokens, edits, &more);
        Ok(())
    }
}
