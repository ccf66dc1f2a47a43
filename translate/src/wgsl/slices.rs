//! naga takes time that grows with the square of a function's length, so it is shown a very long one in slices.

use crate::tree::*;
use rustc_hash::FxHashSet;

/// The statements in one slice. A function of under four slices stays whole.
const SLICE: usize = 200;

/// The module with each very long function cut into several; nothing when it has none.
///
/// Each slice declares the earlier locals that it uses, so it is valid only if its statements are.
pub(super) fn of(module: &Module) -> Option<Module> {
    let mut long = module.function_ids();
    long.retain(|&id| module[id].body.len() >= 4 * SLICE);
    let mut sliced = (!long.is_empty()).then(|| module.clone())?;
    for id in long {
        let mut statements = std::mem::take(&mut sliced[id].body).into_iter();
        let is_entry = Some(id) == module.entry;
        while statements.len() > SLICE {
            let mut slice = sliced[id].clone();
            // Only the entry point can have its parameters.
            slice.params.retain(|_| !is_entry);
            // No GLSL name has this dot, which WGSL allows.
            slice.name = format!("{}·{}", slice.name, statements.len()).into();
            let own = statements.by_ref().take(SLICE).collect();
            slice.body = closed(module, &slice.params, own);
            let zero = (slice.result != Type::Void).then(|| Expr::zero(slice.result.clone()));
            slice.body.push(StmtKind::Return(zero).into());
            let slice = sliced.add_function(slice);
            sliced.items.push(Item::Function(slice));
        }
        sliced[id].body = closed(module, &module[id].params, statements.collect());
    }
    Some(sliced)
}

/// The statements, after a declaration of each local that they use and do not declare.
fn closed(module: &Module, params: &[VarId], statements: Block) -> Block {
    let mut known: FxHashSet<VarId> = params.iter().copied().collect();
    let mut body = Block::new();
    known.extend(locals_of(&statements));
    each_expr(&statements, &mut |expr| {
        if let Op::Var(id) = expr.op
            && !module[id].global
            && known.insert(id)
        {
            let ty = &module[id].ty;
            let value = match &module[id].value {
                Some(value) if ty.scalar().is_some() => fold::literal(module, ty, value),
                _ => Expr::zero(ty.clone()),
            };
            let is_constant = module[id].class == Class::Constant;
            body.push(StmtKind::Declare(id, is_constant.then_some(value)).into());
        }
    });
    body.extend(statements);
    body
}

#[cfg(test)]
mod tests {

    use crate::lower::{self, Shader};

    use crate::tree::*;
    use crate::{Options, front, wgsl};

    #[test]
    fn slices_are_valid_only_if_their_statements_are() {
        let repeated = "sum += GAIN * x; if (sum > 9.0) return; ".repeat(500);
        let text = format!(
            "in float x; out float y; void main() {{ const float GAIN = 2.0; float sum = x; {repeated} y = sum; }}"
        );
        let mut shaders = [Shader {
            module: front::checked(&text),
            problems: Vec::new(),
        }];
        lower::run(&mut shaders, &Options::default(), &mut |_, _| {});
        let module = &mut shaders[0].module;
        let is_valid = |module: &Module| {
            wgsl::validate::by_naga(&wgsl::print(&super::of(module).unwrap())).is_ok()
        };
        assert!(is_valid(module));
        let main = module.entry.unwrap();
        module[main].body.insert(300, StmtKind::Break.into());
        assert!(!is_valid(module));
    }
}
