//! Place expressions: variables, fields, indexing and dereferences.

use gbt_syntax::unparenthesized;
use syn::spanned::Spanned;
use syn::{Expr, Member, UnOp};

use super::{Live, Machine, PanicKind};
use crate::ty::IntTy;
use crate::value::{Binding, Pointer, Projection, SymValue, pointer_to};

/// A value, and where it is if it can be written.
#[derive(Clone)]
pub(super) struct Located {
    pub value: SymValue,
    pub pointer: Option<Pointer>,
}

impl From<SymValue> for Located {
    fn from(value: SymValue) -> Located {
        Located { value, pointer: None }
    }
}

impl Located {
    /// A `&mut` to it if there can be one, and else the value.
    pub fn borrowed(&self) -> SymValue {
        self.pointer.clone().map_or_else(|| self.value.clone(), SymValue::Mut)
    }
}

impl Machine<'_> {
    pub(super) fn variable(&self, name: &str) -> Option<Binding> {
        let (_, binding) = self.frame().variables.iter().rfind(|(known, _)| known == name)?;
        Some(binding.clone())
    }

    /// Evaluates an expression as a place. `writes` says whether the caller may write there.
    pub(super) fn place(&mut self, expr: &Expr, writes: bool) -> Live<Located> {
        match unparenthesized(expr) {
            Expr::Path(path) => match path.path.get_ident().and_then(|name| self.variable(&name.to_string()))
            {
                Some(Binding::Value(value)) => Ok(value.into()),
                Some(Binding::Cell(cell)) => {
                    Ok(Located { value: self.read_cell(cell), pointer: Some(pointer_to(cell)) })
                }
                None => self.path_value(path.qself.as_ref(), &path.path).map(Located::from),
            },
            Expr::Field(field) => {
                let base = self.place(&field.base, writes)?;
                let base = self.peel(base);
                Ok(self.field(&base, &field.member, writes))
            }
            Expr::Index(index) => {
                let (base, subscript) = (self.place(&index.expr, writes)?, self.eval(&index.index)?);
                self.at(index.bracket_token.span.open());
                let base = self.peel(base);
                self.index(&base, subscript, writes)
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                let operand = self.place(&unary.expr, writes)?;
                Ok(self.dereference(operand, &unary.expr, writes))
            }
            other => self.eval(other).map(Located::from),
        }
    }

    pub(super) fn target_of(&mut self, pointer: Pointer) -> Located {
        Located { value: self.read(&pointer), pointer: Some(pointer) }
    }

    /// Follows any `&mut`s.
    pub(super) fn peel(&mut self, mut located: Located) -> Located {
        while let SymValue::Mut(pointer) = located.value {
            located = self.target_of(pointer);
        }
        located
    }

    pub(super) fn inner(&mut self, outer: &Located, step: Projection) -> Located {
        let pointer = outer.pointer.as_ref().map(|pointer| self.extended(pointer, step));
        Located { value: self.part(&outer.value, step), pointer }
    }

    fn dereference(&mut self, operand: Located, written: &Expr, writes: bool) -> Located {
        let is_self = matches!(written, Expr::Path(path) if path.path.is_ident("self"));
        match &operand.value {
            SymValue::Mut(pointer) => self.target_of(pointer.clone()),
            // The value does not show whether this `*` removes a `&` or calls `deref`.
            SymValue::Adt(adt) if !is_self && self.implements(adt.id, "Deref") => {
                self.at(written.span());
                self.unknown_place(&operand, "a user-defined `Deref`", writes)
            }
            SymValue::Unknown(_) => self.unknown_place(&operand, "", writes),
            _ => operand,
        }
    }

    fn field(&mut self, base: &Located, member: &Member, writes: bool) -> Located {
        let index = match (&base.value, member) {
            (SymValue::Adt(adt), _) if !self.program[adt.id].is_enum => {
                self.program[adt.id].variants[0].field(member)
            }
            (SymValue::Tuple(_), Member::Unnamed(number)) => Some(number.index as usize),
            (SymValue::Absent, _) => return base.clone(),
            _ => None,
        };
        match index {
            Some(index) => self.inner(base, Projection::field(index)),
            None => {
                self.at(member.span());
                self.unknown_place(base, "a field behind `Deref`", writes)
            }
        }
    }

    /// Some unknown part of `base`.
    fn unknown_place(&mut self, base: &Located, construct: &str, writes: bool) -> Located {
        let cause = self.cause_among([&base.value], || construct.into());
        if writes {
            self.hand_over(&base.borrowed(), cause);
        }
        self.unknown(cause).into()
    }

    pub(super) fn index(&mut self, base: &Located, subscript: SymValue, writes: bool) -> Live<Located> {
        let terms = self.terms;
        match (&base.value, &subscript) {
            (SymValue::Seq(seq), SymValue::Int(_)) => {
                let index = self.int_of_type(subscript, IntTy::USIZE);
                self.check(PanicKind::Index, terms.ult(index, self.refine(seq.len)))?;
                Ok(self.inner(base, Projection::Index(index)))
            }
            (SymValue::Seq(seq), SymValue::Adt(range)) if self.is_std_adt(range.id) => {
                let len = self.refine(seq.len);
                let bounds = self.call_method(subscript.into(), "bounds", vec![SymValue::usize(len)])?;
                let [start, end] = [0, 1].map(|index| {
                    let bound = self.part(&bounds, Projection::field(index));
                    self.int_of_type(bound, IntTy::USIZE)
                });
                self.check(PanicKind::Range, terms.and(terms.ule(start, end), terms.ule(end, len)))?;
                let count = seq.items.len();
                let window = Projection::Window {
                    start: self.at_most(start, count),
                    len: self.at_most(terms.sub(end, start), count),
                };
                Ok(self.inner(base, window))
            }
            (SymValue::Adt(adt), _) => {
                let mutably = writes && base.pointer.is_some() && self.implements(adt.id, "IndexMut");
                if writes && !mutably && !self.implements(adt.id, "Index") {
                    return self.unknown_index(base, &subscript, writes);
                }
                let method = if mutably { "index_mut" } else { "index" };
                Ok(match self.call_method(base.clone(), method, vec![subscript])? {
                    SymValue::Mut(pointer) => self.target_of(pointer),
                    other => other.into(),
                })
            }
            (_, SymValue::Int(_)) if let Some(len) = self.length_of(&base.value) => {
                let index = self.int_of_type(subscript.clone(), IntTy::USIZE);
                self.check(PanicKind::Index, terms.ult(index, len))?;
                self.unknown_index(base, &subscript, writes)
            }
            _ => self.unknown_index(base, &subscript, writes),
        }
    }

    fn unknown_index(&mut self, base: &Located, subscript: &SymValue, writes: bool) -> Live<Located> {
        let cause = self.cause_among([&base.value, subscript], || "indexing through `Deref`".into());
        self.escape_literals(subscript);
        self.record.skipped.get_or_insert(cause);
        self.may_panic(cause)?;
        if writes {
            self.hand_over(&base.borrowed(), cause);
        }
        Ok(self.unknown(cause).into())
    }

    pub(super) fn borrow(&mut self, expr: &Expr, mutably: bool) -> Live {
        let Located { value, pointer } = self.place(expr, mutably)?;
        Ok(match pointer {
            _ if !mutably => self.pointee(value),
            Some(pointer) => SymValue::Mut(pointer),
            None => self.borrow_temporary(value),
        })
    }

    pub(super) fn assign(&mut self, target: &Expr, value: SymValue) -> Live<()> {
        match unparenthesized(target) {
            Expr::Infer(_) => Ok(()),
            Expr::Tuple(tuple) if !tuple.elems.iter().any(|element| matches!(element, Expr::Range(_))) => {
                tuple.elems.iter().enumerate().try_for_each(|(index, target)| {
                    let part = self.part(&value, Projection::field(index));
                    self.assign(target, part)
                })
            }
            Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) => {
                self.at(target.span());
                let cause = self.cause("a destructuring assignment".into());
                let names = gbt_program::syntax::identifiers(target);
                self.lose_track(&value, cause);
                self.forget_variables(&names, &names, cause);
                Ok(())
            }
            place => {
                let located = self.place(place, true)?;
                self.store(&located, value);
                Ok(())
            }
        }
    }

    pub(super) fn store(&mut self, target: &Located, value: SymValue) {
        let value = match (&target.value, value) {
            (old, SymValue::Unknown(unknown)) => {
                self.shaped_like(unknown, old).unwrap_or(SymValue::Unknown(unknown))
            }
            (SymValue::Mut(old), new @ SymValue::Mut(_)) if !matches!(self.read(old), SymValue::Mut(_)) => {
                self.peel(new.into()).borrowed()
            }
            (_, value) => value,
        };
        match &target.pointer {
            Some(pointer) => self.write(pointer, &value),
            None => {
                let cause = self.cause_among([&target.value], || "a write to an unknown place".into());
                self.record.skipped.get_or_insert(cause);
                self.lose_track(&value, cause);
            }
        }
    }
}
