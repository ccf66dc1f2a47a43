//! Runs the last workgroup of a pass as a dispatch of its own.
//!
//! WGSL orders memory between workgroups only from one dispatch to the next. So the first dispatch holds workgroup 0
//! back, and the second runs nothing else. That is one of the orders in which a GPU may run the workgroups anyway, and
//! in it the one that counts itself last sees all that the others stored.

use shaderport_webgpu::layout::{BindingType, BufferType, LayoutEntry, Visibility};

use crate::wgsl::tokens::Tokens;

/// The names that the shader gains.
const ID: &str = "held_back_id";
const GRID: &str = "first_dispatch";
const UNUSED: &str = "own_dispatch";

/// Which workgroups are held back, and what the second dispatch must be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SecondDispatch {
    /// The first workgroup of each z, since each z has a counter.
    pub is_per_slice: bool,
    /// If the shader reads the number of workgroups: the group and binding of a uniform that holds the first dispatch's.
    pub grid: Option<(u32, u32)>,
}

impl SecondDispatch {
    /// The override that is 1 in the second dispatch's pipeline.
    pub const CONSTANT: &str = "is_second_dispatch";

    /// Its workgroups, given the first dispatch's.
    pub fn workgroups<P: Clone>(self, [_, _, z]: [P; 3], one: P) -> [P; 3] {
        let depth = if self.is_per_slice { z } else { one.clone() };
        [one.clone(), one, depth]
    }

    /// What both dispatches have in their layout, after all of the pass's own.
    pub fn layout_entry(self) -> Option<LayoutEntry> {
        self.grid.map(|(group, binding)| LayoutEntry {
            group,
            binding,
            visibility: Visibility::COMPUTE,
            ty: BindingType::Buffer {
                ty: BufferType::Uniform,
                min_binding_size: 16,
            },
            count: None,
        })
    }

    /// The module for both dispatches: `wgsl`, whose entry point first returns in the workgroups of the other one.
    /// Every line keeps its number. `None` if the text has no place for that.
    pub fn shader(self, wgsl: &str) -> Option<String> {
        let (tokens, constant) = (Tokens::new(wgsl), Self::CONSTANT);
        let texts = Vec::from_iter(tokens.iter().map(|token| token.text));
        let find = |words: &[&str]| texts.windows(words.len()).position(|own| own == words);
        let open = tokens.past_attributes(find(&["@", "compute"])?) + 2;
        let close = tokens.get(open)?.partner;
        let parameter =
            |builtin| Some(tokens.past_attributes(find(&["@", "builtin", "(", builtin])?));
        let (id, grid) = (parameter("workgroup_id"), parameter("num_workgroups"));
        if [constant, ID, GRID, UNUSED]
            .iter()
            .any(|name| texts.contains(name))
            || id.iter().chain(&grid).any(|at| !(open..close).contains(at))
        {
            return None;
        }
        let (axes, zero) = if self.is_per_slice {
            (".xy", "vec2u()")
        } else {
            ("", "vec3u()")
        };
        let name = id.map_or(ID, |at| texts[at]);
        let mut start = format!(" if all({name}{axes} == {zero}) != {constant} {{ return; }}");
        let mut text = format!("{wgsl}\noverride {constant} = false;\n");
        if let Some(((group, binding), at)) = self.grid.zip(grid) {
            start += &format!(" let {} = {GRID};", texts[at]);
            text += &format!("@group({group}) @binding({binding}) var<uniform> {GRID}: vec3u;\n");
        }
        // From the last edit to the first, so that each finds its place.
        text.insert_str(tokens.get(close + 1)?.at + 1, &start);
        if let Some(at) = grid.filter(|_| self.grid.is_some()) {
            text.replace_range(tokens.bytes(&(at..at + 1)), UNUSED);
        }
        if id.is_none() {
            text.insert_str(
                tokens[open].at + 1,
                &format!("@builtin(workgroup_id) {ID}: vec3u, "),
            );
        }
        Some(text)
    }
}
