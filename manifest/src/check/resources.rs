//! Inputs, textures and buffers, each by itself.

use super::Checked;
use crate::{Convention, DeclaredShape, Manifest, Text, Texture};

impl Manifest {
    pub(super) fn check_resources(&self) -> Checked {
        self.check_inside(&self.upstream.dir, "the project")?;
        for dir in self.upstream.include_dirs.iter() {
            self.check_inside(dir, "the upstream folder")?;
        }
        for (name, input) in &self.inputs {
            self.check_range(name, input.range)?;
            self.check_conventions(name, input.host.iter().chain([&input.upstream]))?;
            self.check_shape(name, input.shape(), input.layers)?;
            let is_filled = input.role.is_some() || input.range.is_some();
            self.check_contents(name, &input.file, &input.value, is_filled)?;
        }
        for (name, texture) in &self.textures {
            let is_usable = |tolerance: f64| tolerance > 0.0 && tolerance.is_finite();
            let message = format!("the `tolerance` of `{name}` must be a number above 0");
            self.require(texture.tolerance.is_none_or(is_usable), name, message)?;
            self.check_conventions(name, texture.host.iter().chain([&texture.upstream]))?;
            self.check_shape(name, texture.shape(), texture.layers)?;
            if let Some(from) = &texture.from {
                let upstreams = self.textures.iter().filter(|other| other.1.from.is_none());
                self.check_known("texture of upstream's", from, upstreams.map(|it| it.0))?;
            }
        }
        let in_place = self.textures.values().flat_map(|own| &own.in_place);
        self.check_distinct("input that is written in place", in_place)?;
        let mut results = self.textures.iter().filter(|own| own.1.role.is_some());
        if let Some((name, _)) = results.nth(1) {
            return Err(self.error(name.span(), "only one texture can be the `result`"));
        }
        for (name, buffer) in &self.buffers {
            self.check_range(name, buffer.range)?;
            let is_filled = buffer.range.is_some() || buffer.clear;
            self.check_contents(name, &buffer.file, &buffer.value, is_filled)?;
            let is_made = buffer.clear || buffer.clear_value.is_some() || buffer.value.is_some();
            let message = format!(
                "the host fills `{name}` in every frame, so it takes no `clear`, `clear-value` or `value`"
            );
            self.require(!(buffer.in_place && is_made), name, message)?;
            let message = format!("the host fills `{name}`, so it takes no `clear-on-reset`");
            self.require(
                !(buffer.clear_on_reset && self.is_the_hosts(name)),
                name,
                message,
            )?;
        }
        Ok(())
    }

    /// `texture` is written in place of the input `name`.
    pub(crate) fn check_in_place(&self, texture: &Texture, name: &Text) -> Checked {
        self.check_known("input", name, self.inputs.keys())?;
        let input = &self.inputs[name];
        let message =
            format!("`{name}` is written in place, so it cannot be `optional` or have a `value`");
        self.require(!input.optional && input.value.is_none(), name, message)?;
        let texts = [
            &texture.size,
            &texture.levels,
            &texture.clear_value,
            &texture.from,
        ];
        let says_more = texts.iter().any(|text| text.is_some())
            || texture
                .layers
                .or(texture.samples)
                .or(texture.count)
                .is_some()
            || (texture.format, texture.dimension, &texture.host) != (None, None, &None)
            || texture.upstream != Convention::default()
            || texture.keep
            || texture.optional
            || texture.clear_on_reset;
        let message = format!(
            "a texture in place of `{name}` takes its size, format, conventions and contents from it"
        );
        self.require(!says_more, name, message)
    }

    fn check_shape(&self, name: &Text, shape: DeclaredShape<'_>, layers: Option<u32>) -> Checked {
        let refuse = |problem| Err(self.error(name.span(), format!("`{name}` {problem}")));
        shape.problem(layers.is_some()).map_or(Ok(()), refuse)
    }

    /// `is_filled` is whether some other key gives the resource contents.
    fn check_contents(
        &self,
        name: &Text,
        file: &Option<Text>,
        value: &Option<Text>,
        is_filled: bool,
    ) -> Checked {
        let sources = u8::from(file.is_some()) + u8::from(value.is_some()) + u8::from(is_filled);
        let message =
            format!("`{name}` has a `file` or a `value`, so nothing else can give it contents");
        self.require(sources <= 1, name, message)?;
        (file.iter()).try_for_each(|file| self.check_inside(file, "the project"))
    }

    pub(super) fn check_conventions<'a>(
        &self,
        name: &Text,
        mut sides: impl Iterator<Item = &'a Convention>,
    ) -> Checked {
        sides.try_for_each(|side| self.check_convention(name, side))
    }

    fn check_convention(&self, name: &Text, convention: &Convention) -> Checked {
        let numbers = [convention.scale, convention.bias];
        let invertible = numbers.iter().flatten().all(|number| number.is_finite())
            && convention.scale != Some(0.0)
            && convention.exposure.as_deref().is_none_or(|exposure| {
                exposure == "frame"
                    || exposure
                        .parse()
                        .is_ok_and(|n: f64| n > 0.0 && n.is_finite())
            })
            && convention
                .ceiling
                .is_none_or(|ceiling| ceiling > 0.0 && ceiling < 1.0);
        let bounds = "needs a `scale` other than 0, an `exposure` above 0 (or \"frame\") and a `ceiling` between 0 and 1";
        self.require(
            invertible,
            name,
            format!("a convention of `{name}` {bounds}"),
        )?;
        let has_one_curve = convention.curve.is_none()
            || (convention.tone.is_none() && convention.channels.is_none());
        self.require(
            has_one_curve,
            name,
            format!("a `curve` of `{name}` takes no `tone` and no `channels`"),
        )?;
        let swizzle = convention.channels.as_deref().is_none_or(|channels| {
            (1..=4).contains(&channels.len()) && channels.chars().all(|c| "xyzwrgba".contains(c))
        });
        self.require(
            swizzle,
            name,
            format!("the `channels` of `{name}` must be a swizzle such as \"zw\""),
        )
    }
}
