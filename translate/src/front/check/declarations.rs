//! Arrays, locals and functions, once their types are known.

use super::*;
use crate::limits;
use crate::source::FileId;

/// Walks a type, and stops at the first limit that it exceeds.
fn measure(
    module: &Module,
    ty: &Type,
    depth: usize,
    members: &mut usize,
) -> Result<(), (&'static str, usize)> {
    match ty {
        _ if depth > limits::TYPE_DEPTH => Err(("the nesting depth of a type", limits::TYPE_DEPTH)),
        _ if *members > limits::MEMBERS => {
            Err(("the number of members in a struct", limits::MEMBERS))
        }
        Type::Array(element, _) => measure(module, element, depth + 1, members),
        Type::Struct(id) => module[*id].fields.iter().try_for_each(|field| {
            *members += 1;
            measure(module, &field.ty, depth + 1, members)
        }),
        _ => Ok(()),
    }
}

impl<L: Default> Checker<'_, L> {
    /// The length that a constant and its expression give an array.
    pub fn array_length(&mut self, (count, size): (i64, Expr), range: &Tokens) -> Checked<Length> {
        if count < 1 {
            return self.error(range, format!("an array cannot have {count} elements"));
        }
        let name = size.as_var().filter(|&id| self.module[id].global);
        let count = count as u32;
        Ok(Length { count, name })
    }

    /// Refuses a type that is past a limit.
    pub fn bound(&mut self, ty: &Type, range: &Tokens) -> Checked<()> {
        let mut members = 0;
        if let Err((what, limit)) = measure(self.module, ty, 0, &mut members) {
            return self.report(limits::exceeded(self.span(range), what, limit));
        }
        let what = "the array size, in scalars,";
        self.limit(range, what, ty.components(self.module), limits::COMPONENTS)
    }

    /// Refuses a kind of texture that WebGPU lacks.
    pub fn require_texture(&mut self, texture: TextureType, range: &Tokens) -> Checked<()> {
        let missing = match texture {
            _ if texture.arrayed && texture.multisampled => "multisampled texture arrays",
            _ if texture.dimension == Dimension::One && (texture.arrayed || texture.shadow) => {
                "1D array or shadow textures"
            }
            _ if texture.kind == TextureKind::Image && texture.multisampled => {
                "multisampled images"
            }
            _ => return Ok(()),
        };
        self.lacks(range, missing)
    }

    /// A local, which is a constant if it is declared as one and its value is known.
    pub fn local_variable(
        &self,
        name: &SmolStr,
        ty: Type,
        constant: bool,
        init: Option<&Expr>,
    ) -> Variable {
        let value = init
            .filter(|_| constant)
            .and_then(|init| fold::value(self.module, init));
        let class = value.as_ref().map_or(Class::Local, |_| Class::Constant);
        Variable {
            global: false,
            read_only: constant,
            value: value.map(Into::into),
            ..Variable::new(name.clone(), ty, class)
        }
    }

    /// Declares an overload of `name`, or finds its earlier prototype.
    pub fn declare_function(
        &mut self,
        name: &SmolStr,
        function: Function,
        range: &Tokens,
    ) -> Checked<FunctionId> {
        let mut overloads = match self.module.globals.get(name) {
            Some(Symbol::Functions(overloads)) => overloads.clone(),
            Some(_) => {
                return self.error(
                    range,
                    format!("`{name}` is already declared, and not as a function"),
                );
            }
            None => Vec::new(),
        };
        let count = function.params.len();
        self.limit(range, "the number of parameters", count, limits::PARAMETERS)?;
        self.limit(
            range,
            "the number of overloads",
            overloads.len(),
            limits::OVERLOADS,
        )?;
        if function.result.contains(self.module, &Type::is_opaque) {
            return self.error(range, "a function cannot return a texture or a sampler");
        }
        let is_hollow = |ty: &Type| matches!(ty, Type::Array(element, length) if length.count == 0 || **element == Type::Void);
        if function.result.contains(self.module, &is_hollow) {
            return self.type_error(range, "a function cannot return {}", &[&function.result]);
        }
        let type_of = |&id: &VarId| (&self.module[id].ty, self.module[id].precision);
        let types = Vec::from_iter(function.params.iter().map(type_of));
        let is_known = |&id: &FunctionId| {
            let own = self.module[id].params.iter().map(type_of);
            own.eq(types.iter().copied()) && types.iter().all(|own| *own.0 != Type::Error)
        };
        if let Some(id) = overloads.iter().copied().find(is_known) {
            if self.module[id].result != function.result {
                let result = self.show(&self.module[id].result);
                return self.error(range, format!("`{name}` was declared to return `{result}`"));
            }
            self.module[id].precise |= function.precise;
            if !self.module[id].defined {
                for (old, &new) in self.module[id]
                    .params
                    .clone()
                    .into_iter()
                    .zip(&function.params)
                {
                    // A default argument is given once, perhaps in the prototype.
                    self.module[new].init = self.module[new]
                        .init
                        .take()
                        .or(self.module[old].init.take());
                }
                self.module[id].params = function.params;
            }
            return Ok(id);
        }
        let id = self.module.add_function(Function {
            origin: self.origin(range),
            ..function
        });
        overloads.push(id);
        self.module
            .globals
            .insert(name.clone(), Symbol::Functions(overloads));
        Ok(id)
    }

    /// Keeps the problems from `first` on for when the function is reached, if it is included or only lacks a feature.
    pub fn hold_problems(&mut self, id: FunctionId, first: usize) {
        if self.function.refused || self.module[id].origin.span.file != FileId(0) {
            self.module[id].refusals = self.problems.split_off(first);
        }
    }
}

/// A name for the variable of an anonymous block: `Params` gives `params`, `UBO` gives `ubo`.
pub fn instance_name(block: &str) -> String {
    match block.split_at_checked(1) {
        Some((first, _)) if first == first.to_lowercase() => format!("{block}_block"),
        Some((first, rest))
            if rest != rest.to_uppercase() && !rest.starts_with(char::is_uppercase) =>
        {
            first.to_lowercase() + rest
        }
        _ => block.to_lowercase(),
    }
}
