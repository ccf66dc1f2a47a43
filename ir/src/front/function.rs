//! One function by itself as a shader. Its arguments are the inputs, and its results the outputs.

use super::builder::{Builder, Signature};
use super::item::{Item, Pointer, Value};
use crate::code::types::Type;
use crate::code::{
    Binding, Control, Interpolation, Modelled, Register, Sampling, Site, Slot, Space, Stage, Wire,
};

/// The vectors that a function may take, and those that it may give.
const MAX_LOCATIONS: u32 = 100;
const PARAMETER: &str = "shaderport_texture";
pub(super) const SHARED_VARIABLE: &str =
    "a function that shares a variable with the rest of its shader";

/// Which way a parameter's value goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passing {
    In,
    Out,
    InOut,
}

/// The `type_name` of the binding for a function's texture or sampler, with so many of that sort before it.
pub fn parameter_binding(order: usize, is_sampler: bool) -> String {
    let sort = if is_sampler { "_sampler" } else { "" };
    format!("{PARAMETER}{order}{sort}")
}

impl Binding {
    /// Its [`parameter_binding`], if it stands for a function's parameter.
    pub fn parameter(&self) -> Option<&str> {
        Some(self.type_name.as_str()).filter(|name| name.starts_with(PARAMETER))
    }
}

/// Gives each vector in a value the next location.
fn wire(
    wires: &mut Vec<Wire>,
    name: &str,
    ty: &Type,
    registers: &mut dyn Iterator<Item = Register>,
) -> Modelled<()> {
    match ty {
        Type::Handle(_) => Err("a texture inside a parameter".into()),
        Type::Struct(members) => (members.iter()).try_for_each(|member| {
            wire(
                wires,
                &format!("{name}.{}", member.name),
                &member.ty,
                registers,
            )
        }),
        Type::Sequence { item, count, .. } if item.width() > 1 || *count > 4 => (0..*count)
            .try_for_each(|index| wire(wires, &format!("{name}[{index}]"), item, registers)),
        _ => {
            let location = match wires.last().map(|last| last.slot) {
                Some(Slot::Location(MAX_LOCATIONS)) => {
                    return Err("a function that takes or gives so many values".into());
                }
                Some(Slot::Location(last)) => last + 1,
                _ => 0,
            };
            wires.extend(
                (0..ty.width())
                    .zip(registers)
                    .map(|(component, register)| Wire {
                        slot: Slot::Location(location),
                        component,
                        kind: ty.kind(),
                        interpolation: if ty.kind().is_float() {
                            Interpolation::Perspective
                        } else {
                            Interpolation::Flat
                        },
                        sampling: Sampling::Center,
                        name: name.to_owned(),
                        site: Site::default(),
                        register,
                    }),
            );
            Ok(())
        }
    }
}

impl Builder {
    fn bind_parameter(&mut self, name: &str, type_name: String, ty: &Type) -> Modelled<Value> {
        let declared = Binding {
            // No host gives it a place.
            group: Binding::PUSH_CONSTANTS,
            binding: self.shader.bindings.len() as u32,
            element: 0,
            name: name.to_owned(),
            type_name,
            site: Site::default(),
            ty: ty.clone(),
            is_storage: false,
            is_used: true,
            is_writable: false,
            is_coherent: false,
        };
        let pointer = self.resource(Space::Handle, declared);
        self.load(&pointer)
    }

    /// Calls `callee`, whose parameters have these names, and ends the shader.
    pub(super) fn call_alone(
        &mut self,
        callee: &Signature,
        parameters: &[(String, Passing)],
    ) -> Modelled<()> {
        let (mut inputs, mut arguments, mut results) = (Vec::new(), Vec::new(), Vec::new());
        let unset = self.shader.unset.unwrap_or_else(|| self.register(0.0));
        let mut handles = [0; 2];
        for (item, (name, passing)) in callee.parameters.iter().zip(parameters) {
            let (Item::Value(Value { ty, .. }) | Item::Pointer(Pointer { ty, .. })) = item;
            if let Type::Handle(texture) = ty {
                if texture.is_some_and(|own| own.is_storage) {
                    return Err("a storage image as a parameter".into());
                }
                let order = &mut handles[usize::from(texture.is_none())];
                let type_name = parameter_binding(*order, texture.is_none());
                *order += 1;
                arguments.push(Item::Value(self.bind_parameter(name, type_name, ty)?));
                continue;
            }
            let given = self.fresh(ty.clone())?;
            if *passing != Passing::Out {
                wire(&mut inputs, name, ty, &mut given.registers.iter().copied())?;
            }
            arguments.push(match item {
                Item::Value(_) => Item::Value(given),
                // Upstream's caller keeps its value, and the port's may not.
                Item::Pointer(_) if *passing == Passing::In && self.shader.unset.is_none() => {
                    return Err("a pointer where upstream takes a value".into());
                }
                Item::Pointer(_) => {
                    let initial = Some(&given).filter(|_| *passing != Passing::Out);
                    let (pointer, storage) = self.variable(ty.clone(), initial, unset)?;
                    results.extend((*passing != Passing::In).then_some((name.as_str(), storage)));
                    Item::Pointer(pointer)
                }
            });
        }
        let returned = self.call(callee, arguments)?.map(|value| ("result", value));
        self.control(Control::Return);
        let mut outputs = Vec::new();
        for (name, value) in returned.into_iter().chain(results) {
            wire(
                &mut outputs,
                name,
                &value.ty,
                &mut value.registers.into_iter(),
            )?;
        }
        (self.shader.stage, self.shader.inputs, self.shader.outputs) =
            (Stage::Fragment, inputs, outputs);
        Ok(())
    }
}
