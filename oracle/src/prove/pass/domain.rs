//! What the manifest allows each input to be, so that the aimed search blames a port for no input
//! that its host never gives.

use shaderport_ir::code::op::Kind;
use shaderport_ir::code::{BuiltIn, Slot};
use shaderport_ir::proof::{Leaf, PORT, Problem, TARGET, UPSTREAM};
use shaderport_ir::symbolic::Range;
use shaderport_manifest::Role;
use shaderport_plan::Expression;
use shaderport_plan::interface::{Field, Number};
use shaderport_plan::resources::{Contents, Resource};
use shaderport_plan::uniforms::Value;

use super::memories::{Key, Table};
use super::uniforms::kind_of;
use crate::backend::call::Call;
use crate::scene::encode::shape::Plane;
use crate::scene::encode::texels::Texels;

/// Radiance is never negative, and fits a 16-bit float.
const RADIANCE: Range = Range::new(0.0, 65504.0);

fn only(number: f64) -> Option<Range> {
    Some(Range::new(number, number))
}

fn number(bytes: &[u8], offset: usize, kind: Kind) -> Option<f64> {
    Some(kind.number(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?)))
}

/// From 0 to the last of `count`.
fn below(count: u32) -> Option<Range> {
    Some(Range::new(0.0, f64::from(count.max(1) - 1)))
}

/// What the manifest gives as an expression, and the sizes that such a one may rest on, stay as `calls` have them.
pub(super) fn restrict<'a>(problem: &mut Problem<'a>, table: Table<'a>, calls: &'a [Call; 2]) {
    let has_one_size = table.may_resize();
    problem.domain.has_one_size = has_one_size;
    let overrides = &problem.sides[UPSTREAM].shader.overrides;
    let bounds = move |leaf: Leaf| match leaf {
        Leaf::Word(memory, index) => table.word(calls, memory, 4 * index as usize),
        Leaf::Texel(memory, at, channel) => {
            let (resource, texels) = table.held(calls, memory)?;
            match at {
                Some(at @ [x, y, layer]) if is_given(resource) => {
                    let size = texels.size.extend(texels.shape.planes_at(0));
                    let plane = Plane {
                        layer,
                        ..Plane::default()
                    };
                    let is_inside = glam::UVec3::from(at).cmplt(size).all();
                    only(is_inside.then(|| texels.get_in(plane, x, y)[channel])?)
                }
                _ => table.stated_range(resource),
            }
        }
        Leaf::Size(TARGET, axis) => {
            only(calls[UPSTREAM].size.extend(1)[axis].into()).filter(|_| !has_one_size)
        }
        Leaf::Size(memory, axis) => {
            let (resource, texels) = table.held(calls, memory)?;
            let layers = texels.shape.layers / if resource.shape.is_cube() { 6 } else { 1 };
            only(texels.size.extend(layers)[axis].into())
                .filter(|_| axis == 2 || !(has_one_size && follows_render(resource)))
        }
        Leaf::Wire(Slot::BuiltIn(BuiltIn::GroupId), axis) if !has_one_size => {
            below(calls[UPSTREAM].groups[axis as usize])
        }
        Leaf::Wire(Slot::BuiltIn(BuiltIn::Position), axis @ 0..2) if !has_one_size => {
            below(calls[UPSTREAM].size[axis as usize])
        }
        Leaf::Wire(..) => None,
        Leaf::Override(index) => {
            let (wiring, own) = (table.wiring(UPSTREAM), &overrides[index]);
            let mut given = wiring.interface.constants.iter().zip(&wiring.constants);
            only((*given.find(|(slot, _)| slot.key.parse().ok() == own.id)?.1)?)
        }
    };
    problem.domain.bounds = Some(std::rc::Rc::new(bounds));
}

/// Whether the manifest says what it holds.
fn is_given(resource: &Resource) -> bool {
    let contents = &resource.contents;
    !resource.is_written && matches!(contents, Contents::Computed { .. } | Contents::File { .. })
}

fn follows_render(resource: &Resource) -> bool {
    resource.shape.extent.text == "render"
}

impl<'a> Table<'a> {
    /// Whether the render size can change with nothing else, as far as this pass can tell.
    fn may_resize(&self) -> bool {
        let (resources, wiring) = (&self.pass.sides[UPSTREAM].resources, self.wiring(UPSTREAM));
        let is_literal = |text: &str| !text.replace("vec2", "").contains(char::is_alphabetic);
        let mut values = [UPSTREAM, PORT]
            .into_iter()
            .flat_map(|side| self.fields(side));
        let mut links = wiring.links().map(|link| (link, &resources[link.resource]));
        let declared = &self.pass.job.manifest.passes[self.pass.index];
        declared
            .dispatch
            .as_ref()
            .is_none_or(|size| **size == *"render")
            && declared.indirect.is_none()
            && wiring.buffers.is_empty()
            && values
                .all(|it| !matches!(it.3, Some(Value::Expression(own)) if !is_literal(&own.text)))
            && links.all(|(link, resource)| {
                link.part.level.is_none()
                    && ((follows_render(resource) && !is_given(resource))
                        || (!link.written && is_literal(&resource.shape.extent.text)))
            })
    }

    /// The resource of a memory, and what upstream's call has in it, or else the port's.
    fn held(&self, calls: &'a [Call; 2], memory: usize) -> Option<(&'a Resource, &'a Texels)> {
        [UPSTREAM, PORT].into_iter().find_map(|side| {
            let held = calls[side].textures.iter().chain(&calls[side].buffers);
            let mut links = self.wiring(side).links().zip(held);
            let (link, texels) = links.find(|(link, _)| Key::of(link) == self.keys[memory])?;
            Some((&self.pass.sides[side].resources[link.resource], &**texels))
        })
    }

    fn stated_range(&self, resource: &Resource) -> Option<Range> {
        let manifest = &self.pass.job.manifest;
        let stated = manifest.inputs.get(&resource.name).map(|input| input.range);
        let buffer = manifest.buffers.get(&resource.name);
        let stated = stated.or(buffer.map(|buffer| buffer.range)).flatten();
        match (stated.filter(|_| !resource.is_written), resource.role) {
            (Some([low, high]), _) => Some(Range::new(low, high)),
            (_, Some(Role::Depth | Role::Reactive)) => Some(Range::new(0.0, 1.0)),
            (_, Some(Role::Color | Role::OpaqueColor)) => Some(RADIANCE),
            _ => None,
        }
    }

    /// The range of a uniform that is just a parameter, if all else about the pass stays the same when that changes.
    fn free_range(&self, value: &Expression, field: &Field) -> Option<Range> {
        let (manifest, name) = (&self.pass.job.manifest, value.text.trim());
        let parameter = value.parameter(manifest)?;
        let has_its_type = field.offsets.len() == parameter.default.parts().len()
            && (field.number != Number::Float) == (parameter.whole || parameter.is_switch());
        let is_used_once = [UPSTREAM, PORT].into_iter().all(|side| {
            let uses = |own: &Value| matches!(own, Value::Expression(own) if own.mentions(name));
            self.fields(side).filter_map(|it| it.3).filter(uses).count() <= 1
        });
        let upstream = self.pass.sides[UPSTREAM];
        let (steps, resources) = (upstream.pass(self.pass.index).steps, &upstream.resources);
        let sizes = resources
            .iter()
            .flat_map(|own| own.bytes.iter().chain([&own.shape.extent]));
        let mut others = sizes.chain(&steps.when).chain(steps.invocations());
        let is_free = has_its_type
            && is_used_once
            && steps.indirect().is_none()
            && !others.any(|own| own.mentions(name));
        let [low, high] = parameter.bounds().filter(|_| is_free)?;
        Some(Range::new(low, high))
    }

    fn word(&self, calls: &'a [Call; 2], memory: usize, offset: usize) -> Option<Range> {
        let (side, block, offset) = match &self.keys[memory] {
            Key::Block(block) => (UPSTREAM, *block, offset),
            Key::Field(block, offsets) => (PORT, *block, *offsets.get(offset / 4)?),
            _ => {
                let (resource, words) = self.held(calls, memory)?;
                let kind = self.memories[memory].ty.kind_at(offset as u32);
                let given = kind.and_then(|kind| number(&words.bytes, offset, kind));
                let given = given.filter(|_| is_given(resource));
                return given.map_or(self.stated_range(resource), only);
            }
        };
        let builder = self.pass.sides[side].pass(self.pass.index);
        let own = &builder.wiring.interface.blocks[block];
        let field = own
            .fields
            .iter()
            .find(|field| field.offsets.contains(&offset))?;
        match builder.uniform(own, field)? {
            Value::Expression(value) => self.free_range(&value, field).or_else(|| {
                let bytes = &calls[side].blocks[block];
                only(number(bytes, offset, kind_of(field.number))?)
            }),
            Value::Range([low, high]) => Some(Range::new(low, high)),
            Value::Free => None,
        }
    }
}
