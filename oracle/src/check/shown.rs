//! Whether upstream gave a target anything that a wrong port could fail to match.

use crate::compare::tolerance;
use crate::scene::encode::texels::Texels;

/// What upstream has written to one target in one pass, over all frames.
#[derive(Clone, Default)]
pub(super) struct Shown {
    /// The first texel that it changed.
    first: Option<Vec<u8>>,
    /// It wrote two values, or in one frame wrote some texels and left others.
    varies: bool,
    /// By channel: it wrote a number.
    numbers: [bool; 4],
    above_floor: bool,
    /// Of the target, less an alpha that upstream does not write.
    channels: usize,
    is_buffer: bool,
}

impl Shown {
    pub fn add_buffer(&mut self, before: &Texels, after: &Texels) {
        self.is_buffer = true;
        self.varies |= before.bytes != after.bytes;
    }

    pub fn add_texture(&mut self, before: &Texels, after: &Texels, has_alpha: bool) {
        self.channels = after.format.channels().min(if has_alpha { 4 } else { 3 });
        let (mut changed, mut left) = (false, false);
        for (x, y) in (0..after.size.y).flat_map(|y| (0..after.size.x).map(move |x| (x, y))) {
            let raw = after.raw(x, y);
            if raw == before.raw(x, y) {
                left = true;
            } else {
                changed = true;
                self.varies |= self.first.get_or_insert_with(|| raw.to_vec()) != raw;
                for (channel, value) in after.get(x, y).into_iter().enumerate().take(self.channels)
                {
                    self.numbers[channel] |= !value.is_nan();
                    self.above_floor |= value.abs() > tolerance(0.0, after.format);
                }
            }
            self.varies |= changed && left;
            if self.lack().is_none() {
                return;
            }
        }
    }

    pub fn is_flat(&self) -> bool {
        !self.is_buffer && !self.varies
    }

    /// Whether it has written the same numbers to every texel. They may be zeros.
    pub fn is_one_value(&self) -> bool {
        self.is_flat() && self.first.is_some() && !self.numbers[..self.channels].contains(&false)
    }

    /// Why it has shown nothing, if so.
    pub fn lack(&self) -> Option<&'static str> {
        Some(match self {
            Self {
                is_buffer: true,
                varies,
                ..
            } => return (!varies).then_some("changes no word of it"),
            Self { first: None, .. } => {
                "changes no texel of it: all is discarded, off screen or never stored"
            }
            _ if self.numbers[..self.channels].contains(&false) => {
                "writes only NaN to a channel of it"
            }
            Self {
                above_floor: false, ..
            } => "writes to it only values within the tolerance of zero",
            Self { varies: false, .. } => "writes one value all over it",
            _ => return None,
        })
    }
}
