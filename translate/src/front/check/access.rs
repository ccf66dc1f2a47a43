//! Members, swizzles and elements; what can be written; and what must be constant.

use super::*;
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
            None => return self.type_error(base_range, "{} cannot be indexed", &[&base.ty]),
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
            return self.report(problem.suggest(name, fields.iter().map(|field| &*field.name)));
        }
        let width = base.ty.width().unwrap_or(0);
        let fits = |swizzle: &Swizzle| swizzle.components().iter().all(|&at| at < width);
        match (Swizzle::named(name).filter(fits), base.ty.scalar()) {
            (Some(swizzle), _) if width == 1 => Ok(base.splat(swizzle.components().len() as u8)),
            (Some(swizzle), Some(scalar)) => {
                let ty = Type::of_width(scalar, swizzle.components().len() as u8);
                Ok(Expr::new(Op::Swizzle(swizzle), vec![base], ty))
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
            Op::Swizzle(swizzle) if !swizzle.components().iter().all_unique() => self.error(
                range,
                "cannot assign to a swizzle that names a component twice",
            ),
            Op::Swizzle(_) | Op::Index | Op::Member(_) => self.writable(&target.args[0], range),
            _ => self.error(range, "cannot assign to this expression"),
        }
    }

    /// The value of an expression that must be a constant integer, and the expression.
    pub fn integer_of(&mut self, expr: Expr, range: &Tokens) -> Checked<(i64, Expr)> {
        if fold::default_value(self.module, &expr).is_some() {
            self.freeze(&expr);
            let built_in = &mut self.module.built_in_constants;
            expr.walk(&mut |node| {
                if let Op::Var(id) = node.op {
                    built_in.entry(id).or_insert(expr.origin.span);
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
            let given = (module.given_constants.iter()).find(|own| own.0 == module[id].name);
            match (given, module[id].ty.scalar()) {
                (Some(&(_, value)), Some(scalar)) if is_settable => {
                    let number = match scalar {
                        _ if scalar.is_float() => Number::Float(value as f32),
                        Scalar::Int => Number::Int(value as i32),
                        _ => Number::Uint(value as u32),
                    };
                    let kept = number.as_f64();
                    if kept.is_finite() && (scalar.is_float() || kept == value) {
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
