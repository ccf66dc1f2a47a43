//! Gives a pass that was ported in another shape the shape of upstream's, so that one way to compare serves all.
//!
//! The port's code stays on its lines. Its entry point becomes a plain function, and a new one
//! after the last line calls it.

mod outputs;
mod reads;
mod stage;
mod triangle;

use std::ops::Range;

use naga::ShaderStage;
use shaderport_ir::code::{Modelled, Shader};
use shaderport_ir::front;
use shaderport_manifest::{DEPTH_OUTPUT, Format, HandWrittenPass, Manifest, Pass, Text};
use shaderport_plan::interface::Number;
use shaderport_plan::wgsl::Entry;
use shaderport_plan::wgsl::tokens::{Declaration, Tokens};

use super::link::{Linked, at};
use super::names::implied_names;
use crate::Error;

/// The entry point that stands for one of the other stage.
pub(super) const ENTRY: &str = "shaderport_main";
/// For a binding of upstream's that the port lacks.
const NO_NAME: &str = "shaderport_none";
/// A uniform that reshaping may add, for the size of the target.
pub(crate) const TARGET_SIZE: &str = "shaderport_size";

/// The main file of one pass.
pub(super) struct Reshaped<'a> {
    manifest: &'a Manifest,
    pass: &'a Pass,
    pub table: HandWrittenPass,
    pub linked: Linked,
    /// For the verdict.
    pub changes: Vec<String>,
}

fn scalar(number: Number) -> &'static str {
    match number {
        Number::Float => "f32",
        Number::Sint => "i32",
        Number::Uint => "u32",
    }
}

/// For channels that hold nothing known. Every format holds these, and upstream will not give them.
fn filler(number: Number) -> [&'static str; 4] {
    match number {
        Number::Float => ["0.887", "0.161", "0.643", "0.333"],
        _ => ["113", "41", "87", "1"],
    }
}

fn compile(entry: &Entry) -> Modelled<Shader> {
    front::wgsl::compile(&front::wgsl::Source {
        text: &entry.text,
        module: &entry.module,
        entry: entry.point(),
        overrides: &|_| None,
    })
}

/// The lowest binding of group 0 that is past all of `entry`'s.
fn free_binding(entry: &Entry) -> u32 {
    let places = entry
        .module
        .global_variables
        .iter()
        .filter_map(|(_, global)| global.binding);
    places
        .filter(|at| at.group == 0)
        .map(|at| at.binding.saturating_add(1))
        .max()
        .unwrap_or(0)
}

impl<'a> Reshaped<'a> {
    /// `vertex` is the file of its vertex shader, if that is another.
    pub fn new(
        manifest: &'a Manifest,
        pass: &'a Pass,
        table: HandWrittenPass,
        linked: Linked,
        vertex: Option<&Linked>,
    ) -> Result<Self, Error> {
        let mut own = Self {
            manifest,
            pass,
            table,
            linked,
            changes: Vec::new(),
        };
        if manifest.hand_written.is_empty() || pass.library.is_some() {
            return Ok(own);
        }
        own.name_merged_reads();
        if let Some(whole) = manifest.whole_of(pass) {
            own.widen_images();
            own.note(format!("is split from `{whole}`, and is compared through what that writes, with no rounding to 16 bits between them"));
        }
        let [stage, other] = match pass.compute {
            Some(_) => [ShaderStage::Compute, ShaderStage::Fragment],
            None => [ShaderStage::Fragment, ShaderStage::Compute],
        };
        let parsed = own.linked.parsed()?;
        own.table
            .names
            .extend(implied_names(manifest, pass, &parsed.module));
        let is_asked = |point: &&naga::EntryPoint| {
            own.table
                .entry
                .as_ref()
                .is_none_or(|name| **name == *point.name)
        };
        let has_stage = parsed
            .module
            .entry_points
            .iter()
            .filter(is_asked)
            .any(|point| point.stage == stage);
        if !has_stage && let Ok(entry) = own.entry(other) {
            match other {
                ShaderStage::Compute => own.draw_in_place_of(&entry)?,
                _ => own.dispatch_in_place_of(&entry, vertex)?,
            }
        }
        own.inherit_channels(&parsed.module)?;
        let packs = |key: &Text| pass.write.contains_key(key);
        if own.table.channels.keys().any(packs) && stage == ShaderStage::Fragment {
            own.unpack_outputs(&own.entry(stage)?)?;
        }
        if !own.table.channels.keys().all(packs) {
            own.pack_reads(&own.entry(stage)?)?;
        }
        for (written, read) in own.table.in_place.clone() {
            let name = own.own_name(&written);
            own.note(format!(
                "updates `{name}` in place, so `{written}` starts as `{read}` on both sides"
            ));
            // The port's one buffer may have the name of either.
            own.table.names.insert(read, NO_NAME.into());
        }
        if own.linked.text != *parsed.text {
            own.linked.parsed()?;
        }
        Ok(own)
    }

    /// A stand-in that is never compared, for a pass whose work a later one does.
    pub fn of_merged(manifest: &'a Manifest, pass: &'a Pass) -> Self {
        let mut own = Self {
            manifest,
            pass,
            table: HandWrittenPass::default(),
            linked: Linked::default(),
            changes: Vec::new(),
        };
        let mut members = String::new();
        for (location, (key, format)) in (0..).zip(own.targets()) {
            members += &format!(
                "@location({location}) at{location}: vec4<{}>,",
                scalar(Number::of(format))
            );
            own.table.locations.insert(key.clone(), location);
        }
        let text = match pass.compute {
            Some(_) => "@compute @workgroup_size(64) fn main() {}".to_owned(),
            None => format!(
                "struct Out {{ {members} }}
                @fragment fn main() -> Out {{ return Out(); }}
                @vertex fn corner() -> @builtin(position) vec4f {{ return vec4f(); }}"
            ),
        };
        own.linked = Linked::plain(&format!("({})", pass.name), &text);
        own.linked.anchor = Some(own.linked.locate(1));
        own.note(format!(
            "is part of `{}`, and is compared through what that writes",
            manifest.merger_of(pass).unwrap_or(&pass.name)
        ));
        own
    }

    /// A binding of a merged pass has its own name in the port, unless `names` gives another for `PASS.BINDING`.
    fn name_merged_reads(&mut self) {
        for merged in self.manifest.merged_into(self.pass) {
            for key in merged.read.keys() {
                let whole = format!("{}.{key}", merged.name);
                self.table
                    .names
                    .entry(whole.as_str().into())
                    .or_insert(key.clone());
            }
        }
    }

    /// Gives the storage images that a part writes the formats that `parts` has given their textures.
    fn widen_images(&mut self) {
        let names = Vec::from_iter(self.pass.write.keys().map(|key| self.own_name(key)));
        let tokens = Tokens::new(&self.linked.text);
        let images = tokens.declarations().into_iter();
        let images =
            images.filter(|own| own.keyword == "var" && names.iter().any(|it| it == own.name));
        let types = images.map(|own| tokens.bytes(&(own.tokens.start + 1..own.tokens.end)));
        for bytes in Vec::from_iter(types) {
            let wide = self.linked.text[bytes.clone()].replace("16float", "32float");
            self.linked.text.replace_range(bytes, &wide);
        }
    }

    fn note(&mut self, change: String) {
        self.changes
            .push(format!("the port's pass `{}` {change}", self.pass.name));
    }

    fn entry(&self, stage: ShaderStage) -> Result<Entry, Error> {
        let file = &self.linked.file;
        Entry::new(
            file,
            self.linked.parsed()?,
            stage,
            self.table.entry.as_deref(),
        )
        .map_err(|cause| Error::in_file(file, cause))
    }

    /// Each key under `write` that is a colour texture's, with its format.
    fn targets(&self) -> Vec<(&'a Text, Format)> {
        let writes = self
            .pass
            .write
            .iter()
            .filter(|(key, _)| key.as_str() != DEPTH_OUTPUT);
        let textures = &self.manifest.textures;
        writes
            .filter_map(|(key, write)| Some((key, textures.get(&write.resource)?.format())))
            .collect()
    }

    /// The port's name for one of upstream's.
    fn own_name(&self, key: &Text) -> String {
        self.table.names.get(key).unwrap_or(key).to_string()
    }

    /// An error at the entry point.
    fn refuse(&self, entry: &Entry, cause: impl std::fmt::Display) -> Error {
        let tokens = Tokens::new(&entry.text);
        let own = declaration(entry, &tokens);
        at(
            &self
                .linked
                .locate(own.map_or(1, |own| tokens[own.tokens.start].line as u32)),
            cause,
        )
    }

    /// Replaces each range of `tokens`, which do not overlap, and adds `more` after the last line.
    fn edit(
        &mut self,
        entry: &Entry,
        tokens: &Tokens<'_>,
        mut edits: Vec<(Range<usize>, String)>,
        more: &str,
    ) {
        self.linked = std::mem::take(&mut self.linked).traced();
        let own = declaration(entry, tokens);
        self.linked.anchor =
            own.map(|own| self.linked.locate(tokens[own.tokens.start].line as u32));
        edits.sort_by_key(|(range, _)| range.start);
        let (mut text, mut copied) = (String::new(), 0);
        for (range, with) in edits {
            let bytes = tokens.bytes(&range);
            let lines = entry.text[bytes.clone()].matches('\n');
            text.extend(
                [&entry.text[copied..bytes.start], " ", &with]
                    .into_iter()
                    .chain(lines),
            );
            copied = bytes.end;
        }
        self.linked.text = text + &entry.text[copied..] + "\n" + more;
    }

    /// The edits that make the entry point a plain function, and its parameters as they were.
    fn demote(
        &mut self,
        entry: &Entry,
        tokens: &Tokens<'_>,
    ) -> (Vec<(Range<usize>, String)>, String) {
        let own = declaration(entry, tokens);
        let own = own.expect("naga has found it");
        let (open, body) = (own.tokens.start + 1, tokens[own.tokens.end - 1].partner);
        let (mut edits, mut index) = (Vec::new(), own.start);
        while index < body {
            let past = tokens.past_attributes(index);
            edits.extend((past > index).then(|| (index..past, String::new())));
            index = past.max(index + 1);
        }
        self.table.entry = Some(ENTRY.into());
        let parameters = (open + 1..tokens[open].partner).map(|at| tokens.text(at));
        (edits, Vec::from_iter(parameters).join(" "))
    }
}

/// The arguments for `entry` as a plain function. `value` gives that of each binding, by its type.
fn arguments(
    entry: &Entry,
    value: &dyn Fn(&naga::Binding, &naga::TypeInner) -> Option<String>,
) -> Option<String> {
    let types = &entry.module.types;
    let of = |binding: &Option<naga::Binding>, ty| value(binding.as_ref()?, &types[ty].inner);
    let all =
        entry
            .point()
            .function
            .arguments
            .iter()
            .map(|argument| match &types[argument.ty].inner {
                naga::TypeInner::Struct { members, .. } => {
                    let members: Option<Vec<_>> = members
                        .iter()
                        .map(|member| of(&member.binding, member.ty))
                        .collect();
                    Some(format!(
                        "{}({})",
                        types[argument.ty].name.as_ref()?,
                        members?.join(", ")
                    ))
                }
                _ => of(&argument.binding, argument.ty),
            });
    Some(all.collect::<Option<Vec<_>>>()?.join(", "))
}

fn declaration<'t>(entry: &Entry, tokens: &Tokens<'t>) -> Option<Declaration<'t>> {
    let mut all = tokens.declarations().into_iter();
    all.find(|own| own.name == entry.name)
}
