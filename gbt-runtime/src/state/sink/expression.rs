//! A value as a Rust expression that a test can compare it with.

use super::{Group, GroupShape, Sequence, Sink, Through, Unseen, ValueLeaf};
use crate::state::Seen;
use gbt_model::value::{GapKind, Primitive, Scalar};
use std::time::{Duration, UNIX_EPOCH};

/// Why no expression equals a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unwritten {
    /// It is longer than the bound. It has this `len`, if it has that method.
    TooLong(Option<usize>),
    /// It holds a NaN, which equals nothing.
    NotANumber,
    /// It holds a type that cannot be written down.
    Type,
}

impl Seen<'_> {
    /// The plainest expression that `==` accepts on the right of the value, in at most `limit` bytes, and one of its very type.
    pub(crate) fn expressions(&self, limit: usize) -> Result<(String, String), Unwritten> {
        let mut writer = ExpressionSink::default();
        self.walk(&mut writer, limit);
        let WrittenValue { exact, loose, length, .. } = writer.values.pop().unwrap_or_default();
        match (writer.problem, loose.unwrap_or_else(|| exact.clone())) {
            (None, text) if text.len() <= limit => Ok((text, exact)),
            (None | Some(Unwritten::TooLong(_)), _) => Err(Unwritten::TooLong(length)),
            (Some(problem), _) => Err(problem),
        }
    }
}

#[derive(Default)]
struct WrittenValue {
    /// An expression of exactly its type. For a type with no size, it is a place.
    exact: String,
    /// A plainer one that it can be compared with.
    loose: Option<String>,
    length: Option<usize>,
    /// Whether an operator is outermost.
    is_operation: bool,
}

#[derive(Default)]
struct ExpressionSink {
    /// The finished parts of the open groups.
    values: Vec<WrittenValue>,
    /// What holds each open group, and then what holds the next value.
    holders: Vec<Through>,
    /// Where the holders of the next value start.
    next_holders: usize,
    problem: Option<Unwritten>,
}

impl ExpressionSink {
    fn fail(&mut self, problem: Unwritten) -> String {
        self.problem = self.problem.max(Some(problem));
        String::new()
    }

    fn scalar(&mut self, scalar: Scalar) -> String {
        match scalar.primitive {
            Primitive::Float(_) if scalar.float().is_nan() => self.fail(Unwritten::NotANumber),
            Primitive::Float(bits) if scalar.float() == f64::INFINITY => format!("f{bits}::INFINITY"),
            Primitive::Float(bits) if scalar.float() == f64::NEG_INFINITY => format!("f{bits}::NEG_INFINITY"),
            _ => scalar.to_string(),
        }
    }

    /// Adds a value, inside all that holds it.
    fn finish(&mut self, mut value: WrittenValue) {
        let is_text = value.exact.starts_with("*\"");
        for holder in self.holders.split_off(self.next_holders).into_iter().rev() {
            let WrittenValue { exact, loose, is_operation, .. } = &mut value;
            if std::mem::take(is_operation) {
                *exact = format!("({exact})");
            }
            *exact = match (holder, &*loose) {
                (Through::String, Some(text)) if is_text => format!("{text}.to_string()"),
                (Through::Cow, Some(text)) if is_text => format!("{text}.into()"),
                (Through::Reference, _) if exact.starts_with('*') => exact[1..].to_owned(),
                (Through::Reference, _) => {
                    // std compares a reference with a plainer value only for strings and slices.
                    loose.take_if(|_| exact.starts_with(['&', 'v']) || is_text && exact.ends_with('"'));
                    format!("&{exact}")
                }
                (Through::Mutable, _) if !exact.starts_with('*') => {
                    *loose = None;
                    format!("&mut {exact}")
                }
                _ => self.fail(Unwritten::Type),
            };
        }
        self.values.push(value);
    }
}

fn duration(value: Duration) -> String {
    format!("std::time::Duration::new({}, {})", value.as_secs(), value.subsec_nanos())
}

impl Sink for ExpressionSink {
    fn leaf(&mut self, leaf: ValueLeaf<'_>) {
        let exact = match leaf {
            ValueLeaf::Text(text, length) => {
                let (exact, loose) = (format!("*{text:?}"), Some(format!("{text:?}")));
                return self.finish(WrittenValue { exact, loose, length: Some(length), is_operation: false });
            }
            ValueLeaf::Scalar(scalar) => self.scalar(scalar),
            ValueLeaf::Duration(value) => duration(value),
            ValueLeaf::Time(value) if let Ok(since) = value.duration_since(UNIX_EPOCH) => {
                format!("std::time::UNIX_EPOCH + {}", duration(since))
            }
            ValueLeaf::Ordering(value) => format!("std::cmp::Ordering::{value:?}"),
            _ => self.fail(Unwritten::Type),
        };
        let is_operation = matches!(leaf, ValueLeaf::Time(_));
        self.finish(WrittenValue { exact, is_operation, ..WrittenValue::default() });
    }

    fn through(&mut self, holder: Through) {
        self.holders.push(holder);
    }

    fn open(&mut self, group: &mut Group) {
        group.marks = [self.values.len() as u64, self.next_holders as u64];
        self.next_holders = self.holders.len();
        match group.shape {
            GroupShape::Tuple
            | GroupShape::Range(_)
            | GroupShape::Set(_)
            | GroupShape::Standard("Some" | "None") => {}
            GroupShape::Sequence(kind, _) if kind != Sequence::Other => {}
            _ => _ = self.fail(Unwritten::Type),
        }
    }

    fn part(&mut self, _: &mut Group, _: &'static str) -> bool {
        self.problem != Some(Unwritten::Type)
    }

    fn close(&mut self, group: &Group) {
        let parts = self.values.drain(group.marks[0] as usize..).map(|part| part.exact);
        let mut parts = Vec::from_iter(parts);
        if matches!(group.shape, GroupShape::Set(_)) {
            parts.sort();
        }
        let parts = parts.join(if let GroupShape::Range(operator) = group.shape { operator } else { ", " });
        let list = |length| (Some(format!("[{parts}]")), Some(length));
        let (exact, (loose, length)) = match group.shape {
            GroupShape::Sequence(Sequence::Slice, length) => (format!("[{parts}][..]"), list(length)),
            GroupShape::Sequence(Sequence::Vec, length) => (format!("vec![{parts}]"), list(length)),
            GroupShape::Set(length) => (format!("[{parts}].into()"), (None, Some(length))),
            GroupShape::Range(_) => (parts.clone(), (None, None)),
            GroupShape::Sequence(..) => (format!("[{parts}]"), (None, None)),
            GroupShape::Standard(name) if group.parts == 0 => (name.to_owned(), (None, None)),
            GroupShape::Standard(name) => (format!("{name}({parts})"), (None, None)),
            _ if group.parts == 1 => (format!("({parts},)"), (None, None)),
            _ => (format!("({parts})"), (None, None)),
        };
        self.holders.truncate(self.next_holders);
        self.next_holders = group.marks[1] as usize;
        self.finish(WrittenValue {
            exact,
            loose,
            length,
            is_operation: matches!(group.shape, GroupShape::Range(_)),
        });
    }

    fn unseen(&mut self, unseen: Unseen) {
        self.fail(if unseen.kind == GapKind::TooLarge { Unwritten::TooLong(None) } else { Unwritten::Type });
    }
}
