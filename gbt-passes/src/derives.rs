//! The pass that puts the derive of `State` on a crate's types, so that nobody has to.

use crate::draft::{Complaint, FileDraft};
use crate::pass::{Claim, Pass, Preemption};
use gbt_model::{DERIVE_CRATE, RuntimePart};
use gbt_rewrite::types::add_derive;
use gbt_syntax::{OwnType, SourceFile, TypeSite};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Which runtime's `State` is derived. The names are those of the derives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StateDerive {
    /// That of coverage and states, which is the one that the user can derive too.
    Sampled,
    /// That of the probes that follow a mutant's error.
    Traced,
}

impl StateDerive {
    pub(crate) fn runtime(self) -> RuntimePart {
        match self {
            Self::Sampled => RuntimePart::Counters,
            Self::Traced => RuntimePart::Propagation,
        }
    }
}

pub(crate) struct Derives<'a> {
    derive: StateDerive,
    files: &'a [SourceFile],
    /// The types of each file that still get the derive.
    types: Vec<Vec<&'a OwnType>>,
}

/// The site of a type's derive: the offset of its head.
struct DerivedType(usize);

/// The site of the line that names the crate of the derives.
struct DeriveImport;

impl<'a> Derives<'a> {
    /// The types of a crate's `files`, or only those that are `annotated`.
    pub fn new(derive: StateDerive, files: &'a [SourceFile], annotated: bool) -> Self {
        let all = files.iter().flat_map(|file| &file.types);
        let templates: BTreeSet<_> = all
            .filter_map(|own| if let TypeSite::Template(name) = &own.site { Some(name) } else { None })
            .collect();
        let of_file = |file: &'a SourceFile| {
            let is_needed = |own: &&OwnType| {
                // A macro that writes the type itself gets the derive in its own text.
                !matches!(&own.site, TypeSite::Argument(name) if templates.contains(name))
                    && (derive == StateDerive::Traced || !file.hand_written_states.contains(&own.name))
            };
            file.types.iter().filter(is_needed).filter(|own| own.annotated || !annotated).collect()
        };
        Self { derive, files, types: files.iter().map(of_file).collect() }
    }

    fn is_empty(&self) -> bool {
        self.types.iter().all(Vec::is_empty)
    }

    /// Gives up one of the types that `error` blames. Two derives meet on one type where a macro passes on its
    /// argument, so a template is given up last.
    fn give_up_one(&mut self, error: &Complaint<'_>) {
        let find = |(file, head): (usize, usize)| {
            let index = self.types[file].iter().position(|own| own.head == head)?;
            let is_template = matches!(self.types[file][index].site, TypeSite::Template(_));
            Some((is_template, &self.files[file].context.file, file, index))
        };
        // If one is gone already, an earlier error of this round was the same fault.
        let found: Option<Vec<_>> = blamed(error).map(find).collect();
        if let Some((_, _, file, index)) = found.and_then(|found| found.into_iter().min()) {
            self.types[file].remove(index);
        }
    }
}

/// The file and the head of each type whose derive `error` points at.
fn blamed(error: &Complaint<'_>) -> impl Iterator<Item = (usize, usize)> {
    error.spots.iter().filter_map(|spot| Some((spot.file, spot.site::<DerivedType>()?.0)))
}

impl Pass for Derives<'_> {
    fn edit(&self, draft: &mut FileDraft<'_>) {
        let file = draft.file;
        // A path through the root also works where an exported macro is called in a crate that has no derives.
        if draft.index == 0 && !self.is_empty() {
            let import = format!("\n#[doc(hidden)] pub extern crate {DERIVE_CRATE};");
            draft.add(DeriveImport, |edits| edits.insert(file.source.text().len(), import));
        }
        for own in &self.types[draft.index] {
            let root = if matches!(own.site, TypeSite::Template(_)) { "$crate" } else { "crate" };
            let path = format!("{root}::{DERIVE_CRATE}::{:?}", self.derive);
            let replaces_users = self.derive == StateDerive::Sampled;
            draft.add(DerivedType(own.head), |edits| add_derive(file, own, &path, replaces_users, edits));
        }
    }

    /// A type that fails to expand can cause errors in any function that names it, and a function that loses its
    /// counters is missing from the report. Tracing loses only detail, and does not spend a round to keep it.
    fn preempt(
        &mut self,
        errors: &[Complaint<'_>],
        _: &mut dyn FnMut(&dyn Pass) -> bool,
    ) -> Option<Preemption> {
        let own = Vec::from_iter(errors.iter().filter(|error| self.claim(error).is_some()));
        (self.derive == StateDerive::Sampled && self.retreat(&own)).then_some(Preemption::Retreated)
    }

    fn claim(&self, error: &Complaint<'_>) -> Option<Claim> {
        blamed(error).next().map(|_| Claim::Own)
    }

    fn retreat(&mut self, errors: &[&Complaint<'_>]) -> bool {
        errors.iter().for_each(|error| self.give_up_one(error));
        !errors.is_empty()
    }

    /// Gives up the types in macros, or else all.
    fn retreat_blindly(&mut self) -> bool {
        let in_macros = self.types.iter().flatten().any(|own| own.site != TypeSite::Item);
        let had_any = !self.is_empty();
        self.types.iter_mut().for_each(|types| types.retain(|own| in_macros && own.site == TypeSite::Item));
        had_any
    }
}
