//! Equality and order of values, as derived or as the user implemented them.

use super::{Live, Machine};
use crate::term::{Op, Term};
use crate::value::{AdtValue, Projection, Seq, SymInt, SymValue};

/// How two values compare. For floats, none of the three need hold.
#[derive(Clone, Copy)]
pub(super) struct Order {
    pub less: Term,
    pub equal: Term,
    pub greater: Term,
}

const EQUAL: Order = Order { less: Term::FALSE, equal: Term::TRUE, greater: Term::FALSE };

/// What a comparison asks.
#[derive(Clone, Copy, PartialEq)]
enum Question {
    Equality,
    Order,
    /// Whether the values are the same in every field, whatever `PartialEq` says.
    Identity,
}

impl Machine<'_> {
    pub(super) fn equal(&mut self, a: &SymValue, b: &SymValue) -> Live<Term> {
        Ok(self.compare(a, b, Question::Equality)?.equal)
    }

    pub(super) fn order(&mut self, a: &SymValue, b: &SymValue) -> Live<Order> {
        self.compare(a, b, Question::Order)
    }

    pub fn identical(&mut self, a: &SymValue, b: &SymValue) -> Term {
        self.aside(|machine| machine.compare(a, b, Question::Identity))
            .map_or(Term::FALSE, |order| order.equal)
    }

    fn compare(&mut self, a: &SymValue, b: &SymValue, question: Question) -> Live<Order> {
        let (a, b) = (self.pointee(a.clone()), self.pointee(b.clone()));
        match (&a, &b) {
            (SymValue::Absent, _) | (_, SymValue::Absent) => Ok(EQUAL),
            (SymValue::Unknown(x), SymValue::Unknown(y))
                if question == Question::Identity && x.id == y.id =>
            {
                Ok(EQUAL)
            }
            (SymValue::Int(x), SymValue::Int(y)) if let Some((x, y)) = self.unify(*x, *y) => {
                Ok(self.order_of_ints(x, y))
            }
            (SymValue::Bool(x), SymValue::Bool(y)) | (SymValue::Char(x), SymValue::Char(y)) => {
                Ok(self.order_of(Op::ULt, *x, *y))
            }
            (SymValue::Unknown(x), SymValue::Int(y)) => {
                let x = self.unknown_int(*x, *y);
                self.compare(&SymValue::Int(x), &b, question)
            }
            (SymValue::Unknown(x), SymValue::Bool(_) | SymValue::Char(_))
                if let Some(x) = self.shaped_like(*x, &b) =>
            {
                self.compare(&x, &b, question)
            }
            (SymValue::Int(_) | SymValue::Bool(_) | SymValue::Char(_), SymValue::Unknown(_)) => {
                let Order { less, equal, greater } = self.compare(&b, &a, question)?;
                Ok(Order { less: greater, equal, greater: less })
            }
            (SymValue::Tuple(x), SymValue::Tuple(y)) if x.len() == y.len() => {
                self.lexicographic(x, y, question)
            }
            (SymValue::Seq(x), SymValue::Seq(y)) => self.compare_sequences(x, y, question),
            (SymValue::Adt(x), _) => {
                let name = if question == Question::Order { "PartialOrd" } else { "PartialEq" };
                let is_structural = question == Question::Identity || self.program[x.id].derives(name);
                match &b {
                    SymValue::Adt(y) if x.id == y.id && is_structural => {
                        self.compare_variants(x, y, question)
                    }
                    _ if question != Question::Identity && self.implements(x.id, name) => {
                        self.compare_by_impl(a, b, question)
                    }
                    _ => Ok(self.unknown_order(&a, &b)),
                }
            }
            _ => Ok(self.unknown_order(&a, &b)),
        }
    }

    fn order_of_ints(&self, a: SymInt, b: SymInt) -> Order {
        self.order_of(if a.ty.signed { Op::SLt } else { Op::ULt }, a.term, b.term)
    }

    fn order_of(&self, less: Op, a: Term, b: Term) -> Order {
        let (terms, a, b) = (self.terms, self.refine(a), self.refine(b));
        Order { less: terms.binary(less, a, b), equal: terms.eq(a, b), greater: terms.binary(less, b, a) }
    }

    fn unknown_order(&mut self, a: &SymValue, b: &SymValue) -> Order {
        let cause = self.cause_among([a, b], || "a comparison whose impl is not at hand".into());
        self.escape_literals(a);
        self.escape_literals(b);
        Order { less: self.either_way(cause), equal: self.either_way(cause), greater: self.either_way(cause) }
    }

    fn compare_by_impl(&mut self, a: SymValue, b: SymValue, question: Question) -> Live<Order> {
        if question == Question::Equality {
            let equal = self.call_method(a.into(), "eq", vec![b])?;
            return Ok(Order { equal: self.truth(equal), ..EQUAL });
        }
        let result = self.call_method(a.clone().into(), "partial_cmp", vec![b.clone()])?;
        Ok(match self.option_parts(&result) {
            (is_some, SymValue::Adt(ordering)) if ordering.variants.len() == 3 => {
                let [less, equal, greater] =
                    [0, 1, 2].map(|index| self.terms.and(is_some, self.has_variant(&ordering, index)));
                Order { less, equal, greater }
            }
            (_, other) => self.unknown_order(&other, &b),
        })
    }

    /// `body` where `condition` holds, and `otherwise` elsewhere. A user's impl must not run on other paths.
    fn order_if(
        &mut self,
        condition: Term,
        otherwise: Order,
        body: impl FnOnce(&mut Self) -> Live<Order>,
    ) -> Live<Order> {
        let pack = |order: Order| {
            SymValue::Tuple([order.less, order.equal, order.greater].map(SymValue::Bool).into())
        };
        let packed = self.branch(condition, |machine| body(machine).map(pack), |_| Ok(pack(otherwise)))?;
        let [less, equal, greater] = [0, 1, 2].map(|index| {
            let part = self.part(&packed, Projection::field(index));
            self.truth(part)
        });
        Ok(Order { less, equal, greater })
    }

    /// Compares the next pair where all before it were equal and `present` holds.
    fn then(
        &mut self,
        before: Order,
        present: Term,
        a: &SymValue,
        b: &SymValue,
        question: Question,
    ) -> Live<Order> {
        let (terms, decides) = (self.terms, self.terms.and(before.equal, present));
        if !matches!(a, SymValue::Int(_) | SymValue::Bool(_) | SymValue::Char(_)) {
            return self.order_if(decides, before, |machine| machine.compare(a, b, question));
        }
        let next = self.compare(a, b, question)?;
        Ok(Order {
            less: terms.or(before.less, terms.and(decides, next.less)),
            equal: terms.and(before.equal, terms.or(terms.not(present), next.equal)),
            greater: terms.or(before.greater, terms.and(decides, next.greater)),
        })
    }

    fn lexicographic(&mut self, a: &[SymValue], b: &[SymValue], question: Question) -> Live<Order> {
        a.iter().zip(b).try_fold(EQUAL, |before, (a, b)| self.then(before, Term::TRUE, a, b, question))
    }

    fn compare_sequences(&mut self, a: &Seq, b: &Seq, question: Question) -> Live<Order> {
        let (terms, lengths) = (self.terms, self.order_of(Op::ULt, a.len, b.len));
        let mut order =
            if question == Question::Order { EQUAL } else { Order { equal: lengths.equal, ..EQUAL } };
        for (index, (x, y)) in a.items.iter().zip(&b.items).enumerate() {
            let present = terms.and(terms.ult(self.size(index), a.len), terms.ult(self.size(index), b.len));
            order = self.then(order, present, x, y, question)?;
        }
        self.then(order, Term::TRUE, &SymValue::usize(a.len), &SymValue::usize(b.len), question)
    }

    fn compare_variants(&mut self, a: &AdtValue, b: &AdtValue, question: Question) -> Live<Order> {
        let has_discriminants =
            self.program[a.id].variants.iter().any(|variant| variant.discriminant.is_some());
        let mut order = if question == Question::Order && has_discriminants {
            let (x, y) = (self.discriminant(a)?, self.discriminant(b)?);
            self.order_of(Op::SLt, x, y)
        } else {
            self.order_of(Op::ULt, a.tag, b.tag)
        };
        for (index, pair) in a.variants.iter().zip(&b.variants).enumerate() {
            if let (Some(x), Some(y)) = pair
                && !x.is_empty()
            {
                let both = self.terms.and(self.has_variant(a, index), self.has_variant(b, index));
                order = self.order_if(both, order, |machine| machine.lexicographic(x, y, question))?;
            }
        }
        Ok(order)
    }
}
