//! Fills uniform blocks from the manifest's expressions.

use shaderport_manifest::Error;
use shaderport_plan::Expression;
use shaderport_plan::interface::{Block, Field, Number};
use shaderport_plan::uniforms::Value;

use super::CallBuilder;
use super::seeded::seeded;
use crate::scene::stimulus::facts::Scope;

/// What a field with no declared value holds. Not zero, so that a port which ignores a field
/// that upstream reads cannot agree with it by luck.
const UNDECLARED: [f64; 2] = [1.0, 3.0];

impl CallBuilder<'_> {
    /// `None` where the manifest has no key for the field.
    pub fn uniform(&self, block: &Block, field: &Field) -> Option<Value> {
        match self
            .overrides
            .iter()
            .find(|own| field.names.contains(&own.0))
        {
            Some((_, text)) => Some(Value::Expression(Expression::new(text))),
            None => self.wirer.uniform(&block.name, &field.names),
        }
    }

    /// Fails if the shader reads a field that the manifest leaves out.
    pub fn check_uniforms(&self) -> Result<(), Error> {
        let missing = self.wiring.interface.blocks.iter().flat_map(|block| {
            (block.fields.iter()).filter(|field| field.read && self.uniform(block, field).is_none())
        });
        let missing: Vec<&str> = missing.map(|field| field.names[0].as_str()).collect();
        let Some(&first) = missing.first() else {
            return Ok(());
        };
        let (pass, all) = (&self.wirer.pass.name, missing.join("`, `"));
        let message = format!("pass `{pass}` reads uniforms that have no value: `{all}`");
        let key = match first.contains(['.', '[']) {
            true => format!("\"{first}\""),
            false => first.to_owned(),
        };
        let help = format!(
            "under `[uniforms]`, add `{key} = \"an expression\"`, `{key} = {{ range = [0, 1] }}`, or `{key} = {{}}` to leave it to the oracle"
        );
        Err(self.wirer.manifest.error(pass.span(), message).help(help))
    }

    pub(super) fn fill(&self, block: &Block, scope: &Scope<'_>) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; block.size.next_multiple_of(16)];
        for field in &block.fields {
            let value = self.uniform(block, field);
            let parts = match value.unwrap_or(Value::Range(UNDECLARED)) {
                Value::Expression(value) => evaluate(&value, field, scope)?,
                Value::Range(range) => seeded(block, field, Some(range), scope.facts),
                Value::Free => seeded(block, field, None, scope.facts),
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

/// An array that is given one element's value evaluates it for each, with another `pose`.
fn evaluate(value: &Expression, field: &Field, scope: &Scope<'_>) -> Result<Vec<f64>, Error> {
    let (name, wanted, facts) = (&field.names[0], field.offsets.len(), scope.facts);
    let element = |index| (scope.clone().with("pose", facts.pose(name, index))).eval(value);
    let mut parts = element(0)?.parts;
    if wanted > 4 && parts.len() > 1 && wanted.is_multiple_of(parts.len()) {
        for index in 1..wanted / parts.len() {
            parts.extend(element(index)?.parts);
        }
    }
    let given = parts.len();
    let problem = if ![1, wanted].contains(&given) {
        format!("uniform `{name}` has {wanted} components, but this has {given}")
    } else if !parts.iter().all(|part| part.is_finite()) {
        format!("uniform `{name}` is not finite in frame {}", facts.frame)
    } else {
        return Ok(parts);
    };
    Err(value.error(scope.manifest, problem))
}
