//! What is printed of included files, and the macro that a refusal names.

use std::fs;

use shaderport_translate::{Feature, Options, Source, Stage, translate, translate_pass};

const LICENCE: &str = "// Copyright 2020 Ada\n//\n// Permission is granted to all.\n";

fn with_headers(main: &str, headers: &[(&str, &str)]) -> String {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in headers {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let source = Source::new(folder.path().join("main.comp"), main, Stage::Compute);
    translate(&source, &crate::options()).unwrap().wgsl
}

#[test]
fn each_distinct_licence_is_printed_once() {
    let main = format!(
        "{LICENCE}\n#include \"a.h\"\n#include \"b.h\"\n#include \"c.h\"\nvoid main() {{}}"
    );
    let in_a_block =
        "/* Copyright 2020 Ada\n   Permission is granted to all. */\n\nconst int A = 1;";
    let other =
        "#ifndef B\n#define B\n// Copyright 2021 Bo\n\n// Permission is granted to all.\n\n#endif";
    let wgsl = with_headers(
        &main,
        &[("a.h", in_a_block), ("b.h", other), ("c.h", other)],
    );
    let counts = ["Ada", "Bo", "Permission"].map(|word| wgsl.matches(word).count());
    assert_eq!(counts, [1, 1, 2], "{wgsl}");
}

#[test]
fn a_comment_is_printed_only_with_its_owner() {
    let header = "\
// kept: above a prototype
float live(float x);
// gone: above a prototype of dead code
float dead(float x);
// gone: above a macro with parameters
#define TWICE(x) (2.0 * (x)) // gone: after it
// kept: above a macro
#define GAIN 3.0 // kept: after it
// gone: above a macro that only dead code names
#define LOSS 4.0 // gone: after it
// gone: above a conditional that holds nothing
#ifdef ABSENT
float absent() { return 0.0; }
#endif // gone: after #endif

// kept: above a conditional and a blank line

#ifndef ABSENT
const float BIAS = 0.5; // kept: after a constant
#endif // gone: the end of it
// gone: above a struct
struct Unused { float x; };
// gone: above a constant

const float UNUSED = 1.0; // gone: after it
shared float unused_memory[4];
float dead(float x) { return LOSS * UNUSED; /* gone: inside */ }
float live(float x) {
    // kept: inside
#if 1
    return TWICE(x) * GAIN + BIAS;
#endif // gone: inside, after #endif
}
// gone: at the end
";
    let main = "// kept: above an include\n#include \"h.h\"\n\
                // kept: the main file's own\nconst float SPARE = 1.0;\nstruct Spare { int x; };\n\
                #ifndef ABSENT\nshared float y;\n#endif // ifndef ABSENT\n\
                #if 1\nvoid main() { y = live(y); }\n#endif // kept: it says more";
    let wgsl = with_headers(main, &[("h.h", header)]);
    assert_eq!(wgsl.matches("kept: ").count(), 9, "{wgsl}");
    for absent in ["gone", "UNUSED", "Unused", "unused_memory", "ABSENT"] {
        assert!(!wgsl.contains(absent), "{absent} in:\n{wgsl}");
    }
    for present in [
        "SPARE",
        "struct Spare",
        "above a prototype\nfn live",
        "above a macro\nconst GAIN = 3.0; // kept: after it",
    ] {
        assert!(wgsl.contains(present), "no {present} in:\n{wgsl}");
    }
}

#[test]
fn unused_resources_of_a_header_go_only_from_a_shader_that_does_not_fit() {
    let header = "// Spare.\nlayout(binding = 3) uniform sampler2D spare;\nlayout(binding = 4) uniform Block { int x; };";
    let with_format = |format: &str| {
        let main = format!(
            "#include \"h.h\"\nlayout(binding = 0, {format}) uniform image2D o;\nlayout(binding = 1) uniform sampler2D own;\n\
             void main() {{ imageStore(o, ivec2(0), vec4(1)); }}"
        );
        let wgsl = with_headers(&main, &[("h.h", header)]);
        ["spare", "Spare.", "Block", "var own"].map(|word| wgsl.contains(word))
    };
    assert_eq!(with_format("rgba8"), [true; 4]);
    assert_eq!(with_format("r8"), [false, false, false, true]);
}

#[test]
fn a_refusal_names_the_macro_that_avoids_it() {
    let hint = |switch: &str| {
        let glsl = format!(
            "#ifdef FAST\n#endif\n{switch}\n#define SUM(x) subgroupAdd(x)\n#else\n#define SUM(x) (x)\n#endif\n\
             #ifdef BROKEN\n#error no\n#endif\nshared float y;\nvoid main() {{ y = SUM(y); }}"
        );
        let source = Source::new("a.comp", glsl, Stage::Compute);
        let errors = translate_pass(&[source], &Options::default()).unwrap_err();
        Some(errors.to_string().split_once("-D ")?.1.to_owned())
    };
    assert_eq!(hint("#if !defined(SLOW)").unwrap(), "SLOW=1`");
    assert_eq!(
        hint("#ifndef WAVES\n#define WAVES 1\n#endif\n#if WAVES").unwrap(),
        "WAVES=0`"
    );
    assert_eq!(hint("#if 1"), None);
}

#[test]
fn what_a_header_does_not_use_costs_no_feature() {
    let folder = tempfile::tempdir().unwrap();
    let header = "struct Small { float16_t x; };\nshared f16vec2 pairs[4];\nfloat sum(float x) { return subgroupAdd(x); }";
    fs::write(folder.path().join("h.h"), header).unwrap();
    let needs = |body: &str, features: &[Feature]| {
        let main = format!("#include \"h.h\"\nshared float y;\nvoid main() {{ {body} }}");
        let source = Source::new(folder.path().join("main.comp"), main, Stage::Compute);
        let mut options = crate::options();
        options.features = features.to_vec();
        (translate(&source, &options).ok()).map(|translation| translation.reflection.features)
    };
    assert_eq!(needs("", &[]), Some(vec![]));
    assert_eq!(needs("", Feature::ALL), Some(vec![]));
    assert_eq!(needs("y = pairs[0].x;", &[]), None);
    assert_eq!(
        needs("Small s; y = sum(y);", Feature::ALL),
        Some(vec![Feature::F16, Feature::Subgroups])
    );
}
