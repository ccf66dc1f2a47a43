//! Atomic counters. glslang gathers those of a binding into a storage block, but drops their
//! offsets and knows only three of their functions.

use std::collections::HashMap;

use super::Shader;
use shaderport_plan::lex::is_word;

const FUNCTIONS: &str = "\
#define atomicCounterSubtract(c, n) atomicAdd(c, -uint(n))
#define atomicCounterSubtractARB atomicCounterSubtract
";
const SAME_AS_ON_BUFFERS: [&str; 8] = [
    "Add", "Min", "Max", "And", "Or", "Xor", "Exchange", "CompSwap",
];

impl Shader {
    pub(super) fn define_counter_functions(&mut self) {
        self.header += FUNCTIONS;
        for operation in SAME_AS_ON_BUFFERS {
            for suffix in ["", "ARB"] {
                self.rename(
                    &format!("atomicCounter{operation}{suffix}"),
                    &format!("atomic{operation}"),
                );
            }
        }
    }

    /// The byte offset of each counter that is given one. Any other follows the counter before it.
    pub fn counter_offsets(&self) -> Result<HashMap<String, u32>, String> {
        let mut offsets = HashMap::new();
        // By binding: the offset of a declaration with no name, which the next counter takes.
        let mut pending = HashMap::new();
        for found in &self.declarations {
            let Some(ty) = self.find(found, "atomic_uint") else {
                continue;
            };
            let number = |qualifier| {
                let Some(at) = self.find(found, qualifier).filter(|&at| at < ty) else {
                    return Ok(None);
                };
                let literal = Some(self.word(at + 2).trim_end_matches(['u', 'U']));
                let literal = literal.filter(|_| matches!(self.word(at + 3), "," | ")"));
                let number = literal.and_then(|text| text.parse::<u32>().ok());
                number.map(Some).ok_or(format!(
                    "the `{qualifier}` of an atomic counter is not a plain number"
                ))
            };
            let binding = number("binding")?.unwrap_or(0);
            let Some(offset) = number("offset")?.or(pending.remove(&binding)) else {
                continue;
            };
            match self.word(ty + 1) {
                name if is_word(name) => offsets.insert(name.to_owned(), offset),
                _ => pending.insert(binding, offset),
            };
        }
        Ok(offsets)
    }
}
