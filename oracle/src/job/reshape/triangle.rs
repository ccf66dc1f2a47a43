//! What a vertex shader that covers the target hands to each pixel.

use glam::{DMat3, DVec2, DVec3};
use shaderport_ir::code::{BuiltIn, Interpolation, Modelled, Shader, Slot, Wire};
use shaderport_ir::symbolic::{self, Algebra, Host, Memory, OwnBindings, Term, Terms};
use shaderport_plan::wgsl::Entry;

const STEPS: u64 = 100_000;
const POSITION: Slot = Slot::BuiltIn(BuiltIn::Position);
/// The vertices of one triangle, of a strip of two, and of a list of two.
const DRAWS: [&[[usize; 3]]; 3] = [
    &[[0, 1, 2]],
    &[[0, 1, 2], [1, 2, 3]],
    &[[0, 1, 2], [3, 4, 5]],
];
/// For the rounding of the shader's constants.
const CLOSENESS: f64 = 1e-6;

/// Each output of the vertex shader, with its factors of `(u, v, 1)`.
pub(super) struct Varyings(Vec<(Wire, DVec3)>);

struct Vertex {
    /// `(u, v, 1)`, where v counts from the top.
    place: DVec3,
    /// Parallel to the shader's.
    outputs: Vec<f64>,
}

/// Gives a shader this vertex index, in the first instance.
struct Indexed<'a>(OwnBindings<'a>, usize);

impl Host for Indexed<'_> {
    fn memory(&self, binding: usize) -> Memory {
        self.0.memory(binding)
    }

    fn sampler(&self, binding: usize) -> u32 {
        self.0.sampler(binding)
    }

    fn override_number(&self, index: usize) -> Option<u32> {
        self.0.override_number(index)
    }

    fn input(&self, terms: &mut Terms, shader: &Shader, wire: &Wire) -> Term {
        match wire.slot {
            Slot::BuiltIn(BuiltIn::VertexIndex) => terms.constant(wire.kind, self.1 as f64),
            Slot::BuiltIn(_) => terms.constant(wire.kind, 0.0),
            _ => self.0.input(terms, shader, wire),
        }
    }
}

impl Vertex {
    fn of(shader: &Shader, index: usize) -> Modelled<Self> {
        let mut terms = Terms::new(Algebra::Exact, STEPS);
        let outcome = symbolic::run(&mut terms, shader, &Indexed(OwnBindings(shader), index), 9)?;
        let outputs = outcome.outputs.iter().map(|&term| terms.as_number(term));
        let outputs: Vec<f64> = (outputs.collect::<Option<_>>())
            .ok_or("an output that depends on more than the vertex's index")?;
        let position = shader.outputs.iter().zip(&outputs);
        let position = position.filter_map(|(wire, &own)| (wire.slot == POSITION).then_some(own));
        match Vec::from_iter(position)[..] {
            [x, y, 0.0..=1.0, 1.0] => Ok(Self {
                place: DVec3::new(0.5 + 0.5 * x, 0.5 - 0.5 * y, 1.0),
                outputs,
            }),
            _ => Err("a position in perspective, or outside the range of depth".into()),
        }
    }
}

/// From `(u, v, 1)` to the weights of three vertices.
fn weights(vertices: &[Vertex], corners: [usize; 3]) -> DMat3 {
    let [a, b, c] = corners.map(|corner| vertices[corner].place);
    DMat3::from_cols(a, b, c).inverse()
}

/// The corners and the middle of each edge: two triangles that have those leave no gap.
fn covers(vertices: &[Vertex], triangles: &[[usize; 3]]) -> bool {
    let mut places = (0..9).map(|at| DVec2::new((at % 3).into(), (at / 3).into()) / 2.0);
    places.all(|place| {
        let inside = |&corners: &[usize; 3]| weights(vertices, corners) * place.extend(1.0);
        (triangles.iter()).any(|own| inside(own).cmpge(DVec3::splat(-CLOSENESS)).all())
    })
}

impl Varyings {
    /// `Err` names what keeps them from being one function of a pixel's UV, all over the target.
    pub fn of(entry: &Entry) -> Modelled<Self> {
        let (shader, mut vertices) = (super::compile(entry)?, Vec::new());
        for triangles in DRAWS {
            for index in vertices.len()..=triangles[triangles.len() - 1][2] {
                vertices.push(Vertex::of(&shader, index)?);
            }
            if !covers(&vertices, triangles) {
                continue;
            }
            let from_corners = weights(&vertices, triangles[0]).transpose();
            let fit = |(index, wire): (usize, &Wire)| {
                let at_corners = triangles[0].map(|corner| vertices[corner].outputs[index]);
                let factors = from_corners * DVec3::from(at_corners);
                let fits = |own: &Vertex| {
                    let (found, expected) = (factors.dot(own.place), own.outputs[index]);
                    let is_flat = wire.interpolation == Interpolation::Flat;
                    (found - expected).abs() <= CLOSENESS * expected.abs().max(1.0)
                        && (!is_flat || wire.slot == POSITION || expected == at_corners[0])
                };
                vertices.iter().all(fits).then(|| (wire.clone(), factors))
            };
            let all: Option<_> = shader.outputs.iter().enumerate().map(fit).collect();
            return Ok(Self(
                all.ok_or("an output that is not linear across the target")?,
            ));
        }
        Err("no triangle or quad that covers the target".into())
    }

    /// WGSL for each component of `slot`, over `uv`.
    fn components(&self, slot: Slot) -> impl Iterator<Item = String> {
        let own = self.0.iter().filter(move |own| own.0.slot == slot);
        own.map(|(_, factors)| {
            let [u, v, constant] = factors.as_vec3().to_array();
            let slopes = [(u, "uv.x"), (v, "uv.y")].into_iter();
            let slopes = slopes.filter(|(factor, _)| *factor != 0.0);
            let terms = slopes.map(|(factor, axis)| format!("{factor:?} * {axis} + "));
            format!("{}{constant:?}", String::from_iter(terms))
        })
    }

    pub fn depth(&self) -> String {
        self.components(POSITION).nth(2).unwrap_or_default()
    }

    /// `None` unless the vertex shader gives so many components there.
    pub fn at(&self, location: u32, components: usize) -> Option<String> {
        match &Vec::from_iter(self.components(Slot::Location(location)))[..] {
            all if all.len() != components => None,
            [one] => Some(one.clone()),
            several => Some(format!("vec{components}f({})", several.join(", "))),
        }
    }
}
