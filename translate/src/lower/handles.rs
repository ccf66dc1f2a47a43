//! Settles the WGSL type of each texture, image and sampler from how it is really used.

use super::support::origins::{Origins, handles_passed, roots};
use super::support::{images, items};
use crate::diagnostic::Problem;
use crate::tree::*;
use rustc_hash::{FxHashMap, FxHashSet};
use shaderport_webgpu::Format;

#[derive(Clone, Copy, Default, PartialEq)]
struct HandleUse {
    format: Option<&'static str>,
    read: bool,
    written: bool,
    atomic: bool,
    compared: bool,
    sampled_plainly: bool,
}

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let mut uses: FxHashMap<VarId, HandleUse> = FxHashMap::default();
    let mut filtered = FxHashSet::default();
    // Each parameter with a variable that is passed to it, and whether they must share a WGSL type.
    let mut passed = Vec::new();
    let reached: FxHashSet<FunctionId> = effects::reachable(module).into_iter().collect();
    module.each_expr(|holder, expr| match (&expr.op, &expr.ty) {
        (Op::Texture(call), _) => {
            let found = roots(&expr.args[0]);
            let runs = holder.is_none_or(|function| reached.contains(&function));
            if runs
                && call.action == TextureAction::Sample
                && expr.ty.scalar() == Some(Scalar::Float)
            {
                filtered.extend(found.iter().copied());
            }
            let Some(usage) = found.first().map(|&id| uses.entry(id).or_default()) else {
                return;
            };
            usage.read |= call.action == TextureAction::Load;
            usage.written |= call.action == TextureAction::Store;
            usage.atomic |= call.action.is_atomic();
        }
        (Op::Construct, Type::Texture(texture)) => roots(expr).into_iter().for_each(|id| {
            let usage = uses.entry(id).or_default();
            usage.compared |= texture.shadow;
            usage.sampled_plainly |= !texture.shadow;
        }),
        (Op::Call(callee), _) => {
            for (param, arg) in handles_passed(module, *callee, expr) {
                let same_type = arg.op != Op::Construct;
                passed.extend(roots(arg).into_iter().map(|id| (param, id, same_type)));
            }
        }
        _ => {}
    });
    let handles: Vec<VarId> = (0..module.vars.len() as u32)
        .map(VarId)
        .filter(|&id| module[id].ty.innermost().is_opaque())
        .collect();
    let used: FxHashSet<VarId> = uses
        .keys()
        .copied()
        .chain(passed.iter().map(|edge| edge.1))
        .collect();
    for &id in &handles {
        let usage = uses.entry(id).or_default();
        if let Type::Texture(texture) = module[id].ty.innermost() {
            usage.format = texture.storage.format;
        }
    }
    while spread(&passed, &mut uses, &mut filtered) {}
    filter_gathered(module, &mut filtered);

    let mut dropped = FxHashSet::default();
    for &id in &handles {
        let usage = uses[&id];
        module[id].filtered = filtered.contains(&id);
        module[id].ty.change_innermost(|ty| match ty {
            Type::Texture(texture) => {
                texture.shadow |= usage.compared;
                texture.storage = Storage {
                    format: usage.format,
                    read: usage.read,
                    written: usage.written || !usage.read,
                    atomic: usage.atomic,
                };
            }
            Type::Sampler { comparison } if usage.compared || usage.sampled_plainly => {
                *comparison = usage.compared
            }
            _ => {}
        });
    }
    for id in module.global_ids() {
        let Some(&usage) = uses.get(&id) else {
            continue;
        };
        match refusal(module, id, usage) {
            Some(problem) if used.contains(&id) => problems.push(problem),
            Some(_) => drop(dropped.insert(id)),
            None => {}
        }
    }
    items::remove_globals(module, |id| dropped.contains(&id));
}

/// WebGPU lets a sampler that filters meet only filterable textures, in a gather too.
fn filter_gathered(module: &Module, filtered: &mut FxHashSet<VarId>) {
    let is_gather =
        |expr: &Expr| matches!(&expr.op, Op::Texture(call) if call.action == TextureAction::Gather);
    if !module.any_expr(is_gather) {
        return;
    }
    let origins = Origins::of(module);
    module.each_expr(|_, expr| {
        if is_gather(expr) && expr.ty.scalar() == Some(Scalar::Float) {
            let found = origins.behind(&expr.args[0]);
            if found.iter().any(|&id| {
                matches!(module[id].ty.innermost(), Type::Sampler { .. }) && filtered.contains(&id)
            }) {
                filtered.extend(found);
            }
        }
    });
}

/// One round of sharing what is known between parameters and arguments. True when something changed.
fn spread(
    passed: &[(VarId, VarId, bool)],
    uses: &mut FxHashMap<VarId, HandleUse>,
    filtered: &mut FxHashSet<VarId>,
) -> bool {
    let mut changed = false;
    for &(param, arg, same_type) in passed.iter().chain(passed.iter().rev()) {
        changed |= filtered.contains(&param) && filtered.insert(arg);
        for (from, to) in [(param, arg), (arg, param)]
            .into_iter()
            .filter(|_| same_type)
        {
            let (a, b) = (uses[&from], uses[&to]);
            let merged = HandleUse {
                compared: a.compared || b.compared,
                sampled_plainly: a.sampled_plainly || b.sampled_plainly,
                ..b
            };
            changed |= uses.insert(to, merged) != Some(merged);
        }
    }
    changed
}

fn refusal(module: &Module, id: VarId, usage: HandleUse) -> Option<Problem> {
    let name = &module[id].name;
    let refuse = |message: String| Some(Problem::error(module[id].origin.span, message));
    match *module[id].ty.innermost() {
        Type::Sampler { .. } if usage.compared && usage.sampled_plainly => refuse(format!(
            "WebGPU has no sampler that, like `{name}`, both compares and filters"
        )),
        Type::Texture(texture) if texture.kind == TextureKind::Image => {
            let Some(format) = usage.format.and_then(Format::from_name) else {
                let message = format!("the image `{name}` has no format, and WGSL needs one");
                let help =
                    format!("give it one with `--image-format {name}=FORMAT`, or in the manifest");
                return refuse(message).map(|problem| problem.help(help));
            };
            if images::components(format) != texture.scalar {
                let ty = Type::Texture(texture).spelling(module);
                refuse(format!("the format `{format}` does not fit `{ty}`"))
            } else if module.stage == crate::Stage::Vertex && (usage.written || usage.atomic) {
                refuse("WebGPU has no writing to an image from a vertex shader".into())
            } else {
                None
            }
        }
        _ => None,
    }
}
