//! Unified diffs, with changed words marked.

use std::fmt::Write;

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
    for hunk in diff
        .unified_diff()
        .context_radius(CONTEXT_LINES)
        .iter_hunks()
    {
        paint(
            &mut out,
            AnsiColor::Cyan.on_default(),
            &hunk.header().to_string(),
        );
        out.push('\n');
        for line in hunk
            .ops()
            .iter()
            .flat_map(|op| diff.iter_inline_changes(op))
        {
            let (sign, style) = match line.tag() {
                ChangeTag::Equal => (" ", Style::new()),
                ChangeTag::Delete => ("-", AnsiColor::Red.on_default()),
                ChangeTag::Insert => ("+", AnsiColor::Green.on_default()),
            };
            paint(&mut out, style, sign);
            for (changed, words) in line.iter_strings_lossy() {
                paint(
                    &mut out,
                    if changed { style.invert() } else { style },
                    words.trim_end_matches('\n'),
                );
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
fn paint(out: &mut String, style: Style, text: &str) {
    let text = text.replace(|c: char| c.is_control() && c != '\t', "\u{FFFD}");
    write!(out, "{style}{text}{style:#}").expect("a String takes any text");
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
