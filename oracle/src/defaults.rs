//! Fills in what a manifest leaves to its shaders: each texture's shape and format, and depth attachments.

use shaderport_manifest::{DEPTH_OUTPUT, Draw, Format, Manifest, Pass, Text, Texture, Write};
use shaderport_webgpu::Dimension;

use crate::backend::wgpu::reflect::reflect;
use crate::encode::file::picture_size;
use crate::encode::shape::SAMPLES;
use crate::plan::interface::{Number, TextureSlot};
use crate::plan::resources::Resources;
use crate::plan::wiring::Wired;
use crate::upstream::lex::{Token, is_word, tokens};
use crate::{Glsl, Wgsl};

/// A shader that does not compile is passed over: running it reports that.
pub(crate) fn complete(manifest: &mut Manifest, glsl: &Glsl, wgsl: &Wgsl) {
    manifest.files.clone_from(&glsl.data);
    let (written, resources) = (manifest.clone(), Resources::upstream(manifest));
    for (index, pass) in written.passes.iter().enumerate() {
        let Ok(reflection) = reflect(&written, pass, wgsl, None) else {
            continue;
        };
        let texts = pass
            .files()
            .filter_map(|file| glsl.files.get(file.as_str()));
        let code = texts.flat_map(|text| tokens(text)).filter(Token::is_code);
        let code: Vec<&str> = code.map(|token| token.text).collect();
        let slots = &reflection.interface.textures;
        let asked = asked_for_levels(&code);
        for slot in slots {
            let Some(wired) = Wired::find(pass, &resources, &slot.names) else {
                continue;
            };
            // A name that is no binding is a function's parameter, which any texture may be passed as.
            let is_binding =
                |name: &str| Wired::find(pass, &resources, &vec![name.to_owned()]).is_some();
            let has_levels = asked
                .iter()
                .any(|name| *name == wired.name.as_str() || !is_binding(name));
            adopt(
                manifest,
                &resources[wired.resource].name,
                slot,
                &wired,
                has_levels,
                &code,
            );
        }
        if reflection.interface.writes_depth || pass.draw == Some(Draw::Mesh) {
            add_depth(manifest, index);
        }
    }
    size_by_files(manifest);
}

fn adopt(
    manifest: &mut Manifest,
    resource: &Text,
    slot: &TextureSlot,
    wired: &Wired<'_>,
    has_levels: bool,
    code: &[&str],
) {
    let format = match slot.number {
        _ if slot.is_depth => Some(Format::Depth32Float),
        Number::Float => slot.format,
        Number::Sint => slot.format.or(Some(Format::Rgba32Sint)),
        Number::Uint => slot.format.or(Some(Format::Rgba32Uint)),
    };
    macro_rules! adopt {
        ($declared:ident) => {
            if slot.dimension != Dimension::D2 && $declared.dimension.is_none() {
                $declared.dimension = Some(slot.dimension);
            }
            $declared.samples = $declared
                .samples
                .or(slot.is_multisampled.then_some(SAMPLES));
            if let Some(element) = wired
                .element
                .filter(|_| !slot.is_image || $declared.levels.is_none())
            {
                let count = declared_length(code, wired.name).max(element + 1);
                $declared.count = $declared.count.max(Some(count));
            }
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

/// The greatest number in brackets after `array`: its length, where the GLSL spells that out.
fn declared_length(code: &[&str], array: &str) -> u32 {
    let number = |window: &[&str]| match window {
        [name, "[", number, "]"] if *name == array => number.parse().ok(),
        _ => None,
    };
    code.windows(4)
        .filter_map(number)
        .filter(|length| *length <= 256)
        .max()
        .unwrap_or(0)
}

/// The names in the first argument of each call that picks a level other than the first.
fn asked_for_levels<'a>(code: &[&'a str]) -> Vec<&'a str> {
    let is_zero = |argument: &[&str]| matches!(argument, [number] if number.trim_end_matches(['f', 'F', 'u', 'U']).parse() == Ok(0.0));
    let calls = code
        .windows(2)
        .enumerate()
        .filter(|(_, pair)| pair[1] == "(" && pair[0].starts_with("tex"));
    let asking = calls.filter_map(|(at, pair)| {
        let (function, arguments) = (pair[0], arguments(&code[at + 2..]));
        let asks = match &arguments[..] {
            _ if function == "textureQueryLevels" || function.contains("Grad") => true,
            [_, _, level, ..] if function.contains("Lod") || function.starts_with("texelFetch") => {
                !is_zero(level)
            }
            [_, _, bias] if function == "texture" => !is_zero(bias),
            _ => false,
        };
        // `sampler2D(image, sampler)` names its texture first.
        let texture = match arguments.first()? {
            [_, "(", texture, ..] | [texture, ..] => *texture,
            [] => return None,
        };
        (asks && is_word(texture)).then_some(texture)
    });
    asking.collect()
}

/// The arguments of a call, from the tokens after its opening bracket.
fn arguments<'c, 'a>(code: &'c [&'a str]) -> Vec<&'c [&'a str]> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, token) in code.iter().enumerate() {
        match *token {
            "," | ")" if depth == 0 => {
                found.push(&code[start..at]);
                start = at + 1;
                if *token == ")" {
                    break;
                }
            }
            "(" => depth += 1,
            ")" => depth -= 1,
            _ => {}
        }
    }
    found
}

/// Gives a pass that has no depth attachment one of its own, named `<pass>-depth`.
pub(crate) fn add_depth(manifest: &mut Manifest, pass: usize) {
    let Pass { name, write, .. } = &mut manifest.passes[pass];
    let name = Text::from(format!("{name}-depth").as_str());
    if write.contains_key(DEPTH_OUTPUT) || manifest.textures.contains_key(&name) {
        return;
    }
    let mut depth = Texture::default();
    depth.format = Some(Format::Depth32Float);
    if let Some((first, target)) = write
        .values()
        .find_map(|write| Some((write, manifest.textures.get(&write.resource)?)))
    {
        let level = first.level.as_deref().unwrap_or("0");
        let is_cube = matches!(
            target.dimension,
            Some(Dimension::Cube | Dimension::CubeArray)
        );
        let size = format!("size({}, {level})", first.resource);
        depth.size = if first.level.is_some() || is_cube {
            Some(size.as_str().into())
        } else {
            target.size.clone()
        };
        depth.samples = target.samples;
    }
    write.insert(DEPTH_OUTPUT.into(), Write::to(name.clone()));
    manifest.textures.insert(name, depth);
}

/// A picture or a buffer's file tells its own size.
fn size_by_files(manifest: &mut Manifest) {
    let files = &manifest.files;
    let bytes = |file: &Option<Text>| files.get_key_value(file.as_deref()?);
    for input in manifest
        .inputs
        .values_mut()
        .filter(|input| input.size.is_none())
    {
        let planes = input.shape().layers * input.shape().samples * input.shape().count;
        if let Some(size) = bytes(&input.file).and_then(|(name, bytes)| picture_size(name, bytes)) {
            input.size = Some(
                format!("vec2({}, {})", size.x, size.y / planes)
                    .as_str()
                    .into(),
            );
        }
    }
    for buffer in manifest
        .buffers
        .values_mut()
        .filter(|buffer| buffer.bytes.is_none())
    {
        buffer.bytes =
            bytes(&buffer.file).map(|(_, bytes)| bytes.len().to_string().as_str().into());
    }
}
