//! Past the front end, nothing knows the source language. Rust's privacy hides its tables, and this its names.

use std::path::Path;

fn leaks(path: &Path, found: &mut Vec<String>) {
    if path.is_dir() {
        return (path.read_dir().unwrap()).for_each(|entry| leaks(&entry.unwrap().path(), found));
    }
    let text = std::fs::read_to_string(path).unwrap();
    // A unit test may spell its input in any language.
    let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    for (number, line) in (1..).zip(product.lines()) {
        // A comment may say which language's rule a pass is there for.
        let code = line
            .split("// ")
            .next()
            .unwrap()
            .split("//! ")
            .next()
            .unwrap();
        if line.contains("gl_")
            || ["glsl", "hlsl"]
                .iter()
                .any(|name| code.to_lowercase().contains(name))
        {
            found.push(format!("{}:{number}: {}", path.display(), line.trim()));
        }
    }
}

#[test]
fn the_tree_and_its_passes_know_no_source_language() {
    let mut found = Vec::new();
    for folder in ["tree", "rewrite", "lower"] {
        leaks(
            &Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("src")
                .join(folder),
            &mut found,
        );
    }
    assert!(
        found.is_empty(),
        "ask `Dialect` instead:\n{}",
        found.join("\n")
    );
}
