//! The constants against which shaders test their inputs.
//!
//! It follows names through assignments and calls, with no regard to scope or order, so that it
//! reads GLSL and WGSL alike. A false clue costs one trial and no more.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};
use shaderport_plan::lex;

use crate::job::syntax::{Tokens, is_assignment};
use crate::scene::stimulus::choices::GlslType;

/// A test more assignments away than this says little about an input.
const MAX_DISTANCE: usize = 4;
const COMPARING_FUNCTIONS: [&str; 11] = [
    "step",
    "smoothstep",
    "clamp",
    "min",
    "max",
    "equal",
    "notEqual",
    "lessThan",
    "lessThanEqual",
    "greaterThan",
    "greaterThanEqual",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Test {
    Equality,
    Mask,
    Remainder,
    Shift,
    Order,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Clue {
    pub test: Test,
    pub constant: f64,
}

#[derive(Default)]
pub(super) struct Clues {
    /// The names that each name's value goes into.
    flows: HashMap<String, IndexSet<String>>,
    /// By each name that is part of the test.
    tests: IndexMap<String, Vec<Clue>>,
    /// Names in the length of an array.
    lengths: HashSet<String>,
    /// Names in a divisor.
    divisors: HashSet<String>,
    /// The GLSL type of each global and member.
    pub declared: HashMap<String, GlslType>,
}

impl Clues {
    pub fn read(&mut self, tokens: &Tokens<'_>) {
        let mut reader = Reader {
            clues: self,
            tokens,
            constants: HashMap::new(),
            parameters: HashMap::new(),
            bodies: Vec::new(),
        };
        reader.declarations();
        (0..tokens.len()).for_each(|index| reader.token(index));
    }

    /// `names` and what they go into, a step at a time.
    fn rings<'a>(&'a self, names: &[&'a str]) -> Vec<Vec<&'a str>> {
        let mut seen: HashSet<&str> = names.iter().copied().collect();
        let mut rings = vec![names.to_vec()];
        for distance in 0..MAX_DISTANCE {
            let next = rings[distance]
                .iter()
                .filter_map(|name| self.flows.get(*name));
            let next = next.flatten().map(String::as_str);
            rings.push(next.filter(|name| seen.insert(name)).collect());
        }
        rings
    }

    /// The nearest first.
    pub fn about(&self, names: &[&str]) -> Vec<Clue> {
        let mut found = Vec::new();
        for ring in self.rings(names) {
            let tests = ring.iter().filter_map(|name| self.tests.get(*name));
            let mut tests: Vec<Clue> = tests.flatten().copied().collect();
            tests.sort_by_key(|clue| clue.test);
            found.extend(tests);
        }
        found
    }

    /// `names` and all that their values go into.
    pub fn reach(&self, names: &[&str]) -> HashSet<String> {
        self.rings(names)
            .concat()
            .into_iter()
            .map(Into::into)
            .collect()
    }

    pub fn divides(&self, names: &[&str]) -> bool {
        let rings = self.rings(names).concat();
        rings.iter().any(|name| self.divisors.contains(*name))
    }

    pub fn sizes_an_array(&self, name: &str) -> bool {
        let rings = self.rings(&[name]).concat();
        rings.iter().any(|name| self.lengths.contains(*name))
    }
}

struct Reader<'a> {
    clues: &'a mut Clues,
    tokens: &'a Tokens<'a>,
    /// The value of each macro and constant that is one number, or one shifted.
    constants: HashMap<&'a str, f64>,
    parameters: HashMap<&'a str, Vec<&'a str>>,
    /// Each function's name and body.
    bodies: Vec<(&'a str, Range<usize>)>,
}

fn ends_operand(text: &str) -> bool {
    matches!(
        text,
        "," | ";" | "#" | "&&" | "||" | "?" | ":" | "if" | "while" | "return"
    ) || is_assignment(text)
}

fn is_swizzle(word: &str) -> bool {
    let spells = |letters: &str| word.chars().all(|letter| letters.contains(letter));
    word.len() <= 4 && (spells("xyzw") || spells("rgba") || spells("stpq"))
}

impl<'a> Reader<'a> {
    fn declarations(&mut self) {
        let tokens = self.tokens;
        for index in tokens.outermost(1..tokens.len()) {
            let (word, open) = (tokens.text(index - 1), tokens[index].text);
            if open == "{" && tokens[index - 1].is_word() {
                // A block or a struct: a test of a member is a test of the whole buffer.
                let members = self.names(index..tokens[index].partner);
                self.flow(&[word], &members);
            }
            let close = tokens[index].partner;
            if open == "(" && matches!(tokens.text(close + 1), "{" | "->") {
                let name = |parameter: Range<usize>| {
                    let parts = tokens.outermost(parameter).map(|at| tokens[at]);
                    let words = parts.take_while(|part| part.text != ":");
                    words
                        .filter(|part| part.is_word())
                        .last()
                        .map_or("", |name| name.text)
                };
                let names = tokens.arguments(index).into_iter().map(name).collect();
                self.parameters.insert(word, names);
                let body = tokens.find(close + 1, "{");
                let end = tokens.get(body).map_or(body, |open| open.partner);
                self.bodies.push((word, index..end));
            }
        }
        for index in 0..tokens.len() {
            let (name, value) = match tokens.text(index) {
                "define" => {
                    let line = tokens[index..].iter();
                    let line = line.take_while(|token| token.line == tokens[index].line);
                    (index + 1, index + 2..index + line.count())
                }
                "const" => {
                    let (equals, end) = (tokens.find(index, "="), tokens.find(index, ";"));
                    (tokens.find(index, ":").min(equals) - 1, equals + 1..end)
                }
                _ => continue,
            };
            let (name, numbers) = (tokens.text(name), self.numbers(value.clone()));
            let is_shifted = value.clone().any(|at| tokens.text(at) == "<<");
            match numbers[..] {
                [number] => self.constants.insert(name, number),
                [number, shift] if is_shifted => self.constants.insert(name, number * shift.exp2()),
                _ => None,
            };
            self.flow(&self.names(value), &[name]);
        }
    }

    /// The variables, members and functions of the shader's own in `range`.
    fn names(&self, range: Range<usize>) -> Vec<&'a str> {
        let tokens = self.tokens;
        let is_name = |&at: &usize| {
            let (word, before) = (tokens[at].text, tokens.text(at.wrapping_sub(1)));
            let is_built_in = tokens.text(at + 1) == "(" && !self.parameters.contains_key(word);
            let is_type = tokens.get(at + 1).is_some_and(|next| next.is_word());
            let is_swizzle = before == "." && is_swizzle(word);
            tokens[at].is_word() && !is_built_in && !is_type && !is_swizzle
        };
        let range = range.start..range.end.min(tokens.len());
        range.filter(is_name).map(|at| tokens[at].text).collect()
    }

    /// Those in square brackets are indexes, and left out.
    fn numbers(&self, range: Range<usize>) -> Vec<f64> {
        let tokens = self.tokens;
        let mut numbers = Vec::new();
        for at in range.start.max(2)..range.end.min(tokens.len()) {
            let named = || self.constants.get(tokens[at].text).copied();
            let operand = &tokens[at - 2];
            let is_negated = tokens.text(at - 1) == "-"
                && (matches!(operand.text, "case" | "return")
                    || !(operand.is_word()
                        || operand.number().is_some()
                        || operand.partner < at - 2));
            if let Some(number) = tokens[at].number().or_else(named)
                && tokens.text(at - 1) != "["
            {
                numbers.push(if is_negated { -number } else { number });
            }
        }
        numbers
    }

    fn flow(&mut self, from: &[&str], into: &[&str]) {
        for name in from {
            let known = self.clues.flows.entry((*name).to_owned()).or_default();
            known.extend(into.iter().map(|name| (*name).to_owned()));
        }
    }

    fn test(&mut self, test: Test, tested: Range<usize>, mut constants: Vec<f64>) {
        // For `x * a == b` and `x + a == b`.
        if let ([a, b], Test::Equality | Test::Order) = (&constants[..], test) {
            constants.extend([b / a, a * b, b - a, a + b]);
        }
        constants.retain(|constant| constant.is_finite());
        for name in self.names(tested) {
            let known = self.clues.tests.entry(name.to_owned()).or_default();
            known.extend(constants.iter().map(|&constant| Clue { test, constant }));
        }
    }

    fn token(&mut self, index: usize) {
        let tokens = self.tokens;
        let token = tokens[index];
        let inside = self.bodies.partition_point(|(_, body)| body.start <= index);
        let function = inside.checked_sub(1).map(|last| &self.bodies[last]);
        let function = function.filter(|(_, body)| body.contains(&index));
        let function = function.map(|(name, _)| *name);
        let test = match token.text {
            _ if token.partner != index => None,
            "==" | "!=" => Some(Test::Equality),
            "<" | ">" | "<=" | ">=" => Some(Test::Order),
            "&" => Some(Test::Mask),
            "%" => Some(Test::Remainder),
            ">>" => Some(Test::Shift),
            _ => None,
        };
        if matches!(token.text, "/" | "%" | "/=" | "%=") {
            let is_operator = |text: &str| !matches!(text, "." | "(" | "[") && !lex::is_word(text);
            let names = self.names(index..tokens.around(index, is_operator).end);
            self.clues
                .divisors
                .extend(names.into_iter().map(Into::into));
        }
        if let Some(test) = test {
            let operands = tokens.around(index, ends_operand);
            return self.test(test, operands.clone(), self.numbers(operands));
        }
        match (token.text, function) {
            ("switch", _) => self.switch(index),
            ("return", Some(function)) => {
                self.flow(&self.names(index..tokens.find(index, ";")), &[function]);
            }
            ("[" | "<", None) => {
                let names = self.names(index..token.partner);
                self.clues.lengths.extend(names.into_iter().map(Into::into));
            }
            (text, _) if is_assignment(text) => {
                let whole = tokens.around(index, |text| matches!(text, "," | ";" | "#"));
                let end = tokens.find(whole.start, ":").min(index);
                let target = tokens.outermost(whole.start..end);
                let target: Vec<_> = target.flat_map(|at| self.names(at..at + 1)).collect();
                self.flow(&self.names(index..whole.end), &target);
            }
            (_, Some(_)) if tokens.text(index + 1) == "(" => self.call(index),
            (ty, None) => self.declaration(ty, index + 1),
            _ => {}
        }
    }

    fn declaration(&mut self, ty: &str, start: usize) {
        let tokens = self.tokens;
        let Some(declared) = GlslType::of(ty).filter(|_| tokens.text(start + 1) != "(") else {
            return;
        };
        for name in tokens.split(start..tokens.find(start, ";"), ",") {
            let name = tokens.outermost(name).find(|&at| tokens[at].is_word());
            let name = name.map(|at| tokens[at].text.to_owned());
            self.clues
                .declared
                .extend(name.map(|name| (name, declared)));
        }
    }

    fn switch(&mut self, index: usize) {
        let tokens = self.tokens;
        let open = tokens.find(index, "{");
        let close = tokens.get(open).map_or(open, |open| open.partner);
        let labels = tokens.outermost(open + 1..close);
        for label in labels.filter(|&at| tokens.text(at) == "case") {
            let end = tokens.find(label, ":").min(tokens.find(label, "{"));
            for constant in self.numbers(label..end) {
                self.test(Test::Equality, index..open, vec![constant]);
            }
        }
    }

    fn call(&mut self, name: usize) {
        let tokens = self.tokens;
        let (callee, all) = (tokens.text(name), name + 1..tokens[name + 1].partner);
        if let Some(parameters) = self.parameters.get(callee).cloned() {
            for (argument, parameter) in tokens.arguments(name + 1).into_iter().zip(parameters) {
                self.flow(&self.names(argument), &[parameter]);
            }
        } else if callee == "mod" {
            self.test(Test::Remainder, all.clone(), self.numbers(all));
        } else if COMPARING_FUNCTIONS.contains(&callee) {
            for constant in self.numbers(all.clone()) {
                self.test(Test::Order, all.clone(), vec![constant]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn about(tokens: Tokens<'_>, name: &str) -> Vec<(Test, f64)> {
        let mut clues = Clues::default();
        clues.read(&tokens);
        let found = clues.about(&[name]).into_iter();
        found.map(|clue| (clue.test, clue.constant)).collect()
    }

    #[test]
    fn constants_are_found_through_names_and_calls_in_both_languages() {
        let glsl = "#version 450\n#define FLAG (1 << 3)\nuniform int mode; uniform float other;
            bool has(in int bits) { return (bits & FLAG) != other; }
            void main() { int m = mode; switch (m) { case -2: break; } if (has(m) && other > 9.0) {} }";
        let wgsl = "const FLAG: i32 = 8; fn has(bits: i32) -> bool { return (bits & FLAG) != u.other; }
            fn main() { let m: i32 = u.mode; switch m { case -2 {} } if has(m) && u.other > 9.0 {} }";
        for tokens in [Tokens::of_glsl(glsl), Tokens::of_wgsl(wgsl)] {
            let found = about(tokens, "mode");
            assert_eq!(found[0], (Test::Equality, -2.0));
            assert!(found.contains(&(Test::Mask, 8.0)), "{found:?}");
            assert!(!found.contains(&(Test::Order, 9.0)), "{found:?}");
        }
    }
}
