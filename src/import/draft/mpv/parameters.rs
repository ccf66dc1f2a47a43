//! The parameters of user shaders, and the uniforms that mpv gives every pass.

use shaderport_manifest::is_fact;
use toml::Value;

use super::{Drafter, OUTPUT, RENDER, unused};
use crate::import::draft::document::{inline, list};
use crate::import::draft::model::{self, Pass, derived, guessed, stated};
use crate::import::mpv::{Hook, Parameter, ParameterKind, UserShader};

impl<'a> Drafter<'a> {
    pub fn declare(&mut self, shader: &'a UserShader, parameter: &'a Parameter) {
        let Parameter { name, default, .. } = parameter;
        if parameter.kind == ParameterKind::Macro {
            let about = parameter.description.as_deref().unwrap_or_default();
            let defines = &mut self.draft.upstream.defines;
            defines
                .entry(name.clone())
                .or_insert(derived((*default as i64).to_string(), about));
        }
        if parameter.kind != ParameterKind::Uniform {
            return;
        }
        let own = unused(name, |name| {
            is_fact(name) || self.parameters.values().any(|own| own == name)
        });
        self.parameters.insert((&shader.file, name), own.clone());
        let range = match parameter.bounds {
            [Some(low), Some(high)] => stated([low, high]),
            [low, high] => {
                let (least, most) = ((2.0 * default).min(0.0), (2.0 * default).max(1.0));
                guessed(
                    [low.unwrap_or(least), high.unwrap_or(most)],
                    "upstream leaves a bound open",
                )
            }
        };
        let declared = model::Parameter {
            default: *default,
            range,
            whole: (parameter.ty != "float").then_some(true),
            about: parameter.description.clone(),
        };
        if !self.fixed.contains(&own) {
            self.draft.parameters.insert(own, declared);
        }
    }

    /// A parameter as an operand in an expression.
    pub fn value(&self, shader: &UserShader, parameter: &Parameter) -> String {
        let defined = self
            .request
            .asked
            .defines
            .iter()
            .rfind(|(name, _)| *name == parameter.name);
        let defined = defined.and_then(|(_, value)| value.parse().ok());
        let number = defined
            .filter(|_| parameter.kind == ParameterKind::Macro)
            .unwrap_or(parameter.default);
        match self
            .parameters
            .get(&(shader.file.as_str(), parameter.name.as_str()))
        {
            Some(name) if !self.fixed.contains(name) => name.clone(),
            _ if number < 0.0 => format!("({number})"),
            _ => number.to_string(),
        }
    }

    pub fn fill_uniforms(&self, pass: &mut Pass, shader: &UserShader, hook: &Hook) {
        let globals: [(_, Value); _] = [
            ("frame", "frame".into()),
            ("random", inline([("range", list([0, 1]))])),
            ("input_size", RENDER.into()),
            ("target_size", OUTPUT.into()),
        ];
        let parameters = shader
            .parameters
            .iter()
            .filter(|own| own.kind == ParameterKind::Uniform);
        let parameters = parameters.map(|own| (own.name.as_str(), self.value(shader, own).into()));
        for (name, value) in globals
            .into_iter()
            .chain(parameters)
            .filter(|(name, _)| hook.mentions(name))
        {
            pass.uniforms.insert(name.to_owned(), stated(value));
        }
    }
}
