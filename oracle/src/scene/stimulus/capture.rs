//! The user's own frames: `<input>.<number>.exr` or `.png`, as the host stores them, and an
//! optional `frames.json` with what pictures cannot hold.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glam::UVec2;
use itertools::Itertools;
use serde::Deserialize;
use shaderport_manifest::{Format, MAX_FRAMES, MAX_TEXTURE_SIDE, Manifest};
use shaderport_plan::paste::read_text;

use super::facts::Facts;
use crate::Error;
use crate::scene::encode::file::from_picture;
use crate::scene::encode::texels::Texels;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Notes {
    output_size: Option<[u32; 2]>,
    frames: Vec<FrameNotes>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct FrameNotes {
    jitter: Option<[f64; 2]>,
    reset: bool,
    exposure: Option<f64>,
}

#[derive(Debug)]
pub(crate) struct Capture {
    /// By input, in the order of their numbers.
    files: BTreeMap<String, Vec<PathBuf>>,
    notes: Notes,
    pub frames: u32,
    pub render_size: UVec2,
    pub output_size: UVec2,
}

/// The input and the frame number in a name such as `Depth.0007.exr` or `Depth_7.PNG`.
fn identify(path: &Path) -> Option<(&str, u64)> {
    let extension = path.extension()?.to_str()?.to_lowercase();
    let stem = path
        .file_stem()?
        .to_str()
        .filter(|_| extension == "exr" || extension == "png")?;
    let (name, number) = stem.rsplit_once(['.', '_', '-'])?;
    Some((name, number.parse().ok()?))
}

fn measure(path: &Path) -> Result<UVec2, Error> {
    if !path.is_file() {
        return Err(Error::in_file(path.display(), "it is not a regular file"));
    }
    let size = UVec2::from(
        image::image_dimensions(path).map_err(|cause| Error::in_file(path.display(), cause))?,
    );
    if size.min_element() == 0 || size.max_element() > MAX_TEXTURE_SIDE {
        let cause =
            format!("each side must be from 1 to the texture size limit of {MAX_TEXTURE_SIDE}");
        return Err(Error::in_file(path.display(), cause));
    }
    Ok(size)
}

impl Capture {
    pub fn open(dir: &Path, manifest: &Manifest) -> Result<Self, Error> {
        let refuse = |cause: String| Error::in_file(dir.display(), cause);
        let mut numbered: BTreeMap<String, BTreeMap<u64, PathBuf>> = BTreeMap::new();
        for entry in dir.read_dir().map_err(|cause| refuse(cause.to_string()))? {
            let path = entry.map_err(|cause| refuse(cause.to_string()))?.path();
            if let Some((name, number)) =
                identify(&path).filter(|(name, _)| manifest.inputs.contains_key(*name))
            {
                let twin = numbered
                    .entry(name.to_owned())
                    .or_default()
                    .insert(number, path.clone());
                if twin.is_some() {
                    return Err(refuse(format!("two files hold frame {number} of `{name}`")));
                }
            }
        }
        let lacking = |name: &str| {
            refuse(format!(
                "no frames of input `{name}`; name them `{name}.0.exr`, `{name}.1.exr` and so on, or `.png`"
            ))
        };
        let mut needed = manifest
            .inputs
            .iter()
            .filter(|(_, input)| input.role.is_some() && !input.optional);
        if let Some((name, _)) = needed.find(|(name, _)| !numbered.contains_key(name.as_str())) {
            return Err(lacking(name));
        }
        let at_render_size = |name: &&String| {
            let size = manifest.inputs[name.as_str()].size.as_deref();
            size.is_none_or(|size| size == "render")
        };
        let first_input = manifest.inputs.keys().next().map_or("Input", |name| name);
        let lead = numbered.keys().find_or_first(at_render_size);
        let lead = lead.ok_or_else(|| lacking(first_input))?;
        if let Some((other, _)) = numbered
            .iter()
            .find(|(_, files)| !files.keys().eq(numbered[lead].keys()))
        {
            return Err(refuse(format!(
                "`{other}` and `{lead}` do not have the same frame numbers"
            )));
        }
        let frames = numbered[lead].len() as u32;
        if frames > MAX_FRAMES {
            return Err(refuse(format!(
                "{frames} frames are over the frame count limit of {MAX_FRAMES}"
            )));
        }
        let render_size = numbered[lead]
            .values()
            .next()
            .map_or(Ok(UVec2::ONE), |first| measure(first))?;
        let notes = read_notes(&dir.join("frames.json"), frames)?;
        let output_size = notes.output_size.map_or(render_size, UVec2::from);
        let files = numbered
            .into_iter()
            .map(|(name, files)| (name, files.into_values().collect()))
            .collect();
        Ok(Self {
            files,
            notes,
            frames,
            render_size,
            output_size,
        })
    }

    pub fn holds(&self, input: &str) -> bool {
        self.files.contains_key(input)
    }

    /// Puts what the notes say in place of the stand-in scene's facts.
    pub fn amend(&self, facts: &mut Facts) {
        (facts.render_size, facts.output_size) = (self.render_size, self.output_size);
        (facts.previous_render_size, facts.max_render_size) = (self.render_size, self.render_size);
        let Some(now) = self.notes.frames.get(facts.frame as usize) else {
            return;
        };
        let before = &self.notes.frames[facts.frame.saturating_sub(1) as usize];
        facts.jitter = now.jitter.map_or(facts.jitter, Into::into);
        facts.previous_jitter = before.jitter.map_or(facts.previous_jitter, Into::into);
        facts.exposure = now.exposure.unwrap_or(1.0);
        facts.reset |= now.reset;
    }

    pub fn read(
        &self,
        input: &str,
        frame: u32,
        size: UVec2,
        format: Format,
    ) -> Result<Texels, Error> {
        let path = &self.files[input][frame as usize];
        let found = measure(path)?;
        if found != size {
            let cause = format!(
                "it is {}x{}, but input `{input}` is {}x{}",
                found.x, found.y, size.x, size.y
            );
            return Err(Error::in_file(path.display(), cause));
        }
        let picture = image::open(path).map_err(|cause| Error::in_file(path.display(), cause))?;
        Ok(from_picture(picture, format))
    }
}

fn read_notes(path: &Path, frames: u32) -> Result<Notes, Error> {
    if !path.exists() {
        return Ok(Notes::default());
    }
    let text = read_text(path).map_err(Error::new)?;
    let notes: Notes = serde_json::from_str(&text).map_err(|cause| {
        let place = format!("{}:{}:{}", path.display(), cause.line(), cause.column());
        Error::in_file(place, cause)
    })?;
    let cause = if ![0, frames as usize].contains(&notes.frames.len()) {
        format!(
            "it describes {} frames, but the folder has {frames}",
            notes.frames.len()
        )
    } else if notes
        .frames
        .iter()
        .any(|frame| frame.exposure.is_some_and(|exposure| exposure <= 0.0))
    {
        "an exposure must be above 0".into()
    } else {
        return Ok(notes);
    };
    Err(Error::in_file(path.display(), cause))
}
