//! The fingerprints and texts that the observers report.

use crate::state::sink::{Group, PrintSink, Sequence, Sink, TextSink, Through, Unseen, ValueLeaf};
use crate::state::{ArgumentRole, Seen};
use gbt_model::propagation::{Gap, GapKind, Print, Shown};
use std::fmt::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The most parts of one value that are hashed.
const MAX_PARTS: usize = 1 << 20;
/// The most bytes of one value's text.
const MAX_TEXT: usize = 400;
/// The most bytes that a value's `Debug` may write.
const MAX_DEBUG: usize = 64 * 1024;

/// A variable that a probe cannot read.
pub fn unreadable(name: &'static &'static str) -> Seen<'static> {
    crate::state::seen(name, name, |name, walker| walker.unseen(GapKind::Unreadable, name))
}

impl<'a> Seen<'a> {
    /// A value that no probe can read.
    pub(super) fn missing(name: &'static str, unseen: &'a Unseen) -> Self {
        crate::state::seen(name, unseen, |unseen, walker| walker.unseen(unseen.kind, unseen.subject))
    }
}

/// What came of viewing some values.
#[derive(Default)]
pub(super) struct Viewed {
    /// All of them together.
    pub print: Print,
    /// Each of them, if they were described.
    pub shown: Vec<Shown>,
    /// Whether the return value is, or holds, NaN or an infinity.
    pub non_finite: bool,
    /// How much work it was.
    pub cost: usize,
}

impl Viewed {
    pub fn of(values: &[Seen<'_>], describe: bool) -> Self {
        let mut all = Self::default();
        for value in values {
            let mut gap = None;
            let mut note = |Unseen { kind, subject }| {
                if gap.is_none() || kind == GapKind::TooLarge {
                    gap = Some(Gap { kind, subject: subject.into() });
                }
            };
            let mut printer = PrintSink::new(&mut note);
            printer.debugger = debugged;
            all.cost += value.walk(&mut printer, MAX_PARTS) + 16;
            let PrintSink { hasher, has_cell, has_non_finite, .. } = printer;
            // What is unseen may be a cell too.
            if value.role == ArgumentRole::Shared && !has_cell && gap.is_none() {
                continue;
            }
            all.non_finite |= has_non_finite && value.name.is_empty();
            let print = Print { hash: hasher.finish(), gap };
            all.print.append(&print);
            if describe {
                let mut buffer = [0; MAX_TEXT];
                let mut text = TextSink::new(&mut buffer);
                text.debugger = debugged;
                value.walk(&mut text, MAX_PARTS);
                all.shown.push(Shown {
                    name: value.name.into(),
                    print,
                    text: text.as_str().to_owned().into(),
                });
            }
        }
        all
    }

    /// The values as the arguments of a call.
    pub fn arguments(&self) -> String {
        self.shown.iter().map(|shown| &*shown.text).collect::<Vec<_>>().join(", ")
    }
}

/// The first argument that a function takes and that can lead back to its caller, as a `Sender` or an
/// `Arc<Mutex<_>>` does. It is gone when the call ends, so what was written through it is unseen.
pub(super) fn leak(arguments: &[Seen<'_>]) -> Option<(&'static str, Unseen)> {
    /// Every call pays for this, and the first items of a container show what the others are.
    const PARTS: usize = 64;

    struct Leak(&'static str, Option<Unseen>);
    impl Sink for Leak {
        fn leaf(&mut self, _: ValueLeaf<'_>) {}
        fn bytes(&mut self, _: Sequence, _: &[u8], _: usize) {}
        fn open(&mut self, _: &mut Group) {}
        fn close(&mut self, _: &Group) {}
        fn part(&mut self, _: &mut Group, _: &'static str) -> bool {
            self.1.is_none()
        }
        fn through(&mut self, holder: Through) {
            if matches!(holder, Through::Cell | Through::Mutable) {
                self.unseen(Unseen { kind: GapKind::Unreadable, subject: self.0 });
            }
        }
        fn unseen(&mut self, unseen: Unseen) {
            self.1 = self.1.or(Some(unseen).filter(|unseen| unseen.kind != GapKind::TooLarge));
        }
    }
    arguments.iter().filter(|argument| argument.role == ArgumentRole::Moved).find_map(|argument| {
        let mut leak = Leak(argument.name, None);
        argument.walk(&mut leak, PARTS);
        Some((argument.name, leak.1?))
    })
}

/// What `Debug` shows of a value, with no mutant on, if the request allows that and the text holds no address.
fn debugged(value: &dyn fmt::Debug) -> Option<String> {
    struct Bounded(String);
    impl Write for Bounded {
        fn write_str(&mut self, more: &str) -> fmt::Result {
            if self.0.len() + more.len() > MAX_DEBUG { Err(fmt::Error) } else { self.0.write_str(more) }
        }
    }
    super::log::request().filter(|request| request.use_debug)?;
    let mut text = Bounded(String::new());
    let mutant = crate::mutation::switch_to(crate::mutation::OFF);
    let written = catch_unwind(AssertUnwindSafe(|| write!(text, "{value:?}").is_ok()));
    crate::mutation::switch_to(mutant);
    (written.unwrap_or(false) && !text.0.contains("0x")).then_some(text.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::{Pick, seen, token};
    use std::cell::RefCell;
    use std::sync::{Arc, Mutex, mpsc};

    macro_rules! look {
        ($value:expr) => {
            seen("x", &$value, token(&$value).gbt_sight())
        };
    }

    #[test]
    fn a_shared_argument_is_an_output_if_it_may_hold_a_cell() {
        let (cell, (sender, _receiver)) = (RefCell::new(5), mpsc::channel::<u8>());
        let outputs = |argument: Seen<'_>| Viewed::of(&[argument.shared()], true).shown.len();
        assert_eq!([outputs(look!(&5)), outputs(look!(&cell)), outputs(look!(&sender))], [0, 1, 1]);
    }

    #[test]
    fn a_moved_argument_leaks_if_it_can_be_shared() {
        let (lock, (sender, _receiver)) = (Arc::new(Mutex::new(5)), mpsc::channel::<u8>());
        let leaks = |argument: Seen<'_>| leak(&[argument.moved()]).is_some();
        assert_eq!([leaks(look!([5; 1000])), leaks(look!(lock)), leaks(look!(sender))], [false, true, true]);
    }
}
