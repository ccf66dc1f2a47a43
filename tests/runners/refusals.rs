//! What `regen` says of a port that a runner cannot run.

use crate::recording::awkward_project;
use crate::sandbox::Sandbox;

#[test]
fn the_runners_under_test_are_up_to_date() {
    let sandbox = Sandbox::new();
    sandbox.copy_in(awkward_project().to_str().unwrap(), ".");
    sandbox.run("regen --check").exits(0);
}

#[test]
fn what_a_runner_cannot_do_is_an_error_and_nothing_is_written() {
    for (old, new, cause) in [
        ("\"rust\"", "\"c\"", "there is no runner in `c`"),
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
