//! The bundled `temporal` port: correct, it passes; with any seeded fault, it does not.

use shaderport_oracle::{Fault, Outcome, Reference, Verdict, Wgsl};

use crate::project::{MANIFEST, Project, fails, judged, passes, replaced};

const PREPARE: &str = "upstream/prepare.frag";
const RESOLVE: &str = "upstream/resolve.frag";
const FEW_SCENES: &str = "[verify]\nscenes = ['objects']\nratios = [1.5]";

fn edited(path: &str, from: &str, to: &str) -> Wgsl {
    Project::temporal().edit(path, from, to).generate()
}

#[test]
fn the_port_passes_every_check_and_its_verdict_survives_json() {
    let verdict = Project::temporal().verdict();
    passes(&verdict);
    assert_eq!(verdict.warnings, [""; 0]);
    for name in ["upstream", "resolve", "truth"] {
        assert!(
            verdict.checks.iter().any(|check| check.name == name),
            "no {name} check"
        );
    }
    let copy: Verdict = serde_json::from_str(&serde_json::to_string(&verdict).unwrap()).unwrap();
    assert_eq!(copy.to_string(), verdict.to_string());
}

#[test]
fn every_seeded_fault_is_caught_in_lock_step() {
    let job = Project::temporal().job();
    let reference = Reference::record(&job).unwrap().unwrap();
    let none = Fault::default();
    assert!(reference.judge(&job.wgsl, None, &none).unwrap().is_none());

    let mut jitter = Fault::default();
    jitter.negate_jitter = true;
    let mut ratio = Fault::default();
    ratio
        .uniforms
        .push(("areaRatio".into(), "pow(ratio.x, 3.0)".into()));
    let without = |name| Project::temporal().without_rewrite(name).generate();
    let faults = [
        ("jitter sign flipped", job.wgsl.clone(), &jitter),
        (
            "history never blended",
            edited(RESOLVE, "history.a * keep", "0.0 * keep"),
            &none,
        ),
        ("depth not reversed", without("reversed-depth"), &none),
        (
            "motion keeps NDC's factor",
            edited(MANIFEST, "2.0 * $v", "$v"),
            &none,
        ),
        (
            "motion Y flipped",
            edited(MANIFEST, "2.0 * $v", "vec2(2.0, -2.0) * $v"),
            &none,
        ),
        (
            "motion's length not doubled",
            edited(RESOLVE, "length(travel)", "length(0.5 * travel)"),
            &none,
        ),
        ("no clamp on loads", without("clamped-loads"), &none),
        ("linear ratio cubed", job.wgsl.clone(), &ratio),
        (
            "min for max in depth",
            edited(PREPARE, "max(distances.z", "min(distances.z"),
            &none,
        ),
        (
            "max for min in colour",
            edited(RESOLVE, "min(darkest", "max(darkest"),
            &none,
        ),
        (
            "one gather component",
            edited(PREPARE, "after.y", "after.w"),
            &none,
        ),
        (
            "a falloff off by 1 %",
            edited(
                RESOLVE,
                "SOFT_FALLOFF * squared",
                "SOFT_FALLOFF * 1.01 * squared",
            ),
            &none,
        ),
        (
            "a speed off by 1 %",
            edited(RESOLVE, "+ HALFWAY_SPEED", "+ 1.01 * HALFWAY_SPEED"),
            &none,
        ),
        ("motion not converted at all", without("uv-motion"), &none),
    ];
    let missed = faults.iter().filter(|(name, wgsl, fault)| {
        let failure = reference.judge(wgsl, None, fault).unwrap();
        println!(
            "{name}: {}",
            failure
                .as_ref()
                .map_or("MISSED".into(), ToString::to_string)
        );
        failure.is_none_or(|check| check.name != "upstream")
    });
    assert_eq!(missed.map(|fault| fault.0).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_missing_clamp_is_named_with_its_place() {
    let verdict = Project::temporal()
        .without_rewrite("clamped-loads")
        .append(FEW_SCENES)
        .verdict();
    let text = fails(&verdict, "upstream").to_string();
    for part in [
        "pass `resolve`",
        "scene `objects` at 1.5x",
        "of the border",
        "first: frame 0, texel (0, 0)",
        "`SceneColor` is loaded outside its edge",
    ] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn a_convention_that_is_wrong_on_both_sides_fails_only_truth() {
    let motion = |extra: &str| {
        Project::temporal()
            .edit(
                MANIFEST,
                "units = \"ndc\", y = \"down\"",
                &format!("units = \"ndc\", {extra}"),
            )
            .edit(
                MANIFEST,
                "units = \"uv\", y = \"down\"",
                &format!("units = \"uv\", {extra}"),
            )
    };
    for (project, cause) in [
        (
            Project::temporal().edit(MANIFEST, "= \"jitter\"", "= \"-jitter\""),
            "jitter negated",
        ),
        (
            Project::temporal().edit(MANIFEST, "= \"jitter\"", "= \"jitter * vec2(1, -1)\""),
            "jitter's y negated",
        ),
        (motion("direction = \"backward\""), "motion negated"),
        (motion("y = \"up\""), "motion's y negated"),
    ] {
        let verdict = project.append(FEW_SCENES).verdict();
        let failure = fails(&verdict, "truth");
        assert!(failure.summary.contains(cause), "{verdict}");
        assert!(
            failure
                .hint
                .as_ref()
                .unwrap()
                .contains("not the translation")
        );
        assert!(
            verdict.failures().all(|check| check.name != "upstream"),
            "{verdict}"
        );
    }
}

#[test]
fn history_that_is_wired_wrongly_on_both_sides_fails_resolve() {
    let verdict = Project::temporal()
        .edit(MANIFEST, "\"1.0 - reset\"", "\"0.0\"")
        .append(FEW_SCENES)
        .verdict();
    fails(&verdict, "resolve");
}

#[test]
fn a_limit_holds_the_port_to_a_metric() {
    let limit = |least: u32| {
        format!("[[limit]]\nmetric = 'psnr'\nscene = 'still'\nregion = 'left'\nmin = {least}\n")
    };
    let text = format!(
        "{FEW_SCENES}\n[regions]\nleft = [0, 0, 0.5, 1]\n{}{}",
        limit(15),
        limit(80)
    );
    let verdict = Project::temporal().append(&text).verdict();
    let limits = verdict
        .checks
        .iter()
        .filter(|check| check.subject.as_deref() == Some("psnr in left"));
    assert_eq!(
        limits.map(|check| check.outcome).collect::<Vec<_>>(),
        [Outcome::Passed, Outcome::Failed]
    );
}

#[test]
fn a_hand_written_port_passes_and_fails_with_one_use_of_motion_unconverted() {
    let project = Project::temporal()
        .edit(
            MANIFEST,
            "[texture.guide]",
            "[texture.guide]\nupstream = 'ndc'",
        )
        .append(include_str!("by_hand/table.toml"));
    let job = |text: &str| {
        project.write("mine/taa.wgsl", text);
        project.job_of(Wgsl::load_hand_written(&project.path("mine"), &project.manifest()).unwrap())
    };
    let port = include_str!("by_hand/taa.wgsl");
    passes(&judged(&job(port)));
    let verdict = judged(&job(&replaced(
        port,
        "length(found.xy",
        "length(0.5 * found.xy",
    )));
    assert_eq!(fails(&verdict, "upstream").pass.as_deref(), Some("resolve"));
}

#[test]
#[ignore = "twenty whole runs; scripts/test includes it"]
fn the_port_passes_with_twenty_seeds() {
    let mut job = Project::temporal().job();
    for seed in 1..=20 {
        job.seed = Some(seed);
        passes(&judged(&job));
    }
}
