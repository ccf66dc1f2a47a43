//! The manifest's inputs, and the rewrites that bridge the host's conventions to upstream's.

use naga::ScalarKind;
use toml_edit::{Item, Table};

use super::document::{Annotated, ask};
use super::graph::At;
use super::motion::Encoding;
use super::rewrites::Drafted;
use super::role::Role;
use super::roles;
use super::wiring::Wiring;
use crate::import::flow::ReadKind;

impl Wiring<'_> {
    pub fn role(&self, reads: &[At]) -> Option<(Role, String)> {
        roles::of(self.graph, reads[0], self.motion.as_ref())
    }

    /// Writes the inputs, and gives the rewrites that their conventions call for.
    pub fn write_inputs(&self, inputs: &mut Table) -> Vec<Drafted> {
        let (mut rewrites, mut flipped_depths) = (Vec::new(), Vec::new());
        for (name, reads) in &self.inputs {
            let mut table = Table::new();
            let (end, role) = (self.graph.read(reads[0]), self.role(reads));
            match &role {
                Some((role, evidence)) => table.guess("role", role.word(), evidence),
                None => table.note("No role: it gets a seeded pattern."),
            }
            if end.declared_format.is_some() || end.kind != ScalarKind::Float {
                table.set("format", end.format().name());
            }
            let is_sampled = reads
                .iter()
                .any(|at| self.is_read_by(*at, ReadKind::Sample));
            match role {
                Some((Role::Depth, _)) => flipped_depths.extend(
                    self.write_depth(&mut table, &end.name)
                        .then_some(end.name.as_str()),
                ),
                Some((Role::Motion, _)) => {
                    rewrites.extend(self.write_motion(&mut table, &end.name))
                }
                _ if is_sampled && end.is_filterable() => {
                    table.guess("filter", "linear", "it is sampled")
                }
                _ => {}
            }
            self.write_outside(&mut table, reads.iter().copied());
            inputs.insert(name, Item::Table(table));
        }
        if !flipped_depths.is_empty() {
            let mut rewrite = Drafted::using("reversed-depth", &flipped_depths, Vec::new());
            if self.host.reversed_depth == Some(false) {
                rewrite.name = "standard-depth";
                rewrite.keys.set("why", "The host's near plane is at 0.");
            }
            rewrites.insert(0, rewrite);
        }
        rewrites
    }

    /// Says whether the host's depth is the reverse of upstream's.
    fn write_depth(&self, table: &mut Table, name: &str) -> bool {
        let word = |reversed| if reversed { "reversed" } else { "standard" };
        let found = roles::depth_order(self.graph, name);
        match &found {
            Some((reversed, evidence)) => table.guess("upstream", word(*reversed), evidence),
            None if self.host.reversed_depth.is_some() || self.is_temporal() => {
                let question = format!(
                    "Is the near plane at 0 (\"standard\") or at 1 (\"reversed\") in `{name}`, as upstream reads it?"
                );
                table.guess(
                    "upstream",
                    ask(&question),
                    "nothing in the shaders tells; rewrites are drafted for \"standard\"",
                );
            }
            None => {}
        }
        self.host
            .reversed_depth
            .inspect(|reversed| table.set("host", word(*reversed)));
        self.host
            .reversed_depth
            .is_some_and(|host| host != found.is_some_and(|(reversed, _)| reversed))
    }

    fn write_motion(&self, table: &mut Table, name: &str) -> Option<Drafted> {
        let Some(motion) = self.motion.as_ref().filter(|motion| motion.input == name) else {
            if self.host.motion_in_pixels.is_some() || self.is_temporal() {
                let question = format!(
                    "How does upstream store motion in `{name}`? Give such as {{ units = \"ndc\", y = \"down\" }}. If the host's differs, add `host` and a `uv-motion` or `pixel-motion` rewrite."
                );
                table.guess(
                    "upstream",
                    ask(&question),
                    "it could not be followed to a read of history",
                );
            }
            return None;
        };
        let encoding = Encoding::of(motion);
        let axis = |index: usize| {
            let decoding = motion.axes[index];
            format!(
                "{:+.6} * {} {:+.6}",
                decoding.slope,
                ['r', 'g', 'b', 'a'][decoding.channel],
                decoding.offset + 0.0
            )
        };
        let evidence = match motion.per_uv > 2.0 {
            true => format!(
                "it is divided by the picture's size, and `{}` is read that far away",
                motion.history
            ),
            false => format!(
                "`{}` is read at UV + ({}, {})",
                motion.history,
                axis(0),
                axis(1)
            ),
        };
        table.guess("upstream", encoding.convention(), &evidence);
        let in_pixels = self.host.motion_in_pixels?;
        table.set("host", encoding.host_convention(in_pixels));
        encoding.rewrite(name, in_pixels)
    }

    /// Upstream may take a stored zero for "no motion was written". Gives the channel that it tests, and the number of tests.
    pub fn motion_fallback(&self) -> Option<(usize, usize)> {
        let motion = self
            .motion
            .as_ref()
            .filter(|motion| Encoding::of(motion).is_biased())?;
        let reads = self.inputs.get(&motion.input)?.iter();
        let tests = reads.flat_map(|at| {
            let tests = &self.graph.passes[at.0]
                .shader
                .interface
                .flow
                .tested_above_zero;
            tests
                .iter()
                .filter(|(texture, _)| **texture == *self.graph.read(*at).key)
                .map(|(_, channel)| *channel)
        });
        let tests: Vec<usize> = tests
            .filter(|channel| motion.axes.iter().any(|axis| axis.channel == *channel))
            .collect();
        Some((*tests.first()?, tests.len()))
    }

    pub fn write_outside(&self, table: &mut Table, mut reads: impl Iterator<Item = At>) {
        if let Some(at) = reads.find(|at| self.is_clamped(*at)) {
            table.guess(
                "outside",
                "clamp",
                &format!("loads in `{}` can leave it", self.graph.passes[at.0].name),
            );
        }
    }

    pub fn clamped_loads(&self) -> Option<Drafted> {
        let same_texture = |a: At, b: At| match (self.graph.links.get(&a), self.graph.links.get(&b))
        {
            (Some(a), Some(b)) => a.from == b.from,
            (None, None) => self.graph.read(a).name == self.graph.read(b).name,
            _ => false,
        };
        let clamped = self.graph.reads().filter(|at| {
            self.graph
                .reads()
                .any(|other| same_texture(*at, other) && self.is_clamped(other))
        });
        let names: indexmap::IndexSet<&str> = clamped
            .filter(|at| self.is_read_by(*at, ReadKind::Load))
            .map(|at| self.graph.read(at).name.as_str())
            .collect();
        (!names.is_empty())
            .then(|| Drafted::using("clamped-loads", &Vec::from_iter(names), Vec::new()))
    }
}
