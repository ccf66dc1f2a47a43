//! Conditions and choices as ordered decision diagrams, so that their form does not depend on how
//! the author spelled the branches.

use rustc_hash::{FxHashMap, FxHashSet};

use super::term::{Form, Term, Terms};

impl Terms {
    /// The test at the top of a choice.
    pub fn test(&self, term: Term) -> Option<Term> {
        (self.form(term) == Form::Choice).then(|| self.args(term)[0])
    }

    /// Those of a choice and of the choices below it, in order.
    pub fn tests(&self, choice: Term) -> Vec<Term> {
        let (mut open, mut seen, mut tests) = (vec![choice], FxHashSet::default(), Vec::new());
        while let Some(term) = open.pop() {
            if let Some(test) = self.test(term).filter(|_| seen.insert(term)) {
                tests.push(test);
                open.extend(self.branches(term, test));
            }
        }
        tests.sort_unstable();
        tests.dedup();
        tests
    }

    /// What `term` is where `test` holds, and where it does not. No test of `term` comes before it.
    pub fn branches(&self, term: Term, test: Term) -> [Term; 2] {
        match self.test(term) == Some(test) {
            true => [self.args(term)[1], self.args(term)[2]],
            false => [term; 2],
        }
    }

    fn join(&mut self, test: Term, [holds, fails]: [Term; 2]) -> Term {
        match holds == fails {
            true => holds,
            false => self.make(Form::Choice, &[test, holds, fails]),
        }
    }

    /// The condition that a boolean, or a test, is true.
    pub fn condition(&mut self, boolean: Term) -> Term {
        if self.node(boolean).is_condition {
            return boolean;
        }
        self.map_leaves(boolean, &mut |terms, leaf| match terms.as_number(leaf) {
            Some(0.0) => Term::FALSE,
            Some(_) => Term::TRUE,
            None => terms.join(leaf, [Term::TRUE, Term::FALSE]),
        })
    }

    /// `accept` where the condition holds, and `reject` elsewhere.
    pub fn choose(&mut self, condition: Term, accept: Term, reject: Term) -> Term {
        let key = [condition, accept, reject];
        match key {
            [Term::TRUE, ..] => return accept,
            [Term::FALSE, ..] => return reject,
            [_, Term::TRUE, Term::FALSE] => return condition,
            _ if accept == reject || !self.spend() => return accept,
            _ => {}
        }
        if let Some(&known) = self.choices.get(&key) {
            return known;
        }
        let tests = key.iter().filter_map(|&term| self.test(term));
        let test = tests.min().unwrap_or(condition);
        let [condition, accept, reject] = key.map(|term| self.branches(term, test));
        let both = [0, 1].map(|way| self.choose(condition[way], accept[way], reject[way]));
        let chosen = self.join(test, both);
        self.choices.insert(key, chosen);
        chosen
    }

    pub fn not(&mut self, condition: Term) -> Term {
        self.choose(condition, Term::FALSE, Term::TRUE)
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.choose(a, b, Term::FALSE)
    }

    pub fn and_not(&mut self, a: Term, b: Term) -> Term {
        self.choose(b, Term::FALSE, a)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.choose(a, Term::TRUE, b)
    }

    pub fn implies(&mut self, a: Term, b: Term) -> bool {
        a == b || self.and_not(a, b) == Term::FALSE
    }

    /// A simpler term that equals `term` wherever the condition `given` holds.
    /// This is Coudert and Madre's `restrict`, which brings in no new test.
    pub fn restrict(&mut self, term: Term, given: Term) -> Term {
        let (Some(own), Some(other)) = (self.test(term), self.test(given)) else {
            return term;
        };
        if let Some(&known) = self.restrictions.get(&[term, given]) {
            return known;
        }
        let test = own.min(other);
        let (terms, cases) = (self.branches(term, test), self.branches(given, test));
        let restricted = match cases {
            _ if !self.spend() => term,
            [case, Term::FALSE] => self.restrict(terms[0], case),
            [Term::FALSE, case] => self.restrict(terms[1], case),
            [holds, fails] if other < own => {
                let either = self.or(holds, fails);
                self.restrict(term, either)
            }
            _ => {
                let both = [0, 1].map(|way| self.restrict(terms[way], cases[way]));
                self.join(test, both)
            }
        };
        self.restrictions.insert([term, given], restricted);
        restricted
    }

    /// The same choice, among what `map` makes of each alternative.
    pub fn map_leaves(&mut self, term: Term, map: &mut dyn FnMut(&mut Self, Term) -> Term) -> Term {
        self.map_below(term, map, &mut FxHashMap::default())
    }

    fn map_below(
        &mut self,
        term: Term,
        map: &mut dyn FnMut(&mut Self, Term) -> Term,
        done: &mut FxHashMap<Term, Term>,
    ) -> Term {
        if let Some(&known) = done.get(&term) {
            return known;
        }
        let mapped = match self.test(term) {
            None => map(self, term),
            Some(test) => {
                let both = self.branches(term, test);
                let [accept, reject] = both.map(|branch| self.map_below(branch, map, done));
                let condition = self.join(test, [Term::TRUE, Term::FALSE]);
                self.choose(condition, accept, reject)
            }
        };
        done.insert(term, mapped);
        mapped
    }
}
