//! The request and the reply. `src/types.ts` describes the same JSON.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use shaderport_translate::placement::Leaf;
use shaderport_translate::{
    Attribute, Diagnostics, Files, Format, Function, Location, Member, Options, Reflection,
    Resource, ResourceKind, Samplers, Source, Stage, Translation, entry_points, fullscreen_vertex,
    translate, translate_pass,
};

/// `uniforms` has an entry for each number, so it lists only so many bytes. WebGPU's default limits allow a stage 768 KiB.
const MAX_LISTED_BYTES: u32 = 1 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    /// Asks what the first source is, and translates nothing.
    describe: bool,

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

/// Why a request has no answer.
enum Refusal {
    Misuse(String),
    Errors(Diagnostics),
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Refusal::Misuse(message)
    }
}

pub fn answer(
    request: &[u8],
    bytes: fn(usize) -> Vec<u8>,
    include: fn(&Path) -> Option<Vec<u8>>,
) -> Value {
    match try_answer(request, bytes, Files::new(include)) {
        Ok(answer) => json!({ "answer": answer }),
        Err(Refusal::Misuse(message)) => json!({ "misuse": message }),
        Err(Refusal::Errors(errors)) => json!({ "errors": diagnostics(&errors) }),
    }
}

fn try_answer(request: &[u8], bytes: fn(usize) -> Vec<u8>, files: Files) -> Result<Value, Refusal> {
    let mut request: Request = serde_json::from_slice(request)
        .map_err(|error| format!("an option has the wrong type: {error}"))?;
    let (shaders, describe) = (std::mem::take(&mut request.sources), request.describe);
    let mut options = options(request)?;
    options.files = Some(files);
    let mut sources = Vec::new();
    for (index, shader) in shaders.into_iter().enumerate() {
        let mut source = Source::new(shader.path, bytes(index), Stage::Fragment);
        source.language = shader.language.map(|name| name.parse()).transpose()?;
        (source.entry, source.entry_point) = (shader.entry, shader.entry_point);
        if describe {
            return description(&source, &options);
        }
        source.stage = match shader.stage {
            Some(name) => name.parse()?,
            None => implied_stage(&source, &options)?,
        };
        sources.push(source);
    }
    let translations = translate_pass(&sources, &options).map_err(Refusal::Errors)?;
    Ok(list(&translations, translation))
}

fn description(source: &Source, options: &Options) -> Result<Value, Refusal> {
    let entry =
        |(name, stage): &(String, Stage)| json!({ "name": name, "stage": stage.to_string() });
    Ok(
        json!({ "language": source.detected_language().name(), "entries": list(&entries(source, options)?, entry) }),
    )
}

/// The HLSL entry points that `source` may mean: the one that it names, or else `main`, or else all.
fn entries(source: &Source, options: &Options) -> Result<Vec<(String, Stage)>, Refusal> {
    let mut as_library = options.clone();
    as_library.library = true;
    let mut found = match entry_points(source, options) {
        Err(_) if translate(source, &as_library).is_ok() => Vec::new(),
        found => found.map_err(Refusal::Errors)?,
    };
    let wanted = source.entry.as_deref().unwrap_or("main");
    if let Some(at) = found.iter().position(|(name, _)| name == wanted) {
        return Ok(vec![found.swap_remove(at)]);
    }
    if source.entry.is_some() {
        let (path, known) = (source.path.display(), names(&found));
        return Err(format!("{path}: `{wanted}` is no HLSL entry point; it has {known}").into());
    }
    Ok(found)
}

fn names(entries: &[(String, Stage)]) -> String {
    match entries {
        [] => "none".to_owned(),
        _ => Vec::from_iter(entries.iter().map(|(name, _)| name.as_str())).join(", "),
    }
}

/// By the file's name, the options, or what an HLSL entry point says of itself.
fn implied_stage(source: &Source, options: &Options) -> Result<Stage, Refusal> {
    let any = (options.shadertoy || options.library).then_some(Stage::Fragment);
    if let Some(stage) = Stage::from_path(&source.path).or(any) {
        return Ok(stage);
    }
    let cause = match &entries(source, options)?[..] {
        &[(_, stage)] => return Ok(stage),
        [] => "the name does not tell the shader's stage; give `stage`".to_owned(),
        several => format!("give `entry`, as one of {}", names(several)),
    };
    Err(format!("{}: {cause}", source.path.display()).into())
}

fn options(request: Request) -> Result<Options, String> {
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
    Ok(options)
}

fn list<T>(items: &[T], describe: fn(&T) -> Value) -> Value {
    items.iter().map(describe).collect()
}

fn translation(translation: &Translation) -> Value {
    let own = &translation.reflection;
    let is_drawn = own.stage == Stage::Fragment && own.entry_point.is_some();
    let mut warnings = diagnostics(&translation.warnings);
    json!({
        "fullscreenVertex": is_drawn.then(|| fullscreen_vertex(own)),
        "uniforms": uniforms(&own.resources, &mut warnings),
        "wgsl": translation.browser_wgsl(),
        "warnings": warnings,
        "reflection": reflection(&translation.reflection),
        "files": list(&translation.files, |path| path.to_string_lossy().into()),
        "sourceMap": list(&translation.source_map, |line| line.as_ref().map(location).into()),
    })
}

/// Each block that is left out adds to `warnings`.
fn uniforms(resources: &[Resource], warnings: &mut Vec<Value>) -> Vec<Value> {
    let (mut listed, mut room) = (Vec::new(), MAX_LISTED_BYTES);
    for resource in resources {
        let ResourceKind::Buffer {
            holds_uniforms: true,
            size,
            members,
            ..
        } = &resource.kind
        else {
            continue;
        };
        if let Some(left) = room.checked_sub(*size) {
            room = left;
            listed.extend(uniforms_of_block(resource, members));
        } else {
            let name = &resource.glsl_name;
            let message = format!(
                "`uniforms` lists at most {MAX_LISTED_BYTES} bytes, so it leaves out `{name}`, whose members are in `reflection`"
            );
            let text = format!("warning: {message}");
            warnings.push(json!({ "severity": "warning", "message": message, "location": null, "text": text }));
        }
    }
    listed
}

fn uniforms_of_block(resource: &Resource, members: &[Member]) -> Vec<Value> {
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

fn diagnostics(diagnostics: &Diagnostics) -> Vec<Value> {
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
