//! A shader with its locals renamed and its comments removed, to show that finding a fault does not
//! lean on upstream's names or lines.

use std::collections::HashMap;

use shaderport_plan::wgsl::tokens::{Class, pieces};

pub struct Disguised {
    pub text: String,
    /// For each line of the original, the one that it has become. Both count from 1.
    lines: Vec<u32>,
}

impl Disguised {
    pub fn of(wgsl: &str) -> Self {
        let mut text = String::new();
        let mut lines = Vec::new();
        let mut count = 0;
        for line in renamed(wgsl).lines().map(str::trim_end) {
            if !line.is_empty() {
                text.extend([line, "\n"]);
                count += 1;
            }
            lines.push(count);
        }
        Self { text, lines }
    }

    pub fn line(&self, original: u32) -> Option<u32> {
        self.lines.get(original.checked_sub(1)? as usize).copied()
    }
}

/// Every line stays where it is.
fn renamed(wgsl: &str) -> String {
    let all = Vec::from_iter(pieces(wgsl, true));
    let mut text = String::new();
    let mut names: HashMap<&str, usize> = HashMap::new();
    // A local may take a global's name, and its own initial value still means the global.
    let mut declared = None;
    let (mut braces, mut in_function, mut in_attribute) = (0, false, false);
    let mut before = ["", ""];
    for (index, &(class, token)) in all.iter().enumerate() {
        match class {
            Class::Comment => text.extend(token.matches('\n')),
            Class::Space => text += token,
            _ => {
                let next = all[index + 1..].iter().find(|next| next.0 != Class::Space);
                let is_typed = next.is_some_and(|next| next.1 == ":");
                match token {
                    "fn" => in_function = true,
                    "(" if before[0] == "@" => in_attribute = true,
                    ")" => in_attribute = false,
                    "{" => braces += 1,
                    "}" => braces -= 1,
                    _ => {}
                }
                if matches!(token, ";" | "{") {
                    names.extend(declared.take());
                }
                if token == "}" && braces == 0 {
                    in_function = false;
                    names.clear();
                }
                let is_name =
                    in_function && class == Class::Word && !in_attribute && before[1] != ".";
                let number = match is_name {
                    true if braces == 0 && is_typed => Some(*names.entry(token).or_insert(index)),
                    true if matches!(before[1], "let" | "var") => {
                        let number = names.get(token).copied().unwrap_or(index);
                        Some(declared.insert((token, number)).1)
                    }
                    true if braces > 0 => names.get(token).copied(),
                    _ => None,
                };
                match number {
                    Some(number) => text += &format!("local{number}"),
                    None => text += token,
                }
                before = [before[1], token];
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locals_lose_their_names_and_globals_fields_and_built_ins_keep_theirs() {
        let wgsl = "// note\nconst k = 2.0;\n\nfn f(@builtin(position) position: vec4f) -> f32 {\n    \
            let x = position.x * k; /* a\nb */\n    var k = k + x;\n    return k;\n}\nfn g() -> f32 { return k; }\n";
        let disguised = Disguised::of(wgsl);
        let unnumbered: Vec<_> = disguised
            .text
            .split("local")
            .map(|part| part.trim_start_matches(char::is_numeric))
            .collect();
        assert_eq!(
            unnumbered.join("_"),
            "const k = 2.0;\nfn f(@builtin(position) _: vec4f) -> f32 {\n    let _ = _.x * k;\n    var _ = k + _;\n    \
             return _;\n}\nfn g() -> f32 { return k; }\n"
        );
        assert_eq!(
            [2, 5, 8].map(|line| disguised.line(line)),
            [1, 3, 5].map(Some)
        );
    }
}
