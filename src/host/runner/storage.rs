//! What the plan's storage asks of a runner: textures that share memory, and buffers that hold an image for good.

use shaderport_plan::resources::Resource;
use shaderport_plan::storage::{BoundBuffer, ResidentBuffer};
use shaderport_webgpu::copier::{self, FILL_WORKGROUPS};

use super::Generator;
use super::code::Statement::{Do, Let, LetMut};
use super::code::{
    Code, Statement, array, construct, encoder, gpu, name, optional, passes, resources, string,
};
use super::images::buffered;
use super::resources::Version;
use crate::host::Binding;

impl<'a> Generator<'a> {
    pub(super) fn is_only_in_buffers(&self, resource: &str) -> bool {
        let storage = &self.description.plan.storage;
        storage.only_in_buffers.iter().any(|own| own == resource)
    }

    /// The textures that use the memory of this one.
    pub(super) fn guests_of<'n>(&'n self, owner: &'n str) -> impl Iterator<Item = &'n str> {
        let shared = self.description.plan.storage.shared.iter();
        (shared.filter(move |own| own.owner == owner)).map(|own| own.texture.as_str())
    }

    /// The field of each texture with no memory of its own, and that of its owner.
    fn shared_fields(&self) -> Vec<[String; 2]> {
        let field = |texture, version| self.resource_fields.elements(texture, version)[0].clone();
        let shared = self.description.plan.storage.shared.iter();
        Vec::from_iter(shared.map(|own| {
            let owner = field(&own.owner, Version::of(own.frames_ago));
            [field(&own.texture, Version::Current), owner]
        }))
    }

    /// A host may ask for the result before the first frame.
    pub(super) fn share_from_the_start(&mut self) {
        for [guest, owner] in self.shared_fields() {
            let constructor = &mut self.resources.constructor;
            for statement in constructor.iter_mut() {
                if let Let(field, made) = statement.clone()
                    && field == guest
                {
                    *statement = LetMut(field, made);
                }
            }
            constructor.push(Do(name(&guest).method("share", [name(&owner).borrowed()])));
        }
    }

    /// Follows the swaps, after which a history is in another texture.
    pub(super) fn share_memory(&self) -> Vec<Statement> {
        let share = |fields: [String; 2]| {
            let [guest, owner] = fields.map(|field| resources().field(&field));
            Do(guest.method("share", [owner.borrowed()]))
        };
        self.shared_fields().into_iter().map(share).collect()
    }

    /// The first pass that has the buffer, and its binding there.
    fn first_binding(&self, resident: &ResidentBuffer) -> (&'a BoundBuffer, &'a Binding) {
        let description = self.description;
        let mut all = description.plan.storage.bindings.iter();
        let bound = (all.find(|own| own.buffer == resident.buffer)).expect("a pass has it");
        let mut bindings = description.passes[bound.pass].bindings.iter();
        let binding = bindings.find(|own| (own.group, own.binding) == bound.binding);
        (bound, binding.expect("it is planned"))
    }

    /// Gives each resident buffer its size and its header, which only the first frame changes.
    pub(super) fn fit_resident_buffers(&mut self) -> Vec<Statement> {
        let resident = self.description.plan.storage.resident.iter();
        let fits = resident.map(|own| {
            let (bound, binding) = self.first_binding(own);
            let texture = (self.resource_fields.each(&own.texture, Version::Current)).remove(0);
            let extents = own.levels.iter().map(|&level| {
                texture.method(
                    "extent",
                    [Some(f64::from(level).into()), None].map(optional),
                )
            });
            let arguments = [gpu(), array(extents)];
            Do(self
                .image_buffer(bound, binding)
                .method("fit_extents", arguments))
        });
        fits.collect()
    }

    /// Fills the resident buffers of the textures that are `wanted`, with pipelines that have this label.
    pub(super) fn fill(&mut self, label: &str, wanted: fn(&Resource) -> bool) -> Vec<Statement> {
        let (mut described, mut buffers) = (Vec::new(), Vec::<Code>::new());
        for own in &self.description.plan.storage.resident {
            if wanted(self.planned(&own.texture)) {
                let (bound, binding) = self.first_binding(own);
                described.push((buffered(bound, binding), own.texel));
                buffers.push(self.image_buffer(bound, binding).method("all", []));
            }
        }
        let fills = copier::filling(&described).into_iter().map(|copier| {
            let layouts = self.labelled_bindings(label, 1, copier.bindings.iter().map(|own| own.0));
            let constant = self.add_shader(label, copier.wgsl.clone(), false);
            let stage = self.stage_of(&copier.wgsl, [constant.clone(), constant], &[]);
            let made = construct("ComputePass", "new", [gpu(), string(label), layouts, stage]);
            let pipeline = passes().field(&self.passes.add(label, "ComputePass", made));
            let bound = array(
                copier
                    .bindings
                    .iter()
                    .map(|own| buffers[own.1.buffer].clone()),
            );
            let workgroups = array([FILL_WORKGROUPS, 1, 1].map(|count| f64::from(count).into()));
            Do(pipeline.method("dispatch", [gpu(), encoder(), bound.borrowed(), workgroups]))
        });
        fills.collect()
    }
}
