//! WGSL lists at most 2047 elements in one constructor, so a longer table becomes an array of pages.

use crate::limits;
use crate::tree::share::share;
use crate::tree::*;
use rustc_hash::FxHashMap;

const PAGE: usize = 1024;

fn is_long(init: &Expr) -> bool {
    init.op == Op::Construct && init.args.len() > limits::WGSL_CONSTRUCTOR
}

pub(super) fn run(module: &mut Module) {
    // For each long table, how many of its uses are not an index into it.
    let mut tables: FxHashMap<VarId, isize> = FxHashMap::default();
    let globals = module.globals_where(|own| own.init.as_ref().is_some_and(is_long));
    tables.extend(globals.iter().map(|&id| (id, 0)));
    let locals = module.initialised_locals().into_iter();
    tables.extend(locals.filter(|own| is_long(own.1)).map(|own| (own.0, 0)));
    if tables.is_empty() {
        return;
    }
    module.each_expr(|_, expr| {
        let (named, uses) = if expr.op == Op::Index {
            (&expr.args[0], -1)
        } else {
            (expr, 1)
        };
        if let Op::Var(id) = named.op {
            tables.entry(id).and_modify(|whole| *whole += uses);
        }
    });
    tables.retain(|_, whole| *whole == 0);

    for id in globals.into_iter().filter(|id| tables.contains_key(id)) {
        let mut init = module[id].init.take();
        init.iter_mut()
            .for_each(|init| paginate(&mut module[id], init));
        module[id].init = init;
    }
    module.each_stmt_mut(|module, stmt| match &mut stmt.kind {
        StmtKind::Declare(id, Some(init)) if tables.contains_key(id) => {
            paginate(&mut module[*id], init)
        }
        _ => {}
    });
    module.each_expr_mut(|module, expr| {
        let (Op::Index, Some(&Op::Var(id))) = (&expr.op, expr.args.first().map(|base| &base.op))
        else {
            return;
        };
        if tables.contains_key(&id) {
            let [_, index] = expr.take_args();
            let page = Expr::filled(PAGE as i32, &index.ty);
            let (first, again) = match fold::value(module, &index) {
                Some(_) => (index.again(), index),
                None => {
                    let mut index = share(module, index, "index", false);
                    (index.get(), index.get())
                }
            };
            let paged = module.var(id).index(first / page.clone());
            expr.replace(paged.index(Expr::binary(Binary::Remainder, again, page)));
        }
    });
}

fn paginate(table: &mut Variable, init: &mut Expr) {
    let element = init.args[0].ty.clone();
    let count = init.args.len().div_ceil(PAGE);
    let zeros = std::iter::repeat(Expr::zero(element.clone()));
    let mut elements = std::mem::take(&mut init.args).into_iter().chain(zeros);
    let page = Type::array(element, PAGE as u32);
    init.args = (0..count)
        .map(|_| Expr::construct(page.clone(), elements.by_ref().take(PAGE).collect()))
        .collect();
    init.ty = Type::array(page, count as u32);
    table.ty = init.ty.clone();
}
