//! Bounds on WGSL. naga recurses over expressions and copies constants, and drivers inline every
//! call, so a short text can otherwise overflow the stack or fill memory. docs/limits.md lists them.

use std::collections::HashMap;

use naga::valid::ModuleInfo;
use naga::{AddressSpace, Module, Span, TypeInner};
use shaderport_plan::wgsl::tokens::{Class, Declaration, Tokens};

use super::Invalid;
use crate::Error;
use crate::verdict::grouped;

/// Operators, calls, indexes and members above any one operand.
const MAX_OPERATORS: usize = 4096;
/// `else` branches above any one statement.
const MAX_BRANCHES: usize = 500;
/// Declarations of which each uses the next.
const MAX_CHAIN: usize = 1024;
/// Tokens in a function with its calls inlined, or in a constant or a type with those that it names written out.
const MAX_EXPANDED_TOKENS: usize = 2_000_000;
/// Tokens in the constants that functions name, counted at each use.
const MAX_COPIED_TOKENS: usize = 64_000_000;
/// One variable or value outside a buffer. A driver holds it for each invocation.
const MAX_VALUE_BYTES: u32 = 16 << 20;

/// A limit that is exceeded on a line.
pub(super) struct Excess {
    line: usize,
    what: String,
    limit: usize,
}

impl Excess {
    fn check(amount: usize, limit: usize, line: usize, what: impl ToString) -> Result<(), Self> {
        if amount <= limit {
            return Ok(());
        }
        let what = what.to_string();
        Err(Self { line, what, limit })
    }

    pub fn in_file(self, file: &str) -> Invalid {
        let Self { line, what, limit } = self;
        let cause = format!("{what} is over the limit of {}", grouped(limit as u64));
        Invalid {
            error: Error::in_file(format!("{file}:{line}"), &cause),
            cause,
            line: Some(line as u32),
            missing: None,
        }
    }
}

/// The limits that must hold before naga parses the text, which need not be valid.
pub(super) fn check_text(text: &str) -> Result<(), Excess> {
    let tokens = Tokens::new(text);
    check_depth(&tokens).and_then(|()| Expansion::check(&tokens))
}

/// What has been read inside one pair of brackets.
#[derive(Clone, Copy, Default)]
struct Level {
    /// In the current expression: its own operators, and the depth of its deepest brackets.
    operators: usize,
    inner: usize,
    /// The depth of the deepest expression so far.
    deepest: usize,
    /// The `else` branches around these brackets, and those of the current `if` in them.
    outer_branches: usize,
    branches: usize,
}

fn check_depth(tokens: &Tokens<'_>) -> Result<(), Excess> {
    let (mut level, mut outer) = (Level::default(), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        let opens = token.partner > index || matches!(token.text, "(" | "[" | "{");
        match token.text {
            _ if token.partner < index => {
                let inner = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                level.inner = level.inner.max(inner.deepest);
                if token.text == "}" {
                    (level.operators, level.inner) = (0, 0);
                }
            }
            "," | ";" => (level.operators, level.inner) = (0, 0),
            "else" => level.branches += 1,
            "if" if tokens.text(index.wrapping_sub(1)) != "else" => level.branches = 0,
            _ if token.class != Class::Symbol => {}
            _ => level.operators += 1,
        }
        level.deepest = level.deepest.max(level.operators + level.inner);
        let (line, branches) = (token.line, level.outer_branches + level.branches);
        Excess::check(
            level.deepest,
            MAX_OPERATORS,
            line,
            "the length of an operator chain",
        )?;
        Excess::check(
            branches,
            MAX_BRANCHES,
            line,
            "the length of an `else if` chain",
        )?;
        if opens {
            outer.push(std::mem::take(&mut level));
            level.outer_branches = branches;
        }
    }
    Ok(())
}

/// A declaration with all that it uses written out.
#[derive(Clone, Copy, Default)]
struct Expanded {
    tokens: usize,
    chain: usize,
}

/// Measures each of a module's declarations once. Names are matched without scopes, which can only count too much.
struct Expansion<'a> {
    tokens: &'a Tokens<'a>,
    declarations: HashMap<&'a str, Declaration<'a>>,
    measured: HashMap<&'a str, Expanded>,
    copied: usize,
}

impl<'a> Expansion<'a> {
    fn check(tokens: &'a Tokens<'a>) -> Result<(), Excess> {
        let mut all = tokens.declarations();
        all.retain(|own| own.keyword != "var");
        let mut expansion = Self {
            tokens,
            declarations: all.iter().map(|own| (own.name, own.clone())).collect(),
            measured: HashMap::new(),
            copied: 0,
        };
        all.iter()
            .try_for_each(|own| expansion.measure(own.name, 1).map(drop))
    }

    /// `depth` counts the declarations that are being measured, with this one.
    fn measure(&mut self, name: &'a str, depth: usize) -> Result<Expanded, Excess> {
        const CHAIN: &str = "the length of a chain of declarations that use each other";
        if let Some(known) = self.measured.get(name) {
            return Ok(*known);
        }
        let (tokens, own) = (self.tokens, self.declarations[name].clone());
        let line = tokens[own.tokens.start].line;
        Excess::check(depth, MAX_CHAIN, line, CHAIN)?;
        // A cycle counts as nothing here, and naga refuses it.
        self.measured.insert(name, Expanded::default());

        let mut expanded = Expanded::default();
        // The sizes of a function's own constants, and the one whose declaration is being read.
        let (mut locals, mut declaring) = (HashMap::new(), None::<(&str, usize)>);
        for index in own.tokens.clone().skip(1) {
            let (word, after) = (tokens.text(index), tokens.text(index + 1));
            let is_use = tokens.text(index - 1) != "." && after != ":";
            let is_function = self.declarations.get(word).map(|used| used.keyword == "fn");
            let size = match (locals.get(word), is_function) {
                (Some(&size), _) if is_use && after != "(" => size,
                (_, Some(is_function)) if is_use && (!is_function || after == "(") => {
                    let used = self.measure(word, depth + 1)?;
                    expanded.chain = expanded.chain.max(used.chain);
                    used.tokens
                }
                _ => 1,
            };
            // A driver keeps one copy of a constant, however often the function is inlined.
            let is_inlined = own.keyword != "fn" || is_function == Some(true);
            expanded.tokens = expanded
                .tokens
                .saturating_add(if is_inlined { size } else { 1 });
            if is_function != Some(true) {
                self.copied = self.copied.saturating_add(size);
            }
            let what = "the count of tokens in constants and types, times their uses,";
            Excess::check(self.copied, MAX_COPIED_TOKENS, tokens[index].line, what)?;
            match (word, &mut declaring) {
                ("const", _) => declaring = Some((after, 0)),
                (";", _) => locals.extend(declaring.take()),
                (_, Some((_, total))) => *total += size,
                _ => {}
            }
        }
        expanded.chain += 1;
        Excess::check(expanded.chain, MAX_CHAIN, line, CHAIN)?;
        let how = match own.keyword {
            "fn" => "every call inlined",
            _ => "all that it names written out",
        };
        let what = format_args!("the count of tokens in `{name}`, with {how},");
        Excess::check(expanded.tokens, MAX_EXPANDED_TOKENS, line, what)?;
        self.measured.insert(name, expanded);
        Ok(expanded)
    }
}

/// The limit that needs types.
pub(super) fn check_values(text: &str, module: &Module, info: &ModuleInfo) -> Result<(), Excess> {
    let check = |ty: &TypeInner, span: Span| match ty.try_size(module.to_ctx()) {
        Some(bytes) if bytes <= MAX_VALUE_BYTES => Ok(()),
        _ => Err(Excess {
            line: span.location(text).line_number as usize,
            what: "the count of bytes in a value outside a buffer".into(),
            limit: MAX_VALUE_BYTES as usize,
        }),
    };
    for (handle, global) in module.global_variables.iter() {
        if global.space == AddressSpace::Private {
            check(
                &module.types[global.ty].inner,
                module.global_variables.get_span(handle),
            )?;
        }
    }
    let helpers = (module.functions.iter()).map(|(handle, function)| (function, &info[handle]));
    let entries = (module.entry_points.iter().enumerate())
        .map(|(index, point)| (&point.function, info.get_entry_point(index)));
    for (function, info) in helpers.chain(entries) {
        for (handle, local) in function.local_variables.iter() {
            check(
                &module.types[local.ty].inner,
                function.local_variables.get_span(handle),
            )?;
        }
        for (handle, _) in function.expressions.iter() {
            check(
                info[handle].ty.inner_with(&module.types),
                function.expressions.get_span(handle),
            )?;
        }
    }
    Ok(())
}
