//! The manifest of mpv user shaders, wired as their headers say.
//!
//! mpv keeps textures by name, and a pass that saves under a name replaces what was there. Here each pass gets a texture of its own.

mod parameters;
mod passes;
mod sizes;

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use shaderport_manifest::lex::mentions;
use shaderport_manifest::{TextureRole, UNCONFIRMED};

use super::DraftRequest;
use super::model::{Draft, derived, stated};
use super::shaders::pick;
use crate::error::{Error, Result, Warning};
use crate::import::mpv::{self, Hook, Parameter, SCALED, STAGES, UserShader};

const RENDER: &str = "render_size";
const OUTPUT: &str = "output_size";

/// `Err` says why a pass cannot be wired.
type Wired<T> = std::result::Result<T, String>;

/// What a name stands for at one point of the frame.
#[derive(Clone)]
struct Stored {
    /// An input or a texture.
    resource: String,
    /// An operand in an expression.
    size: String,
    /// It exists only where all of these hold. mpv leaves out a pass that binds a texture which does not.
    conditions: Vec<String>,
}

struct Drafter<'a> {
    draft: &'a mut Draft,
    request: &'a DraftRequest<'a>,
    /// The parameters that a size depends on, by their names in the manifest. A size cannot change from frame to frame.
    fixed: &'a BTreeSet<String>,
    /// By the names under which passes saved them, and those of the stages that were left behind.
    saved: HashMap<String, Stored>,
    /// The pictures that passes replaced, by their names in [`STAGES`].
    replaced: HashMap<&'static str, Stored>,
    /// The manifest's name for each parameter, by its file and its own name.
    parameters: HashMap<(&'a str, &'a str), String>,
    /// The macros and constants that the manifest sets for all passes.
    numbers: Vec<&'a Parameter>,
}

/// The user shaders that `--pass` picks, in its order, or the only one.
pub fn picked(request: &DraftRequest) -> Result<Vec<UserShader>> {
    let files = &request.snapshot.files;
    let all = files.iter().filter(|(_, bytes)| mpv::is_user_shader(bytes));
    let all = all.map(|(file, _)| file.as_str()).collect_vec();
    let picked = match (request.asked.passes, all.len()) {
        (_, 0) | ([], 1) => all,
        ([], _) => {
            return Err(Error::input("the source holds several of mpv's user shaders")
                .help("pick one with --path, or chain several with --pass in the order in which mpv is given them"));
        }
        (names, _) => names
            .iter()
            .map(|name| pick(&all, name).map(|at| all[at]))
            .try_collect()?,
    };
    picked
        .iter()
        .map(|file| UserShader::parse(file, &files[*file]))
        .collect()
}

pub fn fill(
    draft: &mut Draft,
    shaders: &[UserShader],
    request: &DraftRequest,
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    let mut trial = request.start();
    wire(&mut trial, shaders, request, &BTreeSet::new())?;
    let sizes = trial
        .textures
        .values()
        .filter_map(|texture| texture.size.as_ref()?.value.as_str());
    let is_in_a_size = |name: &&String| sizes.clone().any(|size| mentions(size, name));
    let fixed = trial
        .parameters
        .keys()
        .filter(is_in_a_size)
        .cloned()
        .collect();
    wire(draft, shaders, request, &fixed)?;

    let conditions = draft.passes.iter().filter_map(|pass| pass.when.as_deref());
    if conditions.chain(sizes).any(|text| mentions(text, OUTPUT)) {
        let evidence = "the passes depend on the output's size";
        draft.verify.ratios = Some(derived([1.0, 1.5, 2.0, 3.0], evidence));
    }
    for (shader, hook) in hooks(shaders) {
        let place = format!("{}:{}", shader.file, hook.line);
        if hook.stages.len() > 1 {
            warnings.push(Warning::new(format_args!(
                "{place}: the pass hooks several stages, and is ported for {} alone",
                hook.stage()
            )));
        }
        if let Some(offset) = &hook.offset {
            let cause = format!(
                "{place} moves the picture by ({offset}) texels, which mpv takes back as it scales"
            );
            draft.upstream.notes.push(format!(
                "{UNCONFIRMED} the host takes the offset back. {cause}"
            ));
            warnings.push(Warning::new(cause).help("the host must do the same"));
        }
    }
    Ok(())
}

/// In the order in which mpv runs them.
fn hooks(shaders: &[UserShader]) -> impl Iterator<Item = (&UserShader, &Hook)> {
    let all = shaders
        .iter()
        .flat_map(|shader| shader.hooks.iter().map(move |hook| (shader, hook)));
    all.sorted_by_key(|(_, hook)| hook.stages[0])
}

fn wire<'a>(
    draft: &'a mut Draft,
    shaders: &'a [UserShader],
    request: &'a DraftRequest,
    fixed: &'a BTreeSet<String>,
) -> Result<()> {
    let mut drafter = Drafter {
        draft,
        request,
        fixed,
        saved: HashMap::new(),
        replaced: HashMap::new(),
        parameters: HashMap::new(),
        numbers: Vec::new(),
    };
    drafter.declare_parameters(shaders);
    let mut stage = 0;
    for (shader, hook) in hooks(shaders) {
        for (name, picture) in &STAGES[stage..hook.stages[0]] {
            let left = drafter.picture(picture);
            drafter.saved.entry((*name).to_owned()).or_insert(left);
        }
        stage = hook.stages[0];
        drafter.pass(shader, hook).map_err(|cause| {
            Error::input(format_args!("{}:{}: {cause}", shader.file, hook.line))
        })?;
    }
    let Drafter {
        draft, replaced, ..
    } = drafter;
    let last = draft.textures.last().map(|(name, _)| name.clone());
    let result = replaced
        .into_values()
        .next()
        .map(|picture| picture.resource);
    if let Some(result) = result.or(last) {
        draft.texture(&result).role = Some(stated(TextureRole::Result));
    }
    Ok(())
}

impl Drafter<'_> {
    /// What `picture` is now: the host's, until a pass replaces it.
    fn picture(&self, picture: &str) -> Stored {
        let size = match picture {
            SCALED => OUTPUT,
            "chroma" => "ceil(render_size / 2)",
            _ => RENDER,
        };
        let from_host = Stored {
            resource: picture.to_owned(),
            size: size.to_owned(),
            conditions: Vec::new(),
        };
        self.replaced.get(picture).cloned().unwrap_or(from_host)
    }

    fn find(&self, hook: &Hook, name: &str) -> Option<Stored> {
        match hook.resolve(name) == hook.stage() {
            true => Some(self.picture(STAGES[hook.stages[0]].1)),
            false => self.saved.get(name).cloned(),
        }
    }
}

fn never_saved(name: &str) -> String {
    format!("no earlier pass saves `{name}`, and it is no earlier stage")
}

/// `name`, with a number after it if it `is_taken`.
fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    let mut names = [name.to_owned()].into_iter().chain(numbered);
    names
        .find(|name| !is_taken(name))
        .expect("the numbers do not end")
}
