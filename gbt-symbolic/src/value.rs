//! Symbolic values.
//!
//! Shared references and boxes are not represented: nothing can change behind a `&T`, so it is a copy of
//! the value, and a `Box<T>` is its content. Types with interior mutability are [`Unknown`].

use std::rc::Rc;

use gbt_program::{AdtId, FnId, ItemScope};

use crate::term::Term;
use crate::ty::{Bindings, IntTy, Ty};

/// The width of an enum's tag, which is the index of its variant.
pub(crate) const TAG_BITS: u32 = 16;

#[derive(Clone)]
pub(crate) enum SymValue {
    /// No value: a variable before its first assignment, or an element that no path has.
    Absent,
    Int(SymInt),
    Bool(Term),
    Char(Term),
    Tuple(Rc<[SymValue]>),
    Adt(Rc<AdtValue>),
    Seq(Rc<Seq>),
    Mut(Pointer),
    Callable(Rc<SymCallable>),
    Unknown(Unknown),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct SymInt {
    pub term: Term,
    pub ty: IntTy,
    /// The literal that it stems from, while its type is not known. It is then held as an `i128`.
    pub literal: Option<LiteralSite>,
}

/// An integer literal without a suffix, by the address of its node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LiteralSite(pub usize);

impl LiteralSite {
    /// A literal in the library model, which has another type in each use.
    pub const GENERIC: LiteralSite = LiteralSite(0);
}

#[derive(Clone)]
pub(crate) struct AdtValue {
    pub id: AdtId,
    pub tag: Term,
    /// The fields of each variant that the tag may select.
    pub variants: Vec<Option<Rc<[SymValue]>>>,
}

/// An array, a slice, a `Vec`, or the bytes of an ASCII string.
#[derive(Clone)]
pub(crate) struct Seq {
    pub len: Term,
    /// As many as `len` can be. Those past it mean nothing.
    pub items: Vec<SymValue>,
    pub is_text: bool,
    /// The declared type of the items, where one was seen.
    pub element: Option<Ty>,
}

/// A `&mut`: the places that it may point to, each with its condition. The conditions exclude each other.
pub(crate) type Pointer = Rc<[(Term, MemoryPlace)]>;

#[derive(Clone, PartialEq)]
pub(crate) struct MemoryPlace {
    pub cell: MemoryCell,
    pub steps: Vec<Projection>,
}

/// A mutable variable or temporary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum MemoryCell {
    /// Owned by a `move` closure, so it may outlive the frame that made it.
    Captured(u32),
    Stack(u32),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Projection {
    Field {
        variant: usize,
        index: usize,
    },
    Index(Term),
    /// A subslice. It is always the last step.
    Window {
        start: Term,
        len: Term,
    },
}

impl Projection {
    /// A field of a struct or a tuple.
    pub fn field(index: usize) -> Projection {
        Projection::Field { variant: 0, index }
    }
}

/// A value about which nothing is known.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Unknown {
    /// Copies of one unknown scalar share an id, and so agree with each other.
    pub id: u32,
    pub cause: CauseId,
    /// Arithmetic on a float cannot panic.
    pub is_float: bool,
}

/// An index into the list of constructs that were not understood.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CauseId(pub usize);

pub(crate) enum SymCallable {
    Closure(Closure),
    Function(FnId, Bindings),
    Constructor(AdtId, usize),
    /// An associated function that is chosen once the arguments are known. The type is `_` after a trait.
    Associated(Ty, String),
}

#[derive(Clone)]
pub(crate) struct Closure {
    pub syntax: Rc<syn::ExprClosure>,
    pub captured: Vec<(String, Binding)>,
    pub scope: Rc<ItemScope>,
    pub types: Bindings,
    pub function: Option<FnId>,
}

/// A variable. Only one that can be assigned to needs a cell.
#[derive(Clone)]
pub(crate) enum Binding {
    Value(SymValue),
    Cell(MemoryCell),
}

impl SymValue {
    pub fn unit() -> SymValue {
        SymValue::Tuple(Rc::new([]))
    }

    pub fn int(term: Term, ty: IntTy) -> SymValue {
        SymValue::Int(SymInt { term, ty, literal: None })
    }

    pub fn usize(term: Term) -> SymValue {
        SymValue::int(term, IntTy::USIZE)
    }

    pub fn is_float(&self) -> bool {
        matches!(self, SymValue::Unknown(unknown) if unknown.is_float)
    }

    pub fn holds_pointer(&self) -> bool {
        matches!(self, SymValue::Mut(_)) || self.parts().into_iter().any(SymValue::holds_pointer)
    }

    /// The values directly inside this one.
    pub fn parts(&self) -> Vec<&SymValue> {
        match self {
            SymValue::Tuple(fields) => fields.iter().collect(),
            SymValue::Adt(adt) => adt.variants.iter().flatten().flat_map(|fields| fields.iter()).collect(),
            SymValue::Seq(seq) => seq.items.iter().collect(),
            _ => Vec::new(),
        }
    }
}

impl From<AdtValue> for SymValue {
    fn from(adt: AdtValue) -> SymValue {
        SymValue::Adt(Rc::new(adt))
    }
}

impl From<Seq> for SymValue {
    fn from(seq: Seq) -> SymValue {
        SymValue::Seq(Rc::new(seq))
    }
}

impl From<SymCallable> for SymValue {
    fn from(callable: SymCallable) -> SymValue {
        SymValue::Callable(Rc::new(callable))
    }
}

pub(crate) fn pointer_to(cell: MemoryCell) -> Pointer {
    Rc::new([(Term::TRUE, MemoryPlace { cell, steps: Vec::new() })])
}
