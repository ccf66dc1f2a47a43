//! What Slang's reflection tells and its SPIR-V does not: registers, semantics and the elements of textures.

use std::collections::HashMap;

use rspirv::spirv::{Decoration, StorageClass};
use serde::Deserialize;
use shaderport_ir::code::types::Texture;
use shaderport_manifest::{Format, Scalar};

use super::SHIFT;
use crate::upstream::shim::Settings;
use crate::upstream::spirv::editor::{Editor, Variable};
use crate::upstream::spirv::images::{self, Image};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Reflection {
    parameters: Vec<Declaration>,
    entry_points: Vec<EntryPoint>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EntryPoint {
    parameters: Vec<Declaration>,
    result: Declaration,
}

/// A global, a parameter, a result or a member.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Declaration {
    name: String,
    #[serde(rename = "type")]
    ty: Type,
    binding: Option<Binding>,
    /// In place of `binding`, for what is both an input and an output.
    bindings: Vec<Binding>,
    /// An image has one if upstream states it, or uses atomics.
    format: Option<String>,
    semantic_name: Option<String>,
    semantic_index: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Type {
    fields: Vec<Declaration>,
    element_count: Option<usize>,
    /// Of an array.
    element_type: Option<Box<Type>>,
    /// Of a texture.
    result_type: Option<Box<Type>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Binding {
    kind: String,
    space: u32,
    /// A member's counts from that of its struct.
    index: u32,
}

impl Declaration {
    /// Adds itself or else its members, each by its location.
    fn varyings<'a>(&'a self, kind: &str, first: u32, all: &mut HashMap<u32, &'a Self>) {
        let mut bindings = self.binding.iter().chain(&self.bindings);
        if let Some(binding) = bindings.find(|it| it.kind == kind) {
            let location = first + binding.index;
            all.insert(location, self);
            (self.ty.fields.iter()).for_each(|member| member.varyings(kind, location, all));
        }
    }

    /// Its space and its number, whatever its class.
    fn register(&self) -> Option<[u32; 2]> {
        let has_none = ["uniform", "pushConstantBuffer", "specializationConstant"];
        let binding = self.binding.as_ref()?;
        (!has_none.contains(&&*binding.kind)).then_some([binding.space, binding.index % SHIFT])
    }
}

impl Reflection {
    pub fn parse(json: &str) -> Result<Self, String> {
        serde_json::from_str(json).map_err(|cause| format!("slangc's reflection is odd: {cause}"))
    }

    fn global(&self, name: &str) -> Option<&Declaration> {
        self.parameters.iter().find(|it| it.name == name)
    }

    /// The number of a resource's register, unless one of another class has it too. A port must then renumber.
    pub fn register(&self, name: &str) -> Option<u32> {
        let own = self.global(name)?.register()?;
        let sharing = self
            .parameters
            .iter()
            .filter(|it| it.register() == Some(own));
        (sharing.count() == 1).then_some(own[1])
    }

    /// Calls each input and output after its member or parameter, and notes its semantic.
    pub fn name_varyings(&self, editor: &mut Editor) {
        use StorageClass::{Input, Output};
        for (class, kind) in [(Input, "varyingInput"), (Output, "varyingOutput")] {
            let mut all = HashMap::new();
            for EntryPoint { parameters, result } in &self.entry_points {
                (parameters.iter().chain([result])).for_each(|it| it.varyings(kind, 0, &mut all));
            }
            let variables = editor.variables().into_iter();
            for Variable { id, .. } in variables.filter(|it| it.class == class) {
                let location = editor.number(id, Decoration::Location);
                let Some(own) = location.and_then(|location| all.get(&location)) else {
                    continue;
                };
                let semantic = own.semantic_name.as_deref().unwrap_or(&own.name);
                let semantic = format!("{semantic}{}", own.semantic_index);
                editor.set_name(
                    id,
                    if own.name.is_empty() {
                        &semantic
                    } else {
                        &own.name
                    },
                );
                editor.set_semantic(id, &semantic);
            }
        }
    }

    /// The format of each `RWTexture`: the host's, else the one that upstream states, else the one that holds its element.
    pub fn images(&self, editor: &Editor, settings: &Settings) -> HashMap<String, Image> {
        let image = |(name, texture): (&str, Texture)| {
            let own = self.global(name)?;
            let mut types = std::iter::successors(Some(&own.ty), |ty| ty.element_type.as_deref());
            let element = types.find_map(|ty| ty.result_type.as_deref())?;
            let stated = texture.format.filter(|_| own.format.is_some());
            // Where none is stated, Slang guesses one only for an element that is `unorm` or `snorm`.
            let guessed = texture.format.filter(|_| stated.is_none());
            let holding = images::holding(texture.kind, element.element_count.unwrap_or(1));
            let image = Image {
                format: settings.format(name, stated).unwrap_or(holding),
                normalized: guessed
                    .map(Format::scalar)
                    .filter(|it| matches!(it, Scalar::Unorm | Scalar::Snorm)),
            };
            Some((name.to_owned(), image))
        };
        images::declared(editor)
            .into_iter()
            .filter_map(image)
            .collect()
    }
}
