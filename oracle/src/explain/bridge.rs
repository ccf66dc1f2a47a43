//! From a compared texel to the memories and cells of each side's replay.

use shaderport_ir::code::Modelled;
use shaderport_plan::resources::{Resource, ResourceKind};

use super::case::TexelPair;
use super::memory::{Packing, TargetMemory};
use crate::backend::call::Call;
use crate::backend::cpu::inputs::Compiled;
use crate::backend::side::{Port, Upstream};
use crate::compare::Pair;
use crate::scene::encode::shape::Plane;

/// Upstream's pass and the port's. Inputs are made for the host and converted for upstream. What passes write goes the other way.
pub(super) fn sides<'a>(
    upstream: &'a Upstream<'_>,
    port: &'a Port<'_>,
    pass: usize,
) -> [Compiled<'a>; 2] {
    let is_converted = |ours: &Resource, for_port: bool| {
        let theirs = &upstream.resources[ours.counterpart];
        (ours.kind != ResourceKind::Input) == for_port
            && (ours.convention != theirs.convention || ours.format != theirs.format)
    };
    [
        (upstream.compiled(pass), false),
        (port.compiled(pass), true),
    ]
    .map(|(compiled, for_port)| {
        let all = 0..port.resources.len();
        let converted = all.filter(|&index| is_converted(&port.resources[index], for_port));
        Compiled {
            converted: converted.collect(),
            ..compiled
        }
    })
}

impl Compiled<'_> {
    /// Where a call writes a plane of a resource, and the plane's layer there.
    pub(super) fn target(
        &self,
        call: &Call,
        resource: usize,
        plane: Plane,
    ) -> Modelled<(TargetMemory, u32)> {
        let written = self
            .wiring
            .links()
            .enumerate()
            .filter(|(_, link)| link.written);
        let mut own = written
            .zip(&call.written)
            .filter(|((_, link), _)| link.resource == resource);
        let found =
            own.find_map(|((memory, link), view)| Some((memory, link, view.layer_of(plane)?)));
        let (image, link, layer) = found.ok_or("a target that one side does not bind")?;
        let packed = self.image_buffers().find_map(|(memory, images)| {
            let place = call.place(images).places
                [images.indexes.iter().position(|&index| index == image)?];
            let packing = Packing {
                format: images.stored,
                start: (place.offset / 4) as u32,
                row: place.bytes_per_row / 4,
                layer: place.bytes_per_row / 4 * call.textures[image].size.y,
            };
            Some((memory, packing))
        });
        let target = TargetMemory {
            memory: packed.map_or(image, |packed| packed.0),
            packing: packed.map(|packed| packed.1),
            is_rounded: packed.is_some() || link.stored != link.format,
        };
        Ok((target, layer))
    }
}

/// `texel` is in the port's memory. Its layer is set once the target's binding is known.
pub(super) fn texel_pair(pair: &Pair<'_>, [x, y]: [u32; 2], channels: [bool; 4]) -> TexelPair {
    let size = pair.port.size;
    let row = pair.theirs.row(pair.ours.row(y, size), size);
    TexelPair {
        at: [[x, row, 0], [x, y, 0]],
        formats: match pair.buffer {
            Some(_) => [pair.format(x); 2],
            None => [pair.reference.format, pair.port.format],
        },
        held: [pair.get(pair.reference, x, row), pair.found(x, y)],
        channels,
    }
}
