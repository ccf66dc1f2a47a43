use std::fs::File;

use crate::sandbox::{Run, SHADER, Sandbox, utf16};

#[test]
fn a_file_stdin_and_an_output_file_give_the_same_wgsl() {
    let sandbox = Sandbox::new();
    sandbox.write("a.frag", SHADER);
    let printed = sandbox
        .run("translate a.frag")
        .exits(0)
        .says("// half as bright")
        .stdout;
    assert_eq!(
        sandbox
            .run("translate a.frag -o out/a.wgsl")
            .exits(0)
            .stdout,
        ""
    );
    assert_eq!(sandbox.read("out/a.wgsl"), printed);
    let mut piped = sandbox.command();
    piped
        .args(["translate", "-", "--stage", "fragment"])
        .stdin(File::open(sandbox.path("a.frag")).unwrap());
    assert_eq!(Run::from(piped.output().unwrap()).exits(0).stdout, printed);
}

#[test]
fn macros_and_include_folders_reach_the_shader() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "lib/gain.glsl",
        "#if LOUD\nfloat gain() { return GAIN; }\n#endif\n",
    );
    sandbox.write(
        "a.frag",
        SHADER
            .replace("void main", "#include <gain.glsl>\nvoid main")
            .replace("0.5", "gain()"),
    );
    sandbox
        .run("translate a.frag -DLOUD -D GAIN=7.25 -I lib")
        .exits(0)
        .says("7.25");
}

#[test]
fn a_file_as_people_save_it_gives_the_clean_result() {
    let sandbox = Sandbox::new();
    sandbox.write("clean.frag", SHADER);
    let clean = sandbox.run("translate clean.frag").exits(0).stdout;
    let saved = [
        ("crlf.frag", SHADER.replace('\n', "\r\n").into_bytes()),
        ("cr.frag", SHADER.replace('\n', "\r").into_bytes()),
        ("bom.frag", format!("\u{FEFF}{SHADER}").into_bytes()),
        ("wide.frag", utf16(SHADER)),
        ("unended.frag", SHADER.trim_end().into()),
        ("mes effets/DÉGRADÉ.FRAG", SHADER.into()),
    ];
    for (name, bytes) in saved {
        sandbox.write(name, bytes);
        let run = Run::from(
            sandbox
                .command()
                .args(["translate", name])
                .output()
                .unwrap(),
        );
        assert_eq!(run.exits(0).stdout, clean, "{name}");
    }
}

#[test]
fn bad_input_is_named_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.frag", SHADER.replace("picture, uv", "picture, vu"));
    sandbox.write("good.frag", SHADER);
    sandbox.write("shader.txt", SHADER);
    sandbox.write("out.wgsl", "earlier");
    let before = sandbox.files();
    sandbox
        .run("translate bad.frag -o out.wgsl")
        .exits(2)
        .says("bad.frag:6:");
    sandbox
        .run("translate absent.frag")
        .exits(2)
        .says("cannot read absent.frag");
    sandbox.run("translate shader.txt").exits(2).says("--stage");
    sandbox
        .run("translate good.frag --feature f17")
        .exits(2)
        .says("f16");
    sandbox
        .run("translate good.frag -o ./good.frag")
        .exits(2)
        .says("is a source of this shader");
    assert_eq!(sandbox.files(), before);
}
