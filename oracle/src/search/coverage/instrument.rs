//! Puts marks into WGSL, whoever wrote it, so that a run on the GPU tells what it reached.
//!
//! A mark sets a bit of a private variable and has no branch, since llvmpipe compiles branches
//! slowly. An invocation adds its bits to a storage buffer when it returns or discards. The marked
//! shader also cuts its loops short and notes indexes out of range, so any input is safe to try on it.

use std::collections::{BTreeMap, HashSet};
use std::ops::{Range, RangeInclusive};

use naga::Module;
use shaderport_plan::wgsl::tokens::{Declaration, Tokens, is_assignment};

use super::typed::Typed;

/// The storage buffer that collects the marks.
pub(super) const BUFFER: &str = "shaderport_marks";
/// Its word that is set when an invocation's loops reach [`MAX_TURNS`].
pub(super) const RUNAWAY_WORD: usize = 0;
/// Its word that counts invocations and the turns of their loops.
pub(super) const WORK_WORD: usize = 1;
pub(super) const FIRST_MARK_WORD: usize = 2;
/// Well under the 65,535 at which Mesa ends an invocation's loops by itself.
const MAX_TURNS: u32 = 30_000;
/// Adds the invocation's marks to the buffer.
const FLUSH: &str = "shaderport_flush(); ";

/// Some bits of one word of the buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bits {
    pub word: usize,
    pub mask: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Event {
    Statement,
    /// What it takes to reach it, such as "`select` with a true condition".
    Outcome(&'static str),
    IndexOutOfRange,
}

/// Something that has happened if any of its bits is set.
#[derive(Clone, Debug)]
pub(super) struct Site {
    pub event: Event,
    pub line: usize,
    pub bits: Bits,
}

/// A boolean or a selector that decides what runs.
pub(super) struct Condition {
    /// For false and for true, or for what the cases hold.
    pub bits: Bits,
    pub lines: RangeInclusive<usize>,
}

pub(super) struct Marked {
    pub conditions: Vec<Condition>,
    pub text: String,
    pub sites: Vec<Site>,
    /// The buffer's first word after this file's.
    pub next_word: usize,
}

/// Marks what `entries` can reach. The buffer is at `binding` of group 0, and this file's marks
/// start at its word `first_word`.
pub(super) fn mark(
    text: &str,
    module: &Module,
    entries: &[&str],
    binding: u32,
    first_word: usize,
) -> Marked {
    let tokens = Tokens::new(text);
    let mut live = tokens.reachable(entries);
    live.retain(|own| own.keyword == "fn");
    let discards = |own: &Declaration<'_>| {
        let body = &tokens[own.tokens.clone()];
        !entries.contains(&own.name) && body.iter().any(|token| token.text == "discard")
    };
    let mut marker = Marker {
        text,
        tokens: &tokens,
        may_discard: match live.iter().any(discards) {
            true => live.iter().map(|own| own.name).collect(),
            false => HashSet::new(),
        },
        typed: Typed::all(module),
        first_word,
        bits_used: 0,
        loops: 0,
        leave: None,
        insertions: BTreeMap::new(),
        sites: Vec::new(),
        conditions: Vec::new(),
        helpers: String::new(),
    };
    for own in &live {
        marker.function(own, entries.contains(&own.name));
    }
    marker.finish(binding)
}

/// Where an insertion goes. At one byte, what closes comes first and the innermost first; then what opens,
/// the outermost first.
type Rank = (usize, bool, isize, isize);

struct Marker<'a> {
    text: &'a str,
    tokens: &'a Tokens<'a>,
    /// Functions after whose call the next statement may not run.
    may_discard: HashSet<&'a str>,
    typed: Typed,
    first_word: usize,
    bits_used: usize,
    loops: usize,
    /// In an entry point: the function through which it returns its value.
    leave: Option<String>,
    insertions: BTreeMap<Rank, String>,
    sites: Vec<Site>,
    conditions: Vec<Condition>,
    helpers: String,
}

impl Marker<'_> {
    /// The lowest of `count` bits side by side.
    fn allot(&mut self, count: usize) -> Bits {
        let bit = self.bits_used.next_multiple_of(count);
        self.bits_used = bit + count;
        Bits {
            word: self.first_word + bit / 32,
            mask: 1 << (bit % 32),
        }
    }

    fn spell(&self, Bits { word, mask }: Bits) -> String {
        format!("{}u, {mask}u", word - self.first_word)
    }

    fn wrap(&mut self, range: &Range<usize>, before: &str, after: &str) {
        let (bytes, all) = (self.tokens.bytes(range), &mut self.insertions);
        let (length, order) = (bytes.len() as isize, all.len() as isize);
        all.insert((bytes.start, true, -length, order), before.into());
        all.insert((bytes.end, false, length, -order), after.into());
    }

    fn site(&mut self, event: Event, token: usize, bits: Bits) {
        let line = self.tokens[token].line;
        self.sites.push(Site { event, line, bits });
    }

    /// Marks a boolean of `components`. Gives the bits for false and for true.
    fn condition(&mut self, range: &Range<usize>, components: usize) -> [Bits; 2] {
        let bits = self.allot(2);
        let after = format!(", {})", self.spell(bits));
        self.wrap(range, &format!(" shaderport_bool{components}("), &after);
        let mask = 3 * bits.mask;
        self.note(range, Bits { mask, ..bits });
        [bits.mask, bits.mask << 1].map(|mask| Bits { mask, ..bits })
    }

    fn note(&mut self, range: &Range<usize>, bits: Bits) {
        let lines = self.tokens[range.start].line..=self.tokens[range.end - 1].line;
        self.conditions.push(Condition { bits, lines });
    }

    fn function(&mut self, function: &Declaration<'_>, is_entry: bool) {
        let (tokens, Range { start, end }) = (self.tokens, function.tokens.clone());
        let (arrow, open) = (tokens[start + 1].partner + 1, tokens[end - 1].partner);
        self.leave = is_entry.then(|| format!("shaderport_leave_{}", function.name));
        self.block(open);
        match &self.leave {
            Some(_) if tokens.text(arrow) != "->" => self.wrap(&(end - 1..end), FLUSH, ""),
            Some(leave) => {
                let ty = &self.text[tokens.bytes(&(tokens.past_attributes(arrow + 1)..open))];
                self.helpers += &format!(
                    "fn {leave}(value: {ty}) -> {ty} {{ shaderport_flush(); return value; }}\n"
                );
            }
            None => {}
        }
    }

    /// Marks the block that opens at `open`, and gives the index after it. Statements that
    /// always run together share a bit.
    fn block(&mut self, open: usize) -> usize {
        let (tokens, close) = (self.tokens, self.tokens[open].partner);
        let (mut start, mut shared) = (open + 1, None);
        while start < close {
            let first = tokens.past_attributes(start);
            let is_compound = matches!(
                tokens.text(first),
                "{" | "continuing" | "if" | "switch" | "loop" | "for" | "while"
            );
            let end = tokens.find(first, ";") + 1;
            let runs = match tokens.text(first) {
                ";" | "{" | "continuing" | "const" | "const_assert" => false,
                "var" => tokens.find(first, "=") < end,
                _ => true,
            };
            if runs {
                let bits = shared.unwrap_or_else(|| {
                    let bits = self.allot(1);
                    let before = format!("shaderport_mark({}); ", self.spell(bits));
                    self.wrap(&(start..close), &before, "");
                    bits
                });
                shared = Some(bits);
                self.site(Event::Statement, first, bits);
            }
            start = match is_compound {
                true => self.compound(first),
                false => end,
            };
            if runs && !is_compound {
                self.simple(first..end - 1);
            }
            let mut words = tokens[first..start].iter();
            if is_compound || words.any(|word| self.may_discard.contains(word.text)) {
                shared = None;
            }
        }
        close + 1
    }

    fn simple(&mut self, range: Range<usize>) {
        match (self.tokens.text(range.start), self.leave.clone()) {
            ("return", Some(leave)) if range.len() > 1 => {
                let value = range.start + 1..range.end;
                self.wrap(&value, &format!(" {leave}("), ")");
            }
            ("return", Some(_)) | ("discard", _) => self.wrap(&range, FLUSH, ""),
            _ => {}
        }
        self.expressions(range);
    }

    /// Gives the index after the statement.
    fn compound(&mut self, first: usize) -> usize {
        let tokens = self.tokens;
        let open = tokens.find(first, "{");
        let head = first + 1..open;
        match tokens.text(first) {
            "if" => return self.branches(first),
            "switch" => {
                self.expressions(head.clone());
                let first_bit = self.bits_used;
                let inside = tokens.outermost(open + 1..tokens[open].partner);
                for case in inside.filter(|&index| tokens.text(index) == "{") {
                    self.block(case);
                }
                for bit in (first_bit..self.bits_used).step_by(32) {
                    let last = self.bits_used.min((bit / 32 + 1) * 32) - 1;
                    let mask = (u32::MAX >> (31 - last % 32)) & (u32::MAX << (bit % 32));
                    let word = self.first_word + bit / 32;
                    self.note(&head, Bits { word, mask });
                }
                return tokens[open].partner + 1;
            }
            "loop" | "for" | "while" => {
                self.expressions(head);
                // Each loop has its own count, which is the same in all invocations that meet at a barrier in it.
                let turns = format!("shaderport_turns[{}]", self.loops);
                let guard = format!(" {turns}++; if {turns} > {MAX_TURNS}u {{ break; }} ");
                self.loops += 1;
                self.wrap(&(open..open + 1), "", &guard);
            }
            _ => {}
        }
        self.block(open)
    }

    fn branches(&mut self, mut first: usize) -> usize {
        let tokens = self.tokens;
        let mut is_chained = false;
        loop {
            let open = tokens.find(first, "{");
            let mut head = tokens.outermost(first..open);
            let head = first + 1..head.find(|&at| tokens.text(at) == "@").unwrap_or(open);
            // The way not taken is no statement, but its bit leads the search.
            let [no, yes] = self.condition(&head, 1);
            if is_chained {
                let mask = no.mask | yes.mask;
                self.site(Event::Statement, first, Bits { mask, ..no });
            }
            self.expressions(head);
            let end = self.block(open);
            match (tokens.text(end), tokens.text(end + 1)) {
                ("else", "if") => (first, is_chained) = (end + 1, true),
                ("else", _) => return self.block(tokens.find(end, "{")),
                _ => return end,
            }
        }
    }

    fn expressions(&mut self, range: Range<usize>) {
        let tokens = self.tokens;
        for index in range.clone() {
            let token = tokens[index];
            if let Some(end) = self.typed.eager.get(&token.at).copied() {
                let chain = tokens.within(token.at..end);
                self.chain(chain.clone(), "|");
                self.chain(chain, "&");
            }
            match token.text {
                "select" => self.select(index),
                "[" => self.index(index),
                "&&" | "||" => {
                    let ends = |text: &str| {
                        matches!(text, "," | ";" | "@" | "if" | "while" | "return")
                            || is_assignment(text)
                    };
                    let chain = tokens.around(index, ends);
                    if tokens.find(chain.start, token.text) == index {
                        self.chain(chain, token.text);
                    }
                }
                _ => {}
            }
        }
    }

    fn select(&mut self, name: usize) {
        let Some(&components) = self.typed.selects.get(&self.tokens[name].at) else {
            return;
        };
        if let [_, _, condition] = &self.tokens.arguments(name + 1)[..] {
            let [no, yes] = self.condition(condition, components);
            self.site(Event::Outcome("a choice with a false condition"), name, no);
            self.site(Event::Outcome("a choice with a true condition"), name, yes);
        }
    }

    /// Each operand must decide the result, and once none may.
    fn chain(&mut self, chain: Range<usize>, operator: &str) {
        let operands = self.tokens.split(chain.clone(), operator);
        if operands.len() < 2 {
            return;
        }
        let (deciding, one, none) = match operator {
            "&" | "&&" => (0, "an operand of `&&` false", "all operands of `&&` true"),
            _ => (1, "an operand of `||` true", "all operands of `||` false"),
        };
        let whole = self.condition(&chain, 1);
        self.site(Event::Outcome(none), chain.start, whole[1 - deciding]);
        for operand in operands {
            let bits = self.condition(&operand, 1);
            self.site(Event::Outcome(one), operand.start, bits[deciding]);
        }
    }

    fn index(&mut self, open: usize) {
        let (at, close) = (self.tokens[open].at, self.tokens[open].partner);
        let Some(&(start, length)) = self.typed.indexes.get(&(self.tokens[close].at + 1)) else {
            return;
        };
        let length = match length {
            Some(length) => format!("{length}u"),
            None => format!("arrayLength(&{})", &self.text[start..at]),
        };
        let bits = self.allot(1);
        let after = format!("), {length}, {})", self.spell(bits));
        self.wrap(&(open + 1..close), "shaderport_index(u32(", &after);
        self.site(Event::IndexOutOfRange, open, bits);
    }

    fn finish(self, binding: u32) -> Marked {
        let (mut text, mut copied) = (String::new(), 0);
        for (&(at, ..), insertion) in &self.insertions {
            text.extend([&self.text[copied..at], insertion]);
            copied = at;
        }
        text.extend([&self.text[copied..], "\n", &self.helpers]);
        let words = self.bits_used.div_ceil(32).max(1);
        text += &support(binding, self.first_word, words, self.loops.max(1));
        Marked {
            text,
            sites: self.sites,
            conditions: self.conditions,
            next_word: self.first_word + words,
        }
    }
}

/// What the marks call.
fn support(binding: u32, first_word: usize, words: usize, loops: usize) -> String {
    let mut text = format!(
        "@group(0) @binding({binding}) var<storage, read_write> {BUFFER}: array<atomic<u32>>;
        var<private> shaderport_bits: array<u32, {words}>;
        var<private> shaderport_turns: array<u32, {loops}>;
        fn shaderport_mark(word: u32, mask: u32) {{ shaderport_bits[word] |= mask; }}
        fn shaderport_index(index: u32, length: u32, word: u32, mask: u32) -> u32 {{
            shaderport_mark(word, mask * u32(index >= length));
            return index;
        }}
        fn shaderport_bool1(value: bool, word: u32, mask: u32) -> bool {{
            shaderport_mark(word, mask << u32(value));
            return value;
        }}\n"
    );
    for size in 2..=4 {
        text += &format!(
            "fn shaderport_bool{size}(value: vec{size}<bool>, word: u32, mask: u32) -> vec{size}<bool> {{
                shaderport_mark(word, (mask << u32(all(value))) | (mask << u32(any(value))));
                return value;
            }}\n"
        );
    }
    text += "fn shaderport_flush() { var turns = 1u;\n";
    for index in 0..loops {
        text += &format!("turns += shaderport_turns[{index}];\n");
    }
    for index in 0..words {
        let word = first_word + index;
        text += &format!("atomicOr(&{BUFFER}[{word}], shaderport_bits[{index}]);\n");
    }
    text + &format!(
        "atomicOr(&{BUFFER}[{RUNAWAY_WORD}], u32(turns > {MAX_TURNS}u));
        atomicAdd(&{BUFFER}[{WORK_WORD}], turns); }}\n"
    )
}

#[cfg(test)]
mod tests {
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;

    /// The line and kind of each site. The marked text must validate.
    fn sites(text: &str) -> String {
        let module = naga::front::wgsl::parse_str(text).unwrap();
        let marked = mark(text, &module, &["main"], 9, FIRST_MARK_WORD);
        let module = naga::front::wgsl::parse_str(&marked.text)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&marked.text)));
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
        validator.validate(&module).unwrap();
        let mut sites = marked.sites;
        sites.sort_by_key(|site| site.line);
        let letter = |site: &Site| match site.event {
            Event::Statement => format!("{}s", site.line),
            Event::Outcome(_) => format!("{}o", site.line),
            Event::IndexOutOfRange => format!("{}i", site.line),
        };
        sites.iter().map(letter).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn every_kind_of_statement_and_outcome_gets_a_site() {
        let text = "@group(0) @binding(0) var<storage> data: array<vec2f>;
            fn unused() -> f32 { return 1.0; }
            fn cut(x: f32) { if x > 1.0 {discard;} }
            @fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f {
                const k = select(1, 2, true); var v: vec2f; var n: u32 = select(1, 2, true);
                if (p.x > 1.0) | (p.y > 1.0) { return vec4(0, 0, 0, 1); }
                else if(p.x < 0.0&&array<f32, 2>(1, 2)[n] > 0.0) { cut(p.x); } else {}
                loop { continuing { n++; break if n > 3u; } }
                switch n & 1u { case 0u, 1u: { v = select(v, data[n], v < p.xy); } default {} }
                for (var i = 0; i < 2; i++) {v[i] += 1.0;}
                return(vec4(v, v));
            }";
        assert_eq!(
            sites(text),
            "3s 3s 5s 6s 6o 6o 6o 6s 7s 7o 7o 7o 7i 7s 8s 8s 8s 9s 9s 9o 9o 9i 10s 10s 10i 11s"
        );
    }
}
