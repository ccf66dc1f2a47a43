//! Checks prototypes and function definitions.

use super::globals::with_format;
use super::qualifiers::Keyword;
use super::*;

impl Checker<'_> {
    /// Declares a function, or finds its earlier prototype.
    pub fn prototype(&mut self, prototype: &ast::FunctionPrototype) -> Checked<FunctionId> {
        let (name, range) = (&prototype.name.0, tokens_of(&prototype.name));
        let result = self.type_of(&prototype.ty.ty).unwrap_or(Type::Error);
        let qualifiers = self.qualifiers(prototype.ty.qualifier.as_ref());
        let precise = qualifiers.is_ok_and(|found| found.precise);
        let params = prototype.parameters.iter().map(|own| self.parameter(own));
        let function = Function {
            name: name.clone(),
            params: params.collect(),
            result,
            precise,
            ..Function::default()
        };
        self.declare_function(name, function, &range)
    }

    /// The comments above a prototype in an included file wait in `held` for the function's definition.
    pub fn move_prototype_notes(
        &mut self,
        declaration: &ast::ExternalDeclaration,
        held: &mut FxHashMap<SmolStr, Vec<Item>>,
    ) {
        match &declaration.content {
            ast::ExternalDeclarationData::FunctionDefinition(definition) => {
                let notes = held.remove(&definition.prototype.name.0);
                self.module.items.extend(notes.into_iter().flatten());
            }
            ast::ExternalDeclarationData::Declaration(declaration) => {
                if let ast::DeclarationData::FunctionPrototype(prototype) = &declaration.content
                    && self.span(&tokens_of(prototype)).file != crate::source::FileId(0)
                {
                    let notes = self.module.items.drain(self.macros.declaration_start..);
                    let name = prototype.name.0.clone();
                    held.entry(name).or_default().extend(notes);
                }
            }
            ast::ExternalDeclarationData::Preprocessor(_) => {}
        }
    }

    fn parameter(&mut self, parameter: &ast::FunctionParameterDeclaration) -> VarId {
        let (qualifier, specifier, name) = match &parameter.content {
            ast::FunctionParameterDeclarationData::Named(qualifier, declarator) => {
                (qualifier, &declarator.ty, Some(&declarator.ident))
            }
            ast::FunctionParameterDeclarationData::Unnamed(qualifier, specifier) => {
                (qualifier, specifier, None)
            }
        };
        let qualifiers = self.qualifiers(qualifier.as_ref()).unwrap_or_default();
        let range = tokens_of(parameter);
        let mut ty = self
            .type_of(specifier)
            .and_then(|ty| self.arrayed(ty, name.and_then(|name| name.array_spec.as_ref())))
            .unwrap_or(Type::Error);
        let direction = match qualifiers.keyword {
            Keyword::Out => Direction::Out,
            Keyword::InOut => Direction::InOut,
            _ => Direction::In,
        };
        if ty.contains(self.module, &|ty| *ty == Type::Void || ty.is_unsized()) {
            ty = (self.type_error(&range, "a parameter cannot be {}", &[&ty]))
                .unwrap_or(Type::Error);
        }
        let ty = with_format(ty, qualifiers.format);
        let class = Class::Parameter(direction);
        let mut variable = match name {
            Some(name) => Variable::new(name.ident.0.clone(), ty, class),
            None => Variable::invented("unused", ty, class),
        };
        variable.origin = self.origin(&range);
        variable.read_only = qualifiers.constant || variable.ty.is_opaque();
        variable.precise = qualifiers.precise;
        self.module.add_var(variable)
    }

    pub fn function_definition(&mut self, definition: &ast::FunctionDefinition) -> Checked<()> {
        let (first_problem, first_item) = (self.problems.len(), self.module.items.len());
        self.function.refused = false;
        let id = self.prototype(&definition.prototype)?;
        let range = tokens_of(&definition.prototype.name);
        if self.module[id].defined {
            return self.error(
                &range,
                format!("`{}` is already defined", self.module[id].name),
            );
        }
        self.function.result = self.module[id].result.clone();
        let body = self.scoped(|checker| {
            let sources = &definition.prototype.parameters;
            for (index, param) in checker.module[id].params.clone().into_iter().enumerate() {
                let own = tokens_of(&sources[index]);
                let next = sources
                    .get(index + 1)
                    .map_or(own.end, |next| tokens_of(next).start);
                checker.module[param].notes = checker.parameter_notes(own.start, next);
                checker
                    .locals
                    .insert(checker.module[param].name.clone(), Symbol::Var(param));
            }
            let mut body = checker.body_notes(tokens_of(&definition.statement).start);
            // Old drivers let a local hide a parameter.
            checker.scoped(|checker| checker.statements(&definition.statement, &mut body));
            body
        });
        let origin = self.origin(&range);
        let function = &mut self.module[id];
        (function.body, function.defined, function.origin) = (body, true, origin);
        if function.name == "main" {
            if function.result != Type::Void || !function.params.is_empty() {
                return self.error(&range, "`main` takes nothing and returns `void`");
            }
            self.module.entry = Some(id);
        } else {
            self.hold_problems(id, first_problem);
        }
        // Its local structs follow it, so that its comments stay above it.
        self.module.items.insert(first_item, Item::Function(id));
        Ok(())
    }
}
