//! The ways in which a hand port has another shape than upstream.

use naga::{Module, TypeInner};
use shaderport_ir::code::op::Op;
use shaderport_ir::code::{BuiltIn, Slot};
use shaderport_ir::symbolic::{Form, Term};
use shaderport_manifest::{ClipSpace, Manifest, Pass, Text, UNCONFIRMED};
use shaderport_translate::{Stage, Translation};
use toml_edit::Table;

use super::conventions::Conventions;
use super::entries::EntryPoint;
use super::pairing::{ItemPair, ItemPairing, likeness};
use super::probe::Probe;
use super::side::{InterfaceItem, ItemClass, PassInterface};
use crate::import::draft::document::Annotated;
use crate::import::flow::{self, Flow, POSITION};
use crate::import::interface::shape;
use crate::project::port::Translated;

/// Where the port has fewer shaders than upstream: for each pass, the later one that does its work, if any does.
/// That one gets its items, and its entry point if it has none.
pub fn merge(
    manifest: &Manifest,
    upstreams: &mut [PassInterface],
    chosen: &mut [Option<&EntryPoint>],
    entries: &[EntryPoint],
) -> Vec<Option<usize>> {
    let (passes, mut mergers) = (&manifest.passes, vec![None; chosen.len()]);
    let shaders = entries
        .iter()
        .filter(|entry| entry.stage != Stage::Vertex)
        .count();
    for (index, pass) in passes.iter().enumerate().filter(|_| shaders < passes.len()) {
        let is_written = |name: &Text| pass.writes(name);
        let readers = (0..passes.len()).filter(|&other| {
            passes[other]
                .read
                .values()
                .any(|read| is_written(&read.resource))
        });
        let [reader] = Vec::from_iter(readers)[..] else {
            continue;
        };
        let is_between = |item: &InterfaceItem| {
            passes[reader]
                .read
                .get(item.name.as_str())
                .is_some_and(|read| is_written(&read.resource))
        };
        let is_shared = passes
            .iter()
            .any(|other| other.name != pass.name && other.files().eq(pass.files()));
        // A port of the later pass alone has a texture for what lies between the two.
        let reads_between = || {
            chosen[reader].is_some_and(|entry| {
                let hand = PassInterface::of_hand(entry, None);
                let mut between = upstreams[reader]
                    .items
                    .iter()
                    .filter(|item| is_between(item));
                between.any(|theirs| {
                    hand.items.iter().any(|ours| {
                        ours.class == theirs.class && likeness(&theirs.name, &ours.name) > 0.0
                    })
                })
            })
        };
        if reader <= index
            || is_shared
            || (chosen[index].is_some() && chosen[reader].is_some())
            || reads_between()
        {
            continue;
        }
        chosen[reader] = chosen[reader].or(chosen[index].take());
        for merger in mergers.iter_mut().filter(|merger| **merger == Some(index)) {
            *merger = Some(reader);
        }
        mergers[index] = Some(reader);
        let mut items = upstreams[index].items.clone();
        items.retain(|item| !pass.write.contains_key(item.name.as_str()));
        items
            .iter_mut()
            .for_each(|item| _ = item.merged_from.get_or_insert(pass.name.to_string()));
        upstreams[reader].items.retain(|item| !is_between(item));
        upstreams[reader].items.extend(items);
    }
    mergers
}

pub fn is_widened<'a>(
    upstream: &[Translated],
    mut entries: impl Iterator<Item = &'a EntryPoint>,
) -> bool {
    let has_halves = |module: &Module| {
        module
            .types
            .iter()
            .any(|(_, ty)| ty.inner.scalar() == Some(naga::Scalar::F16))
    };
    let asks = |module: &Translation| module.wgsl.contains("enable f16;");
    upstream.iter().flat_map(Translated::modules).any(asks)
        && !entries.any(|entry| has_halves(&entry.module))
}

/// Upstream's own `dispatch` may suit no other workgroup, as where each invocation does several texels.
pub fn write_dispatch(
    table: &mut Table,
    manifest: &Manifest,
    pass: &Pass,
    upstream: &Translated,
    entry: &EntryPoint,
) {
    let mut written = pass.write.values().map(|write| &write.resource);
    let texture = written.find(|name| manifest.textures.contains_key(*name));
    let workgroup = |module: &Module| module.entry_points[0].workgroup_size;
    if let Some(texture) = texture.filter(|_| pass.dispatch.is_some())
        && workgroup(&flow::parse(&upstream.shader)) != workgroup(&entry.module)
    {
        let evidence =
            format!("{UNCONFIRMED} the port is taken to have an invocation for each texel");
        table.guess("dispatch", format!("size({texture})"), &evidence);
    }
}

/// Where upstream reads one buffer and writes another, and the port has one for both.
pub fn write_in_place(table: &mut Table, pass: &Pass, pairing: &mut ItemPairing) {
    let (upstream, is_buffer) = (pairing.upstream, |item: &&InterfaceItem| {
        item.class == ItemClass::Buffer
    });
    let is_written = |item: &InterfaceItem| pass.write.contains_key(item.name.as_str());
    for lacking in Vec::from_iter(pairing.unpaired(upstream).filter(is_buffer)) {
        let fits = |pair: &&mut ItemPair| {
            let written = if is_written(lacking) {
                lacking
            } else {
                pair.upstream
            };
            is_buffer(&pair.hand)
                && is_written(pair.upstream) != is_written(lacking)
                && pairing
                    .hand
                    .flow
                    .buffers_read
                    .contains(pair.hand.key.as_str())
                && !upstream.flow.buffers_read.contains(written.key.as_str())
        };
        let has_spare = pairing.unpaired(pairing.hand).any(|item| is_buffer(&item));
        let fitting = pairing.pairs.iter_mut().filter(fits);
        let nearness = |pair: &&mut ItemPair| likeness(&pair.upstream.name, &lacking.name);
        if let Some(pair) = fitting
            .max_by(|a, b| nearness(a).total_cmp(&nearness(b)))
            .filter(|_| !has_spare)
        {
            let read = if is_written(lacking) {
                std::mem::replace(&mut pair.upstream, lacking)
            } else {
                lacking
            };
            let evidence = format!(
                "{UNCONFIRMED} the port reads and writes one buffer, where upstream has two"
            );
            table
                .dotted("in-place")
                .guess(&pair.upstream.name, &read.name, &evidence);
        }
    }
}

/// Where the port has one output, which is as wide as all of upstream's together. Gives the textures that it packs.
pub fn write_channels<'a>(
    table: &mut Table,
    pass: &'a Pass,
    upstream: &Translated,
    entry: &EntryPoint,
    pairing: &mut ItemPairing,
) -> Vec<&'a Text> {
    let outputs = &upstream.shader.reflection.outputs;
    let (types, result) = (
        &entry.module.types,
        &entry.module.entry_points[0].function.result,
    );
    let only = result.as_ref().map(|result| match &types[result.ty].inner {
        TypeInner::Struct { members, .. } if members.len() == 1 => &types[members[0].ty].inner,
        inner => inner,
    });
    let widths = outputs.iter().map(|output| shape(&output.ty).1);
    if outputs.len() < 2
        || only.and_then(TypeInner::components) < Some(widths.clone().sum::<usize>() as u32)
        || matches!(only, Some(TypeInner::Struct { .. }))
    {
        return Vec::new();
    }
    pairing
        .pairs
        .retain(|pair| pair.hand.class != ItemClass::Output);
    let (mut free, mut packed) = ("xyzw".chars(), Vec::new());
    for (output, width) in outputs.iter().zip(widths) {
        let channels = String::from_iter(free.by_ref().take(width));
        table.dotted("channels").guess(
            &output.glsl_name,
            &channels,
            "the port has one target, taken to be in upstream's order",
        );
        let write = pass.write.get(output.glsl_name.as_str());
        packed.extend(write.map(|own| &own.resource));
    }
    packed
}

/// Where a pass reads textures that are `packed`, and the port has one for them.
pub fn pair_packed_reads(pass: &Pass, packed: &[&Text], pairing: &mut ItemPairing) {
    let parts = Vec::from_iter(pairing.upstream.items.iter().filter(|item| {
        let read = pass.read.get(item.name.as_str());
        read.is_some_and(|read| packed.contains(&&read.resource))
    }));
    let is_part = |pair: &ItemPair| parts.iter().any(|own| std::ptr::eq(*own, pair.upstream));
    let paired = pairing
        .pairs
        .iter()
        .filter(|pair| is_part(pair))
        .map(|pair| pair.hand);
    let spare = (pairing.unpaired(pairing.hand))
        .filter(|item| matches!(item.class, ItemClass::Texture(..)));
    let [hand] = Vec::from_iter(paired.chain(spare))[..] else {
        return;
    };
    pairing.pairs.retain(|pair| !is_part(pair));
    pairing.pairs.extend(parts.iter().map(|upstream| ItemPair {
        upstream,
        hand,
        evidence: "an earlier pass has packed it",
    }));
}

/// Whether a vertex shader ends by negating y, and whether it mixes w into z as a move of depth from OpenGL's range does.
fn position_fixes(module: &Module) -> Option<[bool; 2]> {
    let Probe {
        shader,
        terms,
        outcome,
    } = Probe::of(module)?;
    let position = shader
        .outputs
        .iter()
        .zip(outcome.outputs)
        .filter(|(wire, _)| wire.slot == Slot::BuiltIn(BuiltIn::Position));
    let [_, y, z, w]: [Term; 4] = Vec::from_iter(position.map(|it| it.1)).try_into().ok()?;
    let is_minus_one = |&arg: &Term| terms.as_number(arg) == Some(-1.0);
    let negates = matches!(terms.form(y), Form::Op(Op::Negate, ..))
        || terms
            .operands(y, Op::Multiply)
            .is_some_and(|args| args.iter().any(is_minus_one));
    // A position that is not projected says nothing of the host's matrices.
    terms.as_number(w).is_none().then(|| {
        [
            negates,
            z != w && terms.closure([z], |_| Vec::new()).contains(&w),
        ]
    })
}

/// Whether the triangle that `vertex` makes from its index has UV's origin at the bottom.
fn has_rising_uv(vertex: &Module) -> Option<bool> {
    let corner = |index| {
        let flow = Flow::of_vertex(vertex, index).ok()?;
        let (_, uv) = flow
            .outputs
            .iter()
            .find(|(slot, own)| **slot != POSITION && own.len() == 2)?;
        Some([flow.outputs.get(&POSITION)?[1].known()?, uv[1].known()?])
    };
    let corners: Option<Vec<_>> = (0..3).map(corner).collect();
    Some(corners?.iter().all(|[y, v]| *v == 0.5 * y + 0.5))
}

/// Writes the clip space that the port's vertex shader expects of its host. Gives whether its picture is upside down.
pub fn write_clip(
    table: &mut Table,
    pass: &Pass,
    upstream: &Translated,
    vertex: &EntryPoint,
) -> bool {
    let (Some(clip), Some(theirs)) = (
        pass.clip,
        upstream.vertex.as_ref().filter(|_| pass.vertex.is_some()),
    ) else {
        return has_rising_uv(&vertex.module) == Some(true);
    };
    let Some((theirs, ours)) =
        position_fixes(&flow::parse(theirs)).zip(position_fixes(&vertex.module))
    else {
        return clip.upstream != ClipSpace::Webgpu && has_rising_uv(&vertex.module) == Some(true);
    };
    let (flips, moves_depth) = (theirs[0] != ours[0], ours[1] && !theirs[1]);
    let (host, name, evidence) = match (flips, moves_depth) {
        (_, true) => (
            ClipSpace::Gl,
            "gl",
            "the port moves depth from OpenGL's range",
        ),
        (true, _) => (
            ClipSpace::Vulkan,
            "vulkan",
            "the port flips its position, and leaves depth alone",
        ),
        _ => (
            ClipSpace::Webgpu,
            "webgpu",
            "the port leaves its position as it is projected",
        ),
    };
    if host != clip.host {
        table.guess("clip", name, &format!("{UNCONFIRMED} {evidence}"));
    }
    moves_depth && !flips
}

/// A pass that flips its picture, or reads one of `upside_down` and does not, writes more of those.
pub fn note_rows<'a>(
    conventions: &mut Conventions,
    manifest: &Manifest,
    pass: &'a Pass,
    is_flipped: bool,
    upside_down: &mut Vec<&'a Text>,
) {
    if is_flipped
        == pass
            .read
            .values()
            .any(|read| upside_down.contains(&&read.resource))
    {
        return;
    }
    for write in pass
        .write
        .values()
        .filter(|write| manifest.textures.contains_key(&write.resource))
    {
        let evidence = format!(
            "`{}` draws it upside down, so its host must read it so",
            pass.name
        );
        conventions.guess(&write.resource, "host", [("rows", "bottom-up")], &evidence);
        upside_down.push(&write.resource);
    }
}
