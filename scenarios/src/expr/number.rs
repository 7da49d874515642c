//! Arithmetic on whole numbers and fractions, with overflow as an error.

use std::cmp::Ordering;
use std::fmt;

use super::value::Outcome;

/// Whole numbers stay whole until they meet a fraction.
#[derive(Clone, Copy)]
pub(crate) enum Number {
    Whole(i64),
    Float(f64),
}

impl Number {
    pub(super) fn float(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Float(float) => float,
        }
    }

    /// Itself, unless it is NaN or infinite.
    pub(super) fn finite(self) -> Outcome<Self> {
        if self.float().is_finite() { Ok(self) } else { Err(format!("a calculation gave {self}")) }
    }

    /// Neither may be NaN.
    pub(super) fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => a.cmp(b),
            (a, b) => a.float().partial_cmp(&b.float()).expect("NaN is refused before this"),
        }
    }

    /// Applies a function of one number, or a sign.
    pub(super) fn unary(self, name: &str) -> Outcome<Self> {
        let whole = |result: Option<i64>| {
            result.map(Self::Whole).ok_or_else(|| format!("{name}({self}) overflows"))
        };
        let float = match (name, self) {
            ("+", _) => return Ok(self),
            ("-", Self::Whole(x)) => return whole(x.checked_neg()),
            ("abs", Self::Whole(x)) => return whole(x.checked_abs()),
            ("-", _) => -self.float(),
            ("abs", _) => self.float().abs(),
            ("sqrt", _) => self.float().sqrt(),
            ("floor", _) => self.float().floor(),
            ("ceiling", _) => self.float().ceil(),
            ("round", _) => self.float().round(),
            _ => unreachable!("the checker allows no `{name}` of one number"),
        };
        Ok(Self::Float(float))
    }

    /// Applies an operator, or a function of two numbers.
    pub(super) fn binary(self, name: &str, other: Self) -> Outcome<Self> {
        let (a, b) = (self.float(), other.float());
        let float = match (name, self, other) {
            ("min", ..) => return Ok(std::cmp::min_by(self, other, Self::compare)),
            ("max", ..) => return Ok(std::cmp::max_by(other, self, Self::compare)),
            ("hypot", ..) => libm::hypot(a, b),
            (_, Self::Whole(a), Self::Whole(b)) => return whole(a, name, b).map(Self::Whole),
            ("+", ..) => a + b,
            ("-", ..) => a - b,
            ("*", ..) => a * b,
            ("/", ..) => a / b,
            ("%", ..) => a % b,
            ("**", ..) => libm::pow(a, b),
            _ => unreachable!("the checker allows no `{name}` of two numbers"),
        };
        Ok(Self::Float(float))
    }
}

fn whole(a: i64, sign: &str, b: i64) -> Outcome<i64> {
    let result = match sign {
        "/" | "%" if b == 0 => return Err(format!("Division by zero: {a} {sign} {b}")),
        "**" if b < 0 => return Err(format!("a whole number has no negative power: {a} ** {b}")),
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" => a.checked_div(b),
        "%" => a.checked_rem(b),
        "**" => u32::try_from(b).ok().and_then(|b| a.checked_pow(b)),
        _ => unreachable!("the checker allows no `{sign}` of two numbers"),
    };
    result.ok_or_else(|| format!("{a} {sign} {b} overflows"))
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) => write!(f, "{whole}"),
            Self::Float(float) => write!(f, "{float:?}"),
        }
    }
}
