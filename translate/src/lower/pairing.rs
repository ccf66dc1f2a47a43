//! Pairs a fragment shader's inputs with the vertex shader's outputs: by location where it gives one, else by name.

use super::support::items;
use super::support::links::{self, Link};
use super::{Shader, vertex_and_fragment};
use crate::Options;
use crate::diagnostic::Problem;
use crate::tree::*;

pub(super) fn run(shaders: &mut [Shader], _: &Options) {
    let Some([vertex, fragment]) = vertex_and_fragment(shaders) else {
        return;
    };
    let (vertex, fragment, problems) = (
        &mut vertex.module,
        &mut fragment.module,
        &mut fragment.problems,
    );
    let (outputs, inputs) = (
        links::declared(vertex, Side::Outputs),
        links::declared(fragment, Side::Inputs),
    );
    let namesake = |input: &Link| outputs.iter().find(|output| output.name == input.name);
    for input in &inputs {
        if let Some(output) = namesake(input) {
            let asked = input.wiring(fragment).location;
            output.rewire(vertex, |theirs| theirs.location = theirs.location.or(asked));
        }
    }
    links::locate(vertex, Side::Outputs);
    let mut unfed = Vec::new();
    for input in &inputs {
        let own = input.wiring(fragment);
        let holds = |output: &&Link, location: u32| {
            let count = output.ty(vertex).locations(vertex);
            output
                .wiring(vertex)
                .location
                .is_some_and(|start| (start..start + count).contains(&location))
        };
        let partner = match own.location {
            Some(location) => outputs.iter().find(|output| holds(output, location)),
            None => namesake(input),
        };
        let Some(output) = partner else {
            let message = format!("the vertex shader has no output for `{}`", input.name);
            problems.extend(
                input
                    .first_use(fragment)
                    .map(|origin| Problem::error(origin.span, message)),
            );
            match input.as_member(fragment) {
                Some(member) => member.removed = true,
                None => unfed.push(input.var),
            }
            continue;
        };
        // GLSL lets the fragment shader decide how to interpolate; WGSL wants both to agree.
        output.rewire(vertex, |theirs| {
            (theirs.interpolation, theirs.sampling) = (own.interpolation, own.sampling)
        });
        let location = output.wiring(vertex).location;
        input.rewire(fragment, |own| own.location = own.location.or(location));
        if location == input.wiring(fragment).location {
            problems.extend(match_types(vertex, output, fragment, input).err());
        }
    }
    items::remove(fragment, true, |module, item| match *item {
        Item::Var(id) => unfed.contains(&id) || module.is_emptied(&module[id].ty),
        Item::Struct(id) => module.is_emptied(&Type::Struct(id)),
        _ => false,
    });
}

/// Vulkan lets an input take the first components of a wider output. WebGPU wants the same type.
fn match_types(
    vertex: &Module,
    output: &Link,
    fragment: &mut Module,
    input: &Link,
) -> Result<(), Problem> {
    let (given, wanted) = (output.ty(vertex).clone(), input.ty(fragment).clone());
    let is_long_enough = given.locations(vertex) >= wanted.locations(fragment);
    let fits = match (given.width(), wanted.width()) {
        (Some(wide), Some(narrow))
            if given.scalar() == wanted.scalar()
                && wide > narrow
                && fragment[input.var].ty == wanted =>
        {
            fragment[input.var].ty = given;
            fragment.each_expr_mut(|module, expr| {
                if expr.op == Op::Var(input.var) {
                    expr.replace(module.var(input.var).leading(narrow));
                }
            });
            return Ok(());
        }
        (Some(_), Some(_)) => given == wanted,
        // An array may go on in the next output, if the locations are given.
        _ => is_long_enough || input.name != output.name,
    };
    if fits {
        return Ok(());
    }
    let message = format!(
        "`{}` is `{}` here, and the vertex shader gives `{}`",
        input.name,
        wanted.spelling(fragment),
        given.spelling(vertex)
    );
    Err(Problem::error(input.origin(fragment).span, message))
}
