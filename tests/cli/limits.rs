//! Input past a limit is refused at once, and input below it takes memory in proportion. Every run here is capped.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::sandbox::{Run, Sandbox};

const FLAT: &str = "#version 450
layout(location = 0) out vec4 color;
void main() { color = vec4(gl_FragCoord.x * 0.01); }
";
const MANIFEST: &str = "format = 1
upstream.dir = 'glsl'
verify = { scenes = ['still'], ratios = [1], frames = 1, trials = 0 }
texture.out = {}
[[pass]]
name = 'p'
fragment = 'p.frag'
write.color = 'out'
";

/// The command with 900 MiB for its data, of which stacks reserve 400, 256 open files and two minutes.
fn capped(sandbox: &Sandbox, arguments: &str) -> Command {
    let caps = "ulimit -d 921600; ulimit -n 256; ulimit -c 0; exec timeout 120 \"$0\" \"$@\"";
    let mut command = Command::new("sh");
    (command.current_dir(sandbox.path("")))
        .args(["-c", caps, env!("CARGO_BIN_EXE_shaderport")])
        .args(arguments.split(' '))
        // What a driver and a thread pool reserve depends on the machine.
        .env("WGPU_ADAPTER_NAME", "llvmpipe")
        .envs([("LP_NUM_THREADS", "1"), ("RAYON_NUM_THREADS", "2")]);
    command
}

fn run(sandbox: &Sandbox, arguments: &str) -> Run {
    capped(sandbox, arguments).output().unwrap().into()
}

/// The port `p`, generated, with `more` at the end of its manifest.
fn port(more: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("glsl/p.frag", FLAT);
    sandbox.write("shaders/p/port.toml", format!("{MANIFEST}{more}"));
    run(&sandbox, "regen").exits(0);
    sandbox
}

fn make_pipe(sandbox: &Sandbox, path: &str) {
    let _ = fs::remove_file(sandbox.path(path));
    let made = Command::new("mkfifo").arg(sandbox.path(path)).status();
    assert!(made.unwrap().success());
}

#[test]
fn a_data_file_is_a_regular_file_of_bounded_size_inside_the_project() {
    let sandbox = port("[buffer.data]\nfile = 'data/bytes'\n");
    let (file, path) = ("data/bytes", sandbox.path("data/bytes"));
    sandbox.write("../outside/bytes", [1; 16]);
    symlink("../outside", sandbox.path("data")).unwrap();
    run(&sandbox, "verify").exits(2).says("outside the project");

    fs::remove_file(sandbox.path("data")).unwrap();
    fs::create_dir(sandbox.path("data")).unwrap();
    symlink("/dev/zero", &path).unwrap();
    run(&sandbox, "verify").exits(2).says("outside the project");

    make_pipe(&sandbox, file);
    run(&sandbox, "verify").exits(2).says("not a regular file");

    fs::remove_file(&path).unwrap();
    File::create(&path).unwrap().set_len(8 << 30).unwrap();
    run(&sandbox, "verify")
        .exits(2)
        .says("port.toml:10")
        .says("limit of 128 MiB");

    fs::remove_file(&path).unwrap();
    sandbox.write("inside", [1; 16]);
    symlink("../inside", &path).unwrap();
    run(&sandbox, "verify").exits(0);
}

#[test]
fn data_files_are_measured_together_before_any_is_read() {
    let sandbox = port(&chain("", "[buffer.b#]\nfile = 'b#'", 9));
    for n in 1..=9 {
        let file = File::create(sandbox.path(&format!("b{n}"))).unwrap();
        file.set_len(128 << 20).unwrap();
    }
    run(&sandbox, "verify").exits(2).says("files together");
}

#[test]
fn a_draw_is_bounded_by_its_vertices_times_its_instances() {
    let sandbox = port("");
    let vertex =
        "#version 450\nvoid main() { gl_Position = vec4(gl_VertexID & 1, gl_VertexID & 2, 0, 1); }";
    sandbox.write("glsl/p.vert", vertex);
    let draw = "vertex = 'p.vert'\nclip = { upstream = 'webgpu', host = 'webgpu' }\nvertex-count = 999999\ninstances = 256\n";
    sandbox.write("shaders/p/port.toml", format!("{MANIFEST}{draw}"));
    run(&sandbox, "regen").exits(0);
    run(&sandbox, "verify")
        .exits(2)
        .says("`instances` must be from 1 to 4");
}

#[test]
fn no_file_of_a_port_may_be_a_pipe() {
    for (file, command) in [
        ("port.toml", "regen"),
        ("port.lock", "regen"),
        ("p.wgsl", "regen"),
        ("p.wgsl", "verify"),
    ] {
        let sandbox = port("");
        make_pipe(&sandbox, &format!("shaders/p/{file}"));
        run(&sandbox, command).exits(2).says("not a regular file");
    }
}

#[test]
fn a_picture_of_the_wrong_size_is_never_decoded() {
    let sandbox = port("[input.Picture]\nfile = 'huge.png'\nsize = [4, 4]\n");
    fs::copy(
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/huge.png"),
        sandbox.path("huge.png"),
    )
    .unwrap();
    run(&sandbox, "verify")
        .exits(2)
        .says("it is 9000x9000, and must be 4x4");
    sandbox.edit("shaders/p/port.toml", "size = [4, 4]", "");
    run(&sandbox, "verify").exits(2).says("size limit of 8192");
}

#[test]
fn the_work_and_the_memory_of_a_frame_are_bounded() {
    let sandbox = port(
        "[buffer.a]\nbytes = 4\n[[pass]]\nname = 'q'\nwrite.color = 'out'\nfragment = 'p.frag'\n",
    );
    let compute = "#version 450
        layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0) buffer Data { uint word; } data;
        void main() { data.word = 1u; }";
    sandbox.write("glsl/q.comp", compute);
    let dispatch = "write.data = 'a'\ncompute = 'q.comp'\ndispatch = 'vec2(500000)'\n";
    sandbox.edit(
        "shaders/p/port.toml",
        "write.color = 'out'\nfragment = 'p.frag'\n",
        dispatch,
    );
    run(&sandbox, "regen").exits(0);
    run(&sandbox, "verify")
        .exits(2)
        .says("250000000000 invocations");

    let buffers: String = (0..9)
        .map(|n| format!("[buffer.b{n}]\nbytes = 134217728\n"))
        .collect();
    run(&port(&buffers), "verify")
        .exits(2)
        .says("limit of 1 GiB");
}

/// A port by hand that is right if `value` is `x * 0.01`.
fn write_by_hand(sandbox: &Sandbox, declarations: &str, statements: &str, value: &str) {
    let wgsl = format!(
        "{declarations}\n@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            let x = at.x;\n{statements}\nreturn vec4f({value});\n}}"
    );
    sandbox.write("hand/p.wgsl", wgsl);
}

/// `first`, then `count` copies of `next`, in which `#` is the copy's number and `%` the one before.
fn chain(first: &str, next: &str, count: usize) -> String {
    let link = |n: usize| {
        next.replace('#', &n.to_string())
            .replace('%', &(n - 1).to_string())
    };
    (1..=count)
        .map(link)
        .fold(first.to_owned(), |all, one| all + "\n" + &one)
}

#[test]
fn wgsl_that_would_overflow_the_stack_or_fill_memory_is_refused() {
    let calls = chain(
        "fn é0(x: f32) -> f32 { return x; }",
        "fn é#(x: f32) -> f32 { return é%(x) + é%(x + 1); }",
        30,
    );
    let constants = chain("const c0 = 1.0;", "const c# = array(c%, c%);", 30);
    let structs = chain("struct S0 { a: f32 }", "struct S# { a: S%, b: S% }", 25);
    let names = chain("const c0 = 1.0;", "const c# = c%;", 5000);
    let branches = chain("if x < 0 { discard; }", "else if x < -# { discard; }", 5000);
    let sum = ["x"; 20_000].join(" + ");
    let sandbox = port("");
    for (declarations, statements, value, cause) in [
        (
            "",
            "",
            &*sum,
            "p.wgsl:5: error: the length of an operator chain",
        ),
        ("", &*branches, "x", "`else if` chain"),
        (&*calls, "", "é30(x)", "with every call inlined"),
        (&constants, "", "x", "written out"),
        ("", &constants, "x", "times their uses"),
        (&structs, "", "x", "written out"),
        (&names, "", "x", "chain of declarations"),
        (
            "",
            "var a: array<f32, 100000000>;",
            "a[u32(x)]",
            "outside a buffer",
        ),
    ] {
        write_by_hand(&sandbox, declarations, statements, value);
        for command in ["verify --wgsl hand", "add --wgsl hand --name p"] {
            run(&sandbox, command)
                .exits(2)
                .says(cause)
                .says("over the limit of");
        }
    }
}

#[test]
fn wgsl_near_the_limits_and_with_any_line_break_is_judged() {
    let sandbox = port("");
    let sum = format!("x * 0.01{}", " + zero".repeat(4000));
    let statements = "let zero = at.w - 1; // a\u{2028} if x < 0 { // b\u{85}\n discard; }";
    write_by_hand(&sandbox, "// c\u{2029}fn unused() {\n}", statements, &sum);
    run(&sandbox, "verify --wgsl hand")
        .exits(0)
        .says("coverage: 4 of 5");
}

#[test]
fn a_library_is_held_in_memory_once() {
    let sandbox = Sandbox::new();
    let long = format!(
        "void unused(float x) {{\n{}}}",
        "x = x * x + x * x + x * x + x;\n".repeat(1500)
    );
    let library = chain(&long, "float f#(float x) { return x + #.0; }", 12);
    sandbox.write("../lib/lib.glsl", library);
    run(&sandbox, "add ../lib --library").exits(0);
    let manifest = sandbox.read("shaders/lib/port.toml");
    sandbox.write(
        "shaders/lib/port.toml",
        manifest + "[verify]\nframes = 1\ntrials = 0\n",
    );
    run(&sandbox, "verify").exits(0).says("pass `f12`");

    sandbox.write(
        "../many/many.glsl",
        chain("", "float f#(float x) { return x; }", 1001),
    );
    run(&sandbox, "add ../many --library").exits(0);
    run(&sandbox, "verify many")
        .exits(2)
        .says("over the limit of 1000");
}

#[test]
fn many_variants_share_their_manifest() {
    let padding = format!("# {}", "x".repeat(900_000));
    let sandbox = port(&chain(&padding, "[variant.v#]", 700));
    assert!(sandbox.path("shaders/p/v700/p.wgsl").exists());
}

#[test]
fn one_variant_is_inspected_without_the_others() {
    let sandbox = port("[variant.a]\n[variant.b]\n[variant.c]\n");
    for broken in ["[variant.a]\n", "[variant.c]\n"] {
        sandbox.edit(
            "shaders/p/port.toml",
            broken,
            &format!("{broken}defines.color = 7\n"),
        );
    }
    run(&sandbox, "inspect p/b").exits(0);
    run(&sandbox, "inspect p/c")
        .exits(2)
        .says("in the variant `c`");
}

/// A glslang of this version that never ends. It writes the id of a process that it starts into `../started`.
fn with_hung_glslang(sandbox: &Sandbox, version: &str, command: &mut Command) {
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] && exec echo 'Glslang Version: {version}'\n\
         sleep 600 &\necho $! > ../id && mv ../id ../started\nwait\n"
    );
    // A file that a thread of this process has just written may still be open in another's fork, and then does not run.
    sandbox.write("../script", script);
    let copied = Command::new("cp")
        .args(["script", "glslang"])
        .current_dir(sandbox.path("../"))
        .status();
    assert!(copied.unwrap().success());
    let path = sandbox.path("../glslang");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    command.env("SHADERPORT_GLSLANG", path);
}

#[track_caller]
fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let mut tries = (0..1200).inspect(|_| std::thread::sleep(Duration::from_millis(50)));
    assert!(tries.any(|_| holds()), "a minute went by before {what}");
}

fn wait_for_glslang_to_end(sandbox: &Sandbox) {
    let status = format!("/proc/{}/status", sandbox.read("../started").trim());
    wait_until("glslang ended", || {
        !fs::read_to_string(&status).is_ok_and(|status| !status.contains("(zombie)"))
    });
}

#[test]
fn a_glslang_that_hangs_or_is_too_old_is_named() {
    let sandbox = port("");
    let verify = |version| {
        let mut command = capped(&sandbox, "verify --timeout 5");
        with_hung_glslang(&sandbox, version, &mut command);
        Run::from(command.output().unwrap()).exits(3)
    };
    verify("8.13.3559").says("glslang 8.13.3559 is too old");
    verify("11:12.0.0").says("compiler was still running after 5 s");
    wait_for_glslang_to_end(&sandbox);
}

#[test]
fn a_kill_leaves_no_process_and_no_file() {
    let sandbox = port("");
    let (before, temporary) = (sandbox.files(), sandbox.path("../tmp"));
    fs::create_dir(&temporary).unwrap();
    let mut command = Command::new("sh");
    let with_cores = "ulimit -c $(ulimit -H -c); exec \"$0\" verify";
    (command.current_dir(sandbox.path("")))
        .args(["-c", with_cores, env!("CARGO_BIN_EXE_shaderport")])
        .env("TMPDIR", &temporary)
        .stderr(Stdio::piped());
    with_hung_glslang(&sandbox, "11:12.0.0", &mut command);
    let mut running = command.spawn().unwrap();
    wait_until("glslang started", || sandbox.path("../started").exists());
    running.kill().unwrap();
    // Its child shares its stderr, so this waits for both.
    running.wait_with_output().unwrap();
    wait_for_glslang_to_end(&sandbox);
    assert!(sandbox.files().keys().eq(before.keys()));
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);

    // `add` needs a folder there, which the next one removes.
    sandbox.write("../long.frag", format!("{FLAT}// {}", "x".repeat(4096)));
    for (limit, code, left) in [("2", None, 1), ("unlimited", Some(0), 0)] {
        let add = format!("ulimit -c 0; ulimit -f {limit}; exec \"$0\" add ../long.frag");
        let mut command = Command::new("sh");
        command.args(["-c", &add, env!("CARGO_BIN_EXE_shaderport")]);
        let output = command
            .current_dir(sandbox.path(""))
            .env("TMPDIR", &temporary)
            .output();
        assert_eq!(output.unwrap().status.code(), code);
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), left);
    }
}

#[test]
fn the_example_workflow_needs_nothing_that_a_fork_lacks() {
    let workflow = include_str!("../../examples/github-actions.yml");
    assert!(!workflow.contains("vars.") && !workflow.contains("secrets."));
}
