//! Makes the code that lowerings and rewrites add.

use super::*;
use std::ops::{Add, Div, Mul, Sub};

impl Expr {
    pub fn boolean(value: bool) -> Expr {
        Expr::number(Number::Bool(value), Scalar::Bool)
    }

    pub fn zero(ty: Type) -> Expr {
        Expr::construct(ty, Vec::new())
    }

    /// The first `width` components.
    pub fn leading(self, width: u8) -> Expr {
        self.swizzle(&[0, 1, 2, 3][..width.into()])
    }

    /// Makes it name `new` wherever it names `old`.
    pub fn rename(&mut self, old: VarId, new: VarId) {
        if self.op == Op::Var(old) {
            self.op = Op::Var(new);
        }
        self.args.iter_mut().for_each(|arg| arg.rename(old, new));
    }

    /// Replaces each outermost node for which `new` gives another.
    pub fn substitute(&mut self, new: &impl Fn(&Expr) -> Option<Expr>) {
        match new(self) {
            Some(found) => self.replace(found),
            None => self.args.iter_mut().for_each(|arg| arg.substitute(new)),
        }
    }

    /// A column, an element or a component.
    pub fn nth(self, index: u8) -> Expr {
        self.index(Expr::int(index.into()))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl $trait for Expr {
            type Output = Expr;
            fn $method(self, right: Expr) -> Expr {
                Expr::binary(Binary::$op, self, right)
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);

impl StmtKind {
    /// An `if` with no `else`.
    pub fn when(condition: Expr, then: Block) -> StmtKind {
        StmtKind::If(condition, then, Block::new())
    }

    pub fn assign(target: Expr, value: Expr) -> StmtKind {
        StmtKind::Expr(Expr::assign(target, value))
    }

    pub fn at(self, origin: Origin) -> Stmt {
        Stmt { kind: self, origin }
    }
}

impl Field {
    pub fn new(name: impl Into<SmolStr>, ty: Type, origin: Origin) -> Field {
        Field {
            name: name.into(),
            ty,
            origin,
            ..Field::default()
        }
    }
}

impl Function {
    pub fn new(
        name: impl Into<SmolStr>,
        params: Vec<VarId>,
        result: Type,
        body: Block,
    ) -> Function {
        Function {
            name: name.into(),
            params,
            result,
            body,
            defined: true,
            ..Function::default()
        }
    }
}

impl Module {
    pub fn parameter(&mut self, name: &str, ty: &Type) -> VarId {
        let class = Class::Parameter(Direction::In);
        self.add_var(Variable::invented(name, ty.clone(), class))
    }

    /// Passes the value of `expr` through a new local, which later code of the statement can name too.
    pub fn name_value(&mut self, name: &str, expr: &mut Expr) {
        let local = self.temporary(name, expr.ty.clone());
        let named = Expr::bind(local, expr.take(), self.var(local));
        expr.replace(named);
    }

    /// Adds a function that is printed after all others.
    pub fn append_function(&mut self, function: Function) -> FunctionId {
        let id = self.add_function(function);
        (self.items).extend([Item::Note(Note::Blank), Item::Function(id)]);
        id
    }

    /// A copy with locals of its own. It is not printed yet.
    pub fn copy_function(&mut self, mut function: Function) -> FunctionId {
        let mut fresh = FxHashMap::default();
        let mut renew = |id: &mut VarId| {
            if !self[*id].global {
                let copy = || self.add_var(self[*id].clone());
                *id = *fresh.entry(*id).or_insert_with(copy);
            }
        };
        function.params.iter_mut().for_each(&mut renew);
        each_stmt_mut(&mut function.body, &mut |stmt| {
            let mut in_node = |node: &mut Expr| {
                if let Op::Var(id) | Op::Bind(id) = &mut node.op {
                    renew(id);
                }
            };
            (stmt.expr_mut().into_iter()).for_each(|root| root.walk_mut(&mut in_node));
            (stmt.labels_mut()).for_each(|label| label.walk_mut(&mut in_node));
            if let StmtKind::Declare(id, _) = &mut stmt.kind {
                renew(id);
            }
        });
        self.add_function(function)
    }
}
