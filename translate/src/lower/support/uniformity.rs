//! WGSL wants derivatives and barriers to be reached by all invocations together, and proves it.
//!
//! This finds where a browser's proof would fail. It errs on the side of failing.

use super::flow::always_returns;
use super::ordering::is_fence;
use super::votes;

use crate::source::Span;
use crate::tree::effects::callees_first;
use crate::tree::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// What something's uniformity depends on: the flags below, and two bits for each parameter. The upper of the two says
/// that the parameter decides a `return`.
type Dependence = u128;

const PARAMETERS: usize = 60;
/// It differs between invocations, whatever the caller does.
const VARIES: Dependence = 1 << 127;
/// It is uniform only where the call itself is.
const CALL_SITE: Dependence = 1 << 126;
/// It is the same for all, but comes from memory or a global, which WGSL does not trust.
const UNPROVEN: Dependence = 1 << 125;
/// It is the same within each subgroup. A valid shader branches around a barrier on it only if all subgroups agree.
const VOTED: Dependence = 1 << 124;
/// What a browser does not take for uniform.
const DOUBTED: Dependence = VARIES | UNPROVEN | VOTED;

/// The helper that makes a condition uniform in WGSL's eyes. It waits as a barrier does.
pub const AGREED: &str = "workgroup_uniform";

/// Conditions, by their addresses, that are taken to be uniform.
pub type Trusted = FxHashSet<*const Expr>;

/// What must be uniform for a function's derivatives and for its barriers, and what its results depend on.
#[derive(Clone, Default)]
struct Summary {
    derivatives: Dependence,
    barriers: Dependence,
    result: Dependence,
}

/// What the control flow depends on after each way of leaving a statement early.
#[derive(Clone, Copy, Default)]
struct Exits {
    returns: Dependence,
    breaks: Dependence,
    continues: Dependence,
}

impl Exits {
    fn add(&mut self, other: Exits) {
        self.returns |= other.returns;
        self.breaks |= other.breaks;
        self.continues |= other.continues;
    }

    fn any(self) -> Dependence {
        self.returns | self.breaks | self.continues
    }
}

struct Analysis<'a> {
    module: &'a Module,
    summaries: &'a FxHashMap<FunctionId, Summary>,
    summary: Summary,
    /// For each version of each local, what all the values assigned to it depend on.
    locals: FxHashMap<(VarId, u32), Dependence>,
    /// Each local's depth of declaration and current version. Assigning it whole at that depth starts a new version.
    versions: FxHashMap<VarId, (usize, u32)>,
    depth: usize,
    /// For each loop, by its address, what its early exits depend on.
    loops: FxHashMap<*const Loop, Dependence>,
    changed: bool,
    trusted: &'a Trusted,
    fences_only: bool,
    /// A branch has made sure that the workgroup is one subgroup.
    one_subgroup: bool,
    steady: &'a FxHashSet<VarId>,
    findings: &'a mut Findings,
}

fn parameter_bit(index: usize) -> Dependence {
    if index < PARAMETERS {
        1 << index
    } else {
        VARIES
    }
}

/// What the flow depends on after a `return`. Shaders do let whole subgroups return before a barrier.
fn after_return(flow: Dependence) -> Dependence {
    let parameters = flow & ((1 << PARAMETERS) - 1);
    flow | parameters << PARAMETERS | if flow & VOTED == 0 { 0 } else { VARIES }
}

pub fn takes_derivatives(name: &str) -> bool {
    matches!(
        name,
        "textureSample" | "textureSampleBias" | "textureSampleCompare"
    ) || name.starts_with("dpd")
        || name.starts_with("fwidth")
}

#[derive(Default)]
pub struct Findings {
    pub divergent_derivative: bool,
    /// A barrier that some invocations may really miss.
    pub divergent: Option<Span>,
    /// A barrier for which WGSL's proof fails.
    pub unproven: Option<Span>,
}

pub fn is_barrier(expr: &Expr) -> bool {
    matches!(expr.op, Op::Builtin(Builtin::Barrier { .. }))
}

/// The functions that reach a barrier.
pub fn waiting_functions(module: &Module) -> FxHashSet<FunctionId> {
    module.functions_reaching(|body| any_expr(body, is_barrier))
}

/// WGSL trusts no input of a fragment shader.
fn is_uniform_input(module: &Module, id: VarId) -> bool {
    use BuiltinValue::*;
    let builtin = module[id].varying.and_then(|varying| varying.builtin);
    module.stage == crate::Stage::Compute
        && matches!(
            builtin,
            Some(WorkgroupId | NumWorkgroups | SubgroupSize | NumSubgroups)
        )
}

/// The private globals that hold the same in every invocation: nothing writes them, or `main` does once, under no condition.
fn steady_globals(module: &Module) -> FxHashSet<VarId> {
    let mut writes: FxHashMap<VarId, usize> = FxHashMap::default();
    module.each_expr(|_, expr| {
        if let Some(root) = expr.stored_to() {
            *writes.entry(root).or_default() += 1;
        }
    });
    let mut steady: FxHashSet<VarId> = module
        .global_ids()
        .into_iter()
        .filter(|id| !writes.contains_key(id))
        .collect();
    for stmt in module.entry.iter().flat_map(|&main| &module[main].body) {
        let differs = |node: &Expr| match node.op {
            Op::Var(id) => !steady.contains(&id) && !is_uniform_input(module, id),
            Op::Call(_) | Op::Native { effects: true, .. } => true,
            _ => false,
        };
        if let StmtKind::Expr(store) = &stmt.kind
            && store.op == Op::Assign(None)
            && let Op::Var(id) = store.args[0].op
            && module[id].global
            && writes[&id] == 1
            && !store.args[1].any(&differs)
        {
            steady.insert(id);
        }
    }
    steady
}

/// The findings, where there is a barrier.
pub fn of_barriers(module: &Module) -> Findings {
    match module.any_expr(is_barrier) {
        true => of(module, &Trusted::default()),
        false => Findings::default(),
    }
}

/// The findings for the fences alone.
pub fn of_fences(module: &Module) -> Findings {
    match module.any_expr(is_fence) {
        true => analyse(module, &Trusted::default(), true),
        false => Findings::default(),
    }
}

pub fn of(module: &Module, trusted: &Trusted) -> Findings {
    analyse(module, trusted, false)
}

fn analyse(module: &Module, trusted: &Trusted, fences_only: bool) -> Findings {
    let mut findings = Findings::default();
    let (mut summaries, steady) = (FxHashMap::default(), steady_globals(module));
    for id in callees_first(module) {
        let source = |(&param, index): (&VarId, usize)| match Some(id) == module.entry {
            true if is_uniform_input(module, param) => ((param, 0), 0),
            true => ((param, 0), VARIES),
            false => ((param, 0), parameter_bit(index)),
        };
        let locals = module[id].params.iter().zip(0..).map(source).collect();
        let mut analysis = Analysis {
            module,
            summaries: &summaries,
            summary: Summary::default(),
            locals,
            versions: Default::default(),
            depth: 0,
            loops: Default::default(),
            changed: true,
            trusted,
            fences_only,
            one_subgroup: false,
            steady: &steady,
            findings: &mut findings,
        };
        while std::mem::take(&mut analysis.changed) {
            analysis.block(&module[id].body, CALL_SITE);
        }
        let (mut summary, locals) = (analysis.summary, analysis.locals);
        // What it writes through a pointer counts as a result.
        summary.result |= module[id]
            .params
            .iter()
            .filter(|&&param| module[param].class != Class::Parameter(Direction::In))
            .fold(0, |all, param| all | locals[&(*param, 0)]);
        findings.divergent_derivative |= summary.derivatives & DOUBTED != 0;
        summary.barriers &= !DOUBTED;
        summaries.insert(id, summary);
    }
    findings
}

impl Analysis<'_> {
    fn version(&self, local: VarId) -> (VarId, u32) {
        (
            local,
            self.versions.get(&local).map_or(0, |version| version.1),
        )
    }

    fn taint(&mut self, local: VarId, sources: Dependence) {
        let known = self.locals.entry(self.version(local)).or_default();
        self.changed |= sources & !*known != 0;
        *known |= sources;
    }

    fn barrier(&mut self, sources: Dependence, span: Span) {
        self.summary.barriers |= sources;
        // Subgroups may disagree around a fence, since it makes nobody wait.
        let differing = if self.fences_only {
            VARIES | VOTED
        } else {
            VARIES
        };
        if sources & differing != 0 {
            self.findings.divergent.get_or_insert(span);
        }
        if sources & DOUBTED != 0 {
            self.findings.unproven.get_or_insert(span);
        }
    }

    fn block(&mut self, block: &Block, mut flow: Dependence) -> Exits {
        let mut exits = Exits::default();
        let one_subgroup = self.one_subgroup;
        self.depth += 1;
        for stmt in block {
            let own = self.statement(stmt, flow);
            exits.add(own);
            flow |= own.any();
        }
        self.depth -= 1;
        self.one_subgroup = one_subgroup;
        exits
    }

    fn statement(&mut self, stmt: &Stmt, flow: Dependence) -> Exits {
        let mut exits = Exits::default();
        if let StmtKind::Loop(repeat) = &stmt.kind {
            return self.repeat(repeat, flow);
        }
        let value = flow | stmt.expr().map_or(0, |expr| self.expr(expr, flow));
        match &stmt.kind {
            StmtKind::Declare(id, _) => {
                self.versions.insert(*id, (self.depth, 0));
                self.taint(*id, value);
            }
            StmtKind::Return(_) => {
                self.summary.result |= value;
                exits.returns = after_return(flow);
            }
            StmtKind::Break => exits.breaks = flow,
            StmtKind::Continue => exits.continues = flow,
            _ => {}
        }
        let (outer, guarded) = (
            self.one_subgroup,
            votes::side_with_one_subgroup(self.module, stmt),
        );
        let blocks = stmt.blocks();
        for (side, inner) in blocks.iter().enumerate() {
            self.one_subgroup = outer || guarded == Some(side);
            let own = self.block(inner, value);
            exits.add(own);
        }
        self.one_subgroup = outer || guarded.is_some_and(|side| always_returns(blocks[1 - side]));
        // Flow joins again after a statement only if nothing in it can jump further.
        if matches!(stmt.kind, StmtKind::Switch(..)) {
            let breaks = std::mem::take(&mut exits.breaks);
            if exits.returns != 0 {
                exits.returns |= breaks;
            } else if exits.continues != 0 {
                exits.continues |= breaks;
            }
        }
        exits
    }

    fn repeat(&mut self, repeat: &Loop, outer: Dependence) -> Exits {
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
        flow |= exits.any();
        self.block(&repeat.step, flow);
        self.changed |= flow & !(outer | known) != 0;
        self.loops.insert(repeat, flow);
        Exits {
            returns: if exits.returns == 0 { 0 } else { flow },
            ..Exits::default()
        }
    }

    fn expr(&mut self, expr: &Expr, flow: Dependence) -> Dependence {
        let mut sources = self.operation(expr, flow);
        if self.one_subgroup && sources & VOTED != 0 {
            sources = sources & !VOTED | UNPROVEN;
        }
        if self.trusted.contains(&std::ptr::from_ref(expr)) {
            0
        } else {
            sources
        }
    }

    fn operation(&mut self, expr: &Expr, flow: Dependence) -> Dependence {
        if let Op::Binary(Binary::And | Binary::Or) = expr.op {
            let left = self.expr(&expr.args[0], flow);
            return left | self.expr(&expr.args[1], flow | left);
        }
        let args: Vec<Dependence> = expr.args.iter().map(|arg| self.expr(arg, flow)).collect();
        let all = args.iter().fold(0, |all, arg| all | arg);
        let value = match &expr.op {
            Op::Var(id) => match self.module[*id].class {
                Class::Private if !self.steady.contains(id) => VARIES,
                Class::Private
                | Class::Shared
                | Class::Block(Space::Storage { written: true }, _) => UNPROVEN,
                _ if self.module[*id].global => 0,
                _ => self.locals.get(&self.version(*id)).copied().unwrap_or(0),
            },
            Op::Assign(op) => {
                let mut all = all;
                if let (None, Op::Var(id)) = (op, &expr.args[0].op) {
                    all = args[1];
                    self.versions
                        .get_mut(id)
                        .into_iter()
                        .filter(|version| version.0 == self.depth)
                        .for_each(|version| version.1 += 1);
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
            _ if is_fence(expr)
                || (is_barrier(expr) && !self.fences_only)
                || matches!(&expr.op, Op::Native { name, .. } if name.starts_with(AGREED)) =>
            {
                self.barrier(flow, expr.origin.span);
                return 0;
            }
            Op::Native { name, .. } if name == "arrayLength" => 0,
            Op::Native {
                name,
                effects: true,
            } if votes::is_vote(name) => match args[0] & !(UNPROVEN | CALL_SITE) {
                0 => UNPROVEN | all,
                _ => VOTED | args.get(1).unwrap_or(&0),
            },
            Op::Native {
                name,
                effects: true,
            } if ["subgroup", "quad", "atomic"]
                .iter()
                .any(|stem| name.starts_with(stem)) =>
            {
                VARIES
            }
            Op::Native { .. }
                if expr.args.first().is_some_and(|arg| arg.ty.is_image())
                    && expr.ty.width() == Some(4) =>
            {
                UNPROVEN | all
            }
            Op::Call(id) => {
                let callee = self.summaries.get(id).cloned().unwrap_or_default();
                let here = |sources: Dependence| {
                    let given =
                        (args.iter().enumerate()).fold(
                            0,
                            |all, (index, &arg)| match parameter_bit(index) {
                                bit if sources & bit << PARAMETERS != 0 => {
                                    all | after_return(arg | flow)
                                }
                                bit if sources & bit != 0 => all | arg | flow,
                                _ => all,
                            },
                        );
                    given | (sources & DOUBTED) | if sources & CALL_SITE != 0 { flow } else { 0 }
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
