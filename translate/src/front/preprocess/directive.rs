//! Obeys the lines that start with `#`.

use std::sync::Arc;

use super::expand::Macro;
use super::lexer::Lexeme;
use super::reader::{DirectiveLine, IncludeGuard};
use super::{Preprocessor, RawKind, RawToken, TriviaKind};
use crate::diagnostic::{Problem, closest};
use crate::source::Span;

const DIRECTIVES: &[&str] = &[
    "define",
    "undef",
    "if",
    "ifdef",
    "ifndef",
    "elif",
    "else",
    "endif",
    "include",
    "version",
    "extension",
    "pragma",
    "line",
    "error",
    "warning",
];

const VERSIONS: &[u32] = &[
    100, 110, 120, 130, 140, 150, 300, 310, 320, 330, 400, 410, 420, 430, 440, 450, 460,
];

/// An `#if` and its branches.
pub(super) struct Group {
    pub opened: Span,
    pub live: bool,
    parent_live: bool,
    taken: bool,
    has_else: bool,
}

impl Preprocessor<'_> {
    pub(super) fn directive(&mut self, line: DirectiveLine) {
        let Some(file) = self.files.last_mut() else {
            return;
        };
        let name = line.items.first().map_or("", |item| item.text.as_str());
        let rest = line.items.get(1..).unwrap_or_default();
        let continues_group = matches!(name, "elif" | "else" | "endif");
        let live = match file.groups.last() {
            Some(group) if continues_group => group.parent_live,
            _ => file.is_live(),
        };
        match (file.groups.len(), name, &file.guard, rest) {
            (0, "ifndef", IncludeGuard::NothingYet, [guard]) => {
                file.guard = IncludeGuard::Open(guard.text.clone())
            }
            (1, "endif", IncludeGuard::Open(guard), _) => {
                file.guard = IncludeGuard::Closed(guard.clone())
            }
            (0, ..) | (1, "elif" | "else", ..) => file.guard = IncludeGuard::Unguarded,
            _ => {}
        }
        if live {
            let kind = match (name, rest.first()) {
                ("define", Some(item)) => TriviaKind::Define {
                    name: item.text.clone(),
                    definition: item.span,
                },
                _ => TriviaKind::Directive,
            };
            self.note(kind, line.span);
            for &comment in &line.comments {
                self.note_comment(comment, true);
            }
        }
        let quoted = || format!("#{name} {}", self.spelling_of(rest));
        let outcome = match name {
            "if" | "ifdef" | "ifndef" => self.open_group(name, rest, line.span, live),
            _ if continues_group => self.continue_group(name, rest, line.span),
            _ if !live => Ok(()),
            "" => Ok(()),
            "define" => self.define(rest, &line),
            "undef" => macro_name(rest, line.span).map(|name| {
                Arc::make_mut(&mut self.unit.macros).remove(&name.text);
            }),
            "include" => {
                // Whatever follows would only complain of what the file declares.
                if let Err(problem) = self.include(rest, line.span) {
                    self.stop(problem);
                }
                Ok(())
            }
            "version" => self.version(rest, line.span),
            "extension" => Self::extension(rest, line.span),
            "line" => self.renumber(rest, &line),
            "pragma" => {
                self.pragma(rest, line.span);
                Ok(())
            }
            "error" => Err(Problem::error(line.span, quoted())),
            "warning" => Err(Problem::warning(line.span, quoted())),
            _ => {
                let problem = Problem::error(line.span, format!("unknown directive `#{name}`"));
                Err(match closest(name, DIRECTIVES.iter().copied()) {
                    Some(known) => problem.help(format!("did you mean `#{known}`?")),
                    None => problem,
                })
            }
        };
        if let Err(problem) = outcome {
            self.report(problem);
        }
    }

    fn pragma(&mut self, rest: &[RawToken], span: Span) {
        match Vec::from_iter(rest.iter().map(|item| item.text.as_str()))[..] {
            ["STDGL", "invariant", "(", "all", ")"] => self.unit.all_invariant = true,
            ["pack_matrix", _, order, _] => {
                (self.unit.matrix_orders).push((self.unit.tokens.len(), order == "row_major"))
            }
            ["once"] => self.include_once(span.file),
            _ => {}
        }
    }

    pub(super) fn spelling_of(&self, items: &[RawToken]) -> &str {
        match (items.first(), items.last()) {
            (Some(first), Some(last)) => self.sources.text(first.span.to(last.span)),
            _ => "",
        }
    }

    fn open_group(
        &mut self,
        name: &str,
        rest: &[RawToken],
        span: Span,
        parent_live: bool,
    ) -> Result<(), Problem> {
        let holds = match name {
            _ if !parent_live => Ok(false),
            "if" => self.condition(rest, span),
            _ => macro_name(rest, span)
                .map(|item| self.unit.macros.contains_key(&item.text) == (name == "ifdef")),
        };
        let live = holds == Ok(true);
        if let Some(file) = self.files.last_mut() {
            file.groups.push(Group {
                opened: span,
                live,
                parent_live,
                taken: live,
                has_else: false,
            });
        }
        holds.map(drop)
    }

    fn continue_group(&mut self, name: &str, rest: &[RawToken], span: Span) -> Result<(), Problem> {
        let Some(mut group) = self.files.last_mut().and_then(|file| file.groups.pop()) else {
            return Err(Problem::error(span, format!("`#{name}` has no `#if`")));
        };
        let holds = match name {
            "endif" => return Ok(()),
            _ if group.has_else => Err(Problem::error(span, format!("`#{name}` after `#else`"))
                .label(group.opened, "in this conditional")),
            // Drivers ignore the rest of the line, so the branch is taken whatever it says.
            "else" if group.parent_live && !rest.is_empty() => {
                self.report(Problem::warning(span, "the text after `#else` is ignored"));
                Ok(!group.taken)
            }
            _ if group.taken || !group.parent_live => Ok(false),
            "else" => Ok(true),
            _ => self.condition(rest, span),
        };
        group.live = holds == Ok(true);
        group.taken |= group.live;
        group.has_else |= name == "else";
        if let Some(file) = self.files.last_mut() {
            file.groups.push(group);
        }
        holds.map(drop)
    }

    fn define(&mut self, rest: &[RawToken], line: &DirectiveLine) -> Result<(), Problem> {
        let name = macro_name(rest, line.span)?;
        if name.text == "defined" {
            return Err(name.error("`defined` cannot be a macro's name"));
        }
        rest.iter().for_each(|item| self.check_spelling(item));
        let new = Arc::new(Macro::parse(name, &rest[1..], line.has_parameters)?);
        match Arc::make_mut(&mut self.unit.macros).insert(name.text.clone(), new.clone()) {
            Some(old) if !old.same_as(&new) => {
                let warning = Problem::warning(
                    name.span,
                    format!("`{}` is redefined, and this definition wins", name.text),
                );
                Err(match old.definition {
                    Some(first) => warning.label(first, "defined here before"),
                    None => warning,
                })
            }
            _ => Ok(()),
        }
    }

    fn version(&mut self, rest: &[RawToken], span: Span) -> Result<(), Problem> {
        let number = rest.first().and_then(|item| item.text.parse().ok());
        let Some(number) = number.filter(|number| VERSIONS.contains(number)) else {
            let problem = Problem::error(
                span,
                format!("unknown GLSL version `{}`", self.spelling_of(rest)),
            );
            return Err(problem.help("versions run from 110 to 460, and from 100 to `320 es`"));
        };
        let profile = rest.get(1).map(|item| item.text.as_str());
        if !matches!(profile, None | Some("es" | "core" | "compatibility")) {
            return Err(rest[1].error("the profile must be `core`, `compatibility` or `es`"));
        }
        // Included files often repeat the line, so that an editor can check them alone.
        if !std::mem::replace(&mut self.version_given, true) {
            self.unit.version = number;
            self.unit.es = matches!(number, 100 | 300 | 310 | 320);
            self.predefine_version(profile == Some("compatibility"));
        }
        Ok(())
    }

    /// Checks the line's form. Every extension that translates is always on.
    fn extension(rest: &[RawToken], span: Span) -> Result<(), Problem> {
        match rest {
            [_, colon, behaviour, ..] if colon.is(":") => match behaviour.text.as_str() {
                "require" | "enable" | "warn" | "disable" => Ok(()),
                _ => Err(behaviour.error("expected `require`, `enable`, `warn` or `disable`")),
            },
            _ => Err(Problem::error(
                span,
                "expected `#extension NAME : BEHAVIOUR`",
            )),
        }
    }

    fn renumber(&mut self, rest: &[RawToken], line: &DirectiveLine) -> Result<(), Problem> {
        let items = self.expand_line(rest, false);
        let Some(number) = items.first().and_then(|item| item.text.parse::<u32>().ok()) else {
            return Err(Problem::error(
                line.span,
                "expected a line number after `#line`",
            ));
        };
        let mut path = None;
        match items.get(1) {
            Some(item) if item.kind == RawKind::Lexeme(Lexeme::Quoted) => {
                path = Some(item.text.trim_matches('"').into())
            }
            Some(item) => self.expander.source_number = item.text.parse().unwrap_or_default(),
            None => {}
        }
        // Before 3.30, desktop GLSL gives the number to the directive's own line.
        let own_line = self.version_given && !self.unit.es && self.unit.version < 330;
        self.sources.renumber(
            line.span.file,
            line.end,
            number.saturating_add(own_line.into()),
            path,
        );
        Ok(())
    }
}

fn macro_name(rest: &[RawToken], directive: Span) -> Result<&RawToken, Problem> {
    let name = rest.first().filter(|item| item.is_word());
    name.ok_or_else(|| Problem::error(directive, "expected a macro's name"))
}
