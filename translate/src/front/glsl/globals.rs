//! Checks top-level variables and interface blocks.

use super::qualifiers::{Keyword, Qualifiers};
use super::types::{Declarator, declarators};
use super::*;
use crate::Stage;

/// The type with `format` on the image in it.
pub(super) fn with_format(mut ty: Type, format: Option<&'static str>) -> Type {
    ty.change_innermost(|inner| {
        if let Type::Texture(texture) = inner {
            texture.storage.format = format;
        }
    });
    ty
}

impl Checker<'_> {
    pub fn global(&mut self, declaration: &ast::Declaration) -> Checked<()> {
        match &declaration.content {
            ast::DeclarationData::FunctionPrototype(prototype) => {
                self.prototype(prototype).map(|_| ())
            }
            ast::DeclarationData::Block(block) => self.interface_block(block),
            ast::DeclarationData::InitDeclaratorList(list) => {
                let qualifiers = self.qualifiers(list.head.ty.qualifier.as_ref());
                if matches!(&list.head.ty.ty.ty.content, ast::TypeSpecifierNonArrayData::TypeName(name) if name.0 == "atomic_uint")
                    && list.head.name.is_some()
                {
                    return self.counters(list, &qualifiers?);
                }
                if let Ok(qualifiers) = &qualifiers
                    && self.redeclares_precise(list, qualifiers)?
                {
                    return Ok(());
                }
                let base = match (self.type_of(&list.head.ty.ty), &qualifiers) {
                    (Ok(base), Ok(_)) => base,
                    _ => Type::Error,
                };
                let mut qualifiers = qualifiers.unwrap_or_default();
                for (index, declarator) in declarators(list).enumerate() {
                    if index > 0 {
                        let notes = self.notes(tokens_of(declarator.name).start);
                        self.module.add_notes(notes);
                        qualifiers.varying.location = None;
                    }
                    self.global_variable(&qualifiers, &base, &declarator)?;
                }
                Ok(())
            }
            ast::DeclarationData::TypeOnly(source) => {
                let given = self.qualifiers(Some(source))?;
                let defaults = match given.keyword {
                    Keyword::Uniform => &mut self.own.defaults.uniform,
                    Keyword::Buffer => &mut self.own.defaults.buffer,
                    _ => return Ok(()),
                };
                defaults.packing = given.packing.or(defaults.packing);
                defaults.row_major = given.row_major.or(defaults.row_major);
                Ok(())
            }
            ast::DeclarationData::Precision(..) | ast::DeclarationData::Invariant(_) => Ok(()),
        }
    }

    fn global_variable(
        &mut self,
        qualifiers: &Qualifiers,
        base: &Type,
        declarator: &Declarator,
    ) -> Checked<()> {
        let (name, range) = (&declarator.name.0, tokens_of(declarator.name));
        let (ty, init) = self.declared(base, declarator);
        if builtins::variables::find(name, self.module).is_some() {
            self.own.redeclared.insert(name.clone(), ty);
            if qualifiers.precise {
                self.make_precise(name, &range)?;
            }
            return Ok(());
        }
        let stage = self.module.stage;
        let is_opaque = ty.contains(self.module, &Type::is_opaque);
        let class = match qualifiers.keyword {
            Keyword::Uniform if ty.innermost().is_opaque() => Ok(Class::Handle),
            Keyword::Uniform => Ok(Class::LooseUniform),
            _ if is_opaque => self.error(
                &range,
                format!("`{name}` holds a texture or a sampler, so it must be a `uniform`"),
            ),
            Keyword::In | Keyword::Out if stage == Stage::Compute => {
                self.error(&range, "a compute shader has no `in` or `out` variables")
            }
            Keyword::In => Ok(Class::Input(qualifiers.varying)),
            Keyword::Out => Ok(Class::Output(qualifiers.varying)),
            Keyword::InOut => self.lacks(&range, "framebuffer fetch"),
            Keyword::Shared if stage == Stage::Compute => Ok(Class::Shared),
            Keyword::Shared => self.error(&range, "only a compute shader has `shared` variables"),
            Keyword::Buffer => self.error(&range, "a `buffer` must be a block"),
            Keyword::None if qualifiers.constant && declarator.init.is_none() => {
                self.error(&range, format!("the constant `{name}` has no value"))
            }
            Keyword::None => Ok(Class::Private),
        };
        let failed = || Variable::new(name.clone(), Type::Error, Class::Private);
        let mut variable = match (class, init) {
            (Ok(Class::Private), Some(init)) if qualifiers.constant => Variable {
                ty,
                ..self.constant_variable(name, init)
            },
            (Ok(Class::Private), None) if qualifiers.constant => failed(),
            (Ok(class @ (Class::Private | Class::LooseUniform)), init) => Variable {
                init,
                ..Variable::new(name.clone(), ty, class)
            },
            (Ok(class), None) => {
                Variable::new(name.clone(), with_format(ty, qualifiers.format), class)
            }
            (Ok(_), Some(_)) => {
                return self.error(&range, format!("`{name}` cannot have an initialiser"));
            }
            (Err(Reported), _) => failed(),
        };
        if qualifiers.constant_id.is_some()
            && variable.class == Class::Constant
            && variable.ty.is_scalar()
        {
            variable.class = Class::Override(qualifiers.constant_id);
        }
        let id = self.add_global(Variable {
            origin: self.origin(&range),
            binding: qualifiers.binding,
            coherent: qualifiers.coherent,
            precise: qualifiers.precise,
            ..variable
        });
        self.declare(declarator.name, Symbol::Var(id))
    }

    fn add_global(&mut self, mut variable: Variable) -> VarId {
        let sized_by_use = !variable.class.is_resource() && variable.ty.is_unsized();
        if let Some((element, _)) = variable.ty.element().filter(|_| sized_by_use) {
            variable.ty = Type::array(element, 1);
        }
        let id = self.module.add_var(variable);
        self.own.sized_by_use.extend(sized_by_use.then_some(id));
        self.module.items.push(Item::Var(id));
        id
    }

    fn interface_block(&mut self, block: &ast::Block) -> Checked<()> {
        let (range, name) = (tokens_of(&block.name), &block.name.0);
        let mut qualifiers = self.qualifiers(Some(&block.qualifier))?;
        let defaults = if qualifiers.keyword == Keyword::Buffer {
            &self.own.defaults.buffer
        } else {
            &self.own.defaults.uniform
        };
        let is_pushed = qualifiers.keyword == Keyword::Uniform && qualifiers.push_constant;
        qualifiers.row_major = qualifiers.row_major.or(defaults.row_major);
        let packing = qualifiers
            .packing
            .or(defaults.packing.filter(|_| !is_pushed));
        let packed = |space, usual| Class::Block(space, packing.unwrap_or(usual));
        let mut class = match qualifiers.keyword {
            _ if is_pushed => packed(Space::PushConstant, Packing::Std430),
            Keyword::Uniform => packed(Space::Uniform, Packing::Std140),
            Keyword::Buffer => packed(Space::Storage { written: false }, Packing::Std430),
            Keyword::In if self.module.stage == Stage::Fragment => Class::Input(qualifiers.varying),
            Keyword::Out if self.module.stage == Stage::Vertex => Class::Output(qualifiers.varying),
            _ => {
                return self.error(
                    &range,
                    format!("a {} shader cannot have such a block", self.module.stage),
                );
            }
        };
        let id = self.struct_of(name.clone(), &block.fields, &range, &qualifiers);
        let fields = self.module[id].fields.clone();
        if name == "gl_PerVertex" || fields.iter().all(|field| field.name.starts_with("gl_")) {
            let notes = fields.iter().flat_map(|field| field.notes.clone());
            let notes = notes.chain(self.module[id].closing.clone());
            self.module.add_notes(notes.map(Note::on_own_line));
            for field in fields {
                self.own.redeclared.insert(field.name.clone(), field.ty);
                if field.precise && builtins::variables::find(&field.name, self.module).is_some() {
                    self.make_precise(&field.name, &range)?;
                }
            }
            return Ok(());
        }
        for (index, field) in fields.iter().enumerate() {
            let may_be_open = qualifiers.keyword == Keyword::Buffer && index + 1 == fields.len();
            let inner = match &field.ty {
                Type::Array(element, _) if may_be_open => element,
                whole => whole,
            };
            let message = if inner.contains(self.module, &Type::is_opaque) {
                "WebGPU has no bindless textures: a block cannot hold one".to_owned()
            } else if inner.contains(self.module, &Type::is_unsized) {
                format!("a block cannot hold `{}` here", self.show(&field.ty))
            } else {
                continue;
            };
            return self.report(Problem::error(field.origin.span, message));
        }

        let members = block.fields.iter().flat_map(|field| &field.identifiers);
        let identifiers = members.map(|declarator| &declarator.ident);
        let dimensions = (block.identifier.as_ref()).and_then(|own| own.array_spec.as_ref());
        if let (Class::Input(wiring) | Class::Output(wiring), None) = (&mut class, dimensions) {
            self.wire_members(id, std::mem::take(wiring));
            if block.identifier.is_none() {
                return self.loose_varyings(id, class, identifiers);
            }
        }
        self.module.items.push(Item::Struct(id));
        let ty = self.arrayed(Type::Struct(id), dimensions)?;
        let mut variable = match &block.identifier {
            Some(instance) => Variable::new(instance.ident.0.clone(), ty, class),
            None => Variable::invented(check::instance_name(name), ty, class),
        };
        variable.origin = self.origin(&range);
        (variable.binding, variable.read_only) = (qualifiers.binding, qualifiers.read_only);
        variable.coherent = qualifiers.coherent || fields.iter().any(|field| field.coherent);
        variable.block = Some(BlockRole::Instance).filter(|_| !matches!(class, Class::Block(..)));
        let instance = self.add_global(variable);
        match &block.identifier {
            Some(named) => self.declare(&named.ident, Symbol::Var(instance)),
            None => identifiers
                .zip(0..)
                .try_for_each(|(name, field)| self.declare(name, Symbol::Member(instance, field))),
        }
    }

    /// Hands the wiring of an `in` or `out` block to its members.
    fn wire_members(&mut self, block: StructId, mut wiring: Varying) {
        for at in 0..self.module[block].fields.len() {
            let field = &self.module[block].fields[at];
            let own = wiring.refined(field.varying);
            wiring.location = own
                .location
                .map(|location| location + field.ty.locations(self.module));
            self.module[block].fields[at].varying = Some(own);
        }
    }

    /// The members of an anonymous `in` or `out` block are varyings like any other.
    fn loose_varyings<'n>(
        &mut self,
        block: StructId,
        mut class: Class,
        names: impl Iterator<Item = &'n ast::Identifier>,
    ) -> Checked<()> {
        let members = self.module[block].clone();
        for (field, name) in members.fields.into_iter().zip(names) {
            if let Class::Input(wiring) | Class::Output(wiring) = &mut class {
                *wiring = field.varying.unwrap_or_default();
            }
            self.module.add_notes(field.notes);
            let id = self.add_global(Variable {
                origin: field.origin,
                precise: field.precise,
                block: Some(BlockRole::MemberOf(self.module[block].name.clone())),
                ..Variable::new(field.name, field.ty, class)
            });
            self.declare(name, Symbol::Var(id))?;
        }
        self.module.add_notes(members.closing);
        Ok(())
    }
}
