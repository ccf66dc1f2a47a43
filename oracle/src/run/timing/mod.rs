//! GPU time of a whole frame, and of each pass in it. The two sides take turns round by round, since clocks drift over a run.

mod clock;
mod commands;
mod copies;
mod frame;
mod memory;

use std::sync::Arc;

use glam::UVec2;
use serde::{Deserialize, Serialize};
use shaderport_plan::Plan;
use shaderport_plan::interface::WordTypes;
use shaderport_plan::steps::Step;
use shaderport_webgpu::Dimension;

use crate::backend::device::Device;
use crate::backend::devices::Devices;
use crate::backend::gpu::Gpu;
use crate::backend::reference::Reference;
use crate::backend::side::{Port, Side};
use crate::error::Stop;
use crate::run::agenda::Agenda;
use crate::run::guard::LoopGuard;
use crate::scene::stimulus::episode::{Episode, Profile};

use crate::scene::{Kind, Scene};
use crate::{Adapter, Error, Job, ReferenceDriver};
use frame::Sample;

const HARDWARE_SIZE: [u32; 2] = [3840, 2160];
const SOFTWARE_SIZE: [u32; 2] = [480, 270];
/// Lets drivers finish compiling.
const WARM_UP_ROUNDS: u32 = 3;
/// A GPU's clock falls while a frame is set up, and takes this much work to rise again.
const WARM_UP_MILLISECONDS: f64 = 600.0;
/// For a frame too short to add up to that.
const MAX_WARM_UP_ROUNDS: u32 = 200;
/// A sample repeats each of its two frames for about this long, so that starting it weighs little.
const SAMPLE_MILLISECONDS: f64 = 5.0;
const MAX_REPEATS: u32 = 256;

/// What to time, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// The output size. Default: 3840 by 2160, or 480 by 270 on a software driver.
    pub size: Option<[u32; 2]>,
    /// Output size over render size, for a port that scales. Default 2.
    pub ratio: f64,
    /// How often each side is timed. Default 31.
    pub rounds: u32,
    /// Whether wgpu adds its check of array bounds. A shader that needs it may corrupt memory without.
    pub checks_bounds: bool,
    /// Whether wgpu adds its check for integer division by zero.
    pub checks_division: bool,
    /// Whether wgpu adds the counter that ends every loop.
    pub checks_loops: bool,
    /// The WGSL files of the port, then of the other port, whose loops are proved to end. They get no counter.
    pub finite_loops: [Vec<String>; 2],
}

impl Default for Trial {
    fn default() -> Self {
        Self {
            size: None,
            ratio: 2.0,
            rounds: 31,
            checks_bounds: true,
            checks_division: true,
            checks_loops: true,
            finite_loops: Default::default(),
        }
    }
}

/// A port's times beside those of its upstream or of another port.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Timings {
    /// What ran the port.
    pub adapter: Adapter,
    /// What ran upstream, if that was the other side.
    pub gl: Option<ReferenceDriver>,
    /// The size of the port's inputs.
    pub render_size: [u32; 2],
    /// The size of its result.
    pub output_size: [u32; 2],
    /// In the order in which they run. Two ports' passes are paired where position and name agree.
    pub passes: Vec<Timing>,
    /// The clears and the copies that belong to no pass, if either side has any.
    #[serde(default)]
    pub between_passes: Option<Timing>,
    /// The whole frame.
    pub total: Timing,
    /// The memory of the port's textures and buffers, without the host's inputs.
    #[serde(default)]
    pub port_bytes: u64,
    /// The same of the other side.
    #[serde(default)]
    pub other_bytes: u64,
    /// The port's WGSL files whose loops are proved to end, and ran with no counter.
    #[serde(default)]
    pub finite_loops: Vec<String>,
}

/// The time of one pass, or of all.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Timing {
    /// The pass's name.
    pub name: String,
    /// The port's median, in milliseconds.
    pub port_ms: Option<f64>,
    /// The other side's median, in milliseconds.
    pub other_ms: Option<f64>,
    /// The median over rounds of the port's time over the other side's.
    pub ratio: Option<f64>,
    /// The 10th and 90th percentiles of that ratio.
    pub spread: Option<[f64; 2]>,
}

/// Times `job`'s port against the port of `other`, or else against its upstream.
///
/// The outer `Err` is bad input. The inner one says why this machine cannot do it.
pub fn time(
    job: &Job,
    other: Option<&Job>,
    trial: &Trial,
) -> Result<Result<Timings, String>, Error> {
    Stop::sort(run(job, other, trial))
}

fn run(job: &Job, other: Option<&Job>, trial: &Trial) -> Result<Timings, Stop> {
    let (devices, port) = prepare(job, trial, &trial.finite_loops[0])?;
    let gpu = devices.device.gpu().map_err(Stop::Unavailable)?;
    let scene = scene_for(job, gpu, trial);
    let ours = sample(job, &port, &port.words(None), scene)?;
    let pace = Pace {
        warm_up_milliseconds: if is_software(gpu) {
            0.0
        } else {
            WARM_UP_MILLISECONDS
        },
        rounds: trial.rounds,
    };
    let (other_port, gl);
    let theirs = if let Some(other) = other {
        (other_port, gl) = (prepare(other, trial, &trial.finite_loops[1])?, None);
        let (port, scene) = (&other_port.1, scene_for(other, gpu, trial));
        sample(other, port, &port.words(None), scene)?
    } else {
        gl = devices.reference.as_ref().ok().map(Reference::driver);
        if devices.upstream()?.pipelines.is_empty() {
            let cause =
                "upstream runs on the CPU, so its time says nothing: time it on a Vulkan adapter";
            return Err(Stop::Unavailable(cause.into()));
        }
        sample(job, devices.upstream()?, &port.words(None), scene)?
    };
    let [ours, theirs] = race([&ours, &theirs], pace).map_err(Stop::Unavailable)?;
    let mut passes = Vec::new();
    for at in 0..ours.passes.len().max(theirs.passes.len()) {
        match (ours.passes.get(at), theirs.passes.get(at)) {
            (Some(ours), Some(theirs)) if ours.0 == theirs.0 => {
                passes.push(Timing::of(ours.0, &ours.1, &theirs.1))
            }
            (ours, theirs) => {
                passes.extend(ours.map(|(name, times)| Timing::of(name, times, &[])));
                passes.extend(theirs.map(|(name, times)| Timing::of(name, &[], times)));
            }
        }
    }
    let between = [&ours.between_passes, &theirs.between_passes];
    let has_any = between.into_iter().flatten().any(|&time| time > 0.0);
    Ok(Timings {
        adapter: gpu.adapter.clone(),
        gl,
        render_size: scene.render_size.into(),
        output_size: scene.output_size.into(),
        passes,
        between_passes: has_any.then(|| Timing::of("clears and copies", between[0], between[1])),
        total: Timing::of("total", &ours.totals, &theirs.totals),
        port_bytes: ours.bytes,
        other_bytes: theirs.bytes,
        finite_loops: trial.finite_loops[0].clone(),
    })
}

fn prepare<'a>(
    job: &'a Job,
    trial: &Trial,
    finite_loops: &[String],
) -> Result<(Devices<'a>, Port<'a>), Stop> {
    Agenda::new(job)?;
    let mut devices = Devices::new(job, LoopGuard::boxed)?;
    let Device::Gpu(gpu) = &mut devices.device else {
        return Err(Stop::Unavailable("timing needs a GPU".into()));
    };
    if !gpu
        .device
        .features()
        .contains(wgpu::Features::TIMESTAMP_QUERY)
    {
        return Err(Stop::Unavailable(format!(
            "{} has no timestamp queries",
            gpu.adapter.name
        )));
    }
    gpu.checks.bounds_checks = trial.checks_bounds;
    gpu.checks.int_div_checks = trial.checks_division;
    gpu.checks.force_loop_bounding = trial.checks_loops;
    gpu.finite_loops = finite_loops.to_vec();
    let port = devices.port(&job.wgsl)?;
    port.check_uniforms()?;
    Ok((devices, port))
}

fn is_software(gpu: &Gpu) -> bool {
    gpu.device.adapter_info().device_type == wgpu::DeviceType::Cpu
}

fn scene_for(job: &Job, gpu: &Gpu, trial: &Trial) -> Scene {
    let size = UVec2::from(trial.size.unwrap_or(if is_software(gpu) {
        SOFTWARE_SIZE
    } else {
        HARDWARE_SIZE
    }));
    let ratio = if Profile::of(&job.manifest).scales {
        trial.ratio
    } else {
        1.0
    };
    let render_size = (size.as_dvec2() / ratio).as_uvec2().max(UVec2::ONE);
    Scene::new(Kind::Objects, ratio, job.seed())
        .with_render_size(render_size)
        .with_frames(2)
}

/// A side in the scene's last frame, when there is history.
fn sample<'a>(
    job: &Job,
    side: &'a Side<'a>,
    words: &[WordTypes],
    scene: Scene,
) -> Result<Sample<'a>, Stop> {
    let episode = Episode::of(scene);
    let stimuli = episode.stimuli(job.inputs()).map(|stimulus| {
        let mut stimulus = stimulus?;
        // The checks give upstream wider formats than the host's, which would slow it.
        for (theirs, ours) in stimulus.upstream.iter_mut().zip(&stimulus.host) {
            *theirs = Arc::new(theirs.in_format(ours.format).into_owned());
        }
        Ok::<_, Stop>(stimulus)
    });
    let last = (side.frames(stimuli, words)).try_fold(None, |_, frame| frame.map(Some))?;
    let (stimulus, record) = last.expect("the scene has a frame");
    let mut calls = Vec::new();
    for run in &record.passes {
        let mut facts = stimulus.facts.at_turn(&run.turn);
        let at_each_level = side.levels(run.pass, &facts)?.into_iter().map(|level| {
            facts.level = level;
            side.call(run.pass, &facts, &record.given(run))
        });
        calls.push(at_each_level.collect::<Result<_, _>>()?);
    }
    Ok(Sample {
        gpu: side.device.gpu().map_err(Stop::Unavailable)?,
        side,
        plan: plan_of(job, side),
        facts: stimulus.facts,
        record,
        calls,
    })
}

/// Upstream is spared the same clears as its port, and has no lowered image and no shared memory.
fn plan_of(job: &Job, side: &Side<'_>) -> Plan {
    let mut plan = Plan {
        resources: side.resources.clone(),
        steps: side.steps.clone(),
        storage: Default::default(),
    };
    let is_clear = |step: &Step| matches!(step, Step::Clear { .. });
    match &job.wgsl.plan {
        Some(shipped) if side.is_port() => plan.storage = shipped.storage.clone(),
        Some(shipped) => {
            plan.steps.start.retain(|step| !is_clear(step));
            let is_flat = |name| {
                (side.resources.named(name)).is_some_and(|own| own.shape.dimension == Dimension::D2)
            };
            let resident = shipped
                .storage
                .resident
                .iter()
                .filter(|own| is_flat(&own.texture));
            plan.storage.resident = resident.cloned().collect();
            (plan.steps.start).extend(shipped.steps.iter().filter(|step| is_clear(step)).cloned());
        }
        None => {}
    }
    plan
}

/// One side's milliseconds in each round, and its memory.
struct Times<'a> {
    /// Each with its name.
    passes: Vec<(&'a str, Vec<f64>)>,
    between_passes: Vec<f64>,
    totals: Vec<f64>,
    bytes: u64,
}

/// Runs a side's frames so many times. Gives the milliseconds of a whole frame, and then of each section.
type Stopwatch<'a> = Box<dyn Fn(u32) -> Result<Vec<f64>, String> + 'a>;

struct Lane<'a> {
    stopwatch: Stopwatch<'a>,
    /// One for each round.
    samples: Vec<Vec<f64>>,
}

#[derive(Clone, Copy)]
struct Pace {
    warm_up_milliseconds: f64,
    rounds: u32,
}

fn race<'a>(sides: [&'a Sample<'a>; 2], pace: Pace) -> Result<[Times<'a>; 2], String> {
    let [ours, theirs] = sides.map(|own| own.gpu.guard(|| own.record()));
    let recordings = [ours?, theirs?];
    let mut lanes = [0, 1].map(|at| {
        let (gpu, frames) = (sides[at].gpu, &recordings[at].frames);
        let sections = sides[at].between_passes() + 1;
        Lane {
            // A timestamp takes time itself, so the whole frame is timed without those between its sections.
            stopwatch: Box::new(move |repeats| {
                let measure =
                    |sections| gpu.guard(|| clock::measure(gpu, frames, sections, repeats));
                Ok([measure(1)?, measure(sections)?].concat())
            }),
            samples: Vec::new(),
        }
    });
    alternate(lanes.iter_mut().collect(), pace)?;
    Ok([0, 1].map(|at| {
        let rounds = &lanes[at].samples;
        let section = |index: usize| Vec::from_iter(rounds.iter().map(|times| times[index]));
        let passes = sides[at].side.manifest.passes.iter().enumerate();
        Times {
            passes: Vec::from_iter(
                passes.map(|(index, pass)| (pass.name.as_str(), section(1 + index))),
            ),
            between_passes: section(1 + sides[at].between_passes()),
            totals: section(0),
            bytes: recordings[at].bytes,
        }
    }))
}

/// Whoever went second in one round goes first in the next.
fn alternate(mut lanes: Vec<&mut Lane<'_>>, pace: Pace) -> Result<(), String> {
    let (mut repeats, mut worked) = (1, 0.0);
    for round in 0..MAX_WARM_UP_ROUNDS {
        if round >= WARM_UP_ROUNDS && worked >= pace.warm_up_milliseconds {
            break;
        }
        let times = lanes
            .iter()
            .map(|lane| Ok((lane.stopwatch)(repeats)?[0]))
            .collect::<Result<Vec<f64>, String>>()?;
        worked += times.iter().sum::<f64>() * f64::from(repeats);
        let slowest = times.into_iter().fold(0.0, f64::max);
        repeats = ((SAMPLE_MILLISECONDS / slowest) as u32).clamp(1, MAX_REPEATS);
    }
    for _ in 0..pace.rounds {
        for lane in &mut lanes {
            lane.samples.push((lane.stopwatch)(repeats)?);
        }
        lanes.reverse();
    }
    Ok(())
}

impl Timing {
    fn of(name: &str, port: &[f64], other: &[f64]) -> Self {
        let ratios: Vec<f64> = port
            .iter()
            .zip(other)
            .map(|(port, other)| port / other)
            .filter(|ratio| ratio.is_finite())
            .collect();
        Self {
            name: name.to_owned(),
            port_ms: percentile(port, 50),
            other_ms: percentile(other, 50),
            ratio: percentile(&ratios, 50),
            spread: percentile(&ratios, 10)
                .zip(percentile(&ratios, 90))
                .map(Into::into),
        }
    }
}

fn percentile(samples: &[f64], percent: usize) -> Option<f64> {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    Some(sorted[(samples.len().checked_sub(1)? * percent + 50) / 100])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ratio_is_taken_round_by_round_so_drift_and_a_stall_cancel() {
        let other: Vec<f64> = (1..=11).map(f64::from).collect();
        let mut port: Vec<f64> = other.iter().map(|time| time * 2.0).collect();
        port[0] = 500.0;
        let timing = Timing::of("pass", &port, &other);
        assert_eq!((timing.port_ms, timing.other_ms), (Some(14.0), Some(6.0)));
        assert_eq!((timing.ratio, timing.spread), (Some(2.0), Some([2.0, 2.0])));
        assert_eq!(Timing::of("alone", &port, &[]).ratio, None);
    }

    #[test]
    fn no_sample_is_taken_before_the_clock_has_risen() {
        let worked = std::cell::Cell::new(0.0);
        let stopwatch = Box::new(|repeats| {
            let time = if worked.get() < 90.0 { 4.0 } else { 1.0 };
            worked.set(worked.get() + time * f64::from(repeats));
            Ok(vec![time])
        });
        let mut lane = Lane {
            stopwatch,
            samples: Vec::new(),
        };
        let pace = Pace {
            warm_up_milliseconds: 100.0,
            rounds: 3,
        };
        alternate(vec![&mut lane], pace).unwrap();
        assert_eq!(lane.samples, [[1.0]; 3]);
    }

    #[test]
    fn the_sides_take_turns_at_going_first() {
        let order = std::cell::RefCell::new(String::new());
        let lane = |name: &'static str| {
            let order = &order;
            let stopwatch = Box::new(move |_| {
                order.borrow_mut().push_str(name);
                Ok(vec![1.0])
            });
            Lane {
                stopwatch,
                samples: Vec::new(),
            }
        };
        let pace = Pace {
            warm_up_milliseconds: 0.0,
            rounds: 3,
        };
        alternate(vec![&mut lane("a"), &mut lane("b")], pace).unwrap();
        assert_eq!(
            order.into_inner(),
            "ab".repeat(WARM_UP_ROUNDS as usize) + "abbaab"
        );
    }
}
