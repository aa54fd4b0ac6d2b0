//! The pass that adds code to a crate's tests: made-up calls, whole tests, and statements in those that it has.

use crate::draft::{Complaint, FileDraft};
use crate::findings::{CrateFindings, Refusal};
use crate::pass::{CompiledCrate, CompilerOutput, Pass, Preemption};
use gbt_model::{Position, Span};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What the name of each call's module holds, before the call's index.
pub const CALL_PREFIX: &str = "gbt_trial_";

/// The imports serve crates that are `no_std`.
const IMPORTS: &str = "extern crate __gbt; extern crate std; use self::std::{prelude::v1::*, vec};";

/// Code to stand in a file of the workspace, where it can see the private items.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlantedCode {
    /// The root files of the crates that get it when they are compiled as tests, relative to the workspace root.
    pub crate_roots: Vec<String>,
    /// The file, relative to the workspace root.
    pub file: String,
    /// What it stands in place of, which may be nothing. Without it, it comes last.
    pub span: Option<Span>,
    /// The code, on one line.
    pub code: String,
    /// Whether a warning counts against it as an error does.
    pub is_strict: bool,
}

impl PlantedCode {
    /// The test with this `index`, which runs `statements` in a module of its own. That comes before the brace at `end`, or last.
    pub fn call(index: usize, crate_root: &str, file: &str, end: Option<Position>, statements: &str) -> Self {
        Self {
            crate_roots: vec![crate_root.into()],
            file: file.into(),
            span: end.map(|end| Span { start: end, end }),
            code: format!(
                "mod {CALL_PREFIX}{index} {{ {IMPORTS} #[test] fn run() {{ {statements} }} }}/*end of trial*/"
            ),
            is_strict: false,
        }
    }

    pub(crate) fn belongs_in(&self, test_root: Option<&str>) -> bool {
        self.crate_roots.iter().any(|root| test_root == Some(root))
    }
}

pub(crate) struct Planter<'a> {
    /// The crate's own pieces that are still in, by their indices.
    planted: BTreeMap<usize, &'a PlantedCode>,
    refused: BTreeMap<usize, Refusal>,
    has_heeded: bool,
}

/// The site of a piece, by its index.
struct PlantedSite(usize);

impl<'a> Planter<'a> {
    pub fn new(pieces: &'a [PlantedCode], test_root: Option<&str>) -> Self {
        let planted = pieces.iter().enumerate().filter(|(_, piece)| piece.belongs_in(test_root)).collect();
        Self { planted, refused: BTreeMap::new(), has_heeded: false }
    }

    fn refuse(&mut self, index: usize, message: &str, lint: Option<&str>) -> bool {
        self.refused
            .entry(index)
            .or_insert_with(|| Refusal { message: message.into(), lint: lint.map(String::from) });
        self.planted.remove(&index).is_some()
    }
}

fn piece_in(complaint: &Complaint<'_>) -> Option<usize> {
    complaint.spots.iter().find_map(|spot| Some(spot.site::<PlantedSite>()?.0))
}

impl Pass for Planter<'_> {
    fn edit(&self, draft: &mut FileDraft<'_>) {
        let (source, name) = (&draft.file.source, &draft.file.context.file);
        for (index, PlantedCode { span, code, .. }) in
            self.planted.iter().filter(|(_, piece)| piece.file == *name).map(|(index, piece)| (*index, piece))
        {
            let site = PlantedSite(index);
            match span.map(|span| (source.offset(span.start), source.offset(span.end))) {
                Some((Some(start), Some(end))) if start == end => {
                    draft.add(site, |edits| edits.insert(start, code))
                }
                Some((Some(start), Some(end))) => draft.add(site, |edits| edits.replace(start..end, code)),
                Some(_) => {}
                // The line break ends a last comment.
                None => draft.add(site, |edits| edits.insert(source.text().len(), format!("\n{code}"))),
            }
        }
    }

    /// An error in a call can name the function that is called too, whose probes are not to blame.
    fn preempt(
        &mut self,
        errors: &[Complaint<'_>],
        _: &mut dyn FnMut(&dyn Pass) -> bool,
    ) -> Option<Preemption> {
        let blamed = errors.iter().filter_map(|error| Some((piece_in(error)?, error.message)));
        let has_retreated =
            blamed.fold(false, |any, (index, message)| self.refuse(index, message, None) | any);
        has_retreated.then_some(Preemption::Retreated)
    }

    fn heed(&mut self, warnings: &[Complaint<'_>]) {
        for warning in warnings {
            let is_strict = |index: &usize| self.planted.get(index).is_some_and(|piece| piece.is_strict);
            if let Some(index) = piece_in(warning).filter(is_strict) {
                self.has_heeded |=
                    self.refuse(index, warning.message, Some(warning.code).filter(|code| !code.is_empty()));
            }
        }
    }

    fn review(&mut self, _: &CompilerOutput<'_>) -> bool {
        std::mem::take(&mut self.has_heeded)
    }

    fn finish(self: Box<Self>, compiled: &CompiledCrate<'_>, findings: &mut CrateFindings) {
        let failed = self
            .planted
            .keys()
            .filter_map(|index| Some((*index, Refusal { message: compiled.failure?.into(), lint: None })));
        findings.unplanted = failed.chain(self.refused.clone()).collect();
    }
}
