//! wgpu's texture atomics give no previous value. An image that needs one becomes a storage buffer.
//!
//! The buffer holds the image's size as three `i32`, then its texels row by row.

use super::support::share::{may_write, share};
use crate::Feature;
use crate::diagnostic::Problem;
use crate::tree::*;
use rustc_hash::FxHashSet;

const SIZE: u32 = 0;
const TEXELS: u32 = 1;

fn atomic_name(expr: &Expr) -> Option<&'static str> {
    match &expr.op {
        Op::Texture(call) if call.action == TextureAction::Atomic => Some(call.name),
        _ => None,
    }
}

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let mut unused_results = FxHashSet::default();
    for id in module.function_ids() {
        each_stmt(&module[id].body, &mut |stmt| {
            if let StmtKind::Expr(expr) = &stmt.kind
                && atomic_name(expr)
                    .is_some_and(|name| !name.ends_with("Exchange") && !name.ends_with("Swap"))
            {
                unused_results.insert(std::ptr::from_ref(expr));
            }
        });
    }
    let mut images = Vec::new();
    module.each_expr(|_, expr| {
        if atomic_name(expr).is_some() && !unused_results.contains(&std::ptr::from_ref(expr)) {
            match expr.args[0].op {
                Op::Var(id) if module[id].global => {
                    images.extend((!images.contains(&id)).then_some(id))
                }
                _ => problems.push(Problem::error(
                    expr.origin.span,
                    "WebGPU has no texture atomics with a result on an array of images",
                )),
            }
        }
    });
    if images.is_empty() {
        return;
    }
    images
        .iter()
        .for_each(|&id| redeclare(module, id, problems));
    module.each_expr_mut(|module, expr| {
        if let Op::Texture(call) = expr.op.clone()
            && let Some(image) = expr.args[0].root().filter(|root| images.contains(root))
        {
            access(module, image, &call, expr);
        }
    });
}

fn redeclare(module: &mut Module, id: VarId, problems: &mut Vec<Problem>) {
    let Variable {
        name,
        ty: Type::Texture(texture),
        origin,
        ..
    } = module[id].clone()
    else {
        return;
    };
    problems.extend(module.require(Feature::TextureAtomics, origin.span, "texture atomics"));
    let message = format!(
        "wgpu's texture atomics give no previous value, so `{name}` is a storage buffer: its width, height and depth as `i32`, then its texels"
    );
    problems.push(Problem::warning(origin.span, message));
    let field = |name: &str, ty: Type| Field {
        name: name.into(),
        ty,
        origin,
        ..Field::default()
    };
    let fields = vec![
        field("size", Type::Vector(Scalar::Int, 3)),
        field("texels", Type::array(Type::Scalar(texture.scalar), 0)),
    ];
    let block = module.add_struct(Struct {
        name: format!("{name}_texels").into(),
        fields,
        origin,
        ..Struct::default()
    });
    (module[id].ty, module[id].class) = (
        Type::Struct(block),
        Class::Block(Space::Storage { written: true }, Packing::Std430),
    );
    let place = module
        .items
        .iter()
        .position(|item| matches!(item, Item::Var(found) if *found == id));
    module.items.insert(place.unwrap_or(0), Item::Struct(block));
}

fn access(module: &mut Module, image: VarId, call: &TextureCall, expr: &mut Expr) {
    let (size, texels) = (
        module.member(module.var(image), SIZE),
        module.member(module.var(image), TEXELS),
    );
    let extent = |width: Option<u8>| {
        size.clone()
            .swizzle(&[0, 1, 2][..usize::from(width.unwrap_or(1))])
    };
    if call.action == TextureAction::Size {
        return expr.replace(extent(expr.ty.width()));
    }
    let disturbed = expr.args.iter().any(may_write);
    let mut args: Vec<_> = expr
        .args
        .drain(1..)
        .map(|arg| share(module, arg, "texel", disturbed))
        .collect();
    let mut steps: Vec<Expr> = args.iter_mut().map(|arg| arg.get()).collect();
    let mut args: Vec<Expr> = args.iter_mut().map(|arg| arg.get()).collect();
    let position = args.remove(0);
    let width = position.ty.width().unwrap_or(1);
    let offset = (0..width - 1).rfold(position.clone().swizzle(&[width - 1]), |outer, axis| {
        Expr::binary(
            Binary::Add,
            Expr::binary(Binary::Multiply, outer, size.clone().swizzle(&[axis])),
            position.clone().swizzle(&[axis]),
        )
    });
    let texel = texels.index(offset);
    let scalar = texel.ty.scalar().unwrap_or(Scalar::Uint);
    let inside = match call.action {
        TextureAction::Load => Expr::construct(
            expr.ty.clone(),
            [texel]
                .into_iter()
                .chain([0, 0, 1].map(|value| Expr::int(value).cast(scalar)))
                .collect(),
        ),
        TextureAction::Store => Expr::assign(texel, args.remove(0).swizzle(&[0])),
        _ => {
            let builtin = &crate::builtins::named(&call.name.replace("imageAtomic", "atomic"))[0];
            Expr::new(
                Op::Builtin(builtin),
                [texel].into_iter().chain(args).collect(),
                expr.ty.clone(),
            )
        }
    };
    // As unsigned numbers, negative positions are too large.
    let below = Expr::binary(
        Binary::Less,
        position.cast(Scalar::Uint),
        extent(Some(width)).cast(Scalar::Uint),
    );
    let outside = if expr.ty == Type::Void {
        Expr::comma(Vec::new())
    } else {
        Expr::filled(0, &expr.ty)
    };
    steps.push(Expr::new(
        Op::Ternary,
        vec![
            Expr::native("all", vec![below], Type::BOOL),
            inside,
            outside,
        ],
        expr.ty.clone(),
    ));
    expr.replace(Expr::comma(steps));
}
