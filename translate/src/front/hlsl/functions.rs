//! Prototypes and function definitions.

use super::modifiers::Modifiers;
use super::semantics::Owner;
use super::types::Declarator;
use super::*;

/// A function up to its body.
pub(super) struct Header {
    /// With its namespaces.
    pub name: SmolStr,
    pub range: Tokens,
    pub function: Function,
    modifiers: Modifiers,
    /// What its parameters' names stand for.
    pub scope: Vec<(SmolStr, Symbol)>,
    /// It has a parameter that is a buffer, and was given none for it.
    pub takes_buffer: bool,
}

/// What is needed to check a function's body, now or later.
pub(super) struct Body {
    pub function: FunctionId,
    pub brace: usize,
    pub scope: Vec<(SmolStr, Symbol)>,
    /// The namespace that it is in.
    pub prefix: SmolStr,
}

impl Header {
    pub fn into_body(self, function: FunctionId, brace: usize) -> Body {
        let end = self.name.rfind("::").map_or(0, |at| at + 2);
        Body {
            function,
            brace,
            scope: self.scope,
            prefix: self.name[..end].into(),
        }
    }
}

impl Checker<'_> {
    pub fn is_function_next(&self) -> bool {
        self.peek() == "operator"
            || self
                .name_at(self.at())
                .is_some_and(|(_, end)| self.text(end) == "(")
    }

    /// A function outside any struct, from its name on. Its attributes begin at `start`.
    pub fn function_declaration(
        &mut self,
        start: usize,
        modifiers: Modifiers,
        result: Declared,
    ) -> Checked<()> {
        let first_problem = self.problems.len();
        let object = self.object_of_definition();
        let header = self.header(modifiers, result, object, &[])?;
        if header.takes_buffer {
            return self.add_template(header.name, &header.range, start, Vec::new());
        }
        let range = header.range.clone();
        let body = self.declare_header(header)?;
        let id = body.function;
        if self.eat(";") {
            return Ok(());
        }
        self.begin_definition(id, &range)?;
        self.define(body);
        // A loss in a default argument counts only if the function runs.
        let early = self
            .problems
            .extract_if(first_problem.., |problem| !problem.is_error());
        self.module[id].refusals.extend(early);
        self.settle_object(id);
        Ok(())
    }

    /// Refuses a second body.
    pub fn begin_definition(&mut self, id: FunctionId, range: &Tokens) -> Checked<()> {
        if self.module[id].defined {
            return self.error(
                range,
                format!("`{}` is already defined", self.module[id].name),
            );
        }
        if self.peek() != "{" {
            return self.unexpected("`{` or `;`");
        }
        self.module[id].origin = self.origin(range);
        self.module[id].defined = true;
        Ok(())
    }

    /// The struct, if the name that comes next is that of one of its methods.
    fn object_of_definition(&self) -> Option<StructId> {
        let (name, _) = self
            .name_at(self.at())
            .filter(|found| found.0.contains("::"))?;
        let Symbol::Functions(overloads) = self.resolve(&name)? else {
            return None;
        };
        match self.module[structs::object_of(self.module, overloads[0])?].ty {
            Type::Struct(id) => Some(id),
            _ => None,
        }
    }

    /// Reads from the name to the body. `buffers` has, for each argument of a call, the buffer that it is.
    pub fn header(
        &mut self,
        mut modifiers: Modifiers,
        result: Declared,
        object: Option<StructId>,
        buffers: &[Option<VarId>],
    ) -> Checked<Header> {
        let start = self.at();
        if self.peek() == "operator" {
            return self.unsupported(&self.here(), "overloaded operators");
        }
        let name = self.qualified_name()?;
        let (name, range) = (
            SmolStr::from(format!("{}{name}", self.own.names.prefix)),
            self.since(start),
        );
        if self.is_resource(&result.ty) {
            return self.lacks(
                &range,
                "functions that return a texture, a sampler or a buffer",
            );
        }
        let function = Function {
            name: name.clone(),
            result: result.ty,
            precise: modifiers.precise,
            precision: result.precision,
            ..Function::default()
        };
        let mut header = Header {
            name,
            range,
            function,
            modifiers: Modifiers::default(),
            scope: Vec::new(),
            takes_buffer: false,
        };
        object
            .into_iter()
            .for_each(|id| self.add_object(id, &mut header));
        if self.peek() == "("
            && self.text(self.at() + 1) == "void"
            && self.text(self.at() + 2) == ")"
        {
            self.skip();
        } else {
            let mut buffers = buffers.iter().copied();
            self.parenthesised(|checker| checker.parameter(&mut header, buffers.next().flatten()))?;
        }
        self.eat("const");
        self.annotations(&mut modifiers)?;
        Ok(Header {
            modifiers,
            ..header
        })
    }

    fn add_object(&mut self, id: StructId, header: &mut Header) {
        let object = self.module.parameter(structs::OBJECT, &Type::Struct(id));
        header.function.params.push(object);
        header.scope.push(("this".into(), Symbol::Var(object)));
    }

    fn parameter(&mut self, header: &mut Header, buffer: Option<VarId>) -> Checked<()> {
        let start = self.at();
        let (modifiers, base) = self.modified_type()?;
        let is_named = self.is_word(self.at());
        let Declarator {
            name,
            range,
            mut declared,
            modifiers,
        } = match is_named {
            true => self.declarator(&modifiers, &base)?,
            false => Declarator {
                name: "unused".into(),
                range: self.since(start),
                declared: base,
                modifiers,
            },
        };
        match (
            declared.ty.innermost().buffer_kind(self.module),
            &declared.ty,
            buffer,
        ) {
            (Some(BufferKind::Constants), &Type::Struct(id), _) => {
                declared.ty = self.module[id].fields[0].ty.clone()
            }
            (Some(_), ty, Some(buffer)) if self.is_same_resource(&self.module[buffer].ty, ty) => {
                header.scope.push((name, Symbol::Var(buffer)));
                return Ok(());
            }
            (Some(_), ..) => header.takes_buffer = true,
            _ => {}
        }
        if self.is_resource(&declared.ty) && declared.ty.is_unsized() {
            return self.lacks(&range, "parameters that are unbounded arrays of resources");
        } else if declared.ty == Type::Void || declared.ty.is_unsized() {
            return self.error(
                &range,
                format!("a parameter cannot be `{}`", self.show(&declared.ty)),
            );
        }
        let init = self
            .eat("=")
            .then(|| self.initialiser(&declared.ty, &range))
            .transpose()?;
        let is_opaque = declared.ty.innermost().is_opaque();
        let direction = modifiers
            .direction
            .filter(|_| !is_opaque)
            .unwrap_or(Direction::In);
        let variable = Variable {
            origin: self.origin(&range),
            init,
            invented: !is_named,
            read_only: modifiers.constant || is_opaque,
            precise: modifiers.precise,
            precision: declared.precision,
            notes: self.parameter_notes(start, self.at() + usize::from(self.peek() == ",")),
            ..Variable::new(name.clone(), declared.ty, Class::Parameter(direction))
        };
        let id = self.module.add_var(variable);
        let wiring = semantics::Wiring {
            is_uniform: modifiers.uniform,
            ..modifiers.wiring
        };
        self.own.wirings.insert(Owner::Parameter(id), wiring);
        header.function.params.push(id);
        header.scope.push((name, Symbol::Var(id)));
        Ok(())
    }

    /// Declares the function, whose body or `;` comes next.
    pub fn declare_header(&mut self, mut header: Header) -> Checked<Body> {
        let id = self.declare_function(
            &header.name,
            std::mem::take(&mut header.function),
            &header.range,
        )?;
        let Modifiers {
            attributes, wiring, ..
        } = std::mem::take(&mut header.modifiers);
        self.own.wirings.insert(Owner::Result(id), wiring);
        self.own.attributes.insert(id, attributes);
        Ok(header.into_body(id, self.at()))
    }

    /// Moves past a body that is checked later, and past its comments.
    pub fn skip_body(&mut self) -> Checked<()> {
        if self.peek() != "{" {
            return self.unexpected("`{`");
        }
        self.skip();
        self.resume_notes_after(self.at() - 1);
        Ok(())
    }

    /// Reads other tokens, with no locals in scope, and comes back.
    pub fn elsewhere<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let place = (
            self.at(),
            self.next_trivia,
            self.own.this,
            self.own.names.prefix.clone(),
        );
        let (locals, function) = (
            std::mem::take(&mut self.locals),
            std::mem::take(&mut self.function),
        );
        let failed = std::mem::take(&mut self.own.names.failed_here);
        let ended = std::mem::take(&mut self.own.ended);
        self.function.suggestions = function.suggestions;
        let found = read(self);
        self.go_to(place.0);
        (_, self.next_trivia, self.own.this, self.own.names.prefix) = place;
        let suggestions = self.function.suggestions;
        (self.locals, self.function, self.own.names.failed_here) = (locals, function, failed);
        (self.function.suggestions, self.own.ended) = (suggestions, ended);
        found
    }

    /// Checks a body, and adds its function to the items.
    pub fn define(
        &mut self,
        Body {
            function: id,
            brace,
            scope,
            prefix,
        }: Body,
    ) {
        let (first_problem, first_item) = (self.problems.len(), self.module.items.len());
        if self.at() != brace {
            self.go_to(brace);
            self.resume_notes_after(brace - 1);
        }
        let outer = std::mem::replace(&mut self.own.names.prefix, prefix);
        (self.function.result, self.function.refused) = (self.module[id].result.clone(), false);
        self.own.this = structs::object_of(self.module, id);
        self.module[id].body = self.scoped(|checker| {
            checker.declare_members();
            checker.scoped(|checker| {
                scope
                    .into_iter()
                    .for_each(|(name, symbol)| _ = checker.locals.insert(name, symbol));
                let mut body = checker.body_notes(brace);
                checker.scoped(|checker| checker.statements(&mut body));
                checker.hoist_loop_variables(&mut body);
                body
            })
        });
        (
            self.module[id].defined,
            self.own.names.prefix,
            self.own.this,
        ) = (true, outer, None);
        self.own.names.failed_here.clear();
        self.hold_problems(id, first_problem);
        // Its local structs and static variables follow it, so that its comments stay above it.
        self.module.items.insert(first_item, Item::Function(id));
    }

    /// Lets a method name its object's members.
    fn declare_members(&mut self) {
        let Some((object, &Type::Struct(id))) = self
            .own
            .this
            .map(|object| (object, &self.module[object].ty))
        else {
            return;
        };
        for (field, index) in self.module[id].fields.iter().zip(0..) {
            self.locals
                .insert(field.name.clone(), Symbol::Member(object, index));
        }
    }
}
