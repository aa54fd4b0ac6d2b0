//! The pass that adds made-up calls to a crate as unit tests, and can change the code that they are made on.

use crate::draft::{Complaint, FileDraft};
use crate::pass::{Pass, Preemption};
use gbt_model::{Position, Span};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What the name of each call's module holds, before the call's index.
pub const CALL_PREFIX: &str = "gbt_trial_";

/// The imports serve crates that are `no_std`.
const IMPORTS: &str = "extern crate __gbt; extern crate std; use self::std::{prelude::v1::*, vec};";

/// Statements to run inside a module of the workspace, where they can see its private items.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlantedCall {
    /// The root file of the module's crate, relative to the workspace root.
    pub crate_root: String,
    /// The module's file, relative to the workspace root.
    pub file: String,
    /// The module's closing brace, unless it is the whole file.
    pub end: Option<Position>,
    /// The statements, on one line.
    pub code: String,
}

/// A change to the crates that calls are planted in. It is never taken back: if it does not compile, no call is made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlantedEdit {
    /// The file, relative to the workspace root.
    pub file: String,
    /// What to replace.
    pub span: Span,
    /// What to put there.
    pub text: String,
}

impl PlantedCall {
    pub(crate) fn belongs_in(&self, test_root: Option<&str>) -> bool {
        test_root == Some(&self.crate_root)
    }
}

pub(crate) struct Planter<'a> {
    /// The crate's own calls that are still in, by their indices.
    calls: BTreeMap<usize, &'a PlantedCall>,
    edit: Option<&'a PlantedEdit>,
}

/// The site of a call, by its index, or else of the edit.
struct PlantedSite(Option<usize>);

impl<'a> Planter<'a> {
    pub fn new(calls: &'a [PlantedCall], edit: Option<&'a PlantedEdit>, test_root: Option<&str>) -> Self {
        let calls = calls.iter().enumerate().filter(|(_, call)| call.belongs_in(test_root)).collect();
        Self { calls, edit }
    }
}

impl Pass for Planter<'_> {
    fn edit(&self, draft: &mut FileDraft<'_>) {
        let (source, name) = (&draft.file.source, &draft.file.context.file);
        if let Some(edit) = self.edit.filter(|edit| edit.file == *name && !self.calls.is_empty()) {
            // A call without its edit would pass for one on which the edit has no effect.
            let Some((start, end)) = source.offset(edit.span.start).zip(source.offset(edit.span.end)) else {
                return;
            };
            draft.add(PlantedSite(None), |edits| edits.replace(start..end, &edit.text));
        }
        for (index, call) in self.calls.iter().filter(|(_, call)| call.file == *name) {
            let test = format!("#[test] fn run() {{ {} }}", call.code);
            let module = format!("mod {CALL_PREFIX}{index} {{ {IMPORTS} {test} }}/*end of trial*/");
            let (offset, text) = match call.end {
                Some(brace) => (source.offset(brace), module),
                // The line break ends a last comment.
                None => (Some(source.text().len()), format!("\n{module}")),
            };
            if let Some(offset) = offset {
                draft.add(PlantedSite(Some(*index)), |edits| edits.insert(offset, text));
            }
        }
    }

    /// An error in a call can name the function that is called too, whose probes are not to blame.
    fn preempt(
        &mut self,
        errors: &[Complaint<'_>],
        _: &mut dyn FnMut(&dyn Pass) -> bool,
    ) -> Option<Preemption> {
        let before = self.calls.len();
        for error in errors {
            if let Some(index) = error.spots.iter().find_map(|spot| spot.site::<PlantedSite>()?.0) {
                self.calls.remove(&index);
            }
        }
        (self.calls.len() < before).then_some(Preemption::Retreated)
    }
}
