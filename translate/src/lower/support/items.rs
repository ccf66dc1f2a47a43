//! Moves and removes top-level items without losing the comments that belong to them.

use crate::tree::*;

/// Removes items. Their comments go with them unless `keep_comments`.
pub fn remove(module: &mut Module, keep_comments: bool, removed: impl Fn(&Module, &Item) -> bool) {
    let mut kept = Vec::with_capacity(module.items.len());
    let mut after_removed = false;
    for mut item in std::mem::take(&mut module.items) {
        let orphaned = after_removed && item.is_trailing();
        after_removed = orphaned || removed(module, &item);
        match &mut item {
            Item::Note(note) if orphaned && keep_comments => *note = note.clone().on_own_line(),
            _ if after_removed && !keep_comments => {
                kept.truncate(attached_start(&kept, kept.len()));
                continue;
            }
            _ if after_removed => continue,
            _ => {}
        }
        kept.push(item);
    }
    module.items = kept;
}

/// Removes globals, and keeps their comments.
pub fn remove_globals(module: &mut Module, removed: impl Fn(VarId) -> bool) {
    remove(module, true, |_, item| item.var().is_some_and(&removed));
}

/// The globals that become fields of a struct.
pub struct Gathered {
    /// Each with the comments above it and those that trail it.
    pub members: Vec<(VarId, Vec<Note>, Vec<Note>)>,
    /// The index in the items where the first one stood.
    pub place: usize,
}

pub fn gather(module: &mut Module, chosen: impl Fn(&Variable) -> bool) -> Gathered {
    let mut gathered = Gathered {
        members: Vec::new(),
        place: usize::MAX,
    };
    let mut kept: Vec<Item> = Vec::with_capacity(module.items.len());
    let mut just_taken = false;
    // Where the items kept since the previous member begin.
    let mut floor = 0;
    for item in std::mem::take(&mut module.items) {
        let trails = just_taken && item.is_trailing();
        just_taken = trails;
        match (item, gathered.members.last_mut()) {
            (Item::Note(note), Some(last)) if trails => last.2.push(note),
            (Item::Var(id), last) if chosen(&module[id]) => {
                let adjacent = last.is_some()
                    && kept[floor..]
                        .iter()
                        .all(|item| matches!(item, Item::Note(_)));
                let start = if adjacent {
                    floor
                } else {
                    attached_start(&kept, kept.len()).max(floor)
                };
                let above = kept.drain(start..).filter_map(|item| item.note().cloned());
                gathered.members.push((id, above.collect(), Vec::new()));
                (floor, just_taken, gathered.place) =
                    (kept.len(), true, gathered.place.min(kept.len()));
            }
            (item, _) => kept.push(item),
        }
    }
    module.items = kept;
    gathered
}

/// Appends a field. The struct's closing notes are always those that trail its last field.
pub fn push_field(target: &mut Struct, mut field: Field, above: Vec<Note>, trailing: Vec<Note>) {
    field.notes = std::mem::replace(&mut target.closing, trailing);
    field.notes.extend(above);
    target.fields.push(field);
}

/// Puts items above the entry point and its comments.
pub fn insert_above_entry(module: &mut Module, items: &[Item]) {
    let entry = (module.entry).and_then(|id| module.place_of(Item::Function(id)));
    let place = attached_start(&module.items, entry.unwrap_or(module.items.len()));
    module.items.splice(place..place, items.iter().cloned());
}

/// Declares a global of ours, under a comment that says what it is for.
pub fn declare_above_entry(module: &mut Module, id: VarId, comment: &str) {
    let [comment, blank] = [Note::comment(comment), Note::Blank].map(Item::Note);
    insert_above_entry(module, &[comment, Item::Var(id), blank]);
}
