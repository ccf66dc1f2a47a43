//! An effect as Shadertoy exports it: JSON with a tab of code for each pass.
//!
//! The host sees only pictures whose top row comes first. Buffers keep the site's order of rows, so that every read
//! of them is as it is there. The image is turned upright as it is drawn, and a picture as it comes in.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde::Deserialize;
use serde_json::Value;
use shaderport_manifest::lock::plain_text;
use shaderport_translate::shadertoy::{ENTRY, UPRIGHT};

use crate::error::{Error, Result};
use crate::import::upstream::UpstreamFiles;

/// Each standard input, and its declaration.
const UNIFORMS: [(&str, &str); 10] = [
    ("iResolution", "vec3 iResolution"),
    ("iTime", "float iTime"),
    ("iTimeDelta", "float iTimeDelta"),
    ("iFrameRate", "float iFrameRate"),
    ("iFrame", "int iFrame"),
    ("iChannelTime", "float iChannelTime[4]"),
    ("iChannelResolution", "vec3 iChannelResolution[4]"),
    ("iMouse", "vec4 iMouse"),
    ("iDate", "vec4 iDate"),
    ("iSampleRate", "float iSampleRate"),
];
const COMMON: &str = "common.glsl";
/// The output that [`ENTRY`] and [`UPLOAD`] declare.
pub const OUTPUT: &str = "shadertoyColor";
/// The file of the shader that does to a picture what the site does as it uploads one.
pub const UPLOAD_FILE: &str = "upload.frag";
const UPLOAD: &str = "\
#version 300 es
precision highp float;
uniform highp sampler2D picture;
out vec4 shadertoyColor;

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
#if VFLIP
    texel.y = textureSize(picture, 0).y - 1 - texel.y;
#endif
    vec4 color = texelFetch(picture, texel, 0);
#if SRGB
    vec3 curved = pow((color.rgb + 0.055) / 1.055, vec3(2.4));
    color.rgb = mix(curved, color.rgb / 12.92, lessThanEqual(color.rgb, vec3(0.04045)));
#endif
    shadertoyColor = color;
}
";

pub struct ShadertoyEffect {
    /// The buffers in their order, then the image.
    pub passes: Vec<Tab>,
    common: Option<String>,
    /// The names of the tabs that draw nothing.
    pub left_out: Vec<String>,
}

#[derive(Deserialize)]
pub struct Tab {
    #[serde(default)]
    pub name: String,
    #[serde(rename = "type")]
    kind: String,
    code: String,
    #[serde(default)]
    pub inputs: Vec<Channel>,
    #[serde(default)]
    outputs: Vec<TabOutput>,
}

/// The site's export and its API name some of these differently.
#[derive(Deserialize)]
pub struct Channel {
    id: Value,
    pub channel: usize,
    #[serde(rename = "type", alias = "ctype")]
    pub kind: Medium,
    #[serde(default, alias = "src")]
    filepath: String,
    #[serde(default)]
    pub sampler: ChannelSampler,
}

/// What a channel shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Medium {
    Buffer,
    Texture,
    Video,
    Webcam,
    Cubemap,
    Volume,
    Keyboard,
    Music,
    MusicStream,
    Mic,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ChannelSampler {
    pub filter: String,
    pub wrap: String,
    vflip: Value,
    srgb: Value,
}

#[derive(Deserialize)]
struct TabOutput {
    id: Value,
}

pub fn is_export(file: &str) -> bool {
    file.to_lowercase().ends_with(".json")
}

/// Exports write ids and flags both with and without quotes.
fn unquoted(value: &Value) -> String {
    (value.as_str()).map_or_else(|| value.to_string(), str::to_owned)
}

impl ShadertoyEffect {
    /// `file` is its name in errors.
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self> {
        let mut effect = Self {
            passes: Vec::new(),
            common: None,
            left_out: Vec::new(),
        };
        let tabs = tabs(bytes).map_err(|cause| {
            Error::input(format_args!("{file} is no Shadertoy export: {cause}"))
        })?;
        let refuse = |cause: &dyn Display| Error::input(format_args!("{file}: {cause}"));
        for tab in tabs {
            match tab.kind.as_str() {
                "common" => effect.common = Some(tab.code),
                "buffer" | "image" => effect.passes.push(tab),
                "cubemap" => {
                    return Err(refuse(
                        &"the tab Cube A draws a cube map, which shaderport cannot import",
                    ));
                }
                _ if tab.name.is_empty() => effect.left_out.push(tab.kind),
                _ => effect.left_out.push(tab.name),
            }
        }
        effect
            .passes
            .sort_by_key(|tab| (tab.is_image(), tab.name.clone()));
        for (position, tab) in ('a'..='z').cycle().zip(&mut effect.passes) {
            // A buffer keeps its letter, which is the last of its name.
            let letter = tab.name.chars().last().filter(char::is_ascii_uppercase);
            tab.name = match tab.is_image() {
                true => "image".into(),
                false => format!("buffer-{}", letter.unwrap_or(position).to_ascii_lowercase()),
            };
        }
        let mut names = BTreeSet::new();
        for tab in &effect.passes {
            if !names.insert(&tab.name) {
                return Err(refuse(&format_args!("two tabs are `{}`", tab.name)));
            }
            for input in &tab.inputs {
                if let Some(fault) = effect.fault_of(input) {
                    return Err(refuse(&format_args!(
                        "iChannel{} of `{}` {fault}",
                        input.channel, tab.name
                    )));
                }
            }
        }
        Ok(effect)
    }

    /// Why a channel cannot be wired as it is on the site.
    fn fault_of(&self, input: &Channel) -> Option<&'static str> {
        match input.kind {
            _ if input.channel > 3 => Some("does not exist: channels run from 0 to 3"),
            Medium::Buffer if self.writer(input).is_none() => {
                Some("reads a buffer that no tab of the export draws")
            }
            Medium::Cubemap if input.filepath.contains("/previz/cubemap") => {
                Some("reads Cube A, which shaderport cannot import")
            }
            Medium::Volume if unquoted(&input.sampler.srgb) == "true" => {
                Some("is a volume in sRGB, which shaderport cannot decode")
            }
            _ => None,
        }
    }

    /// The index of the pass that draws what a channel shows.
    pub fn writer(&self, input: &Channel) -> Option<usize> {
        let has_id = |tab: &Tab| {
            !tab.is_image() && (tab.outputs.iter()).any(|output| unquoted(&output.id) == input.id())
        };
        // Some exports list no outputs. The channel's thumbnail then tells: `buffer00.png` is Buffer A's.
        let has_thumbnail = |tab: &Tab| {
            let mut buffers = ('a'..='d').enumerate();
            buffers.any(|(number, letter)| {
                tab.name == format!("buffer-{letter}")
                    && input.filepath.ends_with(&format!("/buffer0{number}.png"))
            })
        };
        let by_id = self.passes.iter().position(has_id);
        (by_id.or_else(|| self.passes.iter().position(has_thumbnail)))
            .filter(|_| input.kind == Medium::Buffer)
    }

    /// Whether the pass's code or the common code has `name`, or could paste it together with `##`.
    pub fn may_use(&self, tab: &Tab, name: &str) -> bool {
        let code = || self.common.iter().chain([&tab.code]);
        let pastes = code().any(|code| code.contains("##"));
        let mut words =
            code().flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let is_needed_upright = tab.is_image() && name == "iResolution";
        is_needed_upright
            || words
                .any(|word| word == name || (pastes && !word.is_empty() && name.starts_with(word)))
    }

    /// Each tab as it was written, and for each pass the shader that Shadertoy puts around it.
    pub fn files(&self) -> UpstreamFiles {
        let mut files = Vec::from_iter(self.common.clone().map(|code| (COMMON.to_owned(), code)));
        for tab in &self.passes {
            files.push((format!("{}.glsl", tab.name), tab.code.clone()));
            files.push((format!("{}.frag", tab.name), self.shader(tab)));
            if tab
                .inputs
                .iter()
                .any(|input| input.is_flipped() || input.is_srgb())
            {
                files.push((UPLOAD_FILE.into(), UPLOAD.into()));
            }
        }
        (files
            .into_iter()
            .map(|(name, text)| (name, text.into_bytes())))
        .collect()
    }

    fn shader(&self, tab: &Tab) -> String {
        let mut text =
            "#version 300 es\nprecision highp float;\n#define HW_PERFORMANCE 1\n".to_owned();
        for (_, declared) in UNIFORMS.iter().filter(|(name, _)| self.may_use(tab, name)) {
            text += &format!("uniform {declared};\n");
        }
        for index in (0..4).filter(|index| self.may_use(tab, &format!("iChannel{index}"))) {
            let shape = match tab.channel(index).map(|input| input.kind) {
                Some(Medium::Cubemap) => "Cube",
                Some(Medium::Volume) => "3D",
                _ => "2D",
            };
            text += &format!("uniform highp sampler{shape} iChannel{index};\n");
        }
        text += "\n";
        text += if tab.is_image() {
            UPRIGHT
        } else {
            "#define SHADERTOY_BUFFER\n"
        };
        text.extend(
            self.common
                .iter()
                .map(|_| format!("#include \"{COMMON}\"\n")),
        );
        text + &format!("#include \"{}.glsl\"\n{ENTRY}", tab.name)
    }
}

/// The tabs of the one effect in an export, in any of the forms that the site gives.
fn tabs(bytes: &[u8]) -> std::result::Result<Vec<Tab>, Box<dyn std::error::Error>> {
    let json: Value = serde_json::from_str(&plain_text(bytes))?;
    let effect = match json
        .as_array()
        .or(json["shaders"].as_array())
        .map(Vec::as_slice)
    {
        None => json.get("Shader").unwrap_or(&json),
        Some([only]) => only,
        Some(all) => {
            return Err(format!("it holds {} effects, and a port is one", all.len()).into());
        }
    };
    let tabs = Vec::<Tab>::deserialize(effect.get("renderpass").ok_or("it has no `renderpass`")?)?;
    match tabs.iter().filter(|tab| tab.is_image()).count() {
        1 => Ok(tabs),
        _ => Err("it needs one tab of the type `image`".into()),
    }
}

impl Tab {
    pub fn is_image(&self) -> bool {
        self.kind == "image"
    }

    pub fn channel(&self, index: usize) -> Option<&Channel> {
        self.inputs.iter().find(|input| input.channel == index)
    }
}

impl Channel {
    pub fn id(&self) -> String {
        unquoted(&self.id)
    }

    /// Whether the picture's bottom row is at V = 0.
    pub fn is_flipped(&self) -> bool {
        self.is_picture() && unquoted(&self.sampler.vflip) == "true"
    }

    pub fn is_srgb(&self) -> bool {
        self.is_picture() && unquoted(&self.sampler.srgb) == "true"
    }

    /// Every channel is exported with `vflip` and `srgb`, but they act only as a picture is uploaded.
    fn is_picture(&self) -> bool {
        matches!(
            self.kind,
            Medium::Texture | Medium::Video | Medium::Webcam | Medium::Cubemap
        )
    }
}
