//! One step of a frame, as data and as text.

use std::fmt;

use serde::Serialize;

use crate::Expression;

/// One thing that a host does in each frame. A later release may add kinds and fields.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Step {
    /// What the resource holds becomes the previous frame's, and each of its `frames` of history grows a frame older.
    /// With `keep`, it also stays this frame's.
    Swap {
        resource: String,
        keep: bool,
        frames: u32,
    },
    /// Gives the resource its `contents` again.
    ///
    /// Passes overwrite what it leaves out, or never write it. So it is never wrong to clear all, in every frame.
    Clear {
        resource: String,
        /// Only these levels need it.
        #[serde(skip_serializing_if = "Option::is_none")]
        levels: Option<Vec<u32>>,
        /// It is not needed where this is not 0.
        #[serde(skip_serializing_if = "Option::is_none")]
        unless: Option<Expression>,
    },
    /// In a frame with `reset`, gives the resource and its history their `contents` again.
    ClearOnReset { resource: String },
    Copy {
        from: String,
        previous_frame: bool,
        to: String,
    },
    /// Each gets what the other holds.
    Exchange { resources: [String; 2] },
    /// Makes each level after the first by averaging the one above.
    GenerateLevels { texture: String },
    /// `levels` is `[first, last]`: it repeats for each, as the fact `level`.
    Draw {
        pass: String,
        levels: Option<Expression>,
        indirect: Option<Indirect>,
    },
    /// Covers `invocations` with whole workgroups. They are absent if it is `indirect`, and while the manifest lacks them.
    Dispatch {
        pass: String,
        levels: Option<Expression>,
        invocations: Option<Expression>,
        indirect: Option<Indirect>,
    },
    /// `steps`, or `otherwise` where the condition is 0.
    When {
        condition: Expression,
        steps: Vec<Step>,
        otherwise: Vec<Step>,
    },
    /// `steps`, so many `times`, with the fact that `turn` names counting from 0.
    Repeat {
        turn: String,
        times: Expression,
        steps: Vec<Step>,
        after_odd_turns: Vec<Step>,
    },
}

/// Where a dispatch has its three counts of workgroups, or a draw its four arguments.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Indirect {
    /// The manifest's buffer.
    pub buffer: String,
    /// In bytes.
    pub offset: u32,
}

impl Step {
    /// Of the whole resource, in every frame.
    pub(crate) fn clear(resource: &str) -> Self {
        Self::Clear {
            resource: resource.into(),
            levels: None,
            unless: None,
        }
    }

    /// The resources that it concerns, beside those that a pass is wired to.
    pub fn resources(&self) -> Vec<&str> {
        match self {
            Self::Swap { resource, .. }
            | Self::Clear { resource, .. }
            | Self::ClearOnReset { resource }
            | Self::GenerateLevels { texture: resource } => vec![resource],
            Self::Copy { from: a, to: b, .. } | Self::Exchange { resources: [a, b] } => vec![a, b],
            Self::Draw { indirect, .. } | Self::Dispatch { indirect, .. } => {
                indirect.iter().map(|own| own.buffer.as_str()).collect()
            }
            Self::When { .. } | Self::Repeat { .. } => Vec::new(),
        }
    }
}

/// `title` and then `steps`, on indented lines. Nothing if there are none.
fn block(title: &str, steps: &[Step]) -> String {
    let lines = String::from_iter(steps.iter().map(|step| format!("\n{step}")));
    match steps.is_empty() {
        true => String::new(),
        false => format!("{title}:{}", lines.replace('\n', "\n  ")),
    }
}

/// What follows the name of a pass.
fn manner(levels: &Option<Expression>, indirect: &Option<Indirect>) -> String {
    let indirect = indirect
        .iter()
        .map(|own| format!(" as `{}` says at byte {}", own.buffer, own.offset));
    let levels = levels.iter().map(|own| format!(", at each level of {own}"));
    indirect.chain(levels).collect()
}

/// A step that holds others takes several lines.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::Swap {
                resource,
                keep,
                frames,
            } => {
                let older = (*frames > 1).then(|| format!(", and keep {frames} frames of it"));
                let (verb, to) = if *keep {
                    ("copy", "to")
                } else {
                    ("swap", "with")
                };
                format!(
                    "{verb} `{resource}` {to} last frame's{}",
                    older.unwrap_or_default()
                )
            }
            Self::Clear {
                resource,
                levels,
                unless,
            } => {
                let levels =
                    String::from_iter(levels.iter().map(|own| format!("levels {own:?} of ")));
                let unless = String::from_iter(unless.iter().map(|own| format!(", unless {own}")));
                format!("clear {levels}`{resource}`{unless}")
            }
            Self::ClearOnReset { resource } => {
                format!("on a reset, clear `{resource}` and its history")
            }
            Self::Copy {
                from,
                previous_frame,
                to,
            } => {
                let whose = if *previous_frame { "last frame's " } else { "" };
                format!("copy {whose}`{from}` to `{to}`")
            }
            Self::Exchange { resources: [a, b] } => format!("exchange `{a}` and `{b}`"),
            Self::GenerateLevels { texture } => format!("generate the levels of `{texture}`"),
            Self::Draw {
                pass,
                levels,
                indirect,
            } => format!("draw `{pass}`{}", manner(levels, indirect)),
            Self::Dispatch {
                pass,
                levels,
                invocations,
                indirect,
            } => {
                let over = String::from_iter(invocations.iter().map(|own| format!(" over {own}")));
                format!("dispatch `{pass}`{over}{}", manner(levels, indirect))
            }
            Self::When {
                condition,
                steps,
                otherwise,
            } => block(&format!("when {condition}"), steps) + &block("\notherwise", otherwise),
            Self::Repeat {
                turn,
                times,
                steps,
                after_odd_turns,
            } => {
                block(&format!("for each `{turn}` below {times}"), steps)
                    + &block("\nafter an odd number of turns", after_odd_turns)
            }
        })
    }
}
