//! Follows a texture or an image to every call that uses it, through function parameters too.

use rustc_hash::{FxHashMap, FxHashSet};

use super::rewriter::Rewriter;
use crate::diagnostic::closest;
use crate::limits;
use crate::source::Span;
use crate::tree::*;

/// A variable, with the fields that lead from it to a texture if it holds structs. It stands for every element of an array.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Followed {
    pub id: VarId,
    fields: Vec<u32>,
}

impl Followed {
    fn new(id: VarId, fields: &[u32]) -> Followed {
        let fields = fields.to_vec();
        Followed { id, fields }
    }
}

/// What always stands for one of the resources followed.
pub(super) struct Aliases(FxHashSet<Followed>);

impl Aliases {
    /// The call that `expr` makes on one of the resources.
    pub fn call<'e>(&self, expr: &'e Expr) -> Option<&'e TextureCall> {
        match &expr.op {
            Op::Texture(call)
                if handle(&expr.args[0]).is_some_and(|found| self.0.contains(&found)) =>
            {
                Some(call)
            }
            _ => None,
        }
    }
}

/// Where an operand comes from that is a texture or holds some.
fn handle(expr: &Expr) -> Option<Followed> {
    match expr.op {
        Op::Var(id) => Some(Followed::new(id, &[])),
        Op::Construct if expr.ty.is_opaque() => handle(&expr.args[0]),
        Op::Index => handle(&expr.args[0]),
        Op::Member(field) => handle(&expr.args[0]).map(|mut outer| {
            outer.fields.push(field);
            outer
        }),
        _ => None,
    }
}

/// Adds the resource under `name`, or else each texture inside it.
fn collect(
    module: &Module,
    name: String,
    resource: Followed,
    ty: &Type,
    found: &mut Vec<(String, Followed)>,
) {
    match *ty.innermost() {
        Type::Struct(id) if module[resource.id].class == Class::LooseUniform => {
            for (field, at) in module[id].fields.iter().zip(0..) {
                if field.ty.contains(module, &Type::is_opaque) {
                    let (name, mut inner) = (format!("{name}.{}", field.name), resource.clone());
                    inner.fields.push(at);
                    collect(module, name, inner, &field.ty, found);
                }
            }
        }
        _ => found.push((name, resource)),
    }
}

/// The resource of this name. A texture in a struct is `material.diffuse`, or `material_diffuse` as in the WGSL.
///
/// When the shader has none, a similar name becomes a near miss.
pub(super) fn find(rewriter: &mut Rewriter, name: &str) -> Option<Followed> {
    let (module, mut all) = (&*rewriter.module, Vec::new());
    for id in module.global_ids() {
        let Variable {
            name, ty, class, ..
        } = &module[id];
        if matches!(class, Class::Output(_)) || ty.contains(module, &Type::is_opaque) {
            let whole = Followed::new(id, &[]);
            collect(module, name.to_string(), whole, ty, &mut all);
        }
    }
    let named = |name: &str| {
        let exact = all.iter().find(|known| known.0 == name);
        exact
            .or_else(|| all.iter().find(|known| known.0.replace('.', "_") == name))
            .map(|known| known.1.clone())
    };
    named(name).or_else(|| {
        let similar = closest(name, all.iter().map(|known| known.0.as_str()));
        rewriter.near.extend(
            similar
                .and_then(named)
                .map(|near| module[near.id].origin.span),
        );
        rewriter.absent.push(name.to_owned());
        None
    })
}

/// For each parameter of a function, the fields that lead from it to a followed resource.
type Mask = Vec<Vec<Vec<u32>>>;

type Instance = (FunctionId, Mask);

/// Finds what stands for `resources`. A function that makes a `relevant` call on a parameter, and is
/// given both them and other textures, is copied, so that each copy has one meaning.
pub(super) fn follow(
    rewriter: &mut Rewriter,
    resources: &[Followed],
    relevant: impl Fn(&TextureCall) -> bool,
) -> Option<Aliases> {
    let functions = rewriter.live_functions();
    let module = &mut *rewriter.module;
    let used = used_parameters(module, &functions, relevant);
    let mut aliases: FxHashSet<Followed> = resources.iter().cloned().collect();
    if used.is_empty() {
        return Some(Aliases(aliases));
    }
    let mask = |module: &Module,
                aliases: &FxHashSet<Followed>,
                callee: FunctionId,
                args: &[Expr]|
     -> Mask {
        let holds = |(param, arg): (&VarId, &Expr)| {
            let Some(given) = handle(arg).filter(|_| used.contains(param)) else {
                return Vec::new();
            };
            let inside = aliases.iter().filter(|alias| alias.id == given.id);
            let mut paths: Vec<Vec<u32>> = inside
                .filter_map(|alias| Some(alias.fields.strip_prefix(&given.fields[..])?.to_vec()))
                .collect();
            paths.sort();
            paths
        };
        module[callee].params.iter().zip(args).map(holds).collect()
    };

    let mut wanted: FxHashMap<FunctionId, Vec<Mask>> = FxHashMap::default();
    let note_calls = |module: &Module,
                      aliases: &FxHashSet<Followed>,
                      wanted: &mut FxHashMap<_, Vec<_>>,
                      expr: &Expr| {
        if let Op::Call(callee) = expr.op {
            let (masks, mask) = (
                wanted.entry(callee).or_default(),
                mask(module, aliases, callee, &expr.args),
            );
            if !masks.contains(&mask) {
                masks.push(mask);
            }
        }
    };
    for id in module.global_ids() {
        module[id].init.iter().for_each(|init| {
            init.walk(&mut |expr| note_calls(module, &aliases, &mut wanted, expr))
        });
    }
    // Callers come first, so that a function's instances are all known when it is reached.
    let mut copies: FxHashMap<Instance, FunctionId> = FxHashMap::default();
    for &original in functions.iter().rev() {
        let mut masks = wanted.remove(&original).unwrap_or_else(|| vec![Vec::new()]);
        masks.sort();
        for (index, mask) in masks.into_iter().enumerate() {
            let id = if index == 0 {
                original
            } else {
                copy_function(module, original, &rewriter.rewrite.name)
            };
            for (&param, paths) in module[id].params.iter().zip(&mask) {
                aliases.extend(paths.iter().map(|fields| Followed::new(param, fields)));
            }
            each_expr(&module[id].body, &mut |expr| {
                note_calls(module, &aliases, &mut wanted, expr)
            });
            if id != original {
                copies.insert((original, mask), id);
            }
        }
        if copies.len() > limits::FUNCTION_COPIES {
            let span: Span = module[original].origin.span;
            return rewriter.report(limits::exceeded(
                span,
                "the number of functions that a rewrite copies",
                limits::FUNCTION_COPIES,
            ));
        }
    }
    if !copies.is_empty() {
        module.each_expr_mut(|module, expr| {
            if let Op::Call(callee) = expr.op
                && let Some(&copy) =
                    copies.get(&(callee, mask(module, &aliases, callee, &expr.args)))
            {
                expr.op = Op::Call(copy);
            }
        });
    }
    Some(Aliases(aliases))
}

/// The parameters that reach a relevant call, directly or through further calls.
fn used_parameters(
    module: &Module,
    callees_first: &[FunctionId],
    relevant: impl Fn(&TextureCall) -> bool,
) -> FxHashSet<VarId> {
    let mut used = FxHashSet::default();
    for &id in callees_first {
        each_expr(&module[id].body, &mut |expr| {
            for (index, arg) in expr.args.iter().enumerate() {
                let reaches = match &expr.op {
                    Op::Texture(call) => index == 0 && relevant(call),
                    Op::Call(callee) => used.contains(&module[*callee].params[index]),
                    _ => false,
                };
                if reaches && let Some(found) = handle(arg).filter(|own| !module[own.id].global) {
                    used.insert(found.id);
                }
            }
        });
    }
    used
}

/// A copy with locals of its own, printed after the original.
fn copy_function(module: &mut Module, original: FunctionId, rewrite: &str) -> FunctionId {
    let mut function = module[original].clone();
    function.name = format!(
        "{}_{}",
        function.name,
        rewrite.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    )
    .into();
    let copy = module.copy_function(function);
    let place = module.place_of(Item::Function(original));
    let after = place.map_or(module.items.len(), |at| at + 1);
    module.items.splice(
        after..after,
        [Item::Note(Note::Blank), Item::Function(copy)],
    );
    copy
}

/// Refuses a resource that is no texture or image.
pub(super) fn require_texture(
    rewriter: &mut Rewriter,
    resource: &Followed,
    step: &str,
) -> Option<()> {
    let variable = &rewriter.module[resource.id];
    if matches!(variable.ty.innermost(), Type::Texture(_)) || !resource.fields.is_empty() {
        return Some(());
    }
    rewriter.refuse(
        variable.origin.span,
        format!(
            "`{step}` needs a texture or an image, and `{}` is neither",
            variable.name
        ),
    )
}
