//! The buffers that stand for a pass's lowered images, and the copies into them and back.

use shaderport_manifest as manifest;
use shaderport_webgpu::copier::{self, Buffered, Copier, Operand, Spared};
use shaderport_webgpu::image::COPY_ROW_ALIGNMENT;

use super::code::{Code, Statement, array, call, call_on, literal, name, optional, string};
use super::passes::{Body, Place};
use super::pipelines::is_bound;
use super::resources::Version;
use super::{Runner, words};
use crate::host::copies::are_one;
use crate::host::{Binding, BufferedImage, Dimension, Pass};

/// One buffer, as a pass's function names it.
struct Held {
    buffer: Code,
    /// The part of a texture for each image.
    images: Code,
    count: usize,
}

impl<'a> Runner<'a> {
    /// Whether shaders copy the binding's images. Copy commands are slower, but need no view of a volume's slice,
    /// and no more of the host's texture than that it can be copied.
    pub(super) fn is_copied_by_shaders(&self, binding: &Binding) -> bool {
        binding.images.iter().all(|image| {
            let texture = image.resource.as_ref().and_then(|own| self.texture(own));
            texture.is_some_and(|texture| {
                let is_slice =
                    texture.shape.dimension == Dimension::D3 && image.part.layer.is_some();
                !is_slice && !texture.contents.is_from_host()
            })
        })
    }

    /// Fills the pass's buffers of images, and has them copied back after it. Gives what is bound for each.
    pub(super) fn image_buffers(
        &mut self,
        index: usize,
        body: &mut Body,
    ) -> Result<Vec<Code>, String> {
        let (declared, pass) = (
            &self.manifest.passes[index],
            &self.description.passes[index],
        );
        let (mut bound, mut described, mut held) = (Vec::new(), Vec::new(), Vec::new());
        for binding in pass.bindings.iter().filter(|own| is_bound(own)) {
            let lowered = binding.lowered.as_ref();
            let Some((lowered, buffer)) = lowered.and_then(|own| Some((own, own.buffer()?))) else {
                continue;
            };
            let is_it = |own: &&Spared| {
                own.pass == index && own.binding == (binding.group, binding.binding)
            };
            let spared = self.spared.iter().find(is_it);
            let [is_loaded, is_stored] = [
                spared.is_none_or(|own| !own.load),
                spared.is_none_or(|own| !own.store),
            ];
            let buffered = Buffered {
                buffer,
                stored: lowered.stored,
                dimension: lowered.dimension,
                is_loaded,
                copied_back: (binding.images.iter())
                    .map(|own| own.copied_back && is_stored)
                    .collect(),
            };
            let own = self.hold(declared, pass, binding, &buffered, body)?;
            bound.push(own.buffer.method("all", []));
            if self.is_copied_by_shaders(binding) {
                described.push(buffered);
                held.push(own);
            } else if buffer.row_alignment == COPY_ROW_ALIGNMENT {
                own.copy_by_commands(&buffered, body);
            } else {
                return Err(format!(
                    "the rows of `{}` cannot be copied; leave out the feature `texture-atomics`",
                    binding.name
                ));
            }
        }
        for copier in copier::loading(&described) {
            body.before.push(self.copy_by(copier, pass, "load", &held));
        }
        for copier in copier::storing(&described) {
            body.after.push(self.copy_by(copier, pass, "store", &held));
        }
        body.before
            .extend((!bound.is_empty()).then_some(Statement::Blank));
        Ok(bound)
    }

    /// Declares the buffer, and gives it the size and header of its images.
    fn hold(
        &mut self,
        declared: &manifest::Pass,
        pass: &Pass,
        binding: &'a Binding,
        buffered: &Buffered<'_>,
        body: &mut Body,
    ) -> Result<Held, String> {
        let part = |image: &BufferedImage| {
            let unwired = format!("pass `{}`: nothing is wired to `{}`", pass.name, image.name);
            let resource = image.resource.as_ref().ok_or(unwired)?;
            let version = match image.previous_frame {
                true => Version::Previous,
                false => Version::Current,
            };
            let Place {
                texture,
                level,
                layer,
            } = self.place(declared, resource, version, &image.part, false)?;
            let place = [optional(level), optional(layer)];
            Ok((
                texture.method("part", place.clone()),
                texture.method("extent", place),
            ))
        };
        let parts: Result<(Vec<_>, Vec<_>), String> = binding.images.iter().map(part).collect();
        let (parts, extents) = parts?;
        let variable = body.locals.names.take(&binding.wgsl_name);
        let mut earlier = self.image_buffers.iter().rev();
        let shared = earlier.find(|(own, _)| !buffered.is_loaded && are_one(own, binding));
        let field = shared.map(|(_, field)| field.clone()).unwrap_or_else(|| {
            let field = (self.slots.names).take(&format!("{} {}", pass.name, binding.wgsl_name));
            let arguments = [
                name("gpu"),
                string(&binding.name),
                literal(buffered.stored.bytes()),
                literal(buffered.buffer.row_alignment),
            ];
            self.declare(
                &field,
                "ImageBuffer",
                call_on("ImageBuffer", "new", arguments),
            );
            self.image_buffers.push((binding, field.clone()));
            field
        });
        let held = Held {
            buffer: name("resources").field(&field),
            images: name(&variable),
            count: binding.images.len(),
        };
        let fit = (held.buffer).method("fit", [name("gpu"), held.images.borrowed()]);
        body.before
            .extend([Statement::Let(variable, array(parts)), Statement::Do(fit)]);
        let check = (held.buffer).method("check", [name("gpu"), array(extents).borrowed()]);
        body.checks.push(Statement::Do(check.tried()));
        Ok(held)
    }

    /// Keeps a pipeline for the copier, and gives the statement that runs it.
    fn copy_by(&mut self, copier: Copier, pass: &Pass, action: &str, held: &[Held]) -> Statement {
        let label = format!("{} {action}", pass.name);
        let constant = self.wgsl_constant(&label);
        let entries = array(
            copier
                .bindings
                .iter()
                .map(|(entry, _)| words::layout_entry(entry)),
        );
        let bindings = [name("gpu"), literal(self.runs(pass)), entries.borrowed()];
        let arguments = [
            name("gpu"),
            string(&label),
            call_on("Bindings", "new", bindings),
            literal(&constant),
        ];
        let field = self.keep(&label, "CopyPass", call_on("CopyPass", "new", arguments));
        self.copiers.push((constant, copier.wgsl));
        let operands = copier
            .bindings
            .iter()
            .map(|&(_, Operand { buffer, image })| {
                let own = &held[buffer];
                match image {
                    Some(image) => own.images.components(own.count)[image]
                        .in_rust("Bound::Texture(", ".clone())"),
                    None => own.buffer.method("all", []),
                }
            });
        let arguments = [name("gpu"), name("encoder"), array(operands)];
        Statement::Do(name("passes").field(&field).method("run", arguments))
    }
}

impl Held {
    fn copy_by_commands(&self, buffered: &Buffered<'_>, body: &mut Body) {
        for (index, &is_copied_back) in buffered.copied_back.iter().enumerate() {
            let copy = |is_back: bool| {
                let (buffer, images) = (self.buffer.borrowed(), self.images.borrowed());
                let arguments = [
                    name("encoder"),
                    buffer,
                    images,
                    literal(index),
                    literal(is_back),
                ];
                Statement::Do(call("copy_lowered_image", arguments))
            };
            body.before.extend(buffered.is_loaded.then(|| copy(false)));
            body.after.extend(is_copied_back.then(|| copy(true)));
        }
    }
}
