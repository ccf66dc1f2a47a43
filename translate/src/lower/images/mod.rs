//! Gives each image that the target cannot bind a form that it can: a wider format, a sampled texture or a buffer.

mod buffer;
mod choice;
mod texels;

use super::support::images::{self, Image};
use super::support::resources;
use super::{Shader, split};
use crate::diagnostic::Problem;
use crate::tree::*;
use crate::{Options, Stage};
use choice::Choice;
use shaderport_webgpu::image::{Form, LoweredImage};
use shaderport_webgpu::{Support, Usage};
use std::rc::Rc;

pub(super) fn run(shaders: &mut [Shader], options: &Options) {
    for Shader { module, problems } in shaders {
        let all = images::of(module);
        // `handles` refuses a vertex shader that writes an image.
        let writes = |image: &Image| image.stored || image.atomic;
        if all.is_empty() || (module.stage == Stage::Vertex && all.iter().any(writes)) {
            continue;
        }
        if options.native_images {
            give_results_by_loads(module, &all);
            continue;
        }
        let (mut native, mut choices) = choice::of(module, all, options);
        if split_arrays(module, &choices, options, problems) {
            (native, choices) = choice::of(module, images::of(module), options);
        }
        let widened = choices.iter().filter(|own| own.form.form == Form::Widened);
        let widened = widened.map(|own| (own.images[0], own.form.stored));
        for (image, format) in (native.iter().map(|own| (*own, own.format))).chain(widened) {
            if let Support::With(feature) = format.support(image.usage()) {
                let what = match image.usage() {
                    Usage::Atomic => "texture atomics on so many images".to_owned(),
                    _ => format!("`{}` storage textures that are used so", image.format),
                };
                problems.extend(module.require(feature, module[image.id].origin.span, &what));
            }
        }
        if choices.iter().any(|choice| choice.form.buffer().is_some()) {
            order_buffers_with_images(module);
        }
        for choice in choices {
            let warning = lower(module, choice);
            resources::tell_host(options, problems, warning);
        }
    }
}

/// Gives each element its own variable in the arrays that would be buffers, where every index is constant.
/// Most levels of a mip chain are only written, and so can stay textures. Tells whether there was any such array.
fn split_arrays(
    module: &mut Module,
    choices: &[Choice],
    options: &Options,
    problems: &mut Vec<Problem>,
) -> bool {
    let buffers = choices
        .iter()
        .filter(|choice| choice.form.buffer().is_some());
    let mut arrays = Vec::from_iter(
        buffers
            .flat_map(|choice| &choice.images)
            .map(|image| image.id),
    );
    arrays.retain(|&id| {
        let chain = (options.chain_levels.iter()).find(|own| *own.0 == *module[id].name);
        let most = chain.map_or(0, |own| own.1.min(split::MOST_PARTS as u32));
        let length = module[id]
            .ty
            .element()
            .filter(|own| own.0.is_opaque())
            .map(|own| own.1);
        length.is_some_and(|length| (1..=most).contains(&length))
    });
    module.each_expr(|_, expr| {
        if expr.op == Op::Index && fold::integer(module, &expr.args[1]).is_none() {
            arrays.retain(|&id| expr.root() != Some(id));
        }
    });
    if !arrays.is_empty() {
        split::only(module, &arrays, problems);
    }
    !arrays.is_empty()
}

/// Applies the choice, and gives the warning that tells the host its part.
fn lower(module: &mut Module, Choice { images, form }: Choice) -> Problem {
    let names: Vec<String> = (images.iter())
        .map(|image| format!("`{}`", module[image.id].name))
        .collect();
    let summary = match &names[..] {
        [name] => format!("{name} is {form}"),
        _ => format!("{} share {form}", names.join(", ")),
    };
    let id = images[0].id;
    let place = resources::mark(module, id, &summary);
    match &form.form {
        Form::Buffer(layout) => buffer::lower(module, &images, &form, layout, place),
        _ => retype(module, id, &form),
    }
    let warning = Problem::warning(module[id].origin.span, summary).help(form.host_part());
    module[id].lowered = Some(Rc::new(form));
    warning
}

/// Makes it a texture of another format or kind.
fn retype(module: &mut Module, id: VarId, image: &LoweredImage) {
    let change = |ty: &mut Type| match (ty, &image.form) {
        (Type::Texture(texture), Form::Sampled) => {
            (texture.kind, texture.storage.format) = (TextureKind::Separate, None)
        }
        (Type::Texture(texture), _) => texture.storage.format = Some(image.stored.name()),
        _ => {}
    };
    module[id].ty.change_innermost(change);
    module.each_expr_mut(|module, expr| {
        if expr.root() == Some(id) {
            expr.ty.change_innermost(change);
        } else if let Op::Texture(call) = &expr.op
            && expr.args[0].root() == Some(id)
            && let Some(at) = call.index_of(Role::Value)
        {
            let value = std::mem::take(&mut expr.args[at]);
            expr.args[at] = texels::narrowed(module, image, value);
        }
    });
}

/// A barrier on images must also order the buffers that some have become.
fn order_buffers_with_images(module: &mut Module) {
    module.each_expr_mut(|_, expr| {
        if let Op::Builtin(Builtin::Barrier { orders, .. }) = &mut expr.op {
            orders.storage |= orders.texture;
        }
    });
}

/// For reading the data flow only: an atomic whose result is used becomes one with none, and a load.
fn give_results_by_loads(module: &mut Module, all: &[Image]) {
    module.each_expr_mut(|_, expr| {
        let Op::Texture(call) = &expr.op else { return };
        let is_its = |image: &Image| image.needs_result && expr.args[0].root() == Some(image.id);
        if !call.action.is_atomic() || !all.iter().any(is_its) {
            return;
        }
        let with = |action: TextureAction, count: usize, ty: Type| {
            let roles = call.roles[..count].to_vec();
            let call = TextureCall {
                action,
                roles,
                ..(**call).clone()
            };
            let args = expr.args[..count].iter().map(Expr::again).collect();
            Expr::new(Op::Texture(Rc::new(call)), args, ty)
        };
        let action = match images::exchanges(call) {
            true => TextureAction::Atomic(Atomic::Max),
            false => call.action,
        };
        let texel = Type::Vector(expr.ty.scalar().unwrap_or(Scalar::Uint), 4);
        let (change, load) = (
            with(action, 3, expr.ty.clone()),
            with(TextureAction::Load, 2, texel),
        );
        expr.replace(Expr::comma(vec![change, load.swizzle(&[0])]));
    });
}
