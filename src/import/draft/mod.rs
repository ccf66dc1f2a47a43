//! Drafts a `port.toml` from an upstream's reflection, data flow and names.
//!
//! Every guess is written with its evidence. What cannot be known is written as a question, which
//! stops `verify` and not `regen`.

mod document;
mod entries;
mod graph;
mod host;
mod roles;
mod shaders;
mod sizes;
mod uniforms;
mod vertex;
mod wiring;
mod words;

use std::collections::BTreeSet;
use std::path::Path;

use shaderport_manifest::Manifest;
use shaderport_translate::{Action, Rewrite, Step};

pub use host::Host;
pub use words::plain_name;

use crate::cli::output;
use crate::error::Result;
use crate::generate;
use crate::import::upstream::{Snapshot, licence};
use crate::project::port::Port;
use crate::project::{MANIFEST, PORTS};
use document::{Document, inline_table, key, list, quoted};
use graph::Graph;
use host::Bridge;
use sizes::Sizes;
use wiring::Wiring;

pub struct Request<'a> {
    pub port: &'a str,
    /// The upstream folder, as the manifest is to name it.
    pub folder: &'a str,
    pub snapshot: &'a Snapshot,
    /// Where the snapshot's files are for now.
    pub staged: &'a Path,
    pub defines: &'a [(String, String)],
    pub host: &'a Host,
}

/// The text of the manifest.
pub fn manifest(request: &Request) -> Result<String> {
    let graph = Graph::of(shaders::find_passes(
        request.snapshot,
        request.staged,
        request.defines,
    )?);
    let sizes = Sizes::of(&graph);
    let wiring = Wiring::of(&graph, &sizes, request.host);

    let mut head = heading(request, &graph);
    let mut bridges = wiring.write_inputs(&mut head);
    bridges.extend(wiring.other_bridges());

    let mut tail = Document::default();
    wiring.write_textures(&mut tail);
    wiring.write_buffers(&mut tail);
    wiring.write_passes(&mut tail);
    let uniforms = uniforms::guess(&graph, &sizes, wiring.is_temporal());
    if !uniforms.is_empty() {
        tail.table("[uniforms]");
        uniforms
            .iter()
            .for_each(|(name, guess)| tail.guess(&key(name), &guess.value, &guess.evidence));
    }
    if sizes.resamples {
        tail.table("[verify]");
        tail.guess(
            "ratios",
            "[1.5, 2]",
            "at 1:1 every pixel lands on a tie between two texels, which drivers round either way",
        );
    }

    let assemble = |bridges: &[Bridge], counts: &[usize]| {
        format!("{}{}{}", head.0, rewrite_tables(bridges, counts), tail.0)
    };
    let port_of = |text: String| -> Result<Port> {
        let manifest = Manifest::parse(&format!("{PORTS}/{}/{MANIFEST}", request.port), text)?;
        Ok(Port {
            name: request.port.to_owned(),
            dir: request.staged.to_owned(),
            upstream_dir: request.staged.to_owned(),
            manifest,
        })
    };
    let motion = bridges
        .iter_mut()
        .find(|bridge| bridge.name.ends_with("-motion"));
    if let Some((bridge, test)) = motion.zip(wiring.motion_fallback())
        && let Some(condition) = fallback_condition(&port_of(assemble(&[], &[]))?, test)
    {
        bridge.steps.insert(
            0,
            vec![("assume", quoted(&condition)), ("is", "true".to_owned())],
        );
    }
    let counts = count_sites(&port_of(assemble(&bridges, &[]))?)?;
    warn_of_unused(request.host, &head.0);
    Ok(assemble(&bridges, &counts))
}

fn heading(request: &Request, graph: &Graph) -> Document {
    let mut document = Document::default();
    document.comment(
        "Drafted by `shaderport add`. Each guess has its evidence in a comment: read them through.",
    );
    document.comment("What the shaders do not tell is a question, which stops `verify` until a value replaces it.");
    document.set("format", "1");
    document.table("[upstream]");
    document.set("dir", &quoted(request.folder));
    licence::spdx(&request.snapshot.files).inspect(|spdx| document.set("license", &quoted(spdx)));
    if !request.defines.is_empty() {
        let defines: indexmap::IndexMap<&str, String> = request
            .defines
            .iter()
            .map(|(name, value)| (name.as_str(), quoted(value)))
            .collect();
        document.set("defines", &inline_table(&Vec::from_iter(defines)));
    }
    if !request.snapshot.include_dirs.is_empty() {
        document.set("include-dirs", &list(&request.snapshot.include_dirs));
    }
    let shaders = graph.passes.iter().flat_map(|pass| pass.shaders());
    let features: BTreeSet<String> = shaders
        .flat_map(|shader| &shader.interface.reflection.features)
        .map(ToString::to_string)
        .collect();
    if !features.is_empty() {
        document.table("[target]");
        document.guess(
            "features",
            &list(features),
            "the shaders do not fit core WebGPU",
        );
    }
    document
}

/// `counts` has one number for each step of each rewrite in turn.
fn rewrite_tables(bridges: &[Bridge], counts: &[usize]) -> String {
    let mut document = Document::default();
    let mut counts = counts.iter();
    for bridge in bridges {
        let counted = bridge.steps.iter().map(|step| {
            [
                &step[..],
                &[("sites", counts.next().unwrap_or(&1).to_string())],
            ]
            .concat()
        });
        let steps: Vec<_> = counted.collect();
        document.table("[[rewrite]]");
        if !matches!(&steps[..], [only] if only[0] == ("use", quoted(bridge.name))) {
            document.set("name", &quoted(bridge.name));
        }
        bridge
            .keys
            .iter()
            .for_each(|(name, value)| document.set(name, value));
        match &steps[..] {
            [only] => only
                .iter()
                .for_each(|(name, value)| document.set(name, value)),
            _ => document.set(
                "steps",
                &format!(
                    "[\n{}]",
                    steps
                        .iter()
                        .map(|step| format!("  {},\n", inline_table(step)))
                        .collect::<String>()
                ),
            ),
        }
    }
    document.0
}

/// Upstream's own spelling of its test for "motion was written here", if a pattern finds just that test.
fn fallback_condition(port: &Port, (channel, tests): (usize, usize)) -> Option<String> {
    let pattern = format!("$stored.{} > 0.0", ['x', 'y', 'z', 'w'][channel]);
    let probe = Rewrite::new(
        "probe",
        vec![Step::new(Action::assume(&pattern, true), None)],
    );
    let passes = port.translate(&[probe]).ok()?;
    let sites: Vec<&String> = generate::matches(&passes)
        .flat_map(|found| &found.sites)
        .map(|site| &site.text)
        .collect();
    (sites.len() == tests && sites.iter().all(|site| *site == sites[0])).then(|| sites[0].clone())
}

fn count_sites(port: &Port) -> Result<Vec<usize>> {
    let rewrites = port.rewrites()?;
    let passes = port.translate(&rewrites)?;
    let mut counts = Vec::new();
    for rewrite in &rewrites {
        // Several of the translator's steps may make one of the manifest's. The last of them has its count.
        let mut sites = 0;
        for (index, step) in rewrite.steps.iter().enumerate() {
            let found = generate::matches(&passes)
                .filter(|found| found.rewrite == rewrite.name && found.step == index);
            sites += found.map(|found| found.sites.len()).sum::<usize>();
            if step.sites.is_some() {
                counts.push(std::mem::take(&mut sites));
            }
        }
    }
    Ok(counts)
}

fn warn_of_unused(host: &Host, inputs: &str) {
    for (given, role) in [
        (host.reversed_depth.is_some(), "depth"),
        (host.motion_in_pixels.is_some(), "motion"),
    ] {
        if given && !inputs.contains(&format!("role = \"{role}\"")) {
            output::warn(format_args!(
                "--host names a {role} convention, but no input was recognised as {role}, so no rewrite was drafted for it"
            ));
        }
    }
}
