//! Makes a function of a function-like macro that is used many times, where a call means the same as the expansion.
//!
//! It works on what the uses expanded to, after the rewrites, which count their sites there. The macro only suggests where
//! to cut: uses share a function if they are equal but for their arguments.

use crate::source::Span;
use crate::tree::effects::Effects;
use crate::tree::*;
use rustc_hash::FxHashMap;

/// With fewer uses or fewer nodes, the expansions read as well as calls would.
const LEAST_USES: usize = 4;
const LEAST_NODES: usize = 6;
/// A macro whose uses differ in more ways is a template of code, and no function.
const MOST_FORMS: usize = 16;

/// What some uses of a macro have in common.
struct Form {
    /// Each parameter is a [`placeholder`] in it.
    body: Expr,
    /// The parameters' names, in the order of the first use. Another use may not know their positions, as in
    /// the body of a function that was made of an outer macro.
    parameters: Vec<SmolStr>,
    uses: usize,
    function: Option<FunctionId>,
}

/// An operand that a call would pass.
struct Argument {
    name: SmolStr,
    /// Its place among the macro's parameters. A local variable that the macro names has none, and comes last.
    position: Option<usize>,
    value: Expr,
}

struct Outliner {
    effects: Effects,
    /// By the macro's definition.
    forms: FxHashMap<Span, Vec<Form>>,
    /// The functions made in this round, each with the one that it is to stand before.
    made: Vec<(FunctionId, FunctionId)>,
}

pub(super) fn run(module: &mut Module) {
    // `precise` does not reach into a call, and a library offers only the author's functions.
    let is_precise =
        module.vars.iter().any(|own| own.precise) || module.functions.iter().any(|own| own.precise);
    if is_precise || module.is_library {
        return;
    }
    let mut forms = FxHashMap::default();
    // Each round settles the outermost uses, and so uncovers those inside them.
    while module
        .function_ids()
        .iter()
        .any(|&id| any_expr(&module[id].body, |expr| macro_of(expr).is_some()))
    {
        let mut outliner = Outliner {
            effects: Effects::of(module),
            forms,
            made: Vec::new(),
        };
        each_outermost_use(module, |module, holder, expr| {
            outliner.count(module, holder, expr)
        });
        each_outermost_use(module, |module, holder, expr| {
            outliner.settle(module, holder, expr)
        });
        for (function, user) in outliner.made {
            let place = module
                .place_of(Item::Function(user))
                .expect("it is printed");
            let place = attached_start(&module.items, place);
            (module.items).splice(
                place..place,
                [Item::Function(function), Item::Note(Note::Blank)],
            );
        }
        forms = outliner.forms;
    }
}

/// The outermost macro that is not settled yet, of those that `expr` is a whole use of.
fn macro_of(expr: &Expr) -> Option<&MacroPart> {
    expr.macros
        .as_ref()?
        .iter()
        .find(|part| part.position.is_none())
}

fn each_outermost_use(
    module: &mut Module,
    mut visit: impl FnMut(&mut Module, FunctionId, &mut Expr),
) {
    fn descend(expr: &mut Expr, visit: &mut impl FnMut(&mut Expr)) {
        match macro_of(expr) {
            Some(_) => visit(expr),
            None => expr.args.iter_mut().for_each(|arg| descend(arg, visit)),
        }
    }
    module.each_body(|module, holder, body| {
        each_root_mut(body, &mut |root| {
            descend(root, &mut |expr| visit(module, holder, expr))
        })
    });
}

impl Outliner {
    /// The form of a use, which is added if it is new, and the arguments of the call. `None` if a call may mean something else.
    fn form_of(
        &mut self,
        module: &Module,
        holder: FunctionId,
        expr: &Expr,
    ) -> Option<(&mut Form, Vec<Argument>)> {
        let definition = macro_of(expr)?.definition;
        // A place may be written to, and a constant may be needed as one.
        let is_value =
            expr.ty.scalar().is_some() && expr.root().is_none() && !is_constant(module, expr);
        let synchronises =
            expr.any(&|node| matches!(node.op, Op::Builtin(own) if own.synchronises()));
        if !is_value || synchronises || !self.effects.writes(module, expr).is_empty() {
            return None;
        }
        let mut cut = Cut {
            module,
            definition,
            is_in_entry: module.entry == Some(holder),
            arguments: Vec::new(),
        };
        let body = cut.operands(expr, Context::default())?;
        let mut arguments = cut.arguments;
        arguments.sort_by_key(|argument| argument.position.unwrap_or(usize::MAX));
        let forms = self.forms.entry(definition).or_default();
        let known = forms.iter().position(|form| form.body.same(&body));
        if known.is_none() {
            if body.size() < LEAST_NODES || forms.len() == MOST_FORMS {
                return None;
            }
            forms.push(Form {
                body,
                parameters: arguments.iter().map(|own| own.name.clone()).collect(),
                uses: 0,
                function: None,
            });
        }
        let index = known.unwrap_or(forms.len() - 1);
        let form = &mut forms[index];
        arguments.sort_by_key(|own| form.parameters.iter().position(|name| *name == own.name));
        Some((form, arguments))
    }

    fn count(&mut self, module: &Module, holder: FunctionId, expr: &Expr) {
        if let Some((form, _)) = self.form_of(module, holder, expr) {
            form.uses += 1;
        }
    }

    /// Makes a call of the use, or leaves it as it is for good.
    fn settle(&mut self, module: &mut Module, holder: FunctionId, expr: &mut Expr) {
        let used = macro_of(expr).cloned().expect("it is a use");
        let found = self.form_of(module, holder, expr);
        let Some((form, arguments)) = found.filter(|(form, _)| form.uses >= LEAST_USES) else {
            return forget(expr, &used);
        };
        let is_new = form.function.is_none();
        let function =
            *(form.function).get_or_insert_with(|| declare(module, &used, &form.body, &arguments));
        self.made.extend(is_new.then_some((function, holder)));
        expr.op = Op::Call(function);
        expr.args = arguments
            .into_iter()
            .map(|argument| argument.value)
            .collect();
        (expr.parens, expr.macros) = (false, None);
    }
}

fn forget(expr: &mut Expr, used: &MacroPart) {
    if let Some(parts) = &mut expr.macros {
        parts.retain(|part| part.definition != used.definition);
    }
}

fn declare(
    module: &mut Module,
    used: &MacroPart,
    body: &Expr,
    arguments: &[Argument],
) -> FunctionId {
    let origin = Origin::upstream(used.definition);
    let params = Vec::from_iter(arguments.iter().map(|Argument { name, value, .. }| {
        let class = Class::Parameter(Direction::In);
        module.add_var(Variable {
            origin,
            ..Variable::new(name.clone(), value.ty.clone(), class)
        })
    }));
    let mut value = body.again();
    value.parens = false;
    forget(&mut value, used);
    value.walk_mut(&mut |node| {
        node.origin.span = origin.span;
        if let Some(at) = arguments
            .iter()
            .position(|argument| node.op == placeholder(&argument.name))
        {
            node.op = Op::Var(params[at]);
        }
    });
    let result = value.ty.clone();
    let body = vec![StmtKind::Return(Some(value)).at(origin)];
    module.add_function(Function {
        origin,
        ..Function::new(used.name.clone(), params, result, body)
    })
}

/// Stands for the parameter `name`. No such node is in the tree this early.
fn placeholder(name: &SmolStr) -> Op {
    Op::Native {
        name: name.clone(),
        effects: false,
    }
}

fn is_constant(module: &Module, expr: &Expr) -> bool {
    !expr.any(&|node| match node.op {
        Op::Var(id) => !matches!(module[id].class, Class::Constant | Class::Override(_)),
        _ => matches!(node.op, Op::Call(_)),
    })
}

/// Where an operand stands in the expansion.
#[derive(Clone, Copy, Default)]
struct Context {
    /// A constant must stay one here, or is translated better as one.
    wants_constants: bool,
    /// It is not always evaluated, as an argument of a call would be.
    is_guarded: bool,
}

/// Cuts the arguments out of one use.
struct Cut<'a> {
    module: &'a Module,
    definition: Span,
    /// An input that no other function names can stay a parameter of the entry point, so it is passed like a local.
    is_in_entry: bool,
    arguments: Vec<Argument>,
}

impl Cut<'_> {
    /// `expr`, with its operands cut.
    fn operands(&mut self, expr: &Expr, context: Context) -> Option<Expr> {
        use Binary::*;
        let mut args = Vec::new();
        for (index, arg) in expr.args.iter().enumerate() {
            let mut own = context;
            own.is_guarded |= index > 0 && matches!(expr.op, Op::Ternary | Op::Binary(And | Or));
            own.wants_constants |= match &expr.op {
                Op::Texture(call) => !matches!(call.roles[index], Role::Position | Role::Reference),
                Op::Index | Op::Binary(Divide | Remainder) | Op::Builtin(Builtin::Pow) => {
                    index == 1
                }
                _ => false,
            };
            // Which texture of an array is meant may have to be worked out from the loops around it.
            if expr.op == Op::Index
                && expr.ty.innermost().is_opaque()
                && index == 1
                && !is_constant(self.module, arg)
            {
                return None;
            }
            args.push(self.operand(arg, own)?);
        }
        Some(Expr {
            origin: expr.origin,
            parens: expr.parens,
            macros: expr.macros.clone(),
            ..Expr::new(expr.op.clone(), args, expr.ty.clone())
        })
    }

    fn operand(&mut self, expr: &Expr, context: Context) -> Option<Expr> {
        let module = self.module;
        let is_local = |id: VarId| {
            let is_wire = matches!(module[id].class, Class::Input(_) | Class::Output(_));
            !module[id].global || (is_wire && self.is_in_entry)
        };
        let mut parts = expr.macros.iter().flat_map(|parts| parts.iter());
        let given =
            parts.find(|part| part.definition == self.definition && part.position.is_some());
        // Of `light.color.r`, the vector is passed.
        let is_whole_local = expr.root().is_some_and(is_local)
            && expr
                .args
                .first()
                .is_none_or(|base| base.ty.scalar().is_none());
        let can_pass =
            expr.ty.scalar().is_some() && !(context.wants_constants && is_constant(module, expr));
        let (name, position) = match given {
            Some(part) if can_pass => (part.name.clone(), part.position),
            _ if can_pass && is_whole_local => (module.name_of_place(expr), None),
            _ if expr.as_var().is_some_and(is_local) => return None,
            _ => return self.operands(expr, context),
        };
        match self.arguments.iter().find(|argument| argument.name == name) {
            Some(earlier) if earlier.value.same(expr) => {}
            Some(_) => return None,
            None if context.is_guarded && expr.any(&may_need_its_guard) => return None,
            None => {
                let value = Expr {
                    parens: false,
                    lead: None,
                    ..expr.clone()
                };
                self.arguments.push(Argument {
                    name: name.clone(),
                    position,
                    value,
                });
            }
        }
        Some(Expr::new(placeholder(&name), Vec::new(), expr.ty.clone()))
    }
}

/// Whether it could be undefined, costly or endless where the macro does not evaluate it.
fn may_need_its_guard(node: &Expr) -> bool {
    matches!(
        node.op,
        Op::Call(_) | Op::Texture(_) | Op::Index | Op::Binary(Binary::Divide | Binary::Remainder)
    )
}
