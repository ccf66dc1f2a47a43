//! WebGPU draws every point one pixel wide.

use crate::Loss;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    module.each_expr(
        |_, expr| match (&expr.op, expr.args.first().and_then(Expr::root)) {
            (Op::Assign(_), Some(id))
                if module[id].predeclared == Some(Predeclared::PointSize)
                    && fold::value(module, &expr.args[1]) != Some(vec![Number::Float(1.0)]) =>
            {
                problems.push(Problem::loss(
                    expr.origin.span,
                    Loss::PointSize,
                    "WebGPU has no point size: points are one pixel wide",
                ));
            }
            _ => {}
        },
    );
    let is_coordinate = |id: &VarId| module[*id].predeclared == Some(Predeclared::PointCoord);
    if let Some(id) = module.global_ids().into_iter().find(is_coordinate) {
        module[id].init = Some(Expr::float(0.5).splat(2));
        problems.push(Problem::warning(
            module[id].origin.span,
            format!(
                "WebGPU's points are one pixel wide, so `{}` is always (0.5, 0.5)",
                module[id].name
            ),
        ));
    }
}
