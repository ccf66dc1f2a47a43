//! Runs each folder `tests/cases/<group>/<case>/` against the command, as the test `<group>::<case>`.
//!
//! A case is a project with the port `p`, or a `src/` that is added as `p` with no edit.
//! Its `case.toml` holds the [`Rules`].
//!
//! `dawn::<group>` creates the pipelines of a group's ports in Dawn, and `dawn::bundled` those of `shaders/`.
//! `plan::<group>` and `plan::bundled` hold what their runners are printed from to what the oracle runs.

mod dawn;
mod plan;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use sandbox::{Run, Sandbox};
use serde::Deserialize;
use shaderport::{Manifest, Port, Project};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Rules {
    /// The exit codes that `check` may give on the generated port.
    check: Vec<i32>,
    /// Text that `add`, `regen` or `check` prints.
    says: String,
    /// How often `check` runs.
    runs: usize,
    /// The manifest names no optional feature.
    core: bool,
    /// The exit codes that `verify --wgsl hand` may give on the port in `hand/`.
    hand: Vec<i32>,
    /// Text that the manifest has.
    drafts: String,
    /// Text that the manifest lacks.
    never_drafts: Option<String>,
    /// `add --wgsl hand` runs before that port is verified, and nothing is edited after it.
    draft_hand: bool,
    /// The first line of the port in `hand/` that the verdict names.
    line: Option<u64>,
    /// Edits of the port in `hand/`, one upon another. After each it must fail.
    spoil: Vec<(String, String)>,
    /// Edits of the GLSL. The WGSL generated from each must fail against the unedited upstream.
    wrong: Vec<(String, String)>,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            check: vec![0],
            says: String::new(),
            runs: 1,
            core: false,
            hand: vec![1],
            drafts: String::new(),
            never_drafts: None,
            draft_hand: false,
            line: None,
            spoil: Vec::new(),
            wrong: Vec::new(),
        }
    }
}

fn main() -> ExitCode {
    let name = |path: &Path| path.file_name().unwrap().to_string_lossy().into_owned();
    let mut trials = vec![
        trial("dawn::bundled".to_owned(), bundled_ports_fit_dawn),
        trial("plan::bundled".to_owned(), plan::bundled_ports_agree),
        trial("plan::defaults".to_owned(), plan::defaults_reach_the_runner),
    ];
    for group in entries(Path::new(CASES)).filter(|path| path.is_dir()) {
        let cases: Vec<_> = entries(&group).filter(|path| path.is_dir()).collect();
        for case in cases.clone() {
            trials.push(trial(
                format!("{}::{}", name(&group), name(&case)),
                move || holds(&case),
            ));
        }
        let planned = cases.clone();
        trials.push(trial(format!("plan::{}", name(&group)), move || {
            plan::cases_agree(&planned)
        }));
        trials.push(trial(format!("dawn::{}", name(&group)), move || {
            cases_fit_dawn(&cases)
        }));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trial(title: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(title, move || {
        test();
        Ok(())
    })
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    paths.into_iter()
}

/// A copy of the case, its rules, and the run that generated its port.
fn generate(case: &Path) -> (Sandbox, Rules, Run) {
    let project = Sandbox::new();
    project.copy_in(case.to_str().unwrap(), ".");
    let rules = toml::from_str(&project.read("case.toml")).unwrap();
    let run = match project.path("src").exists() {
        true => project.run("add src --name p"),
        false => project.run("regen"),
    };
    (project, rules, run)
}

fn bundled_ports_fit_dawn() {
    let project = Project::at(env!("CARGO_MANIFEST_DIR"));
    let request =
        |name: &String| dawn::request(name, &Port::load(&project, name).unwrap()).unwrap();
    let mut requests: Vec<_> = project.all_ports().unwrap().iter().map(request).collect();
    let mut wrong = request(&"temporal".to_owned());
    wrong["name"] = "with a binding left out".into();
    wrong["passes"][0]["bindings"]
        .as_array_mut()
        .unwrap()
        .remove(0);
    requests.push(wrong);
    let rejections = dawn::rejections(&requests);
    assert!(
        rejections.len() == 1 && rejections[0].starts_with("with a binding left out"),
        "{rejections:#?}"
    );
}

/// Leaves out the cases that `check` must refuse.
fn cases_fit_dawn(cases: &[PathBuf]) {
    let request = |case: &PathBuf| {
        let (project, rules, _) = generate(case);
        let name = case.file_name()?.to_str()?;
        let port = || Port::load(&Project::at(project.path("")), "p").unwrap();
        rules
            .check
            .contains(&0)
            .then(|| dawn::request(name, &port()))?
    };
    let rejections = dawn::rejections(&cases.iter().filter_map(request).collect::<Vec<_>>());
    assert!(rejections.is_empty(), "{rejections:#?}");
}

fn holds(case: &Path) {
    let (project, rules, mut last) = generate(case);
    for _ in 0..rules.runs {
        if last.code == Some(0) {
            let check = project.run("check");
            last = Run {
                code: check.code,
                stdout: last.stdout + &check.stdout,
                stderr: last.stderr + &check.stderr,
            };
        }
    }
    exits_with_one_of(last, &rules.check, "the generated port").says(&rules.says);

    if rules.core {
        let manifest = Manifest::parse("port.toml", project.read("shaders/p/port.toml")).unwrap();
        let features = &manifest.target.features;
        assert!(features.is_empty(), "it needs {features:?}");
    }
    if !rules.drafts.is_empty() || rules.never_drafts.is_some() {
        let manifest = project.read("shaders/p/port.toml");
        let is_barred = |text: &String| manifest.contains(text);
        assert!(
            manifest.contains(&rules.drafts) && !rules.never_drafts.as_ref().is_some_and(is_barred),
            "the draft is wrong:\n{manifest}"
        );
    }
    if project.path("hand").exists() {
        hand_port_holds(&project, &rules);
    }
    if !rules.wrong.is_empty() {
        let run = project.run("verify --wgsl shaders/p");
        exits_with_one_of(run, &[0], "the right port, judged as written by hand");
    }
    for (before, after) in &rules.wrong {
        fails_with_edit(&project, before, after);
    }
}

fn hand_port_holds(project: &Sandbox, rules: &Rules) {
    if rules.draft_hand {
        // It declines where the case has a table of its own, and `verify` shows any other failure.
        project.run("add --name p --wgsl hand");
    }
    let run = project.run("verify --wgsl hand --json");
    let run = exits_with_one_of(run, &rules.hand, "the port in hand/");
    if rules.line.is_some() {
        let verdict: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
        let mut checks = verdict["ports"][0]["checks"].as_array().unwrap().iter();
        let named = checks.find_map(|check| check["divergence"]["port"]["line"].as_u64());
        assert_eq!(named, rules.line, "the first line that the verdict names");
    }
    for (before, after) in &rules.spoil {
        edit_in(project, "hand", before, after);
        let what = format!("the port in hand/ with `{after}` for `{before}`");
        exits_with_one_of(project.run("verify --wgsl hand"), &[1], &what);
    }
}

/// Edits the first file of `folder` that holds `before`.
fn edit_in(project: &Sandbox, folder: &str, before: &str, after: &str) {
    let source = entries(&project.path(folder))
        .find(|path| fs::read_to_string(path).is_ok_and(|text| text.contains(before)))
        .unwrap_or_else(|| panic!("{folder} has no `{before}`"));
    project.edit(source.to_str().unwrap(), before, after);
}

fn fails_with_edit(project: &Sandbox, before: &str, after: &str) {
    let edited = Sandbox::new();
    edited.copy_in(project.path("").to_str().unwrap(), ".");
    edit_in(&edited, "upstream/p", before, after);
    edited.run("regen --force").exits(0);
    let mut verify = project.command();
    verify
        .args(["verify", "--wgsl"])
        .arg(edited.path("shaders/p"));
    let what = format!("the port with `{after}` for `{before}`");
    exits_with_one_of(verify.output().unwrap().into(), &[1], &what);
}

#[track_caller]
fn exits_with_one_of(run: Run, codes: &[i32], what: &str) -> Run {
    assert!(
        run.code.is_some_and(|code| codes.contains(&code)),
        "{what} exits with {:?}, not one of {codes:?}:\n{}\n{}",
        run.code,
        run.stdout,
        run.stderr
    );
    run
}
