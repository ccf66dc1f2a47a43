//! WebGPU has no atomic counters, so those at one binding become the fields of a storage buffer.

use super::qualifiers::Qualifiers;
use super::types::declarators;
use super::*;

/// The block of each binding, and the offset of its next counter.
pub(super) type Counters = FxHashMap<u32, (VarId, u32)>;

impl Checker<'_> {
    pub fn counters(
        &mut self,
        list: &ast::InitDeclaratorList,
        qualifiers: &Qualifiers,
    ) -> Checked<()> {
        let binding = qualifiers.binding.declared.unwrap_or(0);
        let (instance, next) = match self.own.counters.get(&binding) {
            Some(&known) => known,
            None => (self.counter_block(qualifiers, &tokens_of(list)), 0),
        };
        let mut offset = qualifiers.offset.unwrap_or(next);
        for declarator in declarators(list) {
            let ty = self.arrayed(Type::UINT, declarator.dimensions)?;
            let range = tokens_of(declarator.name);
            let origin = self.origin(&range);
            let bytes = 4 * ty.components(self.module) as u32;
            if bytes == 0 {
                return self.error(&range, "an array of counters needs a size");
            }
            let Type::Struct(block) = self.module[instance].ty else {
                return Err(Reported);
            };
            let fields = &mut self.module[block].fields;
            let member = Symbol::Member(instance, fields.len() as u32);
            fields.push(Field {
                offset: Some(offset),
                ..Field::new(declarator.name.0.clone(), ty, origin)
            });
            self.declare(declarator.name, member)?;
            offset = offset.saturating_add(bytes);
        }
        self.own.counters.insert(binding, (instance, offset));
        Ok(())
    }

    fn counter_block(&mut self, qualifiers: &Qualifiers, range: &Tokens) -> VarId {
        let origin = self.origin(range);
        let block = self.module.add_struct(Struct {
            name: match self.own.counters.len() {
                0 => "Counters".into(),
                earlier => format!("Counters_{}", earlier + 1).into(),
            },
            origin,
            ..Struct::default()
        });
        let class = Class::Block(Space::Storage { written: false }, Packing::Std430);
        let variable = Variable::invented("counters", Type::Struct(block), class);
        let instance = self.module.add_var(Variable {
            origin,
            binding: qualifiers.binding,
            ..variable
        });
        self.module
            .items
            .extend([Item::Struct(block), Item::Var(instance)]);
        instance
    }

    /// A call of `atomicCounter` followed by `operation`, as one of the atomic functions on buffers.
    pub fn counter_call(
        &mut self,
        operation: &str,
        mut args: Vec<Expr>,
        range: &Tokens,
    ) -> Checked<Expr> {
        let name = match (operation, args.len()) {
            ("", 1) => return self.convert(args.remove(0), &Type::UINT, range),
            ("Increment" | "Decrement", 1) => {
                let step = if operation == "Increment" { 1 } else { -1 };
                args.push(Expr::filled(step, &Type::UINT));
                "Add"
            }
            ("Subtract", 2) => {
                let amount = self.convert(args.remove(1), &Type::UINT, range)?;
                args.push(amount.wrapped(Op::Unary(Unary::Negate), Type::UINT));
                "Add"
            }
            (other, _) => other,
        };
        let types = types_of(&args);
        let Some((row, signature, _)) =
            builtins::resolve(&format!("atomic{name}"), &types).filter(|_| types[0] == Type::UINT)
        else {
            return self.error(
                range,
                format!("no overload of `atomicCounter{operation}` takes these arguments"),
            );
        };
        let before = Expr {
            origin: self.origin(range),
            ..self.apply(Op::Builtin(row), signature, args, range)?
        };
        // `atomicCounterDecrement` alone gives the value after the change.
        Ok(match operation {
            "Decrement" => before - Expr::uint(1),
            _ => before,
        })
    }
}
