//! Where a runner keeps its textures: which share memory, and which live in the buffers of lowered images.

/// By default each texture has memory of its own, and each pass copies its lowered images into a buffer and back.
#[derive(Clone, Debug, Default)]
pub struct Storage {
    pub bindings: Vec<BoundBuffer>,
    pub resident: Vec<ResidentBuffer>,
    pub shared: Vec<Shared>,
    /// The textures that exist only in resident buffers.
    pub only_in_buffers: Vec<String>,
}

/// A buffer of lowered images, as one pass has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoundBuffer {
    /// Its index among the port's passes.
    pub pass: usize,
    /// Its group and binding.
    pub binding: (u32, u32),
    /// Bindings with the same number have the same buffer.
    pub buffer: usize,
    /// Whether its images are copied into it before the pass.
    pub is_loaded: bool,
    /// Whether those that are written are copied back after it.
    pub is_stored: bool,
}

/// A buffer through which its images are always written, so that it is never loaded.
#[derive(Clone, Debug, PartialEq)]
pub struct ResidentBuffer {
    /// Its number among [`Storage::bindings`].
    pub buffer: usize,
    pub texture: String,
    pub levels: Vec<u32>,
    /// What it is filled with wherever the texture would be cleared, as the stored format holds it.
    pub texel: [f64; 4],
}

/// A texture with no memory of its own. While it is in use, its owner is not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shared {
    pub texture: String,
    pub owner: String,
    /// Which of the owner's frames: 0 for this one.
    pub frames_ago: u32,
}

impl Storage {
    pub fn bound(&self, pass: usize, binding: (u32, u32)) -> Option<&BoundBuffer> {
        (self.bindings.iter()).find(|own| (own.pass, own.binding) == (pass, binding))
    }

    pub fn is_resident(&self, texture: &str, level: u32) -> bool {
        (self.resident.iter()).any(|own| own.texture == texture && own.levels.contains(&level))
    }

    pub fn sharing(&self, texture: &str) -> Option<&Shared> {
        self.shared.iter().find(|own| own.texture == texture)
    }

    pub fn has_memory(&self, texture: &str) -> bool {
        self.sharing(texture).is_none() && !self.only_in_buffers.iter().any(|own| own == texture)
    }
}
