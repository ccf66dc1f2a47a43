//! What calls have in common, however their overloads are chosen.

use super::signature::Signature;
use super::*;
use crate::Stage;

/// How many overloads an error lists.
const LISTED: usize = 4;

impl<L: Default> Checker<'_, L> {
    pub fn signature(&self, id: FunctionId) -> Signature {
        let param = |&param: &VarId| match &self.module[param] {
            Variable {
                ty,
                class: Class::Parameter(direction),
                ..
            } => (ty.clone(), *direction),
            other => (other.ty.clone(), Direction::In),
        };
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
        types
            .into_iter()
            .map(|ty| self.show(ty))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn no_overload<T>(
        &mut self,
        name: &str,
        mut overloads: Vec<Signature>,
        types: &[Type],
        range: &Tokens,
    ) -> Checked<T> {
        let misses = |signature: &Signature| {
            signature
                .params
                .iter()
                .zip(types)
                .filter(|(param, ty)| param.0 != **ty)
                .count()
        };
        overloads.sort_by_key(|signature| {
            (
                signature.params.len().abs_diff(types.len()),
                misses(signature),
            )
        });
        let mut problem = self.problem(
            range,
            format!("no overload of `{name}` takes ({})", self.list(types)),
        );
        for signature in overloads.iter().take(LISTED) {
            problem = problem.help(format!(
                "there is {} {name}({})",
                self.show(&signature.result),
                self.list(signature.params.iter().map(|param| &param.0))
            ));
        }
        self.report(problem)
    }
}
