//! Which value the manifest gives each uniform.

use serde::Serialize;

use crate::Expression;
use crate::interface::look_up;
use crate::resources::SideKind;
use crate::wiring::Wirer;

/// What the manifest puts in a uniform.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Value {
    /// This, in every frame.
    Expression(Expression),
    /// The host's choice. The port was verified with values between these two.
    Range([f64; 2]),
    /// The host's choice.
    Free,
}

/// The keys that a field of `block` answers to, the most particular first.
pub fn keys(block: &str, names: &[String]) -> Vec<String> {
    let both = |names: Vec<&str>| {
        let qualified = names.iter().map(|name| format!("{block}.{name}"));
        Vec::from_iter(qualified.chain(names.iter().map(ToString::to_string)))
    };
    // `lights[1].color` also answers to `lights[1]` and to `lights`, for one range over all of it.
    let outer = (names.iter())
        .flat_map(|name| name.rmatch_indices(['.', '[']).map(|(end, _)| &name[..end]));
    [names.iter().map(String::as_str).collect(), outer.collect()]
        .map(both)
        .concat()
}

impl Wirer<'_> {
    /// `None` where the manifest has no key for the field of `block` that has these names.
    pub fn uniform(&self, block: &str, names: &[String]) -> Option<Value> {
        let (keys, side) = (keys(block, names), self.resources.side);
        let table = &self.manifest.hand_written;
        let of_pass = table.passes.get(&self.pass.name).map(|own| &own.uniforms);
        let by_hand = of_pass.into_iter().chain([&table.uniforms]);
        let mut tables = (by_hand.filter(|_| side == SideKind::HandWrittenPort))
            .chain([&self.pass.uniforms, &self.manifest.uniforms]);
        let (_, uniform) = tables.find_map(|table| look_up(table, &keys))?;
        let host = uniform.host.as_ref().filter(|_| side != SideKind::Upstream);
        Some(match host.or(uniform.value.as_ref()) {
            Some(text) => Value::Expression(Expression::of(text)),
            None => uniform.range.map_or(Value::Free, Value::Range),
        })
    }
}
