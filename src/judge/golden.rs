//! A golden file: the oracle's frames of a port, under the names that its `runner.ts` has for things.
//!
//! It is one line of JSON, and then the blobs that the JSON refers to by number. npm/src/golden/file.ts reads it.

use indexmap::IndexSet;
use serde_json::{Map, Value, json};
use shaderport_manifest::Manifest;
use shaderport_oracle::{GoldenFrame, Texels};
use shaderport_plan::interface::Number;
use shaderport_plan::resources::{Resource, ResourceKind};
use shaderport_webgpu::Usage;

use crate::error::{Error, Result};
use crate::host::runner::fields::{FieldType, Fields, FrameField, FrameKey};
use crate::host::savings::is_shown;
use crate::host::{Contents, Description, Dimension, Feature, Format};
use crate::project::port::Port;

/// Writes one port's file.
pub struct Writer<'a> {
    manifest: &'a Manifest,
    description: Description,
    fields: Fields,
}

/// An input that stays the same is stored once.
type Blobs = IndexSet<Vec<u8>>;

impl<'a> Writer<'a> {
    /// It refuses, with no GPU, a port that cannot have a golden file.
    pub fn new(port: &'a Port) -> Result<Self> {
        let (manifest, name) = (&port.manifest, port.name());
        let refusal = |cause| Error::input(format_args!("`{name}` has no golden frames: {cause}"));
        if !(manifest.target.runner.iter()).any(|own| own.as_str() == "typescript") {
            let help = "write `runner = \"typescript\"` under [target], and run `shaderport regen`";
            return Err(refusal("it has no runner.ts to check".to_owned()).help(help));
        }
        let description = port.inspect()?;
        let fields = Fields::of(&description, manifest, &port.generate()?.files);
        let writer = Self {
            manifest,
            fields: fields.map_err(refusal)?,
            description,
        };
        let outputs = writer.outputs();
        if outputs.is_empty() {
            return Err(refusal(
                "its runner shows nothing that it writes".to_owned(),
            ));
        }
        let multisampled = (writer.inputs().chain(outputs)).find(|own| own.shape.samples > 1);
        match multisampled.map(|own| own.name.to_string()) {
            Some(name) => Err(refusal(format!("`{name}` is multisampled"))),
            None => Ok(writer),
        }
    }

    pub fn file(&self, frames: &[GoldenFrame]) -> Result<Vec<u8>> {
        let mut blobs = Blobs::new();
        let frames = frames.iter().map(|frame| self.frame(frame, &mut blobs));
        let frames = frames.collect::<Result<Vec<_>>>()?;
        let header = json!({
            "golden": 1,
            "port": self.description.name,
            "blobs": Vec::from_iter(blobs.iter().map(Vec::len)),
            "frames": frames,
        });
        let mut file = format!("{header}\n").into_bytes();
        file.extend(blobs.into_iter().flatten());
        Ok(file)
    }

    fn inputs(&self) -> impl Iterator<Item = &Resource> {
        // A texture that is written in place is one of the inputs, under another name.
        let is_alias = |own: &Resource| matches!(own.contents, Contents::Input { .. });
        (self.description.resources())
            .filter(move |own| own.contents.is_from_host() && !is_alias(own))
    }

    fn is_result(&self, resource: &Resource) -> bool {
        let texture = self.description.texture(&resource.name);
        texture.is_some_and(|own| own.role.as_deref() == Some("result"))
    }

    /// What the host takes from a frame. With no result, that is all that is written and that it can reach.
    fn outputs(&self) -> Vec<&Resource> {
        let has_result = self.description.resources().any(|own| self.is_result(own));
        let is_output = |resource: &&Resource| {
            let declared = self.manifest.textures.get(&resource.name);
            let texture = self.description.texture(&resource.name);
            match has_result {
                _ if resource.contents.is_from_host() => resource.is_written,
                true => self.is_result(resource) || declared.is_some_and(|own| own.exported),
                false => {
                    resource.is_written
                        && texture.is_none_or(|own| is_shown(self.manifest, &own.name))
                }
            }
        };
        self.description.resources().filter(is_output).collect()
    }

    fn frame(&self, frame: &GoldenFrame, blobs: &mut Blobs) -> Result<Value> {
        let is_present = |resource: &&Resource| !(frame.absent && resource.optional);
        let mut inputs = Map::new();
        for resource in self.inputs().filter(is_present) {
            let fields = Vec::from_iter(self.fields.of_resource(&resource.name));
            let (texture, bytes) =
                self.input(resource, &frame.oracle.start[resource.name.as_str()]);
            let elements = bytes.chunks((bytes.len() / fields.len().max(1)).max(1));
            for (field, element) in fields.into_iter().zip(elements) {
                let blob = blobs.insert_full(element.to_vec()).0;
                inputs.insert(field, json!({ "texture": texture, "blob": blob }));
            }
        }
        let outputs = self.outputs().into_iter().filter(is_present);
        let outputs = Vec::from_iter(outputs.map(|own| self.output(own, frame, blobs)));
        let fields = self.fields.frame.iter();
        let facts = fields.map(|field| Ok((field.name.clone(), field_value(field, frame)?)));
        Ok(json!({
            "renderSize": frame.render_size,
            "outputSize": frame.output_size,
            "frame": facts.collect::<Result<Map<_, _>>>()?,
            "inputs": inputs,
            "draws": self.draws(frame, blobs),
            "outputs": outputs,
        }))
    }

    /// How to create it, unless it is a buffer, and its bytes. Depth cannot be copied in, so it is given as floats to draw.
    fn input(&self, resource: &Resource, texels: &Texels) -> (Option<Value>, Vec<u8>) {
        let Some(texture) = self.description.texture(&resource.name) else {
            return (None, texels.bytes.clone());
        };
        let (format, shape) = (texture.format, texels.shape);
        let features = Feature::with_implied(&self.description.features);
        let allows = |usage| format.support(usage).is_in(&features);
        let stored = match format.is_depth() {
            true => Format::R32Float,
            false => format,
        };
        let described = json!({
            "format": format,
            "dimension": match shape.dimension {
                Dimension::D1 => "1d",
                Dimension::D3 => "3d",
                _ => "2d",
            },
            "size": [texels.size.x, texels.size.y, shape.layers],
            "mipLevelCount": shape.levels,
            "texelBytes": stored.bytes(),
            "isAttachment": allows(Usage::Draw) && shape.dimension != Dimension::D1,
            "isStorage": allows(Usage::Store),
        });
        (Some(described), texels.in_format(stored).into_owned().bytes)
    }

    fn draws(&self, frame: &GoldenFrame, blobs: &mut Blobs) -> Map<String, Value> {
        let passes = self.description.passes.iter().zip(&self.manifest.passes);
        let draws = passes.filter_map(|(pass, declared)| {
            let (field, given) = (
                self.fields.of_draw(&pass.name)?,
                &frame.oracle.calls[&pass.name],
            );
            let buffers = pass.vertex_buffers.iter();
            let buffers = buffers.map(|layout| blobs.insert_full(given.vertex_bytes(layout)).0);
            let counts = (declared.indirect.is_none()).then_some([given.vertices, given.instances]);
            Some((
                field,
                json!({ "blobs": Vec::from_iter(buffers), "counts": counts }),
            ))
        });
        draws.collect()
    }

    /// Each number takes one 32-bit word, whatever the format. Of an array of textures, a runner shows the first.
    fn output(&self, resource: &Resource, frame: &GoldenFrame, blobs: &mut Blobs) -> Value {
        let name = resource.name.as_str();
        let (texels, mut types) = (&frame.oracle.stored[name], frame.oracle.words[name].clone());
        let bytes = match resource.kind {
            ResourceKind::Buffer => texels.bytes.clone(),
            _ => {
                let number = Number::of(texels.format);
                (types.head, types.repeat) = (Vec::new(), vec![number; texels.format.channels()]);
                words_of_first_element(texels, number)
            }
        };
        let names = |numbers: &[Number]| Vec::from_iter(numbers.iter().copied().map(wgsl_name));
        json!({
            "name": name,
            "field": (!self.is_result(resource)).then(|| self.fields.of_resource(name).next()),
            "head": names(&types.head),
            "repeat": names(&types.repeat),
            "blob": blobs.insert_full(bytes).0,
        })
    }
}

fn words_of_first_element(texels: &Texels, number: Number) -> Vec<u8> {
    let wide = texels.in_format(match number {
        Number::Float => Format::Rgba32Float,
        Number::Sint => Format::Rgba32Sint,
        Number::Uint => Format::Rgba32Uint,
    });
    let first = &wide.bytes[..wide.bytes.len() / texels.shape.elements as usize];
    let texel_bytes = 4 * texels.format.channels();
    (first.chunks(wide.format.bytes()))
        .flat_map(|texel| &texel[..texel_bytes])
        .copied()
        .collect()
}

fn wgsl_name(number: Number) -> &'static str {
    match number {
        Number::Float => "f32",
        Number::Sint => "i32",
        Number::Uint => "u32",
    }
}

fn field_value(field: &FrameField, frame: &GoldenFrame) -> Result<Value> {
    let parts = match &field.key {
        FrameKey::With(_) => return Ok((!frame.absent).into()),
        FrameKey::Fact(name) if name == "reset" && frame.is_first => return Ok(false.into()),
        FrameKey::Fact(name) => frame.oracle.facts.get(name),
        FrameKey::Uniform { path, pass } => (frame.oracle.calls.iter())
            .filter(|(own, _)| pass.as_ref().is_none_or(|pass| pass == *own))
            .filter_map(|(_, call)| call.uniforms.get(path))
            .find(|parts| parts.len() == field.ty.count()),
    };
    let unknown = || Error::input(format_args!("the oracle has no value for `{}`", field.name));
    Ok(match (field.ty, &parts.ok_or_else(unknown)?[..]) {
        (FieldType::Bool, &[part]) => (part != 0.0).into(),
        (_, &[part]) => part.into(),
        (_, parts) => parts.into(),
    })
}
