//! Checks prototypes and function definitions.

use super::globals::with_format;
use super::qualifiers::Keyword;
use super::*;
use crate::limits;
use crate::source::FileId;

/// What is known about the function being checked.
#[derive(Default)]
pub(super) struct FunctionState {
    pub result: Type,
    pub loops: usize,
    pub switches: usize,
    /// It uses something that WebGPU lacks.
    pub refused: bool,
    /// How many misspelt names the whole unit has had.
    pub suggestions: usize,
}

impl Checker<'_> {
    /// Declares a function, or finds its earlier prototype.
    pub fn prototype(&mut self, prototype: &ast::FunctionPrototype) -> Checked<FunctionId> {
        let (name, range) = (&prototype.name.0, tokens_of(&prototype.name));
        let result = self.type_of(&prototype.ty.ty).unwrap_or(Type::Error);
        let qualifiers = self.qualifiers(prototype.ty.qualifier.as_ref());
        let precise = qualifiers.is_ok_and(|found| found.precise);
        let params: Vec<VarId> = prototype
            .parameters
            .iter()
            .map(|parameter| self.parameter(parameter))
            .collect();
        let mut overloads = match self.module.globals.get(name) {
            Some(Symbol::Functions(overloads)) => overloads.clone(),
            Some(_) => {
                return self.error(
                    &range,
                    format!("`{name}` is already declared, and not as a function"),
                );
            }
            None => Vec::new(),
        };
        for (what, count, limit) in [
            ("the number of parameters", params.len(), limits::PARAMETERS),
            (
                "the number of overloads",
                overloads.len(),
                limits::OVERLOADS,
            ),
        ] {
            if count > limit {
                return self.report(limits::exceeded(self.span(&range), what, limit));
            }
        }
        if result.contains(self.module, &Type::is_opaque) {
            return self.error(&range, "a function cannot return a texture or a sampler");
        }
        let is_hollow = |ty: &Type| matches!(ty, Type::Array(element, length) if length.count == 0 || **element == Type::Void);
        if result.contains(self.module, &is_hollow) {
            return self.error(
                &range,
                format!("a function cannot return `{}`", self.show(&result)),
            );
        }
        let types = |params: &[VarId]| {
            params
                .iter()
                .map(|&param| &self.module[param].ty)
                .collect::<Vec<_>>()
        };
        let is_known = |id: &FunctionId| {
            types(&self.module[*id].params) == types(&params)
                && !types(&params).contains(&&Type::Error)
        };
        if let Some(id) = overloads.iter().copied().find(is_known) {
            if self.module[id].result != result {
                return self.error(
                    &range,
                    format!(
                        "`{name}` was declared to return `{}`",
                        self.show(&self.module[id].result)
                    ),
                );
            }
            self.module[id].precise |= precise;
            if !self.module[id].defined {
                self.module[id].params = params;
            }
            return Ok(id);
        }
        let id = self.module.add_function(Function {
            name: name.clone(),
            params,
            result,
            precise,
            origin: self.origin(&range),
            ..Function::default()
        });
        overloads.push(id);
        self.module
            .globals
            .insert(name.clone(), Symbol::Functions(overloads));
        Ok(id)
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
        if ty.contains(self.module, &|ty| {
            *ty == Type::Void || ty.element().is_some_and(|(_, count)| count == 0)
        }) {
            ty = self
                .error(
                    &range,
                    format!("a parameter cannot be `{}`", self.show(&ty)),
                )
                .unwrap_or(Type::Error);
        }
        let (ty, class) = (
            with_format(ty, qualifiers.format),
            Class::Parameter(direction),
        );
        let mut variable = match name {
            Some(name) => Variable::new(name.ident.0.clone(), ty, class),
            None => Variable::invented("unused", ty, class),
        };
        (variable.origin, variable.read_only) = (
            self.origin(&range),
            qualifiers.constant || variable.ty.is_opaque(),
        );
        variable.precise = qualifiers.precise;
        self.module.add_var(variable)
    }

    pub fn function_definition(&mut self, definition: &ast::FunctionDefinition) -> Checked<()> {
        let (first_problem, first_item) = (self.problems.len(), self.module.items.len());
        self.function.refused = false;
        let (id, range) = (
            self.prototype(&definition.prototype)?,
            tokens_of(&definition.prototype.name),
        );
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
                let mut notes: Vec<Note> = checker
                    .notes(tokens_of(&sources[index]).start)
                    .into_iter()
                    .filter(|note| *note != Note::Blank)
                    .map(Note::on_own_line)
                    .collect();
                notes.extend(
                    checker.trailing_notes(
                        sources
                            .get(index + 1)
                            .map_or(tokens_of(&sources[index]).end, |next| tokens_of(next).start),
                    ),
                );
                checker.module[param].notes = notes;
                checker
                    .locals
                    .insert(checker.module[param].name.clone(), Symbol::Var(param));
            }
            let mut comments = checker.notes(tokens_of(&definition.statement).start);
            comments.retain(|note| *note != Note::Blank);
            let mut body: Block = comments.into_iter().map(Stmt::from).collect();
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
        } else if self.function.refused || origin.span.file != FileId(0) {
            function.refusals = self.problems.split_off(first_problem);
        }
        // Its local structs follow it, so that its comments stay above it.
        self.module.items.insert(first_item, Item::Function(id));
        Ok(())
    }
}
