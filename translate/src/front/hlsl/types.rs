//! Types, declarators, `typedef` and `enum`.

use super::modifiers::Modifiers;
use super::*;
use std::rc::Rc;

/// One name of a declaration, up to its initialiser.
pub(super) struct Declarator {
    pub name: SmolStr,
    pub range: Tokens,
    pub declared: Declared,
    /// The declaration's, with this name's annotations.
    pub modifiers: Modifiers,
}

pub(super) fn plain(ty: Type) -> Declared {
    Declared {
        ty,
        ..Declared::default()
    }
}

impl Checker<'_> {
    /// DXC defines this macro for `-enable-16bit-types`.
    pub fn has_16_bit_types(&self) -> bool {
        self.unit.defines("__HLSL_ENABLE_16_BIT")
    }

    /// Whether a type, or a modifier before one, starts at the token.
    pub fn is_type_at(&self, token: usize) -> bool {
        let Some((name, _)) = self.name_at(token) else {
            return false;
        };
        match self.resolve(&name) {
            Some(symbol) => matches!(symbol, Symbol::Struct(_) | Symbol::Alias(_)),
            None => {
                matches!(
                    name.as_str(),
                    "struct" | "class" | "enum" | "unsigned" | "vector" | "matrix"
                ) || spelling::numeric(&name, false).is_some()
                    || spelling::texture(&name).is_some()
                    || spelling::buffer(&name).is_some()
                    || spelling::other(&name).is_some()
                    || self.modifier_at(token, &mut Modifiers::default())
            }
        }
    }

    /// A type with the modifiers around it.
    pub fn modified_type(&mut self) -> Checked<(Modifiers, Declared)> {
        let mut modifiers = self.modifiers()?;
        let mut declared = self.type_specifier()?;
        while self.is_word(self.at() + 1) && self.modifier_at(self.at(), &mut modifiers) {
            self.advance();
        }
        declared.transposed = modifiers.transposed.or(declared.transposed);
        Ok((modifiers, declared))
    }

    pub fn type_specifier(&mut self) -> Checked<Declared> {
        let start = self.at();
        let name = self.qualified_name()?;
        let declared = match (self.resolve_type(&name), name.as_str()) {
            (Some(Symbol::Struct(id)), _)
                if self.module[*id].fields.is_empty() && !self.own.incomplete.contains(id) =>
            {
                return self.lacks(&self.since(start), "structs with no members");
            }
            (Some(Symbol::Struct(id)), _) => plain(Type::Struct(*id)),
            (Some(Symbol::Alias(declared)), _) => declared.clone(),
            (_, "struct" | "class") => plain(self.structure()?),
            (_, "enum") => self.enumeration()?,
            (_, "interface") => return self.unsupported(&self.since(start), "interfaces"),
            (_, "unsigned") => self.unsigned(),
            (_, "vector" | "matrix") => self.shaped(name == "matrix")?,
            _ => self.built_in_type(&name, &self.since(start))?,
        };
        self.require_type(&declared.ty, &self.since(start))?;
        Ok(declared)
    }

    fn built_in_type(&mut self, name: &str, range: &Tokens) -> Checked<Declared> {
        if let Some(declared) = spelling::numeric(name, self.has_16_bit_types()) {
            Ok(declared)
        } else if let Some(texture) = spelling::texture(name) {
            self.texture_type(texture)
        } else if let Some(kind) = spelling::buffer(name) {
            self.buffer_type(name, kind)
        } else {
            spelling::other(name)
                .map_or_else(|| self.undeclared(name, range, "type"), |ty| Ok(plain(ty)))
        }
    }

    fn unsigned(&mut self) -> Declared {
        let signed = spelling::numeric(self.peek(), false)
            .filter(|signed| signed.ty.scalar() == Some(Scalar::Int));
        let Some(signed) = signed else {
            return plain(Type::UINT);
        };
        self.advance();
        Declared {
            ty: signed.ty.with_scalar(Scalar::Uint),
            ..signed
        }
    }

    /// What follows `vector` or `matrix`.
    fn shaped(&mut self, is_matrix: bool) -> Checked<Declared> {
        let (start, mut declared, mut sizes) = (self.at(), plain(Type::FLOAT), Vec::new());
        if self.peek() == "<" {
            self.angled(|checker| {
                declared = checker.modified_type()?.1;
                while checker.eat(",") {
                    sizes.push(checker.template_number()?.0);
                }
                Ok(())
            })?;
        }
        declared.ty = match (&declared.ty, &sizes[..], is_matrix) {
            (&Type::Scalar(scalar), [], false) => Type::Vector(scalar, 4),
            (&Type::Scalar(scalar), [], true) => Type::Matrix(scalar, 4, 4),
            (&Type::Scalar(scalar), &[width @ 1..=4], false) => Type::of_width(scalar, width as u8),
            (&Type::Scalar(scalar), &[rows @ 1..=4, columns @ 1..=4], true) => {
                Type::Matrix(scalar, rows as u8, columns as u8)
            }
            _ => {
                return self.error(
                    &self.since(start),
                    "expected a scalar type and sizes from 1 to 4",
                );
            }
        };
        Ok(declared)
    }

    fn texture_type(&mut self, mut texture: TextureType) -> Checked<Declared> {
        if self.peek() != "<" {
            return Ok(plain(Type::Texture(texture)));
        }
        let start = self.at();
        let (modifiers, element) = self.angled(|checker| {
            let element = checker.modified_type()?;
            if checker.eat(",") {
                checker.template_number()?;
            }
            Ok(element)
        })?;
        let (Some(scalar), Some(channels)) = (element.ty.scalar(), element.ty.width()) else {
            return self.unsupported(&self.since(start), "a texel that is no scalar or vector");
        };
        texture.scalar = match scalar {
            Scalar::Half => Scalar::Float,
            Scalar::Bool => Scalar::Uint,
            other => other,
        };
        texture.element = Some(Element {
            channels,
            is_half: scalar == Scalar::Half,
            normalised: modifiers.normalised,
        });
        Ok(plain(Type::Texture(texture)))
    }

    pub fn require_type(&mut self, ty: &Type, range: &Tokens) -> Checked<()> {
        match *ty {
            Type::Texture(texture) => self.require_texture(texture, range),
            Type::Matrix(scalar, rows, columns)
                if !scalar.is_float() || rows == 1 || columns == 1 =>
            {
                self.lacks(
                    range,
                    "matrices of integers or booleans, or with one row or column",
                )
            }
            // A global or a struct needs the feature only if it is used, which `lower::halves` decides.
            _ if ty.scalar() == Some(Scalar::Half) && !self.locals.is_global() => {
                self.require(Feature::F16, range, "16-bit floats")
            }
            _ => Ok(()),
        }
    }

    /// The type with the dimensions that follow.
    pub fn arrayed(&mut self, mut ty: Type) -> Checked<Type> {
        let (start, mut lengths) = (self.at(), Vec::new());
        while self.eat("[") {
            lengths.push(match self.peek() {
                "]" if lengths.is_empty() => Length {
                    count: 0,
                    name: None,
                },
                _ => {
                    let size = self.constant_integer()?;
                    self.array_length(size, &self.since(start))?
                }
            });
            self.expect("]")?;
        }
        for length in lengths.into_iter().rev() {
            if matches!(ty, Type::Void | Type::Array(_, Length { count: 0, .. })) {
                return self.error(
                    &self.since(start),
                    format!("there is no array of `{}`", self.show(&ty)),
                );
            }
            ty = Type::Array(Rc::new(ty), length);
            self.bound(&ty, &self.since(start))?;
        }
        Ok(ty)
    }

    pub fn declarator(&mut self, modifiers: &Modifiers, base: &Declared) -> Checked<Declarator> {
        let (range, name) = (self.here(), self.word()?);
        if base.ty == Type::Void {
            return self.error(&range, format!("`{name}` cannot be `void`"));
        }
        if self.module.is_emptied(&base.ty) {
            return self.lacks(&range, "structs with no members");
        }
        let declared = Declared {
            ty: self.arrayed(base.ty.clone())?,
            ..*base
        };
        let mut modifiers = modifiers.clone();
        self.annotations(&mut modifiers)?;
        Ok(Declarator {
            name,
            range,
            declared,
            modifiers,
        })
    }

    /// Reads `a, b, ..;`, of which `each` reads any initialisers. There may be no name, as after a struct.
    pub fn declarators(
        &mut self,
        modifiers: &Modifiers,
        base: &Declared,
        mut each: impl FnMut(&mut Self, Declarator) -> Checked<()>,
    ) -> Checked<()> {
        let mut is_first = true;
        while !self.eat(";") {
            if !std::mem::take(&mut is_first) && !self.eat(",") {
                return self.unexpected("`;`");
            }
            let declarator = self.declarator(modifiers, base)?;
            each(self, declarator)?;
        }
        Ok(())
    }

    /// What follows `typedef`.
    pub fn type_definition(&mut self) -> Checked<()> {
        let (modifiers, base) = self.modified_type()?;
        self.declarators(
            &modifiers,
            &base,
            |checker,
             Declarator {
                 name,
                 range,
                 declared,
                 ..
             }| {
                if let Type::Struct(id) = declared.ty
                    && checker.module[id].name == structs::UNNAMED
                {
                    checker.module[id].name = name.clone();
                }
                checker.alias(&name, &range, declared)
            },
        )
    }

    /// Gives a type another name. It may be given the same one again.
    pub fn alias(&mut self, name: &SmolStr, range: &Tokens, declared: Declared) -> Checked<()> {
        match self.lookup(&self.full_name(name)) {
            Some(Symbol::Alias(known)) if *known == declared => Ok(()),
            Some(Symbol::Struct(id)) if declared.ty == Type::Struct(*id) => Ok(()),
            _ => self.declare(name, range, Symbol::Alias(declared)),
        }
    }

    /// What follows `enum`. Its values become constants, and its name another for their type.
    fn enumeration(&mut self) -> Checked<Declared> {
        let is_scoped = self.eat("class") || self.eat("struct");
        let range = self.here();
        let name = self.is_word(self.at()).then(|| self.word()).transpose()?;
        let declared = if self.eat(":") {
            self.type_specifier()?
        } else {
            plain(Type::INT)
        };
        if !matches!(declared.ty, Type::INT | Type::UINT) || !self.locals.is_global() {
            return self.unsupported(
                &range,
                "an `enum` in a function, or of another type than `int` or `uint`",
            );
        }
        let outer = match &name {
            Some(name) => {
                self.alias(name, &range, declared.clone())?;
                self.enter(&self.full_name(name), &range)?
            }
            None => self.own.names.prefix.clone(),
        };
        let read = self.enumerators(&declared.ty, (!is_scoped).then_some(&outer));
        self.own.names.prefix = outer;
        read.map(|()| declared)
    }

    /// The braces of an `enum`. `outer` is the prefix of the scope that also gets its names.
    fn enumerators(&mut self, ty: &Type, outer: Option<&SmolStr>) -> Checked<()> {
        self.expect("{")?;
        let mut next = 0;
        while self.peek() != "}" {
            self.push_item_notes(self.at());
            let (range, name) = (self.here(), self.word()?);
            let (value, init) = match self.eat("=") {
                true => self.constant_integer()?,
                false => (next, Expr::int(next as i32)),
            };
            let (init, full) = (self.convert(init, ty, &range)?, self.full_name(&name));
            let short = outer.map_or(full.clone(), |prefix| format!("{prefix}{name}").into());
            let id = self.add_global(Variable {
                origin: self.origin(&range),
                ..self.constant_variable(&short, init)
            });
            self.declare_name(&full, &range, Symbol::Var(id))?;
            if short != full {
                self.declare_name(&short, &range, Symbol::Var(id))?;
            }
            next = value + 1;
            if !self.eat(",") {
                break;
            }
        }
        self.push_item_notes(self.at());
        self.expect("}")
    }
}
