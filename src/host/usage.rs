//! `inspect`: the description, with what the shaders' live code really reads.

use shaderport_translate::Translation;

use super::{Access, BindingType, Description, Fetches, Pass};
use crate::error::Result;
use crate::import::flow::Flow;
use crate::import::interface::ShaderAnalysis;
use crate::project::port::{Port, Translated};

impl Port {
    /// What a host must create, bind and run, and what the shaders really read.
    ///
    /// # Errors
    /// As for [`Port::generate`].
    pub fn inspect(&self) -> Result<Description> {
        let translated = self.translate_exactly(&self.rewrites()?)?;
        let mut description = Description::of_port(self, &translated);
        let flows = |pass: &Translated| pass.modules().map(flow_of).collect::<Option<Vec<_>>>();
        let passes = self.manifest.passes.iter().zip(&translated);
        for (pass, (declared, translated)) in description.passes.iter_mut().zip(passes) {
            let Some(port) = flows(translated) else {
                continue;
            };
            if (self.manifest.rewrites.iter()).any(|rewrite| rewrite.applies_to(&pass.name)) {
                let upstream = self.translate_pass(declared, &[]).ok();
                pass.add_usage(&port, upstream.as_ref().and_then(flows).as_deref());
            } else {
                pass.add_usage(&port, Some(&port));
            }
        }
        for texture in &mut description.textures {
            let readers = |previous_frame: bool| {
                let passes = description.passes.iter();
                let readers = passes.filter(|pass| pass.reads(&texture.name, previous_frame));
                readers.map(|pass| pass.name.clone()).collect()
            };
            (texture.read_by, texture.read_next_frame_by) = (readers(false), readers(true));
        }
        Ok(description)
    }
}

impl Description {
    /// Of one shader that has no manifest.
    pub(crate) fn of_file(name: &str, translation: &Translation) -> Self {
        let mut description = Self::of_shader(name, translation);
        if let Some(pass) = description.passes.first_mut()
            && let Some(flows) = flow_of(translation).map(|flow| [flow])
        {
            pass.add_usage(&flows, Some(&flows));
        }
        description
    }
}

/// A pass that cannot be followed gets no counts.
fn flow_of(translation: &Translation) -> Option<Flow> {
    let analysis = ShaderAnalysis::of(translation);
    analysis.not_followed.is_none().then_some(analysis.flow)
}

impl Pass {
    /// `port` and `upstream` have one flow for each stage, in the pipeline's order.
    fn add_usage(&mut self, port: &[Flow], upstream: Option<&[Flow]>) {
        let last = port.len() - 1;
        self.fetches = Some(fetches(
            &port[last..],
            upstream.map(|flows| &flows[last..]),
            |_| true,
        ));
        for binding in self.bindings.iter_mut().chain(&mut self.immediates) {
            match binding.layout {
                _ if binding.is_uniform() => {
                    for field in &mut binding.fields {
                        let name = field.wgsl_name.as_str();
                        let is_read = |flows: &[Flow]| {
                            let mut paths = flows.iter().flat_map(|flow| &flow.uniforms_read);
                            paths.any(|path| path.split('.').next() == Some(name))
                        };
                        (field.read, field.read_by_upstream) =
                            (Some(is_read(port)), upstream.map(is_read));
                    }
                }
                BindingType::StorageTexture {
                    access: Access::WriteOnly,
                    ..
                } => {}
                BindingType::Texture { .. } | BindingType::StorageTexture { .. } => {
                    binding.fetches = Some(fetches(port, upstream, |texture| {
                        texture == binding.wgsl_name
                    }));
                }
                _ => {}
            }
        }
    }

    fn reads(&self, texture: &str, previous_frame: bool) -> bool {
        self.bindings.iter().any(|binding| {
            binding.resource.as_deref() == Some(texture)
                && binding.previous_frame == previous_frame
                && (binding.fetches.is_some_and(|fetches| fetches.port > 0)
                    || (self.fetches.is_none()
                        && matches!(binding.layout, BindingType::Texture { .. }))
                    || binding.lowered.as_ref().is_some_and(|image| image.read))
        })
    }
}

/// Of the textures whose WGSL name `counts`.
fn fetches(port: &[Flow], upstream: Option<&[Flow]>, counts: impl Fn(&str) -> bool) -> Fetches {
    let total = |flows: &[Flow]| {
        let all = flows.iter().flat_map(|flow| &flow.textures);
        let counted = all.filter(|(name, _)| counts(name));
        counted.map(|(_, texture)| texture.fetches).sum()
    };
    let mut of_port = port.iter().flat_map(|flow| &flow.textures);
    Fetches {
        upstream: upstream.map(total),
        port: total(port),
        in_open_loop: of_port
            .any(|(name, texture)| counts(name) && texture.is_fetched_in_open_loop),
    }
}
