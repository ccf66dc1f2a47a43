//! How the result goes into a texture of the host's.

use itertools::Itertools;
use shaderport_plan::interface::Number;
use shaderport_plan::wgsl::tokens::Tokens;
use shaderport_webgpu::Scalar;

use super::code::Statement::{Do, Verbatim};
use super::code::{
    Code, Statement, array, call, construct, encoder, gpu, literal, name, optional, resources,
    string, verbatim,
};
use super::draws::attachments;
use super::file::fill;
use super::print::Language;
use super::resources::{Version, is_flat};
use super::{Generator, webgpu};
use crate::host::{Dimension, Format, Pass, Texture};

pub struct TargetFields {
    /// The `Target` in `Resources`.
    pub target: Code,
    result: Code,
    pub mirror: Option<Mirror>,
}

/// A draw that can give the result to a second attachment.
pub struct Mirror {
    pub pass: usize,
    /// Its field in `Passes`, once that is made.
    pub field: String,
    /// The entry point's signature, and the text that takes its place.
    edit: [String; 2],
}

impl Mirror {
    pub fn constructor(&self, stages: Code, vertices: Code) -> Code {
        let [signature, mirrored] = self.edit.each_ref().map(|text| string(text));
        construct("Mirror", "new", [stages, vertices, signature, mirrored])
    }
}

/// The edit that makes a plain function of the entry point, and adds one that returns its colour twice.
/// `None` unless that colour is four floats and the only output.
///
/// The oracle saw only what a result of this `format` keeps of the colour, so the target must get no more.
fn mirror_edit(wgsl: &str, format: Format) -> Option<[String; 2]> {
    let tokens = Tokens::new(wgsl);
    let declarations = tokens.declarations();
    let text = |range| &wgsl[tokens.bytes(&range)];
    // Any other attribute would pass to the new entry point.
    let entry = (declarations.iter())
        .find(|own| own.keyword == "fn" && text(own.start..own.tokens.start) == "@fragment\nfn")?;
    let open = entry.tokens.start + 1;
    let close = tokens[open].partner;
    let returned = tokens.text(close + 2);
    let output =
        (declarations.iter()).find(|own| own.name == returned && own.keyword == "struct")?;
    let members = tokens.arguments(output.tokens.start + 1);
    let member = members.into_iter().exactly_one().ok()?;
    let color = tokens.text(tokens.past_attributes(member.start));
    if text(member) != format!("@location(0) {color}: vec4f") {
        return None;
    }
    let parameters = tokens.arguments(open).into_iter();
    let plain = parameters.map(|own| tokens.past_attributes(own.start)..own.end);
    let arguments = plain.clone().map(|own| tokens.text(own.start)).join(", ");
    let plain = plain.map(text).join(", ");
    let unused = |stem: &str| {
        let mut names = (0..).map(|number| format!("{stem}{number}"));
        names.find(|name| !wgsl.contains(name))
    };
    let (both, inner, local) = (unused("Both")?, unused("shade")?, unused("color")?);
    let kept = match (format.channels(), format.scalar()) {
        (4, Scalar::Float) => local.clone(),
        (4, Scalar::Unorm) if declarations.iter().all(|own| own.name != "clamp") => {
            format!("clamp({local}, vec4f(0), vec4f(1))")
        }
        _ => return None,
    };
    let (head, signature) = (text(open - 2..close + 2), text(open - 2..close + 3));
    let mirrored = format!(
        "{head} {both} {{ let {local} = {inner}({arguments}).{color}; return {both}({local}, {kept}); }}\n\
         struct {both} {{ @location(0) result: vec4f, @location(1) mirrored: vec4f }}\n\
         fn {inner}({plain}) -> {returned}"
    );
    (wgsl.matches(signature).count() == 1).then(|| [signature.into(), mirrored])
}

impl<'a> Generator<'a> {
    /// The picture that the host shows.
    pub(super) fn result_texture(&self) -> Option<&'a Texture> {
        let mut textures = self.description.textures.iter();
        textures.find(|own| own.role.as_deref() == Some("result"))
    }

    /// Whether it is the result, and a picture of the runner's that one draw can copy.
    fn takes_target(&self, texture: &Texture) -> bool {
        let Texture { shape, .. } = texture;
        self.result_texture()
            .is_some_and(|own| own.name == texture.name)
            && (shape.dimension, shape.count, shape.samples) == (Dimension::D2, 1, 1)
            && !(texture.contents.is_from_host() || texture.optional || texture.format.is_depth())
    }

    /// The other formats that a target for `texture` may have, and whether the passes can write any view of it.
    pub(super) fn target_shape(&self, texture: &Texture) -> (Vec<Format>, bool) {
        if !self.takes_target(texture) {
            return Default::default();
        }
        let declared = texture.widened_from.unwrap_or(texture.format);
        let holds_it = |other: &Format| {
            Number::of(*other) == Number::of(declared)
                && other.channels() >= declared.channels().min(3)
                && !(other.is_depth() || *other == texture.format)
        };
        let is_copied = (self.usage(texture).iter()).any(|usage| usage.starts_with("COPY"));
        let formats = Format::ALL.iter().copied().filter(holds_it);
        (formats.collect(), !is_copied)
    }

    /// Whether the passes can write another texture in each frame: it has one level, and nothing of it outlasts the frame.
    fn is_replaceable(&self, result: &Texture) -> bool {
        let planned = self.planned(&result.name);
        is_flat(result)
            && !(planned.is_kept || planned.history > 0)
            && self.with_stand_ins(&result.name).len() == 1
    }

    /// The one draw that makes all of the result, if it makes nothing else.
    fn find_mirror(&self, result: &Texture) -> Option<Mirror> {
        let writes = |(_, pass): &(usize, &Pass)| result.written_by.contains(&pass.name);
        let writers = self.description.passes.iter().enumerate().filter(writes);
        let (index, pass) = writers.exactly_one().ok()?;
        let is_plain = attachments(pass).count() == 1
            && pass.targets.iter().all(|own| own.blend.is_none())
            && self.is_first_drawn_into(&result.name)
            && !self.planned(&result.name).is_kept;
        let format = result.widened_from.unwrap_or(result.format);
        let edit = mirror_edit(&self.wgsl[&format!("{}.wgsl", pass.name)], format);
        Some(Mirror {
            pass: index,
            field: String::new(),
            edit: edit.filter(|_| is_plain)?,
        })
    }

    pub(super) fn add_target(&mut self) {
        let Some(texture) = self.result_texture().filter(|own| self.takes_target(own)) else {
            return;
        };
        // A texture that no draw can clear is cleared by a copy.
        let is_direct = self.is_replaceable(texture) && self.can_draw_into(texture);
        let usage = is_direct.then(|| webgpu::usage("Texture", self.usage(texture)));
        let mirror = self.find_mirror(texture);
        let made = construct(
            "Target",
            "new",
            [optional(usage), literal(mirror.is_some())],
        );
        let target = resources().field(&self.resources.add("host target", "Target", made));
        let each = |own: &Texture| self.resource_fields.each(&own.name, Version::Current);
        let result = each(texture).remove(0);
        let inputs = self.description.textures.iter();
        let inputs = inputs.filter(|own| own.contents.is_from_host());
        let inputs = array(inputs.flat_map(each).map(|own| own.borrowed()));
        let arguments = [name("target"), result.borrowed(), inputs.borrowed()];
        self.checks
            .push(Do(target.method("take", arguments).tried()));
        if is_direct {
            (self.prologue).push(Do(target.method("begin", [result.borrowed_mut()])));
        }
        self.target = Some(TargetFields {
            target,
            result,
            mirror,
        });
    }

    /// The method `prepare_target` of `Pipelines` with this body, if the port takes a target.
    pub(super) fn prepare_target_method(&self, language: Language, body: String) -> String {
        let template = language.either(
            include_str!("template/prepare_target.rs.txt"),
            include_str!("template/prepare_target.ts.txt"),
        );
        String::from_iter(
            self.target
                .is_some()
                .then(|| fill(template, &[("body", body)])),
        )
    }

    pub(super) fn prepare_target(&self, language: Language) -> String {
        let own = |field: &str| verbatim("self", "this").field(field);
        let (gpu, format) = (own("gpu").borrowed(), name("format"));
        let mirror = self.target.as_ref().and_then(|own| own.mirror.as_ref());
        let make = match mirror.zip(self.result_texture()) {
            Some((mirror, result)) => {
                let pass = own("passes").field(&self.pass_fields[mirror.pass]);
                let formats = array([webgpu::format(result.format), format]);
                (own("passes").field(&mirror.field)).method("pass", [gpu, pass.borrowed(), formats])
            }
            None => call("region_pass", [gpu, format]),
        };
        let [before, after] = [
            "this.gpu.compiling = [];",
            "await Promise.all(this.gpu.compiling);",
        ]
        .map(|typescript| Verbatim(String::new(), typescript.into()));
        self.prepare_target_method(language, language.body(&[before, Do(make), after], 2))
    }

    pub(super) fn finish_target(&self) -> Option<Statement> {
        let TargetFields { target, result, .. } = self.target.as_ref()?;
        let arguments = [gpu(), encoder(), result.borrowed()];
        Some(Do(target.method("finish", arguments)))
    }
}
