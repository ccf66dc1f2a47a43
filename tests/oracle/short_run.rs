//! How much of the GPU comparison an `exact` port gets.

use shaderport_oracle::{CheckKind, ProofLevel, Verdict};

use crate::project::{Project, passes};

/// Of the first size that a trial tries.
const TEXELS_OF_A_TRIAL: u32 = 53 * 31;

/// The verdict on a port with `branches` that each need a trial of their own.
fn verdict(branches: u32, verify: &str) -> Verdict {
    let manifest = format!(
        "input.In = {{}}\ntexture.out = {{}}\nuniforms.mode = {{}}\n{verify}
        [[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.Out = 'out'"
    );
    let branch = |index| format!("if (mode == {}) Out *= {index}.5;\n", 10 * index);
    let branches = String::from_iter((1..=branches).map(branch));
    let glsl = format!(
        "uniform sampler2D In; uniform int mode; layout(location = 0) out vec4 Out;
        void main() {{ Out = texelFetch(In, ivec2(gl_FragCoord.xy), 0);\n{branches} }}"
    );
    let verdict = Project::new(&manifest, &[("p.frag", &glsl)]).verdict();
    passes(&verdict);
    assert_eq!(verdict.proofs[0].level, ProofLevel::Exact, "{verdict}");
    verdict
}

fn trials(verdict: &Verdict) -> u32 {
    verdict.coverage.as_ref().unwrap().search.trials
}

fn compared_trials(verdict: &Verdict) -> u32 {
    let mut checks = (verdict.checks.iter()).filter(|check| check.kind == CheckKind::Upstream);
    let search = checks.next_back().unwrap();
    assert_eq!(search.scene.as_ref().unwrap().to_string(), "search");
    search.figures["compared"] as u32 / TEXELS_OF_A_TRIAL
}

#[test]
fn an_exact_port_gets_the_short_run_unless_it_asks_for_coverage() {
    let (short, full) = (verdict(1, ""), verdict(1, "verify.min-coverage = 0"));
    assert!(trials(&short) < trials(&full), "{short}\n{full}");
    assert_eq!(compared_trials(&full), trials(&full), "{full}");
}

#[test]
fn a_short_run_compares_each_trial_that_reaches_new_code() {
    let short = verdict(6, "");
    assert_eq!(short.coverage.as_ref().unwrap().unreached, [], "{short}");
    assert!(compared_trials(&short) >= 6, "{short}");
}
