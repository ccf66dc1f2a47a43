//! Gives a constant buffer with Direct3D's packing fields that std140 can put at the same bytes.
//!
//! Direct3D packs closer: a vector may start at any word, and a member may share the last register of the array,
//! matrix or struct before it. A member that does not fit is spread over fields for its parts.

use super::support::layout::{described, measure, place_fields, stride};
use super::support::unnamed;
use crate::diagnostic::Problem;
use crate::tree::share::pin;
use crate::tree::*;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// About how many operands it takes to name one part of a value.
const OPERANDS_IN_PART: usize = 5;

/// Where a declared value is, starting from a stored one.
#[derive(Clone, PartialEq)]
enum Stored {
    /// It is that value.
    Whole,
    Field(u32, Rc<Stored>),
    /// Each of its members, vectors or components is apart.
    Parts(Vec<Stored>),
    Transposed(Rc<Stored>),
    /// Each element is in the stored array's element of the same index.
    Elements(Rc<Stored>),
    /// An array's elements but the last, and the last.
    LastApart(Rc<Stored>, Rc<Stored>),
}

struct Packer<'a> {
    module: &'a mut Module,
    structs: FxHashMap<StructId, (StructId, Stored)>,
}

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let mut packer = Packer {
        module,
        structs: FxHashMap::default(),
    };
    let mut blocks = FxHashMap::default();
    for id in packer.module.global_ids() {
        let Variable {
            class: Class::Block(space, Packing::Registers),
            ty: Type::Struct(block),
            ..
        } = packer.module[id]
        else {
            continue;
        };
        let (stored, place) = packer.structure(block);
        let module = &mut *packer.module;
        let members = match module[block].fields[0].ty {
            Type::Struct(inner) if module[block].bare.is_some() => inner,
            _ => block,
        };
        module[stored].declared_fields = Some(described(module, members, Packing::Registers, true));
        (module[id].class, module[id].ty) =
            (Class::Block(space, Packing::Std140), Type::Struct(stored));
        blocks.extend((stored != block).then_some((id, place)));
    }
    if blocks.is_empty() {
        return;
    }
    let mut copies = Vec::from_iter(packer.structs.into_iter().map(|(id, (copy, _))| (id, copy)));
    module.each_root_mut(|module, root| problems.extend(redirect(module, &blocks, root).err()));
    copies.retain(|(id, copy)| id != copy);
    unnamed::declare_copies(module, &copies);
}

impl Packer<'_> {
    /// The struct itself, if std140 lays it out alike, or else a copy.
    fn structure(&mut self, id: StructId) -> (StructId, Stored) {
        if let Some(known) = self.structs.get(&id) {
            return known.clone();
        }
        let mut fields = Vec::new();
        let parts = self.members(id, None, 0, u32::MAX, &mut fields);
        let is_kept =
            |(part, index): (&Stored, u32)| *part == Stored::Field(index, Stored::Whole.into());
        let found = if parts.iter().zip(0..).all(is_kept) {
            (id, Stored::Whole)
        } else {
            let copy = Struct {
                fields,
                ..self.module[id].clone()
            };
            (self.module.add_struct(copy), Stored::Parts(parts))
        };
        self.structs.insert(id, found.clone());
        found
    }

    /// Adds fields for the members of a struct that starts at `start` and must end by `end`. `outer` prefixes their names.
    fn members(
        &mut self,
        id: StructId,
        outer: Option<&Field>,
        start: u32,
        end: u32,
        fields: &mut Vec<Field>,
    ) -> Vec<Stored> {
        let (places, _) = place_fields(self.module, id, Packing::Registers, false);
        let mut order = Vec::from_iter(places.iter().map(|place| start + place.0).zip(0usize..));
        order.sort();
        let mut parts = vec![Stored::Whole; order.len()];
        for (rank, &(offset, at)) in order.iter().enumerate() {
            let mut field: Field = self.module[id].fields[at].clone();
            if let Some(outer) = outer {
                field = Field {
                    row_major: field.row_major,
                    ..part(outer, &field.name, field.ty.clone(), rank == 0)
                };
            }
            let next = order.get(rank + 1).map_or(end, |next| next.0);
            parts[at] = self.member(field, offset, next, fields);
        }
        parts
    }

    fn stored_type(&mut self, ty: &Type) -> (Type, Stored) {
        match ty {
            Type::Struct(id) => {
                let (id, stored) = self.structure(*id);
                (Type::Struct(id), stored)
            }
            Type::Array(element, length) => match self.stored_type(element) {
                (_, Stored::Whole) => (ty.clone(), Stored::Whole),
                (element, stored) => (
                    Type::Array(element.into(), *length),
                    Stored::Elements(stored.into()),
                ),
            },
            _ => (ty.clone(), Stored::Whole),
        }
    }

    /// Adds the fields for one value, which starts at `offset` and must end by `end`.
    fn member(&mut self, field: Field, offset: u32, end: u32, fields: &mut Vec<Field>) -> Stored {
        let (ty, stored) = self.stored_type(&field.ty);
        let own = measure(self.module, &ty, Packing::Std140, field.row_major);
        let declared = |ty: &Type| measure(self.module, ty, Packing::Registers, field.row_major);
        // Members that overlap cannot be helped, and `memory` refuses them.
        let overlaps = offset + declared(&field.ty).size > end;
        if overlaps || (offset.is_multiple_of(own.align) && offset + own.size <= end) {
            fields.push(Field {
                ty,
                offset: Some(offset),
                ..field
            });
            return Stored::Field(fields.len() as u32 - 1, stored.into());
        }
        let (element, count) = match (&field.ty, field.ty.element()) {
            (Type::Struct(id), _) => {
                return Stored::Parts(self.members(*id, Some(&field), offset, end, fields));
            }
            (Type::Matrix(..), _) if field.row_major => {
                let transposed = Field {
                    ty: field.ty.transposed(),
                    row_major: false,
                    ..field
                };
                return Stored::Transposed(self.member(transposed, offset, end, fields).into());
            }
            (_, element) => element.unwrap_or_default(),
        };
        let step = match field.ty {
            Type::Vector(..) => declared(&element).size,
            _ => stride(declared(&element), Packing::Registers),
        };
        if matches!(field.ty, Type::Array(..)) && count > 1 {
            let (last, middle) = (
                part(&field, &"last", element.clone(), false),
                offset + step * (count - 1),
            );
            let head = Field {
                ty: Type::array(element, count - 1),
                ..field
            };
            let head = self.member(head, offset, middle, fields);
            return Stored::LastApart(head.into(), self.member(last, middle, end, fields).into());
        }
        let each = |index: u32| {
            let own = match field.ty {
                Type::Vector(..) => part(
                    &field,
                    &["x", "y", "z", "w"][index as usize],
                    element.clone(),
                    index == 0,
                ),
                _ => part(&field, &index, element.clone(), index == 0),
            };
            let start = offset + step * index;
            self.member(
                own,
                start,
                if index + 1 < count { start + step } else { end },
                fields,
            )
        };
        Stored::Parts((0..count).map(each).collect())
    }
}

/// A field for a part of `whole`. The first has its comments.
fn part(whole: &Field, suffix: &dyn std::fmt::Display, ty: Type, is_first: bool) -> Field {
    Field {
        name: format!("{}_{suffix}", whole.name).into(),
        ty,
        origin: whole.origin,
        row_major: whole.row_major,
        notes: if is_first {
            whole.notes.clone()
        } else {
            Vec::new()
        },
        ..Field::default()
    }
}

/// Makes each read of a changed block read its new fields.
fn redirect(
    module: &mut Module,
    blocks: &FxHashMap<VarId, Stored>,
    expr: &mut Expr,
) -> Result<(), Problem> {
    let Some((id, stored)) = expr.root().and_then(|id| Some((id, blocks.get(&id)?))) else {
        return expr
            .args
            .iter_mut()
            .try_for_each(|arg| redirect(module, blocks, arg));
    };
    let mut step = &mut *expr;
    while step.is_access() {
        step.args[1..]
            .iter_mut()
            .try_for_each(|index| redirect(module, blocks, index))?;
        step = &mut step.args[0];
    }
    // The indexes may be needed many times, so they are evaluated first.
    let mut first = expr.take();
    let again = pin(module, &mut first, false);
    let indexes = steps_of(&first)
        .into_iter()
        .filter_map(|step| step.args.get(1));
    let mut parts = Vec::from_iter(
        indexes
            .filter(|index| matches!(index.op, Op::Bind(_)))
            .cloned(),
    );
    let steps = steps_of(&again);
    let declared = steps.first().map_or(&again.ty, |step| &step.args[0].ty);
    let mut reader = Reader {
        module,
        origin: expr.origin,
    };
    parts.push(reader.read(reader.module.var(id), stored, declared, &steps)?);
    expr.replace(Expr::comma(parts));
    Ok(())
}

/// The accesses of a chain, from its variable outwards.
fn steps_of(chain: &Expr) -> Vec<&Expr> {
    let all = std::iter::successors(Some(chain), |step| step.args.first());
    let mut steps = Vec::from_iter(all.take_while(|step| step.is_access()));
    steps.reverse();
    steps
}

struct Reader<'a> {
    module: &'a mut Module,
    origin: Origin,
}

impl Reader<'_> {
    /// Takes `steps` from the value of type `ty` that is `stored` in `base`.
    fn read(
        &mut self,
        base: Expr,
        stored: &Stored,
        ty: &Type,
        steps: &[&Expr],
    ) -> Result<Expr, Problem> {
        self.module.repeat(OPERANDS_IN_PART, self.origin.span)?;
        let first = steps.first();
        let constant = first.and_then(|step| match &step.op {
            Op::Member(field) => Some(*field),
            Op::Swizzle(swizzle) if step.ty.is_scalar() => Some(swizzle.components()[0].into()),
            _ => fold::integer(self.module, step.args.get(1)?).map(|index| index as u32),
        });
        let whole = match (stored, first, constant) {
            (Stored::Whole, ..) => base,
            (Stored::Field(field, inner), ..) => {
                return self.read(self.module.member(base, *field), inner, ty, steps);
            }
            (Stored::Transposed(inner), ..) => {
                let transposed = self.read(base, inner, &ty.transposed(), &[])?;
                Expr::native("transpose", vec![transposed], ty.clone())
            }
            (Stored::Parts(parts), Some(step), Some(at)) => {
                return self.read(base, &parts[at as usize], &step.ty, &steps[1..]);
            }
            (Stored::Elements(inner), Some(step), _) => {
                return self.read(
                    base.index(step.args[1].clone()),
                    inner,
                    &step.ty,
                    &steps[1..],
                );
            }
            (Stored::LastApart(head, last), Some(step), _) => {
                let end = ty.element().map_or(0, |(_, count)| count - 1);
                let index = step.args[1].clone();
                // `select` reads both sides, so a computed index must stay inside the shorter array.
                let mut inside = (*step).clone();
                if constant.is_none() {
                    let bounds = vec![index.clone(), Expr::filled(end as i32 - 1, &index.ty)];
                    inside.args[1] = Expr::builtin(Builtin::Min, bounds, index.ty.clone());
                }
                let inside = [&[&inside], &steps[1..]].concat();
                let before = |reader: &mut Self| reader.read(base.clone(), head, ty, &inside);
                let last =
                    |reader: &mut Self| reader.read(base.clone(), last, &step.ty, &steps[1..]);
                return match constant {
                    Some(at) if at == end => last(self),
                    Some(_) => before(self),
                    None => {
                        let end = Expr::filled(end as i32, &index.ty);
                        let sides = vec![
                            Expr::binary(Binary::Equal, index, end),
                            last(self)?,
                            before(self)?,
                        ];
                        let ty = sides[1].ty.clone();
                        Ok(Expr::new(Op::Ternary, sides, ty))
                    }
                };
            }
            _ => {
                let zero = Expr::zero(ty.clone());
                let parts = ty.parts(self.module);
                let part = |(index, _)| {
                    let step = self.module.part(zero.clone(), index);
                    self.read(base.clone(), stored, ty, &[&step])
                };
                Expr::construct(
                    ty.clone(),
                    parts.into_iter().map(part).collect::<Result<_, _>>()?,
                )
            }
        };
        let take = |value: Expr, step: &&Expr| {
            let args = [value].into_iter().chain(step.args.get(1).cloned());
            Expr::new(step.op.clone(), args.collect(), step.ty.clone())
        };
        Ok(steps.iter().fold(whole, take))
    }
}
