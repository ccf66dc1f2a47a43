//! Turns GLSL's input and output variables into the entry point's parameters and result.
//!
//! A built-in input becomes a parameter of its own. The rest become fields of two structs.

mod fields;
mod structs;

use super::support::{flow, items};

use crate::Feature;
use crate::diagnostic::Problem;
use crate::tree::*;
use rustc_hash::FxHashSet;

/// The feature that a built-in needs, with its name in messages and its WGSL directive.
fn requirement(builtin: BuiltinValue) -> Option<(Feature, &'static str, Option<&'static str>)> {
    use BuiltinValue::*;
    Some(match builtin {
        ClipDistances => (
            Feature::ClipDistances,
            "clip distances",
            Some("enable clip_distances;"),
        ),
        PrimitiveIndex => (
            Feature::PrimitiveIndex,
            "primitive index",
            Some("enable primitive_index;"),
        ),
        Barycentric => (Feature::Barycentrics, "barycentric coordinates", None),
        ViewIndex => (Feature::Multiview, "multiview", None),
        SubgroupSize | SubgroupInvocationId | SubgroupId | NumSubgroups => {
            (Feature::Subgroups, "subgroup operations", None)
        }
        _ => return None,
    })
}

struct Entry<'a> {
    module: &'a mut Module,
    problems: &'a mut Vec<Problem>,
    /// The globals that a function other than `main` uses.
    used_elsewhere: FxHashSet<VarId>,
    params: Vec<VarId>,
    prologue: Block,
    /// What precedes each `return`.
    epilogue: Block,
}

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let Some(main) = module.entry else { return };
    let mut used_elsewhere = FxHashSet::default();
    module.each_expr(|holder, expr| match expr.op {
        Op::Var(id) if holder != Some(main) && module[id].global => drop(used_elsewhere.insert(id)),
        _ => {}
    });
    let mut entry = Entry {
        module,
        problems,
        used_elsewhere,
        params: Vec::new(),
        prologue: Block::new(),
        epilogue: Block::new(),
    };
    entry.inputs();
    entry.builtin_inputs();
    let result = entry.outputs();
    let Entry {
        module,
        problems,
        params,
        prologue,
        mut epilogue,
        ..
    } = entry;

    let mut body = std::mem::take(&mut module[main].body);
    if let Some(out) = result {
        epilogue.push(StmtKind::Return(Some(module.var(out))).into());
        if !flow::always_returns(&body) {
            body.push(StmtKind::Return(None).into());
        }
        let mut returns = 0;
        each_stmt(&body, &mut |stmt| returns += usize::from(stmt.is_return()));
        let operands: usize = epilogue.iter().filter_map(Stmt::expr).map(Expr::size).sum();
        if let Err(problem) = module.repeat(returns * operands, module[main].origin.span) {
            return problems.push(problem);
        }
        each_block_mut(&mut body, &mut |block| {
            for stmt in std::mem::take(block) {
                match stmt.kind {
                    StmtKind::Return(None) => block.extend_from_slice(&epilogue),
                    _ => block.push(stmt),
                }
            }
        });
        module[main].result = module[out].ty.clone();
    }
    prepend(&mut body, prologue);
    (module[main].body, module[main].params) = (body, params);
}

impl Entry<'_> {
    fn permit(&mut self, builtin: BuiltinValue, origin: Origin) {
        if let Some((feature, what, directive)) = requirement(builtin) {
            self.problems
                .extend(self.module.require(feature, origin.span, what));
            self.module.directives.extend(directive);
        }
    }

    /// Keeps a variable as an ordinary one: global if it has to be, else local to `main`. Gives its item.
    fn keep(&mut self, id: VarId, global: bool, value: Option<Expr>) -> Option<Item> {
        (self.module[id].global, self.module[id].class) =
            (global, if global { Class::Private } else { Class::Local });
        let kind = if global {
            value.map(|value| StmtKind::assign(self.module.var(id), value))
        } else {
            Some(StmtKind::Declare(id, value))
        };
        self.prologue.extend(kind.map(Stmt::from));
        global.then_some(Item::Var(id))
    }

    fn builtin_inputs(&mut self) {
        let mut local = FxHashSet::default();
        for id in self.module.global_ids() {
            let (ty, wiring) = (
                self.module[id].ty.clone(),
                Side::Inputs.wiring(&self.module[id]),
            );
            let Some(builtin) = wiring.and_then(|varying| varying.builtin) else {
                continue;
            };
            self.permit(builtin, self.module[id].origin);
            let (given, global) = (wgsl_type(&ty), self.used_elsewhere.contains(&id));
            let param = match given == ty && !global {
                true => id,
                false => self.module.temporary(builtin.wgsl(), given),
            };
            let variable = &mut self.module[param];
            (variable.class, variable.global, variable.varying) =
                (Class::Parameter(Direction::In), false, wiring);
            self.params.push(param);
            // WGSL trusts the parameter to be the same across the workgroup, but not a copy of it.
            if global
                && matches!(
                    builtin,
                    BuiltinValue::WorkgroupId | BuiltinValue::NumWorkgroups
                )
                && let Some(main) = self.module.entry
            {
                each_root_mut(&mut self.module[main].body, &mut |root| {
                    root.rename(id, param)
                });
            }
            if param != id {
                let scalar = ty.innermost().scalar().unwrap_or(Scalar::Int);
                let mut value = self.module.var(param).cast(scalar);
                if value.ty != ty {
                    value = Expr::construct(ty, vec![value]);
                }
                self.keep(id, global, Some(value));
            }
            local.extend((!global).then_some(id));
        }
        items::remove_globals(self.module, |id| local.contains(&id));
    }
}

/// The type that WGSL gives a built-in which the author knows as a `ty`.
fn wgsl_type(ty: &Type) -> Type {
    match ty.innermost() {
        Type::Scalar(Scalar::Int) => Type::UINT,
        _ => ty.clone(),
    }
}
