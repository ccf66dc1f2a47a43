//! What a target allows and this adapter lacks. That is this machine's fault, and not the port's.

use shaderport_plan::interface::{Binding, Slot};
use shaderport_plan::wiring::Wiring;
use shaderport_webgpu::Usage;
use shaderport_webgpu::layout::Access;
use wgpu::TextureFormatFeatureFlags as Flags;

use super::{Gpu, convert};

/// What an image needs of its format, in a target and on an adapter.
pub(crate) fn image_needs(access: Access) -> (Usage, Flags) {
    match access {
        Access::ReadOnly => (Usage::Store, Flags::STORAGE_READ_ONLY),
        Access::WriteOnly => (Usage::Store, Flags::STORAGE_WRITE_ONLY),
        Access::ReadWrite => (Usage::ReadWrite, Flags::STORAGE_READ_WRITE),
        Access::Atomic => (Usage::Atomic, Flags::STORAGE_ATOMIC),
    }
}

impl Gpu {
    /// `Err` names a texture of the pass that this adapter cannot have.
    pub(crate) fn check_support(
        &self,
        bindings: &[Binding],
        wiring: &Wiring,
    ) -> Result<(), String> {
        for slot in bindings.iter().flat_map(|binding| binding.slot.elements()) {
            let (index, (usage, flags)) = match *slot {
                Slot::Texture(index) => (index, (Usage::Sample, Flags::empty())),
                Slot::Image(index, access) => (index, image_needs(access)),
                _ => continue,
            };
            let (name, format) = (
                &wiring.interface.textures[index].names[0],
                wiring.textures[index].stored,
            );
            let native = self
                .source
                .get_texture_format_features(convert::format(format));
            let has_format = self
                .device
                .features()
                .contains(convert::features(format.wgpu_feature()));
            let is_allowed = self
                .target
                .iter()
                .all(|target| target.allows(name, format, usage).is_ok());
            if is_allowed && !(has_format && native.flags.contains(flags)) {
                let kind = if usage == Usage::Sample {
                    "textures"
                } else {
                    "images with that access"
                };
                return Err(format!(
                    "`{name}` is {format}, and {} has no such {kind}",
                    self.adapter.name
                ));
            }
        }
        Ok(())
    }
}
