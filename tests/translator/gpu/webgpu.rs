//! The translated side, on the oracle's runner. Resources are bound where the GLSL asked for them,
//! so a moved binding fails.

use bytemuck::{cast_slice, pod_collect_to_vec};
use naga::{ImageClass, StorageAccess, TypeInner};
use shaderport_manifest::{Compare, Dimension, Filter, Format, Sampling, Scalar};
use shaderport_oracle::testing::runner::{
    self, Code, Command, Gpu, Pipeline, Raster, Shaders, Texels,
};
use shaderport_webgpu::layout::{
    Access, BindingType, BufferType, LayoutEntry, SampleType, SamplerType, Visibility,
};

use super::{Job, Outputs, Resource, SAMPLES, TARGET_SIZE};

pub fn run(gpu: &Gpu, job: &Job, wgsl: &[String]) -> Result<Outputs, String> {
    let written = run_into(gpu, job, wgsl, &target(Format::Rgba32Float, 1))?;
    Ok(written
        .iter()
        .map(|texels| pod_collect_to_vec(&texels.bytes))
        .collect())
}

fn target(format: Format, samples: u32) -> Texels {
    let shape = runner::MeasuredShape {
        samples,
        ..runner::MeasuredShape::FLAT
    };
    Texels::zeroed([TARGET_SIZE; 2].into(), format, shape)
}

/// A buffer is one row of words.
fn contents(gpu: &Gpu, resource: &Resource) -> Result<Texels, String> {
    Ok(match resource {
        Resource::Uniform(words) | Resource::Storage(words) => Texels {
            bytes: cast_slice(words).to_vec(),
            ..Texels::zeroed(
                [words.len() as u32, 1].into(),
                Format::R32Uint,
                runner::MeasuredShape::FLAT,
            )
        },
        Resource::Sampled(texture) | Resource::Image(texture) => texture.texels(),
        Resource::Multisampled(fill) => run_into(
            gpu,
            fill,
            &fill.translate()?,
            &target(Format::Rgba8Unorm, SAMPLES),
        )?
        .remove(0),
    })
}

fn run_into(gpu: &Gpu, job: &Job, wgsl: &[String], target: &Texels) -> Result<Vec<Texels>, String> {
    let before = job
        .resources
        .iter()
        .map(|(_, resource)| contents(gpu, resource));
    let mut contents = before.collect::<Result<Vec<_>, _>>()?;
    let is_output = |index: usize| {
        matches!(
            job.resources[index].1,
            Resource::Storage(_) | Resource::Image(_)
        )
    };
    let (mut resources, mut outputs) = (Vec::new(), Vec::new());
    let layout = layout(job, wgsl, &contents)?;
    for &(entry, index) in &layout {
        let (texels, read_back) = (&contents[index], is_output(index));
        outputs.extend(read_back.then_some(index));
        let resource = match entry.ty {
            BindingType::Buffer { .. } => runner::Resource::Buffer {
                bytes: &texels.bytes,
                read_back,
            },
            BindingType::Sampler { .. } => runner::Resource::Sampler(sampling(texels)),
            _ => runner::Resource::Texture { texels, read_back },
        };
        resources.push(((entry.group, entry.binding), resource));
    }
    let (shaders, raster, command) = stages(job, wgsl, target);
    let layout = layout.iter().map(|(entry, _)| *entry).collect();
    let recipe = runner::Recipe {
        immediate_size: 0,
        shaders,
        layout,
        constants: Vec::new(),
        raster,
    };
    let written = Pipeline::new(gpu, recipe)
        .and_then(|pipeline| pipeline.run(runner::Work { resources, command }));
    let mut written = written
        .map_err(|cause| format!("{}\n{cause}", wgsl.join("\n")))?
        .into_iter();
    for (index, after) in outputs.into_iter().zip(written.by_ref()) {
        contents[index] = after;
    }
    let bound = contents
        .into_iter()
        .enumerate()
        .filter(|(index, _)| is_output(*index));
    Ok(bound.map(|(_, texels)| texels).chain(written).collect())
}

fn stages<'a>(job: &Job, wgsl: &[String], target: &'a Texels) -> (Shaders, Raster, Command<'a>) {
    let module = |index: usize| runner::Module {
        label: job.stages[index].0.to_string(),
        entry: "main".into(),
        code: Code::Wgsl(wgsl[index].as_str().into()),
    };
    if !job.is_draw() {
        return (
            Shaders::Compute(module(0)),
            Raster::default(),
            Command::Dispatch([1; 3]),
        );
    }
    let vertex_layout = |location| runner::VertexLayout {
        stride: 16,
        per_instance: false,
        attributes: wgpu::vertex_attr_array![location => Float32x4].into(),
    };
    let raster = Raster {
        vertex_buffers: (0..job.attributes.len() as u32)
            .map(vertex_layout)
            .collect(),
        targets: vec![runner::ColorTarget {
            location: 0,
            format: target.format,
            blend: None,
        }],
        depth: None,
        is_multisampled: target.shape.samples > 1,
    };
    let draw = runner::Draw {
        attachments: vec![target],
        size: target.size.into(),
        vertex_buffers: job
            .attributes
            .iter()
            .map(|values| cast_slice(values).to_vec())
            .collect(),
        vertices: 3,
        indices: None,
        instances: 2,
    };
    (
        Shaders::Draw {
            vertex: module(0),
            fragment: module(1),
        },
        raster,
        Command::Draw(draw),
    )
}

/// Each binding of the WGSL, with the index of the job's resource that stands there.
fn layout(
    job: &Job,
    wgsl: &[String],
    contents: &[Texels],
) -> Result<Vec<(LayoutEntry, usize)>, String> {
    let mut entries: Vec<(LayoutEntry, usize)> = Vec::new();
    for wgsl in wgsl {
        let module =
            naga::front::wgsl::parse_str(wgsl).map_err(|error| error.emit_to_string(wgsl))?;
        let globals = module.global_variables.iter();
        let globals = globals.filter_map(|(_, global)| {
            Some((global.name.as_deref()?, global.binding?.binding, global))
        });
        let globals: Vec<_> = globals.collect();
        let visibility = match module.entry_points[0].stage {
            naga::ShaderStage::Vertex => Visibility::VERTEX,
            naga::ShaderStage::Fragment => Visibility::FRAGMENT,
            _ => Visibility::COMPUTE,
        };
        for &(name, binding, global) in &globals {
            if let Some((entry, _)) = entries
                .iter_mut()
                .find(|(entry, _)| entry.binding == binding)
            {
                entry.visibility = entry.visibility | visibility;
                continue;
            }
            let split_from = globals
                .iter()
                .find(|(texture, ..)| name == format!("{texture}_sampler"));
            let declared = split_from.map_or(binding, |(_, binding, _)| *binding);
            let index = job
                .resources
                .iter()
                .position(|(binding, _)| *binding == declared);
            let index = index.ok_or(format!("{wgsl}\n`{name}` moved to binding {binding}"))?;
            let ty = binding_type(&module, global, &job.resources[index].1, &contents[index]);
            entries.push((
                LayoutEntry {
                    group: 0,
                    binding,
                    visibility,
                    ty,
                    count: None,
                },
                index,
            ));
        }
    }
    Ok(entries)
}

fn sampling(texels: &Texels) -> Sampling {
    let filter = if texels.format.scalar() == Scalar::Unorm {
        Filter::Linear
    } else {
        Filter::Nearest
    };
    Sampling {
        filter,
        mip_filter: filter,
        compare: texels.format.is_depth().then_some(Compare::Less),
        ..Sampling::default()
    }
}

/// The resource decides the type; the WGSL only its access, which the translator may narrow.
fn binding_type(
    module: &naga::Module,
    global: &naga::GlobalVariable,
    resource: &Resource,
    texels: &Texels,
) -> BindingType {
    let buffer = |ty| BindingType::Buffer {
        ty,
        min_binding_size: 0,
    };
    let sampler = |ty| BindingType::Sampler { ty };
    let (format, view_dimension): (_, Dimension) = (texels.format, texels.shape.dimension);
    let multisampled = texels.shape.samples > 1;
    let read_only = naga::AddressSpace::Storage {
        access: StorageAccess::LOAD,
    };
    match (&module.types[global.ty].inner, resource) {
        (TypeInner::Sampler { comparison: true }, _) => sampler(SamplerType::Comparison),
        (TypeInner::Sampler { .. }, _) if sampling(texels).is_linear() => {
            sampler(SamplerType::Filtering)
        }
        (TypeInner::Sampler { .. }, _) => sampler(SamplerType::NonFiltering),
        (
            &TypeInner::Image {
                class: ImageClass::Storage { access, .. },
                ..
            },
            Resource::Image(_),
        ) => {
            let access = match access {
                StorageAccess::LOAD => Access::ReadOnly,
                StorageAccess::STORE => Access::WriteOnly,
                _ if access.contains(StorageAccess::ATOMIC) => Access::Atomic,
                _ => Access::ReadWrite,
            };
            BindingType::StorageTexture {
                access,
                format,
                view_dimension,
            }
        }
        (_, Resource::Uniform(_)) => buffer(BufferType::Uniform),
        (_, Resource::Storage(_)) if global.space == read_only => {
            buffer(BufferType::ReadOnlyStorage)
        }
        (_, Resource::Storage(_)) => buffer(BufferType::Storage),
        _ => {
            let sample_type = match format.scalar() {
                _ if format.is_depth() => SampleType::Depth,
                Scalar::Uint => SampleType::Uint,
                Scalar::Sint => SampleType::Sint,
                Scalar::Unorm if !multisampled => SampleType::Float,
                _ => SampleType::UnfilterableFloat,
            };
            BindingType::Texture {
                sample_type,
                view_dimension,
                multisampled,
            }
        }
    }
}
