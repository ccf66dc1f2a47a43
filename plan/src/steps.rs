//! The steps of one frame.

use std::collections::HashSet;
use std::fmt;

use indexmap::IndexSet;
use serde::Serialize;
use shaderport_manifest::{ClipSpace, Dimension, Frame, Manifest, Pass};

use crate::Expression;
use crate::resources::{ResourceKind, Resources, SideKind};

/// What a host does in each frame.
#[derive(Clone, Debug, Default)]
pub struct Steps {
    /// What comes before the first pass.
    pub start: Vec<Step>,
    /// Parallel to the manifest's passes.
    pub passes: Vec<PassSteps>,
}

/// A draw or a dispatch, after the copies that it draws onto and before the levels that are made of its targets.
#[derive(Clone, Debug)]
pub struct PassSteps {
    pub steps: Vec<Step>,
    /// The optional textures that it writes. If one is left out, so are all these steps.
    pub only_with: Vec<String>,
    /// The fact `target_size`, where the pass has no attachment to give it.
    pub target_size: Expression,
    /// That of the side's positions and matrices.
    pub clip_space: ClipSpace,
}

/// One thing that a host does in each frame. A later release may add kinds and fields.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Step {
    /// What the resource holds becomes the previous frame's. With `keep`, it also stays this frame's.
    Swap { resource: String, keep: bool },
    /// Gives the resource its `contents` again.
    Clear { resource: String },
    Copy {
        from: String,
        previous_frame: bool,
        to: String,
    },
    /// Makes each level after the first by averaging the one above.
    GenerateLevels { texture: String },
    /// `levels` is `[first, last]`: it repeats for each, as the fact `level`.
    Draw {
        pass: String,
        levels: Option<Expression>,
    },
    /// Covers `invocations` with whole workgroups. They are absent while the manifest lacks them.
    Dispatch {
        pass: String,
        levels: Option<Expression>,
        invocations: Option<Expression>,
    },
}

impl Steps {
    pub(crate) fn new(manifest: &Manifest, resources: &Resources) -> Self {
        let pass = |pass| PassSteps::new(manifest, pass, resources);
        Self {
            start: start(manifest, resources),
            passes: manifest.passes.iter().map(pass).collect(),
        }
    }

    /// Whether the previous frame's contents of `resource` are kept beside it.
    pub fn has_history(&self, resource: &str) -> bool {
        (self.start.iter())
            .any(|step| matches!(step, Step::Swap { resource: own, .. } if own == resource))
    }

    pub fn clears(&self, resource: &str) -> bool {
        let resource = resource.to_owned();
        self.start.contains(&Step::Clear { resource })
    }

    pub fn generates_levels(&self, resource: &str) -> bool {
        (self.iter())
            .any(|step| matches!(step, Step::GenerateLevels { texture } if texture == resource))
    }

    /// In running order.
    pub fn iter(&self) -> impl Iterator<Item = &Step> {
        (self.start.iter()).chain(self.passes.iter().flat_map(|pass| &pass.steps))
    }
}

fn start(manifest: &Manifest, resources: &Resources) -> Vec<Step> {
    let reads = manifest.passes.iter().flat_map(|pass| pass.read.values());
    let history = reads.filter(|read| read.frame == Some(Frame::Previous));
    let mut history: HashSet<_> = history.map(|read| &read.resource).collect();
    let (mut written, mut copied_over) = (HashSet::new(), HashSet::new());
    for write in manifest.passes.iter().flat_map(|pass| pass.write.values()) {
        history.extend(write.onto.iter().filter(|onto| **onto == write.resource));
        if written.insert(&write.resource) && write.onto.is_some() {
            copied_over.insert(&write.resource);
        }
    }
    let mut steps = Vec::new();
    for own in resources.iter() {
        let (resource, keep) = (own.name.to_string(), own.is_kept);
        if history.contains(&own.name) {
            let resource = resource.clone();
            steps.push(Step::Swap { resource, keep });
        }
        if own.kind != ResourceKind::Input && !keep && !copied_over.contains(&own.name) {
            steps.push(Step::Clear { resource });
        }
    }
    let generating = manifest
        .inputs
        .iter()
        .filter(|(_, input)| input.generate_levels);
    let generating = generating.map(|(name, _)| name.to_string());
    steps.extend(generating.map(|texture| Step::GenerateLevels { texture }));
    steps
}

impl PassSteps {
    fn new(manifest: &Manifest, pass: &Pass, resources: &Resources) -> Self {
        let copies = pass.write.values().filter_map(|write| {
            let from = write.onto.as_ref()?;
            Some(Step::Copy {
                from: from.to_string(),
                previous_frame: *from == write.resource,
                to: write.resource.to_string(),
            })
        });
        let mut steps: Vec<_> = copies.collect();
        let (target_size, extent) = first_written(pass, resources).unzip();
        let levels = pass.each_level.as_ref().map(Expression::of);
        steps.push(match pass.compute {
            Some(_) => Step::Dispatch {
                pass: pass.name.to_string(),
                levels,
                invocations: pass.dispatch.as_ref().map(Expression::of).or(extent),
            },
            None => Step::Draw {
                pass: pass.name.to_string(),
                levels,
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
            steps.extend(
                declared
                    .generate_levels
                    .then_some(Step::GenerateLevels { texture }),
            );
        }
        Self {
            steps,
            only_with,
            target_size: target_size.unwrap_or_else(|| Expression::new("render")),
            clip_space: pass
                .clip
                .map_or(ClipSpace::Webgpu, |clip| match resources.side {
                    SideKind::Upstream => clip.upstream,
                    _ => clip.host,
                }),
        }
    }

    /// `[first, last]`, if the pass repeats over levels.
    pub fn levels(&self) -> Option<&Expression> {
        self.steps.iter().find_map(|step| match step {
            Step::Draw { levels, .. } | Step::Dispatch { levels, .. } => levels.as_ref(),
            _ => None,
        })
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

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let repeats = |levels: &Option<Expression>| {
            levels.as_ref().map_or(String::new(), |levels| {
                format!(", at each level of {levels}")
            })
        };
        match self {
            Self::Swap {
                resource,
                keep: false,
            } => write!(f, "swap `{resource}` with last frame's"),
            Self::Swap {
                resource,
                keep: true,
            } => write!(f, "copy `{resource}` to last frame's"),
            Self::Clear { resource } => write!(f, "clear `{resource}`"),
            Self::Copy {
                from,
                previous_frame: false,
                to,
            } => write!(f, "copy `{from}` to `{to}`"),
            Self::Copy { from, to, .. } => write!(f, "copy last frame's `{from}` to `{to}`"),
            Self::GenerateLevels { texture } => write!(f, "generate the levels of `{texture}`"),
            Self::Draw { pass, levels } => write!(f, "draw `{pass}`{}", repeats(levels)),
            Self::Dispatch {
                pass,
                levels,
                invocations,
            } => {
                let over = invocations
                    .as_ref()
                    .map_or(String::new(), |size| format!(" over {size}"));
                write!(f, "dispatch `{pass}`{over}{}", repeats(levels))
            }
        }
    }
}
