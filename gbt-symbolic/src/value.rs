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
pub(crate) enum Value {
    /// No value: a variable before its first assignment, or an element that no path has.
    Absent,
    Int(Int),
    Bool(Term),
    Char(Term),
    Tuple(Rc<[Value]>),
    Adt(Rc<AdtValue>),
    Seq(Rc<Seq>),
    Mut(Pointer),
    Callable(Rc<Callable>),
    Unknown(Unknown),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Int {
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
    pub variants: Vec<Option<Rc<[Value]>>>,
}

/// An array, a slice, a `Vec`, or the bytes of an ASCII string.
#[derive(Clone)]
pub(crate) struct Seq {
    pub len: Term,
    /// As many as `len` can be. Those past it mean nothing.
    pub items: Vec<Value>,
    pub is_text: bool,
    /// The declared type of the items, where one was seen.
    pub element: Option<Ty>,
}

/// A `&mut`: the places that it may point to, each with its condition. The conditions exclude each other.
pub(crate) type Pointer = Rc<[(Term, Place)]>;

#[derive(Clone, PartialEq)]
pub(crate) struct Place {
    pub cell: Cell,
    pub steps: Vec<Step>,
}

/// A mutable variable or temporary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Cell {
    /// Owned by a `move` closure, so it may outlive the frame that made it.
    Captured(u32),
    Stack(u32),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Step {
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

/// A value about which nothing is known.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Unknown {
    /// Copies of one unknown scalar share an id, and so agree with each other.
    pub id: u32,
    pub cause: Cause,
    /// Arithmetic on a float cannot panic.
    pub is_float: bool,
}

/// An index into the list of constructs that were not understood.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cause(pub usize);

pub(crate) enum Callable {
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
    Value(Value),
    Cell(Cell),
}

impl Value {
    pub fn unit() -> Value {
        Value::Tuple(Rc::new([]))
    }

    pub fn int(term: Term, ty: IntTy) -> Value {
        Value::Int(Int { term, ty, literal: None })
    }

    pub fn usize(term: Term) -> Value {
        Value::int(term, IntTy::USIZE)
    }

    pub fn holds_pointer(&self) -> bool {
        matches!(self, Value::Mut(_)) || self.parts().into_iter().any(Value::holds_pointer)
    }

    /// The values directly inside this one.
    pub fn parts(&self) -> Vec<&Value> {
        match self {
            Value::Tuple(fields) => fields.iter().collect(),
            Value::Adt(adt) => adt.variants.iter().flatten().flat_map(|fields| fields.iter()).collect(),
            Value::Seq(seq) => seq.items.iter().collect(),
            _ => Vec::new(),
        }
    }
}

pub(crate) fn pointer_to(cell: Cell) -> Pointer {
    Rc::new([(Term::TRUE, Place { cell, steps: Vec::new() })])
}
