//! Says GLSL's barriers in WGSL, where a browser must be able to prove that all invocations reach each one.

use super::uniformity::{self, Trusted};
use super::{early_returns, helper};
use crate::builtins::Wgsl;
use crate::diagnostic::Problem;
use crate::tree::*;
use crate::{Feature, Stage};

/// How many conditions are tried as the reason why a proof fails.
const MOST_TRIED: usize = 200;

const AGREED: &str = "\
// Proves to WGSL that a condition is the same for the whole workgroup.
fn $name(condition: bool) -> bool {
    atomicStore(&workgroup_verdict, u32(condition));
    return workgroupUniformLoad(&workgroup_verdict) != 0u;
}
var<workgroup> workgroup_verdict: atomic<u32>;";

/// The memory that a barrier orders.
#[derive(Clone, Copy, Default, PartialEq)]
struct Ordered {
    storage: bool,
    texture: bool,
    workgroup: bool,
}

impl Ordered {
    fn by(stmt: &Stmt) -> Option<Ordered> {
        let StmtKind::Expr(Expr {
            op: Op::Builtin(builtin),
            ..
        }) = &stmt.kind
        else {
            return None;
        };
        let Wgsl::Barrier {
            workgroup,
            storage,
            texture,
        } = builtin.wgsl
        else {
            return None;
        };
        Some(Ordered {
            storage,
            texture,
            workgroup,
        })
    }

    /// The memory through which the shader's invocations can reach each other.
    fn in_use(module: &Module) -> Ordered {
        let mut used = Ordered {
            workgroup: true,
            ..Ordered::default()
        };
        for id in module.global_ids() {
            used.storage |= matches!(
                module[id].class,
                Class::Block(Space::Storage { written: true }, _)
            );
            if let Type::Texture(TextureType { storage, .. }) = module[id].ty.innermost() {
                used.texture |= storage.atomic || (storage.read && storage.written);
            }
        }
        used
    }

    fn join(self, other: Ordered, both: fn(bool, bool) -> bool) -> Ordered {
        Ordered {
            storage: both(self.storage, other.storage),
            texture: both(self.texture, other.texture),
            workgroup: both(self.workgroup, other.workgroup),
        }
    }
}

/// A memory barrier, which in GLSL makes nobody wait.
fn is_fence(stmt: &Stmt) -> bool {
    matches!(stmt.expr(), Some(Expr { op: Op::Builtin(builtin), .. }) if builtin.name != "barrier")
}

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let in_use = Ordered::in_use(module);
    let needed = |stmt: &Stmt| Some(Ordered::by(stmt)?.join(in_use, |a, b| a && b));
    let mut has_barriers = false;
    module.each_body(|_, _, body| {
        each_block_mut(body, &mut |block| {
            block.retain(|stmt| needed(stmt) != Some(Ordered::default()));
            has_barriers |= block.iter().any(|stmt| needed(stmt).is_some());
        })
    });
    let mut verdict = uniformity::of(module, &Trusted::default());
    if verdict.divergent_derivative {
        module
            .directives
            .push("diagnostic(off, derivative_uniformity);");
    }
    if !has_barriers {
        return;
    }
    let mut carried = Ordered::default();
    if verdict.divergent_barrier.is_some() || module.stage != Stage::Compute {
        // Every WGSL barrier waits. What the fences ordered is ordered at each `barrier()` instead.
        let mut first = None;
        module.each_body(|_, _, body| {
            each_block_mut(body, &mut |block| {
                for fence in block.extract_if(.., |stmt| is_fence(stmt)) {
                    carried = carried.join(needed(&fence).unwrap_or_default(), |a, b| a || b);
                    first.get_or_insert(fence.origin.span);
                }
            })
        });
        let message = "WGSL has no memory barrier that only some invocations reach: writes are ordered at each `barrier()` alone";
        problems.extend(first.map(|span| Problem::warning(span, message)));

        verdict = uniformity::of(module, &Trusted::default());
    }
    if let Some(span) = verdict.divergent_barrier {
        let mut deferred = module.clone();
        early_returns::defer(&mut deferred);
        verdict = uniformity::of(&deferred, &Trusted::default());
        if verdict.divergent_barrier.is_none() {
            *module = deferred;
        } else {
            problems.push(refusal(module, span));
        }
    }
    if let (None, Some(span)) = (verdict.divergent_barrier, verdict.unproven_barrier) {
        prove(module);
        if uniformity::of(module, &Trusted::default())
            .unproven_barrier
            .is_some()
        {
            problems.push(refusal(module, span));
        }
    }
    module.each_body(|_, _, body| {
        each_block_mut(body, &mut |block| {
            spell(block, |stmt| {
                Some(needed(stmt)?.join(carried, |a, b| a || b))
            })
        })
    });
}

fn refusal(module: &Module, span: crate::source::Span) -> Problem {
    // No browser has these, and wgpu asks for no proof.
    let is_native =
        |feature: &Feature| matches!(feature, Feature::TextureAtomics | Feature::BindingArrays);
    if module.features.iter().any(is_native) {
        return Problem::warning(
            span,
            "some invocations may not reach this barrier: wgpu accepts that, and a browser does not",
        );
    }
    Problem::error(span, "WebGPU has no barriers in control flow that may differ between invocations")
        .help("a `return` or a condition that depends on an invocation's id may keep some invocations from this one")
}

/// Passes through `workgroup_uniform` each condition that is the same for all, though WGSL cannot tell.
fn prove(module: &mut Module) {
    let waiting = uniformity::waiting_functions(module);
    let mut conditions: Vec<*const Expr> = Vec::new();
    for id in module
        .function_ids()
        .into_iter()
        .filter(|id| waiting.contains(id))
    {
        each_stmt(&module[id].body, &mut |stmt| {
            if matches!(stmt.kind, StmtKind::If(..) | StmtKind::Loop(_)) {
                conditions.extend(stmt.expr().map(std::ptr::from_ref));
            }
        });
    }
    conditions.truncate(MOST_TRIED);
    let mut trusted: Trusted = conditions.iter().copied().collect();
    for condition in conditions {
        trusted.remove(&condition);
        if uniformity::of(module, &trusted).unproven_barrier.is_some() {
            trusted.insert(condition);
        }
    }
    let name = helper(module, uniformity::AGREED, || AGREED.into());
    module.each_root_mut(|_, root| {
        if trusted.contains(&std::ptr::from_ref(root)) {
            let condition = root.take();
            root.replace(Expr::native_effect(
                name.clone(),
                vec![condition],
                Type::BOOL,
            ));
        }
    });
}

/// Turns each run of GLSL's barriers, such as `memoryBarrierShared(); barrier();`, into one of each WGSL barrier.
fn spell(block: &mut Block, needed: impl Fn(&Stmt) -> Option<Ordered>) {
    let mut statements = std::mem::take(block).into_iter().peekable();
    while let Some(stmt) = statements.next() {
        let Some(mut ordered) = needed(&stmt) else {
            block.push(stmt);
            continue;
        };
        while let Some(more) = statements.peek().and_then(&needed) {
            ordered = ordered.join(more, |a, b| a || b);
            statements.next();
        }
        for (wanted, name) in [
            (ordered.storage, "storageBarrier"),
            (ordered.texture, "textureBarrier"),
            (ordered.workgroup, "workgroupBarrier"),
        ] {
            let kind = StmtKind::Expr(Expr::native_effect(name, Vec::new(), Type::Void));
            block.extend(wanted.then_some(Stmt {
                kind,
                origin: stmt.origin,
            }));
        }
    }
}
