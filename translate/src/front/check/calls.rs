//! What calls have in common, however their overloads are chosen.

use super::signature::Signature;
use super::*;
use crate::Stage;

/// How many overloads an error lists.
const LISTED: usize = 4;

impl<L: Default> Checker<'_, L> {
    pub fn signature(&self, id: FunctionId) -> Signature {
        let param = |&id: &VarId| (self.module[id].ty.clone(), self.module[id].direction());
        Signature {
            result: self.module[id].result.clone(),
            params: self.module[id].params.iter().map(param).collect(),
        }
    }

    /// Refuses a built-in that this stage or this target lacks.
    pub fn permit(&mut self, builtin: Builtin, name: &str, range: &Tokens) -> Checked<()> {
        let stage = self.module.stage;
        let allowed = match builtin {
            Builtin::Subgroup(_) => {
                return self.require(Feature::Subgroups, range, "subgroup operations");
            }
            Builtin::Derivative(_) => stage == Stage::Fragment,
            Builtin::Barrier { waits: true, .. } => stage == Stage::Compute,
            _ => true,
        };
        if allowed {
            Ok(())
        } else {
            self.lacks(range, &format!("`{name}` in a {stage} shader"))
        }
    }

    pub fn list<'t>(&self, types: impl IntoIterator<Item = &'t Type>) -> String {
        self.module.spellings(types)
    }

    pub fn no_overload<T>(
        &mut self,
        name: &str,
        mut overloads: Vec<Signature>,
        types: &[Type],
        range: &Tokens,
    ) -> Checked<T> {
        overloads.sort_by_key(|Signature { params, .. }| {
            let misses = params.iter().zip(types).filter(|(own, ty)| own.0 != **ty);
            (params.len().abs_diff(types.len()), misses.count())
        });
        let mut problem = self.problem(
            range,
            format!("no overload of `{name}` takes ({})", self.list(types)),
        );
        for Signature { result, params } in overloads.iter().take(LISTED) {
            let params = self.list(params.iter().map(|param| &param.0));
            problem = problem.help(format!("there is {} {name}({params})", self.show(result)));
        }
        self.report(problem)
    }
}
