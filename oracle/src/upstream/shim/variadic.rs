//! Variadic macros, which glslang lacks. `...` becomes one parameter, and each call hides the
//! commas of its last arguments behind a macro.

use super::Shader;

const COMMA: &str = "SHADERPORT_COMMA";

impl Shader {
    pub(super) fn join_variadic_arguments(&mut self) {
        // Each macro's name, and the number of its named parameters.
        let mut macros = Vec::new();
        for at in 0..self.code.len() {
            if self.are_at(at, &["#", "define"])
                && let Some(ends) = self.argument_ends(at + 3)
                && let Some(dots) = ends[ends.len() - 1].checked_sub(3)
                && self.are_at(dots, &[".", ".", "."])
            {
                self.erase(dots..dots + 3);
                self.set(dots, "__VA_ARGS__");
                macros.push((self.word(at + 2).to_owned(), ends.len() - 1));
            }
        }
        if !macros.is_empty() {
            self.define(COMMA, ",");
        }
        for at in 1..self.code.len() {
            if let Some(&(_, named)) = macros.iter().find(|(name, _)| name == self.word(at))
                && self.word(at - 1) != "define"
                && let Some(ends) = self.argument_ends(at + 1)
            {
                let (close, commas) = (ends[ends.len() - 1], &ends[..ends.len() - 1]);
                if commas.len() < named {
                    self.set(close, ",)");
                }
                for &comma in commas.iter().skip(named) {
                    self.set(comma, format!(" {COMMA} "));
                }
            }
        }
    }
}
