//! Finds the workgroup variables by which a port only shows WGSL that a value is uniform.

use naga::{Expression, GlobalVariable, Handle, Module, Statement};

/// Whether `variable` is named in one place alone: a function that does nothing but store to it
/// and then pass it to `workgroupUniformLoad`.
pub(super) fn is_vote(module: &Module, variable: Handle<GlobalVariable>) -> bool {
    let entries = module.entry_points.iter().map(|entry| &entry.function);
    let functions = module
        .functions
        .iter()
        .map(|(_, function)| function)
        .chain(entries);
    let named = Expression::GlobalVariable(variable);
    let users =
        functions.filter(|function| function.expressions.iter().any(|(_, it)| *it == named));
    let [user] = Vec::from_iter(users)[..] else {
        return false;
    };
    let effects = user
        .body
        .iter()
        .filter(|it| !matches!(it, Statement::Emit(_) | Statement::Return { .. }));
    let mut expressions = user.expressions.iter();
    match Vec::from_iter(effects)[..] {
        [
            Statement::Store { pointer, .. },
            Statement::WorkGroupUniformLoad {
                pointer: loaded, ..
            },
        ] => {
            [pointer, loaded]
                .iter()
                .all(|&&it| user.expressions[it] == named)
                && !expressions.any(|(_, it)| matches!(it, Expression::Load { .. }))
        }
        _ => false,
    }
}
