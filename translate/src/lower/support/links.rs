//! The inputs and outputs of a stage, as its partner sees them.

use crate::tree::*;

/// A variable, or one member of a block.
#[derive(Clone)]
pub struct Link {
    pub var: VarId,
    field: Option<(StructId, usize)>,
    /// The name that both stages know it by. A block's member goes by the block's name, not its instance's.
    pub name: String,
}

/// Those that are not built in, in the order declared.
pub fn declared(module: &Module, side: Side) -> Vec<Link> {
    let mut links = Vec::new();
    for var in module.global_ids() {
        let variable = &module[var];
        if side
            .wiring(variable)
            .is_none_or(|varying| varying.builtin.is_some())
        {
            continue;
        }
        let whole = |name: String| Link {
            var,
            field: None,
            name,
        };
        match (&variable.block, &variable.ty) {
            (Some(BlockRole::Instance), &Type::Struct(block)) => links.extend(
                module[block]
                    .fields
                    .iter()
                    .enumerate()
                    .filter(|(_, field)| !field.removed)
                    .map(|(at, field)| Link {
                        field: Some((block, at)),
                        ..whole(format!("{}.{}", module[block].name, field.name))
                    }),
            ),
            (Some(BlockRole::Instance), array) => {
                links.push(whole(array.innermost().spelling(module)))
            }
            (Some(BlockRole::MemberOf(block)), _) => {
                links.push(whole(format!("{block}.{}", variable.name)))
            }
            _ => links.push(whole(match variable.predeclared {
                Some(Predeclared::Varying { link, .. }) => link.into(),
                _ => (variable.semantic.as_ref().unwrap_or(&variable.name)).to_string(),
            })),
        }
    }
    links
}

/// Gives each that has no location the first that is free.
pub fn locate(module: &mut Module, side: Side) {
    let links = declared(module, side);
    let span =
        |module: &Module, link: &Link, start: u32| start..start + link.ty(module).locations(module);
    let mut taken: Vec<_> = links
        .iter()
        .filter_map(|link| Some(span(module, link, link.wiring(module).location?)))
        .collect();
    for link in links {
        if link.wiring(module).location.is_none() {
            let mut wanted = span(module, &link, 0);
            while let Some(other) = taken
                .iter()
                .find(|other| other.start < wanted.end && wanted.start < other.end)
            {
                wanted = span(module, &link, other.end);
            }
            link.rewire(module, |wiring| wiring.location = Some(wanted.start));
            taken.push(wanted);
        }
    }
}

impl Link {
    pub fn place(&self, module: &Module) -> Expr {
        let whole = module.var(self.var);
        self.field
            .into_iter()
            .fold(whole, |whole, (_, at)| module.member(whole, at as u32))
    }

    pub fn ty<'m>(&self, module: &'m Module) -> &'m Type {
        self.field.map_or(&module[self.var].ty, |(block, at)| {
            &module[block].fields[at].ty
        })
    }

    pub fn origin(&self, module: &Module) -> Origin {
        self.field.map_or(module[self.var].origin, |(block, at)| {
            module[block].fields[at].origin
        })
    }

    /// A member's wiring is complete, since the checker has handed it the block's.
    pub fn wiring(&self, module: &Module) -> Varying {
        match (self.field, module[self.var].class) {
            (Some((block, at)), _) => module[block].fields[at].varying.unwrap_or_default(),
            (None, Class::Input(varying) | Class::Output(varying)) => varying,
            _ => Varying::default(),
        }
    }

    pub fn rewire(&self, module: &mut Module, change: impl FnOnce(&mut Varying)) {
        match (self.field, &mut module[self.var].class) {
            (Some((block, at)), _) => {
                change(module[block].fields[at].varying.get_or_insert_default())
            }
            (None, Class::Input(varying) | Class::Output(varying)) => change(varying),
            _ => {}
        }
    }

    pub fn as_member<'m>(&self, module: &'m mut Module) -> Option<&'m mut Field> {
        self.field.map(|(block, at)| &mut module[block].fields[at])
    }

    /// Where the code first uses it, alone or as part of its block.
    pub fn first_use(&self, module: &Module) -> Option<Origin> {
        fn find(link: &Link, expr: &Expr) -> Option<Origin> {
            match (&expr.op, link.field) {
                (Op::Member(field), Some((_, at))) if expr.args[0].op == Op::Var(link.var) => {
                    (*field as usize == at).then_some(expr.origin)
                }
                (Op::Var(id), _) => (*id == link.var).then_some(expr.origin),
                _ => expr.args.iter().find_map(|arg| find(link, arg)),
            }
        }
        let mut found = module
            .global_ids()
            .into_iter()
            .find_map(|id| find(self, module[id].init.as_ref()?));
        for id in module.function_ids() {
            each_stmt(&module[id].body, &mut |stmt| {
                found = found.or_else(|| find(self, stmt.expr()?))
            });
        }
        found
    }
}
