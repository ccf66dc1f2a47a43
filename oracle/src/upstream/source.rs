//! What a manifest says about compiling one of its passes.

use indexmap::IndexSet;
use shaderport_manifest::{ClipSpace, Manifest, Pass};
use shaderport_plan::interface::{Number, Stage, Varying};
use shaderport_plan::lex;
use shaderport_plan::resources::{Resources, SideKind};
use shaderport_webgpu::Language;

use super::shim::{Settings, Shader, TRANSFORMED};
use crate::Glsl;
use crate::error::Stop;

/// Which of upstream's loads are clamped to their texture's edge.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Clamping {
    /// Those of textures that say `outside = "clamp"`.
    Declared,
    Everything,
}

/// One pass of upstream, as a compiler is asked to compile it.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub manifest: &'a Manifest,
    pub pass: &'a Pass,
    pub glsl: &'a Glsl,
    pub clamping: Clamping,
}

impl Source<'_> {
    pub fn cannot_run(&self, cause: String) -> Stop {
        Stop::Unavailable(format!("pass `{}`: {cause}", self.pass.name))
    }

    /// The pass's shaders after the shim, the vertex shader first.
    pub fn shaders(&self) -> Result<Vec<Shader>, String> {
        let files = [
            (&self.pass.vertex, Stage::Vertex),
            (&self.pass.fragment, Stage::Fragment),
            (&self.pass.compute, Stage::Compute),
        ];
        let files = files
            .into_iter()
            .filter_map(|(file, stage)| Some((file.as_ref()?, stage)));
        files
            .map(|(file, stage)| {
                let text = self.glsl.files.get(file.as_str());
                let text = text.ok_or(format!("`{file}` was not loaded"))?;
                let shader = Shader::new(file, (text, self.glsl.language(file)), stage, &self.settings(stage));
                match shader.mentions("gl_PointCoord") {
                    true => Err(format!("{file} shades point sprites, which WebGPU does not have: its points are one pixel wide")),
                    false => Ok(shader),
                }
            })
            .collect()
    }

    pub fn settings(&self, stage: Stage) -> Settings {
        let Self { manifest, pass, .. } = *self;
        let (is_vertex, overrides) = (stage == Stage::Vertex, manifest.format_overrides(pass));
        Settings {
            defines: manifest.defines(pass, is_vertex),
            entry: pass.entry_of(is_vertex).map(ToString::to_string),
            overridden: overrides.into_iter().map(|(name, _)| name).collect(),
            formats: manifest.binding_formats(pass).into_iter().collect(),
            features: (manifest.target.features.iter())
                .filter_map(|name| name.parse().ok())
                .collect(),
        }
    }

    /// Whether loads through the binding `name` are clamped. `maps[1]` also answers to `maps`.
    pub fn clamps(&self, name: &str) -> bool {
        let whole = name.split('[').next().unwrap_or(name);
        let spellings = [name, whole, &name.replace('.', "_")].map(str::to_owned);
        self.clamped()
            .is_none_or(|names| spellings.iter().any(|name| names.contains(name)))
    }

    /// The bindings whose loads are clamped. `None` is all of them.
    fn clamped(&self) -> Option<Vec<String>> {
        let Self {
            manifest,
            pass,
            clamping,
            ..
        } = *self;
        let resources = Resources::new(manifest, SideKind::Upstream);
        let reads = pass
            .read
            .iter()
            .map(|(binding, read)| (binding, &read.resource));
        let writes = pass
            .write
            .iter()
            .map(|(binding, write)| (binding, &write.resource));
        let namesakes = manifest
            .inputs
            .keys()
            .filter(|name| !pass.read.contains_key(*name));
        let bindings = reads
            .chain(writes)
            .chain(namesakes.map(|name| (name, name)));
        let clamped = bindings.filter(|(_, resource)| {
            resources
                .index(resource)
                .is_some_and(|index| resources[index].clamps)
        });
        (clamping == Clamping::Declared)
            .then(|| clamped.map(|(binding, _)| binding.to_string()).collect())
    }

    /// Whether a `flat` varying comes from a triangle's last vertex, as upstream expects of OpenGL.
    pub fn last_vertex_provokes<'s>(&self, shaders: impl IntoIterator<Item = &'s Shader>) -> bool {
        self.pass.vertex.is_some()
            && self
                .pass
                .clip
                .is_none_or(|clip| clip.upstream == ClipSpace::Gl)
            && shaders
                .into_iter()
                .any(|it| it.language() == Language::Glsl && it.mentions("flat"))
    }
}

/// Every word in the shaders of `passes`, also in code that the compiler drops.
pub(crate) fn words<'a>(glsl: &'a Glsl, passes: &[Pass]) -> IndexSet<&'a str> {
    let files: IndexSet<&str> = passes
        .iter()
        .flat_map(Pass::files)
        .map(|file| file.as_str())
        .collect();
    let texts = files.into_iter().filter_map(|file| glsl.files.get(file));
    let mut words: IndexSet<&str> = texts.flat_map(|text| lex::words(text)).collect();
    if words.contains("ftransform") {
        words.extend(TRANSFORMED);
    }
    words
}

pub(crate) const FULLSCREEN_FILE: &str = "the full-screen triangle";

/// A triangle in OpenGL's clip space that gives every input as much of `(u, v, 0, 1)` as it takes,
/// with (0, 0) at the first texel in memory. It lies on the near plane, as the port's does.
pub(crate) fn fullscreen_vertex(inputs: &[Varying]) -> String {
    let (mut declarations, mut assignments) = (String::new(), String::new());
    for Varying {
        location,
        number,
        components,
        ..
    } in inputs
    {
        let name = format!("at{location}");
        let (scalar, prefix, flat) = match number {
            Number::Float => ("float", "", ""),
            Number::Sint => ("int", "i", "flat "),
            Number::Uint => ("uint", "u", "flat "),
        };
        let ty = if *components == 1 {
            scalar.to_owned()
        } else {
            format!("{prefix}vec{components}")
        };
        declarations += &format!("layout(location = {location}) {flat}out {ty} {name};\n");
        assignments += &format!("{name} = {ty}(shaderport_uv);\n");
    }
    format!(
        "#version 450\n{declarations}void main() {{\n\
         vec4 shaderport_uv = vec4((gl_VertexID << 1) & 2, gl_VertexID & 2, 0, 1);\n\
         gl_Position = vec4(shaderport_uv.xy * 2.0 - 1.0, -1.0, 1.0);\n{assignments}}}\n"
    )
}
