//! WGSL wants derivatives and barriers to be reached by all invocations together, and proves it.
//!
//! This finds where a browser's proof would fail. It errs on the side of failing.

use crate::source::Span;
use crate::tree::effects::callees_first;
use crate::tree::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// What something's uniformity rests on: one bit for each parameter, and [`VARIES`].
type Sources = u64;

/// It differs between invocations, whatever the caller does.
const VARIES: Sources = 1 << 63;
/// It is uniform only where the call itself is.
const CALL_SITE: Sources = 1 << 62;

/// What must be uniform for a function's derivatives and for its barriers, and what its results rest on.
#[derive(Clone, Default)]
struct Summary {
    derivatives: Sources,
    barriers: Sources,
    result: Sources,
}

/// What the control flow rests on after each way of leaving a statement early.
#[derive(Clone, Copy, Default)]
struct Exits {
    returns: Sources,
    breaks: Sources,
    continues: Sources,
}

struct Analysis<'a> {
    module: &'a Module,
    summaries: &'a FxHashMap<FunctionId, Summary>,
    summary: Summary,
    /// For each life of each local, everything that any value given to it rests on.
    locals: FxHashMap<(VarId, u32), Sources>,
    /// Each local's depth of declaration and current life. Assigning it whole at that depth starts a new life.
    lives: FxHashMap<VarId, (usize, u32)>,
    depth: usize,
    /// For each loop, by its address, what its early exits rest on.
    loops: FxHashMap<*const Loop, Sources>,
    changed: bool,
    divergent_barrier: Option<Span>,
}

fn parameter_bit(index: usize) -> Sources {
    if index < 62 { 1 << index } else { VARIES }
}

fn takes_derivatives(name: &str) -> bool {
    matches!(
        name,
        "textureSample" | "textureSampleBias" | "textureSampleCompare"
    ) || name.starts_with("dpd")
        || name.starts_with("fwidth")
}

#[derive(Default)]
pub(super) struct Verdict {
    pub divergent_derivative: bool,
    pub divergent_barrier: Option<Span>,
}

pub(super) fn of(module: &Module) -> Verdict {
    let mut verdict = Verdict::default();
    let mut natives = FxHashSet::default();
    module.each_expr(|_, expr| {
        natives.extend(if let Op::Native { name, .. } = &expr.op {
            Some(name.as_str())
        } else {
            None
        })
    });
    if !natives
        .iter()
        .any(|name| takes_derivatives(name) || name.ends_with("Barrier"))
    {
        return verdict;
    }
    let mut summaries = FxHashMap::default();

    for id in callees_first(module) {
        let source = |(index, &param): (usize, &VarId)| match module[param]
            .varying
            .and_then(|varying| varying.builtin)
        {
            Some("workgroup_id" | "num_workgroups" | "subgroup_size" | "num_subgroups") => {
                (param, 0)
            }
            _ if Some(id) == module.entry => (param, VARIES),
            _ => (param, parameter_bit(index)),
        };
        let locals = module[id]
            .params
            .iter()
            .enumerate()
            .map(source)
            .map(|(param, sources)| ((param, 0), sources))
            .collect();
        let mut analysis = Analysis {
            module,
            summaries: &summaries,
            summary: Summary::default(),
            locals,
            lives: Default::default(),
            depth: 0,
            loops: Default::default(),
            changed: true,
            divergent_barrier: None,
        };
        while std::mem::take(&mut analysis.changed) {
            analysis.block(&module[id].body, CALL_SITE);
        }
        let Analysis {
            mut summary,
            locals,
            divergent_barrier,
            ..
        } = analysis;
        // What it writes through a pointer counts as a result.
        summary.result |= module[id]
            .params
            .iter()
            .filter(|&&param| module[param].class != Class::Parameter(Direction::In))
            .fold(0, |all, param| all | locals[&(*param, 0)]);
        verdict.divergent_derivative |= summary.derivatives & VARIES != 0;
        verdict.divergent_barrier = verdict.divergent_barrier.or(divergent_barrier);
        summaries.insert(
            id,
            Summary {
                barriers: summary.barriers & !VARIES,
                ..summary
            },
        );
    }
    verdict
}

impl Analysis<'_> {
    fn life(&self, local: VarId) -> (VarId, u32) {
        (local, self.lives.get(&local).map_or(0, |life| life.1))
    }

    fn taint(&mut self, local: VarId, sources: Sources) {
        let known = self.locals.entry(self.life(local)).or_default();
        self.changed |= sources & !*known != 0;
        *known |= sources;
    }

    fn barrier(&mut self, sources: Sources, span: Span) {
        self.summary.barriers |= sources;
        if sources & VARIES != 0 {
            self.divergent_barrier.get_or_insert(span);
        }
    }

    fn block(&mut self, block: &Block, mut flow: Sources) -> Exits {
        let mut exits = Exits::default();
        self.depth += 1;
        for stmt in block {
            let own = self.statement(stmt, flow);
            exits = Exits {
                returns: exits.returns | own.returns,
                breaks: exits.breaks | own.breaks,
                continues: exits.continues | own.continues,
            };
            flow |= own.returns | own.breaks | own.continues;
        }
        self.depth -= 1;
        exits
    }

    fn statement(&mut self, stmt: &Stmt, flow: Sources) -> Exits {
        let none = Exits::default();
        if let StmtKind::Loop(repeat) = &stmt.kind {
            return self.repeat(repeat, flow);
        }
        let value = flow | stmt.expr().map_or(0, |expr| self.expr(expr, flow));
        match &stmt.kind {
            StmtKind::Declare(id, _) => {
                self.lives.insert(*id, (self.depth, 0));
                self.taint(*id, value);
            }
            StmtKind::Return(_) => {
                self.summary.result |= value;
                return Exits {
                    returns: flow,
                    ..none
                };
            }
            StmtKind::Break => {
                return Exits {
                    breaks: flow,
                    ..none
                };
            }
            StmtKind::Continue => {
                return Exits {
                    continues: flow,
                    ..none
                };
            }
            _ => {}
        }
        let mut exits = none;
        for inner in stmt.blocks() {
            let own = self.block(inner, value);
            exits = Exits {
                returns: exits.returns | own.returns,
                breaks: exits.breaks | own.breaks,
                continues: exits.continues | own.continues,
            };
        }
        // Flow joins again after a statement only if nothing in it can jump further.
        match (&stmt.kind, exits.returns | exits.continues) {
            (StmtKind::Switch(..), 0) => none,
            _ if exits.returns != 0 && matches!(stmt.kind, StmtKind::Switch(..)) => Exits {
                returns: exits.returns | exits.breaks,
                breaks: 0,
                ..exits
            },
            (StmtKind::Switch(..), _) => Exits {
                continues: exits.continues | exits.breaks,
                breaks: 0,
                ..exits
            },
            _ => exits,
        }
    }

    fn repeat(&mut self, repeat: &Loop, outer: Sources) -> Exits {
        for stmt in &repeat.init {
            self.statement(stmt, outer);
        }
        let known = self
            .loops
            .get(&std::ptr::from_ref(repeat))
            .copied()
            .unwrap_or(0);
        let mut flow = outer | known;
        flow |= repeat
            .condition
            .as_ref()
            .map_or(0, |condition| self.expr(condition, flow));
        let exits = self.block(&repeat.body, flow);
        flow |= exits.returns | exits.breaks | exits.continues;
        self.block(&repeat.step, flow);
        self.changed |= flow & !(outer | known) != 0;
        self.loops.insert(repeat, flow);
        Exits {
            returns: if exits.returns == 0 { 0 } else { flow },
            ..Exits::default()
        }
    }

    fn expr(&mut self, expr: &Expr, flow: Sources) -> Sources {
        if let Op::Binary(Binary::And | Binary::Or) = expr.op {
            let left = self.expr(&expr.args[0], flow);
            return left | self.expr(&expr.args[1], flow | left);
        }
        let args: Vec<Sources> = expr.args.iter().map(|arg| self.expr(arg, flow)).collect();
        let all = args.iter().fold(0, |all, arg| all | arg);
        let value = match &expr.op {
            Op::Var(id) => match self.module[*id].class {
                Class::Private
                | Class::Shared
                | Class::Block(Space::Storage { written: true }, _) => VARIES,
                _ => self.locals.get(&self.life(*id)).copied().unwrap_or(0),
            },
            Op::Assign(op) => {
                let mut all = all;
                if let (None, Op::Var(id)) = (op, &expr.args[0].op) {
                    all = args[1];
                    self.lives
                        .get_mut(id)
                        .into_iter()
                        .filter(|life| life.0 == self.depth)
                        .for_each(|life| life.1 += 1);
                }
                expr.args[0]
                    .root()
                    .into_iter()
                    .for_each(|root| self.taint(root, flow | all));
                0
            }
            Op::Native { name, .. } if takes_derivatives(name) => {
                self.summary.derivatives |= flow;
                VARIES
            }
            Op::Native { name, .. }
                if name.ends_with("Barrier") || name == "workgroupUniformLoad" =>
            {
                self.barrier(flow, expr.origin.span);
                return 0;
            }
            Op::Native { name, .. } if name == "arrayLength" => 0,
            Op::Native { name, .. } if name.starts_with("subgroup") || name.starts_with("quad") => {
                VARIES
            }
            Op::Native { .. }
                if matches!(expr.args.first().map(|arg| &arg.ty), Some(Type::Texture(texture)) if texture.kind == TextureKind::Image)
                    && expr.ty.width() == Some(4) =>
            {
                VARIES
            }
            Op::Call(id) => {
                let callee = self.summaries.get(id).cloned().unwrap_or_default();
                let here = |sources: Sources| {
                    let given = args
                        .iter()
                        .enumerate()
                        .filter(|(index, _)| sources & parameter_bit(*index) != 0)
                        .fold(0, |all, (_, arg)| all | arg | flow);
                    given | (sources & VARIES) | if sources & CALL_SITE != 0 { flow } else { 0 }
                };
                self.summary.derivatives |= here(callee.derivatives);
                self.barrier(here(callee.barriers), expr.origin.span);
                here(callee.result)
            }
            _ => all,
        };
        for root in expr
            .args
            .iter()
            .filter(|arg| arg.op == Op::AddressOf)
            .filter_map(Expr::root)
        {
            self.taint(root, flow | value);
        }
        value
    }
}
