//! Checks type specifiers, structs and initialisers.

use super::qualifiers::Qualifiers;
use super::*;
use std::rc::Rc;

/// `declared` with each missing array size taken from `given`.
pub(super) fn sized_like(declared: &Type, given: &Type) -> Type {
    match (declared, given) {
        (Type::Array(element, length), Type::Array(other, found)) => Type::Array(
            Rc::new(sized_like(element, other)),
            if length.count == 0 { *found } else { *length },
        ),
        _ => declared.clone(),
    }
}

/// One name of a declaration.
pub(super) struct Declarator<'a> {
    pub name: &'a ast::Identifier,
    pub dimensions: Option<&'a ast::ArraySpecifier>,
    pub init: Option<&'a ast::Initializer>,
}

pub(super) fn declarators(list: &ast::InitDeclaratorList) -> impl Iterator<Item = Declarator<'_>> {
    let head = list.head.name.as_ref().map(|name| Declarator {
        name,
        dimensions: list.head.array_specifier.as_ref(),
        init: list.head.initializer.as_ref(),
    });
    let tail = list.tail.iter().map(|next| Declarator {
        name: &next.ident.ident,
        dimensions: next.ident.array_spec.as_ref(),
        init: next.initializer.as_ref(),
    });
    head.into_iter().chain(tail)
}

impl Checker<'_> {
    pub fn type_of(&mut self, specifier: &ast::TypeSpecifier) -> Checked<Type> {
        let range = tokens_of(&specifier.ty);
        let ty = match &specifier.ty.content {
            ast::TypeSpecifierNonArrayData::Struct(definition) => self.define_struct(definition)?,
            ast::TypeSpecifierNonArrayData::TypeName(name) => {
                let global = self.module.globals.get(&name.0);
                match (self.lookup(&name.0), type_named(&name.0), global) {
                    (Some(Symbol::Struct(id)), ..) | (_, None, Some(Symbol::Struct(id))) => {
                        Type::Struct(*id)
                    }
                    (_, Some(ty), _) => ty,
                    _ => return self.undeclared(&name.0, &range, "type"),
                }
            }
            _ => return self.error(&range, "this is not a type"),
        };
        self.require_type(&ty, &range)?;
        self.arrayed(ty, specifier.array_specifier.as_ref())
    }

    pub fn require_type(&mut self, ty: &Type, range: &Tokens) -> Checked<()> {
        match ty {
            Type::Texture(texture) => self.require_texture(*texture, range),
            // A global or a struct needs the feature only if it is used, which `lower::halves` decides.
            _ if ty.scalar() == Some(Scalar::Half) && !self.own.in_global_data => {
                self.require(Feature::F16, range, "16-bit floats")
            }
            _ => Ok(()),
        }
    }

    pub fn arrayed(
        &mut self,
        mut ty: Type,
        dimensions: Option<&ast::ArraySpecifier>,
    ) -> Checked<Type> {
        let Some(dimensions) = dimensions.filter(|_| ty != Type::Error) else {
            return Ok(ty);
        };
        for dimension in dimensions.dimensions.iter().rev() {
            let range = tokens_of(dimension);
            ty = match &dimension.content {
                ast::ArraySpecifierDimensionData::Unsized => Type::array(ty, 0),
                ast::ArraySpecifierDimensionData::ExplicitlySized(size) => {
                    let size = self.constant_integer(size)?;
                    Type::Array(Rc::new(ty), self.array_length(size, &range)?)
                }
            };
            self.bound(&ty, &range)?;
        }
        Ok(ty)
    }

    fn define_struct(&mut self, definition: &ast::StructSpecifier) -> Checked<Type> {
        let range = tokens_of(definition);
        let name = definition
            .name
            .as_ref()
            .map_or("Unnamed".into(), |name| name.0.clone());
        let id = self.struct_of(name, &definition.fields, &range, &Qualifiers::default());
        self.bound(&Type::Struct(id), &range)?;
        self.module.items.push(Item::Struct(id));
        if let Some(name) = &definition.name {
            self.declare_name(&name.0, &tokens_of(name), Symbol::Struct(id))?;
        }
        Ok(Type::Struct(id))
    }

    /// The struct of a definition or a block, whose members inherit from `outer`.
    pub fn struct_of(
        &mut self,
        name: SmolStr,
        members: &[ast::StructFieldSpecifier],
        range: &Tokens,
        outer: &Qualifiers,
    ) -> StructId {
        let mut fields: Vec<Field> = Vec::new();
        let mut names = FxHashSet::default();
        for member in members {
            let own = self
                .qualifiers(member.qualifier.as_ref())
                .unwrap_or_default();
            let base = self.type_of(&member.ty).unwrap_or(Type::Error);
            for (index, declarator) in member.identifiers.iter().enumerate() {
                let (range, name) = (tokens_of(&declarator.ident), declarator.ident.0.clone());
                let mut ty = self.arrayed(base.clone(), declarator.array_spec.as_ref());
                if !names.insert(name.clone()) {
                    ty = self.error(&range, format!("there is already a member `{name}`"));
                } else if *base.innermost() == Type::Void {
                    ty = self.error(&range, format!("`{name}` cannot be `void`"));
                }
                fields.push(Field {
                    name,
                    ty: ty.unwrap_or(Type::Error),
                    origin: self.origin(&range),
                    notes: self.notes(range.start),
                    offset: own.offset.filter(|_| index == 0),
                    align: own.align.or(outer.align),
                    row_major: own.row_major.or(outer.row_major).unwrap_or(false),
                    coherent: own.coherent || outer.coherent,
                    precise: own.precise || outer.precise,
                    varying: (own.varying != Varying::default()).then_some(own.varying),
                    ..Field::default()
                });
            }
        }
        let end = members.last().map(|last| tokens_of(last).end);
        let closing = self.notes(end.unwrap_or(range.start));
        self.module.add_struct(Struct {
            name,
            fields,
            closing,
            origin: self.origin(range),
            ..Struct::default()
        })
    }

    /// A declarator's type and initial value. After an error the type is [`Type::Error`].
    pub fn declared(&mut self, base: &Type, declarator: &Declarator) -> (Type, Option<Expr>) {
        let mut ty = self.arrayed(base.clone(), declarator.dimensions);
        if *base.innermost() == Type::Void {
            ty = self.error(
                &tokens_of(declarator.name),
                format!("`{}` cannot be `void`", declarator.name.0),
            );
        }
        let Ok(ty) = ty else {
            return (Type::Error, None);
        };
        match declarator.init.map(|init| self.initialiser(init, &ty, 1)) {
            Some(Ok(init)) => (sized_like(&ty, &init.ty), Some(init)),
            Some(Err(Reported)) if matches!(ty, Type::Array(..)) => (Type::Error, None),
            _ => (ty, None),
        }
    }

    fn initialiser(&mut self, init: &ast::Initializer, ty: &Type, joiner: usize) -> Checked<Expr> {
        let range = tokens_of(init);
        let parts = match &init.content {
            ast::InitializerData::Simple(source) => {
                let value = self.operand(source, joiner)?;
                let ty = sized_like(ty, &value.ty);
                return self.convert(value, &ty, &range);
            }
            ast::InitializerData::List(parts) => parts,
        };
        let lead = self
            .lead_at(range.start, 0)
            .filter(|lead| joiner == 0 || !lead.notes.is_empty());
        let (mut args, count) = (Vec::new(), parts.len());
        for (index, part) in parts.iter().enumerate() {
            let expected = match (ty, ty.element()) {
                (Type::Error, _) => return Err(Reported),
                (Type::Struct(id), _) => {
                    self.module[*id].fields.get(index).map(|own| own.ty.clone())
                }
                (_, Some((element, own))) if own == 0 || own as usize == count => Some(element),
                _ => None,
            };
            let Some(expected) = expected else {
                let message = format!("{{}} cannot be made from {count} values in braces");
                return self.type_error(&range, &message, &[ty]);
            };
            args.push(self.initialiser(part, &expected, 0)?);
        }
        Ok(Expr {
            lead,
            origin: self.origin(&range),
            ..self.constructor(ty.clone(), args, &range)?
        })
    }
}
