//! The names that the manifest adds to its expressions.

use super::Checked;
use crate::{Manifest, Parameter, Setting, Text, is_fact};

impl Manifest {
    pub(super) fn check_names(&self) -> Checked {
        let names =
            || (self.parameters.keys().chain(self.values.keys())).chain(self.repeats.keys());
        self.check_distinct("parameter, value or repeated group", names())?;
        for name in names() {
            let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                && name.starts_with(|c: char| !c.is_ascii_digit());
            let message =
                "a name in an expression has letters, digits and `_`, and starts with no digit";
            self.require(is_word, name, message)?;
            let message = format!("`{name}` is a built-in fact, so this needs another name");
            self.require(!is_fact(name), name, message)?;
        }
        (self.parameters.iter()).try_for_each(|(name, own)| self.check_parameter(name, own))
    }

    fn check_parameter(&self, name: &Text, parameter: &Parameter) -> Checked {
        self.check_range(name, parameter.range)?;
        let parts = parameter.default.parts();
        let [low, high] = parameter.range.unwrap_or([f64::MIN, f64::MAX]);
        let is_whole = |number: &f64| f64::from(*number as i32) == *number;
        let mut numbers = parts.iter().chain(parameter.range.iter().flatten());
        let problem = match parameter.default {
            Setting::Switch(_) if parameter.range.is_some() => {
                "is a boolean, so it takes no `range`"
            }
            Setting::Vector(_) if !(2..=4).contains(&parts.len()) => {
                "can have from 2 to 4 components"
            }
            _ if !parts.iter().all(|part| (low..=high).contains(part)) => {
                "has a `default` outside its `range`"
            }
            _ if parameter.whole && !numbers.all(is_whole) => {
                "is `whole`, so its `default` and `range` must be 32-bit integers"
            }
            _ => return Ok(()),
        };
        self.require(false, name, format!("parameter `{name}` {problem}"))
    }
}
