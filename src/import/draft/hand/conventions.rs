//! What a hand port means by its textures, where its code shows that upstream means something else.
//!
//! A convention excuses a difference, so each needs code that nobody writes by a slip.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use shaderport_ir::code::Slot;
use shaderport_manifest::{Convention, Depth, Manifest, Pass, Role, Text, UNCONFIRMED};
use toml::Value;
use toml_edit::Table;

use super::pairing::{ItemPair, ItemPairing};
use super::probe::{Probe, UNIFORM};
use super::side::{InterfaceItem, PassInterface};
use crate::import::draft::document::{Annotated, inline};
use crate::import::draft::main_files::identifiers;
use crate::import::draft::motion::MotionEncoding;
use crate::import::flow::Estimate;

/// A texel whose channels and their usual sums have nothing in common.
const TEXEL: [f64; 4] = [0.37, 1.93, 0.83, 0.59];

/// The tone curves that divide a colour by one more than its brightness: that in the manifest's
/// words, and as a function. With none, each channel is its own.
type Brightness = (Option<&'static str>, fn([f64; 4]) -> f64);
const BRIGHTNESSES: [Brightness; 3] = [
    (None, |[r, ..]| r),
    (
        Some("max(value.r, max(value.g, value.b))"),
        |[r, g, b, _]| r.max(g).max(b),
    ),
    (
        Some("dot(value, vec3(0.2126, 0.7152, 0.0722))"),
        |[r, g, b, _]| 0.2126 * r + 0.7152 * g + 0.0722 * b,
    ),
];

/// A pass whose bindings are paired. Each array holds upstream's and the port's.
pub struct PairedPass<'a> {
    pub pass: &'a Pass,
    pub pairing: ItemPairing<'a>,
    pub probes: Option<[Probe; 2]>,
}

impl<'a> PairedPass<'a> {
    fn sides(&self) -> [&'a PassInterface; 2] {
        [self.pairing.upstream, self.pairing.hand]
    }

    /// The resource behind a binding of upstream's.
    fn resource<'n>(&'n self, glsl: &'n str) -> &'n str {
        self.pass.read.get(glsl).map_or(glsl, |read| &read.resource)
    }

    /// The resource behind what the flow of `side` knows by `key`.
    fn resource_in(&self, side: &PassInterface, key: &str) -> Option<&str> {
        Some(self.resource(self.pairing.glsl_name(side, key)?))
    }

    /// Each resource that both sides read in this very pass, with its name in each side's flow.
    fn reads(&self) -> impl Iterator<Item = (&str, [&str; 2])> {
        let pairs = self.pairing.pairs.iter();
        let pairs = pairs.filter(|pair| {
            pair.upstream.class.is_resource() && pair.upstream.merged_from.is_none()
        });
        pairs.map(|pair| {
            (
                self.resource(&pair.upstream.name),
                items(pair).map(|it| &*it.key),
            )
        })
    }

    /// What each side writes to `resource`, by channel.
    fn written(&self, resource: &str) -> Option<[&[Estimate]; 2]> {
        let (key, _) = (self.pass.write.iter()).find(|own| *own.1.resource == *resource)?;
        let pair = (self.pairing.pairs.iter()).find(|pair| pair.upstream.name == **key);
        let [theirs, ours] = [0, 1].map(|side| {
            let (flow, item) = (&self.sides()[side].flow, pair.map(|pair| items(pair)[side]));
            match item.map(|item| (item.location, &item.key)) {
                Some((Some(location), _)) => flow.outputs.get(&Slot::Location(location)),
                Some((None, key)) => Some(&flow.textures.get(key.as_str())?.written),
                // A shader's only output needs no name.
                None => flow
                    .outputs
                    .values()
                    .next()
                    .filter(|_| flow.outputs.len() == 1),
            }
        });
        Some([theirs?, ours?])
    }

    /// The resource whose texel moves a read of history, and how each side decodes it.
    fn motion(&self, manifest: &Manifest) -> Option<(&str, [MotionEncoding; 2])> {
        let is_output_sized = |name: &str| {
            let texture = manifest.textures.get(name).map(|texture| &texture.size);
            let size = texture.or(manifest.inputs.get(name).map(|input| &input.size));
            let names = identifiers(size.and_then(Option::as_deref).unwrap_or_default());
            (names.iter()).any(|name| matches!(*name, "output" | "output_size"))
        };
        self.agreed(self.sides().map(|side| {
            let is_history = |key: &str| {
                let glsl = self.pairing.glsl_name(side, key).unwrap_or_default();
                self.pass.read.get(glsl).is_some_and(|read| read.age() > 0)
            };
            let is_large = |key: &str| self.resource_in(side, key).is_some_and(is_output_sized);
            let mut reads = side.flow.reads().filter(|read| is_history(&read.texture));
            reads.find_map(|read| MotionEncoding::at(&side.sizes, read, &is_large))
        }))
    }

    /// The same for what this pass makes `resource` from.
    fn motion_before(
        &self,
        resource: &str,
        encodings: [MotionEncoding; 2],
    ) -> Option<(&str, [MotionEncoding; 2])> {
        let (written, sides) = (self.written(resource)?, self.sides());
        self.agreed([0, 1].map(|side| encodings[side].before(&sides[side].sizes, written[side])))
    }

    fn agreed(
        &self,
        [theirs, ours]: [Option<(String, MotionEncoding)>; 2],
    ) -> Option<(&str, [MotionEncoding; 2])> {
        let (theirs, ours) = (theirs?, ours?);
        let name = self.resource_in(self.pairing.upstream, &theirs.0)?;
        (self.resource_in(self.pairing.hand, &ours.0) == Some(name))
            .then_some((name, [theirs.1, ours.1]))
    }

    /// Whether the port's shader passes `test`, and upstream's does not.
    fn only_the_port(&self, test: impl Fn(&Probe, usize) -> bool) -> bool {
        (self.probes.as_ref()).is_some_and(|[theirs, ours]| test(ours, 1) && !test(theirs, 0))
    }

    /// The port takes each texel from 1, and has no search for the nearest that goes upstream's way.
    /// One side must search, since a lone `1 - depth` is as likely a slip.
    fn reverses_depth(&self, keys: [&str; 2], is_reversed_upstream: bool) -> bool {
        let picks = [0, 1].map(|side| {
            let usage = self.sides()[side].flow.textures.get(keys[side]);
            usage.map_or([0; 2], |own| [own.smaller_picks, own.larger_picks])
        });
        picks != [[0; 2]; 2]
            && picks[1][usize::from(is_reversed_upstream)] == 0
            && self.only_the_port(|probe, side| {
                probe
                    .made_of(keys[side], TEXEL)
                    .has_directly(1.0 - TEXEL[0])
            })
    }

    /// The convention for upstream, if only the port compresses this texture.
    fn tone(&self, keys: [&str; 2]) -> Option<Vec<(&'static str, Value)>> {
        let [theirs, ours] = self.probes.as_ref()?.each_ref();
        let [theirs, ours] = [theirs.made_of(keys[0], TEXEL), ours.made_of(keys[1], TEXEL)];
        let mut curves = BRIGHTNESSES
            .iter()
            .flat_map(|own| [(own, 1.0), (own, UNIFORM)]);
        let ((brightness, _), exposure) = curves.find(|((_, brightness), exposure)| {
            let exposed = TEXEL.map(|channel| channel * exposure);
            let red = exposed[0] / (1.0 + brightness(exposed));
            ours.has(red) && !theirs.has(red)
        })?;
        let curve = |brightness| {
            let compress = format!("value / (1 + {brightness})");
            let expand = format!("value / max(1 - {brightness}, 1.0 / 65504)");
            (
                "curve",
                inline([("compress", compress), ("expand", expand)]),
            )
        };
        let tone = brightness.map_or(("tone", "compressed".into()), curve);
        let exposure = (exposure != 1.0).then(|| ("exposure", "frame".into()));
        Some(exposure.into_iter().chain([tone]).collect())
    }
}

fn items<'a>(pair: &ItemPair<'a>) -> [&'a InterfaceItem; 2] {
    [pair.upstream, pair.hand]
}

/// By any pass of either side. `None` if that is not known, or if more than shaders may use the texture.
fn channels_used(
    manifest: &Manifest,
    name: &Text,
    all: &[PairedPass<'_>],
) -> Option<BTreeSet<usize>> {
    let mut writes = manifest.passes.iter().flat_map(|pass| pass.write.values());
    let is_shared = writes.any(|write| {
        write.sources().any(|own| own == name) || (write.resource == *name && write.blend.is_some())
    });
    let is_swapped = manifest.interchanged().flatten().any(|own| own == name);
    if manifest.textures.get(name)?.role.is_some() || is_shared || is_swapped {
        return None;
    }
    let mut used = BTreeSet::new();
    let is_reader = |pass: &&Pass| pass.read.values().any(|read| read.resource == *name);
    for pass in manifest.passes.iter().filter(is_reader) {
        let paired = all.iter().find(|own| own.pass.name == pass.name)?;
        let (hand, probes) = (paired.pairing.hand, paired.probes.as_ref()?);
        if pass.vertex.is_some()
            || paired
                .pairing
                .unpaired(hand)
                .any(|own| own.class.is_resource())
        {
            return None;
        }
        for (_, keys) in paired.reads().filter(|own| own.0 == name.as_str()) {
            let probes = probes.iter().zip(keys);
            used.extend(probes.flat_map(|(probe, key)| probe.channels_used(key)));
        }
    }
    Some(used)
}

/// By resource, its keys under `[wgsl]` and the evidence for them.
#[derive(Default)]
pub struct Conventions(IndexMap<String, (toml::Table, Vec<String>)>);

impl Conventions {
    fn of(&mut self, resource: &str, evidence: &str) -> &mut toml::Table {
        let (keys, reasons) = self.0.entry(resource.to_owned()).or_default();
        if !reasons.iter().any(|known| known == evidence) {
            reasons.push(evidence.to_owned());
        }
        keys
    }

    /// Adds `entries` to the convention at `side`, which is `host` or `upstream`.
    pub fn guess<'e, T: Into<Value>>(
        &mut self,
        resource: &str,
        side: &str,
        entries: impl IntoIterator<Item = (&'e str, T)>,
        evidence: &str,
    ) {
        let known = self.of(resource, evidence).entry(side);
        if let Value::Table(known) = known.or_insert(toml::Table::new().into()) {
            known.extend((entries.into_iter()).map(|(key, own)| (key.to_owned(), own.into())));
        }
    }

    pub fn find(&mut self, manifest: &Manifest, passes: &[PairedPass<'_>]) {
        for (index, own) in passes.iter().enumerate() {
            self.find_motion(manifest, own, &passes[..index]);
            self.find_depth(manifest, own);
            self.find_tone(manifest, own);
            self.find_formats(manifest, own, passes);
            self.find_fillers(manifest, own, passes);
        }
    }

    /// Follows motion back from a read of history, through the passes that hand it on.
    fn find_motion(
        &mut self,
        manifest: &Manifest,
        own: &PairedPass<'_>,
        earlier: &[PairedPass<'_>],
    ) {
        let (mut found, mut earlier) = (own.motion(manifest), earlier.iter().rev());
        let evidence = format!("as it moves the read of history in `{}`", own.pass.name);
        while let Some((name, encodings @ [theirs, ours])) = found {
            let input = manifest.inputs.get(name);
            let has_host = input.is_some_and(|input| input.host.is_some());
            if theirs != ours || has_host {
                self.guess(name, "host", ours.entries(), &evidence);
                if input.is_none_or(|input| input.upstream == Convention::default()) {
                    self.guess(name, "upstream", theirs.entries(), &evidence);
                }
            }
            found = earlier.find_map(|pass| pass.motion_before(name, encodings));
        }
    }

    fn find_depth(&mut self, manifest: &Manifest, own: &PairedPass<'_>) {
        let with_role = |role| {
            let inputs = own
                .reads()
                .filter_map(|(name, keys)| Some((name, manifest.inputs.get(name)?, keys)));
            inputs.filter(move |own| own.1.role == Some(role))
        };
        for (name, input, depth) in with_role(Role::Depth) {
            let is_reversed = input.upstream.depth == Some(Depth::Reversed);
            if input.host.is_none() && own.reverses_depth(depth, is_reversed) {
                let order = if is_reversed { "standard" } else { "reversed" };
                self.guess(name, "host", [("depth", order)], "the port takes it from 1");
            }
            for (name, _, motion) in with_role(Role::Motion) {
                if own
                    .only_the_port(|probe, side| probe.is_read_by_way_of(motion[side], depth[side]))
                {
                    let keys = self.of(name, "depth tells the port where to read it");
                    keys.insert("dilated".into(), true.into());
                }
            }
        }
    }

    /// What compresses its input is taken to expand its result. With no result to check that on, a stray tone curve would pass.
    fn find_tone(&mut self, manifest: &Manifest, own: &PairedPass<'_>) {
        let is_plain = |upstream: &Convention| *upstream == Convention::default();
        let results = (manifest.textures.iter()).filter(|(_, own)| own.role.is_some());
        if results.clone().next().is_none() || !results.clone().all(|own| is_plain(&own.1.upstream))
        {
            return;
        }
        for (name, keys) in own.reads() {
            let input = manifest
                .inputs
                .get(name)
                .filter(|own| is_plain(&own.upstream));
            let Some(tone) = input.and_then(|_| own.tone(keys)) else {
                continue;
            };
            let evidence = format!("the port compresses `{name}`, and upstream does not");
            for name in results.clone().map(|(name, _)| name.as_str()).chain([name]) {
                self.guess(name, "host", [("tone", "linear")], &evidence);
                self.guess(name, "upstream", tone.clone(), &evidence);
            }
        }
    }

    /// A storage image declares its format. One that may lose something is left for the user to accept.
    fn find_formats(&mut self, manifest: &Manifest, own: &PairedPass<'_>, all: &[PairedPass<'_>]) {
        let needed = |name| Some(channels_used(manifest, name, all)?.last()? + 1);
        for (key, write) in &own.pass.write {
            let pair = (own.pairing.pairs.iter()).find(|pair| pair.upstream.name == **key);
            let format = pair.and_then(|pair| own.probes.as_ref()?[1].format(&pair.hand.key));
            if let Some((format, texture)) = format.zip(manifest.textures.get(&write.resource))
                && format != texture.format()
                && format.to_string().ends_with("32float")
                && format.channels()
                    >= needed(&write.resource).unwrap_or(texture.format().channels())
            {
                let keys = self.of(&write.resource, "the port declares that format");
                keys.insert("format".into(), format.to_string().into());
            }
        }
    }

    /// The channels of an intermediate texture that each side fills with a constant of its own, and that no pass uses.
    fn find_fillers(&mut self, manifest: &Manifest, own: &PairedPass<'_>, all: &[PairedPass<'_>]) {
        for name in own.pass.write.values().map(|write| &write.resource) {
            let Some(([theirs, ours], used)) =
                own.written(name).zip(channels_used(manifest, name, all))
            else {
                continue;
            };
            let is_filler = |channel: usize| {
                let constants = [theirs, ours].map(|side| side.get(channel)?.known());
                matches!(constants, [Some(a), Some(b)] if a != b) && !used.contains(&channel)
            };
            let letters = "rgba".char_indices().filter(|own| is_filler(own.0));
            let letters = String::from_iter(letters.map(|own| own.1));
            if !letters.is_empty() && !used.is_empty() {
                let keys = self.of(name, "no pass of either side uses what is ignored");
                keys.insert("ignore".into(), letters.into());
            }
        }
    }

    /// A line for each resource.
    pub fn write(self, wgsl: &mut Table, manifest: &Manifest) {
        for (name, (keys, reasons)) in self.0 {
            let is_texture = manifest.textures.contains_key(name.as_str());
            let table = wgsl.section(if is_texture { "texture" } else { "input" });
            table.guess(
                &name,
                keys,
                &format!("{UNCONFIRMED} {}", reasons.join("; ")),
            );
        }
    }
}
