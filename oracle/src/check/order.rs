//! Which results depend on the order in which invocations reach an atomic, and how to compare
//! them all the same.
//!
//! What an atomic returns depends on that order, and so does all that is computed from it. Where
//! only the address of a store does, the target is a list whose records come in any order.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use naga::{Block, Expression, Function, GlobalVariable, Handle, Module, Statement, TypeInner};
use shaderport_plan::interface::{Slot, WordTypes};
use shaderport_plan::resources::Resources;
use shaderport_plan::wiring::Wiring;

use crate::backend::side::Upstream;
use crate::error::Stop;
use crate::job::reflect::reflect;
use crate::scene::encode::texels::Texels;
use crate::{Job, Wgsl};

/// How the order of atomics bears on one target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Dependence {
    /// On where values go: in the members before the last, and in the last.
    pub head: bool,
    pub tail: bool,
    /// On whether a store runs.
    pub control: bool,
    /// On what is stored.
    pub value: bool,
}

impl Dependence {
    pub fn is_any(self) -> bool {
        self != Self::default()
    }

    /// The buffer `ours` with what may come in any order put in the order of `theirs`.
    pub fn aligned(self, theirs: &Texels, ours: &Texels, words: &WordTypes) -> Texels {
        let [theirs, mut moved] =
            [theirs, ours].map(|side| bytemuck::pod_collect_to_vec::<u8, u32>(&side.bytes));
        let (end, split) = (moved.len(), words.head.len().min(moved.len()));
        let is_list = self.head || self.tail;
        // Tickets that are stored as they come are a set too.
        let tail = self.tail || (self.value && !is_list);
        if self.head || (tail && words.repeat.is_empty()) {
            align(&theirs, &mut moved, 0..split, 1);
        }
        if tail {
            align(&theirs, &mut moved, split..end, words.repeat.len().max(1));
        }
        Texels {
            bytes: bytemuck::pod_collect_to_vec(&moved),
            ..ours.clone()
        }
    }
}

/// By the group and binding of what is written. `None` stands for a fragment shader's outputs.
type Dependences = HashMap<Option<(u32, u32)>, Dependence>;

/// By pass and resource, for the targets on which the order bears.
pub(crate) fn ordered_targets(
    job: &Job,
    wgsl: &Wgsl,
    upstream: &Upstream<'_>,
) -> Result<HashMap<(usize, usize), Dependence>, Stop> {
    let (manifest, mut targets) = (&job.manifest, HashMap::new());
    let resources = Resources::new(manifest, wgsl.side());
    for (index, pass) in manifest.passes.iter().enumerate() {
        let mut texts = pass
            .files()
            .filter_map(|file| job.glsl.files.get(file.as_str()));
        if !texts.any(|text| text.contains("atomic") || text.contains("imageAtomic")) {
            continue;
        }
        let reflection = reflect(
            manifest,
            pass,
            wgsl,
            Some(&upstream.passes[index].0.interface),
        )?;
        let entry = &reflection.entries[0];
        let found = dependences(
            &entry.module,
            &entry.module.entry_points[entry.index].function,
        );
        let wiring = Wiring::new(manifest, pass, &resources, reflection.interface)?;
        let bound = reflection.bindings.iter().flat_map(|binding| {
            let links = match &binding.slot {
                Slot::Buffer { index, .. } => vec![&wiring.buffers[*index]],
                Slot::Image(index, _) => vec![&wiring.textures[*index]],
                Slot::Images(images) => images
                    .indexes
                    .iter()
                    .map(|index| &wiring.textures[*index])
                    .collect(),
                _ => Vec::new(),
            };
            links
                .into_iter()
                .map(|link| (Some((binding.group, binding.binding)), link))
        });
        for (place, link) in bound.chain(wiring.outputs.iter().map(|link| (None, link))) {
            let found = found.get(&place).filter(|found| found.is_any());
            targets.extend(found.map(|found| ((index, link.resource), *found)));
        }
    }
    Ok(targets)
}

/// A value that the order reaches only through a branch counts as that branch does. So it is with
/// all that the last workgroup to finish computes.
fn dependences(module: &Module, entry: &Function) -> Dependences {
    let [direct, mut all] = [false, true].map(|branches| follow(module, entry, branches));
    for (place, found) in &mut all {
        let value = direct.get(place).is_some_and(|direct| direct.value);
        found.control |= found.value && !value;
        found.value = value;
    }
    all
}

fn follow(module: &Module, entry: &Function, through_branches: bool) -> Dependences {
    let mut flow = Flow {
        module,
        through_branches,
        ordered: HashSet::new(),
        found: HashMap::new(),
    };
    let functions = module.functions.iter();
    let functions = functions.map(|(handle, function)| (Some(handle), function));
    let functions: Vec<_> = functions.chain([(None, entry)]).collect();
    loop {
        let known = flow.ordered.len();
        for &(id, function) in &functions {
            let mut walk = Walk {
                flow: &mut flow,
                id,
                function,
                values: Vec::new(),
            };
            walk.expressions();
            walk.block(&function.body, false);
        }
        if flow.ordered.len() == known {
            break;
        }
    }
    if flow.ordered.contains(&Holder::Result(None)) {
        flow.found.entry(None).or_default().value = true;
    }
    flow.found
}

/// `None` is the entry point.
type FunctionId = Option<Handle<Function>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    /// Any part of it.
    Global(Handle<GlobalVariable>),
    /// One member of a struct, or with `None` every member. The header of a lowered image stays apart from its texels so.
    Member(Handle<GlobalVariable>, Option<u32>),
    Local(FunctionId, Handle<naga::LocalVariable>),
    /// Its value, or what it points to.
    Argument(FunctionId, u32),
    Result(FunctionId),
    /// Whether the function is called.
    Control(FunctionId),
}

struct Flow<'a> {
    module: &'a Module,
    through_branches: bool,
    /// What depends on the order.
    ordered: HashSet<Holder>,
    found: Dependences,
}

struct Walk<'a, 'm> {
    flow: &'a mut Flow<'m>,
    id: FunctionId,
    function: &'a Function,
    /// By expression: whether it depends on the order. For a pointer, whether its address does.
    values: Vec<bool>,
}

impl Walk<'_, '_> {
    fn is(&self, holder: Holder) -> bool {
        self.flow.ordered.contains(&holder)
    }

    fn set(&mut self, holder: Option<Holder>, depends: bool) {
        self.flow.ordered.extend(holder.filter(|_| depends));
    }

    /// Whether the order decides if the function is called. That bears on what it does, and not on what it returns.
    fn may_be_skipped(&self) -> bool {
        self.is(Holder::Control(self.id))
    }

    fn depends(&self, expression: Handle<Expression>) -> bool {
        self.values[expression.index()]
    }

    fn steers(&self, condition: Handle<Expression>) -> bool {
        self.flow.through_branches && self.depends(condition)
    }

    /// The variable that `pointer` leads into, and the member at its top.
    fn root(&self, mut pointer: Handle<Expression>) -> (Option<Holder>, Option<u32>) {
        let mut member = None;
        loop {
            let holder = match self.function.expressions[pointer] {
                Expression::Access { base, .. } => {
                    (pointer, member) = (base, None);
                    continue;
                }
                Expression::AccessIndex { base, index } => {
                    (pointer, member) = (base, Some(index));
                    continue;
                }
                Expression::GlobalVariable(global) => Some(Holder::Global(global)),
                Expression::LocalVariable(local) => Some(Holder::Local(self.id, local)),
                Expression::FunctionArgument(index) => Some(Holder::Argument(self.id, index)),
                _ => None,
            };
            return (holder, member);
        }
    }

    fn holds(&self, pointer: Handle<Expression>) -> bool {
        self.depends(pointer)
            || match self.root(pointer) {
                (Some(Holder::Global(global)), member @ Some(_)) => {
                    self.is(Holder::Member(global, member)) || self.is(Holder::Member(global, None))
                }
                (root, _) => root.is_some_and(|root| self.is(root)),
            }
    }

    fn set_pointee(&mut self, pointer: Handle<Expression>, depends: bool) {
        let (root, member) = self.root(pointer);
        self.set(root, depends);
        if let Some(Holder::Global(global)) = root {
            self.set(Some(Holder::Member(global, member)), depends);
        }
    }

    fn expressions(&mut self) {
        use Expression as E;
        for (_, expression) in self.function.expressions.iter() {
            let any = |all: &[Handle<E>]| all.iter().any(|&one| self.depends(one));
            let depends = match *expression {
                E::AtomicResult { .. } => true,
                E::FunctionArgument(index) => self.is(Holder::Argument(self.id, index)),
                E::CallResult(callee) => self.is(Holder::Result(Some(callee))),
                E::Load { pointer } => self.holds(pointer),
                // Statements give these their operands, so any ordered value may be among them.
                E::WorkGroupUniformLoadResult { .. } | E::SubgroupOperationResult { .. } => {
                    !self.flow.ordered.is_empty() || self.values.contains(&true)
                }
                E::Compose { ref components, .. } => any(components),
                E::AccessIndex { base: one, .. }
                | E::Splat { value: one, .. }
                | E::Swizzle { vector: one, .. }
                | E::Unary { expr: one, .. }
                | E::Derivative { expr: one, .. }
                | E::Relational { argument: one, .. }
                | E::As { expr: one, .. }
                | E::Bitcast { expr: one, .. }
                | E::ImageSample {
                    coordinate: one, ..
                } => any(&[one]),
                E::ImageLoad {
                    image, coordinate, ..
                } => self.holds(image) || any(&[coordinate]),
                E::Access { base, index } => any(&[base, index]),
                E::Binary { left, right, .. } => any(&[left, right]),
                E::Select {
                    condition,
                    accept,
                    reject,
                } => any(&[condition, accept, reject]),
                E::Math {
                    arg,
                    arg1,
                    arg2,
                    arg3,
                    ..
                } => any(&[
                    arg,
                    arg1.unwrap_or(arg),
                    arg2.unwrap_or(arg),
                    arg3.unwrap_or(arg),
                ]),
                _ => false,
            };
            self.values.push(depends);
        }
    }

    fn store(&mut self, pointer: Handle<Expression>, address: bool, value: bool, control: bool) {
        let (root, member) = self.root(pointer);
        let control = control || (matches!(root, Some(Holder::Global(_))) && self.may_be_skipped());
        self.set_pointee(pointer, address || value || control);
        let Some(Holder::Global(global)) = root else {
            return;
        };
        let global = &self.flow.module.global_variables[global];
        let in_head = match (&self.flow.module.types[global.ty].inner, member) {
            (TypeInner::Struct { members, .. }, Some(member)) => {
                member as usize + 1 < members.len()
            }
            _ => false,
        };
        if let Some(at) = global.binding {
            let found = self.flow.found.entry(Some((at.group, at.binding)));
            let found = found.or_default();
            found.head |= address && in_head;
            found.tail |= address && !in_head;
            found.value |= value;
            found.control |= control;
        }
    }

    /// `control`: whether it runs depends on the order. Gives whether what follows it does.
    fn block(&mut self, block: &Block, mut control: bool) -> bool {
        let mut leaves = false;
        for statement in block {
            let left = self.statement(statement, control);
            (control, leaves) = (control || left, leaves || left);
        }
        leaves
    }

    fn statement(&mut self, statement: &Statement, control: bool) -> bool {
        match *statement {
            Statement::Block(ref block) => return self.block(block, control),
            Statement::If {
                condition,
                ref accept,
                ref reject,
            } => {
                let control = control || self.steers(condition);
                return self.block(accept, control) | self.block(reject, control);
            }
            Statement::Switch {
                selector,
                ref cases,
            } => {
                let control = control || self.steers(selector);
                let cases = cases.iter();
                return cases.fold(false, |left, case| self.block(&case.body, control) | left);
            }
            Statement::Loop {
                ref body,
                ref continuing,
                break_if,
            } => {
                let leaves =
                    self.block(body, control) || break_if.is_some_and(|at| self.steers(at));
                // Only then: a second walk of every loop would double with each level of nesting.
                if leaves && !control {
                    self.block(body, true);
                }
                self.block(continuing, control || leaves);
                return leaves && !control;
            }
            Statement::Break | Statement::Continue => return control,
            Statement::Kill => {
                self.set(Some(Holder::Result(None)), control || self.may_be_skipped());
                return control;
            }
            Statement::Return { value } => {
                let depends = value.is_some_and(|value| control || self.depends(value));
                self.set(Some(Holder::Result(self.id)), depends);
                return control;
            }
            Statement::Store { pointer, value } => {
                self.store(pointer, self.depends(pointer), self.depends(value), control);
            }
            Statement::Atomic {
                pointer,
                fun,
                value,
                ..
            } => {
                let keeps_last = matches!(fun, naga::AtomicFunction::Exchange { .. });
                let value = keeps_last || self.depends(value);
                self.store(pointer, self.depends(pointer), value, control);
            }
            Statement::ImageStore {
                image,
                coordinate,
                value,
                ..
            }
            | Statement::ImageAtomic {
                image,
                coordinate,
                value,
                ..
            } => {
                let value = self.depends(coordinate) || self.depends(value);
                self.store(image, false, value, control);
            }
            Statement::Call {
                function,
                ref arguments,
                ..
            } => {
                self.set(
                    Some(Holder::Control(Some(function))),
                    control || self.may_be_skipped(),
                );
                let parameters = &self.flow.module.functions[function].arguments;
                for ((index, &argument), parameter) in (0..).zip(arguments).zip(parameters) {
                    let holder = Holder::Argument(Some(function), index);
                    match self.flow.module.types[parameter.ty].inner {
                        TypeInner::Pointer { .. } => {
                            self.set(Some(holder), self.holds(argument));
                            self.set_pointee(argument, control || self.is(holder));
                        }
                        _ => self.set(Some(holder), self.depends(argument)),
                    }
                }
            }
            _ => {}
        }
        false
    }
}

/// Reorders the records of `stride` words in `part` of `ours`, so that each stands where its equal
/// does in `theirs`. Those with no equal are paired in the order of their words.
fn align(theirs: &[u32], ours: &mut [u32], part: Range<usize>, stride: usize) {
    let (theirs, ours) = (&theirs[part.clone()], &mut ours[part]);
    let record = |index: usize| index * stride..(index + 1) * stride;
    let original = ours.to_vec();
    let mut open: Vec<usize> = (0..ours.len() / stride).collect();
    open.retain(|&index| theirs[record(index)] != original[record(index)]);
    let mut spare = HashMap::<&[u32], usize>::new();
    for &index in &open {
        *spare.entry(&original[record(index)]).or_default() += 1;
    }
    open.retain(|&index| match spare.get_mut(&theirs[record(index)]) {
        Some(count @ 1..) => {
            *count -= 1;
            ours[record(index)].copy_from_slice(&theirs[record(index)]);
            false
        }
        _ => true,
    });
    let spare = spare.into_iter();
    let mut spare: Vec<_> = spare
        .flat_map(|(words, count)| std::iter::repeat_n(words, count))
        .collect();
    spare.sort();
    open.sort_by_key(|&index| &theirs[record(index)]);
    for (index, words) in open.into_iter().zip(spare) {
        ours[record(index)].copy_from_slice(words);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_list(body: &str) -> Dependence {
        let text = format!(
            "struct List {{ count: atomic<u32>, items: array<u32> }}
            @group(0) @binding(0) var<storage, read_write> list: List;
            fn take(slot: ptr<function, u32>) {{ *slot = atomicAdd(&list.count, 1u); }}
            @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {{
                var slot: u32; take(&slot); {body}
            }}"
        );
        let module = naga::front::wgsl::parse_str(&text).unwrap();
        dependences(&module, &module.entry_points[0].function)[&Some((0, 0))]
    }

    #[test]
    fn the_order_is_followed_into_addresses_values_and_branches() {
        let kinds = |body| {
            let found = of_list(body);
            [found.tail, found.value, found.control]
        };
        assert_eq!(kinds("list.items[i] = i;"), [false; 3]);
        assert_eq!(kinds("list.items[slot] = i;"), [true, false, false]);
        assert_eq!(kinds("list.items[i] = slot;"), [false, true, false]);
        assert_eq!(
            kinds("if slot > 3u { return; } list.items[slot] = i;"),
            [true, false, true]
        );
        assert_eq!(
            kinds("var sum = 0u; if slot == 7u { sum = 1u; } list.items[i] = sum;"),
            [false, false, true]
        );
    }

    #[test]
    fn records_are_aligned_whole_and_none_is_lost() {
        let theirs = [9, 1, 2, 3, 4, 5, 6, 0, 0];
        let mut ours = [8, 5, 6, 2, 1, 3, 4, 0, 0];
        align(&theirs, &mut ours, 1..9, 2);
        assert_eq!(ours, [8, 2, 1, 3, 4, 5, 6, 0, 0]);
    }
}
