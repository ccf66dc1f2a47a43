//! Writes TOML in which each guess has its evidence above it.

const WIDTH: usize = 100;

/// A TOML value, and why it was chosen.
pub struct Guess {
    pub value: String,
    pub evidence: String,
}

impl Guess {
    pub fn new(value: impl Into<String>, evidence: impl Into<String>) -> Self {
        Self {
            value: value.into(),
            evidence: evidence.into(),
        }
    }
}

#[derive(Default)]
pub struct Document(pub String);

impl Document {
    /// Starts a table: `header` is such as `[[pass]]`.
    pub fn table(&mut self, header: &str) {
        self.0.extend(["\n", header, "\n"]);
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.0.extend([key, " = ", value, "\n"]);
    }

    /// The evidence goes beside the value if it fits there.
    pub fn guess(&mut self, key: &str, value: &str, evidence: &str) {
        if key.len() + value.len() + evidence.len() + 6 <= WIDTH
            && !evidence.contains(char::is_control)
        {
            self.set(key, &format!("{value} # {evidence}"));
        } else {
            self.comment(evidence);
            self.set(key, value);
        }
    }

    /// A file's name may hold anything, and must not end the comment.
    pub fn comment(&mut self, text: &str) {
        let mut line = "#".to_owned();
        for word in text
            .split(|c: char| c.is_whitespace() || c.is_control())
            .filter(|word| !word.is_empty())
        {
            if line.len() > 1 && line.len() + word.len() >= WIDTH {
                self.0
                    .extend([&std::mem::replace(&mut line, "#".to_owned()), "\n"]);
            }
            line.extend([" ", word]);
        }
        self.0.extend([&line, "\n"]);
    }
}

pub fn quoted(text: &str) -> String {
    // JSON's escapes are TOML's too, and only TOML demands one for DEL.
    serde_json::Value::from(text)
        .to_string()
        .replace('\x7f', "\\u007f")
}

pub fn key(name: &str) -> String {
    let is_bare = !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if is_bare {
        name.to_owned()
    } else {
        quoted(name)
    }
}

pub fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!(
        "[{}]",
        items
            .into_iter()
            .map(|item| quoted(item.as_ref()))
            .collect::<Vec<_>>()
            .join(", ")
    )
}

pub fn inline_table(entries: &[(&str, String)]) -> String {
    let entries: Vec<String> = entries
        .iter()
        .map(|(name, value)| format!("{} = {value}", key(name)))
        .collect();
    format!("{{ {} }}", entries.join(", "))
}

/// A value that stops `verify` until the user replaces it.
pub fn ask(question: &str) -> String {
    inline_table(&[("ask", quoted(question))])
}

/// The shortest spelling of a number that was worked out from 32-bit constants.
pub fn number(value: f64) -> String {
    let spelt = |digits: usize| format!("{value:.digits$e}").parse::<f64>().unwrap_or(value);
    let shortest = (0..9)
        .map(spelt)
        .find(|short| (short - value).abs() <= 1e-7 * value.abs());
    format!("{:?}", shortest.unwrap_or(value) + 0.0)
}
