//! Pairs the functions of two files by signature, by name and by proof, and proves each pair.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use itertools::Itertools;
use naga::TypeInner;
use rayon::prelude::*;
use shaderport_ir::code::op::Kind;
use shaderport_ir::code::{Modelled, Shader, Slot, Wire};
use shaderport_ir::front::Passing;
use shaderport_ir::front::wgsl::Library;
use shaderport_manifest::Premise;
use shaderport_plan::wgsl::tokens::Tokens;

use super::file::{Attempt, Files, Pair, prove_in, uncovered};
use super::kinship::{Kinship, kinship};
use crate::error::Stop;
use crate::upstream::{CompiledLibrary, Compilers, Definition, compile_library};
use crate::{
    Error, Folder, FunctionProof, LibraryProof, Linked, Proof, parse_wgsl, with_large_stack,
};

/// Each function of one file may be tried against each of the other's.
const MAX_FUNCTIONS: usize = 1000;
/// Of the functions that have a signature but not a name in common with one, so many are tried.
const MOST_STRANGERS: usize = 16;

/// Compares each function that both files of `pair` have. It needs glslang or slangc, and no GPU.
///
/// # Errors
/// A file cannot be read, the WGSL is invalid, or a function or a premise of `pair` names nothing.
pub fn prove_functions(pair: &Pair) -> Result<LibraryProof, Error> {
    let (proof, premised) = in_folder(pair, &Compilers::default(), &pair.folder())?;
    match pair
        .premises
        .iter()
        .find(|(key, _)| proof.refused.is_none() && !premised.contains(key))
    {
        Some((key, _)) => Err(Error::in_file(
            &proof.upstream,
            format!("no function has a parameter `{key}` that its premise can hold for"),
        )),
        None => Ok(proof),
    }
}

/// Compares many pairs whose ports are in `folder`: as whole shaders where `has_main` says so, and else by function.
/// A pair that cannot be read is `refused`.
pub fn prove_twins(
    folder: &Folder,
    pairs: &[Pair],
    has_main: impl Fn(&Pair) -> bool + Sync,
) -> Vec<LibraryProof> {
    let compilers = Compilers::default();
    let prove = |pair: &Pair| {
        let whole = |proof| LibraryProof {
            functions: vec![FunctionProof {
                upstream: "main()".into(),
                proof,
            }],
            ..LibraryProof::default()
        };
        let proof = match has_main(pair) {
            true => prove_in(pair, &compilers, folder).map(|proof| {
                whole(Proof {
                    pass: "entry point".into(),
                    ..proof
                })
            }),
            false => in_folder(pair, &compilers, folder).map(|found| found.0),
        };
        LibraryProof {
            upstream: pair.upstream.display().to_string(),
            port: pair.port.display().to_string(),
            ..proof.unwrap_or_else(|error| LibraryProof {
                refused: Some(error.to_string()),
                ..LibraryProof::default()
            })
        }
    };
    pairs.par_iter().map(prove).collect()
}

/// With the keys of the premises that name a parameter.
fn in_folder(
    pair: &Pair,
    compilers: &Compilers,
    folder: &Folder,
) -> Result<(LibraryProof, HashSet<String>), Error> {
    with_large_stack(|| {
        let (linked, (stage, options)) = (pair.link(folder)?, pair.file_options());
        let (module, info) = parse_wgsl(&linked.file, &linked.text)?;
        let name = |path: &Path| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let mut proof = LibraryProof {
            upstream: name(&pair.upstream),
            port: name(&pair.port),
            ..LibraryProof::default()
        };
        let library = match Stop::sort(compile_library(compilers, &pair.upstream, stage, &options))?
        {
            Ok(library) => library,
            Err(cause) => {
                return Ok((
                    LibraryProof {
                        refused: Some(cause),
                        ..proof
                    },
                    HashSet::new(),
                ));
            }
        };
        let port = Library {
            text: &linked.text,
            module: &module,
            info: &info,
        };
        let mut pairer = Pairer::new(pair, &library, &port, &linked)?;
        pairer.pair_all();
        let premised = pairer
            .theirs
            .iter()
            .flat_map(|own| &own.premises)
            .map(|it| it.0.to_owned())
            .collect();
        pairer.report(&mut proof);
        Ok((proof, premised))
    })
}

/// A function of upstream's.
struct Theirs<'a> {
    definition: &'a Definition,
    shader: Modelled<Shader>,
    /// Each with its key, and the input that it holds for.
    premises: Vec<(&'a str, Slot, Premise)>,
}

/// A function of the port's.
struct Ours<'a> {
    handle: naga::Handle<naga::Function>,
    name: &'a str,
    /// Another function of its file calls it, and would show its faults.
    is_helper: bool,
    /// Its index among upstream's, and what came of the two.
    twin: Option<(usize, Proof)>,
    /// By how upstream passes its parameters.
    shaders: RefCell<HashMap<&'a [Passing], Modelled<Rc<Shader>>>>,
}

struct Pairer<'a> {
    pair: &'a Pair,
    files: Files<'a>,
    library: &'a CompiledLibrary,
    port: &'a Library<'a>,
    theirs: Vec<Theirs<'a>>,
    ours: Vec<Ours<'a>>,
}

/// The kind of each component, with its vector.
fn signature(shader: &Shader) -> [Vec<(Slot, Kind)>; 2] {
    [&shader.inputs, &shader.outputs]
        .map(|wires| wires.iter().map(|wire| (wire.slot, wire.kind)).collect())
}

impl<'a> Pairer<'a> {
    fn new(
        pair: &'a Pair,
        library: &'a CompiledLibrary,
        port: &'a Library<'a>,
        linked: &'a Linked,
    ) -> Result<Self, Error> {
        let is_asked = |side: usize, name: &str, is_own: bool| match &pair.functions[..] {
            [] => is_own,
            asked => asked.iter().any(|names| names[side] == name),
        };
        let tokens = Tokens::new(port.text);
        let declarations = tokens.declarations();
        let is_own = |at: usize| *linked.locate(tokens[at].line as u32).file == linked.file;
        let own = declarations
            .iter()
            .filter(|it| it.keyword == "fn" && is_own(it.tokens.start));
        let names: HashSet<_> = own.clone().map(|it| it.name).collect();
        let called: HashSet<_> = own
            .flat_map(|it| tokens[it.tokens.clone()][1..].windows(2))
            .filter_map(|pair| (pair[1].text == "(").then_some(pair[0].text))
            .collect();
        // A file that only gathers others offers all that it includes.
        let has_own = library.definitions.iter().any(|it| !it.is_included) && !names.is_empty();
        let definitions = library
            .definitions
            .iter()
            .filter(|it| is_asked(0, &it.function.name, !has_own || !it.is_included));
        let ours = port
            .module
            .functions
            .iter()
            .filter_map(|(handle, function)| {
                let name = function.name.as_deref()?;
                let is_helper = called.contains(name);
                is_asked(1, name, !has_own || names.contains(name)).then_some(Ours {
                    handle,
                    name,
                    is_helper,
                    twin: None,
                    shaders: RefCell::default(),
                })
            });
        let mut ours = Vec::from_iter(ours);
        ours.sort_by_key(|own| {
            port.module
                .functions
                .get_span(own.handle)
                .to_range()
                .map(|bytes| bytes.start)
        });
        for [upstream, own] in &pair.functions {
            let lacks = |path: &Path, name| {
                Err(Error::in_file(
                    path.display(),
                    format!("it has no function `{name}`"),
                ))
            };
            if definitions.clone().all(|it| it.function.name != *upstream) {
                return lacks(&pair.upstream, upstream);
            } else if ours.iter().all(|it| it.name != own) {
                return lacks(&pair.port, own);
            }
        }
        if definitions.clone().count().max(ours.len()) > MAX_FUNCTIONS {
            let cause =
                format!("it has over {MAX_FUNCTIONS} functions to compare, which is the limit");
            return Err(Error::in_file(pair.upstream.display(), cause));
        }
        Ok(Self {
            pair,
            files: Files {
                file: Ok(&library.file),
                linked,
            },
            library,
            port,
            theirs: definitions
                .map(|definition| Theirs::new(library, definition, &pair.premises))
                .collect(),
            ours,
        })
    }

    fn kinship(&self, theirs: usize, ours: usize) -> Kinship {
        let names = [
            self.theirs[theirs].definition.function.name.as_str(),
            self.ours[ours].name,
        ];
        match &self.pair.functions[..] {
            [] => kinship(names[0], names[1]),
            asked if asked.iter().any(|own| *own == names) => Kinship::Same,
            _ => Kinship::None,
        }
    }

    /// `None` if the two take or give other things. `Err` says why one cannot be run alone.
    fn shaders(&self, theirs: usize, ours: usize) -> Option<Modelled<(&Shader, Rc<Shader>)>> {
        let Theirs {
            definition, shader, ..
        } = &self.theirs[theirs];
        let (own, passing) = (&self.ours[ours], &definition.passing[..]);
        let compile = || self.port.compile(own.handle, passing).map(Rc::new);
        let port = own
            .shaders
            .borrow_mut()
            .entry(passing)
            .or_insert_with(compile)
            .clone();
        match (shader, port) {
            (Ok(upstream), Ok(port)) => (!port.outputs.is_empty()
                && signature(upstream) == signature(&port))
            .then_some(Ok((upstream, port))),
            (Err(what), _) => Some(Err(what.clone())),
            (_, Err(what)) => Some(Err(what)),
        }
    }

    fn attempt(&self, theirs: usize, ours: usize) -> Option<Attempt> {
        let (upstream, port) = self.shaders(theirs, ours)?.ok()?;
        let premises = Vec::from_iter(self.theirs[theirs].premises.iter().map(|it| (it.1, it.2)));
        Some(Attempt::new(
            &self.library.file,
            [upstream, &port],
            &premises,
        ))
    }

    /// Whether the port's function takes or gives one, at any depth.
    fn has_matrix(&self, ours: usize) -> bool {
        let module = self.port.module;
        let function = &module.functions[self.ours[ours].handle];
        let mut open = Vec::from_iter(function.arguments.iter().map(|own| own.ty));
        open.extend(function.result.iter().map(|own| own.ty));
        let mut seen = HashSet::new();
        while let Some(ty) = open.pop() {
            match &module.types[ty].inner {
                _ if !seen.insert(ty) => {}
                TypeInner::Matrix { .. } => return true,
                TypeInner::Pointer { base, .. } | TypeInner::Array { base, .. } => open.push(*base),
                TypeInner::Struct { members, .. } => open.extend(members.iter().map(|own| own.ty)),
                _ => {}
            }
        }
        false
    }

    fn is_taken(&self, theirs: usize) -> bool {
        self.ours
            .iter()
            .any(|own| own.twin.as_ref().is_some_and(|twin| twin.0 == theirs))
    }

    /// Pairs `ours` with whichever of `candidates` is nearest to a proof, and unless `needs_proof` with one that has none.
    fn settle(
        &mut self,
        ours: usize,
        candidates: impl Fn(&Self, usize) -> bool,
        needs_proof: bool,
    ) {
        if self.ours[ours].twin.is_some() {
            return;
        }
        let candidates = (0..self.theirs.len()).filter(|&theirs| candidates(self, theirs));
        let attempts = candidates.filter_map(|theirs| Some((theirs, self.attempt(theirs, ours)?)));
        let nearest = attempts
            .take(MOST_STRANGERS)
            // Nothing is nearer than a free one that is proved.
            .take_while_inclusive(|(theirs, attempt)| {
                attempt.distance().is_some() || self.is_taken(*theirs)
            })
            .min_by_key(|(theirs, attempt)| (attempt.distance(), self.is_taken(*theirs)));
        let Some((theirs, attempt)) =
            nearest.filter(|it| !needs_proof || it.1.distance().is_none())
        else {
            return;
        };
        let Theirs {
            shader: Ok(upstream),
            premises,
            ..
        } = &self.theirs[theirs]
        else {
            return;
        };
        let tests_for_nan = attempt
            .proof
            .obstacle
            .as_ref()
            .is_some_and(super::words::tests_for_nan);
        let mut proof = self.files.conclude(&attempt, upstream, None, tests_for_nan);
        proof
            .premises
            .extend(premises.iter().map(|(_, slot, premise)| {
                let name = upstream
                    .inputs
                    .iter()
                    .find(|wire| wire.slot == *slot)
                    .map_or("", |wire| &wire.name);
                match premise {
                    Premise::Within([low, high]) => format!("`{name}` is from {low} to {high}"),
                    _ => format!("`{name}` has length 1"),
                }
            }));
        let has_rows = upstream.is_robust && self.has_matrix(ours);
        proof
            .premises
            .extend(has_rows.then(|| "a row of HLSL's matrix is a column of the port's".into()));
        let is_guess = attempt.distance().is_some() && self.kinship(theirs, ours) == Kinship::None;
        proof.premises.extend(is_guess.then(|| {
            "the two are meant to be the same, as they have one signature and no other twin".into()
        }));
        self.ours[ours].twin = Some((theirs, proof));
    }

    /// A function that has the name of one of upstream's is held to it, even if it is proved to be another.
    fn pair_all(&mut self) {
        let fitting = |this: &Self, ours| {
            let related =
                (0..this.theirs.len()).filter(|&theirs| this.kinship(theirs, ours) > Kinship::None);
            let fitting =
                related.filter(|&theirs| matches!(this.shaders(theirs, ours), Some(Ok(_))));
            fitting
                .map(|theirs| this.kinship(theirs, ours))
                .max()
                .unwrap_or(Kinship::None)
        };
        let nearest = Vec::from_iter(
            (0..self.ours.len())
                .map(|ours| fitting(self, ours))
                .enumerate(),
        );
        let is_free = self.pair.functions.is_empty();
        for &(ours, best) in nearest.iter().filter(|it| it.1 >= Kinship::Overload(0)) {
            self.settle(
                ours,
                |this, theirs| this.kinship(theirs, ours) == best,
                false,
            );
        }
        for &(ours, _) in nearest.iter().filter(|_| is_free) {
            self.settle(ours, |this, theirs| !this.is_taken(theirs), true);
            self.settle(
                ours,
                |this, theirs| this.kinship(theirs, ours) > Kinship::None,
                true,
            );
        }
        for &(ours, best) in nearest.iter().filter(|it| it.1 > Kinship::None) {
            self.settle(
                ours,
                |this, theirs| this.kinship(theirs, ours) == best && !this.is_taken(theirs),
                false,
            );
        }
        for ours in 0..self.ours.len() {
            self.note_uncovered(ours);
            if is_free && !self.ours[ours].is_helper {
                self.settle(ours, |this, theirs| !this.is_taken(theirs), false);
            }
        }
        for ours in 0..self.ours.len() {
            self.note_other_signature(ours);
        }
    }

    /// Pairs `ours` with a namesake that is left over too. Listed as missing, it would let a wrong port pass.
    fn note_other_signature(&mut self, ours: usize) {
        if self.ours[ours].twin.is_some() {
            return;
        }
        let namesake = (0..self.theirs.len()).find(|&theirs| {
            self.kinship(theirs, ours) >= Kinship::Overload(0) && !self.is_taken(theirs)
        });
        let cause = "the two take or give other types, or give nothing";
        self.ours[ours].twin = namesake.map(|theirs| (theirs, Proof::none(cause.into())));
    }

    /// Pairs `ours` with a namesake, where one of the two cannot be run alone.
    fn note_uncovered(&mut self, ours: usize) {
        if self.ours[ours].twin.is_some() {
            return;
        }
        let mut namesakes = (0..self.theirs.len()).filter(|&theirs| {
            self.kinship(theirs, ours) >= Kinship::Overload(0) && !self.is_taken(theirs)
        });
        let uncovered = namesakes.find_map(|theirs| {
            Some((
                theirs,
                Proof::none(uncovered(self.shaders(theirs, ours)?.err()?)),
            ))
        });
        self.ours[ours].twin = uncovered;
    }

    fn report(self, proof: &mut LibraryProof) {
        let signature = |theirs: usize| self.theirs[theirs].definition.signature.clone();
        proof.missing = (0..self.theirs.len())
            .filter(|&theirs| !self.is_taken(theirs))
            .map(signature)
            .collect();
        for Ours { name, twin, .. } in &self.ours {
            match twin {
                Some((theirs, own)) => proof.functions.push(FunctionProof {
                    upstream: signature(*theirs),
                    proof: Proof {
                        pass: (*name).to_owned(),
                        ..own.clone()
                    },
                }),
                None => proof.unpaired.push((*name).to_owned()),
            }
        }
    }
}

impl<'a> Theirs<'a> {
    fn new(
        library: &CompiledLibrary,
        definition: &'a Definition,
        stated: &'a [(String, Premise)],
    ) -> Self {
        let shader = library.compile(definition);
        let vectors = shader
            .iter()
            .flat_map(|shader| shader.inputs.chunk_by(|a, b| a.slot == b.slot));
        let premise =
            |vector: &[Wire]| {
                let Wire {
                    name, slot, kind, ..
                } = &vector[0];
                let keys = [format!("{}.{name}", definition.function.name), name.clone()];
                let (key, premise) = keys
                    .iter()
                    .find_map(|key| stated.iter().find(|own| own.0 == *key))?;
                (*premise != Premise::Unit || (vector.len() > 1 && *kind == Kind::Float))
                    .then_some((key.as_str(), *slot, *premise))
            };
        Self {
            premises: vectors.filter_map(premise).collect(),
            definition,
            shader,
        }
    }
}
