//! Types, as far as the interpreter needs them.

use std::fmt;
use std::rc::Rc;

use gbt_program::AdtId;

use crate::term::{Term, Terms, mask, signed};

/// One of the twelve integer types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IntTy {
    pub bits: u32,
    pub signed: bool,
    pointer_sized: bool,
}

impl IntTy {
    pub const U8: IntTy = IntTy::fixed(8, false);
    pub const U32: IntTy = IntTy::fixed(32, false);
    pub const I32: IntTy = IntTy::fixed(32, true);
    pub const I128: IntTy = IntTy::fixed(128, true);
    pub const USIZE: IntTy = IntTy { bits: usize::BITS, signed: false, pointer_sized: true };

    const fn fixed(bits: u32, signed: bool) -> IntTy {
        IntTy { bits, signed, pointer_sized: false }
    }

    pub fn named(name: &str) -> Option<IntTy> {
        let (letter, size) = name.split_at_checked(1).filter(|(letter, _)| matches!(*letter, "i" | "u"))?;
        match size {
            "size" => Some(IntTy { signed: letter == "i", ..IntTy::USIZE }),
            "8" | "16" | "32" | "64" | "128" => Some(IntTy::fixed(size.parse().ok()?, letter == "i")),
            _ => None,
        }
    }

    pub fn unsigned(self) -> IntTy {
        IntTy { signed: false, ..self }
    }

    /// The bits of the largest value.
    pub fn max(self) -> u128 {
        mask(self.bits) >> u32::from(self.signed)
    }

    /// The bits of the smallest value.
    pub fn min(self) -> u128 {
        u128::from(self.signed) << (self.bits - 1)
    }

    /// `term`, a value of this type, as `as` makes it into one of `width` bits.
    pub fn cast(self, terms: &Terms, term: Term, width: u32) -> Term {
        if self.signed { terms.resize_signed(term, width) } else { terms.resize(term, width) }
    }

    /// A value in decimal.
    pub fn show(self, bits: u128) -> String {
        if self.signed { signed(bits, self.bits).to_string() } else { bits.to_string() }
    }
}

impl fmt::Display for IntTy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = if self.signed { 'i' } else { 'u' };
        if self.pointer_sized { write!(f, "{letter}size") } else { write!(f, "{letter}{}", self.bits) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ty {
    Int(IntTy),
    Bool,
    Char,
    Float,
    Str,
    String,
    Tuple(Rc<[Ty]>),
    /// The element, and the length as a `Const` or a `Param`.
    Array(Rc<Ty>, Rc<Ty>),
    Slice(Rc<Ty>),
    Vec(Rc<Ty>),
    /// `Box`, `Rc` or `Arc`, by the path that names it anywhere.
    Boxed(&'static str, Rc<Ty>),
    Ref(Rc<Ty>),
    Mut(Rc<Ty>),
    RawPointer,
    Adt(AdtId, Rc<[Ty]>),
    /// A generic parameter, `Self` in a trait, or `_`.
    Param(Rc<str>),
    /// A const argument.
    Const(u128),
    /// A type that is not modelled, by name.
    Opaque(Rc<str>),
}

/// What generic parameters stand for.
pub(crate) type Bindings = Vec<(Rc<str>, Ty)>;

impl Ty {
    pub fn infer() -> Ty {
        Ty::Param("_".into())
    }

    /// The type behind any references and boxes.
    pub fn peeled(&self) -> &Ty {
        match self {
            Ty::Ref(inner) | Ty::Mut(inner) | Ty::Boxed(_, inner) => inner.peeled(),
            _ => self,
        }
    }

    pub fn element(&self) -> Option<&Ty> {
        match self {
            Ty::Array(element, _) | Ty::Slice(element) | Ty::Vec(element) => Some(element),
            _ => None,
        }
    }

    /// Whether the types agree apart from their arguments, which is how a method is chosen.
    pub fn same_head(&self, other: &Ty) -> bool {
        match (self.peeled(), other.peeled()) {
            (Ty::Adt(a, _), Ty::Adt(b, _)) => a == b,
            (Ty::Tuple(a), Ty::Tuple(b)) => a.len() == b.len(),
            (Ty::Str | Ty::String, Ty::Str | Ty::String) => true,
            (a @ (Ty::Int(_) | Ty::Bool | Ty::Char), b) => a == b,
            (a, b) => a.element().is_some() && b.element().is_some(),
        }
    }

    pub fn substitute(&self, bindings: &Bindings) -> Ty {
        let one = |ty: &Ty| Rc::new(ty.substitute(bindings));
        let all = |types: &[Ty]| types.iter().map(|ty| ty.substitute(bindings)).collect();
        match self {
            Ty::Param(name) => {
                bindings.iter().find(|(bound, _)| bound == name).map_or_else(Ty::infer, |(_, ty)| ty.clone())
            }
            Ty::Tuple(types) => Ty::Tuple(all(types)),
            Ty::Adt(id, types) => Ty::Adt(*id, all(types)),
            Ty::Array(element, length) => Ty::Array(one(element), one(length)),
            Ty::Slice(inner) => Ty::Slice(one(inner)),
            Ty::Vec(inner) => Ty::Vec(one(inner)),
            Ty::Boxed(path, inner) => Ty::Boxed(path, one(inner)),
            Ty::Ref(inner) => Ty::Ref(one(inner)),
            Ty::Mut(inner) => Ty::Mut(one(inner)),
            _ => self.clone(),
        }
    }

    /// Learns the parameters in `self` from a type that it must equal.
    pub fn bind(&self, actual: &Ty, bindings: &mut Bindings) {
        match (self.peeled(), actual.peeled()) {
            (_, Ty::Param(_)) => {}
            (Ty::Param(name), actual) => {
                if &**name != "_" && bindings.iter().all(|(bound, _)| bound != name) {
                    bindings.push((name.clone(), actual.clone()));
                }
            }
            (a @ (Ty::Adt(_, mine) | Ty::Tuple(mine)), b @ (Ty::Adt(_, theirs) | Ty::Tuple(theirs))) => {
                if a.same_head(b) {
                    mine.iter().zip(theirs.iter()).for_each(|(mine, theirs)| mine.bind(theirs, bindings));
                }
            }
            (a, b) => {
                if let (Some(mine), Some(theirs)) = (a.element(), b.element()) {
                    mine.bind(theirs, bindings);
                }
                if let (Ty::Array(_, mine), Ty::Array(_, theirs)) = (a, b) {
                    mine.bind(theirs, bindings);
                }
            }
        }
    }
}
