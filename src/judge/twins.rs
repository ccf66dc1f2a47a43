//! A folder in which each WGSL file has a twin of the same name upstream.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use shaderport_oracle::{Folder, LibraryProof, Outcome};

use crate::error::{Error, Result};

/// What may follow a port's name in its twin's, in the order tried. The last finds `a.frag` for `a.frag.wgsl`.
const ENDINGS: [&str; 10] = [
    ".glsl", ".frag", ".comp", ".vert", ".fs", ".cs", ".vs", ".fsh", ".hlsl", "",
];

/// Each file of `upstream` with its port in `folder`, whose path is `ports`. Then the ports that have no twin.
pub fn find(
    upstream: &Path,
    ports: &Path,
    folder: &Folder,
) -> Result<(Vec<[PathBuf; 2]>, Vec<String>)> {
    let (mut pairs, mut alone) = (Vec::new(), Vec::new());
    for file in folder.files() {
        let stem = file.rsplit_once('.').map_or(file.as_str(), |parts| parts.0);
        let mut twins = ENDINGS
            .iter()
            .map(|ending| upstream.join(format!("{stem}{ending}")));
        match twins.find(|twin| twin.is_file()) {
            Some(twin) => pairs.push([twin, ports.join(&file)]),
            None => alone.push(file),
        }
    }
    match pairs.is_empty() {
        true => Err(Error::input(format_args!("no .wgsl or .wesl file in {} has a twin in {}", ports.display(), upstream.display()))
            .help("twins have the same path but for the extension, as math/ease.glsl and math/ease.wgsl do")),
        false => Ok((pairs, alone)),
    }
}

/// What `prove` finds in a folder.
#[derive(Serialize)]
pub struct Twins {
    format: u32,
    pub outcome: Outcome,
    files: Vec<LibraryProof>,
    /// The ports that have no twin.
    alone: Vec<String>,
}

impl Twins {
    pub fn new(files: Vec<LibraryProof>, alone: Vec<String>) -> Self {
        // Two files of constants have nothing to compare.
        let has_code = |own: &&LibraryProof| {
            own.refused.is_some() || !own.functions.is_empty() || !own.omissions().is_empty()
        };
        let outcome = files
            .iter()
            .filter(has_code)
            .map(LibraryProof::outcome)
            .max();
        Self {
            format: 1,
            outcome: outcome.unwrap_or(Outcome::Skipped),
            files,
            alone,
        }
    }
}

const COLUMNS: [&str; 5] = ["proved", "FAILED", "not proved", "missing", "unpaired"];

fn counts(file: &LibraryProof) -> [usize; 5] {
    let count = |outcome| {
        file.functions
            .iter()
            .filter(|own| own.proof.outcome() == outcome)
            .count()
    };
    [
        count(Outcome::Passed),
        count(Outcome::Failed),
        count(Outcome::Skipped),
        file.missing.len(),
        file.unpaired.len(),
    ]
}

/// All that is not proved or has a premise, and then a row for each file.
impl fmt::Display for Twins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for file in &self.files {
            let mut open = file.clone();
            open.functions.retain(|own| {
                own.proof.outcome() != Outcome::Passed || !own.proof.premises.is_empty()
            });
            write!(f, "{open}")?;
        }
        self.alone
            .iter()
            .try_for_each(|file| writeln!(f, "{file}: it has no twin"))?;
        let width = self
            .files
            .iter()
            .map(|file| file.port.chars().count())
            .max()
            .unwrap_or(0)
            .max(12);
        let mut row = |name: &str, cells: [String; 5]| {
            let cells = cells
                .iter()
                .zip(COLUMNS)
                .map(|(cell, title)| format!("  {cell:>0$}", title.len()));
            writeln!(
                f,
                "{}",
                format!("{name:<width$}{}", String::from_iter(cells)).trim_end()
            )
        };
        row("", Default::default())?;
        row("functions of", COLUMNS.map(str::to_owned))?;
        let mut totals = [0; 5];
        for file in &self.files {
            let mut cells = counts(file).map(|count| {
                if count > 0 {
                    count.to_string()
                } else {
                    String::new()
                }
            });
            file.refused
                .iter()
                .for_each(|_| cells[0] = "not compared".into());
            row(&file.port, cells)?;
            totals
                .iter_mut()
                .zip(counts(file))
                .for_each(|(total, count)| *total += count);
        }
        let refused = self
            .files
            .iter()
            .filter(|file| file.refused.is_some())
            .count();
        row(
            &format!("{} files", self.files.len()),
            totals.map(|count| count.to_string()),
        )?;
        match refused {
            0 => Ok(()),
            _ => writeln!(f, "{refused} of the files could not be compared"),
        }
    }
}
