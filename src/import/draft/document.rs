//! Writes a draft as TOML in which each value has its evidence beside it.

use serde::Serialize;
use toml::Value;
use toml_edit::{DocumentMut, Item, Table};

use super::model::Draft;

const WIDTH: usize = 100;
/// The keys of a pass whose entries are written `key.name = ..`.
const DOTTED: [&str; 6] = [
    "defines",
    "constants",
    "attribute",
    "read",
    "write",
    "uniforms",
];

impl Draft {
    pub fn to_toml(&self) -> String {
        let mut document = DocumentMut::new();
        document.set("format", 1);
        let Ok(Value::Table(sections)) = Value::try_from(self) else {
            unreachable!("a draft is a table");
        };
        for (name, section) in sections {
            match section {
                Value::Array(tables) => {
                    let tables = tables
                        .iter()
                        .filter_map(Value::as_table)
                        .map(pass_or_rewrite);
                    document.insert(&name, Item::ArrayOfTables(tables.collect()));
                }
                Value::Table(entries) => write_section(document.section(&name), &entries),
                _ => {}
            }
        }
        document.to_string()
    }
}

/// Each table in `entries` gets a header of its own.
fn write_section(table: &mut Table, entries: &toml::Table) {
    for (key, entry) in entries {
        match entry {
            Value::Table(inner) if !inner.is_empty() && !inner.contains_key("$value") => {
                table.section(key).set_implicit(false);
                write_entries(table.section(key), inner);
            }
            _ => write_entry(table, key, entry),
        }
    }
}

fn pass_or_rewrite(entries: &toml::Table) -> Table {
    let mut table = Table::new();
    for (key, entry) in entries {
        match entry {
            Value::Table(inner) if DOTTED.contains(&key.as_str()) => {
                write_entries(table.dotted(key), inner)
            }
            _ => write_entry(&mut table, key, entry),
        }
    }
    if let Some(steps) = table.get_mut("steps").and_then(Item::as_array_mut) {
        steps
            .iter_mut()
            .for_each(|step| step.decor_mut().set_prefix("\n  "));
        steps.set_trailing_comma(true);
        steps.set_trailing("\n");
    }
    table
}

fn write_entries(table: &mut Table, entries: &toml::Table) {
    for (key, entry) in entries {
        write_entry(table, key, entry);
    }
}

fn write_entry(table: &mut Table, key: &str, entry: &Value) {
    match entry {
        Value::Array(notes) if key == "$notes" => {
            notes
                .iter()
                .filter_map(Value::as_str)
                .for_each(|note| table.note(note));
        }
        Value::Array(list) if list.is_empty() => {}
        Value::Table(inner) if inner.is_empty() => {}
        _ => {
            let value = entry.get("$value").unwrap_or(entry);
            // A wire with nothing but its resource is written as that name.
            let is_single = value.as_table().is_some_and(|wire| wire.len() == 1);
            let value = value.get("texture").filter(|_| is_single).unwrap_or(value);
            let evidence = entry.get("$evidence").and_then(Value::as_str);
            table.guess(key, value, evidence.unwrap_or_default());
        }
    }
}

pub trait Annotated {
    fn set(&mut self, key: &str, value: impl Serialize);

    /// The evidence goes beside the value if it fits there, else above it.
    fn guess(&mut self, key: &str, value: impl Serialize, evidence: &str);

    /// Adds a comment above the table's header.
    fn note(&mut self, text: &str);

    /// The table at `key`, which has a header only if it has values of its own.
    fn section(&mut self, key: &str) -> &mut Table;

    /// The table at `key`, whose entries are written `key.name = ..`.
    fn dotted(&mut self, key: &str) -> &mut Table;
}

impl Annotated for Table {
    fn set(&mut self, key: &str, value: impl Serialize) {
        self.guess(key, value, "");
    }

    fn guess(&mut self, key: &str, value: impl Serialize, evidence: &str) {
        let text = Value::try_from(value).expect("TOML holds it").to_string();
        let mut value: toml_edit::Value = text.parse().expect("it was just written");
        let comment = comment(evidence);
        let fits = key.len() + text.len() + comment.len() + 3 <= WIDTH;
        if fits && !comment.is_empty() {
            value
                .decor_mut()
                .set_suffix(format!(" {}", comment.trim_end()));
        }
        self.insert(key, Item::Value(value));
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
    lines.into_iter().map(|line| line + "\n").collect()
}

pub fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    Value::Array(items.into_iter().map(Into::into).collect())
}

pub fn inline<'a, T: Into<Value>>(entries: impl IntoIterator<Item = (&'a str, T)>) -> Value {
    let entries = entries.into_iter();
    Value::Table(
        entries
            .map(|(key, value)| (key.to_owned(), value.into()))
            .collect(),
    )
}

/// A uniform's value that the oracle is free to choose.
pub fn free() -> Value {
    toml::Table::new().into()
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
