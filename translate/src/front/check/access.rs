//! Members, swizzles and elements; what can be written; and what must be constant.

use super::*;
use crate::diagnostic::closest;
use crate::limits;

impl<L: Default> Checker<'_, L> {
    /// `base[index]`, whose index is an integer.
    pub fn element(
        &mut self,
        base: Expr,
        index: Expr,
        base_range: &Tokens,
        range: &Tokens,
    ) -> Checked<Expr> {
        let count = match base.ty.element() {
            Some((_, 0)) => limits::COMPONENTS as i64 * 16,
            Some((_, count)) => count.into(),
            None => {
                return self.error(
                    base_range,
                    format!("`{}` cannot be indexed", self.show(&base.ty)),
                );
            }
        };
        match fold::integer(self.module, &index) {
            Some(at) if !(0..count).contains(&at) => self.error(
                range,
                format!("index {at} is outside `{}`", self.show(&base.ty)),
            ),
            _ => Ok(base.index(index)),
        }
    }

    /// A member or a swizzle.
    pub fn field(&mut self, base: Expr, name: &str, range: &Tokens) -> Checked<Expr> {
        if let Type::Struct(id) = base.ty {
            let fields = &self.module[id].fields;
            if let Some(index) = fields.iter().position(|field| field.name == name) {
                return if fields[index].ty == Type::Error {
                    Err(Reported)
                } else {
                    Ok(self.module.member(base, index as u32))
                };
            }
            let problem = self.problem(
                range,
                format!("`{}` has no member `{name}`", self.module[id].name),
            );
            let near = closest(name, fields.iter().map(|field| field.name.as_str()))
                .map(|near| format!("did you mean `{near}`?"));
            return self.report(near.into_iter().fold(problem, Problem::help));
        }
        let width = base.ty.width().unwrap_or(0);
        let chosen = |letters: &str| {
            name.chars()
                .map(|letter| {
                    letters
                        .find(letter)
                        .map(|at| at as u8)
                        .filter(|&at| at < width)
                })
                .collect::<Option<Vec<u8>>>()
        };
        let found = ["xyzw", "rgba", "stpq"]
            .iter()
            .find_map(|letters| Some((chosen(letters)?, *letters == "rgba")));
        match (found, base.ty.scalar()) {
            (Some((components, _)), _) if width == 1 && components.len() <= 4 => {
                Ok(base.splat(components.len() as u8))
            }
            (Some((components, colors)), Some(scalar)) if components.len() <= 4 => {
                let ty = Type::of_width(scalar, components.len() as u8);
                Ok(Expr::new(
                    Op::Swizzle(Swizzle::new(&components, colors)),
                    vec![base],
                    ty,
                ))
            }
            _ => self.error(
                range,
                format!("`{}` has no components `{name}`", self.show(&base.ty)),
            ),
        }
    }

    /// Reports a target that cannot be written.
    pub fn writable(&mut self, target: &Expr, range: &Tokens) -> Checked<()> {
        match target.op {
            Op::Var(id) => {
                let variable = &self.module[id];
                let kind = match variable.class {
                    Class::Input(_) => "an input",
                    Class::LooseUniform
                    | Class::Handle
                    | Class::Block(Space::Uniform | Space::PushConstant, _) => "a uniform",
                    Class::Block(..) if variable.read_only => "`readonly`",
                    _ if variable.read_only => "`const`",
                    _ => return Ok(()),
                };
                self.error(
                    range,
                    format!("cannot assign to `{}`, which is {kind}", variable.name),
                )
            }
            Op::Swizzle(swizzle)
                if (1..swizzle.components().len())
                    .any(|at| swizzle.components()[..at].contains(&swizzle.components()[at])) =>
            {
                self.error(
                    range,
                    "cannot assign to a swizzle that names a component twice",
                )
            }
            Op::Swizzle(_) | Op::Index | Op::Member(_) => self.writable(&target.args[0], range),
            _ => self.error(range, "cannot assign to this expression"),
        }
    }

    /// The value of an expression that must be a constant integer, and the expression.
    pub fn integer_of(&mut self, expr: Expr, range: &Tokens) -> Checked<(i64, Expr)> {
        if fold::default_value(self.module, &expr).is_some() {
            self.freeze(&expr);
            expr.walk(&mut |node| {
                if let Op::Var(id) = node.op {
                    self.module
                        .built_in_constants
                        .entry(id)
                        .or_insert(expr.origin.span);
                }
            });
        }
        match fold::integer(self.module, &expr) {
            Some(value) => Ok((value, expr)),
            None => self.error(range, "this must be a constant integer"),
        }
    }

    /// Fixes the specialization constants in an expression, where WGSL allows no `override`.
    fn freeze(&mut self, expr: &Expr) {
        let module = &mut *self.module;
        let (mut pending, mut frozen) = (vec![expr.clone()], Vec::new());
        while let Some(next) = pending.pop() {
            next.walk(&mut |node| {
                if let Op::Var(id) = node.op
                    && let Class::Override(number) = module[id].class
                {
                    module[id].class = Class::Constant;
                    pending.extend(module[id].init.clone());
                    frozen.push((id, number.is_some()));
                }
            });
        }
        // In order of declaration, so that each is computed from values that are settled.
        frozen.sort();
        for (id, is_settable) in frozen {
            let given = module
                .given_constants
                .iter()
                .find(|(name, _)| *name == module[id].name);
            match (given, module[id].ty.scalar()) {
                (Some(&(_, value)), Some(scalar)) if is_settable => {
                    let (number, fits) = match scalar {
                        _ if scalar.is_float() => {
                            (Number::Float(value as f32), (value as f32).is_finite())
                        }
                        Scalar::Int => {
                            (Number::Int(value as i32), f64::from(value as i32) == value)
                        }
                        _ => (Number::Uint(value as u32), f64::from(value as u32) == value),
                    };
                    if fits {
                        module[id].init = Some(Expr::number(number, scalar));
                    } else {
                        let (name, ty) = (&module[id].name, module[id].ty.spelling(module));
                        let message = format!("the value that is given to `{name}` is no `{ty}`");
                        self.problems
                            .push(Problem::error(module[id].origin.span, message));
                    }
                }
                _ if is_settable => module.fixed_constants.push((id, expr.origin.span)),
                _ => {}
            }
            let value = module[id]
                .init
                .as_ref()
                .and_then(|init| fold::value(module, init));
            module[id].value = value.map(Into::into);
        }
    }
}
