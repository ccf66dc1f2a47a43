//! `--report DIR`: the verdicts as one self-contained page, and as JUnit XML.

mod graph;
mod listing;
pub mod pictures;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use serde::Serialize;
use shaderport_manifest::Pass;
use shaderport_manifest::lock::plain_text;
use shaderport_oracle::{Check, Outcome, Proof, Verdict, Wgsl};

use crate::error::{Error, Result};
use crate::generate::Generated;
use crate::generate::textdiff;
use crate::project::files::{self, Changes};
use crate::project::port::{Port, Translated};
use graph::Graph;
use listing::{Listing, Sources, used_files};
use pictures::Comparison;

const FILES: [(&str, &str); 2] = [
    ("index.html", include_str!("index.html")),
    ("junit.xml", include_str!("junit.xml")),
];
const SCRIPT: &str = concat!(include_str!("listing.js"), include_str!("viewer.js"));
/// Both files hold this, which tells them from a user's own of the same name.
const MARK: &str = "<!-- Written by shaderport. -->";

pub struct Report {
    dir: PathBuf,
    sections: Vec<Section>,
}

#[derive(Serialize)]
struct Section {
    verdict: Verdict,
    outcome: Outcome,
    /// The verdict as the terminal shows it.
    text: String,
    proofs: Vec<ProofRow>,
    checks: Vec<Row>,
    comparisons: Vec<Comparison>,
    graph: Option<Graph>,
    /// Each line with its CSS class.
    diff: Vec<(&'static str, String)>,
    listings: Vec<Listing>,
}

#[derive(Serialize)]
struct Row {
    title: String,
    /// With the first outlier and the hint.
    text: String,
    #[serde(flatten)]
    check: Check,
}

#[derive(Serialize)]
struct ProofRow {
    outcome: Outcome,
    /// Without the premises, which are listed apart.
    summary: String,
    #[serde(flatten)]
    proof: Proof,
}

impl Report {
    /// Fails now, not after the run, if `dir` holds files that are not ours to replace.
    pub fn start(dir: &Path) -> Result<Self> {
        for path in FILES.map(|(name, _)| dir.join(name)) {
            if files::read_if_present(&path)?
                .is_some_and(|bytes| !plain_text(&bytes).contains(MARK))
            {
                let cause = format!(
                    "{} is not a report of shaderport's, so it is not replaced",
                    path.display()
                );
                return Err(Error::input(cause).help("give --report another folder"));
            }
        }
        Ok(Self {
            dir: dir.to_owned(),
            sections: Vec::new(),
        })
    }

    /// `wgsl_dir` holds the files that were judged, if those are not the port's own.
    pub fn add(
        &mut self,
        port: &Port,
        wgsl_dir: Option<&Path>,
        verdict: &Verdict,
        comparisons: Vec<Comparison>,
    ) -> Result<()> {
        let mut section = Section {
            comparisons,
            ..Section::of(verdict.clone())
        };
        // A port written by hand may have an upstream that we cannot translate.
        let generated = Generated::of(port).ok();
        let passes = generated
            .as_ref()
            .map_or(&[][..], |generated| &generated.passes);
        section.graph = Some(Graph::of(&port.manifest, |pass, name| {
            let translated = passes
                .iter()
                .filter(|translated| translated.name == *pass.name);
            let mut resources = translated
                .flat_map(Translated::modules)
                .flat_map(|module| &module.reflection.resources);
            resources.any(|resource| resource.glsl_name == name)
        }));
        if let (Some(generated), None) = (&generated, wgsl_dir) {
            section.diff = textdiff::without_styles(&generated.diff)
                .lines()
                .map(diff_line)
                .collect();
        }
        let lead = section.comparisons.first().and_then(|first| first.failure);
        let lead = lead.map(|index| &verdict.checks[index]);
        section.listings = listings(port, wgsl_dir, passes, verdict, lead)?;
        self.sections.push(section);
        Ok(())
    }

    /// Any of `ports` that got no verdict counts as failed, so that a report is never greener than its run.
    pub fn write(mut self, ports: &[String]) -> Result<PathBuf> {
        for port in ports {
            if !self
                .sections
                .iter()
                .any(|section| section.verdict.port == *port)
            {
                let cause = "an error stopped it before the oracle ran: see the command's output";
                self.sections.push(Section::of(Verdict::unfinished(
                    port,
                    Outcome::Failed,
                    cause,
                )));
            }
        }
        let mut changes = Changes::default();
        for (name, template) in FILES {
            changes.write(self.dir.join(name), render(name, template, &self.sections));
        }
        changes.commit()?;
        Ok(self.dir.join(FILES[0].0))
    }
}

/// One for each WGSL file that was judged, those with a fault first. `lead` is the check whose pictures the page opens on.
fn listings(
    port: &Port,
    wgsl_dir: Option<&Path>,
    passes: &[Translated],
    verdict: &Verdict,
    lead: Option<&Check>,
) -> Result<Vec<Listing>> {
    let judged = match wgsl_dir {
        Some(dir) => Wgsl::load_hand_written(dir, &port.manifest),
        None => Wgsl::load(&port.dir, &port.manifest),
    };
    let modules: IndexMap<_, _> = passes
        .iter()
        .flat_map(Translated::modules_by_file)
        .collect();
    let shaders = port.manifest.passes.iter().flat_map(Pass::files);
    let shaders = shaders.map(|file| port.upstream_dir.join(file.as_str()));
    let included = modules.values().flat_map(|module| used_files(module));
    let everything: Vec<PathBuf> = shaders.chain(included).collect();
    let mut listings = Vec::new();
    for (name, wgsl) in &judged.unwrap_or_default().as_written() {
        let translation = modules.get(name).copied();
        let sources = Sources {
            dir: &port.upstream_dir,
            paths: translation.map_or_else(|| everything.clone(), |own| used_files(own).collect()),
            translation,
        };
        listings.push(Listing::of(name, wgsl, sources, verdict, lead)?);
    }
    listings.sort_by_key(|listing| !listing.has_faults());
    Ok(listings)
}

impl Section {
    fn of(verdict: Verdict) -> Self {
        let row = |check: &Check| Row {
            title: check.title(),
            text: check.to_string(),
            check: check.clone(),
        };
        let proof_row = |proof: &Proof| {
            let mut bare = proof.clone();
            bare.premises.clear();
            ProofRow {
                outcome: proof.outcome(),
                summary: bare.summary(),
                proof: proof.clone(),
            }
        };
        Self {
            proofs: verdict.proofs.iter().map(proof_row).collect(),
            outcome: verdict.outcome(),
            text: verdict.to_string(),
            checks: verdict.checks.iter().map(row).collect(),
            comparisons: Vec::new(),
            graph: None,
            diff: Vec::new(),
            listings: Vec::new(),
            verdict,
        }
    }
}

fn diff_line(line: &str) -> (&'static str, String) {
    let classes = [
        ("# rewrite:", "heading"),
        ("#", "comment"),
        ("--- ", "faint"),
        ("+++ ", "faint"),
        ("@@", "hunk"),
        ("+", "added"),
        ("-", "removed"),
    ];
    let class = classes.iter().find(|(start, _)| line.starts_with(start));
    (class.map_or("", |(_, class)| class), line.to_owned())
}

/// The name's extension turns escaping on for everything but our own style sheet and script.
fn render(name: &str, template: &str, sections: &[Section]) -> String {
    let own = |text: &str| Value::from_safe_string(text.to_owned());
    let values = context! { sections => Serde(sections), error_scale => Serde(pictures::error_scale()), mark => own(MARK), style => own(include_str!("page.css")), script => own(SCRIPT) };
    let text = Environment::new()
        .render_named_str(name, template, values)
        .expect("the templates are ours");
    // XML has no way to write these.
    text.replace(
        |c: char| {
            (c.is_control() && !matches!(c, '\n' | '\r' | '\t'))
                || matches!(c, '\u{FFFE}' | '\u{FFFF}')
        },
        "\u{FFFD}",
    ) + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_stays_text() {
        let sections = [Section::of(Verdict::unfinished(
            "a\"<b>",
            Outcome::Failed,
            "</pre><script>x()</script> & \u{1b}",
        ))];
        for (name, template) in FILES {
            let text = render(name, template, &sections);
            assert!(
                text.contains("&lt;script&gt;x()") && text.contains("a&quot;&lt;b&gt;"),
                "{text}"
            );
            assert!(
                !text.contains("<script>x()")
                    && !text.contains("a\"<b>")
                    && !text.contains('\u{1b}')
            );
        }
    }

    #[test]
    fn both_files_lead_with_each_level_and_its_premises_as_text() {
        let mut verdict = Verdict::unfinished("blur", Outcome::Passed, "the first check");
        let mut proof = Proof::default();
        (proof.pass, proof.level) = ("<across>".into(), shaderport_oracle::ProofLevel::Real);
        proof.premises.push("`a` < \"1\"".into());
        verdict.proofs.push(proof);
        assert!(verdict.to_string().starts_with("blur: <across>: proved"));
        let sections = [Section::of(verdict)];
        for (name, template) in FILES {
            let text = render(name, template, &sections);
            let lead = text.split("run check").next().unwrap();
            let lead = lead.split("blur: &lt;across").next().unwrap();
            let lead = &lead[lead.find("&lt;across&gt;").expect(name)..];
            assert!(lead.contains("real"), "{lead}");
            assert!(lead.contains("`a` &lt; &quot;1&quot;"), "{lead}");
            assert!(!text.contains("<across>"));
        }
    }

    #[test]
    fn replaces_its_own_files_only_and_fails_a_port_with_no_verdict() {
        let dir = tempfile::tempdir().unwrap();
        for _ in 0..2 {
            Report::start(dir.path())
                .unwrap()
                .write(&["blur".to_owned()])
                .unwrap();
        }
        let junit = std::fs::read_to_string(dir.path().join("junit.xml")).unwrap();
        assert!(
            junit.contains(r#"<testsuite name="blur" tests="1" failures="1" skipped="0">"#),
            "{junit}"
        );
        std::fs::write(dir.path().join("index.html"), "<h1>My site</h1>").unwrap();
        assert!(Report::start(dir.path()).is_err());
    }
}
