//! The WGSL type that holds a GLSL type's std140 or std430 bytes.
//!
//! | GLSL | Stored as |
//! |---|---|
//! | `bool`, `bvecN` | `u32`, `vecNu` |
//! | a `row_major` matrix | its transpose |
//! | in std140, an array element or matrix column under 16 bytes | a four-component vector |
//! | in the scalar layout, a vector or matrix that WGSL would align further | an array of its parts |
//! | an integer that an atomic function changes | `atomic<..>` |
//! | a `coherent` float or `bool` | its bits, as `atomic<u32>` |
//! | a struct that holds one of these | a copy of the struct |

use crate::diagnostic::Problem;
use crate::lower::support::layout::{Measure, described, measure, place_fields, repeated, stride};
use crate::tree::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// The variables and fields that hold an integer which an atomic function changes.
#[derive(Default)]
pub(super) struct Atomics {
    pub vars: FxHashSet<VarId>,
    pub fields: FxHashSet<(StructId, u32)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Placing {
    /// `None` for workgroup memory, whose layout nobody sees.
    packing: Option<Packing>,
    row_major: bool,
    atomic: bool,
    allows_atomics: bool,
    /// In the scalar layout, the largest power of two that is known to divide its offset.
    aligned: u32,
}

/// No WGSL type asks for more.
const MOST_ALIGNED: u32 = 16;

impl Placing {
    /// The placing of something that lies a multiple of `bytes` further on.
    fn stepped(self, bytes: u32) -> Placing {
        match self.packing {
            Some(Packing::Scalar) => Placing {
                aligned: 1 << (self.aligned | bytes).trailing_zeros(),
                ..self
            },
            _ => self,
        }
    }
}

pub(super) struct Layouts<'a> {
    module: &'a mut Module,
    problems: &'a mut Vec<Problem>,
    atomics: Atomics,
    stored: FxHashMap<(StructId, Placing), StructId>,
    copies: Vec<(StructId, StructId)>,
    /// The `@size` of each field of the structs that are stored as they are. They are set last, so that they cannot affect a measure.
    sizes: FxHashMap<StructId, Vec<Option<u32>>>,
    /// WGSL's measure of each stored struct.
    measures: FxHashMap<StructId, Measure>,
    origin: Origin,
}

/// Gives every block and shared variable its stored type. The result lists the variables whose accesses must change,
/// and each struct that has a copy, with that copy.
pub(super) fn retype(
    module: &mut Module,
    atomics: Atomics,
    problems: &mut Vec<Problem>,
) -> (FxHashSet<VarId>, Vec<(StructId, StructId)>) {
    let mut layouts = Layouts {
        module,
        problems,
        atomics,
        stored: Default::default(),
        copies: Vec::new(),
        sizes: Default::default(),
        measures: Default::default(),
        origin: Origin::default(),
    };
    let mut changed = FxHashSet::default();
    for id in layouts.module.global_ids() {
        layouts.origin = layouts.module[id].origin;
        let (class, ty) = (layouts.module[id].class, layouts.module[id].ty.clone());
        let mut context = Placing {
            packing: None,
            row_major: false,
            atomic: layouts.atomics.vars.contains(&id),
            allows_atomics: true,
            aligned: MOST_ALIGNED,
        };
        match (class, ty) {
            (Class::Shared, ty) => layouts.module[id].ty = layouts.store(&ty, context),
            (Class::Block(space, packing), Type::Struct(block)) => {
                context.allows_atomics = matches!(space, Space::Storage { .. });
                layouts.block(id, block, packing, context)
            }
            _ => continue,
        }
        changed.insert(id);
    }
    for (id, sizes) in layouts.sizes {
        layouts.module[id]
            .fields
            .iter_mut()
            .zip(sizes)
            .for_each(|(field, size)| field.size = size);
    }
    (changed, layouts.copies)
}

impl Layouts<'_> {
    fn refuse(&mut self, origin: Origin, what: &str) {
        self.problems.push(Problem::error(
            origin.span,
            format!("WGSL has no layout for {what}"),
        ));
    }

    fn wgsl_measure(&self, ty: &Type) -> Measure {
        match ty {
            Type::Struct(id) => self.measures[id],
            Type::Array(element, length) => {
                repeated(self.wgsl_measure(element), length.count, Packing::Std430)
            }
            _ => measure(self.module, ty, Packing::Std430, false),
        }
    }

    fn block(&mut self, id: VarId, block: StructId, packing: Packing, mut context: Placing) {
        context.packing = Some(packing);
        let is_split = |layouts: &mut Self| {
            let (stored, _) = layouts.fields(block, context, true);
            let mut pairs = stored.iter().zip(&layouts.module[block].fields);
            pairs.any(|(stored, field)| field.ty.scalar().is_some() && stored.ty.scalar().is_none())
        };
        if !context.allows_atomics
            && (!self.suits_uniform(&Type::Struct(block), packing, false, true)
                || (packing == Packing::Scalar && is_split(self)))
        {
            let message = format!(
                "a uniform buffer cannot have this layout, so `{}` is a read-only storage buffer",
                self.module[block].name
            );
            self.problems
                .push(Problem::warning(self.origin.span, message));
            self.module[id].class = Class::Block(Space::Storage { written: false }, packing);
            self.module[id].was_uniform = true;
        }
        if self.module[block].block_size.is_none() {
            let mut fields = described(self.module, block, packing, !context.allows_atomics);
            let (stored, sizes) = self.fields(block, context, true);
            for ((field, stored), size) in fields.iter_mut().zip(stored).zip(sizes) {
                (field.ty, field.size) = (stored.ty, size);
            }
            (self.module[block].fields, self.module[block].block_size) =
                (fields, Some(self.measures[&block].size));
        }
        if self.module[id]
            .ty
            .contains(self.module, &|ty| matches!(ty, Type::Atomic(_)))
        {
            self.module[id].class = Class::Block(Space::Storage { written: true }, packing);
        }
    }

    /// Whether its layout puts arrays and inner structs on the 16-byte steps that a uniform buffer needs.
    fn suits_uniform(&self, ty: &Type, packing: Packing, row_major: bool, outermost: bool) -> bool {
        match ty {
            Type::Array(element, _) => {
                stride(measure(self.module, element, packing, row_major), packing)
                    .is_multiple_of(16)
                    && self.suits_uniform(element, packing, row_major, false)
            }
            Type::Struct(id) => {
                let (places, whole) = place_fields(self.module, *id, packing, row_major);
                let suits = |(field, (offset, _)): (&Field, (u32, Measure))| {
                    field.removed
                        || field.ty.scalar().is_some()
                        || (offset % 16 == 0
                            && self.suits_uniform(
                                &field.ty,
                                packing,
                                row_major || field.row_major,
                                false,
                            ))
                };
                (outermost || whole.size % 16 == 0)
                    && self.module[*id].fields.iter().zip(places).all(suits)
            }
            _ => true,
        }
    }

    /// The stored fields, and the `@size` that each needs. Notes the WGSL measure under `id`.
    fn fields(
        &mut self,
        id: StructId,
        context: Placing,
        outermost: bool,
    ) -> (Vec<Field>, Vec<Option<u32>>) {
        let mut fields = self.module[id].fields.clone();
        let laid_out = (context.packing)
            .map(|packing| place_fields(self.module, id, packing, context.row_major));
        for (field, index) in fields
            .iter_mut()
            .zip(0..)
            .filter(|(field, _)| !field.removed)
        {
            let mut own = context;
            own.atomic = context.allows_atomics
                && (field.atomic || self.atomics.fields.contains(&(id, index)));
            own.row_major |= field.row_major;
            // WGSL rounds a struct's size up to the alignment of its members.
            let own = laid_out.iter().fold(own, |context, (places, whole)| {
                context.stepped(places[index as usize].0 | if outermost { 0 } else { whole.size })
            });
            field.ty = self.store(&field.ty, own);
        }
        let mut sizes = vec![None; fields.len()];
        let Some((places, whole)) = laid_out else {
            return (fields, sizes);
        };
        let live: Vec<(usize, u32, Measure)> = (0..fields.len())
            .filter(|&at| !fields[at].removed)
            .map(|at| (at, places[at].0, self.wgsl_measure(&fields[at].ty)))
            .collect();
        let align = live.iter().map(|field| field.2.align).max().unwrap_or(4);
        let mut size = 0;
        for (position, &(at, offset, own)) in live.iter().enumerate() {
            let end = offset + own.size;
            let (next, next_align) = match live.get(position + 1) {
                Some(next) => (next.1, next.2.align),
                None if outermost => (end.next_multiple_of(align), align),
                None => (whole.size, align),
            };
            if offset % own.align != 0
                || next < end
                || (position + 1 == live.len() && next % align != 0)
            {
                self.refuse(
                    fields[at].origin,
                    "members that overlap, are out of order or are packed closer than std430 packs them",
                );
            } else if end.next_multiple_of(next_align) != next {
                sizes[at] = Some(next - offset);
            }
            size = next;
        }
        self.measures.insert(id, Measure { size, align });
        (fields, sizes)
    }

    fn store(&mut self, ty: &Type, context: Placing) -> Type {
        let std140 = context.packing == Some(Packing::Std140);
        let atomic = |scalar: Scalar| match scalar {
            Scalar::Float | Scalar::Bool => Type::Atomic(Scalar::Uint),
            _ => Type::Atomic(scalar),
        };
        match *ty {
            Type::Scalar(scalar) if context.atomic => atomic(scalar),
            Type::Vector(scalar, width) if context.atomic => {
                Type::array(atomic(scalar), width.into())
            }
            Type::Vector(scalar, width) if self.wgsl_measure(ty).align > context.aligned => {
                Type::array(self.store(&Type::Scalar(scalar), context), width.into())
            }
            Type::Scalar(Scalar::Bool) | Type::Vector(Scalar::Bool, _)
                if context.packing.is_some() =>
            {
                ty.with_scalar(Scalar::Uint)
            }
            Type::Matrix(scalar, columns, rows) => {
                let (columns, rows) = if context.row_major {
                    (rows, columns)
                } else {
                    (columns, rows)
                };
                if std140 && scalar == Scalar::Half {
                    self.refuse(self.origin, "16-bit matrices in std140");
                } else if context.packing == Some(Packing::Scalar) {
                    let vectors = Type::array(Type::Vector(scalar, rows), columns.into());
                    let stored = self.store(
                        &vectors,
                        Placing {
                            atomic: false,
                            ..context
                        },
                    );
                    if stored != vectors {
                        return stored;
                    }
                }
                Type::Matrix(scalar, columns, if std140 && rows == 2 { 4 } else { rows })
            }
            Type::Array(ref element, length) => {
                let wanted = (context.packing).map(|packing| {
                    stride(
                        measure(self.module, element, packing, context.row_major),
                        packing,
                    )
                });
                let mut stored = self.store(element, context.stepped(wanted.unwrap_or(0)));
                if let Some(wanted) = wanted {
                    if let (Some(scalar), Some(1 | 2), true) =
                        (stored.scalar(), stored.width(), std140)
                    {
                        stored = Type::Vector(scalar, 4);
                    }
                    if stride(self.wgsl_measure(&stored), Packing::Std430) != wanted {
                        self.refuse(
                            self.origin,
                            "the stride of this array: atomics and 16-bit values cannot be padded",
                        );
                    }
                }
                Type::Array(Rc::new(stored), length)
            }
            Type::Struct(id) => Type::Struct(self.store_struct(id, context)),
            _ => ty.clone(),
        }
    }

    fn store_struct(&mut self, id: StructId, mut context: Placing) -> StructId {
        context.atomic = false;
        if let Some(&stored) = self.stored.get(&(id, context)) {
            return stored;
        }
        let earlier = self.measures.get(&id).copied();
        let (mut fields, sizes) = self.fields(id, context, false);
        let unchanged = fields
            .iter()
            .zip(&self.module[id].fields)
            .all(|(stored, field)| {
                let is_turned = context.row_major || field.row_major;
                stored.ty == field.ty && !(is_turned && field.ty.innermost().is_matrix())
            });
        let stored = if unchanged
            && (context.packing.is_none()
                || *self.sizes.entry(id).or_insert(sizes.clone()) == sizes)
        {
            id
        } else {
            fields
                .iter_mut()
                .zip(sizes)
                .for_each(|(field, size)| field.size = size);
            let copy = Struct {
                fields,
                ..self.module[id].clone()
            };
            let copy = self.module.add_struct(copy);
            let measure = self.measures.remove(&id);
            self.measures.extend(measure.map(|own| (copy, own)));
            self.measures.extend(earlier.map(|own| (id, own)));
            self.copies.push((id, copy));
            copy
        };
        self.stored.insert((id, context), stored);
        stored
    }
}
