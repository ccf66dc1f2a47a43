//! The function that runs each pass: its uniforms, its bindings, and its draw or dispatch.

use shaderport_manifest::{self as manifest, Draw};
use shaderport_plan::draw::FULLSCREEN_CORNERS;

use super::arithmetic::apply;
use super::code::{
    Code, Kind, Statement, array, call_on, literal, name, optional, spelled, string,
};
use super::facts::Scope;
use super::pipelines::is_bound;
use super::resources::Version;
use super::uniforms::Locals;
use super::{Input, Runner, words};
use crate::host::{Binding, BindingType, BufferType, Expression, Part, Pass, Scalar, VertexFormat};

/// The texture and the part of it behind each attachment.
pub fn attachments(pass: &Pass) -> impl Iterator<Item = (&str, &Part)> {
    let colors = (pass.targets.iter()).filter_map(|own| Some((own.texture.as_deref()?, &own.part)));
    colors.chain(
        pass.depth
            .iter()
            .map(|depth| (&*depth.texture, &depth.part)),
    )
}

/// A pass's function as it is being written.
#[derive(Default)]
pub(super) struct Body {
    pub locals: Locals,
    /// What must hold of the device for the pass to run.
    pub checks: Vec<Statement>,
    pub before: Vec<Statement>,
    pub after: Vec<Statement>,
}

/// A texture of the runner's, and the level and layer that are meant.
pub(super) struct Place {
    pub texture: Code,
    pub level: Option<Code>,
    pub layer: Option<Code>,
}

impl Runner<'_> {
    /// The scope of the pass's wiring, which is all but its target.
    fn wiring_scope(&self, declared: &manifest::Pass) -> Scope<'_> {
        let scope = Scope::of_frame(&self.slots);
        match declared.each_level {
            Some(_) => scope.with("level", vec![name("level")]),
            None => scope,
        }
    }

    /// A `whole` binding sees every level unless it names one. The others see the first.
    pub(super) fn place(
        &self,
        declared: &manifest::Pass,
        resource: &str,
        version: Version,
        part: &Part,
        whole: bool,
    ) -> Result<Place, String> {
        let scope = self.wiring_scope(declared);
        let number = |value: &Option<Expression>| {
            value.as_ref().map(|value| scope.number(value)).transpose()
        };
        let elements = self.slots.each(resource, version);
        let (element, level) = part.select(elements.len() as u32, whole);
        let missing = || format!("`{resource}` has no element {element}");
        Ok(Place {
            texture: elements.get(element as usize).ok_or_else(missing)?.clone(),
            level: number(&level)?,
            layer: number(&part.layer)?,
        })
    }

    /// The fact `target_size` of the pass at `index`.
    fn target_size(&self, index: usize) -> Result<Vec<Code>, String> {
        let declared = &self.manifest.passes[index];
        let Some((resource, part)) = attachments(&self.description.passes[index]).next() else {
            let size = &self.description.plan.steps.passes[index].target_size;
            return self.wiring_scope(declared).eval(size);
        };
        let Place { texture, level, .. } =
            self.place(declared, resource, Version::Current, part, false)?;
        Ok(texture.method("size", level).components(2))
    }

    /// `cleared` has the value of each attachment that the pass clears as it begins.
    pub(super) fn pass_body(
        &mut self,
        index: usize,
        invocations: Option<&Expression>,
        cleared: &[(&str, Code)],
    ) -> Result<Body, String> {
        let (declared, pass) = (
            &self.manifest.passes[index],
            &self.description.passes[index],
        );
        let mut body = Body::default();
        let size = self.target_size(index)?;
        let mut image_buffers = self.image_buffers(index, &mut body)?.into_iter();
        let bound = pass
            .bindings
            .iter()
            .filter(|binding| is_bound(binding))
            .map(|binding| match binding.images.is_empty() {
                true => self.bound(declared, pass, binding, &size, &mut body),
                false => Ok(image_buffers.next().expect("one for each such binding")),
            });
        let bound = array(bound.collect::<Result<Vec<_>, _>>()?);
        body.before.push(Statement::Let("bound".into(), bound));
        let own = name("passes").field(&self.pass_fields[index]);
        let mut arguments = vec![name("gpu"), name("encoder"), name("bound").borrowed()];
        if let Some(workgroup) = pass.workgroup_size {
            let invocations =
                invocations.ok_or(format!("pass `{}` needs a `dispatch`", pass.name))?;
            let mut all = self
                .pass_scope(declared, &size)
                .eval(invocations)?
                .into_iter();
            let along = |side: u32| {
                apply(
                    "/",
                    [&all.next().unwrap_or(1.0.into()), &f64::from(side).into()],
                )
            };
            let workgroups = array(workgroup.map(along));
            let check = own.method("check", [name("gpu"), workgroups.clone()]);
            body.checks.push(Statement::Do(check.tried()));
            arguments.push(workgroups);
            body.before
                .push(Statement::Do(own.method("dispatch", arguments)));
        } else {
            let target = |resource: &str, part| -> Result<Code, String> {
                let Place {
                    texture,
                    level,
                    layer,
                } = self.place(declared, resource, Version::Current, part, false)?;
                let clear = cleared
                    .iter()
                    .find(|own| own.0 == resource)
                    .map(|own| own.1.clone());
                Ok(texture.method(
                    "target",
                    level
                        .into_iter()
                        .chain([layer.unwrap_or(0.0.into()), optional(clear)]),
                ))
            };
            if attachments(pass).next().is_none() {
                return Err(format!("pass `{}` draws into nothing", pass.name));
            }
            let colors = super::pipelines::by_location(pass).map(|own| {
                match own.and_then(|own| Some((own.texture.as_deref()?, &own.part))) {
                    Some((resource, part)) => target(resource, part),
                    None => Ok(optional(None)),
                }
            });
            let mut targets = array(colors.collect::<Result<Vec<_>, _>>()?);
            if !targets.parts.is_empty() {
                body.before.push(Statement::Let("targets".into(), targets));
                targets = name("targets");
            }
            let depth = pass
                .depth
                .as_ref()
                .map(|depth| target(&depth.texture, &depth.part));
            arguments.extend([targets, depth.unwrap_or(Ok(optional(None)))?]);
            let draw = self.draw(index, &size, &mut body);
            body.before.push(Statement::LetMut(
                "pass".into(),
                own.method("begin", arguments),
            ));
            body.before.extend(draw);
            let end = if body.after.is_empty() {
                ""
            } else {
                "drop(pass);"
            };
            body.before
                .push(Statement::Spelled(end.into(), "pass.end();".into()));
        }
        body.before.append(&mut body.after);
        Ok(body)
    }

    fn pass_scope(&self, declared: &manifest::Pass, size: &[Code]) -> Scope<'_> {
        let space = self.description.plan.steps.passes[self.pass_index(&declared.name)].clip_space;
        self.wiring_scope(declared)
            .with_target(size.to_vec(), space)
    }

    fn bound(
        &mut self,
        declared: &manifest::Pass,
        pass: &Pass,
        binding: &Binding,
        size: &[Code],
        body: &mut Body,
    ) -> Result<Code, String> {
        let unwired = || {
            format!(
                "pass `{}`: nothing is wired to `{}`",
                pass.name, binding.name
            )
        };
        if binding.count.is_some() {
            return Err(format!(
                "`{}` is an array of bindings; leave out the feature `binding-arrays`",
                binding.name
            ));
        }
        let resource = match (binding.layout, &binding.resource) {
            (BindingType::Sampler { .. }, _) => {
                return Ok(self
                    .sampler(binding.sampler.ok_or_else(unwired)?)
                    .in_rust("", ".clone()"));
            }
            (
                BindingType::Buffer {
                    ty,
                    min_binding_size,
                },
                None,
            ) => {
                let usage = if ty == BufferType::Uniform {
                    "UNIFORM"
                } else {
                    "STORAGE"
                };
                let (block, start) =
                    self.block(pass, &binding.wgsl_name, min_binding_size, usage, body);
                let mut parameters = self.parameters.borrow_mut();
                let filled = parameters.fill(
                    pass,
                    binding,
                    &block,
                    &self.pass_scope(declared, size),
                    &mut body.locals,
                )?;
                body.before
                    .extend([start].into_iter().chain(filled).chain([Statement::Blank]));
                return Ok(block.method("upload", [name("gpu"), name("encoder")]));
            }
            (_, resource) => resource.as_ref().ok_or_else(unwired)?,
        };
        let version = match binding.previous_frame {
            true => Version::Previous,
            false => Version::Current,
        };
        let whole = !matches!(binding.layout, BindingType::StorageTexture { .. });
        let Place {
            texture,
            level,
            layer,
        } = self.place(declared, resource, version, &binding.part, whole)?;
        Ok(match (level, layer) {
            (level, Some(layer)) => texture.method("layer", [optional(level), layer]),
            (Some(level), None) => texture.method("level", [level]),
            (None, None) => texture.method("all", []),
        })
    }

    /// A variable for a new block of the pass, and the statement that declares it.
    fn block(
        &mut self,
        pass: &Pass,
        label: &str,
        bytes: u32,
        usage: &str,
        body: &mut Body,
    ) -> (Code, Statement) {
        let bytes = bytes.next_multiple_of(16);
        let arguments = [
            name("gpu"),
            string(label),
            literal(bytes),
            words::usage("Buffer", [usage]),
        ];
        let field = self.keep(
            &format!("{} {label}", pass.name),
            "Block",
            call_on("Block", "new", arguments),
        );
        let variable = body.locals.names.take(label);
        (
            name(&variable),
            Statement::Let(variable, name("passes").field(&field).borrowed_mut()),
        )
    }

    /// What follows the start of a render pass. Anything but a full-screen triangle is the host's to draw.
    fn draw(&mut self, index: usize, size: &[Code], body: &mut Body) -> Vec<Statement> {
        let (declared, pass) = (
            &self.manifest.passes[index],
            &self.description.passes[index],
        );
        let (vertices, instances) = (
            declared.vertex_count.unwrap_or(3),
            declared.instances.unwrap_or(1),
        );
        let counts = [
            spelled(format!("0..{vertices}"), vertices.to_string()),
            spelled(format!("0..{instances}"), instances.to_string()),
        ];
        let draw = Statement::Do(name("pass").method("draw", counts));
        let covers = matches!(declared.draw, None | Some(Draw::Fullscreen));
        if covers && pass.vertex_buffers.is_empty() {
            return vec![draw];
        }
        let Some(corners) = self
            .corners(declared, pass, size)
            .filter(|_| covers && vertices == 3)
        else {
            let input = self.slots.names.take(&format!("draw {}", pass.name));
            self.inputs
                .push(Input::draw(&input, pass, &self.pass_fields[index]));
            return vec![Statement::Do(Code::new(
                Kind::Invoke,
                [name("inputs").field(&input), name("pass").borrowed_mut()],
            ))];
        };
        let stride = pass.vertex_buffers[0].stride;
        let (block, start) = self.block(pass, "corners", 3 * stride, "VERTEX", body);
        body.before.push(start);
        for (corner, words) in (0..).zip(corners) {
            let arguments = [literal(corner * stride), array(words).borrowed()];
            body.before
                .push(Statement::Do(block.method("floats", arguments)));
        }
        body.before.push(Statement::Do(
            block.method("upload", [name("gpu"), name("encoder")]),
        ));
        let arguments = [literal(0), block.field("buffer").in_rust("", ".slice(..)")];
        vec![
            Statement::Do(name("pass").method("set_vertex_buffer", arguments)),
            draw,
        ]
    }

    /// The words of each vertex, if the manifest's attributes say what they are for a full-screen triangle.
    fn corners(
        &self,
        declared: &manifest::Pass,
        pass: &Pass,
        size: &[Code],
    ) -> Option<Vec<Vec<Code>>> {
        let [buffer] = &pass.vertex_buffers[..] else {
            return None;
        };
        let corner = |uv: [f64; 2]| {
            let pixel = size
                .iter()
                .zip(uv)
                .map(|(side, uv)| apply("*", [side, &uv.into()]));
            // In a target of one texel, a pixel is a UV.
            let scope = self
                .pass_scope(declared, &[1.0.into(), 1.0.into()])
                .with("uv", uv.map(Code::from).into());
            let clip = scope
                .eval(&Expression::new("clip_from_pixel * vec4(uv, 0, 1)"))
                .ok()?;
            let scope = self
                .pass_scope(declared, size)
                .with("uv", uv.map(Code::from).into())
                .with("pixel_position", pixel.collect())
                .with("position", clip[..3].to_vec())
                .with("clip_position", clip)
                .with("color", vec![1.0.into(); 4]);
            let mut words = Vec::new();
            for attribute in &buffer.attributes {
                let VertexFormat::Words(Scalar::F32, count) = attribute.format else {
                    return None;
                };
                let input = pass
                    .inputs
                    .iter()
                    .find(|input| input.location == attribute.location)?;
                let parts = scope
                    .eval(&Expression::of(
                        &declared.attributes.get(input.name.as_str())?.value,
                    ))
                    .ok()?;
                let part = |index| {
                    parts
                        .get(index)
                        .cloned()
                        .unwrap_or(f64::from(index == 3).into())
                };
                words.extend((0..count as usize).map(part));
            }
            Some(words)
        };
        FULLSCREEN_CORNERS
            .into_iter()
            .map(corner)
            .collect::<Option<_>>()
            .filter(|_| !buffer.per_instance)
    }
}
