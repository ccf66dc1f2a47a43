//! Turns GLSL's input and output variables into the entry point's parameters and result.
//!
//! Inputs become fields of `in`, outputs fields of `out`. Both are local to `main` unless another
//! function uses them. A matrix, array or struct gets one field for each location, and stays a
//! variable that is copied only when the code uses it whole.

use super::support::{flow, items};

use crate::diagnostic::Problem;
use crate::tree::*;
use crate::{Feature, Stage, limits};
use rustc_hash::{FxHashMap, FxHashSet};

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

/// The struct of one side, and the variables that have become its fields.
struct Interface {
    id: StructId,
    /// `in` or `out`.
    holder: VarId,
    gathered: items::Gathered,
    /// Each variable's leaves, with their fields.
    places: FxHashMap<VarId, Vec<(Expr, u32)>>,
    /// The variables that the code uses other than one leaf at a time, and that therefore stay.
    used_whole: FxHashSet<VarId>,
    /// Whether a function other than `main` uses the holder.
    global: bool,
}

/// One location or built-in of a variable.
struct Slot {
    place: Expr,
    field: Field,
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
            *block = block
                .drain(..)
                .flat_map(|stmt| {
                    if matches!(stmt.kind, StmtKind::Return(None)) {
                        epilogue.clone()
                    } else {
                        vec![stmt]
                    }
                })
                .collect();
        });
        module[main].result = module[out].ty.clone();
    }
    prepend(&mut body, prologue);
    (module[main].body, module[main].params) = (body, params);
}

impl Interface {
    /// The variables that stay, in the order of their declarations.
    fn kept(&self) -> impl Iterator<Item = VarId> {
        let declared = self.gathered.members.iter().map(|member| member.0);
        declared.filter(|id| self.used_whole.contains(id))
    }

    /// Each leaf of a variable, with its field of the holder.
    fn leaves(&self, module: &Module, id: VarId) -> Vec<(Expr, Expr)> {
        let pair = |(place, field): &(Expr, u32)| {
            (
                place.clone(),
                module.member(module.var(self.holder), *field),
            )
        };
        self.places[&id].iter().map(pair).collect()
    }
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
            value.map(|value| StmtKind::Expr(Expr::assign(self.module.var(id), value)))
        } else {
            Some(StmtKind::Declare(id, value))
        };
        self.prologue.extend(kind.map(Stmt::from));
        global.then_some(Item::Var(id))
    }

    fn builtin_inputs(&mut self) {
        let mut local = FxHashSet::default();
        for id in self.module.global_ids() {
            let Variable {
                class:
                    Class::Input(
                        varying @ Varying {
                            builtin: Some(builtin),
                            ..
                        },
                    ),
                ty,
                origin,
                ..
            } = self.module[id].clone()
            else {
                continue;
            };
            self.permit(builtin, origin);
            let (given, global) = (wgsl_type(&ty), self.used_elsewhere.contains(&id));
            let param = if given == ty && !global {
                id
            } else {
                self.module
                    .add_var(Variable::invented(builtin.wgsl(), given, Class::Local))
            };
            let variable = &mut self.module[param];
            (variable.class, variable.global, variable.varying) =
                (Class::Parameter(Direction::In), false, Some(varying));
            self.params.push(param);
            // WGSL trusts the parameter to be the same across the workgroup, but not a copy of it.
            if global
                && matches!(
                    builtin,
                    BuiltinValue::WorkgroupId | BuiltinValue::NumWorkgroups
                )
                && let Some(main) = self.module.entry
            {
                let redirect = |expr: &mut Expr| {
                    if expr.op == Op::Var(id) {
                        expr.op = Op::Var(param)
                    }
                };
                each_root_mut(&mut self.module[main].body, &mut |root| {
                    root.walk_mut(&mut |expr| redirect(expr))
                });
            }
            if param != id {
                let value = self
                    .module
                    .var(param)
                    .cast(ty.innermost().scalar().unwrap_or(Scalar::Int));
                self.keep(
                    id,
                    global,
                    Some(if value.ty == ty {
                        value
                    } else {
                        Expr::construct(ty, vec![value])
                    }),
                );
            }
            local.extend((!global).then_some(id));
        }
        items::remove(
            self.module,
            true,
            |_, item| matches!(item, Item::Var(id) if local.contains(id)),
        );
    }

    fn leaves(&self, place: Expr, mut field: Field, varying: &mut Varying, found: &mut Vec<Slot>) {
        let part = |suffix: &dyn std::fmt::Display| Field {
            name: format!("{}_{suffix}", field.name).into(),
            origin: field.origin,
            ..Field::default()
        };
        match place.ty.clone() {
            Type::Struct(id) => {
                let outer = *varying;
                for (member, index) in self.module[id]
                    .fields
                    .iter()
                    .zip(0..)
                    .filter(|(member, _)| !member.removed)
                {
                    *varying = Varying {
                        location: varying.location,
                        ..outer
                    }
                    .refined(member.varying);
                    let own = if matches!(place.op, Op::Var(_)) {
                        member.clone()
                    } else {
                        part(&member.name)
                    };
                    self.leaves(
                        self.module.member(place.clone(), index),
                        own,
                        varying,
                        found,
                    );
                }
            }
            ty @ (Type::Array(..) | Type::Matrix(..))
                if varying.builtin != Some(BuiltinValue::ClipDistances) =>
            {
                let first = found.len();
                for index in 0..ty.element().map_or(0, |(_, count)| count) {
                    self.leaves(
                        place.clone().index(Expr::int(index as i32)),
                        part(&index),
                        varying,
                        found,
                    );
                }
                found
                    .get_mut(first)
                    .into_iter()
                    .for_each(|leaf| leaf.field.notes = field.notes.clone());
            }
            ty => {
                field.ty = if varying.builtin.is_some() {
                    wgsl_type(&ty)
                } else {
                    ty
                };
                field.varying = Some(*varying);
                varying.location = varying.location.map(|location| location + 1);
                found.push(Slot { place, field });
            }
        }
    }

    /// Gives `main` its parameter `in`.
    fn inputs(&mut self) {
        let Some(interface) = self.interface(Side::Inputs) else {
            return;
        };
        let Interface { holder, global, .. } = interface;
        let param = match global {
            true => self.module.temporary("input", Type::Struct(interface.id)),
            false => holder,
        };
        self.module[param].class = Class::Parameter(Direction::In);
        self.params.push(param);
        let mut kept = Vec::new();
        if global {
            kept.extend(self.keep(holder, true, Some(self.module.var(param))));
        }
        for id in interface.kept() {
            kept.extend(self.copy_in(id, &interface));
        }
        self.redirect(interface, kept);
    }

    /// Declares the variable `out`, which `main` returns.
    fn outputs(&mut self) -> Option<VarId> {
        let interface = self.interface(Side::Outputs)?;
        let holder = interface.holder;
        let mut kept = Vec::from_iter(self.keep(holder, interface.global, None));
        for id in interface.kept() {
            kept.extend(self.copy_out(id, &interface));
        }
        self.redirect(interface, kept);
        Some(holder)
    }

    /// Takes one side's variables out of the module, and makes their struct. Built-in inputs are no part of it.
    fn interface(&mut self, side: Side) -> Option<Interface> {
        let chosen = |variable: &Variable| {
            side.wiring(variable)
                .is_some_and(|varying| side == Side::Outputs || varying.builtin.is_none())
        };
        let (suffix, holder) = match side {
            Side::Inputs => ("Input", "in"),
            Side::Outputs => ("Output", "out"),
        };
        let gathered = items::gather(self.module, chosen);
        let origin = self.module[gathered.members.first()?.0].origin;
        let stage = if self.module.stage == Stage::Vertex {
            "Vertex"
        } else {
            "Fragment"
        };
        let mut interface = Struct {
            name: format!("{stage}{suffix}").into(),
            origin,
            is_interface: true,
            ..Struct::default()
        };
        let mut places: FxHashMap<VarId, Vec<(Expr, u32)>> = FxHashMap::default();
        for (id, mut above, trailing) in gathered.members.clone() {
            let Variable {
                name,
                ty,
                origin,
                class: Class::Input(mut varying) | Class::Output(mut varying),
                ..
            } = self.module[id].clone()
            else {
                continue;
            };
            if interface.fields.len() + ty.locations(self.module) as usize > limits::LOCATIONS {
                self.problems.push(limits::exceeded(
                    origin.span,
                    "the number of locations",
                    limits::LOCATIONS,
                ));
                return None;
            }
            let mut leaves = Vec::new();
            self.leaves(
                self.module.var(id),
                Field {
                    name,
                    origin,
                    ..Field::default()
                },
                &mut varying,
                &mut leaves,
            );
            for Slot { place, mut field } in leaves {
                places
                    .entry(id)
                    .or_default()
                    .push((place, interface.fields.len() as u32));
                above.append(&mut field.notes);
                items::push_field(
                    &mut interface,
                    field,
                    std::mem::take(&mut above),
                    Vec::new(),
                );
            }
            interface.closing.extend(if let Type::Struct(block) = ty {
                self.module[block].closing.clone()
            } else {
                Vec::new()
            });
            interface.closing.extend(trailing);
        }
        self.check_wiring(&mut interface, side);
        let interface = self.module.add_struct(interface);
        let holder = self.module.add_var(Variable::invented(
            holder,
            Type::Struct(interface),
            Class::Local,
        ));

        let used_whole = self.used_whole(&places, interface);
        let global = places
            .keys()
            .any(|id| self.used_elsewhere.contains(id) && !used_whole.contains(id));
        Some(Interface {
            id: interface,
            holder,
            gathered,
            places,
            used_whole,
            global,
        })
    }

    /// Makes the code use the struct's fields, and declares the struct and the globals in `kept`.
    fn redirect(&mut self, interface: Interface, kept: Vec<Item>) {
        let Interface {
            holder,
            gathered,
            places,
            used_whole,
            ..
        } = interface;
        let mut new_items = vec![Item::Note(Note::Blank), Item::Struct(interface.id)];
        new_items.extend(kept);
        self.module.each_root_mut(|module, root| {
            substitute(root, &|expr| {
                leaf_of(module, &places, expr)
                    .filter(|found| !used_whole.contains(&found.0))
                    .map(|found| module.member(module.var(holder), found.1))
            })
        });

        let mut dissolved = FxHashSet::default();
        for &(id, ..) in &gathered.members {
            if let (false, &Type::Struct(block)) = (used_whole.contains(&id), &self.module[id].ty) {
                dissolved.extend(
                    (!self
                        .module
                        .globals
                        .values()
                        .any(|symbol| matches!(symbol, Symbol::Struct(named) if *named == block)))
                    .then_some(block),
                );
            }
        }
        new_items.push(Item::Note(Note::Blank));
        self.module
            .items
            .splice(gathered.place..gathered.place, new_items);
        items::remove(
            self.module,
            true,
            |_, item| matches!(item, Item::Struct(id) if dissolved.contains(id)),
        );
    }

    fn used_whole(
        &self,
        places: &FxHashMap<VarId, Vec<(Expr, u32)>>,
        interface: StructId,
    ) -> FxHashSet<VarId> {
        let mut unmatched: FxHashMap<VarId, isize> = FxHashMap::default();
        self.module.each_expr(|_, expr| {
            if let Op::Var(id) = expr.op
                && places.contains_key(&id)
            {
                *unmatched.entry(id).or_default() += 1;
            }
            if let Some((id, _)) = leaf_of(self.module, places, expr)
                .filter(|found| self.module[interface].fields[found.1 as usize].ty == expr.ty)
            {
                *unmatched.entry(id).or_default() -= 1;
            }
        });
        unmatched
            .into_iter()
            .filter(|entry| entry.1 > 0)
            .map(|entry| entry.0)
            .collect()
    }

    fn copy_in(&mut self, id: VarId, interface: &Interface) -> Option<Item> {
        let (global, ty) = (
            self.used_elsewhere.contains(&id),
            self.module[id].ty.clone(),
        );
        let leaves = interface.leaves(self.module, id);
        if ty
            .element()
            .is_some_and(|(element, _)| element.width().is_some())
        {
            let fields = leaves.into_iter().map(|(_, field)| field).collect();
            return self.keep(id, global, Some(Expr::construct(ty, fields)));
        }
        let item = self.keep(id, global, None);
        self.prologue.extend(
            leaves
                .into_iter()
                .map(|(place, field)| Stmt::from(Expr::assign(place, field))),
        );
        item
    }

    fn copy_out(&mut self, id: VarId, interface: &Interface) -> Option<Item> {
        for (place, field) in interface.leaves(self.module, id) {
            let value = field.ty.scalar().into_iter().fold(place, Expr::cast);
            self.epilogue.push(Expr::assign(field, value).into());
        }
        self.keep(id, self.used_elsewhere.contains(&id), None)
    }

    fn check_wiring(&mut self, interface: &mut Struct, side: Side) {
        let interpolated = (side == Side::Outputs) == (self.module.stage == Stage::Vertex);
        let dual_source = interface.fields.iter().any(|field| {
            field
                .varying
                .is_some_and(|varying| varying.blend_source == Some(1))
        });
        if dual_source {
            self.problems.extend(self.module.require(
                Feature::DualSourceBlending,
                interface.origin.span,
                "dual-source blending",
            ));
            self.module.directives.push("enable dual_source_blending;");
        }
        let mut taken = FxHashSet::default();
        for field in &mut interface.fields {
            let Some(varying) = &mut field.varying else {
                continue;
            };
            if let Some(builtin) = varying.builtin {
                self.permit(builtin, field.origin);
                continue;
            }
            varying.blend_source = dual_source.then(|| varying.blend_source.unwrap_or(0));
            if !interpolated {
                (varying.interpolation, varying.sampling) = (Interpolation::Smooth, None);
            } else if varying.interpolation == Interpolation::Flat
                || !field.ty.scalar().is_some_and(Scalar::is_float)
            {
                (varying.interpolation, varying.sampling) = (Interpolation::Flat, None);
            }
            if field
                .ty
                .scalar()
                .is_none_or(|scalar| scalar == Scalar::Bool)
            {
                self.problems.push(Problem::error(
                    field.origin.span,
                    format!(
                        "an input or output cannot be `{}`",
                        field.ty.spelling(self.module)
                    ),
                ));
            } else if !taken.insert((varying.location, varying.blend_source)) {
                self.problems.push(Problem::error(
                    field.origin.span,
                    format!("the location of `{}` is already taken", field.name),
                ));
            }
        }
    }
}

/// The variable and the field that an expression is a leaf of.
fn leaf_of(
    module: &Module,
    places: &FxHashMap<VarId, Vec<(Expr, u32)>>,
    expr: &Expr,
) -> Option<(VarId, u32)> {
    fn is_place(module: &Module, expr: &Expr, place: &Expr) -> bool {
        expr.op == place.op
            && (expr.op != Op::Index
                || (!expr.args[0].ty.is_matrix()
                    && fold::integer(module, &expr.args[1])
                        == fold::integer(module, &place.args[1])))
            && expr
                .args
                .first()
                .is_none_or(|base| is_place(module, base, &place.args[0]))
    }
    let root = expr.root()?;
    places
        .get(&root)?
        .iter()
        .find(|leaf| is_place(module, expr, &leaf.0))
        .map(|leaf| (root, leaf.1))
}

fn substitute(expr: &mut Expr, field_of: &impl Fn(&Expr) -> Option<Expr>) {
    match field_of(expr) {
        Some(field) => expr.replace(field),
        None => expr
            .args
            .iter_mut()
            .for_each(|arg| substitute(arg, field_of)),
    }
}

/// The type that WGSL gives a built-in which the author knows as a `ty`.
fn wgsl_type(ty: &Type) -> Type {
    match ty.innermost() {
        Type::Scalar(Scalar::Int) => Type::UINT,
        _ => ty.clone(),
    }
}
