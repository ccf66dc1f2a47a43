//! The passes that a hand port splits from one of upstream's.
//!
//! Both sides must have the same passes, so upstream gets one that does nothing in the place of each.

use shaderport_manifest::{
    Filter, Format, HandWrittenPass, Manifest, Pass, Read, Text, Texture, Write,
};
use shaderport_plan::interface::Number;
use shaderport_plan::paste::Place;

use super::Glsl;

const FILTERS_WIDE_FLOATS: &str = "float32-filterable";

/// Upstream keeps what a part hands on in 32 bits, so rounding it to 16 would be blamed on the port.
fn widened(format: Format) -> Format {
    let wide = format.to_string().replace("16float", "32float");
    Format::from_name(&wide).unwrap_or(format)
}

/// `manifest` with each part before the pass that it is split from. A part may read all that this does, and what earlier parts write.
pub(super) fn with_parts(manifest: &Manifest) -> Manifest {
    let mut all = manifest.clone();
    all.passes.clear();
    for mut whole in manifest.passes.iter().cloned() {
        let mut targets = whole.write.values();
        let target = targets.find_map(|write| manifest.textures.get(&write.resource));
        let size = target.and_then(|own| own.size.clone());
        let is_lacking = |name: &Text| manifest.passes.iter().all(|own| own.name != *name);
        for (name, table) in (manifest.parts_of(&whole).into_iter()).filter(|own| is_lacking(own.0))
        {
            let table_of_all = &mut all.hand_written.passes[name];
            all.passes.push(part(&whole, name, table_of_all));
            for (texture, &format) in &table.writes {
                let mut own = Texture::default();
                (own.size, own.format) = (size.clone(), Some(widened(format)));
                let mut read = Read::of(texture.clone());
                let mut others = whole.read.values();
                let is_filtered = others.any(|it| {
                    manifest.combined_sampler(&it.resource, Some(it)).filter == Some(Filter::Linear)
                });
                read.filter = (is_filtered && !format.is_integer()).then_some(Filter::Linear);
                if read.filter.is_some() && own.format != Some(format) {
                    all.target.features.insert(FILTERS_WIDE_FLOATS.into());
                }
                all.textures.insert(texture.clone(), own);
                whole.read.insert(texture.clone(), read);
            }
        }
        all.passes.push(whole);
    }
    all
}

/// Its outputs get names that GLSL is sure to take, and `table` pairs those with the port's.
fn part(whole: &Pass, name: &Text, table: &mut HandWrittenPass) -> Pass {
    let mut part = whole.clone();
    for file in part.fragment.iter_mut().chain(&mut part.compute) {
        *file = format!("({name})").as_str().into();
    }
    (part.name, part.entry, part.spirv, part.dispatch) = (name.clone(), None, None, None);
    part.write.clear();
    for (order, texture) in (0..).zip(table.writes.keys()) {
        let key = Text::from(format!("shaderport_out{order}").as_str());
        let own = table.names.shift_remove(texture).unwrap_or(texture.clone());
        let location = table.locations.shift_remove(texture).unwrap_or(order);
        table.names.insert(key.clone(), own);
        table.locations.insert(key.clone(), location);
        part.write.insert(key, Write::to(texture.clone()));
    }
    part
}

impl Glsl {
    /// Gives each part in `manifest` a shader that leaves zeros in its targets.
    pub(super) fn add_parts(&mut self, manifest: &Manifest) {
        for pass in (manifest.passes.iter()).filter(|own| manifest.whole_of(own).is_some()) {
            let output = |(location, (name, write)): (usize, (&Text, &Write))| {
                let prefix = match Number::of(manifest.textures[&write.resource].format()) {
                    Number::Float => "",
                    Number::Sint => "i",
                    Number::Uint => "u",
                };
                (
                    format!("layout(location = {location}) out {prefix}vec4 {name};"),
                    format!("{name} = {prefix}vec4(0);"),
                )
            };
            let code = match pass.compute {
                Some(_) => "layout(local_size_x = 8, local_size_y = 8) in; void main() {}".into(),
                None => {
                    let (outputs, stores): (String, String) =
                        pass.write.iter().enumerate().map(output).unzip();
                    format!("{outputs} void main() {{ {stores} }}")
                }
            };
            let text = format!("#version 450\n{code}\n");
            for file in pass.files() {
                self.origins
                    .insert(file.to_string(), Place::of_lines(file, &text));
                self.files.insert(file.to_string(), text.clone());
            }
        }
    }
}
