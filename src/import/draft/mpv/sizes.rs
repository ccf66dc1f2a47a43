//! mpv's expressions in the manifest's terms.

use super::{Drafter, OUTPUT, RENDER, Wired, never_saved};
use crate::import::mpv::{Expression, Hook, Leaf, UserShader};

impl Drafter<'_> {
    /// `leaf` in the manifest's terms. With `as_vector`, a side stands for both.
    pub fn spell(
        &self,
        shader: &UserShader,
        hook: &Hook,
        leaf: &Leaf,
        as_vector: bool,
    ) -> Wired<String> {
        match leaf {
            Leaf::Parameter(name) => {
                let mut all = shader.parameters.iter();
                let parameter = all.clone().find(|own| own.name == *name);
                let choice = all.find_map(|own| own.choices.iter().position(|own| own == name));
                let value = parameter.map(|own| self.value(shader, own));
                (value.or(choice.map(|choice| choice.to_string())))
                    .ok_or(format!("there is no parameter `{name}`"))
            }
            Leaf::Side(name, axis) => {
                let size = match name.as_str() {
                    "OUTPUT" => OUTPUT.to_owned(),
                    "NATIVE_CROPPED" => RENDER.to_owned(),
                    _ => self.find(hook, name).ok_or_else(|| never_saved(name))?.size,
                };
                Ok(if as_vector {
                    size
                } else {
                    format!("{size}.{}", ["x", "y"][*axis])
                })
            }
        }
    }

    /// The size of what `hook` writes. mpv rounds it to the nearest texel.
    pub fn size(&self, shader: &UserShader, hook: &Hook) -> Wired<String> {
        let sides = [0, 1].map(|axis| {
            let hooked = Expression::Leaf(Leaf::Side(hook.stage().to_owned(), axis));
            hook.size[axis].clone().unwrap_or(hooked)
        });
        let print = |axis: usize, as_vector| {
            sides[axis].to_number(&|leaf| self.spell(shader, hook, leaf, as_vector))
        };
        let is_scaled = |axis: usize| {
            let is_side = |part: &Expression| matches!(part, Expression::Leaf(Leaf::Side(..)));
            let is_crossed = |part: &Expression| matches!(part, Expression::Leaf(Leaf::Side(_, own)) if *own != axis);
            sides[axis].any(&is_side)
                && !sides[axis].any(&|part| is_crossed(part) || part.is_boolean())
        };
        let size = match is_scaled(0) && is_scaled(1) && print(0, true)? == print(1, true)? {
            true => print(0, true)?,
            false => format!("vec2({}, {})", print(0, false)?, print(1, false)?),
        };
        Ok(match sides.iter().any(Expression::may_be_fraction) {
            true => format!("floor({size} + 0.5)"),
            false => size,
        })
    }
}
