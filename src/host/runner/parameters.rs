//! The manifest's parameters in a runner: a field of `Frame`, a default and a check of its range for each.

use super::Generator;
use super::code::Statement::Do;
use super::code::{Code, array, call, literal, string};
use super::facts::{FieldType, frame_field};
use super::interface::FrameKey;
use super::print::Language;
use crate::host::Parameter;

/// A constant of the generated file.
pub struct DefaultSetting {
    name: String,
    ty: FieldType,
    value: Code,
}

impl DefaultSetting {
    pub fn text(&self, language: Language) -> String {
        let (name, ty) = (&self.name, language.flat(&self.ty.code()));
        let head = language.either(
            "#[allow(dead_code, clippy::approx_constant)]\npub",
            "export",
        );
        format!(
            "\n{head} const {name}: {ty} = {};\n",
            language.flat(&self.value)
        )
    }
}

impl Generator<'_> {
    pub(super) fn add_parameters(&mut self) {
        (self.description.parameters.iter()).for_each(|own| self.add_parameter(own));
        let turns = self.manifest.repeats.keys();
        self.resource_fields.turns = turns.map(ToString::to_string).collect();
    }

    fn add_parameter(&mut self, parameter: &Parameter) {
        let (name, parts) = (&parameter.name, parameter.default.parts());
        let (ty, spell): (_, fn(f64) -> Code) = match parameter.default {
            crate::host::Setting::Switch(_) => (FieldType::Bool, |part| literal(part != 0.0)),
            _ if parameter.whole => (FieldType::Signed(parts.len()), |part| literal(part as i32)),
            _ => (FieldType::Floats(parts.len()), Code::from),
        };
        let about = parameter.about.clone();
        let mut doc = about.unwrap_or_else(|| format!("The parameter `{name}`."));
        doc.extend((parameter.range).map(|[low, high]| format!(" From {low} to {high}.")));
        let field = self
            .frame
            .field(FrameKey::Fact(name.clone()), name, ty, doc);
        let given = frame_field(&field, ty);
        if let Some(range) = parameter.range {
            let arguments = [
                string(name),
                array(given.clone()),
                array(range.map(Code::from)),
            ];
            self.checks.push(Do(call("check_range", arguments).tried()));
        }
        self.resource_fields.parameters.insert(name.clone(), given);
        self.defaults.push(DefaultSetting {
            name: format!("{}_DEFAULT", field.to_uppercase()),
            ty,
            value: match parts[..] {
                [part] => spell(part),
                _ => array(parts.into_iter().map(spell)),
            },
        });
    }
}
