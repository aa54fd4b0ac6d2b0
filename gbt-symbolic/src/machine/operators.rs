//! Unary and binary operators and casts, with the machine's widths and overflow checks.

use gbt_syntax::{is_comparison, unparenthesized};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, UnOp};

use super::{Activation, Live, Machine, PanicKind};
use crate::term::{Op, Term};
use crate::ty::{IntTy, Ty};
use crate::value::{AdtValue, SymInt, SymValue};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
}

/// The operator, the method of its trait, and whether it also assigns.
fn arithmetic(op: &BinOp) -> Option<(Arithmetic, &'static str, bool)> {
    macro_rules! table {
        ($($plain:ident $assigning:ident $method:literal;)*) => {
            match op {
                $(BinOp::$plain(_) => Some((Arithmetic::$plain, $method, false)),
                BinOp::$assigning(_) => Some((Arithmetic::$plain, concat!($method, "_assign"), true)),)*
                _ => None,
            }
        };
    }
    table! {
        Add AddAssign "add"; Sub SubAssign "sub"; Mul MulAssign "mul"; Div DivAssign "div"; Rem RemAssign "rem";
        BitAnd BitAndAssign "bitand"; BitOr BitOrAssign "bitor"; BitXor BitXorAssign "bitxor";
        Shl ShlAssign "shl"; Shr ShrAssign "shr";
    }
}

pub(super) fn is_assignment(op: &BinOp) -> bool {
    arithmetic(op).is_some_and(|(_, _, assigns)| assigns)
}

/// Up to here, a result is the same in every integer type.
const SAME_IN_ALL_TYPES: u128 = i8::MAX as u128;

impl Machine<'_> {
    pub(super) fn binary(&mut self, expr: &syn::ExprBinary) -> Live {
        if let Some((op, method, true)) = arithmetic(&expr.op) {
            return self.compound_assignment(expr, op, method);
        }
        let left = self.eval(&expr.left)?;
        if let BinOp::And(_) | BinOp::Or(_) = expr.op {
            let (first, is_or) = (self.truth(left), matches!(expr.op, BinOp::Or(_)));
            let second = |machine: &mut Self| machine.condition(&expr.right).map(SymValue::Bool);
            return self.branch(if is_or { self.terms.not(first) } else { first }, second, |_| {
                Ok(SymValue::Bool(is_or.into()))
            });
        }
        let right = self.eval(&expr.right)?;
        if !matches!((&left, &right), (SymValue::Int(SymInt { literal: None, .. }), SymValue::Int(_))) {
            self.at(expr.op.span());
        }
        match arithmetic(&expr.op) {
            Some((op, method, _)) => self.apply(op, method, left, right),
            None if is_comparison(expr.op) => self.comparison(&expr.op, &left, &right).map(SymValue::Bool),
            None => self.unknown_call("this operator", vec![left, right]),
        }
    }

    fn comparison(&mut self, op: &BinOp, left: &SymValue, right: &SymValue) -> Live<Term> {
        let terms = self.terms;
        if let BinOp::Eq(_) | BinOp::Ne(_) = op {
            let equal = self.equal(left, right)?;
            return Ok(if matches!(op, BinOp::Eq(_)) { equal } else { terms.not(equal) });
        }
        let order = self.order(left, right)?;
        let is_total = [left, right].iter().any(|side| matches!(side, SymValue::Int(_) | SymValue::Char(_)));
        Ok(match op {
            BinOp::Lt(_) => order.less,
            BinOp::Gt(_) => order.greater,
            BinOp::Le(_) if is_total => terms.not(order.greater),
            BinOp::Le(_) => terms.or(order.less, order.equal),
            _ if is_total => terms.not(order.less),
            _ => terms.or(order.greater, order.equal),
        })
    }

    fn compound_assignment(&mut self, expr: &syn::ExprBinary, op: Arithmetic, method: &str) -> Live {
        let (right, target) = (self.eval(&expr.right)?, self.place(&expr.left, true)?);
        self.at(expr.op.span());
        if let SymValue::Adt(_) | SymValue::Seq(_) = target.value {
            return self.call_method(target, method, vec![right]);
        }
        let result = self.apply(op, method, target.value.clone(), right)?;
        self.store(&target, result);
        Ok(SymValue::unit())
    }

    fn apply(&mut self, op: Arithmetic, method: &str, left: SymValue, right: SymValue) -> Live {
        let (left, right) = (self.pointee(left), self.pointee(right));
        let is_logical = matches!(op, Arithmetic::BitAnd | Arithmetic::BitOr | Arithmetic::BitXor);
        match (&left, &right) {
            (SymValue::Int(a), SymValue::Int(b)) if let Some(result) = self.checked(op, *a, *b)? => {
                Ok(result)
            }
            (SymValue::Bool(_), SymValue::Bool(_) | SymValue::Unknown(_))
            | (SymValue::Unknown(_), SymValue::Bool(_))
                if is_logical =>
            {
                let (a, b) = (self.truth(left), self.truth(right));
                Ok(SymValue::Bool(self.overflowing(op, IntTy::U8, a, b).0))
            }
            (SymValue::Adt(_) | SymValue::Seq(_), _) | (_, SymValue::Adt(_)) => {
                self.call_method(left.into(), method, vec![right])
            }
            _ => {
                let cause = self
                    .cause_among([&left, &right], || "a literal whose type only unknown code shows".into());
                self.escape_literals(&left);
                self.escape_literals(&right);
                if left.is_float() || right.is_float() {
                    return Ok(self.float(cause));
                }
                self.record.skipped.get_or_insert(cause);
                if !is_logical {
                    self.may_panic(cause)?;
                }
                // Where overflow panics, these give the same number in every integer type.
                let is_exact = self.options.overflow_checks && op != Arithmetic::Shl;
                if let (SymValue::Unknown(unknown), SymValue::Int(int), true) = (&left, &right, is_exact)
                    && self.terms.as_const(int.term).is_some_and(|value| value <= int.ty.max())
                {
                    let constant = self.terms.resize(int.term, 128);
                    return Ok(self.derived(*unknown, |machine, exact| {
                        machine.overflowing(op, IntTy::I128, exact, constant).0
                    }));
                }
                Ok(self.unknown(cause))
            }
        }
    }

    /// An operator on integers, with its panics. `None` if their types are not known well enough.
    fn checked(&mut self, op: Arithmetic, a: SymInt, b: SymInt) -> Live<Option<SymValue>> {
        let (terms, is_shift) = (self.terms, matches!(op, Arithmetic::Shl | Arithmetic::Shr));
        let operands = if is_shift { Some((self.typed(a), self.typed(b))) } else { self.unify(a, b) };
        let Some((a, b)) = operands else { return Ok(None) };
        let (x, y) = (self.refine(a.term), self.refine(b.term));
        let (mut term, overflows) = self.overflowing(op, a.ty, x, y);
        let divides = matches!(op, Arithmetic::Div | Arithmetic::Rem);
        if a.literal.is_some() {
            let is_small = terms.range(term).1 <= SAME_IN_ALL_TYPES && !(is_shift && terms.range(y).1 >= 8);
            if !is_small {
                return Ok(self.needs_type(a).then_some(SymValue::Int(SymInt { term, ..a })));
            }
        }
        if divides {
            self.check(PanicKind::ZeroDivisor, terms.not(terms.is(y, 0)))?;
        }
        if divides || self.options.overflow_checks {
            self.check(PanicKind::Overflow, terms.not(overflows))?;
            if op == Arithmetic::Sub {
                term = self.difference(a.ty, x, y);
            }
        }
        Ok(Some(SymValue::Int(SymInt { term, ..a })))
    }

    /// A difference that is known not to wrap. Its range shows that, which ends loops over `0..len - 1`.
    pub(super) fn difference(&self, ty: IntTy, a: Term, b: Term) -> Term {
        let (difference, largest) = (self.terms.sub(a, b), self.terms.range(a).1);
        if ty.signed || largest > u128::from(u16::MAX) {
            return difference;
        }
        self.terms.clamp(difference, largest.saturating_sub(self.terms.range(b).0))
    }

    /// The wrapped result, and whether it overflowed.
    pub(super) fn overflowing(&self, op: Arithmetic, ty: IntTy, a: Term, b: Term) -> (Term, Term) {
        let terms = self.terms;
        let differ = |x, y| terms.binary(Op::Xor, terms.is_negative(x), terms.is_negative(y));
        match op {
            Arithmetic::Add => {
                let sum = terms.add(a, b);
                let fits =
                    terms.range(a).1.checked_add(terms.range(b).1).is_some_and(|high| high <= ty.max());
                let wrapped = if ty.signed {
                    terms.and(terms.not(differ(a, b)), differ(a, sum))
                } else {
                    terms.ult(sum, a)
                };
                (sum, if fits { Term::FALSE } else { wrapped })
            }
            Arithmetic::Sub => {
                let difference = terms.sub(a, b);
                (
                    difference,
                    if ty.signed { terms.and(differ(a, b), differ(a, difference)) } else { terms.ult(a, b) },
                )
            }
            Arithmetic::Mul => (
                terms.binary(Op::Mul, a, b),
                terms.binary(if ty.signed { Op::SMulOverflows } else { Op::UMulOverflows }, a, b),
            ),
            Arithmetic::Div | Arithmetic::Rem => {
                let unsigned = if op == Arithmetic::Div { Op::UDiv } else { Op::URem };
                if !ty.signed {
                    return (terms.binary(unsigned, a, b), Term::FALSE);
                }
                let magnitude = |x| terms.ite(terms.is_negative(x), terms.neg(x), x);
                let result = terms.binary(unsigned, magnitude(a), magnitude(b));
                let is_negative = if op == Arithmetic::Div { differ(a, b) } else { terms.is_negative(a) };
                (
                    terms.ite(is_negative, terms.neg(result), result),
                    terms.and(terms.is(a, ty.min()), terms.is(b, u128::MAX)),
                )
            }
            Arithmetic::BitAnd => (terms.and(a, b), Term::FALSE),
            Arithmetic::BitOr => (terms.or(a, b), Term::FALSE),
            Arithmetic::BitXor => (terms.binary(Op::Xor, a, b), Term::FALSE),
            Arithmetic::Shl | Arithmetic::Shr => {
                let amount =
                    terms.and(terms.resize(b, ty.bits), terms.constant((ty.bits - 1).into(), ty.bits));
                let right = if ty.signed { Op::AShr } else { Op::LShr };
                let too_far = terms.ule(terms.constant(ty.bits.into(), terms.width(b)), b);
                (terms.binary(if op == Arithmetic::Shl { Op::Shl } else { right }, a, amount), too_far)
            }
        }
    }

    pub(super) fn unary(&mut self, expr: &syn::ExprUnary) -> Live {
        let (operand, negates) = (self.eval(&expr.expr)?, matches!(expr.op, UnOp::Neg(_)));
        match self.pointee(operand) {
            SymValue::Bool(term) => Ok(SymValue::Bool(self.terms.not(term))),
            SymValue::Int(int) => {
                let int = self.typed(int);
                if !negates && !self.needs_type(int) {
                    return Ok(self.not_understood("a literal whose type only unknown code shows".into()));
                }
                // `-128i8` is one literal, not an overflow.
                if negates && self.options.overflow_checks && !is_literal(&expr.expr) {
                    self.check(PanicKind::Overflow, self.terms.not(self.terms.is(int.term, int.ty.min())))?;
                }
                let term = self.refine(int.term);
                let term = if negates { self.terms.neg(term) } else { self.terms.not(term) };
                Ok(SymValue::Int(SymInt { term, ..int }))
            }
            SymValue::Unknown(unknown) if unknown.is_float => Ok(self.float(unknown.cause)),
            SymValue::Unknown(unknown) if !negates => Ok(self.complement(unknown)),
            other => self.call_method(other.into(), if negates { "neg" } else { "not" }, Vec::new()),
        }
    }

    pub(super) fn cast(&mut self, expr: &syn::ExprCast, expected: Option<&Ty>) -> Live {
        let (value, written) = (self.eval(&expr.expr)?, self.written_type(&expr.ty));
        self.at(expr.as_token.span);
        let ty = expected.filter(|_| written == Ty::infer()).unwrap_or(&written);
        match (&value, ty) {
            (SymValue::Int(int), &Ty::Int(ty)) if is_literal(&expr.expr) => drop(self.as_type(*int, ty)),
            (SymValue::Int(int), Ty::Char) => drop(self.as_type(*int, IntTy::U8)),
            _ => {}
        }
        self.cast_value(value, ty)
    }

    pub(super) fn cast_value(&mut self, value: SymValue, ty: &Ty) -> Live {
        let terms = self.terms;
        Ok(match (value, ty) {
            (SymValue::Int(int), &Ty::Int(ty)) => {
                let int = self.typed(int);
                SymValue::int(int.ty.cast(terms, self.refine(int.term), ty.bits), ty)
            }
            (SymValue::Bool(term) | SymValue::Char(term), &Ty::Int(ty)) => {
                SymValue::int(terms.resize(term, ty.bits), ty)
            }
            (SymValue::Int(int), Ty::Char) => SymValue::Char(terms.resize(int.term, 32)),
            (SymValue::Adt(adt), &Ty::Int(ty)) => {
                SymValue::int(terms.resize(self.discriminant(&adt)?, ty.bits), ty)
            }
            (value, Ty::Float) => {
                let cause = self.cause_among([&value], || "a floating-point number".into());
                self.float(cause)
            }
            (SymValue::Unknown(unknown), ty) => {
                let result = self.fresh(unknown.cause);
                self.of_type(result, ty)
            }
            (
                value @ (SymValue::Int(_) | SymValue::Bool(_) | SymValue::Char(_) | SymValue::Adt(_)),
                Ty::Param(_) | Ty::Opaque(_),
            ) => self.unknown_call("a cast to a type that is not known", vec![value])?,
            (value, ty) => self.coerce(value, ty),
        })
    }

    /// An enum's discriminant, as an `i128`.
    pub(super) fn discriminant(&mut self, adt: &AdtValue) -> Live<Term> {
        let (terms, definition) = (self.terms, &self.program[adt.id]);
        let (mut next, mut result) = (terms.constant(0, 128), terms.constant(0, 128));
        for (index, variant) in definition.variants.iter().enumerate() {
            if let Some(written) = &variant.discriminant {
                let frame = Activation::new(definition.scope.clone(), Vec::new());
                let value = self.in_frame(frame, |machine| machine.eval(written))?;
                let wide = self.cast_value(value, &Ty::Int(IntTy::I128))?;
                next = self.int_of_type(wide, IntTy::I128);
            }
            result = terms.ite(self.has_variant(adt, index), next, result);
            next = terms.add(next, terms.constant(1, 128));
        }
        Ok(result)
    }
}

/// Whether an expression is a literal under signs and braces, so that a cast gives it its type.
pub(super) fn is_literal(expr: &Expr) -> bool {
    match unparenthesized(expr) {
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        Expr::Block(block) => ends_in_literal(&block.block),
        other => matches!(other, Expr::Lit(_)),
    }
}

pub(super) fn ends_in_literal(block: &syn::Block) -> bool {
    matches!(block.stmts.last(), Some(syn::Stmt::Expr(tail, None)) if is_literal(tail))
}
