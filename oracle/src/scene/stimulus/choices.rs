//! What the search has chosen for the inputs that a manifest leaves free.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use shaderport_plan::interface::MemberType;

use crate::scene::encode::pattern::{Seeded, within};

/// A free input.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    /// A field, in every element of the arrays around it: `lights[].color`.
    Uniform(String),
    /// The seeded contents of an input or a buffer.
    Contents(String),
    Constant(String),
    Parameter(String),
    Frame,
    Time,
    DeltaTime,
}

impl Subject {
    pub fn uniform(name: &str) -> Self {
        let parts = name.split('[');
        let parts = parts.map(|part| part.find(']').map_or(part, |close| &part[close..]));
        Self::Uniform(parts.collect::<Vec<_>>().join("["))
    }
}

/// What takes the place of an input's usual values.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Pick {
    /// In every component.
    All(f64),
    Between([f64; 2]),
    /// About half of the components, words or patches hold one of these.
    Among(Vec<f64>),
}

impl Pick {
    /// `share` is how far `usual` lies through its range. `lot` is a random number from 0 to 1, which chooses among values.
    pub fn value(&self, usual: f64, share: f64, lot: f64, whole: bool) -> f64 {
        match self {
            Self::All(value) => *value,
            Self::Between(range) => within(*range, share, whole),
            Self::Among(values) => {
                let index = (lot * 2.0 * values.len() as f64) as usize;
                values.get(index).copied().unwrap_or(usual)
            }
        }
    }

    /// [`Self::value`] for one of many places that are independent of each other.
    pub fn value_at(&self, usual: f64, seeded: Seeded, index: usize, whole: bool) -> f64 {
        self.value(usual, seeded.at(index), seeded.at(!index), whole)
    }
}

/// What both sides must agree on to give a uniform the same seeded value.
#[derive(Debug, Default)]
pub(crate) struct Fields {
    /// By the last part of a field's name.
    pub declared: HashMap<String, MemberType>,
    /// Names that several blocks have. Their seeds take in the block's name.
    pub shared: HashSet<String>,
}

impl Fields {
    pub fn declared(&self, name: &str) -> Option<MemberType> {
        self.declared.get(last_part(name)).copied()
    }

    /// The name that seeds a field.
    pub fn identity(&self, block: &str, field: &str) -> String {
        match self.shared.contains(field) {
            true => format!("{}.{field}", block.trim_end_matches('_')),
            false => field.to_owned(),
        }
    }
}

/// The innermost member's name: `color`, for `lights[1].color[0]`.
pub(crate) fn last_part(name: &str) -> &str {
    let member = name.rsplit('.').next().unwrap_or(name);
    member.split('[').next().unwrap_or(member)
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Choices {
    pub fields: Arc<Fields>,
    pub picks: IndexMap<Subject, Pick>,
    /// The number of the search's trial. A trial also varies what scenes hold fixed, such as exposure and alpha.
    pub trial: Option<u32>,
}

impl Choices {
    /// Whether targets start with patterns in place of zeros. Only some trials do that, since a loop may need the zeros to end.
    pub fn covers_targets(&self) -> bool {
        self.trial.is_some_and(|trial| trial % 4 == 0)
    }

    /// Whether patterns exceed 1. A shader may make an index of a texel, and only trials are checked for indexes out of range.
    pub fn overshoots(&self) -> bool {
        self.trial.is_some_and(|trial| trial % 3 != 1)
    }

    /// Whether NaN is put into the inputs that may hold it. Few trials do that, since NaN spreads and hides other differences.
    pub fn plants_nan(&self) -> bool {
        self.trial.is_some_and(|trial| trial % 16 == 1)
    }

    pub fn contents(&self, resource: &str) -> Option<&Pick> {
        self.picks.get(&Subject::Contents(resource.to_owned()))
    }

    pub fn number(&self, subject: &Subject) -> Option<f64> {
        match self.picks.get(subject)? {
            Pick::All(value) => Some(*value),
            _ => None,
        }
    }
}

impl fmt::Display for Choices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let short = |value: &f64| match value.fract() {
            0.0 => value.to_string(),
            _ => (*value as f32).to_string(),
        };
        let described = self.picks.iter().map(|(subject, pick)| {
            let name = match subject {
                Subject::Uniform(name)
                | Subject::Contents(name)
                | Subject::Constant(name)
                | Subject::Parameter(name) => name,
                Subject::DeltaTime => "delta_time",
                Subject::Frame => "frame",
                Subject::Time => "time",
            };
            match pick {
                Pick::All(value) => format!("`{name}` = {}", short(value)),
                Pick::Between([low, high]) => {
                    format!("`{name}` from {} to {}", short(low), short(high))
                }
                Pick::Among(values) => {
                    let values: Vec<_> = values.iter().map(short).collect();
                    format!("`{name}` in part {}", values.join(" or "))
                }
            }
        });
        f.write_str(&described.collect::<Vec<_>>().join(", "))
    }
}
