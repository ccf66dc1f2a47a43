//! Looks up local tables with a `switch` where a shader has many.
//!
//! An array with a computed index must be copied to memory each time that it is declared. LLVM takes minutes over
//! some thousands of such stores, and seconds over the same choices as cases.

use super::support::share::may_write;
use crate::diagnostic::Problem;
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

pub(super) fn run(module: &mut Module, _: &mut Vec<Problem>) {
    let mut declared = Vec::new();
    for id in module.function_ids() {
        each_stmt(&module[id].body, &mut |stmt| match &stmt.kind {
            StmtKind::Declare(id, Some(init)) if matches!(init.ty, Type::Array(..)) => {
                declared.push((*id, init))
            }
            _ => {}
        });
    }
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
            computed.extend(
                expr.any(&|node| {
                    node.op == Op::Index && fold::value(module, &node.args[1]).is_none()
                })
                .then_some(id),
            );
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
    module.each_body(|module, _, body| {
        each_block_mut(body, &mut |block| {
            for stmt in std::mem::take(block) {
                match &stmt.kind {
                    StmtKind::Declare(id, Some(init)) if tables.contains_key(id) => {
                        let notes = |expr: &Expr| {
                            expr.lead
                                .iter()
                                .flat_map(|lead| lead.notes.clone())
                                .collect::<Vec<_>>()
                        };
                        init.walk(&mut |expr| {
                            block.extend(
                                notes(expr)
                                    .into_iter()
                                    .map(Note::on_own_line)
                                    .map(Stmt::from),
                            )
                        });
                        calls.insert(
                            *id,
                            lookup_function(module, *id, &tables[id], &written, block),
                        );
                    }
                    _ => block.push(stmt),
                }
            }
        })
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
    if let Op::Var(id) = base.op {
        Some(id)
    } else {
        None
    }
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
    let parameter = |module: &mut Module, name: &str, ty: &Type| {
        module.add_var(Variable::invented(
            name,
            ty.clone(),
            Class::Parameter(Direction::In),
        ))
    };
    let mut params: Vec<VarId> = table
        .sizes
        .iter()
        .map(|_| parameter(module, "index", &Type::INT))
        .collect();
    let inner = params.iter().zip(&table.sizes).skip(1);
    let place = inner.fold(module.var(params[0]), |outer, (&index, &size)| {
        Expr::binary(
            Binary::Add,
            Expr::binary(Binary::Multiply, outer, Expr::int(size as i32)),
            module.var(index),
        )
    });
    let (mut args, mut cases) = (Vec::new(), Vec::new());
    for (element, places) in &table.cases {
        let uses_local = element.any(&|node| matches!(node.op, Op::Var(id) if !module[id].global));
        let mut value = element.clone();
        if uses_local || fold::value(module, element).is_none() {
            let name = module.name_of_place(element);
            if !matches!(element.op, Op::Var(id) if !module[id].global && !written.contains(&id)) {
                let kept = module.temporary(&name, element.ty.clone());
                block.push(StmtKind::Declare(kept, Some(value)).into());
                value = module.var(kept);
            }
            params.push(parameter(module, &name, &element.ty));
            args.push(std::mem::replace(
                &mut value,
                module.var(params[params.len() - 1]),
            ));
        }
        let labels = places.iter().map(|&place| Some(Expr::int(place))).collect();
        cases.push(Case {
            labels,
            body: vec![StmtKind::Return(Some(value)).into()],
        });
    }
    cases[0].labels.push(None);
    let function = module.add_function(Function {
        name: format!("{}_at", module[id].name).into(),
        params,
        result: table.cases[0].0.ty.clone(),
        body: vec![Stmt {
            kind: StmtKind::Switch(place, cases),
            origin: module[id].origin,
        }],
        defined: true,
        origin: module[id].origin,
        ..Function::default()
    });
    module
        .items
        .extend([Item::Note(Note::Blank), Item::Function(function)]);
    (function, args)
}
