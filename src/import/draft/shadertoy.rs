//! The manifest of a Shadertoy effect, wired as its export says.

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, Value};

use super::document::{Annotated, free, inline, list};
use crate::error::Warning;
use crate::import::shadertoy::{Channel, Effect, Tab, UNIFORMS};

/// The input for a channel that nothing is connected to.
const UNCONNECTED: &str = "unconnected";

pub fn write(draft: &mut DocumentMut, effect: &Effect, warnings: &mut Vec<Warning>) {
    let left_out = effect.left_out.iter();
    warnings.extend(left_out.map(|tab| {
        Warning::new(format_args!(
            "the tab {tab:?} draws no flat picture, so it is not made a pass"
        ))
    }));
    for section in ["target", "input"] {
        draft.section(section);
    }
    for tab in &effect.passes {
        let texture = draft.section("texture").section(&tab.name);
        texture.set(
            "format",
            if tab.is_image() {
                "rgba8unorm"
            } else {
                "rgba32float"
            },
        );
        if tab.is_image() {
            texture.guess(
                "role",
                "result",
                "its first row is the picture's bottom one, as on the site",
            );
        }
    }
    let mut passes = ArrayOfTables::new();
    for (index, tab) in effect.passes.iter().enumerate() {
        let mut pass = Table::new();
        pass.set("name", &tab.name);
        pass.set("fragment", format!("{}.frag", tab.name));
        let mut sizes = Vec::new();
        for channel in 0..4 {
            let sampler = format!("iChannel{channel}");
            let is_read = effect.mentions(tab, &sampler);
            let is_needed = is_read
                || (tab.channel(channel).is_some() && effect.mentions(tab, "iChannelResolution"));
            let source = is_needed.then(|| wire(draft, effect, index, tab.channel(channel)));
            sizes.push(source.as_ref().map_or("vec3(0.0)".into(), |(name, _)| {
                format!("vec3(size({name}), 1.0)")
            }));
            source
                .filter(|_| is_read)
                .inspect(|(_, read)| pass.dotted("read").set(&sampler, read.clone()));
        }
        pass.dotted("write").set("Color", &tab.name);
        if effect.mentions(tab, "iChannelResolution") {
            (pass.dotted("uniforms")).set(
                "iChannelResolution",
                format!("vec3[]({})", sizes.join(", ")),
            );
        }
        passes.push(pass);
    }
    draft.insert("pass", Item::ArrayOfTables(passes));
    let is_used = |name: &str| {
        name != "iChannelResolution" && effect.passes.iter().any(|tab| effect.mentions(tab, name))
    };
    for (name, _, value) in UNIFORMS.iter().filter(|(name, ..)| is_used(name)) {
        (draft.section("uniforms")).set(name, value.map_or_else(free, Value::from));
    }
}

/// Declares what a channel of the pass `reader` shows, and gives its name and the `read`.
fn wire(
    draft: &mut DocumentMut,
    effect: &Effect,
    reader: usize,
    channel: Option<&Channel>,
) -> (String, Value) {
    let Some(channel) = channel else {
        let input = draft.section("input").section(UNCONNECTED);
        input.set("size", list([1, 1]));
        input.set("value", 0);
        return (UNCONNECTED.into(), UNCONNECTED.into());
    };
    let writes =
        |tab: &Tab| !tab.is_image() && tab.outputs.iter().any(|output| output.id == channel.id);
    let writer = effect.passes.iter().position(writes);
    let name = writer.map_or_else(
        || declare_input(draft, channel),
        |index| effect.passes[index].name.clone(),
    );
    let mut read = vec![("texture", name.as_str())];
    // Buffers run in their order, so one that is still to come holds the last frame.
    read.extend(
        writer
            .filter(|writer| *writer >= reader)
            .map(|_| ("frame", "previous")),
    );
    let filter = channel.sampler.filter.as_str();
    if matches!(filter, "linear" | "mipmap") {
        read.push(("filter", "linear"));
        if writer.is_some() {
            (draft.section("target")).guess(
                "features",
                list(["float32-filterable"]),
                "a buffer has 32-bit floats, and is filtered",
            );
        }
    }
    if filter == "mipmap" {
        let texture = draft
            .section(if writer.is_some() { "texture" } else { "input" })
            .section(&name);
        texture.set("levels", "all");
        texture.set("generate-levels", true);
    }
    read.extend((channel.sampler.wrap == "repeat").then_some(("wrap", "repeat")));
    (name.clone(), inline(read))
}

/// An export holds no pictures, so the oracle gives a pattern in the place of each.
fn declare_input(draft: &mut DocumentMut, channel: &Channel) -> String {
    let id = channel
        .id
        .as_str()
        .map_or_else(|| channel.id.to_string(), str::to_owned);
    let plain = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric(), "");
    let name = format!("{}_{}", plain(&channel.kind), plain(&id));
    let input = draft.section("input").section(&name);
    input.set("format", "rgba8unorm");
    match channel.kind.as_str() {
        "cubemap" => input.set("dimension", "cube"),
        "volume" => input.set("dimension", "3d"),
        "keyboard" => input.set("size", list([256, 3])),
        "music" | "musicstream" | "mic" => input.set("size", list([512, 2])),
        _ => input.guess("size", list([256, 256]), "not in the export"),
    }
    name
}
