//! Chooses among the values that a uniform's name could mean, by running the port with each against ground truth.
//!
//! Upstream and the port get the same drafted value, so comparing them cannot show that it is wrong.

use std::time::Duration;

use shaderport_manifest::UNCONFIRMED;
use toml_edit::DocumentMut;

use super::{isolate, job};
use crate::error::{Result, Status};
use crate::import::draft::Annotated;
use crate::project::files::Changes;
use crate::project::port::Port;
use crate::project::{MANIFEST, Project};

/// Each list starts with a value that is drafted from a uniform's name alone. The rest are what other shaders mean by such a name.
const CANDIDATES: [&[&str]; 5] = [
    &[
        "exposure",
        "previous_exposure / exposure",
        "exposure / previous_exposure",
        "1.0 / exposure",
        "1.0",
    ],
    &["previous_exposure", "1.0 / previous_exposure", "1.0"],
    &[
        "exposure / previous_exposure",
        "previous_exposure / exposure",
        "1.0",
    ],
    &[
        "previous_exposure / exposure",
        "exposure / previous_exposure",
        "exposure",
        "1.0",
    ],
    &["1.0 / ratio", "ratio"],
];
/// The lead in PSNR, in decibels, by which a candidate wins. A wrong factor that darkens bright edges can gain nearly 1 dB.
const MARGIN: f64 = 1.5;
const TIME_LIMIT: Duration = Duration::from_secs(120);

/// Each uniform whose drafted value has alternatives, with all its candidates.
fn ambiguous_uniforms(port: &Port) -> Vec<(String, &'static [&'static str])> {
    let uniforms = port.manifest.uniforms.iter();
    let candidates = |value: &str| {
        CANDIDATES
            .into_iter()
            .find(|candidates| candidates[0] == value)
    };
    uniforms
        .filter_map(|(name, uniform)| {
            Some((name.to_string(), candidates(uniform.value.as_ref()?)?))
        })
        .collect()
}

/// Puts the best of each ambiguous uniform's candidates in the manifest of a port that was just drafted.
/// Gives a line for each that it tried. With no GPU, or no ground truth, the draft stays as it is.
pub fn choose(project: &Project, port: &Port) -> Result<Vec<String>> {
    let uniforms = ambiguous_uniforms(port);
    let is_runnable =
        (port.manifest.questions.iter()).all(|question| question.key.starts_with("uniforms."));
    if uniforms.is_empty() || !is_runnable {
        return Ok(Vec::new());
    }
    // If the port does not run, `check` will say why.
    let Ok(Ok(Some(scores))) =
        isolate::ask::<Option<Vec<f64>>>(["rank", "--", &port.name], TIME_LIMIT)
    else {
        return Ok(Vec::new());
    };
    let mut draft: DocumentMut = port.manifest.source().parse().expect("it was just drafted");
    let (mut scores, mut lines) = (scores.into_iter(), Vec::new());
    for (name, candidates) in uniforms {
        let mut ranked: Vec<_> = candidates.iter().zip(scores.by_ref()).collect();
        let drafted = ranked[0];
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (best, score) = if ranked[0].1 > drafted.1 + MARGIN {
            ranked[0]
        } else {
            drafted
        };
        let others = ranked.iter().filter(|other| other.0 != best);
        let doubt = if others.clone().all(|other| score > other.1 + MARGIN) {
            ""
        } else {
            UNCONFIRMED
        };
        let others: Vec<_> = others
            .map(|(value, score)| format!("\"{value}\" {score:.2}"))
            .collect();
        let evidence = format!(
            "{doubt} it gives {score:.2} dB against ground truth, and {}",
            others.join(", ")
        );
        draft.section("uniforms").guess(&name, *best, &evidence);
        lines.push(format!("`{name}` = \"{best}\": {}", evidence.trim_start()));
    }
    let mut changes = Changes::default();
    changes.write(port.dir.join(MANIFEST), draft.to_string());
    project.commit(changes)?;
    Ok(lines)
}

/// The child's side of [`choose`].
pub fn run_child(name: &str) -> Result<Status> {
    isolate::answer(|| {
        let mut port = Port::load(&Project::find()?, name)?;
        // A uniform with an open question is most often a factor, so it runs as 1.
        let open = port.manifest.questions.drain(..);
        let open: Vec<_> = open
            .map(|question| {
                (
                    question.key["uniforms.".len()..].to_owned(),
                    "1.0".to_owned(),
                )
            })
            .collect();
        let mut settings = Vec::new();
        for (name, candidates) in ambiguous_uniforms(&port) {
            let tried = candidates
                .iter()
                .map(|value| (name.clone(), (*value).to_owned()));
            settings.extend(tried.map(|tried| [&[tried], &open[..]].concat()));
        }
        Ok(shaderport_oracle::rank(&job::fresh(&port)?, &settings)?)
    })
}
