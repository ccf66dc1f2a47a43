//! The shaders under `files/`, each with the result that the specifications give it.

use crate::gpu::{Job, Resource};
use crate::{assert_no_faults, tint};
use shaderport_translate::{
    Action, Feature, Options, Rewrite, Source, Stage, Step, Translation, translate, translate_pass,
};

fn text(name: &str) -> String {
    std::fs::read_to_string(format!(
        "{}/tests/translator/files/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn source(name: &str) -> Source {
    Source::new(name, text(name), Stage::from_path(name.as_ref()).unwrap())
}

/// Its translation, which Tint must accept.
#[track_caller]
fn translated(name: &str, change: impl FnOnce(&mut Options)) -> Translation {
    let mut options = crate::options();
    change(&mut options);
    let translation =
        translate(&source(name), &options).unwrap_or_else(|errors| panic!("{errors}"));
    assert_no_faults(tint::rejections(&[(
        name.into(),
        tint::for_a_browser(&translation.wgsl),
    )]));
    translation
}

fn pair(stem: &str) -> [String; 2] {
    ["vert", "frag"].map(|stage| format!("{stem}.{stage}"))
}

fn covering(stem: &str) -> Job {
    let [vertex, fragment] = pair(stem).map(|name| text(&name));
    Job::draw(&vertex, &fragment).attribute([
        [-1.0, -1.0, 0.0, 1.0],
        [3.0, -1.0, 0.0, 1.0],
        [-1.0, 3.0, 0.0, 1.0],
    ])
}

#[track_caller]
fn first_pixel(job: &Job, wgsl: &[String]) -> [f32; 4] {
    let target = job.run_wgsl(wgsl).unwrap().pop().unwrap();
    std::array::from_fn(|channel| (f32::from_bits(target[channel]) * 1e3).round() / 1e3)
}

#[track_caller]
fn drawn(job: &Job) -> [f32; 4] {
    first_pixel(job, &job.translate().unwrap())
}

#[test]
fn a_demoted_invocation_runs_on() {
    assert!(
        !translated("demote-in-loop.frag", |_| {})
            .wgsl
            .contains("discard;\n            return")
    );
    assert_eq!(
        drawn(&Job::fragment(&text("demote-in-loop.frag"))),
        [4.0; 4]
    );
}

#[test]
fn a_discard_in_a_callee_ends_the_callers_loop() {
    translated("discard-in-callee.frag", |_| {});
    assert_eq!(
        drawn(&Job::fragment(&text("discard-in-callee.frag")))[..2],
        [5000.0 - 11.0, 5000.0]
    );
}

#[test]
fn what_is_coherent_passes_between_workgroups_through_atomics() {
    let wgsl = translated("coherent.comp", |_| {}).wgsl;
    for access in ["atomicStore(&p.partial[", "atomicLoad(&p.partial["] {
        assert!(wgsl.contains(access), "{wgsl}");
    }
}

#[test]
fn the_wgsl_says_what_the_glsl_asks_for() {
    assert!(
        !translated("depth-in-dead-code.frag", |_| {})
            .wgsl
            .contains("frag_depth")
    );
    assert!(
        translated("invariant-all.vert", |_| {})
            .wgsl
            .contains("@invariant")
    );
    let wgsl = translated("condition-in-brackets.frag", |_| {}).wgsl;
    assert!(
        wgsl.contains("if ((gl_FragCoord.x > 1.0) && (gl_FragCoord.y > 1.0)) {"),
        "{wgsl}"
    );
    translated("subgroup-size.frag", |options| {
        options.features.push(Feature::Subgroups)
    });
}

#[test]
fn dawn_makes_a_pipeline_for_any_specialization() {
    let wgsl = translated("guarded-index.comp", |_| {}).wgsl;
    let choices = [
        "{}",
        r#"{"0": 4, "1": 7}"#,
        r#"{"0": -2147483648}"#,
        r#"{"0": 99}"#,
    ];
    let with_choices: String = choices
        .iter()
        .map(|choice| format!("// constants: {choice}\n"))
        .collect();
    assert_no_faults(tint::rejections(&[(
        "guarded".into(),
        with_choices.clone() + &wgsl,
    )]));
    let unguarded = wgsl.replace("at_run_time_i32(N)", "N");
    assert_eq!(
        tint::rejections(&[("unguarded".into(), with_choices + &unguarded)]).len(),
        1
    );
    let job = Job::compute(&text("guarded-index.comp")).bind(0, Resource::Storage(vec![5; 5]));
    assert_eq!(job.run_wgsl(&[wgsl]).unwrap()[0], [5, 5, 5, 5, u32::MAX]);
}

#[test]
fn a_rewrite_names_a_texture_in_a_struct() {
    for name in ["mat.diffuse", "mat_diffuse"] {
        let step = Step::new(Action::map_read(name, "", "1.0 - value", false), Some(1));
        let wgsl = translated("sampler-in-struct.frag", |options| {
            options.rewrites.push(Rewrite::new("r", vec![step]))
        })
        .wgsl;
        assert!(
            wgsl.contains("1.0 - textureSample(mat_diffuse") && wgsl.matches("1.0 - ").count() == 1,
            "{wgsl}"
        );
    }
}

#[test]
fn fixed_function_varyings_meet_even_when_translated_apart() {
    for (stem, color) in [
        ("legacy-varyings", [1.0, 2.0, 0.5, 0.5]),
        ("legacy-colour", [0.5, 0.0, 0.25, 0.5]),
    ] {
        assert_eq!(drawn(&covering(stem)), color);
        let apart = pair(stem).map(|name| translated(&name, |options| options.has_partner = true));
        assert!(apart.iter().all(|stage| stage.warnings.is_empty()));
        assert_eq!(
            first_pixel(&covering(stem), &apart.map(|stage| stage.wgsl)),
            color
        );
    }
}

#[test]
fn together_each_name_reads_its_own_value() {
    assert_eq!(drawn(&covering("varying-order")), [1.0, 2.0, 3.0, 4.0]);
    let floats =
        |values: &[f32]| Resource::Uniform(values.iter().map(|value| value.to_bits()).collect());
    // `zoom`, then `gain`.
    assert_eq!(
        drawn(&covering("loose-uniforms").bind(0, floats(&[0.0, 7.0, 0.0, 0.0]))),
        [0.0, 0.0, 7.0, 1.0]
    );
    let stages = translate_pass(
        &pair("push-constants").map(|name| source(&name)),
        &crate::options(),
    )
    .unwrap();
    let bindings: Vec<u32> = stages
        .iter()
        .map(|stage| stage.reflection.resources[0].binding)
        .collect();
    assert_eq!(bindings, [0, 1]);
}

#[test]
fn apart_a_stage_says_that_its_partner_may_differ() {
    for (name, words) in [
        ("varying-order.vert", "no location for `warm`, `cold`"),
        ("loose-uniforms.frag", "no binding for `uniforms`"),
        ("push-constants.frag", "no binding for `p`"),
    ] {
        let warnings = translated(name, |options| options.has_partner = true)
            .warnings
            .to_string();
        assert!(
            warnings.contains(words) && warnings.contains("translated apart"),
            "{warnings}"
        );
    }
    assert!(
        translated("push-constants.vert", |options| options.has_partner = true)
            .warnings
            .is_empty()
    );
}
