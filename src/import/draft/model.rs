//! The manifest as an importer fills it in. `document.rs` writes it out.
//!
//! The fields are the manifest's keys, in the order in which they are written. Each value says what it rests on.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use indexmap::IndexMap;
use serde::Serialize;
use shaderport_manifest::{
    Dimension, Draw, Filter, Format, Frame, Outside, Role, TextureRole, UNCONFIRMED, Wrap,
};
use shaderport_translate::{Feature, Limit};
use toml::Value;

type Named<T> = IndexMap<String, T>;
type Key<T = Value> = Option<Noted<T>>;

/// A value, and the comment that says why it was chosen.
#[derive(Clone, Serialize)]
pub struct Noted<T = Value> {
    #[serde(rename = "$value")]
    pub value: T,
    #[serde(rename = "$evidence")]
    pub evidence: String,
}

/// A value that upstream or the user gives in so many words.
pub fn stated<T>(value: impl Into<T>) -> Noted<T> {
    derived(value, "")
}

/// A value that follows from the shaders, or that cannot be wrong.
pub fn derived<T>(value: impl Into<T>, evidence: impl Display) -> Noted<T> {
    Noted {
        value: value.into(),
        evidence: evidence.to_string(),
    }
}

/// A value that upstream's host may well not use. Both sides share it, so no comparison can tell.
pub fn guessed<T>(value: impl Into<T>, evidence: impl Display) -> Noted<T> {
    derived(value, format_args!("{UNCONFIRMED} {evidence}"))
}

#[derive(Default, Serialize)]
pub struct Draft {
    pub upstream: Upstream,
    pub target: Target,
    #[serde(rename = "parameter")]
    pub parameters: Named<Parameter>,
    pub constants: Named<Noted>,
    #[serde(rename = "input")]
    pub inputs: Named<Texture>,
    #[serde(rename = "sampler")]
    pub samplers: Named<Sampler>,
    #[serde(rename = "rewrite")]
    pub rewrites: Vec<toml::Table>,
    #[serde(rename = "texture")]
    pub textures: Named<Texture>,
    #[serde(rename = "buffer")]
    pub buffers: Named<Buffer>,
    #[serde(rename = "pass")]
    pub passes: Vec<Pass>,
    pub uniforms: Named<Noted>,
    pub verify: Verify,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Upstream {
    /// Comments above the table.
    #[serde(rename = "$notes")]
    pub notes: Vec<String>,
    pub dir: String,
    pub language: Option<&'static str>,
    pub license: Option<String>,
    pub include_dirs: Vec<String>,
    pub defines: Named<Noted>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Target {
    pub allow: Vec<&'static str>,
    pub features: Key<BTreeSet<Feature>>,
    pub min_subgroup_size: Key<u32>,
    pub limits: BTreeMap<Limit, Noted<u32>>,
}

#[derive(Serialize)]
pub struct Parameter {
    pub default: f64,
    pub range: Noted<[f64; 2]>,
    pub whole: Option<bool>,
    pub about: Option<String>,
}

/// An input, or a texture that passes write.
#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Texture {
    #[serde(rename = "$notes")]
    pub notes: Vec<String>,
    pub from: Key<String>,
    #[serde(rename = "role")]
    pub input_role: Key<Role>,
    pub file: Option<String>,
    pub dimension: Option<Dimension>,
    pub size: Key,
    pub levels: Key,
    pub generate_levels: Option<bool>,
    pub format: Key<Format>,
    pub role: Key<TextureRole>,
    pub filter: Key<Filter>,
    pub upstream: Key,
    pub host: Option<Value>,
    pub value: Key,
    pub keep: Key<bool>,
    pub clear_value: Key,
    pub clear_on_reset: Key<bool>,
    pub exported: Key<bool>,
    pub outside: Key<Outside>,
}

#[derive(Serialize)]
pub struct Sampler {
    pub filter: Noted<Filter>,
    pub wrap: Noted<Wrap>,
}

#[derive(Default, Serialize)]
pub struct Buffer {
    #[serde(rename = "$notes")]
    pub notes: Vec<String>,
    pub bytes: Key,
    pub value: Key,
    pub range: Key<[i64; 2]>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Pass {
    #[serde(rename = "$notes")]
    pub notes: Vec<String>,
    pub name: String,
    pub fragment: Option<String>,
    pub compute: Option<String>,
    pub library: Option<String>,
    pub entry: Option<String>,
    pub when: Option<String>,
    pub defines: Named<Noted>,
    pub constants: Named<Noted>,
    pub vertex_defines: Key,
    pub fragment_defines: Key,
    pub vertex: Option<String>,
    pub vertex_entry: Option<String>,
    pub clip: Key,
    pub draw: Key<Draw>,
    pub attribute: Named<Noted>,
    pub dispatch: Key<String>,
    pub read: Named<Noted<Wire>>,
    pub write: Named<Noted<Wire>>,
    pub uniforms: Named<Noted>,
}

/// What a binding reads or writes.
#[derive(Default, Serialize)]
pub struct Wire {
    /// An input, a texture or a buffer.
    #[serde(rename = "texture")]
    pub resource: String,
    pub frame: Option<Frame>,
    pub filter: Option<Filter>,
    pub level: Option<u32>,
    pub layer: Option<u32>,
    pub wrap: Option<Wrap>,
    pub onto: Option<String>,
    pub otherwise: Option<String>,
    pub resets: Option<bool>,
}

#[derive(Default, Serialize)]
pub struct Verify {
    pub ratios: Key<Vec<f64>>,
}

impl Draft {
    pub fn input(&mut self, name: &str) -> &mut Texture {
        self.inputs.entry(name.to_owned()).or_default()
    }

    pub fn texture(&mut self, name: &str) -> &mut Texture {
        self.textures.entry(name.to_owned()).or_default()
    }

    /// Leaves to the host each texture that no pass reads.
    pub fn export_unread(&mut self) {
        let Some((last, earlier)) = self.passes.split_last() else {
            return;
        };
        let wires = self
            .passes
            .iter()
            .flat_map(|pass| pass.read.values().chain(pass.write.values()));
        let reads = self.passes.iter().flat_map(|pass| pass.read.values());
        let copied = wires.flat_map(|wire| &wire.value.otherwise);
        let mut used = BTreeSet::from_iter(reads.map(|wire| &wire.value.resource).chain(copied));
        used.extend(last.write.values().map(|wire| &wire.value.resource));
        for Noted { value: wire, .. } in earlier.iter().flat_map(|pass| pass.write.values()) {
            let texture = self.textures.get_mut(&wire.resource);
            if let Some(texture) =
                texture.filter(|own| own.role.is_none() && !used.contains(&wire.resource))
            {
                texture.exported = Some(guessed(true, "no pass reads it"));
            }
        }
    }
}

impl Target {
    pub fn require(&mut self, features: impl IntoIterator<Item = Feature>) {
        for feature in features {
            let none = || derived([], "the port does not fit core WebGPU");
            self.features.get_or_insert_with(none).value.insert(feature);
        }
    }
}

impl Pass {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::default()
        }
    }
}

impl Wire {
    pub fn to(resource: &str) -> Self {
        Self {
            resource: resource.to_owned(),
            ..Self::default()
        }
    }
}
