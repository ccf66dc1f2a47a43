//! What WGSL forces, one lowering to a file. After the last, the tree holds only what WGSL can say.

mod assignments;
mod atomics;
mod barriers;
mod bindings;
mod builtins;
mod constants;
mod constructors;
mod counters;
mod depth;
mod early_returns;
mod entry;
mod handles;
mod items;
mod jumps;
mod layout;
mod memory;
mod mutability;
mod names;
mod operators;
mod reach;
mod sampling;
mod sequence;
mod share;
mod specialise;
mod split;
mod switches;
mod swizzles;
mod tables;
mod targets;
mod textures;
mod uniformity;
mod uniforms;
mod varyings;

pub(crate) use textures::clamped_load;

use crate::Options;
use crate::diagnostic::Problem;
use crate::tree::{Helper, Module, SmolStr};

type Pass = fn(&mut Module, &mut Vec<Problem>);

/// One shader of a pipeline, with what has been found wrong in it.
pub(crate) struct Shader {
    pub module: Module,
    pub problems: Vec<Problem>,
}

impl Shader {
    pub fn failed(&self) -> bool {
        self.problems.iter().any(Problem::is_error)
    }

    fn run(&mut self, passes: &[Pass]) {
        for pass in passes {
            if !self.failed() {
                pass(&mut self.module, &mut self.problems);
            }
        }
    }
}

/// Lowers the shaders of one pipeline. It stops at the first lowering that finds an error.
pub(crate) fn run(shaders: &mut [Shader], options: &Options) {
    for shader in shaders.iter_mut() {
        handles::give_formats(
            &mut shader.module,
            &options.image_formats,
            &mut shader.problems,
        );
        shader.run(&[
            reach::run,
            constants::run,
            tables::run,
            specialise::run,
            split::run,
            counters::run,
            handles::run,
            textures::run,
        ]);
    }
    if shaders.iter().any(Shader::failed) {
        return;
    }
    uniforms::run(shaders);
    varyings::run(shaders);
    bindings::run(shaders);
    for shader in shaders {
        shader.run(&[
            switches::run,
            jumps::run,
            targets::run,
            entry::run,
            swizzles::flatten,
            assignments::run,
            memory::run,
            swizzles::run,
            builtins::run,
            operators::run,
            constructors::run,
            depth::cut_rows,
            sequence::run,
            barriers::run,
            depth::cut_chains,
            depth::check,
            mutability::run,
            names::run,
        ]);
    }
}

/// Adds a WGSL function once, and gives its name. `$name` in the text stands for the name.
fn helper(module: &mut Module, name: &str, text: impl FnOnce() -> String) -> SmolStr {
    if !module.helpers.iter().any(|known| known.name == name) {
        module.helpers.push(Helper {
            name: name.into(),
            text: text().replace("$name", name),
        });
    }
    name.into()
}
