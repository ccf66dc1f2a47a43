//! Numbers the textures, images and samplers of a shader, which are its handles.
//!
//! A pointer to one, or to an array or a struct that holds some, stands for the number of the first,
//! so that indexing is arithmetic and a parameter is a `uint`.

use std::collections::{BTreeSet, HashMap};

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};

use super::editor::{Editor, Operands, Type, Variable};
use super::images::Image;
use super::reflect::Declared;

/// Bounds the size of a switch.
const MAX_HANDLES: usize = 256;
pub(super) const IN_A_STRUCT: &str =
    "a struct of textures is copied, which the reference cannot bind";

/// One texture, image or sampler, with what the shader does to it.
#[derive(Default)]
pub(crate) struct Handle {
    /// As GLSL spells it: `maps[1]`, `material.albedo`.
    pub name: String,
    /// Of an image or a sampler. A combined sampler has its image's.
    pub ty: Word,
    /// The variable that upstream declared.
    pub root: Word,
    pub declared: Declared,
    /// Of a storage image that gets its format here.
    pub given: Option<Image>,
    /// Each is there once an operation needs it. A combined sampler may have both.
    pub image: Option<Word>,
    pub sampler: Option<Word>,
    /// The handles whose images its sampler reads.
    pub samples: BTreeSet<usize>,
    pub compares: bool,
    pub reads: bool,
    pub writes: bool,
}

#[derive(Default)]
pub(super) struct Numbering {
    pub handles: Vec<Handle>,
    /// For each pointer, the numbers that it can be.
    pub numbers: HashMap<Word, BTreeSet<u32>>,
    /// Where each struct or array of handles lies in its variable, by its first handle's number and its depth.
    pub places: HashMap<(u32, u32), (Variable, Vec<u32>)>,
}

/// How many handles a value of this type holds.
fn count(editor: &Editor, ty: Word) -> u32 {
    let count = |ty| count(editor, ty);
    match editor.ty(ty) {
        Type::Image | Type::Sampler | Type::Combined(_) => 1,
        Type::Pointer(held) => count(held),
        Type::Array(element, length) => count(element).saturating_mul(length.unwrap_or(1)),
        Type::Struct(members) => members.into_iter().map(count).fold(0, u32::saturating_add),
        _ => 0,
    }
}

/// How many structs and arrays lie around the first handle of a value of this type.
pub(super) fn depth(editor: &Editor, ty: Word) -> u32 {
    match editor.ty(ty) {
        Type::Pointer(held) => depth(editor, held),
        Type::Array(element, _) => 1 + depth(editor, element),
        Type::Struct(members) => {
            let first = members.into_iter().find(|&it| count(editor, it) > 0);
            1 + first.map_or(0, |member| depth(editor, member))
        }
        _ => 0,
    }
}

/// What an access chain adds to its base's number: a constant, and each index that is not
/// known here with its stride and its array's length.
pub(super) fn steps(editor: &Editor, chain: &Instruction) -> (u32, Vec<(Word, u32, u32)>) {
    let (mut fixed, mut indexes) = (0u32, Vec::new());
    let Type::Pointer(mut ty) = editor.ty(editor.types[&chain.id(0)]) else {
        return (fixed, indexes);
    };
    for index in (1..chain.operands.len()).map(|at| chain.id(at)) {
        match (editor.ty(ty), editor.fixed_value(index)) {
            (Type::Struct(members), Some(member)) => {
                let (before, rest) = members.split_at(member as usize);
                fixed += before.iter().map(|&it| count(editor, it)).sum::<u32>();
                ty = rest[0];
            }
            (Type::Array(element, length), known) => {
                match known {
                    Some(known) => fixed += known * count(editor, element),
                    None => indexes.push((index, count(editor, element), length.unwrap_or(1))),
                }
                ty = element;
            }
            _ => {}
        }
    }
    (fixed, indexes)
}

impl Numbering {
    pub fn of(editor: &Editor) -> Result<Self, String> {
        let (mut this, used) = (Self::default(), editor.used());
        for variable @ Variable { id, ty, .. } in editor.variables() {
            if count(editor, ty) > 0 {
                this.numbers.insert(id, [this.handles.len() as u32].into());
                if used.contains(&id) {
                    this.list(editor, (variable, Vec::new()), ty, editor.name(id))?;
                }
            }
        }
        this.follow_pointers(editor);
        match this.numbers.values().any(BTreeSet::is_empty) {
            true => Err(IN_A_STRUCT.into()),
            false => Ok(this),
        }
    }

    /// Numbers the handles at `place`, which is a variable and the indexes that lead to a part of it.
    fn list(
        &mut self,
        editor: &Editor,
        place: (Variable, Vec<u32>),
        ty: Word,
        name: &str,
    ) -> Result<(), String> {
        if count(editor, ty) == 0 {
            return Ok(());
        }
        let key = (self.handles.len() as u32, depth(editor, ty));
        self.places.insert(key, place.clone());
        let below = |index| (place.0, [&place.1[..], &[index]].concat());
        match editor.ty(ty) {
            _ if self.handles.len() >= MAX_HANDLES => Err(format!(
                "`{name}` exceeds the reference's limit of {MAX_HANDLES} textures and samplers"
            )),
            Type::Array(_, None) => Err(format!("`{name}` is an array of textures with no size")),
            Type::Array(element, Some(length)) => (0..length)
                .try_for_each(|at| self.list(editor, below(at), element, &format!("{name}[{at}]"))),
            Type::Struct(members) => (0..).zip(members).try_for_each(|(at, member)| {
                self.list(editor, below(at), member, &editor.path(name, ty, at))
            }),
            Type::Combined(image) => self.list(editor, place, image, name),
            _ => {
                self.handles.push(Handle {
                    name: name.to_owned(),
                    ty,
                    root: place.0.id,
                    declared: Declared::of(editor, place.0),
                    ..Handle::default()
                });
                Ok(())
            }
        }
    }

    /// Finds the numbers that each pointer can be. Functions are in no order, so it takes several rounds.
    fn follow_pointers(&mut self, editor: &Editor) {
        let holds_handles = |id| (editor.types.get(&id)).is_some_and(|&ty| count(editor, ty) > 0);
        let functions = editor.raw.functions.iter();
        let parameters: HashMap<_, _> = functions.map(|it| (it.def_id(), &it.parameters)).collect();
        // Each is a pointer, another that it is made from, and what may be added on the way.
        let mut flows: Vec<(Word, Word, Vec<u32>)> = Vec::new();
        for found in editor.instructions() {
            if found.op() == Op::AccessChain && holds_handles(found.result()) {
                let (fixed, indexes) = steps(editor, found);
                let mut sums = vec![fixed];
                for (_, stride, length) in indexes {
                    let from = |sum| (0..length).map(move |index| sum + index * stride);
                    sums = sums.into_iter().flat_map(from).collect();
                }
                flows.push((found.result(), found.id(0), sums));
            } else if found.op() == Op::FunctionCall {
                let parameters = parameters[&Some(found.id(0))].iter().map(Operands::result);
                let handed = (1..).zip(parameters).filter(|&(_, id)| holds_handles(id));
                flows.extend(handed.map(|(at, parameter)| (parameter, found.id(at), vec![0])));
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (pointer, base, sums) in &flows {
                let bases = self.numbers.get(base).cloned().unwrap_or_default();
                let known = self.numbers.entry(*pointer).or_default();
                for base in bases {
                    sums.iter()
                        .for_each(|sum| changed |= known.insert(base + sum));
                }
            }
        }
    }
}
