//! What many passes ask of a tree, and their walks over all of its functions.

use super::*;
use itertools::Itertools;
use rustc_hash::FxHashSet;

impl Type {
    /// Whether it is a scalar or a vector of integers.
    pub fn is_integer(&self) -> bool {
        self.scalar().is_some_and(Scalar::is_integer)
    }

    /// Whether it is a scalar, a vector or a matrix of floats.
    pub fn is_float(&self) -> bool {
        self.scalar().is_some_and(Scalar::is_float)
    }

    /// Whether it is a scalar, a vector or a matrix of anything but booleans.
    pub fn is_numeric(&self) -> bool {
        self.is_integer() || self.is_float()
    }

    /// Whether it is an array with no declared size.
    pub fn is_unsized(&self) -> bool {
        matches!(self, Type::Array(_, length) if length.count == 0)
    }

    /// Its components, columns or elements.
    pub fn count(&self) -> u32 {
        self.element().map_or(0, |(_, count)| count)
    }
}

impl Expr {
    pub fn as_var(&self) -> Option<VarId> {
        match self.op {
            Op::Var(id) => Some(id),
            _ => None,
        }
    }

    pub fn as_call(&self) -> Option<FunctionId> {
        match self.op {
            Op::Call(id) => Some(id),
            _ => None,
        }
    }

    /// The struct and the field that a member picks.
    pub fn as_field(&self) -> Option<(StructId, usize)> {
        match (&self.op, &self.args.first()?.ty) {
            (Op::Member(field), Type::Struct(id)) => Some((*id, *field as usize)),
            _ => None,
        }
    }

    /// The variable that it assigns to or takes the address of, once assignments are lowered.
    pub fn stored_to(&self) -> Option<VarId> {
        matches!(self.op, Op::Assign(_) | Op::AddressOf).then(|| self.args[0].root())?
    }

    /// Whether it names a variable that passes `test`.
    pub fn names(&self, test: impl Fn(VarId) -> bool) -> bool {
        self.any(&|node| node.as_var().is_some_and(&test))
    }

    /// Whether WGSL refuses some constants as its second operand: an index, a shift's count or an integer divisor.
    pub fn checks_right_operand(&self) -> bool {
        match self.op {
            Op::Binary(op) | Op::Assign(Some(op)) => {
                (op.is_shift() || matches!(op, Binary::Divide | Binary::Remainder))
                    && self.args[1].ty.is_integer()
            }
            _ => self.op == Op::Index,
        }
    }

    /// Whether it cuts a read of a texture down to the channels that its element declares.
    pub fn is_texel(&self) -> bool {
        let (Op::Swizzle(swizzle), [read]) = (&self.op, &self.args[..]) else {
            return false;
        };
        let channels = match (&read.op, read.args.first().map(|handle| &handle.ty)) {
            (Op::Texture(call), Some(Type::Texture(texture)))
                if call.action != TextureAction::Gather =>
            {
                texture.element
            }
            _ => None,
        };
        channels.is_some_and(|element| swizzle.components().iter().copied().eq(0..element.channels))
    }

    /// Whether it joins a separate texture and sampler to compare depths.
    pub fn makes_shadow_sampler(&self) -> bool {
        self.op == Op::Construct && matches!(self.ty, Type::Texture(texture) if texture.shadow)
    }
}

impl Stmt {
    pub fn labels_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let cases = match &mut self.kind {
            StmtKind::Switch(_, cases) => &mut cases[..],
            _ => &mut [],
        };
        cases.iter_mut().flat_map(|case| &mut case.labels).flatten()
    }
}

pub(crate) fn types_of(exprs: &[Expr]) -> Vec<Type> {
    exprs.iter().map(|expr| expr.ty.clone()).collect()
}

/// Whether an `else` holds nothing but another `if`.
pub(crate) fn is_else_if(otherwise: &[Stmt]) -> bool {
    matches!(otherwise, [only] if matches!(only.kind, StmtKind::If(..)))
}

/// The locals that it declares, at any depth.
pub(crate) fn locals_of(block: &[Stmt]) -> Vec<VarId> {
    let mut locals = Vec::new();
    each_stmt(block, &mut |stmt| {
        if let StmtKind::Declare(id, _) = stmt.kind {
            locals.push(id);
        }
    });
    locals
}

impl Variable {
    /// How a call passes it, if it is a parameter.
    pub fn direction(&self) -> Direction {
        match self.class {
            Class::Parameter(direction) => direction,
            _ => Direction::In,
        }
    }
}

impl Module {
    /// Lists the types as the source language spells them, for messages.
    pub fn spellings<'t>(&self, types: impl IntoIterator<Item = &'t Type>) -> String {
        types.into_iter().map(|ty| ty.spelling(self)).join(", ")
    }

    /// The globals that are printed and pass `test`, in order.
    pub fn globals_where(&self, test: impl Fn(&Variable) -> bool) -> Vec<VarId> {
        let all = self.items.iter().filter_map(Item::var);
        all.filter(|&id| test(&self[id])).collect()
    }

    /// A note has none.
    pub fn name_of(&self, item: &Item) -> Option<&SmolStr> {
        match *item {
            Item::Var(id) => Some(&self[id].name),
            Item::Struct(id) => Some(&self[id].name),
            Item::Function(id) => Some(&self[id].name),
            Item::Note(_) => None,
        }
    }

    /// Whether other invocations see the place.
    pub fn is_in_memory(&self, place: &Expr) -> bool {
        let class = place.root().map(|id| self[id].class);
        matches!(class, Some(Class::Shared | Class::Block(..)))
    }

    /// Whether it is a struct with no field left.
    pub fn is_emptied(&self, ty: &Type) -> bool {
        matches!(ty, Type::Struct(id) if self[*id].fields.iter().all(|field| field.removed))
    }

    /// Each local that is declared with a value, and that value.
    pub fn initialised_locals(&self) -> Vec<(VarId, &Expr)> {
        let mut found = Vec::new();
        for function in self.function_ids() {
            each_stmt(&self[function].body, &mut |stmt| {
                if let StmtKind::Declare(id, Some(init)) = &stmt.kind {
                    found.push((*id, init));
                }
            });
        }
        found
    }

    /// The functions whose body passes `test`, and those that call one of them.
    pub fn functions_reaching(&self, test: impl Fn(&Block) -> bool) -> FxHashSet<FunctionId> {
        let mut found = FxHashSet::default();
        for id in effects::callees_first(self) {
            let is_call = |expr: &Expr| matches!(expr.op, Op::Call(own) if found.contains(&own));
            if test(&self[id].body) || (!found.is_empty() && any_expr(&self[id].body, is_call)) {
                found.insert(id);
            }
        }
        found
    }

    /// Where the first node that passes `test` came from.
    pub fn find_expr(&self, test: impl Fn(&Expr) -> bool) -> Option<Origin> {
        let mut found = None;
        self.each_expr(|_, expr| found = found.or_else(|| test(expr).then_some(expr.origin)));
        found
    }

    /// Visits every statement of every function, outer ones first.
    pub fn each_stmt_mut(&mut self, mut visit: impl FnMut(&mut Module, &mut Stmt)) {
        self.each_body(|module, _, body| each_stmt_mut(body, &mut |stmt| visit(module, stmt)));
    }

    /// Visits every block of every function, inner ones first.
    pub fn each_block_mut(&mut self, mut visit: impl FnMut(&mut Module, &mut Block)) {
        self.each_body(|module, _, body| each_block_mut(body, &mut |block| visit(module, block)));
    }
}
