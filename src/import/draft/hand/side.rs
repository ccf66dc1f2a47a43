//! What one side's shaders bind and read in a pass, in terms that both sides share.

use naga::{
    AddressSpace, Binding, ImageClass, ImageDimension, Module, ScalarKind, StorageAccess, TypeInner,
};
use shaderport_translate::{Reflection, ResourceKind, Stage};

use super::entries::Entry;
use crate::import::draft::sizes::Sizes;
use crate::import::flow::{self, Flow};
use crate::import::interface::Field;
use crate::import::reach::Reach;
use crate::project::port::Translated;

/// Only items of one class can be the same thing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Texture(ScalarKind, ImageDimension),
    WrittenImage(ScalarKind, ImageDimension),
    Buffer,
    Sampler,
    /// By how many numbers it holds.
    Field(usize),
    Output,
}

impl Class {
    pub fn is_resource(self) -> bool {
        matches!(
            self,
            Self::Texture(..) | Self::WrittenImage(..) | Self::Buffer
        )
    }
}

pub struct Item {
    /// As the manifest spells it: upstream's GLSL name, or the hand port's own.
    pub name: String,
    /// Its name in the flow.
    pub key: String,
    pub class: Class,
    pub field: Option<Field>,
    pub location: Option<u32>,
}

pub struct Side {
    pub stage: Stage,
    pub items: Vec<Item>,
    /// Of the fragment or compute shader.
    pub flow: Flow,
    pub sizes: Sizes,
}

impl Side {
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

    pub fn of_hand(entry: &Entry, vertex: Option<&Entry>) -> Self {
        let stages = [entry].into_iter().chain(vertex);
        Self::new(
            entry.stage,
            &entry.module,
            stages.flat_map(|entry| items(&entry.module)).collect(),
        )
    }

    fn new(stage: Stage, main: &Module, mut items: Vec<Item>) -> Self {
        let mut seen = Vec::new();
        items.retain(|item| {
            let id = (item.name.clone(), item.class);
            let is_new = !seen.contains(&id);
            seen.push(id);
            is_new
        });
        let flow = Flow::of(main);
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
fn renamed(mut items: Vec<Item>, reflection: &Reflection) -> Vec<Item> {
    let resources = &reflection.resources;
    let members = resources.iter().flat_map(|resource| match &resource.kind {
        ResourceKind::Buffer { members, .. } => &members[..],
        _ => &[],
    });
    for item in &mut items {
        let glsl = match item.class {
            Class::Field(_) => (members.clone().find(|member| member.name == item.key))
                .map(|member| &member.glsl_name),
            Class::Output => (reflection
                .outputs
                .iter()
                .find(|output| Some(output.location) == item.location))
            .map(|output| &output.glsl_name),
            _ => (resources.iter().find(|resource| resource.name == item.key))
                .map(|resource| &resource.glsl_name),
        };
        item.name = glsl.unwrap_or(&item.name).clone();
    }
    let is_split = |item: &Item| {
        resources
            .iter()
            .filter(|resource| resource.glsl_name == item.name)
            .count()
            > 1
    };
    items.retain(|item| item.class != Class::Sampler || !is_split(item));
    items
}

fn items(module: &Module) -> Vec<Item> {
    let reach = Reach::of(module);
    let item = |name: &str, class| Item {
        name: name.to_owned(),
        key: name.to_owned(),
        class,
        field: None,
        location: None,
    };
    let field = |block: &str, name: &str, ty| {
        let field = Field::of(module, block, name, ty);
        Item {
            field: Some(field.clone()),
            ..item(name, Class::Field(field.numbers))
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
            (AddressSpace::Storage { .. }, _) => items.push(item(name, Class::Buffer)),
            (_, TypeInner::Sampler { .. }) => items.push(item(name, Class::Sampler)),
            (_, &TypeInner::Image { dim, class, .. }) => {
                items.push(item(name, image_class(dim, class)))
            }
            _ => {}
        }
    }
    let entry = &module.entry_points[0];
    if let Some(result) = entry
        .function
        .result
        .as_ref()
        .filter(|_| entry.stage == naga::ShaderStage::Fragment)
        && let TypeInner::Struct { members, .. } = &module.types[result.ty].inner
    {
        for member in members {
            if let (Some(name), Some(Binding::Location { location, .. })) =
                (&member.name, &member.binding)
            {
                items.push(Item {
                    location: Some(*location),
                    ..item(name, Class::Output)
                });
            }
        }
    }
    items
}

fn image_class(dimension: ImageDimension, class: ImageClass) -> Class {
    match class {
        ImageClass::Storage { format, access } => {
            let kind = naga::Scalar::from(format).kind;
            match access == StorageAccess::LOAD {
                true => Class::Texture(kind, dimension),
                false => Class::WrittenImage(kind, dimension),
            }
        }
        ImageClass::Sampled { kind, .. } => Class::Texture(kind, dimension),
        _ => Class::Texture(ScalarKind::Float, dimension),
    }
}
