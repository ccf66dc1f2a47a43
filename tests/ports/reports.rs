use crate::port::gpu;
use crate::sandbox::Sandbox;

fn with_wrong_constant() -> Sandbox {
    let sandbox = Sandbox::with_dim();
    sandbox.edit("shaders/dim/dim.wgsl", "0.5", "0.6");
    sandbox
}

#[test]
fn the_report_of_a_failure_holds_its_pictures_and_loads_nothing_else() {
    let _gpu = gpu();
    let sandbox = with_wrong_constant();
    sandbox.run("verify --report out").exits(1);
    let page = sandbox.read("out/index.html");
    assert!(page.contains("first: frame 0, texel (0, 0)") && page.contains("half as bright"));
    let sources: Vec<_> = page.split(" src=\"").skip(1).collect();
    assert!(
        sources.len() >= 3
            && sources
                .iter()
                .all(|source| source.starts_with("data:image/png"))
    );
    assert!(!page.contains("<link") && !page.contains("http"));
    assert!(sandbox.read("out/junit.xml").contains("<failure"));

    sandbox.run("regen --force").exits(0);
    sandbox.run("check --report out").exits(0);
    assert!(!sandbox.read("out/junit.xml").contains("<failure"));
    assert!(sandbox.read("out/index.html").contains("data-link=\"0-6\""));
}

#[test]
fn a_baseline_shows_what_moved_and_reopens_what_is_judged_differently() {
    let _gpu = gpu();
    let baseline = Sandbox::with_dim().run("verify --json").exits(0).stdout;
    let compare = |sandbox: Sandbox, flags: &str| {
        sandbox.write("before.json", &baseline);
        sandbox.run(&format!("verify --baseline before.json{flags}"))
    };
    compare(Sandbox::with_dim(), "")
        .exits(0)
        .says("nothing has moved");
    compare(with_wrong_constant(), "")
        .exits(1)
        .says("was passed, now FAILED")
        .says("outliers 0 -> ");
    let json = compare(Sandbox::with_dim(), " --seed 5 --json")
        .exits(0)
        .json();
    let changes = json["baseline"]["dim"].as_array().unwrap();
    assert!(
        changes.len() > 1
            && changes[1..]
                .iter()
                .all(|change| change["change"] == "reopened"),
        "{changes:?}"
    );
}

/// What users stored must open in every later release.
#[test]
fn a_verdict_of_format_1_opens_whole() {
    let stored: serde_json::Value =
        serde_json::from_str(include_str!("verdict-format-1.json")).unwrap();
    let verdict: shaderport_oracle::Verdict =
        serde_json::from_value(stored["ports"][0].clone()).unwrap();
    let mut again = serde_json::to_value(&verdict).unwrap();
    again["outcome"] = serde_json::json!(verdict.outcome());
    for (key, value) in stored["ports"][0].as_object().unwrap() {
        assert_eq!(&again[key], value, "{key}");
    }
}
