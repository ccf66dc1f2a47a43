//! Guards each access to a buffer's element, where the source language defines what happens out of range.
//!
//! WGSL may read or write any element instead. No function can take a pointer to a buffer, so each place gets
//! functions of its own, which take its indexes.

use crate::tree::share::expand_compound;
use crate::tree::*;
use rustc_hash::FxHashMap;

const COMMENT: &str = "// Out of range, a load from a buffer gives zero and a store does nothing.";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Access {
    Load,
    Store,
    Atomic(Atomic),
}

/// The functions so far, by the buffer, the access and the text of the place.
type Accessors = FxHashMap<(VarId, Access, String), FunctionId>;

pub(super) fn run(module: &mut Module) {
    if module.is_guarded {
        let mut accessors = Accessors::default();
        module.each_root_mut(|module, root| guard(module, &mut accessors, root));
    }
}

/// Whether `expr` is an element of an array with no declared size.
fn is_element(expr: &Expr) -> bool {
    expr.op == Op::Index && expr.args[0].ty.is_unsized()
}

fn is_in_element(expr: &Expr) -> bool {
    is_element(expr) || (expr.is_access() && is_in_element(&expr.args[0]))
}

fn guard(module: &mut Module, accessors: &mut Accessors, expr: &mut Expr) {
    // The functions of a lowered image have guards of their own.
    let is_in_element = |place: &Expr| {
        is_in_element(place) && place.root().is_some_and(|id| module[id].lowered.is_none())
    };
    let access = match expr.op {
        Op::Assign(_) if is_in_element(&expr.args[0]) => {
            expand_compound(module, expr);
            Some(Access::Store)
        }
        Op::Builtin(Builtin::Atomic(atomic)) if is_in_element(&expr.args[0]) => {
            Some(Access::Atomic(atomic))
        }
        Op::Index | Op::Member(_) if is_in_element(expr) => {
            let place = expr.take();
            expr.args = vec![place];
            Some(Access::Load)
        }
        _ => None,
    };
    if let Some(access) = access {
        let mut place = expr.args.remove(0);
        let (mut indexes, mut path) = (Vec::new(), String::new());
        take_indexes(module, &mut place, &mut indexes, &mut path);
        expr.args.splice(0..0, indexes);
        let Some(buffer) = place.root() else { return };
        if accessors.is_empty() {
            module.add_notes([Note::Blank, Note::comment(COMMENT)]);
        }
        let function = accessors.entry((buffer, access, path.clone()));
        expr.op =
            Op::Call(*function.or_insert_with(|| accessor(module, access, place, &path, expr)));
    }
    expr.args
        .iter_mut()
        .for_each(|arg| guard(module, accessors, arg));
}

/// Moves out the element's index and each other that is no constant, and leaves zeros. `path` gets a word for each step.
fn take_indexes(module: &Module, place: &mut Expr, indexes: &mut Vec<Expr>, path: &mut String) {
    if is_element(place) {
        path.push_str(
            &place
                .root()
                .map(|id| module[id].name.clone())
                .unwrap_or_default(),
        );
    } else {
        take_indexes(module, &mut place.args[0], indexes, path);
    }
    let constant = place
        .args
        .get(1)
        .and_then(|index| fold::integer(module, index));
    match (&place.op, constant.filter(|_| !is_element(place))) {
        (Op::Member(_), _) => *path += &format!(".{}", module.name_of_place(place)),
        (Op::Swizzle(swizzle), _) => *path += &format!(".{}", swizzle.letters(b"xyzw")),
        (_, Some(index)) => {
            *path += &format!("[{index}]");
            place.args[1] = Expr::int(index as i32);
        }
        _ => {
            *path += "[]";
            let zero = Expr::zero(Type::UINT);
            indexes.push(std::mem::replace(&mut place.args[1], zero).cast(Scalar::Uint));
        }
    }
}

/// The function that `call` needs, whose operands are the place's indexes and then the values.
fn accessor(
    module: &mut Module,
    access: Access,
    mut place: Expr,
    path: &str,
    call: &Expr,
) -> FunctionId {
    let (verb, values): (String, &[&str]) = match access {
        Access::Load => ("load".into(), &[]),
        Access::Store => ("store".into(), &["value"]),
        Access::Atomic(Atomic::CompSwap) => ("compare_exchange".into(), &["expected", "value"]),
        Access::Atomic(atomic) => (format!("atomic_{atomic:?}").to_lowercase(), &["value"]),
    };
    let indexes = std::iter::repeat_n(&"index", call.args.len() - values.len());
    let params: Vec<VarId> = (indexes.chain(values).zip(&call.args))
        .map(|(name, arg)| module.parameter(name, &arg.ty))
        .collect();
    let (mut args, mut length) = (
        params.iter().map(|&param| module.var(param)),
        Expr::default(),
    );
    place.walk_mut(&mut |step| {
        step.lead = None;
        if is_element(step) {
            length = Expr::new(Op::Length, vec![step.args[0].clone()], Type::UINT);
        } else if step.op == Op::Construct {
            *step = args.next().unwrap_or_default();
        }
    });
    let result = call.ty.clone();
    let inside = match access {
        Access::Load => StmtKind::Return(Some(place)),
        Access::Store => StmtKind::assign(place, args.next().unwrap_or_default()),
        Access::Atomic(atomic) => {
            let args = [place].into_iter().chain(args).collect();
            StmtKind::Return(Some(Expr::builtin(
                Builtin::Atomic(atomic),
                args,
                result.clone(),
            )))
        }
    };
    let is_inside = Expr::binary(Binary::Less, module.var(params[0]), length);
    let mut body: Block = vec![StmtKind::when(is_inside, vec![inside.into()]).into()];
    if access != Access::Store {
        let zero = match result.is_scalar() {
            true => Expr::filled(0, &result),
            false => Expr::zero(result.clone()),
        };
        body.push(StmtKind::Return(Some(zero)).into());
    }
    let words = path.split(['.', '[', ']']).filter(|word| !word.is_empty());
    let name = words.fold(verb, |name, word| format!("{name}_{word}"));
    let function = module.add_function(Function::new(name, params, result, body));
    module.items.push(Item::Function(function));
    function
}
