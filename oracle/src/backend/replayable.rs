//! Upstream in the form that the replay on the CPU takes, which is glslang's SPIR-V on either reference.

use super::vulkan::{Glslang, SpirvPass, prepare};
use crate::glsl::Source;
use crate::plan::resources::Resources;
use crate::plan::wiring::Wiring;

pub(crate) struct Replayable {
    pub spirv: SpirvPass,
    /// That of the SPIR-V, whose blocks and samplers are not laid out as OpenGL's are.
    pub wiring: Wiring,
    /// The driver ran this very code, and did not compile the GLSL in its own way.
    pub is_what_ran: bool,
}

impl Replayable {
    /// For a pass that OpenGL runs, if glslang can take it too.
    pub fn beside_opengl(
        glslang: &Glslang,
        source: Source<'_>,
        resources: &Resources,
    ) -> Option<Self> {
        let prepared = prepare(glslang, source).ok()?;
        let wiring = Wiring::new(source.manifest, source.pass, resources, prepared.interface);
        Some(Self {
            spirv: prepared.spirv,
            wiring: wiring.ok()?,
            is_what_ran: false,
        })
    }
}
