//! HLSL as the rest of the translator sees it.

use super::*;
use crate::front::preprocess::Token;
use crate::front::{FrontEnd, Pattern, Scope};

#[derive(Debug)]
pub(crate) struct Hlsl;

impl Dialect for Hlsl {
    fn name(&self) -> &'static str {
        "HLSL"
    }

    fn type_name(&self, module: &Module, ty: &Type) -> String {
        spelling::type_name(module, ty)
    }

    fn variable_name(&self, _: &Module, builtin: BuiltinValue) -> &'static str {
        builtin.wgsl()
    }

    fn is_reserved(&self, _: &str) -> bool {
        false
    }

    fn checks_bounds(&self) -> bool {
        true
    }

    fn is_call_of(&self, module: &Module, name: &str, expr: &Expr) -> bool {
        match &expr.op {
            Op::Texture(call) => textures::is_call_of(name, call),
            Op::Call(id) => {
                structs::object_of(module, *id).is_some()
                    && module[*id].name.rsplit("::").next() == Some(name)
            }
            Op::Construct if expr.ty.is_opaque() => name == textures::COMBINED,
            Op::Construct => match (module.globals.get(name), spelling::numeric(name, false)) {
                (Some(Symbol::Alias(named)), _) => named.ty == expr.ty,
                (_, Some(named)) => named.ty == expr.ty,
                _ => expr.ty.spelling(module) == name,
            },
            _ => intrinsics::is_call_of(name, expr),
        }
    }

    fn coerce(&self, expr: Expr, ty: &Type) -> Option<Expr> {
        coerce(expr, ty)
    }
}

impl FrontEnd for Hlsl {
    fn casts_to(&self, module: &Module, word: &str) -> bool {
        let is_declared = matches!(
            module.globals.get(word),
            Some(Symbol::Alias(_) | Symbol::Struct(_))
        );
        is_declared || spelling::numeric(word, false).is_some()
    }

    fn predefined(&self, _: Stage, _: &[Feature]) -> Vec<&'static str> {
        vec!["__HLSL_VERSION"]
    }

    fn declarations(
        &self,
        text: &Preprocessed,
        macro_uses: &[Preprocessed],
        module: &mut Module,
        problems: &mut Vec<Problem>,
    ) {
        check(text, macro_uses, module, problems);
    }

    fn expression(
        &self,
        text: &Preprocessed,
        module: &mut Module,
        visible: &Scope,
        problems: &mut Vec<Problem>,
    ) -> Option<Expr> {
        Checker::new(text, module, problems)
            .lone_expression(visible, |checker| checker.whole_expression())
    }

    fn method_operands(&self, name: &str, args: Vec<Pattern>) -> Option<Vec<Pattern>> {
        Some(textures::pattern(name, args))
    }

    fn number(&self, token: &Token) -> Option<Number> {
        literal::read(token).map(|literal| literal.value)
    }
}
