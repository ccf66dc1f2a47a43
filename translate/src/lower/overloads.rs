//! In a library, names each overload by its parameter types alone, so that two translations agree whatever each keeps.
//!
//! A function that has the name of one of WGSL's own counts as an overload, since it would hide that from the host's code.

use crate::tree::*;
use crate::wgsl::{identifier_of, type_name};

pub(super) fn run(module: &mut Module) {
    if !module.is_library {
        return;
    }
    for id in module.function_ids() {
        let Function { name, params, .. } = &module[id];
        let is_overloaded = matches!(module.globals.get(name), Some(Symbol::Functions(all)) if all.len() > 1)
            || naga::keywords::wgsl::BUILTIN_IDENTIFIER_SET.contains(name);
        if is_overloaded && !params.is_empty() {
            // An array goes by its size, not by the constant that spells it.
            let types = params.iter().map(|&param| {
                identifier_of(&type_name(module, &module[param].ty.with_plain_lengths()))
            });
            let new: SmolStr = types
                .fold(name.to_string(), |name, ty| format!("{name}_{ty}"))
                .into();
            let old = std::mem::replace(&mut module[id].name, new.clone());
            module.renames.push((old, new));
        }
    }
}
