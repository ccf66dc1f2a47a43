//! Builds the subgroup operations and variables that WGSL or naga lacks from those that it has.

use super::support::helpers::{helper, templated};
use crate::diagnostic::Problem;
use crate::tree::BuiltinValue::*;
use crate::tree::share::share;
use crate::tree::*;
use crate::{Feature, Stage};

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
    let has_masks = (module.vars.iter())
        .any(|variable| matches!(variable.predeclared, Some(Predeclared::LaneMask(_))));
    if !has_masks && !module.features.contains(&Feature::Subgroups) {
        return;
    }
    // The checker also asked for the feature in functions that have since been removed.
    let is_operation = |expr: &Expr| matches!(expr.op, Op::Builtin(Builtin::Subgroup(_)));
    if !module.any_expr(is_operation) {
        module
            .features_used
            .retain(|used| *used != Feature::Subgroups);
    }
    module.each_expr_mut(|module, expr| {
        let span = expr.origin.span;
        let built = match expr.op {
            Op::Var(id) => variable(module, id),
            Op::Builtin(Builtin::Subgroup(kind)) => operation(module, kind, expr),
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
    Side::Inputs.class_of(builtin)
}

/// The first variable that the built-in feeds, which is added if there is none.
fn fed_by(module: &mut Module, builtin: BuiltinValue) -> Expr {
    let mut globals = module.global_ids().into_iter();
    let id = (globals.find(|&id| module[id].class == input(builtin))).unwrap_or_else(|| {
        let id = module.add_builtin(Side::Inputs, builtin, Type::UINT);
        super::support::items::insert_above_entry(module, &[Item::Var(id)]);
        id
    });
    module.var(id)
}

fn lane(module: &mut Module) -> Expr {
    fed_by(module, SubgroupInvocationId)
}

fn next_lane(module: &mut Module) -> Expr {
    lane(module) + Expr::filled(1, &Type::UINT)
}

fn call(operation: Subgroup, args: Vec<Expr>, result: Type) -> Expr {
    Expr::builtin(Builtin::Subgroup(operation), args, result)
}

/// A ballot of the lanes whose numbers compare so with the invocation's own.
fn mask(module: &mut Module, comparison: Binary) -> Expr {
    let name = helper(module, "lanes_below", || LANES_BELOW.into());
    let below = |end: Expr| Expr::native(name.clone(), vec![end], Type::Vector(Scalar::Uint, 4));
    let (own, next) = (lane(module), next_lane(module));
    let (start, end) = match comparison {
        Binary::Less => return below(own),
        Binary::LessEqual => return below(next),
        Binary::Equal => (own, next),
        Binary::Greater => (next, fed_by(module, SubgroupSize)),
        _ => (own, fed_by(module, SubgroupSize)),
    };
    Expr::binary(Binary::BitXor, below(start), below(end))
}

fn variable(module: &mut Module, id: VarId) -> Option<Expr> {
    if let Some(Predeclared::LaneMask(comparison)) = module[id].predeclared {
        return Some(mask(module, comparison));
    }
    // Two names of one built-in are one parameter.
    let builtin = [SubgroupSize, SubgroupInvocationId]
        .into_iter()
        .find(|&builtin| module[id].class == input(builtin))?;
    Some(fed_by(module, builtin)).filter(|first| first.op != Op::Var(id))
}

fn operation(module: &mut Module, kind: Subgroup, expr: &mut Expr) -> Option<Expr> {
    use Subgroup::*;
    Some(match kind {
        Elect | All | Any | Ballot => return None,
        AllEqual => {
            let mut value = expr.args.remove(0);
            if value.ty.scalar() == Some(Scalar::Bool) {
                value = value.cast(Scalar::Uint);
            }
            let ty = value.ty.clone();
            let mut value = share(module, value, "value", false);
            let (own, first) = (value.get(), call(BroadcastFirst, vec![value.get()], ty));
            let equal = Expr::new(Op::Binary(Binary::Equal), vec![own, first], Type::BOOL);
            call(All, vec![equal], Type::BOOL)
        }
        InverseBallot => {
            expr.args.push(lane(module));
            Expr::builtin(Builtin::BallotBit, expr.take().args, Type::BOOL)
        }
        CountLanes(comparison) => {
            let ([ballot], lanes) = (expr.take_args(), mask(module, comparison));
            let counted = Expr::binary(Binary::BitAnd, ballot, lanes);
            Expr::builtin(Builtin::BallotCount, vec![counted], Type::UINT)
        }
        // WGSL's subgroup operations take numbers, but no `bool`.
        _ if expr.ty.scalar() == Some(Scalar::Bool) => {
            let mut numeric = expr.take();
            numeric.args[0] = std::mem::take(&mut numeric.args[0]).cast(Scalar::Uint);
            numeric.ty = numeric.args[0].ty.clone();
            operation(module, kind, &mut numeric)
                .unwrap_or(numeric)
                .cast(Scalar::Bool)
        }
        // WGSL wants the second operand to be uniform, or for a quad constant.
        ShuffleXor | ShuffleUp | ShuffleDown | QuadBroadcast
            if fold::value(module, &expr.args[1]).is_none() =>
        {
            let ([value, operand], own) = (expr.take_args(), lane(module));
            let source = match kind {
                ShuffleXor => Expr::binary(Binary::BitXor, own, operand),
                ShuffleUp => own - operand,
                ShuffleDown => own + operand,
                _ => {
                    let three = Expr::filled(3, &Type::UINT);
                    let quad = three.wrapped(Op::Unary(Unary::Complement), Type::UINT);
                    Expr::binary(Binary::BitAnd, own, quad) + operand
                }
            };
            call(Shuffle, vec![value, source], expr.ty.clone())
        }
        Inclusive(combiner) => scan(module, combiner, next_lane, expr)?,
        Exclusive(combiner) => scan(module, combiner, lane, expr)?,
        _ => return None,
    })
}

/// A scan that WGSL lacks, of the lanes below `end`.
fn scan(
    module: &mut Module,
    combiner: Combiner,
    end: fn(&mut Module) -> Expr,
    expr: &mut Expr,
) -> Option<Expr> {
    let floats = (f32::NEG_INFINITY.to_bits(), f32::INFINITY.to_bits());
    let (start, (least, greatest)) = match expr.ty.scalar()? {
        Scalar::Uint => ("identity", (0, u32::MAX)),
        Scalar::Int => ("bitcast<i32>(identity)", (i32::MIN as u32, i32::MAX as u32)),
        Scalar::Half => ("f16(bitcast<f32>(identity))", floats),
        _ => ("bitcast<f32>(identity)", floats),
    };
    let (combined, identity) = match combiner {
        Combiner::Add | Combiner::Mul => return None,
        Combiner::Min => ("min(result, other)", greatest),
        Combiner::Max => ("max(result, other)", least),
        Combiner::And => ("result & other", u32::MAX),
        Combiner::Or => ("result | other", 0),
        Combiner::Xor => ("result ^ other", 0),
    };
    let text = SCAN.replace("$identity", &format!("{identity:#x}u"));
    let text = text.replace("$start", start).replace("$combined", combined);
    let stem = format!("subgroup_scan_{combiner:?}").to_lowercase();
    let args = vec![expr.args.remove(0), end(module)];
    let mut scanned = templated(module, &stem, &text, args, expr.ty.clone());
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
                call(Subgroup::Exclusive(Combiner::Add), vec![one], Type::UINT)
            }
            class if class == input(SubgroupId) => {
                let index = fed_by(module, LocalInvocationIndex);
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
