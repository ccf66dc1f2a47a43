//! Qualified names and namespaces. The global scope holds each name in full, as `Tone::gain`.

use super::*;

#[derive(Default)]
pub(super) struct Names {
    /// The namespace or struct being read, with its `::`.
    pub prefix: SmolStr,
    /// The namespaces of `using`, likewise.
    pub used: Vec<SmolStr>,
    /// The words of the declarations that failed. One that needs what WebGPU lacks is reported only where it is used.
    failed: FxHashMap<SmolStr, Option<Problem>>,
    /// The words of the statements that failed in this function.
    pub failed_here: FxHashSet<SmolStr>,
}

/// Ends the name of a struct that a global variable has taken.
const HIDDEN: &str = " struct";

impl Checker<'_> {
    /// The name that starts at `token`, with its namespaces, and the index after it.
    pub fn name_at(&self, token: usize) -> Option<(SmolStr, usize)> {
        let continues =
            |at: usize| self.text(at) == ":" && self.text(at + 1) == ":" && self.is_word(at + 2);
        let mut end = token + usize::from(self.is_word(token));
        while continues(end) && end - token < limits::NESTING {
            end += 3;
        }
        match self.unit.tokens.get(token..end)? {
            [] => None,
            [only] => Some((only.text.clone(), end)),
            parts => Some((parts.iter().map(|part| part.text.as_str()).collect(), end)),
        }
    }

    pub fn qualified_name(&mut self) -> Checked<SmolStr> {
        let Some((name, end)) = self.name_at(self.at()) else {
            return self.unexpected("a name");
        };
        self.go_to(end);
        Ok(name)
    }

    /// What a name that is declared here is called in full.
    pub fn full_name(&self, name: &SmolStr) -> SmolStr {
        match self.own.names.prefix.as_str() {
            prefix if prefix.is_empty() || !self.locals.is_global() => name.clone(),
            prefix => format!("{prefix}{name}").into(),
        }
    }

    /// Goes into a namespace, a struct or an `enum`, and gives the prefix to come back to.
    pub fn enter(&mut self, full: &str, range: &Tokens) -> Checked<SmolStr> {
        self.limit(
            range,
            "the length of a name with its namespaces",
            full.len(),
            limits::NAME_BYTES,
        )?;
        Ok(std::mem::replace(
            &mut self.own.names.prefix,
            format!("{full}::").into(),
        ))
    }

    /// The full names that `name` may stand for, the nearest first.
    pub fn readings(&self, name: &SmolStr) -> Vec<SmolStr> {
        if let Some(global) = name.strip_prefix("::") {
            return vec![global.into()];
        }
        let Names { prefix, used, .. } = &self.own.names;
        let outer = prefix
            .rmatch_indices("::")
            .map(|(at, _)| format!("{}::{name}", &prefix[..at]).into());
        let imported = used.iter().map(|prefix| format!("{prefix}{name}").into());
        outer.chain([name.clone()]).chain(imported).collect()
    }

    pub fn resolve(&self, name: &SmolStr) -> Option<&Symbol> {
        let global = || {
            self.readings(name)
                .iter()
                .find_map(|full| self.module.globals.get(full))
        };
        self.locals.get(name).or_else(global)
    }

    /// What a name stands for where only a type can stand, even if a variable has that name too.
    pub fn resolve_type(&self, name: &SmolStr) -> Option<&Symbol> {
        let is_type = |symbol: &&Symbol| matches!(symbol, Symbol::Struct(_) | Symbol::Alias(_));
        let global = || {
            let mut full = self
                .readings(name)
                .into_iter()
                .flat_map(|full| [format!("{full}{HIDDEN}").into(), full]);
            full.find_map(|full: SmolStr| self.module.globals.get(&full).filter(is_type))
        };
        self.resolve(name)
            .and_then(|symbol| Some(symbol).filter(is_type).or_else(global))
    }

    pub fn declare(&mut self, name: &SmolStr, range: &Tokens, symbol: Symbol) -> Checked<()> {
        let full = self.full_name(name);
        // As in C, a variable may have the name of a struct.
        if let (Some(&Symbol::Struct(id)), Symbol::Var(_) | Symbol::Member(..), true) = (
            self.module.globals.get(&full),
            &symbol,
            self.locals.is_global(),
        ) {
            self.module.globals.remove(&full);
            self.module
                .globals
                .insert(format!("{full}{HIDDEN}").into(), Symbol::Struct(id));
        }
        self.declare_name(&full, range, symbol)
    }

    /// Notes the words outside the brackets of a failed declaration, so that a use of one is no second error.
    pub fn note_failure(&mut self, range: Tokens, cause: Option<Problem>) {
        let is_block = range.clone().any(|at| self.text(at) == "cbuffer");
        let mut at = range.start;
        while at < range.end {
            let (word, names) = (self.unit.tokens[at].text.clone(), &mut self.own.names);
            if self.locals.is_global() {
                names.failed.insert(word, cause.clone());
            } else {
                names.failed_here.insert(word);
            }
            at = if is_block { at + 1 } else { self.after(at) };
        }
    }

    /// Why a declaration of this name was refused.
    pub fn cause_of_failure(&self, name: &str) -> Option<Problem> {
        self.own.names.failed.get(name)?.clone()
    }

    pub fn undeclared<T>(&mut self, name: &str, range: &Tokens, what: &str) -> Checked<T> {
        let last = name.rsplit("::").next().unwrap_or(name);
        if let Some(feature) = spelling::missing_feature(name) {
            return self.lacks(range, &format!("{feature}, which `{name}` needs"));
        }
        match self.own.names.failed.get(last).cloned() {
            Some(Some(cause)) => self.refuse(cause.label(self.span(range), "needed here")),
            Some(None) => Err(Reported),
            None if self.own.names.failed_here.contains(last) => Err(Reported),
            None => self.misspelt(name, range, what, intrinsics::names()),
        }
    }

    /// Refuses valid HLSL that is not read.
    pub fn unsupported<T>(&mut self, range: &Tokens, what: &str) -> Checked<T> {
        self.refuse(self.problem(range, format!("shaderport does not translate {what}")))
    }
}
