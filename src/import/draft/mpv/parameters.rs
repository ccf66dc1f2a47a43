//! The parameters of user shaders, and the uniforms that mpv gives every pass.

use itertools::Itertools;
use shaderport_manifest::is_fact;
use toml::Value;

use super::{Drafter, OUTPUT, RENDER, unused};
use crate::import::draft::document::{inline, list};
use crate::import::draft::model::{self, Pass, derived, guessed, stated};
use crate::import::mpv::{Hook, Parameter, ParameterKind, UserShader};

impl<'a> Drafter<'a> {
    /// Macros and constants come first, since they cannot take another name.
    pub fn declare_parameters(&mut self, shaders: &'a [UserShader]) {
        let files = shaders.iter().unique_by(|shader| &shader.file);
        let all = files.flat_map(|shader| shader.parameters.iter().map(move |own| (shader, own)));
        let (uniforms, others): (Vec<_>, Vec<_>) =
            all.partition(|(_, own)| own.kind == ParameterKind::Uniform);
        (others.into_iter()).for_each(|(shader, own)| self.declare_fixed(shader, own));
        (uniforms.into_iter()).for_each(|(shader, own)| self.declare_uniform(shader, own));
    }

    /// Sizes and conditions name the manifest's own entry, so they follow an edit of it.
    /// Where another file or a fact has that name, the file's passes get the number, and so do its expressions.
    fn declare_fixed(&mut self, shader: &'a UserShader, parameter: &'a Parameter) {
        let (name, number) = (&parameter.name, self.number(parameter));
        let about = parameter.description.as_deref().unwrap_or_default();
        let mut earlier = self.numbers.iter();
        if is_fact(name)
            || earlier.any(|own| {
                own.name == *name && (own.kind, self.number(own)) != (parameter.kind, number)
            })
        {
            return;
        }
        let table = match parameter.kind {
            ParameterKind::Macro => &mut self.draft.upstream.defines,
            _ => &mut self.draft.constants,
        };
        table
            .entry(name.clone())
            .or_insert(derived(entry(parameter, number), about));
        self.numbers.push(parameter);
        self.parameters.insert((&shader.file, name), name.clone());
    }

    fn declare_uniform(&mut self, shader: &'a UserShader, parameter: &'a Parameter) {
        let Parameter { name, default, .. } = parameter;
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

    /// Its default, unless `-D` gives a macro another value.
    fn number(&self, parameter: &Parameter) -> f64 {
        let mut defines = self.request.asked.defines.iter();
        let defined = defines.rfind(|(name, _)| *name == parameter.name);
        let defined = defined.and_then(|(_, value)| value.parse().ok());
        (defined.filter(|_| parameter.kind == ParameterKind::Macro)).unwrap_or(parameter.default)
    }

    /// A parameter as an operand in an expression.
    pub fn value(&self, shader: &UserShader, parameter: &Parameter) -> String {
        let number = self.number(parameter);
        match self
            .parameters
            .get(&(shader.file.as_str(), parameter.name.as_str()))
        {
            Some(name) if !self.fixed.contains(name) => name.clone(),
            _ if number < 0.0 => format!("({number})"),
            _ => number.to_string(),
        }
    }

    pub fn fill_settings(&self, pass: &mut Pass, shader: &UserShader, hook: &Hook) {
        let is_shared = |own: &Parameter| self.parameters.contains_key(&(&shader.file, &own.name));
        for own in
            (shader.parameters.iter()).filter(|own| !is_shared(own) && hook.mentions(&own.name))
        {
            let table = match own.kind {
                ParameterKind::Macro => &mut pass.defines,
                _ => &mut pass.constants,
            };
            let evidence = "sizes and conditions have this number written out";
            table.insert(
                own.name.clone(),
                derived(entry(own, self.number(own)), evidence),
            );
        }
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

/// `number` as a manifest gives it to a macro or a constant.
fn entry(parameter: &Parameter, number: f64) -> Value {
    match (parameter.kind, parameter.ty.as_str()) {
        (ParameterKind::Macro, _) => (number as i64).to_string().into(),
        (_, "float") => number.into(),
        _ => (number as i64).into(),
    }
}
