//! Shows messages to a user who is stepping, and replaces those of primitive types.

use super::plan;
use crate::sync::recorder::{self, Site, place};
use crate::sync::{engine, lock};
use crate::sys::cast::{self, Primitive};
use gbt_model::messages::Entry;
use std::any::type_name;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Mutex;

thread_local! {
    /// The type and the text of the message that this thread is about to send.
    static SHOWN: Cell<Option<(&'static str, String)>> = const { Cell::new(None) };
}

/// A message on its way to a `send`, in a build for stepping. Only at the call is its type known, so only there
/// can `(&Shown(&message)).show()` find out whether it is `Debug`.
pub struct Shown<'a, T>(pub &'a T);

/// Keeps a message's text for the stepper.
pub trait Show {
    /// Does that.
    fn show(&self) {}
}

impl<T: Debug> Show for Shown<'_, T> {
    fn show(&self) {
        let _ = SHOWN.try_with(|shown| shown.set(Some((type_name::<T>(), format!("{:?}", self.0)))));
    }
}

impl<T> Show for &Shown<'_, T> {}

/// `value` as text, if the user is stepping.
pub(in crate::sync) fn text_of<T>(value: &mut T) -> Option<String> {
    plan().filter(|plan| plan.stepping)?;
    let shown = SHOWN.try_with(Cell::take).ok().flatten().filter(|(name, _)| *name == type_name::<T>());
    // A primitive is asked itself, since it may have been overridden.
    let text = cast::primitive(value).map(|value| format!("{value:?}")).or(shown.map(|(_, text)| text));
    let text = text.or_else(|| cast::text(value).map(|text| format!("{text:?}")));
    Some(text.unwrap_or_else(|| format!("a `{}`", type_name::<T>())))
}

/// Replaces `value`, which is sent or received at `at`, if the plan says so.
pub(in crate::sync) fn apply_overrides<T>(value: &mut T, at: Site) {
    if plan().is_some_and(|plan| !plan.overrides.is_empty()) {
        replace(cast::primitive(value), type_name::<T>(), at);
    }
}

fn replace(mut value: Option<&mut dyn Primitive>, type_name: &str, at: Site) {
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
                recorder::write(&Entry::Overridden(index as u32));
                continue;
            }
            Some(false) => format!("`{}` is not a `{type_name}`", wanted.value),
            None => format!("a `{type_name}` is not a number, `bool`, `char` or `String`"),
        };
        engine::refuse(format!("override {} (at {at}) cannot happen: {problem}", index + 1));
    }
}
