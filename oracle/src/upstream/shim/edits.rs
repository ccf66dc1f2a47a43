//! The edits of directives, declarations and layouts.

use shaderport_manifest::Format;
use shaderport_plan::lex::is_word;

use super::spellings::{Profile, Version};
use super::{Settings, Shader};

impl Shader {
    /// Gives the version that upstream declares.
    pub(super) fn edit_directives(&mut self) -> Version {
        let mut version = Version::default();
        for at in 0..self.code.len() {
            let directive = (self.word(at) == "#").then(|| self.word(at + 1));
            // Lines must count the pasted text, to be traced to their files.
            if !matches!(directive, Some("version" | "extension" | "line")) {
                continue;
            }
            let line_end = (self.code[at].0..)
                .find(|&piece| self.pieces.get(piece).is_none_or(|text| text == "\n"));
            let end = (at..self.code.len())
                .find(|&next| Some(self.code[next].0) > line_end)
                .unwrap_or(self.code.len());
            if directive == Some("version") {
                version.number = self.word(at + 2).parse().ok();
                version.profile = match (version.number, self.word(at + 3)) {
                    (Some(100), _) | (_, "es") => Profile::Es,
                    (_, "compatibility") => Profile::Compatibility,
                    _ => Profile::Core,
                };
            } else if directive == Some("extension") && self.word(at + 2) != "all" {
                // glslang takes the directive anywhere, so one under `#if` stays there.
                if let Some(required) = (at..end).find(|&word| self.word(word) == "require") {
                    self.set(required, "enable");
                }
                continue;
            }
            self.erase(at..end);
        }
        version
    }

    pub(super) fn edit_declarations(&mut self, settings: &Settings) {
        let declarations = std::mem::take(&mut self.declarations);
        for found in &declarations {
            let Some(uniform) = self.find(found, "uniform") else {
                continue;
            };
            if found.is_block {
                for word in ["readonly", "restrict"] {
                    if let Some(at) = self.find(found, word) {
                        self.set(at, "");
                    }
                }
            } else if let Some(format) = settings.formats.get(&found.name) {
                let format = format.glsl_name();
                let is_image = |at| {
                    let ty = self.word(at).trim_start_matches(['u', 'i']);
                    (["mage1D", "mage2D", "mage3D", "mageCube"].iter())
                        .any(|kind| ty.starts_with(kind))
                };
                let is_format = |&at: &usize| {
                    matches!(self.word(at + 1), "," | ")")
                        && Format::from_name(self.word(at)).is_some()
                };
                match found.head.clone().find(is_format) {
                    _ if !found.head.clone().any(is_image) => {}
                    None => self.set(uniform, format!("layout({format}) uniform")),
                    Some(at)
                        if settings.overridden.contains(&found.name) && self.word(at) != format =>
                    {
                        self.set(at, format)
                    }
                    Some(_) => {}
                }
            }
        }
        self.declarations = declarations;
    }

    /// Drops `[[unroll]]` and a precision qualifier before a constructor.
    pub(super) fn drop_hints(&mut self) {
        for at in 0..self.code.len() {
            let is_precision = ["highp", "mediump", "lowp"].contains(&self.word(at));
            let is_defined = self.word(at.wrapping_sub(1)) == "define"
                || self.code.get(at + 1).map(|next| next.1) != Some(self.code[at].1);
            if is_precision && !is_defined && is_word(self.word(at + 1)) && self.word(at + 2) == "("
            {
                self.set(at, "");
            } else if (self.word(at), self.word(at + 1)) == ("[", "[")
                && let Some(close) = (at..self.code.len() - 1).find(|&next| self.word(next) == "]")
            {
                self.erase(at..close + 2);
            }
        }
    }

    pub(super) fn drop_layouts(&mut self, names: &[&str]) {
        for at in self.places("layout") {
            let Some(ends) = self.argument_ends(at + 1) else {
                continue;
            };
            let (mut start, mut is_any_kept) = (at + 2, false);
            for &end in &ends {
                let is_kept = !names.contains(&self.word(start));
                if !is_kept {
                    self.erase(start..end);
                }
                if start > at + 2 && !(is_kept && is_any_kept) {
                    self.set(start - 1, "");
                }
                is_any_kept |= is_kept;
                start = end + 1;
            }
            if !is_any_kept {
                self.erase(at..start);
            }
        }
    }
}
