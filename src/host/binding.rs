//! A pass's bind-group layout, in the words of WebGPU's `GPUBindGroupLayoutEntry`.

use std::collections::BTreeMap;

use naga::{ImageClass, ImageDimension, ScalarKind, TypeInner};
use serde::Serialize;
use shaderport_manifest::{Filter, Frame};
use shaderport_translate::{Member, Resource, ResourceKind};

use super::{Declared, Fetches};
use crate::import::interface::Interface;

#[derive(Serialize)]
pub struct Binding {
    pub group: u32,
    pub binding: u32,
    /// What the GLSL asks for, which differs only where two collide.
    pub declared_binding: Option<u32>,
    /// In the GLSL. A sampler that was split off has its texture's.
    pub name: String,
    pub wgsl_name: String,
    #[serde(rename = "type")]
    pub ty: String,
    pub visibility: Vec<String>,
    /// The length of an array of bindings.
    pub count: Option<u32>,
    pub layout: Layout,
    /// The manifest's input, texture or buffer that is bound here.
    pub resource: Option<String>,
    pub previous_frame: bool,
    pub fetches: Option<Fetches>,
    pub fields: Vec<Field>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Layout {
    Buffer {
        #[serde(rename = "type")]
        ty: &'static str,
        min_binding_size: u32,
    },
    Texture {
        sample_type: &'static str,
        view_dimension: &'static str,
        multisampled: bool,
    },
    StorageTexture {
        access: &'static str,
        format: String,
        view_dimension: &'static str,
    },
    Sampler {
        #[serde(rename = "type")]
        ty: &'static str,
    },
}

#[derive(Serialize)]
pub struct Field {
    pub name: String,
    pub wgsl_name: String,
    #[serde(rename = "type")]
    pub ty: String,
    pub offset: u32,
    pub size: u32,
    /// Whether the port's live code reads it. Absent for a storage buffer.
    pub read: Option<bool>,
    pub read_by_upstream: Option<bool>,
}

pub fn all(
    stages: &[Interface],
    upstream: Option<&[Interface]>,
    declared: Declared,
) -> Vec<Binding> {
    let mut uses = BTreeMap::<(u32, u32), Vec<(&Interface, &Resource)>>::new();
    for stage in stages {
        for resource in &stage.reflection.resources {
            uses.entry((resource.group, resource.binding))
                .or_default()
                .push((stage, resource));
        }
    }
    uses.values()
        .map(|uses| describe(uses, stages, upstream, declared))
        .collect()
}

/// `uses` is one binding as each stage that has it sees it.
fn describe(
    uses: &[(&Interface, &Resource)],
    stages: &[Interface],
    upstream: Option<&[Interface]>,
    declared: Declared,
) -> Binding {
    let demands = |(_, resource): &&(&Interface, &Resource)| {
        matches!(
            resource.kind,
            ResourceKind::Texture {
                filterable: true,
                ..
            } | ResourceKind::Sampler {
                filtering: true,
                ..
            } | ResourceKind::Buffer { written: true, .. }
        )
    };
    let (interface, resource) = *uses.iter().find(demands).unwrap_or(&uses[0]);
    let wired = Wired::of(declared, &resource.glsl_name);
    let namesakes = interface
        .reflection
        .resources
        .iter()
        .filter(|other| other.glsl_name == resource.glsl_name);
    // Only the manifest knows how a combined sampler filters. A separate one may go with any texture.
    let may_filter = namesakes.count() < 2 || wired.as_ref().is_none_or(|wired| wired.linear);
    let is_read = |stages: &[Interface], member: &Member| {
        stages
            .iter()
            .any(|stage| stage.flow.uniforms_read.contains(member.name.as_str()))
    };
    // Each stage declares only the members that it has.
    let members = uses.iter().flat_map(|(_, resource)| match &resource.kind {
        ResourceKind::Buffer { members, .. } => members.as_slice(),
        _ => &[],
    });
    let members: BTreeMap<_, _> = members
        .map(|member| ((member.offset, &member.name), member))
        .collect();
    let sizes = uses.iter().filter_map(|(_, resource)| match resource.kind {
        ResourceKind::Buffer { size, .. } => Some(size),
        _ => None,
    });
    let mut layout = layout(interface, resource, may_filter);
    if let Layout::Buffer {
        min_binding_size, ..
    } = &mut layout
    {
        *min_binding_size = sizes.fold(0, u32::max);
    }
    let fields = match &resource.kind {
        ResourceKind::Buffer { storage, .. } => members
            .values()
            .map(|member| Field {
                name: member.glsl_name.clone(),
                wgsl_name: member.name.clone(),
                ty: member.ty.clone(),
                offset: member.offset,
                size: member.size,
                read: (!storage).then(|| is_read(stages, member)),
                read_by_upstream: upstream
                    .filter(|_| !storage)
                    .map(|upstream| is_read(upstream, member)),
            })
            .collect(),
        _ => Vec::new(),
    };
    let is_fetched = matches!(
        resource.kind,
        ResourceKind::Texture { .. } | ResourceKind::Image { read: true, .. }
    );
    Binding {
        group: resource.group,
        binding: resource.binding,
        declared_binding: resource.declared_binding,
        name: resource.glsl_name.clone(),
        wgsl_name: resource.name.clone(),
        ty: resource.ty.clone(),
        visibility: uses
            .iter()
            .map(|(stage, _)| stage.reflection.stage.to_string())
            .collect(),
        count: interface.type_of(resource).1,
        layout,
        previous_frame: wired.as_ref().is_some_and(|wired| wired.previous_frame),
        resource: wired.map(|wired| wired.resource),
        fetches: is_fetched
            .then(|| Fetches::of(stages, upstream, |texture| texture == resource.name)),
        fields,
    }
}

struct Wired {
    resource: String,
    previous_frame: bool,
    linear: bool,
}

impl Wired {
    fn of(declared: Declared, name: &str) -> Option<Self> {
        let (manifest, pass) = declared?;
        let read = pass.read.get(name);
        let written = || pass.write.get(name).map(|write| &write.resource);
        let resource = read
            .map(|read| &read.resource)
            .or_else(written)
            .or_else(|| Some(manifest.inputs.get_key_value(name)?.0))?;
        let own_filter = || {
            manifest.inputs.get(resource).map_or_else(
                || manifest.textures.get(resource)?.filter,
                |input| input.filter,
            )
        };
        Some(Self {
            resource: resource.to_string(),
            previous_frame: read.is_some_and(|read| read.frame == Some(Frame::Previous)),
            linear: read.and_then(|read| read.filter).or_else(own_filter) == Some(Filter::Linear),
        })
    }
}

fn layout(interface: &Interface, resource: &Resource, may_filter: bool) -> Layout {
    let view_dimension = match interface.inner(resource) {
        TypeInner::Image {
            dim: ImageDimension::D1,
            ..
        } => "1d",
        TypeInner::Image {
            dim: ImageDimension::D3,
            ..
        } => "3d",
        TypeInner::Image {
            dim: ImageDimension::Cube,
            arrayed: true,
            ..
        } => "cube-array",
        TypeInner::Image {
            dim: ImageDimension::Cube,
            ..
        } => "cube",
        TypeInner::Image { arrayed: true, .. } => "2d-array",
        _ => "2d",
    };
    match &resource.kind {
        ResourceKind::Buffer {
            storage: false,
            size,
            ..
        } => Layout::Buffer {
            ty: "uniform",
            min_binding_size: *size,
        },
        ResourceKind::Buffer { written, size, .. } => Layout::Buffer {
            ty: if *written {
                "storage"
            } else {
                "read-only-storage"
            },
            min_binding_size: *size,
        },
        ResourceKind::Sampler {
            comparison: true, ..
        } => Layout::Sampler { ty: "comparison" },
        ResourceKind::Sampler { filtering, .. } => Layout::Sampler {
            ty: if *filtering && may_filter {
                "filtering"
            } else {
                "non-filtering"
            },
        },
        ResourceKind::Image { format, .. } => {
            let access = match interface.image_class(resource) {
                Some(ImageClass::Storage { access, .. })
                    if access.contains(naga::StorageAccess::ATOMIC) =>
                {
                    "atomic"
                }
                Some(ImageClass::Storage {
                    access: naga::StorageAccess::LOAD,
                    ..
                }) => "read-only",
                Some(ImageClass::Storage {
                    access: naga::StorageAccess::STORE,
                    ..
                }) => "write-only",
                _ => "read-write",
            };
            Layout::StorageTexture {
                access,
                format: format.clone(),
                view_dimension,
            }
        }
        kind => {
            let class = interface.image_class(resource);
            let sample_type = match class {
                Some(ImageClass::Depth { .. }) => "depth",
                Some(ImageClass::Sampled {
                    kind: ScalarKind::Uint,
                    ..
                }) => "uint",
                Some(ImageClass::Sampled {
                    kind: ScalarKind::Sint,
                    ..
                }) => "sint",
                _ if may_filter
                    && matches!(
                        kind,
                        ResourceKind::Texture {
                            filterable: true,
                            ..
                        }
                    ) =>
                {
                    "float"
                }
                _ => "unfilterable-float",
            };
            let multisampled = matches!(
                class,
                Some(ImageClass::Depth { multi: true } | ImageClass::Sampled { multi: true, .. })
            );
            Layout::Texture {
                sample_type,
                view_dimension,
                multisampled,
            }
        }
    }
}
