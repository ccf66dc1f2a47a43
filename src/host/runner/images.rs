//! The buffers that stand for a pass's lowered images, and the copies into them and back.

use shaderport_plan::storage::BoundBuffer;
use shaderport_webgpu::copier::{self, Buffered, Copier, Operand};
use shaderport_webgpu::image::COPY_ROW_ALIGNMENT;

use super::Generator;
use super::code::Statement::{Blank, Do, If, Let};
use super::code::{
    Code, Kind, Statement, array, call, construct, encoder, gpu, literal, name, operator, optional,
    passes, resources, string,
};
use super::passes::PassWriter;
use super::pipelines::bound_bindings;
use super::resources::Version;
use crate::host::{Binding, Dimension};

/// How a pass's function refers to one buffer of images.
struct BufferCode {
    buffer: Code,
    /// An array with the subresource of each image.
    images: Code,
    /// For each image at a level of its own, whether the texture has that level. Nothing is copied back to one that it lacks.
    has_level: Vec<Option<Code>>,
}

impl<'a> Generator<'a> {
    /// Whether shaders copy the binding's images. Copy commands are slower, but need no view of a volume's slice,
    /// and no more of the host's texture than that it can be copied.
    pub(super) fn is_copied_by_shaders(&self, binding: &Binding) -> bool {
        binding.images.iter().all(|image| {
            let texture = image.resource.as_ref().and_then(|own| self.texture(own));
            texture.is_some_and(|texture| {
                let is_volume = texture.shape.dimension == Dimension::D3;
                !(texture.contents.is_from_host() || (is_volume && image.part.layer.is_some()))
            })
        })
    }

    /// The field in `Resources` of the buffer that a pass has at `binding`.
    pub(super) fn image_buffer(&mut self, bound: &BoundBuffer, binding: &'a Binding) -> Code {
        let pass = &self.description.passes[bound.pass].name;
        let (_, field) = self.image_buffers.entry(bound.buffer).or_insert_with(|| {
            let Buffered { buffer, stored, .. } = buffered(bound, binding);
            let (texel, row) = (stored.bytes(), buffer.row_alignment);
            let arguments = [gpu(), string(&binding.name), literal(texel), literal(row)];
            let made = construct("ImageBuffer", "new", arguments);
            let wanted = format!("{pass} {}", binding.wgsl_name);
            (binding, self.resources.add(&wanted, "ImageBuffer", made))
        });
        resources().field(field)
    }
}

/// The binding's buffer of images, with the copies that it needs.
pub fn buffered<'a>(bound: &BoundBuffer, binding: &'a Binding) -> Buffered<'a> {
    let lowered = binding.lowered.as_ref().expect("it has images");
    let images = binding.images.iter();
    Buffered {
        buffer: lowered.buffer().expect("it has images"),
        stored: lowered.stored,
        dimension: lowered.dimension,
        is_loaded: bound.is_loaded,
        copied_back: Vec::from_iter(images.map(|own| own.copied_back && bound.is_stored)),
    }
}

impl<'a> PassWriter<'a, '_> {
    /// Fills the pass's buffers of images, and has them copied back after it. Gives what is bound for each.
    pub fn image_buffers(&mut self) -> Result<Vec<Code>, String> {
        let (mut bound, mut by_shaders, mut codes) = (Vec::new(), Vec::new(), Vec::new());
        for binding in bound_bindings(self.pass) {
            let storage = &self.generator.description.plan.storage;
            let Some(planned) = storage.bound(self.index, (binding.group, binding.binding)) else {
                continue;
            };
            let buffered = buffered(planned, binding);
            let code = self.image_buffer(planned, binding)?;
            bound.push(code.buffer.method("all", []));
            if self.generator.is_copied_by_shaders(binding) {
                by_shaders.push(buffered);
                codes.push(code);
            } else if buffered.buffer.row_alignment == COPY_ROW_ALIGNMENT {
                self.copy_by_commands(&buffered, &code);
            } else {
                return Err(format!(
                    "the rows of `{}` cannot be copied; leave out the feature `texture-atomics`",
                    binding.name
                ));
            }
        }
        for copier in copier::loading(&by_shaders) {
            let load = self.copy_by_shader(copier, "load", &codes);
            self.body.push(load);
        }
        for copier in copier::storing(&by_shaders) {
            let store = self.copy_by_shader(copier, "store", &codes);
            self.after.push(store);
        }
        self.body.extend((!bound.is_empty()).then_some(Blank));
        Ok(bound)
    }

    /// Gives the buffer the size and the header of its images, unless the frame has begun with that.
    fn image_buffer(
        &mut self,
        planned: &BoundBuffer,
        binding: &'a Binding,
    ) -> Result<BufferCode, String> {
        let (mut subresources, mut extents, mut has_level) = (Vec::new(), Vec::new(), Vec::new());
        for image in &binding.images {
            let resource = (image.resource.as_ref()).ok_or_else(|| self.unwired(&image.name))?;
            let version = Version::of(image.frames_ago);
            let own = self.subresource(resource, version, &image.part, false)?;
            let fixed = own
                .level
                .clone()
                .filter(|level| matches!(*level.kind, Kind::Number(1.0..)));
            has_level
                .push(fixed.map(|level| operator(">", [own.texture.method("levels", []), level])));
            let arguments = [own.level, own.layer].map(optional);
            subresources.push(own.texture.method("subresource", arguments.clone()));
            extents.push(own.texture.method("extent", arguments));
        }
        let variable = self.variables.take(&binding.wgsl_name);
        let buffer = self.generator.image_buffer(planned, binding);
        let images = name(&variable);
        let check = buffer.method("check", [gpu(), array(extents).borrowed()]);
        self.checks.push(Do(check.tried()));
        let mut resident = self.generator.description.plan.storage.resident.iter();
        let is_resident = resident.any(|own| own.buffer == planned.buffer);
        if !is_resident || planned.is_stored {
            self.body.push(Let(variable, array(subresources)));
        }
        let fit = buffer.method("fit", [gpu(), images.borrowed()]);
        self.body.extend((!is_resident).then_some(Do(fit)));
        Ok(BufferCode {
            buffer,
            images,
            has_level,
        })
    }

    /// Adds a pipeline for the copier to `Passes`, and gives the statement that runs it.
    fn copy_by_shader(&mut self, copier: Copier, action: &str, codes: &[BufferCode]) -> Statement {
        let (generator, label) = (&mut *self.generator, format!("{} {action}", self.pass.name));
        let bindings = generator.bindings(self.index, copier.bindings.iter().map(|own| own.0));
        let wgsl = generator.add_shader(&label, copier.wgsl, false);
        let made = construct(
            "CopyPass",
            "new",
            [gpu(), string(&label), bindings, literal(wgsl)],
        );
        let field = generator.passes.add(&label, "CopyPass", made);
        let operand = |&(_, Operand { buffer, image })| {
            let code: &BufferCode = &codes[buffer];
            let images = code.images.components(code.has_level.len());
            let image = image.map(|image| images[image].in_rust("Bound::Texture(", ".clone())"));
            image.unwrap_or(code.buffer.method("all", []))
        };
        let operands = array(copier.bindings.iter().map(operand));
        let exists = |&(_, Operand { buffer, image }): &(_, Operand)| {
            let code: &BufferCode = &codes[buffer];
            image
                .and_then(|image| code.has_level[image].clone())
                .unwrap_or(literal(true))
        };
        let exist = array(copier.bindings.iter().map(exists));
        Do(passes()
            .field(&field)
            .method("run", [gpu(), encoder(), operands, exist]))
    }

    fn copy_by_commands(&mut self, buffered: &Buffered<'_>, code: &BufferCode) {
        for (index, &is_copied_back) in buffered.copied_back.iter().enumerate() {
            let copy = |is_back: bool| {
                let (buffer, images) = (code.buffer.borrowed(), code.images.borrowed());
                let arguments = [encoder(), buffer, images, literal(index), literal(is_back)];
                Do(call("copy_lowered_image", arguments))
            };
            self.body.extend(buffered.is_loaded.then(|| copy(false)));
            self.after
                .extend(is_copied_back.then(|| match code.has_level[index].clone() {
                    Some(has_level) => If(has_level, vec![copy(true)], Vec::new()),
                    None => copy(true),
                }));
        }
    }
}
