//! Checks calls and constructors, and resolves overloads.

use super::builtins::{Signature, textures};
use super::*;
use std::rc::Rc;

impl Checker<'_> {
    pub fn call(
        &mut self,
        callee: &ast::FunIdentifier,
        sources: &[ast::Expr],
        range: &Tokens,
    ) -> Checked<Expr> {
        let name = match &callee.content {
            ast::FunIdentifierData::TypeSpecifier(specifier) => {
                let (ty, args) = (self.type_of(specifier), self.arguments(sources));
                return self.constructor(ty?, args?, range);
            }
            ast::FunIdentifierData::Expr(callee) => match &callee.content {
                ast::ExprData::Variable(name) => name,
                ast::ExprData::Dot(base, method) if method.0 == "length" && sources.is_empty() => {
                    return self.length(base, range);
                }
                _ => return self.error(range, "this is not a function"),
            },
        };
        let args = self.arguments(sources);
        let (name_range, name) = (tokens_of(name), &name.0);
        let is_builtin = builtins::is_function(name) || name == "ftransform";
        let functions = match (self.lookup(name), self.module.globals.get(name)) {
            (Some(Symbol::Struct(id)), _) => {
                return self.constructor(Type::Struct(*id), args?, range);
            }
            // Drivers let a variable share a function's name.
            (_, Some(Symbol::Functions(functions))) => functions.clone(),
            _ => Vec::new(),
        };
        let mut args = args?;
        if let (Some(operation), []) = (name.strip_prefix("atomicCounter"), &functions[..]) {
            return self.counter_call(operation, args, range);
        }
        // `texture2D` is a type in Vulkan and a function elsewhere.
        if functions.is_empty() && !is_builtin {
            let Some(ty) = type_named(name) else {
                return self.undeclared(name, &name_range, "function");
            };
            self.require_type(&ty, range)?;
            return self.constructor(ty, args, range);
        }
        if name == "subpassLoad" && !args.is_empty() {
            let position = self.variable(&"gl_FragCoord".into(), range)?;
            args.insert(1, position.swizzle(&[0, 1]).cast(Scalar::Int));
        }
        let types = types_of(&args);
        let mut own: Vec<_> = functions
            .iter()
            .filter_map(|&id| Some((id, self.signature(id).conversions(&types)?)))
            .collect();
        own.sort_by_key(|found| found.1);
        let builtin = builtins::resolve(name, &types);
        match (&own[..], builtin) {
            (&[(id, count), ..], builtin)
                if count == 0 || builtin.as_ref().is_none_or(|found| found.2 > 0) =>
            {
                if own.get(1).is_some_and(|second| second.1 == count) {
                    let types = self.list(&types);
                    let message = format!("more than one overload of `{name}` fits ({types})");
                    return self.error(range, message);
                }
                self.apply(Op::Call(id), self.signature(id), args, range)
            }
            (_, Some((builtin, signature, _))) => {
                self.permit(builtin, name, range)?;
                self.apply(Op::Builtin(builtin), signature, args, range)
            }
            _ if functions.is_empty()
                && name.starts_with("atomic")
                && types.first() == Some(&Type::FLOAT) =>
            {
                self.lacks(range, "floating-point atomics")
            }
            _ if name == "nonuniformEXT" && args.len() == 1 => Ok(args.remove(0)),
            _ if name == "ftransform" && args.is_empty() => {
                let matrix = self.variable(&"gl_ModelViewProjectionMatrix".into(), range)?;
                Ok(matrix * self.variable(&"gl_Vertex".into(), range)?)
            }
            _ => match textures::resolve(name, &types) {
                Some((call, signature)) if signature.conversions(&types).is_some() => {
                    let read = self.apply(Op::Texture(Rc::new(call)), signature, args, range)?;
                    // The legacy `shadow2D` gives a vector.
                    if name.starts_with("shadow") && !name.ends_with("EXT") {
                        return Ok(self.luminance(read, range));
                    }
                    Ok(read)
                }
                texture => {
                    let own = functions.iter().map(|&id| self.signature(id));
                    let builtin = builtins::overloads(name).chain(texture.map(|found| found.1));
                    self.no_overload(name, own.chain(builtin).collect(), &types, range)
                }
            },
        }
    }

    fn luminance(&self, mut value: Expr, range: &Tokens) -> Expr {
        value.origin = self.origin(range);
        Expr::construct(
            Type::Vector(Scalar::Float, 4),
            vec![value.splat(3), Expr::float(1.0)],
        )
    }

    fn arguments(&mut self, sources: &[ast::Expr]) -> Checked<Vec<Expr>> {
        let args: Vec<_> = sources
            .iter()
            .map(|source| self.operand(source, 0))
            .collect();
        args.into_iter().collect()
    }

    pub fn apply(
        &mut self,
        op: Op,
        signature: Signature,
        args: Vec<Expr>,
        range: &Tokens,
    ) -> Checked<Expr> {
        let mut converted = Vec::with_capacity(args.len());
        for (arg, (ty, direction)) in args.into_iter().zip(&signature.params) {
            converted.push(match direction {
                Direction::In => self.convert(arg, ty, range)?,
                _ => self.writable(&arg, range).map(|()| arg)?,
            });
        }
        Ok(Expr::new(op, converted, signature.result))
    }

    fn length(&mut self, base: &ast::Expr, range: &Tokens) -> Checked<Expr> {
        let base = self.expr(base)?;
        let is_block = |id: VarId| matches!(self.module[id].class, Class::Block(..));
        match (&base.ty, base.ty.element()) {
            (Type::Array(_, Length { name: Some(id), .. }), _) => {
                Ok(Expr::leaf(Op::NamedLength(*id), Type::INT))
            }
            (_, Some((_, 0))) if base.root().is_some_and(is_block) => {
                Ok(Expr::new(Op::Length, vec![base], Type::INT))
            }
            (_, Some((_, count))) if count > 0 => Ok(Expr::int(count as i32)),
            _ => self.error(range, format!("`{}` has no length", self.show(&base.ty))),
        }
    }

    pub fn constructor(&mut self, mut ty: Type, args: Vec<Expr>, range: &Tokens) -> Checked<Expr> {
        if let (Type::Array(..), Some(first)) = (&ty, args.first()) {
            ty = super::types::sized_like(&ty, &Type::array(first.ty.clone(), args.len() as u32));
        }
        let types = types_of(&args);
        let built = match &ty {
            Type::Array(element, length)
                if length.count as usize == args.len() && !args.is_empty() =>
            {
                args.into_iter().map(|arg| coerce(arg, element)).collect()
            }
            Type::Struct(id) if self.module[*id].fields.len() == args.len() => args
                .into_iter()
                .zip(&self.module[*id].fields)
                .map(|(arg, field)| coerce(arg, &field.ty))
                .collect(),
            Type::Texture(combined) => {
                let wanted = Type::Texture(TextureType {
                    kind: TextureKind::Separate,
                    shadow: false,
                    ..*combined
                });
                matches!(&types[..], [texture, Type::Sampler { .. }] if *texture == wanted && combined.kind == TextureKind::Combined).then_some(args)
            }
            _ => (ty.scalar().is_some() && self.fills(&ty, &types)).then_some(args),
        };
        match built {
            Some(args) => Ok(Expr::construct(ty, args)),
            None => {
                let (ty, types) = (self.show(&ty), self.list(&types));
                self.error(range, format!("`{ty}` cannot be made from ({types})"))
            }
        }
    }

    /// Whether the arguments fill a scalar, vector or matrix, each giving something.
    fn fills(&self, ty: &Type, args: &[Type]) -> bool {
        let components = |ty: &Type| ty.components(self.module);
        let needed = components(ty);
        let given = |args: &[Type]| -> usize { args.iter().map(components).sum() };
        match args {
            _ if args.iter().any(|arg| arg.scalar().is_none()) => false,
            [Type::Scalar(_)] => true,
            [Type::Matrix(..)] if ty.is_matrix() => true,
            _ if ty.is_matrix() && args.iter().any(Type::is_matrix) => false,
            [before @ .., _] => given(before) < needed && given(args) >= needed,
            [] => false,
        }
    }
}
