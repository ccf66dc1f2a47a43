//! The registers of a symbolic run. All paths share them: a write holds where its path was taken,
//! and a read chooses among the writes that can reach it.

use super::term::{Term, Terms};
use crate::code::{Instruction, Register, Shader};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value {
    Term(Term),
    /// Also the zero that a register starts with, if it is no constant.
    Address(u64),
    /// An address with a computed index in it, by its place in the run's list of those.
    Indexed(u32),
}

#[derive(Clone, Copy)]
struct Write {
    value: Value,
    /// The condition of the path that made it.
    path: Term,
    /// The write that shows where this one's path was not taken, in the history.
    earlier: usize,
}

/// A write that another replaced.
struct Replaced {
    register: Register,
    write: Write,
    /// The depth of the call that made the register anew, or 0 for a store.
    depth: u32,
}

pub(super) struct Registers {
    current: Vec<Write>,
    history: Vec<Replaced>,
    /// One instruction makes its value, and every use comes after that.
    is_temporary: Vec<bool>,
}

impl Value {
    pub fn term(self) -> Term {
        match self {
            Self::Term(term) => term,
            _ => Term::FALSE,
        }
    }
}

impl Registers {
    pub fn new(shader: &Shader, values: Vec<Value>) -> Self {
        let first = |value| Write {
            value,
            path: Term::TRUE,
            earlier: 0,
        };
        Self {
            is_temporary: temporaries(shader, values.len()),
            current: values.into_iter().map(first).collect(),
            history: Vec::new(),
        }
    }

    pub fn write(&mut self, register: Register, value: Value, path: Term, depth: u32) {
        let write = self.current[register as usize];
        let earlier = match write.path == path {
            true => write.earlier,
            false => self.history.len(),
        };
        self.history.push(Replaced {
            register,
            write,
            depth,
        });
        self.current[register as usize] = Write {
            value,
            path,
            earlier,
        };
    }

    /// What a register holds where `path` is taken.
    pub fn read(&self, terms: &mut Terms, register: Register, path: Term) -> Value {
        self.merge(terms, self.current[register as usize], path)
    }

    fn merge(&self, terms: &mut Terms, mut write: Write, path: Term) -> Value {
        let (mut rest, mut partial) = (path, Vec::new());
        while write.path != rest && write.path != Term::TRUE && terms.spend() {
            let uncovered = terms.and_not(rest, write.path);
            if uncovered == Term::FALSE {
                break;
            }
            if uncovered != rest {
                partial.push((terms.restrict(write.path, rest), write.value.term()));
            }
            (rest, write) = (uncovered, self.history[write.earlier].write);
        }
        if partial.is_empty() && !matches!(write.value, Value::Term(_)) {
            return write.value;
        }
        let later = partial.into_iter().rev();
        let merged = later.fold(write.value.term(), |earlier, (taken, value)| {
            terms.choose(taken, value, earlier)
        });
        Value::Term(terms.restrict(merged, path))
    }

    /// A point in time to go back to.
    pub fn mark(&self) -> usize {
        self.history.len()
    }

    pub fn undo(&mut self, mark: usize) {
        for replaced in self.history.drain(mark..).rev() {
            self.current[replaced.register as usize] = replaced.write;
        }
    }

    /// Each register that was written since `mark` and holds a term, with what it held until then
    /// where `path` is taken. The variables of calls deeper than `depth` are gone, and left out.
    pub fn written_since(
        &self,
        terms: &mut Terms,
        mark: usize,
        depth: u32,
        path: Term,
    ) -> Vec<(Register, Term)> {
        let mut since: Vec<_> = self.history[mark..].iter().collect();
        since.retain(|it| !self.is_temporary[it.register as usize]);
        since.sort_by_key(|it| it.register);
        let lasting = since
            .chunk_by(|a, b| a.register == b.register)
            .filter(|writes| {
                let value = self.current[writes[0].register as usize].value;
                matches!(value, Value::Term(_)) && writes.iter().all(|it| it.depth <= depth)
            });
        let firsts = lasting.map(|writes| writes[0]);
        (firsts.map(|it| (it.register, self.merge(terms, it.write, path).term()))).collect()
    }
}

fn temporaries(shader: &Shader, registers: usize) -> Vec<bool> {
    use Instruction::*;
    let mut all = vec![false; registers];
    for instruction in &shader.code {
        let made = match instruction {
            Compute { to, .. } | Pick { to, .. } | Index { to, .. } | Load { to, .. } => {
                std::slice::from_ref(to)
            }
            Image(access) => &access.to,
            _ => &[],
        };
        made.iter().for_each(|&to| all[to as usize] = true);
    }
    all
}
