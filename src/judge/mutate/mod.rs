//! The ways in which `mutate` breaks a port. The list depends on the port alone, so that the
//! process which judges mutants can be replaced and carry on at an index.

mod code;
mod disguise;
pub mod fate;
pub mod workers;

use std::collections::BTreeSet;

use serde::Serialize;
use shaderport_oracle::{HostFault, Wgsl};
use shaderport_translate::{Location, Rewrite, Translation};

use crate::error::Result;
use crate::generate::{self, Generated};
use crate::judge::job;
use crate::project::files;
use crate::project::port::{Port, Translated};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Rewrite,
    Site,
    Input,
    Operator,
    MinMax,
    Comparison,
    Swizzle,
    Sign,
    Constant,
}

impl Kind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Rewrite => "rewrite dropped",
            Self::Site => "site dropped",
            Self::Input => "input negated",
            Self::Operator => "operator",
            Self::MinMax => "min and max",
            Self::Comparison => "comparison",
            Self::Swizzle => "swizzle",
            Self::Sign => "sign",
            Self::Constant => "constant",
        }
    }
}

#[derive(Serialize)]
pub struct Mutant {
    pub kind: Kind,
    /// Upstream's `file:line`, or the WGSL's for code that upstream does not have.
    pub at: Option<String>,
    pub change: String,
    /// The line as the mutant has it, or the site's GLSL.
    pub code: Option<String>,
    #[serde(skip)]
    mutation: Mutation,
    #[serde(skip)]
    mutated_at: Option<MutationSite>,
}

/// The line that a verdict on a mutant should name.
#[derive(Clone)]
enum MutationSite {
    Port {
        file: String,
        line: u32,
    },
    /// Any of the sites that a rewrite should have changed.
    Upstream(Vec<Location>),
}

enum Mutation {
    Rewrites(Vec<Rewrite>),
    Edit { file: String, edit: code::Edit },
    Fault(HostFault),
}

/// What the oracle is given in place of the port.
pub struct MutatedPort {
    pub wgsl: Wgsl,
    pub unchanged: Option<Wgsl>,
    pub fault: HostFault,
}

pub fn mutants(port: &Port, generated: &Generated) -> Result<Vec<Mutant>> {
    let mut all = dropped_rewrites(&port.rewrites()?, generated);
    all.extend(negated_inputs(port));
    for (file, module) in generated
        .passes
        .iter()
        .flat_map(Translated::modules_by_file)
    {
        all.extend(edits(port, file, module));
    }
    Ok(all)
}

fn place(location: &Location) -> String {
    format!("{}:{}", files::portable(&location.path), location.line)
}

fn dropped_rewrites(rewrites: &[Rewrite], generated: &Generated) -> Vec<Mutant> {
    let mut all = Vec::new();
    for (index, rewrite) in rewrites.iter().enumerate() {
        let name = &rewrite.name;
        let matches = generate::matches(&generated.passes).filter(|found| found.rewrite == *name);
        let sites: BTreeSet<_> = matches
            .flat_map(|found| &found.sites)
            .map(|site| (&site.location, &site.text))
            .collect();
        let mut others = rewrites.to_vec();
        others.remove(index);
        all.push(Mutant {
            kind: Kind::Rewrite,
            at: sites.first().map(|(location, _)| place(location)),
            change: format!("rewrite `{name}` dropped"),
            code: None,
            mutation: Mutation::Rewrites(others),
            mutated_at: Some(MutationSite::Upstream(
                sites.iter().map(|site| site.0.clone()).collect(),
            )),
        });
        // Dropping a rewrite's only site is the mutant above.
        for (location, text) in sites.iter().filter(|_| sites.len() > 1) {
            let mut all_but_one = rewrites.to_vec();
            all_but_one[index].skip = Some((*location).clone());
            all.push(Mutant {
                kind: Kind::Site,
                at: Some(place(location)),
                change: format!("this site of `{name}` dropped"),
                code: Some(text.to_string()),
                mutation: Mutation::Rewrites(all_but_one),
                mutated_at: Some(MutationSite::Upstream(vec![(*location).clone()])),
            });
        }
    }
    all
}

fn negated_inputs(port: &Port) -> Vec<Mutant> {
    let manifest = &port.manifest;
    let of_passes = manifest.passes.iter().flat_map(|own| own.uniforms.values());
    let uniforms = manifest.uniforms.values().chain(of_passes);
    let has_jitter = uniforms
        .flat_map(|uniform| uniform.value.iter().chain(&uniform.host))
        .any(|value| value.contains("jitter"));
    let has_motion = manifest
        .inputs
        .values()
        .any(|input| input.role == Some(shaderport_manifest::Role::Motion));
    let negated = |name: &str| {
        let mut fault = HostFault::default();
        fault.negate_jitter = name == "jitter";
        fault.negate_motion = name == "motion";
        Mutant {
            kind: Kind::Input,
            at: None,
            change: format!("the host's {name} negated"),
            code: None,
            mutation: Mutation::Fault(fault),
            mutated_at: None,
        }
    };
    let mut all = Vec::from_iter(has_jitter.then(|| negated("jitter")));
    all.extend(has_motion.then(|| negated("motion")));
    all
}

fn edits<'a>(
    port: &'a Port,
    file: String,
    module: &'a Translation,
) -> impl Iterator<Item = Mutant> + 'a {
    let wgsl = &module.wgsl;
    code::edits(wgsl).into_iter().map(move |edit| {
        let before = &wgsl[..edit.range.start];
        let line = before.matches('\n').count();
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        let in_wgsl = || format!("{}:{}", files::portable(&port.dir.join(&file)), line + 1);
        let old = &wgsl[edit.range.clone()];
        let change = match edit.with.as_str() {
            "" => format!("`{old}` dropped"),
            new => format!("`{old}` to `{new}`"),
        };
        Mutant {
            kind: edit.kind,
            at: Some(match module.source_map.get(line) {
                Some(Some(location)) => place(location),
                _ => in_wgsl(),
            }),
            change: format!("{change} at {file}:{}:{column}", line + 1),
            code: edit
                .apply(wgsl)
                .lines()
                .nth(line)
                .map(|text| text.trim().to_owned()),
            mutated_at: Some(MutationSite::Port {
                file: file.clone(),
                line: line as u32 + 1,
            }),
            mutation: Mutation::Edit {
                file: file.clone(),
                edit,
            },
        }
    })
}

impl Mutant {
    /// `wgsl` and `unchanged` are those of the port as it is generated.
    pub fn build(&self, port: &Port, wgsl: &Wgsl, unchanged: Option<&Wgsl>) -> Result<MutatedPort> {
        let mut broken = MutatedPort {
            wgsl: wgsl.clone(),
            unchanged: unchanged.cloned(),
            fault: HostFault::default(),
        };
        match &self.mutation {
            Mutation::Rewrites(rewrites) => {
                (broken.wgsl, broken.unchanged) = job::translated(port, rewrites)?
            }
            Mutation::Fault(fault) => broken.fault = fault.clone(),
            Mutation::Edit { file, edit } => {
                let text = &wgsl.files[file];
                broken.wgsl.files[file] = edit.apply(text);
                // A fault in a line that the `changes` rewrites leave alone would be in both ports.
                if let Some(unchanged) = &mut broken.unchanged
                    && let Some(same) = edit.carried(text, &unchanged.files[file])
                {
                    unchanged.files[file] = same.apply(&unchanged.files[file]);
                }
            }
        }
        Ok(broken)
    }
}
