//! The steps of one frame.

mod second_dispatch;
mod step;

use std::collections::HashSet;
use std::ops::Range;

use indexmap::IndexSet;
use shaderport_manifest::{self as manifest, ClipSpace, Dimension, Manifest, Pass, Text, Write};

use crate::Expression;
use crate::resources::{ResourceKind, Resources, SideKind};
pub use second_dispatch::SecondDispatch;
pub use step::{Indirect, Step};

/// What a host does in each frame.
#[derive(Clone, Debug, Default)]
pub struct Steps {
    /// What comes before the first pass.
    pub start: Vec<Step>,
    /// Parallel to the manifest's passes.
    pub passes: Vec<PassSteps>,
    /// All the passes by their indexes, in runs that repeat or do not.
    pub groups: Vec<(Range<usize>, Option<Repeat>)>,
}

/// A draw or a dispatch, after the copies that it draws onto and before the levels that are made of its targets.
#[derive(Clone, Debug)]
pub struct PassSteps {
    pub steps: Vec<Step>,
    /// The optional textures that it writes. If one is left out, so are all these steps.
    pub only_with: Vec<String>,
    /// Where this is 0, `otherwise` takes the place of `steps`.
    pub when: Option<Expression>,
    pub otherwise: Vec<Step>,
    /// The fact that counts the turns of its group, if it repeats.
    pub turn: Option<String>,
    /// The fact `target_size`, where the pass has no attachment to give it.
    pub target_size: Expression,
    /// That of the side's positions and matrices.
    pub clip_space: ClipSpace,
    /// Where its last workgroup reads what the others stored.
    pub second_dispatch: Option<SecondDispatch>,
}

/// How a group of passes repeats.
#[derive(Clone, Debug)]
pub struct Repeat {
    /// The fact that counts its turns.
    pub turn: String,
    pub times: Expression,
    pub after_each_turn: Vec<Step>,
    /// What brings a result back into the host's own texture or buffer, after an odd number of turns.
    pub after_odd_turns: Vec<Step>,
}

impl Steps {
    pub(crate) fn new(manifest: &Manifest, resources: &Resources) -> Self {
        let (mut groups, mut next) = (Vec::new(), 0);
        while next < manifest.passes.len() {
            let repeat = manifest.repeat_of(next);
            let passes = next..next + repeat.map_or(1, |own| own.1.passes.len());
            next = passes.end;
            groups.push((
                passes,
                repeat.map(|(turn, own)| Repeat::new(turn, own, resources)),
            ));
        }
        let pass = |index| PassSteps::new(manifest, index, resources);
        Self {
            start: start(manifest, resources),
            passes: (0..manifest.passes.len()).map(pass).collect(),
            groups,
        }
    }

    /// Whether every frame starts by clearing all of it.
    pub fn clears(&self, resource: &str) -> bool {
        self.start.contains(&Step::clear(resource))
    }

    pub fn generates_levels(&self, resource: &str) -> bool {
        (self.iter())
            .any(|step| matches!(step, Step::GenerateLevels { texture } if texture == resource))
    }

    /// Each step once and in order, whether and however often it runs.
    pub fn iter(&self) -> impl Iterator<Item = &Step> {
        let groups = self.groups.iter().flat_map(|(passes, repeat)| {
            let passes = self.passes[passes.clone()].iter();
            let ends = (repeat.iter())
                .flat_map(|own| own.after_each_turn.iter().chain(&own.after_odd_turns));
            (passes.flat_map(|pass| pass.steps.iter().chain(&pass.otherwise))).chain(ends)
        });
        self.start.iter().chain(groups)
    }

    /// As a host's description lists them, with conditions and repeated groups as steps that hold others.
    pub fn nested(&self) -> Vec<Step> {
        let of_pass = |pass: &PassSteps| match pass.when.clone() {
            None => pass.steps.clone(),
            Some(condition) => vec![Step::When {
                condition,
                steps: pass.steps.clone(),
                otherwise: pass.otherwise.clone(),
            }],
        };
        let mut all = self.start.clone();
        for (passes, repeat) in self.groups.iter().cloned() {
            let steps = self.passes[passes].iter().flat_map(of_pass);
            match repeat {
                None => all.extend(steps),
                Some(own) => all.push(Step::Repeat {
                    turn: own.turn,
                    times: own.times,
                    steps: steps.chain(own.after_each_turn).collect(),
                    after_odd_turns: own.after_odd_turns,
                }),
            }
        }
        all
    }
}

fn start(manifest: &Manifest, resources: &Resources) -> Vec<Step> {
    let (mut written, mut copied_over) = (HashSet::new(), HashSet::new());
    for (index, pass) in manifest.passes.iter().enumerate() {
        let repeat = manifest.repeat_of(index);
        written.extend(repeat.iter().flat_map(|own| own.1.swap.iter().flatten()));
        for write in pass.write.values() {
            let is_always_copied = write.onto.is_some()
                && repeat.is_none()
                && (pass.when.is_none() || write.otherwise.is_some());
            if written.insert(&write.resource) && is_always_copied {
                copied_over.insert(&write.resource);
            }
        }
    }
    let mut steps = Vec::new();
    for own in resources.iter() {
        let (name, keep, frames) = (|| own.name.to_string(), own.is_kept, own.history);
        let is_given = own.kind == ResourceKind::Input || own.contents.is_from_host();
        let is_cleared = !is_given && !keep && !copied_over.contains(&own.name);
        steps.extend((frames > 0).then(|| Step::Swap {
            resource: name(),
            keep,
            frames,
        }));
        steps.extend(is_cleared.then(|| Step::clear(&own.name)));
        let is_reset = own.is_cleared_on_reset && (keep || frames > 0);
        steps.extend(is_reset.then(|| Step::ClearOnReset { resource: name() }));
    }
    let generating = manifest.inputs.iter().filter(|own| own.1.generate_levels);
    let generating = generating.map(|(name, _)| name.to_string());
    steps.extend(generating.map(|texture| Step::GenerateLevels { texture }));
    steps
}

impl Repeat {
    fn new(turn: &Text, declared: &manifest::Repeat, resources: &Resources) -> Self {
        let exchange = |pair: &[Text; 2]| Step::Exchange {
            resources: pair.each_ref().map(Text::to_string),
        };
        let is_the_hosts = |name| {
            resources
                .named(name)
                .is_some_and(|own| own.contents.is_from_host())
        };
        let of_host = declared.swap.iter().filter(|pair| is_the_hosts(&pair[0]));
        Self {
            turn: turn.to_string(),
            times: Expression::of(&declared.times),
            after_each_turn: declared.swap.iter().map(exchange).collect(),
            after_odd_turns: Vec::from_iter(
                of_host.flat_map(|pair| [exchange(pair), copy(&pair[1], &pair[0])]),
            ),
        }
    }
}

/// A texture that is copied to itself gets its history.
fn copy(from: &Text, to: &Text) -> Step {
    Step::Copy {
        from: from.to_string(),
        previous_frame: from == to,
        to: to.to_string(),
    }
}

impl PassSteps {
    fn new(manifest: &Manifest, index: usize, resources: &Resources) -> Self {
        let pass = &manifest.passes[index];
        let copies = |source: fn(&Write) -> &Option<Text>| {
            let writes = pass.write.values();
            Vec::from_iter(
                writes.filter_map(|own| Some(copy(source(own).as_ref()?, &own.resource))),
            )
        };
        let mut steps = copies(|write| &write.onto);
        let (target_size, extent) = first_written(pass, resources).unzip();
        let (name, levels) = (
            pass.name.to_string(),
            pass.each_level.as_ref().map(Expression::of),
        );
        let indirect = pass.indirect.as_ref().map(|own| Indirect {
            buffer: own.buffer.to_string(),
            offset: own.offset,
        });
        let by_hand = manifest
            .hand_written_dispatch(pass)
            .filter(|_| resources.side == SideKind::HandWrittenPort);
        let invocations = by_hand
            .or(pass.dispatch.as_ref())
            .map(Expression::of)
            .or(extent);
        steps.push(match pass.compute {
            Some(_) => Step::Dispatch {
                pass: name,
                levels,
                invocations: invocations.filter(|_| indirect.is_none()),
                indirect,
            },
            None => Step::Draw {
                pass: name,
                levels,
                indirect,
            },
        });
        let written: IndexSet<_> = pass.write.values().map(|write| &write.resource).collect();
        let mut only_with = Vec::new();
        for name in written {
            let Some(declared) = manifest.textures.get(name) else {
                continue;
            };
            let texture = name.to_string();
            only_with.extend(declared.optional.then(|| texture.clone()));
            steps.extend((declared.generate_levels).then_some(Step::GenerateLevels { texture }));
        }
        Self {
            steps,
            only_with,
            second_dispatch: None,
            when: pass.when.as_ref().map(Expression::of),
            otherwise: copies(|write| &write.otherwise),
            turn: manifest.repeat_of(index).map(|own| own.0.to_string()),
            target_size: target_size.unwrap_or_else(|| Expression::new("render")),
            clip_space: match (pass.clip, resources.side) {
                (None, _) => ClipSpace::Webgpu,
                (Some(clip), SideKind::Upstream) => clip.upstream,
                (Some(clip), _) => clip.host,
            },
        }
    }

    /// `[first, last]`, if the pass repeats over levels.
    pub fn levels(&self) -> Option<&Expression> {
        self.steps.iter().find_map(|step| match step {
            Step::Draw { levels, .. } | Step::Dispatch { levels, .. } => levels.as_ref(),
            _ => None,
        })
    }

    pub fn indirect(&self) -> Option<&Indirect> {
        self.steps.iter().find_map(|step| match step {
            Step::Draw { indirect, .. } | Step::Dispatch { indirect, .. } => indirect.as_ref(),
            _ => None,
        })
    }

    /// What a dispatch covers, unless it is indirect or the manifest does not tell.
    pub fn invocations(&self) -> Option<&Expression> {
        self.steps.iter().find_map(|step| match step {
            Step::Dispatch { invocations, .. } => invocations.as_ref(),
            _ => None,
        })
    }

    /// Whether it runs exactly once in every frame.
    pub fn runs_once(&self) -> bool {
        let is_unconditional = self.only_with.is_empty() && self.when.is_none();
        is_unconditional && self.turn.is_none() && self.levels().is_none()
    }
}

/// The size of the first texture that the pass writes, at the largest level that it writes.
/// Then the same with its layers or slices, unless the pass writes only single ones.
fn first_written(pass: &Pass, resources: &Resources) -> Option<(Expression, Expression)> {
    let call = Expression::call;
    let mut written = pass
        .write
        .values()
        .filter_map(|write| resources.named(&write.resource));
    let texture = written.find(|resource| resource.kind == ResourceKind::Texture)?;
    let writes = || {
        pass.write
            .values()
            .filter(|write| write.resource == texture.name)
    };
    let shape = &texture.shape;
    let own =
        (pass.each_level.is_some() && shape.levels.is_some()).then(|| Expression::new("level"));
    let levels = writes().map(|write| write.level.as_ref().map(Expression::of).or(own.clone()));
    let level = levels.reduce(|a, b| Some(call("min", &[a?, b?])))?;
    let arguments = [Expression::name(&texture.name)]
        .into_iter()
        .chain(level.clone());
    let size = call("size", &Vec::from_iter(arguments)).at(&pass.name);
    let layers = match (shape.dimension, level) {
        _ if writes().all(|write| write.layer.is_some()) => None,
        (Dimension::D3, level) => {
            // The third component of a volume's extent, if it has one, comes before its `layers`.
            let depth = format!("float[]({}, {})[2]", shape.extent, shape.layers);
            Some(match level {
                Some(level) => format!("max(1, floor(ceil({depth}) / exp2({level})))"),
                None => depth,
            })
        }
        _ => (shape.layers > 1).then(|| shape.layers.to_string()),
    };
    let extent = layers.map(|layers| call("vec3", &[size.clone(), Expression::new(layers)]));
    Some((size.clone(), extent.unwrap_or(size).at(&pass.name)))
}
