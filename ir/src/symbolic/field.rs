//! Tells equal polynomials by their values at two random points of a prime field.
//!
//! Whatever is not a sum, a product or a quotient counts as a variable. Two that differ agree at a
//! random point with a chance of their degree over the prime, which is about 2^62.

use super::term::Term;
use crate::scramble;

/// Far from any power of two, since shifts multiply by those.
const PRIME: u64 = 0x35a4_e9c2_7b1d_6f61;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint([u64; 2]);

fn multiply(a: u64, b: u64) -> u64 {
    (u128::from(a) * u128::from(b) % u128::from(PRIME)) as u64
}

fn power(mut base: u64, mut exponent: u64) -> u64 {
    let mut result = 1;
    while exponent > 0 {
        if exponent % 2 == 1 {
            result = multiply(result, base);
        }
        (base, exponent) = (multiply(base, base), exponent / 2);
    }
    result
}

fn inverse(of: u64) -> u64 {
    power(of, PRIME - 2)
}

/// `digits * base ^ exponent`
fn scaled(digits: u64, base: u64, exponent: i32) -> u64 {
    let scale = power(base, exponent.unsigned_abs().into());
    multiply(digits, if exponent < 0 { inverse(scale) } else { scale })
}

/// The shortest decimal that reads as `size`: its digits and their power of ten.
fn decimal(size: f32) -> (u64, i32) {
    let text = format!("{size:e}");
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    let digits = digits.replace('.', "");
    let exponent = exponent.parse().unwrap_or(0) + 1 - digits.len() as i32;
    (digits.parse().unwrap_or(0), exponent)
}

/// The simplest number that an author or a compiler could have rounded to a positive `size`, so
/// that 0.33333334 is a third and 0.1 a tenth.
fn intended(size: f64) -> u64 {
    let is_near = |number: f64| (number / size - 1.0).abs() <= 1.5 * f64::from(f32::EPSILON);
    let exponent = size.log2().floor() as i32;
    let mantissa = size / 2f64.powi(exponent);
    let divisor = size.recip().round();
    if size.fract() == 0.0 && size < 2f64.powi(61) {
        return size as u64;
    }
    if (mantissa * 4096.0).fract() == 0.0 {
        return scaled((mantissa * 4096.0) as u64, 2, exponent - 12);
    }
    if divisor <= 2f64.powi(17) && is_near(divisor.recip()) {
        return inverse(divisor as u64);
    }
    let numerator = |denominator: u32| (mantissa * f64::from(denominator)).round();
    let fits = |&by: &u32| is_near(numerator(by) / f64::from(by) * 2f64.powi(exponent));
    if let Some(by) = (1..256).find(fits) {
        return multiply(
            scaled(numerator(by) as u64, 2, exponent),
            inverse(by.into()),
        );
    }
    let (own, reciprocal) = (decimal(size as f32), decimal(size.recip() as f32));
    match own.0 >= 1_000_000 && (1..1_000_000).contains(&reciprocal.0) {
        true => inverse(scaled(reciprocal.0, 10, reciprocal.1)),
        false => scaled(own.0, 10, own.1),
    }
}

impl Fingerprint {
    pub fn of_unknown(term: Term) -> Self {
        Self([1, 2].map(|point| scramble(u64::from(term.0) << 2 | point) % PRIME))
    }

    pub fn of_number(number: f64, term: Term) -> Self {
        match number {
            0.0 => Self([0; 2]),
            _ if !number.is_finite() => Self::of_unknown(term),
            ..0.0 => Self([intended(-number); 2]).negate(),
            _ => Self([intended(number); 2]),
        }
    }

    fn zip(self, other: Self, op: impl Fn(u64, u64) -> u64) -> Self {
        Self([0, 1].map(|point| op(self.0[point], other.0[point])))
    }

    pub fn plus(self, other: Self) -> Self {
        self.zip(other, |a, b| (a + b) % PRIME)
    }

    pub fn negate(self) -> Self {
        Self(self.0.map(|value| (PRIME - value) % PRIME))
    }

    pub fn multiply(self, other: Self) -> Self {
        self.zip(other, multiply)
    }

    pub fn divide(self, by: Self) -> Option<Self> {
        (!by.0.contains(&0)).then(|| self.multiply(Self(by.0.map(inverse))))
    }

    /// Its value, if no variable is left in it and it is a 32-bit integer.
    pub fn integer(self) -> Option<i32> {
        let [value, other] = self.0.map(|value| match value > PRIME / 2 {
            true => value as i64 - PRIME as i64,
            false => value as i64,
        });
        i32::try_from(value).ok().filter(|_| value == other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_modulus_is_prime() {
        // Miller-Rabin with these bases decides every number of 64 bits.
        let twos = (PRIME - 1).trailing_zeros();
        for base in [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37] {
            let first = power(base, (PRIME - 1) >> twos);
            let mut squares = (0..twos).map(|times| power(first, 1 << times));
            assert!(first == 1 || squares.any(|square| square == PRIME - 1));
        }
    }

    #[test]
    fn a_constant_is_read_as_the_number_that_was_meant() {
        let read = |number: f32| Fingerprint::of_number(number.into(), Term::FALSE);
        for divisor in [3.0, 24.0, 255.0, 65535.0, 0.7, -2.2, 1.055] {
            let product = read(divisor).multiply(read(1.0 / divisor));
            assert_eq!(product.integer(), Some(1), "{divisor}");
        }
        assert_eq!(read(0.299).plus(read(0.587)).plus(read(0.114)), read(1.0));
        assert_ne!(read(0.33333), read(1.0 / 3.0));
    }
}
