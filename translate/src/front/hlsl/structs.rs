//! Structs and their members. A method becomes a function whose first parameter is its object.

use super::functions::Body;
use super::modifiers::Modifiers;
use super::semantics::Owner;
use super::types::Declarator;
use super::*;

pub(super) const UNNAMED: &str = "Unnamed";

/// The name of a method's first parameter.
pub(super) const OBJECT: &str = "object";

impl Checker<'_> {
    /// What follows `struct`.
    pub fn structure(&mut self) -> Checked<Type> {
        if self.peek() == "[" {
            return self.unsupported(&self.here(), "attributes of a struct");
        }
        let range = self.here();
        let name = self.is_word(self.at()).then(|| self.word()).transpose()?;
        match (
            self.peek(),
            name.as_ref().and_then(|name| self.resolve(name)),
        ) {
            ("{", _) => {}
            (":", _) => return self.unsupported(&self.here(), "inheritance"),
            (_, Some(Symbol::Struct(id))) => return Ok(Type::Struct(*id)),
            // A declaration ahead of the definition says nothing.
            (";", _) => return Ok(Type::Void),
            _ => return self.unexpected("`{`"),
        }
        let full = self.full_name(name.as_ref().unwrap_or(&UNNAMED.into()));
        let id = self.module.add_struct(Struct {
            name: full.clone(),
            origin: self.origin(&range),
            ..Struct::default()
        });
        name.iter()
            .try_for_each(|name| self.declare(name, &range, Symbol::Struct(id)))?;
        let outer = self.enter(&full, &range)?;
        self.own.incomplete.insert(id);
        self.own.methods.insert(id, self.own.names.prefix.clone());
        let first_item = self.module.items.len();
        let methods = self
            .members(id)
            .and_then(|methods| self.bound(&Type::Struct(id), &range).map(|()| methods));
        self.own.names.prefix = outer;
        let Ok(methods) = methods else {
            // Nothing may use a struct that lacks members.
            if self.locals.is_global() {
                self.module.globals.remove(&full);
            }
            self.module[id].fields.clear();
            return Err(Reported);
        };
        self.own.incomplete.remove(&id);
        self.module.items.insert(first_item, Item::Struct(id));
        self.define_methods(methods);
        Ok(Type::Struct(id))
    }

    /// Reads the braces of a struct or a `cbuffer`. Gives the bodies of its methods, each with its comments.
    pub fn members(&mut self, id: StructId) -> Checked<Vec<(Vec<Note>, Body)>> {
        let is_block = self.module[id].name.is_empty();
        let (mut methods, mut notes, mut names) = (Vec::new(), Vec::new(), FxHashSet::default());
        self.expect("{")?;
        while self.peek() != "}" {
            notes.extend(self.notes(self.at()));
            match self.peek() {
                ";" => self.advance(),
                "typedef" => self
                    .expect("typedef")
                    .and_then(|()| self.type_definition())?,
                "template" => return self.unsupported(&self.here(), "templates in a struct"),
                _ => {
                    let (modifiers, base) = self.modified_type()?;
                    if self.is_function_next() && !is_block {
                        let above = notes.split_off(
                            notes
                                .iter()
                                .take_while(|note: &&Note| note.is_trailing())
                                .count(),
                        );
                        methods.extend(self.method(id, modifiers, base)?.map(|body| (above, body)));
                        continue;
                    }
                    self.declarators(&modifiers, &base, |checker, declarator| {
                        let is_resource = checker.is_resource(&declarator.declared.ty);
                        if declarator.modifiers.is_static || (is_block && is_resource) {
                            return checker.global(declarator);
                        }
                        if !names.insert(declarator.name.clone()) {
                            return checker.error(
                                &declarator.range,
                                format!("there is already a member `{}`", declarator.name),
                            );
                        }
                        notes.extend(checker.notes(declarator.range.start));
                        checker.add_field(id, declarator, std::mem::take(&mut notes))?;
                        // Direct3D ignores the initial value of a `cbuffer`'s member.
                        if is_block && checker.eat("=") {
                            while !matches!(checker.peek(), "," | ";" | "}") {
                                checker.skip();
                            }
                        }
                        Ok(())
                    })?;
                }
            }
        }
        notes.extend(self.notes(self.at()));
        self.module[id].closing = notes;
        self.advance();
        Ok(methods)
    }

    pub fn add_field(
        &mut self,
        id: StructId,
        declarator: Declarator,
        notes: Vec<Note>,
    ) -> Checked<u32> {
        let Declarator {
            name,
            range,
            declared,
            modifiers,
        } = declarator;
        if self.unit.tokens[range.end..]
            .first()
            .is_some_and(|next| next.text == ":")
            && !self.is_word(range.end + 1)
        {
            return self.unsupported(&range, "bit fields");
        }
        if self.is_resource(&declared.ty) {
            return self.lacks(&range, "structs that hold a texture, a sampler or a buffer");
        }
        let is_incomplete = matches!(*declared.ty.innermost(), Type::Struct(inner) if self.own.incomplete.contains(&inner));
        if is_incomplete || declared.ty.is_unsized() {
            return self.error(
                &range,
                format!("a member cannot be `{}`", self.show(&declared.ty)),
            );
        }
        let index = self.module[id].fields.len() as u32;
        self.limit(
            &range,
            "the number of members in a struct",
            index as usize,
            limits::MEMBERS,
        )?;
        let field = Field {
            name,
            origin: self.origin(&range),
            notes,
            offset: modifiers.offset,
            row_major: self.is_transposed(&declared, range.start),
            precise: modifiers.precise,
            precision: declared.precision,
            ty: declared.ty,
            ..Field::default()
        };
        self.module[id].fields.push(field);
        self.own
            .wirings
            .insert(Owner::Field(id, index), modifiers.wiring);
        Ok(index)
    }

    /// Whether a matrix that is declared at this token is `column_major`.
    pub fn is_transposed(&self, declared: &Declared, token: usize) -> bool {
        let orders = &self.unit.matrix_orders;
        let pragma = orders[..orders.partition_point(|order| order.0 <= token)].last();
        let by_default = pragma.is_none_or(|&(_, row_major)| !row_major);
        declared.ty.innermost().is_matrix() && declared.transposed.unwrap_or(by_default)
    }

    fn method(
        &mut self,
        owner: StructId,
        modifiers: Modifiers,
        result: Declared,
    ) -> Checked<Option<Body>> {
        let object = (!modifiers.is_static).then_some(owner);
        let header = self.header(modifiers, result, object, &[])?;
        if header.takes_buffer {
            return self.unsupported(&header.range, "a method that takes a buffer");
        }
        let range = header.range.clone();
        let body = self.declare_header(header)?;
        if self.eat(";") {
            return Ok(None);
        }
        self.begin_definition(body.function, &range)?;
        self.skip_body()?;
        Ok(Some(body))
    }

    /// Checks the bodies, now that every member is known.
    fn define_methods(&mut self, methods: Vec<(Vec<Note>, Body)>) {
        let mut ids = Vec::new();
        for (notes, body) in methods {
            let notes = [Note::Blank].into_iter().chain(notes);
            self.module.add_notes(notes);
            ids.push(body.function);
            self.elsewhere(|checker| checker.define(body));
        }
        // A method that calls another on its object changes it too, whichever comes first.
        for _ in 0..ids.len().min(limits::NESTING) {
            if ids.iter().filter(|&&id| self.settle_object(id)).count() == 0 {
                break;
            }
        }
    }

    /// Makes a method's object `inout` if the method changes it. True if that is news.
    pub fn settle_object(&mut self, id: FunctionId) -> bool {
        let module = &mut *self.module;
        let Some(object) = object_of(module, id) else {
            return false;
        };
        let changes = |expr: &Expr| {
            effects::targets(module, expr).any(|target| target.root() == Some(object))
        };
        let is_news = module[object].class == Class::Parameter(Direction::In)
            && any_expr(&module[id].body, changes);
        if is_news {
            module[object].class = Class::Parameter(Direction::InOut);
        }
        is_news
    }
}

/// The first parameter of a method that is not static.
pub(super) fn object_of(module: &Module, id: FunctionId) -> Option<VarId> {
    let first = module[id].params.first().copied();
    first.filter(|&param| module[param].invented && module[param].name == OBJECT)
}
