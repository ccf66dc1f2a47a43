//! Data flow through one translated shader, for `inspect` and for drafting manifests.
//!
//! `shaderport_ir` runs the WGSL on symbols. It follows branches on constants and unrolls loops, so only live code is
//! seen. `estimate` sums each of its terms up as a polynomial, and `queries` collects what the drafter asks for.
//! Nothing here changes what is generated or what the oracle accepts.

mod estimate;
mod polynomial;
mod queries;
mod run;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::interface::UniformField;
use indexmap::IndexMap;
use shaderport_ir::code::op::Op;
use shaderport_ir::code::{BuiltIn, Modelled, Slot};

pub use estimate::Estimate;
pub use polynomial::{Polynomial, Product, Symbol};

pub const POSITION: Slot = Slot::BuiltIn(BuiltIn::Position);
pub const DEPTH: Slot = Slot::BuiltIn(BuiltIn::Depth);

/// What one invocation does. Names are those of the WGSL.
#[derive(Default)]
pub struct Flow {
    /// In the order of their first use.
    pub textures: IndexMap<Rc<str>, TextureUse>,
    /// What is written to each stage output, channel by channel.
    pub outputs: BTreeMap<Slot, Vec<Estimate>>,
    pub uniforms_read: BTreeSet<Rc<str>>,
    pub buffers_read: BTreeSet<Rc<str>>,
    /// Numbers that are rounded to whole ones.
    pub rounded: Vec<Polynomial>,
    /// Uniforms given to `tan`, `sin` or `cos`.
    pub angles: BTreeSet<Rc<str>>,
    /// Uniforms that are tested for being zero.
    pub tested_for_zero: BTreeSet<Rc<str>>,
}

/// What one invocation does with a texture or an image.
#[derive(Clone, Default)]
pub struct TextureUse {
    /// Each distinct read.
    pub reads: Vec<TextureRead>,
    /// Each distinct place where it is written.
    pub stores: Vec<TextureRead>,
    /// What is written, channel by channel.
    pub written: Vec<Estimate>,
    /// The operation of the atomic that changes it, if one does. An exchange has none.
    pub atomic: Option<Option<Op>>,
    /// A zero is stored to it.
    pub is_zeroed: bool,
    /// The fetches on the costliest path. A gather is one fetch.
    pub fetches: usize,
    /// It is read in a loop whose length is not constant, which is counted once.
    pub is_fetched_in_open_loop: bool,
    /// How often the smaller and the larger of two of its texels is picked.
    pub smaller_picks: usize,
    pub larger_picks: usize,
    /// How many of the smaller and of the larger picks also choose a position.
    pub position_picks: [usize; 2],
    /// The channel of each test for being above zero.
    pub tested_above_zero: Vec<usize>,
}

#[derive(Clone, PartialEq)]
pub struct TextureRead {
    pub texture: Rc<str>,
    pub kind: ReadKind,
    pub coordinate: Vec<Estimate>,
    pub sampler: Option<Rc<str>>,
    /// It names a level that may not be the first, a bias or gradients.
    pub picks_level: bool,
    /// For a store, pairs of numbers of which the first is at most the second wherever it runs.
    pub bounds: Vec<[Estimate; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReadKind {
    Load,
    Sample,
    Gather,
}

pub fn parse(translation: &shaderport_translate::Translation) -> naga::Module {
    naga::front::wgsl::parse_str(&translation.wgsl).expect("the translator validates its output")
}

impl Flow {
    /// Follows the module's entry point. `Err` names what could not be followed.
    pub fn of(module: &naga::Module) -> Modelled<Self> {
        Self::with_uniforms(module, &[])
    }

    /// The same, where the bytes of `uniforms` go by those fields, and not by the members that WGSL has there.
    pub fn with_uniforms(module: &naga::Module, uniforms: &[UniformField]) -> Modelled<Self> {
        match module.entry_points.is_empty() {
            true => Ok(Self::default()),
            false => run::Run::of(module, uniforms, None).map(queries::flow),
        }
    }

    /// Follows a vertex shader for the vertex of this index.
    pub fn of_vertex(module: &naga::Module, index: u32) -> Modelled<Self> {
        run::Run::of(module, &[], Some(index)).map(queries::flow)
    }

    pub fn reads(&self) -> impl Iterator<Item = &TextureRead> {
        self.textures.values().flat_map(|texture| &texture.reads)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flow(body: &str) -> Flow {
        Flow::of(
            &naga::front::wgsl::parse_str(&format!(
                "struct P {{ taps: i32, step: vec2f, unused: f32 }}
             @group(0) @binding(0) var<uniform> p: P;
             @group(0) @binding(1) var t: texture_2d<f32>;
             fn tap(x: i32) -> vec4f {{ return textureLoad(t, vec2i(x, 0), 0); }}
             @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {{
                 var sum = vec4f(); {body} return sum;
             }}"
            ))
            .unwrap(),
        )
        .unwrap()
    }

    #[test]
    fn fetches_are_counted_on_the_costliest_live_path() {
        let cases = [
            ("if abs(tap(0).x - tap(1).x) > 0.1 { sum = tap(2); }", 3),
            ("sum = tap(0); if false { sum += tap(1) * p.unused; }", 1),
            (
                "if uv.x > 0.5 { sum = tap(0) + tap(1); } else { sum = tap(2); }",
                2,
            ),
            ("if uv.x > 0.5 { return tap(0); } sum = tap(1) + tap(2);", 2),
            (
                "for (var y = -1; y <= 1; y++) { for (var x = 0; x < 5; x += 2) { sum += tap(x); } }",
                9,
            ),
            (
                "for (var i = 0; i < 9; i++) { if i % 3 == 0 { continue; } sum += tap(i); }",
                6,
            ),
            (
                "for (var i = 0; i < 7; i++) { sum += tap(i); if sum.x > 1.0 { break; } }",
                7,
            ),
            (
                "var n = 1; if uv.x > 0.5 { n = 2; } if n == 2 { sum = tap(0); }",
                1,
            ),
            (
                "switch p.taps { case 1: { sum = tap(0) + tap(1); } default: { sum = tap(2); } }",
                2,
            ),
        ];
        for (body, expected) in cases {
            let flow = flow(body);
            assert_eq!(flow.textures["t"].fetches, expected, "{body}");
            assert!(!flow.textures["t"].is_fetched_in_open_loop, "{body}");
            assert!(!flow.uniforms_read.contains("unused"), "{body}");
        }
    }

    #[test]
    fn a_loop_of_unknown_length_counts_once_and_hides_no_branch() {
        let flow =
            flow("for (var i = 0; i < p.taps; i++) { if i == 5 { sum += tap(i) * p.step.x; } }");
        assert_eq!(flow.textures["t"].fetches, 1);
        assert!(flow.textures["t"].is_fetched_in_open_loop);
        assert_eq!(
            flow.uniforms_read,
            BTreeSet::from(["step".into(), "taps".into()])
        );
    }

    #[test]
    fn a_texel_is_traced_through_the_variables_of_an_open_loop() {
        let flow = flow(
            "var last = vec4f(); for (var i = 0; i < p.taps; i++) { sum = last; last = tap(i); }",
        );
        assert!(flow.outputs[&Slot::Location(0)][0].sources.contains("t"));
    }

    #[test]
    fn a_search_is_known_by_the_texel_that_it_keeps() {
        let counts = |test: &str| {
            let search = format!(
                "sum = tap(0); for (var i = 1; i < 4; i++) {{ let x = tap(i).x; if {test} {{ sum.x = x; }} }}"
            );
            let texture = &flow(&search).textures["t"];
            (texture.smaller_picks, texture.larger_picks)
        };
        assert_eq!([counts("x < sum.x"), counts("sum.x > x")], [(3, 0); 2]);
        assert_eq!([counts("x >= sum.x"), counts("sum.x < x")], [(0, 3); 2]);
    }

    #[test]
    fn a_decoded_texel_is_traced_past_a_fallback() {
        let flow = flow(
            "let s = tap(0); if s.x > 0.0 { sum.y = (s.z - 0.5) * 4.0; } else { sum.y = sin(uv.x); }",
        );
        let written = &flow.outputs.values().next().unwrap()[1];
        assert_eq!(
            written.polynomial.as_affine(),
            Some((&Symbol::Texel("t".into(), 2), 4.0, -2.0))
        );
    }
}
