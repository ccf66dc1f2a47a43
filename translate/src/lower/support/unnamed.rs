//! Finds the globals and structs that no printed code names.

use super::items;
use crate::source::FileId;
use crate::tree::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Removes those of included and large files, with their comments, and the macros' constants and built-in variables of any file.
///
/// What a host can bind, feed or set stays, unless a compute shader shares its file with other entry points. The
/// stages of a draw keep their resources until those are numbered, so that they agree when they are translated apart.
pub fn remove(module: &mut Module) {
    let is_trimmed = module.is_trimmed;
    let shares_file = module.entry_points.len() > 1 && module.stage == crate::Stage::Compute;
    let is_included = |origin: Origin| origin.span.file != FileId(0);
    let mut named = Named::new(module);
    for item in &module.items {
        match *item {
            Item::Var(id) => {
                let variable = &module[id];
                let is_internal = matches!(
                    variable.class,
                    Class::Constant | Class::Private | Class::Shared
                ) && !variable
                    .init
                    .as_ref()
                    .is_some_and(crate::tree::share::may_write);
                let is_offered = module.is_library && !is_included(variable.origin);
                let is_optional = (variable.from_macro && !is_offered)
                    || variable.predeclared.is_some()
                    || (shares_file && variable.class.is_resource())
                    || (is_internal && (module.is_trimmed || is_included(variable.origin)));
                named.pending.extend((!is_optional).then_some(id));
            }
            Item::Struct(id) if !module.is_trimmed && !is_included(module[id].origin) => {
                named.ty(&Type::Struct(id))
            }
            Item::Function(id) => named.function(&module[id]),
            _ => {}
        }
    }
    (module.workgroup_size.iter().flatten()).for_each(|size| named.expr(size));
    named.follow();
    let Named { vars, structs, .. } = named;
    for included in [true, false] {
        items::remove(module, !included, |module, item| match *item {
            // A built-in variable is placed where it is first used, and has no comments.
            Item::Var(id) if !vars[id.0 as usize] => {
                included
                    == ((is_trimmed || is_included(module[id].origin))
                        && module[id].predeclared.is_none())
            }
            Item::Struct(id) => !structs[id.0 as usize],
            _ => false,
        });
    }
}

/// Those of the structs that no other printed item needs.
pub fn unneeded(module: &Module, mut structs: FxHashSet<StructId>) -> FxHashSet<StructId> {
    let mut named = Named::new(module);
    for item in &module.items {
        match *item {
            Item::Var(id) => named.pending.push(id),
            Item::Struct(id) if !structs.contains(&id) => named.ty(&Type::Struct(id)),
            Item::Function(id) => named.function(&module[id]),
            _ => {}
        }
    }
    named.follow();
    structs.retain(|id| !named.structs[id.0 as usize]);
    structs
}

/// Prints the copies that hold structs in memory. A copy takes the place, the name and the comments of a struct that
/// nothing needs any more, and otherwise stands above it. Each pair is a struct and a copy.
pub fn declare_copies(module: &mut Module, pairs: &[(StructId, StructId)]) {
    if pairs.is_empty() {
        return;
    }
    let unneeded = unneeded(module, pairs.iter().map(|pair| pair.0).collect());
    let mut copies: FxHashMap<StructId, Vec<StructId>> = FxHashMap::default();
    for &(id, copy) in pairs {
        copies.entry(id).or_default().push(copy);
    }
    for mut item in std::mem::take(&mut module.items) {
        if let Item::Struct(id) = &mut item
            && let Some(mut own) = copies.remove(id)
        {
            if unneeded.contains(id) {
                *id = own.remove(0);
            }
            for copy in own {
                let Struct {
                    name,
                    fields,
                    closing,
                    ..
                } = &mut module[copy];
                (*name, *closing) = (format!("{name}_stored").into(), Vec::new());
                fields.iter_mut().for_each(|field| field.notes.clear());
                let place = attached_start(&module.items, module.items.len());
                module.items.insert(place, Item::Struct(copy));
            }
        }
        module.items.push(item);
    }
}

struct Named<'a> {
    module: &'a Module,
    vars: Vec<bool>,
    structs: Vec<bool>,
    pending: Vec<VarId>,
}

impl<'a> Named<'a> {
    fn new(module: &'a Module) -> Self {
        Named {
            module,
            vars: vec![false; module.vars.len()],
            structs: vec![false; module.structs.len()],
            pending: Vec::new(),
        }
    }

    /// Adds what the pending variables name.
    fn follow(&mut self) {
        let module = self.module;
        while let Some(id) = self.pending.pop() {
            if !std::mem::replace(&mut self.vars[id.0 as usize], true) {
                self.ty(&module[id].ty);
                module[id].init.iter().for_each(|init| self.expr(init));
            }
        }
    }

    fn ty(&mut self, ty: &Type) {
        match ty {
            Type::Array(element, length) => {
                self.pending.extend(length.name);
                self.ty(element);
            }
            Type::Struct(id) if !std::mem::replace(&mut self.structs[id.0 as usize], true) => {
                let fields = &self.module[*id].fields;
                fields.iter().for_each(|field| self.ty(&field.ty));
            }
            _ => {}
        }
    }

    fn expr(&mut self, root: &Expr) {
        root.walk(&mut |expr| {
            self.pending.extend(expr.as_var());
            self.ty(&expr.ty);
        });
    }

    fn function(&mut self, function: &Function) {
        self.pending.extend(&function.params);
        self.ty(&function.result);
        each_stmt(&function.body, &mut |stmt| {
            (stmt.expr().into_iter().chain(stmt.labels())).for_each(|root| self.expr(root));
        });
        self.pending.extend(locals_of(&function.body));
    }
}
