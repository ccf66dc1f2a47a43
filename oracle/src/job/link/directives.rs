//! The directives of naga_oil and of engines' own preprocessors: `#import`, `#include`, `#define` and `#if`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use shaderport_plan::lex::words;
use shaderport_plan::paste::{Place, read_text};
use shaderport_plan::wgsl::tokens::{Class, Tokens, pieces};

use super::{Linker, Traced, at};
use crate::Error;

const MAX_DEPTH: usize = 64;
const MAX_BYTES: usize = 32 << 20;
/// Of those that every WebGPU device has.
const LAST_GROUP: &str = "3";

struct Expander<'a, 'b> {
    linker: &'a mut Linker<'b>,
    /// WGSL cannot declare a thing twice, so a file is pasted once.
    seen: HashSet<PathBuf>,
    traced: Traced,
}

/// An `#if` that is open.
struct Branch {
    place: Place,
    is_live: bool,
    /// No later branch of it can be live.
    is_settled: bool,
}

/// `path` and then `parts`. An import of single items becomes WESL's.
pub(super) fn expand(
    linker: &mut Linker<'_>,
    path: &Path,
    parts: &[PathBuf],
) -> Result<Traced, Error> {
    let mut expander = Expander {
        linker,
        seen: HashSet::new(),
        traced: Traced::default(),
    };
    expander.paste(path, 0)?;
    parts.iter().try_for_each(|part| expander.paste(part, 0))?;
    Ok(expander.traced)
}

fn without_comments(text: &str) -> String {
    let code = pieces(text, true).map(|(class, piece)| match class {
        Class::Comment => " ".to_owned() + &String::from_iter(piece.matches('\n')),
        _ => piece.to_owned(),
    });
    code.collect()
}

impl Expander<'_, '_> {
    fn push(&mut self, line: &str, place: Place) {
        if !self.traced.text.is_empty() && !self.traced.text.ends_with('\n') {
            self.traced.text.push('\n');
        }
        self.traced.text += line;
        self.traced.origins.push(place);
    }

    fn paste(&mut self, path: &Path, depth: usize) -> Result<(), Error> {
        if !self
            .seen
            .insert(path.canonicalize().unwrap_or(path.to_owned()))
        {
            return Ok(());
        }
        let (name, source) = (
            self.linker.folder.name(path),
            read_text(path).map_err(Error::new)?,
        );
        if depth > MAX_DEPTH || self.traced.text.len() > MAX_BYTES {
            return Err(Error::in_file(
                name,
                "includes exceed the limit of 64 levels or 32 MiB",
            ));
        }
        let (first, code) = (Place::new(&name, &source, 1), without_comments(&source));
        if !code.contains(['#', '$']) {
            (1..)
                .zip(source.split_inclusive('\n'))
                .for_each(|(number, line)| self.push(line, first.at(number)));
            return Ok(());
        }
        let (mut lines, mut open) = ((1..).zip(code.lines()), Vec::<Branch>::new());
        while let Some((number, line)) = lines.next() {
            let (place, is_live) = (
                first.at(number),
                open.last().is_none_or(|branch| branch.is_live),
            );
            let directive = line
                .trim_start()
                .strip_prefix('#')
                .unwrap_or_default()
                .trim_start();
            let keyword = words(directive).next().unwrap_or_default();
            let mut rest = directive[keyword.len()..].trim().to_owned();
            match keyword {
                "if" | "ifdef" | "ifndef" | "elif" | "elseif" | "else" | "endif" => {
                    self.branch(&mut open, keyword, &rest, place)?
                }
                _ if !is_live => {}
                "define" => self.define(&rest, &place)?,
                "undef" => drop(self.linker.defines.shift_remove(&rest)),
                "define_import_path" | "pragma" => {}
                "import" | "include" => {
                    while rest.matches('{').count() > rest.matches('}').count()
                        && let Some((_, more)) = lines.next()
                    {
                        rest += more;
                    }
                    match self
                        .whole_file(keyword, &rest, path, &code)
                        .map_err(|cause| at(&place, cause))?
                    {
                        Some(file) => self.paste(&file, depth + 1)?,
                        None => self.push(&as_wesl(&rest), place),
                    }
                }
                _ => {
                    let line = self.substituted(line).map_err(|cause| at(&place, cause))?;
                    self.push(&(line + "\n"), place)
                }
            }
        }
        open.last().map_or(Ok(()), |branch| {
            Err(at(&branch.place, "it has no `#endif`"))
        })
    }

    fn branch(
        &mut self,
        open: &mut Vec<Branch>,
        keyword: &str,
        rest: &str,
        place: Place,
    ) -> Result<(), Error> {
        let is_settled = match keyword.starts_with("if") {
            true => open.last().is_some_and(|outer| !outer.is_live),
            false => {
                open.pop()
                    .ok_or_else(|| at(&place, "no `#if` comes before it"))?
                    .is_settled
            }
        };
        // naga_oil has `#else ifdef NAME`.
        let (test, rest) = match keyword {
            "else" => rest.split_once(char::is_whitespace).unwrap_or(("else", "")),
            _ => (keyword, rest),
        };
        let is_live = match test {
            "endif" => return Ok(()),
            _ if is_settled => false,
            "else" => true,
            "ifdef" | "ifndef" => self.linker.is_defined(rest.trim()) == (test == "ifdef"),
            _ => {
                let tokens = Tokens::new(rest);
                let holds = self.linker.holds(&tokens, 0..tokens.len());
                holds.ok_or_else(|| at(&place, "its condition cannot be read"))?
            }
        };
        open.push(Branch {
            place,
            is_live,
            is_settled: is_settled || is_live,
        });
        Ok(())
    }

    fn define(&mut self, rest: &str, place: &Place) -> Result<(), Error> {
        let (name, value) = rest.split_at(words(rest).next().unwrap_or_default().len());
        if name.is_empty() || value.starts_with('(') {
            return Err(at(
                place,
                "only a macro with a name and no parameters can be read",
            ));
        }
        let value = Some(value.trim())
            .filter(|value| !value.is_empty())
            .unwrap_or("true");
        self.linker
            .defines
            .insert(name.to_owned(), value.to_owned());
        Ok(())
    }

    /// With the value of each `#{NAME}` and `#NAME`, and of each `${NAME}` that a JavaScript host would fill in.
    fn substituted(&self, line: &str) -> Result<String, String> {
        let line = line.replace("${", "#{");
        let mut parts = line.split('#');
        let mut done = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (name, rest) = match part.strip_prefix('{').and_then(|part| part.split_once('}')) {
                Some(braced) => braced,
                None => part.split_at(words(part).next().unwrap_or_default().len()),
            };
            let unknown = || {
                format!(
                    "`{name}` is no directive, and has no value: give one with -D, or in `defines` under `[wgsl]`"
                )
            };
            // Bindings are paired by name or by use, so any group will do.
            let group = done.ends_with("@group(").then_some(LAST_GROUP);
            let value = self.linker.defines.get(name).map(String::as_str).or(group);
            done.extend([value.ok_or_else(unknown)?, rest]);
        }
        Ok(done)
    }

    /// The file to paste, unless the directive imports items, or a module that `code` qualifies names with.
    fn whole_file(
        &self,
        keyword: &str,
        rest: &str,
        from: &Path,
        code: &str,
    ) -> Result<Option<PathBuf>, String> {
        let (folder, rest) = (self.linker.folder, rest.trim_end_matches(';'));
        let quoted = rest
            .strip_prefix(['"', '<', '\''])
            .and_then(|rest| rest.split(['"', '>', '\'']).next());
        if let Some(name) =
            quoted.or((keyword == "include" || rest.contains(['.', '/'])).then_some(rest))
        {
            return folder
                .included(name, from)
                .map(Some)
                .ok_or(format!("there is no file `{name}`"));
        }
        let path = Vec::from_iter(rest.split("::"));
        let is_qualifier = code.contains(&format!("{}::", path[path.len() - 1]));
        let file = folder.module(&path, from).filter(|_| !is_qualifier);
        Ok(file.or_else(|| folder.included(rest, from).filter(|_| !is_qualifier)))
    }
}

/// An older naga_oil lists the items after the module: `#import a::b c, d`.
fn as_wesl(import: &str) -> String {
    match import.trim_end_matches(';').split_once(' ') {
        Some((module, items)) if !import.contains('{') && !items.starts_with("as ") => {
            format!("import {module}::{{{items}}};\n")
        }
        _ => format!("import {};\n", import.trim_end_matches(';')),
    }
}
