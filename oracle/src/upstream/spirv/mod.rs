//! Edits of upstream's SPIR-V, and the interface that is read from it.

pub(super) mod adapt;
pub(super) mod blocks;
pub(super) mod bounds;
mod clamp;
pub(super) mod editor;
mod fields;
pub(super) mod foreign;
pub(super) mod handles;
pub(super) mod images;
mod members;
mod numbering;
mod parameters;
mod rectangle;
pub(super) mod reflect;
mod switch;
pub(super) mod varyings;

use std::collections::HashMap;

use shaderport_plan::interface::{MemberType, Stage};

use super::shim::Shader;
use editor::Editor;

/// One stage as it was compiled, with upstream's own names and only the bindings that upstream gives.
pub(crate) struct Unit {
    pub shader: Shader,
    pub stage: Stage,
    pub editor: Editor,
    pub member_types: HashMap<String, MemberType>,
    /// By name, the storage images that get a format here.
    pub images: HashMap<String, images::Image>,
    /// The inputs and outputs that upstream gave a location. `None` is all of them.
    pub located: Option<Vec<String>>,
}

impl Unit {
    pub fn new(shader: Shader, editor: Editor) -> Self {
        Self {
            stage: shader.stage(),
            member_types: members::types(&editor, &shader),
            shader,
            editor,
            images: HashMap::new(),
            located: None,
        }
    }

    pub fn has_location(&self, name: &str) -> bool {
        self.located
            .as_ref()
            .is_none_or(|names| names.iter().any(|known| known == name))
    }
}
