//! The part of a function in the input that is measured: what the user wrote, and nothing of another attribute's.

use super::surroundings::FileOutline;
use super::written::WrittenFunction;
use crate::captures::{ends_in_future, spared, spared_in_file};
use gbt_syntax::{CoveragePlan, Function, Recorded, SourceFile, Spared};
use std::borrow::Cow;

/// A function as the planner gets it.
pub(super) struct MeasuredBody<'a> {
    pub function: Cow<'a, Function>,
    /// Its places in the file, if another attribute has moved its statements.
    written: Option<&'a WrittenFunction>,
    spared: Spared,
    /// Whether its states must wait until another attribute has expanded.
    pub waits: bool,
}

impl<'a> MeasuredBody<'a> {
    /// The user's part of `given`, unless that is left out, or is no longer to be found in one place.
    pub(super) fn of(given: &'a Function, file: &SourceFile, outline: &'a FileOutline) -> Option<Self> {
        if given.skip.is_some() {
            return None;
        }
        let whole = |waits| {
            let spared = spared_in_file(file, given);
            Some(Self { function: Cow::Borrowed(given), written: None, spared, waits })
        };
        let outlined = outline.of(given, &file.source).filter(|_| given.is_function());
        let Some(written) = outlined.map(|outlined| &outlined.written) else {
            return whole(false);
        };
        let is_its_text = written.is_text_of(given, &file.source);
        match written.find(given, &file.source) {
            Some(found) if found.is_body_of(given) => whole(is_its_text && loses_braces(given)),
            Some(found) => {
                let function = written.narrow(given, &found, &file.source);
                let spared = spared(file, given, &function, found.wrapper.as_ref());
                Some(Self { function: Cow::Owned(function), written: Some(written), spared, waits: false })
            }
            None if is_its_text => None,
            None => whole(false),
        }
    }

    pub(super) fn plan(&self, file: &SourceFile, recorded: Recorded) -> CoveragePlan {
        let mut plan = CoveragePlan::sparing(file, &self.function, recorded, &self.spared);
        if let Some(written) = self.written {
            written.place(&mut plan.map);
        }
        plan
    }
}

/// Whether `#[tracing::instrument]` is yet to put the statements of `function` in braces of its own, and so of its
/// own edition. A probe that got there first would keep them in the user's, and drop the tail's temporaries otherwise.
fn loses_braces(function: &Function) -> bool {
    let is_tracing = |attr: &syn::Attribute| {
        let words = Vec::from_iter(attr.path().segments.iter().map(|segment| segment.ident.to_string()));
        words == ["tracing", "instrument"] || words == ["instrument"]
    };
    // It writes its own code into a future at the end, after which the statements cannot be found.
    function.attrs.iter().any(is_tracing) && !ends_in_future(function)
}
