//! Makes a copy of a function for each image, or array or struct of textures, that it is called with.
//!
//! naga writes only to a global image, and WGSL has no struct that holds a texture. Such an
//! argument is always a uniform, so the copy names it directly. A depth texture has a WGSL type of its own,
//! so a function that gets both it and others is copied too.

use super::support::origins::{Origins, roots};
use crate::diagnostic::Problem;
use crate::limits;
use crate::tree::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The copies of each function, with the arguments that each is for.
type Copies = FxHashMap<FunctionId, Vec<(Vec<Expr>, FunctionId)>>;

/// The parameters that are replaced by their arguments.
type Early = FxHashSet<VarId>;

fn early_parameters(module: &Module) -> Early {
    let functions = effects::callees_first(module);
    let params = || {
        functions
            .iter()
            .flat_map(|&id| module[id].params.iter().copied())
    };
    let mut early: Early = params()
        .filter(|&param| module[param].ty.is_bound_early(module))
        .collect();
    if !params().any(|param| module[param].ty.is_opaque()) {
        return early;
    }
    let (origins, mut compared) = (Origins::of(module), FxHashSet::default());
    module.each_expr(|_, expr| {
        if expr.makes_shadow_sampler() {
            compared.extend(origins.behind(expr));
        }
    });
    early.extend(params().filter(|&param| {
        let given = origins.of_variable(param);
        let depths = given.iter().filter(|id| compared.contains(id)).count();
        let is_shadow = matches!(module[param].ty, Type::Texture(texture) if texture.shadow);
        depths > 0 && depths < given.len() && !is_shadow
    }));
    // A parameter that is passed on to such a parameter is replaced too.
    for &id in &functions {
        each_expr(&module[id].body, &mut |expr| {
            let Op::Call(callee) = expr.op else { return };
            for (param, arg) in module[callee].params.iter().zip(&expr.args) {
                if early.contains(param) {
                    early.extend(roots(arg).into_iter().filter(|&root| !module[root].global));
                }
            }
        });
    }
    early
}

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let early = early_parameters(module);
    let is_offered = |param: &VarId| {
        module
            .exports
            .iter()
            .any(|&id| module[id].params.contains(param))
    };
    if let Some(&param) = early.iter().filter(|param| is_offered(param)).min() {
        let message = "this parameter gets both depth and colour textures, which WGSL tells apart, so a library cannot offer its function";
        return problems.push(Problem::error(module[param].origin.span, message));
    }
    let is_generic = |module: &Module, id: FunctionId| {
        module[id].params.iter().any(|param| early.contains(param))
    };
    let (generic, mut pending): (Vec<FunctionId>, Vec<FunctionId>) = module
        .function_ids()
        .into_iter()
        .partition(|&id| is_generic(module, id));
    if generic.is_empty() {
        return;
    }
    let mut copies: Copies = generic.into_iter().map(|id| (id, Vec::new())).collect();
    let most = module.functions.len() + limits::SPECIALISATIONS;
    while let Some(caller) = pending.pop() {
        let mut body = std::mem::take(&mut module[caller].body);
        each_root_mut(&mut body, &mut |root| {
            root.walk_mut(&mut |call| {
                problems.extend(redirect(module, &early, &mut copies, &mut pending, call))
            })
        });
        module[caller].body = body;
        if module.functions.len() > most {
            return problems.push(limits::exceeded(
                module[caller].origin.span,
                "the number of functions copied for their images",
                limits::SPECIALISATIONS,
            ));
        }
    }
    let replaced = |item: Item| match &item {
        Item::Function(id) if copies.contains_key(id) => copies[id]
            .iter()
            .map(|copy| Item::Function(copy.1))
            .collect(),
        _ => vec![item],
    };
    module.items = module.items.drain(..).flat_map(replaced).collect();
}

fn redirect(
    module: &mut Module,
    early: &Early,
    copies: &mut Copies,
    pending: &mut Vec<FunctionId>,
    call: &mut Expr,
) -> Option<Problem> {
    let Op::Call(callee) = call.op else {
        return None;
    };
    let known = copies.get_mut(&callee)?;
    let mut params = module[callee].params.iter();
    let (bound, passed): (Vec<Expr>, Vec<Expr>) = call
        .args
        .drain(..)
        .partition(|_| params.next().is_some_and(|param| early.contains(param)));
    call.args = passed;
    let is_fixed = |arg: &Expr| {
        !roots(arg).is_empty()
            && roots(arg).iter().all(|&root| module[root].global)
            && !arg
                .any(&|node| node.op == Op::Index && fold::integer(module, &node.args[1]).is_none())
    };
    if let Some(arg) = bound.iter().find(|arg| !is_fixed(arg)) {
        return Some(Problem::error(
            arg.origin.span,
            "WebGPU has no way to pass an image, a depth texture or a struct with textures that is picked at run time",
        ));
    }
    let found = known
        .iter()
        .find(|(args, _)| args.iter().zip(&bound).all(|(a, b)| a.same(b)))
        .map(|copy| copy.1);
    call.op = Op::Call(found.unwrap_or_else(|| {
        let id = copy(module, early, callee, &bound);
        if !known.is_empty() {
            module[id].name =
                format!("{}_{}", module[id].name, module.name_of_place(&bound[0])).into();
        }
        known.push((bound, id));
        pending.push(id);
        id
    }));
    None
}

fn copy(module: &mut Module, early: &Early, original: FunctionId, bound: &[Expr]) -> FunctionId {
    let mut function = module[original].clone();
    let (early, kept): (Vec<VarId>, _) =
        (function.params.iter()).partition(|param| early.contains(param));
    function.params = kept;
    each_root_mut(&mut function.body, &mut |root| {
        root.substitute(&|expr| {
            let index = early.iter().position(|&param| expr.op == Op::Var(param))?;
            let mut arg = bound[index].again();
            arg.walk_mut(&mut |node| node.origin = expr.origin);
            Some(arg)
        })
    });
    module.copy_function(function)
}
