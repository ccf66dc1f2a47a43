//! `encode`: the plan's steps, one after the other.

use shaderport_manifest::MAX_TURNS;
use shaderport_manifest::eval::Component as _;
use shaderport_plan::resources::Resource;
use shaderport_plan::steps::Repeat;

use super::arithmetic::{apply, condition};
use super::code::Statement::{Assign, Do, For, If, Let, LetMut, Swap};
use super::code::{
    Code, Statement, array, call, encoder, gpu, literal, name, operator, passes, resources, string,
    uses,
};
use super::draws::attachments;
use super::facts::{FRAME_COUNT, Scope, frames_since_reset, is_reset};
use super::passes::PassWriter;
use super::resizing::IS_RESIZED;
use super::resources::Version::{self, Cleared, Current, Earlier};
use super::resources::{is_flat, is_zero, texel};
use super::{Generator, webgpu};
use crate::host::{Contents, Description, Dimension, Pass, Step, Texture};

/// The textures that a draw clears as it begins, each with its value. That is cheaper than a pass of its own.
pub type DrawClears<'a> = Vec<(&'a str, Code)>;

/// `body`, where `condition` holds.
fn only_if(condition: Option<Code>, body: Vec<Statement>) -> Vec<Statement> {
    match condition.filter(|_| !body.is_empty()) {
        Some(condition) => vec![If(condition, body, Vec::new())],
        None => body,
    }
}

fn for_each(variable: &'static str, values: Code, body: Vec<Statement>) -> Vec<Statement> {
    let variable = if uses(&body, &name(variable)) {
        variable
    } else {
        "_"
    };
    Vec::from_iter((!body.is_empty()).then_some(For(variable, values, body)))
}

fn in_first_frame(body: Vec<Statement>) -> Vec<Statement> {
    only_if(Some(resources().field("is_new")), body)
}

/// `body`, in an encoder that the runner submits itself.
fn submitted(body: Vec<Statement>) -> Vec<Statement> {
    if body.is_empty() {
        return body;
    }
    let start = [
        LetMut("own".into(), gpu().method("create_encoder", [])),
        Let("encoder".into(), name("own").borrowed_mut()),
    ];
    let submit = [Do(gpu().method("submit", [name("own")]))];
    [&start[..], &body, &submit].concat()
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
        let fits = self.fit_resident_buffers();
        let mut body = [self.prologue.clone(), fits, self.first_contents()?].concat();
        let mut draw_clears = DrawClears::new();
        for step in &steps.start {
            body.extend(self.step(step, &mut draw_clears)?);
        }
        body.extend(self.share_memory());
        body.extend(self.fill("fill", |own| !own.is_kept));
        let on_reset = self.fill("reset", |own| own.is_kept && own.is_cleared_on_reset);
        body.extend(only_if(Some(is_reset()), on_reset));
        for (passes, repeat) in &steps.groups {
            let (mut checks, mut own) = (Vec::new(), Vec::new());
            for index in passes.clone() {
                let [more_checks, more] = self.pass(index, &mut draw_clears)?;
                checks.extend(more_checks);
                own.extend(more);
            }
            if let Some(repeat) = repeat {
                [checks, own] = self.repeated(repeat, [checks, own])?;
            }
            self.checks.extend(checks);
            body.extend(own);
        }
        // The host may overwrite its input before the next frame, so that history is copied now.
        for step in &steps.start {
            if let Step::Swap { resource, .. } = step
                && self.planned(resource).contents.is_from_host()
            {
                body.extend(self.age_history(resource));
                body.extend(self.copy((resource, Current), (resource, Earlier(1))));
            }
        }
        body.extend(self.finish_target());
        self.encode = body;
        let count = resources().field(FRAME_COUNT);
        if self.frame_uses(&count) {
            self.resources.define(FRAME_COUNT, "f64", 0.0.into());
            self.encode.push(Assign(count, frames_since_reset()));
        }
        Ok(())
    }

    /// What an expression of the pass at `index` may use, before its level and its target.
    pub(super) fn scope_of(&self, index: usize) -> Scope<'_> {
        let scope = Scope::of_frame(&self.resource_fields);
        match &self.description.plan.steps.passes[index].turn {
            Some(turn) => scope.with(turn, vec![name("turn")]),
            None => scope,
        }
    }

    /// Adds the function of the pass at `index`. Gives the pass's checks, and its steps.
    fn pass(
        &mut self,
        index: usize,
        draw_clears: &mut DrawClears<'a>,
    ) -> Result<[Vec<Statement>; 2], String> {
        let pass = &self.description.plan.steps.passes[index];
        let (mut checks, mut body, mut otherwise) = (Vec::new(), Vec::new(), Vec::new());
        for step in &pass.steps {
            if !matches!(step, Step::Draw { .. } | Step::Dispatch { .. }) {
                body.extend(self.step(step, draw_clears)?);
                continue;
            }
            let (own_checks, function) = PassWriter::new(self, index)?.write(draw_clears)?;
            let call = self.add_function(format!("run_{}", self.pass_fields[index]), function);
            checks = self.at_each_level(index, own_checks)?;
            body.extend(self.at_each_level(index, vec![call])?);
        }
        for step in &pass.otherwise {
            otherwise.extend(self.step(step, draw_clears)?);
        }
        if let Some(when) = &pass.when {
            let when = condition(&self.scope_of(index).number(when)?);
            checks = only_if(Some(when.clone()), checks);
            body = vec![If(when, body, otherwise)];
        }
        let flags =
            (pass.only_with.iter()).filter_map(|texture| self.resource_fields.flag(texture));
        let is_included = flags.reduce(|all, one| operator("&&", [all, one]));
        Ok([checks, body].map(|own| only_if(is_included.clone(), own)))
    }

    /// The checks and the steps of a group, from those of one turn.
    fn repeated(
        &mut self,
        repeat: &'a Repeat,
        [checks, mut body]: [Vec<Statement>; 2],
    ) -> Result<[Vec<Statement>; 2], String> {
        let times = Scope::of_frame(&self.resource_fields).number(&repeat.times)?;
        let (mut after, no_clears) = (Vec::new(), &mut DrawClears::new());
        for step in &repeat.after_each_turn {
            body.extend(self.step(step, no_clears)?);
        }
        for step in &repeat.after_odd_turns {
            after.extend(self.step(step, no_clears)?);
        }
        let (turns, most) = (call("each_turn", [times.clone()]), f64::from(MAX_TURNS));
        let key = format!("repeat.{}.times", repeat.turn);
        let (limit, after) = match times.known() {
            Some(known) if !(0.0..=most).contains(&known) => {
                return Err(format!("`{key}` must be from 0 to {most}"));
            }
            Some(known) if known.fract() == 0.0 => (
                None,
                if known % 2.0 == 1.0 {
                    after
                } else {
                    Vec::new()
                },
            ),
            _ => {
                let arguments = [
                    string(&key),
                    array([times.clone()]),
                    array([0.0, most].map(Code::from)),
                ];
                (
                    Some(Do(call("check_range", arguments).tried())),
                    only_if(Some(call("is_odd", [times])), after),
                )
            }
        };
        let checks = match uses(&checks, &name("turn")) {
            true => for_each("turn", turns.clone(), checks),
            false => checks,
        };
        let body = for_each("turn", turns, body);
        Ok([
            Vec::from_iter(limit.into_iter().chain(checks)),
            [body, after].concat(),
        ])
    }

    /// Makes each frame of a history after the first a frame older.
    fn age_history(&self, resource: &str) -> Vec<Statement> {
        let ages = (1..self.planned(resource).history).rev();
        ages.flat_map(|age| self.swap((resource, Earlier(age)), (resource, Earlier(age + 1))))
            .collect()
    }

    fn swap(&self, a: (&str, Version), b: (&str, Version)) -> Vec<Statement> {
        let [a, b] = [a, b].map(|own| self.resource_fields.each(own.0, own.1));
        a.into_iter().zip(b).map(|(a, b)| Swap(a, b)).collect()
    }

    pub(super) fn planned(&self, resource: &str) -> &'a Resource {
        (self.description.plan.resources.named(resource)).expect("a step names a resource")
    }

    /// Any step but a pass.
    fn step(
        &mut self,
        step: &'a Step,
        draw_clears: &mut DrawClears<'a>,
    ) -> Result<Vec<Statement>, String> {
        Ok(match step {
            // In the first frame an input is its own history.
            Step::Swap {
                resource, frames, ..
            } if self.planned(resource).contents.is_from_host() => {
                let copy = |age| self.copy((resource, Current), (resource, Earlier(age)));
                in_first_frame((1..=*frames).flat_map(copy).collect())
            }
            Step::Swap { resource, keep, .. } => {
                let (now, before) = ((&**resource, Current), (&**resource, Earlier(1)));
                let latest = match keep {
                    true => self.copy(now, before),
                    false => [self.swap(now, before), self.include(resource)].concat(),
                };
                [self.age_history(resource), latest].concat()
            }
            Step::ClearOnReset { resource } => {
                let (planned, value) = (self.planned(resource), self.clear_value(resource)?);
                // What is not kept is cleared or copied over in every frame.
                let ages = u32::from(!planned.is_kept)..=planned.history;
                let clear = |age| self.clear(resource, Version::of(age), value.clone());
                only_if(Some(is_reset()), ages.flat_map(clear).collect())
            }
            Step::Exchange { resources: [a, b] } => self.swap((a, Current), (b, Current)),
            Step::Clear { .. } if self.description.plan.is_done_by_fills(step) => Vec::new(),
            Step::Clear {
                resource,
                unless: Some(unless),
                ..
            } => {
                let is_spared = Scope::of_frame(&self.resource_fields).number(unless)?;
                let clear = self.clear(resource, Current, self.clear_value(resource)?);
                match is_spared.known() {
                    Some(0.0) => clear,
                    Some(_) => Vec::new(),
                    None => only_if(Some(condition(&apply("!", [&is_spared]))), clear),
                }
            }
            Step::Clear { resource, .. } => match self.clear_value(resource)? {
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
                        "`{to}` is copied from `{from}`, which has another format"
                    ));
                }
                self.copy((from, Version::of((*previous_frame).into())), (to, Current))
            }
            Step::GenerateLevels { texture } => {
                let texture = self.texture(texture).expect("the step names a texture");
                match texture.contents {
                    // `first_contents` makes them once.
                    Contents::Computed { .. } => Vec::new(),
                    _ => self.generate_levels(texture, &[Current])?,
                }
            }
            _ => unreachable!("{step} has a method of its own"),
        })
    }

    /// Gives the textures what the first frame takes for granted, and leaves out the optional ones that a frame does without.
    ///
    /// The runner submits the first contents itself, since the host may drop its encoder.
    fn first_contents(&mut self) -> Result<Vec<Statement>, String> {
        let (mut lasting, mut remade, mut included) = (Vec::new(), Vec::new(), Vec::new());
        for texture in &self.description.textures {
            let contents = match self.is_remade(&texture.name) {
                true => &mut remade,
                false => &mut lasting,
            };
            let (resource, steps) = (&texture.name, &self.description.plan.steps);
            let Resource {
                history, is_kept, ..
            } = *self.planned(resource);
            let is_swapped = history > 0 && !is_kept;
            // After a dropped frame, any part of a history may be the first to be read.
            let oldest = if is_swapped || history > 1 {
                history
            } else {
                0
            };
            let versions = &Vec::from_iter((0..=oldest).map(Version::of));
            // A clear that depends on the sizes makes its views now, and not when the render size first changes.
            let may_clear_later = steps.iter().any(|step| matches!(step, Step::Clear { resource: own, unless: Some(_), .. } if own == resource)
 && !self.description.plan.is_done_by_fills(step));
            let value = self
                .clear_value(resource)?
                .filter(|own| may_clear_later || !is_zero(own));
            // A level that no pass writes is never cleared again.
            let has_idle_level = texture.shape.levels.is_some() && !steps.clears(resource);
            if value.is_some() && (is_swapped || is_kept || has_idle_level || may_clear_later) {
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
        lasting.extend(self.fill("first fill", |own| own.is_kept));
        let is_new = resources().field("is_new");
        let is_remade = operator("||", [is_new.clone(), resources().field(IS_RESIZED)]);
        let [lasting, remade] = [(is_new, lasting), (is_remade, remade)]
            .map(|(condition, contents)| only_if(Some(condition), submitted(contents)));
        Ok([lasting, remade, included].concat())
    }

    /// Makes an optional texture whole or one texel, as the frame asks.
    fn include(&self, resource: &str) -> Vec<Statement> {
        let textures = self.resource_fields.each(resource, Current).into_iter();
        let flag = self.resource_fields.flag(resource);
        let include = |texture: Code| Some(Do(texture.method("include", [flag.clone()?])));
        textures.filter_map(include).collect()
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
        if self.is_only_in_buffers(resource) {
            return Vec::new();
        } else if !self.resource_fields.each(resource, Cleared).is_empty() {
            return self.copy((resource, Cleared), (resource, version));
        }
        let clear = |own: Code| match value.clone() {
            Some(value) => call(
                "clear_texture",
                [gpu(), encoder(), own.borrowed_mut(), array(value)],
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
    pub(super) fn is_first_drawn_into(&self, resource: &str) -> bool {
        let is_copied =
            |step: &Step| matches!(step, Step::Copy { .. }) && step.resources().contains(&resource);
        let Description { plan, passes, .. } = self.description;
        let is_swapped = self
            .manifest
            .swapped()
            .flatten()
            .any(|own| **own == *resource);
        for (steps, pass) in plan.steps.passes.iter().zip(passes) {
            if is_swapped
                || steps.steps.iter().chain(&steps.otherwise).any(is_copied)
                || binds(pass, resource)
            {
                return false;
            }
            if attachments(pass).any(|(own, _)| own == resource) {
                return steps.runs_once() && self.texture(resource).is_some_and(is_flat);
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
                passes().field(&field).borrowed(),
                own.borrowed(),
            ]
        };
        let textures = (versions.iter()).flat_map(|own| self.resource_fields.each(resource, *own));
        Ok(textures
            .map(|own| Do(call("generate_levels", arguments(own))))
            .collect())
    }

    /// `body`, in a loop if the pass at `index` has `each-level`.
    fn at_each_level(&self, index: usize, body: Vec<Statement>) -> Result<Vec<Statement>, String> {
        let levels = self.description.plan.steps.passes[index].levels();
        let Some(levels) = levels.filter(|_| !body.is_empty()) else {
            return Ok(body);
        };
        let ends = self.scope_of(index).eval(levels)?;
        if ends.len() != 2 {
            let pass = &self.description.passes[index].name;
            return Err(format!(
                "`each-level` of pass `{pass}` must be `[first, last]`"
            ));
        }
        Ok(for_each("level", call("each_level", [array(ends)]), body))
    }
}
