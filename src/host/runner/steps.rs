//! `encode`: the description's steps, one after the other.

use shaderport_manifest::eval::Component as _;
use shaderport_plan::resources::Resource;
use shaderport_plan::steps::Steps;

use super::code::{Code, Kind, Statement, array, call, literal, name, operator, uses};
use super::facts::{Scope, Type};
use super::passes::attachments;
use super::resources::{Version, is_zero, texel};
use super::{Function, Runner, words};
use crate::host::{Contents, Dimension, Expression, Pass, Step, Texture};

fn is_new() -> Code {
    name("resources").field("is_new")
}

/// Whether the pass reads or writes `resource` through a binding, as this frame has it.
fn binds(pass: &Pass, resource: &str) -> bool {
    let bound = pass
        .bindings
        .iter()
        .map(|own| (&own.resource, own.previous_frame));
    let images = pass.bindings.iter().flat_map(|own| &own.images);
    let mut all = bound.chain(images.map(|own| (&own.resource, own.previous_frame)));
    all.any(|(own, is_previous)| own.as_deref() == Some(resource) && !is_previous)
}

impl<'a> Runner<'a> {
    pub(super) fn texture(&self, resource: &str) -> Option<&'a Texture> {
        self.description.texture(resource)
    }

    fn planned(&self, resource: &str) -> &'a Resource {
        (self.description.plan.resources.named(resource)).expect("a step names a resource")
    }

    pub(super) fn add_steps(&mut self) -> Result<(), String> {
        let description = self.description;
        let mut body = self.first_frame()?;
        let (mut last, mut folded) = (Vec::new(), Vec::new());
        let Steps { start, passes } = &description.plan.steps;
        let of_passes = passes.iter().enumerate();
        let of_passes = of_passes
            .flat_map(|(index, own)| own.steps.iter().map(move |step| (Some(index), step)));
        let steps = start.iter().map(|step| (None, step)).chain(of_passes);
        for (at, (index, step)) in steps.enumerate() {
            let ([current, previous], first) = ([Version::Current, Version::Previous], body.len());
            match step {
                Step::Swap { resource, .. } if self.planned(resource).contents.is_from_host() => {
                    let copy = || self.copy((resource, current), (resource, previous));
                    body.push(Statement::If(is_new(), copy()));
                    last.extend(copy());
                }
                Step::Swap {
                    resource,
                    keep: true,
                } => body.extend(self.copy((resource, current), (resource, previous))),
                Step::Swap { resource, .. } => {
                    let [now, before] =
                        [current, previous].map(|own| self.slots.each(resource, own));
                    body.extend(
                        now.into_iter()
                            .zip(before)
                            .map(|(a, b)| Statement::Swap(a, b)),
                    );
                    body.extend(self.include(resource));
                }
                Step::Clear { resource } => match self.clear_value(resource)? {
                    Some(value) if self.is_first_drawn_into(resource, at) => {
                        folded.push((&**resource, array(value)))
                    }
                    value => body.extend(self.clear(resource, current, value)),
                },
                Step::Copy {
                    from,
                    previous_frame,
                    to,
                } => {
                    if self.texture(from).map(|own| own.format)
                        != self.texture(to).map(|own| own.format)
                    {
                        return Err(format!(
                            "`{to}` is drawn onto `{from}`, which has another format"
                        ));
                    }
                    let version = if *previous_frame { previous } else { current };
                    body.extend(self.copy((from, version), (to, current)));
                }
                Step::GenerateLevels { texture } => {
                    if !matches!(self.planned(texture).contents, Contents::Computed { .. }) {
                        body.extend(self.generate_levels(texture, &[current])?);
                    }
                }
                Step::Draw { pass, levels } => {
                    body.extend(self.run(pass, levels, None, &mut folded)?)
                }
                Step::Dispatch {
                    pass,
                    levels,
                    invocations,
                } => body.extend(self.run(pass, levels, invocations.as_ref(), &mut folded)?),
            }
            if let Some(condition) = index.and_then(|index| self.condition(index)) {
                let own = body.split_off(first);
                body.push(Statement::If(condition, own));
            }
        }
        body.extend(last);
        self.encode = body;
        Ok(())
    }

    /// What the steps take for granted: each texture starts with its contents, and is left out or not.
    ///
    /// The runner submits those contents itself, since the host may drop its encoder.
    fn first_frame(&mut self) -> Result<Vec<Statement>, String> {
        let (mut body, mut starts) = (Vec::new(), Vec::new());
        for texture in &self.description.textures {
            let (resource, steps) = (&texture.name, &self.description.plan.steps);
            let is_swapped = steps.has_history(resource) && !self.planned(resource).is_kept;
            let value = self.clear_value(resource)?.filter(|value| !is_zero(value));
            // Either half of a history may be the first to be read.
            let versions = [Version::Current, Version::Previous];
            let versions = &versions[..1 + usize::from(is_swapped)];
            if value.is_some() && (is_swapped || !steps.clears(resource)) {
                let clear = |version: &Version| self.clear(resource, *version, value.clone());
                starts.extend(versions.iter().flat_map(clear));
            }
            if steps.generates_levels(resource)
                && matches!(texture.contents, Contents::Computed { .. })
            {
                starts.extend(self.generate_levels(resource, versions)?);
            }
            body.extend(self.include(resource).into_iter().filter(|_| !is_swapped));
        }
        if !starts.is_empty() {
            let own = name("first");
            let start = [
                Statement::LetMut("first".into(), name("gpu").method("create_encoder", [])),
                self.add_function("start", starts, own.borrowed_mut()),
                Statement::Do(name("gpu").method("submit", [own])),
            ];
            body.insert(0, Statement::If(is_new(), start.into()));
        }
        Ok(body)
    }

    /// The member of `Frame` that says whether an optional texture of the runner's is made.
    fn switch(&self, resource: &str) -> Option<Code> {
        self.texture(resource)
            .filter(|own| own.optional && !own.contents.is_from_host())?;
        let (key, field) = (format!("with {resource}"), self.slots.first(resource)?);
        let doc = format!(
            "Whether `{field}` is made. Otherwise its passes are left out, and it is one texel of zeros."
        );
        let member = self
            .parameters
            .borrow_mut()
            .member(key.clone(), &key, Type::Bool, doc);
        Some(name("frame").field(&member))
    }

    fn include(&self, resource: &str) -> Vec<Statement> {
        let switch = self.switch(resource);
        let textures = self.slots.each(resource, Version::Current).into_iter();
        textures
            .filter_map(|own| Some(Statement::Do(own.method("include", [switch.clone()?]))))
            .collect()
    }

    /// `None` for what no draw can clear.
    fn clear_value(&self, resource: &str) -> Result<Option<Vec<Code>>, String> {
        let texture = self
            .texture(resource)
            .filter(|texture| self.can_draw_into(texture));
        let Some((texture, Contents::Cleared { value })) = texture.map(|own| (own, &own.contents))
        else {
            return Ok(None);
        };
        let parts = Scope::of_frame(&self.slots).eval(value)?;
        let is_zero = parts.iter().all(|part| part.known() == Some(0.0)) && parts.len() == 1;
        match is_zero && texture.widened_from.is_none() {
            true => Ok(Some(vec![0.0.into(); 4])),
            false => texel(texture, parts).map(Some),
        }
    }

    fn clear(&self, resource: &str, version: Version, value: Option<Vec<Code>>) -> Vec<Statement> {
        if self.slots.get(resource, 0, Version::Cleared).is_some() {
            return self.copy((resource, Version::Cleared), (resource, version));
        }
        let clear = |own: Code| match value.clone() {
            Some(value) => call(
                "clear_texture",
                [name("encoder"), own.borrowed_mut(), array(value)],
            ),
            None => own.method("clear", [name("encoder")]),
        };
        self.slots
            .each(resource, version)
            .into_iter()
            .map(clear)
            .map(Statement::Do)
            .collect()
    }

    pub(super) fn copy(&self, from: (&str, Version), to: (&str, Version)) -> Vec<Statement> {
        let pairs = self
            .slots
            .each(from.0, from.1)
            .into_iter()
            .zip(self.slots.each(to.0, to.1));
        let copy = |(source, target): (Code, Code)| match self.texture(from.0) {
            Some(_) => call(
                "copy_texture",
                [name("encoder"), source.borrowed(), target.borrowed()],
            ),
            None => source.method("copy_to", [name("encoder"), target.borrowed()]),
        };
        pairs.map(copy).map(Statement::Do).collect()
    }

    /// Whether the first step after `at` that has a use for the texture is a draw that always covers all of it.
    fn is_first_drawn_into(&self, resource: &str, at: usize) -> bool {
        let is_flat = |own: &Texture| {
            (own.shape.dimension, own.shape.count, &own.shape.levels) == (Dimension::D2, 1, &None)
        };
        let verdict = |step: &Step| match step {
            Step::Copy { from, to, .. } => (from == resource || to == resource).then_some(false),
            Step::Draw { pass, levels } | Step::Dispatch { pass, levels, .. } => {
                let index = self.pass_index(pass);
                let pass = &self.description.passes[index];
                let is_attached = attachments(pass).any(|(own, _)| own == resource);
                let is_sure = levels.is_none() && self.condition(index).is_none();
                (is_attached || binds(pass, resource)).then_some(is_sure && !binds(pass, resource))
            }
            _ => None,
        };
        self.texture(resource).is_some_and(is_flat)
            && self.description.steps[at..].iter().find_map(verdict) == Some(true)
    }

    fn generate_levels(
        &mut self,
        resource: &str,
        versions: &[Version],
    ) -> Result<Vec<Statement>, String> {
        let texture = self.texture(resource).expect("a step names a texture");
        let format = texture.format;
        if !self.can_draw_into(texture)
            || format.is_integer()
            || format.is_depth()
            || texture.shape.dimension == Dimension::D3
        {
            return Err(format!(
                "the levels of `{resource}` are generated by drawing, which needs a flat texture of colours"
            ));
        }
        let arguments = [
            name("gpu"),
            words::format(format),
            literal(texture.shape.layers * texture.shape.count),
        ];
        let field = self.keep(
            &format!("{resource} downsampler"),
            "DrawPass",
            call("create_downsampler", arguments),
        );
        let downsampler = name("passes").field(&field).borrowed_mut();
        let textures = versions
            .iter()
            .flat_map(|own| self.slots.each(resource, *own));
        let generate = |own: Code| {
            call(
                "generate_levels",
                [
                    name("gpu"),
                    name("encoder"),
                    downsampler.clone(),
                    own.borrowed(),
                ],
            )
        };
        Ok(textures.map(generate).map(Statement::Do).collect())
    }

    pub(super) fn pass_index(&self, pass: &str) -> usize {
        let mut passes = self.description.passes.iter();
        passes
            .position(|own| own.name == pass)
            .expect("a step names a pass")
    }

    /// What must hold for the steps of the pass at `index` to run.
    fn condition(&self, index: usize) -> Option<Code> {
        let only_with = &self.description.plan.steps.passes[index].only_with;
        only_with
            .iter()
            .filter_map(|texture| self.switch(texture))
            .reduce(|all, one| operator("&&", [all, one]))
    }

    /// `folded` has the clears that wait for a draw.
    fn run(
        &mut self,
        pass: &str,
        levels: &Option<Expression>,
        invocations: Option<&Expression>,
        folded: &mut Vec<(&str, Code)>,
    ) -> Result<Vec<Statement>, String> {
        let index = self.pass_index(pass);
        let body = self.pass_body(index, invocations, folded)?;
        folded.retain(|(resource, _)| {
            attachments(&self.description.passes[index]).all(|(own, _)| own != *resource)
        });
        let ends = levels
            .as_ref()
            .map(|own| Scope::of_frame(&self.slots).eval(own));
        let ends = ends.transpose()?;
        if ends.as_ref().is_some_and(|ends| ends.len() != 2) {
            return Err(format!(
                "`each-level` of pass `{pass}` must be `[first, last]`"
            ));
        }
        let repeated = |body: Vec<Statement>| {
            let variable = if uses(&body, &name("level")) {
                "level"
            } else {
                "_"
            };
            match ends.clone() {
                Some(ends) => vec![Statement::For(
                    variable,
                    call("each_level", [array(ends)]),
                    body,
                )],
                None => body,
            }
        };
        if !body.checks.is_empty() {
            let checks = repeated(body.checks);
            match self.condition(index) {
                Some(condition) => self.checks.push(Statement::If(condition, checks)),
                None => self.checks.extend(checks),
            }
        }
        let wanted = format!("run {}", self.pass_fields[index]);
        let call = self.add_function(&wanted, body.before, name("encoder"));
        Ok(repeated(vec![call]))
    }

    /// Makes `body` a method of the runner, and gives the call that records it into `encoder`.
    fn add_function(&mut self, wanted: &str, body: Vec<Statement>, encoder: Code) -> Statement {
        let parameters = ["encoder", "inputs", "frame", "level"].into_iter();
        let function = Function {
            name: self.slots.names.take(wanted),
            parameters: parameters.filter(|own| uses(&body, &name(own))).collect(),
            body,
        };
        let arguments = function.parameters.iter().map(|own| match *own {
            "encoder" => encoder.clone(),
            _ => name(own),
        });
        let call = Code::new(Kind::Own(function.name.clone()), arguments);
        self.functions.push(function);
        Statement::Do(call)
    }
}
