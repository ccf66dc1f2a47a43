//! WebGPU draws every point one pixel wide.

use crate::Loss;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let find =
        |kind| (module.global_ids().into_iter()).find(|&id| module[id].predeclared == Some(kind));
    let (size, coordinate) = (find(Predeclared::PointSize), find(Predeclared::PointCoord));
    if size.or(coordinate).is_none() {
        return;
    }
    effects::each_reached_expr(module, |expr| {
        let is_sized =
            effects::targets(module, expr).any(|target| size.is_some() && target.root() == size);
        let is_one = || {
            expr.op == Op::Assign(None)
                && fold::value(module, &expr.args[1]) == Some(vec![Number::Float(1.0)])
        };
        let message = match expr.op {
            Op::Var(id) if Some(id) == coordinate => {
                "WebGPU's points are one pixel wide, so the coordinate in a point is always (0.5, 0.5)"
            }
            _ if is_sized && !is_one() => "WebGPU has no point size: points are one pixel wide",
            _ => return,
        };
        let help = "nothing is lost in a draw of lines or triangles; draw a wider point as an instanced quad";
        problems.push(Problem::loss(expr.origin.span, Loss::PointSize, message).help(help));
    });
    if let Some(id) = coordinate {
        module[id].init = Some(Expr::float(0.5).splat(2));
    }
}
