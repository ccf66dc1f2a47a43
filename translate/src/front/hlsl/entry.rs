//! Finds the functions that could be entry points, and picks one.

use super::semantics::Slot;
use super::*;

/// What the semantics in some slots say.
#[derive(Clone, Copy)]
struct Summary {
    /// The stage that has them as outputs, if only one can.
    stage: Option<Stage>,
    any_has_semantic: bool,
    all_have_semantics: bool,
}

type Summaries = FxHashMap<StructId, Summary>;

impl Summary {
    const EMPTY: Summary = Summary {
        stage: None,
        any_has_semantic: false,
        all_have_semantics: true,
    };

    fn and(self, other: Summary) -> Summary {
        Summary {
            stage: self.stage.or(other.stage),
            any_has_semantic: self.any_has_semantic || other.any_has_semantic,
            all_have_semantics: self.all_have_semantics && other.all_have_semantics,
        }
    }
}

impl Checker<'_> {
    pub fn entry_point(&mut self) -> Checked<()> {
        let found = self.entry_points();
        self.module.entry_points = found
            .iter()
            .map(|&(id, stage)| (self.module[id].name.clone(), stage))
            .collect();
        if self.problems.iter().any(Problem::is_error) {
            return Err(Reported);
        }
        let main = self.chosen_entry(&found)?;
        (self.module.entry, self.module[main].name) = (Some(main), "main".into());
        // Nothing else that is printed may call the entry point, whose parameters become globals.
        self.module.is_trimmed = found.iter().any(|entry| entry.0 != main)
            || self.module.any_expr(|expr| expr.op == Op::Call(main));
        let attributes = self.own.attributes.remove(&main).unwrap_or_default();
        self.module.early_fragment_tests = attributes
            .early_tests
            .filter(|_| self.module.stage == Stage::Fragment);
        match (
            attributes.workgroup_size,
            self.module.stage == Stage::Compute,
        ) {
            (Some(sides), true) => {
                self.module.workgroup_size = std::array::from_fn(|axis| sides.get(axis).cloned())
            }
            (None, false) => {}
            _ => {
                let message = format!(
                    "this is no {} shader: a compute shader has `numthreads`, and no other does",
                    self.module.stage
                );
                return self.report(Problem::error(self.module[main].origin.span, message));
            }
        }
        // What is left of a body with errors cannot tell which inputs it needs.
        if self.module[main].refusals.iter().any(Problem::is_error) {
            return Ok(());
        }
        self.wire(main)
    }

    /// The functions that nothing calls, and whose attributes or semantics tell a stage.
    fn entry_points(&self) -> Vec<(FunctionId, Stage)> {
        let (mut called, mut known) = (FxHashSet::default(), Summaries::default());
        self.module.each_expr(|_, expr| {
            if let Op::Call(id) = expr.op {
                called.insert(id);
            }
        });
        let is_wanted = |id: FunctionId| {
            self.module[id].name == self.module.wanted_entry.as_deref().unwrap_or("main")
        };
        let candidates = self
            .module
            .function_ids()
            .into_iter()
            .filter(|&id| is_wanted(id) || !called.contains(&id));
        candidates
            .filter_map(|id| Some((id, self.stage_of(id, is_wanted(id), &mut known)?)))
            .collect()
    }

    fn stage_of(&self, id: FunctionId, is_wanted: bool, known: &mut Summaries) -> Option<Stage> {
        let (attributes, function) = (self.own.attributes.get(&id)?, &self.module[id]);
        if attributes.workgroup_size.is_some() {
            return Some(Stage::Compute);
        }
        let (mut all, mut outputs) = (Summary::EMPTY, self.summary(&self.result_slot(id), known));
        for &param in &function.params {
            let own = self.summary(&self.parameter_slot(param), known);
            all = all.and(own);
            if self.module[param].class != Class::Parameter(Direction::In) {
                outputs = outputs.and(own);
            }
        }
        // A pixel shader may give nothing, and only discard or write to memory.
        let silent = (is_wanted && !outputs.any_has_semantic).then_some(Stage::Fragment);
        let told = outputs
            .stage
            .filter(|_| is_wanted || all.all_have_semantics);
        attributes.stage.or(told).or(silent)
    }

    fn summary(&self, slot: &Slot, known: &mut Summaries) -> Summary {
        let Type::Struct(id) = slot.ty else {
            let wiring = self.wiring(slot);
            let has_semantic = wiring.semantic.is_some();
            return Summary {
                stage: wiring.stage(),
                any_has_semantic: has_semantic,
                all_have_semantics: has_semantic,
            };
        };
        if !known.contains_key(&id) {
            let members = self.members_of(slot).unwrap_or_default();
            let whole = members.iter().fold(Summary::EMPTY, |sum, member| {
                sum.and(self.summary(member, known))
            });
            known.insert(id, whole);
        }
        known[&id]
    }

    fn chosen_entry(&mut self, found: &[(FunctionId, Stage)]) -> Checked<FunctionId> {
        let wanted = self.module.wanted_entry.clone();
        let named = match self.module.globals.get(wanted.as_deref().unwrap_or("main")) {
            Some(Symbol::Functions(overloads)) => overloads
                .iter()
                .copied()
                .rfind(|&id| self.module[id].defined),
            _ => None,
        };
        let stage = self.module.stage;
        let of_stage = Vec::from_iter(found.iter().filter(|entry| entry.1 == stage));
        let message = match (named, &wanted, &of_stage[..]) {
            (Some(id), ..) | (_, None, &[&(id, _)]) => return Ok(id),
            (_, Some(name), _) => format!("there is no function `{name}`"),
            (_, _, []) => {
                format!("there is no `main`, and no other entry point of a {stage} shader")
            }
            _ => format!("there are several entry points of {stage} shaders"),
        };
        if let Some(cause) = self.cause_of_failure(wanted.as_deref().unwrap_or("main")) {
            return self.report(cause);
        }
        let names = Vec::from_iter(found.iter().map(|entry| self.module[entry.0].name.as_str()));
        let help = match names.is_empty() {
            true => "`--library` translates a file of functions".to_owned(),
            false => format!("`-E NAME` picks one of {}", names.join(", ")),
        };
        self.report(Problem::unplaced(message).help(help))
    }
}
