//! `encode`: the plan's steps, one after the other.

use shaderport_manifest::eval::Component as _;
use shaderport_plan::resources::Resource;

use super::code::Statement::{Do, For, If, Let, LetMut, Swap};
use super::code::{
    Code, Statement, array, call, encoder, gpu, literal, name, operator, passes, resources, uses,
};
use super::draws::attachments;
use super::facts::Scope;
use super::passes::PassWriter;
use super::resources::Version::{self, Cleared, Current, Previous};
use super::resources::{is_zero, texel};
use super::{Generator, webgpu};
use crate::host::{Contents, Description, Dimension, Expression, Pass, Step, Texture};

/// The textures that a draw clears as it begins, each with its value. That is cheaper than a pass of its own.
pub type DrawClears<'a> = Vec<(&'a str, Code)>;

/// `body`, where `condition` holds.
fn only_if(condition: Option<Code>, body: Vec<Statement>) -> Vec<Statement> {
    match condition.filter(|_| !body.is_empty()) {
        Some(condition) => vec![If(condition, body)],
        None => body,
    }
}

fn in_first_frame(body: Vec<Statement>) -> Vec<Statement> {
    only_if(Some(resources().field("is_new")), body)
}

/// Whether the pass reads or writes this frame's `resource` through a binding.
fn binds(pass: &Pass, resource: &str) -> bool {
    let bindings = pass.bindings.iter();
    let images = bindings.clone().flat_map(|own| &own.images);
    let images = images.map(|own| (&own.resource, own.previous_frame));
    let mut all = (bindings.map(|own| (&own.resource, own.previous_frame))).chain(images);
    all.any(|(own, is_previous)| own.as_deref() == Some(resource) && !is_previous)
}

impl<'a> Generator<'a> {
    pub(super) fn add_steps(&mut self) -> Result<(), String> {
        let steps = &self.description.plan.steps;
        let mut body = self.first_contents()?;
        let mut draw_clears = DrawClears::new();
        for step in &steps.start {
            body.extend(self.step(step, &mut draw_clears)?);
        }
        for (index, pass) in steps.passes.iter().enumerate() {
            let mut own = Vec::new();
            for step in &pass.steps {
                own.extend(match step {
                    Step::Draw { .. } => self.run(index, None, &mut draw_clears)?,
                    Step::Dispatch { invocations, .. } => {
                        self.run(index, invocations.as_ref(), &mut draw_clears)?
                    }
                    _ => self.step(step, &mut draw_clears)?,
                });
            }
            body.extend(only_if(self.condition(index), own));
        }
        // The host may overwrite its input before the next frame, so that history is copied now.
        for step in &steps.start {
            if let Step::Swap { resource, .. } = step
                && self.planned(resource).contents.is_from_host()
            {
                body.extend(self.copy((resource, Current), (resource, Previous)));
            }
        }
        self.encode = body;
        Ok(())
    }

    fn planned(&self, resource: &str) -> &'a Resource {
        (self.description.plan.resources.named(resource)).expect("a step names a resource")
    }

    /// Any step but a pass.
    fn step(
        &mut self,
        step: &'a Step,
        draw_clears: &mut DrawClears<'a>,
    ) -> Result<Vec<Statement>, String> {
        Ok(match step {
            Step::Swap { resource, keep } => {
                let copy = self.copy((resource, Current), (resource, Previous));
                let [now, before] =
                    [Current, Previous].map(|own| self.resource_fields.each(resource, own));
                let swaps = now.into_iter().zip(before).map(|(a, b)| Swap(a, b));
                match keep {
                    // In the first frame an input is its own history.
                    _ if self.planned(resource).contents.is_from_host() => in_first_frame(copy),
                    true => copy,
                    false => swaps.chain(self.include(resource)).collect(),
                }
            }
            Step::Clear { resource } => match self.clear_value(resource)? {
                Some(value) if self.is_first_drawn_into(resource) => {
                    draw_clears.push((resource, array(value)));
                    Vec::new()
                }
                value => self.clear(resource, Current, value),
            },
            Step::Copy {
                from,
                previous_frame,
                to,
            } => {
                let format = |resource| self.texture(resource).map(|own| own.format);
                if format(from) != format(to) {
                    return Err(format!(
                        "`{to}` is drawn onto `{from}`, which has another format"
                    ));
                }
                self.copy((from, Version::of(*previous_frame)), (to, Current))
            }
            Step::GenerateLevels { texture } => {
                let texture = self.texture(texture).expect("the step names a texture");
                match texture.contents {
                    // `first_contents` makes them once.
                    Contents::Computed { .. } => Vec::new(),
                    _ => self.generate_levels(texture, &[Current])?,
                }
            }
            Step::Draw { .. } | Step::Dispatch { .. } => unreachable!("`add_steps` runs passes"),
        })
    }

    /// Gives the textures what the first frame takes for granted, and leaves out the optional ones that a frame does without.
    ///
    /// The runner submits the first contents itself, since the host may drop its encoder.
    fn first_contents(&mut self) -> Result<Vec<Statement>, String> {
        let (mut contents, mut included) = (Vec::new(), Vec::new());
        for texture in &self.description.textures {
            let (resource, steps) = (&texture.name, &self.description.plan.steps);
            let is_swapped = steps.has_history(resource) && !self.planned(resource).is_kept;
            // After a dropped frame, either half of a history may be the first to be read.
            let versions = &[Current, Previous][..1 + usize::from(is_swapped)];
            let value = self.clear_value(resource)?.filter(|own| !is_zero(own));
            if value.is_some() && (is_swapped || !steps.clears(resource)) {
                let clear = |version: &Version| self.clear(resource, *version, value.clone());
                contents.extend(versions.iter().flat_map(clear));
            }
            if steps.generates_levels(resource)
                && matches!(texture.contents, Contents::Computed { .. })
            {
                contents.extend(self.generate_levels(texture, versions)?);
            }
            if !is_swapped {
                included.extend(self.include(resource));
            }
        }
        if contents.is_empty() {
            return Ok(included);
        }
        let start = [
            LetMut("own".into(), gpu().method("create_encoder", [])),
            Let("encoder".into(), name("own").borrowed_mut()),
        ];
        let submit = [Do(gpu().method("submit", [name("own")]))];
        let body = [&start[..], &contents, &submit].concat();
        Ok([in_first_frame(body), included].concat())
    }

    /// Makes an optional texture whole or one texel, as the frame asks.
    fn include(&self, resource: &str) -> Vec<Statement> {
        let textures = self.resource_fields.each(resource, Current).into_iter();
        let flag = self.resource_fields.flag(resource);
        let include = |texture: Code| Some(Do(texture.method("include", [flag.clone()?])));
        textures.filter_map(include).collect()
    }

    /// What must hold for the steps of the pass at `index` to run.
    fn condition(&self, index: usize) -> Option<Code> {
        let only_with = self.description.plan.steps.passes[index].only_with.iter();
        let flags = only_with.filter_map(|texture| self.resource_fields.flag(texture));
        flags.reduce(|all, one| operator("&&", [all, one]))
    }

    /// `None` for what no draw can clear.
    fn clear_value(&self, resource: &str) -> Result<Option<Vec<Code>>, String> {
        let texture = self.texture(resource).filter(|own| self.can_draw_into(own));
        let Some((texture, Contents::Cleared { value })) = texture.map(|own| (own, &own.contents))
        else {
            return Ok(None);
        };
        let parts = Scope::of_frame(&self.resource_fields).eval(value)?;
        match &parts[..] {
            [zero] if zero.known() == Some(0.0) && texture.widened_from.is_none() => {
                Ok(Some(vec![0.0.into(); 4]))
            }
            _ => texel(texture, parts).map(Some),
        }
    }

    fn clear(&self, resource: &str, version: Version, value: Option<Vec<Code>>) -> Vec<Statement> {
        if !self.resource_fields.each(resource, Cleared).is_empty() {
            return self.copy((resource, Cleared), (resource, version));
        }
        let clear = |own: Code| match value.clone() {
            Some(value) => call(
                "clear_texture",
                [encoder(), own.borrowed_mut(), array(value)],
            ),
            None => own.method("clear", [encoder()]),
        };
        let elements = self.resource_fields.each(resource, version);
        elements.into_iter().map(clear).map(Do).collect()
    }

    fn copy(&self, from: (&str, Version), to: (&str, Version)) -> Vec<Statement> {
        let [sources, targets] = [from, to].map(|own| self.resource_fields.each(own.0, own.1));
        let copy = |(source, target): (&Code, &Code)| match self.texture(from.0) {
            Some(_) => call(
                "copy_texture",
                [encoder(), source.borrowed(), target.borrowed()],
            ),
            None => source.method("copy_to", [encoder(), target.borrowed()]),
        };
        sources.iter().zip(&targets).map(copy).map(Do).collect()
    }

    /// Whether the texture's first use in a frame is as the attachment of a draw that runs exactly once.
    fn is_first_drawn_into(&self, resource: &str) -> bool {
        let is_flat = |Texture { shape, .. }: &Texture| {
            shape.dimension == Dimension::D2 && shape.count == 1 && shape.levels.is_none()
        };
        let is_copied = |step: &Step| matches!(step, Step::Copy { from, to, .. } if from == resource || to == resource);
        let Description { plan, passes, .. } = self.description;
        for (steps, pass) in plan.steps.passes.iter().zip(passes) {
            if steps.steps.iter().any(is_copied) || binds(pass, resource) {
                return false;
            }
            if attachments(pass).any(|(own, _)| own == resource) {
                let runs_once = steps.levels().is_none() && steps.only_with.is_empty();
                return runs_once && self.texture(resource).is_some_and(is_flat);
            }
        }
        false
    }

    fn generate_levels(
        &mut self,
        texture: &Texture,
        versions: &[Version],
    ) -> Result<Vec<Statement>, String> {
        let (resource, format, shape) = (&texture.name, texture.format, &texture.shape);
        let has_colors = !format.is_integer() && !format.is_depth();
        if !has_colors || !self.can_draw_into(texture) || shape.dimension == Dimension::D3 {
            return Err(format!(
                "the levels of `{resource}` are generated by drawing, which needs a flat texture of colours"
            ));
        }
        let layers = literal(shape.layers * shape.count);
        let made = call(
            "create_downsampler",
            [gpu(), webgpu::format(format), layers],
        );
        let field = (self.passes).add(&format!("{resource} downsampler"), "DrawPass", made);
        let arguments = |own: Code| {
            [
                gpu(),
                encoder(),
                passes().field(&field).borrowed_mut(),
                own.borrowed(),
            ]
        };
        let textures = (versions.iter()).flat_map(|own| self.resource_fields.each(resource, *own));
        Ok(textures
            .map(|own| Do(call("generate_levels", arguments(own))))
            .collect())
    }

    /// Adds the function and the checks of the pass at `index`, and gives the calls of that function.
    fn run(
        &mut self,
        index: usize,
        invocations: Option<&Expression>,
        draw_clears: &mut DrawClears<'_>,
    ) -> Result<Vec<Statement>, String> {
        let (checks, body) = PassWriter::new(self, index)?.write(invocations, draw_clears)?;
        let checks = only_if(self.condition(index), self.at_each_level(index, checks)?);
        self.checks.extend(checks);
        let call = self.add_function(format!("run_{}", self.pass_fields[index]), body);
        self.at_each_level(index, vec![call])
    }

    /// `body`, in a loop if the pass at `index` has `each-level`.
    fn at_each_level(&self, index: usize, body: Vec<Statement>) -> Result<Vec<Statement>, String> {
        let levels = self.description.plan.steps.passes[index].levels();
        let Some(levels) = levels.filter(|_| !body.is_empty()) else {
            return Ok(body);
        };
        let ends = Scope::of_frame(&self.resource_fields).eval(levels)?;
        if ends.len() != 2 {
            let pass = &self.description.passes[index].name;
            return Err(format!(
                "`each-level` of pass `{pass}` must be `[first, last]`"
            ));
        }
        let variable = if uses(&body, &name("level")) {
            "level"
        } else {
            "_"
        };
        Ok(vec![For(variable, call("each_level", [array(ends)]), body)])
    }
}
