//! Both sides share a drafted value, so no comparison can fault it. Where its name fits several, each is tried against ground truth.

use std::time::Duration;

use toml_edit::DocumentMut;

use super::{isolate, job};
use crate::error::{Result, Status};
use crate::import::draft::{Annotated, UNCONFIRMED};
use crate::project::files::Changes;
use crate::project::port::Port;
use crate::project::{MANIFEST, Project};

/// Each value that is drafted by a name alone, and then the others that upstreams give that name to.
const RIVALS: [&[&str]; 4] = [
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
    &["1.0 / ratio", "ratio"],
];
/// In decibels. Less is no evidence: a wrong factor that darkens bright edges can gain nearly 1.
const MARGIN: f64 = 1.5;
const PATIENCE: Duration = Duration::from_secs(120);

/// Each uniform in doubt, with its candidates.
fn doubts(port: &Port) -> Vec<(String, &'static [&'static str])> {
    let uniforms = port.manifest.uniforms.iter();
    let rivals = |value: &str| RIVALS.into_iter().find(|rivals| rivals[0] == value);
    uniforms
        .filter_map(|(name, uniform)| Some((name.to_string(), rivals(uniform.value.as_ref()?)?)))
        .collect()
}

/// Puts the best of each doubtful uniform's candidates in the manifest of a port that was just drafted.
/// Gives a line for each that it tried. With no GPU, or no ground truth, the draft stays as it is.
pub fn settle(project: &Project, port: &Port) -> Result<Vec<String>> {
    let doubts = doubts(port);
    let is_runnable =
        (port.manifest.questions.iter()).all(|question| question.key.starts_with("uniforms."));
    if doubts.is_empty() || !is_runnable {
        return Ok(Vec::new());
    }
    // What stops the port from running is for `check` to say.
    let Ok(Ok(Some(scores))) =
        isolate::ask::<Option<Vec<f64>>>(["rank", "--", &port.name], PATIENCE)
    else {
        return Ok(Vec::new());
    };
    let mut draft: DocumentMut = port.manifest.source().parse().expect("it was just drafted");
    let (mut scores, mut lines) = (scores.into_iter(), Vec::new());
    for (name, rivals) in doubts {
        let mut ranked: Vec<_> = rivals.iter().zip(scores.by_ref()).collect();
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

/// The child's side of [`settle`].
pub fn run_child(name: &str) -> Result<Status> {
    isolate::answer(|| {
        let mut port = Port::load(&Project::find()?, name)?;
        // An open question is most often a factor.
        let open = port.manifest.questions.drain(..);
        let open: Vec<_> = open
            .map(|question| {
                (
                    question.key["uniforms.".len()..].to_owned(),
                    "1.0".to_owned(),
                )
            })
            .collect();
        let mut candidates = Vec::new();
        for (name, rivals) in doubts(&port) {
            let tried = rivals
                .iter()
                .map(|value| (name.clone(), (*value).to_owned()));
            candidates.extend(tried.map(|tried| [&[tried], &open[..]].concat()));
        }
        Ok(shaderport_oracle::rank(&job::fresh(&port)?, &candidates)?)
    })
}
