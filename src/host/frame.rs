//! The steps of one frame.

use std::fmt;

use serde::Serialize;
use shaderport_manifest::{self as manifest, Frame, Manifest};

use super::{Contents, Description, Expression, Pass};

/// One thing that a host does in each frame. Names are those of the description's textures, buffers and passes.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Step {
    /// What the resource holds becomes the previous frame's. With `keep`, it also stays this frame's.
    #[non_exhaustive]
    Swap { resource: String, keep: bool },
    /// Gives the resource its `contents` again.
    #[non_exhaustive]
    Clear { resource: String },
    #[non_exhaustive]
    Copy {
        from: String,
        previous_frame: bool,
        to: String,
    },
    /// Makes each level after the first by averaging the one above.
    #[non_exhaustive]
    GenerateLevels { texture: String },
    /// `levels` is `[first, last]`: it repeats for each, as the fact `level`.
    #[non_exhaustive]
    Draw {
        pass: String,
        levels: Option<Expression>,
    },
    /// Covers `invocations` with whole workgroups. They are absent while the manifest lacks them.
    #[non_exhaustive]
    Dispatch {
        pass: String,
        levels: Option<Expression>,
        invocations: Option<Expression>,
    },
}

pub(super) fn steps(manifest: &Manifest, description: &Description) -> Vec<Step> {
    let writes = || manifest.passes.iter().flat_map(|pass| pass.write.values());
    let has_history = |name: &str| {
        let mut reads = manifest.passes.iter().flat_map(|pass| pass.read.values());
        reads.any(|read| *read.resource == *name && read.frame == Some(Frame::Previous))
            || writes().any(|write| *write.resource == *name && write.onto.as_deref() == Some(name))
    };
    let is_kept = |name: &str| match manifest.buffers.get(name) {
        Some(buffer) => !buffer.clear,
        None => manifest
            .textures
            .get(name)
            .is_some_and(|texture| texture.keep),
    };
    let textures = description
        .textures
        .iter()
        .map(|texture| (&texture.name, &texture.contents));
    let resources = textures.chain(
        description
            .buffers
            .iter()
            .map(|buffer| (&buffer.name, &buffer.contents)),
    );
    let mut steps = Vec::new();
    for (name, contents) in resources {
        if has_history(name) {
            steps.push(Step::Swap {
                resource: name.clone(),
                keep: is_kept(name),
            });
        }
        let first_write = writes().find(|write| *write.resource == **name);
        let is_copied_over = first_write.is_some_and(|write| write.onto.is_some());
        let is_own = match contents {
            Contents::Computed { .. } => manifest.buffers.contains_key(name.as_str()),
            _ => matches!(contents, Contents::Cleared { .. }),
        };
        if is_own && !is_kept(name) && !is_copied_over {
            steps.push(Step::Clear {
                resource: name.clone(),
            });
        }
    }
    let generating = manifest
        .inputs
        .iter()
        .filter(|(_, input)| input.generate_levels);
    steps.extend(generating.map(|(name, _)| Step::GenerateLevels {
        texture: name.to_string(),
    }));
    for (declared, pass) in manifest.passes.iter().zip(&description.passes) {
        steps.extend(declared.write.values().filter_map(|write| {
            let from = write.onto.as_ref()?;
            Some(Step::Copy {
                from: from.to_string(),
                previous_frame: *from == write.resource,
                to: write.resource.to_string(),
            })
        }));
        let levels = declared.each_level.as_ref().map(Expression::new);
        steps.push(match declared.compute {
            Some(_) => Step::Dispatch {
                pass: pass.name.clone(),
                levels,
                invocations: invocations(declared, pass, description),
            },
            None => Step::Draw {
                pass: pass.name.clone(),
                levels,
            },
        });
        let written = declared.write.values().map(|write| &write.resource);
        let generating = written.filter(|name| {
            manifest
                .textures
                .get(*name)
                .is_some_and(|texture| texture.generate_levels)
        });
        steps.extend(generating.map(|name| Step::GenerateLevels {
            texture: name.to_string(),
        }));
    }
    steps
}

/// The manifest's `dispatch`, or else the extent of the first texture written, as the pass sees it.
fn invocations(
    declared: &manifest::Pass,
    pass: &Pass,
    description: &Description,
) -> Option<Expression> {
    if let Some(dispatch) = &declared.dispatch {
        return Some(Expression::new(dispatch));
    }
    let (write, texture) = declared.write.values().find_map(|write| {
        Some((
            write,
            description
                .textures
                .iter()
                .find(|texture| texture.name == *write.resource)?,
        ))
    })?;
    let bound = pass
        .bindings
        .iter()
        .find(|binding| binding.resource.as_ref() == Some(&texture.name));
    let level = write.level.as_deref().or(declared
        .each_level
        .as_ref()
        .filter(|_| bound.is_some())
        .map(|_| "level"));
    let size = format!(
        "size({}{})",
        texture.name,
        level.map_or(String::new(), |level| format!(", {level}"))
    );
    Some(Expression::new(match texture.shape.layers {
        layers if layers > 1 && write.layer.is_none() => format!("vec3({size}, {layers})"),
        _ => size,
    }))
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
