//! One side's textures and buffers on the device, laid out as the plan's storage says.

use std::collections::HashMap;

use shaderport_manifest::Format;
use shaderport_plan::Plan;
use shaderport_plan::interface::Slot;
use shaderport_plan::resources::{Resource, ResourceKind};
use shaderport_plan::wiring::Link;
use shaderport_webgpu::layout::Access;
use wgpu::{BufferUsages, TextureUsages};

use crate::backend::gpu::Gpu;
use crate::backend::gpu::runner::{self, upload_buffer, upload_texture};
use crate::backend::side::{FrameRecord, Side};
use crate::scene::encode::shape::Subresource;
use crate::scene::encode::texels::Texels;

/// Which of the textures or buffers that stand for a resource.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Version {
    /// So many frames ago.
    Age(u32),
    /// What it starts as, where no command can clear it.
    Cleared,
}

/// A resource, by its index in the plan.
pub(super) type Place = (usize, Version);

const BUFFER_USAGE: BufferUsages = BufferUsages::STORAGE
    .union(BufferUsages::COPY_SRC)
    .union(BufferUsages::COPY_DST);

pub(super) struct Memory<'a> {
    gpu: &'a Gpu,
    side: &'a Side<'a>,
    plan: &'a Plan,
    /// The frame whose contents everything starts with.
    record: &'a FrameRecord,
    /// Where a swap or an exchange has put a resource, if not in its own place.
    moved: HashMap<Place, Place>,
    /// By place, element and format.
    textures: HashMap<(Place, u32, Format), wgpu::Texture>,
    buffers: HashMap<Place, wgpu::Buffer>,
    /// By the storage's number, and by size, since a pass may repeat over levels.
    image_buffers: HashMap<([usize; 2], usize), wgpu::Buffer>,
}

impl<'a> Memory<'a> {
    pub fn new(gpu: &'a Gpu, side: &'a Side<'a>, plan: &'a Plan, record: &'a FrameRecord) -> Self {
        Self {
            gpu,
            side,
            plan,
            record,
            moved: HashMap::new(),
            textures: HashMap::new(),
            buffers: HashMap::new(),
            image_buffers: HashMap::new(),
        }
    }

    /// Each gets what the other holds.
    pub fn swap(&mut self, a: Place, b: Place) {
        let [first, second] = [a, b].map(|own| *self.moved.get(&own).unwrap_or(&own));
        self.moved.extend([(a, second), (b, first)]);
    }

    /// The place whose memory a resource has, before any swap.
    fn owner(&self, place @ (resource, version): Place) -> Place {
        let shared = self
            .plan
            .storage
            .sharing(&self.side.resources[resource].name);
        let owner = shared
            .filter(|_| version == Version::Age(0))
            .and_then(|own| {
                Some((
                    self.side.resources.index(&own.owner)?,
                    Version::Age(own.frames_ago),
                ))
            });
        owner.unwrap_or(place)
    }

    fn resolve(&self, place: Place) -> Place {
        let owner = self.owner(place);
        *self.moved.get(&owner).unwrap_or(&owner)
    }

    pub fn contents(&self, (resource, version): Place) -> &'a Texels {
        match version {
            Version::Age(age @ 1..) => self.record.earlier.get(resource, age),
            _ => &self.record.start[resource],
        }
    }

    /// What a host creates it as. An input has the format that it is given in.
    pub fn format(&self, resource: usize) -> Format {
        match &self.side.resources[resource] {
            own if own.kind == ResourceKind::Input && own.stored == own.format => {
                self.record.start[resource].format
            }
            own => own.stored,
        }
    }

    pub fn can_draw_into(&self, resource: usize) -> bool {
        let (own, features) = (&self.side.resources[resource], self.gpu.device.features());
        let allowed = runner::format(own.stored).guaranteed_format_features(features);
        let is_flat = own.shape.dimension != shaderport_webgpu::Dimension::D1;
        is_flat
            && allowed
                .allowed_usages
                .contains(TextureUsages::RENDER_ATTACHMENT)
    }

    /// What every pass needs of the textures that may come to be this one.
    fn usage(&self, resource: usize) -> TextureUsages {
        let (resources, manifest) = (&self.side.resources, self.side.manifest);
        let owner = |resource| self.owner((resource, Version::Age(0))).0;
        let is_exchanged = |index: usize| {
            (manifest.swapped().flatten()).any(|name| *name == resources[index].name)
        };
        let may_be_it = |link: &Link| {
            owner(link.resource) == owner(resource)
                || (is_exchanged(link.resource)
                    && is_exchanged(resource)
                    && link.stored == self.format(resource))
        };
        let mut usage = TextureUsages::TEXTURE_BINDING;
        for (wiring, program) in self.side.passes.iter() {
            for slot in program.slots() {
                let is_it = |&index: &usize| may_be_it(&wiring.textures[index]);
                usage |= match slot {
                    Slot::Image(index, Access::Atomic) if is_it(index) => {
                        TextureUsages::STORAGE_BINDING | TextureUsages::STORAGE_ATOMIC
                    }
                    Slot::Image(index, _) if is_it(index) => TextureUsages::STORAGE_BINDING,
                    Slot::Images(images) if images.indexes.iter().any(is_it) => {
                        TextureUsages::STORAGE_BINDING
                    }
                    _ => TextureUsages::empty(),
                };
            }
            if wiring.outputs.iter().chain(&wiring.depth).any(may_be_it) {
                usage |= TextureUsages::RENDER_ATTACHMENT;
            }
        }
        if resources[resource].kind == ResourceKind::Texture && self.can_draw_into(resource) {
            usage |= TextureUsages::RENDER_ATTACHMENT;
        }
        match resources[resource].shape.samples {
            1 => usage | TextureUsages::COPY_DST,
            _ => usage,
        }
    }

    pub fn texture(&mut self, place: Place, element: u32, format: Format) -> wgpu::Texture {
        let place = self.resolve(place);
        if let Some(known) = self.textures.get(&(place, element, format)) {
            return known.clone();
        }
        let (whole, usage) = (self.contents(place), self.usage(place.0));
        let cut = whole.cut(Subresource {
            element,
            ..Subresource::default()
        });
        let texture = upload_texture(
            self.gpu,
            &cut.as_ref().unwrap_or(whole).in_format(format),
            usage,
        );
        self.textures
            .insert((place, element, format), texture.clone());
        texture
    }

    pub fn buffer(&mut self, place: Place) -> wgpu::Buffer {
        let place = self.resolve(place);
        let bytes = &self.contents(place).bytes;
        let upload = || upload_buffer(self.gpu, bytes, BUFFER_USAGE);
        self.buffers.entry(place).or_insert_with(upload).clone()
    }

    /// The buffer of lowered images that has this key, which starts with `bytes`.
    pub fn image_buffer(&mut self, key: [usize; 2], bytes: &[u8]) -> wgpu::Buffer {
        let upload = || upload_buffer(self.gpu, bytes, BUFFER_USAGE);
        (self
            .image_buffers
            .entry((key, bytes.len()))
            .or_insert_with(upload))
        .clone()
    }

    /// The bytes of all that the side allocates, with no padding. The host's own inputs are not among them.
    pub fn bytes(&self) -> u64 {
        let of_resource = |(index, own): (usize, &Resource)| {
            let texels = &self.record.start[index];
            let each = texels.bytes.len() / texels.format.bytes() * own.stored.bytes();
            let is_own = !own.contents.is_from_host() && self.plan.storage.has_memory(&own.name);
            let place = (index, Version::Cleared);
            let has_cleared =
                self.buffers.contains_key(&place) || self.textures.keys().any(|key| key.0 == place);
            let versions = u32::from(is_own) + own.history + u32::from(has_cleared);
            each as u64 * u64::from(versions)
        };
        let resources = self.side.resources.iter().enumerate();
        let planned = resources.filter(|&(index, _)| self.side.is_port() || self.is_linked(index));
        let image_buffers = self.image_buffers.values().map(wgpu::Buffer::size);
        planned.map(of_resource).chain(image_buffers).sum()
    }

    /// Whether any pass has it. Upstream has no use for a texture that a rewrite adds.
    pub fn is_linked(&self, resource: usize) -> bool {
        let mut links = self
            .side
            .passes
            .iter()
            .flat_map(|(wiring, _)| wiring.links());
        links.any(|link| link.resource == resource)
    }
}
