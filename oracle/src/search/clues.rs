//! What both sides' code does with each free input.

use std::collections::{HashMap, HashSet};

use shaderport_ir::analysis::clues::{self, Clue, Origin, Test};
use shaderport_ir::code::op::Kind;
use shaderport_ir::code::{Override, Shader};
use shaderport_plan::interface::Slot;
use shaderport_plan::wiring::Wiring;

use crate::Line;
use crate::backend::program;
use crate::backend::side::Side;
use crate::scene::stimulus::choices::{Fields, Subject};

/// The lines whose conditions depend on an input: the port's, and its guide's.
pub(super) type Reach = [HashSet<Line>; 2];

/// What is known of one input.
#[derive(Clone, Default)]
pub(super) struct Uses {
    /// The likeliest to matter first.
    pub clues: Vec<Clue>,
    pub is_divisor: bool,
    pub reach: Reach,
}

#[derive(Default)]
pub(super) struct Clues {
    uses: HashMap<Subject, Uses>,
    /// Each shader's own view of a specialization constant, by its name.
    constants: HashMap<String, Vec<Override>>,
}

impl Clues {
    /// `port` is the side's index in a [`Reach`], unless it is upstream.
    pub fn read(&mut self, side: &Side<'_>, port: Option<usize>, fields: &Fields) {
        for (wiring, program) in side.passes.iter() {
            let shaders = program.code(wiring, &wiring.constants).unwrap_or_default();
            for declared in shaders.iter().flat_map(|shader| &shader.overrides) {
                let known = self.constants.entry(constant_name(wiring, declared));
                known.or_default().push(declared.clone());
            }
            let in_order: Vec<&Shader> = shaders.iter().rev().collect();
            for (origin, found) in clues::uses(&in_order) {
                let subjects = match origin {
                    Origin::Override(own) => vec![Subject::Constant(constant_name(wiring, own))],
                    Origin::Memory(binding, offset) => program::slot(program, binding)
                        .map_or(Vec::new(), |slot| held(side, wiring, fields, slot, offset)),
                };
                let reach = found.conditions.iter().filter_map(|&(shader, line)| {
                    let entry = program.entries.iter().nth_back(shader)?;
                    Some(Line::new(&entry.file, line))
                });
                for subject in subjects {
                    let uses = self.uses.entry(subject).or_default();
                    uses.clues.extend(&found.clues);
                    uses.is_divisor |= found.is_divisor;
                    if let Some(port) = port {
                        uses.reach[port].extend(reach.clone());
                    }
                }
            }
        }
    }

    /// Of an input that the shaders know as any of `subjects`.
    pub fn about<'s>(&self, subjects: impl IntoIterator<Item = &'s Subject>) -> Uses {
        let mut all = Uses::default();
        for uses in subjects
            .into_iter()
            .filter_map(|subject| self.uses.get(subject))
        {
            all.clues.extend(&uses.clues);
            all.is_divisor |= uses.is_divisor;
            for (all, own) in all.reach.iter_mut().zip(&uses.reach) {
                all.extend(own.iter().cloned());
            }
        }
        (all.clues).sort_by_key(|clue| (clue.test == Test::Limit, clue.distance, clue.test));
        all
    }

    /// The kind of a specialization constant that is known to size no array and no workgroup.
    pub fn free_constant(&self, name: &str) -> Option<Kind> {
        let views = self.constants.get(name)?;
        (views.iter().all(|view| !view.is_fixed)).then_some(views[0].kind)
    }
}

fn constant_name(wiring: &Wiring, declared: &Override) -> String {
    let key = (declared.id).map_or(declared.name.clone(), |id| id.to_string());
    let slot = wiring
        .interface
        .constants
        .iter()
        .find(|slot| slot.key == key);
    slot.and_then(|slot| slot.names.first().cloned())
        .unwrap_or(key)
}

/// The inputs that `slot` holds at a byte `offset`.
fn held(
    side: &Side<'_>,
    wiring: &Wiring,
    fields: &Fields,
    slot: &Slot,
    offset: u32,
) -> Vec<Subject> {
    let Slot::Block { index, .. } = *slot else {
        let contents =
            |resource: usize| Subject::Contents(side.resources[resource].name.to_string());
        return program::resources(wiring, slot)
            .into_iter()
            .map(contents)
            .collect();
    };
    let block = &wiring.interface.blocks[index];
    let own = (block.fields.iter()).filter(|field| field.offsets.contains(&(offset as usize)));
    own.map(|field| Subject::uniform(&fields.identity(&block.name, &field.names[0])))
        .collect()
}
