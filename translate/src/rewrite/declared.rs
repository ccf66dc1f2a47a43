//! What a caller declares. All expressions are GLSL.

use crate::Location;

/// A named departure from upstream.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rewrite {
    /// Marks each rewritten site in the WGSL.
    pub name: String,
    /// GLSL functions, constants and uniforms that the steps may use.
    pub prelude: String,
    /// Applied in order.
    pub steps: Vec<Step>,
    /// A site to leave as upstream wrote it, for testing that a check notices.
    pub skip: Option<Location>,
}

impl Rewrite {
    /// A rewrite with no prelude.
    pub fn new(name: impl Into<String>, steps: Vec<Step>) -> Self {
        Self {
            name: name.into(),
            steps,
            ..Self::default()
        }
    }
}

/// One primitive, and how often it must match.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// What to do at each site.
    pub action: Action,
    /// The number of sites, which [`check_sites`](crate::check_sites) demands. A step with no count
    /// is counted together with the next.
    pub sites: Option<usize>,
}

impl Step {
    /// A step that must match `sites` times, if that is given.
    pub fn new(action: Action, sites: Option<usize>) -> Self {
        Self { action, sites }
    }
}

/// The five primitives. Each has a constructor of its name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Maps every value read from a texture or an image.
    #[non_exhaustive]
    MapRead {
        /// Its name in the GLSL.
        resource: String,
        /// Some of `rgba`. Empty means all.
        channels: String,
        /// An expression of `value`.
        to: String,
        /// Accepts a non-linear map on a filtered read, where it runs after the filter.
        after_filter: bool,
    },
    /// Maps every value written to an output or an image.
    #[non_exhaustive]
    MapWrite {
        /// Its name in the GLSL.
        resource: String,
        /// Some of `rgba`. Empty means all.
        channels: String,
        /// An expression of `value`.
        to: String,
        /// A target to add for the mapped value. The original then keeps upstream's value.
        target: Option<String>,
    },
    /// Clamps the coordinates of every load from these textures or images to their edges.
    #[non_exhaustive]
    ClampLoads {
        /// Their names in the GLSL.
        resources: Vec<String>,
    },
    /// Takes a condition as settled, and drops the branches that it rules out.
    #[non_exhaustive]
    Assume {
        /// A pattern.
        condition: String,
        /// Its value.
        is: bool,
    },
    /// Replaces every expression that matches a pattern.
    #[non_exhaustive]
    Replace {
        /// An expression in which each `$name` matches any expression.
        pattern: String,
        /// An expression of the same type, which may use the pattern's holes.
        with: String,
    },
}

impl Action {
    /// See [`Action::MapRead`].
    pub fn map_read(resource: &str, channels: &str, to: &str, after_filter: bool) -> Self {
        Self::MapRead {
            resource: resource.into(),
            channels: channels.into(),
            to: to.into(),
            after_filter,
        }
    }

    /// See [`Action::MapWrite`].
    pub fn map_write(resource: &str, channels: &str, to: &str, target: Option<&str>) -> Self {
        Self::MapWrite {
            resource: resource.into(),
            channels: channels.into(),
            to: to.into(),
            target: target.map(Into::into),
        }
    }

    /// See [`Action::ClampLoads`].
    pub fn clamp_loads(resources: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::ClampLoads {
            resources: resources.into_iter().map(Into::into).collect(),
        }
    }

    /// See [`Action::Assume`].
    pub fn assume(condition: &str, is: bool) -> Self {
        Self::Assume {
            condition: condition.into(),
            is,
        }
    }

    /// See [`Action::Replace`].
    pub fn replace(pattern: &str, with: &str) -> Self {
        Self::Replace {
            pattern: pattern.into(),
            with: with.into(),
        }
    }

    /// The primitive and its subject, for messages.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::MapRead { resource, .. } => format!("map-read `{resource}`"),
            Self::MapWrite { resource, .. } => format!("map-write `{resource}`"),
            Self::ClampLoads { resources } => format!("clamp-loads `{}`", resources.join("`, `")),
            Self::Assume { condition, .. } => format!("assume `{condition}`"),
            Self::Replace { pattern, .. } => format!("replace `{pattern}`"),
        }
    }
}
