use shaderport_oracle::{Outcome, verify};

use crate::port::{Variant, bundled, gpu};

#[test]
fn it_passes_on_core_webgpu_and_a_fault_in_a_lowered_image_fails_that_image() {
    let _gpu = gpu();
    let job = bundled("pyramid");
    assert!(job.manifest.target.features.is_empty());
    let verdict = verify(&job).unwrap();
    assert_eq!(verdict.outcome(), Outcome::Passed, "{verdict}");

    let mut job = Variant::of("pyramid")
        .manifest("trials = 12", "trials = 0")
        .job();
    for (old, new, target) in [
        ("Levels[4], 2 * at + 1)", "Levels[4], 2 * at)", "chain"),
        ("mix(before.g,", "mix(before.r,", "meter"),
    ] {
        let broken = Variant::of("pyramid").glsl("reduce.comp", old, new);
        job.wgsl = broken.job().wgsl;
        let verdict = verify(&job).unwrap();
        let mut failed = verdict.failures().map(|check| check.subject.as_deref());
        assert!(
            failed.any(|subject| subject == Some(target)),
            "`{new}` for `{old}`: {verdict}"
        );
    }
}
