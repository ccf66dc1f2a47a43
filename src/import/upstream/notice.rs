//! A port's section of the project's `NOTICE`. Text outside the markers is the user's, and is kept byte for byte.

use shaderport_manifest::lock::Origin;

use super::{UpstreamFiles, licence};
use crate::error::{Error, Result};
use crate::import::style::{self, Style};
use crate::project::Project;
use crate::project::files::{self, Changes};

const MARKER: &str = "===== shaderport:";

/// Adds or replaces the section of `port`.
pub fn update(
    project: &Project,
    port: &str,
    folder: &str,
    origin: &Origin,
    files: &UpstreamFiles,
    changes: &mut Changes,
) -> Result<()> {
    let path = project.path("NOTICE");
    project.contain(&path)?;
    let old = files::read_if_present(&path)?.unwrap_or_default();
    let new = splice(&old, port, &section(folder, origin, files))
        .map_err(|problem| Error::input(format_args!("{}: {problem}", path.display())))?;
    if new != old {
        changes.write(files::resolve(&path)?, new);
    }
    Ok(())
}

fn section(folder: &str, origin: &Origin, files: &UpstreamFiles) -> String {
    let mut text = format!(
        "{folder}, and the WGSL generated from it\n\nOrigin: {}\n",
        origin.source
    );
    let facts = [
        ("Path", origin.path.clone()),
        ("Revision", origin.revision.clone()),
        ("Licence", licence::spdx(files)),
    ];
    for (label, fact) in facts {
        text.extend(fact.map(|fact| format!("{label}: {fact}\n")));
    }
    let copyrights = licence::copyright_lines(files);
    if !copyrights.is_empty() {
        text += &format!("\n{}\n", copyrights.join("\n"));
    }
    for (name, licence) in licence::licence_files(files) {
        let terms = licence.trim_end().trim_start_matches('\n');
        text += &format!("\n{name}:\n\n{terms}\n");
    }
    if licence::licence_files(files).next().is_none() {
        text.push_str("\nNo licence file came with these sources.\n");
    }
    // Upstream's text must not be able to end this section or start another.
    text.replace(MARKER, "----- shaderport:")
}

fn splice(old: &[u8], port: &str, section: &str) -> std::result::Result<Vec<u8>, String> {
    let style = Style::of(old);
    let begin = format!("{MARKER} begin {port} =====");
    let end = format!("{MARKER} end {port} =====");
    let whole = format!("{begin}\n{section}{end}");
    let Some(begun) = style.find(old, &begin, 0) else {
        let gap = if old.is_empty() { "" } else { "\n" };
        return Ok(style::appended(old, &format!("{gap}{whole}\n")));
    };
    let ended = style.find(old, &end, begun.end).ok_or_else(|| {
        format!("the section of `{port}` has lost its last line; put back `{end}`")
    })?;
    Ok([&old[..begun.start], &style.write(&whole), &old[ended.end..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_around_a_section_is_kept_byte_for_byte() {
        let before: &[u8] = b"Mine, by Ren\xE9\r\n";
        let mut first = splice(before, "blur", "old\n").unwrap();
        first.extend(b"after");
        let second = splice(&first, "blur", "new\n").unwrap();
        let section = b"\r\n===== shaderport: begin blur =====\r\nnew\r\n===== shaderport: end blur =====\r\nafter";
        assert_eq!(second, [before, section].concat());
    }

    #[test]
    fn a_section_with_no_end_swallows_nothing() {
        let error = splice(
            b"===== shaderport: begin blur =====\nmine\n",
            "blur",
            "new\n",
        )
        .unwrap_err();
        assert!(error.contains("end blur"), "{error}");
    }
}
