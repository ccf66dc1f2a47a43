//! The stages of a pass on both sides, with the port's inputs and outputs at upstream's locations.

use shaderport_ir::code::{BuiltIn, Interpolation, Modelled, Sampling, Shader, Site, Slot, Wire};
use shaderport_ir::proof::{Leaf, PORT, UPSTREAM};
use shaderport_ir::symbolic::{self, Algebra, Host, Memory, Term, Terms};
use shaderport_plan::wgsl::Entry;

use super::Pass;
use crate::backend::program::compile_stages;
use crate::backend::reference::Reference;
use crate::prove::file::uncovered;
use crate::prove::matching::matchings;
use crate::prove::pairing::{SPARE_LOCATIONS, renumber, wire_items};
use crate::upstream::{Clamping, Source};

const POSITION: Slot = Slot::BuiltIn(BuiltIn::Position);

pub(super) struct Stage {
    /// 0 is the fragment or compute shader, and 1 the vertex shader.
    pub index: usize,
    pub shaders: [Shader; 2],
    pub fixed_inputs: Vec<(Leaf, f64)>,
    pub is_full_screen: bool,
    /// Otherwise its varyings are paired by a guess, which can serve a proof but not a failure.
    pub is_paired_by_name: bool,
    pub premises: Vec<String>,
}

/// Whether a line of a stage's file is part of that stage. A library's passes share one file.
pub(super) fn has_line(pass: Pass<'_>, stage: usize, entry: &Entry, site: Site) -> bool {
    let (wiring, program) = &pass.sides[PORT].passes[pass.index];
    let is_alone = entry.module.entry_points.len() == 1;
    is_alone
        || program
            .code(wiring, &wiring.constants)
            .map_or(true, |shaders| shaders[stage].sites.contains(&site))
}

/// `Err` says why there is no proof.
pub(super) fn pair(pass: Pass<'_>, reference: &Reference) -> Modelled<Vec<Stage>> {
    let [(their_wiring, theirs), (our_wiring, ours)] =
        pass.sides.map(|side| &side.passes[pass.index]);
    let declared = &pass.job.manifest.passes[pass.index];
    if pass.is_merged()
        || (pass.job.wgsl.hand_written && !pass.job.manifest.merged_into(declared).is_empty())
    {
        return Err(uncovered("passes that are merged".into()));
    }
    if pass.job.wgsl.hand_written && pass.job.manifest.hand_written_dispatch(declared).is_some() {
        return Err(uncovered("another dispatch than upstream's".into()));
    }
    let mut upstream = theirs
        .code(their_wiring, &their_wiring.constants)
        .map_err(uncovered)?
        .to_vec();
    let port = ours
        .code(our_wiring, &our_wiring.constants)
        .map_err(uncovered)?
        .to_vec();
    if their_wiring.interface.last_vertex_provokes {
        return Err("OpenGL takes a `flat` varying from a triangle's last vertex, and WebGPU from its first".into());
    }
    let mut premises = Vec::new();
    // Each side is given matrices for its own clip space. With the same ones, both would be in the host's.
    if let Some(clip) = declared
        .clip
        .filter(|clip| clip.upstream != clip.host && declared.vertex.is_some())
    {
        let mut in_hosts = declared.clone();
        in_hosts
            .clip
            .iter_mut()
            .for_each(|own| own.upstream = clip.host);
        let source = Source {
            manifest: &pass.job.manifest,
            pass: &in_hosts,
            glsl: &pass.job.glsl,
            clamping: Clamping::Declared,
        };
        let compiled = reference.compile(&[source]).remove(0)?;
        upstream[1] = compile_stages(
            their_wiring,
            &compiled.stages[1..],
            &[],
            &their_wiring.constants,
        )?
        .remove(0);
        premises.push("the host builds its matrices for its own clip space".into());
    }
    let stage = |(index, (theirs, ours))| Stage {
        index,
        shaders: [theirs, ours],
        fixed_inputs: Vec::new(),
        is_full_screen: false,
        is_paired_by_name: true,
        premises: premises.clone(),
    };
    let mut stages: Vec<Stage> = upstream
        .into_iter()
        .zip(port)
        .enumerate()
        .map(stage)
        .collect();
    match &mut stages[..] {
        [fragment, vertex] if declared.vertex.is_none() => {
            full_screen(fragment, &vertex.shaders[PORT])?;
            stages.pop();
        }
        [fragment, vertex] => {
            attributes(pass, vertex);
            varyings(fragment, vertex);
        }
        _ => {}
    }
    Ok(stages)
}

/// Attributes are the same if the manifest gives them the same data.
fn attributes(pass: Pass<'_>, vertex: &mut Stage) {
    let [theirs, ours] = pass.sides.map(|side| &side.passes[pass.index].0.attributes);
    let mut moves = Vec::new();
    for own in ours {
        let mut twins = theirs.iter().filter(|it| {
            (&it.value, it.column, it.format, it.per_instance)
                == (&own.value, own.column, own.format, own.per_instance)
        });
        let twin = twins
            .clone()
            .find(|it| it.location == own.location)
            .or(twins.next());
        // One that upstream lacks could be any function of those that it has.
        vertex.is_paired_by_name &= twin.is_some();
        moves.push((own.location, twin.map(|twin| twin.location)));
    }
    renumber(&mut vertex.shaders[PORT].inputs, &moves);
    for link in theirs {
        let absent = (link.components as u32..4).map(|component| {
            (
                Leaf::Wire(Slot::Location(link.location), component),
                f64::from(component == 3),
            )
        });
        vertex.fixed_inputs.extend(absent);
    }
}

/// Any pairing will do for a proof, as long as both stages have the same.
fn varyings(fragment: &mut Stage, vertex: &mut Stage) {
    let [(their_locations, theirs), (our_locations, ours)]: [(Vec<_>, Vec<_>); 2] =
        (vertex.shaders.each_ref()).map(|shader| {
            wire_items(&shader.outputs, |_, item| item.place = None)
                .into_iter()
                .unzip()
        });
    let matching = matchings(&theirs, &ours).remove(0);
    let is_named = ours
        .iter()
        .zip(&matching)
        .all(|(own, twin)| twin.is_some_and(|twin| theirs[twin].is_called(own)));
    let moves = Vec::from_iter(
        our_locations.into_iter().zip(
            matching
                .iter()
                .map(|twin| twin.map(|twin| their_locations[twin])),
        ),
    );
    renumber(&mut vertex.shaders[PORT].outputs, &moves);
    renumber(&mut fragment.shaders[PORT].inputs, &moves);
    let [upstream, port] = &mut vertex.shaders;
    // A port may leave out what this fragment shader does not read.
    let has = |wires: &[Wire], slot| wires.iter().any(|wire| wire.slot == slot);
    let is_kept = |slot| {
        matches!(slot, Slot::BuiltIn(_))
            || has(&port.outputs, slot)
            || has(&fragment.shaders[UPSTREAM].inputs, slot)
    };
    upstream.outputs.retain(|wire| is_kept(wire.slot));
    vertex.is_paired_by_name &= is_named;
    fragment.is_paired_by_name = is_named;
}

/// Gives a vertex shader its index, and nothing else.
struct Corner(u32);

impl Host for Corner {
    fn memory(&self, binding: usize) -> Memory {
        Memory::unwritten(binding as u32)
    }

    fn sampler(&self, binding: usize) -> u32 {
        binding as u32
    }

    fn input(&self, terms: &mut Terms, shader: &Shader, wire: &Wire) -> Term {
        match wire.slot {
            Slot::BuiltIn(BuiltIn::VertexIndex) => terms.number(self.0.into()),
            _ => symbolic::default_input(terms, shader, wire),
        }
    }

    fn override_number(&self, _: usize) -> Option<u32> {
        None
    }
}

/// Where upstream has no vertex shader, the port's must cover the target with a triangle on the near
/// plane, and give each varying as much of `(u, v, 0, 1)` as it takes. All varyings are then one.
fn full_screen(fragment: &mut Stage, vertex: &Shader) -> Modelled<()> {
    let wrong = || {
        "the port's vertex shader does not draw the full-screen triangle that upstream gets"
            .to_owned()
    };
    let mut terms = Terms::new(Algebra::Exact, 100_000);
    let mut corners = Vec::new();
    for index in 0..3 {
        let outputs = symbolic::run(&mut terms, vertex, &Corner(index), 9)?.outputs;
        let numbers: Option<Vec<f64>> = outputs.iter().map(|&term| terms.as_number(term)).collect();
        let wires = Vec::from_iter(vertex.outputs.iter().zip(numbers.ok_or_else(wrong)?));
        let position = Vec::from_iter(
            wires
                .iter()
                .filter(|it| it.0.slot == POSITION)
                .map(|it| it.1),
        );
        let [x, y, 0.0, 1.0] = position[..] else {
            return Err(wrong());
        };
        let place = [(1.0 + x) / 2.0, (1.0 - y) / 2.0, 0.0, 1.0];
        let is_placed = |(wire, number): &(&Wire, f64)| {
            wire.slot == POSITION || place.get(wire.component as usize) == Some(number)
        };
        if !wires.iter().all(is_placed) {
            return Err(wrong());
        }
        corners.push(glam::dvec2(x, y));
    }
    let turn = |[a, b]: [usize; 2], point: glam::DVec2| {
        (corners[b] - corners[a]).perp_dot(point - corners[a])
    };
    let area = turn([0, 1], corners[2]);
    let mut target = [-1.0, 1.0]
        .into_iter()
        .flat_map(|x| [-1.0, 1.0].map(|y| glam::dvec2(x, y)));
    let covers = area != 0.0
        && target.all(|point| {
            [[0, 1], [1, 2], [2, 0]]
                .iter()
                .all(|&edge| turn(edge, point) * area >= 0.0)
        });
    let minds_order = |wire: &Wire| {
        wire.slot == Slot::BuiltIn(BuiltIn::FrontFacing)
            || (matches!(wire.slot, Slot::Location(_)) && wire.interpolation == Interpolation::Flat)
    };
    let is_in_order = area < 0.0 && corners[0] == glam::dvec2(-1.0, 1.0);
    if !covers || (!is_in_order && fragment.shaders[PORT].inputs.iter().any(minds_order)) {
        return Err(wrong());
    }
    for wire in fragment
        .shaders
        .iter_mut()
        .flat_map(|shader| &mut shader.inputs)
    {
        if matches!(wire.slot, Slot::Location(_)) {
            wire.slot = Slot::Location(if minds_order(wire) {
                SPARE_LOCATIONS
            } else {
                0
            });
            wire.interpolation = Interpolation::Perspective;
            wire.sampling = if wire.sampling == Sampling::Centroid {
                Sampling::Center
            } else {
                wire.sampling
            };
        }
    }
    // A flat varying has the first corner's value.
    let fixed = [(0, 2), (0, 3)]
        .into_iter()
        .chain((0..4).map(|component| (SPARE_LOCATIONS, component)));
    fragment.fixed_inputs = fixed
        .map(|(location, component)| {
            (
                Leaf::Wire(Slot::Location(location), component),
                f64::from(component == 3),
            )
        })
        .collect();
    let depth_and_w = [(2, 0.0), (3, 1.0)].map(|(axis, value)| (Leaf::Wire(POSITION, axis), value));
    fragment.fixed_inputs.extend(depth_and_w);
    fragment.is_full_screen = true;
    Ok(())
}
