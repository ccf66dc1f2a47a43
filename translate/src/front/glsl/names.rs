//! What a name stands for, be it declared or built in.

use super::builtins::variables;
use super::*;
use crate::Stage;

impl Checker<'_> {
    pub fn declare(&mut self, name: &ast::Identifier, symbol: Symbol) -> Checked<()> {
        self.declare_name(&name.0, &tokens_of(name), symbol)
    }

    pub fn variable(&mut self, name: &SmolStr, range: &Tokens) -> Checked<Expr> {
        match self.lookup(name).cloned() {
            Some(symbol) => self.value_of(&symbol, name, range),
            None => self.builtin_variable(name, range),
        }
    }

    pub fn builtin_variable(&mut self, name: &SmolStr, range: &Tokens) -> Checked<Expr> {
        let stage = self.module.stage;
        let mut variable = if let Some(mut variable) = variables::find(name, self.module) {
            // A declaration may give a size to an array that has none.
            if let (Some((element, 0)), Some(given)) =
                (variable.ty.element(), self.own.redeclared.get(name))
                && given.element().is_some_and(|found| found.0 == element)
            {
                variable.ty = given.clone();
            }
            variable
        } else if let Some(limit) = variables::limit(name) {
            self.constant_variable(name, Expr::int(limit))
        } else if name == "gl_WorkGroupSize" && stage == Stage::Compute {
            let side = |size: Option<Expr>| size.unwrap_or(Expr::int(1)).cast(Scalar::Uint);
            let sizes = self.module.workgroup_size.clone().map(side);
            let size = Expr::construct(Type::Vector(Scalar::Uint, 3), sizes.into());
            self.constant_variable(name, size)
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
        let sized_by_use = variable.ty.is_unsized();
        let id = self.module.add_var(variable);
        self.own.sized_by_use.extend(sized_by_use.then_some(id));
        self.module.globals.insert(name.clone(), Symbol::Var(id));
        self.add_unplaced(id);
        Ok(self.module.var(id))
    }

    pub fn undeclared<T>(&mut self, name: &str, range: &Tokens, what: &str) -> Checked<T> {
        let known = builtins::names().chain(variables::names());
        match builtins::missing_feature(name) {
            Some(feature) => self.lacks(range, &format!("{feature}, which `{name}` needs")),
            None => self.misspelt(name, range, what, known),
        }
    }
}
