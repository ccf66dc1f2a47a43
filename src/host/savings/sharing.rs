//! Puts textures whose lives in a frame do not overlap into the same memory.
//!
//! WebGPU cannot alias memory, so they must have one format and one size, and become one texture.

use std::ops::RangeInclusive;

use shaderport_plan::Plan;
use shaderport_plan::storage::Shared;

use super::uses::Use;
use super::{Frame, is_shown};
use crate::host::{Step, Texture};

/// The passes during which a texture's contents matter.
type Life = RangeInclusive<usize>;

/// The memory of one texture, or of one frame of its history.
struct Memory<'a> {
    owner: &'a Texture,
    frames_ago: u32,
    lives: Vec<Life>,
}

impl Frame<'_> {
    pub(super) fn share_memory(&self, textures: &[(&Texture, Vec<Use<'_>>)], plan: &mut Plan) {
        let lives = textures.iter().filter_map(|(texture, uses)| {
            let is_in_buffers = plan.storage.is_resident(&texture.name, 0);
            Some((
                *texture,
                self.life(texture, uses).filter(|_| !is_in_buffers)?,
            ))
        });
        let mut lives = Vec::from_iter(lives);
        lives.sort_by_key(|(texture, life)| (self.planned(texture).history == 0, *life.start()));
        let (mut memories, mut in_shared_memory) = (Vec::<Memory<'_>>::new(), Vec::new());
        for (texture, life) in &lives {
            let memory = |frames_ago, life| Memory {
                owner: texture,
                frames_ago,
                lives: vec![life],
            };
            let is_free = |memory: &&mut Memory<'_>| {
                let is_apart = |own: &Life| own.end() < life.start() || life.end() < own.start();
                (memory.owner.format, &memory.owner.shape) == (texture.format, &texture.shape)
                    && memory.lives.iter().all(is_apart)
            };
            match self.planned(texture).history {
                0 => match memories.iter_mut().find(is_free) {
                    Some(memory) => {
                        memory.lives.push(life.clone());
                        in_shared_memory.extend([&texture.name, &memory.owner.name]);
                        plan.storage.shared.push(Shared {
                            texture: texture.name.clone(),
                            owner: memory.owner.name.clone(),
                            frames_ago: memory.frames_ago,
                        });
                    }
                    // The host may give its own texture for the result.
                    None if texture.role.is_some() => {}
                    None => memories.push(memory(0, life.clone())),
                },
                1 if self.manifest.target.reuse_history && texture.role.is_none() => {
                    let last = self.last_reader_of_history(texture);
                    memories.push(memory(0, *life.start()..=usize::MAX));
                    memories.push(memory(1, 0..=self.end_of_group(last.unwrap_or(0))));
                }
                _ => {}
            }
        }
        for (texture, life) in lives
            .iter()
            .filter(|own| in_shared_memory.contains(&&own.0.name))
        {
            // At the start of the frame its memory may still be another texture's.
            let is_its_clear = |step: &mut Step| matches!(step, Step::Clear { resource, .. } if *resource == texture.name);
            let clears = plan.steps.start.extract_if(.., is_its_clear);
            plan.steps.passes[*life.start()].steps.splice(0..0, clears);
        }
    }

    /// `None` unless every frame gives all of the texture new contents at the same pass.
    fn life(&self, texture: &Texture, uses: &[Use<'_>]) -> Option<Life> {
        let (first, last) = (uses.first()?, uses.last()?);
        let is_plain =
            texture.shape.levels.is_none() && !texture.optional && !self.planned(texture).is_kept;
        let end = match is_shown(self.manifest, &texture.name) {
            true => usize::MAX,
            false => self.end_of_group(last.pass),
        };
        (is_plain && self.always_starts_with(texture, first, uses)).then_some(first.pass..=end)
    }

    /// The last pass of the group that repeats with this one.
    fn end_of_group(&self, pass: usize) -> usize {
        let mut groups = self.description.plan.steps.groups.iter();
        (groups.find(|(passes, _)| passes.contains(&pass)))
            .map_or(pass, |(passes, _)| passes.end - 1)
    }
}
