//! Whether each pass fits the target: core WebGPU's default limits, or those under `[target.limits]`.

use naga::{AddressSpace, Binding, Handle, ImageClass, Module, ShaderStage, Type, TypeInner};
use shaderport_manifest::{Error, Manifest, Pass, Scalar};

use crate::project::port::Translated;

type Measure = fn(&Module) -> u32;

const ATTACHMENT_BYTES: (&str, u32) = ("max-color-attachment-bytes-per-sample", 32);

/// Each limit's name, its default in the WebGPU specification, and how much of it a module needs.
const LIMITS: &[(&str, u32, Measure)] = &[
    ("max-bind-groups", 4, |module| {
        highest_binding(module, |binding| binding.group)
    }),
    ("max-bindings-per-bind-group", 1000, |module| {
        highest_binding(module, |binding| binding.binding)
    }),
    ("max-sampled-textures-per-shader-stage", 16, |module| {
        bound(
            module,
            |_, ty| matches!(ty, TypeInner::Image { class, .. } if !matches!(class, ImageClass::Storage { .. })),
        )
    }),
    ("max-samplers-per-shader-stage", 16, |module| {
        bound(module, |_, ty| matches!(ty, TypeInner::Sampler { .. }))
    }),
    ("max-storage-textures-per-shader-stage", 4, |module| {
        bound(module, |_, ty| {
            matches!(
                ty,
                TypeInner::Image {
                    class: ImageClass::Storage { .. },
                    ..
                }
            )
        })
    }),
    ("max-storage-buffers-per-shader-stage", 8, |module| {
        bound(module, |space, _| {
            matches!(space, AddressSpace::Storage { .. })
        })
    }),
    ("max-uniform-buffers-per-shader-stage", 12, |module| {
        bound(module, |space, _| space == AddressSpace::Uniform)
    }),
    ("max-uniform-buffer-binding-size", 65536, |module| {
        sizes(module, AddressSpace::Uniform).max().unwrap_or(0)
    }),
    ("max-compute-workgroup-storage-size", 16384, |module| {
        sizes(module, AddressSpace::WorkGroup)
            .map(|size| size.next_multiple_of(16))
            .fold(0, u32::saturating_add)
    }),
    ("max-compute-invocations-per-workgroup", 256, |module| {
        workgroup(module).into_iter().fold(1, u32::saturating_mul)
    }),
    ("max-compute-workgroup-size-x", 256, |module| {
        workgroup(module)[0]
    }),
    ("max-compute-workgroup-size-y", 256, |module| {
        workgroup(module)[1]
    }),
    ("max-compute-workgroup-size-z", 64, |module| {
        workgroup(module)[2]
    }),
    ("max-vertex-attributes", 16, |module| {
        input_locations(module, ShaderStage::Vertex)
    }),
    ("max-inter-stage-shader-variables", 16, |module| {
        input_locations(module, ShaderStage::Fragment)
    }),
    ("max-color-attachments", 8, |module| {
        let results = module
            .entry_points
            .iter()
            .filter(|entry| entry.stage == ShaderStage::Fragment);
        let results = results.filter_map(|entry| entry.function.result.as_ref());
        results
            .map(|result| locations(module, result.ty, result.binding.as_ref()))
            .max()
            .unwrap_or(0)
    }),
];

/// An error for each limit that a pass needs more of than its target has.
pub fn exceeded(manifest: &Manifest, passes: &[Translated]) -> Result<Vec<Error>, Error> {
    let known = || {
        LIMITS
            .iter()
            .map(|(name, ..)| *name)
            .chain([ATTACHMENT_BYTES.0])
    };
    if let Some(unknown) = manifest
        .target
        .limits
        .keys()
        .find(|name| known().all(|known| known != name.as_str()))
    {
        return Err(manifest
            .error(unknown.span(), format!("unknown limit `{unknown}`"))
            .suggest(unknown, known()));
    }
    let mut errors = Vec::new();
    for (pass, translated) in manifest.passes.iter().zip(passes) {
        for (limit, default, needed) in needs(manifest, pass, translated) {
            let allowed = manifest
                .target
                .limits
                .get(limit)
                .copied()
                .unwrap_or(default);
            if needed > allowed {
                let message = format!(
                    "pass `{}` needs a `{limit}` of {needed}, and the target's limit is {allowed}",
                    pass.name
                );
                let help = format!(
                    "if every device that you ship on has more, set `{limit} = {needed}` under [target.limits]"
                );
                errors.push(manifest.error(pass.name.span(), message).help(help));
            }
        }
    }
    Ok(errors)
}

/// Each limit's name and default, and how much of it the pass needs.
pub fn needs(
    manifest: &Manifest,
    pass: &Pass,
    translated: &Translated,
) -> Vec<(&'static str, u32, u32)> {
    let modules: Vec<Module> = translated
        .modules()
        .map(|module| crate::import::flow::parse(&module.wgsl))
        .collect();
    let need = |(name, default, measure): &(&'static str, u32, Measure)| {
        (
            *name,
            *default,
            modules.iter().map(measure).max().unwrap_or(0),
        )
    };
    let attachments = (
        ATTACHMENT_BYTES.0,
        ATTACHMENT_BYTES.1,
        attachment_bytes(manifest, pass, &modules),
    );
    LIMITS.iter().map(need).chain([attachments]).collect()
}

fn attachment_bytes(manifest: &Manifest, pass: &Pass, modules: &[Module]) -> u32 {
    let is_bound = |name: &str| {
        modules
            .iter()
            .flat_map(|module| module.global_variables.iter())
            .any(|(_, global)| global.binding.is_some() && global.name.as_deref() == Some(name))
    };
    let targets = pass
        .write
        .iter()
        .filter(|(name, _)| pass.fragment.is_some() && !is_bound(name));
    let formats =
        targets.filter_map(|(_, write)| Some(manifest.textures.get(&write.resource)?.format()));
    formats.fold(0, |total: u32, format| {
        let channel = format.bits() / 8;
        // The specification charges a normalised four-channel target as if it had 16 bits a channel.
        let doubled =
            format.channels() == 4 && matches!(format.scalar(), Scalar::Unorm | Scalar::Snorm);
        total.next_multiple_of(channel) + (channel << u32::from(doubled)) * format.channels() as u32
    })
}

fn highest_binding(module: &Module, number: fn(&naga::ResourceBinding) -> u32) -> u32 {
    let bindings = module
        .global_variables
        .iter()
        .filter_map(|(_, global)| global.binding.as_ref());
    bindings
        .map(|binding| number(binding).saturating_add(1))
        .max()
        .unwrap_or(0)
}

fn bound(module: &Module, is_of_kind: fn(AddressSpace, &TypeInner) -> bool) -> u32 {
    let slots = |global: &naga::GlobalVariable| match module.types[global.ty].inner {
        TypeInner::BindingArray {
            base,
            size: naga::ArraySize::Constant(length),
        } => length.get() * u32::from(is_of_kind(global.space, &module.types[base].inner)),
        ref single => is_of_kind(global.space, single).into(),
    };
    module
        .global_variables
        .iter()
        .map(|(_, global)| slots(global))
        .fold(0, u32::saturating_add)
}

fn sizes(module: &Module, space: AddressSpace) -> impl Iterator<Item = u32> {
    let globals = module
        .global_variables
        .iter()
        .filter(move |(_, global)| global.space == space);
    globals.map(|(_, global)| module.types[global.ty].inner.size(module.to_ctx()))
}

fn workgroup(module: &Module) -> [u32; 3] {
    module
        .entry_points
        .first()
        .map_or([0; 3], |entry| entry.workgroup_size)
}

fn input_locations(module: &Module, stage: ShaderStage) -> u32 {
    let inputs = module
        .entry_points
        .iter()
        .filter(|entry| entry.stage == stage)
        .flat_map(|entry| &entry.function.arguments);
    inputs
        .map(|input| locations(module, input.ty, input.binding.as_ref()))
        .max()
        .unwrap_or(0)
}

/// One past the highest location.
fn locations(module: &Module, ty: Handle<Type>, binding: Option<&Binding>) -> u32 {
    match (binding, &module.types[ty].inner) {
        (Some(Binding::Location { location, .. }), _) => location.saturating_add(1),
        (None, TypeInner::Struct { members, .. }) => members
            .iter()
            .map(|member| locations(module, member.ty, member.binding.as_ref()))
            .max()
            .unwrap_or(0),
        _ => 0,
    }
}
