//! The ways to give two bare shaders the same resources, loose uniforms, inputs and outputs.

use rustc_hash::FxHashMap;
use shaderport_ir::code::op::Kind;
use shaderport_ir::code::types::{Member, Type};
use shaderport_ir::code::{Binding, Shader, Slot, Wire};
use shaderport_ir::proof::{Bound, Memory, Moved, Problem, Side};
use shaderport_ir::symbolic::Buffered;
use shaderport_manifest::Premise;
use shaderport_webgpu::Format;
use shaderport_webgpu::image::{COPY_ROW_ALIGNMENT, ImageBuffer};

use super::matching::{Item, MOST_WAYS, Matching, matchings};
use crate::job::names::letters;
use crate::upstream::{CompiledFile, LOOSE_BLOCK};

/// The id of the samplers that are part of a combined one upstream, where no name tells them apart.
const OWN_SAMPLER: usize = 0;
/// Past every location that upstream can have.
pub(super) const SPARE_LOCATIONS: u32 = 128;

/// One way.
pub(super) struct Pairing {
    /// With its inputs and outputs at upstream's locations.
    port: Shader,
    bound: [Vec<Bound>; 2],
    memories: Vec<Memory>,
    /// Where the host must put things, if not where upstream has them.
    pub premises: Vec<String>,
    /// Something that the port uses, and that stands for nothing of upstream's.
    pub unpaired: Option<String>,
    /// Upstream's name and the port's.
    pub names: Vec<[String; 2]>,
    pub input_premises: Vec<(Slot, Premise)>,
}

impl Pairing {
    pub fn problem<'a>(&'a self, upstream: &'a Shader) -> Problem<'a> {
        let side = |shader, side: usize| Side {
            shader,
            bound: self.bound[side].clone(),
        };
        let samplers = vec![None; upstream.bindings.len() + 1];
        let mut problem = Problem::new(
            [side(upstream, 0), side(&self.port, 1)],
            self.memories.clone(),
            samplers,
        );
        problem.premises.extend(self.input_premises.iter().copied());
        problem
    }
}

/// Things of one sort on both sides, and the ways to pair them.
struct Sort<T> {
    /// What each item stands for.
    things: [Vec<T>; 2],
    items: [Vec<Item>; 2],
    ways: Vec<Matching>,
}

impl<T> Sort<T> {
    fn new(sides: [Vec<(T, Item)>; 2]) -> Self {
        let [theirs, ours]: [(Vec<T>, Vec<Item>); 2] = sides.map(|side| side.into_iter().unzip());
        Self {
            ways: matchings(&theirs.1, &ours.1),
            things: [theirs.0, ours.0],
            items: [theirs.1, ours.1],
        }
    }

    /// Each of the port's things with upstream's, by the way numbered `way`. Notes what a reader could not take for granted.
    fn paired(&self, way: usize, pairing: &mut Pairing) -> Vec<(&T, Option<&T>)> {
        for (ours, twin) in self.items[1].iter().zip(&self.ways[way]) {
            let Some(theirs) = twin.map(|twin| &self.items[0][twin]) else {
                continue;
            };
            let is_only_wire =
                ours.ty.starts_with("wire") && self.items.iter().all(|all| all.len() == 1);
            let is_plain = match theirs.place {
                Some(_) => theirs.place == ours.place,
                None => theirs.is_called(ours) || is_only_wire,
            };
            let place = match (ours.place, ours.ty.starts_with("wire")) {
                (Some([location, _]), true) => format!(" at location {location}"),
                (Some([group, binding]), false) if group != Binding::PUSH_CONSTANTS => {
                    format!(" at group {group}, binding {binding}")
                }
                _ => String::new(),
            };
            let name = |item: &Item| {
                item.names
                    .iter()
                    .find(|name| !name.is_empty())
                    .cloned()
                    .unwrap_or_default()
            };
            let premise = format!(
                "the port's `{}`{place} is upstream's `{}`",
                name(ours),
                name(theirs)
            );
            pairing.names.push([name(theirs), name(ours)]);
            pairing.premises.extend((!is_plain).then_some(premise));
        }
        let twins = self.ways[way]
            .iter()
            .map(|twin| twin.map(|twin| &self.things[0][twin]));
        self.things[1].iter().zip(twins).collect()
    }
}

fn type_of(binding: &Binding) -> String {
    match binding.ty {
        Type::Handle(Some(texture)) => format!("{:?}", (texture.dimension, texture.kind)),
        Type::Handle(None) => "sampler".into(),
        _ => "buffer".into(),
    }
}

/// A binding that is no struct is its own one member.
fn members(binding: &Binding) -> Vec<Member> {
    match &binding.ty {
        Type::Struct(members) => members.to_vec(),
        ty => vec![Member {
            name: binding.name.clone(),
            offset: 0,
            ty: ty.clone(),
        }],
    }
}

/// Or a scalar.
fn is_vector(member: &Member) -> bool {
    !matches!(
        member.ty,
        Type::Sequence { stride: 16.., .. } | Type::Struct(_)
    )
}

fn member_item(member: &Member) -> Item {
    Item {
        names: vec![member.name.clone()],
        place: None,
        // A port pads the elements of an array, so only the first scalar tells.
        ty: match is_vector(member) {
            true => format!("{} {}", member.ty.kind().is_float(), member.ty.width()),
            false => format!("{} rows", member.ty.kind().is_float()),
        },
        is_used: true,
    }
}

/// Where each word of the port's member `ours` lies in upstream's `theirs`.
fn moved_words(theirs: &Member, ours: &Member, memory: usize) -> Vec<(u32, Moved)> {
    let [mut from, to] = [theirs, ours].map(|member| member.ty.scalars());
    if from.len() != to.len() && !is_vector(ours) {
        from.clone_from(&to);
    }
    let is_rigid = from.iter().map(|it| it.1).eq(to.iter().map(|it| it.1));
    let moved = |((their_kind, from), (our_kind, to)): ((Kind, u32), (Kind, u32))| {
        let kinds = [their_kind, our_kind];
        let moved = Moved {
            memory,
            offset: theirs.offset + from,
            is_rigid,
            kinds: (their_kind.is_float() != our_kind.is_float()).then_some(kinds),
        };
        (ours.offset + to, moved)
    };
    from.into_iter().zip(to).map(moved).collect()
}

/// Moves each of the port's locations to upstream's, or with none out of the way.
pub(super) fn renumber(wires: &mut [Wire], moves: &[(u32, Option<u32>)]) {
    for wire in wires {
        if let Some((own, twin)) = moves.iter().find(|it| wire.slot == Slot::Location(it.0)) {
            wire.slot = Slot::Location(twin.unwrap_or(SPARE_LOCATIONS + own));
        }
    }
}

/// The locations of one side's inputs or outputs. `named` may know more of one.
pub(super) fn wire_items(wires: &[Wire], named: impl Fn(u32, &mut Item)) -> Vec<(u32, Item)> {
    let mut locations_of = FxHashMap::<&String, u32>::default();
    let locations = wires.chunk_by(|a, b| a.slot == b.slot).filter_map(|wires| {
        let Slot::Location(location) = wires[0].slot else {
            return None;
        };
        // A matrix or an array has a location for each column or element.
        let part = locations_of
            .entry(&wires[0].name)
            .and_modify(|count| *count += 1)
            .or_insert(0);
        let mut item = Item {
            names: vec![wires[0].name.clone(), format!("{}_{part}", wires[0].name)],
            place: Some([location, 0]),
            ty: format!("wire {}", wires[0].kind.is_float()),
            is_used: true,
        };
        named(location, &mut item);
        Some((location, item))
    });
    locations.collect()
}

fn stands_for(buffer: &Binding, image: &Binding) -> bool {
    let is_namesake = image.name.split('[').next() == Some(buffer.name.trim_end_matches('_'));
    is_namesake && buffer.is_storage && image.ty.texture().is_some()
}

/// The images that a buffer of the port's holds, each at its place there: the one of its name or
/// the elements of that array, and if there is room those of the same type that the port has no name for.
fn held_images(
    upstream: &Shader,
    port: &Shader,
    buffer: &Binding,
    room: usize,
) -> Vec<(usize, usize)> {
    let all = upstream.bindings.iter().enumerate();
    let element = |image: &Binding| {
        image
            .name
            .split(['[', ']'])
            .nth(1)
            .and_then(|at| at.parse().ok())
    };
    let namesakes = all.clone().filter(|it| stands_for(buffer, it.1));
    let mut held = Vec::from_iter(namesakes.map(|(index, it)| (element(it).unwrap_or(0), index)));
    if let [(0, first)] = held[..] {
        let is_unnamed = |image: &Binding| {
            image.ty.texture() == upstream.bindings[first].ty.texture()
                && port.bindings.iter().all(|own| own.name != image.name)
        };
        let unnamed = all.skip(first + 1).filter(|it| is_unnamed(it.1));
        held.extend((1..room).zip(unnamed.map(|it| it.0)));
    }
    held
}

/// Takes a storage buffer of the port's for the images that it holds, laid out as the manual says.
fn lower(pairing: &mut Pairing, upstream: &Shader, buffer: &Binding, own: usize) -> bool {
    let count = match members(buffer).first().map(|header| &header.ty) {
        Some(Type::Sequence {
            count, stride: 16, ..
        }) => *count as usize,
        _ => 1,
    };
    let images = held_images(upstream, &pairing.port, buffer, count);
    if images.is_empty() {
        return false;
    }
    let (layout, holder) = (
        ImageBuffer::new(vec![String::new(); count], COPY_ROW_ALIGNMENT),
        pairing.memories.len(),
    );
    // A place in the buffer that upstream does not use holds no image of its own.
    let mut memory = Memory {
        images: vec![holder; count],
        ..Memory::new(&buffer.name, &buffer.ty)
    };
    for &(place, index) in &images {
        let texture = upstream.bindings[index].ty.texture();
        let (Some(place), Some((texture, format))) = (
            memory.images.get_mut(place),
            texture.and_then(|texture| Some((texture, texture.format?))),
        ) else {
            return false;
        };
        *place = index;
        pairing.memories[index].stored = Some(format.in_core());
        pairing.memories[index].buffered = Some(Buffered::new(
            [index, holder],
            &layout,
            format.in_core(),
            texture.dimension,
        ));
    }
    pairing.memories.push(memory);
    pairing.bound[1][own] = Bound::Memory(holder);
    let names = images
        .iter()
        .map(|it| format!("`{}`", upstream.bindings[it.1].name));
    let premise = format!(
        "the host lays {} out in the buffer `{}`",
        Vec::from_iter(names).join(", "),
        buffer.name
    );
    pairing.premises.push(premise);
    true
}

fn is_sampler(binding: &Binding) -> bool {
    matches!(binding.ty, Type::Handle(None))
}

/// The [`letters`] of a sampler of the port's.
fn own_name(sampler: &Binding) -> String {
    letters(sampler.parameter().unwrap_or(&sampler.name))
}

/// A function's parameters go by their order alone, as its callers do.
fn names(binding: &Binding) -> Vec<String> {
    match binding.parameter() {
        Some(order) => vec![order.to_owned()],
        None => vec![binding.name.clone(), binding.type_name.clone()],
    }
}

/// A loose uniform, with the index of the binding that holds it.
type Uniform = (usize, Member);

fn uniform_items(index: usize, block: &Binding) -> Vec<(Uniform, Item)> {
    let item = |member: Member| ((index, member.clone()), member_item(&member));
    members(block).into_iter().map(item).collect()
}

/// The two shaders, and the GLSL declarations behind upstream's bindings.
struct Shaders<'a> {
    file: &'a CompiledFile,
    upstream: &'a Shader,
    port: &'a Shader,
    /// The binding that holds upstream's loose uniforms.
    loose: Option<usize>,
}

impl Shaders<'_> {
    fn declared_name(&self, binding: &Binding) -> &str {
        &self.file.declared[binding.binding as usize].name
    }

    /// Upstream's bindings that come from the same declaration as `of`.
    fn siblings(&self, of: &Binding) -> Vec<&Binding> {
        let all = self.upstream.bindings.iter();
        all.filter(|it| self.declared_name(it) == self.declared_name(of))
            .collect()
    }

    /// The index of upstream's first binding of the same resource. Slang has one for each type that it reads a raw buffer as.
    fn first_view(&self, of: &Binding) -> usize {
        let mut all = self.upstream.bindings.iter();
        all.position(|it| it.binding == of.binding)
            .unwrap_or_default()
    }

    /// Whether it is the sampler of a `sampler2D` or the like.
    fn is_combined(&self, binding: &Binding) -> bool {
        is_sampler(binding) && !self.siblings(binding).into_iter().all(is_sampler)
    }

    /// The id of each combined sampler that one of the port's is named after, by the [`letters`] of
    /// that name. A port with only one such may use it for every texture, so then there is none.
    fn named_samplers(&self) -> FxHashMap<String, usize> {
        let ours = self.port.bindings.iter().filter(|it| is_sampler(it));
        let ours = Vec::from_iter(ours.map(own_name));
        let combined = (1..)
            .zip(&self.upstream.bindings)
            .filter(|it| self.is_combined(it.1));
        let mut named = FxHashMap::from_iter(combined.map(|(id, it)| (self.sampler_name(it), id)));
        named.retain(|name, _| ours.contains(name));
        if named.len() == 1 {
            named.clear();
        }
        named
    }

    fn sampler_name(&self, combined: &Binding) -> String {
        letters(combined.parameter().unwrap_or(self.declared_name(combined))) + "sampler"
    }

    fn their_resources(&self) -> Vec<(usize, Item)> {
        let item = |binding: &Binding| {
            let declared = &self.file.declared[binding.binding as usize];
            let is_first = self.siblings(binding)[0].binding == binding.binding;
            let number = declared.binding.filter(|_| is_first);
            Item {
                names: names(binding),
                place: number.map(|number| [declared.set, number]),
                ty: type_of(binding),
                is_used: true,
            }
        };
        let all = self.upstream.bindings.iter().enumerate();
        let own = all.filter(|&(index, it)| {
            Some(index) != self.loose && !self.is_combined(it) && index == self.first_view(it)
        });
        own.map(|(index, binding)| (index, item(binding))).collect()
    }

    fn our_resource(&self, binding: &Binding) -> Item {
        let element = format!("{}[{}]", binding.name, binding.element);
        let holds_images = (self.upstream.bindings.iter()).any(|image| stands_for(binding, image));
        Item {
            names: [names(binding), vec![element]].concat(),
            place: Some([binding.group, binding.binding]),
            ty: if holds_images {
                "images".into()
            } else {
                type_of(binding)
            },
            is_used: binding.is_used,
        }
    }

    /// A uniform block of the port's holds loose uniforms if it has the name of one, or if it stands for no block.
    fn resources_and_uniforms(&self) -> (Sort<usize>, Sort<Uniform>) {
        let their_uniforms = (self.loose).map_or(Vec::new(), |loose| {
            uniform_items(loose, &self.upstream.bindings[loose])
        });
        let (theirs, mut ours, mut our_uniforms) = (self.their_resources(), Vec::new(), Vec::new());
        for (index, binding) in self.port.bindings.iter().enumerate() {
            let (item, uniforms) = (self.our_resource(binding), uniform_items(index, binding));
            let has_namesake = (uniforms.iter())
                .any(|own| their_uniforms.iter().any(|other| other.1.is_called(&own.1)));
            let has_twin = theirs.iter().any(|(_, other)| {
                other.ty == item.ty && (other.is_called(&item) || other.place == item.place)
            });
            let may_be_loose = self.loose.is_some() && item.ty == "buffer" && !binding.is_storage;
            match may_be_loose && (has_namesake || !has_twin) {
                true => our_uniforms.extend(uniforms),
                false => ours.push((index, item)),
            }
        }
        // WGSL has no `bool` in a uniform, and hosts widen vectors and send whole numbers as floats.
        for ((_, member), item) in &mut our_uniforms {
            let is_twin = |((_, other), own): &&(Uniform, Item)| {
                let is_plain = |it: &Member| is_vector(it) && it.ty.kind() != Kind::Half;
                own.is_called(item) && is_plain(other) && is_plain(member)
            };
            if let Some((_, twin)) = their_uniforms.iter().find(is_twin) {
                item.ty.clone_from(&twin.ty);
            }
        }
        (
            Sort::new([theirs, ours]),
            Sort::new([their_uniforms, our_uniforms]),
        )
    }

    /// The locations of the inputs, and those of the outputs.
    fn locations(&self) -> [Sort<u32>; 2] {
        let wires = [
            (&self.upstream.inputs, &self.port.inputs, &self.file.inputs),
            (
                &self.upstream.outputs,
                &self.port.outputs,
                &self.file.outputs,
            ),
        ];
        wires.map(|(theirs, ours, varyings)| {
            let theirs = wire_items(theirs, |location, item| {
                if let Some((varying, is_placed)) =
                    varyings.iter().find(|it| it.0.location == location)
                {
                    item.names.splice(0..0, varying.names.iter().cloned());
                    item.place.take_if(|_| !is_placed);
                }
            });
            Sort::new([theirs, wire_items(ours, |_, _| {})])
        })
    }

    /// With each of the port's resources bound as upstream's in `way`.
    fn with_resources(&self, resources: &Sort<usize>, way: usize) -> Pairing {
        let (upstream, port, named) = (self.upstream, self.port, self.named_samplers());
        let sampler = |name: String| Bound::Sampler(*named.get(&name).unwrap_or(&OWN_SAMPLER));
        let bound = |index: usize| match &upstream.bindings[index] {
            binding if self.is_combined(binding) => sampler(self.sampler_name(binding)),
            binding if is_sampler(binding) => Bound::Sampler(index + 1),
            binding => Bound::Memory(self.first_view(binding)),
        };
        let memory = |binding: &Binding| Memory::new(&binding.name, &binding.ty);
        let mut pairing = Pairing {
            port: port.clone(),
            bound: [
                (0..upstream.bindings.len()).map(bound).collect(),
                vec![Bound::Nothing; port.bindings.len()],
            ],
            memories: upstream.bindings.iter().map(memory).collect(),
            premises: Vec::new(),
            unpaired: None,
            names: Vec::new(),
            input_premises: Vec::new(),
        };
        for (&own, twin) in resources.paired(way, &mut pairing) {
            let binding = &port.bindings[own];
            match twin {
                Some(&twin) => {
                    pairing.bound[1][own] = bound(twin);
                    let memory = &mut pairing.memories[twin];
                    let widened = memory
                        .format
                        .map(Format::in_core)
                        .filter(|&core| Some(core) != memory.format);
                    let format = binding.ty.texture().and_then(|it| it.format);
                    memory.stored = format.filter(|_| format == widened);
                }
                None if is_sampler(binding) => pairing.bound[1][own] = sampler(own_name(binding)),
                None if lower(&mut pairing, upstream, binding, own) => {}
                // A compiler may have dropped upstream's with dead code, so the port's may hold anything.
                None if binding.is_used => {
                    pairing.unpaired = Some(binding.name.clone());
                    pairing.bound[1][own] = Bound::Memory(pairing.memories.len());
                    pairing.memories.push(memory(binding));
                }
                None => {}
            }
        }
        pairing
    }
}

impl Pairing {
    fn move_uniforms(&mut self, uniforms: &Sort<Uniform>, way: usize) {
        let mut blocks = FxHashMap::<usize, FxHashMap<u32, Moved>>::default();
        for ((own, member), twin) in uniforms.paired(way, self) {
            let words = twin.map(|(loose, twin)| moved_words(twin, member, *loose));
            blocks
                .entry(*own)
                .or_default()
                .extend(words.unwrap_or_default());
        }
        for (own, words) in blocks {
            self.bound[1][own] = Bound::Words(words);
        }
    }

    /// Each of the port's locations with upstream's.
    fn moves(&mut self, locations: &Sort<u32>, way: usize) -> Vec<(u32, Option<u32>)> {
        let pairs = locations.paired(way, self).into_iter();
        pairs.map(|(own, twin)| (*own, twin.copied())).collect()
    }
}

/// The likeliest comes first.
pub(super) fn pairings(file: &CompiledFile, upstream: &Shader, port: &Shader) -> Vec<Pairing> {
    let loose = (upstream.bindings.iter()).position(|it| it.type_name == LOOSE_BLOCK);
    let shaders = Shaders {
        file,
        upstream,
        port,
        loose,
    };
    let (resources, uniforms) = shaders.resources_and_uniforms();
    let [inputs, outputs] = shaders.locations();
    let counts = [&resources.ways, &uniforms.ways, &inputs.ways, &outputs.ways].map(Vec::len);
    let pairing = |number: usize| {
        let way = |sort: usize| number / counts[..sort].iter().product::<usize>() % counts[sort];
        let mut pairing = shaders.with_resources(&resources, way(0));
        pairing.move_uniforms(&uniforms, way(1));
        let moves = [
            pairing.moves(&inputs, way(2)),
            pairing.moves(&outputs, way(3)),
        ];
        renumber(&mut pairing.port.inputs, &moves[0]);
        renumber(&mut pairing.port.outputs, &moves[1]);
        pairing
    };
    let total = counts.iter().product::<usize>().min(MOST_WAYS);
    (0..total).map(pairing).collect()
}
