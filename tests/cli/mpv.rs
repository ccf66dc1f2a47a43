//! `add` on mpv's user shaders.

use shaderport_manifest::Manifest;

use crate::sandbox::Sandbox;

/// Doubles the picture where the output is larger, through a map of half its size and a table.
const DOUBLE: &str = "// Text before the first header is ignored.
//!PARAM exposure
//!DESC How much of the map is added
//!TYPE float
//!MINIMUM 0
//!MAXIMUM 0.5
0.125

//!PARAM taps
//!TYPE DEFINE
2

//!HOOK PREKERNEL
//!BIND HOOKED
//!COMPUTE 16 8 8 8
//!WHEN exposure 0 >
void hook() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy) * ivec2(2, 1);
    for (int x = 0; x < taps; x++) imageStore(out_image, at + ivec2(x, 0), HOOKED_tex(HOOKED_map(at + ivec2(x, 0))));
}

//!HOOK MAIN
//!BIND HOOKED
//!SAVE map
//!WIDTH HOOKED.w 2 /
//!HEIGHT HOOKED.h 2 /
//!WHEN OUTPUT.w MAIN.w / 1.2 >
vec4 hook() { return MAIN_texOff(1) - HOOKED_texOff(vec2(-1.0)); }

//!HOOK MAIN
//!BIND MAIN
//!BIND map
//!BIND weights
//!WIDTH MAIN.w 2 *
//!HEIGHT MAIN.h 2 *
vec4 hook() { return MAIN_tex(MAIN_pos) + exposure * texture(weights, map_pos) * map_tex(map_pos); }

//!TEXTURE weights
//!SIZE 2 1
//!FORMAT rgb16f
//!FILTER LINEAR
0000803e0000003f0000803f
000000000000803e0000003f
";

fn manifest(sandbox: &Sandbox, port: &str) -> Manifest {
    Manifest::parse("", sandbox.read(&format!("shaders/{port}/port.toml"))).unwrap()
}

#[test]
fn sizes_conditions_tables_and_parameters_are_wired_as_stated() {
    let sandbox = Sandbox::new();
    sandbox.write("../double.hook", DOUBLE);
    sandbox.run("add ../double.hook").exits(0);
    let manifest = manifest(&sandbox, "double");
    let larger = "output_size.x / render_size.x > 1.2";
    let passes = manifest
        .passes
        .iter()
        .map(|pass| (pass.name.as_str(), pass.when.as_deref().unwrap()));
    assert!(passes.eq([
        ("01-map", larger),
        ("02-MAIN", larger),
        ("03-PREKERNEL", "exposure_2 > 0")
    ]));
    let size = |name: &str| manifest.textures[name].size.as_deref().unwrap();
    assert_eq!(size("map"), "floor(render_size / 2 + 0.5)");
    assert_eq!(
        size("MAIN"),
        format!("{larger} ? render_size * 2 : render_size")
    );
    assert_eq!(size("PREKERNEL"), "size(MAIN)");
    let fallback = |pass: usize| manifest.passes[pass].write[0].otherwise.as_deref();
    assert_eq!([0, 1, 2].map(fallback), [None, Some("video"), Some("MAIN")]);
    assert!(manifest.textures["PREKERNEL"].role.is_some());
    assert_eq!(manifest.parameters["exposure_2"].range, Some([0.0, 0.5]));
    assert!(manifest.guesses().is_empty());

    let table =
        std::fs::read(sandbox.path(manifest.inputs["weights"].file.as_ref().unwrap())).unwrap();
    let halves = [0.25, 0.5, 1.0, 1.0, 0.0, 0.25, 0.5, 1.0].map(half::f16::from_f32);
    assert_eq!(table, halves.map(half::f16::to_le_bytes).concat());
    sandbox.run("check").exits(0);

    sandbox.edit("../double.hook", "vec2(-1.0)", "vec2(-3.0)");
    sandbox.run("update double").exits(0);
    assert!(sandbox.read("shaders/double/01-map.wgsl").contains("-3.0"));
}

#[test]
fn files_are_chained_in_the_order_given() {
    let sandbox = Sandbox::new();
    let pass = |header: &str| {
        format!("//!HOOK MAIN\n//!BIND HOOKED\n{header}vec4 hook() {{ return HOOKED_texOff(0); }}")
    };
    sandbox.write("../fx/a.glsl", pass(""));
    sandbox.write(
        "../fx/b.glsl",
        format!("//!PARAM times\n3\n{}", pass("//!WIDTH HOOKED.w times *\n")),
    );
    sandbox.run("add ../fx").exits(2).says("--pass");
    sandbox.run("add ../fx --pass b,a").exits(0);
    let manifest = manifest(&sandbox, "fx");
    assert_eq!(
        manifest.passes[1].read["MAIN_raw"].resource.as_str(),
        "MAIN"
    );
    let sizes = ["MAIN", "MAIN_2"].map(|name| manifest.textures[name].size.as_deref().unwrap());
    assert_eq!(
        sizes,
        [
            "floor(vec2(render_size.x * 3, render_size.y) + 0.5)",
            "size(MAIN)"
        ]
    );
}

#[test]
fn a_condition_means_what_it_does_in_mpv_and_follows_the_shader_s_constant() {
    let sandbox = Sandbox::new();
    let file = |default| {
        format!(
        "//!PARAM mode\n//!TYPE CONSTANT int\n-1\n\n//!PARAM taps\n//!TYPE DEFINE\n{default}\n\n//!HOOK MAIN\n//!BIND HOOKED\n//!WHEN mode taps % 0 <
        vec4 hook() {{ return HOOKED_texOff(0) * float(mode * taps); }}"
    )
    };
    sandbox.write("../fx/a.glsl", file(3));
    sandbox.write("../fx/b.glsl", file(5));
    sandbox.run("add ../fx --pass a,b").exits(0);
    let when = |pass: usize| {
        manifest(&sandbox, "fx").passes[pass]
            .when
            .as_deref()
            .unwrap()
            .to_owned()
    };
    assert_eq!(when(0), "(-1) - 3 * trunc((-1) / 3) < 0");
    assert_eq!(when(1), "(-1) - 5 * trunc((-1) / 5) < 0");
    assert_eq!(
        manifest(&sandbox, "fx").passes[1].defines["taps"].as_str(),
        "5"
    );
    sandbox.edit("shaders/fx/port.toml", "mode = -1", "mode = 2");
    assert_eq!(when(0), "2 - 3 * trunc(2 / 3) < 0");
    let text = sandbox.read("shaders/fx/port.toml") + "[variant.wide]\ndefines.taps = 4\n";
    sandbox.write("shaders/fx/port.toml", text);
    sandbox
        .run("regen")
        .exits(2)
        .says("a variant cannot change it");
}

#[test]
fn what_cannot_be_imported_is_refused_with_its_line() {
    let code = "vec4 hook() { return vec4(1.0); }\n";
    #[rustfmt::skip]
    let cases = [
        ("//!HOOK NOWHERE\n", "x.glsl:1: mpv has no stage `NOWHERE`"),
        ("//!HOOK MAIN\n//!WIDTH MAIN.w *\n", "x.glsl:2: `*` lacks an operand"),
        ("//!HOOK MAIN\n//!BIND missing\n", "x.glsl:1: no earlier pass saves `missing`"),
        ("//!HOOK MAIN\n//!SAVE a\"b\n", "x.glsl:2: `a\"b` is no identifier"),
        ("//!TEXTURE t\n//!SIZE 4000000000 4000000000 4000000000\n//!FORMAT r8\n00\n//!HOOK MAIN\n", "x.glsl:3: the table has 1 bytes"),
        ("//!BUFFER b\n\n//!HOOK MAIN\n", "x.glsl:1: shaderport cannot import a `//!BUFFER`"),
        ("//!HOOK LUMA\nvec4 hook() { return vec4(0.0); }\n//!HOOK MAIN\n", "x.glsl:3: this pass changes MAIN"),
    ];
    for (header, cause) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("../x.glsl", format!("{header}{code}"));
        sandbox.run("add ../x.glsl").exits(2).says(cause);
        assert!(sandbox.files().is_empty());
    }
}
