//! Function templates, and functions that take a buffer, which WGSL cannot pass.
//!
//! Each is read again for every set of types, numbers and buffers that it is called with.

use super::functions::Body;
use super::types::plain;
use super::*;

#[derive(Default)]
pub(super) struct Templates {
    all: Vec<Template>,
    by_name: FxHashMap<SmolStr, Vec<usize>>,
    /// By the template and the text of its arguments. `None` where they do not fit.
    instances: FxHashMap<(usize, String), Option<FunctionId>>,
    /// The bodies of the instances that no call has chosen yet, with their templates.
    unused: FxHashMap<FunctionId, (usize, Body)>,
    chosen: Vec<(usize, Body)>,
    /// The tokens that have been read again.
    reread: usize,
}

#[derive(Clone)]
struct Template {
    /// Where its result type begins, and the `(` of its parameters.
    start: usize,
    parenthesis: usize,
    parameters: Vec<SmolStr>,
    prefix: SmolStr,
    /// It stands among the items until its instances take its place.
    placeholder: FunctionId,
    instances: Vec<FunctionId>,
}

/// The value of a template's parameter.
#[derive(Clone, Debug)]
pub(super) enum Argument {
    Type(Declared),
    Number(i64),
}

impl Checker<'_> {
    /// What follows `template`.
    pub fn template(&mut self) -> Checked<()> {
        let (first, mut parameters) = (self.here(), Vec::new());
        self.angled(|checker| {
            while checker.peek() != ">" && (parameters.is_empty() || checker.eat(",")) {
                if !(checker.eat("typename") || checker.eat("class")) {
                    checker.modified_type()?;
                }
                parameters.push(checker.word()?);
            }
            match checker.peek() == "="
                || parameters.is_empty()
                || parameters.len() > limits::PARAMETERS
            {
                true => {
                    checker.unsupported(&first, "specialisations or default arguments of templates")
                }
                false => Ok(()),
            }
        })?;
        let start = self.at();
        if matches!(self.peek(), "struct" | "class") {
            return self.unsupported(&first, "templates of structs");
        }
        while !matches!(self.peek(), "(" | "{" | ";" | "}" | "") {
            self.skip();
        }
        let range = self.at() - 1..self.at();
        if self.peek() != "(" || !self.is_word(range.start) {
            return self.unsupported(&first, "templates of anything but named functions");
        }
        self.add_template(
            self.full_name(&self.text(range.start).into()),
            &range,
            start,
            parameters,
        )
    }

    /// Notes the function whose name is at `range`, and moves past it.
    pub fn add_template(
        &mut self,
        name: SmolStr,
        range: &Tokens,
        start: usize,
        parameters: Vec<SmolStr>,
    ) -> Checked<()> {
        self.go_to(range.end);
        while !matches!(self.peek(), "{" | ";" | "}" | "") {
            self.skip();
        }
        if self.eat(";") {
            let cause = "shaderport does not translate a call ahead of the definition of a template, or of a function that takes a buffer";
            self.note_failure(range.clone(), Some(self.problem(range, cause)));
            return Ok(());
        }
        self.skip_body()?;
        let placeholder = Function {
            name: name.clone(),
            origin: self.origin(range),
            ..Function::default()
        };
        let placeholder = self.module.add_function(placeholder);
        self.module.items.push(Item::Function(placeholder));
        let Templates { all, by_name, .. } = &mut self.own.templates;
        let overloads = by_name.entry(name).or_default();
        if overloads.len() == limits::OVERLOADS {
            return self.report(limits::exceeded(
                self.span(range),
                "the number of overloads",
                limits::OVERLOADS,
            ));
        }
        overloads.push(all.len());
        let prefix = self.own.names.prefix.clone();
        all.push(Template {
            start,
            parenthesis: range.end,
            parameters,
            prefix,
            placeholder,
            instances: Vec::new(),
        });
        Ok(())
    }

    pub fn templates_named(&self, name: &SmolStr) -> Vec<usize> {
        let by_name = &self.own.templates.by_name;
        let found = || {
            self.readings(name)
                .iter()
                .find_map(|full| by_name.get(full))
                .cloned()
        };
        (!by_name.is_empty())
            .then(found)
            .flatten()
            .unwrap_or_default()
    }

    /// A number among template arguments, where `>` is no operator.
    pub fn template_number(&mut self) -> Checked<(i64, Expr)> {
        let (start, expr) = (self.at(), self.sum()?);
        self.integer_of(expr, &self.since(start))
    }

    pub fn template_arguments(&mut self) -> Checked<Vec<Argument>> {
        self.angled(|checker| {
            let mut arguments = Vec::new();
            while arguments.is_empty() || checker.eat(",") {
                arguments.push(match checker.is_type_at(checker.at()) {
                    true => Argument::Type(checker.modified_type()?.1),
                    false if checker.eat("true") => Argument::Number(1),
                    false if checker.eat("false") => Argument::Number(0),
                    false => Argument::Number(checker.template_number()?.0),
                });
            }
            Ok(arguments)
        })
    }

    /// The function for a call, if the template fits it. Its parameters leave out the buffers.
    pub fn instance(
        &mut self,
        index: usize,
        given: &[Argument],
        args: &[Expr],
        range: &Tokens,
    ) -> Checked<Option<FunctionId>> {
        let template = self.own.templates.all[index].clone();
        let Some(arguments) = self.deduce(&template, given, args) else {
            return Ok(None);
        };
        let buffer = |arg: &Expr| match arg.op {
            Op::Var(id) if arg.ty.buffer_kind(self.module).is_some() => Some(id),
            _ => None,
        };
        let buffers: Vec<Option<VarId>> = args.iter().map(buffer).collect();
        let key = (index, format!("{arguments:?}{buffers:?}"));
        if let Some(&known) = self.own.templates.instances.get(&key) {
            return Ok(known);
        }
        self.reread(self.after(template.parenthesis) - template.start, range)?;
        let first_problem = self.problems.len();
        let body = self.elsewhere(|checker| {
            checker.scoped(|checker| checker.instance_header(&template, arguments, &buffers))
        });
        // As in C++, a header that fails with these arguments is just no candidate.
        self.problems.truncate(first_problem);
        let function = body.as_ref().ok().map(|body| body.function);
        self.own
            .templates
            .unused
            .extend(function.zip(body.ok().map(|body| (index, body))));
        self.own.templates.instances.insert(key, function);
        Ok(function)
    }

    fn reread(&mut self, tokens: usize, range: &Tokens) -> Checked<()> {
        self.own.templates.reread += tokens;
        let what = "the number of tokens in instances of templates";
        self.limit(range, what, self.own.templates.reread, limits::TOKENS)
    }

    fn instance_header(
        &mut self,
        template: &Template,
        arguments: Vec<Argument>,
        buffers: &[Option<VarId>],
    ) -> Checked<Body> {
        let mut scope = Vec::new();
        for (name, argument) in template.parameters.iter().zip(arguments) {
            let symbol = match argument {
                Argument::Type(declared) => Symbol::Alias(declared),
                Argument::Number(number) => {
                    let constant = self.constant_variable(name, Expr::int(number as i32));
                    let id = self.module.add_var(Variable {
                        from_macro: true,
                        ..constant
                    });
                    self.add_unplaced(id);
                    Symbol::Var(id)
                }
            };
            self.locals.insert(name.clone(), symbol.clone());
            scope.push((name.clone(), symbol));
        }
        self.go_to(template.start);
        self.resume_notes_after(template.start);
        self.own.names.prefix = template.prefix.clone();
        let (modifiers, result) = self.modified_type()?;
        let mut header = self.header(modifiers, result, None, buffers)?;
        if header.takes_buffer || self.peek() != "{" {
            return Err(Reported);
        }
        let mut function = std::mem::take(&mut header.function);
        let names = buffers.iter().flatten().map(|&id| &self.module[id].name);
        function.name = names.fold(function.name, |name, buffer| {
            format!("{name}_{buffer}").into()
        });
        function.origin = self.origin(&header.range);
        header.scope.splice(0..0, scope);
        Ok(header.into_body(self.module.add_function(function), self.at()))
    }

    /// The template's arguments: those given, and those that a parameter's type spells as `T`, `T[N]` or `any<T, N>`.
    fn deduce(
        &self,
        template: &Template,
        given: &[Argument],
        args: &[Expr],
    ) -> Option<Vec<Argument>> {
        let mut found: Vec<Option<Argument>> = given.iter().cloned().map(Some).collect();
        found.resize(template.parameters.len(), None);
        let (mut args, mut angles, mut parts) = (args.iter(), 0, Vec::new().into_iter());
        let mut arg = args.next();
        for at in template.parenthesis + 1..self.partner(template.parenthesis) {
            let (word, Some(value)) = (self.text(at), arg) else {
                break;
            };
            let whole = Declared {
                precision: value.precision,
                ..plain(value.ty.clone())
            };
            let meant = match (word, self.text(at - 1), value.ty.element()) {
                ("<", ..) => {
                    (angles, parts) = (angles + 1, self.arguments_of(&whole).into_iter());
                    continue;
                }
                (">", ..) => {
                    angles -= 1;
                    continue;
                }
                (",", ..) if angles == 0 => {
                    arg = args.next();
                    continue;
                }
                (_, "<" | ",", _) if angles > 0 => parts.next(),
                (_, "[", Some((_, count))) => Some(Argument::Number(count.into())),
                (_, _, Some((ty, _))) if self.text(at + 2) == "[" => {
                    Some(Argument::Type(Declared { ty, ..whole }))
                }
                _ => Some(Argument::Type(whole)),
            };
            if let Some(index) = template.parameters.iter().position(|name| name == word) {
                found[index] = found[index].take().or(meant);
            }
        }
        found.into_iter().collect()
    }

    /// What stands between the angle brackets of a type.
    fn arguments_of(&self, whole: &Declared) -> Vec<Argument> {
        let (ty, sizes) = match whole.ty {
            Type::Scalar(scalar) => (Type::Scalar(scalar), vec![1]),
            Type::Vector(scalar, width) => (Type::Scalar(scalar), vec![width]),
            Type::Matrix(scalar, rows, columns) => (Type::Scalar(scalar), vec![rows, columns]),
            Type::Texture(texture) => (textures::element_type(&texture), Vec::new()),
            _ => (self.element_of(&whole.ty).unwrap_or_default(), Vec::new()),
        };
        let sizes = sizes.into_iter().map(|size| Argument::Number(size.into()));
        [Argument::Type(Declared { ty, ..*whole })]
            .into_iter()
            .chain(sizes)
            .collect()
    }

    /// Notes that a call has chosen the function, in case it is an instance.
    pub fn choose(&mut self, id: FunctionId) {
        let Templates { unused, chosen, .. } = &mut self.own.templates;
        chosen.extend(unused.remove(&id));
    }

    /// Checks the bodies of the instances that are called, and of those that they call.
    pub fn define_instances(&mut self) {
        while let Some((index, body)) = self.own.templates.chosen.pop() {
            if self
                .reread(
                    self.after(body.brace) - body.brace,
                    &(body.brace..body.brace + 1),
                )
                .is_err()
            {
                return;
            }
            self.own.templates.all[index].instances.push(body.function);
            self.elsewhere(|checker| checker.define(body));
        }
    }

    /// Moves the instances to where their templates stand, under the comments of those.
    pub fn place_instances(&mut self) {
        let used = self
            .own
            .templates
            .all
            .iter()
            .filter(|template| !template.instances.is_empty());
        let mut places: FxHashMap<FunctionId, &[FunctionId]> = FxHashMap::default();
        for template in used {
            places.insert(template.placeholder, &template.instances);
            places.extend(template.instances.iter().map(|&id| (id, &[][..])));
        }
        for item in std::mem::take(&mut self.module.items) {
            match item {
                Item::Function(id) if places.contains_key(&id) => self
                    .module
                    .items
                    .extend(places[&id].iter().copied().map(Item::Function)),
                _ => self.module.items.push(item),
            }
        }
    }
}
