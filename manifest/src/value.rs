//! Small values that have a short and a long spelling.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use toml::Spanned;

/// A name or an expression that remembers where it was written.
///
/// A number or a boolean reads as its GLSL spelling, and a list of them as a vector.
#[derive(Clone, Debug, Default)]
pub struct Text {
    text: String,
    span: Range<usize>,
}

impl Text {
    /// The text without its quotes.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Its bytes in [`Manifest::source`](crate::Manifest::source), quotes included.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// The number or the boolean that it spells. NaN for anything else.
    pub fn number(&self) -> f64 {
        let boolean = || self.text.parse::<bool>().map_or(f64::NAN, f64::from);
        self.text.parse().unwrap_or_else(|_| boolean())
    }

    pub(crate) fn at(text: impl Into<String>, span: Range<usize>) -> Self {
        Self {
            text: text.into(),
            span,
        }
    }

    /// Manifests written on Windows name files with backslashes.
    pub(crate) fn use_forward_slashes(&mut self) {
        self.text = self.text.replace('\\', "/");
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::at(text, 0..0)
    }
}

impl Deref for Text {
    type Target = str;
    fn deref(&self) -> &str {
        &self.text
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        &self.text
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

struct Spelling(String);

impl<'de> Deserialize<'de> for Spelling {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Spell;
        impl<'de> Visitor<'de> for Spell {
            type Value = String;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string or a number")
            }
            fn visit_str<E>(self, text: &str) -> Result<String, E> {
                Ok(text.to_owned())
            }
            fn visit_bool<E>(self, value: bool) -> Result<String, E> {
                Ok(value.to_string())
            }
            fn visit_i64<E>(self, value: i64) -> Result<String, E> {
                Ok(value.to_string())
            }
            fn visit_f64<E>(self, value: f64) -> Result<String, E> {
                Ok(format!("{value:?}"))
            }
            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<String, A::Error> {
                let mut parts = Vec::new();
                while let Some(Spelling(part)) = list.next_element()? {
                    parts.push(part);
                }
                match parts.len() {
                    2..=4 => Ok(format!("vec{}({})", parts.len(), parts.join(", "))),
                    _ => Ok(format!("float[]({})", parts.join(", "))),
                }
            }
        }
        deserializer.deserialize_any(Spell).map(Self)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spelling = Spanned::<Spelling>::deserialize(deserializer)?;
        let span = spelling.span();
        Ok(Self::at(spelling.into_inner().0, span))
    }
}

impl JsonSchema for Text {
    fn inline_schema() -> bool {
        true
    }
    fn schema_name() -> Cow<'static, str> {
        "Text".into()
    }
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number", "boolean", "array"] })
    }
}

/// One name, or a list of them.
#[derive(Clone, Debug, Default)]
pub struct Names(pub(crate) Vec<Text>);

impl Names {
    /// Adds `name` unless it is there.
    pub fn insert(&mut self, name: Text) {
        self.0.extend((!self.0.contains(&name)).then_some(name));
    }
}

impl Deref for Names {
    type Target = [Text];
    fn deref(&self) -> &[Text] {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Spanned::<toml::Value>::deserialize(deserializer)?;
        let items = match value.get_ref() {
            toml::Value::Array(items) => items.as_slice(),
            one => std::slice::from_ref(one),
        };
        let names = items
            .iter()
            .map(|item| Some(Text::at(item.as_str()?, value.span())));
        let names = names.collect::<Option<_>>();
        names
            .map(Self)
            .ok_or_else(|| de::Error::custom("expected a name or a list of names"))
    }
}

impl JsonSchema for Names {
    fn schema_name() -> Cow<'static, str> {
        "Names".into()
    }
    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "array"], "items": { "type": "string" } })
    }
}

/// The value of a uniform: an expression over frame facts, or a table with one of these.
/// An empty table leaves the value to the oracle.
#[derive(Clone, Debug, Default, serde::Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(transform = or_short, !default)]
#[non_exhaustive]
pub struct Uniform {
    /// The expression, on both sides.
    pub value: Option<Text>,
    /// The expression on the port's side, where it differs from `value`.
    pub host: Option<Text>,
    /// Every component gets a seeded value between these two.
    pub range: Option<[f64; 2]>,
}

/// Lets a table's schema accept its short spelling too.
pub(crate) fn or_short(schema: &mut Schema) {
    let types = ["object", "string", "number", "boolean", "array"];
    schema.insert("type".into(), types.to_vec().into());
}
