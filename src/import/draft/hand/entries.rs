//! The entry points in a folder of WGSL.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexSet;
use naga::{Module, ShaderStage};
use shaderport_manifest::lock::plain_text;
use shaderport_oracle::{Folder, Linked, Unlinked, parse_wgsl};
use shaderport_plan::wgsl::tokens::{Class, pieces};
use shaderport_translate::Stage;

use crate::error::{Error, Result, Warning};
use crate::import::upstream::paths::file_name;
use crate::project::files;

/// Each condition that is tried costs one more reading of its file.
const MOST_CONDITIONS: usize = 32;

pub struct EntryPoint {
    /// From the folder.
    pub file: String,
    pub name: String,
    pub stage: Stage,
    /// With no other entry point.
    pub module: Module,
    /// Those that must be on for it to be there and valid.
    pub conditions: Vec<String>,
    /// Under those, its file has no other that it could be taken for.
    pub is_only: bool,
    /// The words of its file's code.
    pub words: HashSet<String>,
}

impl EntryPoint {
    pub fn stem(&self) -> &str {
        file_name(&self.file).split('.').next().unwrap_or_default()
    }

    pub fn has_attributes(&self) -> bool {
        let mut arguments = self.module.entry_points[0].function.arguments.iter();
        arguments.any(|argument| !matches!(argument.binding, Some(naga::Binding::BuiltIn(_))))
    }
}

/// Reads the files of a folder, and turns on the conditions that they need.
pub struct Reader<'a> {
    pub dir: &'a Path,
    pub folder: Folder,
    /// Upstream's macros.
    pub defines: Vec<(String, String)>,
    /// The bits of each number that upstream has.
    pub numbers: IndexSet<u32>,
}

pub fn numbers(wgsl: &str) -> impl Iterator<Item = u32> {
    let literals = pieces(wgsl, true).filter(|piece| piece.0 == Class::Number);
    literals.filter_map(|(_, text)| {
        Some(
            text.trim_end_matches(['f', 'h', 'i', 'u'])
                .parse::<f32>()
                .ok()?
                .to_bits(),
        )
    })
}

/// The names that `wgsl` has, in one style.
pub fn words(wgsl: &str) -> HashSet<String> {
    let names = pieces(wgsl, true).filter(|piece| piece.0 == Class::Word);
    names
        .map(|(_, name)| name.replace('_', "").to_lowercase())
        .collect()
}

impl Reader<'_> {
    /// A file that has an entry point and is not valid gets a warning.
    pub fn entry_points(&self, warnings: &mut Vec<Warning>) -> Result<Vec<EntryPoint>> {
        let mut entries = Vec::<EntryPoint>::new();
        for file in self.folder.files() {
            let text = plain_text(&files::read(&self.dir.join(&file))?);
            if !["@vertex", "@fragment", "@compute"]
                .iter()
                .any(|stage| text.contains(stage))
            {
                continue;
            }
            let (needed, linked) = match self.completed(&file, Vec::new()) {
                Ok(valid) => valid,
                Err(cause) => {
                    let (path, cause) =
                        (self.dir.join(&file), shaderport_oracle::Error::from(cause));
                    warnings.push(Warning::new(format_args!(
                        "{} is left out\n{cause}",
                        path.display()
                    )));
                    continue;
                }
            };
            // One file may hold every pass, each behind a condition.
            let others = linked.undefined.iter().take(MOST_CONDITIONS);
            let others = others.filter_map(|one| {
                self.completed(&file, [&needed[..], std::slice::from_ref(one)].concat())
                    .ok()
            });
            for (conditions, linked) in [(needed.clone(), linked.clone())].into_iter().chain(others)
            {
                for entry in entry_points(&file, &linked.text, &conditions)? {
                    let is_new = entries
                        .iter()
                        .all(|known| (&known.file, &known.name) != (&entry.file, &entry.name));
                    entries.extend(is_new.then_some(entry));
                }
            }
        }
        match entries.is_empty() {
            true => Err(Error::input(format_args!(
                "no valid .wgsl file in {} has an entry point",
                self.dir.display()
            ))),
            false => Ok(entries),
        }
    }

    fn link(&self, file: &str, conditions: &[String]) -> std::result::Result<Linked, Unlinked> {
        let on = conditions
            .iter()
            .map(|name| (name.clone(), "true".to_owned()));
        self.folder.link(
            Path::new(file),
            &Vec::from_iter(self.defines.iter().cloned().chain(on)),
        )
    }

    /// With a further condition for each name that is declared only behind one.
    /// Where several would do, each is tried with the rest, and the one whose numbers upstream has is taken.
    fn completed(
        &self,
        file: &str,
        mut conditions: Vec<String>,
    ) -> std::result::Result<(Vec<String>, Linked), Unlinked> {
        let mut rivals = Vec::new();
        let mut linked = loop {
            let unlinked = match self.link(file, &conditions) {
                Ok(linked) => break linked,
                Err(unlinked) => unlinked,
            };
            let declares = |one: &&String| match self
                .link(file, &[&conditions[..], std::slice::from_ref(one)].concat())
            {
                Ok(_) => true,
                Err(next) => next.missing.is_some() && next.missing != unlinked.missing,
            };
            let tried = unlinked
                .undefined
                .iter()
                .take(MOST_CONDITIONS)
                .filter(|_| unlinked.missing.is_some());
            let fitting = Vec::from_iter(tried.filter(declares).cloned());
            let Some(first) = fitting
                .first()
                .filter(|_| conditions.len() < MOST_CONDITIONS)
            else {
                return Err(unlinked);
            };
            conditions.push(first.clone());
            rivals.push((conditions.len() - 1, fitting));
        };
        let shared = |linked: &Linked| {
            IndexSet::<u32>::from_iter(numbers(&linked.text))
                .intersection(&self.numbers)
                .count()
        };
        for (place, rival) in rivals
            .into_iter()
            .flat_map(|(place, all)| all.into_iter().map(move |one| (place, one)))
        {
            let mut other = conditions.clone();
            other[place] = rival;
            if let Some(better) = self
                .link(file, &other)
                .ok()
                .filter(|own| shared(own) > shared(&linked))
            {
                (conditions, linked) = (other, better);
            }
        }
        Ok((conditions, linked))
    }
}

fn entry_points(file: &str, text: &str, conditions: &[String]) -> Result<Vec<EntryPoint>> {
    let whole = parse_wgsl(file, text)?.0;
    let is_vertex = |point: &naga::EntryPoint| point.stage == ShaderStage::Vertex;
    let entries = whole.entry_points.iter().filter_map(|point| {
        let stage = match point.stage {
            ShaderStage::Vertex => Stage::Vertex,
            ShaderStage::Fragment => Stage::Fragment,
            ShaderStage::Compute => Stage::Compute,
            _ => return None,
        };
        let mut module = whole.clone();
        module.entry_points = vec![point.clone()];
        let rivals = whole
            .entry_points
            .iter()
            .filter(|other| is_vertex(other) == is_vertex(point));
        Some(EntryPoint {
            file: file.to_owned(),
            name: point.name.clone(),
            stage,
            module,
            conditions: conditions.to_vec(),
            is_only: rivals.count() == 1,
            words: words(text),
        })
    });
    Ok(entries.collect())
}
