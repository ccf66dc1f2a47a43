//! The fields of an entry point's structs: one for each location or built-in, wired as WGSL allows.

use super::{Entry, wgsl_type};
use crate::diagnostic::Problem;
use crate::tree::*;
use crate::{Feature, Stage};
use rustc_hash::FxHashSet;

/// One location or built-in of a variable.
pub(super) struct Slot {
    pub place: Expr,
    pub field: Field,
}

impl Entry<'_> {
    /// Adds a slot for each scalar or vector in `place`, and moves `varying` on to the next location.
    pub(super) fn leaves(
        &self,
        place: Expr,
        mut field: Field,
        varying: &mut Varying,
        found: &mut Vec<Slot>,
    ) {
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

    pub(super) fn check_wiring(&mut self, interface: &mut Struct, side: Side) {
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
