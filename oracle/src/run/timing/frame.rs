//! Turns a plan's steps into the commands that a runner would record.

use shaderport_plan::Plan;
use shaderport_plan::interface::{BufferedImages, Slot};
use shaderport_plan::resources::{ResourceKind, Resources};
use shaderport_plan::steps::Step;
use shaderport_plan::wiring::Link;
use shaderport_webgpu::Dimension;
use shaderport_webgpu::copier::{self, Buffered};
use shaderport_webgpu::layout::BindingType;
use wgpu::TextureUsages;

use super::clock::Commands;
use super::commands::Command;
use super::copies::{Dispatch, Images, Picture, clearing};
use super::memory::{Memory, Place, Version};
use crate::backend::call::Call;
use crate::backend::gpu::Gpu;
use crate::backend::gpu::runner::{Resource, upload_buffer, upload_texture};
use crate::backend::side::{FrameRecord, PassRecord, Side};
use crate::scene::encode::shape::Subresource;
use crate::scene::encode::texels::Texels;
use crate::scene::stimulus::facts::{Facts, Scope};

/// A side, and the frame that it is timed on.
pub(super) struct Sample<'a> {
    pub gpu: &'a Gpu,
    pub side: &'a Side<'a>,
    pub plan: Plan,
    pub facts: Facts,
    pub record: FrameRecord,
    /// Parallel to the record's passes: one for each level that it runs at.
    pub calls: Vec<Vec<Call>>,
}

/// What a side is timed by.
pub(super) struct Recording<'a> {
    /// Two in a row, since a history takes turns with its texture.
    pub frames: [Commands<'a>; 2],
    pub bytes: u64,
}

impl Sample<'_> {
    /// The section for what belongs to no pass. Each pass has the one of its own index.
    pub fn between_passes(&self) -> usize {
        self.side.passes.len()
    }

    pub fn record(&self) -> Result<Recording<'_>, String> {
        let mut recorder = Recorder {
            sample: self,
            memory: Memory::new(self.gpu, self.side, &self.plan, &self.record),
            commands: Vec::new(),
            draw_clears: Vec::new(),
            fills: Vec::new(),
        };
        Ok(Recording {
            frames: [recorder.frame()?, recorder.frame()?],
            bytes: recorder.memory.bytes(),
        })
    }
}

struct Recorder<'a> {
    sample: &'a Sample<'a>,
    memory: Memory<'a>,
    commands: Commands<'a>,
    /// The textures that the next draw into them clears as it begins.
    draw_clears: Vec<usize>,
    /// The resident buffers that this frame fills, each with its texel.
    fills: Vec<((Buffered<'a>, [f64; 4]), Images)>,
}

fn now(resource: usize) -> Place {
    (resource, Version::Age(0))
}

impl<'a> Recorder<'a> {
    fn resources(&self) -> &'a Resources {
        &self.sample.side.resources
    }

    fn index(&self, name: &str) -> usize {
        self.resources().index(name).expect("it is planned")
    }

    fn frame(&mut self) -> Result<Commands<'a>, String> {
        let Sample { plan, record, .. } = self.sample;
        let between = self.sample.between_passes();
        self.steps(between, &plan.steps.start)?;
        let after_start = self.commands.len();
        for (passes, repeat) in &plan.steps.groups {
            let runs = passes.clone().flat_map(|pass| record.runs_of(pass));
            let turns = runs.filter_map(|run| Some(run.turn.as_ref()?.1 + 1)).max();
            for turn in 0..turns.unwrap_or(1) {
                passes.clone().try_for_each(|pass| self.pass(pass, turn))?;
                (repeat.iter()).try_for_each(|own| self.steps(between, &own.after_each_turn))?;
            }
            if let Some(repeat) = repeat.as_ref().filter(|_| turns.unwrap_or(1) % 2 == 1) {
                self.steps(between, &repeat.after_odd_turns)?;
            }
        }
        let (described, buffers): (Vec<_>, Vec<_>) = self.fills.drain(..).unzip();
        for copier in copier::filling(&described) {
            let fill = Dispatch::new(self.sample.gpu, copier, &buffers)?;
            self.commands
                .insert(after_start, (between, Command::Copier(fill)));
        }
        let clear = self
            .clear_as_the_port_fills()?
            .map(|own| (between, Command::Copier(own)));
        self.commands.splice(after_start..after_start, clear);
        Ok(std::mem::take(&mut self.commands))
    }

    /// Upstream's textures that the port keeps in buffers are cleared by a shader too, since on some GPUs a draw is far slower.
    fn clear_as_the_port_fills(&mut self) -> Result<Option<Dispatch>, String> {
        let Sample {
            gpu, side, plan, ..
        } = self.sample;
        let (mut described, mut pictures) = (Vec::new(), Vec::new());
        for own in plan.storage.resident.iter().filter(|_| !side.is_port()) {
            let resource = self.index(&own.texture);
            let planned = &side.resources[resource];
            let texture = self.memory.texture(now(resource), 0, planned.stored);
            let levels = own
                .levels
                .iter()
                .filter(|&&level| level < texture.mip_level_count());
            for &level in levels.filter(|_| !planned.is_kept) {
                described.push((planned.stored, own.texel));
                pictures.push(Picture {
                    texture: texture.clone(),
                    level: Some(level),
                    layer: None,
                });
            }
        }
        let images = [Images {
            buffer: upload_buffer(gpu, &[], wgpu::BufferUsages::STORAGE),
            dimension: Dimension::D2,
            pictures,
        }];
        let clear =
            (!described.is_empty()).then(|| Dispatch::new(gpu, clearing(&described), &images));
        clear.transpose()
    }

    fn pass(&mut self, index: usize, turn: u32) -> Result<(), String> {
        let Sample { plan, record, .. } = self.sample;
        let is_it = |run: &PassRecord| {
            run.pass == index && run.turn.as_ref().is_none_or(|own| own.1 == turn)
        };
        let (steps, between) = (&plan.steps.passes[index], self.sample.between_passes());
        let Some(run) = record.passes.iter().position(is_it) else {
            return self.steps(between, &steps.otherwise);
        };
        self.steps(between, &steps.steps)?;
        (self.sample.calls[run].iter()).try_for_each(|call| self.call(index, call))
    }

    /// Those that are no draw and no dispatch.
    fn steps(&mut self, section: usize, steps: &[Step]) -> Result<(), String> {
        for step in steps {
            let commands = match step {
                Step::Swap { resource, keep, .. } => self.age(self.index(resource), *keep),
                Step::Clear { .. } if self.sample.plan.is_done_by_fills(step) => Vec::new(),
                Step::Clear {
                    resource,
                    levels,
                    unless,
                } => {
                    let scope = Scope::new(self.sample.side.manifest, &self.sample.facts);
                    let spared = unless.as_ref().map(|own| scope.number(own)).transpose();
                    match spared.map_err(|error| error.to_string())?.unwrap_or(0.0) {
                        // A runner clears all levels where any needs it.
                        0.0 if self.sample.side.is_port() => self.clear(self.index(resource), None),
                        0.0 => self.clear(self.index(resource), levels.as_deref()),
                        _ => Vec::new(),
                    }
                }
                Step::Copy {
                    from,
                    previous_frame,
                    to,
                } => {
                    let from = (self.index(from), Version::Age((*previous_frame).into()));
                    self.copy(from, now(self.index(to)))
                }
                Step::Exchange { resources } => {
                    let [a, b] = resources.each_ref().map(|own| now(self.index(own)));
                    self.memory.swap(a, b);
                    Vec::new()
                }
                _ => Vec::new(),
            };
            self.commands
                .extend(commands.into_iter().map(|own| (section, own)));
        }
        Ok(())
    }

    /// Makes what the resource holds its history. Older frames of that stay as they are.
    fn age(&mut self, resource: usize, is_kept: bool) -> Vec<Command<'a>> {
        let before = (resource, Version::Age(1));
        if is_kept || self.resources()[resource].contents.is_from_host() {
            return self.copy(now(resource), before);
        }
        self.memory.swap(now(resource), before);
        Vec::new()
    }

    fn copy(&mut self, from: Place, to: Place) -> Vec<Command<'a>> {
        let (own, format) = (&self.resources()[to.0], self.memory.format(to.0));
        if own.kind == ResourceKind::Buffer {
            return vec![Command::CopyBuffer(
                [from, to].map(|own| self.memory.buffer(own)),
            )];
        }
        let copy = |element| {
            Command::CopyTexture([from, to].map(|own| self.memory.texture(own, element, format)))
        };
        (0..own.shape.count).map(copy).collect()
    }

    fn clear(&mut self, resource: usize, levels: Option<&[u32]>) -> Vec<Command<'a>> {
        let (own, start) = (
            &self.resources()[resource],
            self.memory.contents(now(resource)),
        );
        let from_cleared = |this: &mut Self| this.copy((resource, Version::Cleared), now(resource));
        if !self.sample.side.is_port() && !self.memory.is_linked(resource) {
            return Vec::new();
        } else if own.kind == ResourceKind::Buffer && start.bytes.iter().all(|&byte| byte == 0) {
            return vec![Command::ClearBuffer(self.memory.buffer(now(resource)))];
        } else if own.kind == ResourceKind::Buffer
            || own.shape.dimension == Dimension::D3
            || !self.memory.can_draw_into(resource)
        {
            return from_cleared(self);
        } else if self.is_first_drawn_into(resource) {
            self.draw_clears.push(resource);
            return Vec::new();
        }
        let planes = start.shape.planes().filter(|plane| {
            plane.layer < start.shape.layers && levels.is_none_or(|own| own.contains(&plane.level))
        });
        let clear = planes.map(|plane| {
            let picture = Picture {
                texture: self
                    .memory
                    .texture(now(resource), plane.element, own.stored),
                level: Some(plane.level),
                layer: Some(plane.layer),
            };
            Command::ClearTexture(
                picture.view(Dimension::D2),
                own.stored.is_depth(),
                start.get(0, 0),
            )
        });
        clear.collect()
    }

    /// Whether a flat texture's first use in a frame is as the attachment of a draw that runs once.
    fn is_first_drawn_into(&self, resource: usize) -> bool {
        let Sample { side, plan, .. } = self.sample;
        let is_it = |link: &Link| (link.resource, link.age) == (resource, 0);
        let mut passes = side.passes.iter().map(|own| &own.0).zip(&plan.steps.passes);
        let first = passes.find(|(wiring, _)| wiring.links().any(is_it));
        self.memory.contents(now(resource)).shape.planes().count() == 1
            && first.is_some_and(|(wiring, steps)| {
                steps.runs_once() && !wiring.textures.iter().any(is_it)
            })
    }

    /// What a link has of its texture. `seen` is what that holds.
    fn picture(&mut self, link: &Link, part: Subresource, seen: &Texels) -> Picture {
        let is_volume = self.resources()[link.resource].shape.dimension == Dimension::D3;
        let format = match link.stored == self.resources()[link.resource].stored {
            true => self.memory.format(link.resource),
            false => link.stored,
        };
        let Subresource {
            element,
            level,
            layer,
        } = part;
        let place = (link.resource, Version::Age(link.age));
        let texture = self.memory.texture(place, element, format);
        // WebGPU has no view of a volume's slice, so that is timed on a texture of its own.
        let (texture, level, layer) = match is_volume && layer.is_some() {
            true => {
                let usage = texture.usage() - TextureUsages::COPY_SRC;
                (
                    upload_texture(self.sample.gpu, &seen.in_format(format), usage),
                    None,
                    None,
                )
            }
            false => (texture, level, layer),
        };
        Picture {
            texture,
            level,
            layer,
        }
    }

    /// The buffer at a binding of the pass at `index`, and the copies that it needs.
    fn images(
        &mut self,
        (index, binding): (usize, (u32, u32)),
        images: &'a BufferedImages,
        call: &Call,
    ) -> (Buffered<'a>, Images) {
        let (wiring, storage) = (&self.sample.side.passes[index].0, &self.sample.plan.storage);
        let bound = storage.bound(index, binding);
        let is_stored = !images.read_only && bound.is_none_or(|own| own.is_stored);
        let is_copied_back = |&at: &usize| is_stored && wiring.textures[at].written;
        let described = Buffered {
            buffer: &images.buffer,
            stored: images.stored,
            dimension: images.dimension,
            is_loaded: bound.is_none_or(|own| own.is_loaded),
            copied_back: images.indexes.iter().map(is_copied_back).collect(),
        };
        let key = bound.map_or([index + 1, images.indexes[0]], |own| [0, own.buffer]);
        let copied = images
            .indexes
            .iter()
            .filter(|_| described.is_loaded || is_stored);
        let pictures = copied
            .map(|&at| self.picture(&wiring.textures[at], call.parts[at], &call.textures[at]));
        let on_device = Images {
            pictures: pictures.collect(),
            dimension: images.dimension,
            buffer: self.memory.image_buffer(key, &call.pack(images)),
        };
        let mut resident = storage.resident.iter();
        if let Some(own) =
            resident.find(|own| bound.is_some_and(|bound| bound.buffer == own.buffer))
            && !self.resources()[self.index(&own.texture)].is_kept
            && self
                .fills
                .iter()
                .all(|known| known.1.buffer != on_device.buffer)
        {
            self.fills
                .push(((described.clone(), own.texel), on_device.clone()));
        }
        (described, on_device)
    }

    /// One draw or dispatch, between the copies of its lowered images.
    fn call(&mut self, index: usize, call: &'a Call) -> Result<(), String> {
        let Sample { gpu, side, .. } = self.sample;
        let (wiring, program) = (&side.passes[index].0, &side.pipelines[index]);
        let (mut resources, mut described, mut buffers) = (Vec::new(), Vec::new(), Vec::new());
        for binding in &program.bindings {
            let place = (binding.group, binding.binding);
            let mut layout = program.pipeline.recipe.layout.iter();
            let ty = layout
                .find(|own| (own.group, own.binding) == place)
                .map(|own| own.ty);
            let elements = binding.slot.elements().iter().map(|slot| match (slot, ty) {
                (
                    &Slot::Texture(at) | &Slot::Image(at, _),
                    Some(
                        BindingType::Texture { view_dimension, .. }
                        | BindingType::StorageTexture { view_dimension, .. },
                    ),
                ) => {
                    let picture =
                        self.picture(&wiring.textures[at], call.parts[at], &call.textures[at]);
                    Resource::View(picture.view(view_dimension))
                }
                (Slot::Images(images), _) => {
                    let (copies, own) = self.images((index, place), images, call);
                    described.push(copies);
                    buffers.push(own.clone());
                    Resource::OnDevice(own.buffer)
                }
                (&Slot::Buffer { index, .. }, _) => {
                    let link = &wiring.buffers[index];
                    Resource::OnDevice(self.memory.buffer((link.resource, Version::Age(link.age))))
                }
                (&Slot::Block { index, .. }, _) => Resource::Buffer {
                    bytes: &call.blocks[index],
                    read_back: false,
                },
                (&Slot::Sampler(index), _) => Resource::Sampler(program.samplers[index]),
                _ => unreachable!("the layout was made for these slots"),
            });
            resources.push((place, Resource::Array(elements.collect())));
        }
        let mut bound = program
            .pipeline
            .bind(&resources, program.command(wiring, call))?;
        let parts = &call.parts[wiring.textures.len() + wiring.buffers.len()..];
        let attachments = (wiring.outputs.iter().chain(&wiring.depth))
            .zip(call.outputs.iter().chain(&call.depth));
        for (at, (link, seen)) in attachments.enumerate() {
            let is_cleared = self
                .draw_clears
                .extract_if(.., |own| *own == link.resource)
                .count()
                > 0;
            let view = self.picture(link, parts[at], seen).view(Dimension::D2);
            bound.attachments[at] = (view, is_cleared.then(|| seen.get(0, 0)));
        }
        let dispatch = |copier| {
            Ok((
                index,
                Command::Copier(Dispatch::new(gpu, copier, &buffers)?),
            ))
        };
        let [loading, storing] =
            [copier::loading(&described), copier::storing(&described)].map(|copiers| {
                copiers
                    .into_iter()
                    .map(dispatch)
                    .collect::<Result<Vec<_>, String>>()
            });
        self.commands.extend(loading?);
        self.commands.push((index, Command::Pass(Box::new(bound))));
        self.commands.extend(storing?);
        Ok(())
    }
}
