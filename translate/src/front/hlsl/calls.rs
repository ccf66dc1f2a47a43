//! Calls of the author's functions and methods, and the choice among overloads.

use super::conversions::{cost, distance};
use super::*;

/// A temporary that stands for an `out` argument, with its first value, and the store that follows the call.
type Detour = ((VarId, Expr), Expr);

impl Checker<'_> {
    /// A call, from what follows the function's name, which is at `start`.
    pub fn call(&mut self, name: &SmolStr, start: usize) -> Checked<Expr> {
        let name_range = self.since(start);
        let given = (self.peek() == "<")
            .then(|| self.template_arguments())
            .transpose()?;
        let (mut own, templates) = (self.functions_named(name), self.templates_named(name));
        if own.is_empty() && templates.is_empty() && !intrinsics::exists(name) {
            return self.undeclared(name, &name_range, "function");
        }
        let (mut args, range) = (self.arguments()?, self.since(start));
        own.retain(|_| given.is_none());
        if own
            .first()
            .is_some_and(|&id| structs::object_of(self.module, id).is_some())
        {
            args.splice(0..0, self.own.this.map(|object| self.module.var(object)));
        }
        let mut fitting: Vec<_> = own
            .iter()
            .filter_map(|&id| Some((self.call_cost(id, args.iter())?, false, id)))
            .collect();
        let is_passed = |module: &Module, arg: &Expr| arg.ty.buffer_kind(module).is_none();
        for template in templates {
            let instance = self.instance(
                template,
                given.as_deref().unwrap_or_default(),
                &args,
                &range,
            )?;
            let passed = args.iter().filter(|arg| is_passed(self.module, arg));
            fitting.extend(instance.and_then(|id| Some((self.call_cost(id, passed)?, true, id))));
        }
        fitting.sort();
        let intrinsic = || intrinsics::cost(self.module, name, &args);
        match fitting[..] {
            [(least, ..), ..] if intrinsic().is_some_and(|cost| cost < least) => {}
            [] if intrinsics::exists(name) => {}
            _ => {
                let id = self.best(name, &fitting, &own, &args, &range)?;
                args.retain(|arg| is_passed(self.module, arg));
                return self.apply(id, args, &range);
            }
        }
        self.intrinsic(name, args, &range)
    }

    /// `object.name(..)`, from its `(` on. The object is at `start`.
    pub fn method_call(&mut self, object: Expr, name: &str, start: usize) -> Checked<Expr> {
        let own = match object.ty {
            Type::Struct(id) => self
                .own
                .methods
                .get(&id)
                .map(|prefix| format!("::{prefix}{name}")),
            _ => None,
        };
        let own = own
            .map(|full| self.functions_named(&full.into()))
            .unwrap_or_default();
        if own.is_empty() {
            return self.error(
                &self.since(start),
                format!("`{}` has no method `{name}`", self.show(&object.ty)),
            );
        }
        let (mut args, range) = (self.arguments()?, self.since(start));
        if structs::object_of(self.module, own[0]).is_some() {
            args.insert(0, object);
        }
        let mut fitting: Vec<_> = own
            .iter()
            .filter_map(|&id| Some((self.call_cost(id, args.iter())?, false, id)))
            .collect();
        fitting.sort();
        let id = self.best(name, &fitting, &own, &args, &range)?;
        self.apply(id, args, &range)
    }

    /// The overloads in the nearest scope that has any. A variable may share a function's name.
    fn functions_named(&self, name: &SmolStr) -> Vec<FunctionId> {
        let overloads = |full: &SmolStr| match self.module.globals.get(full)? {
            Symbol::Functions(overloads) => Some(overloads.clone()),
            _ => None,
        };
        self.readings(name)
            .iter()
            .find_map(overloads)
            .unwrap_or_default()
    }

    /// What the conversions of the arguments cost, if they fit.
    fn call_cost<'e>(
        &self,
        id: FunctionId,
        mut args: impl Iterator<Item = &'e Expr>,
    ) -> Option<u64> {
        let mut total = 0;
        for param in self.module[id]
            .params
            .iter()
            .map(|&param| &self.module[param])
        {
            let Some(arg) = args.next() else {
                param.init.as_ref()?;
                continue;
            };
            if param.class != Class::Parameter(Direction::In) {
                distance(&param.ty, &arg.ty)?;
            }
            total += match param.class {
                Class::Parameter(Direction::Out) if param.ty != arg.ty => {
                    distance(&param.ty, &arg.ty)?
                }
                _ => cost(arg, &param.ty, param.precision)?,
            };
        }
        args.next().is_none().then_some(total)
    }

    /// `fitting` has each overload that fits, the cheapest first, with whether it is an instance of a template.
    fn best(
        &mut self,
        name: &str,
        fitting: &[(u64, bool, FunctionId)],
        all: &[FunctionId],
        args: &[Expr],
        range: &Tokens,
    ) -> Checked<FunctionId> {
        let types = types_of(args);
        match fitting {
            [first, second, ..] if (first.0, first.1) == (second.0, second.1) => self.error(
                range,
                format!(
                    "more than one overload of `{name}` fits ({})",
                    self.list(&types)
                ),
            ),
            [first, ..] => Ok(first.2),
            [] => self.no_overload(
                name,
                all.iter().map(|&id| self.signature(id)).collect(),
                &types,
                range,
            ),
        }
    }

    fn apply(&mut self, id: FunctionId, args: Vec<Expr>, range: &Tokens) -> Checked<Expr> {
        self.choose(id);
        let mut args = args.into_iter();
        let (mut passed, mut copies): (Vec<Expr>, Vec<Detour>) = (Vec::new(), Vec::new());
        for param in self.module[id].params.clone() {
            let (ty, class) = (self.module[param].ty.clone(), self.module[param].class);
            passed.push(match args.next() {
                Some(arg) if class == Class::Parameter(Direction::In) => {
                    self.convert(arg, &ty, range)?
                }
                Some(arg) => self.out_argument(arg, &ty, class, &mut copies, range)?,
                None => {
                    let default = self.module[param]
                        .init
                        .as_ref()
                        .map(Expr::again)
                        .unwrap_or_default();
                    self.spend(default.size(), range)?;
                    default
                }
            });
        }
        // The stores follow the call, so they would see an index that it has changed.
        let written: Vec<VarId> = self.module[id]
            .params
            .iter()
            .zip(&passed)
            .filter(|(param, _)| self.module[**param].class != Class::Parameter(Direction::In))
            .filter_map(|(_, arg)| arg.root())
            .collect();
        let is_written = |var| written.contains(&var);
        let is_moved = |node: &Expr| node.op == Op::Index && node.args[1].names(is_written);
        if copies.iter().any(|(_, store)| store.any(&is_moved)) {
            return self.unsupported(
                range,
                "an `out` argument that is converted and whose index the call changes",
            );
        }
        let Function {
            result, precision, ..
        } = &self.module[id];
        let call = Expr {
            precision: *precision,
            origin: self.origin(range),
            ..Expr::new(Op::Call(id), passed, result.clone())
        };
        if copies.is_empty() {
            return Ok(call);
        }
        let (firsts, mut copies): (Vec<(VarId, Expr)>, Vec<Expr>) = copies.into_iter().unzip();
        let mut result =
            (call.ty != Type::Void).then(|| share(self.module, call.clone(), "result", true));
        copies.insert(0, result.as_mut().map_or(call, |result| result.get()));
        copies.extend(result.map(|mut result| result.get()));
        Ok(firsts
            .into_iter()
            .rfold(Expr::comma(copies), |body, (copy, first)| {
                Expr::bind(copy, first, body)
            }))
    }

    /// The argument, if `lower::assignments` can copy it. One of another shape, or a texel, gets a temporary and a store in `copies`.
    fn out_argument(
        &mut self,
        arg: Expr,
        ty: &Type,
        class: Class,
        copies: &mut Vec<Detour>,
        range: &Tokens,
    ) -> Checked<Expr> {
        let has_shape = arg
            .ty
            .scalar()
            .map_or(ty.clone(), |scalar| ty.with_scalar(scalar))
            == arg.ty;
        if has_shape && arg.root().is_some() {
            return self.writable(&arg, range).map(|()| arg);
        }
        if may_write(&arg) {
            return self.unsupported(
                range,
                "an `out` argument that is converted and has side effects",
            );
        }
        let copy = self.module.temporary("argument", ty.clone());
        let first = match class {
            Class::Parameter(Direction::InOut) => self.convert(arg.clone(), ty, range)?,
            _ => Expr::zero(ty.clone()),
        };
        copies.push((
            (copy, first),
            self.assign(arg.again(), None, self.module.var(copy), range)?,
        ));
        Ok(self.module.var(copy))
    }
}
