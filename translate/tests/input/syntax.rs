//! Where GLSL's parser stops, and how it groups what it accepts.

use crate::{fragment, options};

fn shader(body: &str) -> String {
    format!("in vec4 v;\nout vec4 color;\nvoid main() {{ float a = v.x, b = v.y; {body} }}\n")
}

#[test]
fn a_syntax_error_names_the_first_token_that_does_not_fit() {
    for (body, token) in [
        ("color = vec4(, a);", ","),
        ("color = vec4(a,);", ")"),
        ("a + b = 1.0;", "="),
        ("a = a > b ? a;", ";"),
        ("float c[2] = { a b };", "b"),
        ("do a++; until (a > b);", "until"),
        ("for (; a < b) a++;", ")"),
        ("else a++;", "else"),
    ] {
        let error = fragment(shader(body), &options()).unwrap_err().to_string();
        assert!(error.contains(&format!("unexpected `{token}`")), "{error}");
    }
}

#[test]
fn a_missing_semicolon_is_suggested_only_where_one_would_fit() {
    for (body, fits) in [("a = b\nb = a;", true), ("a = (b\nb);", false)] {
        let error = fragment(shader(body), &options()).unwrap_err().to_string();
        assert_eq!(error.contains("is a `;` missing"), fits, "{error}");
    }
}

#[test]
fn a_precision_statement_is_a_whole_statement() {
    let error = fragment(shader("a = -precision highp float; b;"), &options()).unwrap_err();
    assert!(error.to_string().contains("unexpected `;`"), "{error}");
    let body = "if (a > b) precision highp float; a++; else b++;";
    let error = fragment(shader(body), &options()).unwrap_err();
    assert!(error.to_string().contains("unexpected `else`"), "{error}");
}
