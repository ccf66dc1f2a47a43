//! The request and the reply. `src/types.ts` describes the same JSON.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use shaderport_translate::placement::Leaf;
use shaderport_translate::{
    Attribute, Diagnostics, Files, Format, Function, Location, Member, Options, Reflection,
    Resource, ResourceKind, Samplers, Source, Stage, Translation, fullscreen_vertex,
    translate_pass,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    sources: Vec<Shader>,
    defines: Vec<(String, String)>,
    include_dirs: Vec<PathBuf>,
    features: Vec<String>,
    allow: Vec<String>,
    limits: Vec<(String, u32)>,
    image_formats: Vec<(String, String)>,
    samplers: Vec<(String, String)>,
    shadertoy: bool,
    library: bool,
    group: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shader {
    path: PathBuf,
    stage: Option<String>,
    language: Option<String>,
    entry: Option<String>,
    entry_point: Option<String>,
}

pub fn answer(
    request: &[u8],
    bytes: fn(usize) -> Vec<u8>,
    include: fn(&Path) -> Option<Vec<u8>>,
) -> Value {
    let (sources, mut options) = match read(request, bytes) {
        Ok(read) => read,
        Err(message) => return json!({ "misuse": message }),
    };
    options.files = Some(Files::new(include));
    match translate_pass(&sources, &options) {
        Ok(translations) => json!({ "translations": list(&translations, translation) }),
        Err(errors) => json!({ "errors": diagnostics(&errors) }),
    }
}

fn read(request: &[u8], bytes: fn(usize) -> Vec<u8>) -> Result<(Vec<Source>, Options), String> {
    let request: Request = serde_json::from_slice(request)
        .map_err(|error| format!("an option has the wrong type: {error}"))?;
    let mut options = Options::default();
    options.defines = request.defines;
    options.include_dirs = request.include_dirs;
    options.features = request
        .features
        .iter()
        .map(|name| name.parse())
        .collect::<Result<_, _>>()?;
    options.allow = (request.allow.iter().map(|name| name.parse())).collect::<Result<_, _>>()?;
    for (name, value) in request.limits {
        options.limits.push((name.parse()?, value));
    }
    for (image, name) in request.image_formats {
        let unknown = format!("`{name}`, given for `{image}`, is not a storage format");
        options
            .image_formats
            .push((image, Format::from_name(&name).ok_or(unknown)?));
    }
    let state = |(name, words): (String, String)| Ok((name, words.parse()?));
    let states: Result<_, String> = request.samplers.into_iter().map(state).collect();
    options.samplers = Some(Samplers::named(states?));
    options.shadertoy = request.shadertoy;
    options.library = request.library;
    options.group = request.group;
    options.has_partner = true;
    let source = |(index, shader): (usize, Shader)| {
        let implied = Stage::from_path(&shader.path)
            .or((options.shadertoy || options.library).then_some(Stage::Fragment));
        let stage = shader
            .stage
            .map(|name| name.parse())
            .transpose()?
            .or(implied);
        let stage = stage.ok_or_else(|| {
            format!(
                "{}: the name does not tell the shader's stage; give `stage`",
                shader.path.display()
            )
        })?;
        let mut source = Source::new(shader.path, bytes(index), stage);
        source.language = shader.language.map(|name| name.parse()).transpose()?;
        (source.entry, source.entry_point) = (shader.entry, shader.entry_point);
        Ok(source)
    };
    let sources = request
        .sources
        .into_iter()
        .enumerate()
        .map(source)
        .collect::<Result<_, String>>()?;
    Ok((sources, options))
}

fn list<T>(items: &[T], describe: fn(&T) -> Value) -> Value {
    items.iter().map(describe).collect()
}

fn translation(translation: &Translation) -> Value {
    let own = &translation.reflection;
    let is_drawn = own.stage == Stage::Fragment && own.entry_point.is_some();
    json!({
        "fullscreenVertex": is_drawn.then(|| fullscreen_vertex(own)),
        "uniforms": Vec::from_iter(own.resources.iter().flat_map(uniforms)),
        "wgsl": translation.browser_wgsl(),
        "warnings": diagnostics(&translation.warnings),
        "reflection": reflection(&translation.reflection),
        "files": list(&translation.files, |path| path.to_string_lossy().into()),
        "sourceMap": list(&translation.source_map, |line| line.as_ref().map(location).into()),
    })
}

fn uniforms(resource: &Resource) -> Vec<Value> {
    let ResourceKind::Buffer { members, .. } = &resource.kind else {
        return Vec::new();
    };
    let leaves = |own: &Member| Some(own.placement.as_ref()?.leaves(&own.glsl_name, own.offset));
    let describe = |leaf: Leaf| {
        let number = format!("{:?}", leaf.number).to_lowercase();
        json!({ "path": leaf.path, "group": resource.group, "binding": resource.binding, "number": number, "offsets": leaf.offsets })
    };
    Vec::from_iter(members.iter().filter_map(leaves).flatten().map(describe))
}

fn location(location: &Location) -> Value {
    json!({ "path": location.path.to_string_lossy(), "line": location.line, "column": location.column })
}

fn diagnostics(diagnostics: &Diagnostics) -> Value {
    let described = diagnostics.iter().map(|one| {
        json!({
            "severity": if one.is_error() { "error" } else { "warning" },
            "message": one.message(),
            "location": one.location().map(location),
            "text": one.to_string(),
        })
    });
    described.collect()
}

fn reflection(reflection: &Reflection) -> Value {
    json!({
        "stage": reflection.stage.to_string(),
        "entryPoint": reflection.entry_point,
        "resources": list(&reflection.resources, resource),
        "inputs": list(&reflection.inputs, attribute),
        "outputs": list(&reflection.outputs, attribute),
        "workgroupSize": reflection.workgroup_size,
        "overrides": list(&reflection.overrides, |(name, id)| json!({ "name": name, "id": id })),
        "features": list(&reflection.features, |feature| feature.to_string().into()),
        "functions": list(&reflection.functions, function),
        "setup": reflection.setup,
    })
}

fn attribute(attribute: &Attribute) -> Value {
    json!({ "glslName": attribute.glsl_name, "name": attribute.name, "location": attribute.location, "type": attribute.ty })
}

fn resource(resource: &Resource) -> Value {
    let mut described = match &resource.kind {
        ResourceKind::Buffer {
            storage,
            written,
            size,
            members,
            ..
        } => json!({
            "kind": "buffer",
            "storage": storage,
            "written": written,
            "size": size,
            "members": list(members, |member| json!({
                "glslName": member.glsl_name, "name": member.name, "type": member.ty, "offset": member.offset, "size": member.size,
            })),
        }),
        ResourceKind::Texture { filterable, .. } => {
            json!({ "kind": "texture", "filterable": filterable })
        }
        ResourceKind::Image {
            format,
            read,
            written,
            ..
        } => json!({ "kind": "image", "format": format.name(), "read": read, "written": written }),
        ResourceKind::Sampler {
            comparison,
            filtering,
            ..
        } => json!({ "kind": "sampler", "comparison": comparison, "filtering": filtering }),
        _ => json!({}),
    };
    described["glslName"] = json!(resource.glsl_name);
    described["name"] = json!(resource.name);
    described["group"] = json!(resource.group);
    described["binding"] = json!(resource.binding);
    described["type"] = json!(resource.ty);
    described
}

fn function(function: &Function) -> Value {
    json!({
        "glslName": function.glsl_name,
        "name": function.name,
        "parameters": list(&function.parameters, |parameter| json!({
            "name": parameter.name, "type": parameter.ty.wgsl, "pointer": parameter.is_written,
        })),
        "result": function.result.as_ref().map(|result| &result.wgsl),
    })
}
