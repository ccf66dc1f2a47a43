//! The function that runs one pass. `uniforms`, `images` and `draws` write parts of it.

use shaderport_manifest as manifest;
use shaderport_plan::steps::PassSteps;

use super::Generator;
use super::arithmetic::apply;
use super::code::Statement::{Do, Let};
use super::code::{
    Code, Statement, array, call, encoder, gpu, literal, name, optional, passes, verbatim,
};
use super::draws::attachments;
use super::facts::Scope;
use super::names::Names;
use super::pipelines::bound_bindings;
use super::resources::Version;
use super::steps::DrawClears;
use crate::host::{Binding, BindingType, Expression, Indirect, Part, Pass};

/// A texture of the runner's, and the level and layer that are meant.
pub struct Subresource {
    pub texture: Code,
    pub level: Option<Code>,
    pub layer: Option<Code>,
}

pub struct PassWriter<'a, 'g> {
    pub(super) generator: &'g mut Generator<'a>,
    pub index: usize,
    pub declared: &'a manifest::Pass,
    pub pass: &'a Pass,
    pub target_size: Vec<Code>,
    /// The names of the function's variables.
    pub variables: Names,
    /// Each computed matrix that has a variable.
    pub matrices: Vec<(Code, String)>,
    /// What `encode` makes sure of before it records anything.
    pub checks: Vec<Statement>,
    pub body: Vec<Statement>,
    /// What follows the draw or the dispatch.
    pub after: Vec<Statement>,
}

impl<'a, 'g> PassWriter<'a, 'g> {
    pub(super) fn new(generator: &'g mut Generator<'a>, index: usize) -> Result<Self, String> {
        let description = generator.description;
        let mut writer = Self {
            declared: &generator.manifest.passes[index],
            pass: &description.passes[index],
            generator,
            index,
            target_size: Vec::new(),
            variables: Names::default(),
            matrices: Vec::new(),
            checks: Vec::new(),
            body: Vec::new(),
            after: Vec::new(),
        };
        writer.target_size = match attachments(writer.pass).next() {
            Some((resource, part)) => {
                let first = writer.subresource(resource, Version::Current, part, false)?;
                first.texture.method("size", first.level).components(2)
            }
            None => {
                (writer.wiring_scope()).eval(&description.plan.steps.passes[index].target_size)?
            }
        };
        Ok(writer)
    }

    /// Gives the checks, and the function's body.
    pub fn write(
        mut self,
        draw_clears: &mut DrawClears<'_>,
    ) -> Result<(Vec<Statement>, Vec<Statement>), String> {
        let mut image_buffers = self.image_buffers()?.into_iter();
        self.immediates()?;
        let bound = bound_bindings(self.pass).map(|binding| match binding.images.is_empty() {
            true => self.bound(binding),
            false => Ok(image_buffers.next().expect("one for each such binding")),
        });
        let mut bound = bound.collect::<Result<Vec<_>, _>>()?;
        bound.extend(self.first_dispatch()?);
        let bound = array(bound);
        // TypeScript infers no type for an empty list.
        let bound = if bound.size == 1 {
            verbatim("[]", "[] as Bound[]")
        } else {
            bound
        };
        self.body.push(Let("bound".into(), bound));
        match self.pass.workgroup_size {
            Some(workgroup) => self.dispatch(workgroup)?,
            None => self.render_pass(draw_clears)?,
        }
        Ok((self.checks, [self.body, self.after].concat()))
    }

    fn steps(&self) -> &'a PassSteps {
        &self.generator.description.plan.steps.passes[self.index]
    }

    /// The pass's field in `Passes`.
    pub fn pipeline(&self) -> Code {
        passes().field(&self.generator.pass_fields[self.index])
    }

    pub fn unwired(&self, name: &str) -> String {
        format!("pass `{}`: nothing is wired to `{name}`", self.pass.name)
    }

    /// What the pass's wiring may use, which is all but its target.
    fn wiring_scope(&self) -> Scope<'_> {
        let scope = self.generator.scope_of(self.index);
        match self.declared.each_level {
            Some(_) => scope.with("level", vec![name("level")]),
            None => scope,
        }
    }

    pub fn scope_for(&self, target_size: &[Code]) -> Scope<'_> {
        let space = self.steps().clip_space;
        self.wiring_scope().with_target(target_size, space)
    }

    pub fn scope(&self) -> Scope<'_> {
        self.scope_for(&self.target_size)
    }

    /// A binding that `is_sampled` sees every level unless it names one. The others see the first.
    pub fn subresource(
        &self,
        resource: &str,
        version: Version,
        part: &Part,
        is_sampled: bool,
    ) -> Result<Subresource, String> {
        let scope = self.wiring_scope();
        let number = |value: Option<&Expression>| value.map(|own| scope.number(own)).transpose();
        let elements = self.generator.resource_fields.each(resource, version);
        let (element, level) = part.select(elements.len() as u32, is_sampled);
        let missing = || format!("`{resource}` has no element {element}");
        Ok(Subresource {
            texture: elements.get(element as usize).ok_or_else(missing)?.clone(),
            level: number(level.as_ref())?,
            layer: number(part.layer.as_ref())?,
        })
    }

    /// What goes into the binding.
    fn bound(&mut self, binding: &Binding) -> Result<Code, String> {
        if binding.count.is_some() {
            return Err(format!(
                "`{}` is an array of bindings; leave out the feature `binding-arrays`",
                binding.name
            ));
        }
        let resource = match (binding.layout, binding.sampler, &binding.resource) {
            (BindingType::Sampler { .. }, Some(sampling), _) => {
                return Ok(self.generator.sampler(sampling).in_rust("", ".clone()"));
            }
            (
                BindingType::Buffer {
                    ty,
                    min_binding_size,
                },
                _,
                None,
            ) => {
                return self.uniforms(binding, ty, min_binding_size);
            }
            (BindingType::Sampler { .. }, ..) | (.., None) => {
                return Err(self.unwired(&binding.name));
            }
            (.., Some(resource)) => resource,
        };
        let is_sampled = !matches!(binding.layout, BindingType::StorageTexture { .. });
        let version = Version::of(binding.frames_ago);
        let own = self.subresource(resource, version, &binding.part, is_sampled)?;
        Ok(match (own.level, own.layer) {
            (level, Some(layer)) => own.texture.method("layer", [optional(level), layer]),
            (Some(level), None) => own.texture.method("level", [level]),
            (None, None) => own.texture.method("all", []),
        })
    }

    /// The buffer and the offset of an indirect pass's arguments.
    pub fn indirect(&self) -> Option<[Code; 2]> {
        let Indirect { buffer, offset, .. } = self.steps().indirect()?;
        let buffer = self
            .generator
            .resource_fields
            .each(buffer, Version::Current)
            .pop()?;
        Some([buffer.field("current").borrowed(), literal(offset)])
    }

    fn dispatch(&mut self, workgroup: [u32; 3]) -> Result<(), String> {
        if let Some([buffer, offset]) = self.indirect() {
            let arguments = [gpu(), encoder(), name("bound").borrowed(), buffer, offset];
            self.body
                .push(Do(self.pipeline().method("dispatch_indirect", arguments)));
            return Ok(());
        }
        let workgroups = self.workgroups(workgroup)?;
        let check = self
            .pipeline()
            .method("check", [gpu(), array(workgroups.clone())]);
        self.checks.push(Do(check.tried()));
        let second = (self.steps().second_dispatch)
            .map(|own| own.workgroups(workgroups.clone(), 1.0.into()));
        let arguments = [
            gpu(),
            encoder(),
            name("bound").borrowed(),
            array(workgroups),
        ];
        let arguments = arguments.into_iter().chain(second.map(array));
        self.body
            .push(Do(self.pipeline().method("dispatch", arguments)));
        Ok(())
    }

    /// Along each axis, before they are rounded up.
    fn workgroups(&self, workgroup: [u32; 3]) -> Result<[Code; 3], String> {
        let missing = || format!("pass `{}` needs a `dispatch`", self.pass.name);
        let invocations = self.steps().invocations().ok_or_else(missing)?;
        let mut invocations = self.scope().eval(invocations)?.into_iter();
        Ok(workgroup.map(|side| {
            let along = invocations.next().unwrap_or(1.0.into());
            apply("/", [&along, &f64::from(side).into()])
        }))
    }

    /// The uniform that tells a second dispatch how many workgroups the first has, if it needs one.
    fn first_dispatch(&mut self) -> Result<Option<Code>, String> {
        let grid = self.steps().second_dispatch.and_then(|own| own.grid);
        let Some((_, workgroup)) = grid.zip(self.pass.workgroup_size) else {
            return Ok(None);
        };
        let counts = self
            .workgroups(workgroup)?
            .map(|own| call("round_up", [own]).in_rust("f64::from(", ")"));
        let block = self.block("first dispatch", 16, "UNIFORM");
        self.body.push(Do(
            block.method("integers", [literal(0), array(counts).borrowed()])
        ));
        Ok(Some(block.method("upload", [gpu(), encoder()])))
    }
}
