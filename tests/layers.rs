//! No circle of imports crosses a folder of `oracle`, `plan` or `ir`. docs/architecture.md draws their layers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// A module or an item, by its path from the crate's root.
type Name = Vec<String>;

#[test]
fn no_import_circle_crosses_a_folder() {
    for name in ["oracle", "plan", "ir"] {
        let mut files = BTreeMap::new();
        read(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join(name).join("src"),
            "",
            &mut files,
        );
        assert!(files.len() > 5, "{name} has moved");
        let circles = circles(&files);
        assert!(circles.is_empty(), "in {name}/src:\n{}", circles.join("\n"));
    }
}

#[test]
fn a_circle_is_found_behind_a_re_export() {
    let with = |import: &str| {
        let files = [
            ("lib.rs", "mod low; mod high; pub use high::{part::Top};"),
            ("high/mod.rs", "pub mod part;"),
            ("high/part.rs", "fn f() { crate::low::g() }"),
            ("low.rs", import),
        ];
        circles(&files.map(|(path, text)| (path.into(), text.into())).into())
    };
    assert_eq!(with("use std::fmt; // crate::Top"), [""; 0]);
    assert_eq!(
        with("use crate::Top;")[0],
        "high/part.rs -> low.rs -> high/part.rs"
    );
}

/// Adds each file's code, without its tests.
fn read(root: &Path, folder: &str, files: &mut BTreeMap<String, String>) {
    for entry in root.join(folder).read_dir().unwrap().map(Result::unwrap) {
        let path = format!("{folder}{}", entry.file_name().display());
        if entry.path().is_dir() {
            read(root, &format!("{path}/"), files);
        } else if path.ends_with(".rs") && !path.ends_with("tests.rs") {
            let text = std::fs::read_to_string(entry.path()).unwrap();
            files.insert(path, text.split("\nmod tests {").next().unwrap().into());
        }
    }
}

/// The shortest circle through each import that leaves a folder.
fn circles(files: &BTreeMap<String, String>) -> Vec<String> {
    let imports = imports(files);
    let folder = |file: &str| Path::new(file).parent().map(Path::to_owned);
    let mut found = Vec::new();
    for (&from, all) in &imports {
        for &to in all.iter().filter(|to| folder(to) != folder(from)) {
            let (mut ways, mut seen) = (vec![vec![from, to]], BTreeSet::new());
            for index in 0.. {
                let Some(way) = ways.get(index).cloned() else {
                    break;
                };
                if way.last() == Some(&from) {
                    found.push(way.join(" -> "));
                    break;
                }
                let next = imports[way[way.len() - 1]]
                    .iter()
                    .filter(|&&next| seen.insert(next));
                ways.extend(next.map(|&next| [&way[..], &[next]].concat()));
            }
        }
    }
    found
}

/// For each file, those that define what it names.
fn imports(files: &BTreeMap<String, String>) -> BTreeMap<&str, BTreeSet<&str>> {
    let module = |file: &str| -> Name {
        let parts = file.trim_end_matches(".rs").split('/');
        parts
            .filter(|part| !["mod", "lib"].contains(part))
            .map(Into::into)
            .collect()
    };
    let modules: BTreeMap<Name, &str> = files.keys().map(|file| (module(file), &**file)).collect();
    // What a file's paths stand for, where they lead into this crate.
    let absolute = |own: &Name, path: Name| {
        let is_child = modules.contains_key(&[own, &path[..1]].concat());
        let mut name = match &*path[0] {
            "crate" => Vec::new(),
            first if first == "super" || is_child => own.clone(),
            _ => return None,
        };
        for part in path {
            match &*part {
                "crate" | "self" => {}
                "super" => drop(name.pop()),
                _ => name.push(part),
            }
        }
        Some(name)
    };
    let named: BTreeMap<&str, Vec<Name>> = (modules.iter())
        .map(|(own, &file)| {
            let paths = paths(&files[file]).into_iter();
            (file, paths.filter_map(|path| absolute(own, path)).collect())
        })
        .collect();
    let definition = |name: &Name| {
        let mut name = name;
        for _ in files {
            let depth = (0..=name.len())
                .rfind(|&end| modules.contains_key(&name[..end]))
                .unwrap();
            let file = modules[&name[..depth]];
            // The module may only have imported the item, or exported it again.
            let is_source =
                |other: &&Name| other.last() == name.get(depth) && !name.starts_with(other);
            match named[file].iter().find(is_source) {
                Some(source) if !defines(&files[file], &name[depth]) => name = source,
                _ => return file,
            }
        }
        panic!("{name:?} is defined nowhere");
    };
    let all = named.iter();
    all.map(|(&file, names)| (file, names.iter().map(definition).collect()))
        .collect()
}

fn defines(text: &str, item: &str) -> bool {
    let kinds = ["const", "enum", "fn", "static", "struct", "trait", "type"];
    let words = Vec::from_iter(text.split(|c| !is_word(c)));
    (words.windows(2)).any(|pair| pair[1] == item && kinds.contains(&pair[0]))
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Every path of two or more parts. `a::{b, c}` is `a::b` and `a::c`.
fn paths(text: &str) -> Vec<Name> {
    let lines = text.lines().map(|line| line.split("//").next().unwrap());
    let code = lines.collect::<Vec<_>>().join("\n").replace("::", "\\");
    let (mut found, mut path, mut groups) = (Vec::new(), Name::new(), Vec::<Name>::new());
    for piece in code.split_inclusive(|c| !is_word(c)) {
        let word = piece.trim_end_matches(|c| !is_word(c));
        path.extend((!word.is_empty()).then(|| word.to_owned()));
        match &piece[word.len()..] {
            "\\" => continue,
            "{" if word.is_empty() && !path.is_empty() => groups.push(path.clone()),
            end => {
                found.extend((!word.is_empty() && path.len() > 1).then(|| path.clone()));
                groups.pop_if(|_| end == "}");
            }
        }
        path = groups.last().cloned().unwrap_or_default();
    }
    found
}
