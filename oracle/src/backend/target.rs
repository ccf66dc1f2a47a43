//! What a browser would refuse of a pass, as far as that needs no device.

use shaderport_manifest::{Capabilities, Sampling};
use shaderport_plan::interface::Slot;
use shaderport_plan::wiring::Wiring;
use shaderport_webgpu::{Limit, Usage};

use super::gpu::{constants, image_needs};
use super::program::Program;

/// `Err` is why the target refuses the pass.
pub(super) fn check(
    target: &Capabilities,
    program: &Program,
    wiring: &Wiring,
) -> Result<(), String> {
    let bytes = program.entries[0].workgroup_bytes(&constants(wiring, &wiring.constants));
    let limit = Limit::ComputeWorkgroupStorageSize;
    let allowed = target.limits[limit];
    if bytes > allowed.into() {
        return Err(format!(
            "it uses {bytes} bytes of workgroup memory, over the limit `{limit}` of {allowed}"
        ));
    }
    let (bytes, limit) = (program.immediate_size(wiring), Limit::ImmediateSize);
    if bytes > target.limits[limit] {
        return Err(format!(
            "it has {bytes} bytes of immediates, over the limit `{limit}` of {}, which is 64 with the feature `immediates`",
            target.limits[limit]
        ));
    }
    check_formats(target, program, wiring)
}

/// Whether a sampler that blends texels, and does not compare them, reads the texture.
fn is_filtered(texture: usize, samplers: &[Sampling], wiring: &Wiring) -> bool {
    let mut all = wiring.interface.samplers.iter().zip(samplers);
    all.any(|(slot, state)| slot.textures.contains(&texture) && state.is_linear() && !slot.compares)
}

/// The device filters 32-bit floats for the oracle's own use, and
/// with either tier of formats wgpu allows whatever the adapter can do with a format.
fn check_formats(target: &Capabilities, program: &Program, wiring: &Wiring) -> Result<(), String> {
    for slot in program.slots() {
        let (index, usage) = match *slot {
            Slot::Texture(index) if is_filtered(index, &program.samplers, wiring) => {
                (index, Usage::Filter)
            }
            Slot::Texture(index) if wiring.interface.textures[index].is_multisampled => {
                (index, Usage::Multisample)
            }
            Slot::Texture(index) => (index, Usage::Sample),
            Slot::Image(index, access) => (index, image_needs(access).0),
            _ => continue,
        };
        target.allows(
            &wiring.interface.textures[index].names[0],
            wiring.textures[index].stored,
            usage,
        )?;
    }
    for (output, link) in wiring.interface.outputs.iter().zip(&wiring.outputs) {
        let usages = [
            Some(Usage::Draw),
            link.blend.map(|_| Usage::Blend),
            link.is_multisampled.then_some(Usage::Multisample),
        ];
        let allows = |usage| target.allows(&output.names[0], link.format, usage);
        usages.into_iter().flatten().try_for_each(allows)?;
    }
    Ok(())
}
