//! The value of terms under an assignment of their variables.

use std::collections::HashMap;

use super::{Op, Term, TermKind, Terms, mask, signed};

/// Values of variables. One that is absent is zero.
pub(crate) type Model = HashMap<Term, u128>;

/// The part of the arena that some roots depend on, ready to be evaluated many times.
pub(crate) struct Cone<'t> {
    terms: &'t Terms,
    order: Vec<Term>,
    values: Vec<u128>,
}

impl<'t> Cone<'t> {
    pub fn new(terms: &'t Terms, roots: &[Term]) -> Cone<'t> {
        let order = terms.below(roots, |_| false);
        let values = vec![0; order.last().map_or(0, |last| last.index() + 1)];
        Cone { terms, order, values }
    }

    pub fn size(&self) -> usize {
        self.order.len()
    }

    pub fn contains(&self, term: Term) -> bool {
        self.order.binary_search(&term).is_ok()
    }

    pub fn assign(&mut self, model: &Model) -> &Self {
        let nodes = self.terms.nodes.borrow();
        for &term in &self.order {
            let node = &nodes[term.index()];
            let of = |operand: Term| self.values[operand.index()];
            let value = match node.kind {
                TermKind::Const(value) => value,
                TermKind::Var(_) => model.get(&term).copied().unwrap_or(0),
                TermKind::Not(a) => !of(a),
                TermKind::Binary(op, a, b) => apply(op, of(a), of(b), nodes[a.index()].width),
                TermKind::Ite(c, a, b) => of(if of(c) == 1 { a } else { b }),
                TermKind::Resize(a) => of(a),
                TermKind::SignExtend(a) => signed(of(a), nodes[a.index()].width) as u128,
            };
            self.values[term.index()] = value & mask(node.width);
        }
        self
    }

    /// The value of a term of the cone under the last assignment.
    pub fn value(&self, term: Term) -> u128 {
        self.values[term.index()]
    }

    pub fn holds(&self, term: Term) -> bool {
        self.value(term) == 1
    }
}

/// Applies an operator to operands of `width` bits. The caller masks the result.
pub(super) fn apply(op: Op, a: u128, b: u128, width: u32) -> u128 {
    let in_range = b < u128::from(width);
    match op {
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(u128::MAX),
        Op::URem => a.checked_rem(b).unwrap_or(a),
        Op::Shl if in_range => a << b,
        Op::LShr if in_range => a >> b,
        Op::Shl | Op::LShr => 0,
        Op::AShr => (signed(a, width) >> b.min(127)) as u128,
        Op::Eq => u128::from(a == b),
        Op::ULt => u128::from(a < b),
        Op::SLt => u128::from(signed(a, width) < signed(b, width)),
        Op::UMulOverflows => u128::from(a.checked_mul(b).is_none_or(|product| product > mask(width))),
        Op::SMulOverflows => {
            let product = signed(a, width).checked_mul(signed(b, width));
            u128::from(product.is_none_or(|product| signed(product as u128, width) != product))
        }
    }
}
