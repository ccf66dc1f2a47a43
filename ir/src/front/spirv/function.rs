//! The functions of a module whose `main` only sets up its globals, each as a shader by itself.

use std::collections::HashMap;

use rspirv::dr::{self, Operand};
use rspirv::spirv::{Op as Code, StorageClass, Word};

use super::module::Module;
use super::{Lowering, id};
use crate::code::{Modelled, Shader};
use crate::front::function::{Passing, SHARED_VARIABLE};

/// For a compiler that drops what is not called: a function that `main` calls, and that only calls each of the others.
pub const CALLER: &str = "shaderport_caller";

/// A module with the functions that nothing calls.
pub struct Library {
    module: Module,
    /// Those that are compared, in the order of their definitions.
    functions: Vec<Word>,
    /// See [`Self::shared_variables`].
    shared: Vec<Word>,
}

/// One of a [`Library`]'s.
pub struct Function {
    id: Word,
    /// Overloads share it.
    pub name: String,
    pub parameters: Vec<String>,
    /// The first that has code, or else 0.
    pub line: u32,
}

impl Library {
    pub fn new(words: &[u32]) -> Modelled<Self> {
        let mut module = Module::load(words)?;
        let callee = |own: &dr::Instruction| {
            id(own, 0)
                .ok()
                .filter(|_| own.class.opcode == Code::FunctionCall)
        };
        let all = &module.raw.functions;
        let caller = all
            .iter()
            .find(|own| module.name(own.def_id().unwrap_or(0)) == CALLER);
        let functions = match caller {
            Some(caller) => caller.all_inst_iter().filter_map(callee).collect(),
            None => all.iter().filter_map(dr::Function::def_id).collect(),
        };
        if let Some(caller) = caller.and_then(dr::Function::def_id) {
            for block in module
                .raw
                .functions
                .iter_mut()
                .flat_map(|own| &mut own.blocks)
            {
                block.instructions.retain(|own| callee(own) != Some(caller));
            }
        }
        let mut library = Self {
            module,
            functions,
            shared: Vec::new(),
        };
        library.shared = library.shared_variables();
        Ok(library)
    }

    fn main(&self) -> Option<Word> {
        id(self.module.raw.entry_points.first()?, 1).ok()
    }

    /// In the order of their definitions.
    pub fn functions(&self) -> Vec<Function> {
        let name = |id: Option<Word>| self.module.name(id.unwrap_or(0)).to_owned();
        let defined = HashMap::<_, _>::from_iter(
            self.module
                .raw
                .functions
                .iter()
                .map(|own| (own.def_id(), own)),
        );
        let others = self
            .functions
            .iter()
            .filter(|&&own| Some(own) != self.main())
            .filter_map(|&own| defined.get(&Some(own)));
        let functions = others.map(|own| Function {
            id: own.def_id().unwrap_or(0),
            // glslang puts the parameters' types after a bracket.
            name: name(own.def_id())
                .split('(')
                .next()
                .unwrap_or_default()
                .to_owned(),
            parameters: own.parameters.iter().map(|it| name(it.result_id)).collect(),
            line: (own
                .all_inst_iter()
                .filter(|it| it.class.opcode == Code::Line))
            .find_map(|line| id(line, 1).ok())
            .unwrap_or(0),
        });
        functions.collect()
    }

    /// The globals that hold what another function or another stage has put there.
    fn shared_variables(&self) -> Vec<Word> {
        let (mut roots, mut shared) = (HashMap::new(), Vec::new());
        for global in &self.module.raw.types_global_values {
            match (
                global
                    .result_id
                    .filter(|_| global.class.opcode == Code::Variable),
                global.operands.first(),
            ) {
                (Some(own), Some(Operand::StorageClass(StorageClass::Private))) => {
                    _ = roots.insert(own, own)
                }
                (
                    Some(own),
                    Some(Operand::StorageClass(
                        StorageClass::Input | StorageClass::Output | StorageClass::Workgroup,
                    )),
                ) => shared.push(own),
                _ => {}
            }
        }
        let others = self
            .module
            .raw
            .functions
            .iter()
            .filter(|own| own.def_id() != self.main());
        for instruction in others.flat_map(dr::Function::all_inst_iter) {
            let root = id(instruction, 0)
                .ok()
                .and_then(|base| roots.get(&base).copied());
            match instruction.class.opcode {
                Code::AccessChain => roots.extend(instruction.result_id.zip(root)),
                Code::Store => shared.extend(root),
                _ => {}
            }
        }
        shared
    }

    /// SPIR-V does not tell `in` from `out`, so `passing` does for each parameter.
    pub fn compile(&self, function: &Function, passing: &[Passing]) -> Modelled<Shader> {
        let mut lowering = Lowering::new(&self.module);
        lowering.declarations(&|_| None);
        let setup = lowering.signature(self.main().ok_or("a module with no entry point")?)?;
        let main = lowering.pending.remove(0);
        lowering.builder.call(&setup, Vec::new())?;
        let callee = lowering.signature(function.id)?;
        let parameters = Vec::from_iter(
            function
                .parameters
                .iter()
                .cloned()
                .zip(passing.iter().copied()),
        );
        lowering.builder.call_alone(&callee, &parameters)?;
        lowering.function(main)?;
        for &variable in &self.shared {
            lowering.items.remove(&variable);
            lowering.refused.insert(variable, SHARED_VARIABLE.into());
        }
        lowering.finish()
    }
}
