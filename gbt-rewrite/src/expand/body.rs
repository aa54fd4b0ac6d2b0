//! The part of a function in the input that is measured: what the user wrote, and nothing of another attribute's.

use super::captures::obstacle;
use super::surroundings::Outline;
use super::written::Written;
use gbt_syntax::{Function, Plan, Recorded, SourceFile};
use std::borrow::Cow;
use std::ops::Range;

/// A function as the planner gets it.
pub(super) struct Body<'a> {
    pub function: Cow<'a, Function>,
    /// Its places in the file, if another attribute has moved its statements.
    written: Option<&'a Written>,
    /// The bytes of a type that keeps its calls from being sampled.
    obstacle: Option<Range<usize>>,
}

impl<'a> Body<'a> {
    /// The user's part of `given`, unless that is left out, or is no longer to be found in one place.
    pub(super) fn of(given: &'a Function, file: &SourceFile, outline: &'a Outline) -> Option<Self> {
        if given.skip.is_some() {
            return None;
        }
        let whole = || {
            let obstacle = obstacle(file, given, given, None);
            Some(Self { function: Cow::Borrowed(given), written: None, obstacle })
        };
        let Some(written) = outline.of(given, &file.source).map(|outlined| &outlined.written) else {
            return whole();
        };
        match written.find(given, &file.source) {
            Some(found) if found.is_body_of(given) => whole(),
            Some(found) => {
                let function = written.narrow(given, &found, &file.source);
                let obstacle = obstacle(file, given, &function, found.wrapper.as_ref());
                Some(Self { function: Cow::Owned(function), written: Some(written), obstacle })
            }
            None if written.is_text_of(given, &file.source) => None,
            None => whole(),
        }
    }

    pub(super) fn plan(&self, file: &SourceFile, recorded: Recorded) -> Plan {
        let mut plan = match self.obstacle.clone() {
            Some(culprit) => Plan::unobservable(file, &self.function, recorded, culprit),
            None => Plan::of(file, &self.function, recorded),
        };
        if let Some(written) = self.written {
            written.place(&mut plan.map);
        }
        plan
    }
}
