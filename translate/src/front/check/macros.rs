//! Turns a macro that is a self-contained constant into a named one, and marks what function-like macros made.

use super::*;
use crate::front::preprocess::TriviaKind;

#[derive(Default)]
pub struct ConstantMacros {
    /// The outermost object-like expansion that covers exactly these tokens.
    expansions: FxHashMap<Tokens, usize>,
    /// The uses and arguments of function-like macros that cover exactly these tokens.
    parts: FxHashMap<Tokens, Vec<MacroPart>>,
    /// The constant made for each definition.
    constants: FxHashMap<Span, VarId>,
    /// The item before which each top-level definition stood.
    pub places: FxHashMap<Span, usize>,
    /// The definitions that have a comment on their line.
    commented: FxHashSet<Span>,
    /// The item at which the declaration being checked begins, its comments included.
    pub declaration_start: usize,
    /// The globals that no declaration places: the item to precede, and the definition if there is one.
    unplaced: Vec<(usize, Option<Span>, VarId)>,
}

impl ConstantMacros {
    fn of(unit: &Preprocessed) -> Self {
        let mut macros = ConstantMacros::default();
        for (index, expansion) in unit.expansions.iter().enumerate() {
            let predefined = expansion.name.starts_with("__") || expansion.name.starts_with("GL_");
            let same_as_parent = expansion
                .parent
                .map(|parent| &unit.expansions[parent as usize])
                .is_some_and(|parent| parent.object_like && parent.tokens == expansion.tokens);
            if expansion.object_like && !predefined && !same_as_parent {
                let tokens = expansion.tokens.start as usize..expansion.tokens.end as usize;
                macros.expansions.entry(tokens).or_insert(index);
            }
        }
        for (tokens, part) in &unit.macro_parts {
            let tokens = tokens.start as usize..tokens.end as usize;
            macros.parts.entry(tokens).or_default().push(part.clone());
        }
        for pair in unit.trivia.windows(2) {
            if let TriviaKind::Define { definition, .. } = pair[0].kind
                && pair[1].is_trailing()
            {
                macros.commented.insert(definition);
            }
        }
        macros
    }
}

impl<L: Default> Checker<'_, L> {
    /// Lets the unit's macros become constants from here on.
    pub fn find_macros(&mut self) {
        self.macros = ConstantMacros::of(self.unit);
    }

    /// Replaces an expression by its macro's constant when it is the whole of one.
    pub fn name_macro(&mut self, expr: &mut Expr, bare: Tokens, outer: Tokens) {
        let first = self.unit.tokens.get(bare.start);
        if first.is_none_or(|token| token.expansion.is_none()) {
            return;
        }
        let layers = bare.start - outer.start;
        let parts = (0..=layers).filter_map(|peeled| {
            self.macros
                .parts
                .get(&(outer.start + peeled..outer.end - peeled))
        });
        for part in parts.flatten() {
            expr.macros.get_or_insert_default().push(part.clone());
        }
        let covering = |peeled: usize| {
            let tokens = outer.start + peeled..outer.end - peeled;
            Some((peeled, *self.macros.expansions.get(&tokens)?))
        };
        let Some((peeled, index)) = (0..=layers).find_map(covering) else {
            return;
        };
        let uses_local = expr.any(&|node| {
            matches!(node.op, Op::Var(id) if !self.module[id].global)
                || matches!(node.ty, Type::Struct(_))
        });
        let is_alias = matches!(expr.op, Op::Var(id) if !self.module[id].from_macro);
        let Some(value) = fold::value(self.module, expr).filter(|_| !uses_local && !is_alias)
        else {
            return;
        };

        let expansion = &self.unit.expansions[index];
        let id = match self.macros.constants.get(&expansion.definition) {
            Some(&id)
                if self.module[id].ty == expr.ty
                    && self.module[id].value.as_deref() == Some(&value) =>
            {
                id
            }
            // A macro that it uses has been redefined.
            Some(_) => return,
            None => {
                let origin = Origin::upstream(expansion.definition);
                let mut init = expr.again();
                init.parens = false;
                init.walk_mut(&mut |node| node.origin = origin);
                let variable = Variable {
                    origin,
                    from_macro: true,
                    ..self.constant_variable(&expansion.name, init)
                };
                let id = self.module.add_var(variable);
                self.macros.constants.insert(expansion.definition, id);
                let place = self.macros.places.get(&expansion.definition);
                self.macros.unplaced.push((
                    place.copied().unwrap_or(self.macros.declaration_start),
                    place.map(|_| expansion.definition),
                    id,
                ));
                id
            }
        };
        expr.replace(self.module.var(id));
        expr.parens = peeled > 0;
    }

    /// Makes a constant of the macro that `used` expands, if it is one.
    pub fn name_unused_macro(
        &mut self,
        used: &Preprocessed,
        check: impl FnOnce(&mut Checker<L>) -> Checked<Expr>,
    ) {
        let (mut ignored, expansions) = (Vec::new(), ConstantMacros::of(used).expansions);
        let mut inner = Checker::new(used, self.module, &mut ignored);
        inner.macros = ConstantMacros {
            expansions,
            ..std::mem::take(&mut self.macros)
        };
        // Most macros are types, calls or switches, so an error here only means that the macro is no constant.
        inner.function.suggestions = crate::limits::REPORTED;
        let _ = check(&mut inner);
        self.macros = inner.macros;
    }

    /// Adds a global that has no declaration, above the one being checked.
    pub fn add_unplaced(&mut self, id: VarId) {
        self.macros
            .unplaced
            .push((self.macros.declaration_start, None, id));
    }

    /// Moves the macros' constants and the built-in variables into the module's items.
    pub fn place_macros(&mut self) {
        let mut unplaced = std::mem::take(&mut self.macros.unplaced);
        if unplaced.is_empty() {
            return;
        }
        unplaced.sort_by_key(|&(place, definition, _)| {
            (place, definition.map_or(u32::MAX, |span| span.start))
        });
        let mut unplaced = unplaced.into_iter().peekable();
        let mut placed = FxHashSet::default();
        let mut old = std::mem::take(&mut self.module.items).into_iter();
        for index in 0..=old.len() {
            let mut next = old.next();
            while let Some((_, definition, id)) = unplaced.next_if(|entry| entry.0 <= index) {
                // The struct of a built-in uniform has no declaration either.
                if let Type::Struct(block) = *self.module[id].ty.innermost()
                    && self.module[id].class == Class::LooseUniform
                    && placed.insert(block)
                {
                    self.module.items.push(Item::Struct(block));
                }
                let comments = definition.and_then(|span| self.unit.macro_comments.get(&span));
                let comments = comments.cloned().unwrap_or_default();
                self.module.add_notes(comments.above);
                self.module.items.push(Item::Var(id));
                self.module.add_notes(comments.trailing);
                if definition.is_some_and(|span| self.macros.commented.contains(&span))
                    && let Some(Item::Note(Note::Comment { text, .. })) = &next
                {
                    self.module.add_notes([Note::trailing(text)]);
                    next = None;
                }
            }
            self.module.items.extend(next);
        }
    }
}
