//! Passes the `coherent` members of a buffer through atomics, the only memory that WGSL orders between workgroups.
//!
//! The buffer's bytes stay as they are. `images` has made a buffer of each coherent image that can be one.

use super::Shader;
use super::support::{images, resources};

use crate::diagnostic::Problem;
use crate::tree::*;
use crate::{Loss, Options};

pub(super) fn run(shaders: &mut [Shader], options: &Options) {
    for Shader { module, problems } in shaders {
        let mut lost = Vec::new();
        for image in images::of(module) {
            if image.is_exchanged(module) && !options.native_images {
                lost.push((module[image.id].name.clone(), module[image.id].origin));
            }
        }
        for id in module.global_ids() {
            let left = buffer(module, id).into_iter();
            lost.extend(left.map(|field| (field.name, field.origin)));
        }
        for (name, origin) in lost {
            let message = format!("WGSL has no `coherent`, and `{name}` cannot become atomics");
            let help = "a read may miss what another workgroup stored in the same dispatch";
            problems.push(Problem::loss(origin.span, Loss::Coherent, message).help(help));
        }
    }
}

/// Gives the members that should have become atomics, and cannot.
fn buffer(module: &mut Module, id: VarId) -> Vec<Field> {
    let (Class::Block(Space::Storage { .. }, packing), &Type::Struct(block), true) =
        (module[id].class, &module[id].ty, module[id].coherent)
    else {
        return Vec::new();
    };
    let (members, left): (Vec<usize>, _) = (exchanged(module, id, block).into_iter())
        .partition(|&at| can_be_atomic(module, id, packing, &module[block].fields[at].ty));
    let mut names = Vec::new();
    for at in members {
        make_atomic(module, block, at);
        names.push(format!("`{}`", module[block].fields[at].name));
    }
    if !names.is_empty() {
        let names = names.join(", ");
        let text = format!("coherent, so other workgroups see {names} through atomics");
        resources::mark(module, id, &text);
    }
    left.into_iter()
        .map(|at| module[block].fields[at].clone())
        .collect()
}

/// The coherent members that are both stored to and read, other than by atomic functions.
fn exchanged(module: &Module, id: VarId, block: StructId) -> Vec<usize> {
    fn member(place: &Expr, id: VarId) -> Option<usize> {
        let base = place.args.first().filter(|_| place.is_access())?;
        match place.op {
            Op::Member(field) if base.op == Op::Var(id) => Some(field as usize),
            _ => member(base, id),
        }
    }
    let fields = &module[block].fields;
    let (mut reads, mut stored) = (vec![0; fields.len()], vec![false; fields.len()]);
    module.each_expr(|_, expr| {
        let first = expr.args.first();
        if let (Op::Member(field), true) =
            (&expr.op, first.is_some_and(|base| base.op == Op::Var(id)))
        {
            reads[*field as usize] += 1;
        }
        let is_atomic = matches!(expr.op, Op::Builtin(Builtin::Atomic(_)));
        if (is_atomic || matches!(expr.op, Op::Assign(None) | Op::Length))
            && let Some(at) = first.and_then(|place| member(place, id))
        {
            reads[at] -= 1;
        }
        for at in effects::targets(module, expr).filter_map(|place| member(place, id)) {
            stored[at] |= !is_atomic;
        }
    });
    let whole_block = !fields.iter().any(|field| field.coherent);
    (0..fields.len())
        .filter(|&at| stored[at] && reads[at] > 0 && (whole_block || fields[at].coherent))
        .collect()
}

/// Whether atomics can have its layout, and no other buffer would change with it.
fn can_be_atomic(module: &Module, buffer: VarId, packing: Packing, ty: &Type) -> bool {
    match ty {
        Type::Scalar(scalar) | Type::Vector(scalar, _) => *scalar != Scalar::Half,
        Type::Array(element, _) => {
            let is_padded = matches!(
                (element.width(), packing),
                (Some(3), Packing::Std430) | (Some(1..=3), Packing::Std140)
            );
            !is_padded && can_be_atomic(module, buffer, packing, element)
        }
        Type::Struct(inner) => {
            let holds_it = |&other: &VarId| {
                other != buffer
                    && matches!(module[other].class, Class::Block(Space::Storage { .. }, _))
                    && module[other].ty.contains(module, &|part| part == ty)
            };
            !module.global_ids().iter().any(holds_it)
                && (module[*inner].fields.iter())
                    .all(|field| can_be_atomic(module, buffer, packing, &field.ty))
        }
        _ => false,
    }
}

fn make_atomic(module: &mut Module, holder: StructId, at: usize) {
    match *module[holder].fields[at].ty.innermost() {
        Type::Struct(inner) => {
            (0..module[inner].fields.len()).for_each(|at| make_atomic(module, inner, at))
        }
        _ => module[holder].fields[at].atomic = true,
    }
}
