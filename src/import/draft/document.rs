//! TOML in which each guess has its evidence beside it.

use toml_edit::{Array, InlineTable, Item, Table, Value};

const WIDTH: usize = 100;
/// Starts the evidence for a guess that both sides of the comparison share, so that no check can tell if it is wrong.
pub const UNCONFIRMED: &str = "not confirmed:";

/// A value, and why it was chosen.
pub struct Guess {
    pub value: Value,
    pub evidence: String,
}

impl Guess {
    pub fn new(value: impl Into<Value>, evidence: impl Into<String>) -> Self {
        Self {
            value: value.into(),
            evidence: evidence.into(),
        }
    }
}

pub trait Annotated {
    fn set(&mut self, key: &str, value: impl Into<Value>);

    /// The evidence goes beside the value if it fits there, else above it.
    fn guess(&mut self, key: &str, value: impl Into<Value>, evidence: &str);

    /// Adds a comment above the table's header.
    fn note(&mut self, text: &str);

    /// The table at `key`, which has a header only if it has values of its own.
    fn section(&mut self, key: &str) -> &mut Table;

    /// The table at `key`, whose entries are written `key.name = ..`.
    fn dotted(&mut self, key: &str) -> &mut Table;
}

impl Annotated for Table {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.insert(key, Item::Value(value.into()));
    }

    fn guess(&mut self, key: &str, value: impl Into<Value>, evidence: &str) {
        let (mut value, comment) = (value.into(), comment(evidence));
        let fits = key.len() + value.to_string().len() + comment.len() + 3 <= WIDTH;
        if fits {
            value
                .decor_mut()
                .set_suffix(format!(" {}", comment.trim_end()));
        }
        self.set(key, value);
        if let Some(mut key) = self.key_mut(key).filter(|_| !fits) {
            key.leaf_decor_mut().set_prefix(comment);
        }
    }

    fn note(&mut self, text: &str) {
        let earlier = self.decor().prefix().and_then(|prefix| prefix.as_str());
        let prefix = earlier.unwrap_or("\n").to_owned() + &comment(text);
        self.decor_mut().set_prefix(prefix);
    }

    fn section(&mut self, key: &str) -> &mut Table {
        let mut empty = Table::new();
        empty.set_implicit(true);
        (self.entry(key).or_insert(Item::Table(empty)).as_table_mut())
            .expect("a section is a table")
    }

    fn dotted(&mut self, key: &str) -> &mut Table {
        let table = self.section(key);
        table.set_dotted(true);
        table
    }
}

/// Whole lines. A file's name may hold anything, and must not end the comment.
fn comment(text: &str) -> String {
    let mut lines = Vec::<String>::new();
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    for word in words.filter(|word| !word.is_empty()) {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => line.extend([" ", word]),
            _ => lines.push(format!("# {word}")),
        }
    }
    lines.join("\n") + "\n"
}

pub fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    Array::from_iter(items).into()
}

pub fn inline<'a, T: Into<Value>>(entries: impl IntoIterator<Item = (&'a str, T)>) -> Value {
    InlineTable::from_iter(entries).into()
}

/// A uniform's value that the oracle is free to choose.
pub fn free() -> Value {
    InlineTable::new().into()
}

/// A value that stops `verify` until the user replaces it.
pub fn ask(question: &str) -> Value {
    inline([("ask", question)])
}

/// The shortest number that rounds to one that was worked out from 32-bit constants.
pub fn number(value: f64) -> Value {
    let rounded = |digits: usize| format!("{value:.digits$e}").parse::<f64>().unwrap_or(value);
    let shortest = (0..9)
        .map(rounded)
        .find(|short| (short - value).abs() <= 1e-7 * value.abs());
    (shortest.unwrap_or(value) + 0.0).into()
}
