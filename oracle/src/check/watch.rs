//! Looks for what would make a pass mean little: a target that upstream leaves blank, and loads past an
//! edge, on which adapters differ.

use indexmap::IndexMap;
use shaderport_plan::resources::ResourceKind;

use super::shown::Shown;
use super::upstream::ReferenceFrame;
use crate::backend::devices::Devices;
use crate::backend::side::Upstream;
use crate::error::Stop;
use crate::verdict::grouped;
use crate::{Check, CheckKind, Outcome, Proof, ProofLevel, Verdict};

/// How many frames are searched for loads past an edge, which occur in most frames or in none.
const PROBED_FRAMES: u32 = 2;

pub(crate) struct Watch<'a> {
    upstream: &'a Upstream<'a>,
    /// Upstream with every load clamped, if any is not already.
    clamped: Option<Upstream<'a>>,
    /// By pass: an undeclared load past the edge reached a target.
    loads_outside: Vec<bool>,
    /// By pass.
    has_run: Vec<bool>,
    /// By pass and resource.
    shown: IndexMap<(usize, usize), Shown>,
}

impl<'a> Watch<'a> {
    pub fn new(devices: &Devices<'a>, upstream: &'a Upstream<'a>) -> Self {
        let passes = upstream.manifest.passes.iter().enumerate();
        // Upstream does nothing in a pass that only the port has.
        let passes = passes.filter(|(_, pass)| upstream.manifest.whole_of(pass).is_none());
        let targets = passes.flat_map(|(index, pass)| {
            let written = pass
                .write
                .values()
                .filter_map(|write| upstream.resources.index(&write.resource));
            let written =
                written.filter(|&resource| upstream.resources[resource].counterpart == resource);
            written.map(move |resource| ((index, resource), Shown::default()))
        });
        Self {
            upstream,
            clamped: devices.fully_clamped(),
            loads_outside: vec![false; upstream.passes.len()],
            has_run: vec![false; upstream.passes.len()],
            shown: targets.collect(),
        }
    }

    pub fn look(
        &mut self,
        ReferenceFrame {
            stimulus, record, ..
        }: &ReferenceFrame,
    ) -> Result<(), Stop> {
        for run in &record.passes {
            self.has_run[run.pass] = true;
            for (&(pass, resource), shown) in
                self.shown.iter_mut().filter(|own| own.0.0 == run.pass)
            {
                let [before, after] = [&run.before[resource], &run.after[resource]];
                match self.upstream.resources[resource].kind {
                    _ if shown.lack().is_none() => {}
                    ResourceKind::Buffer => shown.add_buffer(before, after),
                    _ => {
                        let has_alpha = !record.without_alpha.contains(&(pass, resource));
                        for plane in after.shape.planes() {
                            shown.add_texture(&before.plane(plane), &after.plane(plane), has_alpha);
                        }
                    }
                }
            }
        }
        let facts = &stimulus.facts;
        let probes =
            facts.frame < PROBED_FRAMES && !stimulus.absent && facts.choices.trial.is_none();
        let Some(clamped) = self.clamped.as_ref().filter(|_| probes) else {
            return Ok(());
        };
        for run in &record.passes {
            let mut stages = self.upstream.passes[run.pass].1.spirv.iter();
            if !self.loads_outside[run.pass] && stages.any(|stage| stage.has_raw_loads) {
                let written =
                    clamped.run_pass(run.pass, &facts.at_turn(&run.turn), &record.given(run))?;
                self.loads_outside[run.pass] =
                    (written.iter()).any(|(resource, texels)| *texels != *run.after[*resource]);
            }
        }
        Ok(())
    }

    fn only_resets(&self, pass: usize, resource: usize) -> bool {
        let writes = self.upstream.manifest.passes[pass].write.values();
        let mut own =
            writes.filter(|write| write.resource == self.upstream.resources[resource].name);
        own.all(|write| write.resets)
    }

    /// A skipped check for each target on which no port could have failed. One value is enough to show
    /// that a proved pass runs, and the proof says the rest.
    pub fn nothing_shown(&self, proofs: &[Proof]) -> Vec<Check> {
        let check = |(&(pass, resource), shown): (&(usize, usize), &Shown)| {
            let is_enough = shown.is_one_value() && proofs[pass].level > ProofLevel::None;
            let lack = shown.lack().filter(|_| {
                self.has_run[pass] && !is_enough && !self.only_resets(pass, resource)
            })?;
            let summary = format!(
                "nothing was shown: in every scene and trial, upstream {lack}\ncheck the pass's inputs and uniforms in the manifest"
            );
            Some(Check {
                pass: Some(self.upstream.manifest.passes[pass].name.to_string()),
                subject: Some(self.upstream.resources[resource].name.to_string()),
                ..Check::new(CheckKind::Upstream, Outcome::Skipped, summary)
            })
        };
        let idle = (self.upstream.manifest.passes.iter().zip(&self.has_run)).filter(|own| !own.1);
        let summary = "nothing was shown: the pass ran in no scene and no trial\ncheck its `when`, its `indirect` arguments and its group's `times`";
        let idle = idle.map(|(pass, _)| Check {
            pass: Some(pass.name.to_string()),
            ..Check::new(CheckKind::Upstream, Outcome::Skipped, summary)
        });
        self.shown.iter().filter_map(check).chain(idle).collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        let manifest = self.upstream.manifest;
        let loads_outside = manifest.passes.iter().zip(&self.loads_outside).filter(|(_, is_seen)| **is_seen).map(|(pass, _)| {
            format!("in pass `{}` a load past a texture's edge reaches the output, and adapters differ on what it gives; declare `outside = \"clamp\"` and clamp the loads", pass.name)
        });
        let loosened = manifest.textures.iter().filter_map(|(name, texture)| {
            Some(format!(
                "the manifest lets `{name}` differ by {}",
                texture.tolerance?
            ))
        });
        let flat = self.shown.iter().filter_map(|(&(pass, resource), shown)| {
            let (name, writer) = (&self.upstream.resources[resource].name, &manifest.passes[pass].name);
            match self.only_resets(pass, resource) {
                true => (shown.lack()).map(|_| format!("pass `{writer}` shows nothing in `{name}`, which the manifest says it only resets")),
                false => (shown.is_flat()).then(|| format!("upstream leaves one value all over `{name}` in every scene")),
            }
        });
        loads_outside.chain(flat).chain(loosened).collect()
    }
}

/// A warning for each kind of difference that passed without being shown to be rounding.
pub(crate) fn excuses(verdict: &Verdict) -> Vec<String> {
    let driver = verdict
        .adapter
        .as_ref()
        .map_or("", |adapter| &adapter.driver);
    let drivers_fault = format!(
        "differ although the port is proved, and gives upstream's values when replayed on the same bytes: \
         the driver ({driver}), or naga on the way to it, does not compute what the shaders say"
    );
    let kinds = [
        (
            "undefined",
            "differ where upstream does what GLSL leaves undefined, and are not counted",
        ),
        (
            "race",
            "differ because upstream's result depends on the order of its invocations; the port is proved, and has the same race",
        ),
        ("driver", &drivers_fault),
    ];
    let warning = |(figure, meaning): (&str, &str)| {
        let counts = verdict
            .checks
            .iter()
            .filter_map(|check| check.figures.get(figure));
        let count: f64 = counts.sum();
        (count > 0.0).then(|| format!("{} texels or words {meaning}", grouped(count as u64)))
    };
    kinds.into_iter().filter_map(warning).collect()
}
