//! The entry points in a folder of WGSL.

use std::path::Path;

use naga::{Module, ShaderStage};
use shaderport_manifest::lock::plain_text;
use shaderport_oracle::parse_wgsl;
use shaderport_translate::Stage;

use crate::error::{Error, Result, Warning};
use crate::import::upstream::paths::{file_name, join};
use crate::project::{file_names, files};

pub struct EntryPoint {
    /// From the folder.
    pub file: String,
    pub name: String,
    pub stage: Stage,
    /// With no other entry point.
    pub module: Module,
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

/// A file that is not valid on its own gets a warning, since it may be a part that others import.
pub fn read(dir: &Path, warnings: &mut Vec<Warning>) -> Result<Vec<EntryPoint>> {
    let mut entries = Vec::new();
    for file in wgsl_files(dir, "")? {
        let path = dir.join(&file);
        match parse_wgsl(&path.to_string_lossy(), &plain_text(&files::read(&path)?)) {
            Ok((module, _)) => entries.extend(entry_points(&file, &module)),
            Err(cause) => warnings.push(Warning::new(format_args!(
                "{} is left out\n{cause}",
                path.display()
            ))),
        }
    }
    match entries.is_empty() {
        true => Err(Error::input(format_args!(
            "no valid .wgsl file in {} has an entry point",
            dir.display()
        ))),
        false => Ok(entries),
    }
}

fn wgsl_files(dir: &Path, folder: &str) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for name in file_names(&dir.join(folder))?
        .iter()
        .filter(|name| !name.starts_with('.'))
    {
        let file = join(folder, name);
        let path = dir.join(&file);
        if path.is_dir() && !path.is_symlink() {
            found.extend(wgsl_files(dir, &file)?);
        } else if name.to_lowercase().ends_with(".wgsl") {
            found.push(file);
        }
    }
    Ok(found)
}

fn entry_points<'a>(file: &'a str, module: &'a Module) -> impl Iterator<Item = EntryPoint> + 'a {
    module.entry_points.iter().filter_map(move |point| {
        let stage = match point.stage {
            ShaderStage::Vertex => Stage::Vertex,
            ShaderStage::Fragment => Stage::Fragment,
            ShaderStage::Compute => Stage::Compute,
            _ => return None,
        };
        let mut module = module.clone();
        module.entry_points = vec![point.clone()];
        Some(EntryPoint {
            file: file.to_owned(),
            name: point.name.clone(),
            stage,
            module,
        })
    })
}
