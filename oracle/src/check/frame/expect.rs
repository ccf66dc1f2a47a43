//! The `expect` check: what the manifest states of a result holds in every frame that the port runs by itself.

use std::sync::Arc;

use glam::{DVec2, DVec4};
use indexmap::IndexMap;
use shaderport_ir::texel::from_bits;
use shaderport_manifest::{Error, Expectation, Text};
use shaderport_plan::Expression;
use shaderport_plan::interface::Number;
use shaderport_plan::resources::ResourceKind;

use super::FrameChecks;
use crate::backend::side::FrameRecord;
use crate::check::definition;
use crate::error::Stop;
use crate::scene::encode::texels::Texels;
use crate::scene::stimulus::choices::{Choices, Pick, Subject};
use crate::scene::stimulus::episode::Episode;
use crate::scene::stimulus::facts::Scope;
use crate::verdict::grouped;
use crate::{Check, CheckKind, Outcome};

/// Enough for what a frame leaves behind to meet the next.
const FRAMES: u32 = 2;
/// The share by which a sum of floats may miss, since its order is the shader's own.
const ROUNDING: f64 = 1e-4;

/// What has been seen of one buffer or texture.
#[derive(Default)]
struct Seen {
    count: u64,
    first_miss: Option<String>,
}

impl FrameChecks<'_> {
    /// One check for each buffer or texture of which anything is expected.
    pub(super) fn expectations(&self) -> Result<Vec<Check>, Stop> {
        let (manifest, mut all) = (self.port.manifest, IndexMap::<&Text, Seen>::new());
        if manifest.expectations.is_empty() {
            return Ok(Vec::new());
        }
        for episode in self.settings() {
            for frame in self.port.frames(episode.stimuli(self.inputs), self.words) {
                let (stimulus, record) = frame?;
                let (scope, frame) = (Scope::new(manifest, &stimulus.facts), stimulus.facts.frame);
                let picks = Some(&episode.choices).filter(|own| !own.picks.is_empty());
                let with = picks.map_or(String::new(), |picks| format!(", with {picks}"));
                for expectation in &manifest.expectations {
                    let (count, miss) = self.examine(expectation, &scope, &record)?;
                    let seen = all.entry(&expectation.of).or_default();
                    seen.count += count as u64;
                    seen.first_miss = (seen.first_miss.take())
                        .or(miss.map(|miss| format!("in frame {frame}{with}: {miss}")));
                }
            }
        }
        let check = |(name, seen): (&Text, Seen)| {
            let (outcome, summary) = match (seen.first_miss, seen.count) {
                (Some(miss), _) => (Outcome::Failed, miss),
                (None, 0) => (Outcome::Skipped, "its `count` is 0 in every frame".into()),
                (None, count) => (
                    Outcome::Passed,
                    format!("all holds of {} words or texels", grouped(count)),
                ),
            };
            Check {
                subject: Some(name.to_string()),
                definition: definition(&[ROUNDING], &self.scene),
                ..Check::new(CheckKind::Expect, outcome, summary)
            }
        };
        Ok(all.into_iter().map(check).collect())
    }

    /// The scene with the defaults, and then with each parameter at each end of its range and in between.
    fn settings(&self) -> Vec<Episode> {
        let mut picks = vec![IndexMap::new()];
        for (name, parameter) in &self.port.manifest.parameters {
            let ends = parameter.bounds().into_iter().flatten();
            let ends = ends.filter(|end| parameter.default.parts() != [*end]);
            let own = ends
                .map(Pick::All)
                .chain(parameter.range.map(Pick::Between));
            picks.extend(own.map(|pick| [(Subject::Parameter(name.to_string()), pick)].into()));
        }
        let episode = |picks| Episode {
            choices: Arc::new(Choices {
                picks,
                ..Choices::default()
            }),
            ..Episode::of(self.scene.with_frames(FRAMES))
        };
        picks.into_iter().map(episode).collect()
    }

    /// How many words or texels it concerns, and the first way in which they miss it.
    fn examine(
        &self,
        expectation: &Expectation,
        scope: &Scope<'_>,
        record: &FrameRecord,
    ) -> Result<(usize, Option<String>), Error> {
        let index = |name: &Text| {
            self.port
                .resources
                .index(name)
                .expect("the manifest has it")
        };
        let resource = index(&expectation.of);
        let held = &record.end[resource];
        let each = expectation.each.as_ref().map(Expression::of);
        if self.port.resources[resource].kind != ResourceKind::Buffer {
            let miss = each.map_or(Ok(None), |each| first_wrong_texel(held, &each, scope))?;
            return Ok((held.shape.texels(held.size), miss));
        }
        let number = |text: &Option<Text>| {
            text.as_ref()
                .map(|own| scope.number(&Expression::of(own)))
                .transpose()
        };
        let count = number(&expectation.count)?.map_or(held.size.x as usize, |own| own as usize);
        let words_of = |texels: &Texels| {
            let mut all: Vec<u32> = bytemuck::pod_collect_to_vec(&texels.bytes);
            all.truncate(count);
            all
        };
        let (words, types) = (words_of(held), &self.words[resource]);
        if words.len() < count {
            return Ok((
                count,
                Some(format!(
                    "its `count` is {count}, and it has {} words",
                    words.len()
                )),
            ));
        }
        let values =
            Vec::from_iter((0..count).map(|at| from_bits(words[at], types.at(at).format())));
        let mut misses = Vec::new();
        if expectation.sorted
            && let Some(at) = values.windows(2).position(|pair| !pair.is_sorted())
        {
            misses.push(format!(
                "it is not sorted: word {at} is {}, and the next is {}",
                values[at],
                values[at + 1]
            ));
        }
        if let Some(source) = &expectation.permutes {
            let mut both = [words, words_of(&record.start[index(source)])];
            both.iter_mut().for_each(|own| own.sort_unstable());
            misses.extend((both[0] != both[1]).then(|| {
                format!("it does not hold the words that `{source}` began the frame with")
            }));
        }
        if let Some(wanted) = number(&expectation.sum)? {
            let (sum, has_floats) = (
                values.iter().sum::<f64>(),
                (0..count).any(|at| types.at(at) == Number::Float),
            );
            let holds = (sum - wanted).abs()
                <= f64::from(has_floats)
                    * ROUNDING
                    * values.iter().map(|own| own.abs()).sum::<f64>();
            misses.extend((!holds).then(|| format!("its sum is {sum}, not {wanted}")));
        }
        if let Some(each) = &each {
            for (at, &value) in values.iter().enumerate() {
                if scope
                    .clone()
                    .with("index", at as f64)
                    .with("value", value)
                    .number(each)?
                    == 0.0
                {
                    misses.push(format!("word {at} is {value}, against `{each}`"));
                    break;
                }
            }
        }
        Ok((count, misses.into_iter().next()))
    }
}

fn first_wrong_texel(
    texels: &Texels,
    each: &Expression,
    scope: &Scope<'_>,
) -> Result<Option<String>, Error> {
    for plane in texels.shape.planes() {
        let scope = (scope.clone().with("level", f64::from(plane.level)))
            .with("layer", f64::from(plane.layer));
        let size = texels.level_size(plane.level);
        for (x, y) in (0..size.y).flat_map(|y| (0..size.x).map(move |x| (x, y))) {
            let value = texels.get_in(plane, x, y);
            let scope = scope.clone().with("texel", DVec2::new(x.into(), y.into()));
            if scope.with("value", DVec4::from(value)).number(each)? == 0.0 {
                let place = format!("texel ({x}, {y}) {}", texels.shape.describe(plane));
                return Ok(Some(format!(
                    "{} is {value:?}, against `{each}`",
                    place.trim_end()
                )));
            }
        }
    }
    Ok(None)
}
