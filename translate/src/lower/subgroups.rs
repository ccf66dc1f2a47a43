//! Builds the subgroup operations and variables that WGSL or naga lacks from those that it has.

use super::support::helpers::{helper, templated};
use super::support::share::share;
use crate::diagnostic::Problem;
use crate::tree::BuiltinValue::*;
use crate::tree::*;
use crate::{Feature, Stage, builtins};

const LANES_BELOW: &str = "\
// A ballot of the lanes below this one.
fn $name(lane: u32) -> vec4u {
    let count = vec4u(clamp(vec4i(i32(lane)) - vec4i(0, 32, 64, 96), vec4i(0), vec4i(32)));
    return select((vec4u(1) << count) - 1, vec4u(0xffffffff), count == vec4u(32));
}";

const SUBGROUP_RANK: &str = "\
// naga has no subgroup_id in a workgroup of several rows, so subgroups are numbered by their first invocations.
fn $name(local_index: u32) -> u32 {
    let first = subgroupMin(local_index);
    let bit = 1u << (first % 32);
    atomicOr(&subgroup_firsts[first / 32], bit);
    workgroupBarrier();
    var rank = countOneBits(atomicLoad(&subgroup_firsts[first / 32]) & (bit - 1));
    for (var word = 0u; word < first / 32; word++) {
        rank += countOneBits(atomicLoad(&subgroup_firsts[word]));
    }
    return rank;
}
var<workgroup> subgroup_firsts: array<atomic<u32>, 32>;";

const SCAN: &str = "\
// WGSL scans only sums and products, so each invocation reads the active lanes below `end` in turn.
fn $name(value: $T, end: u32) -> $T {
    var identity = $identity;
    var result = $T($start);
    let present = subgroupBallot(true);
    let count = subgroupMax(end);
    for (var lane = 0u; lane < count; lane++) {
        let other = subgroupShuffle(value, lane);
        let is_present = extractBits(present[lane / 32u], lane % 32u, 1u) != 0u;
        result = select(result, $combined, is_present && lane < end);
    }
    return result;
}";

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let has_masks = module
        .vars
        .iter()
        .any(|variable| mask_kind(variable).is_some());
    if !has_masks && !module.features.contains(&Feature::Subgroups) {
        return;
    }
    // The checker has also counted those of functions that are gone.
    let is_operation = |expr: &Expr| matches!(expr.op, Op::Builtin(row) if matches!(row.wgsl, builtins::Wgsl::Subgroup(_)));
    if !module.any_expr(is_operation) {
        module
            .features_used
            .retain(|used| *used != Feature::Subgroups);
    }
    module.each_expr_mut(|module, expr| {
        let span = expr.origin.span;
        let built = match expr.op {
            Op::Var(id) => variable(module, id),
            Op::Builtin(row) => operation(module, row.name, expr),
            _ => None,
        };
        if let Some(built) = built {
            problems.extend(module.require(Feature::Subgroups, span, "subgroup operations"));
            expr.replace(built);
        }
    });
    if module.features.contains(&Feature::Subgroups) {
        derive_ids(module);
    }
}

fn input(builtin: BuiltinValue) -> Class {
    Class::Input(Varying {
        builtin: Some(builtin),
        ..Varying::default()
    })
}

/// The first variable that the built-in feeds, which is added if there is none.
fn fed_by(module: &mut Module, builtin: BuiltinValue, name: &str) -> Expr {
    let mut globals = module.global_ids().into_iter();
    let id = (globals.find(|&id| module[id].class == input(builtin))).unwrap_or_else(|| {
        let id = module.add_var(Variable::new(name, Type::UINT, input(builtin)));
        let place = super::support::items::before_entry(module);
        module.items.insert(place, Item::Var(id));
        id
    });
    module.var(id)
}

fn lane(module: &mut Module) -> Expr {
    fed_by(module, SubgroupInvocationId, "gl_SubgroupInvocationID")
}

fn call(name: &str, args: Vec<Expr>, result: Type) -> Expr {
    Expr::new(Op::Builtin(&builtins::named(name)[0]), args, result)
}

fn mask_kind(variable: &Variable) -> Option<&str> {
    (variable.name.strip_prefix("gl_Subgroup"))?.strip_suffix("Mask")
}

/// A ballot of the lanes whose number is `Eq`, `Lt`, `Le`, `Gt` or `Ge` this invocation's.
fn mask(module: &mut Module, kind: &str) -> Expr {
    let name = helper(module, "lanes_below", || LANES_BELOW.into());
    let below = |end: Expr| Expr::native(name.clone(), vec![end], Type::Vector(Scalar::Uint, 4));
    let own = lane(module);
    let next = Expr::binary(Binary::Add, own.clone(), Expr::filled(1, &Type::UINT));
    let (start, end) = match kind {
        "Lt" => return below(own),
        "Le" => return below(next),
        "Eq" => (own, next),
        "Gt" => (next, fed_by(module, SubgroupSize, "gl_SubgroupSize")),
        _ => (own, fed_by(module, SubgroupSize, "gl_SubgroupSize")),
    };
    Expr::binary(Binary::BitXor, below(start), below(end))
}

fn variable(module: &mut Module, id: VarId) -> Option<Expr> {
    if let Some(kind) = mask_kind(&module[id]).map(str::to_owned) {
        return Some(mask(module, &kind));
    }
    // The ARB and KHR names of a built-in are one parameter.
    let builtin = [SubgroupSize, SubgroupInvocationId]
        .into_iter()
        .find(|&builtin| module[id].class == input(builtin))?;
    Some(fed_by(module, builtin, "")).filter(|first| first.op != Op::Var(id))
}

fn operation(module: &mut Module, name: &str, expr: &mut Expr) -> Option<Expr> {
    Some(match name {
        "subgroupAllEqual" | "allInvocationsEqualARB" => {
            let mut value = expr.args.remove(0);
            if value.ty.scalar() == Some(Scalar::Bool) {
                value = value.cast(Scalar::Uint);
            }
            let ty = value.ty.clone();
            let mut value = share(module, value, "value", false);
            let (own, first) = (value.get(), value.get());
            let first = call("subgroupBroadcastFirst", vec![first], ty);
            let equal = Expr::new(Op::Binary(Binary::Equal), vec![own, first], Type::BOOL);
            call("subgroupAll", vec![equal], Type::BOOL)
        }
        "subgroupInverseBallot" => {
            let args = vec![expr.args.remove(0), lane(module)];
            call("subgroupBallotBitExtract", args, Type::BOOL)
        }
        "subgroupBallotInclusiveBitCount" | "subgroupBallotExclusiveBitCount" => {
            let kind = if name.contains("Inclusive") {
                "Le"
            } else {
                "Lt"
            };
            let counted = Expr::binary(Binary::BitAnd, expr.args.remove(0), mask(module, kind));
            call("subgroupBallotBitCount", vec![counted], Type::UINT)
        }
        // WGSL's take only numbers.
        _ if expr.ty.scalar() == Some(Scalar::Bool)
            && expr.args.first().is_some_and(|first| first.ty == expr.ty)
            && matches!(expr.op, Op::Builtin(row) if row.name.starts_with("subgroup") && !matches!(row.name, "subgroupAll" | "subgroupAny")) =>
        {
            let mut numeric = expr.take();
            numeric.args[0] = std::mem::take(&mut numeric.args[0]).cast(Scalar::Uint);
            numeric.ty = numeric.args[0].ty.clone();
            operation(module, name, &mut numeric)
                .unwrap_or(numeric)
                .cast(Scalar::Bool)
        }
        // WGSL wants the second operand to be uniform, or for a quad constant.
        "subgroupShuffleXor"
        | "subgroupShuffleUp"
        | "subgroupShuffleDown"
        | "subgroupQuadBroadcast"
            if fold::value(module, &expr.args[1]).is_none() =>
        {
            let ([value, operand], own) = (expr.take_args(), lane(module));
            let source = match name {
                "subgroupShuffleXor" => Expr::binary(Binary::BitXor, own, operand),
                "subgroupShuffleUp" => Expr::binary(Binary::Subtract, own, operand),
                "subgroupShuffleDown" => Expr::binary(Binary::Add, own, operand),
                _ => {
                    let quad = Expr::binary(Binary::BitAnd, own, Expr::filled(0x7c, &Type::UINT));
                    Expr::binary(Binary::Add, quad, operand)
                }
            };
            call("subgroupShuffle", vec![value, source], expr.ty.clone())
        }
        _ => return scan(module, name, expr),
    })
}

fn scan(module: &mut Module, name: &str, expr: &mut Expr) -> Option<Expr> {
    let (kind, operator) = name.strip_prefix("subgroup")?.split_once("clusive")?;
    let scalar = expr
        .ty
        .scalar()
        .filter(|&scalar| scalar != Scalar::Half)
        .unwrap_or(Scalar::Float);
    let (least, greatest) = match scalar {
        Scalar::Uint => (0, u32::MAX),
        Scalar::Int => (i32::MIN as u32, i32::MAX as u32),
        _ => (f32::NEG_INFINITY.to_bits(), f32::INFINITY.to_bits()),
    };
    let (combined, identity) = match operator {
        "Min" => ("min(result, other)", greatest),
        "Max" => ("max(result, other)", least),
        "And" => ("result & other", u32::MAX),
        "Or" => ("result | other", 0),
        "Xor" => ("result ^ other", 0),
        _ => return None,
    };
    let mut end = lane(module);
    if kind == "In" {
        end = Expr::binary(Binary::Add, end, Expr::filled(1, &Type::UINT));
    }
    let mut start = format!(
        "bitcast<{}>(identity)",
        crate::wgsl::type_name(module, &Type::Scalar(scalar))
    );
    if expr.ty.scalar() == Some(Scalar::Half) {
        start = format!("f16({start})");
    }
    let text = SCAN
        .replace("$identity", &format!("{identity:#x}u"))
        .replace("$start", &start)
        .replace("$combined", combined);
    let stem = format!("subgroup_scan_{}", operator.to_lowercase());
    let mut scanned = templated(
        module,
        &stem,
        &text,
        vec![expr.args.remove(0), end],
        expr.ty.clone(),
    );
    if let Op::Native { effects, .. } = &mut scanned.op {
        *effects = true;
    }
    Some(scanned)
}

/// naga gives neither id in a workgroup of several rows. `main` works them out first, while every lane is active.
fn derive_ids(module: &mut Module) {
    let is_one = |size: &Expr| fold::integer(module, size) == Some(1);
    let has_rows = !module.workgroup_size[1..].iter().flatten().all(is_one);
    let Some(main) = (module.entry).filter(|_| module.stage == Stage::Compute && has_rows) else {
        return;
    };
    for id in module.global_ids() {
        if !module.any_expr(|expr| expr.op == Op::Var(id)) {
            continue;
        }
        let value = match module[id].class {
            class if class == input(SubgroupInvocationId) => {
                let one = Expr::filled(1, &Type::UINT);
                call("subgroupExclusiveAdd", vec![one], Type::UINT)
            }
            class if class == input(SubgroupId) => {
                let index = fed_by(module, LocalInvocationIndex, "gl_LocalInvocationIndex");
                let name = helper(module, "subgroup_rank", || SUBGROUP_RANK.into());
                Expr::native_effect(name, vec![index], Type::UINT)
            }
            _ => continue,
        };
        module.require(Feature::Subgroups, module[id].origin.span, "");
        module[id].class = Class::Private;
        let store = Expr::assign(module.var(id), value);
        prepend(&mut module[main].body, vec![store.into()]);
    }
}
