//! Reads a [`Reflection`] off a lowered tree.

use super::*;
use crate::tree::*;
use crate::wgsl::{interpolation, type_name};
use itertools::Itertools;

pub(crate) fn of(module: &Module) -> Reflection {
    let main = module.entry.map(|id| &module[id]);
    let overridden = |id: VarId| match module[id].class {
        Class::Override(Some(number)) => Some((module[id].name.to_string(), number)),
        _ => None,
    };
    let globals = module.global_ids().into_iter();
    let params = main.iter().flat_map(|main| &main.params);
    let renames = (module.renames.iter()).map(|(old, new)| (old.to_string(), new.to_string()));
    Reflection {
        stage: module.stage,
        entry_point: main.map(|main| main.name.to_string()),
        functions: Vec::from_iter(module.exports.iter().map(|&id| functions::of(module, id))),
        library_inputs: module.library_inputs.clone(),
        setup: module.library_setup.map(|id| module[id].name.to_string()),
        resources: Vec::from_iter(
            globals
                .clone()
                .filter_map(|id| resource(module, &module[id])),
        ),
        inputs: Vec::from_iter(params.flat_map(|&id| attributes(module, &module[id].ty))),
        outputs: main.map_or(Vec::new(), |main| attributes(module, &main.result)),
        workgroup_size: (module.stage == Stage::Compute && !module.is_library)
            .then(|| module.default_workgroup_size()),
        overrides: globals.filter_map(overridden).collect(),
        features: module.features_used.iter().copied().sorted().collect(),
        renames: renames.sorted().dedup().collect(),
    }
}

/// The GLSL name behind a WGSL name.
pub(super) fn glsl_name(module: &Module, name: &str) -> String {
    let rename = module.renames.iter().find(|(_, new)| new == name);
    rename.map_or(name, |(old, _)| old).to_owned()
}

fn attributes(module: &Module, ty: &Type) -> Vec<Attribute> {
    let Type::Struct(id) = *ty else {
        return Vec::new();
    };
    let attribute = |field: &Field| {
        let varying = field.varying.filter(|varying| varying.builtin.is_none())?;
        Some(Attribute {
            glsl_name: glsl_name(module, &field.name),
            name: field.name.to_string(),
            location: varying.location?,
            ty: type_name(module, &field.ty),
            interpolation: interpolation(&varying).trim_end().to_owned(),
            floats: field
                .ty
                .width()
                .filter(|_| field.ty.scalar() == Some(Scalar::Float)),
        })
    };
    module[id].fields.iter().filter_map(attribute).collect()
}

fn resource(module: &Module, variable: &Variable) -> Option<Resource> {
    let mut owner = &variable.split_from.map_or(variable, |id| &module[id]).name;
    let kind = match (variable.class, variable.ty.innermost()) {
        (Class::Block(space, _), Type::Struct(id)) => {
            let block = &module[*id];
            let storage = matches!(space, Space::Storage { .. });
            let is_sibling =
                |other: &Variable| other.ty == variable.ty && other.name != variable.name;
            let is_element = storage && !module.globals_where(is_sibling).is_empty();
            let fields = block.declared_fields.as_ref().unwrap_or(&block.fields);
            if variable.lowered.is_none() && !is_element && block.bare.is_none() {
                owner = &block.name;
            }
            let member = |field: &Field| Member {
                glsl_name: glsl_name(module, &field.name),
                name: field.name.to_string(),
                glsl_type: field
                    .declared
                    .as_ref()
                    .unwrap_or(&field.ty)
                    .spelling(module),
                ty: type_name(module, &field.ty),
                offset: field.offset.unwrap_or(0),
                size: field.bytes,
                placement: field.placement.as_deref().cloned(),
            };
            ResourceKind::Buffer {
                storage,
                holds_uniforms: variable.was_uniform || !storage,
                written: space == Space::Storage { written: true },
                size: block.block_size.unwrap_or(0),
                members: fields.iter().map(member).collect(),
            }
        }
        (Class::Handle, ty @ Type::Texture(TextureType { storage, .. })) if ty.is_image() => {
            ResourceKind::Image {
                format: Format::from_name(storage.format?)?,
                read: storage.read || storage.atomic,
                written: storage.written || storage.atomic,
            }
        }
        (Class::Handle, Type::Texture(_)) => ResourceKind::Texture {
            filterable: variable.filtered,
        },
        (Class::Handle, Type::Sampler { comparison }) => ResourceKind::Sampler {
            comparison: *comparison,
            filtering: variable.filtered,
        },
        _ => return None,
    };
    Some(Resource {
        glsl_name: glsl_name(module, owner),
        name: variable.name.to_string(),
        group: variable.binding.group,
        binding: variable.binding.number,
        declared_binding: variable
            .binding
            .declared
            .filter(|_| variable.split_from.is_none()),
        ty: type_name(module, &variable.ty),
        kind,
        lowered: variable.lowered.as_deref().cloned(),
    })
}
