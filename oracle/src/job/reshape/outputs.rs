//! Targets that the port packs into one.

use naga::TypeInner;
use shaderport_manifest::HandWrittenPass;
use shaderport_plan::interface::Varying;
use shaderport_plan::wgsl::Entry;
use shaderport_plan::wgsl::tokens::Tokens;

use super::{Reshaped, scalar};
use crate::Error;

/// An output of a fragment shader.
pub(super) struct Output {
    pub varying: Varying,
    /// Its part of `shaderport_out`, which holds what the shader has returned.
    pub value: String,
}

/// Those that have a location.
pub(super) fn results(entry: &Entry, table: &HandWrittenPass) -> Vec<Output> {
    let result = entry.point().function.result.as_ref();
    let is_struct = result
        .is_some_and(|own| matches!(entry.module.types[own.ty].inner, TypeInner::Struct { .. }));
    let output = |varying: Varying| {
        let member = varying
            .names
            .last()
            .filter(|_| is_struct)
            .map(|name| format!(".{name}"));
        Output {
            value: format!("shaderport_out{}", member.unwrap_or_default()),
            varying,
        }
    };
    entry
        .varyings(&entry.outputs(), table)
        .into_iter()
        .map(output)
        .collect()
}

impl Reshaped<'_> {
    /// Gives each of upstream's outputs a location of its own.
    pub(super) fn unpack_outputs(&mut self, entry: &Entry) -> Result<(), Error> {
        let (tokens, outputs) = (Tokens::new(&entry.text), results(entry, &self.table));
        let (mut members, mut values) = (String::new(), Vec::new());
        for (location, (key, _)) in (0..).zip(self.targets()) {
            let channels = self.table.channels.get(key);
            let named = outputs
                .iter()
                .find(|own| own.varying.names.iter().any(|name| **name == **key));
            let output = match self.table.locations.get(key) {
                Some(&own) => outputs.iter().find(|output| output.varying.location == own),
                None => named.or(outputs.first().filter(|_| channels.is_some())),
            };
            let Some(Output { varying, value }) = output else {
                return Err(self.refuse(
                    entry,
                    format!("`locations` must say which of its outputs holds `{key}`"),
                ));
            };
            let ty = match channels.map_or(varying.components, |letters| letters.len()) {
                1 => scalar(varying.number).to_owned(),
                components => format!("vec{components}<{}>", scalar(varying.number)),
            };
            members += &format!("@location({location}) at{location}: {ty},");
            values.push(channels.map_or(value.clone(), |letters| format!("{value}.{letters}")));
            self.table.locations.insert(key.clone(), location);
        }
        if entry.outputs().len() > outputs.len() {
            return Err(self.refuse(
                entry,
                "a shader with `channels` cannot have a built-in output",
            ));
        }
        let (edits, parameters) = self.demote(entry, &tokens);
        let given = entry
            .point()
            .function
            .arguments
            .iter()
            .filter_map(|own| own.name.as_deref());
        let more = format!(
            "struct ShaderportUnpacked {{ {members} }}
            @fragment fn shaderport_unpack({parameters}) -> ShaderportUnpacked {{
                let shaderport_out = {}({});
                return ShaderportUnpacked({});
            }}\n",
            entry.name,
            Vec::from_iter(given).join(", "),
            values.join(", ")
        );
        self.table.entry = Some("shaderport_unpack".into());
        self.edit(entry, &tokens, edits, &more);
        let packed = self
            .table
            .channels
            .iter()
            .filter(|own| self.pass.write.contains_key(own.0))
            .map(|(key, letters)| format!("`{key}` in `{letters}`"));
        self.note(format!(
            "packs its targets, with {}",
            Vec::from_iter(packed).join(" and ")
        ));
        Ok(())
    }
}
