//! A verdict's JSON, format 1. Every later release must open it whole, so a key here is never renamed
//! or removed, and a new one needs a default. The working types change freely.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{
    Adapter, Area, CheckKind, Edit, Outcome, ReferenceDriver, SceneLabel, WITHOUT_OPTIONAL,
};
use crate::{Coverage, Divergence, Measurement, Proof, ReferenceApi};

const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Verdict {
    format: u32,
    port: String,
    proofs: Vec<Proof>,
    adapter: Option<Adapter>,
    /// Absent from the first verdicts, when OpenGL was the only reference.
    reference: Option<ReferenceApi>,
    /// The reference's driver, on either API.
    gl: Option<ReferenceDriver>,
    seed: u64,
    hashes: IndexMap<String, String>,
    checks: Vec<super::Check>,
    coverage: Option<Coverage>,
    rewrites_off: Vec<String>,
    departures: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    guesses: Vec<shaderport_manifest::Guess>,
    metrics: Vec<Measurement>,
    warnings: Vec<String>,
    shim: Vec<Edit>,
    /// The worst of its checks, for scripts.
    outcome: Option<Outcome>,
}

impl From<super::Verdict> for Verdict {
    fn from(verdict: super::Verdict) -> Self {
        Self {
            format: FORMAT,
            outcome: Some(verdict.outcome()),
            port: verdict.port,
            adapter: verdict.adapter,
            reference: verdict.reference.as_ref().map(|driver| driver.api),
            gl: verdict.reference,
            seed: verdict.seed,
            hashes: verdict.hashes,
            proofs: verdict.proofs,
            checks: verdict.checks,
            coverage: verdict.coverage,
            rewrites_off: verdict.rewrites_off,
            departures: verdict.departures,
            guesses: verdict.guesses,
            metrics: verdict.metrics,
            warnings: verdict.warnings,
            shim: verdict.shim,
        }
    }
}

impl From<Verdict> for super::Verdict {
    fn from(json: Verdict) -> Self {
        let api = json.reference.unwrap_or(ReferenceApi::Gl);
        Self {
            port: json.port,
            adapter: json.adapter,
            reference: json.gl.map(|driver| ReferenceDriver { api, ..driver }),
            seed: json.seed,
            hashes: json.hashes,
            proofs: json.proofs,
            checks: json.checks,
            coverage: json.coverage,
            rewrites_off: json.rewrites_off,
            departures: json.departures,
            guesses: json.guesses,
            metrics: json.metrics,
            warnings: json.warnings,
            shim: json.shim,
            pictures: Vec::new(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Check {
    name: CheckKind,
    outcome: Outcome,
    pass: Option<String>,
    subject: Option<String>,
    scene: Option<String>,
    definition: String,
    summary: String,
    figures: IndexMap<String, f64>,
    first: Option<Outlier>,
    hint: Option<String>,
    /// The first of `divergences`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    divergence: Option<Divergence>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    divergences: Vec<Divergence>,
}

impl From<super::Check> for Check {
    fn from(check: super::Check) -> Self {
        Self {
            name: check.kind,
            outcome: check.outcome,
            pass: check.pass,
            subject: check.subject,
            scene: check.scene.map(|scene| scene.to_string()),
            definition: check.definition,
            summary: check.summary,
            figures: check.figures,
            first: check.first.map(Into::into),
            hint: check.hint,
            divergence: check.divergences.first().cloned(),
            divergences: check.divergences,
        }
    }
}

impl From<Check> for super::Check {
    fn from(json: Check) -> Self {
        Self {
            kind: json.name,
            outcome: json.outcome,
            pass: json.pass,
            subject: json.subject,
            scene: json.scene.as_deref().map(scene_label),
            definition: json.definition,
            summary: json.summary,
            figures: json.figures,
            first: json.first.map(Into::into),
            hint: json.hint,
            divergences: match json.divergences.is_empty() {
                true => Vec::from_iter(json.divergence),
                false => json.divergences,
            },
        }
    }
}

/// Reads what [`SceneLabel`] prints.
fn scene_label(text: &str) -> SceneLabel {
    let shorter = text.strip_suffix(WITHOUT_OPTIONAL);
    let text = shorter.unwrap_or(text);
    let scaled = (text.split_once(" at "))
        .and_then(|(name, ratio)| Some((name, ratio.strip_suffix('x')?.parse::<f64>().ok()?)));
    SceneLabel {
        name: scaled.map_or(text, |(name, _)| name).to_owned(),
        ratio: scaled.map(|(_, ratio)| ratio),
        lacks_optional_inputs: shorter.is_some(),
    }
}

#[derive(Serialize, Deserialize)]
struct Outlier {
    frame: u32,
    texel: [u32; 2],
    /// Such as `buffer`, or `border of level 2`.
    region: String,
    upstream: String,
    port: String,
}

impl From<super::Outlier> for Outlier {
    fn from(outlier: super::Outlier) -> Self {
        Self {
            frame: outlier.frame,
            texel: outlier.texel,
            region: outlier.region(),
            upstream: outlier.upstream,
            port: outlier.port,
        }
    }
}

impl From<Outlier> for super::Outlier {
    fn from(json: Outlier) -> Self {
        let (area, plane) = json.region.split_once(" of ").unzip();
        Self {
            frame: json.frame,
            texel: json.texel,
            area: match area.unwrap_or(&json.region) {
                "buffer" => Area::Buffer,
                "border" => Area::Border,
                _ => Area::Interior,
            },
            plane: plane.map(str::to_owned),
            upstream: json.upstream,
            port: json.port,
        }
    }
}
