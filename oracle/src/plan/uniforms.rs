//! Fills uniform blocks from the manifest's expressions.

use shaderport_manifest::{Error, Manifest, Pass, Text};

use super::choices::last_part;
use super::interface::{Aliases, Block, Field, Number};
use super::seeded::seeded;
use super::wiring::look_up;
use crate::Job;
use crate::expr::facts::Scope;
use crate::expr::{Expr, mentions};
use crate::upstream::lex::is_word;

/// What a field with no declared value holds. Not zero, so that a port which ignores a field
/// that upstream reads cannot agree with it by luck.
const UNDECLARED: [f64; 2] = [1.0, 3.0];

/// Whose values these are.
#[derive(Clone, Copy, Default)]
pub(crate) struct Values<'a> {
    pub is_port: bool,
    pub hand_written: bool,
    /// Field name and expression, over anything that the manifest says.
    pub overrides: &'a [(String, String)],
}

pub(crate) enum Source {
    Expression(Text),
    Range([f64; 2]),
    Free,
}

impl Values<'_> {
    /// `None` where the manifest has no key for the field.
    pub fn source(
        &self,
        manifest: &Manifest,
        pass: &Pass,
        block: &Block,
        field: &Field,
    ) -> Option<Source> {
        if let Some((_, text)) = self
            .overrides
            .iter()
            .find(|(name, _)| field.names.contains(name))
        {
            return Some(Source::Expression(text.as_str().into()));
        }
        let names = keys(block, field);
        let own = self.hand_written.then_some(&manifest.hand_written.uniforms);
        let mut tables = own.into_iter().chain([&pass.uniforms, &manifest.uniforms]);
        let (_, uniform) = tables.find_map(|table| look_up(table, &names))?;
        let text = uniform
            .host
            .as_ref()
            .filter(|_| self.is_port)
            .or(uniform.value.as_ref());
        let range = uniform.range.map_or(Source::Free, Source::Range);
        Some(text.cloned().map_or(range, Source::Expression))
    }

    /// Fails on the first field that the shader reads and the manifest leaves out.
    pub fn check_declared(
        &self,
        manifest: &Manifest,
        pass: &Pass,
        blocks: &[Block],
    ) -> Result<(), Error> {
        let fields = blocks
            .iter()
            .flat_map(|block| block.fields.iter().map(move |field| (block, field)));
        let missing = fields.filter(|(block, field)| {
            field.read && self.source(manifest, pass, block, field).is_none()
        });
        let missing: Vec<&str> = missing.map(|(_, field)| field.names[0].as_str()).collect();
        let Some(first) = missing.first() else {
            return Ok(());
        };
        let message = format!(
            "pass `{}` reads uniforms that have no value: `{}`",
            pass.name,
            missing.join("`, `")
        );
        let key = if first.contains(['.', '[']) {
            format!("\"{first}\"")
        } else {
            (*first).to_owned()
        };
        let help = format!(
            "under `[uniforms]`, add `{key} = \"an expression\"`, `{key} = {{ range = [0, 1] }}`, or `{key} = {{}}` to leave it to the oracle"
        );
        Err(manifest.error(pass.name.span(), message).help(help))
    }

    pub fn fill(&self, pass: &Pass, block: &Block, scope: &Scope<'_>) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; block.size.next_multiple_of(16)];
        for field in &block.fields {
            let parts = match self
                .source(scope.manifest, pass, block, field)
                .unwrap_or(Source::Range(UNDECLARED))
            {
                Source::Expression(text) => evaluate(&text, field, scope)?,
                Source::Range(range) => seeded(block, field, Some(range), scope.facts),
                Source::Free => seeded(block, field, None, scope.facts),
            };
            for (&offset, &part) in field.offsets.iter().zip(parts.iter().cycle()) {
                let word = match field.number {
                    Number::Float => (part as f32).to_bits(),
                    Number::Sint | Number::Uint => part as i64 as u32,
                };
                bytes[offset..offset + 4].copy_from_slice(&word.to_le_bytes());
            }
        }
        Ok(bytes)
    }
}

/// The keys of a manifest that a field answers to, the most particular first.
fn keys(block: &Block, field: &Field) -> Aliases {
    let names = field.names.iter();
    let qualified = names.clone().map(|name| format!("{}.{name}", block.name));
    // `lights[1].color` also answers to `lights`, for one range over all of it.
    let outermost = names.filter_map(|name| Some(name.split_once(['.', '['])?.0.to_owned()));
    qualified
        .chain(field.names.clone())
        .chain(outermost)
        .collect()
}

/// A warning for each key under `uniforms` that names no field. `blocks` gives both sides' blocks in a pass.
pub(crate) fn unused_keys<'a>(job: &Job, blocks: impl Fn(usize) -> Vec<&'a Block>) -> Vec<String> {
    let manifest = &job.manifest;
    let all = 0..manifest.passes.len();
    let own = manifest.passes.iter().enumerate();
    let own = own.map(|(index, pass)| (&pass.uniforms, index..index + 1));
    let by_hand = job
        .wgsl
        .hand_written
        .then_some(&manifest.hand_written.uniforms);
    let shared = by_hand.into_iter().chain([&manifest.uniforms]);
    let mut warnings = Vec::new();
    for (table, passes) in own.chain(shared.map(|table| (table, all.clone()))) {
        let blocks = passes.clone().flat_map(&blocks);
        let known: Aliases = blocks
            .flat_map(|block| block.fields.iter().flat_map(|field| keys(block, field)))
            .collect();
        let files = manifest.passes[passes].iter().flat_map(Pass::files);
        let texts: Vec<_> = files
            .filter_map(|file| job.glsl.files.get(file.as_str()))
            .collect();
        for key in table
            .keys()
            .filter(|key| !known.iter().any(|name| name == key.as_str()))
        {
            // A driver leaves out a uniform that nothing reads, so the text has the last word.
            let mut words = key.split(['.', '[', ']']).filter(|word| is_word(word));
            if words.all(|word| texts.iter().any(|text| mentions(text, word)))
                && !has_namesake(key, &known)
            {
                continue;
            }
            let near = known
                .iter()
                .find(|name| strsim::jaro_winkler(name, key) > 0.85);
            let near = near.map_or(String::new(), |name| format!("; did you mean `{name}`?"));
            warnings.push(format!("`{key}` under `uniforms` matches no uniform{near}"));
        }
    }
    warnings
}

/// Whether the field that `key` ends in is there under another path, such as its block's name for its variable's.
fn has_namesake(key: &str, known: &Aliases) -> bool {
    let (start, _) = key.split_once(['.', '[']).unwrap_or((key, ""));
    let is_known_start = known
        .iter()
        .any(|name| name.split(['.', '[']).next() == Some(start));
    !is_known_start && known.iter().any(|name| name == last_part(key))
}

fn evaluate(text: &Text, field: &Field, scope: &Scope<'_>) -> Result<Vec<f64>, Error> {
    let expr = Expr::parse(scope.manifest, text)?;
    let parts = expr.eval_uniform(&field.names[0], field.offsets.len(), scope)?;
    let (name, wanted) = (&field.names[0], field.offsets.len());
    let problem = if ![1, wanted].contains(&parts.len()) {
        format!(
            "uniform `{name}` has {wanted} components, but this has {}",
            parts.len()
        )
    } else if !parts.iter().all(|part| part.is_finite()) {
        format!(
            "uniform `{name}` is not finite in frame {}",
            scope.facts.frame
        )
    } else {
        return Ok(parts);
    };
    Err(expr.error(scope.manifest, problem))
}
