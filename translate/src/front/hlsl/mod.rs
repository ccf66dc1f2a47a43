//! From preprocessed HLSL to the typed tree.
//!
//! HLSL cannot be parsed without knowing which names are types, so one recursive descent both parses and checks, and
//! there is no syntax tree. What must wait, such as a template or a method's body, is kept as a place in the tokens.
//!
//! A `floatRxC` is a matrix of R vectors, so an index and a constructor mean what they do in WGSL, and only `mul` and
//! the default order in memory are the other way round.

mod buffers;
mod calls;
mod conversions;
mod cursor;
mod dialect;
mod entry;
mod expr;
mod functions;
mod globals;
mod interface;
mod intrinsics;
mod lists;
mod literal;
mod modifiers;
mod names;
mod operators;
mod semantics;
mod spelling;
mod stmt;
mod stores;
mod structs;
mod templates;
mod textures;
mod types;

pub(super) use dialect::Hlsl;
#[cfg(feature = "testing")]
pub(crate) use intrinsics::names as intrinsic_names;

use crate::diagnostic::Problem;
use crate::front::check::{self, Checked, Reported, Tokens};
use crate::front::preprocess::{Preprocessed, TokenKind};
use crate::tree::share::{Shared, may_write, share};
use crate::tree::*;
use crate::{Feature, Stage, limits};
use conversions::coerce;
use rustc_hash::{FxHashMap, FxHashSet};

type Checker<'a> = check::Checker<'a, State>;

#[derive(Default)]
struct State {
    cursor: cursor::Cursor,
    names: names::Names,
    templates: templates::Templates,
    /// The semantics and interpolation of parameters, members and results, until one is an entry point's.
    wirings: FxHashMap<semantics::Owner, semantics::Wiring>,
    /// What the attributes of functions say.
    attributes: FxHashMap<FunctionId, modifiers::Attributes>,
    /// The variable that each built-in input feeds.
    inputs: Vec<(BuiltinValue, VarId)>,
    /// The counter of each structured buffer that uses one, and the bindings that attributes give to counters.
    counters: FxHashMap<VarId, VarId>,
    counter_bindings: FxHashMap<VarId, u32>,
    /// The block of the uniforms that stand in no `cbuffer`, and those of its members that have an initial value.
    loose: Option<VarId>,
    initialised: FxHashSet<u32>,
    /// What the full names of each struct's members begin with.
    methods: FxHashMap<StructId, SmolStr>,
    /// The structs whose members are not all known.
    incomplete: FxHashSet<StructId>,
    /// The variables of `for` loops that have ended, and whether later code uses each.
    ended: FxHashMap<VarId, bool>,
    /// The object of the method being checked.
    this: Option<VarId>,
}

fn check(
    unit: &Preprocessed,
    macro_uses: &[Preprocessed],
    module: &mut Module,
    problems: &mut Vec<Problem>,
) {
    let mut checker = Checker::new(unit, module, problems);
    if checker.start().is_err() {
        return;
    }
    checker.find_macros();
    checker.declarations();
    checker.define_instances();
    for used in macro_uses {
        checker.name_unused_macro(used, |inner| inner.whole_expression());
    }
    checker.place_macros();
    checker.place_instances();
    // A rewrite's prelude is checked after the entry point is wired.
    if checker.module.entry.is_none() && !checker.module.is_library {
        let _ = checker.entry_point();
    }
}
