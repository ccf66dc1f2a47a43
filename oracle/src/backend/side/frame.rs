//! Executes the plan's steps.

use std::sync::Arc;

use shaderport_manifest::MAX_TURNS;
use shaderport_plan::interface::WordTypes;
use shaderport_plan::resources::{Contents, Resource, ResourceKind};
use shaderport_plan::steps::{Repeat, Step};

use super::record::at_size;
use super::{FrameRecord, History, PassRecord, Side, Snapshot};
use crate::Error;
use crate::backend::call::view::assemble;
use crate::backend::call::{Call, Fetch, Written, overlaid};
use crate::backend::cpu;
use crate::backend::device::Device;
use crate::error::Stop;
use crate::scene::encode::texels::Texels;
use crate::scene::stimulus::facts::{Facts, Scope};
use crate::scene::stimulus::measure::whole;
use crate::scene::stimulus::variation::{cover_targets, reseed_buffers};
use crate::scene::stimulus::{Stimulus, contents};

impl Side<'_> {
    /// Each value of the fact `level` that a pass runs with.
    pub fn levels(&self, index: usize, facts: &Facts) -> Result<Vec<Option<u32>>, Error> {
        Ok(self.pass(index).levels(facts)?)
    }

    /// Of a pass with `each-level`, the call at `facts.level`, or else the first.
    pub fn call(&self, index: usize, facts: &Facts, fetch: Fetch<'_>) -> Result<Call, Error> {
        Ok(self.pass(index).call(facts, fetch)?)
    }

    /// Whether the pass writes an optional texture, in a frame that does without those.
    fn is_left_out(&self, index: usize, stimulus: &Stimulus) -> bool {
        stimulus.absent && !self.steps.passes[index].only_with.is_empty()
    }

    /// Whether the pass's `when` holds, if it has one.
    fn is_wanted(&self, index: usize, facts: &Facts) -> Result<bool, Error> {
        let Some(when) = &self.steps.passes[index].when else {
            return Ok(true);
        };
        Ok(Scope::new(self.manifest, facts).number(when)? != 0.0)
    }

    fn index(&self, resource: &str) -> usize {
        self.resources.index(resource).expect("it is planned")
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
                // No earlier pass has the texture, so it is still as the frame started.
                Step::Clear { .. } => {}
                _ => unreachable!("{step} is no step of a pass"),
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
        let (call, wiring) = (self.call(index, facts, &fetch)?, &self.passes[index].0);
        let pass = self.manifest.passes[index].name.to_string();
        if self.pass(index).is_idle(&fetch)? {
            let targets = wiring
                .links()
                .filter(|link| link.written)
                .zip(&call.written);
            let unchanged = targets.map(|(link, view)| (link.resource, Texels::clone(&view.seen)));
            return Ok(assemble(unchanged.collect(), &call.written));
        }
        self.admit(index, &call)?;
        let written = match self.device {
            Device::Gpu(_) => self.pipelines[index].run(wiring, &call),
            Device::Cpu(subgroup_size) => cpu::run(&self.compiled(index), &call, subgroup_size)
                .map_err(|what| {
                    Stop::Unavailable(format!("pass `{pass}`: the CPU does not run {what}"))
                })?,
        };
        self.device.check_alive().map_err(Stop::Unavailable)?;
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
        let facts = &stimulus.facts;
        if facts.frame > 0 || self.is_left_out(0, stimulus) || !self.is_wanted(0, facts)? {
            return Ok(());
        }
        let (start, _) = self.start_frame(stimulus, words, &History::default())?;
        let fetch = |resource: usize, _| start[resource].clone();
        match self.pass(0).is_idle(&fetch)? {
            true => Ok(()),
            false => self.admit(0, &self.call(0, facts, &fetch)?),
        }
    }

    /// What the frame after one that had the history `earlier`, and left `end`, is given.
    /// A texture that only the port has is made from its counterpart.
    pub fn history(&self, earlier: &History, end: &[Arc<Texels>]) -> History {
        let frames = |own: &Resource| {
            let twins = self
                .resources
                .iter()
                .filter(|it| it.counterpart == own.counterpart);
            twins
                .map(|it| it.history)
                .fold(own.is_kept.into(), u32::max)
        };
        let all = self.resources.iter().zip(end).zip(&earlier.0);
        let lasting = all.map(|((own, end), earlier)| {
            let latest_first = [end].into_iter().chain(earlier).cloned();
            latest_first.take(frames(own) as usize).collect()
        });
        History(lasting.collect())
    }

    /// Executes the steps before the first pass. Gives what the resources then hold, and their history.
    pub fn start_frame(
        &self,
        stimulus: &Stimulus,
        words: &[WordTypes],
        last: &History,
    ) -> Result<(Snapshot, History), Error> {
        let mut last = last.clone();
        last.0.resize(self.resources.len(), Vec::new());
        let kept = (self.resources.iter().zip(&last.0))
            .map(|(own, frames)| frames.first().filter(|_| own.is_kept).cloned());
        let mut held = Vec::from_iter(kept);
        for step in &self.steps.start {
            match step {
                Step::ClearOnReset { resource } if stimulus.facts.reset => {
                    let counterpart = self.resources[self.index(resource)].counterpart;
                    for index in [self.index(resource), counterpart] {
                        (held[index], last.0[index]) = (None, Vec::new());
                    }
                }
                // What is not kept starts afresh below, and `history` has done the swaps.
                Step::Clear { .. } | Step::Swap { .. } | Step::ClearOnReset { .. } => {}
                // An input's levels come with the stimulus, which converts them for upstream.
                Step::GenerateLevels { .. } => {}
                _ => unreachable!("{step} does not start a frame"),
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
            let texels = match held[index].take().filter(|_| resource.is_written) {
                _ if resource.optional && stimulus.absent => left_out().into(),
                Some(held) => at_size(&held, stimulus.facts.sizes[index]),
                None if resource.kind == ResourceKind::Buffer => {
                    contents::of_buffer(resource, &words[index], data, &scope)?.into()
                }
                None => match &resource.contents {
                    Contents::Input { input } => Arc::new(
                        start[self.index(input)]
                            .in_format(resource.format)
                            .into_owned(),
                    ),
                    _ => Arc::new(
                        contents::of_texture(resource, data, &scope)?.unwrap_or_else(left_out),
                    ),
                },
            };
            start.push(texels);
        }
        reseed_buffers(&self.resources, words, &scope, &mut start);
        let earlier = last.or(&start);
        cover_targets(&self.resources, &scope, &mut start);
        Ok((start, earlier))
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
            last = self.history(&record.earlier, &record.end);
            Ok((stimulus, record))
        })
    }

    pub fn run_frame(
        &self,
        stimulus: &Stimulus,
        words: &[WordTypes],
        last: &History,
    ) -> Result<FrameRecord, Stop> {
        let (start, earlier) = self.start_frame(stimulus, words, last)?;
        self.run_passes(stimulus, start, earlier)
    }

    /// Executes the steps from the first pass on.
    pub fn run_passes(
        &self,
        stimulus: &Stimulus,
        start: Snapshot,
        earlier: History,
    ) -> Result<FrameRecord, Stop> {
        let mut without_alpha = Vec::new();
        for (index, (wiring, _)) in self.passes.iter().enumerate() {
            let outputs = wiring.interface.outputs.iter().zip(&wiring.outputs);
            let three = outputs.filter(|(output, _)| output.components == 3);
            without_alpha.extend(three.map(|(_, link)| (index, link.resource)));
        }
        let mut record = FrameRecord {
            earlier,
            end: start.clone(),
            start,
            passes: Vec::new(),
            without_alpha,
        };
        for (passes, repeat) in &self.steps.groups {
            let passes = passes
                .clone()
                .filter(|&index| !self.is_left_out(index, stimulus));
            let run = |facts: &Facts, record: &mut FrameRecord| {
                (passes.clone()).try_for_each(|index| self.add_pass(index, facts, record))
            };
            let Some(repeat) = repeat else {
                run(&stimulus.facts, &mut record)?;
                continue;
            };
            let turns = self.turns(repeat, &stimulus.facts)?;
            for turn in 0..turns {
                run(
                    &stimulus.facts.at_turn(&Some((repeat.turn.clone(), turn))),
                    &mut record,
                )?;
                self.move_contents(&repeat.after_each_turn, &mut record.end);
            }
            if turns % 2 == 1 {
                self.move_contents(&repeat.after_odd_turns, &mut record.end);
            }
        }
        Ok(record)
    }

    /// Runs the pass, or the copies that take its place, on what the frame holds so far.
    fn add_pass(&self, index: usize, facts: &Facts, record: &mut FrameRecord) -> Result<(), Stop> {
        let (before, builder) = (record.end.clone(), self.pass(index));
        let fetch = record.earlier.beside(&before);
        if !self.is_wanted(index, facts)? {
            for (resource, texels) in builder.copies(&builder.steps.otherwise, facts, &fetch)? {
                let format = self.resources[resource].format;
                record.end[resource] = Arc::new(texels.in_format(format).into_owned());
            }
            return Ok(());
        }
        for (resource, texels) in self.run_pass(index, facts, &fetch)? {
            record.end[resource] = Arc::new(texels);
        }
        if !builder.is_idle(&fetch)? {
            record.passes.push(PassRecord {
                pass: index,
                turn: facts.turn.clone(),
                before: before.clone(),
                after: record.end.clone(),
            });
        }
        Ok(())
    }

    fn turns(&self, repeat: &Repeat, facts: &Facts) -> Result<u32, Error> {
        let times = Scope::new(self.manifest, facts).number(&repeat.times)?;
        if (0.0..=MAX_TURNS.into()).contains(&times) {
            return Ok(whole(times) as u32);
        }
        let message = format!("`times` must be from 0 to the limit of {MAX_TURNS}, and is {times}");
        Err(repeat.times.error(self.manifest, message).into())
    }

    /// Executes the steps between and after the turns of a group.
    fn move_contents(&self, steps: &[Step], held: &mut Snapshot) {
        for step in steps {
            match step {
                Step::Exchange { resources: [a, b] } => held.swap(self.index(a), self.index(b)),
                Step::Copy { from, to, .. } => {
                    held[self.index(to)] = held[self.index(from)].clone()
                }
                _ => unreachable!("{step} does not follow a turn"),
            }
        }
    }
}
