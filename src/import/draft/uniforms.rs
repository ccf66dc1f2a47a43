//! A value for each uniform that the shaders read.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::document::{Guess, UNCONFIRMED, ask, free};
use super::entries::identifiers;
use super::graph::Graph;
use super::matrices;
use super::role::Role;
use super::shaders::Shader;
use super::sizes::{Extent, RENDER_TEXELS, Sizes};
use super::wiring::Wiring;
use super::words::{EARLIER, Words};
use crate::import::flow::{Flow, Symbol};
use crate::import::interface::Field;
use shaderport_translate::Stage;

/// Lists of words, a count of numbers and a fact. A field of that count is the fact if its name has a word from each list.
const FACTS: &[(&[&[&str]], usize, &str)] = &[
    (&[&["reset", "restart", "cut"]], 1, "reset"),
    (&[&["first"], &["frame"]], 1, "reset"),
    (
        &[&["history"], &["keep", "valid", "use", "has"]],
        1,
        "1.0 - reset",
    ),
    (
        &[&["camera"], &["same", "still", "static"]],
        1,
        "camera_still",
    ),
    (
        &[&["exposure"], &["delta", "change", "ratio"]],
        1,
        "exposure / previous_exposure",
    ),
    (&[&["downscale"], &["factor", "ratio"]], 2, "1.0 / ratio"),
    (
        &[&["jitter"], &["length", "phases", "count"]],
        1,
        "ceil(8.0 * ratio.x * ratio.y)",
    ),
    (&[&["delta"], &["time"]], 1, "1.0 / 60.0"),
    (&[&["exposure"], EARLIER], 1, "previous_exposure"),
    (&[&["exposure"]], 1, "exposure"),
    (&[&["near", "znear"]], 1, "near"),
    (&[&["far", "zfar"]], 1, "far"),
    (&[&["area"], &["ratio"]], 1, "ratio.x * ratio.y"),
    (&[&["aspect"]], 1, "render_size.x / render_size.y"),
    (
        &[
            &["frame"],
            &["index", "count", "counter", "number", "num", "id"],
        ],
        1,
        "frame",
    ),
    (
        &[
            &["clip", "reprojection", "reproject"],
            &["to", "reprojection", "reproject"],
            &["prev", "previous", "reprojection", "reproject"],
        ],
        16,
        "clip_to_previous_clip",
    ),
];

/// The facts that hold with no camera and no history.
const OF_ANY_FRAME: [&str; 3] = ["time", "frame", "render_size.x / render_size.y"];

/// Facts that a field may simply be named after, and how many numbers each has.
const NAMESAKES: &[(&str, usize)] = &[
    ("previous_jitter", 2),
    ("tan_half_fov", 2),
    ("view_to_world", 16),
    ("previous_view_to_world", 16),
    ("view_to_previous_view", 16),
    ("previous_view_to_view", 16),
];

/// By the manifest's key. A value is drafted only where something rests on it: any other is left
/// free for the oracle to search, or is a question where a wrong one would spoil the picture.
pub fn guess(wiring: &Wiring) -> IndexMap<String, Guess> {
    let Wiring { graph, sizes, .. } = wiring;
    let shaders = graph
        .order
        .iter()
        .flat_map(|pass| graph.passes[*pass].shaders());
    let fields = shaders.flat_map(|shader| {
        (shader.interface.uniform_fields().into_iter()).map(move |field| (shader, field))
    });
    let (read, unread): (Vec<_>, Vec<_>) =
        fields.partition(|(shader, field)| shader.interface.reads(field));
    let mut guesses = IndexMap::<String, Guess>::new();
    let mut counts = HashMap::new();
    for (shader, field) in &read {
        // A namesake of another type needs a value of its own.
        let key = match *counts.entry(&field.name).or_insert(field.numbers) == field.numbers {
            true => field.name.clone(),
            false => format!("{}.{}", field.block, field.name),
        };
        guesses
            .entry(key)
            .or_insert_with(|| of_field(wiring, shader, field));
    }
    // Last frame's jitter has the sign and the unit of this frame's.
    let values = guesses.values().filter_map(|guess| guess.value.as_str());
    let current = values
        .map(str::to_owned)
        .find(|value| identifiers(value).contains(&"jitter"));
    let previous =
        (guesses.values_mut()).find(|guess| guess.value.as_str() == Some("previous_jitter"));
    if let Some((guess, current)) = previous.zip(current) {
        guess.value = current.replace("jitter", "previous_jitter").into();
    }
    for (shader, field) in &unread {
        // Another revision of upstream may well read another of its sizes.
        let sized = size(sizes, field)
            .map(|guess| Guess::new(guess.value, "by its name; nothing reads it"));
        // The oracle wants an entry for every uniform that the code names, even in dead code.
        let is_named = shader.interface.reach.fields.contains(&field.wgsl_name);
        if let Some(guess) =
            sized.or(is_named.then(|| Guess::new(free(), "only dead code reads it")))
        {
            guesses.entry(field.name.clone()).or_insert(guess);
        }
    }
    guesses
}

fn of_field(wiring: &Wiring, shader: &Shader, field: &Field) -> Guess {
    let Wiring { graph, sizes, .. } = wiring;
    let unconfirmed =
        |guess: Guess| Guess::new(guess.value, format!("{UNCONFIRMED} {}", guess.evidence));
    let has_camera =
        wiring.is_temporal || wiring.roles.values().any(|(role, _)| *role == Role::Depth);
    let fact = fact(&shader.interface.flow, field).filter(|guess| {
        let value = guess.value.as_str().unwrap_or_default();
        wiring.is_temporal
            || (has_camera && !value.contains("exposure"))
            || OF_ANY_FRAME.contains(&value)
    });
    let known = size(sizes, field)
        .or_else(|| jitter(graph, sizes, field).filter(|_| wiring.is_temporal))
        .or(fact.map(unconfirmed));
    known.unwrap_or_else(|| match wiring.is_temporal {
        true if sizes.motion_scales.contains(&field.wgsl_name) => {
            Guess::new(1.0, "the motion's convention has its scale")
        }
        true if shader.stage == Stage::Vertex && field.numbers == 16 => {
            Guess::new("mat4(1.0)", "the vertices are given in clip space already")
        }
        true => question(shader, field),
        false => matrices::guess(shader.stage, field)
            .unwrap_or(Guess::new(free(), "free: the oracle searches it")),
    })
}

/// The size or the fact that a field is, going by its name and its own shader.
pub fn by_name(sizes: &Sizes, flow: &Flow, field: &Field) -> Option<Guess> {
    size(sizes, field).or_else(|| fact(flow, field))
}

fn size(sizes: &Sizes, field: &Field) -> Option<Guess> {
    let numbers = 0..field.numbers.min(16);
    let extents: Vec<Option<&Extent>> = numbers
        .map(|index| sizes.extents.get(&(field.wgsl_name.clone(), index)))
        .collect();
    let by_use = extents.iter().flatten().map(|extent| extent.by_use).max()?;
    let whole = |extent: &Extent| {
        format!(
            "{}{}_size",
            if extent.inverse { "1.0 / " } else { "" },
            if extent.of_output { "output" } else { "render" }
        )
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
    Some(Guess::new(
        &value,
        if by_use {
            "it converts between UV and texels"
        } else {
            "by its name"
        },
    ))
}

/// The sign and unit follow from how it shifts the reads of this frame's picture.
fn jitter(graph: &Graph, sizes: &Sizes, field: &Field) -> Option<Guess> {
    let words = Words::of(&field.name);
    if !words.has(&["jitter"]) || words.has(EARLIER) || field.numbers != 2 {
        return None;
    }
    let shift = |axis: usize| {
        graph
            .reads()
            .filter(|at| !graph.is_history(*at))
            .find_map(|at| {
                let mut reads = graph.passes[at.0]
                    .shader
                    .interface
                    .flow
                    .reads_of(graph.read(at).key());
                let wanted = Symbol::Uniform(field.wgsl_name.as_str().into(), axis);
                let factor = reads.find_map(|read| {
                    let uv = sizes.uv(graph, at.0, read, axis);
                    uv.terms()
                        .find(|(product, _)| product.len() == 1 && product.get(&wanted) == Some(&1))
                        .map(|(_, factor)| factor)
                })?;
                Some((factor, &graph.read(at).name))
            })
    };
    let ((x, texture), (y, _)) = (shift(0)?, shift(1)?);
    let signed = match (x > 0.0, y > 0.0) {
        (false, false) => "jitter",
        (true, true) => "-jitter",
        (false, true) => "jitter * vec2(1.0, -1.0)",
        (true, false) => "jitter * vec2(-1.0, 1.0)",
    };
    let (scale, unit) = match x.abs() {
        factor if factor < 4.0 / RENDER_TEXELS => ("", "pixels"),
        0.5 => (" * 2.0 / render_size", "NDC"),
        1.0 => (" / render_size", "UV"),
        _ => return None,
    };
    let how = if x > 0.0 { "added to" } else { "taken from" };
    Some(Guess::new(
        format!("{signed}{scale}"),
        format!("in {unit}, it is {how} the place where `{texture}` is read"),
    ))
}

fn fact(flow: &Flow, field: &Field) -> Option<Guess> {
    let words = Words::of(&field.name);
    let numbers = field.numbers;
    if let Some((fact, _)) = NAMESAKES.iter().find(|(fact, count)| {
        *count == numbers && Words::of(fact) == words.core().without(&["frame"])
    }) {
        return Some(Guess::new(*fact, "by its name"));
    }
    if numbers == 1 && words.has(&["fov", "fovx", "fovy"]) {
        let horizontal = words.has(&["hor", "horizontal", "h", "x", "fovx"]);
        let tangent = format!("tan_half_fov.{}", if horizontal { "x" } else { "y" });
        return Some(match flow.angles.contains(field.wgsl_name.as_str()) {
            true => Guess::new(
                format!("2.0 * atan({tangent})"),
                "by its name; it is used as an angle",
            ),
            false => Guess::new(
                &tangent,
                "by its name; no tangent is taken of it, so it is one already",
            ),
        });
    }
    if numbers == 1 && words.core().without(&["global", "elapsed"]) == Words::of("time") {
        return Some(Guess::new("time", "by its name"));
    }
    let fits = |(needed, count, _): &&(&[&[&str]], usize, &str)| {
        *count == numbers && needed.iter().all(|any_of| words.has(any_of))
    };
    FACTS.iter().find(fits).map(|(_, _, value)| match *value {
        "exposure" if words.has(&["pre"]) => Guess::new(
            *value,
            "by its name, which some upstreams give to \"previous_exposure / exposure\"",
        ),
        _ => Guess::new(*value, "by its name"),
    })
}

fn question(shader: &Shader, field: &Field) -> Guess {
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
    Guess::new(ask(&text), evidence)
}
