//! GLSL as the rest of the translator sees it.

use super::builtins::{self, textures, variables};
use super::{literal, spelling};
use crate::diagnostic::Problem;
use crate::front::preprocess::{Preprocessed, Token};
use crate::front::{FrontEnd, Scope};
use crate::tree::*;
use crate::{Feature, Stage};

#[derive(Debug)]
pub(crate) struct Glsl;

impl Dialect for Glsl {
    fn name(&self) -> &'static str {
        "GLSL"
    }

    fn type_name(&self, module: &Module, ty: &Type) -> String {
        spelling::type_name(module, ty)
    }

    fn variable_name(&self, module: &Module, builtin: BuiltinValue) -> &'static str {
        variables::name_of(builtin, module.stage)
    }

    fn is_reserved(&self, name: &str) -> bool {
        name.starts_with("gl_")
    }

    fn checks_bounds(&self) -> bool {
        false
    }

    fn is_call_of(&self, module: &Module, name: &str, expr: &Expr) -> bool {
        let types = || types_of(&expr.args);
        match &expr.op {
            // Several names may share a built-in, and differ in their types.
            Op::Builtin(builtin) => {
                builtins::resolve(name, &types()).is_some_and(|(named, signature, _)| {
                    let first = signature.params.first().map(|param| &param.0);
                    named == *builtin
                        && signature.result == expr.ty
                        && first == expr.args.first().map(|arg| &arg.ty)
                })
            }
            Op::Texture(call) => textures::resolve(name, &types()).is_some_and(|(named, _)| {
                TextureCall {
                    clamped: call.clamped,
                    ..named
                } == **call
            }),
            Op::Construct => match spelling::type_named(name) {
                Some(ty) => ty == expr.ty,
                None => expr.ty.spelling(module) == name,
            },
            _ => false,
        }
    }

    fn coerce(&self, expr: Expr, ty: &Type) -> Option<Expr> {
        super::coerce(expr, ty)
    }
}

impl FrontEnd for Glsl {
    fn predefined(&self, stage: Stage, features: &[Feature]) -> Vec<&'static str> {
        let stage = match stage {
            Stage::Vertex => "GL_VERTEX_SHADER",
            Stage::Fragment => "GL_FRAGMENT_SHADER",
            Stage::Compute => "GL_COMPUTE_SHADER",
        };
        let extensions = shaderport_webgpu::extension::available(features);
        extensions.chain([stage, "__VERSION__"]).collect()
    }

    fn declarations(
        &self,
        text: &Preprocessed,
        macro_uses: &[Preprocessed],
        module: &mut Module,
        problems: &mut Vec<Problem>,
    ) {
        super::check(text, macro_uses, module, problems);
    }

    fn expression(
        &self,
        text: &Preprocessed,
        module: &mut Module,
        visible: &Scope,
        problems: &mut Vec<Problem>,
    ) -> Option<Expr> {
        super::check_expression(text, module, visible, problems)
    }

    fn number(&self, token: &Token) -> Option<Number> {
        match literal::read(token)? {
            literal::Literal::Value(number, _) => Some(number),
            literal::Literal::Wide(_) => None,
        }
    }
}
