//! Nothing lost, nothing escapes.
#![cfg(unix)]

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use crate::sandbox::{Run, SHADER, Sandbox};

const SECRET: &str = "const float SECRET = 0.8125;\n";

fn including(name: &str) -> String {
    SHADER
        .replace("void main", &format!("#include \"{name}\"\nvoid main"))
        .replace("0.5", "SECRET")
}

#[test]
fn add_copies_nothing_from_outside_the_source() {
    for as_commit in [false, true] {
        let sandbox = Sandbox::new();
        sandbox.write("../outside/secret.glsl", SECRET);
        let secret = sandbox.path("../outside/secret.glsl");
        sandbox.write("../climbs/a.frag", including("../outside/secret.glsl"));
        sandbox.write("../absolute/a.frag", including(secret.to_str().unwrap()));
        sandbox.write("../linked-file/a.frag", including("secret.glsl"));
        symlink(&secret, sandbox.path("../linked-file/secret.glsl")).unwrap();
        sandbox.write("../linked-folder/a.frag", including("lib/secret.glsl"));
        symlink("../outside", sandbox.path("../linked-folder/lib")).unwrap();
        sandbox.write("../linked-licence/a.frag", SHADER);
        symlink(
            "../outside/secret.glsl",
            sandbox.path("../linked-licence/LICENSE"),
        )
        .unwrap();

        for source in [
            "../climbs",
            "../absolute",
            "../linked-file",
            "../linked-folder",
            "../linked-licence",
        ] {
            let revision = if as_commit {
                format!(" --rev {}", sandbox.commit(source))
            } else {
                String::new()
            };
            let run = sandbox.run(&format!("add {source}{revision}")).exits(2);
            assert!(!run.stderr.contains("0.8125"), "{}", run.stderr);
        }
        sandbox
            .run("add ../climbs --path ../outside")
            .exits(2)
            .says("not inside the source");
        assert!(sandbox.files().is_empty());
    }
}

#[test]
fn a_link_within_the_source_is_copied_as_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("../source/a.frag", including("alias.glsl"));
    sandbox.write("../source/real.txt", SECRET);
    symlink("real.txt", sandbox.path("../source/alias.glsl")).unwrap();
    let commit = sandbox.commit("../source");
    for (name, flags) in [
        ("folder", String::new()),
        ("commit", format!(" --rev {commit}")),
    ] {
        sandbox
            .run(&format!("add ../source --name {name}{flags}"))
            .exits(0);
        assert!(
            !sandbox
                .path(&format!("upstream/{name}/alias.glsl"))
                .is_symlink()
        );
        assert_eq!(sandbox.read(&format!("upstream/{name}/alias.glsl")), SECRET);
    }
}

#[test]
fn regen_reads_nothing_from_outside_the_upstream() {
    let sandbox = Sandbox::with_dim();
    let manifest = sandbox.read("shaders/dim/port.toml");
    symlink("../../dim", sandbox.path("upstream/elsewhere")).unwrap();
    symlink(
        "../../../dim/dim.frag",
        sandbox.path("upstream/dim/linked.frag"),
    )
    .unwrap();
    sandbox.write("secret.glsl", SECRET);
    sandbox.write("upstream/dim/climbs.frag", including("../../secret.glsl"));
    let escapes = [
        ("\"upstream/dim\"", "\"../dim\""),
        ("\"upstream/dim\"", "\"upstream/elsewhere\""),
        ("\"dim.frag\"", "\"../../../dim/dim.frag\""),
        ("\"dim.frag\"", "\"linked.frag\""),
        ("\"dim.frag\"", "\"climbs.frag\""),
    ];
    for (old, new) in escapes {
        sandbox.write("shaders/dim/port.toml", manifest.replace(old, new));
        sandbox.run("regen").exits(2);
    }
}

#[test]
fn nothing_is_written_outside_the_project() {
    let sandbox = Sandbox::with_dim();
    sandbox.write("../outside/precious", "precious");
    sandbox.run("add ../dim --name ../../outside/port").exits(2);

    symlink("../../outside", sandbox.path("upstream/linked")).unwrap();
    sandbox
        .run("add ../dim --name linked")
        .exits(2)
        .says("outside the project");

    fs::remove_file(sandbox.path("shaders/dim/dim.wgsl")).unwrap();
    symlink(
        "../../../outside/precious",
        sandbox.path("shaders/dim/dim.wgsl"),
    )
    .unwrap();
    sandbox
        .run("regen --force")
        .exits(2)
        .says("outside the project");
    fs::remove_file(sandbox.path("shaders/dim/dim.wgsl")).unwrap();

    // A lock names files to delete, and anybody can write a lock.
    sandbox.edit(
        "shaders/dim/port.lock",
        "[generated]",
        "[generated]\n\"../../../outside/precious\" = \"0\"",
    );
    sandbox.run("regen --force").exits(0);
    sandbox.edit(
        "shaders/dim/port.lock",
        "[upstream]",
        "[upstream]\n\"../../../outside/precious\" = \"0\"",
    );
    sandbox.run("update dim --force").exits(2);

    fs::remove_file(sandbox.path("NOTICE")).unwrap();
    symlink("../outside/precious", sandbox.path("NOTICE")).unwrap();
    sandbox
        .run("add ../dim --name second")
        .exits(2)
        .says("outside the project");

    sandbox.edit(
        "shaders/dim/port.toml",
        "name = \"dim\"",
        "name = \"../../../outside/pass\"",
    );
    sandbox.run("regen --force").exits(2);

    assert_eq!(fs::read_dir(sandbox.path("../outside")).unwrap().count(), 1);
    assert_eq!(sandbox.read("../outside/precious"), "precious");
}

#[test]
fn a_revision_is_never_an_option_to_git() {
    let sandbox = Sandbox::new();
    sandbox.write("../repo/a.frag", SHADER);
    sandbox.commit("../repo");
    sandbox
        .run("add ../repo --rev=--all")
        .exits(2)
        .says("no revision `--all`");
}

/// With files limited to 1 KiB, a write either fails as on a full disk or kills the process.
#[test]
fn a_full_disk_or_a_kill_leaves_the_old_files() {
    for (signal, code) in [("trap '' XFSZ", Some(2)), ("ulimit -c 0", None)] {
        let sandbox = Sandbox::with_example("temporal");
        sandbox.edit("shaders/temporal/port.toml", "2.0 * $v", "$v * 2.0");
        let before = sandbox.files();
        let mut limited = Command::new("sh");
        limited.current_dir(sandbox.path("")).args([
            "-c",
            &format!("{signal}; ulimit -f 2; exec \"$0\" regen"),
            env!("CARGO_BIN_EXE_shaderport"),
        ]);
        assert_eq!(limited.output().unwrap().status.code(), code);
        let after = sandbox.files();
        assert!(before.iter().all(|(name, bytes)| after[name] == *bytes));

        sandbox.run("regen").exits(0);
        assert!(
            sandbox.files().keys().eq(before.keys()),
            "a temporary file is left"
        );
    }
}

#[test]
fn what_a_killed_run_leaves_anywhere_is_removed_by_the_next() {
    let sandbox = Sandbox::with_dim();
    let long = format!("{SHADER}// {}\n", "x".repeat(4096));
    sandbox.write("../dim/deep/long.glsl", &long);
    sandbox.write("../long.frag", &long);
    sandbox.write(".shaderport-ignore", "mine");
    sandbox.write("NOTICE", sandbox.read("NOTICE") + &"Mine.\n".repeat(4096));
    let leftovers = || {
        let names = sandbox.files().into_keys();
        names.filter(|name| name.contains(".shaderport-")).count() - 1
    };
    let translate = "translate ../long.frag -o out/long.wgsl";
    for (blocks, killed, next) in [
        (20, "add ../long.frag", "regen dim"),
        (20, "update dim", "add ../dim --name other"),
        (2, translate, translate),
    ] {
        let mut limited = Command::new("sh");
        limited.current_dir(sandbox.path("")).args([
            "-c",
            &format!("ulimit -c 0; ulimit -f {blocks}; exec \"$0\" {killed}"),
            env!("CARGO_BIN_EXE_shaderport"),
        ]);
        // Only a change of its section makes `update` write NOTICE.
        sandbox.write("../dim/LICENSE", killed);
        assert_eq!(limited.output().unwrap().status.code(), None, "{killed}");
        assert!(leftovers() > 0, "{killed}");
        sandbox.run(next).exits(0);
        assert_eq!(leftovers(), 0, "{killed}");
    }
    assert_eq!(sandbox.read(".shaderport-ignore"), "mine");
}

#[test]
fn runs_at_once_lose_nothing_of_each_other() {
    let sandbox = Sandbox::with_dim();
    let start = |index| {
        sandbox
            .command()
            .args(["add", "../dim", "--name", &format!("port{index}")])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for child in (0..8).map(start).collect::<Vec<_>>() {
        Run::from(child.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(
        sandbox.read("NOTICE").matches("shaderport: begin").count(),
        9
    );
    sandbox.run("regen --check").exits(0);
}

#[test]
fn output_is_the_same_in_any_folder() {
    let project = || {
        let sandbox = Sandbox::with_example("temporal");
        sandbox.copy_in("tests/cli/upstreams/bloom", "../bloom");
        sandbox.run("add ../bloom").exits(0);
        sandbox.files()
    };
    assert_eq!(project(), project());
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    let sandbox = Sandbox::with_example("temporal");
    let into_closed_pipe = |arguments: &str| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Run::from(
            sandbox
                .command()
                .args(arguments.split(' '))
                .stdout(writer)
                .output()
                .unwrap(),
        )
    };
    sandbox.write(
        "empty.comp",
        "#version 450\nlayout(local_size_x = 1) in; void main() {}",
    );
    for arguments in [
        "diff",
        "translate empty.comp",
        "inspect temporal --json",
        "completions bash",
        "--help",
    ] {
        assert_eq!(
            into_closed_pipe(arguments).exits(0).stderr,
            "",
            "{arguments}"
        );
    }
    fs::remove_file(sandbox.path("shaders/temporal/resolve.wgsl")).unwrap();
    into_closed_pipe("regen --check").exits(1);
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_is_lost_or_input_that_never_ends_is_an_error() {
    let sandbox = Sandbox::with_dim();
    let full = sandbox
        .command()
        .args(["translate", "../dim/dim.frag"])
        .stdout(File::create("/dev/full").unwrap())
        .output();
    Run::from(full.unwrap())
        .exits(2)
        .says("cannot write the output");
    sandbox
        .run("translate /dev/zero --stage fragment")
        .exits(2)
        .says("size limit");
}
