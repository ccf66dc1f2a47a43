//! A runner that holds a core form and a faster one, and picks by what the device has.
//!
//! Each form is a whole runner in a scope of its own. They share `Frame`, `Inputs` and the code of `support`.

use shaderport_webgpu::Limits;

use super::Generator;
use super::file::{ATTRIBUTES, fill};
use super::interface::{FrameField, PublicField};
use super::print::Language;

/// Code that calls a method of whichever form there is. `access` is how Rust borrows that.
fn delegated(language: Language, access: &str, call: &str) -> String {
    language.either(
        format!("        in_either_form!({access}self.0, own => own.{call})\n"),
        format!("    return this.#own.{call};\n"),
    )
}

impl Generator<'_> {
    /// `Err` says what a host would have to give `faster`, or get from it, otherwise than with this form.
    pub(super) fn check_stands_in(&self, faster: &Self) -> Result<(), String> {
        let [ours, theirs] = [self, faster].map(Self::frame_fields);
        let is_ours = |field: &FrameField| {
            (ours.iter())
                .any(|own| (&own.key, &own.name, own.ty) == (&field.key, &field.name, field.ty))
        };
        if let Some(FrameField { name, .. }) = theirs.iter().find(|field| !is_ours(field)) {
            return Err(format!("only the faster form has `{name}` in its `Frame`"));
        }
        let inputs = |own: &Self| Vec::from_iter(own.inputs.iter().map(PublicField::conversion));
        let is_alike = inputs(self) == inputs(faster)
            && self.vertex_layouts == faster.vertex_layouts
            && self.target.is_some() == faster.target.is_some();
        match is_alike {
            true => Ok(()),
            false => Err("the faster form has other inputs or vertex layouts".into()),
        }
    }

    /// Its runner, to stand inside a module or a function.
    fn nested(&self, language: Language) -> String {
        let (form, indent) = (self.form(language), language.indent(1));
        let line = |line: &str| match line {
            "" => "\n".into(),
            _ => format!("{indent}{}\n", line.trim_start_matches("export ")),
        };
        form.lines().map(line).collect()
    }

    /// What takes the place of a single form in the file. `limits` are those of the faster form's target.
    pub(super) fn choice(&self, language: Language, faster: &Self, limits: &Limits) -> String {
        let [features, limits] = faster.requirements(language, limits);
        let method = language.either("encode_views", "encode");
        let target = if self.target.is_some() {
            ", target"
        } else {
            ""
        };
        let encode = delegated(
            language,
            "&mut ",
            &format!("{method}(encoder, inputs, frame{target})"),
        );
        let jitter = language.either(
            "\n    pub fn jitter(&self, frame: u32) -> [f64; 2] {\n«body»\n    }\n",
            "\n  jitter(frame: number): [number, number] {\n«body»\n  }\n",
        );
        let body = [("body", delegated(language, "&", "jitter(frame)"))];
        let has_jitter = self.has_jitter() && faster.has_jitter();
        let accessor = |field: &str| {
            delegated(
                language,
                "&",
                &(field.to_owned() + language.either("()", "")),
            )
        };
        let prepare = language.either(
            delegated(language, "&", "prepare_target(format)"),
            "    await this.form.pipelines.prepareTarget(format);\n".into(),
        );
        let values = [
            (
                "prepare_target",
                self.prepare_target_method(language, prepare),
            ),
            ("features", features),
            ("limits", limits),
            ("attributes", ATTRIBUTES.into()),
            (
                "jitter",
                String::from_iter(has_jitter.then(|| fill(jitter, &body))),
            ),
            ("encode", self.encode_methods(language, &encode, |_| true)),
            ("accessors", self.accessors(language, accessor)),
            ("core", self.nested(language)),
            ("core_shaders", self.shader_constants(language)),
            ("faster", faster.nested(language)),
            ("faster_shaders", faster.shader_constants(language)),
        ];
        let template = language.either(
            include_str!("template/choice.rs.txt"),
            include_str!("template/choice.ts.txt"),
        );
        fill(template, &values)
    }
}
