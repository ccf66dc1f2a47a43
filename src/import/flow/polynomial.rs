//! Polynomials over a shader's inputs.

use std::collections::BTreeMap;
use std::rc::Rc;

/// Coordinates are short sums of short products. Anything longer is colour arithmetic.
const MAX_TERMS: usize = 8;
const MAX_FACTORS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symbol {
    /// The location of a stage input, and a component of it.
    Varying(u32, usize),
    /// A component of the fragment's position or of the invocation's id.
    Pixel(usize),
    /// A component of the workgroup's id.
    Group(usize),
    /// A uniform field, and which of its numbers.
    Uniform(Rc<str>, usize),
    /// A channel read from a texture.
    Texel(Rc<str>, usize),
    /// A texture's width or height.
    Size(Rc<str>, usize),
    /// Stands for all that is not tracked.
    Other,
}

impl Symbol {
    /// The name of the uniform field that it is a number of.
    pub fn field(&self) -> Option<&Rc<str>> {
        match self {
            Self::Uniform(field, _) => Some(field),
            _ => None,
        }
    }

    /// Whether it tells where in the picture an invocation is.
    pub fn is_position(&self) -> bool {
        matches!(self, Self::Varying(..) | Self::Pixel(_) | Self::Group(_))
    }
}

/// Symbols with their exponents.
pub type Product = BTreeMap<Symbol, i8>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Polynomial(BTreeMap<Product, f64>);

impl Polynomial {
    pub fn constant(value: f64) -> Self {
        Self::default().with_term(Product::new(), value)
    }

    pub fn symbol(symbol: Symbol) -> Self {
        Self::default().with_term(Product::from([(symbol, 1)]), 1.0)
    }

    pub fn other() -> Self {
        Self::symbol(Symbol::Other)
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Product, f64)> {
        self.0.iter().map(|(product, factor)| (product, *factor))
    }

    pub fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        self.0.keys().flat_map(Product::keys)
    }

    /// The factor of the term that has just these symbols.
    pub fn factor(&self, product: &Product) -> Option<f64> {
        self.0.get(product).copied()
    }

    /// The term with no symbol in it.
    pub fn offset(&self) -> f64 {
        self.factor(&Product::new()).unwrap_or(0.0)
    }

    pub fn as_constant(&self) -> Option<f64> {
        self.symbols().next().is_none().then(|| self.offset())
    }

    /// `(symbol, a, b)` if this is `a * symbol + b`.
    pub fn as_affine(&self) -> Option<(&Symbol, f64, f64)> {
        let mut terms = self.terms().filter(|(product, _)| !product.is_empty());
        let (product, factor) = terms.next().filter(|_| terms.next().is_none())?;
        let (symbol, exponent) = product.first_key_value()?;
        (product.len() == 1 && *exponent == 1 && *symbol != Symbol::Other)
            .then(|| (symbol, factor, self.offset()))
    }

    pub fn plus(&self, other: &Self, sign: f64) -> Self {
        let add = |sum: Self, (product, factor): (&Product, f64)| {
            sum.with_term(product.clone(), sign * factor)
        };
        other.terms().fold(self.clone(), add).bounded()
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut result = Self::default();
        for (left, left_factor) in self.terms() {
            for (right, right_factor) in other.terms() {
                let mut product = left.clone();
                for (symbol, exponent) in right {
                    *product.entry(symbol.clone()).or_default() += exponent;
                }
                product.retain(|symbol, exponent| *exponent != 0 || *symbol == Symbol::Other);
                result = result.with_term(product, left_factor * right_factor);
            }
        }
        result.bounded()
    }

    pub fn reciprocal(&self) -> Self {
        match self.0.first_key_value() {
            Some((product, factor)) if self.0.len() == 1 => {
                let inverted = product
                    .iter()
                    .map(|(symbol, exponent)| (symbol.clone(), -exponent));
                Self::default().with_term(inverted.collect(), 1.0 / factor)
            }
            _ => Self::other(),
        }
    }

    /// Replaces each symbol for which `meaning` has a polynomial.
    pub fn substitute(&self, meaning: impl Fn(&Symbol) -> Option<Self>) -> Self {
        let mut sum = Self::default();
        for (product, factor) in self.terms() {
            let mut term = Self::constant(factor);
            for (symbol, exponent) in product {
                let mut base = meaning(symbol).unwrap_or_else(|| Self::symbol(symbol.clone()));
                if *exponent < 0 {
                    base = base.reciprocal();
                }
                term = (0..exponent.abs()).fold(term, |term, _| term.times(&base));
            }
            sum = sum.plus(&term, 1.0);
        }
        sum
    }

    fn with_term(mut self, product: Product, factor: f64) -> Self {
        let factors: usize = product
            .values()
            .map(|exponent| usize::from(exponent.unsigned_abs()))
            .sum();
        if product.contains_key(&Symbol::Other) || factors > MAX_FACTORS || !factor.is_finite() {
            self.0.insert(Product::from([(Symbol::Other, 1)]), 1.0);
            return self;
        }
        let sum = self.0.remove(&product).unwrap_or(0.0) + factor;
        if sum != 0.0 {
            self.0.insert(product, sum);
        }
        self
    }

    fn bounded(self) -> Self {
        if self.0.len() > MAX_TERMS {
            Self::other()
        } else {
            self
        }
    }
}
