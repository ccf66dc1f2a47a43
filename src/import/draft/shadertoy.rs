//! The manifest of a Shadertoy effect, wired as its export says.

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, Value};

use super::document::{Annotated, UNCONFIRMED, free, inline, list};
use crate::error::Warning;
use crate::import::shadertoy::{Channel, Medium, OUTPUT, ShadertoyEffect, Tab, UPLOAD_FILE};

/// The input for a channel that nothing is connected to.
const UNCONNECTED: &str = "unconnected";
/// The length of each edge of the site's volumes.
const VOLUME_SIZE: i64 = 32;

struct Drafter<'a> {
    draft: &'a mut DocumentMut,
    effect: &'a ShadertoyEffect,
    passes: ArrayOfTables,
}

pub fn write(draft: &mut DocumentMut, effect: &ShadertoyEffect, warnings: &mut Vec<Warning>) {
    for tab in &effect.left_out {
        warnings.push(Warning::new(format_args!(
            "the tab {tab:?} draws no picture, so it is not made a pass"
        )));
    }
    for section in ["target", "input"] {
        draft.section(section);
    }
    for tab in &effect.passes {
        let texture = draft.section("texture").section(&tab.name);
        if tab.is_image() {
            texture.set("format", "rgba8unorm");
            texture.set("role", "result");
        } else {
            texture.guess(
                "format",
                "rgba32float",
                "as on the site, and with its bottom row first",
            );
        }
    }
    let mut drafter = Drafter {
        draft,
        effect,
        passes: ArrayOfTables::new(),
    };
    for (index, tab) in effect.passes.iter().enumerate() {
        drafter.pass(index, tab);
    }
    let passes = drafter.passes;
    draft.insert("pass", Item::ArrayOfTables(passes));
    write_uniforms(draft.section("uniforms"), effect);
}

fn write_uniforms(uniforms: &mut Table, effect: &ShadertoyEffect) {
    let range = |low: f64, high: f64| inline([("range", list([low, high]))]);
    #[rustfmt::skip]
    let standard = [
        ("iResolution", "vec3(render_size, 1.0)".into(), "in pixels"),
        ("iTime", "time".into(), "in seconds"),
        ("iTimeDelta", range(0.004, 0.1), "from the host: the seconds since the last frame"),
        ("iFrameRate", range(10.0, 240.0), "from the host: frames a second"),
        ("iFrame", "frame".into(), "from 0"),
        ("iChannelTime", free(), "from the host: how far each video or sound has played, in seconds"),
        ("iMouse", free(), "from the host: in pixels from the bottom left corner, as on the site"),
        ("iDate", free(), "from the host: the year, the month from 0, the day, and the seconds since midnight"),
        ("iSampleRate", "44100.0".into(), "the site's usual rate"),
    ];
    for (name, value, meaning) in standard {
        if effect.passes.iter().any(|tab| effect.may_use(tab, name)) {
            uniforms.guess(name, value, meaning);
        }
    }
}

impl Drafter<'_> {
    fn pass(&mut self, index: usize, tab: &Tab) {
        let mut pass = Table::new();
        pass.set("name", &tab.name);
        pass.set("fragment", format!("{}.frag", tab.name));
        let needs_sizes = self.effect.may_use(tab, "iChannelResolution");
        let mut sizes = Vec::new();
        for number in 0..4 {
            let (sampler, channel) = (format!("iChannel{number}"), tab.channel(number));
            if self.effect.may_use(tab, &sampler) {
                let read = match channel {
                    Some(channel) => self.read(index, channel),
                    None => self.unconnected(),
                };
                pass.dotted("read").set(&sampler, read);
            }
            sizes.push(match channel.filter(|_| needs_sizes) {
                Some(channel) if channel.kind == Medium::Volume => {
                    format!("vec3(size({}), {VOLUME_SIZE}.0)", self.source(channel))
                }
                Some(channel) => format!("vec3(size({}), 1.0)", self.source(channel)),
                None => "vec3(0.0)".into(),
            });
        }
        pass.dotted("write").set(OUTPUT, &tab.name);
        if needs_sizes {
            (pass.dotted("uniforms")).set(
                "iChannelResolution",
                format!("vec3[]({})", sizes.join(", ")),
            );
        }
        self.passes.push(pass);
    }

    fn unconnected(&mut self) -> Value {
        let input = self.draft.section("input").section(UNCONNECTED);
        input.set("size", list([1, 1]));
        input.set("value", 0);
        UNCONNECTED.into()
    }

    /// The `read` of a channel of the pass `reader`.
    fn read(&mut self, reader: usize, channel: &Channel) -> Value {
        let (mut name, writer) = (self.source(channel), self.effect.writer(channel));
        let is_uploaded = channel.is_flipped() || channel.is_srgb();
        if is_uploaded {
            name = self.upload(&name, channel);
        }
        let mut read = vec![("texture", Value::from(&name))];
        // Buffers run in their order, so one that is still to come holds the last frame.
        if writer.is_some_and(|writer| writer >= reader) {
            read.push(("frame", "previous".into()));
        }
        let filter = channel.sampler.filter.as_str();
        if matches!(filter, "linear" | "mipmap") {
            read.push(("filter", "linear".into()));
            if writer.is_some() {
                let evidence = "a buffer has 32-bit floats, and is filtered";
                (self.draft.section("target")).guess(
                    "features",
                    list(["float32-filterable"]),
                    evidence,
                );
            }
        }
        let is_drawn = writer.is_some() || is_uploaded;
        let texture = (self
            .draft
            .section(if is_drawn { "texture" } else { "input" }))
        .section(&name);
        if filter == "mipmap" {
            texture.set("levels", "all");
            texture.set("generate-levels", true);
        } else if self.has_mipmaps_elsewhere(channel) {
            read.push(("level", 0.into()));
        }
        if channel.sampler.wrap == "repeat" {
            read.push(("wrap", "repeat".into()));
        }
        inline(read)
    }

    fn has_mipmaps_elsewhere(&self, channel: &Channel) -> bool {
        let mut all = self.effect.passes.iter().flat_map(|tab| &tab.inputs);
        all.any(|other| {
            other.sampler.filter == "mipmap" && self.name_of(other) == self.name_of(channel)
        })
    }

    /// The buffer or the input that a channel shows.
    fn name_of(&self, channel: &Channel) -> String {
        let id = channel
            .id()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "");
        match self.effect.writer(channel) {
            Some(writer) => self.effect.passes[writer].name.clone(),
            None => format!("{}_{id}", format!("{:?}", channel.kind).to_lowercase()),
        }
    }

    /// As [`Self::name_of`], and declares the input. An export holds no pictures, so the oracle gives it a pattern.
    fn source(&mut self, channel: &Channel) -> String {
        let name = self.name_of(channel);
        if channel.kind == Medium::Buffer || self.draft.section("input").contains_key(&name) {
            return name;
        }
        let input = self.draft.section("input").section(&name);
        input.set("format", "rgba8unorm");
        // Otherwise the oracle gives it levels wherever the code asks for one.
        input.set("levels", 1);
        let unknown_size = format!(
            "{UNCONFIRMED} the export has no size. Give the picture with its top row first"
        );
        match channel.kind {
            Medium::Cubemap => {
                input.set("dimension", "cube");
                input.guess("size", 32, &unknown_size);
            }
            Medium::Volume => {
                input.set("dimension", "3d");
                input.set("size", list([VOLUME_SIZE; 3]));
            }
            Medium::Keyboard => {
                input.guess("size", list([256, 3]), "rows: down, just pressed, toggled")
            }
            Medium::Music | Medium::MusicStream | Medium::Mic => {
                input.guess("size", list([512, 2]), "rows: spectrum, wave")
            }
            _ => input.guess("size", list([256, 256]), &unknown_size),
        }
        name
    }

    /// Declares the texture that holds `input` flipped or decoded as the channel asks, and the passes that draw it.
    /// Decoding must come before filtering, so a read cannot do it.
    fn upload(&mut self, input: &str, channel: &Channel) -> String {
        let (vflip, srgb) = (channel.is_flipped(), channel.is_srgb());
        let name = [
            input,
            if vflip { "_vflip" } else { "" },
            if srgb { "_srgb" } else { "" },
        ]
        .concat();
        if self.draft.section("texture").contains_key(&name) {
            return name;
        }
        let texture = self.draft.section("texture").section(&name);
        texture.set("format", if srgb { "rgba16float" } else { "rgba8unorm" });
        let mut copies = Vec::new();
        if channel.kind == Medium::Cubemap {
            texture.set("dimension", "cube");
            texture.set("size", format!("size({input}).x"));
            // Flipping a cube also swaps its top and bottom.
            let faces = if vflip {
                [0, 1, 3, 2, 4, 5]
            } else {
                [0, 1, 2, 3, 4, 5]
            };
            let face = |of: &str, layer: i64| {
                inline([("texture", Value::from(of)), ("layer", layer.into())])
            };
            copies.extend(
                (0..)
                    .zip(faces)
                    .map(|(to, from)| (format!("{name}_{to}"), face(input, from), face(&name, to))),
            );
        } else {
            texture.set("size", format!("size({input})"));
            copies.push((name.clone(), input.into(), name.as_str().into()));
        }
        for (pass_name, read, write) in copies {
            let mut pass = Table::new();
            pass.set("name", pass_name);
            pass.set("fragment", UPLOAD_FILE);
            pass.set(
                "defines",
                inline([("VFLIP", i64::from(vflip)), ("SRGB", i64::from(srgb))]),
            );
            pass.dotted("read").set("picture", read);
            pass.dotted("write").set(OUTPUT, write);
            self.passes.push(pass);
        }
        name
    }
}
