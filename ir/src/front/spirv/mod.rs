//! Upstream's SPIR-V, as glslang, Slang or DXC writes it, as scalar code.

mod declaration;
mod function;
mod image;
pub mod module;
mod operation;
mod order;
mod robust;
mod subgroup;

use std::collections::HashMap;

use rspirv::dr::{self, Operand};
use rspirv::spirv::Decoration::NoContraction;
use rspirv::spirv::{self, MemorySemantics, Op as Code, Word};

use super::builder::{Builder, Signature};
use super::item::{Item, Pointer, Value};
use crate::code::op::{Kind, Op};
use crate::code::{Control, Fences, Label, Modelled, Register, Shader, Site, Space, Stage};
pub use function::{CALLER, Function, Library};
use module::{Module, Operands};

/// The name of a `UMin` that keeps an index inside an array of textures, where upstream is undefined past its end.
pub const CHECKED_INDEX: &str = "checked index";

/// `specialized` gives the value that the host has for a specialization constant's id.
pub fn compile(words: &[u32], specialized: &dyn Fn(u32) -> Option<f64>) -> Modelled<Shader> {
    let module = Module::load(words)?;
    let mut lowering = Lowering::new(&module);
    let entry = module.raw.entry_points.first();
    let entry = entry.ok_or("a module with no entry point")?;
    lowering.builder.shader.stage = match entry.operands.first() {
        Some(Operand::ExecutionModel(spirv::ExecutionModel::Vertex)) => Stage::Vertex,
        Some(Operand::ExecutionModel(spirv::ExecutionModel::Fragment)) => Stage::Fragment,
        _ => Stage::Compute,
    };
    lowering.declarations(specialized);
    // It is lowered first, so it follows the code that sets up the globals.
    lowering.signature(id(entry, 1)?)?;
    lowering.finish()
}

struct Lowering<'a> {
    module: &'a Module,
    /// Why each declaration that has no item has none. It matters only where it is used.
    refused: HashMap<Word, String>,
    builder: Builder,
    unset: Register,
    items: HashMap<Word, Item>,
    /// The image and the coordinates of each `OpImageTexelPointer`.
    texel_pointers: HashMap<Word, [Value; 2]>,
    /// For a pointer that may be used only inside its buffer, whether it is.
    guards: HashMap<Word, Value>,
    signatures: HashMap<Word, Signature>,
    /// Called, and not lowered yet.
    pending: Vec<&'a dr::Function>,
}

/// An operand that is an id or a 32-bit literal.
fn id(instruction: &dr::Instruction, index: usize) -> Modelled<Word> {
    match instruction.operands.get(index) {
        Some(&Operand::LiteralBit32(word) | &Operand::LiteralExtInstInteger(word)) => Some(word),
        other => other.and_then(Operand::id_ref_any),
    }
    .ok_or_else(|| unmodelled(instruction))
}

fn ids(instruction: &dr::Instruction, from: usize) -> Modelled<Vec<Word>> {
    (from..instruction.operands.len())
        .map(|index| id(instruction, index))
        .collect()
}

fn unmodelled(instruction: &dr::Instruction) -> String {
    format!("SPIR-V's Op{}", instruction.class.opname)
}

impl<'a> Lowering<'a> {
    fn new(module: &'a Module) -> Self {
        let mut builder = Builder::default();
        let unset = builder.register(0.0);
        builder.shader.unset = Some(unset);
        builder.shader.is_robust = module.is_hlsl;
        Self {
            refused: HashMap::new(),
            module,
            builder,
            unset,
            items: HashMap::new(),
            texel_pointers: HashMap::new(),
            guards: HashMap::new(),
            signatures: HashMap::new(),
            pending: Vec::new(),
        }
    }

    /// Lowers every function that has been called.
    fn finish(mut self) -> Modelled<Shader> {
        while let Some(function) = self.pending.pop() {
            self.function(function)?;
        }
        Ok(self.builder.finish())
    }

    fn item(&self, id: Word) -> Modelled<Item> {
        let missing = || match self.refused.get(&id) {
            Some(cause) => cause.clone(),
            None => "a value that is used before it is made".into(),
        };
        self.items.get(&id).cloned().ok_or_else(missing)
    }

    fn value(&self, instruction: &dr::Instruction, index: usize) -> Modelled<Value> {
        self.item(id(instruction, index)?)?.value()
    }

    fn values(&self, instruction: &dr::Instruction, from: usize) -> Modelled<Vec<Value>> {
        (from..instruction.operands.len())
            .map(|index| self.value(instruction, index))
            .collect()
    }

    fn pointer(&self, instruction: &dr::Instruction, index: usize) -> Modelled<Pointer> {
        self.item(id(instruction, index)?)?.pointer()
    }

    fn known(&self, id: Word) -> Option<u32> {
        let value = self.item(id).ok()?.value().ok()?;
        Some(self.builder.known(value.first())? as i64 as u32)
    }

    fn define(&mut self, instruction: &dr::Instruction, item: Item) {
        self.items
            .extend(instruction.result_id.map(|id| (id, item)));
    }

    fn signature(&mut self, of: Word) -> Modelled<Signature> {
        if let Some(signature) = self.signatures.get(&of) {
            return Ok(signature.clone());
        }
        let mut functions = self.module.raw.functions.iter();
        let function = functions.find(|function| function.def_id() == Some(of));
        let function = function.ok_or("a function with no body")?;
        let mut parameters = Vec::new();
        for parameter in &function.parameters {
            let item = match self.pointee(parameter.result_type)? {
                Some((space, ty)) => {
                    Item::Pointer(Pointer::new(space, self.builder.register(0.0), ty))
                }
                None => Item::Value(self.fresh(parameter)?),
            };
            self.define(parameter, item.clone());
            parameters.push(item);
        }
        let signature = Signature {
            start: self.builder.label(),
            parameters,
            result: function
                .def
                .as_ref()
                .map(|def| self.fresh(def))
                .transpose()?,
        };
        self.signatures.insert(of, signature.clone());
        self.pending.push(function);
        Ok(signature)
    }

    fn fresh(&mut self, instruction: &dr::Instruction) -> Modelled<Value> {
        let ty = self.result_type(instruction)?;
        self.builder.fresh(ty)
    }

    fn function(&mut self, function: &'a dr::Function) -> Modelled<()> {
        let signature = self.signature(function.def_id().unwrap_or(0))?;
        self.builder.place(signature.start);
        // Slang gives its own functions no line.
        if self.module.is_hlsl {
            self.builder.site = Site::default();
        }
        // A line holds until the next one in the module, whatever order the blocks are put in.
        let (mut sites, mut site) = (HashMap::new(), self.builder.site);
        for block in &function.blocks {
            sites.insert(block.label_id(), site);
            let mut lines = block.instructions.iter();
            if let Some(line) = lines.rfind(|it| it.op() == Code::Line) {
                site.line = id(line, 1)?;
            }
        }
        let (ordered, mut blocks) = (order::structured(function), HashMap::new());
        let loop_merge = |block| order::merge(block).filter(|it| it.op() == Code::LoopMerge);
        for (order, &block) in ordered.iter().enumerate() {
            let placed = Placed {
                block,
                order,
                start: self.builder.label(),
                body: loop_merge(block).map(|_| self.builder.label()),
            };
            blocks.insert(block.label_id().unwrap_or(0), placed);
            for phi in phis(block) {
                let value = self.fresh(phi)?;
                self.define(phi, Item::Value(value));
            }
        }
        for block in ordered {
            let here = block.label_id().unwrap_or(0);
            self.builder.site = sites[&block.label_id()];
            self.builder.place(blocks[&here].start);
            if let Some((merge, body)) = loop_merge(block).zip(blocks[&here].body) {
                let end = blocks.get(&id(merge, 0)?).ok_or("a loop with no end")?;
                let mut header = block.instructions.iter();
                if let Some(line) = header.find(|it| it.op() == Code::Line) {
                    self.builder.site.line = id(line, 1)?;
                }
                self.builder.control(Control::Loop { end: end.start });
                self.builder.place(body);
            }
            for instruction in &block.instructions {
                let edges = Edges {
                    from: here,
                    blocks: &blocks,
                };
                self.statement(instruction, &edges, signature.result.as_ref())?;
            }
            self.builder.check_size(0)?;
        }
        Ok(())
    }

    fn statement(
        &mut self,
        instruction: &dr::Instruction,
        edges: &Edges<'_>,
        result: Option<&Value>,
    ) -> Modelled<()> {
        match instruction.op() {
            Code::Line => self.builder.site.line = id(instruction, 1)?,
            Code::NoLine => self.builder.site = Site::default(),
            Code::Phi => self.join(instruction, edges)?,
            Code::SelectionMerge | Code::LoopMerge | Code::Nop => {}
            Code::Branch => self.leave(edges, id(instruction, 0)?)?,
            Code::BranchConditional => {
                let (condition, otherwise) = (self.value(instruction, 0)?, self.builder.label());
                self.builder.branch(&condition, otherwise);
                self.leave(edges, id(instruction, 1)?)?;
                self.builder.place(otherwise);
                self.leave(edges, id(instruction, 2)?)?;
            }
            Code::Switch => {
                let selector = self.value(instruction, 0)?;
                let mut cases = Vec::new();
                for case in ids(instruction, 2)?.chunks_exact(2) {
                    let number = self.builder.like(&selector, case[0].into());
                    let differs = self
                        .builder
                        .map(Op::NotEqual, Kind::Bool, &[&selector, &number]);
                    let start = self.builder.label();
                    self.builder.branch(&differs, start);
                    cases.push((start, case[1]));
                }
                self.leave(edges, id(instruction, 1)?)?;
                for (start, target) in cases {
                    self.builder.place(start);
                    self.leave(edges, target)?;
                }
            }
            Code::Return | Code::Unreachable => self.builder.control(Control::Return),
            Code::ReturnValue => {
                let value = self.builder.placed(self.value(instruction, 0)?);
                result
                    .iter()
                    .for_each(|result| self.builder.copy(result, &value));
                self.builder.control(Control::Return);
            }
            Code::Kill | Code::TerminateInvocation => {
                self.builder.control(Control::Discard { demotes: false });
            }
            Code::DemoteToHelperInvocation => {
                self.builder.control(Control::Discard { demotes: true })
            }
            Code::FunctionCall => {
                if (ids(instruction, 1)?.iter()).any(|id| self.guards.contains_key(id)) {
                    return Err("a pointer into a buffer that is handed to a function".into());
                }
                let callee = self.signature(id(instruction, 0)?)?;
                let arguments = ids(instruction, 1)?.into_iter().map(|id| self.item(id));
                let arguments = arguments.collect::<Modelled<_>>()?;
                if let Some(value) = self.builder.call(&callee, arguments)? {
                    self.define(instruction, Item::Value(value));
                }
            }
            Code::ControlBarrier => self.barrier(instruction, true)?,
            Code::MemoryBarrier => self.barrier(instruction, false)?,
            Code::Variable => self.variable(instruction)?,
            Code::Store => {
                let (pointer, value) = (self.pointer(instruction, 0)?, self.value(instruction, 1)?);
                let value = self.builder.placed(value);
                let (guard, nothing) = (
                    self.guards.get(&instruction.id(0)),
                    Value::vector(Kind::Uint, Vec::new()),
                );
                self.builder.only_if(guard, nothing.ty.clone(), |builder| {
                    builder.store(&pointer, &value);
                    Ok(nothing)
                })?;
            }
            Code::AccessChain | Code::InBoundsAccessChain => {
                let mut pointer = self.pointer(instruction, 0)?;
                let mut guard = self.guards.get(&instruction.id(0)).cloned();
                for index in ids(instruction, 1)? {
                    let value = self.item(index)?.value()?;
                    guard = self.is_inside(&pointer, &value)?.or(guard);
                    pointer = match self.known(index) {
                        Some(index) => self.builder.member(pointer, index)?,
                        None => self.builder.element(pointer, &value)?,
                    };
                }
                (self.guards).extend(guard.map(|guard| (instruction.result(), guard)));
                self.define(instruction, Item::Pointer(pointer));
            }
            Code::CopyObject | Code::CopyLogical => {
                let item = self.item(id(instruction, 0)?)?;
                let guard = self.guards.get(&instruction.id(0)).cloned();
                (self.guards).extend(guard.map(|guard| (instruction.result(), guard)));
                self.define(instruction, item);
            }
            Code::ImageTexelPointer => {
                let image = self.pointer(instruction, 0)?;
                let texel = [self.builder.load(&image)?, self.value(instruction, 1)?];
                self.texel_pointers
                    .extend(instruction.result_id.map(|id| (id, texel)));
            }
            _ => {
                self.builder.is_precise = self.module.has(instruction.result(), NoContraction);
                let value = self.operation(instruction.op(), instruction)?;
                self.builder.is_precise = false;
                self.define(instruction, Item::Value(value));
            }
        }
        Ok(())
    }

    /// Gives the target's phis their values, and jumps there.
    fn leave(&mut self, edges: &Edges<'_>, target: Word) -> Modelled<()> {
        let Placed {
            block,
            start,
            body,
            order,
            ..
        } = *edges.blocks.get(&target).ok_or("a branch to no block")?;
        // One phi may be another's operand, so all are read before any is written.
        let mut moves = Vec::new();
        for phi in phis(block) {
            let sources = ids(phi, 0)?;
            if let Some(source) = sources
                .chunks_exact(2)
                .find(|source| source[1] == edges.from)
            {
                let (held, value) = (self.fresh(phi)?, self.item(source[0])?.value()?);
                self.builder.copy(&held, &value);
                moves.push((self.item(phi.result())?.value()?, held));
            }
        }
        moves
            .iter()
            .for_each(|(to, from)| self.builder.copy(to, from));
        self.builder.control(match body {
            _ if order > edges.blocks[&edges.from].order => Control::Jump(start),
            Some(body) => Control::Repeat(body),
            None => return Err("control flow that is not structured".into()),
        });
        Ok(())
    }

    /// Spells out the operator of a phi that is glslang's `&&` or `||`, so that a trace shows it. The left side is its first source.
    fn join(&mut self, phi: &dr::Instruction, edges: &Edges<'_>) -> Modelled<()> {
        let joined = self.item(phi.result())?.value()?;
        let (&[left, header, _, _], Kind::Bool) = (&ids(phi, 0)?[..], joined.kind()) else {
            return Ok(());
        };
        let block = |id| edges.blocks.get(&id).filter(|it| it.body.is_none());
        let code = block(header).zip(block(edges.from));
        let mut code = code
            .iter()
            .flat_map(|it| it.0.block.instructions.iter().rev());
        let branch = code.next().filter(|it| it.op() == Code::BranchConditional);
        // The right side is skipped, by a branch straight to here, where the branch's condition is false.
        let condition = branch
            .filter(|it| it.id(2) == edges.from)
            .map(|it| it.id(0));
        let negates_left = |it: &dr::Instruction| {
            (it.op(), it.result_id, it.id(0)) == (Code::LogicalNot, condition, left)
        };
        let is_and = (condition == Some(left)).then_some(Op::And);
        if let Some(op) = is_and.or(code.any(negates_left).then_some(Op::Or)) {
            let value = self.builder.op(op, &[&self.item(left)?.value()?, &joined]);
            self.builder.copy(&joined, &value);
        }
        Ok(())
    }

    fn barrier(&mut self, instruction: &dr::Instruction, waits: bool) -> Modelled<()> {
        if self.known(id(instruction, 0)?) == Some(spirv::Scope::Subgroup as u32) {
            // A subgroup's lanes run together between its operations.
            self.builder.shader.has_subgroup_barrier = true;
            return Ok(());
        }
        let semantics = self
            .known(id(instruction, 1 + usize::from(waits))?)
            .unwrap_or(0);
        let semantics = MemorySemantics::from_bits_retain(semantics);
        let fences = Fences {
            workgroup: semantics.contains(MemorySemantics::WORKGROUP_MEMORY),
            buffers: semantics.contains(MemorySemantics::UNIFORM_MEMORY),
            images: semantics.contains(MemorySemantics::IMAGE_MEMORY),
        };
        self.builder.control(Control::Barrier {
            waits,
            is_implied: false,
            fences,
        });
        Ok(())
    }
}

/// The block that is being lowered, and those that it may go on to.
struct Edges<'a> {
    from: Word,
    blocks: &'a HashMap<Word, Placed<'a>>,
}

#[derive(Clone, Copy)]
struct Placed<'a> {
    block: &'a dr::Block,
    order: usize,
    start: Label,
    /// Where its loop starts again, if it heads one.
    body: Option<Label>,
}

fn phis(block: &dr::Block) -> impl Iterator<Item = &dr::Instruction> {
    let instructions = block.instructions.iter();
    instructions.filter(|instruction| instruction.op() == Code::Phi)
}

fn space(class: spirv::StorageClass) -> Modelled<Space> {
    use spirv::StorageClass::*;
    match class {
        Function | Private | Input | Output => Ok(Space::Private),
        Workgroup => Ok(Space::Workgroup),
        Uniform | StorageBuffer | PushConstant => Ok(Space::Buffer),
        UniformConstant => Ok(Space::Handle),
        other => Err(format!("the storage class {other:?}")),
    }
}
