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
        let part = |suffix: &dyn std::fmt::Display| {
            Field::new(
                format!("{}_{suffix}", field.name),
                Type::default(),
                field.origin,
            )
        };
        match place.ty.clone() {
            Type::Struct(id) => {
                let (outer, members) = (*varying, self.module[id].fields.iter().zip(0..));
                for (member, index) in members.filter(|(member, _)| !member.removed) {
                    let location = varying.location;
                    *varying = Varying { location, ..outer }.refined(member.varying);
                    let own = match place.op {
                        Op::Var(_) => member.clone(),
                        _ => part(&member.name),
                    };
                    let inner = self.module.member(place.clone(), index);
                    self.leaves(inner, own, varying, found);
                }
            }
            ty @ (Type::Array(..) | Type::Matrix(..))
                if varying.builtin != Some(BuiltinValue::ClipDistances) =>
            {
                let first = found.len();
                for index in 0..ty.count() {
                    let inner = self.module.part(place.clone(), index);
                    self.leaves(inner, part(&index), varying, found);
                }
                if let Some(leaf) = found.get_mut(first) {
                    leaf.field.notes = field.notes;
                }
            }
            ty => {
                field.ty = varying.builtin.map_or(ty.clone(), |_| wgsl_type(&ty));
                field.varying = Some(*varying);
                varying.location = varying.location.map(|location| location + 1);
                found.push(Slot { place, field });
            }
        }
    }

    pub(super) fn check_wiring(&mut self, interface: &mut Struct, side: Side) {
        let interpolated = (side == Side::Outputs) == (self.module.stage == Stage::Vertex);
        let mut wirings = interface.fields.iter().filter_map(|field| field.varying);
        let dual_source = wirings.any(|varying| varying.blend_source == Some(1));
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
            } else if varying.interpolation == Interpolation::Flat || !field.ty.is_float() {
                (varying.interpolation, varying.sampling) = (Interpolation::Flat, None);
            }
            let fault = if matches!(field.ty.scalar(), None | Some(Scalar::Bool)) {
                let ty = field.ty.spelling(self.module);
                format!("an input or output cannot be `{ty}`")
            } else if !taken.insert((varying.location, varying.blend_source)) {
                format!("the location of `{}` is already taken", field.name)
            } else {
                continue;
            };
            self.problems.push(Problem::error(field.origin.span, fault));
        }
    }
}
