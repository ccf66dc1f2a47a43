//! Splits combined samplers, and turns texture and image calls into WGSL's.

mod levels;
mod loads;
mod offset_tables;
mod sampling;

use super::Shader;
use super::support::origins::{Origins, roots};
use crate::diagnostic::Problem;
use crate::tree::effects::callees_first;
use crate::tree::share::{divide, may_write};
use crate::tree::*;
use crate::{Options, SamplerState, Wrap};
use offset_tables::Tables;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// A texture call taken apart.
struct Call {
    pub function: Rc<TextureCall>,
    /// As GLSL sees it in this call.
    pub ty: TextureType,
    /// As the variable is declared in WGSL.
    pub declared: TextureType,
    pub texture: Expr,
    pub sampler: Option<Expr>,
    /// What the caller says of that sampler, or how to say it.
    pub state: Result<SamplerState, String>,
    /// Some sampler that it can stand for has a border.
    pub has_border: bool,
    /// Whether an argument may change what another one reads.
    pub disturbed: bool,
    args: Vec<Option<Expr>>,
}

impl Call {
    pub fn take(&mut self, role: Role) -> Option<Expr> {
        self.args[self.function.index_of(role)?].take()
    }

    /// WebGPU's lines have no further levels, and GLSL's rectangles have none.
    pub fn has_one_level(&self) -> bool {
        matches!(self.ty.dimension, Dimension::One | Dimension::Rectangle)
    }

    /// The size of one layer, as `scalar` components.
    pub fn size(&self, level: Option<Expr>, scalar: Scalar) -> Expr {
        let args = [self.texture.again()].into_iter().chain(level).collect();
        Expr::native(
            "textureDimensions",
            args,
            Type::of_width(Scalar::Uint, self.ty.size_axes()),
        )
        .cast(scalar)
    }

    /// A read of a depth texture gives one number in WGSL, and four in GLSL.
    pub fn widened(&self, mut read: Expr) -> Expr {
        if !self.declared.shadow || self.ty.shadow {
            return read;
        }
        read.ty = Type::FLOAT;
        Expr::construct(
            Type::Vector(Scalar::Float, 4),
            vec![read, Expr::float(0.0), Expr::float(0.0), Expr::float(1.0)],
        )
    }
}

/// The sampler of each combined texture that needs one.
type Samplers = FxHashMap<VarId, VarId>;

/// What is known of the whole shader before any call is lowered.
struct Context<'a> {
    options: &'a Options,
    tables: Tables,
    origins: Origins,
}

impl Context<'_> {
    /// Each sampler that `handle` can stand for, by name, with its state if the caller has given that.
    fn sampler_states<'m>(
        &self,
        module: &'m Module,
        handle: &Expr,
    ) -> Vec<(&'m str, Option<SamplerState>)> {
        // A library's parameter also gets what its user passes.
        let mut behind = match module.is_library {
            true => roots(handle),
            false => self.origins.behind(handle),
        };
        behind.sort();
        let name = |id: VarId| module[id].name.as_str();
        let (samplers, textures): (Vec<VarId>, Vec<VarId>) = (behind.iter())
            .partition(|&&id| matches!(module[id].ty.innermost(), Type::Sampler { .. }));
        let mut samplers: Vec<Option<&str>> =
            samplers.into_iter().map(|id| Some(name(id))).collect();
        if samplers.is_empty() {
            samplers.push(None);
        }
        let state = |texture, sampler: Option<&'m str>| {
            let given = self.options.samplers.as_ref();
            (
                sampler.unwrap_or(texture),
                given.and_then(|given| given.state(texture, sampler)),
            )
        };
        let pairs = (textures.iter())
            .flat_map(|&id| samplers.iter().map(move |&sampler| (name(id), sampler)));
        pairs
            .map(|(texture, sampler)| state(texture, sampler))
            .collect()
    }
}

/// The state that all these samplers have. `Err` says how to give it, or why there is none.
fn one_state(samplers: &[(&str, Option<SamplerState>)]) -> Result<SamplerState, String> {
    let mut found: Option<(SamplerState, &str)> = None;
    for &(own, state) in samplers {
        let state = state.ok_or_else(|| {
            format!(
                "give it as in `--sampler {own}=repeat,nearest`; a port takes it from its manifest"
            )
        })?;
        let (first, other) = *found.get_or_insert((state, own));
        if first != state {
            return Err(format!(
                "this code reads both `{other}` and `{own}`, whose samplers differ"
            ));
        }
    }
    found.map(|(state, _)| state).ok_or_else(String::new)
}

pub(super) fn run(shaders: &mut [Shader], options: &Options) {
    for Shader { module, problems } in shaders {
        let context = Context {
            options,
            tables: Tables::of(module),
            origins: Origins::of(module),
        };
        lower_all(module, &context, problems);
    }
}

fn lower_all(module: &mut Module, context: &Context, problems: &mut Vec<Problem>) {
    let mut samplers = Samplers::default();
    let reached: FxHashSet<FunctionId> = effects::reachable(module).into_iter().collect();
    for id in callees_first(module) {
        let mut body = std::mem::take(&mut module[id].body);
        let mut found = Vec::new();
        each_root_mut(&mut body, &mut |root| {
            root.walk_mut(&mut |expr| match expr.op.clone() {
                Op::Texture(call) => {
                    texture_call(module, &mut samplers, context, call, expr, &mut found)
                }
                Op::Call(callee) => pass_samplers(module, &mut samplers, callee, expr),
                _ => {}
            })
        });
        // Code that never runs loses nothing.
        found.retain(|problem| problem.is_error() || reached.contains(&id));
        problems.append(&mut found);
        module[id].body = body;
    }
    let with_sampler = |id: VarId| [id].into_iter().chain(samplers.get(&id).copied());
    for function in &mut module.functions {
        function.params = function
            .params
            .iter()
            .flat_map(|&param| with_sampler(param))
            .collect();
    }
    let mut pending = None;
    for item in std::mem::take(&mut module.items) {
        // The sampler goes after the comment that trails its texture.
        if !item.is_trailing() {
            module.items.extend(pending.take());
        }
        if let Item::Var(id) = item {
            pending = samplers.get(&id).copied().map(Item::Var);
        }
        module.items.push(item);
    }
    module.items.extend(pending);
}

/// Gives a function of the author's the sampler of each texture that it samples.
fn pass_samplers(
    module: &mut Module,
    samplers: &mut Samplers,
    callee: FunctionId,
    call: &mut Expr,
) {
    let params = module[callee].params.clone();
    for (param, arg) in params.iter().zip(std::mem::take(&mut call.args)) {
        let (arg, sampler) = separate(module, samplers, arg, samplers.contains_key(param));
        call.args.extend([arg].into_iter().chain(sampler));
    }
}

/// A texture argument as a texture and, if wanted, its sampler.
fn separate(
    module: &mut Module,
    samplers: &mut Samplers,
    mut handle: Expr,
    wants_sampler: bool,
) -> (Expr, Option<Expr>) {
    if handle.op == Op::Construct && handle.ty.is_opaque() {
        let [texture, sampler] = handle.take_args();
        handle.replace(texture);
        return (handle, wants_sampler.then_some(sampler));
    }
    let Some(root) = handle.root().filter(|_| wants_sampler) else {
        return (handle, None);
    };
    let id = *samplers.entry(root).or_insert_with(|| {
        let mut sampler = module[root].clone();
        sampler.ty.change_innermost(|ty| {
            *ty = Type::Sampler {
                comparison: matches!(ty, Type::Texture(texture) if texture.shadow),
            }
        });
        module.add_var(Variable {
            name: format!("{}_sampler", sampler.name).into(),
            invented: true,
            split_from: Some(root),
            notes: Vec::new(),
            ..sampler
        })
    });
    let sampler = match handle.op {
        Op::Index => module.var(id).index(handle.args[1].again()),
        _ => module.var(id),
    };
    (handle, Some(sampler))
}

fn texture_call(
    module: &mut Module,
    samplers: &mut Samplers,
    context: &Context,
    function: Rc<TextureCall>,
    expr: &mut Expr,
    problems: &mut Vec<Problem>,
) {
    let disturbed = expr.args.iter().skip(2).any(may_write);
    let mut args: Vec<Option<Expr>> = expr.args.drain(..).map(Some).collect();
    let handle = args[0].take().unwrap_or_default();
    let Type::Texture(ty) = handle.ty else { return };
    let filtered = matches!(
        function.action,
        TextureAction::Sample | TextureAction::Gather
    );
    let states = match filtered {
        true => context.sampler_states(module, &handle),
        false => Vec::new(),
    };
    let has_border = (states.iter().flat_map(|own| own.1)).any(|own| own.wrap == Wrap::Border);
    let state = one_state(&states);
    let first_to_sample = handle.root().filter(|root| !samplers.contains_key(root));
    let (texture, sampler) = separate(module, samplers, handle, filtered);
    let Some(&Type::Texture(declared)) = texture.root().map(|root| module[root].ty.innermost())
    else {
        return problems.push(Problem::error(
            expr.origin.span,
            "the texture must be a uniform or a parameter",
        ));
    };
    let mut call = Call {
        function,
        ty,
        declared,
        texture,
        sampler,
        state,
        has_border,
        disturbed,
        args,
    };
    let result = expr.ty.clone();
    let counted = result.scalar().unwrap_or(Scalar::Int);
    let count = |name: &'static str, call: &Call| {
        Expr::native(name, vec![call.texture.again()], Type::UINT).cast(counted)
    };
    let lowered = match call.function.action {
        TextureAction::Sample | TextureAction::Gather => sampling::lower(
            module,
            &context.tables,
            call,
            result,
            expr.origin.span,
            problems,
        ),
        TextureAction::Load => {
            let (position, layer) = texel(module, &mut call);
            let last = call
                .take(Role::Level)
                .or(call.take(Role::SampleIndex))
                .or((ty.kind != TextureKind::Image).then(|| Expr::int(0)));
            loads::load(module, &call, position, layer, last)
        }
        TextureAction::Store | TextureAction::Atomic(_) => {
            let (position, layer) = texel(module, &mut call);
            let name = match call.function.action {
                TextureAction::Atomic(atomic) => format!("textureAtomic{atomic:?}"),
                _ => "textureStore".into(),
            };
            let value = call.take(Role::Value);
            let args = [Some(call.texture), Some(position), layer, value];
            Expr::native_effect(name, args.into_iter().flatten().collect(), Type::Void)
        }
        TextureAction::Size => {
            let level = call.take(Role::Level);
            let (size, mut layers) = (call.size(level, counted), count("textureNumLayers", &call));
            if ty.kind == TextureKind::Image && ty.dimension == Dimension::Cube {
                layers = layers / Expr::int(6);
            }
            if ty.arrayed {
                Expr::construct(result, vec![size, layers])
            } else {
                size
            }
        }
        TextureAction::Levels => count("textureNumLevels", &call),
        TextureAction::Samples => count("textureNumSamples", &call),
    };
    // A read that does the sampler's work itself binds none.
    if let Some(root) = first_to_sample
        && let Some(&sampler) = samplers.get(&root)
        && !lowered.any(&|node| node.op == Op::Var(sampler))
    {
        samplers.remove(&root);
    }
    expr.replace(lowered);
}

/// The integer position of a load or a store, and its layer.
fn texel(module: &mut Module, call: &mut Call) -> (Expr, Option<Expr>) {
    let mut position = call.take(Role::Position).unwrap_or_default();
    // WGSL takes an unsigned position as it is.
    let is_signed = call.function.clamped || call.function.index_of(Role::Offset).is_some();
    if position.op == Op::Convert
        && position.args[0].ty.scalar() == Some(Scalar::Uint)
        && !is_signed
    {
        let given = position.args.remove(0);
        position.replace(given);
    }
    let layered = call.ty.arrayed || call.ty.dimension == Dimension::Cube;
    let widths = [call.ty.size_axes(), 1];
    let mut parts = divide(
        module,
        position,
        &widths[..1 + usize::from(layered)],
        "texel",
        call.disturbed,
    )
    .into_iter();
    let position = parts.next().unwrap_or_default();
    match call.take(Role::Offset) {
        Some(offset) => (position + offset, parts.next()),
        None => (position, parts.next()),
    }
}
