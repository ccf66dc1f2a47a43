//! Names and what they stand for.

use super::*;

/// The scopes inside a function.
#[derive(Default)]
pub struct Locals {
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

    pub fn get(&self, name: &str) -> Option<&Symbol> {
        Some(&self.meanings.get(name)?.last()?.1)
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
        if let Some(scope) = self.scopes.last_mut() {
            scope.push(name);
        }
        fresh
    }
}

impl<L: Default> Checker<'_, L> {
    pub fn lookup(&self, name: &str) -> Option<&Symbol> {
        self.locals
            .get(name)
            .or_else(|| self.module.globals.get(name))
    }

    pub fn declare_name(&mut self, name: &SmolStr, range: &Tokens, symbol: Symbol) -> Checked<()> {
        let fresh = match self.locals.is_global() {
            true => self.module.globals.insert(name.clone(), symbol).is_none(),
            false => self.locals.insert(name.clone(), symbol),
        };
        if fresh {
            Ok(())
        } else {
            self.error(range, format!("`{name}` is already declared in this scope"))
        }
    }

    /// The value that a declared name stands for.
    pub fn value_of(&mut self, symbol: &Symbol, name: &str, range: &Tokens) -> Checked<Expr> {
        let found = match *symbol {
            Symbol::Var(id) => self.module.var(id),
            Symbol::Member(block, field) => self.module.member(self.module.var(block), field),
            Symbol::Functions(_) => {
                return self.error(range, format!("`{name}` is a function, not a value"));
            }
            _ => return self.error(range, format!("`{name}` is a type, not a value")),
        };
        if found.ty == Type::Error {
            Err(Reported)
        } else {
            Ok(found)
        }
    }

    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.locals.open();
        let result = inside(self);
        self.locals.close();
        result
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

    /// Reports a name that nothing declares, with the nearest that is declared or among the `builtins`.
    pub fn misspelt<T>(
        &mut self,
        name: &str,
        range: &Tokens,
        what: &str,
        builtins: impl Iterator<Item = &'static str>,
    ) -> Checked<T> {
        let mut problem = self.problem(range, format!("undeclared {what} `{name}`"));
        // Past the errors that are shown, a search of every name for each would be quadratic.
        if self.function.suggestions < crate::limits::REPORTED {
            self.function.suggestions += 1;
            let locals = self.locals.scopes.iter().flatten();
            let declared = locals.chain(self.module.globals.keys()).map(|own| &**own);
            problem = problem.suggest(name, declared.chain(builtins.map(|own| own as &str)));
        }
        self.report(problem.perhaps_macro(name))
    }
}
