//! Removes what a rewrite orphaned, and nothing that upstream itself left unused.
//!
//! Resources, uniforms, inputs and outputs always stay: they are the host's view.

use std::iter::once;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Pruned;
use super::rewriter::Rewriter;
use crate::front::{MacroLines, Unit};
use crate::source::{Sources, Span};
use crate::tree::effects::Effects;
use crate::tree::*;

/// How often the printed code reads each variable and calls each function.
#[derive(Default)]
pub(super) struct Uses {
    reads: Vec<i32>,
    calls: Vec<i32>,
}

impl Uses {
    pub fn of(module: &Module) -> Uses {
        let mut uses = Uses {
            reads: vec![0; module.vars.len()],
            calls: vec![0; module.functions.len()],
        };
        for item in &module.items {
            uses.item(module, item, 1);
        }
        module
            .workgroup_size
            .iter()
            .flatten()
            .for_each(|size| uses.expr(size, 1));
        let fields = module
            .structs
            .iter()
            .flat_map(|found| &found.fields)
            .map(|field| &field.ty);
        let results = module.functions.iter().map(|function| &function.result);
        module
            .vars
            .iter()
            .map(|var| &var.ty)
            .chain(fields)
            .chain(results)
            .for_each(|ty| uses.ty(ty, 1));
        uses
    }

    fn ty(&mut self, ty: &Type, change: i32) {
        for id in ty.length_names() {
            self.reads[id.0 as usize] += change;
        }
    }

    fn item(&mut self, module: &Module, item: &Item, change: i32) {
        match *item {
            Item::Var(id) => module[id]
                .init
                .iter()
                .for_each(|init| self.expr(init, change)),
            Item::Function(id) => module[id]
                .body
                .iter()
                .for_each(|stmt| self.stmt(stmt, change)),
            _ => {}
        }
    }

    fn stmt(&mut self, outer: &Stmt, change: i32) {
        each_stmt(std::slice::from_ref(outer), &mut |stmt| {
            stmt.expr()
                .into_iter()
                .for_each(|root| self.expr(root, change));
            stmt.labels().for_each(|label| self.expr(label, change));
            // A variable that only feeds itself is not read.
            if let Some((id, root)) = assigned(stmt) {
                self.reads[id.0 as usize] -= change * super::rewriter::count_uses(root, id) as i32;
            }
        });
    }

    fn expr(&mut self, root: &Expr, change: i32) {
        root.walk(&mut |expr| match expr.op {
            Op::Var(id) => self.reads[id.0 as usize] += change,
            Op::Call(id) => self.calls[id.0 as usize] += change,
            Op::Construct => self.ty(&expr.ty, change),
            _ => {}
        });
    }
}

/// The variable that a statement assigns to, if that is what it is for.
fn assigned(stmt: &Stmt) -> Option<(VarId, &Expr)> {
    match &stmt.kind {
        StmtKind::Expr(root) if matches!(root.op, Op::Assign(_) | Op::Step { .. }) => {
            Some((root.args[0].root()?, root))
        }
        _ => None,
    }
}

struct Pruner<'p> {
    before: &'p Uses,
    now: Uses,
    effects: Effects,
    /// Variables that a statement with other effects assigns to, and which therefore stay.
    pinned: FxHashSet<VarId>,
    dropped: Vec<Span>,
    removed_any: bool,
}

pub(super) fn run(rewriter: &mut Rewriter, before: &Uses) {
    refold_constants(rewriter);
    place_prelude(rewriter);
    let module = &mut *rewriter.module;
    let mut pruner = Pruner {
        before,
        now: Uses::of(module),
        effects: Effects::of(module),
        pinned: FxHashSet::default(),
        dropped: Vec::new(),
        removed_any: true,
    };
    for id in module.function_ids() {
        each_stmt(&module[id].body, &mut |stmt| {
            if let Some((id, root)) = assigned(stmt)
                && !root.args.iter().all(|arg| pruner.is_pure(module, arg))
            {
                pruner.pinned.insert(id);
            }
        });
    }
    // Later code is visited first, so one round frees a whole chain unless it runs through a loop or a global.
    while std::mem::take(&mut pruner.removed_any) {
        module.each_body(|module, _, body| pruner.block(module, body));
        let mut items = std::mem::take(&mut module.items);
        let gone: Vec<bool> = items
            .iter()
            .rev()
            .map(|item| pruner.remove_item(module, item))
            .collect();
        remove(&mut items, gone, true, Item::note);
        module.items = items;
    }
    rewriter.dropped.append(&mut pruner.dropped);
}

impl Pruner<'_> {
    fn is_pure(&self, module: &Module, expr: &Expr) -> bool {
        self.effects.writes(module, expr).is_empty()
    }

    /// Whether the rewrite removed its last read. A prelude's variable counts as read before.
    fn is_orphan(&self, module: &Module, id: VarId) -> bool {
        let index = id.0 as usize;
        matches!(
            module[id].class,
            Class::Local | Class::Constant | Class::Private
        ) && self.now.reads[index] == 0
            && self.before.reads.get(index).is_none_or(|&reads| reads > 0)
            && !self.pinned.contains(&id)
    }

    /// The same for a function's last call.
    fn is_uncalled(&self, module: &Module, id: FunctionId) -> bool {
        let index = id.0 as usize;
        module.entry != Some(id)
            && !module.exports.contains(&id)
            && self.now.calls[index] == 0
            && self.before.calls.get(index).is_none_or(|&calls| calls > 0)
    }

    fn block(&mut self, module: &Module, block: &mut Block) {
        let gone: Vec<bool> = block
            .iter_mut()
            .rev()
            .map(|stmt| self.remove_stmt(module, stmt))
            .collect();
        remove(block, gone, false, Stmt::note);
    }

    fn remove_stmt(&mut self, module: &Module, stmt: &mut Stmt) -> bool {
        let is_empty = |stmt: &Stmt| {
            stmt.blocks()
                .iter()
                .all(|block| block.iter().all(Stmt::is_note))
        };
        let was_empty = is_empty(stmt);
        stmt.blocks_mut()
            .into_iter()
            .rev()
            .for_each(|block| self.block(module, block));
        let orphaned = match &stmt.kind {
            StmtKind::Declare(id, _) => self.is_orphan(module, *id),
            StmtKind::If(..) | StmtKind::Block(_) => !was_empty && is_empty(stmt),
            _ => assigned(stmt).is_some_and(|(id, _)| self.is_orphan(module, id)),
        };
        let effect_free = || {
            assigned(stmt).is_some() || stmt.expr().is_none_or(|root| self.is_pure(module, root))
        };
        let gone = orphaned && effect_free();
        if gone {
            self.now.stmt(stmt, -1);
            self.dropped.extend(extent(std::slice::from_ref(stmt)));
            self.removed_any = true;
        }
        gone
    }

    fn remove_item(&mut self, module: &mut Module, item: &Item) -> bool {
        let span = match *item {
            Item::Var(id) if self.is_orphan(module, id) => match &module[id].init {
                Some(init) if !self.is_pure(module, init) => return false,
                Some(init) => module[id].origin.span.to(init.origin.span),
                None => module[id].origin.span,
            },
            Item::Function(id) if self.is_uncalled(module, id) => {
                let head = module[id].origin.span;
                extent(&module[id].body).map_or(head, |body| head.to(body))
            }
            _ => return false,
        };
        self.now.item(module, item, -1);
        self.dropped.push(span);
        self.removed_any = true;
        forget(module, item);
        true
    }
}

/// Frees a pruned item's name, so that a later rewrite that uses it gets an error.
fn forget(module: &mut Module, item: &Item) {
    let Some(name) = module.name_of(item).cloned() else {
        return;
    };
    let unused = match (module.globals.get_mut(&name), item) {
        (Some(Symbol::Var(named)), Item::Var(id)) => named == id,
        (Some(Symbol::Functions(overloads)), Item::Function(id)) => {
            overloads.retain(|other| other != id);
            overloads.is_empty()
        }
        _ => false,
    };
    if unused {
        module.globals.remove(&name);
    }
}

/// Removes entries with the comments that were theirs alone. `gone` runs from the last entry to the first.
fn remove<T>(
    entries: &mut Vec<T>,
    mut gone: Vec<bool>,
    keep_header: bool,
    note: impl Fn(&T) -> Option<&Note>,
) {
    if !gone.contains(&true) {
        return;
    }
    gone.reverse();
    let note_at = |at: usize| entries.get(at).and_then(&note);
    let is_comment = |at: usize, wanted: bool| matches!(note_at(at), Some(Note::Comment { trailing, .. }) if *trailing == wanted);
    let mut at = 0;
    while at < entries.len() {
        if !gone[at] {
            at += 1;
            continue;
        }
        let (mut start, mut end) = (at, at);
        while end < entries.len() && (gone[end] || is_comment(end, true)) {
            end += 1;
        }
        // A comment above several statements stays while one of them does.
        if end == entries.len() || note_at(end).is_some() {
            while start > 0 && is_comment(start - 1, false) {
                start -= 1;
            }
            if start == 0 && keep_header {
                start = at;
            }
        }
        let blank_above = start == 0 || note_at(start - 1) == Some(&Note::Blank);
        end += usize::from(blank_above && note_at(end) == Some(&Note::Blank));
        gone[start..end].fill(true);
        at = end;
    }
    let mut gone = gone.into_iter();
    entries.retain(|_| gone.next() == Some(false));
}

/// The source text that statements cover, within the file of the first.
pub(super) fn extent(block: &[Stmt]) -> Option<Span> {
    let mut whole: Option<Span> = None;
    each_stmt(block, &mut |stmt| {
        let spans = [stmt.origin.span]
            .into_iter()
            .chain(stmt.expr().map(|expr| expr.origin.span));
        for span in spans.filter(|span| span.start < span.end) {
            whole = Some(whole.map_or(span, |whole| whole.to(span)));
        }
    });
    whole
}

/// Moves the prelude from the end of the module to just after upstream's declarations.
fn place_prelude(rewriter: &mut Rewriter) {
    let heading = Item::Note(rewriter.heading());
    let items = &mut rewriter.module.items;
    let start = items.iter().rposition(|item| *item == heading);
    let Some(start) = start.filter(|_| !rewriter.prelude_items.is_empty()) else {
        return;
    };
    let prelude = items.split_off(start);
    let last = items
        .iter()
        .rposition(|item| matches!(item, Item::Var(_) | Item::Struct(_)));
    let first_function = items
        .iter()
        .position(|item| matches!(item, Item::Function(_)))
        .unwrap_or(items.len());
    let at = last.map_or(first_function, |last| attached_end(items, last));
    let blank = || [Item::Note(Note::Blank)];
    items.splice(at..at, blank().into_iter().chain(prelude).chain(blank()));
}

/// A constant whose initialiser has been rewritten has a new value, or is no constant any more.
fn refold_constants(rewriter: &mut Rewriter) {
    let module = &mut *rewriter.module;
    let mut changed = FxHashSet::default();
    let mut refold = |module: &mut Module, id: VarId, init: &Expr| {
        if module[id].class != Class::Constant || module[id].value.is_none() {
            return;
        }
        let value = fold::value(module, init);
        if value.as_deref() != module[id].value.as_deref() {
            changed.insert(id);
            if value.is_none() {
                module[id].class = if module[id].global {
                    Class::Private
                } else {
                    Class::Local
                };
            }
            module[id].value = value.map(Into::into);
        }
    };
    for id in module.global_ids() {
        if let Some(init) = module[id].init.take() {
            refold(module, id, &init);
            module[id].init = Some(init);
        }
    }
    module.each_body(|module, _, body| {
        each_stmt(body, &mut |stmt| {
            if let StmtKind::Declare(id, Some(init)) = &stmt.kind {
                refold(module, *id, init);
            }
        });
    });
    let built_in = changed
        .into_iter()
        .filter_map(|id| Some((id, *module.built_in_constants.get(&id)?)));
    if let Some((id, place)) = built_in.min() {
        let (span, name) = (module[id].origin.span, module[id].name.clone());
        let message = format!(
            "cannot change `{name}`, which is the size of an array, a `case` or a layout's number"
        );
        rewriter.report::<()>(
            rewriter
                .error(span, message)
                .label(place, "its value is needed here"),
        );
    }
}

/// Turns dropped spans into text for the lock.
pub(super) struct Quoter<'q> {
    unit: &'q Unit,
    macros: Option<MacroLines>,
}

impl<'q> Quoter<'q> {
    pub fn new(unit: &'q Unit) -> Self {
        Self { unit, macros: None }
    }

    /// Each text ends with the macros that it uses, since a change to one of them changes it too.
    pub fn quote(
        &mut self,
        rewrite: &str,
        mut dropped: Vec<Span>,
        sources: &Sources,
    ) -> Vec<Pruned> {
        dropped.retain(|span| span.start < span.end && sources.is_file(span.file));
        dropped.sort_by_key(|span| (span.file, span.start, std::cmp::Reverse(span.end)));
        dropped.dedup_by(|inner, outer| inner.file == outer.file && inner.end <= outer.end);
        let quote = |span: Span| {
            let MacroLines { definitions, uses } =
                self.macros.get_or_insert_with(|| self.unit.macro_lines());
            // A constant macro is known by the name in its definition.
            let span = definitions.get(&span).copied().unwrap_or(span);
            let first =
                uses.partition_point(|(site, _)| (site.file, site.start) < (span.file, span.start));
            let inside = uses[first..]
                .iter()
                .take_while(|(site, _)| site.file == span.file && site.start < span.end);
            let lines = inside.map(|&(_, line)| line).sorted().dedup();
            let mut parts = once(span).chain(lines).map(|span| sources.text(span));
            Pruned {
                rewrite: rewrite.to_owned(),
                location: sources.location(span),
                text: parts.join("\n"),
            }
        };
        dropped.into_iter().map(quote).collect()
    }
}
