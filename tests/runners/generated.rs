//! Generates the runners under test, and hands them to the compilers and linters of their languages.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::recording::{generated_project, gpu};
use crate::sandbox::{Run, Sandbox};

/// One project with the bundled ports and those of `project/`, each with its runners.
pub fn project() -> &'static Path {
    static PROJECT: OnceLock<PathBuf> = OnceLock::new();
    PROJECT.get_or_init(|| {
        let sandbox = Sandbox::new();
        sandbox.copy_in("tests/runners/project", ".");
        sandbox.copy_in("shaders", "shaders");
        sandbox.copy_in("upstream", "upstream");
        for port in ["glow", "lamps", "locks", "mesh", "pyramid", "sprite"] {
            sandbox.edit(&format!("shaders/{port}/port.toml"), "# runner", "runner");
        }
        sandbox.run("regen").exits(0);
        let project = generated_project();
        if project.exists() {
            fs::remove_dir_all(&project).unwrap();
        }
        for (name, bytes) in sandbox.files() {
            let path = project.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        project
    })
}

/// Every generated file of this name.
fn files(name: &str) -> Vec<PathBuf> {
    let ports = fs::read_dir(project().join("shaders")).unwrap();
    let files = ports.map(|port| port.unwrap().path().join(name));
    files.filter(|file| file.exists()).collect()
}

/// Runs `command`, and gives what it printed. Cargo starts a test in the repository's root.
#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("{command:?}: {error}"));
    Run::from(output).exits(0).stdout
}

/// Runs a script of this folder, and gives the JSON that it prints.
#[track_caller]
pub fn node(script: &str, arguments: &[&OsStr]) -> serde_json::Value {
    let script = format!("tests/runners/{script}");
    let printed = succeeds(
        Command::new("node")
            .args(["--import", "tsx", &script])
            .args(arguments),
    );
    serde_json::from_str(printed.lines().last().unwrap()).unwrap()
}

/// The same target folder and features as `scripts/test` has, so only the test itself is compiled.
#[test]
fn the_rust_runners_compile_and_pass_their_tests() {
    let (target, _gpu) = (project().ancestors().nth(2).unwrap(), gpu());
    let printed = succeeds(
        Command::new(env!("CARGO"))
            .args("test --workspace --locked --test wgpu-runners --target-dir".split(' '))
            .arg(target),
    );
    println!("{printed}");
}

#[test]
fn the_typescript_runners_pass_tsc_and_oxlint() {
    let (root, runners) = (Path::new(env!("CARGO_MANIFEST_DIR")), files("runner.ts"));
    let config = serde_json::json!({
        "extends": root.join("tsconfig.json"),
        "compilerOptions": { "types": [root.join("node_modules/@webgpu/types")] },
        "include": runners,
    });
    fs::write(project().join("tsconfig.json"), config.to_string()).unwrap();
    let npx = |arguments: &str| {
        let mut command = Command::new("npx");
        command.args(["--no", "--"]).args(arguments.split(' '));
        command
    };
    succeeds(npx("tsc -p").arg(project()));
    succeeds(npx("oxlint --deny-warnings --no-ignore").args(&runners));
}
