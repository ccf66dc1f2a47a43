//! Packs the varyings of a pair into four-component vectors, where there are more than WebGPU has locations.
//!
//! The varyings become private variables, which are copied when the vertex shader ends and when the fragment shader starts.

use super::support::flow::before_returns;
use super::support::{items, links};
use super::{Shader, vertex_and_fragment};
use crate::tree::*;
use crate::{Options, limits};
use shaderport_webgpu::Limit;
use std::iter::repeat;

/// The components that share a scalar type and an interpolation, as each stage names them.
struct Stream {
    scalar: Scalar,
    wiring: Varying,
    components: Vec<[Expr; 2]>,
}

pub(super) fn run(shaders: &mut [Shader], _: &Options) {
    let Some([vertex, fragment]) = vertex_and_fragment(shaders) else {
        return;
    };
    let (vertex, problems, fragment) = (
        &mut vertex.module,
        &mut vertex.problems,
        &mut fragment.module,
    );
    let room = Limit::InterStageShaderVariables.default_value()
        - taken_by_builtins(fragment, Side::Inputs).max(taken_by_builtins(vertex, Side::Outputs));
    let (outputs, inputs) = (
        links::declared(vertex, Side::Outputs),
        links::declared(fragment, Side::Inputs),
    );
    let needed: u32 = outputs
        .iter()
        .map(|output| output.ty(vertex).locations(vertex))
        .sum();
    if needed <= room || needed as usize > limits::LOCATIONS {
        return;
    }
    let sent = wired_leaves(vertex, &outputs);
    let mut streams: Vec<Stream> = Vec::new();
    for (mut wiring, received) in wired_leaves(fragment, &inputs) {
        let found = sent
            .iter()
            .find(|(theirs, leaf)| theirs.location == wiring.location && leaf.ty == received.ty);
        let (Some((_, sent)), Some(scalar), Some(width)) =
            (found, received.ty.scalar(), received.ty.width())
        else {
            return;
        };
        wiring.location = None;
        let known = streams
            .iter()
            .position(|stream| (stream.scalar, stream.wiring) == (scalar, wiring));
        let at = known.unwrap_or_else(|| {
            streams.push(Stream {
                scalar,
                wiring,
                components: Vec::new(),
            });
            streams.len() - 1
        });
        streams[at]
            .components
            .extend((0..width).map(|at| [sent, &received].map(|leaf| leaf.clone().swizzle(&[at]))));
    }
    let vectors = streams
        .iter()
        .flat_map(|stream| repeat(stream).zip(stream.components.chunks(4)));
    if vectors.clone().count() > room as usize {
        return;
    }

    for (module, links) in [(&mut *vertex, &outputs), (&mut *fragment, &inputs)] {
        (links.iter()).for_each(|link| module[link.var].class = Class::Private);
    }
    let (mut stores, mut loads) = (Block::new(), Block::new());
    for ((stream, components), location) in vectors.zip(0..) {
        let ty = Type::of_width(stream.scalar, components.len() as u8);
        let wiring = Varying {
            location: Some(location),
            ..stream.wiring
        };
        let declare = |module: &mut Module, class: Class| {
            let id = module.add_var(Variable::invented(
                format!("packed_{location}"),
                ty.clone(),
                class,
            ));
            items::insert_above_entry(module, &[Item::Var(id)]);
            module.var(id)
        };
        let (output, input) = (
            declare(vertex, Class::Output(wiring)),
            declare(fragment, Class::Input(wiring)),
        );
        let parts = components.iter().map(|[sent, _]| sent.clone()).collect();
        stores.push(Expr::assign(output, Expr::construct(ty.clone(), parts)).into());
        let load = |([_, received], at): (&[Expr; 2], u8)| {
            Stmt::from(Expr::assign(received.clone(), input.clone().swizzle(&[at])))
        };
        loads.extend(components.iter().zip(0..).map(load));
    }
    problems.extend(before_returns(vertex, stores).err());
    if let Some(main) = fragment.entry {
        prepend(&mut fragment[main].body, loads);
    }
}

/// The leaves of all `links`, each with its own location.
fn wired_leaves(module: &Module, links: &[links::Link]) -> Vec<(Varying, Expr)> {
    let mut all = Vec::new();
    for link in links {
        let mut wiring = link.wiring(module);
        for leaf in leaves(module, link.place(module)) {
            all.push((wiring, leaf));
            wiring.location = wiring.location.map(|location| location + 1);
        }
    }
    all
}

/// The scalars and vectors of a place, one for each location.
fn leaves(module: &Module, place: Expr) -> Vec<Expr> {
    if place.ty.width().is_some() {
        return vec![place];
    }
    let parts = place.ty.parts(module).into_iter();
    parts
        .flat_map(|(at, _)| leaves(module, module.part(place.clone(), at)))
        .collect()
}

/// The locations that WebGPU counts for built-in values.
fn taken_by_builtins(module: &Module, side: Side) -> u32 {
    let taken = |id: VarId| match side.wiring(&module[id])?.builtin? {
        BuiltinValue::Position => None,
        BuiltinValue::ClipDistances => Some(module[id].ty.locations(module).div_ceil(4)),
        _ => Some(1),
    };
    module
        .global_ids()
        .into_iter()
        .filter_map(taken)
        .sum::<u32>()
        .min(Limit::InterStageShaderVariables.default_value())
}
