//! The passes, the texture behind each of their bindings, and the order in which they run.

use std::collections::BTreeMap;

use naga::ScalarKind;

use super::bindings::{BindingKind, BindingShape, TextureBinding};
use super::shaders::UpstreamPass;
use super::vocabulary::WORDS;

/// The index of a pass, and an index into its reads or its writes.
pub type BindingId = (usize, usize);

/// The texture that a read gets, if a pass writes it.
pub struct ReadSource {
    /// The write that owns the texture.
    pub from: BindingId,
    pub previous_frame: bool,
    pub evidence: String,
    /// The two names are not the same but for their access.
    pub is_guess: bool,
}

/// A write into a texture that another write owns, or into one level of a mip chain.
#[derive(Clone, Copy)]
pub struct SharedWrite {
    pub owner: BindingId,
    pub level: Option<u32>,
}

pub struct PassGraph {
    /// In running order.
    pub passes: Vec<UpstreamPass>,
    /// By the read. A read with no link is an input from the host.
    pub links: BTreeMap<BindingId, ReadSource>,
    /// By the write. A write that is not here has a texture of its own.
    pub parts: BTreeMap<BindingId, SharedWrite>,
    /// The passes that only their names put after the one before.
    pub unordered: Vec<usize>,
}

impl PassGraph {
    pub fn reads(&self) -> impl Iterator<Item = BindingId> + use<'_> {
        (self.passes.iter().enumerate())
            .flat_map(|(index, pass)| (0..pass.reads.len()).map(move |read| (index, read)))
    }

    pub fn writes(&self) -> impl Iterator<Item = BindingId> + use<'_> {
        (self.passes.iter().enumerate())
            .flat_map(|(index, pass)| (0..pass.writes.len()).map(move |write| (index, write)))
    }

    pub fn read(&self, (pass, index): BindingId) -> &TextureBinding {
        &self.passes[pass].reads[index]
    }

    pub fn write(&self, (pass, index): BindingId) -> &TextureBinding {
        &self.passes[pass].writes[index]
    }

    /// Several writes may share a texture. One of them, its owner, identifies it and gives it its name.
    pub fn owner(&self, write: BindingId) -> BindingId {
        self.parts.get(&write).map_or(write, |part| part.owner)
    }

    /// One write for each texture.
    pub fn owners(&self) -> impl Iterator<Item = BindingId> + use<'_> {
        self.writes().filter(|write| self.owner(*write) == *write)
    }

    /// Every write into the texture of `owner`.
    pub fn writers(&self, owner: BindingId) -> impl Iterator<Item = BindingId> + use<'_> {
        self.writes()
            .filter(move |write| self.owner(*write) == owner)
    }

    /// How many levels the texture of `owner` is written at, if it is a mip chain.
    pub fn levels(&self, owner: BindingId) -> Option<u32> {
        let is_read_whole =
            (self.readers(owner)).any(|(read, _)| self.read(read).shape.count.is_none());
        let binding = self.write(owner);
        let as_array = binding
            .shape
            .count
            .filter(|_| is_read_whole || binding.words.mip_level().is_some());
        let levels = self
            .writers(owner)
            .filter_map(|write| self.parts.get(&write)?.level);
        as_array.or(levels.max().map(|last| last + 1))
    }

    /// The read that a pass's flow knows by `key`.
    pub fn read_by_key(&self, pass: usize, key: &str) -> Option<BindingId> {
        let mut reads = self.passes[pass].reads.iter();
        let index = reads.position(|read| read.keys.iter().any(|own| own == key))?;
        Some((pass, index))
    }

    pub fn readers(&self, owner: BindingId) -> impl Iterator<Item = (BindingId, &ReadSource)> {
        (self.links.iter())
            .filter(move |(_, link)| link.from == owner)
            .map(|(read, link)| (*read, link))
    }

    pub fn is_history(&self, read: BindingId) -> bool {
        self.links
            .get(&read)
            .is_some_and(|link| link.previous_frame)
    }

    /// The binding that writes what `read` gets, if a pass does.
    pub fn source(&self, read: BindingId) -> Option<&TextureBinding> {
        Some(self.write(self.links.get(&read)?.from))
    }

    /// Whether `pass` reads what another wrote in this frame.
    pub fn is_fed(&self, pass: usize) -> bool {
        (self.links.iter()).any(|(read, link)| read.0 == pass && !link.previous_frame)
    }

    /// The picture that the last pass leaves: preferably one that nothing reads again.
    pub fn result(&self) -> Option<BindingId> {
        let last = self.passes.len() - 1;
        let is_picture = |write: &BindingId| {
            let binding = self.write(*write);
            write.0 == last
                && binding.kind == ScalarKind::Float
                && binding.shape == BindingShape::PLAIN
                && !self.parts.contains_key(write)
        };
        let pictures = self.writes().filter(is_picture);
        let is_narrow = |write| self.write(write).channels < 3;
        pictures.min_by_key(|write| (is_narrow(*write), self.readers(*write).count()))
    }

    /// Whether the names say that the two are views of one picture, which the host gives and gets back.
    pub fn is_named_in_place(&self, read: BindingId, write: BindingId) -> bool {
        let words = self.write(write).words.without_access();
        words.has(&WORDS.texture.in_place) && self.read(read).words.without_access() == words
    }

    pub fn fits(&self, read: BindingId, owner: BindingId) -> bool {
        let (read, write) = (self.read(read), self.write(owner));
        read.kind == write.kind
            && read.bound_as != BindingKind::Shadow
            && write.shape.serves(read.shape)
            && (read.declared_format.zip(write.declared_format))
                .is_none_or(|(wanted, written)| wanted == written)
    }
}
