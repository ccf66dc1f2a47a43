//! Structured, typed and raw buffers. Each is a bare block whose one field is an array with no declared size.

use super::types::plain;
use super::*;

const WORD: u32 = 4;

pub(super) fn is_writable(kind: BufferKind) -> bool {
    matches!(
        kind,
        BufferKind::Structured { writable: true } | BufferKind::Raw { writable: true }
    )
}

impl Checker<'_> {
    /// What follows the name of a buffer's type.
    pub fn buffer_type(&mut self, name: &str, kind: BufferKind) -> Checked<Declared> {
        let start = self.at() - 1;
        let (modifiers, mut element) = match kind {
            BufferKind::Raw { .. } => (Default::default(), plain(Type::UINT)),
            _ if name.trim_start_matches("RW") == "Buffer" && self.peek() != "<" => {
                (Default::default(), plain(Type::Vector(Scalar::Float, 4)))
            }
            _ => self.angled(Self::modified_type)?,
        };
        let range = self.since(start);
        if modifiers.normalised.is_some() {
            return self.lacks(
                &range,
                "texel buffers, and so none that convert their elements",
            );
        }
        if element.ty.components(self.module) == 0
            || element.ty == Type::Void
            || self.is_resource(&element.ty)
        {
            return self.error(
                &range,
                format!("a buffer cannot hold `{}`", self.show(&element.ty)),
            );
        }
        let name = match kind {
            BufferKind::Raw { .. } => name.to_owned(),
            _ => format!("{name}<{}>", self.show(&element.ty)),
        };
        if kind != BufferKind::Constants {
            element.ty = Type::array(element.ty, 0);
        }
        self.bare_block(&name, kind, &element, &range).map(plain)
    }

    pub fn bare_block(
        &mut self,
        name: &str,
        kind: BufferKind,
        contents: &Declared,
        range: &Tokens,
    ) -> Checked<Type> {
        if kind == BufferKind::Constants
            && !matches!(contents.ty, Type::Struct(id) if !self.module[id].fields.is_empty())
        {
            return self.error(range, "a constant buffer holds a struct with members");
        }
        let origin = self.origin(range);
        let field = Field {
            name: "elements".into(),
            ty: contents.ty.clone(),
            origin,
            row_major: self.is_transposed(contents, range.start),
            ..Field::default()
        };
        let block = Struct {
            name: name.into(),
            fields: vec![field],
            bare: Some(kind),
            origin,
            ..Struct::default()
        };
        Ok(Type::Struct(self.module.add_struct(block)))
    }

    /// The type of a buffer's elements.
    pub fn element_of(&self, buffer: &Type) -> Option<Type> {
        match *buffer {
            Type::Struct(id) if self.module[id].bare.is_some() => {
                Some(self.module[id].fields[0].ty.element()?.0)
            }
            _ => None,
        }
    }

    pub fn is_same_resource(&self, given: &Type, wanted: &Type) -> bool {
        match given.buffer_kind(self.module) {
            Some(kind) => {
                wanted.buffer_kind(self.module) == Some(kind)
                    && self.element_of(given) == self.element_of(wanted)
            }
            None => conversions::distance(given, wanted) == Some(0),
        }
    }

    /// The size of a value in a structured or raw buffer.
    pub fn bytes_of(&mut self, ty: &Type, range: &Tokens) -> Checked<u32> {
        if ty.contains(self.module, &|part| part.scalar() == Some(Scalar::Half)) {
            return self.unsupported(range, "sizes or raw accesses of 16-bit values");
        }
        Ok(WORD * ty.components(self.module) as u32)
    }

    /// `buffer[index]`
    pub fn buffer_element(&mut self, buffer: Expr, index: Expr, range: &Tokens) -> Checked<Expr> {
        let index = self.convert(index, &Type::UINT, range)?;
        Ok(Expr {
            origin: self.origin(range),
            ..self.module.member(buffer, 0).index(index)
        })
    }

    /// What follows `buffer.name`.
    pub fn buffer_method(
        &mut self,
        buffer: Expr,
        kind: BufferKind,
        name: &str,
        range: &Tokens,
    ) -> Checked<Expr> {
        let is_raw = matches!(kind, BufferKind::Raw { .. });
        let given = (is_raw && self.peek() == "<")
            .then(|| self.angled(Self::modified_type))
            .transpose()?;
        let mut args = self.arguments()?;
        let words = |verb: &str| match name.strip_prefix(verb)? {
            "" => Some(Type::UINT),
            width @ ("2" | "3" | "4") => Some(Type::Vector(Scalar::Uint, width.parse().ok()?)),
            _ => None,
        };
        let given = given.map(|(_, declared)| declared.ty);
        let one = || Expr::uint(1);
        match (name, args.len(), is_raw) {
            ("GetDimensions", 1 | 2, _) => self.buffer_dimensions(buffer, is_raw, args, range),
            ("Load", 1, false) => self.buffer_element(buffer, args.remove(0), range),
            ("IncrementCounter", 0, false) => self.count_by(&buffer, one(), range),
            ("DecrementCounter", 0, false) => Ok(Expr::binary(
                Binary::Subtract,
                self.count_by(&buffer, Expr::uint(u32::MAX), range)?,
                one(),
            )),
            ("Append", 1, false) => {
                let index = self.count_by(&buffer, one(), range)?;
                let element = self.buffer_element(buffer, index, range)?;
                self.assign(element, None, args.remove(0), range)
            }
            ("Consume", 0, false) => {
                let index = Expr::binary(
                    Binary::Subtract,
                    self.count_by(&buffer, Expr::uint(u32::MAX), range)?,
                    one(),
                );
                self.buffer_element(buffer, index, range)
            }
            (_, 1, true) if words("Load").is_some() => self.raw_load(
                &buffer,
                args.remove(0),
                &given.or(words("Load")).unwrap_or_default(),
                range,
            ),
            (_, 2, true) if words("Store").is_some() => {
                // With no width in its name, `Store` takes any type.
                let ty = given
                    .or(words("Store").filter(|_| name != "Store"))
                    .unwrap_or(args[1].ty.clone());
                let value = self.convert(args.remove(1), &ty, range)?;
                self.raw_store(&buffer, args.remove(0), value, range)
            }
            (_, 1.., true) if intrinsics::atomic_named(name).is_some() => {
                self.raw_interlocked(&buffer, name, args, range)
            }
            _ => match spelling::missing_feature(name) {
                Some(feature) => self.lacks(range, &format!("{feature}, which `{name}` needs")),
                None => self.error(
                    range,
                    format!(
                        "`{}` has no method `{name}` with {} arguments",
                        self.show(&buffer.ty),
                        args.len()
                    ),
                ),
            },
        }
    }

    fn buffer_dimensions(
        &mut self,
        buffer: Expr,
        is_raw: bool,
        args: Vec<Expr>,
        range: &Tokens,
    ) -> Checked<Expr> {
        let element = self.element_of(&buffer.ty).unwrap_or_default();
        let count = Expr::new(Op::Length, vec![self.module.member(buffer, 0)], Type::UINT);
        let values = match (is_raw, args.len()) {
            (true, 1) => vec![Expr::binary(Binary::Multiply, count, Expr::uint(WORD))],
            (false, 1) => vec![count],
            (false, _) => vec![count, Expr::uint(self.bytes_of(&element, range)?)],
            _ => {
                return self.error(
                    range,
                    "the `GetDimensions` of a raw buffer takes one argument",
                );
            }
        };
        self.deliver(args, values, range)
    }

    /// Adds to the buffer's counter, and gives what it held. WebGPU has no hidden counters, so it is a buffer of its own.
    fn count_by(&mut self, buffer: &Expr, amount: Expr, range: &Tokens) -> Checked<Expr> {
        let id = match buffer.op {
            Op::Var(id) if buffer.ty.buffer_kind(self.module).is_some_and(is_writable) => id,
            _ => {
                return self.error(
                    range,
                    "only a writable buffer that is in no array has a counter",
                );
            }
        };
        if !self.own.counters.contains_key(&id) {
            let ty = self.bare_block("Counter", BufferKind::Counter, &plain(Type::UINT), range)?;
            let Variable {
                name,
                binding,
                class,
                origin,
                ..
            } = self.module[id].clone();
            let declared = self.own.counter_bindings.get(&id).copied();
            let counter = self.module.add_var(Variable {
                binding: Binding {
                    declared,
                    number: binding.declared.unwrap_or(0),
                    ..binding
                },
                origin,
                // So that it goes if only dead code counts.
                predeclared: Some(Predeclared::Plain),
                ..Variable::invented(format!("{name}_counter"), ty, class)
            });
            self.add_unplaced(counter);
            self.own.counters.insert(id, counter);
        }
        let place = self
            .module
            .member(self.module.var(self.own.counters[&id]), 0);
        Ok(Expr {
            origin: self.origin(range),
            ..Expr::builtin(
                Builtin::Atomic(Atomic::Add),
                vec![place, amount],
                Type::UINT,
            )
        })
    }

    /// The words that a value of `ty` takes from a byte address on.
    fn words(
        &mut self,
        buffer: &Expr,
        address: Expr,
        ty: &Type,
        disturbed: bool,
        range: &Tokens,
    ) -> Checked<Vec<Expr>> {
        let count = self.bytes_of(ty, range)? / WORD;
        if *ty == Type::Void || self.is_resource(ty) || ty.contains(self.module, &Type::is_matrix) {
            return self.unsupported(range, &format!("raw accesses of `{}`", self.show(ty)));
        }
        self.spend(count as usize * buffer.size(), range)?;
        let address = self.convert(address, &Type::UINT, range)?;
        let known =
            fold::integer(self.module, &address).filter(|_| matches!(address.op, Op::Literal(..)));
        let mut address = match count {
            1 => Shared::repeated(address),
            _ => share(self.module, address, "address", disturbed),
        };
        let word = |index: u32| {
            let byte = match index {
                0 => address.get(),
                _ => Expr::binary(Binary::Add, address.get(), Expr::uint(WORD * index)),
            };
            let computed = Expr::binary(Binary::Divide, byte, Expr::uint(WORD));
            self.buffer_element(
                buffer.again(),
                known.map_or(computed, |byte| Expr::uint(byte as u32 / WORD + index)),
                range,
            )
        };
        (0..count).map(word).collect()
    }

    fn raw_load(
        &mut self,
        buffer: &Expr,
        address: Expr,
        ty: &Type,
        range: &Tokens,
    ) -> Checked<Expr> {
        let words = self.words(buffer, address, ty, false, range)?;
        let mut scalars = Vec::new();
        scalar_types(self.module, ty, &mut scalars);
        let typed = |(word, scalar): (Expr, Scalar)| match scalar {
            Scalar::Uint | Scalar::Bool => word,
            _ => Expr::builtin(Builtin::Bitcast, vec![word], Type::Scalar(scalar)),
        };
        self.fill(
            ty,
            &mut words.into_iter().zip(scalars).map(typed).collect(),
            range,
        )
    }

    fn raw_store(
        &mut self,
        buffer: &Expr,
        address: Expr,
        mut value: Expr,
        range: &Tokens,
    ) -> Checked<Expr> {
        // The first word may overwrite what the address was loaded from.
        let reads_buffer =
            address.any(&|node| node.root().is_some() && node.root() == buffer.root());
        let disturbed = reads_buffer || may_write(&value);
        let words = self.words(buffer, address, &value.ty, disturbed, range)?;
        // All of the value is read before any of it is stored.
        let reads_memory = value.any(&|node| matches!(node.op, Op::Var(id) if matches!(self.module[id].class, Class::Block(Space::Storage { .. }, _))));
        let mut kept = None;
        if words.len() > 1 && reads_memory {
            let copy = self.module.temporary("value", value.ty.clone());
            kept = Some((copy, std::mem::replace(&mut value, self.module.var(copy))));
        }
        let bits = |scalar: Expr| match scalar.ty {
            Type::FLOAT => scalar.wrapped(Op::Builtin(Builtin::Bitcast), Type::UINT),
            _ => scalar,
        };
        let values = self.scalars(value, range)?.into_iter().map(bits).collect();
        let stores = self.deliver(words, values, range)?;
        Ok(kept.into_iter().fold(stores, |stores, (copy, value)| {
            Expr::bind(copy, value, stores)
        }))
    }

    fn raw_interlocked(
        &mut self,
        buffer: &Expr,
        name: &str,
        mut args: Vec<Expr>,
        range: &Tokens,
    ) -> Checked<Expr> {
        let is_signed = |value: &Expr| {
            value.ty == Type::INT
                && fold::integer(self.module, value).is_none_or(|number| number < 0)
        };
        if matches!(
            intrinsics::atomic_named(name),
            Some(Atomic::Min | Atomic::Max)
        ) && args.get(1).is_some_and(is_signed)
        {
            return self.lacks(
                range,
                "signed minimum or maximum on a buffer of unsigned words",
            );
        }
        args[0] = self
            .words(
                buffer,
                std::mem::take(&mut args[0]),
                &Type::UINT,
                false,
                range,
            )?
            .remove(0);
        self.intrinsic(name, args, range)
    }
}

/// Adds the type of each scalar in a `ty`, in order.
fn scalar_types(module: &Module, ty: &Type, found: &mut Vec<Scalar>) {
    match *ty {
        Type::Scalar(scalar) => found.push(scalar),
        _ => ty
            .parts(module)
            .iter()
            .for_each(|(_, part)| scalar_types(module, part, found)),
    }
}
