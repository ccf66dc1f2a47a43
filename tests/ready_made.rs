//! Each ready-made rewrite passes the oracle, and the same port without it fails.

use std::fs;
use std::path::Path;
use std::process::Command;

const HEAD: &str = "#version 450
layout(binding = 0) uniform sampler2D Source;
layout(binding = 1) uniform sampler2D Depth;
layout(location = 0) out vec4 Result;
";

/// A port of one pass that reads `Source` and `Depth` and writes `Result`.
#[derive(Clone, Copy)]
struct Port<'a> {
    body: &'a str,
    /// The keys of `[input.Source]`, `[texture.result]` and `[[pass]]`.
    source: &'a str,
    result: &'a str,
    pass: &'a str,
    scene: &'a str,
    /// Keys of `[[pass]]`, and further tables, that only make sense with the rewrite.
    added: &'a str,
}

const COPY: Port = Port {
    body: "Result = texelFetch(Source, at, 0);",
    source: "",
    result: "",
    pass: "",
    scene: "objects",
    added: "",
};

/// Half of it lies in front of WebGPU's near plane, and it is not symmetric in Y.
const TILTED: &str = "#version 450
void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(corner * vec2(1.63, 1.41) - 0.77, corner.x * 1.6 - 0.8, 1.0);
}
";

fn shaderport(root: &Path, args: &[&str]) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_shaderport"))
        .args(args)
        .current_dir(root)
        .output()
        .unwrap();
    (
        output.status.code(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

impl Port<'_> {
    fn write(&self, rewrite: Option<&str>) -> tempfile::TempDir {
        let Port {
            body,
            source,
            result,
            pass,
            scene,
            added,
        } = self;
        let root = tempfile::tempdir().unwrap();
        let rewrite = rewrite.map_or(String::new(), |rewrite| {
            format!("{added}\n[[rewrite]]\n{rewrite}")
        });
        let manifest = format!(
            "format = 1\n[upstream]\ndir = 'upstream'\n[verify]\nscenes = ['{scene}']\nframes = 3\n\
             [input.Source]\n{source}\n[input.Depth]\nrole = 'depth'\n[texture.result]\nformat = 'rgba16float'\n{result}\n\
             [[pass]]\nname = 'only'\nfragment = 'only.frag'\nwrite.Result = 'result'\n{pass}\n{rewrite}\n"
        );
        let shader =
            format!("{HEAD}void main() {{\nivec2 at = ivec2(gl_FragCoord.xy);\n{body}\n}}\n");
        for (path, text) in [
            ("upstream/only.frag", &*shader),
            ("upstream/only.vert", TILTED),
            ("shaders/port/port.toml", &manifest),
        ] {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        root
    }

    #[track_caller]
    fn generate(&self, rewrite: Option<&str>) -> tempfile::TempDir {
        let root = self.write(rewrite);
        expect(0, shaderport(root.path(), &["regen"]));
        root
    }

    #[track_caller]
    fn needs(&self, rewrite: &str) {
        expect(
            0,
            shaderport(self.generate(Some(rewrite)).path(), &["verify"]),
        );
        expect(1, shaderport(self.generate(None).path(), &["verify"]));
    }
}

#[track_caller]
fn expect(wanted: i32, (code, output): (Option<i32>, String)) -> String {
    assert_eq!(code, Some(wanted), "{output}");
    output
}

#[test]
fn reversed_depth() {
    let body = "Result = textureGather(Source, vec2(at) / vec2(textureSize(Source, 0))) * texelFetch(Source, at, 0).r;";
    let source = "role = 'depth'\nupstream = 'standard'\nhost = 'reversed'";
    Port {
        body,
        source,
        ..COPY
    }
    .needs("use = 'reversed-depth'\non = 'Source'\nsites = 2");
}

#[test]
fn uv_motion() {
    let body = "Result = textureGather(Source, vec2(at) / vec2(textureSize(Source, 0)), 1) * texelFetch(Source, at, 0).x;";
    let source = "role = 'motion'\nupstream = { units = 'ndc', y = 'up', scale = 0.25, bias = 0.5 }\nhost = 'uv'";
    Port { body, source, ..COPY }.needs("use = 'uv-motion'\non = 'Source'\nset = { flip-y = true, scale = 0.25, bias = 0.5 }\nsites = 2");
}

#[test]
fn pixel_motion() {
    let source =
        "role = 'motion'\nupstream = { units = 'uv', direction = 'backward' }\nhost = 'pixels'";
    Port { source, ..COPY }.needs(
        "use = 'pixel-motion'\non = 'Source'\nset = { units = 'uv', negate = true }\nsites = 1",
    );
}

#[test]
fn clamped_loads() {
    let body =
        "Result = texelFetch(Source, at - 2, 0) + texelFetchOffset(Source, at, 0, ivec2(3, 1));";
    Port {
        body,
        source: "outside = 'clamp'",
        ..COPY
    }
    .needs("use = 'clamped-loads'\non = 'Source'\nsites = 2");
}

const COMPRESSED: &str =
    "role = 'color'\nupstream = { tone = 'compressed', exposure = 2.0 }\nhost = 'linear'";

#[test]
fn exposure_in_place() {
    let body = "Result = 0.5 * (texelFetch(Source, at, 0) + texelFetch(Source, at / 2, 0));";
    let result = "upstream = { tone = 'compressed', exposure = 2.0 }\nhost = 'linear'";
    Port {
        body,
        source: COMPRESSED,
        result,
        ..COPY
    }
    .needs("use = 'exposure'\non = 'Source'\nset = { exposure = 2, output = 'Result' }\nsites = 3");
}

#[test]
fn exposure_keeps_history_compressed() {
    let result = "upstream = { tone = 'compressed', exposure = 'frame' }";
    let source = &COMPRESSED.replace("2.0", "'frame'");
    let added = "write.Shown = 'shown'\n[texture.shown]\nfrom = 'result'\nhost = 'linear'\n[uniforms]\nframeExposure = 'exposure'";
    Port { body: "Result = 0.9 * texelFetch(Source, at, 0);", source, result, added, scene: "bright", ..COPY }
        .needs("use = 'exposure'\non = 'Source'\nset = { exposure = 'frame', output = 'Result', target = 'Shown' }\nsites = 2");
}

#[test]
fn nan_scrub() {
    Port {
        source: "role = 'color'\nhost = { nan = true }",
        scene: "nan",
        ..COPY
    }
    .needs("use = 'nan-scrub'\non = 'Source'\nsites = 1");
}

#[test]
fn y_flip() {
    let pass = "vertex = 'only.vert'\nclip = { upstream = 'vulkan', host = 'vulkan' }";
    Port { pass, ..COPY }.needs("use = 'y-flip'\nsites = 1");
}

#[test]
fn gl_clip_depth() {
    let port = Port {
        pass: "vertex = 'only.vert'\nclip = { upstream = 'gl', host = 'gl' }",
        ..COPY
    };
    let steps =
        |more: &str| format!("name = 'gl-clip'\nsteps = [{{ use = 'y-flip', sites = 1 }}{more}]");
    expect(
        0,
        shaderport(
            port.generate(Some(&steps(", { use = 'gl-clip-depth', sites = 2 }")))
                .path(),
            &["verify"],
        ),
    );
    expect(
        1,
        shaderport(port.generate(Some(&steps(""))).path(), &["verify"]),
    );
}

#[test]
fn premultiplied_alpha() {
    Port {
        result: "upstream = 'straight'\nhost = 'premultiplied'",
        ..COPY
    }
    .needs("use = 'premultiplied-alpha'\non = 'Result'\nsites = 1");
}

/// It changes the result on purpose, so its WGSL is judged against an upstream that dilates by itself.
#[test]
fn dilated_motion() {
    let plain = Port {
        source: "role = 'motion'",
        ..COPY
    };
    let body = "ivec2 best = at;
        for (int i = 0; i < 9; i++) {
            ivec2 other = clamp(at + ivec2(i % 3, i / 3) - 1, ivec2(0), textureSize(Depth, 0) - 1);
            best = texelFetch(Depth, other, 0).r < texelFetch(Depth, best, 0).r ? other : best;
        }
        Result = texelFetch(Source, best, 0);";
    let dilating = Port { body, ..plain }.generate(None);
    let rewrite = |near: u8| {
        format!(
            "use = 'dilated-motion'\non = 'Source'\nset = {{ depth = 'Depth', near = {near} }}\nsites = 1"
        )
    };
    for (rewrite, code) in [(Some(rewrite(0)), 0), (Some(rewrite(1)), 1), (None, 1)] {
        let port = plain.generate(rewrite.as_deref());
        let wgsl = port.path().join("shaders/port");
        expect(
            code,
            shaderport(
                dilating.path(),
                &["verify", "--wgsl", wgsl.to_str().unwrap()],
            ),
        );
    }
}

#[test]
fn mistakes_point_into_the_manifest() {
    for (rewrite, cause) in [
        ("use = 'reverse-depth'\non = 'Source'", "reversed-depth"),
        ("use = 'reversed-depth'", "needs `on`"),
        (
            "use = 'uv-motion'\non = 'Source'\nset = { scael = 2 }",
            "scale",
        ),
        (
            "use = 'uv-motion'\non = 'Source'\nset = { units = 'metres' }",
            "ndc, uv, pixels",
        ),
        (
            "use = 'dilated-motion'\non = 'Source'\nset = { depth = 'Depth' }",
            "set.near",
        ),
    ] {
        let output = expect(
            2,
            shaderport(
                COPY.write(Some(&format!("{rewrite}\nsites = 1"))).path(),
                &["regen"],
            ),
        );
        assert!(
            output.contains("port.toml:") && output.contains(cause),
            "{output}"
        );
    }
}
