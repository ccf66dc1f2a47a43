//! The checks that need no shader: names resolve, passes are in order, nothing contradicts.

mod hand;
mod names;
mod order;
mod passes;
mod repeats;
mod resources;
mod rewrites;
mod verify;

use std::collections::HashSet;

use crate::{Error, Manifest, Text, Uniform};

type Checked = Result<(), Error>;

impl Manifest {
    pub(crate) fn check(&self) -> Checked {
        if self.passes.is_empty() {
            return Err(self.error(0..0, "a port needs at least one `[[pass]]`"));
        }
        self.check_distinct("pass", self.passes.iter().map(|pass| &pass.name))?;
        self.check_distinct("input, texture or buffer", self.resource_names())?;
        self.check_names()?;
        self.check_resources()?;

        (self.passes.iter()).try_for_each(|pass| self.check_pass(pass))?;
        self.check_repeats()?;
        (self.rewrites.iter()).try_for_each(|rewrite| self.check_rewrite(rewrite))?;
        self.check_distinct("rewrite", self.rewrites.iter().map(|rewrite| &rewrite.name))?;
        let uniforms = self.passes.iter().flat_map(|pass| &pass.uniforms);
        let mut uniforms = uniforms
            .chain(&self.uniforms)
            .chain(&self.hand_written.uniforms);
        uniforms.try_for_each(|(name, uniform)| self.check_uniform(name, uniform))?;
        self.check_verify()?;
        self.check_variants()
    }

    /// Checks what only running the port needs: every question is answered, and every texture is
    /// written before it is read. [`Manifest::parse`] leaves these out so that a draft regenerates.
    pub fn check_runnable(&self) -> Result<(), Vec<Error>> {
        let open = self.questions.iter().map(|question| {
            self.error(
                question.ask.span(),
                format!("`{}` needs an answer: {}", question.key, question.ask),
            )
            .help("replace `{ ask = .. }` with the value")
        });
        let open: Vec<Error> = open.collect();
        if !open.is_empty() {
            return Err(open);
        }
        let checked = self.check_complete().and_then(|()| self.check_order());
        checked.map_err(|error| vec![error])
    }

    fn resource_names(&self) -> impl Iterator<Item = &Text> {
        self.inputs
            .keys()
            .chain(self.textures.keys())
            .chain(self.buffers.keys())
    }

    fn require(&self, holds: bool, at: &Text, message: impl Into<String>) -> Checked {
        if holds {
            Ok(())
        } else {
            Err(self.error(at.span(), message))
        }
    }

    fn check_distinct<'a>(&self, kind: &str, mut names: impl Iterator<Item = &'a Text>) -> Checked {
        let mut seen = HashSet::new();
        names.try_for_each(|name| {
            // These name files and folders, and some file systems ignore case.
            let key = match kind {
                "pass" | "variant" => name.to_lowercase(),
                _ => name.to_string(),
            };
            let message = format!("a second {kind} is named `{name}`");
            self.require(seen.insert(key), name, message)
        })
    }

    fn check_known<'a>(
        &self,
        kind: &str,
        name: &Text,
        known: impl Iterator<Item = &'a Text>,
    ) -> Checked {
        let known: Vec<&Text> = known.collect();
        if known.contains(&name) {
            return Ok(());
        }
        Err(self
            .error(name.span(), format!("no {kind} is named `{name}`"))
            .suggest(name, known))
    }

    fn check_plain_name(&self, name: &Text) -> Checked {
        let plain = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
        let holds = !name.is_empty() && name.chars().all(plain);
        self.require(
            holds,
            name,
            "a `name` of letters, digits, `-` and `_` is needed",
        )
    }

    fn check_inside(&self, path: &Text, folder: &str) -> Checked {
        let absolute = path.starts_with('/') || path.contains(':');
        let holds = !absolute && path.split('/').all(|part| part != "..");
        self.require(
            holds,
            path,
            format!("`{path}` must be a relative path inside {folder}"),
        )
    }

    fn check_range(&self, name: &Text, range: Option<[f64; 2]>) -> Checked {
        let holds = range.is_none_or(|[low, high]| low <= high && (high - low).is_finite());
        self.require(
            holds,
            name,
            format!("the `range` of `{name}` must be `[low, high]`"),
        )
    }

    fn check_uniform(&self, name: &Text, uniform: &Uniform) -> Checked {
        let one = uniform.value.is_none() || uniform.range.is_none();
        self.require(
            one,
            name,
            format!("uniform `{name}` takes a `value` or a `range`, not both"),
        )?;
        self.check_range(name, uniform.range)
    }
}
