use shaderport_oracle::{Outcome, verify};

use crate::port::{Variant, bundled, gpu};

#[test]
fn it_passes_on_core_webgpu_and_a_fault_in_a_lowered_image_is_named() {
    let _gpu = gpu();
    let job = bundled("pyramid");
    assert!(job.manifest.target.features.is_empty());
    let passes = &job.wgsl.plan.as_ref().unwrap().steps.passes;
    assert!(passes[0].second_dispatch.is_some());
    let verdict = verify(&job).unwrap();
    assert_eq!(verdict.outcome(), Outcome::Passed, "{verdict}");

    let mut job = Variant::of("pyramid")
        .manifest("trials = 12", "trials = 0")
        .job();
    let right = job.wgsl.clone();
    job.guide = Some(right.clone());
    // Only the last workgroup to finish runs the first two, and upstream has nothing like the third.
    for (old, new, target) in [
        (
            "Levels_4_load(2 * at + 1)",
            "Levels_4_load(2 * at)",
            "chain",
        ),
        ("mix(before.g,", "mix(before.r,", "meter"),
        ("* row + at.x", "* row + at.y", "chain"),
    ] {
        job.wgsl.files["reduce.wgsl"] = right.files["reduce.wgsl"].replace(old, new);
        let verdict = verify(&job).unwrap();
        let mut failures = verdict
            .failures()
            .filter(|check| check.subject.as_deref() == Some(target));
        let named = failures.next().and_then(|check| check.divergences.first());
        assert!(
            named.is_some_and(|named| named.port.source.contains(new)),
            "`{new}` for `{old}`: {verdict}"
        );
    }
}

#[test]
fn faults_that_square_grids_or_the_port_s_own_rounding_would_hide_are_named() {
    let _gpu = gpu();
    let mut job = bundled("pyramid");
    let right = job.wgsl.clone();
    for (file, old, new) in [
        ("reduce.wgsl", "gl_WorkGroupID.xy", "gl_WorkGroupID.yx"),
        ("bloom.wgsl", "0.7152", "0.722352"),
    ] {
        job.wgsl = right.clone();
        job.wgsl.files[file] = right.files[file].replace(old, new);
        let verdict = verify(&job).unwrap();
        let named = verdict.failures().find_map(|own| own.divergences.first());
        let is_named = named.is_some_and(|named| named.port.source.contains(new));
        assert!(is_named, "`{new}`: {verdict}");
    }
}
