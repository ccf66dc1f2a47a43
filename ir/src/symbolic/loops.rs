//! Unrolls a short loop, and runs a longer one once on symbols for the variables that it carries.
//!
//! A symbol is named after what its variable starts as and how one turn changes it, so the same
//! loop in another shader gets the same symbols with no pairing. A name is only a guess:
//! [`Loop::carried`] defines each symbol, and a proof must compare those definitions.

use std::collections::BTreeMap;

use super::run::{Loop, Paths, Symbolic};
use super::term::{Form, Term};
use crate::code::{Modelled, Register};

/// What a run has done so far, to go back to.
#[derive(Clone, Copy)]
struct Checkpoint {
    registers: usize,
    loops: usize,
    derivatives: usize,
    divisors: usize,
    barriers: usize,
    accesses: usize,
    votes: usize,
}

/// The path that enters a loop, and its instructions.
#[derive(Clone, Copy)]
struct Body {
    entered: Term,
    start: usize,
    end: usize,
}

impl Symbolic<'_> {
    /// Gives the paths that leave it.
    pub fn run_loop(&mut self, start: usize, end: usize) -> Modelled<Paths> {
        let body = Body {
            entered: self.path,
            start,
            end,
        };
        let before = Checkpoint {
            registers: self.registers.mark(),
            loops: self.outcome.loops.len(),
            derivatives: self.outcome.derivatives.len(),
            divisors: self.outcome.divisors.len(),
            barriers: self.outcome.barriers.len(),
            accesses: self.outcome.accesses.len(),
            votes: self.outcome.votes.len(),
        };
        let site = self.site;
        if !self.long_loops.contains(&start) {
            if let Some(exits) = self.unroll(body)? {
                return Ok(exits);
            }
            self.long_loops.insert(start);
        }
        self.go_back(before);
        let place = [self.within, body.entered];
        let earlier = self.outcome.loops.iter();
        let earlier = earlier
            .filter(|other| self.terms.args(other.name) == place)
            .count();
        let name = self.terms.make(Form::Loop(earlier as u32), &place);
        self.within = name;
        let (exits, repeats, carried) = self.find_symbols(body, before)?;
        self.within = place[0];
        self.outcome.loops.push(Loop {
            name,
            site,
            repeats,
            carried,
        });
        Ok(self.leave(body, before, exits, repeats))
    }

    fn go_back(&mut self, to: Checkpoint) {
        self.registers.undo(to.registers);
        self.outcome.loops.truncate(to.loops);
        self.outcome.derivatives.truncate(to.derivatives);
        self.outcome.divisors.truncate(to.divisors);
        self.outcome.barriers.truncate(to.barriers);
        self.outcome.accesses.truncate(to.accesses);
        self.outcome.votes.truncate(to.votes);
    }

    /// The paths that leave in this turn, and the condition on which another follows.
    fn turn(&mut self, body: Body, path: Term) -> Modelled<(Paths, Term)> {
        self.path = path;
        let mut exits = self.follow(body.start, body.end)?;
        let repeats = exits.remove(&body.start).unwrap_or(Term::FALSE);
        Ok((exits, repeats))
    }

    fn unroll(&mut self, body: Body) -> Modelled<Option<Paths>> {
        let (mut all, mut path) = (Paths::new(), body.entered);
        // The last turn of a `for` only tests its condition.
        for turn in 0..=self.most_turns {
            let exits;
            (exits, path) = self.turn(body, path)?;
            for (to, path) in exits {
                self.arrive(&mut all, to, path);
            }
            if path == Term::FALSE {
                return Ok(Some(all));
            }
            if path != body.entered && turn >= self.host.most_uncertain_turns() {
                break;
            }
        }
        Ok(None)
    }

    /// For each variable that the loop wrote: what it held before, and what it holds where `path` is taken.
    fn variables(
        &mut self,
        body: Body,
        before: Checkpoint,
        path: Term,
    ) -> BTreeMap<Register, [Term; 2]> {
        let written =
            (self.registers).written_since(self.terms, before.registers, self.depth, body.entered);
        self.path = path;
        let both = |(register, first)| (register, [first, self.term(register)]);
        written.into_iter().map(both).collect()
    }

    /// Runs the body until every variable that it changes has a symbol, and variables share one
    /// only if they change alike. The last of those runs stands.
    fn find_symbols(
        &mut self,
        body: Body,
        before: Checkpoint,
    ) -> Modelled<(Paths, Term, BTreeMap<Term, [Term; 2]>)> {
        let (mut symbols, mut is_refined) = (BTreeMap::<Register, Term>::new(), false);
        loop {
            (self.path, self.idle_barrier) = (body.entered, None);
            for (&register, &symbol) in &symbols {
                self.assign(register, symbol);
            }
            let (exits, repeats) = self.turn(body, body.entered)?;
            let mut values = self.variables(body, before, repeats);
            values.retain(|register, &mut [first, next]| {
                symbols.contains_key(register) || self.terms.restrict(first, repeats) != next
            });
            let has_more = values
                .keys()
                .any(|register| !symbols.contains_key(register));
            let (mut carried, mut shared) = (BTreeMap::new(), Vec::new());
            for (symbol, &both) in symbols.values().zip(values.values()) {
                let other = carried.insert(*symbol, both);
                shared.extend(other.filter(|other| *other != both).map(|_| *symbol));
            }
            if is_refined && !has_more && shared.is_empty() {
                return Ok((exits, repeats, carried));
            }
            let renamed = values.into_iter().map(|(register, [first, next])| {
                let name = match symbols.get(&register).filter(|_| !has_more) {
                    None => [self.within, first],
                    Some(&symbol) if is_refined && !shared.contains(&symbol) => {
                        return (register, symbol);
                    }
                    Some(&symbol) => [symbol, next],
                };
                (register, self.terms.make(Form::Carried, &name))
            });
            (symbols, is_refined) = (renamed.collect(), !has_more);
            self.go_back(before);
        }
    }

    /// From here on the symbols stand for the last turn, in which the loop did not repeat.
    fn leave(&mut self, body: Body, before: Checkpoint, mut exits: Paths, repeats: Term) -> Paths {
        let last = self.terms.and_not(body.entered, repeats);
        let values = self.variables(body, before, last);
        (self.path, self.idle_barrier) = (body.entered, None);
        for (register, [_, value]) in values {
            self.assign(register, value);
        }
        // Between them the exits take every path that entered.
        let (mut rest, count) = (body.entered, exits.len());
        for (order, path) in (1..).zip(exits.values_mut()) {
            let own = if order == count {
                Term::TRUE
            } else {
                self.terms.restrict(*path, last)
            };
            (*path, rest) = (self.terms.and(rest, own), self.terms.and_not(rest, own));
        }
        exits
    }
}
