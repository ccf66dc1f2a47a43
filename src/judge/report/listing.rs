//! Upstream beside its WGSL, with each WGSL line tied to the GLSL line that it came from.

use std::path::Path;

use serde::Serialize;
use shaderport_manifest::lock::plain_text;
use shaderport_translate::Translation;

use crate::error::Result;
use crate::judge::tokens::{Class, tokens};
use crate::project::files;

#[derive(Serialize)]
pub struct Listing {
    upstream: Vec<File>,
    port: File,
}

#[derive(Serialize)]
struct File {
    name: String,
    lines: Vec<Line>,
}

#[derive(Default, Serialize)]
struct Line {
    /// Equal on lines that match.
    link: Option<String>,
    /// CSS class, which may be empty, and text.
    spans: Vec<(&'static str, String)>,
}

impl Listing {
    /// Lines are linked only if `wgsl` is the translation itself. A file that gave no line is left out.
    pub fn of(
        name: &str,
        wgsl: &str,
        translation: &Translation,
        upstream_dir: &Path,
    ) -> Result<Self> {
        let origins = || translation.source_map.iter().flatten();
        let used: Vec<_> = translation
            .files
            .iter()
            .filter(|path| origins().any(|origin| origin.path == **path))
            .collect();
        let mut upstream = Vec::new();
        for (index, path) in used.iter().enumerate() {
            let name = files::portable(path.strip_prefix(upstream_dir).unwrap_or(path));
            let mut file = File::new(&name, &plain_text(&files::read(path)?));
            for (number, line) in (1..).zip(&mut file.lines) {
                line.link = Some(format!("{index}-{number}"));
            }
            upstream.push(file);
        }
        let mut port = File::new(name, wgsl);
        if wgsl == translation.wgsl {
            for (line, origin) in port.lines.iter_mut().zip(&translation.source_map) {
                line.link = origin.as_ref().and_then(|origin| {
                    let index = used.iter().position(|path| **path == origin.path)?;
                    Some(format!("{index}-{}", origin.line))
                });
            }
        }
        Ok(Self { upstream, port })
    }
}

impl File {
    fn new(name: &str, code: &str) -> Self {
        let mut lines = vec![Line::default()];
        for token in tokens(code.trim_end()) {
            let class = match token.class {
                Class::Comment if token.text.starts_with("// rewrite:") => "rewrite",
                Class::Comment => "comment",
                Class::Number => "number",
                _ => "",
            };
            for (index, text) in token.text.split('\n').enumerate() {
                if index > 0 {
                    lines.push(Line::default());
                }
                let last = lines.len() - 1;
                match lines[last].spans.last_mut() {
                    Some((same, joined)) if *same == class => joined.push_str(text),
                    _ => lines[last].spans.push((class, text.to_owned())),
                }
            }
        }
        Self {
            name: name.to_owned(),
            lines,
        }
    }
}
