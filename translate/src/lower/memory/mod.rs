//! Reads and writes buffers and workgroup memory through their stored types.

mod atomics;
mod stored;

use crate::tree::share::{expand_compound, may_write, pin, share};

use crate::diagnostic::Problem;
use crate::limits;
use crate::tree::*;
use Place::{Scattered, Whole};
use rustc_hash::FxHashSet;

/// About how many operands it takes to name one part of a value.
const OPERANDS_IN_PART: usize = 5;

/// Where a GLSL value lies in memory.
enum Place {
    /// The stored place, and whether its matrices are row-major.
    Whole(Expr, bool),
    /// A vector whose components lie apart.
    Scattered(Vec<Expr>),
}

struct Memory<'a> {
    module: &'a mut Module,
    problems: &'a mut Vec<Problem>,
    vars: &'a FxHashSet<VarId>,
    /// The expression being lowered.
    origin: Origin,
}

pub(super) fn run(module: &mut Module, problems: &mut Vec<Problem>) {
    let targets = atomics::targets(module, problems);
    let (vars, copies) = stored::retype(module, targets, problems);
    if !vars.is_empty() && !problems.iter().any(Problem::is_error) {
        module.each_root_mut(|module, root| {
            Memory {
                module,
                problems,
                vars: &vars,
                origin: root.origin,
            }
            .lower(root)
        });
    }
    super::support::unnamed::declare_copies(module, &copies);
}

impl Memory<'_> {
    fn holds(&self, expr: &Expr) -> bool {
        expr.root().is_some_and(|root| self.vars.contains(&root))
    }

    fn lower(&mut self, expr: &mut Expr) {
        match expr.op.clone() {
            Op::Assign(_) if self.holds(&expr.args[0]) => self.assignment(expr),
            Op::Length => {
                let array = self.lowered_place(std::mem::take(&mut expr.args[0]));
                let length = Expr::native("arrayLength", vec![array.address()], Type::UINT);
                expr.replace(expr.ty.scalar().into_iter().fold(length, Expr::cast));
            }
            Op::Builtin(Builtin::Atomic(atomic)) => {
                expr.args[1..].iter_mut().for_each(|arg| self.lower(arg));
                expr.args[0] = self.lowered_place(std::mem::take(&mut expr.args[0]));
                atomics::lower(self.module, atomic, expr);
            }
            _ if self.holds(expr) => {
                self.lower_indexes(expr);
                if self.is_plain(expr) {
                    self.retype(expr);
                } else {
                    let (first, place) = self.pinned(expr.take(), false);
                    let value = self.read(place, &expr.ty.clone());
                    expr.replace(Expr::comma(first.into_iter().chain([value]).collect()));
                }
            }
            _ => expr.args.iter_mut().for_each(|arg| self.lower(arg)),
        }
    }

    fn lower_indexes(&mut self, mut chain: &mut Expr) {
        while chain.is_access() {
            chain.args[1..]
                .iter_mut()
                .for_each(|index| self.lower(index));
            chain = &mut chain.args[0];
        }
    }

    /// The stored place of an array or an atomic integer.
    fn lowered_place(&mut self, mut chain: Expr) -> Expr {
        self.lower_indexes(&mut chain);
        match self.place(&chain) {
            Whole(stored, _) => stored,
            Scattered(mut parts) => parts.remove(0),
        }
    }

    /// Whether the chain means in WGSL just what it means in GLSL.
    fn is_plain(&self, chain: &Expr) -> bool {
        fn same_steps(stored: &Expr, chain: &Expr) -> bool {
            stored.op == chain.op
                && (chain.op != Op::Index || stored.args[1].same(&chain.args[1]))
                && (!chain.is_access() || same_steps(&stored.args[0], &chain.args[0]))
        }
        match self.place(chain) {
            Whole(stored, row_major) => {
                stored.ty == chain.ty
                    && same_steps(&stored, chain)
                    && !(row_major && chain.any(&|node| node.ty.innermost().is_matrix()))
            }
            Scattered(_) => false,
        }
    }

    /// Gives each step of a plain chain its stored type.
    fn retype(&self, chain: &mut Expr) {
        let Some(base) = chain.args.first_mut() else {
            chain.ty = chain
                .root()
                .map_or(Type::Error, |id| self.module[id].ty.clone());
            return;
        };
        self.retype(base);
        match (&chain.op, &base.ty, base.ty.element()) {
            (Op::Member(field), Type::Struct(id), _) => {
                chain.ty = self.module[*id].fields[*field as usize].ty.clone()
            }
            (Op::Index, _, Some((element, _))) => chain.ty = element,
            _ => {}
        }
    }

    /// The place, which may be named many times, and what must be evaluated before it.
    fn pinned(&mut self, mut chain: Expr, disturbed: bool) -> (Vec<Expr>, Place) {
        let single = chain.ty.width().is_some() && !disturbed && !may_write(&chain);
        if let place @ Whole(..) = self.place(&chain)
            && single
            && !matches!(&place, Whole(stored, _) if matches!(stored.ty, Type::Array(..)))
        {
            return (Vec::new(), place);
        }
        let again = pin(self.module, &mut chain, disturbed);
        let mut indexes = Vec::new();
        while chain.is_access() {
            indexes.extend(chain.args.drain(1..));
            chain = chain.args.remove(0);
        }
        indexes.reverse();
        (indexes, self.place(&again))
    }

    fn place(&self, chain: &Expr) -> Place {
        let Some(base) = chain.args.first() else {
            let whole = chain.root().map(|id| self.module.var(id));
            return Whole(whole.unwrap_or_default(), false);
        };
        let index = || chain.args[1].clone();
        // An element of a row-major matrix is the other way round.
        if chain.op == Op::Index
            && base.op == Op::Index
            && base.args[0].ty.is_matrix()
            && let Whole(stored, true) = self.place(&base.args[0])
        {
            return Whole(stored.index(index()).index(base.args[1].clone()), false);
        }
        match (self.place(base), &chain.op) {
            (place, Op::Member(field)) => self.part(&place, &base.ty, *field),
            (Whole(stored, true), Op::Index) if base.ty.is_matrix() => {
                let element = |row| stored.clone().nth(row).index(index());
                Scattered((0..chain.ty.width().unwrap_or(0)).map(element).collect())
            }
            (Whole(stored, row_major), Op::Index) => Whole(stored.index(index()), row_major),
            (Whole(stored, _), Op::Swizzle(swizzle)) if stored.ty.is_vector() => {
                let ty = (chain.ty).with_scalar(stored.ty.scalar().unwrap_or(Scalar::Float));
                Whole(Expr::new(Op::Swizzle(*swizzle), vec![stored], ty), false)
            }
            (place, Op::Swizzle(swizzle)) => {
                let component = |&at: &u8| match &place {
                    Whole(stored, _) => stored.clone().nth(at),
                    Scattered(parts) => parts[usize::from(at)].clone(),
                };
                Scattered(swizzle.components().iter().map(component).collect())
            }
            // `swizzle_chains` has left no index on a swizzle.
            (place, _) => place,
        }
    }

    /// A field of a struct, or an element of anything else.
    fn part(&self, place: &Place, ty: &Type, index: u32) -> Place {
        match (place, ty) {
            (Whole(stored, row_major), Type::Struct(id)) => Whole(
                self.module.member(stored.clone(), index),
                *row_major || self.module[*id].fields[index as usize].row_major,
            ),
            (Whole(stored, row_major), _) => {
                Whole(stored.clone().index(Expr::int(index as i32)), *row_major)
            }
            (Scattered(parts), _) => Whole(parts[index as usize].clone(), false),
        }
    }

    /// The index and type of each part of a value that has to be converted piece by piece.
    fn parts(&mut self, ty: &Type, origin: Origin) -> Vec<(u32, Type)> {
        let what = "an array converted to or from its buffer layout, in scalars,";
        let scalars = ty.components(self.module);
        let parts = limits::check(origin.span, what, scalars, limits::UNROLLED_COMPONENTS)
            .and_then(|()| {
                let parts = ty.parts(self.module);
                (self.module).repeat(OPERANDS_IN_PART * parts.len(), origin.span)?;
                Ok(parts)
            });
        parts.unwrap_or_else(|problem| {
            self.problems.push(problem);
            Vec::new()
        })
    }

    fn read(&mut self, place: Place, ty: &Type) -> Expr {
        match place {
            Whole(stored, true) if ty.is_matrix() => {
                let transposed = self.read(Whole(stored, false), &ty.transposed());
                Expr::native("transpose", vec![transposed], ty.clone())
            }
            Whole(stored, row_major)
                if stored.ty == *ty && !(row_major && ty.innermost().is_matrix()) =>
            {
                stored
            }
            Whole(
                stored @ Expr {
                    ty: Type::Atomic(scalar),
                    ..
                },
                _,
            ) => {
                let bits = Expr::native("atomicLoad", vec![stored.address()], Type::Scalar(scalar));
                match *ty {
                    Type::FLOAT => bits.wrapped(Op::Builtin(Builtin::Bitcast), Type::FLOAT),
                    Type::BOOL => bits.cast(Scalar::Bool),
                    _ => bits,
                }
            }
            Whole(stored, _) if stored.ty.width().is_some() => {
                let value = stored.leading(ty.width().unwrap_or(1));
                let zero = Expr::filled(0, &value.ty);
                if value.ty == *ty {
                    value
                } else {
                    Expr::binary(Binary::NotEqual, value, zero)
                }
            }
            _ if ty.is_scalar() => self.read(self.part(&place, ty, 0), ty),
            _ => Expr::construct(
                ty.clone(),
                self.parts(ty, self.origin)
                    .into_iter()
                    .map(|(index, part)| self.read(self.part(&place, ty, index), &part))
                    .collect(),
            ),
        }
    }

    fn assignment(&mut self, expr: &mut Expr) {
        if !self.is_plain(&expr.args[0]) {
            expand_compound(self.module, expr);
        }
        self.lower_indexes(&mut expr.args[0]);
        self.lower(&mut expr.args[1]);
        if self.is_plain(&expr.args[0]) {
            self.retype(&mut expr.args[0]);
        } else {
            let [target, value] = expr.take_args();
            let (mut steps, place) = self.pinned(target, may_write(&value));
            self.write(place, value, &mut steps);
            expr.replace(Expr::comma(steps));
        }
    }

    fn write(&mut self, place: Place, value: Expr, steps: &mut Vec<Expr>) {
        let ty = value.ty.clone();
        match place {
            Whole(stored, true) if ty.is_matrix() => self.write(
                Whole(stored, false),
                Expr::native("transpose", vec![value], ty.transposed()),
                steps,
            ),
            Whole(stored, row_major)
                if stored.ty == ty && !(row_major && ty.innermost().is_matrix()) =>
            {
                steps.push(Expr::assign(stored, value))
            }
            Whole(stored, _) if matches!(stored.ty, Type::Atomic(_)) => {
                let bits = match ty {
                    Type::FLOAT => value.wrapped(Op::Builtin(Builtin::Bitcast), Type::UINT),
                    Type::BOOL => value.cast(Scalar::Uint),
                    _ => value,
                };
                let args = vec![stored.address(), bits];
                steps.push(Expr::native_effect("atomicStore", args, Type::Void));
            }
            Whole(stored, _) if stored.ty.width().is_some() => {
                let scalar = stored.ty.scalar().unwrap_or(Scalar::Uint);
                steps.push(Expr::assign(
                    stored.leading(ty.width().unwrap_or(1)),
                    value.cast(scalar),
                ));
            }
            _ if ty.is_scalar() => self.write(self.part(&place, &ty, 0), value, steps),
            _ => {
                let (origin, aliased) = (value.origin, value.names(|id| self.vars.contains(&id)));
                let mut value = share(self.module, value, "value", aliased);
                for (index, _) in self.parts(&ty, origin) {
                    let part = self.module.part(value.get(), index);
                    self.write(self.part(&place, &ty, index), part, steps);
                }
            }
        }
    }
}
