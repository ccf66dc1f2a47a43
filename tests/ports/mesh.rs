use shaderport_oracle::{Outcome, verify};

use crate::port::{Variant, bundled, gpu};

#[test]
fn it_passes_with_both_depth_targets_compared() {
    let _gpu = gpu();
    let verdict = verify(&bundled("mesh")).unwrap();
    assert_eq!(verdict.outcome(), Outcome::Passed, "{verdict}");
    assert_eq!(verdict.warnings, [""; 0]);
    for target in ["shadow", "screen", "depth"] {
        assert!(
            verdict
                .checks
                .iter()
                .any(|check| check.subject.as_deref() == Some(target)),
            "{verdict}"
        );
    }
}

#[test]
fn each_seeded_fault_fails_the_target_that_it_reaches() {
    let _gpu = gpu();
    let mut job = Variant::of("mesh").append("[verify]\nframes = 1").job();
    for (file, old, new, target) in [
        (
            "lit.vert",
            "camera.projection * camera.view",
            "camera.view * camera.projection",
            "depth",
        ),
        (
            "skin.glsl",
            "inPlacement * skin",
            "skin * inPlacement",
            "shadow",
        ),
        ("skin.glsl", "bones[inJoints[i]]", "bones[i]", "shadow"),
        ("shadow.frag", "< 0.15", "< 0.05", "shadow"),
        (
            "lit.vert",
            "transpose(inverse(mat3(model)))",
            "mat3(model)",
            "screen",
        ),
        ("lit.frag", " * worldTangent.w", "", "screen"),
        (
            "lit.frag",
            "gl_FrontFacing ? -normal : normal",
            "normal",
            "screen",
        ),
        (
            "lit.frag",
            "at.z - lighting.shadowBias",
            "at.z + lighting.shadowBias",
            "screen",
        ),
        ("lit.frag", "LEVEL = 4.0", "LEVEL = 3.0", "screen"),
        (
            "lit.frag",
            "reflect(-toEye, normal)",
            "reflect(-toEye, normal).zyx",
            "screen",
        ),
        (
            "lit.frag",
            "texture(Albedo, texCoord)",
            "textureLod(Albedo, texCoord, 0.0)",
            "screen",
        ),
        ("lit.frag", "mix(32.0,", "mix(30.0,", "screen"),
    ] {
        job.wgsl = Variant::of("mesh").glsl(file, old, new).job().wgsl;
        let verdict = verify(&job).unwrap();
        let mut failed = verdict.failures().map(|check| check.subject.as_deref());
        assert!(
            failed.any(|subject| subject == Some(target)),
            "`{new}` for `{old}`: {verdict}"
        );
    }
}
