//! What WGSL forces, one lowering to a file. After the last, the tree holds only what WGSL can say.

mod agreement;
mod assignments;
mod barriers;
mod bindings;
mod buffer_access;
mod builtins;
mod chains;
mod coherence;

mod commas;
mod constants;
mod constructors;
mod dead_builtins;
mod defaults;
mod depth;
mod derivatives;
mod discards;
mod early_returns;
mod endless_loops;
mod entry;
mod entry_name;
mod fences;
mod formats;
mod fragment_state;
mod getters;
mod halves;
mod handles;
mod high_bindings;
mod images;
mod infinities;
mod initialisers;
mod lengths;
mod library_inputs;
mod literal_casts;
mod local_tables;
mod locations;
mod memory;
mod mutability;
mod names;
mod nans;
mod operators;
mod overloads;
mod overrides;
mod packing;
mod pairing;
mod parameters;
mod partner;
mod pinned_bindings;
mod points;
mod position;
mod precise;
mod reach;
mod returns;
mod rows;
mod sequence;
mod specialise;
mod split;
mod subgroups;
mod support;
mod switches;
mod swizzle_chains;
mod swizzles;
mod table_uses;
mod tables;
mod target_arrays;
mod target_limits;
mod targets;
mod textures;
mod undefined_operands;
mod uniforms;
mod unused_globals;
mod unused_resources;
mod vector_tests;
mod vertex_colors;

use crate::diagnostic::Problem;
use crate::tree::validate::{Removed, validate};
use crate::tree::{Module, Op};
use crate::{Options, Stage};
use support::uniformity::is_barrier;

/// Every lowering, in order. None calls another.
#[rustfmt::skip]
const LOWERINGS: &[Lowering] = &[
    each("reach", reach::run),
    each("defaults", defaults::run),
    each("lengths", lengths::run).removes(|expr| matches!(expr.op, Op::NamedLength(_))),
    each("subgroups", subgroups::run),
    each("dead_builtins", dead_builtins::run),
    each("unused_globals", unused_globals::run),
    each("fragment_state", fragment_state::run),
    each("overloads", overloads::run),
    each("library_inputs", library_inputs::run),
    together("formats", formats::run),
    each("literal_casts", literal_casts::drop_authors),
    each("commas", commas::run),
    each("constants", constants::run),
    each("initialisers", initialisers::run),
    each("getters", getters::run),
    each("precise", precise::run),
    each("overrides", overrides::run),
    each("local_tables", local_tables::run),
    each("table_uses", table_uses::run),
    each("tables", tables::run),
    each("specialise", specialise::run),
    together("unused_resources", unused_resources::run),
    each("halves", halves::run),
    together("images", images::run),
    each("split", split::run),
    together("unused_elements", unused_resources::run),
    together("coherence", coherence::run),
    each("handles", handles::run),
    together("textures", textures::run).removes(|expr| matches!(expr.op, Op::Texture(_))),
    together("uniforms", uniforms::run),
    each("vertex_colors", vertex_colors::run),
    together("pairing", pairing::run),
    together("packing", packing::run),
    each("locations", locations::run),
    together("bindings", bindings::run),
    together("high_bindings", high_bindings::run),
    together("partner", partner::run),
    each("switches", switches::run),
    each("discards", discards::run),
    each("endless_loops", endless_loops::run),
    each("returns", returns::run),
    each("targets", targets::run),
    each("target_arrays", target_arrays::run),
    each("points", points::run),
    each("position", position::run),
    each("entry", entry::run),
    each("swizzle_chains", swizzle_chains::run),
    each("assignments", assignments::run).removes(|expr| matches!(expr.op, Op::Step { .. })),
    each("buffer_access", buffer_access::run),
    each("memory", memory::run).removes(|expr| expr.op == Op::Length),
    each("swizzles", swizzles::run),
    each("nans", nans::run),
    each("builtins", builtins::run).removes(|expr| matches!(expr.op, Op::Builtin(_)) && !is_barrier(expr)),
    each("infinities", infinities::run),
    each("operators", operators::run),
    each("vector_tests", vector_tests::run),
    each("constructors", constructors::run).removes(|expr| expr.op == Op::Convert),
    each("rows", rows::run),
    each("sequence", sequence::run).removes(|expr| matches!(expr.op, Op::Comma | Op::Bind(_) | Op::Ternary)),
    each("fences", fences::place),
    each("derivatives", derivatives::run),
    each("early_returns", early_returns::run),
    each("lost_fences", fences::give_up),
    each("early_returns", early_returns::run),
    each("agreement", agreement::run),
    each("barriers", barriers::run).removes(is_barrier),
    each("chains", chains::run),
    each("depth", depth::run),
    each("mutability", mutability::run),
    each("undefined_operands", undefined_operands::run),
    each("literal_suffixes", literal_casts::suffix_ours),
    each("parameters", parameters::run),
    together("target_limits", target_limits::run),
    each("entry_name", entry_name::run),
    each("names", names::run),
    together("pinned_bindings", pinned_bindings::run),
];

struct Lowering {
    name: &'static str,
    run: Run,
    /// The expressions that do not exist from here on.
    removes: Option<Removed>,
}

enum Run {
    Each(fn(&mut Module, &mut Vec<Problem>)),
    Together(fn(&mut [Shader], &Options)),
}

/// A lowering of each shader by itself.
const fn each(name: &'static str, run: fn(&mut Module, &mut Vec<Problem>)) -> Lowering {
    Lowering {
        name,
        run: Run::Each(run),
        removes: None,
    }
}

/// A lowering that sees the whole pipeline, and the options.
const fn together(name: &'static str, run: fn(&mut [Shader], &Options)) -> Lowering {
    Lowering {
        name,
        run: Run::Together(run),
        removes: None,
    }
}

impl Lowering {
    const fn removes(self, removed: Removed) -> Lowering {
        Lowering {
            removes: Some(removed),
            ..self
        }
    }
}

/// One shader of a pipeline, with what has been found wrong in it.
pub(crate) struct Shader {
    pub module: Module,
    pub problems: Vec<Problem>,
}

impl Shader {
    pub fn failed(&self) -> bool {
        self.problems.iter().any(Problem::is_error)
    }
}

fn vertex_and_fragment(shaders: &mut [Shader]) -> Option<[&mut Shader; 2]> {
    let find = |stage: Stage| {
        shaders
            .iter()
            .position(|shader| shader.module.stage == stage)
    };
    let places = [find(Stage::Vertex)?, find(Stage::Fragment)?];
    shaders.get_disjoint_mut(places).ok()
}

/// Lowers the shaders of one pipeline. It stops after the first lowering that finds an error.
pub(crate) fn run(shaders: &mut [Shader], options: &Options) {
    let mut removed = Vec::new();
    for lowering in LOWERINGS {
        match lowering.run {
            Run::Each(run) => shaders
                .iter_mut()
                .for_each(|shader| run(&mut shader.module, &mut shader.problems)),
            Run::Together(run) => run(shaders, options),
        }
        if shaders.iter().any(Shader::failed) {
            return;
        }
        if options.validate_tree {
            removed.extend(lowering.removes);
            for shader in &*shaders {
                if let Err(fault) = validate(&shader.module, &removed) {
                    panic!("the tree is not valid after `{}`: {fault}", lowering.name);
                }
            }
        }
    }
}
