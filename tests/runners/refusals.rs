//! What `regen` says of a port that a runner cannot run.

use crate::sandbox::Sandbox;

#[test]
fn a_copy_is_left_out_only_if_nothing_can_see_it() {
    let copies = |edit: Option<(&str, &str)>| {
        let sandbox = Sandbox::new();
        sandbox.copy_in("tests/runners/project", ".");
        if let Some((old, new)) = edit {
            sandbox.edit("shaders/awkward/port.toml", old, new);
        }
        sandbox.run("regen awkward").exits(0);
        let runner = sandbox.read("shaders/awkward/runner.rs");
        let images = |copier: &str| {
            let arguments = runner.split(&format!("passes.{copier}.run(")).nth(1);
            let arguments = arguments.and_then(|rest| rest.split(';').next());
            arguments.map_or(0, |own| own.matches("Bound::Texture").count())
        };
        ["give_load", "give_store", "take_load", "take_store"].map(images)
    };
    // Images that stay in their buffers are never loaded.
    assert_eq!(copies(None), [0, 0, 0, 2]);
    let scratch = "texture.scratch = { ";
    let between = "name = \"look\"\nfragment = \"halve.frag\"\nread.Above = \"scratch\"\nwrite.Color = \"class\"\n\n[[pass]]\nname = \"take\"";
    for (old, new, expected) in [
        (
            "\"handed\", \"class",
            "\"handed\", \"scratch\", \"class",
            [0, 0, 0, 3],
        ),
        (scratch, "texture.scratch = { keep = true, ", [0, 0, 0, 2]),
        (scratch, "texture.scratch = { optional = true, ", [3; 4]),
        ("name = \"take\"", between, [0, 1, 0, 2]),
    ] {
        assert_eq!(copies(Some((old, new))), expected, "{new}");
    }
}

#[test]
fn what_a_runner_cannot_do_is_an_error_and_nothing_is_written() {
    for (old, new, cause) in [
        ("\"rust\"", "\"c\"", "there is no runner in `c`"),
        (
            "runner = ",
            "runner-textures = [\"gide\"]\nrunner = ",
            "there is no texture `gide`",
        ),
        (
            "size = \"render\"\nformat",
            "size = \"render + jitter\"\nformat",
            "cannot use `jitter`",
        ),
        (
            "\"1.0 - reset\"",
            "\"vec3(reset)\"",
            "`keepHistory` has 1 components, but its value has 3",
        ),
        (
            "\"1.0 - reset\"",
            &format!("\"{}near{}\"", "fract(".repeat(30), ")".repeat(30)),
            "too long",
        ),
    ] {
        let sandbox = Sandbox::with_example("temporal");
        let before = sandbox.read("shaders/temporal/runner.rs");
        sandbox.edit("shaders/temporal/port.toml", old, new);
        sandbox.run("regen").exits(2).says(cause).says("port.toml:");
        assert_eq!(sandbox.read("shaders/temporal/runner.rs"), before);
    }
}

#[test]
fn a_texture_that_is_read_must_be_wired() {
    let sandbox = Sandbox::new();
    sandbox.copy_in("tests/runners/project", ".");
    sandbox.edit("upstream/cases/tint.frag", "0.5", "texture(spare, uv)");
    let refused = sandbox.run("regen unused-sampler").exits(2);
    refused.says("nothing is wired to `spare`");
}
