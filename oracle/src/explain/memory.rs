//! Where one side's pass leaves a target's texels.

use glam::UVec2;
use shaderport_manifest::Format;

use crate::scene::encode::shape::MeasuredShape;
use crate::scene::encode::texels::Texels;
use shaderport_ir::code::op::Kind;
use shaderport_ir::replay::inputs::Cell;
use shaderport_ir::replay::{Run, Value};

#[derive(Clone, Copy)]
pub(super) struct TargetMemory {
    pub memory: usize,
    pub packing: Option<Packing>,
    /// The shader itself rounds to upstream's format, as the port of a lowered image does.
    pub is_rounded: bool,
}

/// How an image lies in a buffer. Its measures count words.
#[derive(Clone, Copy)]
pub(super) struct Packing {
    pub format: Format,
    pub start: u32,
    pub row: u32,
    pub layer: u32,
}

impl TargetMemory {
    /// In a buffer that stands for an image, the word that holds the channel.
    pub fn cell(&self, at: [u32; 3], channel: usize) -> Cell {
        let memory = self.memory;
        let Some(packing) = self.packing else {
            return Cell::new(memory, at, channel);
        };
        let word = channel * packing.words() / packing.format.channels();
        packing.cell(memory, at, word)
    }

    pub fn holds(&self, run: &Run<'_>, at: [u32; 3], channel: usize, kind: Kind) -> Value {
        let Some(packing) = self.packing else {
            return run.holds(self.cell(at, channel), kind);
        };
        let mut texel = Texels::zeroed(UVec2::ONE, packing.format, MeasuredShape::FLAT);
        for (word, bytes) in texel.bytes.chunks_exact_mut(4).enumerate() {
            let held = run.holds(packing.cell(self.memory, at, word), Kind::Uint);
            bytes.copy_from_slice(&(held.number as u32).to_le_bytes());
        }
        Value {
            number: texel.get(0, 0)[channel],
            ..run.holds(self.cell(at, channel), Kind::Uint)
        }
    }
}

impl Packing {
    fn words(&self) -> usize {
        self.format.bytes() / 4
    }

    fn cell(&self, memory: usize, [x, y, z]: [u32; 3], word: usize) -> Cell {
        let texel = self.start + z * self.layer + y * self.row + x * self.words() as u32;
        Cell::new(memory, [texel + word as u32, 0, 0], 0)
    }
}
