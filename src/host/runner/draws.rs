//! The render pass of a pass that draws: its attachments, and its full-screen triangle or the host's callback.

use shaderport_manifest::Draw;
use shaderport_plan::draw::FULLSCREEN_CORNERS;

use super::arithmetic::apply;
use super::code::Statement::{Do, Let, LetMut, Verbatim};
use super::code::{
    Code, Kind, Statement, array, encoder, gpu, literal, name, optional, passes, verbatim,
};
use super::interface::PublicField;
use super::passes::PassWriter;
use super::pipelines::{by_location, vertices_constant};
use super::resources::Version;
use super::steps::DrawClears;
use crate::host::{Expression, Part, Pass, Scalar, VertexFormat};

/// The texture and the part of it behind each attachment.
pub fn attachments(pass: &Pass) -> impl Iterator<Item = (&str, &Part)> {
    let colors = (pass.targets.iter()).filter_map(|own| Some((own.texture.as_deref()?, &own.part)));
    colors.chain(pass.depth.iter().map(|own| (&*own.texture, &own.part)))
}

impl PassWriter<'_, '_> {
    /// Takes the clears of the pass's attachments out of `clears`.
    pub fn render_pass(&mut self, clears: &mut DrawClears<'_>) -> Result<(), String> {
        let pass = self.pass;
        if attachments(pass).next().is_none() {
            return Err(format!("pass `{}` draws into nothing", pass.name));
        }
        let mut attachment = |wired: Option<(&str, &Part)>| -> Result<Code, String> {
            let Some((resource, part)) = wired else {
                return Ok(optional(None));
            };
            let own = self.subresource(resource, Version::Current, part, false)?;
            let clear = clears.extract_if(.., |clear| clear.0 == resource).next();
            let [level, layer] = [own.level, own.layer].map(|own| own.unwrap_or(0.0.into()));
            let clear = optional(clear.map(|(_, value)| value));
            Ok(own.texture.method("target", [level, layer, clear]))
        };
        let colors = by_location(pass)
            .map(|own| attachment(own.and_then(|own| Some((own.texture.as_deref()?, &own.part)))));
        let mut colors = array(colors.collect::<Result<Vec<_>, _>>()?);
        let depth = attachment(pass.depth.as_ref().map(|own| (&*own.texture, &own.part)))?;
        if !colors.parts.is_empty() {
            self.body.push(Let("targets".into(), colors));
            colors = name("targets");
        }
        let draw = self.draw();
        let begin = self.begin(colors, depth);
        // In Rust the pass borrows the encoder until it is dropped.
        let end = if self.after.is_empty() {
            ""
        } else {
            "std::mem::drop(pass);"
        };
        self.body.push(LetMut("pass".into(), begin));
        self.body.extend(draw);
        self.body.push(Verbatim(end.into(), "pass.end();".into()));
        Ok(())
    }

    /// The call that begins the render pass.
    fn begin(&self, colors: Code, depth: Code) -> Code {
        let (bound, pipeline) = (name("bound").borrowed(), self.pipeline());
        let target = self.generator.target.as_ref();
        match target.and_then(|own| Some((own.target.borrowed(), own.mirror.as_ref()?))) {
            Some((target, mirror)) if mirror.pass == self.index => {
                let arguments = [gpu(), encoder(), pipeline.borrowed(), bound, colors, target];
                passes().field(&mirror.field).method("begin", arguments)
            }
            _ => pipeline.method("begin", [gpu(), encoder(), bound, colors, depth]),
        }
    }

    /// The commands inside the render pass. Anything but a full-screen triangle is the host's to draw.
    fn draw(&mut self) -> Vec<Statement> {
        if let Some(arguments) = self.indirect() {
            let has_vertices = !self.pass.vertex_buffers.is_empty();
            let mut commands = Vec::from_iter(has_vertices.then(|| self.callback()));
            commands.push(Do(name("pass").method("draw_indirect", arguments)));
            return commands;
        }
        let vertices = self
            .declared
            .vertex_count
            .unwrap_or(FULLSCREEN_CORNERS.len() as u32);
        let counts = [vertices, self.declared.instances.unwrap_or(1)];
        let counts = counts.map(|count| verbatim(format!("0..{count}"), count.to_string()));
        let draw = Do(name("pass").method("draw", counts));
        let is_fullscreen = matches!(self.declared.draw, None | Some(Draw::Fullscreen));
        if is_fullscreen && self.pass.vertex_buffers.is_empty() {
            return vec![draw];
        }
        let corners: Option<Vec<_>> = FULLSCREEN_CORNERS
            .map(|uv| self.corner(uv))
            .into_iter()
            .collect();
        let Some(corners) = corners.filter(|_| is_fullscreen && vertices == 3) else {
            return vec![self.callback()];
        };
        let stride = self.pass.vertex_buffers[0].stride;
        let block = self.block("corners", 3 * stride, "VERTEX");
        for (corner, floats) in (0..).zip(corners) {
            let arguments = [literal(corner * stride), array(floats).borrowed()];
            self.body.push(Do(block.method("floats", arguments)));
        }
        self.body
            .push(Do(block.method("upload", [gpu(), encoder()])));
        let arguments = [literal(0), block.field("buffer").in_rust("", ".slice(..)")];
        vec![
            Do(name("pass").method("set_vertex_buffer", arguments)),
            draw,
        ]
    }

    /// Adds the host's callback to `Inputs`, and gives the call of it.
    fn callback(&mut self) -> Statement {
        let (generator, pass) = (&mut *self.generator, self.pass);
        // The other inputs have the names of their fields in `Resources`.
        let input = generator
            .resources
            .names
            .take(&format!("draw {}", pass.name));
        let layouts = vertices_constant(&generator.pass_fields[self.index]);
        let layouts = (!pass.vertex_buffers.is_empty()).then_some(layouts);
        generator.inputs.push(PublicField::draw(
            &input,
            &pass.name,
            layouts,
            self.declared.indirect.is_some(),
        ));
        (generator.resource_fields.draws).insert(pass.name.clone(), input.clone());
        let parts = [name("inputs").field(&input), name("pass").borrowed_mut()];
        Do(Code::new(Kind::Invoke, parts))
    }

    /// The floats of the full-screen triangle's vertex at `uv`, if the manifest's attributes give them all.
    fn corner(&self, uv: [f64; 2]) -> Option<Vec<Code>> {
        let [buffer] = &self.pass.vertex_buffers[..] else {
            return None;
        };
        let uv = Vec::from(uv.map(Code::from));
        let pixel = self.target_size.iter().zip(&uv);
        let pixel = pixel.map(|(side, uv)| apply("*", [side, uv])).collect();
        // In a target of one texel, a pixel is a UV.
        let scope = self
            .scope_for(&[1.0.into(), 1.0.into()])
            .with("uv", uv.clone());
        let clip = Expression::new("clip_from_pixel * vec4(uv, 0, 1)");
        let clip = scope.eval(&clip).ok()?;
        let scope = (self.scope().with("uv", uv))
            .with("pixel_position", pixel)
            .with("position", clip[..3].to_vec())
            .with("clip_position", clip)
            .with("color", vec![1.0.into(); 4]);
        let mut floats = Vec::new();
        for attribute in &buffer.attributes {
            let VertexFormat::Words(Scalar::F32, count) = attribute.format else {
                return None;
            };
            let mut inputs = self.pass.inputs.iter();
            let input = inputs.find(|input| input.location == attribute.location)?;
            let given = &self.declared.attributes.get(input.name.as_str())?.value;
            let mut parts = scope.eval(&Expression::of(given)).ok()?;
            // As in a vertex fetch, missing components are 0, 0, 0, 1.
            parts.extend(
                [0.0, 0.0, 0.0, 1.0]
                    .map(Code::from)
                    .into_iter()
                    .skip(parts.len()),
            );
            floats.extend(parts.into_iter().take(count as usize));
        }
        (!buffer.per_instance).then_some(floats)
    }
}
