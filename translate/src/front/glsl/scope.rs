//! Names and what they stand for.

use super::builtins::variables;
use super::*;
use crate::Stage;
use crate::diagnostic::closest;

/// The scopes inside a function.
#[derive(Default)]
pub(super) struct Locals {
    /// Each name's meanings with their depths, innermost last.
    meanings: FxHashMap<SmolStr, Vec<(usize, Symbol)>>,
    scopes: Vec<Vec<SmolStr>>,
}

impl Locals {
    pub fn open(&mut self) {
        self.scopes.push(Vec::new());
    }

    pub fn close(&mut self) {
        for name in self.scopes.pop().unwrap_or_default() {
            self.meanings.get_mut(&name).and_then(Vec::pop);
        }
    }

    pub fn is_global(&self) -> bool {
        self.scopes.is_empty()
    }

    /// False when the innermost scope has the name already.
    pub fn insert(&mut self, name: SmolStr, symbol: Symbol) -> bool {
        let depth = self.scopes.len();
        let meanings = self.meanings.entry(name.clone()).or_default();
        let fresh = meanings.last().is_none_or(|last| last.0 < depth);
        meanings.push((depth, symbol));
        self.scopes
            .last_mut()
            .into_iter()
            .for_each(|scope| scope.push(name.clone()));
        fresh
    }
}

impl Checker<'_> {
    pub fn lookup(&self, name: &str) -> Option<&Symbol> {
        let local = self
            .locals
            .meanings
            .get(name)
            .and_then(|meanings| meanings.last());
        local
            .map(|found| &found.1)
            .or_else(|| self.module.globals.get(name))
    }

    pub fn declare(&mut self, name: &ast::Identifier, symbol: Symbol) -> Checked<()> {
        let fresh = match self.locals.is_global() {
            true => self.module.globals.insert(name.0.clone(), symbol).is_none(),
            false => self.locals.insert(name.0.clone(), symbol),
        };
        if fresh {
            Ok(())
        } else {
            self.error(
                &tokens_of(name),
                format!("`{}` is already declared in this scope", name.0),
            )
        }
    }

    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.locals.open();
        let result = inside(self);
        self.locals.close();
        result
    }

    pub fn variable(&mut self, name: &SmolStr, range: &Tokens) -> Checked<Expr> {
        let found = match self.lookup(name).cloned() {
            Some(Symbol::Var(id)) => self.module.var(id),
            Some(Symbol::Member(block, field)) => self.module.member(self.module.var(block), field),
            Some(Symbol::Struct(_)) => {
                return self.error(range, format!("`{name}` is a type, not a value"));
            }
            Some(Symbol::Functions(_)) => {
                return self.error(range, format!("`{name}` is a function, not a value"));
            }
            None => self.builtin_variable(name, range)?,
        };
        if found.ty == Type::Error {
            Err(Reported)
        } else {
            Ok(found)
        }
    }

    pub fn builtin_variable(&mut self, name: &SmolStr, range: &Tokens) -> Checked<Expr> {
        let stage = self.module.stage;
        let mut variable = if let Some(mut variable) = variables::find(name, self.module) {
            // A declaration may give a size to an array that has none.
            if let (Some((element, 0)), Some(given)) =
                (variable.ty.element(), self.redeclared.get(name))
                && given.element().is_some_and(|found| found.0 == element)
            {
                variable.ty = given.clone();
            }
            variable
        } else if let Some(limit) = variables::limit(name) {
            self.constant_variable(name, Expr::int(limit))
        } else if name == "gl_WorkGroupSize" && stage == Stage::Compute {
            let sizes = self
                .module
                .workgroup_size
                .clone()
                .map(|size| size.unwrap_or(Expr::int(1)).cast(Scalar::Uint));
            self.constant_variable(
                name,
                Expr::construct(Type::Vector(Scalar::Uint, 3), sizes.into()),
            )
        } else if variables::names().any(|known| known == name) {
            return self.refuse(self.problem(
                range,
                format!("`{name}` does not exist in a {stage} shader"),
            ));
        } else {
            return self.undeclared(name, range, "name");
        };
        variable.origin = self.origin(range);
        variable.predeclared.get_or_insert(Predeclared::Plain);
        let sized_by_use = matches!(&variable.ty, Type::Array(_, length) if length.count == 0);
        let id = self.module.add_var(variable);
        self.sized_by_use.extend(sized_by_use.then_some(id));
        self.module.globals.insert(name.clone(), Symbol::Var(id));
        self.add_unplaced(id);
        Ok(self.module.var(id))
    }

    /// A global with this initialiser: a constant where the value is known.
    pub fn constant_variable(&self, name: &SmolStr, init: Expr) -> Variable {
        let (class, value) = match fold::value(self.module, &init) {
            Some(value) => (Class::Constant, Some(value)),
            None => fold::default_value(self.module, &init)
                .map_or((Class::Private, None), |value| {
                    (Class::Override(None), Some(value))
                }),
        };
        let variable = Variable::new(name.clone(), init.ty.clone(), class);
        Variable {
            value: value.map(Into::into),
            init: Some(init),
            read_only: true,
            ..variable
        }
    }

    pub fn undeclared<T>(&mut self, name: &str, range: &Tokens, what: &str) -> Checked<T> {
        if let Some(feature) = builtins::missing_feature(name) {
            return self.refuse(self.problem(
                range,
                format!("WebGPU has no {feature}, which `{name}` needs"),
            ));
        }
        let mut problem = self.problem(range, format!("undeclared {what} `{name}`"));
        // Past the errors that are shown, a search of every name for each would be quadratic.
        if self.function.suggestions < crate::limits::REPORTED {
            self.function.suggestions += 1;
            let locals = self
                .locals
                .meanings
                .iter()
                .filter(|entry| !entry.1.is_empty())
                .map(|entry| entry.0);
            let mut known: Vec<&str> = locals
                .chain(self.module.globals.keys())
                .map(SmolStr::as_str)
                .collect();
            known.sort_unstable();
            builtins::names()
                .chain(variables::names())
                .for_each(|builtin| known.push(builtin));
            if let Some(near) = closest(name, known) {
                problem = problem.help(format!("did you mean `{near}`?"));
            }
        }
        self.report(problem.perhaps_macro(name))
    }
}
