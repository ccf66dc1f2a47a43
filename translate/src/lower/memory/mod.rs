//! Reads and writes buffers and workgroup memory through their stored types.

mod atomics;
mod stored;

use super::support::share::{expand_compound, may_write, pin, share};

use crate::diagnostic::Problem;
use crate::limits;
use crate::tree::*;
use rustc_hash::FxHashSet;

/// About how many operands it takes to name one part of a value.
const OPERANDS_IN_PART: usize = 5;

/// Where a GLSL value lies in memory.
enum Place {
    Whole {
        stored: Expr,
        row_major: bool,
    },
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
    let vars = stored::retype(module, targets, problems);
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
                expr.replace(
                    Expr::native("arrayLength", vec![array.address()], Type::UINT)
                        .cast(Scalar::Int),
                );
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
            Place::Whole { stored, .. } => stored,
            Place::Scattered(mut parts) => parts.remove(0),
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
            Place::Whole { stored, row_major } => {
                stored.ty == chain.ty
                    && same_steps(&stored, chain)
                    && !(row_major && chain.any(&|node| node.ty.innermost().is_matrix()))
            }
            Place::Scattered(_) => false,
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
        if let place @ Place::Whole { .. } = self.place(&chain)
            && single
            && !matches!(&place, Place::Whole { stored, .. } if matches!(stored.ty, Type::Array(..)))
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
        let whole = |stored: Expr, row_major: bool| Place::Whole { stored, row_major };
        let Some(base) = chain.args.first() else {
            return whole(
                chain
                    .root()
                    .map_or_else(Expr::default, |id| self.module.var(id)),
                false,
            );
        };
        let index = || chain.args[1].clone();
        // An element of a row-major matrix is the other way round.
        if chain.op == Op::Index
            && base.op == Op::Index
            && base.args[0].ty.is_matrix()
            && let Place::Whole {
                stored,
                row_major: true,
            } = self.place(&base.args[0])
        {
            return whole(stored.index(index()).index(base.args[1].clone()), false);
        }
        match (self.place(base), &chain.op) {
            (place, Op::Member(field)) => self.part(&place, &base.ty, *field),
            (
                Place::Whole {
                    stored,
                    row_major: true,
                },
                Op::Index,
            ) if base.ty.is_matrix() => Place::Scattered(
                (0..chain.ty.width().unwrap_or(0))
                    .map(|row| stored.clone().index(Expr::int(row.into())).index(index()))
                    .collect(),
            ),
            (Place::Whole { stored, row_major }, Op::Index) => {
                whole(stored.index(index()), row_major)
            }
            (Place::Whole { stored, .. }, Op::Swizzle(swizzle)) if stored.ty.is_vector() => {
                let ty = chain
                    .ty
                    .with_scalar(stored.ty.scalar().unwrap_or(Scalar::Float));
                whole(Expr::new(Op::Swizzle(*swizzle), vec![stored], ty), false)
            }
            (Place::Whole { stored, .. }, Op::Swizzle(swizzle)) => Place::Scattered(
                swizzle
                    .components()
                    .iter()
                    .map(|&at| stored.clone().index(Expr::int(at.into())))
                    .collect(),
            ),
            (Place::Scattered(parts), Op::Swizzle(swizzle)) => Place::Scattered(
                swizzle
                    .components()
                    .iter()
                    .map(|&at| parts[usize::from(at)].clone())
                    .collect(),
            ),
            // `swizzle_chains` has left no index on a swizzle.
            (place, _) => place,
        }
    }

    /// A field of a struct, or an element of anything else.
    fn part(&self, place: &Place, ty: &Type, index: u32) -> Place {
        match (place, ty) {
            (Place::Whole { stored, row_major }, Type::Struct(id)) => Place::Whole {
                stored: self.module.member(stored.clone(), index),
                row_major: *row_major || self.module[*id].fields[index as usize].row_major,
            },
            (Place::Whole { stored, row_major }, _) => Place::Whole {
                stored: stored.clone().index(Expr::int(index as i32)),
                row_major: *row_major,
            },
            (Place::Scattered(parts), _) => Place::Whole {
                stored: parts[index as usize].clone(),
                row_major: false,
            },
        }
    }

    /// The index and type of each part of a value that has to be converted piece by piece.
    fn parts(&mut self, ty: &Type, origin: Origin) -> Vec<(u32, Type)> {
        if ty.components(self.module) > limits::UNROLLED_COMPONENTS {
            self.problems.push(limits::exceeded(
                origin.span,
                "an array converted to or from its buffer layout, in scalars,",
                limits::UNROLLED_COMPONENTS,
            ));
            return Vec::new();
        }
        let parts = ty.parts(self.module);
        let room = self
            .module
            .repeat(OPERANDS_IN_PART * parts.len(), origin.span);
        room.map(|()| parts).unwrap_or_else(|problem| {
            self.problems.push(problem);
            Vec::new()
        })
    }

    fn read(&mut self, place: Place, ty: &Type) -> Expr {
        match place {
            Place::Whole {
                stored,
                row_major: true,
            } if ty.is_matrix() => {
                let transposed = self.read(
                    Place::Whole {
                        stored,
                        row_major: false,
                    },
                    &ty.transposed(),
                );
                Expr::native("transpose", vec![transposed], ty.clone())
            }
            Place::Whole { stored, row_major }
                if stored.ty == *ty && !(row_major && ty.innermost().is_matrix()) =>
            {
                stored
            }
            Place::Whole {
                stored:
                    stored @ Expr {
                        ty: Type::Atomic(scalar),
                        ..
                    },
                ..
            } => {
                let bits = Expr::native("atomicLoad", vec![stored.address()], Type::Scalar(scalar));
                match *ty {
                    Type::FLOAT => bits.wrapped(Op::Builtin(Builtin::Bitcast), Type::FLOAT),
                    Type::BOOL => bits.cast(Scalar::Bool),
                    _ => bits,
                }
            }
            Place::Whole { stored, .. } if stored.ty.width().is_some() => {
                let value = stored.swizzle(&[0, 1, 2, 3][..usize::from(ty.width().unwrap_or(1))]);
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
            Place::Whole {
                stored,
                row_major: true,
            } if ty.is_matrix() => self.write(
                Place::Whole {
                    stored,
                    row_major: false,
                },
                Expr::native("transpose", vec![value], ty.transposed()),
                steps,
            ),
            Place::Whole { stored, row_major }
                if stored.ty == ty && !(row_major && ty.innermost().is_matrix()) =>
            {
                steps.push(Expr::assign(stored, value))
            }
            Place::Whole { stored, .. } if matches!(stored.ty, Type::Atomic(_)) => {
                let bits = match ty {
                    Type::FLOAT => value.wrapped(Op::Builtin(Builtin::Bitcast), Type::UINT),
                    Type::BOOL => value.cast(Scalar::Uint),
                    _ => value,
                };
                let args = vec![stored.address(), bits];
                steps.push(Expr::native_effect("atomicStore", args, Type::Void));
            }
            Place::Whole { stored, .. } if stored.ty.width().is_some() => {
                let scalar = stored.ty.scalar().unwrap_or(Scalar::Uint);
                steps.push(Expr::assign(
                    stored.swizzle(&[0, 1, 2, 3][..usize::from(ty.width().unwrap_or(1))]),
                    value.cast(scalar),
                ));
            }
            _ if ty.is_scalar() => self.write(self.part(&place, &ty, 0), value, steps),
            _ => {
                let (origin, aliased) = (
                    value.origin,
                    value.any(&|node| matches!(node.op, Op::Var(id) if self.vars.contains(&id))),
                );
                let mut value = share(self.module, value, "value", aliased);
                for (index, _) in self.parts(&ty, origin) {
                    self.write(
                        self.part(&place, &ty, index),
                        self.module.part(value.get(), index),
                        steps,
                    );
                }
            }
        }
    }
}
