//! One pass: what it reads, where it runs, and what its picture replaces.

use itertools::Itertools;
use shaderport_manifest::{Filter, Format, Wrap};

use super::{Drafter, OUTPUT, RENDER, Stored, Wired, never_saved, unused};
use crate::import::draft::document::list;
use crate::import::draft::model::{Pass, Wire, guessed, stated};
use crate::import::mpv::{self, Hook, Leaf, STAGES, UserShader};

impl Drafter<'_> {
    pub fn pass(&mut self, shader: &UserShader, hook: &Hook) -> Wired<()> {
        let (number, saves) = (self.draft.passes.len() + 1, hook.saves());
        let mut pass = Pass::named(&format!("{number:02}-{saves}"));
        pass.notes.push(hook.description.clone());
        let spell = |leaf: &Leaf| self.spell(shader, hook, leaf, false);
        let own = hook.when.as_ref().map(|when| when.to_conditions(&spell));
        let mut conditions = own.transpose()?.unwrap_or_default();
        for name in hook.bound() {
            conditions.extend(self.read(&mut pass, shader, hook, name)?);
        }
        let conditions = conditions.into_iter().unique().collect_vec();
        pass.when = Some(conditions.join(" && ")).filter(|when| !when.is_empty());
        self.fill_settings(&mut pass, shader, hook);

        let written = self.save(shader, hook, conditions)?;
        match hook.compute {
            Some([[width, height], [across, down]]) => {
                let groups = format!("ceil(size({}) / vec2({width}, {height}))", written.resource);
                pass.compute = Some(hook.file.clone());
                pass.dispatch = Some(stated(format!("{groups} * vec2({across}, {down})")));
                pass.write.insert(mpv::OUT_IMAGE.into(), stated(written));
            }
            None => {
                pass.fragment = Some(hook.file.clone());
                pass.write.insert(mpv::OUTPUT.into(), stated(written));
            }
        }
        self.draft.passes.push(pass);
        Ok(())
    }

    /// Wires the texture or the table that `hook` binds as `name`. Gives the conditions under which it exists.
    fn read(
        &mut self,
        pass: &mut Pass,
        shader: &UserShader,
        hook: &Hook,
        name: &str,
    ) -> Wired<Vec<String>> {
        if let Some(table) = shader.table(name) {
            let file = Some(format!("{}/{}", self.request.folder, table.file));
            let is_another = |name: &str| {
                self.is_taken(name)
                    && self
                        .draft
                        .inputs
                        .get(name)
                        .is_none_or(|input| input.file != file)
            };
            let own = unused(name, is_another);
            let input = self.draft.input(&own);
            input.file = file;
            input.size = Some(stated(match table.size[..] {
                [length] => length.into(),
                _ => list(table.size.iter().copied()),
            }));
            input.format = Some(stated(table.format));
            input.filter = Some(stated(table.filter));
            let wrap = Some(table.wrap).filter(|wrap| *wrap != Wrap::Clamp);
            pass.read.insert(
                name.to_owned(),
                stated(Wire {
                    wrap,
                    ..Wire::to(&own)
                }),
            );
            return Ok(Vec::new());
        }
        let stored = self.find(hook, name).ok_or_else(|| never_saved(name))?;
        if let Some(sampler) = mpv::sampler_of(hook, name) {
            pass.read
                .insert(sampler, stated(Wire::to(&self.use_of(&stored))));
        }
        Ok(stored.conditions)
    }

    /// Declares `stored` if it comes from the host, and gives its name.
    fn use_of(&mut self, stored: &Stored) -> String {
        if !self.draft.textures.contains_key(&stored.resource) {
            let input = self.draft.input(&stored.resource);
            input.size = match stored.size.as_str() {
                RENDER => None,
                OUTPUT => Some(stated("output")),
                size => Some(guessed(size, "as in most video")),
            };
            input.filter = Some(stated(Filter::Linear));
        }
        stored.resource.clone()
    }

    fn is_taken(&self, name: &str) -> bool {
        let is_reserved = STAGES.iter().any(|(_, picture)| *picture == name);
        is_reserved
            || self.draft.inputs.contains_key(name)
            || self.draft.textures.contains_key(name)
    }

    /// Declares the texture that `hook` writes where `conditions` hold. Elsewhere its name keeps what it stood for.
    fn save(&mut self, shader: &UserShader, hook: &Hook, conditions: Vec<String>) -> Wired<Wire> {
        let (name, mut size) = (hook.saves(), self.size(shader, hook)?);
        let mut wire = Wire::to(&unused(name, |name| self.is_taken(name)));
        let mut stored = Stored {
            resource: wire.resource.clone(),
            size: String::new(),
            conditions,
        };
        let is_implied = |before: &Stored| {
            stored
                .conditions
                .iter()
                .all(|one| before.conditions.contains(one))
        };
        if let Some(before) = self.find(hook, name).filter(|before| !is_implied(before)) {
            let when = stored.conditions.join(" && ");
            if size != before.size {
                size = format!("{when} ? {size} : {}", before.size);
            }
            wire.otherwise = Some(self.use_of(&before));
            stored.conditions = match before
                .conditions
                .iter()
                .all(|one| stored.conditions.contains(one))
            {
                true => before.conditions,
                false => vec![format!("({when} || {})", before.conditions.join(" && "))],
            };
        }
        let is_operand = !size.contains(' ');
        stored.size = if is_operand {
            size.clone()
        } else {
            format!("size({})", wire.resource)
        };
        let texture = self.draft.texture(&wire.resource);
        texture.size = Some(stated(size)).filter(|_| stored.size != RENDER);
        texture.format = Some(stated(Format::Rgba16Float));
        texture.filter = Some(stated(Filter::Linear));

        let picture = STAGES[hook.stages[0]].1;
        if name != hook.stage() {
            self.saved.insert(name.to_owned(), stored);
        } else if let Some(other) = self.replaced.keys().find(|other| **other != picture) {
            return Err(format!(
                "this pass changes {name}, and an earlier one `{other}`. mpv has work of its own between the two, so add each on its own"
            ));
        } else {
            self.replaced.insert(picture, stored);
        }
        Ok(wire)
    }
}
