//! The `[wgsl]` table: how a port written by hand differs from the generated one.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{ClipSpace, Convention, Format, Manifest, Names, Pass, Text, Uniform};

/// How the WGSL given to `verify --wgsl` differs from the generated files.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
#[schemars(!default)]
#[non_exhaustive]
pub struct HandWritten {
    /// The file of each pass that names none of its own.
    pub file: Option<Text>,
    /// The conditions and the values that the host gives the WGSL, over upstream's macros.
    pub defines: IndexMap<Text, Text>,
    /// Folders searched for its includes and modules, relative to the folder given to `--wgsl`.
    pub include_dirs: Names,
    /// By pass name.
    #[serde(rename = "pass")]
    pub passes: IndexMap<Text, HandWrittenPass>,
    /// By input name.
    #[serde(rename = "input")]
    pub inputs: IndexMap<Text, HandWrittenInput>,
    /// By texture name.
    #[serde(rename = "texture")]
    pub textures: IndexMap<Text, HandWrittenTexture>,
    /// Values of WGSL uniform fields that upstream lacks or defines otherwise.
    pub uniforms: IndexMap<Text, Uniform>,
    /// Code that the port does otherwise on purpose. Upstream is run with it replaced.
    #[serde(rename = "replace")]
    pub replacements: Vec<Replacement>,
    /// The `changes` rewrites that the port makes too. Upstream is run with them.
    pub keeps: Names,
    /// The port has 32-bit floats for upstream's 16-bit ones. Upstream is run so too.
    pub widened: bool,
    /// What a library's callers keep to, by `PARAMETER` or `FUNCTION.PARAMETER` as upstream names them.
    pub premises: IndexMap<Text, Premise>,
}

/// What is taken for granted of a parameter: `"unit"` for a vector of length 1, or `[low, high]` for each component.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Text")]
#[schemars(with = "Text")]
#[non_exhaustive]
pub enum Premise {
    /// It is a vector of length 1.
    Unit,
    /// Each component is between these two.
    Within([f64; 2]),
}

impl std::str::FromStr for Premise {
    type Err = &'static str;

    /// From `unit`, or two numbers such as `0..1`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let list = text
            .strip_prefix("vec2(")
            .and_then(|list| list.strip_suffix(')'));
        let ends = list.map_or(text.split_once(".."), |list| list.split_once(','));
        let number = |end: &str| {
            end.trim()
                .parse()
                .ok()
                .filter(|end: &f64| end.abs() <= f32::MAX.into())
        };
        match ends.map(|(low, high)| [low, high].map(number)) {
            None if text == "unit" => Ok(Self::Unit),
            Some([Some(low), Some(high)]) if low <= high => Ok(Self::Within([low, high])),
            _ => Err("a premise is \"unit\", or the least and the greatest value"),
        }
    }
}

impl TryFrom<Text> for Premise {
    type Error = &'static str;

    fn try_from(text: Text) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl HandWritten {
    /// Whether it says nothing of the port's interface or of what it computes.
    pub fn is_empty(&self) -> bool {
        self.passes.is_empty()
            && self.file.is_none()
            && self.inputs.is_empty()
            && self.textures.is_empty()
            && self.uniforms.is_empty()
            && self.replacements.is_empty()
            && self.keeps.is_empty()
            && !self.widened
    }
}

impl Manifest {
    /// The pass of the hand-written port that does the work of `pass` too, if another does.
    pub fn merger_of(&self, pass: &Pass) -> Option<&Text> {
        self.hand_written
            .passes
            .get(&pass.name)?
            .merged_into
            .as_ref()
    }

    /// What the host of the hand-written port dispatches for `pass`, if not what upstream's does.
    pub fn hand_written_dispatch(&self, pass: &Pass) -> Option<&Text> {
        self.hand_written.passes.get(&pass.name)?.dispatch.as_ref()
    }

    /// The pass of upstream's that `pass` is split from, if only the hand-written port has it.
    pub fn whole_of(&self, pass: &Pass) -> Option<&Text> {
        self.hand_written.passes.get(&pass.name)?.part_of.as_ref()
    }

    /// The names and the tables of the passes that the hand-written port has split from `pass`, in their order.
    pub fn parts_of(&self, pass: &Pass) -> Vec<(&Text, &HandWrittenPass)> {
        let tables = self.hand_written.passes.iter();
        Vec::from_iter(tables.filter(|own| own.1.part_of.as_ref() == Some(&pass.name)))
    }

    /// The channels that hold `texture`, if a pass of the hand-written port packs it with others.
    pub fn packing_of(&self, texture: &Text) -> Option<&Text> {
        self.passes.iter().find_map(|pass| {
            let (key, _) = pass.write.iter().find(|own| own.1.resource == *texture)?;
            self.hand_written.passes.get(&pass.name)?.channels.get(key)
        })
    }

    /// Whether the hand-written port has one buffer in `pass` where upstream reads one and writes another.
    pub fn updates_in_place(&self, pass: &Pass) -> bool {
        let table = self.hand_written.passes.get(&pass.name);
        table.is_some_and(|own| !own.in_place.is_empty())
    }

    /// The earlier passes whose work the hand-written port does in `pass`.
    pub fn merged_into(&self, pass: &Pass) -> Vec<&Pass> {
        let earlier = self.passes.iter();
        earlier
            .filter(|own| self.merger_of(own) == Some(&pass.name))
            .collect()
    }

    /// What the host defines for the WGSL of `pass`.
    pub fn hand_written_defines(&self, pass: &Pass) -> Vec<(String, String)> {
        let table = self.hand_written.passes.get(&pass.name);
        let own = (self.hand_written.defines.iter())
            .chain(table.into_iter().flat_map(|table| &table.defines));
        let own = own.map(|(name, value)| (name.to_string(), value.to_string()));
        let mut all: IndexMap<_, _> = self.defines(pass, false).into_iter().chain(own).collect();
        all.retain(|_, value| value != "false");
        all.into_iter().collect()
    }

    /// This manifest with what the `[wgsl]` table says of its inputs, its clip spaces and upstream's side of its textures.
    /// A pass also reads what those merged into it do, under the key `PASS.BINDING`.
    /// A buffer that the port updates in place starts as a copy of the one that upstream reads.
    pub fn with_hand_written_conventions(&self) -> Self {
        let mut manifest = self.clone();
        for (name, own) in &self.hand_written.inputs {
            let input = &mut manifest.inputs[name];
            input.host = own.host.clone().or(input.host.take());
            input.upstream = own.upstream.clone().unwrap_or(input.upstream.clone());
            input.format = own.format.or(input.format);
        }
        for (name, own) in &self.hand_written.textures {
            if let Some(upstream) = &own.upstream {
                manifest.textures[name].upstream = upstream.clone();
            }
        }
        for pass in &mut manifest.passes {
            let table = self.hand_written.passes.get(&pass.name);
            if let Some((clip, host)) = pass.clip.as_mut().zip(table.and_then(|own| own.clip)) {
                clip.host = host;
            }
            for (written, read) in table.iter().flat_map(|own| &own.in_place) {
                pass.write[written].onto = Some(pass.read[read].resource.clone());
            }
            for merged in self.merged_into(pass) {
                let reads = merged.read.iter().map(|(key, read)| {
                    (
                        format!("{}.{key}", merged.name).as_str().into(),
                        read.clone(),
                    )
                });
                pass.read.extend(reads);
                for (key, uniform) in &merged.uniforms {
                    pass.uniforms.entry(key.clone()).or_insert(uniform.clone());
                }
            }
        }
        manifest
    }
}

/// An input that a hand-written port takes otherwise.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(!default)]
#[non_exhaustive]
pub struct HandWrittenInput {
    /// What the hand-written port means by it.
    pub host: Option<Convention>,
    /// What upstream means by it, in place of the input's own `upstream`.
    pub upstream: Option<Convention>,
    /// The format that it has there.
    pub format: Option<Format>,
    /// The port reads each texel where the nearest surface among its neighbours is, and upstream does not.
    pub dilated: bool,
    /// Those neighbours as `[x, y]`, in the order searched. Default: the 3x3 texels, row by row.
    pub neighbours: Option<Vec<[i8; 2]>>,
}

/// A piece of upstream's GLSL, and the GLSL for what a hand-written port does in its place.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Replacement {
    /// Upstream's tokens.
    pub glsl: Text,
    /// What stands in their place.
    pub with: Text,
    /// How often they occur, summed over the files that passes name.
    pub sites: std::num::NonZeroU32,
    /// The reason, for the verdict.
    pub why: Option<Text>,
}

impl Replacement {
    /// With its reason.
    pub fn new([glsl, with]: [Text; 2], sites: std::num::NonZeroU32, why: Option<Text>) -> Self {
        Self {
            glsl,
            with,
            sites,
            why,
        }
    }
}

/// One pass of a hand-written port.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
#[schemars(!default)]
#[non_exhaustive]
pub struct HandWrittenPass {
    /// Default `<pass>.wgsl`, or `<pass>.wesl`.
    pub file: Option<Text>,
    /// Default: the file's only entry point of the pass's stage.
    pub entry: Option<Text>,
    /// Default: `<pass>.vert.wgsl` if it exists, else `file`.
    pub vertex_file: Option<Text>,
    /// Default: the file's only vertex entry point.
    pub vertex_entry: Option<Text>,
    /// GLSL name to WGSL name, for textures, buffers, uniform fields and vertex inputs.
    pub names: IndexMap<Text, Text>,
    /// GLSL output to its WGSL location, where that differs.
    pub locations: IndexMap<Text, u32>,
    /// Conditions and values for this pass, over those of `[wgsl]`.
    pub defines: IndexMap<Text, Text>,
    /// The clip space that its host builds matrices for, in place of the pass's `clip.host`.
    pub clip: Option<ClipSpace>,
    /// The invocations that its host covers, in place of the pass's `dispatch`.
    pub dispatch: Option<Text>,
    /// GLSL output or texture to the channels that hold it, such as `"zw"`, where the port packs several into one.
    pub channels: IndexMap<Text, Text>,
    /// A storage block that upstream writes to the one that it reads, where the port updates one buffer in place.
    pub in_place: IndexMap<Text, Text>,
    /// The later pass whose WGSL also does the work of this one, which then has none.
    pub merged_into: Option<Text>,
    /// For a pass that only the port has: the pass of upstream's whose first steps it does.
    pub part_of: Option<Text>,
    /// The textures that such a pass hands on, each with its format. They have the size of that pass's target.
    pub writes: IndexMap<Text, Format>,
    /// Values of uniform fields for this pass, over those of `[wgsl]`.
    pub uniforms: IndexMap<Text, Uniform>,
}

/// An intermediate texture that a hand-written port stores otherwise.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(!default)]
#[non_exhaustive]
pub struct HandWrittenTexture {
    /// What the hand-written port means by it.
    pub host: Option<Convention>,
    /// The format that it has there.
    pub format: Option<Format>,
    /// What upstream means by it, in place of the texture's own `upstream`.
    pub upstream: Option<Convention>,
    /// Channels in which the port keeps something else, such as `"a"`. They are not compared.
    pub ignore: Option<Text>,
}

impl HandWrittenTexture {
    /// Which of the four channels are not compared.
    pub fn ignored(&self) -> [bool; 4] {
        let letters = self.ignore.as_deref().unwrap_or_default();
        [['r', 'x'], ['g', 'y'], ['b', 'z'], ['a', 'w']].map(|names| letters.contains(names))
    }
}
