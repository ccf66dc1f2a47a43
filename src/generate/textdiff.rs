//! Unified diffs, with changed words marked.

use anstyle::{AnsiColor, Style};
use similar::{ChangeTag, TextDiff};

use crate::text::HEADING;

const CONTEXT_LINES: usize = 3;

/// A unified diff of two texts, empty if they are equal. Its styles vanish off a terminal.
pub fn unified(old_name: &str, old: &str, new_name: &str, new: &str) -> String {
    if old == new {
        return String::new();
    }
    let diff = TextDiff::from_lines(old, new);
    let mut out =
        format!("{HEADING}--- {old_name}{HEADING:#}\n{HEADING}+++ {new_name}{HEADING:#}\n");
    let mut unified = diff.unified_diff();
    for hunk in unified.context_radius(CONTEXT_LINES).iter_hunks() {
        out += &painted(AnsiColor::Cyan.on_default(), &hunk.header().to_string());
        out.push('\n');
        let changes = hunk.ops().iter();
        for line in changes.flat_map(|op| diff.iter_inline_changes(op)) {
            let (sign, style) = match line.tag() {
                ChangeTag::Equal => (" ", Style::new()),
                ChangeTag::Delete => ("-", AnsiColor::Red.on_default()),
                ChangeTag::Insert => ("+", AnsiColor::Green.on_default()),
            };
            out += &painted(style, sign);
            for (changed, words) in line.iter_strings_lossy() {
                let style = if changed { style.invert() } else { style };
                out += &painted(style, words.trim_end_matches('\n'));
            }
            out.push('\n');
        }
    }
    out
}

/// Text as a file holds it.
pub fn without_styles(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

// A shader's own control characters are shown, not sent to the terminal.
fn painted(style: Style, text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() && c != '\t', "\u{FFFD}");
    format!("{style}{text}{style:#}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_changed_word_is_marked() {
        let diff = unified(
            "a",
            "same\nlet x = min (a, b);\n",
            "b",
            "same\nlet x = max (a, b);\n",
        );
        assert_eq!(
            without_styles(&diff),
            "--- a\n+++ b\n@@ -1,2 +1,2 @@\n same\n-let x = min (a, b);\n+let x = max (a, b);\n"
        );
        let marked = AnsiColor::Green.on_default().invert();
        assert!(diff.contains(&format!("{marked}max{marked:#}")), "{diff:?}");
        assert_eq!(diff.matches(&marked.to_string()).count(), 1);
    }
}
