//! What the functions that an entry point calls refer to, whether or not that code can run.
//! A pipeline needs all of it bound, and nothing else.

use std::collections::BTreeSet;

use naga::compact::{KeepUnused, compact};
use naga::{Expression, Function, Module, TypeInner};

#[derive(Default)]
pub struct Reach {
    /// The WGSL names of resources.
    pub globals: BTreeSet<String>,
    /// The WGSL names of the members of blocks.
    pub fields: BTreeSet<String>,
}

impl Reach {
    pub fn of(module: &Module) -> Self {
        let (mut this, mut module) = (Self::default(), module.clone());
        compact(&mut module, KeepUnused::No);
        let called = module.functions.iter().map(|(_, function)| function);
        for function in called.chain(module.entry_points.iter().map(|entry| &entry.function)) {
            this.note(&module, function);
        }
        this
    }

    fn note(&mut self, module: &Module, function: &Function) {
        let global = |handle| match function.expressions[handle] {
            Expression::GlobalVariable(global) => Some(&module.global_variables[global]),
            _ => None,
        };
        for (handle, expression) in function.expressions.iter() {
            self.globals
                .extend(global(handle).and_then(|global| global.name.clone()));
            if let Expression::AccessIndex { base, index } = *expression
                && let Some(block) = global(base)
                && let TypeInner::Struct { members, .. } = &module.types[block.ty].inner
            {
                self.fields.extend(members[index as usize].name.clone());
            }
        }
    }
}
