//! Keeps the arithmetic behind a `precise` variable in its stated order, and unfused.
//!
//! WGSL lets a compiler reorder and fuse any float arithmetic. Each step's result therefore passes through its
//! bits, in a way that changes nothing and that compilers do not see through. As in GLSL, the functions that such
//! arithmetic calls are free, so what comes from them or from the caller passes through too.

use super::support::helpers::{helper, instance};
use crate::tree::share::{expand_compound, expand_step, pin, share};
use crate::tree::*;
use crate::wgsl::type_name;
use rustc_hash::{FxHashMap, FxHashSet};

const PRECISE: &str = "\
// Stands for GLSL's `precise`. It returns `value`, since the lesser of a word and its complement
// has a clear top bit. Compilers do not see that, so they cannot fuse or reorder across it.
fn $name(value: $T) -> $T {
    let bits = bitcast<$U>(value);
    return bitcast<$T>(bits ^ (min(bits, ~bits) >> $TOP));
}";

/// A variable, and the member of it if it is a struct or a block. Anything finer counts as the whole.
type Place = (VarId, Option<u32>);

/// The places whose values flow into a precise one.
#[derive(Default)]
struct Feeding {
    places: FxHashSet<Place>,
    /// The variables of which any part does.
    vars: FxHashSet<VarId>,
    /// The variables that get values from a caller or a callee.
    foreign: FxHashSet<VarId>,
}

pub(super) fn run(module: &mut Module) {
    let mut fields = module.structs.iter().flat_map(|declared| &declared.fields);
    if !(module.vars.iter().any(|variable| variable.precise)
        || module.functions.iter().any(|function| function.precise)
        || fields.any(|field| field.precise))
    {
        return;
    }
    let feeding = Feeding::of(module);
    module.each_body(|module, function, body| {
        each_stmt_mut(body, &mut |stmt| {
            let is_precise = match stmt.kind {
                StmtKind::Declare(id, _) => feeding.includes(module, &module.var(id)),
                StmtKind::Return(_) => module[function].precise,
                _ => false,
            };
            let is_used = !matches!(stmt.kind, StmtKind::Expr(_));
            if let Some(root) = stmt.expr_mut() {
                feeding.protect(module, root, is_precise, is_used);
            }
        })
    });
}

fn place(expr: &Expr) -> Option<Place> {
    match expr.op {
        Op::Var(id) => Some((id, None)),
        Op::Member(field) => place(&expr.args[0]).map(|(id, outer)| (id, outer.or(Some(field)))),
        _ if expr.is_access() => place(&expr.args[0]),
        _ => None,
    }
}

/// Whether the author called this place precise, or something that holds it or that it holds.
fn is_declared(module: &Module, target: &Expr) -> bool {
    let has_precise_field = |ty: &Type| matches!(ty, Type::Struct(id) if module[*id].fields.iter().any(|field| field.precise));
    let mut path = std::iter::successors(Some(target), |part| {
        part.args.first().filter(|_| part.is_access())
    });
    target.ty.contains(module, &has_precise_field)
        || path.any(|part| match part.as_field() {
            Some((id, field)) => module[id].fields[field].precise,
            None => part.as_var().is_some_and(|id| module[id].precise),
        })
}

fn reads(expr: &Expr, found: &mut Vec<Place>) {
    let Some(read) = place(expr) else {
        return expr.args.iter().for_each(|arg| reads(arg, found));
    };
    found.push(read);
    let mut part = expr;
    while part.is_access() {
        part.args[1..].iter().for_each(|index| reads(index, found));
        part = &part.args[0];
    }
}

impl Feeding {
    fn of(module: &Module) -> Feeding {
        let mut feeding = Feeding::default();
        let mut pending = Vec::new();
        // For each variable, the member that a statement writes and the value that it computes.
        let mut sources: FxHashMap<VarId, Vec<(Option<u32>, &Expr)>> = FxHashMap::default();
        for function in module.function_ids() {
            feeding.foreign.extend(&module[function].params);
            each_stmt(&module[function].body, &mut |stmt| match &stmt.kind {
                StmtKind::Return(Some(value)) if module[function].precise => {
                    reads(value, &mut pending)
                }
                StmtKind::Declare(id, Some(value)) if is_declared(module, &module.var(*id)) => {
                    reads(value, &mut pending)
                }
                StmtKind::Declare(id, Some(value)) => {
                    sources.entry(*id).or_default().push((None, value))
                }
                _ => {}
            });
        }
        module.each_expr(|_, expr| {
            for target in effects::targets(module, expr) {
                let Some((id, member)) = place(target) else {
                    continue;
                };
                let value = match expr.op {
                    Op::Assign(None) => &expr.args[1],
                    Op::Assign(_) | Op::Step { .. } => expr,
                    _ => {
                        feeding.foreign.insert(id);
                        expr
                    }
                };
                match is_declared(module, target) {
                    true => reads(value, &mut pending),
                    false => sources.entry(id).or_default().push((member, value)),
                }
            }
        });
        while let Some((id, member)) = pending.pop() {
            if feeding.places.insert((id, member)) {
                feeding.vars.insert(id);
                let writes = sources.entry(id).or_default();
                let overlaps =
                    |written: Option<u32>| written.zip(member).is_none_or(|(a, b)| a == b);
                for (_, value) in writes.extract_if(.., |write| overlaps(write.0)) {
                    reads(value, &mut pending);
                }
            }
        }
        feeding
    }

    fn includes(&self, module: &Module, target: &Expr) -> bool {
        is_declared(module, target)
            || place(target).is_some_and(|(id, member)| match member {
                Some(_) => self.places.contains(&(id, member)) || self.places.contains(&(id, None)),
                None => self.vars.contains(&id),
            })
    }

    /// `is_precise` says that the value of `expr` flows into a precise place.
    fn protect(&self, module: &mut Module, expr: &mut Expr, is_precise: bool, is_used: bool) {
        let is_precise = is_precise
            || effects::targets(module, expr).any(|target| self.includes(module, target));
        let is_float = expr.ty.is_float();
        if is_precise && is_float {
            spell_out(module, expr, is_used);
        }
        let written: Vec<*const Expr> = effects::targets(module, expr)
            .map(std::ptr::from_ref)
            .collect();
        let picks = expr.is_access();
        for (at, arg) in expr.args.iter_mut().enumerate() {
            match written.contains(&std::ptr::from_ref(arg)) || (picks && at == 0) {
                true => self.protect_indexes(module, arg, is_precise),
                false => self.protect(module, arg, is_precise, true),
            }
        }
        let may_merge = match &expr.op {
            Op::Binary(_) | Op::Call(_) => true,
            Op::Builtin(builtin) => *builtin != Builtin::Bitcast,
            _ => {
                let mut whole = &*expr;
                while whole.is_access() {
                    whole = &whole.args[0];
                }
                match whole.op {
                    Op::Var(id) => self.foreign.contains(&id),
                    // A struct or an array cannot pass through as a whole.
                    Op::Call(_) => whole.ty.scalar().is_none(),
                    _ => false,
                }
            }
        };
        if is_precise && is_float && may_merge && !is_constant(module, expr) {
            let (ty, value) = (expr.ty.clone(), expr.take());
            expr.replace(Expr::native(opaque(module, &ty), vec![value], ty));
            expr.parens = false;
        }
    }

    /// A place, or what a part is picked from, must stay as it is.
    fn protect_indexes(&self, module: &mut Module, mut part: &mut Expr, is_precise: bool) {
        while part.is_access() {
            for index in &mut part.args[1..] {
                self.protect(module, index, is_precise, true);
            }
            part = &mut part.args[0];
        }
        if !matches!(part.op, Op::Var(_)) {
            self.protect(module, part, is_precise, true);
        }
    }
}

/// The first test spares folding a long chain again at each of its steps.
fn is_constant(module: &Module, expr: &Expr) -> bool {
    !expr
        .args
        .iter()
        .any(|arg| matches!(arg.op, Op::Native { .. }))
        && fold::default_value(module, expr).is_some()
}

/// Writes `x += y` and `x++` as plain assignments, so that the sum can be protected before it is stored.
fn spell_out(module: &mut Module, expr: &mut Expr, is_used: bool) {
    let ty = expr.ty.clone();
    let mut old = None;
    if is_used && matches!(expr.op, Op::Step { prefix: false, .. }) {
        let again = pin(module, &mut expr.args[0], true);
        let first = std::mem::replace(&mut expr.args[0], again);
        old = Some(share(module, first, "before", true));
    }
    expand_step(expr);
    expand_compound(module, expr);
    expr.ty = ty;
    if let Some(mut old) = old {
        let parts = vec![old.get(), expr.take(), old.get()];
        expr.replace(Expr::comma(parts));
    }
}

/// The helper that gives back a float, a vector or a matrix by a route that a compiler cannot follow.
fn opaque(module: &mut Module, ty: &Type) -> SmolStr {
    let spelt = type_name(module, ty);
    let parts = match *ty {
        Type::Matrix(scalar, columns, rows) => {
            let each = opaque(module, &Type::Vector(scalar, rows));
            Vec::from_iter((0..columns).map(|at| format!("{each}(value[{at}])"))).join(", ")
        }
        _ if ty.scalar() == Some(Scalar::Half) => {
            let wide = ty.with_scalar(Scalar::Float);
            format!(
                "{}({}(value))",
                opaque(module, &wide),
                type_name(module, &wide)
            )
        }
        _ => {
            let top = if ty.is_scalar() { "31u" } else { "$U(31)" };
            return instance(module, "precise", &PRECISE.replace("$TOP", top), ty);
        }
    };
    helper(module, &format!("precise_{spelt}"), || {
        format!("fn $name(value: {spelt}) -> {spelt} {{\n    return {spelt}({parts});\n}}")
    })
}
