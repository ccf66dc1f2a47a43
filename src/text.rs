//! Wording and styles that text for people shares. The styles show only on a terminal.

use anstyle::Style;

pub const HEADING: Style = Style::new().bold();

/// "1 site", "2 sites", "2 passes".
pub fn count(amount: usize, noun: &str) -> String {
    match amount {
        1 => format!("1 {noun}"),
        _ if noun.ends_with('s') || noun.ends_with("ch") => format!("{amount} {noun}es"),
        _ => format!("{amount} {noun}s"),
    }
}

/// One of the manifest's words, such as a role or a blend factor, as it is written there.
pub fn word(variant: impl serde::Serialize) -> String {
    let json = serde_json::json!(variant);
    json.as_str().unwrap_or_default().to_owned()
}
