//! The rules of jumps, of `switch` and of `else if`.

use super::*;
use crate::Stage;

/// The cases of a `switch` so far.
#[derive(Default)]
pub struct Cases {
    cases: Vec<Case>,
    /// `None` is `default`.
    seen: FxHashSet<Option<u32>>,
}

/// Moves the comments above the `if` of an `else if` inside it, so that the chain stays flat.
pub fn chain_else_if(otherwise: &mut Block) {
    if let Some(at) = otherwise.iter().position(|stmt| !stmt.is_note()) {
        let mut chained = otherwise.remove(at);
        otherwise.retain(|stmt| !matches!(stmt.kind, StmtKind::Note(Note::Blank)));
        chained.blocks_mut()[0].splice(..0, otherwise.drain(..));
        otherwise.push(chained);
    }
}

impl<L: Default> Checker<'_, L> {
    /// The body that the next statement belongs to.
    pub fn open_case<'c>(
        &mut self,
        cases: &'c mut Cases,
        range: &Tokens,
    ) -> Checked<&'c mut Block> {
        match cases.cases.last_mut() {
            Some(case) => Ok(&mut case.body),
            None => self.error(range, "a `switch` must begin with a `case`"),
        }
    }

    /// Adds a `case` with its value and expression, or `default`.
    pub fn add_label(
        &mut self,
        Cases { cases, seen }: &mut Cases,
        label: Option<(i64, Expr)>,
        scalar: Scalar,
        range: &Tokens,
    ) -> Checked<()> {
        let (value, label) = label
            .map(|(value, expr)| (value as u32, expr.cast(scalar)))
            .unzip();
        if !seen.insert(value) {
            return self.error(range, "the `switch` already has this case");
        }
        if let Some(previous) = cases.last_mut() {
            self.push_trailing_notes(range.start, &mut previous.body);
        }
        match cases.last_mut() {
            Some(case) if case.body.iter().all(Stmt::is_note) => case.labels.push(label),
            _ => cases.push(Case {
                labels: vec![label],
                body: Block::new(),
            }),
        }
        Ok(())
    }

    /// `brace` is the token that ends the `switch`.
    pub fn close_cases(&mut self, Cases { mut cases, .. }: Cases, brace: usize) -> Vec<Case> {
        if let Some(last) = cases.last_mut() {
            self.push_notes(brace, &mut last.body);
        }
        cases
    }

    /// Refuses a jump that has nowhere to go. A returned value already has the function's type.
    pub fn permit_jump(&mut self, jump: StmtKind, range: &Tokens) -> Checked<StmtKind> {
        let (result, loops) = (&self.function.result.clone(), self.function.loops);
        match jump {
            StmtKind::Continue if loops == 0 => self.error(range, "`continue` is outside any loop"),
            StmtKind::Break if loops + self.function.switches == 0 => {
                self.error(range, "`break` is outside any loop or `switch`")
            }
            StmtKind::Discard | StmtKind::Demote if self.module.stage != Stage::Fragment => {
                self.refuse(self.problem(range, "only a fragment shader can `discard`"))
            }
            StmtKind::Return(None) if *result != Type::Void => {
                self.type_error(range, "this function must return {}", &[result])
            }
            StmtKind::Return(Some(value)) if *result == Type::Void => Ok(StmtKind::Block(vec![
                value.into(),
                StmtKind::Return(None).into(),
            ])),
            _ => Ok(jump),
        }
    }
}
