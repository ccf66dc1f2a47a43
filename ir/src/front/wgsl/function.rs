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
    /// Textures and samplers have no place there.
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
        let ty = |argument: &naga::FunctionArgument| &module.types[argument.ty].inner;
        let values = function.arguments.iter().filter(|own| !ty(own).is_handle());
        let is_alike = values.count() == passing.len();
        let mut passing = passing.iter().filter(|_| is_alike);
        let parameters = function.arguments.iter().map(|argument| {
            let theirs = (!ty(argument).is_handle())
                .then(|| passing.next())
                .flatten();
            let own = match ty(argument).pointer_space() {
                None => Passing::In,
                Some(_) => *theirs.unwrap_or(&Passing::InOut),
            };
            (argument.name.clone().unwrap_or_default(), own)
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
