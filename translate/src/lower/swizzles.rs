//! WGSL can assign to one component of a vector, but not to several.

use crate::tree::share::{divide, expand_compound, may_write, pin, share};
use crate::tree::*;

pub(super) fn run(module: &mut Module) {
    module.each_expr_mut(|module, expr| {
        let target = expr.args.first().map(|target| &target.op);
        let (Op::Assign(_), Some(&Op::Swizzle(swizzle))) = (&expr.op, target) else {
            return;
        };
        let chosen = swizzle.components();
        let width = expr.args[0].args[0].ty.width().unwrap_or(0);
        if chosen.iter().copied().eq(0..width) {
            let whole = expr.args[0].args.remove(0);
            expr.args[0].replace(whole);
        } else if chosen.len() > 1 {
            expand_compound(module, expr);
            let [mut target, value] = expr.take_args();
            let stores = store(module, target.args.remove(0), swizzle, value);
            expr.replace(Expr::comma(stores));
        }
    });
}

fn store(module: &mut Module, mut vector: Expr, swizzle: Swizzle, value: Expr) -> Vec<Expr> {
    let (chosen, ty) = (swizzle.components(), vector.ty.clone());
    let disturbed = may_write(&value);
    let again = pin(module, &mut vector, disturbed);
    let part = |vector: &Expr, components: &[u8]| {
        Expr::new(
            Op::Swizzle(Swizzle::new(components, swizzle.colors)),
            vec![vector.clone()],
            Type::of_width(ty.scalar().unwrap_or(Scalar::Float), components.len() as u8),
        )
    };
    // Another invocation may be writing the other components.
    if module.is_in_memory(&again) {
        let mut value = share(module, value, "value", true);
        let places = [&vector].into_iter().chain(std::iter::repeat(&again));
        return chosen
            .iter()
            .zip(0..)
            .zip(places)
            .map(|((&at, from), place)| {
                Expr::assign(part(place, &[at]), value.get().swizzle(&[from]))
            })
            .collect();
    }
    let all = &[0, 1, 2, 3][..usize::from(ty.width().unwrap_or(0))];
    let (start, end) = (
        usize::from(chosen[0]),
        usize::from(chosen[0]) + chosen.len(),
    );
    let parts = if all.get(start..end) == Some(chosen) && (start == 0 || !disturbed) {
        let kept = |components: &[u8]| (!components.is_empty()).then(|| part(&again, components));
        [kept(&all[..start]), Some(value), kept(&all[end..])]
            .into_iter()
            .flatten()
            .collect()
    } else if chosen.is_sorted() && !disturbed {
        let mut values = divide(module, value, &[1; 4][..chosen.len()], "value", false).into_iter();
        let component = |at: &u8| match chosen.contains(at) {
            true => values.next(),
            false => Some(part(&again, &[*at])),
        };
        all.iter().filter_map(component).collect()
    } else {
        let mut value = share(module, value, "value", false);
        let first = value.get();
        let component = |at: &u8| {
            chosen.iter().position(|chosen| chosen == at).map_or_else(
                || part(&again, &[*at]),
                |from| value.get().swizzle(&[from as u8]),
            )
        };
        let whole = Expr::construct(ty.clone(), all.iter().map(component).collect());
        return vec![Expr::assign(vector, Expr::comma(vec![first, whole]))];
    };
    vec![Expr::assign(vector, Expr::construct(ty, parts))]
}
