//! Settles every name. An author's name changes only when WGSL reserves it or it would hide something in use.

use crate::tree::*;
use crate::wgsl::{identifier_of, type_name};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// Words that the printer puts in types and attributes, and that a top-level name would hide.
const ENUMERANTS: [&str; 11] = [
    "function",
    "private",
    "workgroup",
    "uniform",
    "storage",
    "read",
    "write",
    "read_write",
    "_padding",
    "workgroup_verdict",
    "subgroup_firsts",
];

pub(super) fn is_reserved(name: &str) -> bool {
    let is_shaped = |prefix: &str| {
        name.strip_prefix(prefix).is_some_and(|rest| {
            matches!(
                rest.trim_end_matches(['f', 'h', 'i', 'u']).as_bytes(),
                [b'2'..=b'4'] | [b'2'..=b'4', b'x', b'2'..=b'4']
            )
        })
    };
    let is_texture = [
        "texture_1d",
        "texture_2d",
        "texture_3d",
        "texture_cube",
        "texture_depth_",
        "texture_storage_",
        "texture_multisampled_",
    ]
    .iter()
    .any(|start| name.starts_with(start));
    let is_type = matches!(
        name,
        "f32"
            | "f16"
            | "i32"
            | "u32"
            | "bool"
            | "array"
            | "atomic"
            | "ptr"
            | "sampler"
            | "sampler_comparison"
            | "binding_array"
            | "bitcast"
    );
    is_keyword(name) || is_type || is_texture || is_shaped("vec") || is_shaped("mat")
}

fn is_keyword(name: &str) -> bool {
    name == "_" || name.starts_with("__") || naga::keywords::wgsl::RESERVED_SET.contains(name)
}

/// The names in use in one namespace.
#[derive(Default)]
struct Taken {
    names: FxHashSet<SmolStr>,
    /// The last number tried after each stem.
    counts: FxHashMap<SmolStr, u32>,
}

impl Taken {
    /// Takes the wanted name, or the nearest one that is free and not `barred`.
    fn claim(&mut self, wish: &SmolStr, barred: impl Fn(&str) -> bool) -> SmolStr {
        let mut name = match wish.as_str() {
            "_" => "underscore".into(),
            _ if wish.starts_with("__") || wish.contains('$') => {
                format!("v_{}", identifier_of(wish)).into()
            }
            _ if wish.contains("::") => wish.replace("::", "_").into(),
            _ if barred(wish) && !wish.starts_with("texture_") => format!("{wish}_").into(),
            _ if barred(wish) => format!("the_{wish}").into(),
            _ => wish.clone(),
        };
        let stem = name.clone();
        while barred(&name) || !self.names.insert(name.clone()) {
            let count = self.counts.entry(stem.clone()).or_insert(1);
            *count += 1;
            name = format!("{}_{count}", stem.trim_end_matches('_')).into();
        }
        name
    }
}

pub(super) fn run(module: &mut Module) {
    let globals = name_globals(module);
    for definition in &mut module.structs {
        let mut taken = Taken::default();
        // The fields that can keep their names claim them first.
        let mut fields: Vec<&mut Field> = definition.fields.iter_mut().collect();
        fields.sort_by_key(|field| is_keyword(&field.name));
        for field in fields {
            let name = taken.claim(&field.name, |name| is_keyword(name) || name == "_padding");
            module.renames.extend(rename(&mut field.name, name));
        }
    }
    module.each_body(|module, id, body| LocalNames::name(module, id, body, &globals));
}

fn rename(name: &mut SmolStr, new: SmolStr) -> Option<(SmolStr, SmolStr)> {
    (*name != new).then(|| (std::mem::replace(name, new.clone()), new))
}

/// Gives every top-level name, WGSL's own functions in use among them.
fn name_globals(module: &mut Module) -> FxHashSet<SmolStr> {
    let mut called: FxHashSet<SmolStr> = ENUMERANTS.into_iter().map(SmolStr::from).collect();
    module.each_expr(|_, expr| match (&expr.op, &expr.ty) {
        (Op::Native { name, .. }, _) => drop(called.insert(name.clone())),
        (_, Type::Texture(texture)) => called.extend(texture.storage.format.map(SmolStr::from)),
        _ => {}
    });
    let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
    for helper in &module.helpers {
        for before_parenthesis in helper.text.split('(').dropping_back(1) {
            called.extend(before_parenthesis.rsplit(is_gap).next().map(SmolStr::from));
        }
    }
    let barred = |name: &str| is_reserved(name) || called.contains(name);

    let name_of = |module: &Module, item: &Item| module.name_of(item).cloned().unwrap_or_default();
    let mut items = module.items.clone();
    items.retain(|item| item.note().is_none());
    items.sort_by_key(|item| match *item {
        Item::Function(id) if Some(id) == module.entry => 0,
        _ if barred(&name_of(module, item)) => 2,
        Item::Var(id) if module[id].invented => 3,
        _ => 1,
    });
    // The first declaration of each name is named before any that repeats a name, such as an overload.
    let mut wished = FxHashSet::default();
    let (first, later): (Vec<Item>, Vec<Item>) = items
        .into_iter()
        .partition(|item| wished.insert(name_of(module, item)));
    let mut taken = Taken::default();
    for item in first.into_iter().chain(later) {
        let mut wish = name_of(module, &item);
        if let Item::Function(id) = item
            && Some(id) != module.entry
            && (taken.names.contains(&wish) || called.contains(&wish))
        {
            let params = module[id].params.iter().map(|&param| &module[param]);
            let own = params.filter(|param| param.split_from.is_none());
            let mut types =
                Vec::from_iter(own.map(|own| identifier_of(&type_name(module, &own.ty))));
            if types.iter().all_equal() {
                types.truncate(1);
            }
            wish = [wish.to_string()].into_iter().chain(types).join("_").into();
        }
        let name = taken.claim(&wish, barred);
        let renamed = match item {
            Item::Var(id) => rename(&mut module[id].name, name).filter(|_| !module[id].invented),
            Item::Struct(id) => rename(&mut module[id].name, name),
            Item::Function(id) => rename(&mut module[id].name, name),
            Item::Note(_) => None,
        };
        module.renames.extend(renamed);
    }
    taken.names.extend(called);
    taken.names
}

/// The scopes of one function, walked as WGSL will resolve them.
struct LocalNames<'a> {
    module: &'a mut Module,
    globals: &'a FxHashSet<SmolStr>,
    taken: Taken,
    /// The locals that each name means, with their depths, innermost last.
    visible: FxHashMap<SmolStr, Vec<(usize, VarId)>>,
    scopes: Vec<Vec<VarId>>,
}

impl LocalNames<'_> {
    fn name(module: &mut Module, function: FunctionId, body: &Block, globals: &FxHashSet<SmolStr>) {
        let params = module[function].params.clone();
        let (fresh, kept): (Vec<VarId>, Vec<VarId>) =
            (params.iter().copied().chain(locals_of(body)))
                .partition(|&id| module[id].invented || is_reserved(&module[id].name));
        let taken = Taken {
            names: kept.iter().map(|&id| module[id].name.clone()).collect(),
            ..Taken::default()
        };
        let mut locals = LocalNames {
            module,
            globals,
            taken,
            visible: Default::default(),
            scopes: vec![Vec::new()],
        };
        for id in fresh.into_iter().unique() {
            // A split sampler may hide a global, as its texture's name may.
            let may_hide = locals.module[id].split_from.is_some();
            let name = locals.taken.claim(&locals.module[id].name, |name| {
                is_reserved(name) || (!may_hide && globals.contains(name))
            });
            locals.set(id, name);
        }
        params.into_iter().for_each(|param| locals.declare(param));
        body.iter().for_each(|stmt| locals.statement(stmt));
    }

    fn set(&mut self, id: VarId, name: SmolStr) {
        let renamed = rename(&mut self.module[id].name, name).filter(|_| !self.module[id].invented);
        self.module.renames.extend(renamed);
    }

    fn move_aside(&mut self, id: VarId) {
        let old = self.module[id].name.clone();
        let name = self.taken.claim(&old, |name| {
            name == old || is_reserved(name) || self.globals.contains(name)
        });
        self.set(id, name);
    }

    fn declare(&mut self, id: VarId) {
        let depth = self.scopes.len();
        let meanings = self.visible.get(&self.module[id].name);
        if meanings.and_then(|all| all.last()).map(|last| last.0) == Some(depth) {
            self.move_aside(id);
        }
        self.meanings(id).push((depth, id));
        self.scopes[depth - 1].push(id);
    }

    /// The locals that have the name of this one.
    fn meanings(&mut self, id: VarId) -> &mut Vec<(usize, VarId)> {
        let name = self.module[id].name.clone();
        self.visible.entry(name).or_default()
    }

    /// Renames every local that hides what `name` should mean here: the local `meant`, or something global.
    fn refer(&mut self, name: &SmolStr, meant: Option<VarId>) {
        while let Some(hiding) = self
            .visible
            .get_mut(name)
            .and_then(|meanings| meanings.pop_if(|last| Some(last.1) != meant))
        {
            self.move_aside(hiding.1);
            self.meanings(hiding.1).push(hiding);
        }
    }

    fn refer_to_type(&mut self, ty: &Type) {
        ty.length_names()
            .into_iter()
            .for_each(|id| self.refer(&self.module[id].name.clone(), None));
        if let Type::Struct(id) = *ty.innermost() {
            self.refer(&self.module[id].name.clone(), None);
        }
    }

    fn expr(&mut self, expr: &Expr) {
        expr.walk(&mut |node| match &node.op {
            Op::Var(id) => self.refer(&self.module[*id].name.clone(), Some(*id)),
            Op::Call(id) => self.refer(&self.module[*id].name.clone(), None),
            Op::Native { name, .. } => self.refer(name, None),
            Op::Construct => self.refer_to_type(&node.ty),
            _ => {}
        });
    }

    fn scoped(&mut self, inside: impl FnOnce(&mut Self)) {
        self.scopes.push(Vec::new());
        inside(self);
        for id in self.scopes.pop().unwrap_or_default() {
            self.meanings(id).pop();
        }
    }

    fn block(&mut self, block: &Block) {
        self.scoped(|locals| block.iter().for_each(|stmt| locals.statement(stmt)));
    }

    fn statement(&mut self, stmt: &Stmt) {
        if let StmtKind::Loop(repeat) = &stmt.kind {
            return self.scoped(|locals| locals.repeat(repeat));
        }
        stmt.expr()
            .into_iter()
            .chain(stmt.labels())
            .for_each(|expr| self.expr(expr));
        if let StmtKind::Declare(id, init) = &stmt.kind {
            if init.is_none() || self.module[*id].class == Class::Constant {
                self.refer_to_type(&self.module[*id].ty.clone());
            }
            self.declare(*id);
        }
        stmt.blocks()
            .into_iter()
            .for_each(|inner| self.block(inner));
    }

    fn repeat(&mut self, repeat: &Loop) {
        repeat.init.iter().for_each(|stmt| self.statement(stmt));
        let tail = |locals: &mut Self| {
            locals.scoped(|locals| {
                repeat.step.iter().for_each(|stmt| locals.statement(stmt));
                repeat
                    .condition
                    .iter()
                    .for_each(|condition| locals.expr(condition));
            });
        };
        // A `continuing` block is inside the scope of the body.
        let is_continuing = repeat.kind == LoopKind::DoWhile || !repeat.step_fits_header();
        self.scoped(|locals| {
            repeat.body.iter().for_each(|stmt| locals.statement(stmt));
            if is_continuing {
                tail(locals);
            }
        });
        if !is_continuing {
            tail(self);
        }
    }
}
