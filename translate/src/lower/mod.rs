//! What WGSL forces, one lowering to a file. After the last, the tree holds only what WGSL can say.

mod agreement;
mod assignments;
mod barriers;
mod bindings;
mod bounds;
mod buffer_access;
mod builtins;
mod chains;
mod clip_w;
mod coherence;
mod conversions;
mod registers;
mod row_products;
mod signatures;
mod transposes;
mod typed_stores;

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
mod immediates;
mod infinities;
mod initialisers;
mod lengths;
mod library_inputs;
mod literal_casts;
mod local_tables;
mod locations;
mod macro_functions;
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

/// Every lowering, in order. None calls another, and each has its before and after in `tests/lowerings`.
#[rustfmt::skip]
const LOWERINGS: &[Lowering] = &[
    // What is left out goes first, so that no later lowering refuses it or pays for it. `signatures`, `defaults`,
    // `lengths` and `subgroups` add or remove uses of globals, so they come before the unused ones are found.
    // `fragment_state` asks which built-ins are left.
    each("reach", reach::run),
    plain("signatures", signatures::run),
    each("defaults", defaults::run),
    plain("lengths", lengths::run).removes(|expr| matches!(expr.op, Op::NamedLength(_))),
    each("subgroups", subgroups::run),
    plain("dead_builtins", dead_builtins::run),
    plain("unused_globals", unused_globals::run),
    each("fragment_state", fragment_state::run),

    // The uses of a macro are still alike, and only those in code that is printed are counted.
    plain("macro_functions", macro_functions::run),

    // What the source says in one step and WGSL in another way. `clip_w` looks at the swizzles that `conversions` makes.
    plain("conversions", conversions::run),
    plain("clip_w", clip_w::run),
    plain("row_products", row_products::run),

    // The declarations as the author and the caller gave them, before any parameter or image changes.
    plain("overloads", overloads::run),
    each("library_inputs", library_inputs::run),
    together("formats", formats::run),

    // Constants. The author's casts go before we add casts that must stay. `initialisers` needs the values that
    // `constants` settles, and `getters` takes apart the function that it makes. `precise` and `overrides` act on
    // statements, which the initialisers that are no constants have now become.
    plain("literal_casts", literal_casts::drop_authors),
    plain("commas", commas::run),
    plain("constants", constants::run),
    plain("initialisers", initialisers::run),
    each("getters", getters::run),
    plain("precise", precise::run),
    plain("overrides", overrides::run),
    plain("local_tables", local_tables::run),
    each("table_uses", table_uses::run),
    plain("tables", tables::run),

    // Resources. `specialise` makes every use name its image. What is unused goes before it can cost a feature or a
    // lowering. `images` sees arrays whole, since one buffer can hold them, and `split` leaves elements that are unused.
    // `coherence` reports the images that stayed textures. `textures` needs the WGSL types that `handles` settles, and
    // `uniforms` needs the textures out of their structs.
    each("specialise", specialise::run),
    plain("typed_stores", typed_stores::run),
    together("unused_resources", unused_resources::run),
    each("halves", halves::run),
    together("images", images::run),
    each("split", split::run),
    together("unused_elements", unused_resources::run),
    together("coherence", coherence::run),
    each("handles", handles::run),
    together("textures", textures::run).removes(|expr| matches!(expr.op, Op::Texture(_))),
    together("uniforms", uniforms::run),

    // The wiring. Colours are clamped before `packing` copies them. Varyings are paired, then packed, and the rest get
    // free locations. Samplers and the block of uniforms exist by now, so every binding can be numbered, and `partner`
    // can tell which numbers were guessed. The resources of other entry points go once they have had their numbers.
    each("vertex_colors", vertex_colors::run),
    together("pairing", pairing::run),
    together("packing", packing::run),
    plain("locations", locations::run),
    together("bindings", bindings::run),
    together("high_bindings", high_bindings::run),
    plain("other_entries", unused_resources::of_other_entries),
    together("partner", partner::run),

    // Control flow. `discards` adds ways out of loops, so it comes before `endless_loops` looks for one.
    each("switches", switches::run),
    plain("discards", discards::run),
    plain("endless_loops", endless_loops::run),
    plain("returns", returns::run),

    // Inputs and outputs change while they are still variables. `entry` then makes fields of them.
    plain("targets", targets::run),
    each("target_arrays", target_arrays::run),
    each("points", points::run),
    plain("position", position::run),
    each("entry", entry::run),

    // Stores. Each place ends in one swizzle at most, and each assignment loses its value, before `bounds` guards places
    // and `registers` and `memory` change how they are stored. `swizzles` takes the stores to several components that are left.
    plain("swizzle_chains", swizzle_chains::run),
    plain("assignments", assignments::run).removes(|expr| matches!(expr.op, Op::Step { .. })),
    plain("bounds", bounds::run),
    each("registers", registers::run),
    each("buffer_access", buffer_access::run),
    each("memory", memory::run).removes(|expr| expr.op == Op::Length),
    plain("transposes", transposes::run),
    plain("swizzles", swizzles::run),

    // Expressions, each lowering after those that make what it removes: `memory` and `nans` make built-ins, `builtins`
    // makes operators, and nearly all make constructors. `vector_tests` looks for WGSL's `all` and `any`. Any of them
    // may put a temporary or an effect inside an expression, so `sequence`, which makes statements of those, is last.
    plain("nans", nans::run),
    plain("builtins", builtins::run).removes(|expr| matches!(expr.op, Op::Builtin(_)) && !is_barrier(expr)),
    plain("infinities", infinities::run),
    each("operators", operators::run),
    plain("vector_tests", vector_tests::run),
    plain("constructors", constructors::run).removes(|expr| expr.op == Op::Convert),
    plain("rows", rows::run),
    plain("sequence", sequence::run).removes(|expr| matches!(expr.op, Op::Comma | Op::Bind(_) | Op::Ternary)),

    // Uniformity is judged on the control flow that is printed, which `sequence` has just completed. A fence is kept if
    // it can be, with the help of a deferred `return`. Only then is it given up, and a `return` that it stood in the
    // way of can be deferred. `agreement` proves what is left, and `barriers` spells them once nothing looks for them.
    plain("fences", fences::place),
    plain("derivatives", derivatives::run),
    plain("early_returns", early_returns::run),
    each("lost_fences", fences::give_up),
    plain("last_early_returns", early_returns::run),
    each("agreement", agreement::run),
    plain("barriers", barriers::run).removes(is_barrier),

    // The final shape. `depth` measures what `chains` has cut. `mutability` comes after the last new store, and both
    // `undefined_operands` and `parameters` read what it found.
    plain("chains", chains::run),
    each("depth", depth::run),
    plain("mutability", mutability::run),
    plain("undefined_operands", undefined_operands::run),
    plain("literal_suffixes", literal_casts::suffix_ours),
    plain("parameters", parameters::run),

    // Nothing is added from here on, so resources can be counted and names settled. Bindings are pinned by those names.
    together("target_limits", target_limits::run),
    each("entry_name", entry_name::run),
    plain("names", names::run),
    together("pinned_bindings", pinned_bindings::run),
    // Last, so that every other binding has the number that it has on a target with no immediates.
    together("immediates", immediates::run),
];

struct Lowering {
    name: &'static str,
    run: Run,
    /// The expressions that do not exist from here on.
    removes: Option<Removed>,
}

enum Run {
    Plain(fn(&mut Module)),
    Each(fn(&mut Module, &mut Vec<Problem>)),
    Together(fn(&mut [Shader], &Options)),
}

/// A lowering of each shader by itself, which has nothing to report.
const fn plain(name: &'static str, run: fn(&mut Module)) -> Lowering {
    Lowering::new(name, Run::Plain(run))
}

/// One that may have errors or warnings.
const fn each(name: &'static str, run: fn(&mut Module, &mut Vec<Problem>)) -> Lowering {
    Lowering::new(name, Run::Each(run))
}

/// One that sees the whole pipeline, and the options.
const fn together(name: &'static str, run: fn(&mut [Shader], &Options)) -> Lowering {
    Lowering::new(name, Run::Together(run))
}

impl Lowering {
    const fn new(name: &'static str, run: Run) -> Lowering {
        let removes = None;
        Lowering { name, run, removes }
    }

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
///
/// `after` is shown the shaders after each lowering, with its name.
pub(crate) fn run(
    shaders: &mut [Shader],
    options: &Options,
    after: &mut dyn FnMut(&'static str, &[Shader]),
) {
    let mut removed = Vec::new();
    for lowering in LOWERINGS {
        match lowering.run {
            Run::Plain(run) => shaders.iter_mut().for_each(|own| run(&mut own.module)),
            Run::Each(run) => shaders
                .iter_mut()
                .for_each(|shader| run(&mut shader.module, &mut shader.problems)),
            Run::Together(run) => run(shaders, options),
        }
        after(lowering.name, shaders);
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
