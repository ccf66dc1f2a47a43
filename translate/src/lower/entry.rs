//! Turns GLSL's input and output variables into the entry point's parameters and result.
//!
//! Inputs become fields of `in`, outputs fields of `out`. Both are local to `main` unless another
//! function uses them. A matrix, array or struct gets one field for each location, and stays a
//! variable that is copied only when the code uses it whole.

use super::{items, jumps};
use crate::builtins::variables::wgsl_type;
use crate::diagnostic::Problem;
use crate::tree::*;
use crate::{Feature, Stage, limits};
use rustc_hash::{FxHashMap, FxHashSet};

/// The built-ins that need a feature, with its name in messages and its WGSL directive.
const OPTIONAL: [(&str, Feature, &str, Option<&str>); 5] = [
    (
        "clip_distances",
        Feature::ClipDistances,
        "clip distances",
        Some("enable clip_distances;"),
    ),
    (
        "primitive_index",
        Feature::PrimitiveIndex,
        "primitive index",
        Some("enable primitive_index;"),
    ),
    (
        "barycentric",
        Feature::Barycentrics,
        "barycentric coordinates",
        None,
    ),
    ("view_index", Feature::Multiview, "multiview", None),
    ("subgroup", Feature::Subgroups, "subgroup operations", None),
];

/// One location or built-in of a variable.
struct Leaf {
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
    points(module, problems);
    if module.stage == Stage::Vertex
        && !module.global_ids().iter().any(|&id| {
            matches!(
                module[id].class,
                Class::Output(Varying {
                    builtin: Some("position"),
                    ..
                })
            )
        })
    {
        let variable = crate::builtins::variables::find("gl_Position", module)
            .map(|(ty, class)| Variable::new("gl_Position", ty, class));
        let (place, item) = (
            items::before_entry(module),
            variable.map(|variable| Item::Var(module.add_var(variable))),
        );
        module.items.splice(place..place, item);
    }
    let mut entry = Entry {
        module,
        problems,
        used_elsewhere,
        params: Vec::new(),
        prologue: Block::new(),
        epilogue: Block::new(),
    };
    entry.side(false);
    entry.builtin_inputs();
    let result = entry.side(true);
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
        if !jumps::always_returns(&body) {
            body.push(StmtKind::Return(None).into());
        }
        let mut returns = 0;
        each_stmt(&body, &mut |stmt| {
            returns += usize::from(matches!(stmt.kind, StmtKind::Return(_)))
        });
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

/// WebGPU draws every point one pixel wide.
fn points(module: &mut Module, problems: &mut Vec<Problem>) {
    module.each_expr(
        |_, expr| match (&expr.op, expr.args.first().and_then(Expr::root)) {
            (Op::Assign(_), Some(id))
                if module[id].name == "gl_PointSize"
                    && fold::value(module, &expr.args[1]) != Some(vec![Number::Float(1.0)]) =>
            {
                problems.push(Problem::warning(
                    expr.origin.span,
                    "WebGPU has no point size: points are one pixel wide",
                ));
            }
            _ => {}
        },
    );
    if let Some(&Symbol::Var(id)) = module.globals.get("gl_PointCoord") {
        module[id].init = Some(Expr::float(0.5).splat(2));
        problems.push(Problem::warning(
            module[id].origin.span,
            "WebGPU's points are one pixel wide, so `gl_PointCoord` is always (0.5, 0.5)",
        ));
    }
}

impl Entry<'_> {
    fn permit(&mut self, builtin: &str, origin: Origin) {
        if let Some(&(_, feature, what, directive)) =
            OPTIONAL.iter().find(|row| builtin.contains(row.0))
        {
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
                    .add_var(Variable::invented(builtin, given, Class::Local))
            };
            let variable = &mut self.module[param];
            (variable.class, variable.global, variable.varying) =
                (Class::Parameter(Direction::In), false, Some(varying));
            self.params.push(param);
            // WGSL trusts the parameter to be the same across the workgroup, but not a copy of it.
            if global
                && matches!(builtin, "workgroup_id" | "num_workgroups")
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

    fn leaves(&self, place: Expr, mut field: Field, varying: &mut Varying, found: &mut Vec<Leaf>) {
        let part = |suffix: &dyn std::fmt::Display| Field {
            name: format!("{}_{suffix}", field.name).into(),
            origin: field.origin,
            ..Field::default()
        };
        match place.ty.clone() {
            Type::Struct(id) => {
                let outer = *varying;
                for (member, index) in self.module[id].fields.iter().zip(0..) {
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
                if varying.builtin != Some("clip_distances") =>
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
                found.push(Leaf { place, field });
            }
        }
    }

    /// Makes the struct of the inputs or the outputs, and gives its variable.
    fn side(&mut self, outputs: bool) -> Option<VarId> {
        let chosen = |variable: &Variable| match variable.class {
            Class::Input(varying) => !outputs && varying.builtin.is_none(),
            Class::Output(_) => outputs,
            _ => false,
        };
        let gathered = items::gather(self.module, chosen);
        let origin = self.module[gathered.members.first()?.0].origin;
        let stage = if self.module.stage == Stage::Vertex {
            "Vertex"
        } else {
            "Fragment"
        };
        let mut interface = Struct {
            name: format!("{stage}{}", if outputs { "Output" } else { "Input" }).into(),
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
            for Leaf { place, mut field } in leaves {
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
        self.check_wiring(&mut interface, outputs);
        let interface = self.module.add_struct(interface);
        let holder = self.module.add_var(Variable::invented(
            if outputs { "out" } else { "in" },
            Type::Struct(interface),
            Class::Local,
        ));

        let used_whole = self.used_whole(&places, interface);
        let global = places
            .keys()
            .any(|id| self.used_elsewhere.contains(id) && !used_whole.contains(id));
        let mut new_items = vec![Item::Note(Note::Blank), Item::Struct(interface)];
        if outputs {
            new_items.extend(self.keep(holder, global, None));
        } else {
            let param = if global {
                self.module.temporary("input", Type::Struct(interface))
            } else {
                holder
            };
            self.module[param].class = Class::Parameter(Direction::In);
            self.params.push(param);
            new_items.extend(
                global
                    .then(|| self.keep(holder, true, Some(self.module.var(param))))
                    .flatten(),
            );
        }
        self.module.each_root_mut(|module, root| {
            substitute(root, &|expr| {
                leaf_of(module, &places, expr)
                    .filter(|found| !used_whole.contains(&found.0))
                    .map(|found| module.member(module.var(holder), found.1))
            })
        });

        let mut dissolved = FxHashSet::default();
        for &(id, ..) in &gathered.members {
            if used_whole.contains(&id) {
                new_items.extend(self.copy(id, holder, &places[&id], outputs));
            } else if let Type::Struct(block) = self.module[id].ty {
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
        Some(holder)
    }

    /// The variables that the code uses other than one leaf at a time.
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

    fn copy(
        &mut self,
        id: VarId,
        holder: VarId,
        leaves: &[(Expr, u32)],
        outputs: bool,
    ) -> Option<Item> {
        let global = self.used_elsewhere.contains(&id);
        let fields: Vec<Expr> = leaves
            .iter()
            .map(|leaf| self.module.member(self.module.var(holder), leaf.1))
            .collect();
        let ty = self.module[id].ty.clone();
        if !outputs
            && ty
                .element()
                .is_some_and(|(element, _)| element.width().is_some())
        {
            return self.keep(id, global, Some(Expr::construct(ty, fields)));
        }
        let item = self.keep(id, global, None);
        for ((place, _), field) in leaves.iter().zip(fields) {
            match field.ty.scalar() {
                _ if !outputs => self
                    .prologue
                    .push(Expr::assign(place.clone(), field).into()),
                Some(scalar) => self
                    .epilogue
                    .push(Expr::assign(field, place.clone().cast(scalar)).into()),
                None => self
                    .epilogue
                    .push(Expr::assign(field, place.clone()).into()),
            }
        }
        item
    }

    fn check_wiring(&mut self, interface: &mut Struct, outputs: bool) {
        let interpolated = outputs == (self.module.stage == Stage::Vertex);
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
                        field.ty.glsl(self.module)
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
