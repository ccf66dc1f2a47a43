//! A buffer that the port updates in place, where upstream reads one and writes another.
//!
//! The port's is taken for the one that upstream writes. An invocation copies an element there from the
//! other when it first comes to it. So one that reads a neighbour's element spoils it, as the real race can.

use shaderport_manifest::Text;
use shaderport_plan::wgsl::Entry;
use shaderport_plan::wgsl::tokens::Tokens;

use super::{Reshaped, free_binding};
use crate::Error;
use crate::job::link::at;

/// Each access is compared with every other.
const MAX_ACCESSES: usize = 64;

impl Reshaped<'_> {
    pub(super) fn split_buffer(
        &mut self,
        entry: &Entry,
        written: &Text,
        read: &Text,
    ) -> Result<(), Error> {
        let (tokens, name) = (Tokens::new(&entry.text), self.own_name(written));
        let declared = tokens
            .declarations()
            .into_iter()
            .find(|own| own.keyword == "var" && own.name == name);
        let Some(declared) = declared else {
            return Err(self.refuse(
                entry,
                format!("there is no buffer `{name}`, which `in-place` speaks of"),
            ));
        };
        let (before, mut edits, mut arrays) =
            (format!("shaderport_before_{name}"), Vec::new(), Vec::new());
        let is_use = |&at: &usize| {
            tokens.text(at) == name
                && at != declared.tokens.start
                && tokens.text(at - 1) != "."
                && tokens.text(at + 1) != ":"
        };
        for index in (1..tokens.len()).filter(is_use) {
            let open = index + if tokens.text(index + 1) == "." { 3 } else { 1 };
            if tokens.text(index.wrapping_sub(3)) == "arrayLength" {
                continue;
            } else if tokens.text(open) != "[" || arrays.len() == MAX_ACCESSES {
                let cause = format!(
                    "a buffer that is updated in place can be compared only through its elements, in up to {MAX_ACCESSES} places"
                );
                return Err(at(&self.linked.locate(tokens[index].line as u32), cause));
            }
            let close = tokens[open].partner;
            edits.extend([
                (open..open + 1, format!("[{before}{}(u32(", arrays.len())),
                (close..close + 1, "))]".into()),
            ]);
            arrays.push(String::from_iter(
                (index + 1..open).map(|at| tokens.text(at)),
            ));
        }
        let ty = Vec::from_iter(declared.tokens.skip(1).map(|at| tokens.text(at))).join(" ");
        let mut more = format!(
            "@group(0) @binding({}) var<storage> {before} {ty}\n",
            free_binding(entry)
        );
        for (order, array) in arrays.iter().enumerate() {
            let rivals = (0..arrays.len()).filter(|&other| arrays[other] == *array);
            let is_copied = Vec::from_iter(
                rivals.map(|other| format!("({before}{other}_has & ({before}{other}_at == at))")),
            );
            more += &format!(
                "var<private> {before}{order}_has: bool;
                var<private> {before}{order}_at: u32;
                fn {before}{order}(at: u32) -> u32 {{
                    if !({}) {{ {name}{array}[at] = {before}{array}[at]; }}
                    {before}{order}_has = true;
                    {before}{order}_at = at;
                    return at;
                }}\n",
                is_copied.join(" | ")
            );
        }
        self.table
            .names
            .insert(read.clone(), before.as_str().into());
        self.edit(entry, &tokens, edits, &more);
        self.note(format!(
            "updates `{name}` in place, which starts as upstream's `{read}`"
        ));
        Ok(())
    }
}
