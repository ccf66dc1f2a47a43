//! `verify`, `check` and `doctor`: exit codes and what is said. The oracle's own powers are tested elsewhere.

use crate::sandbox::{Run, Sandbox};

#[test]
fn check_passes_and_says_what_it_ran() {
    let sandbox = Sandbox::with_dim();
    sandbox
        .run("check")
        .exits(0)
        .says("up to date")
        .says("spirv-val accepts the SPIR-V of 2 modules");
    let report = sandbox.run("verify --json --seed 7").exits(0).json();
    assert_eq!(
        (&report["outcome"], &report["ports"][0]["seed"]),
        (&"passed".into(), &7.into())
    );
    sandbox.run("doctor").exits(0).says("glslang");
}

#[test]
fn verify_judges_the_wgsl_as_it_stands() {
    let sandbox = Sandbox::with_dim();
    for file in ["dim.wgsl", "dim.vert.wgsl"] {
        sandbox.write(
            &format!("mine/{file}"),
            sandbox.read(&format!("shaders/dim/{file}")),
        );
    }
    sandbox.run("verify --wgsl mine").exits(0);
    sandbox.edit("mine/dim.wgsl", "0.5", "0.51");
    sandbox.run("verify --wgsl mine").exits(1).says("FAILED");
    sandbox.run("verify --wgsl mine --allow-skip").exits(1);
    sandbox.run("verify --wgsl nowhere").exits(2);

    sandbox.edit("shaders/dim/dim.wgsl", "0.5", "0.51");
    sandbox.run("verify").exits(1).says("judged as it stands");
    sandbox.run("check").exits(1).says("edited by hand");
}

#[test]
#[cfg(target_os = "linux")]
fn a_check_that_cannot_run_is_never_a_pass() {
    let sandbox = Sandbox::with_dim();
    let hidden: [(&[&str], _); 2] = [
        (&["VK_ICD_FILENAMES", "VK_DRIVER_FILES"], "no wgpu adapter"),
        (&["SHADERPORT_GLSLANG"], "does not run as glslang"),
    ];
    for (variables, cause) in hidden {
        let without_driver = |arguments: &[&str]| {
            let nowhere = variables
                .iter()
                .map(|variable| (variable, sandbox.path("absent.json")));
            Run::from(
                sandbox
                    .command()
                    .args(arguments)
                    .envs(nowhere)
                    .output()
                    .unwrap(),
            )
        };
        let listed = without_driver(&["verify"]).exits(3).says(cause).stdout;
        assert_eq!(
            without_driver(&["verify", "--allow-skip"]).exits(0).stdout,
            listed
        );
        without_driver(&["check"]).exits(3);
        without_driver(&["doctor"]).exits(3).says("missing");
    }
}

#[test]
fn the_flag_takes_vulkan_and_says_what_to_do_about_opengl() {
    let sandbox = Sandbox::with_dim();
    sandbox.run("verify --reference vulkan").exits(0);
    for command in ["verify", "check", "mutate", "bench dim"] {
        let refused = sandbox.run(&format!("{command} --reference gl"));
        refused.exits(2).says("Leave out `--reference gl`");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_replay_even_one_texel_that_differs_is_no_pass() {
    let sandbox = Sandbox::new();
    // The replay has no sample built-ins.
    sandbox.write("upstream/p.frag", "#version 450\nuniform float row; out vec4 color;\nvoid main() { color = gl_FragCoord + 0.25 * row + float(gl_SampleID); }\n");
    sandbox.write(
        "shaders/p/port.toml",
        "format = 1\nupstream.dir = 'upstream'\nverify = { frames = 4, trials = 0 }\ntexture.out = {}\nuniforms.row = '9 + frame'\n\
         [[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.color = 'out'",
    );
    sandbox.run("regen").exits(0);
    let right = sandbox.read("shaders/p/p.wgsl");
    let wrong = "select(0.25, 9.0, all(floor(gl_FragCoord.xy) == vec2f(9, uniforms.row)))";
    sandbox.write("shaders/p/p.wgsl", right.replace("0.25", wrong));
    let verified = sandbox.run("verify").exits(3);
    verified.says("their cause is not known, which is never a pass");
}

#[test]
fn without_spirv_val_check_says_that_it_did_not_validate() {
    let sandbox = Sandbox::with_dim();
    let path = std::env::var_os("PATH").unwrap();
    let glslang = std::env::split_paths(&path)
        .flat_map(|dir| ["glslangValidator", "glslang"].map(|name| dir.join(name)))
        .find(|program| program.exists());
    let mut command = sandbox.command();
    command.arg("check").env("PATH", "");
    command.envs(glslang.map(|program| ("SHADERPORT_GLSLANG", program)));
    Run::from(command.output().unwrap())
        .exits(0)
        .says("SPIR-V not validated");
}

#[test]
fn a_shader_that_never_ends_or_is_too_slow_gets_a_verdict() {
    let sandbox = Sandbox::with_dim();
    let endless = "fn spin(x: f32) -> f32 { var y = x; while y < 2.0 { y = sin(y); } return y; }\n";
    sandbox.edit("shaders/dim/dim.wgsl", "0.5", "spin(in.uv.x)");
    sandbox.write(
        "shaders/dim/dim.wgsl",
        sandbox.read("shaders/dim/dim.wgsl") + endless,
    );
    sandbox
        .run("verify")
        .exits(3)
        .says("a loop of the port is not shown to end")
        .says("while y < 2.0");
    // This one ends, and so the GPU gets it. A real one's driver might not recover.
    let slow = (0..40).fold("y".to_owned(), |inner, _| format!("sin({inner})"));
    sandbox.edit(
        "shaders/dim/dim.wgsl",
        "while y < 2.0 { y = sin(y); }",
        &format!("for (var i = 0; i < 60000; i++) {{ y = {slow}; }}"),
    );
    let mut command = sandbox.command();
    command
        .args(["verify", "--timeout", "3"])
        .env("WGPU_ADAPTER_NAME", "llvmpipe");
    Run::from(command.output().unwrap())
        .exits(1)
        .says("FAILED")
        .says("no verdict after 3 s");
}

#[test]
#[cfg(target_os = "linux")]
fn a_crash_of_the_gpu_work_gets_a_verdict() {
    let sandbox = Sandbox::with_example("temporal");
    // One second of processor time is plenty for the parent, and kills the child.
    let mut limited = std::process::Command::new("sh");
    limited.current_dir(sandbox.path("")).args([
        "-c",
        "ulimit -c 0; ulimit -t 1; exec \"$0\" verify",
        env!("CARGO_BIN_EXE_shaderport"),
    ]);
    Run::from(limited.output().unwrap())
        .exits(1)
        .says("FAILED")
        .says("crashed");
}

#[test]
fn check_fails_a_port_that_exceeds_its_target_s_limits() {
    let sandbox = Sandbox::new();
    let blocks: String = (0..9)
        .map(|n| format!("layout(std430, binding = {n}) buffer B{n} {{ float v{n}; }};\n"))
        .collect();
    let glsl = format!(
        "#version 450\nlayout(local_size_x = 1) in;\n{blocks}void main() {{ v0 = v1 + v2 + v3 + v4 + v5 + v6 + v7 + v8; }}\n"
    );
    sandbox.write("../many/sum.comp", glsl);
    sandbox.run("add ../many").exits(0);
    // The draft raises the limit.
    let raised = "max-storage-buffers-per-shader-stage = 9";
    let allowed = "max-storage-buffers-per-shader-stage = 8";
    sandbox.edit("shaders/many/port.toml", raised, allowed);
    sandbox
        .run("check")
        .exits(1)
        .says("`max-storage-buffers-per-shader-stage` of 9, and the target's limit is 8");

    sandbox.edit("shaders/many/port.toml", allowed, raised);
    sandbox
        .run("check")
        .exits(0)
        .says("within its target's limits");
    sandbox.edit(
        "shaders/many/port.toml",
        "max-storage-buffers",
        "max-storage-bufers",
    );
    sandbox.run("check").exits(2).says("did you mean");
}

#[test]
fn the_oracle_knows_the_limits_that_check_tells_users_to_raise() {
    let sandbox = Sandbox::with_dim();
    let limits = "\n[target.limits]\nmax-bindings-per-bind-group = 1000\nmax-vertex-attributes = 16\nmax-color-attachments = 8\n";
    sandbox.write(
        "shaders/dim/port.toml",
        sandbox.read("shaders/dim/port.toml") + limits,
    );
    sandbox.run("check").exits(0).says("dim: passed");
}

#[test]
#[cfg(unix)]
fn check_does_not_blame_the_port_for_naga_s_spirv() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::with_dim();
    let strict = "#!/bin/sh\n[ \"$1\" = --version ] && echo strict && exit\ncat >/dev/null\necho 'error: line 1: too strict' >&2\nexit 1\n";
    sandbox.write("../bin/spirv-val", strict);
    std::fs::set_permissions(
        sandbox.path("../bin/spirv-val"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let path = format!(
        "{}:{}",
        sandbox.path("../bin").display(),
        std::env::var("PATH").unwrap()
    );
    Run::from(
        sandbox
            .command()
            .arg("check")
            .env("PATH", path)
            .output()
            .unwrap(),
    )
    .exits(0)
    .says("warning: dim: dim.wgsl is valid WGSL, but spirv-val rejects")
    .says("dim: passed");
}

/// A filter whose input is converted for the host, which no aimed search runs through.
fn with_converted_depth() -> Sandbox {
    let sandbox = Sandbox::new();
    let glsl = "#version 450\nuniform sampler2D Depth; out vec4 color;\n\
        void main() { color = vec4(0.5 * texelFetch(Depth, ivec2(gl_FragCoord.xy), 0).x); }\n";
    sandbox.write("upstream/p.frag", glsl);
    sandbox.write(
        "shaders/p/port.toml",
        "format = 1\nupstream.dir = 'upstream'\nverify = { frames = 1, trials = 2 }\ntexture.out = {}\n\
         input.Depth = { role = 'depth', upstream = 'standard', host = 'reversed' }\n\
         [[pass]]\nname = 'p'\nfragment = 'p.frag'\nwrite.color = 'out'\n\
         [[rewrite]]\nuse = 'reversed-depth'\non = 'Depth'\nsites = 1",
    );
    sandbox.run("regen").exits(0);
    sandbox
}

#[test]
fn with_no_gpu_only_a_proof_passes() {
    let sandbox = with_converted_depth();
    let verify = || {
        let mut command = sandbox.command();
        command.env("WGPU_ADAPTER_NAME", "none");
        Run::from(command.args(["verify", "--no-gpu"]).output().unwrap())
    };
    verify().exits(0).says("with no GPU these were left out");
    sandbox.edit(
        "shaders/p/p.wgsl",
        "0.5 * ",
        "0.5 * ceil(0.5 + 0.25 * sin(gl_FragCoord.x)) * ",
    );
    verify().exits(3).says("with no GPU only a proof passes");
    sandbox.edit("shaders/p/p.wgsl", "0.5 * ", "0.6 * ");
    verify().exits(1).says("first difference");
}

#[test]
fn the_cpu_can_be_the_reference() {
    let sandbox = with_converted_depth();
    let verify = || sandbox.run("verify --reference cpu");
    verify().exits(0).says("upstream on the CPU");
    sandbox.edit("shaders/p/p.wgsl", "0.5 * ", "0.6 * ");
    verify().exits(1).says("first difference");
    sandbox.run("bench p --reference cpu").exits(3);
}

#[test]
fn a_port_that_is_right_only_in_real_arithmetic_must_keep_its_precision() {
    let sandbox = with_converted_depth();
    let large = "(gl_FragCoord.x * 67108864.0)";
    let wgsl = sandbox.read("shaders/p/p.wgsl");
    let (before, rest) = wgsl.split_once("vec4f(0.5 * ").unwrap();
    let (value, after) = rest.split_once(");").unwrap();
    let cancelling = format!("{before}vec4f(({large} + 0.5 * {value}) - {large});{after}");
    sandbox.write("shaders/p/p.wgsl", cancelling);
    let verified = sandbox.run("verify --no-gpu").exits(1);
    verified.says("it loses precision that upstream keeps");
}
