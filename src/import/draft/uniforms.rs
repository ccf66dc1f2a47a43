//! A value for each uniform that the shaders read.

use indexmap::IndexMap;
use naga::ScalarKind;

use super::document::{Guess, ask, inline, list};
use super::entries::identifiers;
use super::graph::Graph;
use super::shaders::Shader;
use super::sizes::{Extent, RENDER_TEXELS, Sizes};
use super::words::{EARLIER, Words};
use crate::import::flow::{ReadKind, Symbol};
use crate::import::interface::Field;
use shaderport_translate::Stage;

/// Lists of words, a count of numbers and a fact. A field of that count is the fact if its name has a word from each list.
const FACTS: &[(&[&[&str]], usize, &str)] = &[
    (&[&["reset", "cut"]], 1, "reset"),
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

/// Facts that a field may simply be named after, and how many numbers each has.
const NAMESAKES: &[(&str, usize)] = &[
    ("previous_jitter", 2),
    ("tan_half_fov", 2),
    ("view_to_world", 16),
    ("previous_view_to_world", 16),
    ("view_to_previous_view", 16),
    ("previous_view_to_view", 16),
];

/// In a temporal port a wrong value spoils the picture, so what is not recognised is asked for.
/// Elsewhere any value serves to compare the two sides.
pub fn guess(graph: &Graph, sizes: &Sizes, is_temporal: bool) -> IndexMap<String, Guess> {
    let mut guesses = IndexMap::new();
    let shaders = graph
        .order
        .iter()
        .flat_map(|pass| graph.passes[*pass].shaders());
    let fields = shaders.flat_map(|shader| {
        shader
            .interface
            .uniform_fields()
            .into_iter()
            .map(move |field| (shader, field))
    });
    let (read, unread): (Vec<_>, Vec<_>) = fields.partition(|(shader, field)| {
        shader
            .interface
            .flow
            .uniforms_read
            .contains(field.wgsl_name.as_str())
    });
    for (shader, field) in &read {
        guesses.entry(field.name.clone()).or_insert_with(|| {
            let known = size(sizes, field)
                .or_else(|| jitter(graph, sizes, field, is_temporal))
                .or_else(|| fact(shader, field));
            known.unwrap_or_else(|| {
                if is_temporal {
                    question(shader, field)
                } else {
                    seeded(shader, field)
                }
            })
        });
    }
    // Another revision of upstream may well read another of its sizes.
    for (field, guess) in unread
        .iter()
        .filter_map(|(_, field)| Some((field, size(sizes, field)?)))
    {
        guesses
            .entry(field.name.clone())
            .or_insert(Guess::new(guess.value, "by its name; nothing reads it"));
    }
    // The oracle wants a value for every uniform that the code names, even in dead code.
    for (shader, field) in unread
        .iter()
        .filter(|(shader, field)| shader.interface.mentions(field))
    {
        let guess = Guess::new(
            seeded(shader, field).value,
            "seeded: only dead code reads it",
        );
        guesses.entry(field.name.clone()).or_insert(guess);
    }
    guesses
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
fn jitter(graph: &Graph, sizes: &Sizes, field: &Field, is_temporal: bool) -> Option<Guess> {
    let words = Words::of(&field.name);
    if !is_temporal || !words.has(&["jitter"]) || words.has(EARLIER) || field.numbers != 2 {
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
                    .reads_of(&graph.read(at).key);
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

fn fact(shader: &Shader, field: &Field) -> Option<Guess> {
    let words = Words::of(&field.name);
    let numbers = field.numbers;
    if let Some((fact, _)) = NAMESAKES
        .iter()
        .find(|(fact, count)| *count == numbers && Words::of(fact) == words.core())
    {
        return Some(Guess::new(*fact, "by its name"));
    }
    if numbers == 1 && words.has(&["fov", "fovx", "fovy"]) {
        let horizontal = words.has(&["hor", "horizontal", "h", "x", "fovx"]);
        let tangent = format!("tan_half_fov.{}", if horizontal { "x" } else { "y" });
        return Some(
            match shader
                .interface
                .flow
                .angles
                .contains(field.wgsl_name.as_str())
            {
                true => Guess::new(
                    format!("2.0 * atan({tangent})"),
                    "by its name; it is used as an angle",
                ),
                false => Guess::new(
                    &tangent,
                    "by its name; no tangent is taken of it, so it is one already",
                ),
            },
        );
    }
    if numbers == 1 && words.core().without(&["global", "elapsed"]) == Words::of("time") {
        return Some(Guess::new("time", "by its name"));
    }
    if numbers == 16 && shader.stage == Stage::Vertex {
        return Some(Guess::new(
            "mat4(1.0)",
            "the vertices are given in clip space already",
        ));
    }
    let fits = |(needed, count, _): &&(&[&[&str]], usize, &str)| {
        *count == numbers && needed.iter().all(|any_of| words.has(any_of))
    };
    FACTS
        .iter()
        .find(fits)
        .map(|(_, _, value)| Guess::new(*value, "by its name"))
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

fn seeded(shader: &Shader, field: &Field) -> Guess {
    let is_this =
        |symbol: &Symbol| matches!(symbol, Symbol::Uniform(name, _) if **name == *field.wgsl_name);
    let sampled = shader
        .interface
        .flow
        .reads
        .iter()
        .filter(|read| read.kind != ReadKind::Load);
    let mut terms = sampled
        .flat_map(|read| &read.coordinate)
        .flat_map(|number| number.form.terms());
    let shifts_uv = terms.any(|(product, _)| product.len() == 1 && product.keys().all(is_this));
    let (range, evidence) = match field.kind {
        ScalarKind::Float if shifts_uv => (list([0.002, 0.02]), "seeded: it is a step in UV"),
        ScalarKind::Float => (list([0.25, 1.0]), "seeded; give the range that you use"),
        _ => (list([1, 4]), "seeded; give the range that you use"),
    };
    Guess::new(inline([("range", range)]), evidence)
}
