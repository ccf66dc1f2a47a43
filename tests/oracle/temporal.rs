//! What each check says of the bundled `temporal` port, as it is and with a mistake.

use shaderport_oracle::{Outcome, Verdict};

use crate::project::{MANIFEST, Project, fails, passes};

const FEW_SCENES: &str = "[verify]\nscenes = ['objects']\nratios = [1.5]";

#[test]
fn the_port_passes_every_check_and_its_verdict_survives_json() {
    let verdict = Project::temporal().verdict();
    passes(&verdict);
    assert_eq!(verdict.warnings, [""; 0]);
    for name in ["upstream", "resolve", "truth"] {
        assert!(
            verdict.checks.iter().any(|check| check.kind.name() == name),
            "no {name} check"
        );
    }
    let copy: Verdict = serde_json::from_str(&serde_json::to_string(&verdict).unwrap()).unwrap();
    assert_eq!(copy.to_string(), verdict.to_string());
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
        "the port reads `SceneColor` past its edge",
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
            verdict
                .failures()
                .all(|check| check.kind.name() != "upstream"),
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
