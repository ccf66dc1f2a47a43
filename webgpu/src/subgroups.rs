//! The one place where WGSL for wgpu and WGSL for a browser differ.

const PREFIX: &str = "// A browser also needs what wgpu refuses: ";

/// The line that stands among the directives of a shader that uses subgroups.
pub const DIRECTIVES_AS_COMMENT: &str = "// A browser also needs what wgpu refuses: enable subgroups; diagnostic(off, subgroup_uniformity);";

/// The WGSL of a shader that uses subgroups, with its directives in force. Every line keeps its number.
pub fn for_browser(wgsl: &str) -> String {
    let mut lines: Vec<_> = wgsl.split('\n').collect();
    if let Some(line) = lines
        .iter_mut()
        .find(|line| **line == DIRECTIVES_AS_COMMENT)
    {
        *line = &line[PREFIX.len()..];
    }
    lines.join("\n")
}
