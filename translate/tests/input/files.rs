use std::fs;
use std::path::Path;

use shaderport_translate::{Options, Source, Stage, translate};

use crate::fragment;

const CLEAN: &str = "// Caf\u{e9} filter.\n#version 450\n#define GAIN \\\n  2.0\nout vec4 color;\n\n/* two\n   lines */\nvoid main() {\n    color = vec4(GAIN); // done\n}\n";

#[test]
fn every_way_of_saving_gives_the_same_wgsl() {
    let clean = fragment(CLEAN, &Options::default()).unwrap().wgsl;
    assert!(clean.contains("Caf\u{e9}") && clean.contains("// done"));
    let marked = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
    let saved: [(&str, Vec<u8>); 6] = [
        ("CRLF", CLEAN.replace('\n', "\r\n").into()),
        ("CR", CLEAN.replace('\n', "\r").into()),
        ("no final newline", CLEAN.trim_end().into()),
        ("byte-order mark", marked.clone().into()),
        (
            "UTF-16LE",
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        (
            "UTF-16BE",
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ),
    ];
    for (how, bytes) in saved {
        let translation = fragment(bytes, &Options::default()).unwrap();
        assert_eq!(translation.wgsl, clean, "{how}");
        assert!(translation.warnings.is_empty(), "{how}");
    }
}

#[test]
fn latin_1_in_a_comment_is_a_warning() {
    let translation = fragment(
        CLEAN.chars().map(|c| c as u8).collect::<Vec<_>>(),
        &Options::default(),
    )
    .unwrap();
    assert_eq!(
        translation.wgsl.replace('\u{fffd}', "\u{e9}"),
        fragment(CLEAN, &Options::default()).unwrap().wgsl
    );
    assert!(translation.warnings.to_string().contains("test.frag:1:7"));
}

#[test]
fn the_stage_ignores_the_case_of_the_extension() {
    assert_eq!(
        Stage::from_path(Path::new("a b/\u{e9}.FRAG")),
        Some(Stage::Fragment)
    );
    assert_eq!(
        Stage::from_path(Path::new("a.comp.glsl")),
        Some(Stage::Compute)
    );
    assert_eq!(Stage::from_path(Path::new("a.glsl")), None);
}

fn including(folder: &Path, lines: &str, options: &Options) -> Result<String, String> {
    let text =
        format!("#version 450\n{lines}\nout vec4 color;\nvoid main() {{ color = vec4(one()); }}\n");
    let source = Source::new(folder.join("main.frag"), text, Stage::Fragment);
    translate(&source, options)
        .map(|translation| translation.wgsl)
        .map_err(|errors| errors.to_string())
}

const ONE: &str = "float one() { return 1.0; }\n";

#[test]
fn includes_take_backslashes_guards_and_search_paths() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("biblioth\u{e8}que 1");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("once.h"), format!("#pragma once\n{ONE}")).unwrap();
    fs::write(
        folder.join("guarded.h"),
        format!("// Licence.\n#ifndef G\n#define G\n{ONE}#endif\n"),
    )
    .unwrap();
    let mut options = Options::default();
    options.include_dirs.push(folder);
    for lines in [
        "#include \"biblioth\u{e8}que 1\\once.h\"\n#include <once.h>",
        "#define FILE \"guarded.h\"\n#include FILE\n#include \"guarded.h\"",
    ] {
        let wgsl = including(root.path(), lines, &options).unwrap();
        assert_eq!(wgsl.matches("fn one").count(), 1, "{wgsl}");
        assert!(wgsl.matches("Licence").count() <= 1, "{wgsl}");
    }
}

#[test]
fn an_error_in_an_include_names_both_files() {
    let root = tempfile::tempdir().unwrap();
    fs::write(
        root.path().join("bad.h"),
        "\nfloat one() { return absent; }\n",
    )
    .unwrap();
    let error = including(root.path(), "#include \"bad.h\"", &Options::default()).unwrap_err();
    assert!(
        error.contains("bad.h:2:22") && error.contains("main.frag:2:1"),
        "{error}"
    );
}

#[test]
fn includes_stay_inside_the_root() {
    let outer = tempfile::tempdir().unwrap();
    let root = outer.path().join("upstream");
    fs::create_dir(&root).unwrap();
    fs::write(outer.path().join("outside.h"), ONE).unwrap();
    let mut names = vec![
        "../outside.h".to_owned(),
        outer.path().join("outside.h").display().to_string(),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../outside.h", root.join("link.h")).unwrap();
        names.push("link.h".to_owned());
    }
    let mut confined = Options::default();
    confined.include_root = Some(root.clone());
    for name in names {
        let line = format!("#include \"{name}\"");
        assert!(including(&root, &line, &Options::default()).is_ok());
        assert!(
            including(&root, &line, &confined)
                .unwrap_err()
                .contains("is outside")
        );
    }
}

#[test]
fn hlsl_that_is_read_as_glsl_is_called_hlsl() {
    let errors = |text: &str| {
        let source = Source::new("test.glsl", text, Stage::Fragment);
        translate(&source, &Options::default())
            .unwrap_err()
            .to_string()
    };
    for hlsl in [
        "cbuffer Frame : register(b0) { float4x4 view; };",
        "Texture2D<float4> source;",
        "struct Out { float4 color : SV_Target; };",
        "[numthreads(8, 8, 1)]\nvoid main() {}",
        "float4 main(float2 uv : TEXCOORD0) : COLOR { return float4(uv, 0, 1); }",
        "float3 tint(float3 c) { return saturate(c); }",
    ] {
        let said = errors(hlsl);
        assert!(
            said.contains("--language hlsl") && said.contains("test.glsl:1:"),
            "{said}"
        );
        assert_eq!(said.matches("error").count(), 1, "{said}");
    }
    for glsl in [
        "#define float3 vec3\nfloat3 tint() { return missing; }",
        "void main() { float3 slip = vec3(1.0); }",
        "struct Texture2D { int id; };\nTexture2D lost = missing;",
    ] {
        assert!(!errors(glsl).contains("HLSL"), "{glsl}");
    }
}

#[test]
fn what_main_never_reaches_is_left_out_of_a_large_file() {
    let wgsl = |padding: usize| {
        let text = format!(
            "// Licence.\n\nconst float SPARE = 2.0;\n// About it.\nfloat unused() {{ return SPARE; }}\n{}\
             uniform float gain;\nvoid main() {{ gl_FragColor = vec4(1.0); }}",
            "\n".repeat(padding)
        );
        crate::fragment(text, &crate::options()).unwrap().wgsl
    };
    let kept = |wgsl: String| {
        ["Licence", "gain", "SPARE", "unused", "About"].map(|word| wgsl.contains(word))
    };
    assert_eq!(kept(wgsl(400)), [true; 5]);
    assert_eq!(kept(wgsl(500)), [true, true, false, false, false]);
}
