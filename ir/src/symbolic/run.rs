//! The machine on terms: follows every path, and joins paths where they meet.
//!
//! Structured code runs forwards, so the path that is furthest behind goes first. By the time that
//! it reaches an instruction, every other path to that instruction has arrived.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::host::Host;
use super::memory::Indexed;
use super::range::Range;
use super::registers::{Registers, Value};
use super::term::{Form, Input, MemoryId, Term, Terms};
use crate::code::op::{Kind, Op, Operation};
use crate::code::{
    Address, Atomic, Collective, Control, Fences, ImageAccess, Modelled, Register, Shader, Site,
};
use crate::machine::Machine;

/// Where paths go that leave their function, and those that are discarded.
const RETURNED: usize = usize::MAX - 1;
const DISCARDED: usize = usize::MAX;

/// The condition on which a path comes to each instruction.
pub(super) type Paths = BTreeMap<usize, Term>;

/// What upstream's language leaves undefined, and a run took not to happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assumption {
    IndexesStayInside,
    RemaindersAreOfNaturals,
    HelpersRunAlike,
}

/// A loop that was not unrolled.
#[derive(Clone, Debug)]
pub struct Loop {
    /// A [`Form::Loop`].
    pub name: Term,
    pub site: Site,
    /// The condition on which another turn follows this one.
    pub repeats: Term,
    /// For each [`Form::Carried`]: what it starts as, and what it is in the next turn.
    pub carried: BTreeMap<Term, [Term; 2]>,
}

/// One read of a texture, or one store or atomic on it, even if an earlier one gave the same term.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The first channel that it reads, or the state that it leaves.
    pub term: Term,
    /// The condition of the path that makes it.
    pub path: Term,
    /// The innermost loop around it that was not unrolled, or [`Term::START`].
    pub within: Term,
}

#[derive(Clone, Copy, Debug)]
pub struct Barrier {
    /// The clock after it.
    pub clock: Term,
    pub fences: Fences,
    /// It waits for the whole workgroup, which a fence does not.
    pub waits: bool,
    /// The condition on which it is reached.
    pub path: Term,
}

/// What one invocation does.
#[derive(Debug, Default)]
pub struct Outcome {
    /// Parallel to the shader's, on the paths that are not discarded.
    pub outputs: Vec<Term>,
    /// The condition on which it is not discarded.
    pub survives: Term,
    /// The last state of each memory that it writes.
    pub memories: BTreeMap<MemoryId, Term>,
    pub loops: Vec<Loop>,
    /// Each derivative, with the condition of the path that takes it.
    pub derivatives: Vec<[Term; 2]>,
    /// Each float that it divides by, with the condition of the path that does.
    pub divisors: Vec<[Term; 2]>,
    /// Several in a row have one clock.
    pub barriers: Vec<Barrier>,
    /// The values that were taken to be the same in every invocation. See [`Shader::votes`].
    pub votes: Vec<Term>,
    /// The results that no compiler may fuse with their uses or regroup.
    pub precise: FxHashSet<Term>,
    /// Each texture's binding with that of a sampler that reads it.
    pub sampled: BTreeSet<[usize; 2]>,
    /// The bindings that it reads or writes, in the order of their first use.
    pub used: Vec<usize>,
    /// In the order of the code.
    pub accesses: Vec<Access>,
    /// The binding and the byte offset of each read of a buffer, with 0 for any computed index.
    pub words_read: BTreeSet<(usize, u32)>,
    pub assumptions: BTreeSet<Assumption>,
    /// The indexes that may leave their arrays, as the run has clamped them.
    pub clamped: BTreeSet<Term>,
    /// The first line that computed each term.
    pub sites: FxHashMap<Term, Site>,
    /// Each condition, with every line that computes it or branches on it.
    pub conditions: FxHashSet<(Term, Site)>,
    /// What each address in a memory is when its computed indexes are 0.
    pub offsets: FxHashMap<(MemoryId, Term), u32>,
}

impl Outcome {
    /// All that it does rests on these.
    pub fn roots(&self) -> impl Iterator<Item = Term> {
        let results = self.outputs.iter().chain(self.memories.values());
        results.copied().chain([self.survives])
    }

    /// What a carried variable starts as, what it is in the next turn, and its loop.
    pub fn carried(&self, term: Term) -> Option<([Term; 2], &Loop)> {
        (self.loops.iter()).find_map(|within| Some((*within.carried.get(&term)?, within)))
    }

    /// The loop that a [`Form::Loop`] names.
    pub fn named_loop(&self, name: Term) -> Option<&Loop> {
        self.loops.iter().find(|own| own.name == name)
    }

    /// All that `roots` are made from, through loops too, each after its arguments.
    pub fn closure(&self, terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        terms.closure(roots, |term| match self.carried(term) {
            Some(([first, next], within)) => vec![first, next, within.repeats],
            None => Vec::from_iter(self.named_loop(term).map(|own| own.repeats)),
        })
    }
}

pub(super) struct Symbolic<'a> {
    pub terms: &'a mut Terms,
    pub shader: &'a Shader,
    pub host: &'a dyn Host,
    /// The shader's own, then the clock, then the state of each memory.
    pub registers: Registers,
    pub outcome: Outcome,
    /// The condition of the path that is being followed.
    pub path: Term,
    pub site: Site,
    /// The calls that are open.
    pub depth: u32,
    pub indexed: Vec<Indexed>,
    /// In the order of their registers.
    pub memories: Vec<MemoryId>,
    /// The workgroup's variables, in the order of their first use.
    pub shared: Vec<usize>,
    /// The path of the last barrier, while no memory has been used since.
    pub idle_barrier: Option<Term>,
    /// Workgroup memory was written since the last barrier.
    pub has_unfenced_store: bool,
    /// A loop of more turns is not unrolled.
    pub most_turns: usize,
    /// The instructions at which such loops start.
    pub long_loops: FxHashSet<usize>,
    /// The innermost loop that is running on symbols.
    pub within: Term,
}

/// Loops of at most `most_turns` are unrolled.
pub fn run(
    terms: &mut Terms,
    shader: &Shader,
    host: &dyn Host,
    most_turns: usize,
) -> Modelled<Outcome> {
    let mut values: Vec<Value> = (shader.registers.iter())
        .map(|&address| Value::Address(address as u64))
        .collect();
    for constant in &shader.constants {
        let open = constant
            .overridden
            .and_then(|index| host.override_number(index));
        values[constant.register as usize] = Value::Term(match open {
            Some(number) => terms.unknown(Form::Input(Input::Override(number)), &[], Range::ANY),
            None => terms.constant(constant.kind, shader.registers[constant.register as usize]),
        });
    }
    for wire in &shader.inputs {
        values[wire.register as usize] = Value::Term(host.input(terms, shader, wire));
    }
    // The clock, and a state for each memory. A host may copy a binding's stores to three others.
    let states = 1 + 4 * shader.bindings.len() + shader.shared_variables.len();
    values.extend([Value::Term(Term::START)].repeat(states));
    let mut machine = Symbolic {
        terms,
        shader,
        host,
        registers: Registers::new(shader, values),
        outcome: Outcome::default(),
        path: Term::TRUE,
        site: Site::default(),
        depth: 0,
        indexed: Vec::new(),
        memories: Vec::new(),
        shared: Vec::new(),
        idle_barrier: None,
        has_unfenced_store: false,
        most_turns,
        long_loops: FxHashSet::default(),
        within: Term::START,
    };
    let ends = machine.follow(0, RETURNED)?;
    machine.path = ends.get(&RETURNED).copied().unwrap_or(Term::FALSE);
    let outputs = shader
        .outputs
        .iter()
        .map(|wire| machine.term(wire.register));
    (machine.outcome.outputs, machine.outcome.survives) = (outputs.collect(), machine.path);
    machine.path = Term::TRUE;
    for memory in machine.memories.clone() {
        let state = machine.state(memory);
        (machine.outcome.memories).extend((state != Term::START).then_some((memory, state)));
    }
    machine.terms.check_steps()?;
    Ok(machine.outcome)
}

impl Symbolic<'_> {
    pub fn term(&mut self, register: Register) -> Term {
        self.get(register).term()
    }

    pub fn assign(&mut self, register: Register, term: Term) {
        (self.registers).write(register, Value::Term(term), self.path, 0);
    }

    /// Notes the line of a term.
    pub fn noted(&mut self, term: Term) -> Term {
        for term in [term].into_iter().chain(self.terms.test(term)) {
            self.outcome.sites.entry(term).or_insert(self.site);
        }
        term
    }

    /// Makes a term, and notes its line.
    pub fn make(&mut self, form: Form, args: &[Term]) -> Term {
        let term = self.terms.make(form, args);
        self.noted(term)
    }

    pub fn assume(&mut self, assumption: Assumption) {
        self.outcome.assumptions.insert(assumption);
    }

    pub fn arrive(&mut self, paths: &mut Paths, at: usize, path: Term) {
        if path != Term::FALSE {
            let known = paths.entry(at).or_insert(Term::FALSE);
            *known = self.terms.or(*known, path);
        }
    }

    /// Follows the current path from `start`. Gives the paths that reach `end` or beyond, and
    /// those that go back to `start`.
    pub fn follow(&mut self, start: usize, end: usize) -> Modelled<Paths> {
        let (mut ahead, mut repeats) = (Paths::from([(start, self.path)]), Paths::new());
        while let Some(first) = ahead.first_entry().filter(|first| *first.key() < end) {
            let (mut at, path) = first.remove_entry();
            self.path = path;
            let stop = ahead.keys().next().map_or(end, |&next| next.min(end));
            let onward = loop {
                if at == stop {
                    break Paths::from([(at, path)]);
                }
                self.terms.spend();
                self.site = self.shader.sites[at];
                let control = self.step(&self.shader.code[at])?;
                at += 1;
                if let Some(control) = control
                    && let Some(onward) = self.control(control, at)?
                {
                    break onward;
                }
            };
            self.terms.check_steps()?;
            for (to, path) in onward {
                let paths = match to == start {
                    true => &mut repeats,
                    false => &mut ahead,
                };
                self.arrive(paths, to, path);
            }
        }
        ahead.append(&mut repeats);
        Ok(ahead)
    }

    /// Where the current path goes, unless it just runs on to `next`.
    fn control(&mut self, control: Control, next: usize) -> Modelled<Option<Paths>> {
        let path = self.path;
        let (to, term) = match control {
            Control::Jump(to) | Control::Repeat(to) => {
                return Ok(Some([(to as usize, path)].into()));
            }
            Control::Return => return Ok(Some([(RETURNED, path)].into())),
            Control::Discard { demotes } => {
                if demotes && self.shader.unset.is_some() {
                    self.assume(Assumption::HelpersRunAlike);
                }
                return Ok(Some([(DISCARDED, path)].into()));
            }
            Control::Branch {
                condition,
                otherwise,
            } => {
                let condition = self.term(condition);
                let (holds, mut paths) = (self.terms.condition(condition), Paths::new());
                self.outcome.conditions.insert((holds, self.site));
                let (taken, skipped) =
                    (self.terms.and(path, holds), self.terms.and_not(path, holds));
                self.arrive(&mut paths, next, taken);
                self.arrive(&mut paths, otherwise as usize, skipped);
                return Ok(Some(paths));
            }
            Control::Loop { end } => return self.run_loop(next, end as usize).map(Some),
            Control::Call(start) => {
                self.depth += 1;
                let mut paths = self.follow(start as usize, RETURNED)?;
                self.depth -= 1;
                let returned = paths.remove(&RETURNED);
                paths.extend(returned.map(|path| (next, path)));
                return Ok(Some(paths));
            }
            // The barrier of a `workgroupUniformLoad` only adds order, so a proof may leave it out.
            Control::Barrier {
                is_implied: true, ..
            } if !self.has_unfenced_store => return Ok(None),
            Control::Barrier { fences, waits, .. } => {
                self.barrier(fences, waits);
                return Ok(None);
            }
            Control::Derivative {
                to,
                from,
                axis,
                grain,
            } => {
                let of = self.term(from);
                let derivative = self.terms.make(Form::Derivative(axis as u8, grain), &[of]);
                let path = self.path_in_turn();
                self.outcome.derivatives.push([derivative, path]);
                (to, derivative)
            }
            Control::Subgroup { op, kind, to, from } => (to, self.subgroup(op, kind, from)),
        };
        let term = self.noted(term);
        self.set(to, Value::Term(term));
        Ok(None)
    }

    /// The current path, and in a loop also that the invocation has not left it in an earlier turn.
    fn path_in_turn(&mut self) -> Term {
        if self.within == Term::START {
            return self.path;
        }
        let is_in_turn = self.terms.make(Form::Carried, &[self.within]);
        let is_in_turn = self.terms.condition(is_in_turn);
        self.terms.and(self.path, is_in_turn)
    }

    fn subgroup(&mut self, mut op: Collective, kind: Kind, from: Register) -> Term {
        use Collective::*;
        let mut args = vec![self.term(from), self.path, self.within];
        if kind == Kind::Bool || matches!(op, Ballot(_)) {
            args[0] = self.terms.condition(args[0]);
        }
        if let Shuffle(lane) = &mut op {
            args.push(self.term(std::mem::take(lane)));
        }
        let form = match op {
            // These only move bits.
            First | Shuffle(_) => Form::Subgroup(op, Kind::Uint),
            Reduce(Op::Min | Op::Max)
            | InclusiveScan(Op::Min | Op::Max)
            | ExclusiveScan(Op::Min | Op::Max) => Form::Subgroup(op, kind),
            _ => Form::Subgroup(op, kind.unsigned()),
        };
        self.terms.make(form, &args)
    }
}

impl Machine for Symbolic<'_> {
    type Value = Value;

    fn get(&mut self, register: Register) -> Value {
        self.registers.read(self.terms, register, self.path)
    }

    fn set(&mut self, register: Register, mut value: Value) {
        if let Value::Term(term) = &mut value
            && self.host.is_rewritten(self.site)
        {
            *term = self.terms.make(Form::Rewritten, &[*term]);
        }
        self.registers.write(register, value, self.path, self.depth);
    }

    fn compute(&mut self, operation: Operation, args: &[Value]) -> Value {
        let Operation {
            mut op,
            kind,
            from,
            is_precise,
        } = operation;
        let mut args: Vec<Term> = args.iter().map(|arg| arg.term()).collect();
        let is_upstream = self.shader.unset.is_some();
        let mut precise = None;
        match (op, &args[..]) {
            // GLSL defines `%` only where the two agree.
            (Op::Modulo, _) => {
                op = Op::Remainder;
                if !args.iter().all(|&arg| self.terms.range(arg).is_natural()) {
                    self.assume(Assumption::RemaindersAreOfNaturals);
                }
            }
            (Op::Within, _) => self.assume(Assumption::IndexesStayInside),
            // WGSL's compilers fold this test away, so in a port it is not one for NaN.
            (Op::Equal | Op::NotEqual, &[a, b]) if a == b && from.is_float() && is_upstream => {
                let is_nan = self.terms.alike(Op::IsNan, from, &[a]);
                return Value::Term(if op == Op::Equal {
                    self.terms.not(is_nan)
                } else {
                    is_nan
                });
            }
            (Op::Divide, &[_, by]) if kind == Kind::Float => {
                self.outcome.divisors.push([by, self.path]);
            }
            (Op::InverseSqrt, &[square]) if kind == Kind::Float => {
                let root = self.terms.float(Op::Sqrt, &[square]);
                self.outcome.divisors.push([root, self.path]);
            }
            (Op::ShiftRight, &[bits, _]) => precise = self.terms.hidden_value(bits),
            (Op::Select, _) if kind == Kind::Bool => {
                args = args.iter().map(|&arg| self.terms.condition(arg)).collect();
            }
            _ => {}
        }
        let term = self.terms.operate(op, kind, from, &args);
        self.outcome
            .clamped
            .extend((op == Op::Within).then_some(term));
        if kind == Kind::Bool || op == Op::Select {
            let condition = if kind == Kind::Bool { term } else { args[0] };
            self.outcome.conditions.insert((condition, self.site));
        }
        if let Some(bits) = precise {
            let wide = self.terms.from_bits(bits);
            let narrow = self.terms.operands(wide, Op::Convert).map(|half| half[0]);
            self.outcome.precise.extend(narrow);
            self.outcome.precise.insert(wide);
        }
        if is_precise && kind.is_float() && self.terms.operands(term, op).is_some() {
            self.outcome.precise.insert(term);
        }
        Value::Term(self.noted(term))
    }

    fn pick(&mut self, value: Value, _: u32) -> Value {
        value
    }

    fn index(&mut self, of: Address, index: Value, stride: u32, count: u32) -> Value {
        self.element(of, index.term(), stride, count)
    }

    fn load(&mut self, at: Address, kind: Kind) -> Modelled<Value> {
        self.read(at, kind)
    }

    fn store(&mut self, at: Address, kind: Kind, value: Value) -> Modelled<()> {
        self.write(at, kind, value)
    }

    fn atomic(&mut self, at: Address, kind: Kind, atomic: Atomic) -> Modelled<Value> {
        self.update_word(at, kind, atomic).map(Value::Term)
    }

    fn length(&mut self, of: Address, stride: u32) -> Modelled<Value> {
        self.array_length(of, stride).map(Value::Term)
    }

    fn image(&mut self, access: &ImageAccess) -> Modelled<Vec<Value>> {
        let results = self.access(access)?.into_iter();
        Ok(results.map(|term| Value::Term(self.noted(term))).collect())
    }
}
