//! What the functions that an entry point calls refer to, whether or not that code can run.
//! A pipeline needs all of it bound, and nothing else.

use std::collections::{BTreeSet, HashSet};

use naga::{Block, Expression, Function, Handle, Module, Statement, TypeInner};

#[derive(Default)]
pub struct Reach {
    /// The WGSL names of resources.
    pub globals: BTreeSet<String>,
    /// The WGSL names of the members of blocks.
    pub fields: BTreeSet<String>,
}

impl Reach {
    pub fn of(module: &Module) -> Self {
        let (mut this, mut seen) = (Self::default(), HashSet::new());
        let mut pending: Vec<&Function> =
            (module.entry_points.iter().map(|entry| &entry.function)).collect();
        while let Some(function) = pending.pop() {
            this.note(module, function);
            each_call(&function.body, &mut |callee| {
                if seen.insert(callee) {
                    pending.push(&module.functions[callee]);
                }
            });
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

fn each_call(block: &Block, visit: &mut impl FnMut(Handle<Function>)) {
    for statement in block {
        match statement {
            Statement::Call { function, .. } => visit(*function),
            Statement::Block(inner) => each_call(inner, visit),
            Statement::If {
                accept: first,
                reject: second,
                ..
            }
            | Statement::Loop {
                body: first,
                continuing: second,
                ..
            } => {
                each_call(first, visit);
                each_call(second, visit);
            }
            Statement::Switch { cases, .. } => {
                cases.iter().for_each(|case| each_call(&case.body, visit));
            }
            _ => {}
        }
    }
}
