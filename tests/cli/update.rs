use crate::sandbox::{SHADER, Sandbox};

const PREPARE: &str = "../temporal/prepare.frag";

/// `temporal`, with its own manifest, as if it were somebody else's.
fn tracking_temporal() -> Sandbox {
    let sandbox = Sandbox::with_example("temporal");
    sandbox.copy_in("upstream/temporal", "../temporal");
    sandbox.run("update temporal --from ../temporal").exits(0);
    sandbox
}

#[test]
fn a_new_revision_shows_in_both_diffs_and_moves_the_pin() {
    let sandbox = Sandbox::new();
    sandbox.write("../repo/dim.frag", SHADER);
    sandbox.write("../repo/dropped.glsl", "// soon gone\n");
    let first = sandbox.commit("../repo");
    sandbox.edit("../repo/dim.frag", "0.5", "0.25");
    std::fs::remove_file(sandbox.path("../repo/dropped.glsl")).unwrap();
    let second = sandbox.commit("../repo");
    sandbox
        .run(&format!("add ../repo --name dim --rev {first}"))
        .exits(0);
    sandbox.write("NOTICE", sandbox.read("NOTICE") + "My own text.\n");

    let shown = sandbox.run(&format!("update dim --rev {second}")).exits(0);
    shown
        .says("+    color = 0.25 * texture(picture")
        .says("+++ b/dim.wgsl")
        .says("0.25 * textureSample(picture");
    assert!(!sandbox.path("upstream/dim/dropped.glsl").exists());
    let notice = sandbox.read("NOTICE");
    assert!(
        notice.contains(&second) && !notice.contains(&first) && notice.ends_with("My own text.\n")
    );
    sandbox.run("regen --check").exits(0);
    sandbox
        .run("update dim")
        .exits(0)
        .says("already up to date");
}

#[test]
fn moved_sites_and_changes_in_pruned_code_are_shown() {
    let sandbox = tracking_temporal();
    let lock = sandbox.read("shaders/temporal/port.lock");
    sandbox.edit(
        PREPARE,
        "return ndc - previous.xy / previous.w;",
        "\n    return previous.xy / previous.w - ndc;",
    );
    let shown = sandbox
        .run("update temporal")
        .exits(0)
        .says("sites moved")
        .stdout;
    let (_, pruned) = shown.split_once("inside pruned code").unwrap();
    assert!(pruned.contains("previous.w - ndc"), "{pruned}");
    let pruned_hashes = |lock: &str| lock.split_once("[pruned]").unwrap().1.to_owned();
    assert_ne!(
        pruned_hashes(&sandbox.read("shaders/temporal/port.lock")),
        pruned_hashes(&lock)
    );
}

#[test]
fn nothing_changes_until_the_rewrites_fit_again() {
    let sandbox = tracking_temporal();
    sandbox.edit(
        PREPARE,
        "viewDistance(before.y)",
        "viewDistance(texelFetch(SceneDepth, texel, 0).r)",
    );
    let before = sandbox.files();
    sandbox
        .run("update temporal")
        .exits(1)
        .says("matches 3 sites, but declares 2")
        .says("upstream/temporal/prepare.frag:");
    assert_eq!(sandbox.files(), before);
    sandbox.edit("shaders/temporal/port.toml", "sites = 2", "sites = 3");
    sandbox.run("update temporal").exits(0);
    sandbox.run("regen --check").exits(0);
}

#[test]
fn edits_are_lost_only_by_force() {
    for (file, old) in [
        ("upstream/dim/dim.frag", "void main"),
        ("shaders/dim/dim.wgsl", "fn main"),
    ] {
        let sandbox = Sandbox::with_dim();
        sandbox.edit("../dim/dim.frag", "0.5", "0.25");
        sandbox.edit(file, old, &format!("/* mine */ {old}"));
        let before = sandbox.files();
        sandbox
            .run("update dim")
            .exits(1)
            .says("edited")
            .says("[[rewrite]]");
        assert_eq!(sandbox.files(), before);
        sandbox.run("update dim --force").exits(0);
        sandbox.run("regen --check").exits(0);
    }
}
