//! Text to [`Manifest`]: questions are set aside and short spellings written out, then serde
//! reads the tree. Spans survive both, so every error points at what the user wrote.

use std::ops::Range;

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue, Deserializer};

use crate::convention::SINGLE_WORDS;
use crate::rewrite::OWN_KEYS;
use crate::{Error, Manifest, Question, Text};

const MAX_BYTES: usize = 1 << 20;

type Value<'a> = Spanned<DeValue<'a>>;

impl Manifest {
    /// Reads and checks a manifest. `path` only names it in errors. A byte-order mark
    /// (UTF-8 or UTF-16) and any kind of line end are accepted.
    pub fn parse(path: &str, bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        let bytes = bytes.as_ref();
        if bytes.len() > MAX_BYTES {
            let message = "the manifest is over the size limit of 1 MiB";
            return Err(Error::new(path, "", 0..0, message.into()));
        }
        let source = crate::lock::plain_text(bytes);
        let mut reader = Reader {
            path,
            source: &source,
            questions: Vec::new(),
        };
        let mut tree = DeTable::parse(&source).map_err(|error| reader.explain(&error))?;
        reader.check_format(tree.get_ref())?;
        reader.table(tree.get_mut(), &mut Vec::new())?;
        let mut manifest =
            Self::deserialize(Deserializer::from(tree)).map_err(|error| reader.explain(&error))?;
        manifest.questions = reader.questions;
        manifest.path = path.to_owned();
        manifest.source = source.into();
        manifest.write_out_values()?;
        manifest.take_after_inputs()?;
        manifest.fill_in();
        manifest.check()?;

        Ok(manifest)
    }

    /// Gives each texture that is written in place what its input says of itself.
    fn take_after_inputs(&mut self) -> Result<(), Error> {
        for index in 0..self.textures.len() {
            let own = &self.textures[index];
            let Some(name) = &own.in_place else { continue };
            self.check_in_place(own, name)?;
            let (input, own) = (self.inputs[name].clone(), &mut self.textures[index]);
            (own.size, own.format, own.levels) = (input.size, input.format, input.levels);
            (own.dimension, own.layers) = (input.dimension, input.layers);
            (own.samples, own.count) = (input.samples, input.count);
            (own.upstream, own.host) = (input.upstream, input.host);
        }
        Ok(())
    }

    fn fill_in(&mut self) {
        let inputs = self.inputs.iter().map(|(name, input)| (name, input.format));
        let textures = (self.textures.iter()).map(|(name, texture)| (name, texture.format));
        let stated = inputs
            .chain(textures)
            .filter(|(_, format)| format.is_some());
        self.stated_formats = stated.map(|(name, _)| name.clone()).collect();
        let shaders = self.passes.iter_mut().flat_map(|pass| {
            [&mut pass.vertex, &mut pass.fragment, &mut pass.compute]
                .into_iter()
                .flatten()
        });
        let hand_written = self.hand_written.passes.values_mut();
        let hand_written = hand_written.flat_map(|pass| [&mut pass.file, &mut pass.vertex_file]);
        shaders
            .chain(hand_written.flatten())
            .chain(self.inputs.values_mut().flat_map(|input| &mut input.file))
            .chain(
                self.buffers
                    .values_mut()
                    .flat_map(|buffer| &mut buffer.file),
            )
            .chain([&mut self.upstream.dir])
            .chain(&mut self.upstream.include_dirs.0)
            .for_each(Text::use_forward_slashes);
        for rewrite in &mut self.rewrites {
            if let ([step], "") = (rewrite.steps.as_slice(), rewrite.name.as_str()) {
                let unnamed = || Text::at("", step.sites.span());
                rewrite.name = step.ready_made.clone().unwrap_or_else(unnamed);
            }
        }
    }
}

struct Reader<'a> {
    path: &'a str,
    source: &'a str,
    questions: Vec<Question>,
}

impl Reader<'_> {
    fn error(&self, span: Range<usize>, message: impl Into<String>) -> Error {
        Error::new(self.path, self.source, span, message.into())
    }

    /// Comes first, since a later format's keys would otherwise read as typing mistakes.
    fn check_format(&self, root: &DeTable<'_>) -> Result<(), Error> {
        match root.get("format") {
            None => Err(self
                .error(0..0, "no `format` key")
                .help("start with `format = 1`")),
            Some(value)
                if value
                    .get_ref()
                    .as_integer()
                    .is_some_and(|n| n.as_str() == "1") =>
            {
                Ok(())
            }
            Some(value) => Err(self
                .error(value.span(), "this shaderport reads only `format = 1`")
                .help("a newer shaderport may read it")),
        }
    }

    fn table(&mut self, table: &mut DeTable<'_>, path: &mut Vec<String>) -> Result<(), Error> {
        for (key, mut value) in std::mem::take(table) {
            path.push(key.get_ref().to_string());
            if let Some(ask) = question(&value) {
                self.questions.push(Question {
                    key: path.join("."),
                    ask,
                });
            } else {
                self.value(&mut value, path)?;
                table.insert(key, value);
            }
            path.pop();
        }
        Ok(())
    }

    fn value(&mut self, value: &mut Value<'_>, path: &mut Vec<String>) -> Result<(), Error> {
        if !value.get_ref().is_table()
            && let Some(key) = self.long_key(value, path)?
        {
            let mut table = DeTable::new();
            table.insert(Spanned::new(value.span(), key.into()), value.clone());
            *value.get_mut() = DeValue::Table(table);
            return Ok(());
        }
        let span = value.span();
        match value.get_mut() {
            DeValue::Table(table) => {
                self.table(table, path)?;
                if path == &["rewrite"] {
                    gather_single_step(table, span);
                }
                Ok(())
            }
            DeValue::Array(items) => items.iter_mut().try_for_each(|item| self.value(item, path)),
            _ => Ok(()),
        }
    }

    /// The key that a bare value at `path` is short for.
    fn long_key(&self, value: &Value<'_>, path: &[String]) -> Result<Option<&'static str>, Error> {
        let path: Vec<&str> = path.iter().map(String::as_str).collect();
        Ok(match path[..] {
            ["pass", "read" | "write", _] => Some("texture"),
            ["pass", "indirect"] => Some("buffer"),
            ["uniforms", _] | ["pass" | "wgsl", "uniforms", _] | ["pass", "attribute", _] => {
                Some("value")
            }
            ["input" | "texture", _, "upstream" | "host"]
            | ["wgsl", "input" | "texture", _, "upstream" | "host"] => {
                let word = value.get_ref().as_str().unwrap_or_default();
                let known = SINGLE_WORDS.iter().find(|(known, _)| *known == word);
                let unknown = || {
                    self.error(value.span(), "unknown convention")
                        .suggest(word, SINGLE_WORDS.iter().map(|(known, _)| known))
                };
                Some(known.ok_or_else(unknown)?.1)
            }
            _ => None,
        })
    }

    fn explain(&self, error: &toml::de::Error) -> Error {
        let span = error.span().unwrap_or(0..0);
        let message = error.message().trim();
        // serde says "unknown field `a`, expected one of `b`, `c`".
        let mut quoted = message.split('`').skip(1).step_by(2);
        if message.starts_with("unknown field") {
            let wrong = quoted.next().unwrap_or_default();
            let in_step = if message.contains("`clamp-loads`") {
                OWN_KEYS
            } else {
                &[]
            };
            let known = quoted.chain(in_step.iter().copied());
            self.error(span, format!("unknown key `{wrong}`"))
                .suggest(wrong, known)
        } else if message.starts_with("unknown variant") {
            let wrong = quoted.next().unwrap_or_default();
            self.error(span, format!("unknown value `{wrong}`"))
                .suggest(wrong, quoted)
        } else {
            self.error(span, message.replace("missing field", "missing key"))
        }
    }
}

fn question(value: &Value<'_>) -> Option<Text> {
    let table = value
        .get_ref()
        .as_table()
        .filter(|table| table.len() == 1)?;
    Some(Text::at(
        table.get("ask")?.get_ref().as_str()?,
        value.span(),
    ))
}

/// Moves the step keys that stand directly in a rewrite into `steps`.
fn gather_single_step(rewrite: &mut DeTable<'_>, span: Range<usize>) {
    if rewrite.contains_key("steps") {
        return;
    }
    let (own, step) = std::mem::take(rewrite)
        .into_iter()
        .partition::<DeTable<'_>, _>(|(key, _)| OWN_KEYS.contains(&key.get_ref().as_ref()));
    *rewrite = own;
    let mut steps = DeArray::new();
    steps.push(Spanned::new(span.clone(), DeValue::Table(step)));
    rewrite.insert(
        Spanned::new(span.clone(), "steps".into()),
        Spanned::new(span, DeValue::Array(steps)),
    );
}
