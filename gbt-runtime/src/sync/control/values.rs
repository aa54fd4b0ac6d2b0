//! Shows and replaces messages of primitive types. Nothing is known of other types but their names.

use super::plan;
use crate::sync::recorder::{self, Site, place};
use crate::sync::{engine, lock};
use crate::sys::cast::{self, Primitive};
use gbt_model::messages::Entry;
use std::any::type_name;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// `value` as text, if the user is stepping.
pub(in crate::sync) fn text_of<T>(value: &mut T) -> Option<String> {
    plan().filter(|plan| plan.stepping)?;
    let text = cast::text(value).map(|text| format!("{text:?}"));
    let text = text.or_else(|| cast::primitive(value).map(|value| format!("{value:?}")));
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
