//! The grammar of declarations, types and qualifiers.

use super::*;
use ast::{DeclarationData as D, ExternalDeclarationData as External, TypeQualifierSpecData as Q};

impl Parser<'_> {
    pub fn translation_unit(&mut self) -> Parsed<ast::TranslationUnit> {
        let mut declarations = Vec::new();
        while self.peek() != END {
            if !self.eat(";") {
                declarations.push(self.spanning(Self::external_declaration)?);
            }
        }
        Ok(ast::TranslationUnit(declarations))
    }

    fn external_declaration(&mut self) -> Parsed<External> {
        let start = self.start();
        Ok(match self.declared()? {
            D::FunctionPrototype(prototype) if self.is_at("{") => {
                let statement = self.compound()?;
                External::FunctionDefinition(self.node(
                    start,
                    ast::FunctionDefinitionData {
                        prototype,
                        statement,
                    },
                ))
            }
            declared => {
                self.expect(";")?;
                External::Declaration(self.node(start, declared))
            }
        })
    }

    /// A type also starts an expression, as in `float[2](a, b)`.
    pub fn is_at_declaration(&mut self) -> bool {
        if !matches!(self.peek(), TYPE | "struct") {
            return is_qualifier(self.peek());
        }
        let start = self.next;
        let is_constructor = self.type_specifier().is_ok() && self.peek() == "(";
        self.next = start;
        !is_constructor
    }

    pub fn declaration(&mut self) -> Parsed<ast::Declaration> {
        let (start, declared) = (self.start(), self.declared()?);
        self.expect(";")?;
        Ok(self.node(start, declared))
    }

    /// A declaration up to its `;`, or a function up to its body.
    fn declared(&mut self) -> Parsed<D> {
        let start = self.start();
        let ty = match self.qualifiers()? {
            Some(qualifier) if self.is_at(";") => return Ok(D::TypeOnly(qualifier)),
            Some(qualifier) if self.is_at(NAME) => return self.block(start, qualifier),
            qualifier => self.qualified_type(start, qualifier)?,
        };
        let name = self.is_at(NAME).then(|| self.name()).transpose()?;
        let head = match name {
            Some(name) if self.eat("(") => {
                let parameters = self.list(")", |own| own.spanning(Self::parameter))?;
                let prototype = ast::FunctionPrototypeData {
                    ty,
                    name,
                    parameters,
                };
                return Ok(D::FunctionPrototype(self.node(start, prototype)));
            }
            Some(_) => ast::SingleDeclarationData {
                ty,
                name,
                array_specifier: self.dimensions()?,
                initializer: self.initial_value()?,
            },
            None => ast::SingleDeclarationData {
                ty,
                name,
                array_specifier: None,
                initializer: None,
            },
        };
        let (head, mut tail) = (self.node(start, head), Vec::new());
        while self.eat(",") {
            let (start, ident, initializer) =
                (self.start(), self.declarator()?, self.initial_value()?);
            tail.push(self.node(
                start,
                ast::SingleDeclarationNoTypeData { ident, initializer },
            ));
        }
        Ok(D::InitDeclaratorList(
            self.node(start, ast::InitDeclaratorListData { head, tail }),
        ))
    }

    fn block(&mut self, start: u32, qualifier: ast::TypeQualifier) -> Parsed<D> {
        let (name, fields) = (self.name()?, self.braced(Self::field)?);
        let identifier = self.is_at(NAME).then(|| self.declarator()).transpose()?;
        Ok(D::Block(self.node(
            start,
            ast::BlockData {
                qualifier,
                name,
                fields,
                identifier,
            },
        )))
    }

    fn field(&mut self) -> Parsed<ast::StructFieldSpecifier> {
        self.spanning(|own| {
            Ok(ast::StructFieldSpecifierData {
                qualifier: own.qualifiers()?,
                ty: own.type_specifier()?,
                identifiers: own.list(";", Self::declarator)?,
            })
        })
    }

    fn parameter(&mut self) -> Parsed<ast::FunctionParameterDeclarationData> {
        let (qualifier, start, ty) = (self.qualifiers()?, self.start(), self.type_specifier()?);
        if !self.is_at(NAME) {
            return Ok(ast::FunctionParameterDeclarationData::Unnamed(
                qualifier, ty,
            ));
        }
        let ident = self.declarator()?;
        let named = self.node(start, ast::FunctionParameterDeclaratorData { ty, ident });
        Ok(ast::FunctionParameterDeclarationData::Named(
            qualifier, named,
        ))
    }

    fn declarator(&mut self) -> Parsed<ast::ArrayedIdentifier> {
        let (start, ident, array_spec) = (self.start(), self.name()?, self.dimensions()?);
        Ok(self.node(start, ast::ArrayedIdentifierData { ident, array_spec }))
    }

    fn dimensions(&mut self) -> Parsed<Option<ast::ArraySpecifier>> {
        let (start, mut dimensions) = (self.start(), Vec::new());
        while self.is_at("[") {
            dimensions.push(self.spanning(Self::dimension)?);
        }
        Ok((!dimensions.is_empty())
            .then(|| self.node(start, ast::ArraySpecifierData { dimensions })))
    }

    fn dimension(&mut self) -> Parsed<ast::ArraySpecifierDimensionData> {
        self.expect("[")?;
        let dimension = match self.is_at("]") {
            true => ast::ArraySpecifierDimensionData::Unsized,
            false => ast::ArraySpecifierDimensionData::ExplicitlySized(self.conditional()?.into()),
        };
        self.expect("]").map(|()| dimension)
    }

    fn initial_value(&mut self) -> Parsed<Option<ast::Initializer>> {
        self.eat("=").then(|| self.initialiser()).transpose()
    }

    pub fn initialiser(&mut self) -> Parsed<ast::Initializer> {
        self.spanning(|own| {
            if !own.eat("{") {
                return Ok(ast::InitializerData::Simple(own.assignment()?.into()));
            }
            let mut parts = Vec::new();
            while !own.eat("}") {
                parts.push(own.initialiser()?);
                if !own.is_at("}") {
                    own.expect(",")?;
                }
            }
            Ok(ast::InitializerData::List(parts))
        })
    }

    pub fn qualified_type(
        &mut self,
        start: u32,
        qualifier: Option<ast::TypeQualifier>,
    ) -> Parsed<ast::FullySpecifiedType> {
        let ty = self.type_specifier()?;
        Ok(self.node(start, ast::FullySpecifiedTypeData { qualifier, ty }))
    }

    pub fn type_specifier(&mut self) -> Parsed<ast::TypeSpecifier> {
        let start = self.start();
        let ty = match self.eat("struct") {
            true => {
                let name = self
                    .is_at(NAME)
                    .then(|| self.word(NAME, ast::TypeNameData))
                    .transpose()?;
                let fields = self.braced(Self::field)?;
                ast::TypeSpecifierNonArrayData::Struct(
                    self.node(start, ast::StructSpecifierData { name, fields }),
                )
            }
            false => ast::TypeSpecifierNonArrayData::TypeName(self.word(TYPE, ast::TypeNameData)?),
        };
        let (ty, array_specifier) = (self.node(start, ty), self.dimensions()?);
        Ok(self.node(
            start,
            ast::TypeSpecifierData {
                ty,
                array_specifier,
            },
        ))
    }

    pub fn qualifiers(&mut self) -> Parsed<Option<ast::TypeQualifier>> {
        let (start, mut qualifiers) = (self.start(), Vec::new());
        while is_qualifier(self.peek()) {
            qualifiers.push(self.spanning(Self::qualifier)?);
        }
        Ok((!qualifiers.is_empty())
            .then(|| self.node(start, ast::TypeQualifierData { qualifiers })))
    }

    fn qualifier(&mut self) -> Parsed<Q> {
        if let Some(storage) = self.one_of(storage) {
            return Ok(Q::Storage(storage));
        }
        if let Some(interpolation) = self.one_of(interpolation) {
            return Ok(Q::Interpolation(interpolation));
        }
        let start = self.start();
        if self.eat("precise") {
            return Ok(Q::Precise);
        }
        self.expect("layout")?;
        self.expect("(")?;
        let ids = self.list(")", |own| own.spanning(Self::layout_item))?;
        Ok(Q::Layout(
            self.node(start, ast::LayoutQualifierData { ids }),
        ))
    }

    fn layout_item(&mut self) -> Parsed<ast::LayoutQualifierSpecData> {
        let name = self.name()?;
        let value = self.eat("=").then(|| self.conditional().map(Box::new));
        Ok(ast::LayoutQualifierSpecData::Identifier(
            name,
            value.transpose()?,
        ))
    }
}

pub fn is_qualifier(word: &str) -> bool {
    matches!(word, "layout" | "precise") || storage(word).is_some() || interpolation(word).is_some()
}

fn storage(word: &str) -> Option<ast::StorageQualifierData> {
    use ast::StorageQualifierData::*;
    #[rustfmt::skip]
    let storage = match word {
        "const" => Const, "uniform" => Uniform, "in" => In, "out" => Out, "inout" => InOut,
        "attribute" => Attribute, "varying" => Varying, "buffer" => Buffer, "shared" => Shared,
        "centroid" => Centroid, "sample" => Sample, "patch" => Patch, "subroutine" => Subroutine(Vec::new()),
        "coherent" | "devicecoherent" | "queuefamilycoherent" => Coherent,
        "volatile" => Volatile, "restrict" => Restrict, "readonly" => ReadOnly, "writeonly" => WriteOnly,
        _ => return None,
    };
    Some(storage)
}

fn interpolation(word: &str) -> Option<ast::InterpolationQualifierData> {
    match word {
        "smooth" => Some(ast::InterpolationQualifierData::Smooth),
        "flat" => Some(ast::InterpolationQualifierData::Flat),
        "noperspective" => Some(ast::InterpolationQualifierData::NoPerspective),
        _ => None,
    }
}
