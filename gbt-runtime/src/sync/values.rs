//! Shows messages to a user who is stepping, and replaces those of primitive types.

use super::control::plan;
use super::ids::{CallLocation, place};
use super::{hub, lock, recorder, write};
use crate::state::type_id;
use gbt_model::messages::LogEntry;
use std::any::{TypeId, type_name};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::str::FromStr;
use std::sync::Mutex;

thread_local! {
    /// The type and the text of the message that this thread is about to send.
    static SHOWN: Cell<Option<(&'static str, String)>> = const { Cell::new(None) };
}

/// A message on its way to a `send`, in a build for stepping. Only at the call is its type known, so only there
/// can `(&Shown(&message)).show()` find out whether it is `Debug`.
pub struct OutgoingMessage<'a, T>(pub &'a T);

/// Keeps a message's text for the stepper.
pub trait Show {
    /// Does that.
    fn show(&self) {}
}

impl<T: Debug> Show for OutgoingMessage<'_, T> {
    fn show(&self) {
        let _ = SHOWN.try_with(|shown| shown.set(Some((type_name::<T>(), format!("{:?}", self.0)))));
    }
}

impl<T> Show for &OutgoingMessage<'_, T> {}

/// `value` as text, if the user is stepping.
pub(super) fn text_of<T>(value: &mut T) -> Option<String> {
    plan().filter(|plan| plan.stepping)?;
    let shown = SHOWN.try_with(Cell::take).ok().flatten().filter(|(name, _)| *name == type_name::<T>());
    // A primitive is asked itself, since it may have been overridden.
    let text = as_primitive(value).map(|value| format!("{value:?}")).or(shown.map(|(_, text)| text));
    let text = text.or_else(|| as_text(value).map(|text| format!("{text:?}")));
    Some(text.unwrap_or_else(|| format!("a `{}`", type_name::<T>())))
}

/// Replaces `value`, which is sent or received at `at`, if the plan says so.
pub(super) fn apply_overrides<T>(value: &mut T, at: CallLocation) {
    if plan().is_some_and(|plan| !plan.overrides.is_empty()) {
        replace(as_primitive(value), type_name::<T>(), at);
    }
}

fn replace(mut value: Option<&mut dyn Replaceable>, type_name: &str, at: CallLocation) {
    static SEEN: Mutex<BTreeMap<usize, u32>> = Mutex::new(BTreeMap::new());
    let at = place(at);
    for (index, wanted) in plan().iter().flat_map(|plan| &plan.overrides).enumerate() {
        if wanted.at != at || !wanted.thread.as_deref().is_none_or(recorder::is_named) {
            continue;
        }
        let count = *lock(&SEEN).entry(index).and_modify(|count| *count += 1).or_insert(1);
        if wanted.nth.is_some_and(|nth| nth != count) {
            continue;
        }
        let problem = match value.as_mut().map(|value| value.set(&wanted.value)) {
            Some(true) => {
                write(&LogEntry::Overridden(index as u32));
                continue;
            }
            Some(false) => format!("`{}` is not a `{type_name}`", wanted.value),
            None => format!("a `{type_name}` is not a number, `bool`, `char` or `String`"),
        };
        hub::refuse(format!("override {} (at {at}) cannot happen: {problem}", index + 1));
    }
}

/// A value that a script can replace.
trait Replaceable: Debug {
    /// Replaces it by what `text` says. Returns whether `text` is a value of its type.
    fn set(&mut self, text: &str) -> bool;
}

impl<T: Debug + FromStr> Replaceable for T {
    fn set(&mut self, text: &str) -> bool {
        text.parse().map(|value| *self = value).is_ok()
    }
}

/// `value`, if it is a number, a `bool`, a `char` or a `String`.
#[allow(unsafe_code)]
fn as_primitive<T>(value: &mut T) -> Option<&mut dyn Replaceable> {
    macro_rules! try_types {
        ($($candidate:ty)*) => {$(
            if type_id::<T>() == TypeId::of::<$candidate>() {
                // SAFETY: the two types are the same but for lifetimes, and the candidate has none.
                return Some(unsafe { &mut *std::ptr::from_mut(value).cast::<$candidate>() });
            }
        )*};
    }
    try_types!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64 bool char String);
    None
}

/// `value`, if it is a `&str`.
#[allow(unsafe_code)]
fn as_text<T>(value: &T) -> Option<&str> {
    // SAFETY: `T` is a `&str` of some lifetime, which outlasts the borrow of `value`.
    (type_id::<T>() == TypeId::of::<&str>()).then(|| unsafe { *std::ptr::from_ref(value).cast::<&str>() })
}
