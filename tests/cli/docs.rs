//! Every link in the docs leads to a file, and to a heading if it names one.

use std::fs;
use std::path::Path;

/// The lines outside fenced code.
fn prose(page: &Path) -> Vec<String> {
    let text = format!("\n{}", fs::read_to_string(page).unwrap());
    let lines = text.split("\n```").step_by(2).flat_map(str::lines);
    lines.map(str::to_owned).collect()
}

/// As GitHub makes it of a heading.
fn anchor(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim();
    let is_dropped = |c: char| !c.is_alphanumeric() && !" -_".contains(c);
    Some(
        title
            .to_lowercase()
            .replace(is_dropped, "")
            .replace(' ', "-"),
    )
}

fn links(line: &str) -> Vec<String> {
    let outside_code: String = line.split('`').step_by(2).collect();
    let targets = outside_code.split("](").skip(1);
    let targets = targets.filter_map(|rest| Some(rest.split_once(')')?.0.to_owned()));
    targets.filter(|link| !link.contains("://")).collect()
}

fn resolves(page: &Path, link: &str) -> bool {
    let (file, heading) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => page.to_owned(),
        _ => page.with_file_name(file),
    };
    let is_it = |line: &String| anchor(line).as_deref() == Some(heading);
    target.exists() && (heading.is_empty() || prose(&target).iter().any(is_it))
}

#[test]
fn every_link_resolves() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = ["", "docs", "npm"].map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let files = folders
        .into_iter()
        .flatten()
        .map(|file| file.unwrap().path());
    let mut all = Vec::new();
    for page in files.filter(|file| file.extension() == Some("md".as_ref())) {
        let found = Vec::from_iter(prose(&page).iter().flat_map(|line| links(line)));
        all.extend(found.into_iter().map(|link| (page.clone(), link)));
    }
    assert!(!all.is_empty());
    all.retain(|(page, link)| !resolves(page, link));
    assert!(all.is_empty(), "{all:#?}");
}
