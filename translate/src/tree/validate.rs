//! Checks the contract of the tree. Tests run it after each lowering, so that a fault names the one that made it.

use super::*;
use rustc_hash::FxHashSet;

/// Recognises the expressions that an earlier lowering has removed.
pub(crate) type Removed = fn(&Expr) -> bool;

type Validated = Result<(), String>;

pub(crate) fn validate(module: &Module, removed: &[Removed]) -> Validated {
    let mut validator = Validator {
        module,
        removed,
        functions: module.function_ids().into_iter().collect(),
        visible: module.global_ids().into_iter().collect(),
        locals: Vec::new(),
        result: &Type::Void,
        exits: JumpTargets::default(),
    };
    for item in &module.items {
        let (name, checked) = match *item {
            Item::Var(id) => (&module[id].name, validator.global(id)),
            Item::Function(id) => (&module[id].name, validator.function(id)),
            Item::Struct(_) | Item::Note(_) => continue,
        };
        checked.map_err(|fault| format!("in `{name}`, {fault}"))?;
    }
    Ok(())
}

/// The jumps that have somewhere to go.
#[derive(Clone, Copy, Default)]
struct JumpTargets {
    breaks: bool,
    continues: bool,
}

struct Validator<'a> {
    module: &'a Module,
    removed: &'a [Removed],
    functions: FxHashSet<FunctionId>,
    visible: FxHashSet<VarId>,
    /// The visible locals, in the order declared.
    locals: Vec<VarId>,
    result: &'a Type,
    exits: JumpTargets,
}

fn demand(holds: bool, fault: impl FnOnce() -> String) -> Validated {
    if holds { Ok(()) } else { Err(fault()) }
}

/// A use of a texture keeps the type that GLSL gave it, whatever its variable has become.
fn agree(a: &Type, b: &Type) -> bool {
    a == b || (a.innermost().is_opaque() && b.innermost().is_opaque())
}

impl<'a> Validator<'a> {
    fn global(&mut self, id: VarId) -> Validated {
        let variable = &self.module[id];
        demand(variable.global, || "a local is among the items".into())?;
        let mut init = variable.init.iter();
        self.scoped(|validator| init.try_for_each(|init| validator.typed(init, &variable.ty)))
    }

    fn function(&mut self, id: FunctionId) -> Validated {
        let function = &self.module[id];
        self.result = &function.result;
        self.scoped(|validator| {
            function
                .params
                .iter()
                .try_for_each(|&param| validator.declare(param))?;
            validator.statements(&function.body)
        })
    }

    fn scoped(&mut self, inside: impl FnOnce(&mut Self) -> Validated) -> Validated {
        let (outer, exits) = (self.locals.len(), self.exits);
        let checked = inside(self);
        for id in self.locals.drain(outer..) {
            self.visible.remove(&id);
        }
        self.exits = exits;
        checked
    }

    fn declare(&mut self, id: VarId) -> Validated {
        let variable = &self.module[id];
        // A case that falls through gets a copy of the next, with the same locals.
        if self.visible.insert(id) {
            self.locals.push(id);
        }
        demand(!variable.global, || {
            format!("the global `{}` is declared as a local", variable.name)
        })
    }

    fn statements(&mut self, block: &[Stmt]) -> Validated {
        block.iter().try_for_each(|stmt| self.statement(stmt))
    }

    fn block(&mut self, block: &[Stmt]) -> Validated {
        self.scoped(|validator| validator.statements(block))
    }

    fn statement(&mut self, stmt: &Stmt) -> Validated {
        match &stmt.kind {
            StmtKind::Note(_) | StmtKind::Discard | StmtKind::Demote => Ok(()),
            StmtKind::Declare(id, init) => {
                let ty = &self.module[*id].ty;
                init.iter()
                    .try_for_each(|init| self.scoped(|validator| validator.typed(init, ty)))?;
                self.declare(*id)
            }
            StmtKind::Expr(expr) => self.scoped(|validator| validator.expr(expr)),
            StmtKind::Block(block) => self.block(block),
            StmtKind::If(condition, then, otherwise) => {
                self.scoped(|validator| validator.typed(condition, &Type::BOOL))?;
                self.block(then)?;
                self.block(otherwise)
            }
            StmtKind::Loop(repeat) => self.scoped(|validator| validator.repeat(repeat)),
            StmtKind::Switch(selector, cases) => self.scoped(|validator| {
                validator.expr(selector)?;
                validator.exits.breaks = true;
                cases.iter().try_for_each(|case| {
                    let mut labels = case.labels.iter().flatten();
                    labels.try_for_each(|label| validator.typed(label, &selector.ty))?;
                    validator.statements(&case.body)
                })
            }),
            StmtKind::Break => demand(self.exits.breaks, || {
                "a `break` has nothing to leave".into()
            }),
            StmtKind::Continue => {
                demand(self.exits.continues, || "a `continue` has no loop".into())
            }
            StmtKind::Return(Some(value)) => {
                self.scoped(|validator| validator.typed(value, validator.result))
            }
            StmtKind::Return(None) => demand(*self.result == Type::Void, || {
                "a `return` has no value".into()
            }),
        }
    }

    fn repeat(&mut self, repeat: &Loop) -> Validated {
        self.statements(&repeat.init)?;
        self.scoped(|validator| {
            validator.exits = JumpTargets {
                breaks: true,
                continues: true,
            };
            validator.statements(&repeat.body)
        })?;
        // Once lowered, a do-while's step computes its condition.
        self.statements(&repeat.step)?;
        repeat
            .condition
            .iter()
            .try_for_each(|condition| self.typed(condition, &Type::BOOL))
    }

    fn typed(&mut self, expr: &Expr, ty: &Type) -> Validated {
        self.expr(expr)?;
        demand(agree(&expr.ty, ty), || {
            let (found, wanted) = (self.describe(expr), ty.spelling(self.module));
            format!("{found} stands for a `{wanted}`")
        })
    }

    fn describe(&self, expr: &Expr) -> String {
        let types = self.module.spellings(&types_of(&expr.args));
        let op = match expr.op {
            Op::Var(id) => format!("`{}`", self.module[id].name),
            ref op => format!("{op:?}"),
        };
        format!("{op}({types}) of type `{}`", expr.ty.spelling(self.module))
    }

    fn expr(&mut self, expr: &Expr) -> Validated {
        for (index, arg) in expr.args.iter().enumerate() {
            match (&expr.op, index) {
                (Op::Bind(id), 0) => {
                    self.typed(arg, &self.module[*id].ty)?;
                    self.declare(*id)?;
                }
                (Op::Ternary | Op::Binary(Binary::And | Binary::Or), 1..) => {
                    self.scoped(|validator| validator.expr(arg))?
                }
                _ => self.expr(arg)?,
            }
        }
        let fault = match expr.op {
            _ if self.removed.iter().any(|is_removed| is_removed(expr)) => "should be gone by now",
            Op::Var(id) if !self.visible.contains(&id) => "is not in scope",
            Op::Call(id) if !self.functions.contains(&id) => "calls a function that is not printed",
            _ if expr.ty == Type::Error || !self.is_well_typed(expr) => "has the wrong types",
            _ => return Ok(()),
        };
        Err(format!("{} {fault}", self.describe(expr)))
    }

    /// A node whose value is not used may have kept its type, although its operands now have none.
    fn is_well_typed(&self, expr: &Expr) -> bool {
        let (module, ty) = (self.module, &expr.ty);
        let yields = |operand: &Expr| operand.ty == *ty || operand.ty == Type::Void;
        match (&expr.op, &expr.args[..]) {
            (Op::Literal(number, _), []) => {
                matches!(*ty, Type::Scalar(scalar) if std::mem::discriminant(&number.to(scalar)) == std::mem::discriminant(number))
            }
            (Op::Var(id), []) => agree(ty, &module[*id].ty),
            (Op::Unary(_), [operand]) => operand.ty == *ty && ty.scalar().is_some(),
            (Op::Binary(op), [left, right]) => takes(*op, &left.ty, &right.ty, ty),
            (Op::Ternary, [condition, yes, no]) => {
                condition.ty == Type::BOOL && yields(yes) && yields(no)
            }
            (Op::Assign(op), [target, value]) => {
                is_place(target)
                    && op.map_or(target.ty == value.ty, |op| {
                        takes(op, &target.ty, &value.ty, &target.ty)
                    })
            }
            (Op::Step { .. }, [target]) => is_place(target) && target.ty == *ty,
            (Op::Comma, parts) => parts.last().is_none_or(yields),
            (Op::Bind(_), [_, body]) => yields(body),
            (Op::Index, [base, index]) => {
                let element = base.ty.element();
                matches!(index.ty, Type::INT | Type::UINT)
                    && element.is_some_and(|own| agree(&own.0, ty))
            }
            (Op::Member(field), [base]) => {
                matches!(base.ty, Type::Struct(id) if module[id].fields.get(*field as usize).is_some_and(|field| agree(&field.ty, ty)))
            }
            (Op::Swizzle(swizzle), [base]) => {
                let chosen = swizzle.components();
                matches!(base.ty, Type::Vector(scalar, width) if chosen.iter().all(|&at| at < width) && *ty == Type::of_width(scalar, chosen.len() as u8))
            }
            (Op::Convert, [operand]) => operand.ty.scalar().and(ty.scalar()).is_some(),
            (Op::NamedLength(_), []) => *ty == Type::INT,
            (Op::Length, [array]) => matches!(array.ty, Type::Array(..)),
            (Op::AddressOf, [place]) => is_place(place) && place.ty == *ty,
            (Op::Call(id), args) => {
                let passes = |(&param, arg): (&VarId, &Expr)| {
                    agree(&module[param].ty, &arg.ty)
                        || module[param].class != Class::Parameter(Direction::In)
                };
                let params = &module[*id].params;
                module[*id].result == *ty
                    && params.len() == args.len()
                    && params.iter().zip(args).all(passes)
            }
            (Op::Texture(call), args) => call.roles.len() == args.len() && args[0].ty.is_opaque(),
            (Op::Construct | Op::Builtin(_) | Op::Native { .. }, args) => {
                args.iter().all(|arg| arg.ty != Type::Void)
            }
            _ => false,
        }
    }
}

fn is_place(expr: &Expr) -> bool {
    match expr.op {
        Op::Var(_) => true,
        Op::Bind(_) | Op::Comma => expr.args.last().is_some_and(is_place),
        _ => expr.is_access() && is_place(&expr.args[0]),
    }
}

/// Whether the operator gives `result` from these operands, in GLSL or in WGSL.
fn takes(op: Binary, left: &Type, right: &Type, result: &Type) -> bool {
    match op {
        Binary::And | Binary::Or | Binary::Xor => [left, right, result] == [&Type::BOOL; 3],
        _ if op.is_shift() => left.is_integer() && right.is_integer() && left == result,
        _ if op.is_comparison() => left == right && result.scalar() == Some(Scalar::Bool),
        _ => {
            let operand = |ty: &Type| Expr::zero(ty.clone());
            left.scalar().is_some()
                && left.scalar() == right.scalar()
                && Expr::binary(op, operand(left), operand(right)).ty == *result
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the validator says once `damage` has changed the body of `main`.
    fn fault(removed: &[Removed], damage: impl FnOnce(&mut Block)) -> String {
        let text = "out float y; void main() { float x = 1.0; y = x > 0.0 ? x : 2.0; }";
        let mut module = crate::front::checked(text);
        assert_eq!(validate(&module, &[]), Ok(()));
        let main = module.entry.unwrap();
        damage(&mut module[main].body);
        validate(&module, removed).unwrap_err()
    }

    #[test]
    fn names_each_kind_of_damage() {
        let says = |fault: String, words: &str| assert!(fault.contains(words), "{fault}");
        says(
            fault(&[], |body| body.swap(0, 1)),
            "`x`() of type `float` is not in scope",
        );
        says(
            fault(&[], |body| body.push(StmtKind::Break.into())),
            "nothing to leave",
        );
        says(
            fault(&[], |body| *body[0].expr_mut().unwrap() = Expr::int(1)),
            "stands for a `float`",
        );
        says(
            fault(&[], |body| body[1].expr_mut().unwrap().args.reverse()),
            "wrong types",
        );
        says(
            fault(&[|expr| expr.op == Op::Ternary], |_| {}),
            "should be gone",
        );
    }
}
