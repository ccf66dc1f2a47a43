//! Explains the differences of one frame, as many by a replay as the budget allows.

use std::collections::HashMap;

use shaderport_ir::code::Modelled;

use super::case::{Case, PORT, TexelPair, UPSTREAM};
use super::departure::Departures;
use super::rounding::{self, Depth, Explanation};
use super::state::STEPS_PER_FRAME;
use super::{ComparedPlane, Tracer, bridge, not_replayed, scattered};
use crate::compare::{Difference, MOST_EXPLAINED, Pair};

/// Once there are this many outliers, and they are an eighth of the texels replayed, the rest of the
/// frame is explained as the worst of them, without a replay.
const WIDESPREAD_OUTLIERS: usize = 3;
/// Imitating a GPU in vain is slow. After so many texels of a frame, the rest need only agree.
const MOST_DEPARTURES: usize = 8;
/// How many places are replayed of a target whose records come in the order of atomics.
const UNORDERED_PLACES: usize = 16;

fn texel_pairs(pair: &Pair<'_>, differences: &[Difference]) -> Vec<TexelPair> {
    let of =
        |difference: &Difference| bridge::texel_pair(pair, difference.texel, difference.channels);
    differences.iter().take(MOST_EXPLAINED).map(of).collect()
}

/// Of the explanations at two widths of a subgroup, the one that ranks higher holds. A fault at any
/// width counts. A GPU departs from the replays at every width but its own, so departures rank lowest.
fn rank(explanation: &Explanation) -> u8 {
    match explanation {
        Explanation::Unknown(_) => 0,
        Explanation::Driver => 1,
        Explanation::Race => 2,
        Explanation::Sampled => 3,
        Explanation::Undefined(_) => 4,
        Explanation::Rounding | Explanation::Imprecise => 5,
        Explanation::Fault => 6,
    }
}

impl Tracer<'_> {
    /// Explains each of `differences`, in order, and adds one explanation for all that were not
    /// replayed. If that is a fault, faults were too widespread to replay all.
    pub fn explain(
        &self,
        compared_plane: &ComparedPlane,
        pair: &Pair<'_>,
        differences: &[Difference],
    ) -> Vec<Explanation> {
        let mut texel_pairs = texel_pairs(pair, differences);
        let (sizes, native) = self.subgroup_sizes(compared_plane.pass);
        let at_size = |&size: &u32| {
            let mut explanations = vec![None; texel_pairs.len() + 1];
            let case = self.case(compared_plane, &mut texel_pairs, size);
            let rest = case.and_then(|case| {
                let rest =
                    self.explain_each(compared_plane.pass, &case, &texel_pairs, &mut explanations);
                self.replays.explaining.spend(case.steps.get());
                rest
            });
            let rest = rest.unwrap_or_else(|what| Explanation::Unknown(not_replayed(&what)));
            let or_rest = |own: Option<_>| own.unwrap_or_else(|| rest.clone());
            Vec::from_iter(explanations.into_iter().map(or_rest))
        };
        let higher = |known: Vec<Explanation>, more: Vec<Explanation>| {
            let both = known.into_iter().zip(more);
            both.map(|(a, b)| std::cmp::max_by_key(a, b, rank))
                .collect()
        };
        let each = sizes[..native].iter().map(at_size);
        each.reduce(higher).unwrap_or_default()
    }

    /// Fills in `explanations` until the budget is spent, and gives the explanation for the rest.
    fn explain_each(
        &self,
        pass: usize,
        case: &Case<'_>,
        texel_pairs: &[TexelPair],
        explanations: &mut [Option<Explanation>],
    ) -> Modelled<Explanation> {
        let places = texel_pairs.iter().map(|texel_pair| texel_pair.at[UPSTREAM]);
        let mut pending: HashMap<_, _> = places.zip(0..).collect();
        let departures = Departures {
            case,
            is_proved: self.replays.is_proved(pass),
            has_buffered_images: self.sides(pass)?[PORT].has_buffered_images(),
            may_reorder: self.replays.explaining.share_with(0) < 0.5,
            is_racy: self.replays.racy.borrow().contains(&pass),
            unsteady: Default::default(),
        };
        let on_departure =
            |texel_pair: &TexelPair, departure| departures.explain(texel_pair, departure);
        // Without a proof, no sample excuses NaN or infinity on one side only. So those texels come first.
        let is_finite_on_one_side = |&index: &usize| {
            let TexelPair { held, .. } = &texel_pairs[index];
            texel_pairs[index].channels().any(|channel| {
                held[UPSTREAM][channel].is_finite() != held[PORT][channel].is_finite()
            })
        };
        let (mut explained, mut outliers, mut departed) = (0, 0, 0);
        let (mut sample, mut worst) = (Explanation::Sampled, Explanation::Sampled);
        let urgent = (0..texel_pairs.len()).filter(is_finite_on_one_side);
        for index in urgent.chain(scattered(texel_pairs.len())) {
            let spent = case.steps.get();
            let depth = match self.replays.explaining.share_with(spent) {
                _ if explanations[index].is_some() => continue,
                share if share >= 1.0 && spent >= STEPS_PER_FRAME => break,
                share if share >= 0.5 && spent >= STEPS_PER_FRAME => Depth::Agreement,
                _ if departed >= MOST_DEPARTURES => Depth::Agreement,
                _ => Depth::Both,
            };
            for (index, mut explanation) in
                rounding::explain(case, texel_pairs, index, &mut pending, depth, &on_departure)?
            {
                explained += 1;
                outliers += usize::from(explanation.is_outlier());
                match explanation {
                    Explanation::Sampled if departed >= MOST_DEPARTURES => {
                        explanation = sample.clone()
                    }
                    Explanation::Race | Explanation::Driver => {
                        departed += 1;
                        sample = explanation.clone();
                    }
                    Explanation::Undefined(_) if departed == 0 => sample = explanation.clone(),
                    _ if explanation.is_outlier() && worst != Explanation::Fault => {
                        worst = explanation.clone()
                    }
                    _ => {}
                }
                if explanation == Explanation::Race {
                    self.replays.racy.borrow_mut().insert(pass);
                }
                explanations[index] = Some(explanation);
            }
            if outliers >= WIDESPREAD_OUTLIERS && 8 * outliers >= explained {
                return Ok(worst);
            }
        }
        Ok(match worst {
            Explanation::Unknown(_) => worst,
            _ => sample,
        })
    }

    /// Whether the two sides leave the same at a few of `differences` when their invocations take one
    /// order, as they do in a replay.
    pub fn agree_in_one_order(
        &self,
        compared_plane: &ComparedPlane,
        pair: &Pair<'_>,
        differences: &[Difference],
    ) -> Modelled<bool> {
        let all = texel_pairs(pair, differences);
        let chosen = scattered(all.len()).take(UNORDERED_PLACES);
        let mut texel_pairs: Vec<_> = chosen.map(|index| all[index].clone()).collect();
        let size = self.native_size(compared_plane.pass);
        let case = self.case(compared_plane, &mut texel_pairs, size)?;
        let mut agree = true;
        for index in 0..texel_pairs.len() {
            let on_departure = |_: &TexelPair, _| Explanation::Race;
            let explained = rounding::explain(
                &case,
                &texel_pairs,
                index,
                &mut HashMap::new(),
                Depth::Agreement,
                &on_departure,
            )?;
            agree &= !explained[0].1.is_outlier();
            if !agree || case.steps.get() > STEPS_PER_FRAME {
                break;
            }
        }
        self.replays.explaining.spend(case.steps.get());
        Ok(agree)
    }
}
