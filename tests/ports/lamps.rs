//! `lamps`, the bundled port of HLSL.

use shaderport_oracle::{Outcome, ProofLevel, verify};

use crate::port::{bundled, gpu};

#[test]
fn both_entry_points_are_proved_and_agree_with_slangs_on_the_gpu() {
    let _gpu = gpu();
    let verdict = verify(&bundled("lamps")).unwrap();
    assert_eq!(verdict.outcome(), Outcome::Passed, "{verdict}");
    let levels = Vec::from_iter(verdict.proofs.iter().map(|proof| proof.level));
    assert_eq!(levels, [ProofLevel::Exact; 2], "{verdict}");
}
