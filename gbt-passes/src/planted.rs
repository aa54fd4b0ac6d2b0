//! The pass that adds made-up calls to a crate as unit tests.

use crate::draft::{Complaint, FileDraft};
use crate::pass::{Pass, Preemption};
use gbt_model::Position;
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

impl PlantedCall {
    pub(crate) fn belongs_in(&self, test_root: Option<&str>) -> bool {
        test_root == Some(&self.crate_root)
    }
}

pub(crate) struct Planter<'a> {
    /// The crate's own calls that are still in, by their indices.
    calls: BTreeMap<usize, &'a PlantedCall>,
}

/// The site of a call, by its index.
struct PlantedSite(usize);

impl<'a> Planter<'a> {
    pub fn new(calls: &'a [PlantedCall], test_root: Option<&str>) -> Self {
        let calls = calls.iter().enumerate().filter(|(_, call)| call.belongs_in(test_root)).collect();
        Self { calls }
    }
}

impl Pass for Planter<'_> {
    fn edit(&self, draft: &mut FileDraft<'_>) {
        let (source, name) = (&draft.file.source, &draft.file.context.file);
        for (index, call) in self.calls.iter().filter(|(_, call)| call.file == *name) {
            let test = format!("#[test] fn run() {{ {} }}", call.code);
            let module = format!("mod {CALL_PREFIX}{index} {{ {IMPORTS} {test} }}/*end of trial*/");
            let (offset, text) = match call.end {
                Some(brace) => (source.offset(brace), module),
                // The line break ends a last comment.
                None => (Some(source.text().len()), format!("\n{module}")),
            };
            if let Some(offset) = offset {
                draft.add(PlantedSite(*index), |edits| edits.insert(offset, text));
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
            if let Some(index) = error.spots.iter().find_map(|spot| Some(spot.site::<PlantedSite>()?.0)) {
                self.calls.remove(&index);
            }
        }
        (self.calls.len() < before).then_some(Preemption::Retreated)
    }
}
