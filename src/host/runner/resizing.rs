//! `set_render_size`: what a runner makes anew when only the render size changes, and how its history gets there.

use shaderport_plan::resizing::{MAX_RENDER_SIZE, PREVIOUS_RENDER_SIZE};
use shaderport_plan::resources::Resource;

use super::Generator;
use super::code::Statement::{Assign, Do, Let, LetMut, Verbatim};
use super::code::{
    Code, Kind, Statement, array, call, encoder, gpu, literal, name, optional, resources, string,
    uses,
};
use super::facts::Scope;
use super::names::camel_case;
use super::print::Language;
use super::resources::Version;

/// The field of `Resources` that says that the render size has changed since the last frame.
pub const IS_RESIZED: &str = "is_resized";

/// What a change of the render size does.
#[derive(Default)]
pub struct Resizing<'a> {
    /// The resources that are made anew.
    following: Vec<&'a Resource>,
    /// Why the size cannot change.
    refusal: Option<String>,
}

impl<'a> Generator<'a> {
    /// It comes before the resources, whose usages depend on it.
    pub(super) fn plan_resizing(&mut self) {
        let planned = &self.description.plan.resources;
        let following = planned.following_render_size();
        let lasting = following.iter().filter(|own| own.outlasts_a_frame());
        let mut textures = lasting.filter_map(|own| self.texture(&own.name));
        let undrawable = textures.find(|own| !self.can_draw_into(own)).map(|own| {
            let (name, format) = (&own.name, own.format);
            format!("`{name}` would be resampled by a draw, and it is {format}")
        });
        self.resizing = match planned.check_resizable(self.manifest).err().or(undrawable) {
            None => Resizing {
                following,
                refusal: None,
            },
            refusal => Resizing {
                refusal,
                ..Default::default()
            },
        };
    }

    pub(super) fn is_remade(&self, resource: &str) -> bool {
        (self.resizing.following.iter()).any(|own| *own.name == *resource)
    }

    pub(super) fn is_resampled(&self, resource: &str) -> bool {
        self.is_remade(resource) && self.planned(resource).outlasts_a_frame()
    }

    /// The fields of the textures whose contents the next frame needs.
    fn resampled_fields(&self) -> Vec<String> {
        let following = self.resizing.following.iter();
        let fields = following
            .filter(|own| own.outlasts_a_frame())
            .flat_map(|own| {
                // The host brings its own anew, and the oldest frame of any other history is the next to be overwritten.
                let ages = match own.contents.is_from_host() {
                    true => 1..own.history + 1,
                    false => 0..own.history.max(1),
                };
                ages.flat_map(|age| self.resource_fields.elements(&own.name, Version::of(age)))
            });
        fields.cloned().collect()
    }

    /// Has `encode` draw each history into its new texture.
    pub(super) fn add_resampling(&mut self) {
        for field in self.resampled_fields() {
            let [texture, is_new] = [&*field, "is_new"].map(|own| resources().field(own));
            let arguments = [gpu(), encoder(), texture.borrowed_mut(), is_new];
            self.prologue.push(Do(call("resample_history", arguments)));
        }
    }

    /// Adds the fields that remember sizes, if the code so far uses them.
    pub(super) fn add_size_fields(&mut self) {
        let size = name("render_size");
        for (field, ty, first, after_frame) in [
            (MAX_RENDER_SIZE, "[f64; 2]", size.clone(), None),
            (PREVIOUS_RENDER_SIZE, "[f64; 2]", size.clone(), Some(size)),
            (IS_RESIZED, "bool", literal(false), Some(literal(false))),
        ] {
            let own = resources().field(field);
            if self.frame_uses(&own) || uses(&self.resources.constructor, &name(field)) {
                self.resources.define(field, ty, first);
                // The textures may need it.
                self.resources.constructor.rotate_right(1);
                self.encode
                    .extend(after_frame.map(|value| Assign(own, value)));
            }
        }
    }

    fn has_field(&self, field: &str) -> bool {
        self.resources.fields.iter().any(|own| own.0 == field)
    }

    /// One more condition for `resize` to change nothing, since it also sets the largest render size.
    pub(super) fn and_is_largest(&self, language: Language) -> String {
        let condition = language.either(
            " && render_size == self.resources.max_render_size",
            " && isKept(renderSize, old.maxRenderSize)",
        );
        String::from_iter(self.has_field(MAX_RENDER_SIZE).then_some(condition))
    }

    /// The resource that a field of `Resources` is, or holds as a lowered image, if it is made anew.
    fn remade_resource(&self, field: &str) -> Option<&'a Resource> {
        let buffers = self.image_buffers.values().filter(|own| own.1 == field);
        let images = Vec::from_iter(buffers.flat_map(|own| &own.0.images));
        let is_it = |resource: &&Resource| {
            let name = resource.name.as_str();
            self.resource_fields.has(name, field)
                || images
                    .iter()
                    .any(|own| own.resource.as_deref() == Some(name))
        };
        self.resizing.following.iter().copied().find(is_it)
    }

    /// A texture like the one in `field`, of the size that its resource now has.
    fn resized(
        &self,
        field: &str,
        Resource { name, shape, .. }: &Resource,
    ) -> Result<Code, String> {
        let scope = Scope::of_resize(&self.resource_fields);
        let [width, height, layers] = shape.sides(name, &scope.eval(&shape.extent)?)?;
        let levels = shape.most_levels(|levels| scope.number(levels))?;
        let arguments = [
            gpu(),
            resources().field(field).borrowed(),
            array([width, height]),
            layers,
            levels,
        ];
        Ok(call("resized_texture", arguments).tried())
    }

    /// The part of the constructor of `Resources` that runs again, and then what puts its values in their fields.
    fn remade(&self) -> Result<[Vec<Statement>; 2], String> {
        let (mut made, mut placed, resampled) = (Vec::new(), Vec::new(), self.resampled_fields());
        let mut filled = Vec::new();
        for statement in &self.resources.constructor {
            let (Let(field, value) | LetMut(field, value)) = statement else {
                let fills = |own| matches!(statement, Do(call) if matches!(*call.kind, Kind::Function(_)) && call.parts.get(1) == Some(own));
                made.extend(filled.iter().any(fills).then(|| statement.clone()));
                continue;
            };
            let Some(resource) = self.remade_resource(field) else {
                continue;
            };
            filled.push(name(field).borrowed());
            let old = resources().field(field);
            if !self.resources.fields.contains(&(field.clone(), "Texture")) {
                made.push(Let(field.clone(), value.clone()));
                let is_own =
                    !(resource.contents.is_from_host() && self.texture(&resource.name).is_none());
                let retire = format!("gpu.retire(resources.{}.current);", camel_case(field));
                placed.extend(is_own.then(|| Verbatim(String::new(), retire)));
                placed.push(Assign(old, name(field)));
                continue;
            }
            made.push(Let(field.clone(), self.resized(field, resource)?));
            let arguments = [
                gpu(),
                old.borrowed(),
                name(field),
                literal(resampled.contains(field)),
            ];
            placed.push(Assign(old, call("succeed_texture", arguments)));
        }
        placed.extend(self.share_memory());
        Ok([made, placed])
    }

    /// The body of `set_render_size`, once the size is known to be another. What can fail comes first.
    pub(super) fn resizing_body(&self) -> Result<Vec<Statement>, String> {
        if let Some(cause) = &self.resizing.refusal {
            let message = string(&format!(
                "the history cannot outlast a new render size: {cause}"
            ));
            let (rust, typescript) = (message.in_rust("Err(Error(", ".into()))"), message);
            let [rust, typescript] = [
                Language::Rust.flat(&rust),
                Language::TypeScript.flat(&typescript),
            ];
            return Ok(vec![Verbatim(
                rust,
                format!("throw new Error({typescript});"),
            )]);
        }
        let largest = self
            .has_field(MAX_RENDER_SIZE)
            .then(|| resources().field(MAX_RENDER_SIZE));
        let check = call(
            "check_render_size",
            [name("render_size"), optional(largest)],
        );
        let [made, mut placed] = self.remade()?;
        let others =
            (self.resources.fields.iter()).filter(|own| self.remade_resource(&own.0).is_none());
        let others = others.map(|(field, ty)| (field.as_str(), *ty == "Texture"));
        let used = [("output_size", false)].into_iter().chain(others);
        let used = used.filter(|own| uses(&made, &name(own.0)));
        let variables = used.map(|(field, is_texture)| match is_texture {
            true => Let(field.into(), resources().field(field).borrowed()),
            false => Let(field.into(), resources().field(field)),
        });
        let start = Vec::from_iter([Do(check.tried())].into_iter().chain(variables));
        if (self.resizing.following.iter())
            .any(|own| !own.contents.is_from_host() || own.history > 0)
        {
            placed.push(Do(gpu().field("caches").method("clear", [])));
        }
        if self.has_field(IS_RESIZED) {
            placed.push(Assign(resources().field(IS_RESIZED), literal(true)));
        }
        placed.push(Assign(
            resources().field("render_size"),
            name("render_size"),
        ));
        placed.push(Verbatim("Ok(())".into(), String::new()));
        Ok([start, made, placed].concat())
    }
}
