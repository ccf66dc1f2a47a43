//! What a side holds during a frame, and what it carries into the next.

use std::sync::Arc;

use glam::UVec2;

use crate::scene::encode::texels::Texels;

/// What every resource holds at one moment, in the plan's order.
pub(crate) type Snapshot = Vec<Arc<Texels>>;

/// What an earlier frame left, at the size that its resource has now.
pub(super) fn at_size(texels: &Arc<Texels>, size: UVec2) -> Arc<Texels> {
    match texels.size == size {
        true => texels.clone(),
        false => Arc::new(texels.resampled(size)),
    }
}

/// By resource, what it held at the end of earlier frames, the latest first. It has only what later
/// frames need, since the rest of a large frame is hundreds of megabytes.
#[derive(Clone, Default)]
pub(crate) struct History(pub(super) Vec<Vec<Arc<Texels>>>);

impl History {
    /// What it lacks, as it lacks all in the first frame, is as this frame starts.
    pub fn or(&self, start: &[Arc<Texels>]) -> Self {
        let held = |(index, start): (usize, &Arc<Texels>)| {
            let own = self.0.get(index).filter(|own| !own.is_empty());
            let resampled = own.map(|own| own.iter().map(|frame| at_size(frame, start.size)));
            resampled.map_or_else(|| vec![start.clone()], Vec::from_iter)
        };
        Self(start.iter().enumerate().map(held).collect())
    }

    /// Of a history that [`Self::or`] gave. Its oldest frame stands for all before it.
    pub fn get(&self, resource: usize, age: u32) -> &Arc<Texels> {
        let frames = &self.0[resource];
        &frames[frames.len().min(age as usize) - 1]
    }

    /// What a pass is given for a resource so many frames ago, when this frame holds `now`.
    pub fn beside<'a>(&'a self, now: &'a Snapshot) -> impl Fn(usize, u32) -> Arc<Texels> + 'a {
        move |resource, age| match age {
            0 => now[resource].clone(),
            _ => self.get(resource, age).clone(),
        }
    }
}

/// Everything that a side held during one frame.
#[derive(Clone)]
pub(crate) struct FrameRecord {
    pub earlier: History,
    /// Before the first pass.
    pub start: Snapshot,
    /// In order. A pass has one for each turn of its group, and none if it is left out or has nothing to do.
    pub passes: Vec<PassRecord>,
    pub end: Snapshot,
    /// Each pass and resource that it draws to with no alpha.
    pub without_alpha: Vec<(usize, usize)>,
}

/// One run of a pass.
#[derive(Clone)]
pub(crate) struct PassRecord {
    /// Its index in the manifest.
    pub pass: usize,
    /// As the facts have it.
    pub turn: Option<(String, u32)>,
    pub before: Snapshot,
    pub after: Snapshot,
}

impl FrameRecord {
    /// Each run of the pass at `index`.
    pub fn runs_of(&self, index: usize) -> impl Iterator<Item = &PassRecord> {
        self.passes.iter().filter(move |own| own.pass == index)
    }

    /// What one of its passes was given.
    pub fn given<'a>(&'a self, run: &'a PassRecord) -> impl Fn(usize, u32) -> Arc<Texels> + 'a {
        self.earlier.beside(&run.before)
    }
}
