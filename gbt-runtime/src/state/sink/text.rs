//! A value as text for people, much as `Debug` would show it, with `_` for what is unseen.

use super::{Group, GroupShape, Sink, Through, Unseen, ValueLeaf};
use gbt_model::value::GapKind;
use std::fmt::{self, Write};

const ELLIPSIS: &str = "…";

/// Stands for the comma after an item of a set while the set is open. No text holds this byte.
const SEPARATOR: u8 = 0xff;

/// Writes into a buffer, and ends with an ellipsis where that is full.
pub(crate) struct TextSink<'a> {
    buffer: &'a mut [u8],
    length: usize,
    is_full: bool,
    /// Whether the last thing was the `Debug` text of a value, which then needs no `_`.
    was_debugged: bool,
    #[cfg(any(gbt_propagation, test))]
    pub debugger: super::Debugger,
}

impl<'a> TextSink<'a> {
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self {
            buffer,
            length: 0,
            is_full: false,
            was_debugged: false,
            #[cfg(any(gbt_propagation, test))]
            debugger: |_| None,
        }
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.buffer[..self.length]).unwrap_or_default()
    }

    pub fn say(&mut self, text: &str) {
        if !self.is_full {
            let fits = text.floor_char_boundary(self.buffer.len() - ELLIPSIS.len() - self.length);
            self.put(&text[..fits]);
            if fits < text.len() {
                self.put(ELLIPSIS);
                self.is_full = true;
            }
        }
    }

    fn put(&mut self, text: &str) {
        self.buffer[self.length..][..text.len()].copy_from_slice(text.as_bytes());
        self.length += text.len();
    }

    /// Ends the item of a set that starts at `item`, and moves it to its place among those from `first` on.
    fn sort_in(&mut self, first: usize, item: usize) {
        self.say(", ");
        if self.is_full {
            return;
        }
        self.buffer[self.length - 2] = SEPARATOR;
        let (earlier, new) = self.buffer[..self.length].split_at(item);
        let (mut at, new) = (first, &new[..new.len() - 2]);
        while let Some(length) = earlier[at..].iter().position(|byte| *byte == SEPARATOR)
            && &earlier[at..at + length] <= new
        {
            at += length + 2;
        }
        self.buffer[at..self.length].rotate_right(self.length - item);
    }
}

impl Sink for TextSink<'_> {
    fn leaf(&mut self, leaf: ValueLeaf<'_>) {
        _ = match leaf {
            ValueLeaf::Scalar(scalar) => write!(self, "{scalar}"),
            ValueLeaf::Text(text, _) => {
                write!(self, "{:?}", &text[..text.floor_char_boundary(self.buffer.len())])
            }
            ValueLeaf::Duration(value) => write!(self, "{value:?}"),
            ValueLeaf::Time(value) => write!(self, "{value:?}"),
            ValueLeaf::Ordering(value) => write!(self, "{value:?}"),
            ValueLeaf::Standard(value) => write!(self, "{value:?}"),
            ValueLeaf::Only(name, _) if name.ends_with("{{closure}}") => self.write_str("|…| …"),
            ValueLeaf::Only(name, _) => self
                .write_str(name.split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or(name)),
            #[cfg(any(gbt_propagation, test))]
            ValueLeaf::Debugged(value) => (self.debugger)(value).map_or(Ok(()), |text| {
                self.was_debugged = true;
                self.write_str(&text)
            }),
        };
    }

    fn through(&mut self, _: Through) {}

    fn open(&mut self, group: &mut Group) {
        self.say(match group.shape {
            GroupShape::Record(name) | GroupShape::Standard(name) => name,
            GroupShape::Tuple => "(",
            GroupShape::Range(_) => "",
            GroupShape::Sequence(..) => "[",
            GroupShape::Set(_) => "{",
        });
        group.marks = [self.length as u64; 2];
    }

    fn part(&mut self, group: &mut Group, label: &'static str) -> bool {
        match (group.shape, group.parts) {
            (GroupShape::Record(_) | GroupShape::Standard(_), 0) => {
                group.marks[0] = label.len() as u64;
                self.say(if label.is_empty() { "(" } else { " { " });
            }
            (_, 0) => {}
            (GroupShape::Range(operator), _) => self.say(operator),
            (GroupShape::Set(_), _) => {
                self.sort_in(group.marks[0] as usize, group.marks[1] as usize);
                group.marks[1] = self.length as u64;
            }
            _ => self.say(", "),
        }
        if !label.is_empty() {
            self.say(label);
            self.say(": ");
        }
        !self.is_full
    }

    fn close(&mut self, group: &Group) {
        let [first, last] = group.marks.map(|mark| mark as usize);
        if matches!(group.shape, GroupShape::Set(_)) && group.parts > 0 {
            self.sort_in(first, last);
            self.buffer[first..self.length]
                .iter_mut()
                .filter(|byte| **byte == SEPARATOR)
                .for_each(|byte| *byte = b',');
            self.length -= if self.is_full { 0 } else { ", ".len() };
        }
        self.say(match group.shape {
            GroupShape::Record(_) | GroupShape::Standard(_) if group.parts == 0 => "",
            GroupShape::Record(_) | GroupShape::Standard(_) if first > 0 => " }",
            GroupShape::Record(_) | GroupShape::Standard(_) | GroupShape::Tuple => ")",
            GroupShape::Range(_) => "",
            GroupShape::Sequence(..) => "]",
            GroupShape::Set(_) => "}",
        });
    }

    fn unseen(&mut self, unseen: Unseen) {
        if !std::mem::take(&mut self.was_debugged) {
            self.say(if unseen.kind == GapKind::TooLarge { ELLIPSIS } else { "_" });
        }
    }
}

impl Write for TextSink<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.say(text);
        Ok(())
    }
}
