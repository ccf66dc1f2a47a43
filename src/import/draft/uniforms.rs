//! A value for each uniform that the shaders read.

use std::collections::HashMap;

use shaderport_manifest::{Draw, Role};

use super::document::{ask, free};
use super::graph::BindingId;
use super::main_files::identifiers;
use super::model::{Draft, Noted, derived, guessed};
use super::shaders::UpstreamShader;
use super::sizes::{Extent, RENDER_TEXELS, Sizes, whole_size};
use super::vocabulary::{NamedFact, Needs, WORDS};
use super::wiring::FrameDraft;
use super::words::Words;
use super::{matrices, mesh};
use crate::import::flow::{Flow, Product, Symbol};
use crate::import::interface::UniformField;
use shaderport_translate::Stage;

/// A jitter whose factor in UV is below this is in pixels: that allows for a shader that scales it by up to 4.
const LARGEST_PIXEL_STEP: f64 = 4.0 / RENDER_TEXELS;

/// A uniform that is not recognised is left free for the oracle to search.
/// In a port that is judged on its picture, which a wrong value would spoil, it becomes a question.
pub fn fill(draft: &mut Draft, frame: &FrameDraft) {
    let graph = frame.graph;
    let mut fields = Vec::new();
    for (index, pass) in graph.passes.iter().enumerate() {
        for shader in pass.shaders() {
            let own = shader.interface.uniform_fields();
            fields.extend(own.into_iter().map(|field| (index, shader, field)));
        }
    }
    let all = Vec::from_iter(fields.iter().map(|(.., field)| Words::of(&field.name)));
    let (read, unread): (Vec<_>, Vec<_>) = fields
        .iter()
        .partition(|(_, shader, field)| shader.interface.reads(field));
    let jitter = read.iter().find_map(|(.., field)| Jitter::of(frame, field));
    let mut counts = HashMap::new();
    for (pass, shader, field) in read {
        // A field of the same name and another type needs a value of its own.
        let key = match *counts.entry(&field.path).or_insert(field.numbers) == field.numbers {
            true => field.path.clone(),
            false => format!("{}.{}", field.block, field.path),
        };
        if shader.stage == Stage::Vertex && field.numbers == 16 && places_a_quad(frame, *pass) {
            let identity = guessed("mat4(1.0)", "the vertices are given in clip space already");
            draft.passes[*pass].uniforms.insert(key, identity);
        } else if let Some(count) = workgroup_count(frame, *pass, field) {
            if draft
                .uniforms
                .entry(key.clone())
                .or_insert(count.clone())
                .value
                != count.value
            {
                draft.passes[*pass].uniforms.insert(key, count);
            }
        } else {
            let value = || of_field(frame, shader, field, &all, jitter.as_ref());
            draft.uniforms.entry(key).or_insert_with(value);
        }
    }
    for (_, _, field) in unread {
        // Another revision of upstream may well read another of its sizes.
        let sized =
            size_in(frame, field).map(|size| derived(size.value, "by its name; nothing reads it"));
        // The oracle wants an entry for every uniform that the code names, even in dead code.
        if let Some(value) = sized.or(field
            .is_named
            .then(|| derived(free(), "only dead code reads it")))
        {
            draft.uniforms.entry(field.path.clone()).or_insert(value);
        }
    }
}

/// Whether the pass is a filter whose vertex shader can only be bringing the corners of a quad into clip space.
fn places_a_quad(frame: &FrameDraft, pass: usize) -> bool {
    let vertex = frame.graph.passes[pass].vertex.as_ref();
    frame.draw(pass) == Draw::Fullscreen && vertex.and_then(mesh::position).is_some()
}

/// HLSL has no built-in for how many workgroups a dispatch has, so hosts pass it.
fn workgroup_count(frame: &FrameDraft, pass: usize, field: &UniformField) -> Option<Noted> {
    let (words, known) = (Words::of(&field.name), &WORDS.uniform);
    let rest = (known.workgroup_count.iter()).fold(words.core(), |rest, list| rest.without(list));
    if !words.has_each(&known.workgroup_count) || !rest.without(&known.workgroup_filler).is_empty()
    {
        return None;
    }
    let groups = frame.workgroups(pass)?;
    let value = match field.numbers {
        1 => format!("{groups}.x * {groups}.y"),
        2 => groups,
        3 => format!("vec3({groups}, 1)"),
        _ => return None,
    };
    Some(guessed(value, "by its name"))
}

/// `all` has the name of every uniform of the port.
fn of_field(
    frame: &FrameDraft,
    shader: &UpstreamShader,
    field: &UniformField,
    all: &[Words],
    jitter: Option<&Jitter>,
) -> Noted {
    let sizes = frame.sizes;
    let port_has = match frame.roles.values().any(|role| role.value == Role::Depth) {
        _ if frame.is_temporal => Needs::History,
        true => Needs::Camera,
        false if sizes.scaling.is_some() => Needs::Scaling,
        false => Needs::Nothing,
    };
    let fact = fact(&shader.interface.flow, field, all).filter(|(_, needs)| *needs <= port_has);
    let fact = fact.map(|(mut fact, _)| {
        // Last frame's jitter has the sign and the unit of this frame's.
        if let (Some(name @ "previous_jitter"), Some(jitter)) = (fact.value.as_str(), jitter) {
            fact.value = jitter.value(name).into();
        }
        let is_tested = (frame.graph.passes.iter()).any(|pass| {
            pass.flow()
                .tested_for_zero
                .contains(field.wgsl_name.as_str())
        });
        if fact.value.as_str() == Some("frame") && frame.is_temporal && is_tested {
            fact = guessed(
                "frames_since_reset",
                "by its name; it is tested for 0, where history starts",
            );
        }
        fact
    });
    let as_jitter =
        || Jitter::of(frame, field).map(|jitter| derived(jitter.value("jitter"), jitter.evidence));
    let known = size_in(frame, field).or_else(as_jitter).or(fact);
    known.unwrap_or_else(|| match frame.is_temporal {
        true if sizes.motion_scales.contains(&field.wgsl_name) => {
            derived(1.0, "the motion's convention has its scale")
        }
        true if shader.stage == Stage::Vertex && field.numbers == 16 => {
            guessed("mat4(1.0)", "the vertices are given in clip space already")
        }
        true => question(shader, field),
        false => matrices::guess(shader.stage, field)
            .unwrap_or(derived(free(), "free: the oracle searches it")),
    })
}

/// The size or the fact that a field is, going by its name and its own shader.
pub fn by_name(sizes: &Sizes, flow: &Flow, field: &UniformField) -> Option<Noted> {
    size(sizes, field, |_| None).or_else(|| Some(fact(flow, field, &[])?.0))
}

fn size_in(frame: &FrameDraft, field: &UniformField) -> Option<Noted> {
    let texture = |read| match frame.graph.links.get(&read) {
        Some(link) => frame.textures.get(&link.from).cloned(),
        None => {
            let (name, _) = (frame.inputs.iter()).find(|(_, reads)| reads.contains(&read))?;
            frame.scales.of_input(read).map(|_| name.clone())
        }
    };
    // An expression would take the start of `01-blur` for a number.
    let is_spelt = |name: &String| {
        let is_number = |part: &str| part.parse::<u32>().is_ok_and(|own| own.to_string() == part);
        (name.split('-')).all(|part| is_number(part) || !part.starts_with(char::is_numeric))
    };
    let spelt = size(frame.sizes, field, |read| texture(read).filter(is_spelt))?;
    Some(
        match size(frame.sizes, field, texture)?.value == spelt.value {
            true => spelt,
            false => guessed(spelt.value, "its texture has the frame's size"),
        },
    )
}

/// `texture` names the texture behind a sampler, if that may have another size than the frame.
fn size(
    sizes: &Sizes,
    field: &UniformField,
    texture: impl Fn(BindingId) -> Option<String>,
) -> Option<Noted> {
    let numbers = 0..field.numbers.min(16);
    let extents: Vec<Option<&Extent>> = numbers
        .map(|index| sizes.extents.get(&(field.wgsl_name.clone(), index)))
        .collect();
    let by_use = extents.iter().flatten().map(|extent| extent.by_use).max()?;
    let whole = |extent: &Extent| {
        let inverse = if extent.inverse { "1.0 / " } else { "" };
        let whole = whole_size(extent.of_output);
        match (extent.of_read.and_then(&texture), extent.divisor) {
            (Some(texture), _) => format!("{inverse}size({texture})"),
            (None, 1) => format!("{inverse}{whole}_size"),
            (None, divisor) => format!("{inverse}ceil({whole}_size / {divisor})"),
        }
    };
    let one = |extent: &Option<&Extent>| {
        extent.map_or("1.0".to_owned(), |extent| {
            format!("{}.{}", whole(extent), ["x", "y"][extent.axis])
        })
    };
    let pair = |pair: &[Option<&Extent>]| match pair {
        [Some(x), Some(y)] if (x.axis, y.axis) == (0, 1) && whole(x) == whole(y) => vec![whole(x)],
        _ => pair.iter().map(one).collect(),
    };
    let parts: Vec<String> = extents.chunks(2).flat_map(pair).collect();
    let value = match (&parts[..], extents.len()) {
        ([only], _) => only.clone(),
        (_, width @ ..=4) => format!("vec{width}({})", parts.join(", ")),
        _ => return None,
    };
    Some(match by_use {
        true => derived(value, "it converts between UV and texels"),
        false => guessed(value, "by its name"),
    })
}

/// How a uniform holds the jitter.
struct Jitter {
    sign: &'static str,
    /// What follows the fact in an expression, to flip an axis and to change the unit.
    factors: String,
    evidence: String,
}

impl Jitter {
    /// The sign and unit follow from how the uniform shifts the reads of this frame's picture.
    fn of(frame: &FrameDraft, field: &UniformField) -> Option<Self> {
        let FrameDraft { graph, sizes, .. } = frame;
        let words = Words::of(&field.name);
        let is_named = words.has(&WORDS.uniform.jitter) && !words.has(&WORDS.any.earlier);
        if !frame.is_temporal || !is_named || field.numbers != 2 {
            return None;
        }
        let shift = |axis: usize| {
            let alone =
                Product::from([(Symbol::Uniform(field.wgsl_name.as_str().into(), axis), 1)]);
            let mut current = graph.reads().filter(|at| !graph.is_history(*at));
            current.find_map(|at| {
                let mut reads = graph.read(at).usage.reads.iter();
                let factor =
                    reads.find_map(|read| sizes.uv(graph, at.0, read, axis).factor(&alone))?;
                Some((factor, &graph.read(at).name))
            })
        };
        let ((x, texture), (y, _)) = (shift(0)?, shift(1)?);
        let (sign, flip) = match (x > 0.0, y > 0.0) {
            (false, false) => ("", ""),
            (true, true) => ("-", ""),
            (false, true) => ("", " * vec2(1.0, -1.0)"),
            (true, false) => ("", " * vec2(-1.0, 1.0)"),
        };
        let (scale, unit) = match x.abs() {
            factor if factor < LARGEST_PIXEL_STEP => ("", "pixels"),
            0.5 => (" * 2.0 / render_size", "NDC"),
            1.0 => (" / render_size", "UV"),
            _ => return None,
        };
        let how = if x > 0.0 { "added to" } else { "taken from" };
        Some(Self {
            sign,
            factors: format!("{flip}{scale}"),
            evidence: format!("in {unit}, it is {how} the place where `{texture}` is read"),
        })
    }

    fn value(&self, fact: &str) -> String {
        format!("{}{fact}{}", self.sign, self.factors)
    }
}

/// The fact that a field is named after, and what a port must have for it.
fn fact(flow: &Flow, field: &UniformField, all: &[Words]) -> Option<(Noted, Needs)> {
    let words = Words::of(&field.name);
    if field.numbers == 1 && words.has(&WORDS.uniform.field_of_view) {
        let axis = if words.has(&WORDS.uniform.horizontal) {
            "x"
        } else {
            "y"
        };
        let guess = match flow.angles.contains(field.wgsl_name.as_str()) {
            true => guessed(
                format!("2.0 * atan(tan_half_fov.{axis})"),
                "by its name; it is used as an angle",
            ),
            false => guessed(
                format!("tan_half_fov.{axis}"),
                "by its name; no tangent is taken of it, so it is one already",
            ),
        };
        return Some((guess, Needs::Camera));
    }
    let fits = |fact: &&NamedFact| {
        let is_whole_name = |name| words.core().without(&fact.optional) == Words::of(name);
        fact.numbers.unwrap_or(1) == field.numbers
            && words.has_each(&fact.has)
            && (fact.unless.is_empty() || !all.iter().any(|other| other.has_each(&fact.unless)))
            && fact
                .most_words
                .is_none_or(|most| words.core().count() <= most)
            && fact.is.as_deref().is_none_or(is_whole_name)
    };
    let fact = WORDS.uniform.facts.iter().find(fits)?;
    let evidence = match &fact.rival {
        Some(rival) => format!("by its name, which some upstreams give to \"{rival}\""),
        None => "by its name".to_owned(),
    };
    Some((guessed(fact.value.as_str(), evidence), fact.needs))
}

fn question(shader: &UpstreamShader, field: &UniformField) -> Noted {
    let ty = &field.glsl_type;
    let text = format!(
        "What does the host put in `{}` ({ty}, read in {})? Give a number, or an expression over frame facts such as \"ratio.x\".",
        field.name, shader.file
    );
    let lines = shader.text.lines().zip(1..);
    let code = lines.map(|(line, number)| (line.split("//").next().unwrap_or(line).trim(), number));
    // The first mention declares it.
    let first_use = code
        .filter(|(line, _)| identifiers(line).contains(&field.name.as_str()))
        .nth(1);
    let evidence = first_use.map_or(
        "neither its name nor its use tells".to_owned(),
        |(line, number)| format!("first used at {}:{number}: {line:.160}", shader.file),
    );
    derived(ask(&text), evidence)
}
