//! Gives the entry point the name that the host asks for.

use super::names::is_reserved;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let (Some(main), Some(name)) = (module.entry, module.entry_name.clone()) else {
        return;
    };
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_word
        && !is_reserved(&name)
        && !naga::keywords::wgsl::BUILTIN_IDENTIFIER_SET.contains(&name)
    {
        module[main].name = name;
    } else {
        problems.push(Problem::unplaced(format!(
            "`{name}` cannot name the entry point: it is no name, or WGSL reserves it"
        )));
    }
}
