//! What each lowering does to the tree, alone.
//!
//! `tests/lowerings/NAME.txt` holds small shaders, each under a line `//== FILE OPTION..`. Under `//== tree` follows
//! their dump: lines with `-` are there only before that lowering, and lines with `+` only after it.
//! `UPDATE_SNAPSHOTS=1` writes that part.

use shaderport_translate::{Options, Source, Stage, dump_trees};
use similar::TextDiff;
use std::fs;
use std::path::{Path, PathBuf};

const TREE: &str = "//== tree\n";
/// The lines that are shown around a change.
const CONTEXT: usize = 10;
/// Some lowerings act only on a very long line, of which the ends are shown.
const LINE_END: usize = 90;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lowerings")
}

fn read(input: &str) -> (Vec<Source>, Options) {
    let (mut sources, mut options) = (Vec::new(), crate::options());
    for section in input.split("//== ").skip(1) {
        let (heading, text) = section.split_once('\n').unwrap();
        let mut words = heading.split_whitespace();
        let file = words.next().unwrap();
        let mut source = Source::new(file, text, Stage::from_path(file.as_ref()).unwrap());
        for word in words {
            match word.split(['=', ':']).collect::<Vec<_>>()[..] {
                ["library"] => options.library = true,
                ["has-partner"] => options.has_partner = true,
                ["entry-point", name] => source.entry_point = Some(name.into()),
                ["format", image, format] => {
                    let format = shaderport_translate::Format::from_name(format).unwrap();
                    options.image_formats.push((image.into(), format))
                }
                ["pin", name, binding] => options
                    .pinned_bindings
                    .push((name.into(), (0, binding.parse().unwrap()))),
                _ => options.features.push(word.parse().unwrap()),
            }
        }
        sources.push(source);
    }
    (sources, options)
}

fn change(before: &str, after: &str) -> String {
    let diff = TextDiff::from_lines(before, after);
    let mut hunks = Vec::new();
    for group in diff.grouped_ops(CONTEXT) {
        let lines = group
            .iter()
            .flat_map(|op| diff.iter_changes(op))
            .map(|change| {
                let line = change.value();
                match line
                    .len()
                    .checked_sub(LINE_END)
                    .filter(|&rest| rest > LINE_END)
                {
                    Some(rest) => format!(
                        "{} {} .. {}",
                        change.tag(),
                        &line[..LINE_END],
                        &line[rest..]
                    ),
                    None => format!("{} {line}", change.tag()),
                }
            });
        hunks.push(lines.collect::<String>());
    }
    hunks.join("..\n")
}

fn check(lowering: &str) -> Result<(), String> {
    let path = folder().join(format!("{lowering}.txt"));
    let text = fs::read_to_string(&path).map_err(|_| format!("it has no {}", path.display()))?;
    let text = text.replace("\r\n", "\n");
    let (input, expected) = text.split_once(TREE).unwrap_or((&text, ""));
    let (sources, options) = read(input);
    let trees = dump_trees(&sources, &options).map_err(|errors| errors.to_string())?;
    let Some([(_, before), (_, after)]) = trees.windows(2).find(|pair| pair[1].0 == lowering)
    else {
        return Err(format!(
            "an earlier lowering fails:\n{}",
            trees[trees.len() - 1].1
        ));
    };
    if before == after {
        return Err(format!("it changes nothing in\n{before}"));
    }
    let found = change(before, after);
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        return fs::write(&path, format!("{input}{TREE}{found}"))
            .map_err(|error| error.to_string());
    }
    match found == expected {
        true => Ok(()),
        false => Err(format!("it now does this:\n{found}")),
    }
}

#[test]
fn each_lowering_changes_its_input_as_recorded() {
    let (sources, options) = read("//== empty.comp\nvoid main() {}");
    let trees = dump_trees(&sources, &options).unwrap();
    let mut lowerings: Vec<&str> = trees[1..].iter().map(|(name, _)| *name).collect();
    let fault = |name: &&str| Some(format!("{name}: {}", check(name).err()?));
    let faults: Vec<String> = lowerings.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));

    let stem = |entry: fs::DirEntry| {
        entry
            .path()
            .file_stem()
            .unwrap()
            .to_string_lossy()
            .into_owned()
    };
    let mut files: Vec<String> = folder()
        .read_dir()
        .unwrap()
        .map(Result::unwrap)
        .map(stem)
        .collect();
    files.sort();
    lowerings.sort();
    assert_eq!(files, lowerings, "each file has one lowering");
}
