//! The typed tree as text, at any point between the front end and the printer.
//!
//! Unlike the WGSL, it hides nothing that a lowering acts on: every operation is in brackets, every implicit
//! conversion is written, and what is known of a variable follows it in braces. Comments are left out.

use crate::tree::*;
use crate::wgsl::type_name;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// A longer list of operands is cut short.
const MOST_OPERANDS: usize = 8;

struct Dumper<'a> {
    module: &'a Module,
    text: String,
    depth: usize,
    /// The variables of each name, in the order in which they came up. The second `x` is shown as `x#2`.
    namesakes: FxHashMap<&'a str, Vec<VarId>>,
}

pub(crate) fn dump(module: &Module) -> String {
    let mut dumper = Dumper {
        module,
        text: String::new(),
        depth: 0,
        namesakes: FxHashMap::default(),
    };
    for item in &module.items {
        match *item {
            Item::Note(_) => {}
            Item::Var(id) => dumper.declare(id, module[id].init.as_ref()),
            Item::Struct(id) => dumper.structure(&module[id]),
            Item::Function(id) => dumper.function(id),
        }
    }
    (module.helpers.iter()).for_each(|helper| dumper.line(format!("helper {}", helper.name)));
    (module.directives.iter()).for_each(|directive| dumper.line(format!("directive {directive}")));
    (module.features_used.iter()).for_each(|feature| dumper.line(format!("feature {feature}")));
    dumper.text
}

fn when(holds: bool, word: &str) -> Option<String> {
    holds.then(|| word.to_owned())
}

/// ` {a, b}`, or nothing if there are no facts.
fn braced(facts: impl IntoIterator<Item = Option<String>>) -> String {
    match facts.into_iter().flatten().join(", ") {
        none if none.is_empty() => none,
        facts => format!(" {{{facts}}}"),
    }
}

fn wiring(varying: Option<Varying>) -> [Option<String>; 4] {
    let varying = varying.unwrap_or_default();
    let interpolation = Some(varying.interpolation).filter(|own| *own != Interpolation::Smooth);
    [
        varying.location.map(|at| format!("location {at}")),
        varying.builtin.map(|value| value.wgsl().to_owned()),
        interpolation.map(|own| format!("{own:?}")),
        varying.sampling.map(|own| format!("{own:?}")),
    ]
}

impl<'a> Dumper<'a> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "    ".repeat(self.depth), line.as_ref());
    }

    fn name(&mut self, id: VarId) -> String {
        let name = self.module[id].name.as_str();
        let namesakes = self.namesakes.entry(name).or_default();
        if !namesakes.contains(&id) {
            namesakes.push(id);
        }
        match namesakes.iter().position(|&other| other == id) {
            Some(at @ 1..) => format!("{name}#{}", at + 1),
            _ => name.to_owned(),
        }
    }

    fn ty(&self, ty: &Type) -> String {
        match ty {
            Type::Void => "void".to_owned(),
            Type::Texture(texture)
                if texture.kind == TextureKind::Image && texture.storage.format.is_none() =>
            {
                self.module.language.type_name(self.module, ty)
            }
            _ => type_name(self.module, ty),
        }
    }

    fn variable(&mut self, id: VarId) -> String {
        let variable = &self.module[id];
        let (class, varying) = match variable.class {
            Class::Local => ("local", None),
            Class::Constant => ("const", None),
            Class::Parameter(Direction::In) => ("in", variable.varying),
            Class::Parameter(Direction::Out) => ("out", None),
            Class::Parameter(Direction::InOut) => ("inout", None),
            Class::Private => ("private", None),
            Class::Shared => ("shared", None),
            Class::Override(_) => ("override", None),
            Class::Input(varying) => ("input", Some(varying)),
            Class::Output(varying) => ("output", Some(varying)),
            Class::LooseUniform => ("uniform", None),
            Class::Block(Space::Uniform, _) => ("uniform block", None),
            Class::Block(Space::PushConstant, _) => ("push constants", None),
            Class::Block(Space::Storage { written: false }, _) => ("buffer", None),
            Class::Block(Space::Storage { written: true }, _) => ("written buffer", None),
            Class::Handle => ("handle", None),
        };
        let Binding { group, number, .. } = variable.binding;
        let is_bound = variable.class.is_resource();
        let facts = [
            is_bound.then(|| format!("binding {group}.{number}")),
            variable
                .binding
                .declared
                .map(|asked| format!("asks for {asked}")),
            when(variable.filtered, "filtered"),
            when(variable.coherent, "coherent"),
            when(variable.precise, "precise"),
            when(variable.assigned, "assigned"),
        ];
        let facts = braced(facts.into_iter().chain(wiring(varying)));
        let (name, ty) = (self.name(id), self.ty(&variable.ty));
        format!("{class} {name}: {ty}{facts}")
    }

    fn declare(&mut self, id: VarId, init: Option<&Expr>) {
        let init = init.map_or(String::new(), |init| format!(" = {}", self.expr(init)));
        let variable = self.variable(id);
        self.line(variable + &init);
    }

    fn structure(&mut self, declared: &Struct) {
        self.line(format!("struct {}", declared.name));
        for field in &declared.fields {
            let facts = [
                field.offset.map(|offset| format!("offset {offset}")),
                field.size.map(|size| format!("size {size}")),
                when(field.row_major, "row major"),
                when(field.coherent, "coherent"),
                when(field.precise, "precise"),
                when(field.atomic, "atomic"),
                when(field.removed, "removed"),
            ];
            let facts = braced(facts.into_iter().chain(wiring(field.varying)));
            self.line(format!("    {}: {}{facts}", field.name, self.ty(&field.ty)));
        }
    }

    fn function(&mut self, id: FunctionId) {
        let (module, function) = (self.module, &self.module[id]);
        let params = (function.params.iter().map(|&id| self.variable(id))).join(", ");
        let result = match &function.result {
            Type::Void => String::new(),
            result => format!(" -> {}", self.ty(result)),
        };
        let facts = braced([
            when(function.precise, "precise"),
            when(function.allows_divergence, "may diverge"),
        ]);
        let heading = format!("fn {}({params}){result}{facts}", function.name);
        self.block(heading, &function.body);
        (self.namesakes.values_mut()).for_each(|all| all.retain(|&id| module[id].global));
    }

    fn block(&mut self, heading: impl AsRef<str>, block: &Block) {
        self.line(heading);
        self.depth += 1;
        block.iter().for_each(|stmt| self.stmt(stmt, ""));
        self.depth -= 1;
    }

    /// `before` goes in front of an `if`.
    fn stmt(&mut self, stmt: &Stmt, before: &str) {
        if let StmtKind::Declare(id, init) = &stmt.kind {
            return self.declare(*id, init.as_ref());
        }
        let own = stmt.expr().map_or(String::new(), |expr| self.expr(expr));
        match &stmt.kind {
            StmtKind::Note(_) | StmtKind::Declare(..) => {}
            StmtKind::Expr(_) => self.line(own),
            StmtKind::Block(block) => self.block("block", block),
            StmtKind::If(_, then, otherwise) => {
                self.block(format!("{before}if {own}"), then);
                match &otherwise[..] {
                    [] => {}
                    [next] if is_else_if(otherwise) => self.stmt(next, "else "),
                    _ => self.block("else", otherwise),
                }
            }
            StmtKind::Loop(repeat) => {
                self.line(format!("{:?} {own}", repeat.kind).trim_end());
                self.depth += 1;
                for (heading, block) in [
                    ("first", &repeat.init),
                    ("body", &repeat.body),
                    ("step", &repeat.step),
                ] {
                    if !block.is_empty() {
                        self.block(heading, block);
                    }
                }
                self.depth -= 1;
            }
            StmtKind::Switch(_, cases) => {
                self.line(format!("switch {own}"));
                for case in cases {
                    let mut labels = case.labels.iter().map(|label| match label {
                        Some(label) => self.expr(label),
                        None => "default".to_owned(),
                    });
                    let heading = format!("case {}", labels.join(", "));
                    self.block(heading, &case.body);
                }
            }
            StmtKind::Break => self.line("break"),
            StmtKind::Continue => self.line("continue"),
            StmtKind::Return(_) => self.line(format!("return {own}").trim_end()),
            StmtKind::Discard => self.line("discard"),
            StmtKind::Demote => self.line("demote"),
        }
    }

    fn operand(&mut self, expr: &Expr) -> String {
        match expr.op {
            Op::Binary(_) | Op::Ternary | Op::Assign(_) | Op::Bind(_) => {
                format!("({})", self.expr(expr))
            }
            _ => self.expr(expr),
        }
    }

    fn expr(&mut self, expr: &Expr) -> String {
        let module = self.module;
        let is_operator = matches!(
            expr.op,
            Op::Unary(_) | Op::Binary(_) | Op::Ternary | Op::AddressOf
        );
        let show = |arg| match is_operator || expr.is_access() {
            true => self.operand(arg),
            false => self.expr(arg),
        };
        let mut args = Vec::from_iter(expr.args.iter().take(MOST_OPERANDS).map(show));
        if expr.args.len() > MOST_OPERANDS {
            args.push(format!("and {} more", expr.args.len() - MOST_OPERANDS));
        }
        let call = |name: &str| format!("{name}({})", args.join(", "));
        match &expr.op {
            Op::Literal(_, Spelling(Some(text))) => text.to_string(),
            Op::Literal(Number::Float(value), _) => format!("{value:?}"),
            Op::Literal(Number::Uint(value), _) => format!("{value}u"),
            Op::Literal(Number::Int(value), _) => value.to_string(),
            Op::Literal(Number::Bool(value), _) => value.to_string(),
            Op::Var(id) => self.name(*id),
            Op::Unary(op) => format!("{}{}", op.symbol(), args[0]),
            Op::AddressOf => format!("&{}", args[0]),
            Op::Binary(op) => args.join(&format!(" {} ", op.symbol())),
            Op::Ternary => format!("{} ? {} : {}", args[0], args[1], args[2]),
            Op::Assign(op) => args.join(&format!(" {}= ", op.map_or("", Binary::symbol))),
            Op::Step { op, prefix: true } => format!("{0}{0}{1}", op.symbol(), args[0]),
            Op::Step { op, .. } => format!("{1}{0}{0}", op.symbol(), args[0]),
            Op::Bind(id) => format!("let {} = {} in {}", self.name(*id), args[0], args[1]),
            Op::Index => format!("{}[{}]", args[0], args[1]),
            Op::Member(_) => format!("{}.{}", args[0], module.name_of_place(expr)),
            Op::Swizzle(swizzle) => format!("{}.{}", args[0], swizzle.letters(b"xyzw")),
            Op::Comma => call(""),
            Op::Construct => call(&self.ty(&expr.ty)),
            Op::Convert => call(&format!("convert<{}>", self.ty(&expr.ty))),
            Op::Length => call("Length"),
            Op::NamedLength(id) => format!("NamedLength({})", self.name(*id)),
            Op::Call(id) => call(&module[*id].name),
            Op::Builtin(Builtin::Barrier { waits, orders }) => {
                let ordered = [
                    when(orders.workgroup, "workgroup"),
                    when(orders.storage, "storage"),
                    when(orders.texture, "texture"),
                ];
                String::from(if *waits { "Barrier" } else { "Fence" }) + &braced(ordered)
            }
            Op::Builtin(builtin) => call(&format!("{builtin:?}")),
            Op::Texture(function) => {
                let operands = function.roles.iter().zip(&args);
                let mut named = operands.map(|(role, arg)| format!("{role:?}: {arg}"));
                format!("{:?}({})", function.action, named.join(", "))
            }
            Op::Native { name, .. } => call(&format!("wgsl.{name}")),
        }
    }
}
