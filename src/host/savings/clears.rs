//! Leaves out the clear of each level that a pass overwrites before anything reads it.
//!
//! A shader is shown to store whole tiles. Whether its dispatch has enough of them depends on the sizes, so unless
//! that is plain from the expressions, the clear stays under a condition that the host evaluates in each frame.

use std::collections::BTreeSet;

use itertools::Itertools;
use shaderport_manifest::MAX_TEXTURE_SIDE;
use shaderport_manifest::eval::{Names, Value};
use shaderport_plan::Plan;

use super::Frame;
use super::uses::{Through, Use};
use crate::host::{Contents, Dimension, Expression, Step, Texture};

/// The facts that have a value only inside a pass.
const FACTS_OF_A_PASS: [&str; 4] = ["target_size", "clip_from_pixel", "projection", "pose"];

/// A scope with no facts, in which only a constant has a value.
struct NoFacts;

impl Names for NoFacts {
    type Component = f64;

    fn get(&self, _: &str) -> Option<Value<f64>> {
        None
    }
}

/// What the texture is cleared to, if that is the same in every frame.
pub(super) fn constant_clear_value(texture: &Texture) -> Option<Vec<f64>> {
    let Contents::Cleared { value } = &texture.contents else {
        return None;
    };
    Some(value.eval(&NoFacts).ok()?.parts)
}

impl Frame<'_> {
    pub(super) fn narrow_clear(&self, texture: &Texture, uses: &[Use<'_>], plan: &mut Plan) {
        // A level that no pass writes would keep the first frame's value.
        if texture.shape.levels.is_some() && constant_clear_value(texture).is_none() {
            return;
        }
        let is_its_clear =
            |step: &Step| matches!(step, Step::Clear { resource, .. } if *resource == texture.name);
        let writes = uses.iter().filter(|own| own.writes);
        let written: Option<BTreeSet<u32>> = writes.map(|own| own.level).collect();
        let (Some(at), Some(written)) = (
            plan.steps.start.iter().position(is_its_clear),
            written.filter(|levels| !levels.is_empty()),
        ) else {
            return;
        };
        let (mut resident, mut needed, mut doubtful) = (Vec::new(), Vec::new(), Vec::new());
        let mut conditions = Vec::new();
        for level in written {
            match self.overwritten(texture, uses, level) {
                _ if plan.storage.is_resident(&texture.name, level) => resident.push(level),
                None => needed.push(level),
                Some(own) => {
                    doubtful.extend((!own.is_empty()).then_some(level));
                    conditions.extend(own);
                }
            }
        }
        let unless = Expression::new(conditions.iter().unique().join(" && "));
        let groups = [(resident, None), (needed, None), (doubtful, Some(unless))];
        let groups = groups.into_iter().filter(|(levels, _)| !levels.is_empty());
        let clears = groups.map(|(levels, unless)| Step::Clear {
            resource: texture.name.clone(),
            levels: texture.shape.levels.is_some().then_some(levels),
            unless,
        });
        plan.steps.start.splice(at..=at, clears);
    }

    /// The conditions on which the first pass that has this level stores all of it, and reads none.
    fn overwritten(&self, texture: &Texture, uses: &[Use<'_>], level: u32) -> Option<Vec<String>> {
        let pass = uses.iter().find(|own| own.may_have(level))?.pass;
        let in_pass = uses.iter().filter(|own| {
            own.pass == pass && own.may_have(level) && !matches!(own.through, Through::Otherwise)
        });
        let first = in_pass.exactly_one().ok()?;
        let Through::Texture(binding) = first.through else {
            return None;
        };
        let tiled = (self.surveys[pass].tiled).get(&(binding.group, binding.binding))?;
        if texture.shape.dimension != Dimension::D2
            || !self.always_starts_with(texture, first, uses)
        {
            return None;
        }
        let invocations = self.description.plan.steps.passes[pass].invocations()?;
        let workgroup = self.description.passes[pass].workgroup_size?;
        let side = |axis: usize| match (&texture.name, level, ["x", "y"][axis]) {
            (name, 0, letter) => format!("size({name}).{letter}"),
            (name, level, letter) => format!("size({name}, {level}).{letter}"),
        };
        // As a host rounds them.
        let workgroups = |axis: usize| {
            let size = workgroup[axis];
            format!("ceil(float[]({invocations}, 1, 1)[{axis}] / {size} - 1e-6)")
        };
        let is_dispatched_over = |other: &Texture| {
            invocations.text == format!("size({})", other.name)
                && (&other.shape.extent, other.shape.dimension)
                    == (&texture.shape.extent, Dimension::D2)
                && !other.contents.is_from_host()
        };
        let is_over_it = self.description.textures.iter().any(is_dispatched_over);
        let mut conditions = Vec::new();
        for (axis, &tile) in tiled.tile.iter().enumerate() {
            if !is_over_it || u64::from(tile) << level.min(31) < workgroup[axis].into() {
                conditions.push(format!("{} <= {tile} * {}", side(axis), workgroups(axis)));
            }
        }
        conditions.extend((!is_over_it).then(|| format!("1 <= {}", workgroups(2))));
        for (axis, limit, divisor) in &tiled.limits {
            let least = match divisor {
                1 => side(*axis),
                _ => format!("{divisor} * {}", side(*axis)),
            };
            // A larger one might wrap around in its uniform.
            conditions.push(format!(
                "{least} <= {limit} && {limit} <= {MAX_TEXTURE_SIDE}"
            ));
        }
        let can_evaluate = |condition: &String| {
            let condition = Expression::new(condition);
            condition.tree.is_some() && !FACTS_OF_A_PASS.iter().any(|fact| condition.mentions(fact))
        };
        conditions.iter().all(can_evaluate).then_some(conditions)
    }
}
