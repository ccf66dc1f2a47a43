use super::*;
use crate::diagnostic::render;

fn run_with(bytes: &[u8], options: &Options) -> (Preprocessed, String) {
    let (mut sources, mut problems) = (Sources::default(), Vec::new());
    let file = sources.add("test.frag".into(), bytes);
    let unit = preprocess(
        &mut sources,
        &[file],
        options,
        Language::Glsl,
        &crate::front::FrontEnd::predefined(
            &crate::front::glsl::Glsl,
            crate::Stage::Fragment,
            &options.features,
        ),
        &[],
        &mut problems,
    );
    (unit, render(&problems, &sources).to_string())
}

fn run(text: &str) -> (Preprocessed, String) {
    run_with(text.as_bytes(), &Options::default())
}

fn spelt(tokens: &[Token]) -> String {
    tokens
        .iter()
        .map(|token| token.text.as_str())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn gives_the_tokens_that_a_driver_sees() {
    for (text, expected) in [
        ("/* a **/ int a; /* b */", "int a ;"),
        ("a // b \\\nc\nd", "a d"),
        (
            "flo\\\nat x +\\\n= 0x1e+3 1.e-2f .5 1u a.x",
            "float x += 0x1e + 3 1.e-2f .5 1u a . x",
        ),
        ("a<<=b^^c>>d", "a <<= b ^^ c >> d"),
        (
            "#define M(a, b) max(a, b)\nM(M(1., 2.), 3.)",
            "max ( max ( 1. , 2. ) , 3. )",
        ),
        (
            "#define J(a, b) a##b\n#define K(a, b) J(a, b)\n#define L 2\nK(g, L) J(g, L) J(, x) J(y, )",
            "g2 gL x y",
        ),
        (
            "#define J(a, b, c) q a##b##c\nJ(,,z) J(x,,z) J(1,.,5)",
            "q z q xz q 1.5",
        ),
        ("#define T(x) 2*x\n#define D T\nD(4) D", "2 * 4 T"),
        ("#define A A B\n#define B A\nA B", "A A A B"),
        ("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g"),
        ("#define P (x) x\n#define E() e\nP E()", "( x ) x e"),
        (
            "#define V(a, ...) a(__VA_ARGS__)\nV(f, 1, 2) V(g)",
            "f ( 1 , 2 ) g ( )",
        ),
        ("#define F(x) x\nF(\n#if 0\na\n#else\nb\n#endif\n)", "b"),
        (
            "#define X\n#define D defined(X)\n#if D && !defined Y && (7 / 2 == 3 || 1 / 0)\na\n#endif",
            "a",
        ),
        (
            "#if 0\n#if 1 / 0\n#bad '\n#else\na\n#endif\n#elif 010 == 8\nb\n#elif 1\nc\n#else\nd\n#endif",
            "b",
        ),
        (
            "// top\n#version 300 es\n__VERSION__ GL_ES __LINE__\n#line 40 2\n__LINE__ __FILE__",
            "300 1 3 40 2",
        ),
        (
            "#version 450\n#extension GL_X_y : require\n#pragma what\nGL_ES GL_core_profile",
            "GL_ES 1",
        ),
    ] {
        let (unit, problems) = run(text);
        assert_eq!(
            (spelt(&unit.tokens).as_str(), problems.as_str()),
            (expected, ""),
            "{text}"
        );
    }
}

#[test]
fn records_each_use_of_a_macro() {
    let (unit, _) = run("#define K 2.0\n#define SQ(x) (x * x)\n#define ALIAS SQ\na SQ(K) ALIAS(1)");
    let describe = |found: &Expansion| {
        let tokens = &unit.tokens[found.tokens.start as usize..found.tokens.end as usize];
        format!("{} {} [{}]", found.name, found.object_like, spelt(tokens))
    };
    let uses: Vec<String> = unit.expansions.iter().map(describe).collect();
    assert_eq!(
        uses,
        [
            "SQ false [( 2.0 * 2.0 )]",
            "K true [2.0]",
            "K true [2.0]",
            "ALIAS false []",
            "SQ false [( 1 * 1 )]"
        ]
    );
    assert_eq!(unit.expansions[2].parent, Some(0));
}

#[test]
fn keeps_live_comments_and_blank_lines_in_place() {
    let (unit, _) = run("// top\n\n\n#define K 1 // why\na /* after */\n#if 0\n// dead\n#endif\nb");
    let describe = |trivia: &Trivia| match &trivia.kind {
        TriviaKind::Note(Note::Comment { text, trailing }) => {
            format!("{} {text} {trailing}", trivia.before)
        }
        TriviaKind::Define { name, .. } => format!("{} {name}", trivia.before),
        other => format!("{} {other:?}", trivia.before),
    };
    let trivia: Vec<String> = unit.trivia.iter().map(describe).collect();
    assert_eq!(
        trivia,
        [
            "0 // top false",
            "0 Note(Blank)",
            "0 K",
            "0 // why true",
            "1 /* after */ true",
            "1 Directive",
            "1 Directive"
        ]
    );
}

#[test]
fn errors_name_the_place_and_the_cause() {
    for (text, place, cause) in [
        ("a\n/* b", "test.frag:2:1", "never closed"),
        ("#error no QUALITY", "test.frag:1:1", "no QUALITY"),
        ("\n#ifdef A", "test.frag:2:1", "no `#endif`"),
        ("#defin A", "test.frag:1:1", "did you mean `#define`"),
        (
            "#define F(a) a\n F(1, 2)",
            "test.frag:2:2",
            "takes 1 argument, not 2",
        ),
        ("#define F @\n\n  F", "test.frag:3:3", "in this macro"),
        (
            "#line 70 \"other.glsl\"\n\n a @",
            "other.glsl:71:4",
            "no character `@`",
        ),
        ("#if 1.0\n#endif", "test.frag:1:5", "takes integers"),
        ("#include \"absent.h\"", "test.frag:1:1", "absent.h"),
    ] {
        let (_, problems) = run(text);
        assert!(
            problems.contains(place) && problems.contains(cause),
            "{text}\n{problems}"
        );
    }
}
