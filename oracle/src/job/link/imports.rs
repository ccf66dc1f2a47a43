//! Resolves imports with the `wesl` crate, and puts the tokens that it prints back on their own lines.
//!
//! A file can be imported by several paths, and must be one module all the same. So file `n` is the
//! module `package::shaderport_n`, and any path that leads to it is a stub which publishes its items.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use shaderport_plan::paste::Place;
use shaderport_plan::wgsl::tokens::{Class, Token, Tokens};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use wesl::syntax::PathOrigin;
use wesl::{CompileOptions, Diagnostic, Mangler, ModulePath, ResolveError, Resolver};

use super::{Linker, Traced, at};
use crate::Error;
use crate::job::wgsl::check_text;

const PREFIX: &str = "shaderport_";
/// Between a declaration's name and its file's number.
const IN_FILE: &str = "_shaderport_";
/// The module in which WESL finds the host's values.
const CONSTANTS: &str = "constants";

pub(super) fn are_in(text: &str) -> bool {
    Tokens::new(text)
        .windows(2)
        .any(|pair| pair[0].text == ":" && pair[1].text == ":")
}

struct Modules<'a, 'b> {
    linker: RefCell<&'a mut Linker<'b>>,
    files: RefCell<Vec<(PathBuf, Traced)>>,
    /// Why a file could not be read. It has a line, which the crate's errors would lose.
    failure: RefCell<Option<Error>>,
}

fn file_number(path: &ModulePath) -> Option<usize> {
    path.components.first()?.strip_prefix(PREFIX)?.parse().ok()
}

impl Mangler for Modules<'_, '_> {
    fn mangle(&self, path: &ModulePath, item: &str) -> String {
        format!("{item}{IN_FILE}{}", file_number(path).unwrap_or(0))
    }
}

/// A mangled name's own, and its file.
fn unmangled(name: &str) -> (&str, usize) {
    let parts = name
        .rsplit_once(IN_FILE)
        .and_then(|(own, file)| Some((own, file.parse().ok()?)));
    parts.unwrap_or((name, 0))
}

impl Resolver for Modules<'_, '_> {
    fn resolve_source<'a>(&'a self, path: &ModulePath) -> Result<Cow<'a, str>, ResolveError> {
        let from = file_number(path).unwrap_or(0);
        let parts = Vec::from_iter(
            path.components
                .iter()
                .skip(1)
                .map(|part| part.trim_start_matches(PREFIX)),
        );
        if parts.is_empty() && path.origin == PathOrigin::Absolute {
            return Ok(self.files.borrow()[from].1.text.clone().into());
        }
        self.stub(&parts, from).map(Cow::Owned).map_err(|error| {
            self.failure.replace(Some(error));
            ResolveError::ModuleNotFound(path.clone(), String::new())
        })
    }
}

impl Modules<'_, '_> {
    /// Gives the file's number. Each of its paths comes to start with the file's own module.
    fn add(&self, path: &Path, mut traced: Traced) -> Result<usize, Error> {
        check_text(&self.linker.borrow().folder.name(path), &traced.text)?;
        let (number, tokens) = (self.files.borrow().len(), Tokens::new(&traced.text));
        let (mut text, mut copied) = (String::new(), 0);
        let heads = path_heads(&tokens);
        for (index, token) in tokens.iter().enumerate() {
            let is_keyword =
                matches!(token.text, "package" | "super") && tokens.text(index + 1) == ":";
            text += &traced.text[std::mem::replace(&mut copied, token.at)..token.at];
            text.extend(
                heads
                    .contains(&index)
                    .then(|| format!("package::{PREFIX}{number}::")),
            );
            text.extend(is_keyword.then_some(PREFIX));
        }
        traced.text = text + &traced.text[copied..];
        self.files.borrow_mut().push((path.to_owned(), traced));
        Ok(number)
    }

    fn stub(&self, parts: &[&str], from: usize) -> Result<String, Error> {
        let (folder, importer) = (
            self.linker.borrow().folder,
            self.files.borrow()[from].0.clone(),
        );
        let file = match folder.module(parts, &importer) {
            Some(file) => file,
            None if parts == [CONSTANTS] => PathBuf::from(CONSTANTS),
            None => return Err(self.not_found(parts)),
        };
        let known = self.files.borrow().iter().position(|known| known.0 == file);
        let number = match known {
            Some(number) => number,
            None if file == Path::new(CONSTANTS) => self.add(&file, self.constants())?,
            None => {
                let traced = self.linker.borrow_mut().module(&file, &[])?;
                self.add(&file, traced)?
            }
        };
        let files = self.files.borrow();
        let names = offered(&Tokens::new(&files[number].1.text)).into_iter();
        Ok(names
            .map(|name| format!("@publish import package::{PREFIX}{number}::{name};\n"))
            .collect())
    }

    fn constants(&self) -> Traced {
        let linker = self.linker.borrow();
        let text = String::from_iter(
            linker
                .defines
                .iter()
                .map(|(name, value)| format!("const {name} = {value};\n")),
        );
        let origins = Place::of_lines(CONSTANTS, &text);
        Traced { text, origins }
    }

    fn not_found(&self, parts: &[&str]) -> Error {
        let cause = format!(
            "no file holds the module `{}`: add its folder with -I, or in `include-dirs` under `[wgsl]`",
            parts.join("::")
        );
        self.at_mention(parts.last().unwrap_or(&"import"), cause)
    }

    /// An error at the first line that has `word` in a path.
    fn at_mention(&self, word: &str, cause: String) -> Error {
        let files = self.files.borrow();
        let mut places = files
            .iter()
            .flat_map(|(_, traced)| traced.text.lines().zip(&traced.origins));
        match places
            .find(|(line, _)| line.contains("::") && shaderport_plan::lex::mentions(line, word))
        {
            Some((_, place)) => at(place, cause),
            None => Error::in_file(self.linker.borrow().folder.name(&files[0].0), cause),
        }
    }

    fn error(&self, Diagnostic { error, detail }: Diagnostic<wesl::Error>) -> Error {
        if let Some(failure) = self.failure.take() {
            return failure;
        }
        if let wesl::Error::ImportError(wesl::ImportError::MissingDecl(_, name)) = &*error {
            return self.at_mention(
                name,
                format!("the module that `{name}` is imported from does not declare it"),
            );
        }
        let files = self.files.borrow();
        let traced = &files[detail
            .module_path
            .as_ref()
            .and_then(file_number)
            .unwrap_or(0)]
        .1;
        let before = detail.span.and_then(|span| traced.text.get(..span.start));
        let line = before.map_or(0, |before| before.matches('\n').count());
        match traced.origins.get(line).or(traced.origins.last()) {
            Some(place) => at(place, error),
            None => Error::new(error.to_string()),
        }
    }
}

/// The indexes of the tokens in each `import`, or in each that is published.
fn imports(tokens: &Tokens<'_>, only_published: bool) -> Vec<Range<usize>> {
    let is_start = |&at: &usize| {
        tokens.text(at) == "import"
            && (!only_published || tokens.text(at.wrapping_sub(1)) == "publish")
    };
    tokens
        .outermost(0..tokens.len())
        .filter(is_start)
        .map(|at| at + 1..tokens.find(at, ";"))
        .collect()
}

/// The names that `imports` bring into scope.
fn imported<'a>(tokens: &Tokens<'a>, imports: Vec<Range<usize>>) -> impl Iterator<Item = &'a str> {
    let is_last = |&at: &usize| {
        matches!(tokens.text(at + 1), "," | "}" | ";") && tokens[at].class == Class::Word
    };
    imports
        .into_iter()
        .flat_map(|import| import.skip(1))
        .filter(is_last)
        .map(|at| tokens.text(at))
}

/// The first token of each path that does not start with an imported module.
fn path_heads(tokens: &Tokens<'_>) -> HashSet<usize> {
    let imports = imports(tokens, false);
    let aliases = HashSet::<_>::from_iter(imported(tokens, imports.clone()));
    let inside = HashSet::<_>::from_iter(imports.iter().cloned().flatten());
    let is_separator = |at: usize| tokens.text(at) == ":" && tokens.text(at + 1) == ":";
    let inline = (0..tokens.len()).filter(|&at| {
        !inside.contains(&at)
            && !is_separator(at.wrapping_sub(2).min(tokens.len()))
            && !aliases.contains(tokens.text(at))
    });
    let starts = imports.iter().map(|import| import.start).chain(inline);
    starts
        .filter(|&at| is_separator(at + 1) || (inside.contains(&at) && tokens.text(at) == "{"))
        .collect()
}

/// What a module declares, and what it publishes of its imports.
fn offered<'a>(tokens: &Tokens<'a>) -> HashSet<&'a str> {
    let declared = tokens.declarations().into_iter().map(|own| own.name);
    declared
        .chain(imported(tokens, imports(tokens, true)))
        .collect()
}

/// `root` is the text of the file at `path`. All of it is kept, and what it uses of other modules.
pub(super) fn resolve(linker: &mut Linker<'_>, path: &Path, root: Traced) -> Result<Traced, Error> {
    let modules = Modules {
        linker: linker.into(),
        files: RefCell::default(),
        failure: RefCell::default(),
    };
    modules.add(path, root)?;
    let options = CompileOptions {
        condcomp: false,
        validate: false,
        keep_root: true,
        ..CompileOptions::default()
    };
    let root = ModulePath::new(PathOrigin::Absolute, vec![format!("{PREFIX}0")]);
    let compiled = wesl::compile(&root, &modules, &modules, &options);
    let unit = compiled
        .map_err(|error| modules.error(error.into()))?
        .syntax;
    let files = modules.files.take();
    let mut declarations = Vec::new();
    for declaration in &unit.global_declarations {
        // An assertion computes nothing, and has no name to tell its file by.
        let printed = declaration.to_string();
        let name = Tokens::new(&printed)
            .declarations()
            .first()
            .map(|own| own.name.to_owned());
        declarations.extend(name.map(|name| (name, declaration.span().range(), printed)));
    }
    // The crate's order, and so a file's number, differs from run to run.
    declarations.sort_by_key(|(name, bytes, _)| {
        let file = unmangled(name).1;
        (file > 0, &files[file].0, bytes.start)
    });
    let names = plain_names(&declarations);
    let sources = Vec::from_iter(files.iter().map(|(_, traced)| Tokens::new(&traced.text)));
    let mut whole = Traced {
        text: unit
            .global_directives
            .iter()
            .map(ToString::to_string)
            .collect(),
        origins: Vec::new(),
    };
    for (name, bytes, printed) in &declarations {
        let file = unmangled(name).1;
        let source = &sources[file][sources[file].within(bytes.clone())];
        lay_out(&mut whole, printed, &names, source, &files[file].1.origins);
    }
    Ok(whole)
}

/// A declaration's mangled name, its bytes in its file, and its text as the crate prints it.
type Printed = (String, Range<usize>, String);

/// Each imported name as its author spelled it, or numbered if that spelling means something else anywhere.
fn plain_names(declarations: &[Printed]) -> HashMap<&str, String> {
    let mut taken = HashSet::new();
    for (_, _, printed) in declarations {
        let tokens = Tokens::new(printed);
        let free = (0..tokens.len()).filter(|&at| tokens.text(at.wrapping_sub(1)) != ".");
        taken.extend(free.map(|at| tokens.text(at).to_owned()));
    }
    let imported = declarations.iter().filter(|own| unmangled(&own.0).1 > 0);
    let names = imported.map(|(mangled, ..)| {
        let own = unmangled(mangled).0;
        let mut spellings = [own.to_owned()]
            .into_iter()
            .chain((1..).map(|number| format!("{own}_{number}")));
        (
            mangled.as_str(),
            spellings
                .find(|name| taken.insert(name.clone()))
                .unwrap_or_default(),
        )
    });
    names.collect()
}

/// Adds `printed` to `whole`, with a new line wherever its tokens come from another line of `source`.
fn lay_out(
    whole: &mut Traced,
    printed: &str,
    names: &HashMap<&str, String>,
    source: &[Token<'_>],
    origins: &[Place],
) {
    let tokens = Tokens::new(printed);
    let [written, spelled] = [source, &tokens]
        .map(|all| Vec::from_iter(all.iter().map(|token| unmangled(token.text).0)));
    let (mut line, mut copied) = (0, 0);
    for change in capture_diff_slices(Algorithm::Myers, &written, &spelled) {
        let (tag, old, new) = change.as_tag_tuple();
        for (order, token) in tokens[new].iter().enumerate() {
            let twin = match tag {
                DiffTag::Insert => old.start.saturating_sub(1),
                _ => (old.start + order).min(old.end - 1),
            };
            let own = source.get(twin).map_or(line.max(1), |twin| twin.line);
            if own != std::mem::replace(&mut line, own) {
                whole.text += if whole.origins.is_empty() { "" } else { "\n" };
                whole.origins.push(origins[own - 1].clone());
            } else if token.at > copied {
                whole.text.push(' ');
            }
            whole.text += names.get(token.text).map_or(token.text, String::as_str);
            copied = token.at + token.text.len();
        }
    }
}
