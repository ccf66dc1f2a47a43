//! One stage as a problem: what each binding and each target of either side stands for.

use std::rc::Rc;

use shaderport_ir::code::types::Type;
use shaderport_ir::code::{Binding, Modelled, Slot as Location};
use shaderport_ir::proof::{Bound, Conversion, Memory, PORT, Problem, Side, UPSTREAM};
use shaderport_ir::symbolic::Buffered;
use shaderport_manifest::Sampling;
use shaderport_plan::interface::{BufferedImages, Slot};
use shaderport_plan::resources::{Contents, Resource};
use shaderport_plan::wiring::{Link, Part, Wiring};

use super::assumptions::Stated;
use super::conventions::{MOTION_PREMISE, Unknowns, conversion, encodes_motion};
use super::stages::Stage;
use super::{Pass, domain};
use crate::backend::call::Call;
use crate::backend::program::{sampler, slot};

/// What a memory is.
#[derive(Clone, PartialEq)]
pub(super) enum Key {
    /// Part of a resource, so many frames ago, and whether the pass writes it.
    Resource(usize, Part, u32, bool),
    /// Upstream's, by its index.
    Block(usize),
    /// One that only the port has, by its block and its offsets.
    Field(usize, Vec<usize>),
    /// The port's buffer for images, by the first of them.
    Images(usize),
}

impl Key {
    pub fn of(link: &Link) -> Self {
        Self::Resource(link.resource, link.part.clone(), link.age, link.written)
    }
}

pub(super) struct Table<'a> {
    pub pass: Pass<'a>,
    /// Parallel to each other.
    pub keys: Vec<Key>,
    pub memories: Vec<Memory>,
    samplings: Vec<Sampling>,
    premises: Vec<String>,
}

/// With the premises that its conventions bring, and what is stated of its uniforms. With `calls` it can be searched.
pub(super) fn problem<'a>(
    pass: Pass<'a>,
    stage: &'a Stage,
    calls: Option<&'a [Call; 2]>,
) -> Modelled<(Problem<'a>, Vec<String>, Vec<Stated>)> {
    let mut table = Table {
        pass,
        keys: Vec::new(),
        memories: Vec::new(),
        samplings: Vec::new(),
        premises: Vec::new(),
    };
    let mut side = |side: usize| {
        let shader = &stage.shaders[side];
        let bound = shader
            .bindings
            .iter()
            .map(|binding| table.bound(side, binding));
        Ok::<_, String>(Side {
            shader,
            bound: bound.collect::<Modelled<_>>()?,
        })
    };
    let sides = [side(UPSTREAM)?, side(PORT)?];
    table.add_copies()?;
    let samplers = table.samplings.iter().map(|&state| Some(sampler(state)));
    let mut problem = Problem::new(sides, Vec::new(), samplers.collect());
    problem
        .fixed_inputs
        .extend(stage.fixed_inputs.iter().copied());
    if stage.index == 0 {
        table.add_targets(&mut problem)?;
    }
    problem.domain.is_full_screen = stage.is_full_screen;
    problem.memories = table.memories.clone();
    let premises = std::mem::take(&mut table.premises);
    let stated = table.stated();
    if let Some(calls) = calls {
        domain::restrict(&mut problem, table, calls);
    }
    Ok((problem, premises, stated))
}

impl<'a> Table<'a> {
    pub fn wiring(&self, side: usize) -> &'a Wiring {
        &self.pass.sides[side].passes[self.pass.index].0
    }

    pub fn position(&self, key: &Key) -> Option<usize> {
        self.keys.iter().position(|known| known == key)
    }

    pub fn memory(&mut self, key: Key, name: &str, ty: &Type) -> usize {
        self.position(&key).unwrap_or_else(|| {
            self.keys.push(key);
            self.memories.push(Memory::new(name, ty));
            self.keys.len() - 1
        })
    }

    fn bound(&mut self, side: usize, binding: &Binding) -> Modelled<Bound> {
        let (wiring, program) = &self.pass.sides[side].passes[self.pass.index];
        let Some(slot) = slot(program, binding) else {
            return Ok(Bound::Nothing);
        };
        Ok(match *slot {
            Slot::Texture(index) | Slot::Image(index, _) => {
                Bound::Memory(self.texture(side, &wiring.textures[index], binding)?)
            }
            Slot::Buffer { index, .. } => Bound::Memory(self.memory(
                Key::of(&wiring.buffers[index]),
                &binding.name,
                &binding.ty,
            )),
            Slot::Block { index, .. } if side == PORT => self.port_block(index),
            Slot::Block { index, .. } => {
                Bound::Memory(self.memory(Key::Block(index), &binding.name, &binding.ty))
            }
            Slot::Images(ref images) => Bound::Memory(self.image_buffer(images, binding)),
            Slot::Sampler(index) => {
                let state = program.samplers[index];
                let known = self.samplings.iter().position(|known| *known == state);
                self.samplings.extend(known.is_none().then_some(state));
                Bound::Sampler(known.unwrap_or(self.samplings.len() - 1))
            }
            Slot::Array(_) => Bound::Nothing,
        })
    }

    /// From upstream's convention for a resource to the port's for `ours`, or for a read the reverse.
    fn conversion(
        &mut self,
        ours: usize,
        memory: usize,
        previous: Option<bool>,
    ) -> Modelled<Option<Conversion>> {
        let ours = &self.pass.sides[PORT].resources[ours];
        let theirs = &self.pass.sides[UPSTREAM].resources[ours.counterpart];
        let is_previous = previous == Some(true);
        let fact = if is_previous {
            "previous_exposure"
        } else {
            "exposure"
        };
        let is_exposed = ours.convention.exposure != theirs.convention.exposure;
        let unknowns = Unknowns {
            memory,
            exposure: is_exposed.then(|| self.word_of(fact)).flatten(),
            is_previous,
        };
        let ends = match previous {
            Some(_) => [&ours.convention, &theirs.convention],
            None => [&theirs.convention, &ours.convention],
        };
        let found = conversion(ends, ours.role, unknowns)
            .map_err(|what| format!("the proof does not cover {what}, as `{}` has", ours.name))?;
        let is_encoded = found.is_some() && encodes_motion(ends[1], ours.role);
        self.premises
            .extend(is_encoded.then(|| MOTION_PREMISE.into()));
        // Another format rounds in another way.
        let rounds = || Conversion {
            apply: Rc::new(|_, texel| texel),
            is_affine: true,
        };
        Ok(found.or((ours.format != theirs.format).then(rounds)))
    }

    /// By channel. One that a hand port leaves out has no bound.
    fn tolerances(&self, link: &Link) -> [f64; 4] {
        let (port, manifest) = (self.pass.sides[PORT], &self.pass.job.manifest);
        let name = &port.resources[link.resource].name;
        let stated = manifest.textures.get(name).and_then(|it| it.tolerance);
        let by_hand = manifest.hand_written.textures.get(name);
        let by_hand = by_hand.filter(|_| port.is_hand_written());
        let ignored = by_hand.map_or([false; 4], |own| own.ignored());
        ignored.map(|is_ignored| match is_ignored {
            true => f64::INFINITY,
            false => stated.unwrap_or(0.0),
        })
    }

    fn texture(&mut self, side: usize, link: &Link, binding: &Binding) -> Modelled<usize> {
        let (port, known) = (self.pass.sides[PORT], self.keys.len());
        let resource @ Resource { name, .. } = &port.resources[link.resource];
        let memory = self.memory(Key::of(link), name, &binding.ty);
        if memory < known {
            return Ok(memory);
        }
        let by_hand = self.pass.job.manifest.hand_written.inputs.get(name);
        if by_hand.is_some_and(|input| input.dilated) && port.is_hand_written() {
            return Err(format!(
                "the proof does not cover `{name}`, which is dilated for upstream"
            ));
        }
        let mut ours = self.wiring(PORT).textures.iter();
        let ours = ours
            .find(|own| Key::of(own) == Key::of(link))
            .unwrap_or(link);
        let read = if side == UPSTREAM {
            self.conversion(link.resource, memory, Some(link.age > 0))?
        } else {
            None
        };
        let tolerances = self.tolerances(link);
        let own = &mut self.memories[memory];
        own.tolerances = tolerances;
        // A host's own texture may have levels that the manifest does not speak of.
        let is_the_hosts = resource.contents == Contents::Host && resource.role.is_none();
        let levels = resource.shape.levels.as_ref();
        own.has_one_level |=
            link.part.level.is_some() || levels.map_or(!is_the_hosts, |levels| levels.text == "1");
        own.format = Some(ours.format);
        own.stored = Some(ours.stored).filter(|&stored| stored != ours.format);
        own.read = read;
        Ok(memory)
    }

    fn image_buffer(&mut self, images: &BufferedImages, binding: &Binding) -> usize {
        let buffer = self.memory(Key::Images(images.indexes[0]), &binding.name, &binding.ty);
        for &index in &images.indexes {
            let link = &self.wiring(PORT).textures[index];
            let image = self.memory(Key::of(link), &binding.name, &Type::Handle(None));
            self.memories[buffer].images.push(image);
            self.memories[image].stored = Some(images.stored);
            self.memories[image].buffered = Some(Buffered::new(
                [image, buffer],
                &images.buffer,
                images.stored,
                images.dimension,
            ));
        }
        buffer
    }

    /// The port's links that take what upstream writes through `theirs`.
    fn receivers(&self, theirs: &Link, ours: &'a [Link]) -> Vec<(usize, &'a Link)> {
        let resources = &self.pass.sides[PORT].resources;
        let takes = |own: &Link| {
            own.written
                && resources[own.resource].counterpart == theirs.resource
                && own.part == theirs.part
        };
        ours.iter().enumerate().filter(|it| takes(it.1)).collect()
    }

    /// Upstream's stores go to each of the port's images that stands for theirs, in that one's convention.
    fn add_copies(&mut self) -> Modelled<()> {
        let textures = self.wiring(UPSTREAM).textures.iter();
        for theirs in textures.filter(|link| link.written) {
            let Some(from) = self.position(&Key::of(theirs)) else {
                continue;
            };
            let receivers = self.receivers(theirs, &self.wiring(PORT).textures);
            let mut copies: Vec<(usize, _)> = Vec::new();
            for (_, ours) in receivers {
                if let Some(to) = self.position(&Key::of(ours))
                    && copies.iter().all(|copy| copy.0 != to)
                {
                    copies.push((to, self.conversion(ours.resource, to, None)?));
                }
            }
            if !matches!(copies[..], [(to, None)] if to == from) {
                self.memories[from].copies = copies;
            }
        }
        Ok(())
    }

    /// The same for a draw's outputs. Channels that no target keeps are left out.
    fn add_targets(&mut self, problem: &mut Problem<'_>) -> Modelled<()> {
        let [theirs, ours] = [UPSTREAM, PORT].map(|side| self.wiring(side));
        for (output, link) in theirs.interface.outputs.iter().zip(&theirs.outputs) {
            let (slot, mut copies) = (Location::Location(output.location), Vec::new());
            for (index, own) in self.receivers(link, &ours.outputs) {
                let size = self.memory(Key::of(own), "", &Type::Handle(None));
                let conversion = self.conversion(own.resource, size, None)?;
                if conversion.is_some() && link.blend.is_some() {
                    return Err(
                        "the proof does not cover blending in another convention than upstream's"
                            .into(),
                    );
                }
                let location = ours.interface.outputs[index].location;
                copies.push((Location::Location(location), conversion));
            }
            let tolerances = self.tolerances(link);
            let least = tolerances.into_iter().fold(f64::INFINITY, f64::min);
            problem.domain.tolerances.insert(slot, least);
            let is_kept =
                |channel: u32| link.blend.is_some() || (channel as usize) < link.format.channels();
            for channel in 0..4 {
                if !is_kept(channel) || tolerances[channel as usize].is_infinite() {
                    problem.ignored.push((slot, channel));
                }
            }
            if link.blend.is_none() {
                problem.domain.targets.insert(slot, link.format);
            }
            if !matches!(copies[..], [(to, None)] if to == slot) && !copies.is_empty() {
                problem.copies.insert(slot, copies);
            }
        }
        let outputs = &theirs.interface.outputs;
        for wire in &problem.sides[UPSTREAM].shader.outputs {
            if let Location::Location(location) = wire.slot
                && outputs.iter().all(|output| output.location != location)
            {
                problem.ignored.push((wire.slot, wire.component));
            }
        }
        Ok(())
    }
}
