//! Keeps a lowered image in its buffer from frame to frame, where nothing writes it in any other way.
//!
//! Such a buffer is never loaded. It is filled where its texture would be cleared, and copied back only for a reader
//! that needs the texture.

use itertools::Itertools;
use shaderport_ir::texel;
use shaderport_plan::storage::{ResidentBuffer, Storage};

use super::clears::constant_clear_value;
use super::copies::are_one;
use super::uses::{Through, Use, fixed_level};
use super::{Frame, is_shown};
use crate::host::{Binding, Texture};

/// What a cleared texel holds, if that is a finite constant.
fn cleared_texel(texture: &Texture) -> Option<[f64; 4]> {
    let parts = constant_clear_value(texture)?;
    let declared = texture.widened_from.unwrap_or(texture.format);
    let channel = |index: usize| match parts.get(if parts.len() == 1 { 0 } else { index }) {
        Some(&part) if index < declared.channels() => texel::stored(part, declared, index),
        _ => f64::from(index == 3),
    };
    Some([0, 1, 2, 3].map(channel)).filter(|own| own.iter().all(|part| part.is_finite()))
}

impl Frame<'_> {
    pub(super) fn keep_in_buffers(
        &self,
        texture: &Texture,
        uses: &[Use<'_>],
        storage: &mut Storage,
    ) {
        let (Some(texel), 0) = (cleared_texel(texture), self.planned(texture).history) else {
            return;
        };
        // A runner resamples such a texture when the render size changes.
        let following = self.description.plan.resources.following_render_size();
        if texture.optional
            || (following.iter()).any(|own| own.is_kept && *own.name == *texture.name)
        {
            return;
        }
        let (mut seen, mut resident_uses) = (Vec::<&Binding>::new(), 0);
        let mut needs_texture = is_shown(self.manifest, &texture.name);
        for own in uses {
            let Through::Buffer(binding) = own.through else {
                continue;
            };
            if seen.iter().any(|earlier| are_one(earlier, binding)) {
                continue;
            }
            seen.push(binding);
            let Some(Residence { levels, users }) = self.residence(texture, uses, binding) else {
                continue;
            };
            let buffer = 1 + (storage.bindings.iter().map(|own| own.buffer).max()).unwrap_or(0);
            for &(pass, place, is_stored) in &users {
                let bindings = storage.bindings.iter_mut();
                for bound in bindings.filter(|own| (own.pass, own.binding) == (pass, place)) {
                    (bound.buffer, bound.is_loaded, bound.is_stored) = (buffer, false, is_stored);
                }
                needs_texture |= is_stored;
            }
            resident_uses += users.len() * levels.len();
            storage.resident.push(ResidentBuffer {
                buffer,
                texture: texture.name.clone(),
                levels,
                texel,
            });
        }
        if !needs_texture && !uses.is_empty() && resident_uses == uses.len() {
            storage.only_in_buffers.push(texture.name.clone());
        }
    }

    /// How the buffer of `binding` serves the whole frame, if it can.
    fn residence(
        &self,
        texture: &Texture,
        uses: &[Use<'_>],
        binding: &Binding,
    ) -> Option<Residence> {
        let levels = binding.images.iter().map(|image| {
            let is_whole = image.resource.as_ref() == Some(&texture.name)
                && !image.previous_frame
                && image.part.layer.is_none();
            fixed_level(texture, &image.part, false).filter(|_| is_whole)
        });
        let levels: Vec<u32> = levels.collect::<Option<_>>()?;
        let (mut users, mut readers) = (Vec::new(), Vec::new());
        for own in uses
            .iter()
            .filter(|own| levels.iter().any(|&level| own.may_have(level)))
        {
            match own.through {
                Through::Buffer(other) if are_one(other, binding) => {
                    users.push((own.pass, (other.group, other.binding), own.writes))
                }
                _ if own.writes => return None,
                _ => readers.push(own.pass),
            }
        }
        users.dedup();
        let writers = Vec::from_iter(users.iter().filter(|own| own.2).map(|own| own.0));
        let (&first, is_kept) = (writers.first()?, self.planned(texture).is_kept);
        let is_read_early = readers.iter().any(|&pass| pass <= first);
        if !levels.iter().all_unique()
            || !users.iter().map(|own| own.0).all_unique()
            || !users.iter().all(|own| self.runs_once(own.0))
            || (is_read_early && !is_kept)
        {
            return None;
        }
        let is_stored = |pass: usize| match writers.iter().find(|&&next| next > pass) {
            Some(&next) => readers
                .iter()
                .any(|reader| (pass + 1..=next).contains(reader)),
            None => {
                is_read_early
                    || readers.iter().any(|&reader| reader > pass)
                    || is_shown(self.manifest, &texture.name)
            }
        };
        let users = users.into_iter();
        let users = users.map(|(pass, place, writes)| (pass, place, writes && is_stored(pass)));
        Some(Residence {
            levels,
            users: users.collect(),
        })
    }
}

struct Residence {
    levels: Vec<u32>,
    /// Each pass that has the buffer, its group and binding there, and whether it is copied back after that pass.
    users: Vec<(usize, (u32, u32), bool)>,
}
