//! GLSL's built-in functions and variables, and what each is in the tree.

mod table;
pub(super) mod textures;
pub(super) mod variables;

pub(super) use crate::front::check::signature::Signature;
pub(super) use table::missing_feature;

use crate::front::check::signature;
use crate::tree::{Builtin, Type};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use table::{Row, TABLE};

static BY_NAME: LazyLock<FxHashMap<&str, &[Row]>> = LazyLock::new(|| {
    let groups = TABLE.chunk_by(|a, b| a.0 == b.0);
    groups.map(|rows| (rows[0].0, rows)).collect()
});

fn rows(name: &str) -> &'static [Row] {
    BY_NAME.get(name).copied().unwrap_or_default()
}

pub(super) fn is_function(name: &str) -> bool {
    !rows(name).is_empty() || textures::is_function(name)
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().map(|row| row.0).chain(textures::names())
}

pub(super) fn overloads(name: &str) -> impl Iterator<Item = Signature> {
    rows(name)
        .iter()
        .flat_map(|row| signature::all(row.1, false))
}

/// The overload that needs the fewest conversions, and how many it needs.
pub(super) fn resolve(name: &str, args: &[Type]) -> Option<(Builtin, Signature, usize)> {
    let candidates = rows(name).iter().flat_map(|&(_, signatures, builtin)| {
        let fitting = signature::fitting(signatures, args).into_iter();
        fitting.filter_map(move |own| own.conversions(args).map(|count| (builtin, own, count)))
    });
    candidates.min_by_key(|found| found.2)
}

/// The prototypes of the built-ins that touch no memory and take no derivative.
#[cfg(feature = "testing")]
pub(crate) fn builtin_signatures() -> Vec<String> {
    use crate::tree::{Direction, Module};
    let module = Module::new(&super::Glsl, crate::Stage::Compute, &[]);
    let parameter = |(ty, direction): &(Type, Direction)| match direction {
        Direction::Out => format!("out {}", ty.spelling(&module)),
        _ => ty.spelling(&module),
    };
    let mut prototypes = Vec::new();
    for (name, signatures, builtin) in TABLE {
        if matches!(
            builtin,
            Builtin::Atomic(_)
                | Builtin::Barrier { .. }
                | Builtin::Derivative(_)
                | Builtin::NonUniform
        ) {
            continue;
        }
        for Signature { result, params } in signature::all(signatures, true) {
            let params = Vec::from_iter(params.iter().map(parameter)).join(", ");
            prototypes.push(format!("{} {name}({params})", result.spelling(&module)));
        }
    }
    prototypes
}
