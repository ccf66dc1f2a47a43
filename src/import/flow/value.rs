//! The values that the interpreter computes with.

use std::collections::BTreeSet;
use std::rc::Rc;

use naga::{GlobalVariable, Handle};

use super::form::{Form, Symbol};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Number {
    /// Ignores rounding and clamping. After a branch it is that of the side with a texel or another tracked symbol.
    pub form: Form,
    /// The form is approximate, as after rounding or a merge, so it cannot decide a branch.
    pub rough: bool,
    /// The last thing done to it was to clamp it.
    pub clamped: bool,
    /// The textures whose contents reach it.
    pub sources: BTreeSet<Rc<str>>,
    /// The stage inputs that reach it.
    pub inputs: Locations,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Locations(u64);

impl Locations {
    pub fn only(location: u32) -> Self {
        Self(1u64.checked_shl(location).unwrap_or(0))
    }

    pub fn contains(self, location: u32) -> bool {
        self.0 & Self::only(location).0 != 0
    }
}

impl Number {
    pub fn of(form: Form) -> Self {
        Self {
            form,
            ..Self::default()
        }
    }

    pub fn constant(value: f64) -> Self {
        Self::of(Form::constant(value))
    }

    /// `form`, computed from `operands`.
    pub fn derived<'a>(form: Form, operands: impl IntoIterator<Item = &'a Number>) -> Self {
        let is_constant = form.as_constant().is_some();
        operands
            .into_iter()
            .fold(Self::of(form), |mut result, operand| {
                // Two texels of one texture share a symbol, so terms that cancel need not be equal.
                result.rough |=
                    operand.rough || (is_constant && operand.form.as_constant().is_none());
                result.inputs.0 |= operand.inputs.0;
                result.sources.extend(operand.sources.iter().cloned());
                result
            })
    }

    /// Its value, if that is the same in every invocation.
    pub fn known(&self) -> Option<f64> {
        self.form.as_constant().filter(|_| !self.rough)
    }

    /// The texture that it was read from, if nothing has been done to it since.
    pub fn raw_texel(&self) -> Option<&Rc<str>> {
        match self.form.as_affine() {
            Some((Symbol::Texel(texture, _), 1.0, 0.0)) => Some(texture),
            _ => None,
        }
    }

    /// One or the other.
    pub fn either(&self, other: &Self) -> Self {
        if self.form == other.form {
            return Self {
                clamped: self.clamped && other.clamped,
                ..Self::derived(self.form.clone(), [self, other])
            };
        }
        let telling = |form: &Form| {
            let tracked = |symbol: &Symbol| *symbol != Symbol::Other;
            let from_texture = form
                .symbols()
                .any(|symbol| matches!(symbol, Symbol::Texel(..)));
            (
                from_texture,
                form.symbols().any(tracked),
                form.as_constant().is_none(),
                form.offset() != 0.0,
            )
        };
        let form = if telling(&other.form) > telling(&self.form) {
            &other.form
        } else {
            &self.form
        };
        Self {
            rough: true,
            ..Self::derived(form.clone(), [self, other])
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Also stands for a whole vector, array or struct in which every number is like this one.
    Number(Rc<Number>),
    Parts(Rc<Vec<Value>>),
    Pointer(Rc<Place>),
}

/// A variable, and the indexes that lead into it. `None` is an index that is not known.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub root: Root,
    pub path: Vec<Option<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    /// A local or private variable, by its position in the interpreter's state.
    Slot(usize),
    /// A texture, a buffer or shared memory.
    Resource(Handle<GlobalVariable>),
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Number(Rc::new(number))
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(parts: I) -> Self {
        Self::Parts(Rc::new(parts.into_iter().collect()))
    }
}

impl Value {
    pub fn unknown() -> Self {
        Number::of(Form::other()).into()
    }

    pub fn part(&self, index: Option<usize>) -> Self {
        match (self, index) {
            (Self::Number(_), _) => self.clone(),
            (Self::Parts(parts), Some(index)) => {
                parts.get(index).cloned().unwrap_or_else(Self::unknown)
            }
            (Self::Parts(parts), None) => (parts.iter().cloned())
                .reduce(|a, b| a.either(&b))
                .unwrap_or_else(Self::unknown),
            (Self::Pointer(place), _) => {
                let mut place = Place::clone(place);
                place.path.push(index);
                Self::Pointer(Rc::new(place))
            }
        }
    }

    /// Every number in it, in order.
    pub fn numbers(&self) -> Vec<Number> {
        match self {
            Self::Number(number) => vec![Number::clone(number)],
            Self::Parts(parts) => parts.iter().flat_map(Self::numbers).collect(),
            Self::Pointer(_) => Vec::new(),
        }
    }

    pub fn known(&self) -> Option<f64> {
        match self {
            Self::Number(number) => number.known(),
            _ => None,
        }
    }

    /// A value of which nothing is known but the textures that reach it.
    pub fn blend(operands: &[Value]) -> Self {
        let numbers: Vec<Number> = operands.iter().flat_map(Self::numbers).collect();
        Number::derived(Form::other(), &numbers).into()
    }

    /// Applies `operation` component by component. A single number pairs with every component.
    pub fn each(operands: &[Value], operation: &mut impl FnMut(&[&Number]) -> Number) -> Self {
        let mut numbers = Vec::new();
        for operand in operands {
            match operand {
                Self::Number(number) => numbers.push(&**number),
                Self::Pointer(_) => return operand.clone(),
                Self::Parts(parts) => {
                    let nth = |index| {
                        operands
                            .iter()
                            .map(|operand| operand.part(Some(index)))
                            .collect::<Vec<_>>()
                    };
                    return (0..parts.len())
                        .map(|index| Self::each(&nth(index), operation))
                        .collect();
                }
            }
        }
        operation(&numbers).into()
    }

    pub fn either(&self, other: &Self) -> Self {
        let is_shared = match (self, other) {
            (Self::Number(a), Self::Number(b)) => Rc::ptr_eq(a, b),
            (Self::Parts(a), Self::Parts(b)) => Rc::ptr_eq(a, b),
            _ => false,
        };
        if is_shared || self == other {
            return self.clone();
        }
        Self::each(&[self.clone(), other.clone()], &mut |pair| {
            pair[0].either(pair[1])
        })
    }

    pub fn roughened(&self) -> Self {
        Self::each(std::slice::from_ref(self), &mut |one| Number {
            rough: true,
            ..one[0].clone()
        })
    }

    /// This value with `new` stored at `path`. `widths` has the number of parts at each step, if few.
    pub fn with(&self, path: &[Option<usize>], widths: &[Option<usize>], new: &Value) -> Self {
        let Some((index, rest)) = path.split_first() else {
            return new.clone();
        };
        let Some((Some(width), widths)) = widths.split_first() else {
            return Self::blend(&[self.clone(), new.clone()]);
        };
        let part = |at: usize| {
            let old = self.part(Some(at));
            match index {
                Some(index) if *index != at => old,
                Some(_) => old.with(rest, widths, new),
                None => old.either(&old.with(rest, widths, new)),
            }
        };
        (0..*width).map(part).collect()
    }
}
