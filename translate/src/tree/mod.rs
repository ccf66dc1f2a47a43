//! The typed tree, from a checked shader to printable WGSL.
//!
//! The contract that every pass keeps, and that [`validate`] checks in tests:
//! - It is the same for every source language. Built-ins are [`Builtin`], [`TextureCall`], [`BuiltinValue`] and
//!   [`Predeclared`], never names, and what a message or a rewrite needs to spell comes from [`Dialect`].
//! - Symbols are ids. `lower::names` makes their names unique at the end, so no pass can capture one.
//! - Every expression has its type, and every implicit conversion is an [`Op::Convert`] node.
//! - Operands are evaluated left to right, once. `&&`, `||` and `?:` skip the side that is not taken.
//! - Every node has an [`Origin`]: upstream text, a rewrite or a lowering.
//! - Comments and blank lines are [`Note`]s that stand between statements, fields and items.
//! - An expression is constant when [`fold::value`] gives it a value.

mod build;
mod builtin;
mod declarations;
mod dialect;
pub(crate) mod effects;
mod expr;
pub(crate) mod fold;
mod query;
pub(crate) mod range;
pub(crate) mod share;
mod stmt;
mod texture;
mod types;
pub(crate) mod validate;
mod wiring;

pub(crate) use builtin::*;
pub(crate) use declarations::*;
pub(crate) use dialect::Dialect;
pub(crate) use expr::*;
pub(crate) use query::*;
pub(crate) use stmt::*;
pub(crate) use texture::*;
pub(crate) use types::*;
pub(crate) use wiring::*;

use crate::diagnostic::Problem;
use crate::source::Span;
use crate::{Stage, limits};
pub(crate) use lang_util::SmolStr;
use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

macro_rules! ids {
    ($($id:ident => $table:ident: $item:ty),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $id(pub u32);

        impl Index<$id> for Module {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$table[id.0 as usize]
            }
        }

        impl IndexMut<$id> for Module {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id.0 as usize]
            }
        }
    )*};
}
ids!(VarId => vars: Variable, StructId => structs: Struct, FunctionId => functions: Function);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Cause {
    Upstream,
    /// An index into [`Module::rewrite_names`]. The printer marks the line with that name.
    Rewrite(u32),
    #[default]
    Lowering,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin {
    /// The source text that the node stands for; empty when there is none.
    pub span: Span,
    pub cause: Cause,
}

impl Origin {
    pub fn upstream(span: Span) -> Origin {
        let cause = Cause::Upstream;
        Origin { span, cause }
    }
}

/// What the author put between the code.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Note {
    /// With its delimiters. A trailing comment ends the line before it.
    Comment {
        text: String,
        trailing: bool,
    },
    Blank,
}

impl Note {
    /// A comment of ours, on a line of its own.
    pub fn comment(text: impl Into<String>) -> Note {
        Note::Comment {
            text: text.into(),
            trailing: false,
        }
    }

    pub fn trailing(text: impl Into<String>) -> Note {
        Note::Comment {
            text: text.into(),
            trailing: true,
        }
    }

    /// A comment's.
    pub fn text(&self) -> Option<&str> {
        match self {
            Note::Comment { text, .. } => Some(text),
            Note::Blank => None,
        }
    }

    pub fn is_trailing(&self) -> bool {
        matches!(self, Note::Comment { trailing: true, .. })
    }

    pub fn on_own_line(self) -> Note {
        self.text().map_or(Note::Blank, Note::comment)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Item {
    Note(Note),
    Var(VarId),
    Struct(StructId),
    Function(FunctionId),
}

impl Item {
    pub fn note(&self) -> Option<&Note> {
        match self {
            Item::Note(note) => Some(note),
            _ => None,
        }
    }

    pub fn var(&self) -> Option<VarId> {
        match self {
            Item::Var(id) => Some(*id),
            _ => None,
        }
    }

    pub fn is_trailing(&self) -> bool {
        self.note().is_some_and(Note::is_trailing)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Symbol {
    Var(VarId),
    /// A member of an anonymous block.
    Member(VarId, u32),
    Struct(StructId),
    Functions(Vec<FunctionId>),
    /// Another name for a type.
    Alias(Declared),
}

/// A WGSL function that a lowering needs.
#[derive(Clone, Debug)]
pub(crate) struct Helper {
    pub name: SmolStr,
    pub text: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Module {
    pub language: &'static dyn Dialect,
    pub stage: Stage,
    pub features: Vec<crate::Feature>,
    pub vars: Vec<Variable>,
    pub structs: Vec<Struct>,
    pub functions: Vec<Function>,
    /// What is printed, in order. Anything not listed here is gone.
    pub items: Vec<Item>,
    /// The global scope, by the author's names.
    pub globals: FxHashMap<SmolStr, Symbol>,
    pub entry: Option<FunctionId>,
    /// The author's names for the struct of the inputs and for its variable, and likewise for the outputs.
    pub interface_names: [(Option<SmolStr>, Option<SmolStr>); 2],
    pub is_library: bool,
    /// Its loads and stores get the guards that its language asks for.
    pub is_guarded: bool,
    /// What `main` does not reach is left out of the main file, as it is of included files: it is long, or has other entry points.
    pub is_trimmed: bool,
    /// The functions that a library offers. They run as the entry point does.
    pub exports: Vec<FunctionId>,
    /// In a library, the function that sets the globals whose initialisers are no constants.
    pub library_setup: Option<FunctionId>,
    /// The function that the caller picks as the entry point, where a file may hold several.
    pub wanted_entry: Option<SmolStr>,
    /// The functions that could be entry points, in a language where that is not just `main`.
    pub entry_points: Vec<(SmolStr, Stage)>,
    /// The name that the host wants for the entry point.
    pub entry_name: Option<SmolStr>,
    /// The constants whose values the checker has built into sizes, labels and layouts, with one such place each.
    pub built_in_constants: FxHashMap<VarId, Span>,
    /// What the preludes of rewrites have declared.
    pub prelude_names: Vec<SmolStr>,
    /// The varyings whose locations are ours, and that no other stage has agreed to.
    pub guessed_locations: Vec<(String, Span)>,
    /// The GLSL names of the inputs that a library's user must set.
    pub library_inputs: Vec<String>,
    pub workgroup_size: [Option<Expr>; 3],
    pub invariant_position: bool,
    /// Where a fragment shader asks for the depth and stencil tests to run before it.
    pub early_fragment_tests: Option<Span>,
    /// Where a fragment shader asks for its position to count from the upper left.
    pub upper_left_origin: Option<Span>,
    /// The values that the host gives specialization constants, by name.
    pub given_constants: Vec<(String, f64)>,
    /// The loose uniforms that the host is known to set.
    pub given_uniforms: Vec<String>,
    /// The specialization constants that are fixed at their defaults, each with the place that needs a constant.
    pub fixed_constants: Vec<(VarId, Span)>,
    pub rewrite_names: Vec<String>,
    pub helpers: Vec<Helper>,
    /// The function made for each place that `atomicCompSwap` changes.
    pub swaps: Vec<(Expr, FunctionId)>,
    /// The operands that lowerings have added by repeating code.
    pub repeated: usize,
    /// Each name that had to change, before and after.
    pub renames: Vec<(SmolStr, SmolStr)>,
    /// `enable` and `diagnostic` lines.
    pub directives: Vec<&'static str>,
    /// The optional features that the shader needs.
    pub features_used: Vec<crate::Feature>,
}

impl Module {
    pub fn new(language: &'static dyn Dialect, stage: Stage, features: &[crate::Feature]) -> Self {
        Module {
            language,
            stage,
            features: crate::Feature::with_implied(features),
            vars: Vec::new(),
            structs: Vec::new(),
            functions: Vec::new(),
            items: Vec::new(),
            globals: FxHashMap::default(),
            entry: None,
            interface_names: Default::default(),
            is_library: false,
            is_guarded: false,
            is_trimmed: false,
            exports: Vec::new(),
            library_setup: None,
            wanted_entry: None,
            entry_points: Vec::new(),
            entry_name: None,
            built_in_constants: FxHashMap::default(),
            prelude_names: Vec::new(),
            guessed_locations: Vec::new(),
            library_inputs: Vec::new(),
            workgroup_size: [None, None, None],
            invariant_position: false,
            early_fragment_tests: None,
            upper_left_origin: None,
            given_constants: Vec::new(),
            given_uniforms: Vec::new(),
            fixed_constants: Vec::new(),
            rewrite_names: Vec::new(),
            helpers: Vec::new(),
            swaps: Vec::new(),
            repeated: 0,
            renames: Vec::new(),
            directives: Vec::new(),
            features_used: Vec::new(),
        }
    }

    pub fn add_var(&mut self, variable: Variable) -> VarId {
        self.vars.push(variable);
        VarId(self.vars.len() as u32 - 1)
    }

    pub fn add_struct(&mut self, definition: Struct) -> StructId {
        self.structs.push(definition);
        StructId(self.structs.len() as u32 - 1)
    }

    pub fn add_function(&mut self, function: Function) -> FunctionId {
        self.functions.push(function);
        FunctionId(self.functions.len() as u32 - 1)
    }

    /// A variable for a built-in input or output that the author did not name.
    pub fn add_builtin(&mut self, side: Side, builtin: BuiltinValue, ty: Type) -> VarId {
        let name = self.language.variable_name(self, builtin);
        self.add_var(Variable {
            predeclared: Some(Predeclared::Plain),
            ..Variable::new(name, ty, side.class_of(builtin))
        })
    }

    pub fn temporary(&mut self, name: &str, ty: Type) -> VarId {
        self.add_var(Variable::invented(name, ty, Class::Local))
    }

    /// An expression that names the variable.
    pub fn var(&self, id: VarId) -> Expr {
        Expr::new(Op::Var(id), Vec::new(), self[id].ty.clone())
    }

    pub fn member(&self, base: Expr, field: u32) -> Expr {
        let ty = match base.ty {
            Type::Struct(id) => self[id].fields[field as usize].ty.clone(),
            _ => Type::Error,
        };
        Expr::new(Op::Member(field), vec![base], ty)
    }

    /// A field of a struct, or an element of anything else.
    pub fn part(&self, whole: Expr, index: u32) -> Expr {
        if let Type::Struct(_) = whole.ty {
            self.member(whole, index)
        } else {
            whole.index(Expr::int(index as i32))
        }
    }

    pub fn add_notes(&mut self, notes: impl IntoIterator<Item = Note>) {
        self.items.extend(notes.into_iter().map(Item::Note));
    }

    /// The last variable or field that a place names.
    pub fn name_of_place(&self, place: &Expr) -> SmolStr {
        match (place.as_var(), place.as_field()) {
            (Some(id), _) => self[id].name.clone(),
            (_, Some((id, field))) => self[id].fields[field].name.clone(),
            _ => (place.args.first()).map_or("value".into(), |base| self.name_of_place(base)),
        }
    }

    /// With overrides at their defaults.
    pub fn default_workgroup_size(&self) -> [u32; 3] {
        let side = |size: &Expr| fold::default_value(self, size);
        (self.workgroup_size.each_ref())
            .map(|size| (size.as_ref().and_then(side)).map_or(1, |value| value[0].as_f64() as u32))
    }

    pub fn place_of(&self, item: Item) -> Option<usize> {
        self.items.iter().position(|other| *other == item)
    }

    /// The functions that are printed, in order.
    pub fn function_ids(&self) -> Vec<FunctionId> {
        let function = |item: &Item| match item {
            Item::Function(id) => Some(*id),
            _ => None,
        };
        self.items.iter().filter_map(function).collect()
    }

    /// The globals that are printed, in order.
    pub fn global_ids(&self) -> Vec<VarId> {
        self.items.iter().filter_map(Item::var).collect()
    }

    /// Takes each function's body out for the visit, so that the module can change meanwhile.
    pub fn each_body(&mut self, mut visit: impl FnMut(&mut Module, FunctionId, &mut Block)) {
        for id in self.function_ids() {
            let mut body = std::mem::take(&mut self[id].body);
            visit(self, id, &mut body);
            self[id].body = body;
        }
    }

    /// Visits every outermost expression: global initialisers, then function bodies.
    pub fn each_root_mut(&mut self, mut visit: impl FnMut(&mut Module, &mut Expr)) {
        for id in self.global_ids() {
            if let Some(mut init) = self[id].init.take() {
                visit(self, &mut init);
                self[id].init = Some(init);
            }
        }
        self.each_body(|module, _, body| each_root_mut(body, &mut |root| visit(module, root)));
    }

    /// Visits every expression node, operands first.
    pub fn each_expr_mut(&mut self, mut visit: impl FnMut(&mut Module, &mut Expr)) {
        self.each_root_mut(|module, root| root.walk_mut(&mut |expr| visit(module, expr)));
    }

    /// Visits every expression node, operands last, with the function that holds it.
    pub fn each_expr<'a>(&'a self, mut visit: impl FnMut(Option<FunctionId>, &'a Expr)) {
        for item in &self.items {
            match *item {
                Item::Var(id) => self[id]
                    .init
                    .iter()
                    .for_each(|init| init.walk(&mut |expr| visit(None, expr))),
                Item::Function(id) => each_expr(&self[id].body, &mut |expr| visit(Some(id), expr)),
                _ => {}
            }
        }
    }

    pub fn any_expr(&self, test: impl Fn(&Expr) -> bool) -> bool {
        self.find_expr(test).is_some()
    }

    /// Counts operands that a lowering is about to add, and refuses too many.
    pub fn repeat(&mut self, operands: usize, span: Span) -> Result<(), Problem> {
        self.repeated = self.repeated.saturating_add(operands);
        let what = "the code that WGSL needs repeated, in operands,";
        limits::check(span, what, self.repeated, limits::REPEATED_OPERANDS)
    }

    /// Notes that the shader needs `feature`, and refuses `what` when it is off.
    pub fn require(&mut self, feature: crate::Feature, span: Span, what: &str) -> Option<Problem> {
        if !self.features.contains(&feature) {
            let problem = Problem::error(span, format!("core WebGPU has no {what}"));
            return Some(problem.help(format!("`--feature {feature}` allows it")));
        }
        if !self.features_used.contains(&feature) {
            self.features_used.push(feature);
        }
        None
    }
}

/// Where the comments that stand directly above the item at `index` begin. The file's header belongs to no item.
pub(crate) fn attached_start(items: &[Item], index: usize) -> usize {
    let attached = |item: &Item| item.note().and_then(Note::text).is_some() && !item.is_trailing();
    items[..index]
        .iter()
        .rposition(|item| !attached(item))
        .map_or(index, |before| before + 1)
}

/// The index after the item at `index` and the comments that trail it.
pub(crate) fn attached_end(items: &[Item], index: usize) -> usize {
    let trailing = items[index + 1..]
        .iter()
        .take_while(|item| item.is_trailing());
    index + 1 + trailing.count()
}
