//! Gives each texture in an array or a struct, and each block in an array, a binding of its own.

use super::support::{items, resources};
use crate::diagnostic::Problem;
use crate::tree::*;
use crate::{Feature, limits};
use rustc_hash::FxHashMap;

/// The most bindings that one variable is split into: WebGPU's default limit of textures in a stage.
pub(super) const MOST_PARTS: usize = 16;

/// The variable for each path of constant indexes and fields.
type Parts = FxHashMap<VarId, FxHashMap<Vec<u32>, VarId>>;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let parts = declare_parts(module, |module, id| must_split(module, id, problems));
    for id in 0..module.structs.len() {
        for index in 0..module.structs[id].fields.len() {
            let ty = module.structs[id].fields[index].ty.innermost();
            module.structs[id].fields[index].removed = ty.is_opaque() || module.is_emptied(ty);
        }
    }
    if !parts.is_empty() && !name_parts(module, &parts, problems) {
        return;
    }
    items::remove(module, true, |module, item| match *item {
        Item::Var(id) => module.is_emptied(module[id].ty.innermost()),
        Item::Struct(id) => module.is_emptied(&Type::Struct(id)),
        _ => false,
    });
    module.each_expr(|_, expr| {
        let unreachable = match (expr.as_field(), expr.as_var()) {
            (Some((id, field)), _) => module[id].fields[field].removed,
            (_, Some(id)) => {
                (parts.contains_key(&id) && module[id].class != Class::LooseUniform)
                    || module.is_emptied(expr.ty.innermost())
            }
            _ => false,
        };
        if unreachable {
            let problem = Problem::error(
                expr.origin.span,
                "WebGPU has no values that hold textures or blocks",
            );
            problems.push(problem.help("name one element of the uniform, by a constant index"));
        }
    });
}

/// Splits these arrays of textures, and nothing else.
pub(super) fn only(module: &mut Module, arrays: &[VarId], problems: &mut Vec<Problem>) {
    let parts = declare_parts(module, |_, id| arrays.contains(&id));
    name_parts(module, &parts, problems);
}

fn declare_parts(
    module: &mut Module,
    mut is_split: impl FnMut(&mut Module, VarId) -> bool,
) -> Parts {
    let mut parts = Parts::default();
    for item in std::mem::take(&mut module.items) {
        match item {
            Item::Var(id) if is_split(module, id) => {
                split(module, id, parts.entry(id).or_default())
            }
            _ => module.items.push(item),
        }
    }
    parts
}

/// Puts the parts in the place of their wholes. Tells whether it could.
fn name_parts(module: &mut Module, parts: &Parts, problems: &mut Vec<Problem>) -> bool {
    module.each_root_mut(|module, root| problems.extend(choose_all(module, parts, root).err()));
    if problems.iter().any(Problem::is_error) {
        return false;
    }
    module.each_root_mut(|module, root| {
        root.substitute(&|expr| {
            let part = parts.get(&expr.root()?)?.get(&path(module, expr)?)?;
            Some(module.var(*part))
        })
    });
    true
}

fn textures_in(module: &Module, ty: &Type) -> usize {
    match ty {
        Type::Array(element, length) => textures_in(module, element) * length.count as usize,
        Type::Struct(id) => module[*id]
            .fields
            .iter()
            .map(|field| textures_in(module, &field.ty))
            .sum(),
        _ => usize::from(ty.is_opaque()),
    }
}

fn must_split(module: &mut Module, id: VarId, problems: &mut Vec<Problem>) -> bool {
    let Variable {
        ty, class, origin, ..
    } = &module[id];
    let (span, count) = (origin.span, resources::elements(ty) as usize);
    if textures_in(module, ty) > limits::TEXTURES
        && !(*class == Class::Handle
            && ty.element().is_some_and(|(element, _)| element.is_opaque()))
    {
        problems.push(limits::exceeded(
            span,
            "the number of textures in a uniform",
            limits::TEXTURES,
        ));
        return false;
    }
    match class {
        Class::LooseUniform => ty.contains(module, &Type::is_opaque),
        Class::Handle | Class::Block(..) if matches!(ty, Type::Array(..)) => {
            let (is_handle, fits) = (*class == Class::Handle, (1..=MOST_PARTS).contains(&count));
            if is_handle && (!fits || module.features.contains(&Feature::BindingArrays)) {
                let what = "arrays of this many textures (binding arrays)";
                problems.extend(module.require(Feature::BindingArrays, span, what));
                return false;
            }
            let refusal = || Problem::error(span, "WebGPU has no binding arrays of buffers");
            problems.extend((!fits).then(refusal));
            fits
        }
        _ => false,
    }
}

fn split(module: &mut Module, id: VarId, parts: &mut FxHashMap<Vec<u32>, VarId>) {
    let whole = module[id].clone();
    let is_block = matches!(whole.class, Class::Block(..));
    let mut binding = whole.binding;
    let mut pending = vec![(Vec::new(), whole.name.to_string(), whole.ty.clone())];
    while let Some((path, name, ty)) = pending.pop() {
        let child = |index: usize, part: &dyn std::fmt::Display, ty: &Type| {
            (
                [&path[..], &[index as u32]].concat(),
                format!("{name}_{part}"),
                ty.clone(),
            )
        };
        match &ty {
            Type::Array(element, _) if is_block || element.contains(module, &Type::is_opaque) => {
                let indexes = (0..ty.count() as usize).rev();
                pending.extend(indexes.map(|index| child(index, &index, element)));
            }
            Type::Struct(inner) if !is_block => {
                let fields = module[*inner].fields.iter().enumerate().rev();
                pending.extend(fields.map(|(index, field)| child(index, &field.name, &field.ty)));
            }
            _ if is_block || ty.is_opaque() => {
                let class = if is_block { whole.class } else { Class::Handle };
                let part = module.add_var(Variable {
                    name: name.into(),
                    ty,
                    class,
                    binding,
                    ..whole.clone()
                });
                // The later parts take the next registers, or else the free bindings after the first.
                binding = Binding {
                    declared: binding.class.and(binding.declared).map(|number| number + 1),
                    number: whole.binding.declared.unwrap_or(0),
                    ..binding
                };
                module.items.push(Item::Var(part));
                parts.insert(path, part);
            }
            _ => {}
        }
    }
    if whole.class == Class::LooseUniform {
        module.items.push(Item::Var(id));
    }
}

/// The first index that picks a part at run time, and how many there are to pick from.
fn variable_index<'a>(
    module: &Module,
    parts: &Parts,
    expr: &'a mut Expr,
) -> Option<(&'a mut Expr, u32)> {
    let picks_part = |root: VarId| match module[root].class {
        Class::Block(..) => expr.ty.innermost() == module[root].ty.innermost(),
        _ => true,
    };
    if expr.op == Op::Index
        && expr
            .root()
            .is_some_and(|root| parts.contains_key(&root) && picks_part(root))
        && fold::integer(module, &expr.args[1]).is_none()
    {
        let count = expr.args[0].ty.element()?.1;
        return Some((&mut expr.args[1], count));
    }
    let first_is_place = expr.is_access()
        || matches!(expr.op, Op::Length)
        || effects::targets(module, expr)
            .next()
            .is_some_and(|target| std::ptr::eq(target, &expr.args[0]));
    let mut places = expr
        .args
        .iter_mut()
        .enumerate()
        .filter(|(index, arg)| (*index == 0 && first_is_place) || arg.ty.is_opaque());
    places.find_map(|(_, arg)| variable_index(module, parts, arg))
}

fn choose_all(module: &mut Module, parts: &Parts, expr: &mut Expr) -> Result<(), Problem> {
    let reads_block = expr
        .root()
        .is_some_and(|root| matches!(module[root].class, Class::Block(..)));
    if !expr.ty.is_opaque() && (reads_block || !expr.is_access()) {
        choose_by_index(module, parts, expr)?;
    }
    expr.args
        .iter_mut()
        .try_for_each(|arg| choose_all(module, parts, arg))
}

/// Turns a use of `textures[i]` or `blocks[i]` into one use of each, chosen by `i`.
fn choose_by_index(module: &mut Module, parts: &Parts, user: &mut Expr) -> Result<(), Problem> {
    let Some((slot, count)) = variable_index(module, parts, user) else {
        return Ok(());
    };
    let mut index = share::share(module, slot.clone(), "index", false);
    let template = user.take();
    module.repeat(template.size() * count as usize, template.origin.span)?;
    let mut choices: Vec<(Expr, Expr)> = Vec::new();
    for value in 0..count {
        let mut choice = template.again();
        let Some((slot, _)) = variable_index(module, parts, &mut choice) else {
            return Ok(());
        };
        *slot = Expr::filled(value as i32, &slot.ty);
        let test = Expr::binary(Binary::Equal, index.get(), slot.clone());
        choices.push((test, choice));
    }
    let last = choices.pop().map_or_else(Expr::default, |choice| choice.1);
    user.replace(choices.into_iter().rfold(last, |rest, (test, choice)| {
        Expr::new(Op::Ternary, vec![test, choice, rest], template.ty.clone())
    }));
    Ok(())
}

fn path(module: &Module, expr: &Expr) -> Option<Vec<u32>> {
    let step = match expr.op {
        Op::Var(_) => return Some(Vec::new()),
        Op::Member(field) => field,
        Op::Index => fold::integer(module, &expr.args[1])? as u32,
        _ => return None,
    };
    Some([path(module, &expr.args[0])?, vec![step]].concat())
}
