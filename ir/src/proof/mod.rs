//! Proves that a port computes what upstream does, or looks for an input on which it does not.
//!
//! Both shaders run on symbols into one store of terms. They are the same if their outputs and
//! their stores are the same terms, and if the [`side_conditions`] hold, which terms do not show.
//! Where that fails, [`search`] aims concrete inputs at the terms that differ.

mod barriers;
mod compare;
mod host;
mod obstacle;
mod premises;
mod problem;
mod search;
mod side_conditions;

use std::cell::Cell;
use std::collections::BTreeSet;

pub use compare::ordered;
use compare::{Comparer, Difference};
use host::SideHost;
pub use obstacle::Obstacle;
pub use problem::{Bound, Conversion, Domain, Leaf, Memory, Moved, PORT, Problem, Side, UPSTREAM};
pub use search::{Finding, Mismatch, Searched, TARGET, Witness, World, search};

use crate::code::{Modelled, Site};
use crate::symbolic::{self, Algebra, Assumption, OUT_OF_STEPS, Outcome, Term, Terms};

/// The steps of one attempt: both runs and their comparison.
const STEPS: u64 = 4_000_000;
/// Loops of so many turns are unrolled at first: enough for three taps by three in one loop.
const SHORT_LOOP: usize = 9;
/// And of so many at last, for a port that has unrolled a loop or counts it in another way.
const LONG_LOOP: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    None,
    /// Equal in real arithmetic.
    Real,
    /// The same operations on the same inputs.
    Exact,
}

#[derive(Clone, Debug)]
pub struct Proof {
    pub level: Level,
    /// What it takes for granted, each as a clause.
    pub premises: Vec<String>,
    /// Why there is none.
    pub obstacle: Option<Obstacle>,
}

impl Proof {
    pub fn none(obstacle: Obstacle) -> Self {
        Self {
            level: Level::None,
            premises: Vec::new(),
            obstacle: Some(obstacle),
        }
    }
}

/// Both sides, run on symbols.
struct Attempt<'a> {
    problem: &'a Problem<'a>,
    terms: Terms,
    outcomes: [Outcome; 2],
    /// A convention was applied across a rounding of the GPU's.
    has_rounded: bool,
}

pub fn prove(problem: &Problem<'_>) -> Proof {
    if let Some(cause) = side_conditions::interface(problem) {
        return Proof::none(Obstacle::of_interface(cause));
    }
    let (mut obstacle, mut turns) = (None, Some(SHORT_LOOP));
    while let Some(most_turns) = turns.take() {
        for algebra in [Algebra::Exact, Algebra::Real] {
            let mut attempt = match Attempt::new(problem, algebra, most_turns) {
                Ok(attempt) => attempt,
                Err(cause) => {
                    turns = (cause == OUT_OF_STEPS && most_turns == SHORT_LOOP).then_some(0);
                    obstacle.get_or_insert(Obstacle {
                        cause: format!("the proof does not cover {cause}"),
                        ..Obstacle::default()
                    });
                    break;
                }
            };
            let Some(found) = attempt.obstacle() else {
                return attempt.proof();
            };
            // Report the last attempt with short loops: it has the fewest differences that are no fault.
            if most_turns != LONG_LOOP {
                obstacle = Some(found);
            }
            let has_loops = attempt.outcomes.iter().any(|it| !it.loops.is_empty());
            turns = (has_loops && most_turns == SHORT_LOOP).then_some(LONG_LOOP);
            if !attempt.outcomes[UPSTREAM].precise.is_empty() {
                break;
            }
        }
    }
    Proof::none(obstacle.unwrap_or_default())
}

impl<'a> Attempt<'a> {
    fn new(problem: &'a Problem<'a>, algebra: Algebra, most_turns: usize) -> Modelled<Self> {
        let mut terms = Terms::new(algebra, STEPS);
        let has_rounded = &Cell::new(false);
        let mut run = |side: usize| {
            let host = SideHost {
                problem,
                side,
                has_rounded,
            };
            let outcome = symbolic::run(&mut terms, problem.sides[side].shader, &host, most_turns);
            terms.begin_second_shader();
            outcome
        };
        let outcomes = [run(UPSTREAM)?, run(PORT)?];
        Ok(Self {
            problem,
            terms,
            outcomes,
            has_rounded: has_rounded.get() || !problem.copies.is_empty(),
        })
    }

    /// Each pair of terms that must be equal, and the condition on which it must.
    fn claims(&mut self, live: &[Term]) -> Result<Vec<[Term; 3]>, Obstacle> {
        let [theirs, ours] = &self.outcomes;
        let mut claims = vec![[theirs.survives, ours.survives, Term::TRUE]];
        let outputs = side_conditions::outputs(self.problem, &mut self.terms, &self.outcomes)?;
        claims.extend(
            outputs
                .into_iter()
                .map(|[expected, found]| [expected, found, theirs.survives]),
        );
        let written: BTreeSet<_> = theirs.memories.keys().chain(ours.memories.keys()).collect();
        for memory in written {
            let last = |of: &Outcome| of.memories.get(memory).copied().unwrap_or(Term::START);
            claims.push([last(theirs), last(ours), Term::TRUE]);
        }
        // A symbol that both sides have means the same only if both define it alike.
        for &symbol in live {
            if let Some((([_, next], within), ([_, our_next], our_loop))) =
                theirs.carried(symbol).zip(ours.carried(symbol))
            {
                claims.push([within.repeats, our_loop.repeats, Term::TRUE]);
                claims.push([next, our_next, within.repeats]);
            }
            // A subgroup operation names its loop, whose earlier turns decide which lanes are left.
            if let Some((theirs, ours)) = theirs.named_loop(symbol).zip(ours.named_loop(symbol)) {
                claims.push([theirs.repeats, ours.repeats, Term::TRUE]);
            }
        }
        Ok(claims)
    }

    fn obstacle(&mut self) -> Option<Obstacle> {
        let upstream = &self.outcomes[UPSTREAM];
        let live = upstream.closure(&self.terms, upstream.roots());
        let claims = match self.claims(&live) {
            Ok(claims) => claims,
            Err(obstacle) => return Some(obstacle),
        };
        let differences = Comparer::new(&mut self.terms).differences(&claims);
        let obstacle = match differences.is_empty() {
            true => side_conditions::beyond_terms(self, &live),
            false => Some(self.described(&differences)),
        };
        let is_spent = self.terms.check_steps().is_err();
        obstacle.or(is_spent.then(|| Obstacle {
            cause: format!("the proof does not cover {OUT_OF_STEPS}"),
            ..Obstacle::default()
        }))
    }

    fn site(&self, side: usize, terms: impl IntoIterator<Item = Term>) -> Site {
        let sites = &self.outcomes[side].sites;
        let terms = terms
            .into_iter()
            .filter(|&term| self.terms.as_number(term).is_none());
        let mut known = terms.filter_map(|term| sites.get(&self.terms.test(term).unwrap_or(term)));
        known
            .find(|site| site.line > 0)
            .copied()
            .unwrap_or_default()
    }

    fn described(&self, differences: &[Difference]) -> Obstacle {
        let mut obstacle = Obstacle {
            cause: "the two compute different terms".into(),
            ..Obstacle::default()
        };
        for difference in differences {
            // If both sides compute a term, the fault is on the line that uses it.
            let is_shared = |side: usize| {
                self.outcomes[1 - side]
                    .sites
                    .contains_key(&difference.terms[side])
            };
            let sites = [UPSTREAM, PORT].map(|side| {
                let own = Some(difference.terms[side]).filter(|_| !is_shared(side));
                let users = difference.users.iter().rev().map(|users| users[side]);
                self.site(
                    side,
                    own.into_iter().chain(users).chain([difference.terms[side]]),
                )
            });
            if !obstacle.places.contains(&sites) {
                obstacle.places.push(sites);
            }
            obstacle.numbers.extend(difference.numbers(&self.terms));
        }
        obstacle
    }

    fn proof(&self) -> Proof {
        let upstream = &self.outcomes[UPSTREAM];
        let mut premises = side_conditions::premises(self);
        let assumed = upstream
            .assumptions
            .iter()
            .map(|assumption| match assumption {
                Assumption::IndexesStayInside => "upstream's indexes stay inside their arrays",
                Assumption::RemaindersAreOfNaturals => {
                    "upstream takes no `%` of a negative integer"
                }
                Assumption::HelpersRunAlike => {
                    "invocations that were demoted help with derivatives alike on both sides"
                }
            });
        premises.extend(assumed.map(String::from));
        if self
            .outcomes
            .iter()
            .any(|outcome| !outcome.loops.is_empty())
        {
            premises.push("loops end".into());
        }
        if self.terms.has_matched_constants {
            premises.push("constants that differ only in the last place are the same".into());
        }
        Proof {
            level: match self.terms.algebra {
                Algebra::Exact if !self.has_rounded => Level::Exact,
                _ => Level::Real,
            },
            premises,
            obstacle: None,
        }
    }
}
