//! What the host's texture for an input may be, and the code that takes it in each frame.

use shaderport_manifest::{Input, Role};
use shaderport_plan::interface::Number;
use shaderport_webgpu::{Feature, Scalar, Usage};

use super::code::Statement::Do;
use super::code::{Code, array, call, encoder, gpu, literal, name, optional, resources};
use super::interface::PublicField;
use super::resources::is_flat;
use super::{Generator, webgpu};
use crate::host::{Binding, BindingType, Contents, Format, Part, SampleType, Texture};

fn is_signed(format: Format) -> bool {
    let is_float = format.scalar() == Scalar::Float && !format.is_packed();
    is_float || matches!(format.scalar(), Scalar::Snorm | Scalar::Sint)
}

/// Whether a texture of the format `other` can hold what the input does, in the same channels.
fn holds_the_same(input: &Input, other: Format) -> bool {
    let (declared, convention) = (input.format(), input.host_convention());
    if Number::of(other) != Number::of(declared) {
        return false;
    }
    let has_channels = !other.is_depth() && other.channels() >= declared.channels();
    let needs_alpha = convention.channels.is_some() || convention.alpha.is_some();
    match input.role {
        _ if declared.is_integer() => {
            other.channels() == declared.channels() && other.bits() >= declared.bits()
        }
        _ if declared.is_depth() || (input.role, declared.channels()) == (Some(Role::Depth), 1) => {
            other.is_depth() || other == Format::R32Float
        }
        Some(Role::Depth) => has_channels && other.bits() >= declared.bits(),
        Some(Role::Motion) => has_channels && other.scalar() == Scalar::Float && is_signed(other),
        Some(Role::Color | Role::OpaqueColor) => {
            (has_channels || (other.channels() == 3 && !needs_alpha))
                && other.scalar() != Scalar::Snorm
        }
        Some(_) => has_channels,
        None => {
            let is_negative = input.range.is_some_and(|[low, _]| low < 0.0);
            let is_alike = has_channels && other.channels() == declared.channels();
            is_alike && (is_signed(other) || !is_negative)
        }
    }
}

impl Generator<'_> {
    /// Adds the field to `Inputs`, and has `encode` take it.
    pub(super) fn add_input(&mut self, field: &str, texture: &Texture) {
        let given = match texture.optional {
            true => name("inputs").field(field),
            false => optional(Some(name("inputs").field(field))),
        };
        let own = resources().field(field).borrowed_mut();
        (self.checks).push(Do(call("take_input", [own.clone(), given]).tried()));
        if let Some(format) = self.staged_as(texture) {
            if format != texture.format && self.can_draw_into(texture) {
                (self.prologue).push(Do(call("pick_staging_format", [gpu(), own.clone()])));
            }
            (self.prologue).push(Do(call("stage_input", [gpu(), encoder(), own])));
        }
        self.inputs.push(PublicField::texture(field, texture));
    }

    /// The fields of a `Shape` that say what the host's texture may be, for an input or for the result.
    pub(super) fn host_shape(&self, texture: &Texture, is_input: bool) -> Vec<(&str, Code)> {
        let (formats, takes_views, staged_as) = match is_input {
            true => (
                self.other_formats(texture),
                self.is_only_sampled_whole(texture),
                self.staged_as(texture),
            ),
            false => {
                let (formats, takes_views) = self.target_shape(texture);
                (formats, takes_views, None)
            }
        };
        let mut names = Vec::from_iter(formats.iter().copied().map(webgpu::format));
        if formats.contains(&Format::Depth24PlusStencil8) {
            // It needs a feature of the device, so no manifest can name it.
            let rust = format_args!("Depth32FloatStencil8");
            names.push(webgpu::variant(
                "TextureFormat",
                rust,
                "depth32float-stencil8",
            ));
        }
        let fields = [
            (!names.is_empty()).then(|| ("other_formats", array(names).borrowed())),
            takes_views.then(|| ("takes_views", literal(true))),
            staged_as.map(|format| ("staged_as", optional(Some(webgpu::format(format))))),
        ];
        fields.into_iter().flatten().collect()
    }

    fn bindings_of<'s>(&'s self, texture: &'s Texture) -> impl Iterator<Item = &'s Binding> {
        let all = self.description.passes.iter().flat_map(|own| &own.bindings);
        all.filter(|own| own.resource.as_ref() == Some(&texture.name))
    }

    fn is_bound_as(&self, texture: &Texture, wanted: SampleType) -> bool {
        self.bindings_of(texture).any(
            |own| matches!(own.layout, BindingType::Texture { sample_type, .. } if sample_type == wanted),
        )
    }

    /// Whether a pass or a step writes the host's texture.
    fn is_written_in_place(&self, texture: &Texture) -> bool {
        self.with_stand_ins(&texture.name).len() > 1
            || self.planned(&texture.name).is_written
            || self.description.plan.steps.generates_levels(&texture.name)
    }

    fn is_only_sampled_whole(&self, texture: &Texture) -> bool {
        let is_whole = |Part { level, layer, .. }: &Part| level.is_none() && layer.is_none();
        let mut bindings = self.bindings_of(texture);
        !self.is_written_in_place(texture)
            && (self.usage(texture).iter()).all(|usage| *usage == "TEXTURE_BINDING")
            && bindings.all(|own| own.images.is_empty() && is_whole(&own.part))
    }

    /// The format of the texture that the input is drawn into, where the passes cannot have the host's as it is.
    fn staged_as(&self, texture: &Texture) -> Option<Format> {
        if !is_flat(texture) || texture.shape.samples > 1 || self.is_written_in_place(texture) {
            return None;
        }
        // Eight or ten bits would lose the darks of an sRGB texture.
        let is_narrow = texture.format.bits() < 16 && !texture.format.is_integer();
        match is_narrow && self.is_only_sampled_whole(texture) {
            true => Some(Format::Rgba16Float),
            false => self.can_draw_into(texture).then_some(texture.format),
        }
    }

    /// The formats beside its own that the input's bindings take, and in which it means the same.
    fn other_formats(&self, texture: &Texture) -> Vec<Format> {
        let converts = self.is_only_sampled_whole(texture) || self.staged_as(texture).is_some();
        let input = self.manifest.inputs.get(texture.name.as_str());
        let Some(input) = input.filter(|_| converts && texture.contents == Contents::Host) else {
            return Vec::new();
        };
        let features = Feature::with_implied(&self.description.features);
        let [is_filtered, is_depth] =
            [SampleType::Float, SampleType::Depth].map(|ty| self.is_bound_as(texture, ty));
        let is_taken = |other: &Format| {
            (!is_filtered || other.support(Usage::Filter).is_in(&features))
                && (!is_depth || other.is_depth())
        };
        let others = Format::ALL.iter().copied();
        let others =
            others.filter(|other| *other != texture.format && holds_the_same(input, *other));
        others.filter(is_taken).collect()
    }
}
