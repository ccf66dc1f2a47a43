//! No wrong port is proved. These need glslang, and no GPU.

mod mutants;

use std::path::Path;

use shaderport_oracle::ProofLevel;

#[test]
fn no_mutant_is_proved_that_a_replay_shows_to_differ() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/oracle/proofs");
    let mut tally = mutants::Tally::default();
    for name in ["foliage.frag", "histogram.comp", "ribbon.vert"] {
        assert_eq!(
            tally.add(&folder.join(name), 60, 0),
            Some(ProofLevel::Exact),
            "{name}"
        );
    }
    assert!(tally.unsound.is_empty(), "{}", tally.unsound.join("\n"));
    assert!(tally.proved > 0, "some mutants change nothing");
    assert!(
        10 * tally.undecided.len() < tally.refuted,
        "{}",
        tally.undecided.join("\n")
    );
    assert!(
        10 * tally.misplaced.len() < tally.placed,
        "{}",
        tally.misplaced.join("\n")
    );
}
