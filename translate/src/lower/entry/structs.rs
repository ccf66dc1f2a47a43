//! Makes inputs fields of `in`, and outputs fields of `out`.
//!
//! Both are local to `main` unless another function uses them. A matrix, array or struct stays a variable, and is
//! copied, only when the code uses it whole.

use super::Entry;
use super::fields::Slot;
use crate::lower::support::items;
use crate::tree::*;
use crate::{Stage, limits};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::take;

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
    /// Gives `main` its parameter `in`.
    pub(super) fn inputs(&mut self) {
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
    pub(super) fn outputs(&mut self) -> Option<VarId> {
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
        let stage = match self.module.stage {
            Stage::Vertex => "Vertex",
            _ => "Fragment",
        };
        let (name, own_holder) = self.module.interface_names[side as usize].clone();
        let holder = own_holder.unwrap_or(holder.into());
        let mut interface = Struct {
            name: name.unwrap_or_else(|| format!("{stage}{suffix}").into()),
            origin,
            is_interface: true,
            ..Struct::default()
        };
        let mut places: FxHashMap<VarId, Vec<(Expr, u32)>> = FxHashMap::default();
        for (id, mut above, trailing) in gathered.members.clone() {
            let variable = &self.module[id];
            let Variable { ty, origin, .. } = variable;
            let locations = interface.fields.len() + ty.locations(self.module) as usize;
            let what = "the number of locations";
            if let Err(problem) = limits::check(origin.span, what, locations, limits::LOCATIONS) {
                self.problems.push(problem);
                return None;
            }
            let (mut varying, mut leaves) = (side.wiring(variable)?, Vec::new());
            let whole = Field::new(variable.name.clone(), ty.clone(), *origin);
            self.leaves(self.module.var(id), whole, &mut varying, &mut leaves);
            for Slot { place, mut field } in leaves {
                let index = interface.fields.len() as u32;
                places.entry(id).or_default().push((place, index));
                above.append(&mut field.notes);
                items::push_field(&mut interface, field, take(&mut above), Vec::new());
            }
            if let Type::Struct(block) = *ty {
                interface.closing.extend(self.module[block].closing.clone());
            }
            interface.closing.extend(trailing);
        }
        self.check_wiring(&mut interface, side);
        let interface = self.module.add_struct(interface);
        let holder = self.module.temporary(&holder, Type::Struct(interface));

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
            root.substitute(&|expr| {
                leaf_of(module, &places, expr)
                    .filter(|found| !used_whole.contains(&found.0))
                    .map(|found| module.member(module.var(holder), found.1))
            })
        });

        let mut dissolved = Vec::new();
        for &(id, ..) in &gathered.members {
            let mut symbols = self.module.globals.values();
            if let Type::Struct(block) = self.module[id].ty
                && !used_whole.contains(&id)
                && !symbols.any(|symbol| matches!(symbol, Symbol::Struct(named) if *named == block))
            {
                dissolved.push(Item::Struct(block));
            }
        }
        new_items.push(Item::Note(Note::Blank));
        self.module
            .items
            .splice(gathered.place..gathered.place, new_items);
        items::remove(self.module, true, |_, item| dissolved.contains(item));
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
        let (global, ty) = (self.used_elsewhere.contains(&id), &self.module[id].ty);
        let leaves = interface.leaves(self.module, id);
        if ty
            .element()
            .is_some_and(|(element, _)| element.width().is_some())
        {
            let fields = leaves.into_iter().map(|(_, field)| field).collect();
            return self.keep(id, global, Some(Expr::construct(ty.clone(), fields)));
        }
        let item = self.keep(id, global, None);
        for (place, field) in leaves {
            self.prologue.push(Expr::assign(place, field).into());
        }
        item
    }

    fn copy_out(&mut self, id: VarId, interface: &Interface) -> Option<Item> {
        for (place, field) in interface.leaves(self.module, id) {
            let value = field.ty.scalar().into_iter().fold(place, Expr::cast);
            self.epilogue.push(Expr::assign(field, value).into());
        }
        self.keep(id, self.used_elsewhere.contains(&id), None)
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
