//! Turns the entry point's parameters and result into input and output variables.
//!
//! A struct becomes a local that is filled from inputs or copied to outputs, so that rewrites find the names that
//! the author wrote. `lower::signatures` removes those copies.

use super::semantics::{Owner, Slot, Wire};
use super::*;

/// What wiring adds to the entry point.
#[derive(Default)]
struct Interface {
    globals: Vec<Item>,
    prologue: Block,
    /// What precedes each `return`.
    epilogue: Block,
}

impl Checker<'_> {
    pub fn wire(&mut self, main: FunctionId) -> Checked<()> {
        let (mut interface, mut body) = (
            Interface::default(),
            std::mem::take(&mut self.module[main].body),
        );
        let result = self.result_slot(main);
        let holder =
            (result.ty != Type::Void).then(|| self.result_holder(&result, &body, &mut interface));
        let params = std::mem::take(&mut self.module[main].params);
        params
            .into_iter()
            .try_for_each(|param| self.wire_parameter(param, &mut body, &mut interface))?;
        if let Some(holder) = holder {
            self.wire_output(&result, holder, &mut interface)?;
        }
        let Interface {
            globals,
            prologue,
            epilogue,
        } = interface;
        if !body.iter().any(Stmt::is_return) && holder.is_none() {
            body.extend(epilogue.iter().cloned());
        }
        let mut returns = 0;
        each_stmt(&body, &mut |stmt| returns += usize::from(stmt.is_return()));
        let operands: usize = epilogue.iter().filter_map(Stmt::expr).map(Expr::size).sum();
        self.module
            .repeat(returns * operands, result.origin.span)
            .or_else(|problem| self.report(problem))?;
        let holder = holder.map(|holder| self.module.var(holder));
        each_block_mut(&mut body, &mut |block| {
            *block = block
                .drain(..)
                .flat_map(|stmt| leave(stmt, holder.as_ref(), &epilogue))
                .collect()
        });
        prepend(&mut body, prologue);
        (self.module[main].body, self.module[main].result) = (body, Type::Void);
        let place = self.module.place_of(Item::Function(main)).unwrap_or(0);
        let place = attached_start(&self.module.items, place);
        self.module.items.splice(
            place..place,
            globals.into_iter().chain([Item::Note(Note::Blank)]),
        );
        Ok(())
    }

    /// The local struct that every `return` gives, or else a new variable for the result.
    fn result_holder(&mut self, result: &Slot, body: &Block, interface: &mut Interface) -> VarId {
        let mut returned = Vec::new();
        each_stmt(body, &mut |stmt| {
            returned.extend(
                stmt.expr()
                    .filter(|_| stmt.is_return())
                    .map(|value| &value.op),
            )
        });
        let is_returned = |stmt: &Stmt| match stmt.kind {
            StmtKind::Declare(id, _)
                if returned.iter().all(|&op| *op == Op::Var(id))
                    && matches!(result.ty, Type::Struct(_))
                    && self.module[id].ty == result.ty =>
            {
                Some(id)
            }
            _ => None,
        };
        body.iter().find_map(is_returned).unwrap_or_else(|| {
            let holder = self.module.temporary("result", result.ty.clone());
            interface
                .prologue
                .push(StmtKind::Declare(holder, None).into());
            holder
        })
    }

    fn wire_parameter(
        &mut self,
        id: VarId,
        body: &mut Block,
        interface: &mut Interface,
    ) -> Checked<()> {
        let (slot, Class::Parameter(direction)) = (self.parameter_slot(id), self.module[id].class)
        else {
            return Err(Reported);
        };
        if self.wiring(&slot).is_uniform || self.is_resource(&slot.ty) {
            return self.report(Problem::error(
                slot.origin.span,
                "shaderport does not translate `uniform` parameters of an entry point",
            ));
        }
        let (trailing, above): (Vec<Note>, Vec<Note>) = std::mem::take(&mut self.module[id].notes)
            .into_iter()
            .partition(Note::is_trailing);
        interface.globals.extend(above.into_iter().map(Item::Note));
        (self.module[id].class, self.module[id].init) = (Class::Local, None);
        let is_written = any_expr(body, |expr| {
            effects::targets(self.module, expr).any(|target| target.root() == Some(id))
        });
        let value = (direction != Direction::Out)
            .then(|| self.input(&slot, is_written, body, interface))
            .transpose()?;
        match value {
            Some(Expr {
                op: Op::Var(input), ..
            }) if direction == Direction::In && !is_written && self.take_name(input, id) => {
                each_root_mut(body, &mut |root| root.rename(id, input))
            }
            value => interface.prologue.push(Stmt {
                kind: StmtKind::Declare(id, value),
                origin: slot.origin,
            }),
        }
        if matches!(slot.ty, Type::Struct(_)) {
            self.module[id].block = Some(BlockRole::Signature);
        }
        if direction != Direction::In {
            self.wire_output(&slot, id, interface)?;
        }
        interface
            .globals
            .extend(trailing.into_iter().map(Item::Note));
        Ok(())
    }

    /// Lets a global stand for a parameter, unless a rewrite could then not name it.
    fn take_name(&mut self, global: VarId, param: VarId) -> bool {
        let name = self.module[param].name.clone();
        let is_free = self.module[global].name == name && !self.module.globals.contains_key(&name);
        if is_free {
            self.module[global].precise = self.module[param].precise;
            self.module.globals.insert(name, Symbol::Var(global));
        }
        is_free
    }

    fn add_wired(&mut self, slot: &Slot, variable: Variable, interface: &mut Interface) -> VarId {
        let id = self.module.add_var(Variable {
            origin: slot.origin,
            semantic: self.wiring(slot).link(),
            ..variable
        });
        interface.globals.push(Item::Var(id));
        id
    }

    fn missing<T>(&mut self, slot: &Slot, feature: &str) -> Checked<T> {
        self.report(Problem::error(
            slot.origin.span,
            format!("WebGPU has no {feature}"),
        ))
    }

    fn converted(&mut self, slot: &Slot, value: Expr, ty: &Type) -> Checked<Expr> {
        let message = format!("`{}` cannot be `{}`", slot.name, self.show(&slot.ty));
        coerce(value, ty).map_or_else(
            || self.report(Problem::error(slot.origin.span, message)),
            Ok,
        )
    }

    /// The slot's value, made of new inputs. `is_copied` says that a local will have the slot's name.
    fn input(
        &mut self,
        slot: &Slot,
        is_copied: bool,
        body: &Block,
        interface: &mut Interface,
    ) -> Checked<Expr> {
        if let Some(members) = self.members_of(slot) {
            let values = members
                .iter()
                .map(|member| self.input(member, false, body, interface));
            return Ok(Expr::construct(
                slot.ty.clone(),
                values.collect::<Checked<_>>()?,
            ));
        }
        let id = match self.wiring(slot).wire(self.module.stage, Side::Inputs) {
            Wire::Location(varying) => {
                // WGSL passes no `bool` between stages.
                let ty = if slot.ty.scalar() == Some(Scalar::Bool) {
                    slot.ty.with_scalar(Scalar::Uint)
                } else {
                    slot.ty.clone()
                };
                self.add_wired(
                    slot,
                    Variable::new(slot.name.clone(), ty, Class::Input(varying)),
                    interface,
                )
            }
            Wire::Builtin(builtin, ty) => {
                match self.own.inputs.iter().find(|known| known.0 == builtin) {
                    Some(&(_, id)) => id,
                    None => {
                        let mut variable = input_variable(builtin, ty);
                        if variable.ty == slot.ty && !is_copied {
                            (variable.name, variable.invented) = (slot.name.clone(), false);
                        }
                        let id = self.add_wired(slot, variable, interface);
                        self.own.inputs.push((builtin, id));
                        id
                    }
                }
            }
            Wire::Missing(feature) if self.is_read(slot, body) => {
                return self.missing(slot, &feature);
            }
            // A struct that the stages share may have members that only the one before needs.
            _ => return Ok(Expr::zero(slot.ty.clone())),
        };
        self.converted(slot, self.module.var(id), &slot.ty)
    }

    fn is_read(&self, slot: &Slot, body: &Block) -> bool {
        let names_it = |expr: &Expr| match (slot.owner, &expr.op) {
            (Owner::Parameter(param), Op::Var(id)) => param == *id,
            (Owner::Field(owner, index), Op::Member(field)) => {
                index == *field && expr.args[0].ty == Type::Struct(owner)
            }
            _ => false,
        };
        any_expr(body, names_it)
            || effects::called_from(self.module, callees(body))
                .iter()
                .any(|&id| any_expr(&self.module[id].body, names_it))
    }

    /// Wires a local to new outputs. One that is no struct becomes its output, where it can.
    fn wire_output(&mut self, slot: &Slot, local: VarId, interface: &mut Interface) -> Checked<()> {
        let first = interface.epilogue.len();
        self.output(slot, self.module.var(local), interface)?;
        let is_unset =
            |stmt: &Stmt| matches!(stmt.kind, StmtKind::Declare(id, None) if id == local);
        match (
            &slot.ty,
            interface.epilogue[first..]
                .first()
                .and_then(Stmt::expr)
                .map(|copy| &copy.args[..]),
        ) {
            (Type::Struct(_), _) => self.module[local].block = Some(BlockRole::Signature),
            (
                _,
                Some(
                    [
                        Expr {
                            op: Op::Var(output),
                            ..
                        },
                        value,
                    ],
                ),
            ) if value.op == Op::Var(local) && interface.prologue.iter().any(is_unset) => {
                // The local takes the place of the output, so the code need not change.
                let output = *output;
                self.module[local] = Variable {
                    precise: self.module[local].precise,
                    ..self.module[output].clone()
                };
                interface
                    .globals
                    .iter_mut()
                    .filter(|item| **item == Item::Var(output))
                    .for_each(|item| *item = Item::Var(local));
                interface.prologue.retain(|stmt| !is_unset(stmt));
                interface.epilogue.truncate(first);
                self.module
                    .globals
                    .entry(slot.name.clone())
                    .or_insert(Symbol::Var(local));
            }
            _ => {}
        }
        Ok(())
    }

    /// Adds to the epilogue the copies of `value` to new outputs.
    fn output(&mut self, slot: &Slot, mut value: Expr, interface: &mut Interface) -> Checked<()> {
        if let Some(members) = self.members_of(slot) {
            return members.iter().zip(0..).try_for_each(|(member, index)| {
                self.output(member, self.module.member(value.clone(), index), interface)
            });
        }
        let named = |ty: Type, class: Class| Variable::new(slot.name.clone(), ty, class);
        let variable = match self.wiring(slot).wire(self.module.stage, Side::Outputs) {
            Wire::Location(varying) if slot.ty.scalar() == Some(Scalar::Bool) => {
                named(slot.ty.with_scalar(Scalar::Uint), Class::Output(varying))
            }
            Wire::Location(varying) => named(slot.ty.clone(), Class::Output(varying)),
            Wire::Builtin(BuiltinValue::ClipDistances, _) => {
                let distances = self
                    .scalars(value, &(0..0))?
                    .into_iter()
                    .map(|distance| distance.cast(Scalar::Float));
                let distances = Vec::from_iter(distances);
                value =
                    Expr::construct(Type::array(Type::FLOAT, distances.len() as u32), distances);
                named(
                    value.ty.clone(),
                    Side::Outputs.class_of(BuiltinValue::ClipDistances),
                )
            }
            Wire::Builtin(builtin, ty) => named(ty, Side::Outputs.class_of(builtin)),
            Wire::PointSize => Variable {
                predeclared: Some(Predeclared::PointSize),
                ..named(Type::FLOAT, Class::Private)
            },
            Wire::Missing(feature) => return self.missing(slot, &feature),
        };
        let value = self.converted(slot, value, &variable.ty)?;
        let id = self.add_wired(slot, variable, interface);
        interface.epilogue.push(
            Expr {
                origin: slot.origin,
                ..Expr::assign(self.module.var(id), value)
            }
            .into(),
        );
        Ok(())
    }

    /// The variable of a built-in input that an intrinsic or a method reads.
    pub fn builtin_input(&mut self, builtin: BuiltinValue, ty: Type, range: &Tokens) -> Expr {
        let known = self
            .own
            .inputs
            .iter()
            .find(|known| known.0 == builtin)
            .map(|known| known.1);
        let id = known.unwrap_or_else(|| {
            let id = self.module.add_var(Variable {
                origin: self.origin(range),
                ..input_variable(builtin, ty)
            });
            self.add_unplaced(id);
            self.own.inputs.push((builtin, id));
            id
        });
        self.module.var(id)
    }
}

fn input_variable(builtin: BuiltinValue, ty: Type) -> Variable {
    let predeclared = if builtin == BuiltinValue::Position {
        Predeclared::ClipW
    } else {
        Predeclared::Plain
    };
    Variable {
        predeclared: Some(predeclared),
        ..Variable::invented(builtin.wgsl(), ty, Side::Inputs.class_of(builtin))
    }
}

fn callees(body: &Block) -> Vec<FunctionId> {
    let mut found = Vec::new();
    each_expr(body, &mut |expr| {
        if let Op::Call(id) = expr.op {
            found.push(id);
        }
    });
    found
}

/// The statement, or if it is a `return`, the stores of the outputs and a `return` with no value.
fn leave(stmt: Stmt, holder: Option<&Expr>, epilogue: &Block) -> Block {
    let StmtKind::Return(value) = stmt.kind else {
        return vec![stmt];
    };
    let origin = stmt.origin;
    let stored = holder
        .zip(value)
        .filter(|(holder, value)| holder.op != value.op);
    let store = stored.map(|(holder, value)| {
        Stmt::from(Expr {
            origin,
            ..Expr::assign(holder.clone(), value)
        })
    });
    let leave = Stmt {
        kind: StmtKind::Return(None),
        origin,
    };
    store
        .into_iter()
        .chain(epilogue.iter().cloned())
        .chain([leave])
        .collect()
}
