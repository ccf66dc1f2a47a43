//! The WGSL functions that lowerings add as text.

use crate::tree::*;
use crate::wgsl::type_name;

const AT_RUN_TIME: &str = "\
// Hides a constant that WGSL would refuse here.
fn $name(value: $T) -> $T {
    return value;
}";

/// Adds a WGSL function once, and gives its name. `$name` in the text stands for the name.
pub fn helper(module: &mut Module, name: &str, text: impl FnOnce() -> String) -> SmolStr {
    if !module.helpers.iter().any(|known| known.name == name) {
        module.helpers.push(Helper {
            name: name.into(),
            text: text().replace("$name", name),
        });
    }
    name.into()
}

/// Adds a helper from a template for one type, which `$T` stands for. `$F`, `$I`, `$U` and `$B` are its shape with other components.
pub fn instance(module: &mut Module, stem: &str, template: &str, ty: &Type) -> SmolStr {
    let spelt = [
        ("$T", ty.clone()),
        ("$F", ty.with_scalar(Scalar::Float)),
        ("$I", ty.with_scalar(Scalar::Int)),
        ("$U", ty.with_scalar(Scalar::Uint)),
        ("$B", ty.with_scalar(Scalar::Bool)),
    ]
    .map(|(word, ty)| (word, type_name(module, &ty)));
    helper(module, &format!("{stem}_{}", spelt[0].1), || {
        spelt.iter().fold(template.to_owned(), |text, (word, ty)| {
            text.replace(word, ty)
        })
    })
}

/// A call of a helper from a template, for the type of its first argument.
pub fn templated(
    module: &mut Module,
    stem: &str,
    template: &str,
    args: Vec<Expr>,
    result: Type,
) -> Expr {
    let name = instance(module, stem, template, &args[0].ty);
    let effects = args.iter().any(|arg| arg.op == Op::AddressOf);
    Expr::new(Op::Native { name, effects }, args, result)
}

/// The same value, in a form that WGSL does not evaluate while it compiles.
pub fn at_run_time(module: &mut Module, constant: Expr) -> Expr {
    let ty = constant.ty.clone();
    templated(module, "at_run_time", AT_RUN_TIME, vec![constant], ty)
}

/// Whether the call of a built-in is still a constant expression in WGSL, if its operands are.
pub fn is_evaluated_by_naga(call: &Expr) -> bool {
    use Builtin::*;
    match call.op {
        Op::Builtin(Mix | Select | Smoothstep | Ldexp | Mod | IsNan | IsInf | Not) => false,
        Op::Builtin(Log10 | CountOneBits | FirstTrailingBit | FirstLeadingBit) => false,
        Op::Builtin(Dot) => call.args[0].ty.is_vector(),
        Op::Builtin(builtin) => builtin.has_rule(),
        _ => false,
    }
}
