//! `check --watch`. Each step waits for the command's own word that it is watching, never for a time.

use std::fs;
use std::io::{BufRead, BufReader, PipeReader};
use std::process::Child;

use crate::sandbox::{SHADER, Sandbox};

struct Watching {
    process: Child,
    output: BufReader<PipeReader>,
}

impl Watching {
    fn start(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let (output, input) = std::io::pipe().unwrap();
        let mut command = sandbox.command();
        command.args(["check", "--watch", "--no-gpu"]).args(flags);
        command.stdout(input.try_clone().unwrap()).stderr(input);
        Self {
            process: command.spawn().unwrap(),
            output: BufReader::new(output),
        }
    }

    /// What it prints until it watches again.
    fn round(&mut self) -> String {
        let mut text = String::new();
        while !text.contains("watching for changes") {
            assert_ne!(self.output.read_line(&mut text).unwrap(), 0, "{text}");
        }
        text
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// As many editors do it.
fn save_by_rename(sandbox: &Sandbox, path: &str, text: &str) {
    let temporary = format!("{path}~");
    sandbox.write(&temporary, text);
    fs::rename(sandbox.path(&temporary), sandbox.path(path)).unwrap();
}

#[test]
fn a_save_runs_only_the_port_that_reads_the_file() {
    let sandbox = Sandbox::with_dim();
    sandbox.run("add ../dim --name other").exits(0);
    let mut watching = Watching::start(&sandbox, &[]);
    let first = watching.round();
    assert!(first.contains("dim: up to date") && first.contains("other: up to date"));

    // None of these changes what `other` reads.
    sandbox.write("shaders/other/.port.toml.swp", "an editor's own");
    sandbox.write("upstream/other/notes.txt", "no shader");
    save_by_rename(&sandbox, "upstream/other/dim.frag", SHADER);
    let edited = SHADER.replace("0.5", "0.25");
    for (text, outcome) in [(&*edited, "dim: FAILED"), (SHADER, "dim: up to date")] {
        save_by_rename(&sandbox, "upstream/dim/dim.frag", text);
        let round = watching.round();
        assert!(
            round.contains(outcome) && !round.contains("other:"),
            "{round}"
        );
        assert!(round.contains("changed: dim\n"), "{round}");
    }
}

#[test]
fn an_upstream_folder_that_goes_and_comes_back_is_seen() {
    let sandbox = Sandbox::with_dim();
    let mut watching = Watching::start(&sandbox, &[]);
    watching.round();
    let (here, away) = (sandbox.path("upstream/dim"), sandbox.path("../away"));
    fs::rename(&here, &away).unwrap();
    assert!(watching.round().contains("there is no folder"));
    fs::rename(&away, &here).unwrap();
    assert!(watching.round().contains("dim: up to date"));
}

#[test]
fn a_broken_manifest_does_not_end_the_watch_and_regen_follows_the_mended_one() {
    let sandbox = Sandbox::with_dim();
    let mut watching = Watching::start(&sandbox, &["--regen"]);
    watching.round();
    let manifest = sandbox.read("shaders/dim/port.toml");
    save_by_rename(&sandbox, "shaders/dim/port.toml", "[[pass");
    assert!(watching.round().contains("port.toml:1:"));

    let renamed = manifest.replace("name = \"dim\"", "name = \"half\"");
    save_by_rename(&sandbox, "shaders/dim/port.toml", &renamed);
    let round = watching.round();
    assert!(round.contains("dim: up to date"), "{round}");
    assert!(sandbox.path("shaders/dim/half.wgsl").exists(), "{round}");
}
