//! Looks up local tables with a `switch` where a shader has many.
//!
//! An array with a computed index must be copied to memory each time that it is declared. LLVM takes minutes over
//! some thousands of such stores, and seconds over the same choices as cases.

use crate::tree::share::may_write;
use crate::tree::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The scalars in all local tables that are still left as they are written.
const MOST_SCALARS: usize = 512;
/// A table with more different elements stays an array.
const MOST_CASES: usize = 64;

struct Table {
    /// From the outermost in.
    sizes: Vec<u32>,
    /// Each different element, with its places in the flattened table.
    cases: Vec<(Expr, Vec<i32>)>,
}

pub(super) fn run(module: &mut Module) {
    let mut declared = module.initialised_locals();
    declared.retain(|(_, init)| matches!(init.ty, Type::Array(..)));
    let scalars = |id: VarId| module[id].ty.components(module);
    if declared.iter().map(|table| scalars(table.0)).sum::<usize>() <= MOST_SCALARS {
        return;
    }
    let mut tables: FxHashMap<VarId, Table> = declared
        .into_iter()
        .filter_map(|(id, init)| Some((id, flatten(init)?)))
        .collect();
    let (mut written, mut computed) = (FxHashSet::default(), FxHashSet::default());
    // For each table, how many of its uses are not the lookup of one element.
    let mut others: FxHashMap<VarId, isize> = FxHashMap::default();
    module.each_expr(|_, expr| {
        written.extend(effects::targets(module, expr).filter_map(Expr::root));
        if let Op::Var(id) = expr.op {
            *others.entry(id).or_default() += 1;
        } else if let Some(id) = looked_up(expr) {
            *others.entry(id).or_default() -= 1;
            let varies =
                |node: &Expr| node.op == Op::Index && fold::value(module, &node.args[1]).is_none();
            computed.extend(expr.any(&varies).then_some(id));
        }
    });
    module.each_expr(|_, expr| {
        // A constant's initialiser cannot call a function.
        if let Some(id) = looked_up(expr).filter(|_| fold::value(module, expr).is_some()) {
            computed.remove(&id);
        }
    });
    tables.retain(|id, _| computed.contains(id) && others[id] == 0 && !written.contains(id));
    if tables.keys().map(|&id| scalars(id)).sum::<usize>() <= MOST_SCALARS {
        return;
    }

    let mut calls = FxHashMap::default();
    module.each_block_mut(|module, block| {
        for stmt in std::mem::take(block) {
            match &stmt.kind {
                StmtKind::Declare(id, Some(init)) if tables.contains_key(id) => {
                    init.walk(&mut |expr| {
                        let notes = expr.lead.iter().flat_map(|lead| lead.notes.clone());
                        block.extend(notes.map(Note::on_own_line).map(Stmt::from))
                    });
                    let call = lookup_function(module, *id, &tables[id], &written, block);
                    calls.insert(*id, call);
                }
                _ => block.push(stmt),
            }
        }
    });
    module.each_expr_mut(|_, expr| {
        let Some((function, elements)) = looked_up(expr).and_then(|id| calls.get(&id)) else {
            return;
        };
        let (mut args, mut chain) = (elements.clone(), expr.take());
        while chain.op == Op::Index {
            let [base, index] = chain.take_args();
            args.insert(0, index.cast(Scalar::Int));
            chain = base;
        }
        expr.replace(Expr::new(Op::Call(*function), args, expr.ty.clone()));
    });
}

/// The array of which the expression is one innermost element.
fn looked_up(expr: &Expr) -> Option<VarId> {
    let is_array = |expr: &Expr| matches!(expr.ty, Type::Array(..));
    let mut base = expr
        .args
        .first()
        .filter(|base| expr.op == Op::Index && is_array(base) && !is_array(expr))?;
    while base.op == Op::Index {
        base = &base.args[0];
    }
    base.as_var()
}

fn flatten(init: &Expr) -> Option<Table> {
    let (mut sizes, mut elements) = (Vec::new(), vec![init]);
    while let Type::Array(_, length) = elements[0].ty {
        if elements
            .iter()
            .any(|row| row.op != Op::Construct || row.args.is_empty())
        {
            return None;
        }
        sizes.push(length.count);
        elements = elements.into_iter().flat_map(|row| &row.args).collect();
    }
    let mut cases: Vec<(Expr, Vec<i32>)> = Vec::new();
    for (element, place) in elements.into_iter().zip(0..) {
        match cases.iter().position(|case| case.0.same(element)) {
            Some(at) => cases[at].1.push(place),
            None if cases.len() == MOST_CASES || may_write(element) => return None,
            None => cases.push((element.again(), vec![place])),
        }
    }
    Some(Table { sizes, cases })
}

/// The function that replaces a table, and the arguments that follow the indexes. What they need goes into `block`.
fn lookup_function(
    module: &mut Module,
    id: VarId,
    table: &Table,
    written: &FxHashSet<VarId>,
    block: &mut Block,
) -> (FunctionId, Vec<Expr>) {
    let index = |_| module.parameter("index", &Type::INT);
    let mut params: Vec<VarId> = table.sizes.iter().map(index).collect();
    let inner = params.iter().zip(&table.sizes).skip(1);
    let place = inner.fold(module.var(params[0]), |outer, (&index, &size)| {
        outer * Expr::int(size as i32) + module.var(index)
    });
    let (mut args, mut cases) = (Vec::new(), Vec::new());
    for (element, places) in &table.cases {
        let uses_local = element.names(|id| !module[id].global);
        let mut value = element.clone();
        if uses_local || fold::value(module, element).is_none() {
            let name = module.name_of_place(element);
            if !matches!(element.op, Op::Var(id) if !module[id].global && !written.contains(&id)) {
                let kept = module.temporary(&name, element.ty.clone());
                block.push(StmtKind::Declare(kept, Some(value)).into());
                value = module.var(kept);
            }
            let param = module.parameter(&name, &element.ty);
            params.push(param);
            args.push(std::mem::replace(&mut value, module.var(param)));
        }
        let labels = places.iter().map(|&place| Some(Expr::int(place))).collect();
        cases.push(Case {
            labels,
            body: vec![StmtKind::Return(Some(value)).into()],
        });
    }
    cases[0].labels.push(None);
    let (name, origin) = (format!("{}_at", module[id].name), module[id].origin);
    let body = vec![StmtKind::Switch(place, cases).at(origin)];
    let mut function = Function::new(name, params, table.cases[0].0.ty.clone(), body);
    function.origin = origin;
    (module.append_function(function), args)
}
