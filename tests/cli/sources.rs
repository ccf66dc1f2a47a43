//! What `add` and `update` take from git repositories, and what they say when git refuses.
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::sandbox::{Run, SHADER, Sandbox};

const GAIN: &str = "const float GAIN = 0.375;\n";

fn including(name: &str) -> String {
    SHADER
        .replace("void main", &format!("#include \"{name}\"\nvoid main"))
        .replace("0.5", "GAIN")
}

fn git(sandbox: &Sandbox, folder: &str, arguments: &str) {
    let mut command = Command::new("git");
    command
        .current_dir(sandbox.path(folder))
        .args(["-c", "protocol.file.allow=always"]);
    Run::from(command.args(arguments.split(' ')).output().unwrap()).exits(0);
}

fn run_with(sandbox: &Sandbox, variables: &[(&str, &str)], arguments: &str) -> Run {
    let mut command = sandbox.command();
    command.envs(variables.iter().copied());
    command.args(arguments.split(' ')).output().unwrap().into()
}

fn copied(sandbox: &Sandbox, port: &str) -> Vec<String> {
    let folder = format!("upstream/{port}/");
    let names = sandbox.files().into_keys();
    (names.filter_map(|name| Some(name.strip_prefix(&folder)?.to_owned()))).collect()
}

/// A URL that is read in place, and one that git must clone.
fn urls(sandbox: &Sandbox, folder: &str) -> [String; 2] {
    ["", "localhost"].map(|host| format!("file://{host}{}", sandbox.path(folder).display()))
}

#[test]
fn a_folder_of_a_repository_gives_nothing_from_beside_it() {
    let sandbox = Sandbox::new();
    sandbox.write("../repo/public/a.frag", SHADER);
    sandbox.write("../repo/LICENSE", "Use it.\n");
    sandbox.write("../repo/private/b.frag", SHADER);
    sandbox.write("../repo/private/gain.h", GAIN);
    sandbox.write("../repo/climbs/a.frag", including("../private/gain.h"));
    sandbox.write("../repo/file-link/a.frag", including("gain.h"));
    symlink(
        "../private/gain.h",
        sandbox.path("../repo/file-link/gain.h"),
    )
    .unwrap();
    sandbox.write("../repo/folder-link/a.frag", including("lib/gain.h"));
    symlink("../private", sandbox.path("../repo/folder-link/lib")).unwrap();
    sandbox.write("../repo/licence-link/a.frag", SHADER);
    symlink(
        "../private/gain.h",
        sandbox.path("../repo/licence-link/COPYING"),
    )
    .unwrap();
    let commit = sandbox.commit("../repo");

    let [public, _] = urls(&sandbox, "../repo/public");
    sandbox.run(&format!("add {public}")).exits(0);
    assert_eq!(copied(&sandbox, "public"), ["LICENSE", "a.frag"]);
    assert!(sandbox.read("shaders/public/port.lock").contains(&commit));
    sandbox
        .run("update public")
        .exits(0)
        .says("already up to date");

    let before = sandbox.files();
    for folder in ["climbs", "file-link", "folder-link", "licence-link"] {
        let path = format!("../repo/{folder}");
        let [url, _] = urls(&sandbox, &path);
        for source in [url, format!("{path} --rev HEAD"), path] {
            sandbox.run(&format!("add {source}")).exits(2);
        }
    }
    assert_eq!(sandbox.files(), before);
}

#[test]
fn includes_go_through_linked_folders() {
    let sandbox = Sandbox::new();
    sandbox.write("../repo/effect/a.frag", including("lib/all.h"));
    sandbox.write("../repo/common/lib/all.h", "#include \"../gain.h\"\n");
    sandbox.write("../repo/common/gain.h", GAIN);
    symlink("../common/lib", sandbox.path("../repo/effect/lib")).unwrap();
    symlink("effect", sandbox.path("../repo/latest")).unwrap();
    let commit = sandbox.commit("../repo");
    let [_, url] = urls(&sandbox, "../repo");
    for (name, source) in [("a", "../repo"), ("b", "../repo --rev HEAD"), ("c", &url)] {
        sandbox
            .run(&format!("add {source} --path latest --name {name}"))
            .exits(0);
        assert!(
            sandbox
                .read(&format!("shaders/{name}/a.wgsl"))
                .contains("0.375")
        );
        assert!(
            sandbox
                .read(&format!("shaders/{name}/port.lock"))
                .contains(&commit)
        );
    }
    sandbox.run("regen --check").exits(0);
}

/// `../repo` includes from its submodule `lib`, which includes from its own submodule `core`.
fn with_submodules() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write("../core/gain.h", GAIN);
    sandbox.commit("../core");
    sandbox.write("../lib/all.h", "#include \"core/gain.h\"\n");
    sandbox.write("../lib/LICENSE", "Copyright 2003 The library's author\n");
    sandbox.write("../repo/a.frag", including("lib/all.h"));
    let mut commit = String::new();
    for (outer, inner) in [("../lib", "core"), ("../repo", "lib")] {
        sandbox.commit(outer);
        git(
            &sandbox,
            outer,
            &format!("submodule add -q ../{inner} {inner}"),
        );
        commit = sandbox.commit(outer);
    }
    git(
        &sandbox,
        "../repo",
        "submodule update -q --init --recursive",
    );
    (sandbox, commit)
}

#[test]
fn submodules_are_read_at_their_recorded_commits() {
    let (sandbox, commit) = with_submodules();
    sandbox.edit("../core/gain.h", "0.375", "0.875");
    sandbox.commit("../core");
    git(&sandbox, "", "clone -q --bare ../repo ../bare.git");
    let [in_place, cloned] = urls(&sandbox, "../repo");
    let sources = [
        "../repo",
        "../repo --rev HEAD",
        &in_place,
        &cloned,
        "../bare.git",
    ];
    for (index, source) in sources.iter().enumerate() {
        let name = format!("port{index}");
        sandbox.run(&format!("add {source} --name {name}")).exits(0);
        let expected = ["a.frag", "lib/LICENSE", "lib/all.h", "lib/core/gain.h"];
        assert_eq!(copied(&sandbox, &name), expected, "{source}");
        assert_eq!(
            sandbox.read(&format!("upstream/{name}/lib/core/gain.h")),
            GAIN
        );
        let lock = sandbox.read(&format!("shaders/{name}/port.lock"));
        assert!(lock.contains(&commit), "{source}");
    }
    assert!(sandbox.read("NOTICE").contains("The library's author"));
}

#[test]
fn a_submodule_that_cannot_be_read_is_named() {
    let (sandbox, _) = with_submodules();
    git(&sandbox, "", "clone -q ../repo ../shallow");
    let said = sandbox.run("add ../shallow").exits(2);
    said.says("the submodule `lib` is left out: it is not checked out");
    std::fs::remove_dir_all(sandbox.path("../lib")).unwrap();
    let said = sandbox.run("add ../shallow --rev HEAD").exits(2);
    said.says("the submodule `lib` is left out: git failed");
}

#[test]
fn git_s_refusal_of_another_owner_is_shown() {
    let sandbox = Sandbox::new();
    sandbox.write("../repo/a.frag", SHADER);
    sandbox.commit("../repo");
    let another_owner = [
        ("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"),
        ("GIT_CONFIG_NOSYSTEM", "1"),
        ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ];
    let [url, _] = urls(&sandbox, "../repo");
    for source in ["../repo --rev HEAD", &url] {
        let said = run_with(&sandbox, &another_owner, &format!("add {source}"));
        said.exits(2).says("safe.directory");
    }
    let said = run_with(&sandbox, &another_owner, "add ../repo").exits(0);
    said.says("no revision is pinned").says("safe.directory");
}

#[test]
fn bare_repositories_need_not_be_found_by_git() {
    let sandbox = Sandbox::new();
    sandbox.write("../repo/a.frag", SHADER);
    let commit = sandbox.commit("../repo");
    git(&sandbox, "", "clone -q --bare ../repo ../bare.git");
    let explicit = [
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "safe.bareRepository"),
        ("GIT_CONFIG_VALUE_0", "explicit"),
    ];
    let [in_place, cloned] = urls(&sandbox, "../bare.git");
    for (name, source) in [("a", "../bare.git"), ("b", &in_place), ("c", &cloned)] {
        run_with(&sandbox, &explicit, &format!("add {source} --name {name}")).exits(0);
        assert!(
            sandbox
                .read(&format!("shaders/{name}/port.lock"))
                .contains(&commit)
        );
    }
}

#[test]
fn a_revision_may_be_any_reference_of_the_source_or_of_its_origin() {
    let sandbox = Sandbox::new();
    sandbox.write("../repo/a.frag", SHADER);
    sandbox.commit("../repo");
    let on_the_side = |gain: &str, reference: &str| {
        sandbox.edit("../repo/a.frag", "0.5", gain);
        let commit = sandbox.commit("../repo");
        git(&sandbox, "../repo", &format!("update-ref {reference} HEAD"));
        git(&sandbox, "../repo", "reset -q --hard HEAD~");
        commit
    };
    let branch = on_the_side("0.25", "refs/heads/next");
    git(&sandbox, "", "clone -q ../repo ../clone");
    let pull = on_the_side("0.125", "refs/pull/7/head");
    let [_, url] = urls(&sandbox, "../repo");
    let [_, url_of_clone] = urls(&sandbox, "../clone");
    let cases = [
        (url.as_str(), "refs/pull/7/head", &pull),
        (&url, "pull/7/head", &pull),
        ("../clone", "next", &branch),
        (&url_of_clone, "next", &branch),
        ("../clone", "refs/pull/7/head", &pull),
    ];
    for (index, (source, revision, commit)) in cases.into_iter().enumerate() {
        sandbox
            .run(&format!("add {source} --rev {revision} --name port{index}"))
            .exits(0);
        assert!(
            sandbox
                .read(&format!("shaders/port{index}/port.lock"))
                .contains(commit)
        );
    }
    sandbox
        .run("update port0 --rev next")
        .exits(0)
        .says(&branch[..7]);
    for source in [&url, "../clone"] {
        let said = sandbox.run(&format!("add {source} --rev head --name none"));
        said.exits(2).says("no revision `head`");
    }
}
