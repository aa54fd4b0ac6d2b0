//! Constructors that simplify at word level, before any bit is blasted.

use super::eval::apply;
use super::{Op, Term, TermKind, Terms, mask, signed};

impl Terms {
    pub fn not(&self, a: Term) -> Term {
        if let TermKind::Not(inner) = self.kind(a) {
            return inner;
        }
        let (width, (low, high)) = (self.width(a), self.range(a));
        self.node(TermKind::Not(a), width, (mask(width) - high, mask(width) - low))
    }

    pub fn and(&self, a: Term, b: Term) -> Term {
        self.binary(Op::And, a, b)
    }

    pub fn or(&self, a: Term, b: Term) -> Term {
        self.binary(Op::Or, a, b)
    }

    pub fn all(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Term::TRUE, |a, b| self.and(a, b))
    }

    pub fn any(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Term::FALSE, |a, b| self.or(a, b))
    }

    pub fn add(&self, a: Term, b: Term) -> Term {
        self.binary(Op::Add, a, b)
    }

    pub fn sub(&self, a: Term, b: Term) -> Term {
        self.binary(Op::Sub, a, b)
    }

    pub fn neg(&self, a: Term) -> Term {
        self.sub(self.constant(0, self.width(a)), a)
    }

    pub fn eq(&self, a: Term, b: Term) -> Term {
        self.binary(Op::Eq, a, b)
    }

    /// Whether `a` equals a number.
    pub fn is(&self, a: Term, value: u128) -> Term {
        self.eq(a, self.constant(value, self.width(a)))
    }

    pub fn ult(&self, a: Term, b: Term) -> Term {
        self.binary(Op::ULt, a, b)
    }

    pub fn ule(&self, a: Term, b: Term) -> Term {
        self.not(self.ult(b, a))
    }

    pub fn is_negative(&self, a: Term) -> Term {
        self.binary(Op::SLt, a, self.constant(0, self.width(a)))
    }

    pub fn ite(&self, c: Term, a: Term, b: Term) -> Term {
        if c == Term::TRUE || a == b {
            return a;
        }
        if c == Term::FALSE {
            return b;
        }
        match (self.kind(c), self.kind(a), self.kind(b)) {
            (TermKind::Not(inner), ..) => return self.ite(inner, b, a),
            (_, TermKind::Ite(again, then, _), _) if again == c => return self.ite(c, then, b),
            (_, _, TermKind::Ite(again, _, otherwise)) if again == c => return self.ite(c, a, otherwise),
            _ => {}
        }
        match (a, b) {
            (Term::TRUE, _) => self.or(c, b),
            (Term::FALSE, _) => self.and(self.not(c), b),
            (_, Term::TRUE) => self.or(self.not(c), a),
            (_, Term::FALSE) => self.and(c, a),
            _ => {
                let (x, y) = (self.range(a), self.range(b));
                self.node(TermKind::Ite(c, a, b), self.width(a), (x.0.min(y.0), x.1.max(y.1)))
            }
        }
    }

    /// Truncates, or extends with zeros.
    pub fn resize(&self, a: Term, width: u32) -> Term {
        let (from, range) = (self.width(a), self.range(a));
        match self.kind(a) {
            _ if from == width => a,
            TermKind::Const(value) => self.constant(value, width),
            TermKind::Resize(inner) if self.width(inner) < from || width < from => self.resize(inner, width),
            _ => self.node(
                TermKind::Resize(a),
                width,
                if range.1 <= mask(width) { range } else { (0, mask(width)) },
            ),
        }
    }

    /// Truncates, or extends with the sign.
    pub fn resize_signed(&self, a: Term, width: u32) -> Term {
        let from = self.width(a);
        match self.kind(a) {
            _ if width <= from || self.is_small(a) => self.resize(a, width),
            TermKind::Const(value) => self.constant(signed(value, from) as u128, width),
            _ => self.node(TermKind::SignExtend(a), width, (0, mask(width))),
        }
    }

    pub fn binary(&self, op: Op, a: Term, b: Term) -> Term {
        let width = self.width(a);
        debug_assert_eq!(width, self.width(b), "operands of {op:?}");
        let result_width = if op.is_predicate() { 1 } else { width };
        let (x, y) = (self.as_const(a), self.as_const(b));
        if let (Some(x), Some(y)) = (x, y) {
            return self.constant(apply(op, x, y, width), result_width);
        }
        // A constant goes last, and other operands in order of age, so `x * y` and `y * x` are one term.
        let swap = op.commutes() && (x.is_some() || (y.is_none() && b < a));
        let (a, b) = if swap { (b, a) } else { (a, b) };
        self.with_itself(op, a, b)
            .or_else(|| self.with_constant(op, a, self.as_const(b)?))
            .or_else(|| self.by_shape(op, a, b))
            .unwrap_or_else(|| self.node(TermKind::Binary(op, a, b), result_width, self.bounds(op, a, b)))
    }

    /// Whether the sign bit is surely clear.
    fn is_small(&self, a: Term) -> bool {
        self.range(a).1 <= mask(self.width(a)) >> 1
    }

    fn with_itself(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        let constant = |value| Some(self.constant(value, self.width(a)));
        let opposite = self.kind(b) == TermKind::Not(a);
        match op {
            Op::And | Op::Or if a == b => Some(a),
            Op::Xor | Op::Sub if a == b => constant(0),
            Op::Eq | Op::ULt | Op::SLt if a == b => Some(Term::from(op == Op::Eq)),
            Op::And if opposite => constant(0),
            Op::Or | Op::Xor if opposite => constant(u128::MAX),
            Op::Eq if opposite => Some(Term::FALSE),
            _ => None,
        }
    }

    fn with_constant(&self, op: Op, a: Term, k: u128) -> Option<Term> {
        let width = self.width(a);
        let constant = |value| self.constant(value, width);
        let log = || constant(k.trailing_zeros().into());
        Some(match op {
            Op::Or | Op::Xor | Op::Add | Op::Shl | Op::LShr | Op::AShr if k == 0 => a,
            Op::And | Op::Mul if k == 0 => constant(0),
            Op::And if k == mask(width) => a,
            Op::Or if k == mask(width) => constant(k),
            Op::Xor if k == mask(width) => self.not(a),
            Op::Sub => self.add(a, constant(k.wrapping_neg())),
            Op::Mul if k.is_power_of_two() => self.binary(Op::Shl, a, log()),
            Op::UDiv if k.is_power_of_two() => self.binary(Op::LShr, a, log()),
            Op::URem if k.is_power_of_two() => self.and(a, constant(k - 1)),
            Op::URem if self.range(a).1 < k => a,
            Op::Eq if width == 1 => self.ite(a, Term::from(k == 1), Term::from(k == 0)),
            _ => return self.through_operand(op, a, k),
        })
    }

    /// Moves a constant into the other operand.
    fn through_operand(&self, op: Op, a: Term, k: u128) -> Option<Term> {
        let constant = |value| self.constant(value, self.width(a));
        match (op, self.kind(a)) {
            (Op::Add, TermKind::Binary(Op::Add, x, j)) => {
                Some(self.add(x, constant(self.as_const(j)?.wrapping_add(k))))
            }
            (Op::Eq, TermKind::Binary(Op::Add, x, j)) => Some(self.is(x, k.wrapping_sub(self.as_const(j)?))),
            (_, TermKind::Ite(c, x, y)) => {
                // Enum tags are chains of choices between constants, and a test of one is a plain formula.
                let constants = [x, y].iter().filter(|&&arm| self.as_const(arm).is_some()).count();
                let narrow = op == Op::Eq && self.width(a) <= 16;
                (constants == 2 || (constants == 1 && narrow))
                    .then(|| self.ite(c, self.binary(op, x, constant(k)), self.binary(op, y, constant(k))))
            }
            _ => None,
        }
    }

    fn by_shape(&self, op: Op, a: Term, b: Term) -> Option<Term> {
        match (op, self.kind(a), self.kind(b)) {
            (Op::SLt, ..) if self.is_small(a) && self.is_small(b) => Some(self.ult(a, b)),
            (Op::AShr, ..) if self.is_small(a) => Some(self.binary(Op::LShr, a, b)),
            (Op::Sub, TermKind::Binary(Op::Add, x, y), _) if y == b => Some(x),
            (Op::Sub, TermKind::Binary(Op::Add, x, y), _) if x == b => Some(y),
            (Op::Add, _, TermKind::Binary(Op::Sub, x, y)) if y == a => Some(x),
            (Op::Xor, _, TermKind::Binary(Op::Xor, x, y)) if x == a => Some(y),
            (Op::Xor, _, TermKind::Binary(Op::Xor, x, y)) if y == a => Some(x),
            (Op::And | Op::Or, _, TermKind::Binary(inner, x, y)) if inner == op && (x == a || y == a) => {
                Some(b)
            }
            _ => None,
        }
    }

    fn bounds(&self, op: Op, a: Term, b: Term) -> (u128, u128) {
        let max = mask(self.width(a));
        let ((a_low, a_high), (b_low, b_high)) = (self.range(a), self.range(b));
        let within = |high: Option<u128>, max| high.filter(|&high| high <= max);
        let product = a_high.checked_mul(b_high);
        let known = match op {
            Op::And => Some((0, a_high.min(b_high))),
            Op::Or | Op::Xor => Some((0, u128::MAX >> (a_high | b_high).leading_zeros().min(127))),
            Op::Add => match within(a_high.checked_add(b_high), max) {
                Some(high) => Some((a_low + b_low, high)),
                // Every sum wraps, as when a constant is subtracted.
                None => (a_low > max - b_low)
                    .then(|| (a_low.wrapping_add(b_low) & max, a_high.wrapping_add(b_high) & max)),
            },
            Op::Sub => (a_low >= b_high).then(|| (a_low - b_high, a_high - b_low)),
            Op::Mul => within(product, max).map(|high| (a_low * b_low, high)),
            Op::UDiv => (b_low > 0).then(|| (a_low / b_high, a_high / b_low)),
            Op::URem => Some((0, if b_low > 0 { a_high.min(b_high - 1) } else { a_high })),
            Op::Shl => (b_high < 128 && a_high <= max >> b_high).then(|| (a_low << b_low, a_high << b_high)),
            Op::LShr => Some((0, a_high >> b_low.min(127))),
            Op::AShr => None,
            Op::Eq => (a_high < b_low || b_high < a_low).then_some((0, 0)),
            Op::ULt if a_high < b_low => Some((1, 1)),
            Op::ULt => (a_low >= b_high).then_some((0, 0)),
            Op::SLt => None,
            Op::UMulOverflows => within(product, max).map(|_| (0, 0)),
            Op::SMulOverflows => within(product, max >> 1).map(|_| (0, 0)),
        };
        known.unwrap_or((0, if op.is_predicate() { 1 } else { max }))
    }
}
