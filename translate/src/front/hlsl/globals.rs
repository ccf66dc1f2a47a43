//! The top level: namespaces, constant buffers, resources and other variables.

use super::modifiers::Modifiers;
use super::types::Declarator;
use super::*;

impl Checker<'_> {
    /// Reads the whole unit.
    pub fn declarations(&mut self) {
        let (mut printed_until, mut outer) = (None, Vec::new());
        while self.at() < self.unit.tokens.len() {
            self.item_notes(self.at(), printed_until);
            let (start, items, problems) =
                (self.at(), self.module.items.len(), self.problems.len());
            self.function.refused = false;
            if self.eat("}") {
                self.own.names.prefix = outer.pop().unwrap_or_default();
            } else if self.peek() == "namespace"
                && let Some((name, end)) = self
                    .name_at(start + 1)
                    .filter(|found| self.text(found.1) == "{")
            {
                let Ok(prefix) = self.enter(&self.full_name(&name), &(start..end)) else {
                    return;
                };
                outer.push(prefix);
                self.go_to(end + 1);
            } else if self.declaration().is_err() {
                self.pass_over(start, problems);
            }
            printed_until = (self.module.items.len() > items).then_some(self.at());
        }
        self.item_notes(self.unit.tokens.len(), printed_until);
    }

    /// Leaves a failed declaration out. If it only needs what WebGPU lacks, it does no harm until it is used.
    fn pass_over(&mut self, start: usize, first_problem: usize) {
        self.skip_statement(start);
        self.resume_notes_after(self.at().saturating_sub(1));
        let cause = match self.function.refused {
            true => self.problems.drain(first_problem..).next_back(),
            false => None,
        };
        self.note_failure(self.since(start), cause);
    }

    fn declaration(&mut self) -> Checked<()> {
        let start = self.at();
        if self.eat(";") {
            return Ok(());
        } else if self.eat("typedef") {
            return self.type_definition();
        } else if self.eat("using") {
            return self.using();
        } else if self.eat("template") {
            return self.template();
        }
        let modifiers = self.modifiers()?;
        if self.eat("cbuffer") {
            return self.constant_buffer(modifiers);
        }
        self.go_to(start);
        let (modifiers, base) = self.modified_type()?;
        if self.is_function_next() {
            return self.function_declaration(start, modifiers, base);
        }
        self.declarators(&modifiers, &base, |checker, declarator| {
            if checker.text(declarator.range.start - 1) == "," {
                checker.push_item_notes(declarator.range.start);
            }
            checker.global(declarator)
        })
    }

    pub fn push_item_notes(&mut self, token: usize) {
        let notes = self.notes(token);
        self.module.add_notes(notes);
    }

    /// What follows `using`.
    pub fn using(&mut self) -> Checked<()> {
        if self.eat("namespace") {
            let (range, name) = (self.here(), self.qualified_name()?);
            let prefixes = self
                .readings(&name)
                .into_iter()
                .map(|full| format!("{full}::").into());
            self.own.names.used.extend(prefixes.take(limits::NESTING));
            if self.own.names.used.len() > limits::NESTING {
                self.own.names.used.clear();
                return self.report(limits::exceeded(
                    self.span(&range),
                    "the number of namespaces in use",
                    limits::NESTING,
                ));
            }
        } else {
            let (range, name) = (self.here(), self.word()?);
            self.expect("=")?;
            let (_, declared) = self.modified_type()?;
            self.alias(&name, &range, declared)?;
        }
        self.expect(";")
    }

    pub fn add_global(&mut self, variable: Variable) -> VarId {
        let id = self.module.add_var(variable);
        self.module.items.push(Item::Var(id));
        id
    }

    pub fn is_resource(&self, ty: &Type) -> bool {
        ty.innermost().is_opaque() || ty.innermost().buffer_kind(self.module).is_some()
    }

    /// What follows `cbuffer`.
    fn constant_buffer(&mut self, mut modifiers: Modifiers) -> Checked<()> {
        let (range, name) = (self.here(), self.word()?);
        self.annotations(&mut modifiers)?;
        let origin = self.origin(&range);
        // Until it has a name, it is known for a block.
        let block = self.module.add_struct(Struct {
            origin,
            ..Struct::default()
        });
        self.members(block)?;
        self.module[block].name = name.clone();
        self.bound(&Type::Struct(block), &range)?;
        if self.module[block].fields.is_empty() {
            return Ok(());
        }
        let instance = self.add_block(block, &check::instance_name(&name), &modifiers);
        for (field, index) in self.module[block].fields.clone().iter().zip(0..) {
            self.declare(&field.name, &range, Symbol::Member(instance, index))?;
        }
        Ok(())
    }

    fn add_block(&mut self, block: StructId, name: &str, modifiers: &Modifiers) -> VarId {
        self.module.items.push(Item::Struct(block));
        self.add_global(Variable {
            origin: self.module[block].origin,
            binding: binding(modifiers, RegisterClass::Constants),
            ..Variable::invented(name, Type::Struct(block), constants(modifiers))
        })
    }

    /// A variable outside any function, or a static one, from its initialiser on.
    pub fn global(&mut self, mut declarator: Declarator) -> Checked<()> {
        let Modifiers {
            is_static,
            shared,
            ref attributes,
            ..
        } = declarator.modifiers;
        let is_resource = self.is_resource(&declarator.declared.ty);
        if attributes.push_constant && !is_resource {
            let block = self.bare_block(
                "ConstantBuffer",
                BufferKind::Constants,
                &declarator.declared,
                &declarator.range,
            );
            declarator.declared.ty = block?;
            return self.resource(declarator);
        }
        match is_static || shared || attributes.constant_id.is_some() {
            true if is_resource => self.resource_alias(declarator),
            true => self.private(declarator, false),
            false if is_resource => self.resource(declarator),
            false => self.loose_uniform(declarator),
        }
    }

    /// A static or `groupshared` variable, or a constant.
    pub fn private(&mut self, mut declarator: Declarator, is_local: bool) -> Checked<()> {
        let init = self.initial_value(&mut declarator)?;
        let Declarator {
            name,
            range,
            declared,
            modifiers,
        } = declarator;
        let printed = self.full_name(&name);
        let is_constant = modifiers.constant || modifiers.attributes.constant_id.is_some();
        let mut variable = match init {
            Some(init) if is_constant => self.constant_variable(&printed, init),
            // Direct3D ignores the initial value of shared memory.
            _ if modifiers.shared => Variable::new(printed, declared.ty.clone(), Class::Shared),
            None if is_constant => {
                return self.error(&range, format!("the constant `{name}` has no value"));
            }
            init => Variable {
                init,
                ..Variable::new(printed, declared.ty.clone(), Class::Private)
            },
        };
        if let Some(id) = modifiers.attributes.constant_id {
            if variable.class != Class::Constant || !variable.ty.is_scalar() || id > u16::MAX.into()
            {
                return self.error(
                    &range,
                    "a specialization constant needs a constant scalar, and an id below 65536",
                );
            }
            variable.class = Class::Override(Some(id));
        }
        if variable.init.as_ref().is_some_and(|init| {
            init.any(&|node| matches!(node.op, Op::Var(id) if !self.module[id].global))
        }) {
            return self.unsupported(
                &range,
                "a static variable whose initial value depends on a local",
            );
        }
        // It is initialised as the entry point starts, and in Direct3D at its function's first call.
        let may_change = |node: &Expr| match node.op {
            Op::Var(id) => matches!(
                self.module[id].class,
                Class::Private | Class::Shared | Class::Block(Space::Storage { .. }, _)
            ),
            Op::Call(..) => true,
            _ => false,
        };
        if is_local
            && variable
                .init
                .as_ref()
                .is_some_and(|init| init.any(&may_change))
        {
            return self.unsupported(
                &range,
                "a function's static variable whose initial value may change before its first call",
            );
        }
        let id = self.add_global(Variable {
            origin: self.origin(&range),
            precise: modifiers.precise,
            precision: declared.precision,
            ty: declared.ty,
            ..variable
        });
        self.declare(&name, &range, Symbol::Var(id))
    }

    fn resource(
        &mut self,
        Declarator {
            name,
            range,
            declared,
            modifiers,
        }: Declarator,
    ) -> Checked<()> {
        let mut ty = declared.ty;
        let storage = Class::Block(Space::Storage { written: false }, Packing::Scalar);
        let (class, register) = match (ty.innermost(), ty.innermost().buffer_kind(self.module)) {
            (_, Some(BufferKind::Constants)) => (constants(&modifiers), RegisterClass::Constants),
            (_, Some(kind)) if buffers::is_writable(kind) => (storage, RegisterClass::ReadWrite),
            (_, Some(_)) => (storage, RegisterClass::ReadOnly),
            (Type::Sampler { .. }, _) => (Class::Handle, RegisterClass::Sampler),
            (image, _) if image.is_image() => (Class::Handle, RegisterClass::ReadWrite),
            _ => (Class::Handle, RegisterClass::ReadOnly),
        };
        ty.change_innermost(|inner| match inner {
            Type::Texture(texture) => texture.storage.format = modifiers.attributes.format,
            // Lowerings change a block to suit its uses, so each buffer has its own.
            Type::Struct(id) => *id = self.module.add_struct(self.module[*id].clone()),
            _ => {}
        });
        // Direct3D ignores the sampler states of effect files.
        if register == RegisterClass::Sampler && self.peek() == "{" {
            self.skip();
        }
        let is_block = ty.buffer_kind(self.module) == Some(BufferKind::Constants);
        let id = self.add_global(Variable {
            origin: self.origin(&range),
            binding: binding(&modifiers, register),
            read_only: register != RegisterClass::ReadWrite,
            coherent: modifiers.coherent,
            ..Variable::new(self.full_name(&name), ty, class)
        });
        self.own.counter_bindings.extend(
            modifiers
                .attributes
                .counter_binding
                .map(|number| (id, number)),
        );
        self.declare(
            &name,
            &range,
            if is_block {
                Symbol::Member(id, 0)
            } else {
                Symbol::Var(id)
            },
        )
    }

    /// WGSL has no variables that hold a resource, so such a variable is another name for its initial value.
    pub fn resource_alias(&mut self, mut declarator: Declarator) -> Checked<()> {
        let symbol = match self.eat("=").then(|| self.assignment()).transpose()? {
            Some(Expr {
                op: Op::Var(id),
                ty,
                ..
            }) if self.is_same_resource(&ty, &std::mem::take(&mut declarator.declared.ty)) => {
                Symbol::Var(id)
            }
            _ => {
                return self.lacks(
                    &declarator.range,
                    "variables that hold a texture, a sampler or a buffer",
                );
            }
        };
        self.declare(&declarator.name, &declarator.range, symbol)
    }

    /// A member of the constant buffer that Direct3D calls `$Globals`.
    fn loose_uniform(&mut self, mut declarator: Declarator) -> Checked<()> {
        let init = self.initial_value(&mut declarator)?;
        let (name, range) = (declarator.name.clone(), declarator.range.clone());
        let above = self
            .module
            .items
            .drain(self.macros.declaration_start.min(self.module.items.len())..);
        let (notes, others): (Vec<Item>, Vec<Item>) = above.partition(|item| item.note().is_some());
        self.module.items.extend(others);
        let instance = self.own.loose.unwrap_or_else(|| {
            let block = Struct {
                name: "Globals".into(),
                origin: self.origin(&range),
                ..Struct::default()
            };
            let block = self.module.add_struct(block);
            self.add_block(block, "globals", &Modifiers::default())
        });
        self.own.loose = Some(instance);
        let Type::Struct(block) = self.module[instance].ty else {
            return Err(Reported);
        };
        let mut before = std::mem::take(&mut self.module[block].closing);
        before.extend(notes.iter().filter_map(Item::note).cloned());
        declarator.name = self.full_name(&name);
        let index = self.add_field(block, declarator, before)?;
        self.module[block].closing = self.trailing_notes(self.at() + 1);
        if init.is_some_and(|init| !fold::is_zero(self.module, &init)) {
            self.own.initialised.insert(index);
        }
        self.declare(&name, &range, Symbol::Member(instance, index))
    }
}

fn constants(modifiers: &Modifiers) -> Class {
    let space = match modifiers.attributes.push_constant {
        true => Space::PushConstant,
        false => Space::Uniform,
    };
    Class::Block(space, Packing::Registers)
}

fn binding(modifiers: &Modifiers, class: RegisterClass) -> Binding {
    let own = Binding {
        class: Some(class),
        ..modifiers.register
    };
    match modifiers.attributes.binding {
        Some((group, number)) => Binding {
            group,
            declared: Some(number),
            ..own
        },
        None => own,
    }
}
