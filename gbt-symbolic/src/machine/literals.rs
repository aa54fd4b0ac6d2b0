//! The types of integer literals that have no suffix.
//!
//! There is no type checker. A literal is held exactly until it meets a typed value or a declaration, and its
//! site remembers that type. If a result depended on the type before then, the query runs again.

use std::collections::HashMap;

use super::Machine;
use crate::ty::IntTy;
use crate::value::{LiteralSite, SymInt, SymValue};

#[derive(Clone, Copy, Default)]
struct Class {
    ty: Option<IntTy>,
    /// A result depended on the type.
    needed: bool,
    /// It reached code that is not understood, which may be what gives it its type.
    escaped: bool,
    /// It is needed and escaped, so there is no telling its type.
    unknowable: bool,
}

/// Sets of literals that have one type.
#[derive(Default)]
pub(crate) struct Literals {
    parents: HashMap<LiteralSite, LiteralSite>,
    classes: HashMap<LiteralSite, Class>,
    stale: bool,
}

impl Literals {
    /// Ends an execution. Returns whether it guessed at a type, and so must be repeated.
    pub fn conclude(&mut self) -> bool {
        for class in self.classes.values_mut().filter(|class| class.needed && class.ty.is_none()) {
            class.unknowable = class.escaped;
            class.ty = (!class.escaped).then_some(IntTy::I32);
        }
        std::mem::take(&mut self.stale)
    }

    fn root(&self, mut site: LiteralSite) -> LiteralSite {
        while let Some(&parent) = self.parents.get(&site) {
            site = parent;
        }
        site
    }

    fn class(&mut self, site: LiteralSite) -> &mut Class {
        self.classes.entry(self.root(site)).or_default()
    }

    fn unite(&mut self, a: LiteralSite, b: LiteralSite) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            let absorbed = self.classes.remove(&b).unwrap_or_default();
            self.parents.insert(b, a);
            let class = self.class(a);
            class.needed |= absorbed.needed;
            class.escaped |= absorbed.escaped;
            class.unknowable |= absorbed.unknowable;
        }
    }
}

impl Machine<'_> {
    pub(super) fn literal(&mut self, value: u128, site: LiteralSite) -> SymValue {
        let int = SymInt { term: self.terms.constant(value, 128), ty: IntTy::I128, literal: Some(site) };
        SymValue::Int(self.typed(int))
    }

    /// An integer in its type, if that has become known.
    pub(super) fn typed(&mut self, int: SymInt) -> SymInt {
        match int.literal.and_then(|site| self.memo.literals.class(site).ty) {
            Some(ty) => SymInt { term: self.terms.resize(int.term, ty.bits), ty, literal: None },
            None => int,
        }
    }

    /// An integer that the program uses as a `ty`. `None` if it has another type.
    pub(super) fn as_type(&mut self, int: SymInt, ty: IntTy) -> Option<SymInt> {
        let int = self.typed(int);
        let Some(site) = int.literal else { return (int.ty == ty).then_some(int) };
        if site != LiteralSite::GENERIC {
            self.memo.literals.class(site).ty = Some(ty);
        }
        Some(SymInt { term: self.terms.resize(int.term, ty.bits), ty, literal: None })
    }

    /// Two integers that the program uses as one type.
    pub(super) fn unify(&mut self, a: SymInt, b: SymInt) -> Option<(SymInt, SymInt)> {
        let (a, b) = (self.typed(a), self.typed(b));
        match (a.literal, b.literal) {
            (None, _) => Some((a, self.as_type(b, a.ty)?)),
            (_, None) => Some((self.as_type(a, b.ty)?, b)),
            (Some(LiteralSite::GENERIC), literal) | (literal, Some(LiteralSite::GENERIC)) => {
                Some((SymInt { literal, ..a }, SymInt { literal, ..b }))
            }
            (Some(x), Some(y)) => {
                self.memo.literals.unite(x, y);
                Some((a, b))
            }
        }
    }

    /// Learns from two values that have one type, such as a variable's old and new value.
    pub(super) fn same_type(&mut self, a: &SymValue, b: &SymValue) {
        match (a, b) {
            (SymValue::Int(a), SymValue::Int(b)) => drop(self.unify(*a, *b)),
            (SymValue::Unknown(_), other) | (other, SymValue::Unknown(_)) => self.escape_literals(other),
            (SymValue::Tuple(a), SymValue::Tuple(b)) => {
                a.iter().zip(b.iter()).for_each(|(a, b)| self.same_type(a, b))
            }
            (SymValue::Seq(a), SymValue::Seq(b)) => {
                a.items.iter().zip(&b.items).take(1).for_each(|(a, b)| self.same_type(a, b))
            }
            (SymValue::Adt(a), SymValue::Adt(b))
                if a.id == b.id && !self.program[a.id].scope.generics.is_empty() =>
            {
                for (a, b) in
                    a.variants.iter().zip(&b.variants).filter_map(|(a, b)| a.as_ref().zip(b.as_ref()))
                {
                    a.iter().zip(b.iter()).for_each(|(a, b)| self.same_type(a, b));
                }
            }
            _ => {}
        }
    }

    /// Notes that a result depends on the type of `int`. Returns false if that type cannot be found out.
    pub(super) fn needs_type(&mut self, int: SymInt) -> bool {
        let Some(site) = int.literal else { return true };
        let class = self.memo.literals.class(site);
        if site == LiteralSite::GENERIC || class.unknowable {
            return false;
        }
        class.needed = true;
        self.memo.literals.stale = true;
        true
    }

    pub(super) fn escape_literals(&mut self, value: &SymValue) {
        match value {
            SymValue::Int(SymInt { literal: Some(site), .. }) => {
                self.memo.literals.class(*site).escaped = true
            }
            _ => value.parts().into_iter().for_each(|part| self.escape_literals(part)),
        }
    }
}
