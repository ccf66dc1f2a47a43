//! Constructors and initialisers. Their values are flattened to numbers, which fill the type in order.
//!
//! A value that fits a part is used whole, so that well-nested source keeps its shape.

use super::types::Declarator;
use super::*;
use std::collections::VecDeque;

/// The values that are still to be used.
type Pieces = VecDeque<Expr>;

impl Checker<'_> {
    /// `(a, b, ..)`
    pub fn arguments(&mut self) -> Checked<Vec<Expr>> {
        self.parenthesised(|checker| checker.operand(0, Self::assignment))
    }

    pub fn constructor(
        &mut self,
        declared: &Declared,
        mut args: Vec<Expr>,
        range: &Tokens,
    ) -> Checked<Expr> {
        if args.len() == 1 {
            return self.cast(args.remove(0), declared, range);
        }
        let mut pieces = self.pieces(args, &declared.ty, range)?;
        let built = self.assemble(&declared.ty, &mut pieces, range)?;
        Ok(Expr {
            precision: declared.precision,
            ..built
        })
    }

    /// The value after a declarator's `=`, if it has one. An array with no size gets that of its value.
    pub fn initial_value(&mut self, declarator: &mut Declarator) -> Checked<Option<Expr>> {
        let Declarator {
            declared,
            range,
            name,
            ..
        } = declarator;
        let init = self
            .eat("=")
            .then(|| self.initialiser(&declared.ty, range))
            .transpose()?;
        match (declared.ty.element(), &init) {
            (Some((_, 0)), Some(init)) => declared.ty = init.ty.clone(),
            (Some((_, 0)), None) => {
                return self.error(range, format!("the array `{name}` needs a size"));
            }
            _ => {}
        }
        Ok(init)
    }

    pub fn initialiser(&mut self, ty: &Type, range: &Tokens) -> Checked<Expr> {
        let start = self.at();
        if self.peek() != "{" {
            let value = self.operand(1, Self::assignment)?;
            let is_sized_by_value = matches!((ty.element(), value.ty.element()), (Some((wanted, 0)), Some((given, _))) if wanted == given && matches!(value.ty, Type::Array(..)));
            return if is_sized_by_value {
                Ok(value)
            } else {
                self.convert(value, ty, &self.since(start))
            };
        }
        let lead = self.lead_at(start, 0).filter(|lead| !lead.notes.is_empty());
        let mut values = Vec::new();
        self.braces(&mut values, None)?;
        let mut ty = ty.clone();
        if let Some((element, 0)) = ty.element() {
            let count = self.count(&values) / element.components(self.module).max(1);
            ty = Type::array(element, count.max(1) as u32);
            self.bound(&ty, range)?;
        }
        let range = self.since(start);
        let mut pieces = self.pieces(values, &ty, &range)?;
        let value = match pieces.len() {
            1 => self.fill(&ty, &mut pieces, &range)?,
            _ => self.assemble(&ty, &mut pieces, &range)?,
        };
        Ok(Expr {
            lead,
            origin: self.origin(&range),
            ..value
        })
    }

    /// Reads the values in braces, however they nest. The first gets `lead`, which stood before an inner brace.
    fn braces(&mut self, values: &mut Vec<Expr>, mut lead: Option<Box<Lead>>) -> Checked<()> {
        self.advance();
        while self.peek() != "}" {
            let own = self.lead_at(self.at(), 0);
            let lead = joined(lead.take(), own);
            if self.peek() == "{" {
                self.braces(values, lead)?;
            } else {
                values.push(Expr {
                    lead,
                    ..self.assignment()?
                });
            }
            if !self.eat(",") {
                break;
            }
        }
        self.expect("}")
    }

    fn count(&self, values: &[Expr]) -> usize {
        values.iter().fold(0, |sum, value| {
            value.ty.components(self.module).saturating_add(sum)
        })
    }

    /// The values, if they hold just the numbers that `ty` needs.
    fn pieces(&mut self, values: Vec<Expr>, ty: &Type, range: &Tokens) -> Checked<Pieces> {
        let has_no_numbers = |ty: &Type| *ty == Type::Void || self.is_resource(ty);
        let (given, needed) = (self.count(&values), ty.components(self.module));
        if has_no_numbers(ty)
            || values.iter().any(|value| has_no_numbers(&value.ty))
            || given != needed
        {
            let message = format!(
                "`{}` holds {needed} numbers, and this gives {given}",
                self.show(ty)
            );
            return self.error(range, message);
        }
        Ok(values.into())
    }

    /// A value with several uses: repeated if it is a constant or a place, or else kept in a temporary.
    pub fn reused(&mut self, value: Expr, name: &str, range: &Tokens) -> Checked<Shared> {
        self.spend(4 * value.size(), range)?;
        Ok(match fold::value(self.module, &value) {
            Some(_) => Shared::repeated(value),
            None => share(self.module, value, name, false),
        })
    }

    /// Counts operands that the source does not spell.
    pub fn spend(&mut self, operands: usize, range: &Tokens) -> Checked<()> {
        let span = self.span(range);
        self.module
            .repeat(operands, span)
            .or_else(|problem| self.report(problem))
    }

    /// A cast between a struct or an array and anything else: a scalar fills it, and other values give their first numbers.
    pub fn reshaped(&mut self, value: Expr, ty: &Type, range: &Tokens) -> Checked<Expr> {
        let needed = ty.components(self.module);
        if value.ty.is_scalar() {
            self.spend(needed.saturating_mul(value.size()), range)?;
            let mut value = self.reused(value, "value", range)?;
            return self.fill(ty, &mut (0..needed).map(|_| value.get()).collect(), range);
        }
        let is_numeric = ty.scalar().and(value.ty.scalar()).is_some();
        if is_numeric || value.ty.components(self.module) < needed {
            return self.error(
                range,
                format!(
                    "`{}` cannot be cast to `{}`",
                    self.show(&value.ty),
                    self.show(ty)
                ),
            );
        }
        self.fill(ty, &mut [value].into(), range)
    }

    /// The scalars of a value, in order.
    pub fn scalars(&mut self, value: Expr, range: &Tokens) -> Checked<Vec<Expr>> {
        let (mut pieces, mut scalars) = (Pieces::from([value]), Vec::new());
        while let Some(piece) = pieces.pop_front() {
            match piece.ty.is_scalar() {
                true => scalars.push(piece),
                false => self.take_apart(piece, &mut pieces, range)?,
            }
        }
        Ok(scalars)
    }

    /// Puts the members, elements or components of `whole` before the other pieces.
    fn take_apart(&mut self, mut whole: Expr, pieces: &mut Pieces, range: &Tokens) -> Checked<()> {
        self.spend(
            whole
                .ty
                .components(self.module)
                .saturating_mul(whole.size()),
            range,
        )?;
        let (lead, parts, is_vector) = (
            whole.lead.take(),
            whole.ty.parts(self.module),
            whole.ty.is_vector(),
        );
        let mut whole = self.reused(whole, "value", range)?;
        let part = |(index, _): (u32, Type)| match is_vector {
            true => whole.get().swizzle(&[index as u8]),
            false => self.module.part(whole.get(), index),
        };
        let mut parts: Vec<Expr> = parts.into_iter().map(part).collect();
        if let Some(first) = parts.first_mut() {
            first.lead = lead;
        }
        parts
            .into_iter()
            .rev()
            .for_each(|part| pieces.push_front(part));
        Ok(())
    }

    /// The next piece that has no more than `most` components in a row.
    fn next_narrow(&mut self, most: u8, pieces: &mut Pieces, range: &Tokens) -> Checked<Expr> {
        while let Some(piece) = pieces.pop_front() {
            match piece.ty.width() {
                Some(width) if width <= most => return Ok(piece),
                _ => self.take_apart(piece, pieces, range)?,
            }
        }
        self.error(range, "there are too few numbers here")
    }

    /// A value of `ty` from the first pieces.
    pub fn fill(&mut self, ty: &Type, pieces: &mut Pieces, range: &Tokens) -> Checked<Expr> {
        let fits = |piece: &Expr| {
            ty.scalar()
                .map_or(piece.ty.clone(), |scalar| piece.ty.with_scalar(scalar))
                == *ty
        };
        let whole = match pieces.front().is_some_and(fits) {
            true => pieces.pop_front(),
            false => ty
                .is_scalar()
                .then(|| self.next_narrow(1, pieces, range))
                .transpose()?,
        };
        if let Some(whole) = whole {
            return self.convert(whole, ty, range);
        }
        // The line break before its first number belongs before the whole.
        let lead = pieces.front_mut().and_then(|first| first.lead.take());
        Ok(Expr {
            lead,
            ..self.assemble(ty, pieces, range)?
        })
    }

    /// A constructor of `ty` from the first pieces.
    fn assemble(&mut self, ty: &Type, pieces: &mut Pieces, range: &Tokens) -> Checked<Expr> {
        let (mut args, count) = (Vec::new(), ty.components(self.module));
        if let Some(mut missing) = ty.width() {
            while missing > 0 {
                args.push(self.next_narrow(missing, pieces, range)?);
                missing -= args.last().and_then(|last| last.ty.width()).unwrap_or(1);
            }
        } else if ty.is_matrix()
            && pieces
                .iter()
                .take(count)
                .filter(|piece| piece.ty.is_scalar())
                .count()
                == count
        {
            args.extend(pieces.drain(..count));
        } else {
            self.spend(
                ty.element().map_or(0, |(_, length)| {
                    (length as usize).saturating_sub(pieces.len())
                }),
                range,
            )?;
            for (_, part) in ty.parts(self.module) {
                args.push(self.fill(&part, pieces, range)?);
            }
        }
        Ok(Expr {
            origin: self.origin(range),
            ..Expr::construct(ty.clone(), args)
        })
    }
}

fn joined(outer: Option<Box<Lead>>, inner: Option<Box<Lead>>) -> Option<Box<Lead>> {
    outer.into_iter().chain(inner).reduce(|mut outer, inner| {
        outer.newline |= inner.newline;
        outer.notes.extend(inner.notes);
        outer
    })
}
