use std::fs;

use shaderport_translate::{Options, Source, Stage, translate};

use crate::fragment;

fn shader(globals: &str, body: &str) -> String {
    format!("#version 450\nin float x;\nout float y;\n{globals}\nvoid main() {{\n{body}\n}}\n")
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// `make(fits)` translates, and `make(too_much)` gets a short error that names the limit.
#[track_caller]
fn bounded(name: &str, fits: usize, too_much: usize, make: impl Fn(usize) -> String) {
    if let Err(errors) = fragment(make(fits), &Options::default()) {
        panic!("{name} at {fits}: {errors}");
    }
    let error = fragment(make(too_much), &Options::default())
        .map(drop)
        .unwrap_err()
        .to_string();
    assert!(
        error.contains(name)
            && error.contains("limit")
            && error.contains("test.frag:")
            && error.len() < 2000,
        "{error}"
    );
}

#[test]
fn file_size() {
    bounded("file size", 1 << 20, 8 << 20, |size| {
        shader(&" ".repeat(size), "")
    });
    bounded("number of tokens", 1000, 1_000_000, |count| {
        shader("", &";".repeat(count))
    });
    bounded("length of a name", 200, 2000, |length| {
        shader(&format!("float {};", "a".repeat(length)), "")
    });
}

#[test]
fn nesting() {
    bounded("nesting", 40, 100_000, |depth| {
        shader(
            "",
            &format!("y = {}x{};", "sin(".repeat(depth), ")".repeat(depth)),
        )
    });
    bounded("nesting", 40, 100_000, |depth| {
        shader(
            "",
            &format!(
                "{}y = x;{}",
                "if (x > 0.0) {".repeat(depth),
                "}".repeat(depth)
            ),
        )
    });
    bounded("nesting", 40, 100_000, |depth| {
        shader(
            &format!("#if {}1{}\n#endif", "(".repeat(depth), ")".repeat(depth)),
            "",
        )
    });
}

#[test]
fn operator_chains() {
    for (link, fits) in [
        (" + x", 400),
        (", x", 400),
        (".x", 400),
        (" = y", 100),
        (" > 0.0 ? x : x", 40),
    ] {
        bounded("operator chain", fits, 100_000, |length| {
            shader("", &format!("y = y{};", link.repeat(length)))
        });
    }
    bounded("operator chain", 40, 100_000, |length| {
        shader("", &format!("y = {}x;", "- ".repeat(length)))
    });
}

#[test]
fn what_a_browser_would_refuse() {
    bounded("nesting depth of the WGSL", 55, 70, |depth| {
        shader("", &format!("{}y = x;", "if (x > 0.0) ".repeat(depth)))
    });
    bounded("nesting depth of the WGSL", 50, 70, |depth| {
        shader("", &format!("y = {}x;", "- ".repeat(depth)))
    });
    bounded("operator chain in the WGSL", 400, 600, |length| {
        shader(
            &format!("const float SUM = 1.0{};", " + 1.0".repeat(length)),
            "y = SUM;",
        )
    });
    bounded(
        "array size outside a storage buffer",
        65_535,
        65_536,
        |count| shader(&format!("float table[{count}];"), "y = table[1];"),
    );
    bounded("array size in a constructor", 2047, 2048, |count| {
        shader(
            "",
            &format!("y = float[]({}x)[int(x)];", "x, ".repeat(count - 1)),
        )
    });
}

#[test]
fn repeated_code() {
    bounded("number of textures", 100, 10_000_000, |count| {
        shader(
            &format!("uniform struct Layer {{ sampler2D map; }} layers[{count}];"),
            "",
        )
    });
    bounded("needs repeated", 1, 8, |depth| {
        let read = format!(
            "y = {}x{};",
            "texture(maps[int(x)], vec2(".repeat(depth),
            ")).x".repeat(depth)
        );
        shader("uniform sampler2D maps[16];", &read)
    });
    bounded("needs repeated", 10, 20_000, |count| {
        shader(
            "out vec4 many[100];",
            &format!(
                "many[int(x)].x = x; {}",
                "if (x > 0.0) return;".repeat(count)
            ),
        )
    });
    for use_whole in [
        "{ float copy[1000] = table; }",
        "{ float own[1000]; y = float(own == own); }",
    ] {
        bounded("needs repeated", 1, 500, |count| {
            shader("uniform float table[1000];", &use_whole.repeat(count))
        });
    }
    bounded("constant arrays times their uses", 10, 5000, |count| {
        shader(
            &format!(
                "const float TABLE[] = float[]({}0.0);",
                "1.0, ".repeat(2000)
            ),
            &"y += TABLE[1];".repeat(count),
        )
    });
}

#[test]
fn long_flat_lists_are_no_chains() {
    let table = format!(
        "const float TABLE[5000] = float[]({}0.0);",
        "-1.0, ".repeat(4999)
    );
    let locals = format!(
        "float {}last = TABLE[int(x)];",
        lines(3000, |index| format!("v{index} = -x,"))
    );
    let branches = "if (x > 0.0) { y += last; }\n".repeat(1000);
    fragment(shader(&table, &(locals + &branches)), &Options::default()).unwrap();
}

#[test]
fn else_if_chains() {
    for branch in [
        "if (x > 0.0) y = x; else ",
        "if (x > 0.0) { y = x; } else ",
        "if (x > 0.0) do y += x; while (y < x); else ",
        "if (x > 0.0) struct S { float a; } s; else ",
    ] {
        bounded("`else if` chain", 100, 20_000, |length| {
            shader("", &format!("{}y = 0.0;", branch.repeat(length)))
        });
    }
}

#[test]
fn macro_expansion() {
    let doubling = |leaf: &str, depth: usize| {
        let chain = lines(depth, |index| {
            format!("#define M{} M{index} M{index}", index + 1)
        });
        shader(&format!("#define M0 {leaf}\n{chain}"), &format!("M{depth}"))
    };
    bounded("macro expansion", 8, 60, |depth| doubling("y += x;", depth));
    bounded("macro expansion", 8, 60, |depth| doubling("", depth));
    bounded("depth of macro calls", 100, 1000, |depth| {
        shader(
            "#define F(a) a",
            &format!("y = {}x{};", "F(".repeat(depth), ")".repeat(depth)),
        )
    });
    let paste = "#define JOIN(a) a##a\n#define TWICE(a) JOIN(a)";
    bounded("length of a name", 4, 60, |depth| {
        shader(
            paste,
            &format!("float {}z{};", "TWICE(".repeat(depth), ")".repeat(depth)),
        )
    });
}

#[test]
fn array_size() {
    bounded("array size", 1000, 2_000_000_000, |count| {
        shader(&format!("float table[{count}];"), "y = table[1];")
    });
    bounded("array size", 10, 60_000, |count| {
        shader(
            &format!("float table[{count}][{count}];"),
            "y = table[1][1];",
        )
    });
}

#[test]
fn includes() {
    let folder = tempfile::tempdir().unwrap();
    let error = |text: &str| {
        let source = Source::new(
            folder.path().join("main.frag"),
            shader(text, ""),
            Stage::Fragment,
        );
        translate(&source, &Options::default())
            .map(drop)
            .unwrap_err()
            .to_string()
    };
    fs::write(folder.path().join("self.h"), "#include \"self.h\"\n").unwrap();
    assert!(error("#include \"self.h\"").contains("include depth"));
    fs::write(folder.path().join("0.h"), "").unwrap();
    for index in 0..40 {
        fs::write(
            folder.path().join(format!("{}.h", index + 1)),
            format!("#include \"{index}.h\"\n").repeat(2),
        )
        .unwrap();
    }
    assert!(error("#include \"40.h\"").contains("number of includes"));
    fs::write(folder.path().join("wide.h"), " ".repeat(1 << 20)).unwrap();
    assert!(error(&"#include \"wide.h\"\n".repeat(40)).contains("all includes"));
}
