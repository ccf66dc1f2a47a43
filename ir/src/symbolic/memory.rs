//! Loads, stores, atomics and barriers on terms.

use super::host::Memory;
use super::range::Range;
use super::registers::Value;
use super::run::{Assumption, Barrier, Symbolic};
use super::term::{Form, MemoryId, Term, Terms};
use crate::code::op::{Kind, Op};
use crate::code::{Address, Atomic, BUFFER_SPAN, Fences, Modelled, Register, Space};
use crate::machine::Machine;

/// A load looks no further back for the store that it reads, and a store for its place in the order.
const MOST_STORES_PASSED: usize = 64;

/// An address: `start`, plus each index times its stride.
#[derive(Clone, Default)]
pub(super) struct Indexed {
    pub start: u64,
    pub indexes: Vec<Index>,
}

#[derive(Clone, Copy)]
pub(super) struct Index {
    term: Term,
    stride: u32,
    count: u32,
}

/// A word of a buffer or of the workgroup.
pub(super) struct Place {
    memory: MemoryId,
    binding: Option<usize>,
    is_written: bool,
    offset: u32,
    /// What the computed indexes add to `offset`.
    indexed: Term,
    address: Term,
    /// How many units of an address a word takes.
    width: i32,
}

impl Symbolic<'_> {
    pub fn resolve(&mut self, at: Address) -> Indexed {
        let mut address = match self.get(at.base) {
            Value::Indexed(known) => self.indexed[known as usize].clone(),
            Value::Address(start) => Indexed {
                start,
                ..Indexed::default()
            },
            Value::Term(_) => unreachable!("neither language chooses among pointers"),
        };
        address.start += u64::from(at.offset);
        address
    }

    /// An index past its array is clamped, as in a replay.
    pub fn element(&mut self, of: Address, mut term: Term, stride: u32, count: u32) -> Value {
        let mut address = self.resolve(of);
        if count > 0 {
            let given = term;
            term = self.terms.by(Op::Min, term, count - 1);
            if self.noted(term) != given {
                self.outcome.clamped.insert(term);
                self.assume(Assumption::IndexesStayInside);
            }
        }
        match self.terms.as_number(term) {
            Some(index @ 0.0..) if index * f64::from(stride) < (BUFFER_SPAN / 2) as f64 => {
                address.start += index as u64 * u64::from(stride);
            }
            _ => address.indexes.push(Index {
                term,
                stride,
                count,
            }),
        }
        if address.indexes.is_empty() {
            return Value::Address(address.start);
        }
        self.indexed.push(address);
        Value::Indexed(self.indexed.len() as u32 - 1)
    }

    pub fn bound(&mut self, binding: usize) -> Memory {
        if !self.outcome.used.contains(&binding) {
            self.outcome.used.push(binding);
        }
        self.host.memory(binding)
    }

    fn place(&mut self, at: Address) -> Place {
        let Indexed { start, indexes } = self.resolve(at);
        let indexed = indexes.iter().fold(Term::FALSE, |sum, index| {
            let step = self.terms.by(Op::Multiply, index.term, index.stride);
            self.terms.integer(Op::Add, &[sum, step])
        });
        let binding = (at.space != Space::Workgroup).then_some((start / BUFFER_SPAN) as usize);
        let (memory, is_written, offset) = if let Some(binding) = binding {
            let memory = self.bound(binding);
            (MemoryId::Bound(memory.id), memory.is_written, start as u32)
        } else {
            let starts = &self.shader.shared_variables;
            let variable = starts.partition_point(|&first| u64::from(first) <= start) - 1;
            let memory = MemoryId::Workgroup(position_or_push(&mut self.shared, variable) as u32);
            (memory, true, start as u32 - starts[variable])
        };
        let address = self.terms.by(Op::Add, indexed, offset);
        self.outcome.offsets.insert((memory, address), offset);
        Place {
            memory,
            binding,
            is_written,
            offset,
            indexed,
            address: self.noted(address),
            width: if binding.is_some() { 4 } else { 1 },
        }
    }

    /// The word `order` from `address` on in a buffer.
    pub fn word_of(&mut self, buffer: u32, is_written: bool, address: Term, order: u32) -> Place {
        Place {
            memory: MemoryId::Bound(buffer),
            binding: None,
            is_written,
            offset: 4 * order,
            indexed: address,
            address: self.terms.by(Op::Add, address, 4 * order),
            width: 4,
        }
    }

    pub fn load_word(&mut self, place: &Place, kind: Kind) -> Term {
        let [state, clock] = self.now(place.memory, place.is_written);
        place.load(self.terms, word_kind(kind), state, clock)
    }

    pub fn store_word(&mut self, place: &Place, kind: Kind, word: Term) {
        let [state, clock] = self.now(place.memory, true);
        let args = [state, clock, place.address, word];
        let state = place.store(self.terms, word_kind(kind), args);
        self.set_state(place.memory, state);
    }

    fn clock_register(&self) -> Register {
        self.shader.registers.len() as Register
    }

    fn state_register(&mut self, memory: MemoryId) -> Register {
        self.clock_register() + 1 + position_or_push(&mut self.memories, memory) as Register
    }

    pub fn state(&mut self, memory: MemoryId) -> Term {
        let register = self.state_register(memory);
        self.term(register)
    }

    pub fn set_state(&mut self, memory: MemoryId, state: Term) {
        self.has_unfenced_store |= matches!(memory, MemoryId::Workgroup(_));
        let (register, state) = (self.state_register(memory), self.noted(state));
        self.assign(register, state);
    }

    /// The state and the clock that an access sees.
    pub fn now(&mut self, memory: MemoryId, is_written: bool) -> [Term; 2] {
        if !is_written {
            return [Term::START; 2];
        }
        self.idle_barrier = None;
        [self.state(memory), self.term(self.clock_register())]
    }

    /// A fence moves the clock too, since no access may cross it. Several in a row move it once.
    pub fn barrier(&mut self, fences: Fences, waits: bool) {
        self.has_unfenced_store = false;
        let mut clock = self.term(self.clock_register());
        if self.idle_barrier.replace(self.path) != Some(self.path) {
            clock = self.terms.make(Form::Barrier, &[clock]);
            self.assign(self.clock_register(), clock);
        }
        let barrier = self.noted(clock);
        self.outcome.barriers.push(Barrier {
            clock: barrier,
            fences,
            waits,
            path: self.path,
        });
    }

    fn read_private(&mut self, start: u64, indexes: &[Index]) -> Value {
        let [index, rest @ ..] = indexes else {
            return self.get(start as Register);
        };
        let starts = (0..index.count).map(|at| start + u64::from(at * index.stride));
        let mut args = vec![index.term];
        for start in starts {
            self.terms.spend();
            args.push(self.read_private(start, rest).term());
        }
        Value::Term(match args[1..].iter().all(|&element| element == args[1]) {
            true => args[1],
            false => self.make(Form::Element, &args),
        })
    }

    fn write_private(&mut self, start: u64, indexes: &[Index], value: Value, path: Term) {
        let [index, rest @ ..] = indexes else {
            return self.registers.write(start as Register, value, path, 0);
        };
        for at in 0..index.count {
            let is_chosen = self.terms.by(Op::Equal, index.term, at);
            let path = self.terms.and(path, is_chosen);
            if path != Term::FALSE && self.terms.spend() {
                self.write_private(start + u64::from(at * index.stride), rest, value, path);
            }
        }
    }

    /// A vote gives each invocation its own value back, if all have the same.
    fn is_vote(&mut self, at: Address) -> bool {
        at.space == Space::Workgroup && self.shader.votes.contains(&(self.resolve(at).start as u32))
    }

    pub fn read(&mut self, at: Address, kind: Kind) -> Modelled<Value> {
        if at.space == Space::Private {
            let address = self.resolve(at);
            return Ok(self.read_private(address.start, &address.indexes));
        }
        if self.is_vote(at) {
            return Ok(Value::Term(
                self.outcome.votes.last().copied().unwrap_or_default(),
            ));
        }
        let place = self.place(at);
        (self.outcome.words_read).extend(place.binding.map(|binding| (binding, place.offset)));
        let given = (place.binding.filter(|_| kind != Kind::Half)).and_then(|binding| {
            self.host
                .word(self.terms, binding, place.offset, place.indexed)
        });
        let word = given.unwrap_or_else(|| self.load_word(&place, kind));
        let word = self.noted(word);
        let value = match kind {
            Kind::Float => self.terms.from_bits(word),
            _ => word,
        };
        Ok(Value::Term(self.noted(value)))
    }

    pub fn write(&mut self, at: Address, kind: Kind, value: Value) -> Modelled<()> {
        if at.space == Space::Private {
            let address = self.resolve(at);
            self.write_private(address.start, &address.indexes, value, self.path);
            return Ok(());
        }
        if self.is_vote(at) {
            self.outcome.votes.push(value.term());
            return Ok(());
        }
        let word = match kind {
            Kind::Float => self.terms.bits(value.term()),
            _ => value.term(),
        };
        let (place, word) = (self.place(at), self.noted(word));
        self.store_word(&place, kind, word);
        Ok(())
    }

    pub fn update_word(&mut self, at: Address, kind: Kind, atomic: Atomic) -> Modelled<Term> {
        let place = self.place(at);
        let at = [place.address, Term::FALSE, Term::FALSE];
        Ok(self.update(place.memory, at, kind, atomic))
    }

    /// Gives the value that the atomic found.
    pub fn update(&mut self, memory: MemoryId, at: [Term; 3], kind: Kind, atomic: Atomic) -> Term {
        let (mut op, mut operand) = (atomic.op, self.term(atomic.value));
        if op == Some(Op::Subtract) {
            op = Some(Op::Add);
            operand = self.terms.alike(Op::Negate, kind, &[operand]);
        }
        let minds_sign = matches!(op, Some(Op::Min | Op::Max));
        let kind = if minds_sign { kind } else { kind.unsigned() };
        let mut args = [&self.now(memory, true)[..], &at, &[operand]].concat();
        args.extend(atomic.expected.map(|expected| self.term(expected)));
        let state = self.terms.make(Form::Atomic(memory, op, kind), &args);
        self.set_state(memory, state);
        self.make(Form::Found, &[state])
    }

    pub fn array_length(&mut self, of: Address, stride: u32) -> Modelled<Term> {
        let place = self.place(of);
        // Direct3D has no view of a buffer with no element.
        let least = place.offset + if self.shader.is_robust { stride } else { 0 };
        let bytes = self.terms.make(Form::Bytes(place.memory), &[]);
        let least = self.terms.range(bytes).low.max(least.into());
        self.terms.assume(bytes, Range::new(least, i32::MAX.into()));
        let own = self.terms.integer(Op::Subtract, &[bytes, place.address]);
        let length = self.terms.by(Op::Divide, own, stride);
        Ok(self.noted(length))
    }
}

impl Place {
    /// The arguments of `state`, and how far its address is past this one, if it is a store since
    /// the last barrier that is known to be to this word or to another.
    fn earlier_store(
        &self,
        terms: &Terms,
        kind: Kind,
        state: Term,
        clock: Term,
    ) -> Option<([Term; 4], i32)> {
        let args = <[Term; 4]>::try_from(terms.args(state)).ok()?;
        let distance = terms.distance(args[2], self.address)?;
        let is_alike = terms.form(state) == Form::StoreWord(self.memory, kind) && args[1] == clock;
        let width = if kind == Kind::Half {
            (self.width + 1) / 2
        } else {
            self.width
        };
        (is_alike && distance % width == 0).then_some((args, distance))
    }

    fn load(&self, terms: &mut Terms, kind: Kind, mut state: Term, clock: Term) -> Term {
        for _ in 0..MOST_STORES_PASSED {
            match self.earlier_store(terms, kind, state, clock) {
                Some(([.., value], 0)) => return value,
                Some(([before, ..], _)) => state = before,
                None => break,
            }
        }
        terms.make(Form::Word(self.memory, kind), &[state, clock, self.address])
    }

    /// Stores to different words come in the order of their addresses, and the last to one word stands.
    fn store(&self, terms: &mut Terms, kind: Kind, mut own: [Term; 4]) -> Term {
        let mut later = Vec::new();
        while let Some((args, distance @ 0..)) = self.earlier_store(terms, kind, own[0], own[1])
            && later.len() < MOST_STORES_PASSED
        {
            own[0] = args[0];
            later.extend((distance > 0).then_some(args));
        }
        let form = Form::StoreWord(self.memory, kind);
        let first = terms.make(form, &own);
        later
            .iter()
            .rfold(first, |state, &[_, clock, address, value]| {
                terms.make(form, &[state, clock, address, value])
            })
    }
}

fn word_kind(of: Kind) -> Kind {
    if of == Kind::Half { of } else { Kind::Uint }
}

fn position_or_push<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter()
        .position(|known| *known == item)
        .unwrap_or_else(|| {
            list.push(item);
            list.len() - 1
        })
}
