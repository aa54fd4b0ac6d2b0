//! A value as a fingerprint.

use super::{Group, GroupShape, Sequence, Sink, Through, Unseen, ValueLeaf};
use gbt_model::Hasher;
use gbt_model::value::Primitive;
use std::fmt::{self, Write};

/// Hashes what is seen of some values, and passes on what is not.
pub(crate) struct PrintSink<'a> {
    pub hasher: Hasher,
    /// Whether anything was seen.
    pub has_seen: bool,
    /// Whether shared code can change a part.
    pub has_cell: bool,
    /// Whether a part is NaN or an infinity.
    pub has_non_finite: bool,
    #[cfg(any(gbt_propagation, test))]
    pub debugger: super::Debugger,
    on_unseen: &'a mut dyn FnMut(Unseen),
}

impl<'a> PrintSink<'a> {
    pub fn new(on_unseen: &'a mut dyn FnMut(Unseen)) -> Self {
        Self {
            hasher: Hasher::new(),
            has_seen: false,
            has_cell: false,
            has_non_finite: false,
            #[cfg(any(gbt_propagation, test))]
            debugger: |_| None,
            on_unseen,
        }
    }
}

impl Sink for PrintSink<'_> {
    fn leaf(&mut self, leaf: ValueLeaf<'_>) {
        self.has_seen = true;
        match leaf {
            ValueLeaf::Scalar(scalar) => {
                self.hasher.word(scalar.low);
                match scalar.primitive {
                    Primitive::Signed(128) | Primitive::Unsigned(128) => _ = self.hasher.word(scalar.high),
                    Primitive::Float(_) => self.has_non_finite |= !scalar.float().is_finite(),
                    _ => {}
                }
            }
            ValueLeaf::Text(text, length) => _ = self.hasher.word(length as u64).text(text),
            ValueLeaf::Duration(value) => {
                _ = self.hasher.word(value.as_secs()).word(value.subsec_nanos().into())
            }
            ValueLeaf::Time(value) => _ = write!(self, "{value:?}"),
            ValueLeaf::Ordering(value) => _ = self.hasher.word(value as u64),
            ValueLeaf::Standard(value) => _ = write!(self, "{value:?}"),
            ValueLeaf::Only(name, id) => _ = self.hasher.text(name).word(id),
            #[cfg(any(gbt_propagation, test))]
            ValueLeaf::Debugged(value) => {
                // The words are added up, since a hidden hash set gives them in another order on each run.
                let text = (self.debugger)(value).unwrap_or_default();
                let words = text.split(|character| " ,(){}[]".contains(character));
                self.hasher
                    .word(words.fold(0, |sum, word| Hasher::new().text(word).finish().wrapping_add(sum)));
            }
        }
    }

    fn bytes(&mut self, _: Sequence, bytes: &[u8], length: usize) {
        self.has_seen = true;
        self.hasher.word(length as u64).bytes(bytes);
    }

    fn through(&mut self, holder: Through) {
        if let Through::Cell = holder {
            self.has_cell = true;
        }
    }

    fn open(&mut self, group: &mut Group) {
        self.has_seen = true;
        match group.shape {
            // Hashed apart, the name need not wait for the words before it.
            GroupShape::Record(name) | GroupShape::Standard(name) => {
                _ = self.hasher.word(Hasher::new().text(name).finish())
            }
            GroupShape::Sequence(_, length) => _ = self.hasher.word(length as u64),
            GroupShape::Set(length) => group.marks = [self.hasher.word(length as u64).finish(), 0],
            GroupShape::Tuple | GroupShape::Range(_) => {}
        }
    }

    fn part(&mut self, group: &mut Group, _: &'static str) -> bool {
        // The items of a set are hashed apart and added up, so that their order is lost.
        if let GroupShape::Set(_) = group.shape {
            let last = std::mem::take(&mut self.hasher).finish();
            group.marks[1] = if group.parts == 0 { 0 } else { group.marks[1].wrapping_add(last) };
        }
        true
    }

    fn close(&mut self, group: &Group) {
        if let GroupShape::Set(_) = group.shape {
            let [before, others] = group.marks;
            let sum = if group.is_cut { 0 } else { others.wrapping_add(self.hasher.finish()) };
            self.hasher = *Hasher::new().word(before).word(sum);
        }
    }

    fn unseen(&mut self, unseen: Unseen) {
        (self.on_unseen)(unseen);
    }
}

impl Write for PrintSink<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.hasher.text(text);
        Ok(())
    }
}
