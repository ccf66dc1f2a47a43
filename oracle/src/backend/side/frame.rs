//! Executes the plan's steps.

use std::sync::Arc;

use shaderport_plan::interface::WordTypes;
use shaderport_plan::resources::{Resource, ResourceKind};
use shaderport_plan::steps::Step;

use super::Side;
use crate::Error;
use crate::backend::call::view::assemble;
use crate::backend::call::{Call, Fetch, Written, overlaid};
use crate::error::Stop;
use crate::scene::encode::texels::Texels;
use crate::scene::stimulus::facts::{Facts, Scope};
use crate::scene::stimulus::variation::{cover_targets, reseed_buffers};
use crate::scene::stimulus::{Stimulus, contents};

/// What every resource holds at one moment, in the plan's order.
pub(crate) type Snapshot = Vec<Arc<Texels>>;

/// What the next frame needs of a snapshot. The rest of a large frame is hundreds of megabytes.
#[derive(Default)]
pub(crate) struct History(Vec<Option<Arc<Texels>>>);

impl History {
    /// The previous frame. What it lacks, as all does in the first frame, is as this frame starts.
    pub fn or(&self, start: &[Arc<Texels>]) -> Snapshot {
        let held = |(index, start): (usize, &Arc<Texels>)| {
            self.get(index).unwrap_or_else(|| start.clone())
        };
        start.iter().enumerate().map(held).collect()
    }

    fn get(&self, resource: usize) -> Option<Arc<Texels>> {
        self.0.get(resource)?.clone()
    }
}

/// Everything that a side held during one frame.
#[derive(Clone)]
pub(crate) struct FrameRecord {
    /// At the end of the previous frame.
    pub previous: Snapshot,
    /// Before each pass, and then at the end.
    pub moments: Vec<Snapshot>,
    /// Each pass and resource that it draws to with no alpha.
    pub without_alpha: Vec<(usize, usize)>,
}

impl FrameRecord {
    /// What pass `pass` sees of this frame or, with `old`, of the previous one.
    pub fn held(&self, pass: usize, old: bool) -> &Snapshot {
        if old {
            &self.previous
        } else {
            &self.moments[pass]
        }
    }

    pub fn end(&self) -> &Snapshot {
        &self.moments[self.moments.len() - 1]
    }
}

impl Side<'_> {
    /// Each value of the fact `level` that a pass runs with.
    pub fn levels(&self, index: usize, facts: &Facts) -> Result<Vec<Option<u32>>, Error> {
        Ok(self.pass(index).levels(facts)?)
    }

    /// Of a pass with `each-level`, the call at `facts.level`, or else the first.
    pub fn call(&self, index: usize, facts: &Facts, fetch: Fetch<'_>) -> Result<Call, Error> {
        Ok(self.pass(index).call(facts, fetch)?)
    }

    /// Whether the pass is left out of a frame, in which optional textures are `absent` or not.
    pub fn is_left_out(&self, index: usize, absent: bool) -> bool {
        absent && !self.steps.passes[index].only_with.is_empty()
    }

    /// Executes the steps of one pass.
    pub fn run_pass(&self, index: usize, facts: &Facts, fetch: Fetch<'_>) -> Result<Written, Stop> {
        let mut written = Written::new();
        for step in &self.steps.passes[index].steps {
            match step {
                Step::Draw { .. } | Step::Dispatch { .. } => {
                    for level in self.levels(index, facts)? {
                        let mut facts = facts.clone();
                        facts.level = level;
                        written = self.run_call(index, &facts, fetch, written)?;
                    }
                }
                Step::GenerateLevels { texture } => {
                    let resource = self.resources.index(texture);
                    let own = written.iter_mut().filter(|own| Some(own.0) == resource);
                    own.for_each(|(_, texels)| texels.generate_levels());
                }
                // A call makes its copies itself, since the replay and `bench` make calls too.
                Step::Copy { .. } => {}
                Step::Swap { .. } | Step::Clear { .. } => unreachable!("these start a frame"),
            }
        }
        Ok(written)
    }

    /// `so_far` is what the pass wrote at its earlier levels.
    fn run_call(
        &self,
        index: usize,
        facts: &Facts,
        fetch: Fetch<'_>,
        so_far: Written,
    ) -> Result<Written, Stop> {
        let so_far = so_far
            .into_iter()
            .map(|(at, texels)| (at, Arc::new(texels)));
        let so_far: Vec<_> = so_far.collect();
        let fetch = overlaid(&so_far, fetch);
        let (call, (wiring, program)) = (self.call(index, facts, &fetch)?, &self.passes[index]);
        let pass = self.manifest.passes[index].name.to_string();
        self.admit(index, &call)?;
        let written = program.run(wiring, &call);
        (program.pipeline.gpu.check_alive()).map_err(Stop::Unavailable)?;
        match written {
            Ok(written) => Ok(assemble(written, &call.written)),
            Err(cause) if self.is_port() => Err(Stop::Refused { pass, cause }),
            Err(cause) => Err(Stop::Unavailable(format!("pass `{pass}`: {cause}"))),
        }
    }

    fn admit(&self, index: usize, call: &Call) -> Result<(), Stop> {
        (self.guard.iter()).try_for_each(|guard| guard.admit(self, index, call))
    }

    /// Shows the guard the first pass of a scene's first frame, which needs no GPU work before it.
    pub fn admit_start(&self, stimulus: &Stimulus, words: &[WordTypes]) -> Result<(), Stop> {
        if stimulus.facts.frame > 0 || self.is_left_out(0, stimulus.absent) {
            return Ok(());
        }
        let start = self.start_frame(stimulus, words, &History::default())?;
        let fetch = |resource: usize, _| start[resource].clone();
        self.admit(0, &self.call(0, &stimulus.facts, &fetch)?)
    }

    /// What is kept or swapped at the end of a frame. A texture that only the port has is made from its counterpart.
    pub fn history(&self, end: &[Arc<Texels>]) -> History {
        let swapped = self.steps.start.iter().filter_map(|step| match step {
            Step::Swap { resource, .. } => Some(self.resources.named(resource)?.counterpart),
            _ => None,
        });
        let swapped: Vec<_> = swapped.collect();
        let lasts = |own: &Resource| own.is_kept || swapped.contains(&own.counterpart);
        let all = self.resources.iter().zip(end);
        History(
            all.map(|(own, texels)| lasts(own).then(|| texels.clone()))
                .collect(),
        )
    }

    /// Executes the steps before the first pass.
    fn start_frame(
        &self,
        stimulus: &Stimulus,
        words: &[WordTypes],
        last: &History,
    ) -> Result<Snapshot, Error> {
        let mut held = Vec::from_iter((0..self.resources.len()).map(|index| last.get(index)));
        for step in &self.steps.start {
            match step {
                Step::Swap {
                    resource,
                    keep: false,
                }
                | Step::Clear { resource } => {
                    held[self.resources.index(resource).expect("it is planned")] = None
                }
                // An input's levels come with the stimulus, which converts them for upstream.
                Step::Swap { keep: true, .. } | Step::GenerateLevels { .. } => {}
                Step::Copy { .. } | Step::Draw { .. } | Step::Dispatch { .. } => {
                    unreachable!("these are a pass's")
                }
            }
        }
        let (scope, data) = (Scope::new(self.manifest, &stimulus.facts), &stimulus.data);
        let mut start = match self.is_port() {
            true => stimulus.host.clone(),
            false => stimulus.upstream.clone(),
        };
        for (index, resource) in self.resources.iter().enumerate().skip(start.len()) {
            let left_out = || contents::left_out(resource.format, scope.facts.shapes[index]);
            // A buffer that no pass writes is the host's, which fills it anew for each frame.
            start.push(match held[index].take().filter(|_| resource.is_written) {
                _ if resource.optional && stimulus.absent => left_out().into(),
                Some(held) => held,
                None if resource.kind == ResourceKind::Buffer => {
                    contents::of_buffer(resource, &words[index], data, &scope)?.into()
                }
                None => contents::of_texture(resource, data, &scope)?
                    .unwrap_or_else(left_out)
                    .into(),
            });
        }
        reseed_buffers(&self.resources, words, &scope, &mut start);
        Ok(start)
    }

    /// Runs a frame for each stimulus, on this side's own history.
    pub fn frames<'s>(
        &'s self,
        stimuli: impl Iterator<Item = Result<Stimulus, impl Into<Stop>>> + 's,
        words: &'s [WordTypes],
    ) -> impl Iterator<Item = Result<(Stimulus, FrameRecord), Stop>> + 's {
        let mut last = History::default();
        stimuli.map(move |stimulus| {
            let stimulus = stimulus.map_err(Into::into)?;
            let record = self.run_frame(&stimulus, words, &last)?;
            last = self.history(record.end());
            Ok((stimulus, record))
        })
    }

    pub fn run_frame(
        &self,
        stimulus: &Stimulus,
        words: &[WordTypes],
        last: &History,
    ) -> Result<FrameRecord, Stop> {
        let Stimulus { facts, absent, .. } = stimulus;
        let mut current = self.start_frame(stimulus, words, last)?;
        let previous = last.or(&current);
        cover_targets(
            &self.resources,
            &Scope::new(self.manifest, facts),
            &mut current,
        );
        let (mut moments, mut without_alpha) = (vec![current.clone()], Vec::new());
        for (index, (wiring, _)) in self.passes.iter().enumerate() {
            if !self.is_left_out(index, *absent) {
                let fetch = |resource: usize, old: bool| {
                    (if old { &previous } else { &current })[resource].clone()
                };
                for (resource, texels) in self.run_pass(index, facts, &fetch)? {
                    current[resource] = Arc::new(texels);
                }
            }
            moments.push(current.clone());
            let outputs = wiring.interface.outputs.iter().zip(&wiring.outputs);
            let three = outputs.filter(|(output, _)| output.components == 3);
            without_alpha.extend(three.map(|(_, link)| (index, link.resource)));
        }
        Ok(FrameRecord {
            previous,
            moments,
            without_alpha,
        })
    }
}
