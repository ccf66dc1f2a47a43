//! Compares terms that are not the very same, case by case, and finds the smallest that differ.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::symbolic::{Form, Term, Terms, are_near};

/// Splitting cases can take exponential time, so it has fewer steps than the runs.
const STEPS: u32 = 200_000;
const MOST_DIFFERENCES: usize = 32;
/// How far from a difference its constants are gathered.
const REACH: usize = 4;

/// Two terms that differ in themselves. Each pair is upstream's and the port's.
pub(super) struct Difference {
    pub terms: [Term; 2],
    /// What they are arguments of, the nearest last.
    pub users: Vec<[Term; 2]>,
    /// The condition on which they matter.
    given: Term,
}

pub(super) struct Comparer<'a> {
    terms: &'a mut Terms,
    known: FxHashMap<[Term; 3], bool>,
    steps_left: u32,
    seen: FxHashSet<[Term; 2]>,
    users: Vec<[Term; 2]>,
    found: Vec<Difference>,
}

impl<'a> Comparer<'a> {
    pub fn new(terms: &'a mut Terms) -> Self {
        Self {
            terms,
            known: FxHashMap::default(),
            steps_left: STEPS,
            seen: FxHashSet::default(),
            users: Vec::new(),
            found: Vec::new(),
        }
    }

    /// Each claim is two terms and the condition on which they must be equal. None differs if all hold.
    pub fn differences(mut self, claims: &[[Term; 3]]) -> Vec<Difference> {
        for &[theirs, ours, given] in claims {
            if !self.same([theirs, ours], given) {
                self.descend([theirs, ours], given);
                if self.found.is_empty() {
                    self.note([theirs, ours], given);
                }
            }
        }
        self.found
    }

    /// True only if the two are equal wherever `given` holds.
    fn same(&mut self, pair: [Term; 2], given: Term) -> bool {
        let [a, b] = pair.map(|term| self.terms.restrict(term, given));
        if a == b || given == Term::FALSE || self.terms.form(b) == Form::Rewritten {
            return true;
        }
        if let Some(&known) = self.known.get(&[a, b, given]) {
            return known;
        }
        if self.steps_left == 0 {
            return false;
        }
        self.steps_left -= 1;
        // An answer that needs no condition serves every other way to these two.
        let is_same = (given != Term::TRUE && self.same([a, b], Term::TRUE))
            || match self.cases([a, b], given) {
                Some(cases) => cases.into_iter().all(|case| self.same([a, b], case)),
                None => self.are_made_alike([a, b], given),
            };
        self.known.insert([a, b, given], is_same);
        is_same
    }

    /// Two conditions that cover `given` and settle the first test of either term, if one has a test.
    fn cases(&mut self, pair: [Term; 2], given: Term) -> Option<[Term; 2]> {
        let tests = pair.map(|term| self.terms.test(term));
        let first = tests.into_iter().flatten().min()?;
        let side = usize::from(tests[0] != Some(first));
        // The other side may have the same test as another term.
        let mut others = self.tests(pair[1 - side]);
        if others.contains(&first) {
            others.clear();
        }
        let twin = others
            .into_iter()
            .find(|&other| self.same(ordered(side, first, other), given));
        let [first, twin] = [first, twin.unwrap_or(first)].map(|test| self.terms.condition(test));
        let (both, either) = (self.terms.and(first, twin), self.terms.or(first, twin));
        Some([
            self.terms.and(given, both),
            self.terms.and_not(given, either),
        ])
    }

    fn tests(&mut self, choice: Term) -> Vec<Term> {
        let tests = self.terms.tests(choice);
        self.steps_left = self.steps_left.saturating_sub(tests.len() as u32);
        tests
    }

    /// The ways to pair the arguments of two terms of one form, and the condition that still holds for them.
    fn pairings(&self, [a, b]: [Term; 2], given: Term) -> (Vec<Vec<[Term; 2]>>, Term) {
        let (form, theirs, ours) = (self.terms.form(a), self.terms.args(a), self.terms.args(b));
        if form != self.terms.form(b) || theirs.len() != ours.len() {
            return (Vec::new(), given);
        }
        let straight = theirs.iter().zip(ours).map(|(&a, &b)| [a, b]);
        let mut ways = vec![straight.collect()];
        if matches!(form, Form::Op(op, ..) if op.commutes()) {
            ways.push(vec![[theirs[0], ours[1]], [theirs[1], ours[0]]]);
        }
        // Other invocations, for which the condition need not hold, have a part in these.
        let is_shared = matches!(form, Form::Derivative(..) | Form::Subgroup(..));
        (ways, if is_shared { Term::TRUE } else { given })
    }

    fn are_made_alike(&mut self, pair: [Term; 2], given: Term) -> bool {
        if let [Some(a), Some(b)] = pair.map(|term| self.terms.as_number(term)) {
            self.terms.has_matched_constants |= are_near(a, b);
            return are_near(a, b);
        }
        // The side conditions know these by their terms.
        if matches!(
            self.terms.form(pair[0]),
            Form::Carried | Form::Loop(_) | Form::Barrier
        ) {
            return false;
        }
        let (ways, given) = self.pairings(pair, given);
        (ways.into_iter()).any(|args| args.into_iter().all(|pair| self.same(pair, given)))
    }

    fn note(&mut self, terms: [Term; 2], given: Term) {
        let users = self.users[self.users.len().saturating_sub(REACH)..].to_vec();
        self.found.push(Difference {
            terms,
            users,
            given,
        });
    }

    /// Goes down from two terms that differ for as long as they are made alike.
    fn descend(&mut self, pair: [Term; 2], given: Term) {
        let pair = pair.map(|term| self.terms.restrict(term, given));
        if self.found.len() >= MOST_DIFFERENCES || !self.seen.insert(pair) {
            return;
        }
        let tests = pair.map(|term| self.terms.test(term));
        let below: Vec<([Term; 2], Term)> = match tests {
            [Some(a), Some(b)]
                if self.is_own(a, pair[1])
                    && self.is_own(b, pair[0])
                    && !self.same([a, b], given) =>
            {
                vec![([a, b], given)]
            }
            [None, None] => self.differing_arguments(pair, given),
            _ => {
                let cases = self.cases(pair, given).into_iter().flatten();
                let differing = cases.filter(|&case| !self.same(pair, case));
                differing.map(|case| (pair, case)).collect()
            }
        };
        if below.is_empty() {
            return self.note(pair, given);
        }
        self.users.push(pair);
        below
            .into_iter()
            .for_each(|(pair, given)| self.descend(pair, given));
        self.users.pop();
    }

    fn is_own(&mut self, test: Term, other: Term) -> bool {
        !self.tests(other).contains(&test)
    }

    /// By the pairing that leaves the fewest, and then the most of one form.
    fn differing_arguments(&mut self, pair: [Term; 2], given: Term) -> Vec<([Term; 2], Term)> {
        let (mut ways, given) = self.pairings(pair, given);
        ways.iter_mut()
            .for_each(|args| args.retain(|&pair| !self.same(pair, given)));
        let terms = &*self.terms;
        let unlike = |args: &[[Term; 2]]| {
            args.iter()
                .filter(|pair| terms.form(pair[0]) != terms.form(pair[1]))
                .count()
        };
        let best = ways
            .into_iter()
            .min_by_key(|args| (args.len(), unlike(args)));
        best.into_iter()
            .flatten()
            .map(|args| (args, given))
            .collect()
    }
}

/// As a pair of upstream's and the port's, where `own` is of `side`.
pub fn ordered<T>(side: usize, own: T, other: T) -> [T; 2] {
    if side == 0 {
        [own, other]
    } else {
        [other, own]
    }
}

impl Difference {
    /// The constants near the two terms, their users and their condition.
    pub fn numbers(&self, terms: &Terms) -> Vec<f64> {
        let mut ring = self.terms.to_vec();
        ring.extend(self.users.last().into_iter().flatten());
        ring.push(self.given);
        let (mut seen, mut numbers) = (FxHashSet::default(), Vec::new());
        for _ in 0..=REACH {
            ring.retain(|&term| seen.insert(term));
            numbers.extend(ring.iter().filter_map(|&term| terms.as_number(term)));
            let small = ring
                .iter()
                .map(|&term| terms.args(term))
                .filter(|args| args.len() <= 4);
            ring = small.flatten().copied().collect();
        }
        // The place of an element that differs.
        if let Some(tables) = self.users.last()
            && terms.form(tables[0]) == Form::Element
        {
            let [theirs, ours] = tables.map(|table| terms.args(table).iter().skip(1));
            let places = (0u32..).zip(theirs.zip(ours)).filter(|(_, (a, b))| a != b);
            numbers.extend(places.map(|(at, _)| f64::from(at)));
        }
        numbers
    }
}
