//! Fills in what a manifest leaves to its shaders and files: each texture's shape and format, and depth attachments.

use indexmap::IndexMap;
use shaderport_manifest::{
    DEPTH_OUTPUT, Dimension, Draw, Format, Manifest, Pass, SAMPLES, Text, Texture, Write,
};

use crate::files::data::DataFiles;
use crate::files::scan::{asked_for_levels, declared_length};
use crate::interface::{Interface, Number, TextureSlot};
use crate::resources::{Resources, SideKind};
use crate::wiring::{BoundAs, Wirer};

/// `manifest` with its defaults written out. `interfaces` has the port's for each pass that compiles.
/// `upstream` and `data` hold the files that it names. One that is missing decides nothing.
///
/// Which inputs have mip levels is read from upstream. A port that lost a level's argument would
/// otherwise be given one level, and pass.
pub fn complete(
    manifest: &Manifest,
    interfaces: &[Option<&Interface>],
    upstream: &IndexMap<String, String>,
    data: &DataFiles,
) -> Manifest {
    let (mut complete, resources) = (
        manifest.clone(),
        &Resources::new(manifest, SideKind::Upstream),
    );
    for (index, (pass, interface)) in manifest.passes.iter().zip(interfaces).enumerate() {
        let Some(interface) = interface else { continue };
        let wirer = Wirer::new(manifest, pass, resources);
        let texts = pass.files().filter_map(|file| upstream.get(file.as_str()));
        let code = Vec::from_iter(texts.flat_map(|text| shaderport_manifest::lex::code(text)));
        let asked = asked_for_levels(&code);
        // A name that is no binding is a function's parameter, which any texture may be passed as.
        let is_parameter =
            |name: &&str| wirer.find(&[name.to_string()], BoundAs::Sampled).is_none();
        let asks_of_any = asked.iter().any(is_parameter);
        for slot in &interface.textures {
            let Some(link) = wirer.find(&slot.names, BoundAs::Sampled) else {
                continue;
            };
            let length = (link.part.element)
                .map(|element| declared_length(&code, &link.key).max(element + 1));
            let has_levels = asks_of_any || asked.contains(&link.key.as_str());
            adopt(
                &mut complete,
                &resources[link.resource].name,
                slot,
                length,
                has_levels,
            );
        }
        if interface.writes_depth || pass.draw == Some(Draw::Mesh) {
            add_depth(&mut complete, index, interface);
        }
    }
    size_by_files(&mut complete, data);
    (manifest.interchanged()).for_each(|pair| share_defaults(&mut complete, pair));
    complete
}

/// As [`complete`] before there is a port, when every binding is taken for a plain texture.
/// That gives each input the levels that it may have, and with them its filter between levels.
pub fn complete_levels(manifest: &Manifest, upstream: &IndexMap<String, String>) -> Manifest {
    let interface = |pass: &Pass| {
        let names = pass.read.keys().chain(manifest.inputs.keys());
        let slots = names.map(|name| TextureSlot::new(vec![name.to_string()], Number::Float));
        Interface {
            textures: slots.collect(),
            ..Interface::default()
        }
    };
    let interfaces: Vec<_> = manifest.passes.iter().map(interface).collect();
    let interfaces: Vec<_> = interfaces.iter().map(Some).collect();
    complete(manifest, &interfaces, upstream, &DataFiles::new())
}

/// `length` is that of the array of bindings that `slot` is part of.
fn adopt(
    manifest: &mut Manifest,
    resource: &Text,
    slot: &TextureSlot,
    length: Option<u32>,
    has_levels: bool,
) {
    let format = match slot.number {
        _ if slot.is_depth => Some(Format::Depth32Float),
        Number::Float => slot.format,
        Number::Sint => slot.format.or(Some(Format::Rgba32Sint)),
        Number::Uint => slot.format.or(Some(Format::Rgba32Uint)),
    };
    // An input and a texture have these keys in common, and no type.
    macro_rules! adopt {
        ($own:ident) => {
            $own.dimension =
                ($own.dimension).or(Some(slot.dimension).filter(|it| *it != Dimension::D2));
            $own.samples = $own.samples.or(slot.is_multisampled.then_some(SAMPLES));
            // An array of images that is wired to a mip chain has its levels.
            let is_chain = slot.is_image && $own.levels.is_some();
            $own.count = $own.count.max(length.filter(|_| !is_chain));
        };
    }
    if let Some(input) = manifest.inputs.get_mut(resource) {
        adopt!(input);
        let is_pattern = input.role.is_none() && input.file.is_none() && input.value.is_none();
        let can_have_levels =
            !slot.is_image && !slot.is_multisampled && slot.dimension != Dimension::D1;
        if has_levels && is_pattern && can_have_levels {
            input.levels.get_or_insert("all".into());
        }
        input.format = input.format.or(format.filter(|_| input.role.is_none()));
    } else if let Some(texture) = manifest.textures.get_mut(resource) {
        adopt!(texture);
        texture.format = texture.format.or(format.filter(|_| slot.is_image));
    }
}

/// Of two textures that take each other's place, each gets what the shaders tell of the other.
fn share_defaults(manifest: &mut Manifest, [first, second]: [&Text; 2]) {
    let Some(mut own) = manifest.textures.get(first).cloned() else {
        return;
    };
    if let Some(input) = manifest.inputs.get_mut(second) {
        own.format = input.format.or(own.format).or(Some(input.format()));
        own.dimension = input.dimension.or(own.dimension);
        (input.format, input.dimension) = (own.format, own.dimension);
        (own.size, own.levels) = (input.size.clone(), input.levels.clone());
    } else if let Some(other) = manifest.textures.get_mut(second) {
        own.format = own.format.or(other.format);
        own.dimension = own.dimension.or(other.dimension);
        other.format = other.format.or(own.format);
        other.dimension = other.dimension.or(own.dimension);
    }
    manifest.textures[first] = own;
}

/// Gives a pass that has no depth attachment one of its own, named `<pass>-depth`.
fn add_depth(manifest: &mut Manifest, pass: usize, interface: &Interface) {
    let Pass { name, write, .. } = &mut manifest.passes[pass];
    let name = Text::from(format!("{name}-depth").as_str());
    if write.contains_key(DEPTH_OUTPUT) || manifest.textures.contains_key(&name) {
        return;
    }
    let mut depth = Texture::default();
    depth.format = Some(Format::Depth32Float);
    let outputs = interface.outputs.iter().flat_map(|output| &output.names);
    let mut targets = outputs
        .filter_map(|name| write.get(name.as_str()))
        .chain(write.values());
    if let Some((first, target)) =
        targets.find_map(|write| Some((write, manifest.textures.get(&write.resource)?)))
    {
        let level = first.level.as_deref().unwrap_or("0");
        let is_flat = matches!(target.shape().dimension, Dimension::D2 | Dimension::D2Array);
        depth.size = match is_flat && first.level.is_none() && target.from.is_none() {
            true => target.size.clone(),
            false => Some(format!("size({}, {level})", first.resource).as_str().into()),
        };
        depth.samples = target.samples;
    }
    write.insert(DEPTH_OUTPUT.into(), Write::to(name.clone()));
    manifest.textures.insert(name, depth);
}

/// A picture or a buffer's file tells its own size.
fn size_by_files(manifest: &mut Manifest, data: &DataFiles) {
    let is_picture = |file: &&str| {
        [".png", ".exr"]
            .iter()
            .any(|end| file.to_lowercase().ends_with(end))
    };
    for input in manifest
        .inputs
        .values_mut()
        .filter(|input| input.size.is_none())
    {
        let bytes = input
            .file
            .as_deref()
            .filter(is_picture)
            .and_then(|file| data.get(file));
        if let Some(size) = bytes.and_then(|bytes| imagesize::blob_size(bytes).ok()) {
            let shape = input.shape();
            let height = size.height / (shape.layers * shape.samples * shape.count) as usize;
            input.size = Some(format!("vec2({}, {height})", size.width).as_str().into());
        }
    }
    for buffer in manifest
        .buffers
        .values_mut()
        .filter(|buffer| buffer.bytes.is_none())
    {
        let bytes = buffer.file.as_deref().and_then(|file| data.get(file));
        buffer.bytes = bytes.map(|bytes| bytes.len().to_string().as_str().into());
    }
}
