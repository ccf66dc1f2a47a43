//! What a replay gives where GLSL leaves a result open.

use super::{Run, Value};
use crate::code::op::{Kind, Undefined};
use crate::scramble;

/// What an arbitrary result may be. An integer takes the nearest that it can hold.
const NUMBERS: [f64; 9] = [0.0, 1.0, -1.0, 0.5, 1e4, -1e4, 3.0, 0.1, f64::NAN];

/// One of the ways in which a compiler or a port may settle undefined results.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Outcomes {
    /// WGSL's results, and zero for a read outside.
    #[default]
    Usual,
    /// The same, but a read outside an array or a texture gives the nearest element.
    Nearest,
    /// With the first seeds all results are one number, and with later ones each has its own.
    Arbitrary {
        seed: u64,
        /// Only those that a port may [choose for itself](Undefined::is_ports_choice).
        only_ports_choices: bool,
    },
}

impl Run<'_> {
    /// The result of an operation that is undefined, for which WGSL gives `usual`.
    pub(super) fn open_number(&mut self, what: Undefined, kind: Kind, usual: f64) -> f64 {
        let Outcomes::Arbitrary {
            seed,
            only_ports_choices,
        } = self.outcomes
        else {
            return usual;
        };
        // A remainder has only two results, and `truncates_modulo` chooses.
        if what == Undefined::NegativeRemainder || (only_ports_choices && !what.is_ports_choice()) {
            return usual;
        }
        self.outcomes_drawn += 1;
        let count = NUMBERS.len() as u64;
        let index = match seed < count {
            true => seed,
            false => scramble(seed << 32 | self.outcomes_drawn) % count,
        };
        let number = NUMBERS[index as usize];
        match kind.is_float() {
            true => number,
            false => kind.number(kind.bits(number)),
        }
    }

    /// A value that nothing defines.
    pub(super) fn open_value(&mut self, what: Undefined, kind: Kind) -> Value {
        Value::plain(self.open_number(what, kind, 0.0)).after(Some(what))
    }
}
