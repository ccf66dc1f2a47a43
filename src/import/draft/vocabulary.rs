//! The words that the drafter looks for in names. `vocabulary.toml` lists and explains them.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;
use shaderport_manifest::Role;

pub static WORDS: LazyLock<Vocabulary> = LazyLock::new(|| {
    toml::from_str(include_str!("vocabulary.toml")).expect("the vocabulary is valid")
});

type List = Vec<String>;

/// A struct for each table. Its keys are lists of words, but for those after the semicolon.
macro_rules! tables {
    ($($table:ident { $($list:ident),* $(; $($other:ident: $ty:ty),*)? })*) => {$(
        #[derive(Deserialize)]
        #[serde(rename_all = "kebab-case", deny_unknown_fields)]
        pub struct $table {
            $(pub $list: List,)*
            $($(pub $other: $ty,)*)?
        }
    )*};
}

tables! {
    Vocabulary {;
        any: AnyWords, stage: StageWords, pass: PassWords, buffer: BufferWords, texture: TextureWords, role: RoleWords,
        size: SizeWords, uniform: UniformWords, matrix: MatrixWords, attribute: AttributeWords
    }
    AnyWords { access, noise, vague, earlier, current, entry }
    StageWords { vertex, fragment }
    PassWords { early, late; steps: Vec<List> }
    BufferWords { source, destination }
    TextureWords { mip, history, step, table, from_host, in_place, original, exposure }
    RoleWords { suffix, weak; names: IndexMap<Role, List> }
    SizeWords { both_sides, width, height, picture, output, inverse, filler; inverse_phrase: Vec<List>, divisors: IndexMap<String, u32> }
    UniformWords { jitter, scale, field_of_view, horizontal, workgroup_filler; workgroup_count: Vec<List>, facts: Vec<NamedFact> }
    MatrixWords { filler, inverse, normal; factors: Vec<MatrixFactor> }
    MatrixFactor { parts, abbreviations; value: String }
    AttributeWords { per_instance; facts: IndexMap<String, List> }
}

/// An expression over the frame's facts, and the names of the uniforms that take it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct NamedFact {
    pub value: String,
    /// 1 if it is not given.
    pub numbers: Option<usize>,
    pub has: Vec<List>,
    pub is: Option<String>,
    pub optional: List,
    pub most_words: Option<usize>,
    pub unless: Vec<List>,
    pub needs: Needs,
    /// What some upstreams mean by the same name.
    pub rival: Option<String>,
}

/// What a port must have for a fact to mean anything in it. Each implies the one before.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Needs {
    #[default]
    Nothing,
    Scaling,
    Camera,
    History,
}
