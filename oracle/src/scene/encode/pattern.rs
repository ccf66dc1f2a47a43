//! Seeded values for whatever has no role in a scene.

use glam::{UVec2, dvec2};

use crate::scene::noise::{GAMMA, scramble};

/// A stream of numbers from 0 to 1 that depends only on a seed, a name and a frame.
#[derive(Clone, Copy)]
pub(crate) struct Seeded(u64);

fn mix(state: u64, input: u64) -> u64 {
    scramble((state ^ input).wrapping_add(GAMMA))
}

impl Seeded {
    pub fn new(seed: u64, name: &str, frame: u32) -> Self {
        Self(mix(
            name.bytes().map(u64::from).fold(mix(0, seed), mix),
            frame.into(),
        ))
    }

    pub fn at(self, index: usize) -> f64 {
        (mix(self.0, index as u64) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Another stream for each channel and salt.
    pub fn salted(self, channel: usize, salt: u64) -> Self {
        Self(mix(mix(self.0, channel as u64), salt))
    }

    /// Which of a picture's slanted squares a texel is in.
    pub fn patch(self, at: UVec2) -> usize {
        let slope = 1.5 * self.at(0);
        let slanted = dvec2(1.0, slope).rotate(at.as_dvec2()) / 12.0 + 4096.0;
        slanted.y as usize * 8192 + slanted.x as usize
    }

    /// Gradients, hard edges, flat patches, noise and exact zeros and ones, so that a filter's every branch is taken.
    pub fn picture(self, at: UVec2, size: UVec2, channel: usize) -> f64 {
        let own = |salt: u64| self.salted(channel, salt);
        let patch = self.patch(at);
        let level = own(1).at(patch);
        let noise = || own(3).at((at.y * size.x + at.x) as usize);
        match (self.at(patch + 1) * 16.0) as u32 {
            0..3 => level,
            3..6 => {
                let uv = (at.as_dvec2() + 0.5) / size.as_dvec2();
                0.5 + 0.5 * (uv.dot(dvec2(own(2).at(0), own(2).at(1)) * 24.0) + 6.0 * level).sin()
            }
            6..9 => 0.9 * level + 0.1 * noise(),
            9 => 0.0,
            10 => 1.0,
            11 => level.round(),
            _ => noise(),
        }
    }
}

/// `share` of the way through `range`. Each whole number in it is as likely as the next.
pub(crate) fn within([low, high]: [f64; 2], share: f64, whole: bool) -> f64 {
    match whole {
        true => (low.ceil() + share * (high.floor() - low.ceil() + 1.0))
            .floor()
            .min(high),
        false => low + share * (high - low),
    }
}
