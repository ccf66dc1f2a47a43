//! What one side's shaders bind and read in a pass, in terms that both sides share.

use naga::{
    AddressSpace, Binding, ImageClass, ImageDimension, Module, ScalarKind, StorageAccess, TypeInner,
};
use shaderport_translate::{Reflection, ResourceKind, Stage};

use super::entries::EntryPoint;
use crate::import::draft::sizes::Sizes;
use crate::import::flow::{self, Flow};
use crate::import::interface::UniformField;
use crate::import::reach::Reach;
use crate::project::port::Translated;

/// Only items of one class can be the same thing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ItemClass {
    Texture(ScalarKind, ImageDimension),
    WrittenImage(ScalarKind, ImageDimension),
    Buffer,
    Sampler,
    /// By how many numbers it holds.
    Field(usize),
    Output,
    Attribute,
}

impl ItemClass {
    pub fn is_resource(self) -> bool {
        matches!(
            self,
            Self::Texture(..) | Self::WrittenImage(..) | Self::Buffer
        )
    }
}

#[derive(Clone)]
pub struct InterfaceItem {
    /// As the manifest spells it: upstream's GLSL name, or the hand port's own.
    pub name: String,
    /// Its name in the flow.
    pub key: String,
    pub class: ItemClass,
    pub field: Option<UniformField>,
    pub location: Option<u32>,
    /// The earlier pass that has it, where the port merges that into this one.
    pub merged_from: Option<String>,
}

impl InterfaceItem {
    /// As `names` has it.
    pub fn manifest_key(&self) -> String {
        match self
            .merged_from
            .as_ref()
            .filter(|_| self.class.is_resource())
        {
            Some(pass) => format!("{pass}.{}", self.name),
            None => self.name.clone(),
        }
    }
}

pub struct PassInterface {
    pub stage: Stage,
    pub items: Vec<InterfaceItem>,
    /// Of the fragment or compute shader.
    pub flow: Flow,
    pub sizes: Sizes,
}

impl PassInterface {
    pub fn of_upstream(pass: &Translated) -> Self {
        let main = flow::parse(&pass.shader);
        let mut items = renamed(items(&main), &pass.shader.reflection);
        if let Some(vertex) = &pass.vertex {
            items.extend(renamed(
                self::items(&flow::parse(vertex)),
                &vertex.reflection,
            ));
        }
        Self::new(pass.stage, &main, items)
    }

    pub fn of_hand(entry: &EntryPoint, vertex: Option<&EntryPoint>) -> Self {
        let stages = [entry].into_iter().chain(vertex);
        Self::new(
            entry.stage,
            &entry.module,
            stages.flat_map(|entry| items(&entry.module)).collect(),
        )
    }

    /// As a shader of `stage` would have them: a fragment's outputs are a compute shader's images.
    pub fn in_stage(mut self, stage: Stage) -> Self {
        for item in self.items.iter_mut().filter(|_| stage != self.stage) {
            match item.class {
                ItemClass::WrittenImage(..) => item.class = ItemClass::Output,
                ItemClass::Output => {
                    item.class = ItemClass::WrittenImage(ScalarKind::Float, ImageDimension::D2)
                }
                _ => {}
            }
        }
        self
    }

    fn new(stage: Stage, main: &Module, mut items: Vec<InterfaceItem>) -> Self {
        let mut seen = Vec::new();
        items.retain(|item| {
            let id = (item.name.clone(), item.class);
            let is_new = !seen.contains(&id);
            seen.push(id);
            is_new
        });
        let flow = Flow::of(main).unwrap_or_default();
        let sizes = Sizes::of_shader(items.iter().filter_map(|item| item.field.as_ref()), &flow);
        Self {
            stage,
            items,
            flow,
            sizes,
        }
    }
}

/// With the GLSL's names, and without the samplers that were split from its textures.
fn renamed(mut items: Vec<InterfaceItem>, reflection: &Reflection) -> Vec<InterfaceItem> {
    let resources = &reflection.resources;
    let members = resources.iter().flat_map(|resource| match &resource.kind {
        ResourceKind::Buffer { members, .. } => &members[..],
        _ => &[],
    });
    for item in &mut items {
        let glsl = match item.class {
            ItemClass::Field(_) => (members.clone().find(|member| member.name == item.key))
                .map(|member| &member.glsl_name),
            ItemClass::Output => (reflection
                .outputs
                .iter()
                .find(|output| Some(output.location) == item.location))
            .map(|output| &output.glsl_name),
            ItemClass::Attribute => (reflection
                .inputs
                .iter()
                .find(|input| Some(input.location) == item.location))
            .map(|input| &input.glsl_name),
            _ => (resources.iter().find(|resource| resource.name == item.key))
                .map(|resource| &resource.glsl_name),
        };
        item.name = glsl.unwrap_or(&item.name).clone();
    }
    let is_split = |item: &InterfaceItem| {
        resources
            .iter()
            .filter(|resource| resource.glsl_name == item.name)
            .count()
            > 1
    };
    items.retain(|item| item.class != ItemClass::Sampler || !is_split(item));
    items
}

fn items(module: &Module) -> Vec<InterfaceItem> {
    let reach = Reach::of(module);
    let item = |name: &str, class| InterfaceItem {
        name: name.to_owned(),
        key: name.to_owned(),
        class,
        field: None,
        location: None,
        merged_from: None,
    };
    let field = |block: &str, name: &str, ty| {
        let field = UniformField::of(module, block, name, ty);
        InterfaceItem {
            field: Some(field.clone()),
            ..item(name, ItemClass::Field(field.numbers))
        }
    };
    let mut items = Vec::new();
    for (_, global) in module.global_variables.iter() {
        let Some(name) = global
            .name
            .as_ref()
            .filter(|name| reach.globals.contains(*name))
        else {
            continue;
        };
        match (global.space, &module.types[global.ty].inner) {
            (AddressSpace::Uniform, TypeInner::Struct { members, .. }) => {
                let named = members
                    .iter()
                    .filter_map(|member| Some((member.name.as_ref()?, member.ty)));
                let read = named.filter(|(member, _)| reach.fields.contains(*member));
                items.extend(read.map(|(member, ty)| field(name, member, ty)));
            }
            (AddressSpace::Uniform, _) => items.push(field(name, name, global.ty)),
            (AddressSpace::Storage { .. }, _) => items.push(item(name, ItemClass::Buffer)),
            (_, TypeInner::Sampler { .. }) => items.push(item(name, ItemClass::Sampler)),
            (_, &TypeInner::Image { dim, class, .. }) => {
                items.push(item(name, image_class(dim, class)))
            }
            _ => {}
        }
    }
    let entry = &module.entry_points[0];
    let function = &entry.function;
    let (class, wires) = match entry.stage {
        naga::ShaderStage::Vertex => (
            ItemClass::Attribute,
            Vec::from_iter(
                function
                    .arguments
                    .iter()
                    .map(|own| (&own.name, &own.binding, own.ty)),
            ),
        ),
        _ => (
            ItemClass::Output,
            Vec::from_iter(
                function
                    .result
                    .iter()
                    .map(|own| (&None, &own.binding, own.ty)),
            ),
        ),
    };
    let parts = wires
        .into_iter()
        .flat_map(|(name, binding, ty)| match &module.types[ty].inner {
            TypeInner::Struct { members, .. } => members
                .iter()
                .map(|own| (&own.name, &own.binding))
                .collect(),
            _ => vec![(name, binding)],
        });
    for part in parts {
        if let (Some(name), Some(Binding::Location { location, .. })) = part {
            items.push(InterfaceItem {
                location: Some(*location),
                ..item(name, class)
            });
        }
    }
    items
}

fn image_class(dimension: ImageDimension, class: ImageClass) -> ItemClass {
    match class {
        ImageClass::Storage { format, access } => {
            let kind = naga::Scalar::from(format).kind;
            match access == StorageAccess::LOAD {
                true => ItemClass::Texture(kind, dimension),
                false => ItemClass::WrittenImage(kind, dimension),
            }
        }
        ImageClass::Sampled { kind, .. } => ItemClass::Texture(kind, dimension),
        _ => ItemClass::Texture(ScalarKind::Float, dimension),
    }
}
