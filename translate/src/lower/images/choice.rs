//! Decides the form of each image, changing as few as the target allows.

use crate::lower::split::MOST_PARTS;
use crate::lower::support::images::Image;
use crate::lower::support::resources::{self, elements};
use crate::tree::*;
use crate::{Feature, Options};
use shaderport_webgpu::image::{COPY_ROW_ALIGNMENT, Form, ImageBuffer, LoweredImage, Reason};
use shaderport_webgpu::{Limit, Limits, Usage};
use std::cmp::Reverse;

/// The longest array of images that becomes a buffer.
const MOST_ELEMENTS: u32 = 256;

/// The images that become one binding, or one array of bindings.
pub(super) struct Choice {
    pub images: Vec<Image>,
    pub form: LoweredImage,
}

#[derive(Clone, Copy, PartialEq)]
enum Treatment {
    Native,
    Widened,
    Sampled(Reason),
    Buffer(Reason),
}

/// Gives the images that stay as they are, and what the others become.
pub(super) fn of(module: &Module, all: Vec<Image>, options: &Options) -> (Vec<Image>, Vec<Choice>) {
    let limits = &resources::limits(options);
    let mut kinds: Vec<(Image, Treatment)> = (all.into_iter())
        .map(|image| (image, by_format(module, &image)))
        .collect();
    for (image, kind) in &mut kinds {
        if !is_storage_texture(*kind) || !can_be_buffer(module, image) {
            continue;
        }
        if image.is_exchanged(module) {
            *kind = Treatment::Buffer(Reason::Coherent);
        } else if options
            .buffered_images
            .iter()
            .any(|name| **name == *module[image.id].name)
        {
            *kind = Treatment::Buffer(Reason::OtherPass);
        }
    }
    relieve_storage_textures(module, &mut kinds, limits);
    let native = kinds.extract_if(.., |(_, kind)| *kind == Treatment::Native);
    let native = native.map(|(image, _)| image).collect();
    let mut groups: Vec<(Vec<Image>, Treatment)> = (kinds.into_iter())
        .map(|(image, kind)| (vec![image], kind))
        .collect();
    share_buffers(module, &mut groups, limits);
    let choices = groups.into_iter().map(|(images, kind)| Choice {
        form: describe(module, &images, kind),
        images,
    });
    (native, choices.collect())
}

fn is_storage_texture(kind: Treatment) -> bool {
    matches!(kind, Treatment::Native | Treatment::Widened)
}

/// With `texture-atomics`, the buffer of an atomic whose result is used has rows with no padding.
fn has_tight_rows(module: &Module, image: &Image) -> bool {
    image.needs_result
        && module.features.contains(&Feature::TextureAtomics)
        && module[image.id].ty.is_opaque()
}

fn can_be_sampled(image: &Image) -> bool {
    !image.stored && !image.atomic && image.texture.dimension != Dimension::Cube
}

fn can_be_buffer(module: &Module, image: &Image) -> bool {
    // Where the target has the format, other passes have the texture in it, which the buffer could not be copied to.
    let keeps_texture =
        image.format.in_core() == image.format || !image.is_native(&module.features);
    keeps_texture && (1..=MOST_ELEMENTS).contains(&elements(&module[image.id].ty))
}

fn by_format(module: &Module, image: &Image) -> Treatment {
    let widened = image.format.in_core().support(image.usage());
    match image.usage() {
        _ if image.is_native(&module.features) => Treatment::Native,
        Usage::Store if can_be_sampled(image) => Treatment::Sampled(Reason::Format),
        _ if widened.is_in(&module.features) && !image.atomic => Treatment::Widened,
        // It will be refused for its feature.
        _ if !can_be_buffer(module, image) => Treatment::Native,
        Usage::Atomic => Treatment::Buffer(Reason::Atomics),
        _ => Treatment::Buffer(Reason::ReadWrite),
    }
}

/// Moves images out of storage textures until the rest fit: those only read, then the longest arrays, then the last.
fn relieve_storage_textures(module: &Module, kinds: &mut [(Image, Treatment)], limits: &Limits) {
    let count = |image: &Image| elements(&module[image.id].ty);
    let limit_of = |image: &Image| resources::limit_of(module, image.id, limits);
    let mut textures: Vec<&mut (Image, Treatment)> = (kinds.iter_mut())
        .filter(|(image, kind)| {
            is_storage_texture(*kind)
                && limit_of(image) != Some(Limit::BindingArrayElementsPerShaderStage)
        })
        .collect();
    let Some(limit) = textures.first().and_then(|(image, _)| limit_of(image)) else {
        return;
    };
    let mut needed = (textures.iter()).fold(0, |sum, (image, _)| count(image).saturating_add(sum));
    let sampled = Limit::SampledTexturesPerShaderStage;
    let mut sampled_left =
        limits[sampled].saturating_sub(resources::count(module, sampled, limits));
    textures.sort_by_key(|(image, _)| Reverse((can_be_sampled(image), count(image), image.id)));
    for (image, kind) in textures {
        if needed <= limits[limit] && count(image) as usize <= MOST_PARTS {
            continue;
        }
        if can_be_sampled(image) && count(image) <= sampled_left {
            sampled_left -= count(image);
            *kind = Treatment::Sampled(Reason::Limit);
        } else if can_be_buffer(module, image) {
            *kind = Treatment::Buffer(Reason::Limit);
        } else {
            continue;
        }
        needed -= count(image);
    }
}

/// While there are too many storage buffers, puts the largest set of like images into one.
fn share_buffers(module: &Module, groups: &mut Vec<(Vec<Image>, Treatment)>, limits: &Limits) {
    let limit = resources::storage_buffers(module, limits);
    let room = limits[limit].saturating_sub(resources::count(module, limit, limits)) as usize;
    let likeness = |(images, kind): &(Vec<Image>, Treatment)| {
        let image = &images[0];
        let is_free = matches!(kind, Treatment::Buffer(_)) && !has_tight_rows(module, image);
        let is_atomic = image.atomic || module[image.id].coherent;
        is_free.then_some((image.format, image.texture, is_atomic))
    };
    let is_buffer = |group: &&(Vec<Image>, Treatment)| matches!(group.1, Treatment::Buffer(_));
    while groups.iter().filter(is_buffer).count() > room {
        let all: Vec<_> = groups.iter().map(likeness).collect();
        let alike = |at: &usize| {
            all.iter()
                .flatten()
                .filter(|&&other| Some(other) == all[*at])
                .count()
        };
        let Some(first) = (0..all.len())
            .rev()
            .max_by_key(alike)
            .filter(|at| alike(at) > 1)
        else {
            return;
        };
        let others: Vec<_> = groups
            .extract_if(first + 1.., |group| likeness(group) == all[first])
            .flat_map(|group| group.0)
            .collect();
        groups[first].0.extend(others);
    }
}

fn describe(module: &Module, images: &[Image], kind: Treatment) -> LoweredImage {
    let first = &images[0];
    let (reason, form) = match kind {
        Treatment::Buffer(reason) => {
            let names = images.iter().flat_map(|image| {
                element_names(module[image.id].name.to_string(), &module[image.id].ty)
            });
            let row_alignment = match has_tight_rows(module, first) {
                true => first.format.bytes() as u32,
                false => COPY_ROW_ALIGNMENT,
            };
            let buffer = ImageBuffer::new(names.collect(), row_alignment);
            (reason, Form::Buffer(buffer))
        }
        Treatment::Sampled(reason) => (reason, Form::Sampled),
        Treatment::Native | Treatment::Widened => (Reason::Format, Form::Widened),
    };
    let dimension = {
        use shaderport_webgpu::Dimension::*;
        match (first.texture.dimension, first.texture.arrayed) {
            (Dimension::One, _) => D1,
            (Dimension::Three, _) => D3,
            (Dimension::Cube, _) | (_, true) => D2Array,
            _ => D2,
        }
    };
    let mut lowered = LoweredImage::new(first.format, dimension, reason, form);
    lowered.read = images.iter().any(|image| image.loaded || image.atomic);
    lowered.written = images.iter().any(|image| image.stored || image.atomic);
    lowered
}

fn element_names(name: String, ty: &Type) -> Vec<String> {
    match ty {
        Type::Array(element, length) => (0..length.count)
            .flat_map(|at| element_names(format!("{name}[{at}]"), element))
            .collect(),
        _ => vec![name],
    }
}
