//! What the `[wgsl]` table says that a port written by hand does otherwise on purpose.
//! Upstream is made to do the same, so that all else is still compared.

use std::borrow::Cow;

use glam::UVec2;
use indexmap::IndexSet;
use shaderport_manifest::{Convention, Manifest, Replacement, Role};
use shaderport_plan::lex::{Token, tokens};

use crate::job::link::Linked;
use crate::scene::encode::codec::Codec;
use crate::{Error, Job};

/// The job with the table's conventions in its manifest, and the replacements in its GLSL.
pub(crate) fn applied(job: &Job) -> Result<Cow<'_, Job>, Error> {
    if !job.wgsl.hand_written {
        return Ok(Cow::Borrowed(job));
    }
    let mut changed = Job {
        manifest: job.manifest.with_hand_written_conventions(),
        ..job.clone()
    };
    for replacement in &job.manifest.hand_written.replacements {
        let texts = changed.glsl.files.values_mut();
        let sites: u32 = texts.map(|text| replace(text, replacement)).sum();
        if sites != replacement.sites.get() {
            let cause = format!(
                "`sites` is {}, and the count of this in upstream is {sites}",
                replacement.sites
            );
            return Err(job.manifest.error(replacement.glsl.span(), cause).into());
        }
    }
    // The guide lacks the passes that only the port has.
    let mut passes = job.manifest.passes.iter();
    changed
        .guide
        .take_if(|_| passes.any(|own| job.manifest.whole_of(own).is_some()));
    if job.manifest.hand_written.widened {
        changed
            .glsl
            .files
            .values_mut()
            .for_each(|text| *text = widened(text));
        changed.guide = None;
    }
    Ok(Cow::Owned(changed))
}

/// With 32-bit floats for GLSL's 16-bit ones.
fn widened(text: &str) -> String {
    let wide = |word: &str| match word {
        "float16_t" => "float".to_owned(),
        "packFloat2x16" | "unpackFloat2x16" => word.replace("Float", "Half"),
        _ if word.starts_with("f16vec") || word.starts_with("f16mat") => word[3..].to_owned(),
        _ if word.starts_with(|c: char| c.is_ascii_digit() || c == '.') => word
            .trim_end_matches("hf")
            .trim_end_matches("HF")
            .to_owned(),
        _ => word.to_owned(),
    };
    tokens(text).iter().map(|token| wide(token.text)).collect()
}

/// Keeps every line's number. Gives the count of sites.
fn replace(text: &mut String, replacement: &Replacement) -> u32 {
    let wanted = tokens(&replacement.glsl).into_iter().filter(Token::is_code);
    let wanted: Vec<&str> = wanted.map(|token| token.text).collect();
    let all = tokens(text);
    let code: Vec<usize> = (0..all.len()).filter(|&at| all[at].is_code()).collect();
    let mut pieces: Vec<Cow<'_, str>> = all.iter().map(|token| token.text.into()).collect();
    let (mut next, mut sites) = (0, 0);
    while let Some(window) = code
        .get(next..next + wanted.len())
        .filter(|window| !window.is_empty())
    {
        if !window.iter().map(|&at| &all[at].text).eq(&wanted) {
            next += 1;
            continue;
        }
        window.iter().for_each(|&at| pieces[at] = "".into());
        pieces[window[0]] = replacement.with.replace('\n', " ").into();
        next += wanted.len();
        sites += 1;
    }
    *text = pieces.concat();
    sites
}

/// Each departure of a job that [`applied`] gave, in a sentence.
pub(crate) fn listed(job: &Job) -> Vec<String> {
    if !job.wgsl.hand_written {
        return Vec::new();
    }
    let table = &job.manifest.hand_written;
    let ignored = table.textures.iter().filter_map(|(name, own)| {
        Some(format!("`{name}.{}` is not compared", own.ignore.as_ref()?))
    });
    let dilated = table.inputs.iter().filter(|(_, own)| own.dilated);
    let dilated = dilated.map(|(name, _)| format!("`{name}` is dilated for upstream"));
    let curves = sides(&job.manifest).flat_map(|sides| {
        let named = [("upstream", Some(sides.upstream)), ("the port", sides.host)];
        named.into_iter().filter_map(move |(side, convention)| {
            let compress = &convention?.curve.as_ref()?.compress;
            Some(format!(
                "`{}` is compressed as `{compress}` for {side}",
                sides.name
            ))
        })
    });
    let replaced = table.replacements.iter().map(|own| {
        let why = own.why.iter().map(|why| format!(": {why}"));
        format!("upstream's `{}` is `{}`", own.glsl, own.with) + &why.collect::<String>()
    });
    let concatenated = job.wgsl.linked.values().flat_map(Linked::premise);
    let all = ignored
        .chain(dilated)
        .chain(curves)
        .chain(replaced)
        .chain(
            table
                .widened
                .then(|| "upstream's 16-bit floats are widened to 32 bits".into()),
        )
        .chain(job.wgsl.reshaped.clone())
        .chain(concatenated);
    Vec::from_iter(IndexSet::<String>::from_iter(all))
}

/// A warning for each `host` that converts nothing, since nothing says how upstream stores it.
pub(crate) fn idle_conventions(job: &Job) -> Vec<String> {
    let warning = |sides: Sides<'_>| {
        let codec = |convention| Codec::new(convention, sides.role, UVec2::new(2, 3), 5.0);
        let is_idle = job.wgsl.hand_written
            && *sides.upstream == Convention::default()
            && codec(sides.host?) == codec(sides.upstream)
            // An input's own `host` may be what this one takes back.
            && !sides.overrides_host;
        is_idle.then(|| format!(
            "`host` under `[wgsl.{}.{}]` has no effect: upstream is taken to store it in the same way. Add `upstream` beside it",
            sides.table, sides.name
        ))
    };
    sides(&job.manifest).filter_map(warning).collect()
}

/// The conventions of a resource that the `[wgsl]` table names.
#[derive(Clone, Copy)]
struct Sides<'a> {
    table: &'static str,
    name: &'a str,
    role: Option<Role>,
    upstream: &'a Convention,
    /// The table's own.
    host: Option<&'a Convention>,
    overrides_host: bool,
}

fn sides(manifest: &Manifest) -> impl Iterator<Item = Sides<'_>> {
    let table = &manifest.hand_written;
    let inputs = table.inputs.iter().map(|(name, own)| Sides {
        table: "input",
        name,
        role: manifest.inputs[name].role,
        upstream: &manifest.inputs[name].upstream,
        host: own.host.as_ref(),
        // A role says what the numbers mean, so the default is a statement there.
        overrides_host: manifest.inputs[name].role.is_some(),
    });
    let textures = table.textures.iter().map(|(name, own)| Sides {
        table: "texture",
        name,
        role: None,
        upstream: &manifest.textures[name].upstream,
        host: own.host.as_ref(),
        overrides_host: manifest.textures[name].host.is_some(),
    });
    inputs.chain(textures)
}
