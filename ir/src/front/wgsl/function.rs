//! One function of a module as a shader by itself.

use naga::valid::{GlobalUse, ModuleInfo};
use naga::{AddressSpace, Handle};

use super::Lowering;
use crate::code::{Modelled, Shader};
use crate::front::function::{Passing, SHARED_VARIABLE};

/// A validated module.
pub struct Library<'a> {
    pub text: &'a str,
    pub module: &'a naga::Module,
    pub info: &'a ModuleInfo,
}

impl Library<'_> {
    /// A pointer is read and written, unless upstream's `passing` says of its place that it is only one of these.
    pub fn compile(&self, handle: Handle<naga::Function>, passing: &[Passing]) -> Modelled<Shader> {
        let (module, function) = (self.module, &self.module.functions[handle]);
        let helpers = module.functions.iter().map(|(other, _)| &self.info[other]);
        let users =
            Vec::from_iter(helpers.chain(
                (0..module.entry_points.len()).map(|index| self.info.get_entry_point(index)),
            ));
        for (global, declared) in module.global_variables.iter() {
            if matches!(
                declared.space,
                AddressSpace::Private | AddressSpace::WorkGroup
            ) && !self.info[handle][global].is_empty()
                && users
                    .iter()
                    .any(|user| user[global].contains(GlobalUse::WRITE))
            {
                return Err(SHARED_VARIABLE.into());
            }
        }
        let parameters = function
            .arguments
            .iter()
            .enumerate()
            .map(|(place, argument)| {
                let passing = match module.types[argument.ty].inner.pointer_space() {
                    None => Passing::In,
                    Some(_) if passing.len() == function.arguments.len() => passing[place],
                    Some(_) => Passing::InOut,
                };
                (argument.name.clone().unwrap_or_default(), passing)
            });
        let mut lowering = Lowering::new(self.text, module, &|_| None);
        lowering.declarations();
        let callee = lowering.callee(handle)?;
        lowering
            .builder
            .call_alone(&callee, &Vec::from_iter(parameters))?;
        lowering.finish()
    }
}
