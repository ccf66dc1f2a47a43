//! An effect as Shadertoy exports it: JSON with a tab of code for each pass.

use serde::Deserialize;
use shaderport_manifest::lock::plain_text;

use crate::error::{Error, Result};
use crate::import::upstream::Files;

/// Each standard input with its declaration, and what a host puts in it. With nothing, that is the host's choice.
pub const UNIFORMS: [(&str, &str, Option<&str>); 10] = [
    (
        "iResolution",
        "vec3 iResolution",
        Some("vec3(render_size, 1.0)"),
    ),
    ("iTime", "float iTime", Some("time")),
    ("iTimeDelta", "float iTimeDelta", Some("1.0 / 60.0")),
    ("iFrameRate", "float iFrameRate", Some("60.0")),
    ("iFrame", "int iFrame", Some("frame")),
    ("iChannelTime", "float iChannelTime[4]", Some("time")),
    ("iChannelResolution", "vec3 iChannelResolution[4]", None),
    ("iMouse", "vec4 iMouse", None),
    ("iDate", "vec4 iDate", None),
    ("iSampleRate", "float iSampleRate", Some("44100.0")),
];
const COMMON: &str = "common.glsl";

pub struct Effect {
    /// The buffers in their order, then the image.
    pub passes: Vec<Tab>,
    common: Option<String>,
    /// The names of the tabs that draw no flat picture.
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
    pub outputs: Vec<Output>,
}

#[derive(Deserialize)]
pub struct Channel {
    pub id: serde_json::Value,
    pub channel: usize,
    /// The site's export and its API name this differently.
    #[serde(rename = "type", alias = "ctype")]
    pub kind: String,
    #[serde(default)]
    pub sampler: Sampler,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Sampler {
    pub filter: String,
    pub wrap: String,
}

#[derive(Deserialize)]
pub struct Output {
    pub id: serde_json::Value,
}

pub fn is_export(file: &str) -> bool {
    file.to_lowercase().ends_with(".json")
}

impl Effect {
    /// `file` is its name in errors.
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self> {
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::input(format_args!("{file} is no Shadertoy export: {cause}"))
        };
        let json: serde_json::Value =
            serde_json::from_str(&plain_text(bytes)).map_err(|cause| refuse(&cause))?;
        let one = match json
            .as_array()
            .or(json["shaders"].as_array())
            .map(Vec::as_slice)
        {
            None => json.get("Shader").unwrap_or(&json),
            Some([only]) => only,
            Some(all) => {
                return Err(refuse(&format_args!(
                    "it holds {} effects, and a port is one",
                    all.len()
                )));
            }
        };
        let tabs = one
            .get("renderpass")
            .ok_or_else(|| refuse(&"it has no `renderpass`"))?;
        let tabs = Vec::<Tab>::deserialize(tabs).map_err(|cause| refuse(&cause))?;
        let mut effect = Self {
            passes: Vec::new(),
            common: None,
            left_out: Vec::new(),
        };
        for tab in tabs {
            match tab.kind.as_str() {
                "common" => effect.common = Some(tab.code),
                "buffer" | "image" => effect.passes.push(tab),
                _ => effect.left_out.push(if tab.name.is_empty() {
                    tab.kind
                } else {
                    tab.name
                }),
            }
        }
        effect
            .passes
            .sort_by_key(|tab| (tab.is_image(), tab.name.clone()));
        if effect.passes.iter().filter(|tab| tab.is_image()).count() != 1 {
            return Err(refuse(&"it needs one tab of the type `image`"));
        }
        if effect
            .passes
            .iter()
            .flat_map(|tab| &tab.inputs)
            .any(|input| input.channel > 3)
        {
            return Err(refuse(&"channels run from 0 to 3"));
        }
        for (index, tab) in (b'a'..=b'z').cycle().zip(&mut effect.passes) {
            // A buffer keeps its letter, which is the last of its name.
            let letter = tab
                .name
                .chars()
                .last()
                .filter(|last| last.is_ascii_uppercase());
            tab.name = match tab.is_image() {
                true => "image".into(),
                false => format!(
                    "buffer-{}",
                    letter.unwrap_or(index.into()).to_ascii_lowercase()
                ),
            };
        }
        Ok(effect)
    }

    /// Whether the pass's own code or the common code has `word`.
    pub fn mentions(&self, tab: &Tab, word: &str) -> bool {
        let code = self.common.iter().chain([&tab.code]);
        code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_'))
            .any(|own| own == word)
    }

    /// Each tab as it was written, and for each pass the shader that Shadertoy puts around it.
    pub fn files(&self) -> Files {
        let tabs = self.passes.iter().flat_map(|tab| {
            [
                (format!("{}.glsl", tab.name), tab.code.clone()),
                (format!("{}.frag", tab.name), self.shader(tab)),
            ]
        });
        let common = self
            .common
            .iter()
            .map(|code| (COMMON.to_owned(), code.clone()));
        tabs.chain(common)
            .map(|(name, text)| (name, text.into_bytes()))
            .collect()
    }

    fn shader(&self, tab: &Tab) -> String {
        let mut lines = vec![
            "#version 300 es".to_owned(),
            "precision highp float;".into(),
            "#define HW_PERFORMANCE 1".into(),
        ];
        let uniforms = UNIFORMS
            .iter()
            .filter(|(name, ..)| self.mentions(tab, name));
        lines.extend(uniforms.map(|(_, declared, _)| format!("uniform {declared};")));
        for index in (0..4).filter(|index| self.mentions(tab, &format!("iChannel{index}"))) {
            let shape = match tab.channel(index).map(|input| input.kind.as_str()) {
                Some("cubemap") => "Cube",
                Some("volume") => "3D",
                _ => "2D",
            };
            lines.push(format!("uniform highp sampler{shape} iChannel{index};"));
        }
        lines.extend(self.common.iter().map(|_| format!("#include \"{COMMON}\"")));
        lines.push(format!("#include \"{}.glsl\"", tab.name));
        lines.push("out vec4 Color;\n\nvoid main() {\n    vec4 color = vec4(0.0, 0.0, 0.0, 1.0);\n    mainImage(color, gl_FragCoord.xy);".into());
        // The site shows the picture opaque.
        lines.push(format!(
            "    Color = {};\n}}\n",
            if tab.is_image() {
                "vec4(color.rgb, 1.0)"
            } else {
                "color"
            }
        ));
        lines.join("\n")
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
