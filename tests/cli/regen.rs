use std::fs;

use crate::sandbox::{Run, Sandbox, utf16};

const MANIFEST: &str = "shaders/temporal/port.toml";
const WGSL: &str = "shaders/temporal/prepare.wgsl";

#[test]
fn this_repository_is_up_to_date() {
    let sandbox = Sandbox::new();
    sandbox.copy_in("shaders", "shaders");
    sandbox.copy_in("upstream", "upstream");
    sandbox
        .run("regen --check")
        .exits(0)
        .says("temporal: up to date");
}

#[test]
fn check_fails_on_a_stale_file_and_writes_nothing() {
    let sandbox = Sandbox::with_example("temporal");
    sandbox.edit(MANIFEST, "2.0 * $v", "$v * 2.0");
    let before = sandbox.files();
    sandbox
        .run("regen --check")
        .exits(1)
        .says("prepare.wgsl is stale")
        .says("rewrites.diff is stale");
    assert_eq!(sandbox.files(), before);
    sandbox.run("regen").exits(0).says("wrote");
    sandbox.run("regen --check").exits(0);
    fs::remove_file(sandbox.path(WGSL)).unwrap();
    sandbox
        .run("regen --check")
        .exits(1)
        .says("prepare.wgsl is missing");
}

#[test]
fn an_edit_by_hand_is_overwritten_only_by_force() {
    let sandbox = Sandbox::with_example("temporal");
    let generated = sandbox.files();
    sandbox.edit(WGSL, "fn main", "// mine\nfn main");
    let edited = sandbox.files();
    sandbox
        .run("regen")
        .exits(1)
        .says("edited by hand")
        .says("[[rewrite]]");
    assert_eq!(sandbox.files(), edited);
    sandbox.run("regen --force").exits(0);
    assert_eq!(sandbox.files(), generated);
}

#[test]
fn orphans_fail_the_check_and_only_generated_ones_are_removed() {
    let sandbox = Sandbox::with_dim();
    sandbox.edit(
        "shaders/dim/port.toml",
        "name = \"dim\"",
        "name = \"darken\"",
    );
    sandbox.write("shaders/dim/mine.wgsl", "// mine");
    sandbox
        .run("regen --check")
        .exits(1)
        .says("dim.wgsl is orphaned")
        .says("mine.wgsl is orphaned");
    sandbox.run("regen").exits(0);
    assert!(!sandbox.path("shaders/dim/dim.wgsl").exists());
    assert_eq!(sandbox.read("shaders/dim/mine.wgsl"), "// mine");
    sandbox.run("regen --check").exits(1);
}

#[test]
fn an_edited_upstream_is_reported_until_it_is_restored() {
    let sandbox = Sandbox::with_dim();
    sandbox.edit("upstream/dim/dim.frag", "0.5", "0.75");
    sandbox
        .run("regen")
        .exits(0)
        .says("dim.frag was edited")
        .says("[[rewrite]]");
    sandbox
        .run("regen --check")
        .exits(1)
        .says("dim.frag was edited");
    sandbox.edit("upstream/dim/dim.frag", "0.75", "0.5");
    sandbox.run("regen").exits(0);
    sandbox.run("regen --check").exits(0);
}

#[test]
fn a_wrong_site_count_stops_everything_and_shows_the_sites() {
    let sandbox = Sandbox::with_example("temporal");
    sandbox.edit(MANIFEST, "sites = 2", "sites = 3");
    let before = sandbox.files();
    sandbox
        .run("regen")
        .exits(2)
        .says("matches 2 sites, but declares 3")
        .says("textureGather(SceneDepth");
    assert_eq!(sandbox.files(), before);
}

#[test]
fn a_checkout_that_converts_every_file_is_still_up_to_date() {
    let sandbox = Sandbox::with_example("temporal");
    let clean = sandbox.files();
    let conversions: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{FEFF}{text}").into(),
        utf16,
    ];
    for convert in conversions {
        clean
            .iter()
            .for_each(|(name, bytes)| sandbox.write(name, convert(str::from_utf8(bytes).unwrap())));
        sandbox.run("regen --check").exits(0);
    }
}

#[test]
fn backslashes_spaces_and_accents_in_a_manifest_name_the_same_files() {
    let sandbox = Sandbox::with_dim();
    let wgsl = sandbox.read("shaders/dim/dim.wgsl");
    sandbox.write(
        "mes effets/été/dim.frag",
        sandbox.read("upstream/dim/dim.frag"),
    );
    fs::remove_file(sandbox.path("shaders/dim/port.lock")).unwrap();
    fs::remove_file(sandbox.path("shaders/dim/dim.wgsl")).unwrap();
    sandbox.edit(
        "shaders/dim/port.toml",
        "\"upstream/dim\"",
        r"'.\mes effets'",
    );
    sandbox.edit("shaders/dim/port.toml", "\"dim.frag\"", r"'été\dim.frag'");
    sandbox.run("regen").exits(0);
    assert_eq!(sandbox.read("shaders/dim/dim.wgsl"), wgsl);
}

#[test]
fn the_project_is_found_from_any_folder_in_it() {
    let sandbox = Sandbox::with_example("temporal");
    let mut inside = sandbox.command();
    inside.current_dir(sandbox.path("upstream/temporal")).args([
        "regen",
        "--check",
        "../../shaders/temporal/",
    ]);
    Run::from(inside.output().unwrap())
        .exits(0)
        .says("temporal: up to date");
    sandbox
        .run("regen temporel")
        .exits(2)
        .says("the ports are: temporal");
    Sandbox::new().run("regen").exits(2).says("shaderport add");
}

#[test]
fn diff_shows_one_rewrite_at_a_time_and_colours_only_when_asked() {
    let sandbox = Sandbox::with_example("temporal");
    let plain = sandbox.run("diff").exits(0).stdout;
    assert!(plain.ends_with(&sandbox.read("shaders/temporal/rewrites.diff")));
    let sections: Vec<&str> = plain.split("\n# rewrite: ").skip(1).collect();
    assert!(sections[0].starts_with("reversed-depth (2 sites)\n# The host's near plane is at 1."));
    let changed = |section: &str, text: &str| {
        section
            .lines()
            .any(|line| line.starts_with('+') && line.contains(text))
    };
    assert!(
        changed(sections[0], "1.0 - textureGather") && !changed(sections[1], "1.0 - textureGather")
    );
    let coloured = Run::from(
        sandbox
            .command()
            .arg("diff")
            .env("CLICOLOR_FORCE", "1")
            .env_remove("NO_COLOR")
            .output()
            .unwrap(),
    );
    assert!(coloured.stdout.contains("\x1b[7m") && !plain.contains('\x1b'));
}

#[test]
fn a_uniform_key_that_names_nothing_gets_a_warning() {
    let sandbox = Sandbox::new();
    let glsl = "#version 450\nstruct Spot { vec4 color, target; };\nuniform Lights { Spot spots[2]; float gain; };
        out vec4 Color;\nvoid main() { Color = gain * spots[1].color + spots[0].target; }";
    sandbox.write("glsl/a.frag", glsl);
    sandbox.write(
        "shaders/a/port.toml",
        "format = 1\nupstream.dir = 'glsl'\n[[pass]]\nname = 'a'\nfragment = 'a.frag'\nuniforms.gian = 1\n[uniforms]
        spots = 1\n'Lights.gain' = 2\n'spots[1].color' = 3\n'spots[0].target' = 4\n'spots[0].colour' = 5",
    );
    let run = sandbox.run("regen").exits(0);
    assert_eq!(
        run.stderr.lines().collect::<Vec<_>>(),
        [
            "warning: shaders/a/port.toml:12: no pass has a uniform `spots[0].colour`, so its value is not used",
            "warning: shaders/a/port.toml:6: pass `a` has no uniform `gian`, so its value is not used",
        ]
    );
}
