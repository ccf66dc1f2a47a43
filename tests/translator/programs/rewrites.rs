//! Rewrites that must change nothing, on random programs. GL runs the program as it was.

use super::{agree, choices, compute};
use proptest::sample::subsequence;
use shaderport_translate::{Action, Rewrite, Step};

/// Its names are those of the programs' locals.
const PRELUDE: &str = "const int list = 3; int pair(int x) { return x - list; }";

const IDENTITIES: &[(&str, &str)] = &[
    ("$a && $b", "!(!$a || !$b)"),
    ("$a || $b", "$a ? true : $b"),
    ("$a ? $b : $c", "!$a ? $c : $b"),
    ("$a + $b", "$b + $a"),
    ("$a & $b", "$b & $a & $b"),
    ("$a < $b", "$b > $a"),
    ("$a == $b", "!($b != $a)"),
    ("min($a, $b)", "min($b, min($a, $b))"),
    ("note($x)", "note(pair($x) + list)"),
    ("$a ^= $b", "$a ^= ~~$b"),
];

#[test]
fn change_nothing() {
    agree(
        20,
        (subsequence(IDENTITIES, 1..5), choices()),
        |(identities, statements)| {
            let rewrite = |(index, &(pattern, with)): (usize, &(&str, &str))| {
                let mut rewrite = Rewrite::new(
                    format!("identity-{index}"),
                    vec![Step::new(Action::replace(pattern, with), None)],
                );
                rewrite.prelude = if with.contains("list") { PRELUDE } else { "" }.into();
                rewrite
            };
            compute(statements).rewritten(identities.iter().enumerate().map(rewrite).collect())
        },
    );
}
