//! Fills uniform blocks from the manifest's expressions.

use shaderport_manifest::{Error, Manifest, Pass, Text};

use super::interface::{Aliases, Block, Field, Number};
use super::wiring::look_up;
use crate::encode::pattern::{Seeded, within};
use crate::expr::Expr;
use crate::expr::facts::Scope;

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

enum Source {
    Expression(Text),
    Range([f64; 2]),
}

impl Values<'_> {
    fn source(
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
        let qualified = field
            .names
            .iter()
            .map(|name| format!("{}.{name}", block.name));
        // `lights[1].color` also answers to `lights`, for one range over all of it.
        let outermost = field
            .names
            .iter()
            .filter_map(|name| Some(name.split_once(['.', '['])?.0.to_owned()));
        let names: Aliases = qualified
            .chain(field.names.clone())
            .chain(outermost)
            .collect();
        let own = self.hand_written.then_some(&manifest.hand_written.uniforms);
        let mut tables = own.into_iter().chain([&pass.uniforms, &manifest.uniforms]);
        let (_, uniform) = tables.find_map(|table| look_up(table, &names))?;
        let text = uniform
            .host
            .as_ref()
            .filter(|_| self.is_port)
            .or(uniform.value.as_ref());
        let range = Source::Range(uniform.range.unwrap_or(match field.number {
            Number::Float => [0.25, 1.0],
            Number::Sint | Number::Uint => [1.0, 1.0],
        }));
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
            "under `[uniforms]`, add `{key} = \"an expression\"` or `{key} = {{ range = [0, 1] }}`"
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
                Source::Range(range) => {
                    let seeded = Seeded::new(scope.facts.seed, &field.names[0], scope.facts.frame);
                    let part =
                        |index| within(range, seeded.at(index), field.number != Number::Float);
                    (0..field.offsets.len()).map(part).collect()
                }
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
