//! The walk over one value, and its bounds.

#[allow(unsafe_code)]
mod seen;

pub(crate) use seen::{ArgumentRole, Watched, type_id};
pub use seen::{Known, Seen, Sight, seen, unaligned, watched};

use super::sink::{Group, GroupShape, Sequence, Sink, Through, Unseen, ValueLeaf};
use gbt_model::value::{GapKind, Primitive, Scalar};
use std::any::TypeId;

/// The most groups that one value may nest. It bounds the stack, and ends cycles.
const MAX_DEPTH: u32 = 128;

/// Goes over a value, and tells a sink what it finds.
pub struct Walker<'a> {
    sink: &'a mut dyn Sink,
    /// How many more parts may be visited. Eight bytes of text are one part.
    budget: usize,
    depth: u32,
    arguments: Option<&'a TypeArguments<'a>>,
}

/// The arguments of the generic types that the walk is inside, innermost first.
struct TypeArguments<'a> {
    types: &'a [Known],
    outer: Option<&'a TypeArguments<'a>>,
}

impl Seen<'_> {
    /// Shows `sink` at most `budget` parts of the value, and returns how many it took.
    pub(crate) fn walk(&self, sink: &mut dyn Sink, budget: usize) -> usize {
        let mut walker = Walker { sink, budget, depth: 0, arguments: None };
        self.show(&mut walker);
        budget - walker.budget
    }
}

impl Walker<'_> {
    /// A number. A hand-written [`State`](super::State) is made of these.
    pub fn word(&mut self, word: u64) {
        self.integer(Primitive::Unsigned(64), word.into());
    }

    /// A struct or a variant. The fields of a tuple have no names.
    pub fn record(&mut self, name: &'static str, fields: &[Seen<'_>]) {
        self.fields(GroupShape::Record(name), fields);
    }

    /// Walks a generic type whose arguments are `types`. Its fields know nothing of them, and so must look them up.
    pub fn knowing(&mut self, types: &[Known], value: Seen<'_>) {
        let level = TypeArguments { types, outer: self.arguments };
        let mut inner =
            Walker { sink: self.sink, budget: self.budget, depth: self.depth, arguments: Some(&level) };
        value.show(&mut inner);
        self.budget = inner.budget;
    }

    pub(super) fn argument(&self, id: TypeId) -> Option<Known> {
        let levels = std::iter::successors(self.arguments, |level| level.outer);
        levels.flat_map(|level| level.types).find(|known| known.id == id).copied()
    }

    pub(crate) fn leaf(&mut self, leaf: ValueLeaf<'_>) {
        self.sink.leaf(leaf);
    }

    pub(super) fn integer(&mut self, primitive: Primitive, value: i128) {
        self.sink.leaf(ValueLeaf::Scalar(Scalar::of_integer(primitive, value)));
    }

    pub(crate) fn text(&mut self, text: &str) {
        let kept = &text[..text.floor_char_boundary(self.afford(text.len()))];
        self.sink.leaf(ValueLeaf::Text(kept, text.len()));
        if kept.len() < text.len() {
            self.unseen(GapKind::TooLarge, "");
        }
    }

    pub(super) fn bytes(&mut self, kind: Sequence, bytes: &[u8]) {
        let kept = &bytes[..self.afford(bytes.len())];
        self.sink.bytes(kind, kept, bytes.len());
        if kept.len() < bytes.len() {
            self.unseen(GapKind::TooLarge, "");
        }
    }

    /// How many of `bytes` the budget pays for.
    fn afford(&mut self, bytes: usize) -> usize {
        let parts = (bytes / 8).min(self.budget);
        self.budget -= parts;
        bytes.min(8 * parts + 7)
    }

    /// A part that cannot be seen, with the name of its type.
    pub(crate) fn unseen(&mut self, kind: GapKind, subject: &'static str) {
        self.sink.unseen(Unseen { kind, subject });
    }

    /// Says what holds the next value.
    pub(super) fn through(&mut self, holder: Through) -> &mut Self {
        self.sink.through(holder);
        self
    }

    pub(super) fn fields(&mut self, shape: GroupShape, fields: &[Seen<'_>]) {
        let group = &mut Group::new(shape);
        if !self.open(group) {
            return;
        }
        for field in fields {
            if self.next(group, field.name) {
                field.show(self);
            }
        }
        self.close(group);
    }

    pub(super) fn slice<T>(&mut self, kind: Sequence, items: &[T], sight: Sight<T>) {
        if let Some(bytes) = seen::as_bytes(items) {
            return self.bytes(kind, bytes);
        }
        let mut group = Group::new(GroupShape::Sequence(kind, items.len()));
        if !self.open(&mut group) {
            return;
        }
        // An iterator would be compiled again for each type, in the user's unoptimised crate.
        while group.parts < items.len() && self.next(&mut group, "") {
            sight(&items[group.parts - 1], self);
        }
        self.close(&mut group);
    }

    /// A container with `length` items, of which `item` walks the next.
    pub(super) fn items(&mut self, shape: GroupShape, length: usize, item: &mut dyn FnMut(&mut Self)) {
        let mut group = Group::new(shape);
        if !self.open(&mut group) {
            return;
        }
        while group.parts < length && self.next(&mut group, "") {
            item(self);
        }
        self.close(&mut group);
    }

    /// Starts `group`, unless it is too deep. A group is never moved: that would cost as much as the rest of its walk.
    fn open(&mut self, group: &mut Group) -> bool {
        if self.depth == MAX_DEPTH {
            self.unseen(GapKind::TooLarge, "");
            return false;
        }
        self.depth += 1;
        self.sink.open(group);
        true
    }

    /// Starts the next part of `group`, unless the walk is over.
    fn next(&mut self, group: &mut Group, label: &'static str) -> bool {
        if self.budget == 0 {
            group.is_cut = true;
            return false;
        }
        self.budget -= 1;
        if !self.sink.part(group, label) {
            self.budget = 0;
            return false;
        }
        group.parts += 1;
        true
    }

    fn close(&mut self, group: &mut Group) {
        self.depth -= 1;
        // Which items of a set came before the bound is a matter of their order, also if it fell inside the last.
        group.is_cut |= self.budget == 0 && matches!(group.shape, GroupShape::Set(_));
        if group.is_cut {
            self.unseen(GapKind::TooLarge, "");
        }
        self.sink.close(group);
    }
}
