use crate::sandbox::{Run, SHADER, Sandbox, utf16};

const LICENCE: &str = "Copyright (c) 2001 The licence holder\r\n\r\nUse it as you like.\r\n";

#[test]
fn sources_are_copied_byte_for_byte_with_their_licence_and_credited() {
    let sandbox = Sandbox::new();
    let shader =
        format!("/* Copyright 2002 The shader's author */\n{SHADER}").replace('\n', "\r\n");
    sandbox.write("../effects/glsl/dim/dim.frag", &shader);
    sandbox.write("../effects/glsl/other/other.frag", SHADER);
    sandbox.write("../effects/LICENSE.txt", LICENCE);
    sandbox.write("NOTICE", "My engine.\n");
    sandbox.run("add ../effects --path glsl/dim").exits(0);

    let copied: Vec<String> = sandbox
        .files()
        .into_keys()
        .filter(|name| name.starts_with("upstream/"))
        .collect();
    assert_eq!(
        copied,
        ["upstream/dim/LICENSE.txt", "upstream/dim/dim.frag"]
    );
    assert_eq!(sandbox.read("upstream/dim/dim.frag"), shader);
    assert_eq!(sandbox.read("upstream/dim/LICENSE.txt"), LICENCE);
    let notice = sandbox.read("NOTICE");
    assert!(notice.starts_with("My engine.\n"));
    for credit in [
        "Origin: ../effects\n",
        "\nCopyright 2002 The shader's author\n",
        "2001 The licence holder",
        "Use it as you like.",
    ] {
        assert!(notice.contains(credit), "no {credit:?} in:\n{notice}");
    }
    sandbox.run("regen --check").exits(0);
}

#[test]
fn a_licence_is_named_only_if_its_whole_text_matches() {
    let mit = include_str!("../../LICENSE-MIT");
    let restricted = format!("{mit}\nNot for commercial use.\n");
    let stated = format!("// SPDX-License-Identifier: MIT\n{SHADER}");
    for (licence, shader, is_named) in [
        (mit, SHADER, true),
        (&restricted, SHADER, false),
        (&restricted, &stated, false),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("../dim/dim.frag", shader);
        sandbox.write("../dim/LICENSE", licence);
        let run = sandbox.run("add ../dim").exits(0);
        assert_eq!(
            run.stderr.contains("none is named: read LICENSE"),
            !is_named
        );
        assert_eq!(
            sandbox
                .read("shaders/dim/port.toml")
                .contains("license = \"MIT\""),
            is_named
        );
        assert_eq!(sandbox.read("NOTICE").contains("Licence: MIT"), is_named);
    }
}

#[test]
fn a_missing_licence_is_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("../dim.frag", SHADER);
    sandbox
        .run("add ../dim.frag")
        .exits(0)
        .says("warning: the source has no licence file");
    assert!(sandbox.path("shaders/dim/dim.wgsl").exists());
}

#[test]
fn a_git_source_is_pinned_at_the_revision_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.write("../repo/glsl/dim.frag", SHADER);
    sandbox.write("../repo/COPYING", LICENCE);
    let first = sandbox.commit("../repo");
    sandbox.edit("../repo/glsl/dim.frag", "0.5", "0.25");
    let second = sandbox.commit("../repo");

    let url = format!("file://localhost{}", sandbox.path("../repo").display());
    sandbox
        .run(&format!(
            "add {url} --path glsl --rev {first:.8} --name cloned"
        ))
        .exits(0);
    assert_eq!(sandbox.read("upstream/cloned/dim.frag"), SHADER);
    assert!(sandbox.read("shaders/cloned/port.lock").contains(&first));

    sandbox.run("add ../repo/glsl --name checkout").exits(0);
    assert!(sandbox.read("shaders/checkout/port.lock").contains(&second));
    assert_eq!(sandbox.read("upstream/checkout/COPYING"), LICENCE);

    sandbox.edit("../repo/glsl/dim.frag", "0.25", "0.125");
    sandbox.run("add ../repo/glsl --name uncommitted").exits(0);
    assert!(
        !sandbox
            .read("shaders/uncommitted/port.lock")
            .contains("revision")
    );
}

#[test]
fn an_include_from_higher_in_the_source_comes_along() {
    let sandbox = Sandbox::new();
    sandbox.write("../effects/common/gain.h", "const float GAIN = 0.375;\n");
    sandbox.write(
        "../effects/dim/dim.frag",
        SHADER
            .replace("void main", "#include \"common\\gain.h\"\nvoid main")
            .replace("0.5", "GAIN"),
    );
    sandbox.run("add ../effects --path dim").exits(0);
    assert!(sandbox.read("shaders/dim/dim.wgsl").contains("0.375"));
    sandbox.run("regen --check").exits(0);
}

#[test]
fn an_add_that_fails_writes_nothing() {
    let sandbox = Sandbox::with_dim();
    sandbox.write("../broken/a.frag", SHADER.replace("0.5", "gain"));
    sandbox.write("../empty/README", "");
    sandbox.write("../variants/glsl/fast/a.frag", SHADER);
    sandbox.write("../variants/glsl/fine/a.frag", SHADER);
    sandbox.write("upstream/taken/dim.frag", "mine");
    let before = sandbox.files();
    sandbox
        .run("add ../broken")
        .exits(2)
        .says("../broken/a.frag:6:");
    sandbox
        .run("add ../empty")
        .exits(2)
        .says("no GLSL or HLSL file");
    sandbox
        .run("add ../variants")
        .exits(2)
        .says("in glsl/fast, glsl/fine");
    sandbox.run("add ../dim").exits(2).says("already exists");
    sandbox
        .run("add ../dim --name taken")
        .exits(2)
        .says("is in the way");
    sandbox
        .run("add ../dim --name b --rev main")
        .exits(2)
        .says("needs a git repository");
    sandbox
        .run("add ../dim --name b --host depth=upside-down")
        .exits(2)
        .says("depth=reversed");
    sandbox
        .run("add --example temporel")
        .exits(2)
        .says("temporal");
    assert_eq!(sandbox.files(), before);
}

#[test]
fn an_example_can_take_another_name() {
    let sandbox = Sandbox::new();
    sandbox
        .run("add --example temporal --name upscale")
        .exits(0);
    assert!(sandbox.path("upstream/upscale/resolve.frag").exists());
    sandbox
        .run("regen --check")
        .exits(0)
        .says("upscale: up to date");
}

#[test]
fn an_upstream_as_people_save_it_gives_the_clean_port() {
    let clean = Sandbox::with_dim().read("shaders/dim/dim.wgsl");
    let saved = [
        ("dim.FRAG", SHADER.replace('\n', "\r").into_bytes()),
        (
            "dim.Fs",
            format!("\u{FEFF}{}", SHADER.trim_end()).into_bytes(),
        ),
        ("dim.frag.GLSL", utf16(&SHADER.replace('\n', "\r\n"))),
    ];
    for (file, bytes) in saved {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("../mes effets/dégradé/{file}"), &bytes);
        let mut add = sandbox.command();
        add.args(["add", "../mes effets", "--path", "dégradé\\"]);
        Run::from(add.output().unwrap()).exits(0);
        assert_eq!(sandbox.files()[&format!("upstream/dégradé/{file}")], bytes);
        assert_eq!(sandbox.read("shaders/dégradé/dim.wgsl"), clean, "{file}");
        sandbox.run("check").exits(0);
    }
}

#[test]
fn latin_1_in_a_shared_header_is_warned_of_once() {
    let sandbox = Sandbox::new();
    sandbox.write("../two/gain.h", b"const float GAIN = 0.5; // caf\xe9\n");
    let shader = SHADER
        .replace("void main", "#include \"gain.h\"\nvoid main")
        .replace("0.5", "GAIN");
    sandbox.write("../two/a.frag", &shader);
    sandbox.write("../two/b.frag", &shader);
    let said = sandbox.run("add ../two").exits(0).stderr;
    assert_eq!(
        said.matches("warning: this comment is not UTF-8").count(),
        1,
        "{said}"
    );
    sandbox.run("check").exits(0);
}
