//! What a walk tells of a value, and the four things that are made of it.

#[cfg(any(gbt_distance, test))]
pub(crate) mod expression;
#[cfg(any(gbt_distance, test))]
pub(crate) mod operand;
mod print;
mod text;

pub(crate) use {print::PrintSink, text::TextSink};

use gbt_model::value::{GapKind, Primitive, Scalar};
use std::fmt::Debug;
use std::time::{Duration, SystemTime};

/// Takes in one value.
pub(crate) trait Sink {
    fn leaf(&mut self, leaf: ValueLeaf<'_>);

    /// The next value lies in or behind `holder`.
    fn through(&mut self, holder: Through);

    fn open(&mut self, group: &mut Group);

    /// The next part of `group` starts. Returns whether the sink wants it.
    fn part(&mut self, group: &mut Group, label: &'static str) -> bool;

    fn close(&mut self, group: &Group);

    fn unseen(&mut self, unseen: Unseen);

    /// The first of `length` bytes, for a sink that is quicker with them all at once.
    fn bytes(&mut self, kind: Sequence, bytes: &[u8], length: usize) {
        let mut group = Group::new(GroupShape::Sequence(kind, length));
        self.open(&mut group);
        while group.parts < bytes.len() && self.part(&mut group, "") {
            self.leaf(ValueLeaf::Scalar(Scalar::of_integer(
                Primitive::Unsigned(8),
                bytes[group.parts].into(),
            )));
            group.parts += 1;
        }
        self.close(&group);
    }
}

/// Gives the text that stands in for a value that only its `Debug` can show, if any may.
#[cfg(any(gbt_propagation, test))]
pub(crate) type Debugger = fn(&dyn Debug) -> Option<String>;

/// A value with no parts.
#[derive(Clone, Copy)]
pub(crate) enum ValueLeaf<'a> {
    Scalar(Scalar),
    /// As much of a string as the bound allows, and its whole length.
    Text(&'a str, usize),
    Duration(Duration),
    Time(SystemTime),
    Ordering(std::cmp::Ordering),
    /// A type of std whose `Debug` shows all of it, and runs no other code.
    Standard(&'a dyn Debug),
    /// The only value of the type with this name and, where names are shared, this id.
    Only(&'static str, u64),
    /// A value that only its `Debug` can show, which may hide a part or change from run to run. It is unseen too.
    #[cfg(any(gbt_propagation, test))]
    Debugged(&'a dyn Debug),
}

/// What holds a value without changing what it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Through {
    Reference,
    /// A `&mut`, or a guard that acts as one.
    Mutable,
    String,
    Cow,
    /// A cell, a lock or an atomic: shared code can change the value.
    Cell,
    /// Anything else.
    Pointer,
}

/// A value with parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GroupShape {
    /// A struct or a variant.
    Record(&'static str),
    /// A struct or a variant of std's.
    Standard(&'static str),
    Tuple,
    /// Two ends, with this operator between them.
    Range(&'static str),
    Sequence(Sequence, usize),
    /// So many items, whose order means nothing.
    Set(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sequence {
    Slice,
    Array,
    Vec,
    Other,
}

/// A [`GroupShape`] that is being walked. It lives on the walker's stack, so that a sink needs none of its own.
pub(crate) struct Group {
    pub shape: GroupShape,
    /// How many parts have started.
    pub parts: usize,
    /// Whether the bound ended it early.
    pub is_cut: bool,
    /// The sink's to use.
    pub marks: [u64; 2],
}

impl Group {
    pub fn new(shape: GroupShape) -> Self {
        Self { shape, parts: 0, is_cut: false, marks: [0, 0] }
    }
}

/// A part of a value that cannot be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Unseen {
    pub kind: GapKind,
    /// Its type.
    pub subject: &'static str,
}
