//! Gives every input and output a location, and pairs a vertex shader's outputs with a fragment shader's inputs.

use super::Shader;
use super::support::items;
use crate::Stage;
use crate::diagnostic::Problem;
use crate::tree::*;

/// The inputs, or the outputs, that are not built in.
fn declared(module: &Module, side: Side) -> Vec<VarId> {
    let chosen = |&id: &VarId| {
        side.wiring(&module[id])
            .is_some_and(|varying| varying.builtin.is_none())
    };
    module.global_ids().into_iter().filter(chosen).collect()
}

fn wiring(module: &mut Module, id: VarId) -> &mut Varying {
    match &mut module[id].class {
        Class::Input(varying) | Class::Output(varying) => varying,
        _ => unreachable!("`declared` gives only inputs and outputs"),
    }
}

/// The name by which two stages know it: a block goes by its own name, not its instance's.
fn link_name(module: &Module, id: VarId) -> SmolStr {
    match &module[id] {
        Variable {
            ty: Type::Struct(block),
            ..
        } => module[*block].name.clone(),
        Variable { name, .. } if name == "gl_FrontColor" => "gl_Color".into(),
        Variable { name, .. } if name == "gl_FrontSecondaryColor" => "gl_SecondaryColor".into(),
        Variable { name, .. } => name.clone(),
    }
}

/// Fills in the missing locations, in declaration order.
fn locate(module: &mut Module, side: Side) {
    let ids = declared(module, side);
    let mut taken = Vec::new();
    for &id in &ids {
        if let Type::Struct(block) = module[id].ty {
            let first = module[block]
                .fields
                .first()
                .and_then(|field| field.varying?.location);
            wiring(module, id).location = wiring(module, id).location.or(first);
        }
        taken.extend(
            wiring(module, id)
                .location
                .map(|start| start..start + module[id].ty.locations(module)),
        );
    }
    for &id in &ids {
        let count = module[id].ty.locations(module);
        if wiring(module, id).location.is_none() {
            let mut start = 0;
            while let Some(other) = taken
                .iter()
                .find(|other| other.start < start + count && start < other.end)
            {
                start = other.end;
            }
            taken.push(start..start + count);
            wiring(module, id).location = Some(start);
        }
    }
}

pub(super) fn run(shaders: &mut [Shader], _: &crate::Options) {
    let stage = |stage: Stage| {
        shaders
            .iter()
            .position(|shader| shader.module.stage == stage)
    };
    if let Some(Ok([vertex, fragment])) = stage(Stage::Vertex)
        .zip(stage(Stage::Fragment))
        .map(|(a, b)| shaders.get_disjoint_mut([a, b]))
    {
        link(&mut vertex.module, fragment);
    }
    for shader in shaders {
        locate(&mut shader.module, Side::Inputs);
        locate(&mut shader.module, Side::Outputs);
    }
}

fn link(
    vertex: &mut Module,
    Shader {
        module: fragment,
        problems,
    }: &mut Shader,
) {
    let (outputs, inputs) = (
        declared(vertex, Side::Outputs),
        declared(fragment, Side::Inputs),
    );
    let namesake = |vertex: &Module, name: SmolStr| {
        outputs
            .iter()
            .copied()
            .find(|&output| link_name(vertex, output) == name)
    };
    for &input in &inputs {
        if let Some(output) = namesake(vertex, link_name(fragment, input)) {
            let location = &mut wiring(vertex, output).location;
            *location = location.or(wiring(fragment, input).location);
        }
    }
    locate(vertex, Side::Outputs);
    let mut unfed = Vec::new();
    for &input in &inputs {
        let own = *wiring(fragment, input);
        let partner = match own.location {
            Some(location) => outputs.iter().copied().find(|&output| {
                let count = vertex[output].ty.locations(vertex);
                wiring(vertex, output)
                    .location
                    .is_some_and(|start| (start..start + count).contains(&location))
            }),
            None => namesake(vertex, link_name(fragment, input)),
        };
        let Some(output) = partner else {
            unfed.push(input);
            continue;
        };
        // GLSL lets the fragment shader decide how to interpolate; WGSL wants both to agree.
        let theirs = wiring(vertex, output);
        (theirs.interpolation, theirs.sampling) = (own.interpolation, own.sampling);
        wiring(fragment, input).location = own.location.or(theirs.location);
    }
    fragment.each_expr(|_, expr| match expr.op {
        Op::Var(id) if unfed.contains(&id) => problems.push(Problem::error(
            expr.origin.span,
            format!(
                "the vertex shader has no output for `{}`",
                fragment[id].name
            ),
        )),
        _ => {}
    });
    items::remove(
        fragment,
        true,
        |_, item| matches!(item, Item::Var(id) if unfed.contains(id)),
    );
}
