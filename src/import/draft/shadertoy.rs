//! The manifest of a Shadertoy effect, wired as its export says.

use shaderport_manifest::{Dimension, Filter, Format, Frame, TextureRole, Wrap};

use super::document::{free, inline, list};
use super::model::{Draft, Pass, Wire, derived, guessed, stated};
use crate::error::Warning;
use crate::import::shadertoy::{Channel, Medium, OUTPUT, ShadertoyEffect, Tab, UPLOAD_FILE};

/// The input for a channel that nothing is connected to.
const UNCONNECTED: &str = "unconnected";
/// The length of each edge of the site's volumes.
const VOLUME_SIZE: i64 = 32;

struct Drafter<'a> {
    draft: &'a mut Draft,
    effect: &'a ShadertoyEffect,
}

pub fn fill(draft: &mut Draft, effect: &ShadertoyEffect, warnings: &mut Vec<Warning>) {
    for tab in &effect.left_out {
        warnings.push(Warning::new(format_args!(
            "the tab {tab:?} draws no picture, so it is not made a pass"
        )));
    }
    for tab in &effect.passes {
        let texture = draft.texture(&tab.name);
        if tab.is_image() {
            texture.format = Some(stated(Format::Rgba8Unorm));
            texture.role = Some(stated(TextureRole::Result));
        } else {
            let evidence = "as on the site, and with its bottom row first";
            texture.format = Some(derived(Format::Rgba32Float, evidence));
        }
    }
    fill_uniforms(draft, effect);
    let mut drafter = Drafter { draft, effect };
    for (index, tab) in effect.passes.iter().enumerate() {
        drafter.pass(index, tab);
    }
}

fn fill_uniforms(draft: &mut Draft, effect: &ShadertoyEffect) {
    let range = |low: f64, high: f64| inline([("range", list([low, high]))]);
    #[rustfmt::skip]
    let standard: [(_, toml::Value, _); _] = [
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
            draft.uniforms.insert(name.into(), derived(value, meaning));
        }
    }
}

impl Drafter<'_> {
    fn pass(&mut self, index: usize, tab: &Tab) {
        let mut pass = Pass::named(&tab.name);
        pass.fragment = Some(format!("{}.frag", tab.name));
        let needs_sizes = self.effect.may_use(tab, "iChannelResolution");
        let mut sizes = Vec::new();
        for number in 0..4 {
            let (sampler, channel) = (format!("iChannel{number}"), tab.channel(number));
            if self.effect.may_use(tab, &sampler) {
                let read = match channel {
                    Some(channel) => self.read(index, channel),
                    None => self.unconnected(),
                };
                pass.read.insert(sampler, stated(read));
            }
            sizes.push(match channel.filter(|_| needs_sizes) {
                Some(channel) if channel.kind == Medium::Volume => {
                    format!("vec3(size({}), {VOLUME_SIZE}.0)", self.source(channel))
                }
                Some(channel) => format!("vec3(size({}), 1.0)", self.source(channel)),
                None => "vec3(0.0)".into(),
            });
        }
        pass.write
            .insert(OUTPUT.into(), stated(Wire::to(&tab.name)));
        if needs_sizes {
            let sizes = stated(format!("vec3[]({})", sizes.join(", ")));
            pass.uniforms.insert("iChannelResolution".into(), sizes);
        }
        self.draft.passes.push(pass);
    }

    fn unconnected(&mut self) -> Wire {
        let input = self.draft.input(UNCONNECTED);
        input.size = Some(stated(list([1, 1])));
        input.value = Some(stated(0));
        Wire::to(UNCONNECTED)
    }

    /// The `read` of a channel of the pass `reader`.
    fn read(&mut self, reader: usize, channel: &Channel) -> Wire {
        let (mut name, writer) = (self.source(channel), self.effect.writer(channel));
        if channel.is_flipped() || channel.is_srgb() {
            name = self.upload(&name, channel);
        }
        let filter = channel.sampler.filter.as_str();
        if filter == "mipmap" {
            let texture = match self.draft.textures.contains_key(&name) {
                true => self.draft.texture(&name),
                false => self.draft.input(&name),
            };
            texture.levels = Some(stated("all"));
            texture.generate_levels = Some(true);
        }
        Wire {
            // Buffers run in their order, so one that is still to come holds the last frame.
            frame: (writer >= Some(reader)).then_some(Frame::Previous),
            filter: matches!(filter, "linear" | "mipmap").then_some(Filter::Linear),
            level: (filter != "mipmap" && self.has_mipmaps_elsewhere(channel)).then_some(0),
            wrap: (channel.sampler.wrap == "repeat").then_some(Wrap::Repeat),
            ..Wire::to(&name)
        }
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
        if channel.kind == Medium::Buffer || self.draft.inputs.contains_key(&name) {
            return name;
        }
        let input = self.draft.input(&name);
        input.format = Some(stated(Format::Rgba8Unorm));
        // Otherwise the oracle gives it levels wherever the code asks for one.
        input.levels = Some(stated(1));
        input.dimension = match channel.kind {
            Medium::Cubemap => Some(Dimension::Cube),
            Medium::Volume => Some(Dimension::D3),
            _ => None,
        };
        let unknown_size = "the export has no size. Give the picture with its top row first";
        input.size = Some(match channel.kind {
            Medium::Cubemap => guessed(32, unknown_size),
            Medium::Volume => stated(list([VOLUME_SIZE; 3])),
            Medium::Keyboard => derived(list([256, 3]), "rows: down, just pressed, toggled"),
            Medium::Music | Medium::MusicStream | Medium::Mic => {
                derived(list([512, 2]), "rows: spectrum, wave")
            }
            _ => guessed(list([256, 256]), unknown_size),
        });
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
        if self.draft.textures.contains_key(&name) {
            return name;
        }
        let texture = self.draft.texture(&name);
        texture.format = Some(stated(if srgb {
            Format::Rgba16Float
        } else {
            Format::Rgba8Unorm
        }));
        // Each pass's name, and the layers that it reads and writes.
        let mut copies = Vec::new();
        if channel.kind == Medium::Cubemap {
            texture.dimension = Some(Dimension::Cube);
            texture.size = Some(stated(format!("size({input}).x")));
            // Flipping a cube also swaps its top and bottom.
            let [top, bottom] = if vflip { [3, 2] } else { [2, 3] };
            for (to, from) in (0..).zip([0, 1, top, bottom, 4, 5]) {
                copies.push((format!("{name}_{to}"), Some(from), Some(to)));
            }
        } else {
            texture.size = Some(stated(format!("size({input})")));
            copies.push((name.clone(), None, None));
        }
        let wire = |resource, layer| {
            stated(Wire {
                layer,
                ..Wire::to(resource)
            })
        };
        for (pass_name, from, to) in copies {
            let mut pass = Pass::named(&pass_name);
            pass.fragment = Some(UPLOAD_FILE.into());
            for (name, is_on) in [("VFLIP", vflip), ("SRGB", srgb)] {
                pass.defines.insert(name.into(), stated(i64::from(is_on)));
            }
            pass.read.insert("picture".into(), wire(input, from));
            pass.write.insert(OUTPUT.into(), wire(&name, to));
            self.draft.passes.push(pass);
        }
        name
    }
}
