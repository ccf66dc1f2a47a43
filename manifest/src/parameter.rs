//! The names that a manifest adds to its expressions: parameters, which the host sets, and named values.

use std::collections::HashSet;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Error, Manifest, Node, Text, lex};

/// Each use of a named value is written out, so a few lines could otherwise fill memory.
const MAX_WRITTEN_OUT_BYTES: usize = 1 << 20;

/// The names that mean something in one kind of expression or another.
const FACTS: &str = "all bitangent camera_position camera_still clip_from_pixel clip_from_world clip_position \
    clip_to_previous_clip color delta_time element exposure false far frame frames_since_reset index instance jitter \
    joints layer level light_position model near normal output output_size pixel_position pose position \
    previous_clip_from_world previous_exposure previous_jitter previous_view_to_view previous_view_to_world projection \
    ratio render render_size reset seeded tan_half_fov tangent target_size texel time true uv value view \
    view_to_previous_view view_to_world weights";

/// Whether expressions have a built-in fact of this name, which a manifest then cannot give to anything else.
pub fn is_fact(name: &str) -> bool {
    FACTS.split_whitespace().any(|fact| fact == name)
}

/// A setting that the host may change in any frame. Its name is a fact in expressions.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Parameter {
    /// What the scenes run with.
    pub default: Setting,
    /// The least and the greatest value of each component. Only a boolean needs none.
    pub range: Option<[f64; 2]>,
    /// It takes only whole numbers.
    #[serde(default)]
    pub whole: bool,
    /// What it does, for the runner's documentation.
    pub about: Option<String>,
}

/// The value of a parameter.
#[derive(Clone, Debug, PartialEq, Deserialize, serde::Serialize, JsonSchema)]
#[serde(untagged, expecting = "a boolean, a number or a list of numbers")]
pub enum Setting {
    /// On or off.
    Switch(bool),
    /// One number.
    Number(f64),
    /// From two to four numbers.
    Vector(Vec<f64>),
}

impl Setting {
    /// Its components. A boolean is 0 or 1.
    pub fn parts(&self) -> Vec<f64> {
        match self {
            Self::Switch(is_on) => vec![f64::from(*is_on)],
            Self::Number(number) => vec![*number],
            Self::Vector(parts) => parts.clone(),
        }
    }
}

impl Parameter {
    /// Whether it is a boolean.
    pub fn is_switch(&self) -> bool {
        matches!(self.default, Setting::Switch(_))
    }

    /// The values that it may take. `None` while a draft lacks them.
    pub fn bounds(&self) -> Option<[f64; 2]> {
        self.range.or(self.is_switch().then_some([0.0, 1.0]))
    }
}

impl Manifest {
    /// Puts each named value's expression in the place of its name, so that all who read an expression see what it rests on.
    pub(crate) fn write_out_values(&mut self) -> Result<(), Error> {
        let (mut known, mut room) = (self.fixed_numbers()?, MAX_WRITTEN_OUT_BYTES);
        let too_long = "the named values, once written out, are over the limit of 1 MiB";
        for (name, value) in &self.values {
            let refuse = |cause: &str| self.error(value.span(), cause);
            let text = lex::without_comments(value);
            let text = written_out(&text, &known, &mut room).ok_or_else(|| refuse(too_long))?;
            let tree = Node::parse(&text).map_err(|cause| refuse(&cause))?;
            if let Some((later, _)) =
                pieces(&text).find(|&(word, is_name)| is_name && self.values.contains_key(word))
            {
                return Err(refuse(&format!(
                    "`{name}` uses `{later}`, which must be named above it"
                )));
            }
            let is_sum_or_such =
                matches!(&tree, Node::Call(function, _) if !lex::is_word(function));
            known.insert(
                name.to_string(),
                if is_sum_or_such {
                    format!("({text})")
                } else {
                    text
                },
            );
        }
        if known.is_empty() {
            return Ok(());
        }
        let done = self.expressions_mut().into_iter().try_for_each(|own| {
            *own = Text::at(
                written_out(own, &known, &mut room).ok_or(own.span())?,
                own.span(),
            );
            Ok(())
        });
        done.map_err(|span| self.error(span, too_long))
    }

    /// The constants and the macros that expressions name. So one line sets such a number for the shaders and for the frame.
    fn fixed_numbers(&mut self) -> Result<IndexMap<String, String>, Error> {
        let mut named = HashSet::new();
        let values = Vec::from_iter(self.values.values().cloned());
        for text in (self.expressions_mut().into_iter().map(|own| &*own)).chain(&values) {
            named.extend(
                pieces(text)
                    .filter(|piece| piece.1)
                    .map(|piece| piece.0.to_owned()),
            );
        }
        let own_names =
            (self.parameters.keys().chain(self.values.keys())).chain(self.repeats.keys());
        own_names.for_each(|name| _ = named.remove(name.as_str()));
        let mut known = IndexMap::new();
        for (name, value) in self.upstream.defines.iter().chain(&self.constants) {
            if !named.contains(name.as_str()) || is_fact(name) || !value.number().is_finite() {
                continue;
            }
            let mut of_variants = self.variants.values().flat_map(|own| own.defines.keys());
            if let Some(other) = of_variants.find(|other| *other == name) {
                let message = format!("an expression uses `{name}`, so a variant cannot change it");
                return Err(self.error(other.span(), message));
            }
            let number = value.number();
            known.insert(
                name.to_string(),
                if number < 0.0 {
                    format!("({number})")
                } else {
                    number.to_string()
                },
            );
        }
        Ok(known)
    }

    fn expressions_mut(&mut self) -> Vec<&mut Text> {
        let (mut all, mut optional) = (Vec::new(), Vec::new());
        let mut uniforms = vec![&mut self.uniforms, &mut self.hand_written.uniforms];
        for own in self.inputs.values_mut() {
            optional.extend([&mut own.size, &mut own.levels, &mut own.value]);
        }
        for own in self.textures.values_mut() {
            optional.extend([&mut own.size, &mut own.levels, &mut own.clear_value]);
        }
        for own in self.buffers.values_mut() {
            optional.extend([&mut own.bytes, &mut own.value, &mut own.clear_value]);
        }
        for pass in &mut self.passes {
            optional.extend([&mut pass.when, &mut pass.each_level, &mut pass.dispatch]);
            optional.extend((pass.read.values_mut()).flat_map(|it| [&mut it.level, &mut it.layer]));
            optional
                .extend((pass.write.values_mut()).flat_map(|it| [&mut it.level, &mut it.layer]));
            all.extend(pass.attributes.values_mut().map(|own| &mut own.value));
            uniforms.push(&mut pass.uniforms);
        }
        for own in self.hand_written.passes.values_mut() {
            optional.push(&mut own.dispatch);
            uniforms.push(&mut own.uniforms);
        }
        for own in uniforms.into_iter().flat_map(IndexMap::values_mut) {
            optional.extend([&mut own.value, &mut own.host]);
        }
        for own in &mut self.expectations {
            optional.extend([&mut own.count, &mut own.sum, &mut own.each]);
        }
        all.extend(self.repeats.values_mut().map(|own| &mut own.times));
        all.extend(optional.into_iter().flatten());
        all
    }
}

/// Each token, and whether it stands where a fact could: it is no swizzle, no function and no texture's name.
fn pieces(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let tokens = lex::tokens(text);
    let (mut last, mut names_texture) = ("", false);
    (0..tokens.len()).map(move |at| {
        let token = tokens[at];
        if !token.is_code() {
            return (token.text, false);
        }
        let next = tokens[at + 1..].iter().find(|next| next.is_code());
        let is_called = next.is_some_and(|next| next.text == "(");
        let is_name = last != "." && !is_called && !names_texture;
        names_texture = match token.text {
            "(" => ["size", "levels"].contains(&last),
            "," | ")" => false,
            _ => names_texture,
        };
        last = token.text;
        (token.text, is_name)
    })
}

/// `None` if the values in it take more bytes than there is `room` for.
fn written_out(text: &str, values: &IndexMap<String, String>, room: &mut usize) -> Option<String> {
    let piece = |(token, is_name)| match values.get(token).filter(|_| is_name) {
        Some(value) => {
            *room = room.checked_sub(value.len())?;
            Some(value.as_str())
        }
        None => Some(token),
    };
    pieces(text).map(piece).collect()
}
