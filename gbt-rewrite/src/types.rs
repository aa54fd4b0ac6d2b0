//! Putting the derive of `State` on a crate's types, so that nobody has to.

use crate::{EditId, Edits};
use gbt_syntax::{OwnType, SourceFile, TypeSite};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The crate of derives that the command line compiles.
pub const DERIVE_CRATE: &str = "__gbt_derive";

/// The source that this crate shares with it.
pub const DERIVE_SOURCE: &str = include_str!("expand/derive.rs");

/// Which runtime's `State` is derived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derive {
    /// That of coverage and states, which is the one that the user can derive too.
    Sampled,
    /// That of the probes that follow a mutant's error.
    Traced,
}

/// The types of one crate that get a derive, and what the compiler has said about them so far.
#[derive(Debug)]
pub struct Derives {
    derive: Derive,
    /// The crate's root file, and its length.
    root: Option<(String, usize)>,
    /// Each with its fields that are left out.
    types: BTreeMap<String, Vec<(OwnType, Vec<usize>)>>,
}

/// The types that the edits of one file belong to, by their heads.
#[derive(Debug, Default)]
pub struct Derived(HashMap<EditId, usize>);

impl Derived {
    /// The head of the type that `edit` was made for.
    pub fn head(&self, edit: EditId) -> Option<usize> {
        self.0.get(&edit).copied()
    }
}

impl Derives {
    /// The `wanted` types of a crate's `files`, of which the first is its root.
    pub fn new(derive: Derive, files: &[SourceFile], wanted: impl Fn(&OwnType) -> bool) -> Self {
        let all = files.iter().flat_map(|file| &file.types);
        let templates: BTreeSet<_> = all
            .filter_map(|own| if let TypeSite::Template(name) = &own.site { Some(name) } else { None })
            .collect();
        let of_file = |file: &SourceFile| {
            let is_needed = |own: &&OwnType| {
                // A macro that writes the type itself gets the derive in its own text.
                !matches!(&own.site, TypeSite::Argument(name) if templates.contains(name))
                    && (derive == Derive::Traced || !file.hand_written_states.contains(&own.name))
            };
            let types = file.types.iter().filter(is_needed).filter(|own| wanted(own));
            (file.context.file.clone(), types.map(|own| (own.clone(), file.skipped_fields(own))).collect())
        };
        let root = files.first().map(|file| (file.context.file.clone(), file.source.text().len()));
        Self { derive, root, types: files.iter().map(of_file).collect() }
    }

    /// Adds the derives of `file` to its `edits`.
    pub fn add_to(&self, file: &str, edits: &mut Edits) -> Derived {
        // A path through the root also works where an exported macro is called in a crate that has no derives.
        if let Some((_, end)) = self.root.as_ref().filter(|(root, _)| root == file && !self.is_empty()) {
            edits.insert(*end, format!("\n#[doc(hidden)] pub extern crate {DERIVE_CRATE};"));
        }
        let mut derived = Derived::default();
        for (own, skipped) in self.types.get(file).into_iter().flatten() {
            let root = if matches!(own.site, TypeSite::Template(_)) { "$crate" } else { "crate" };
            let path = format!("{root}::{DERIVE_CRATE}::{:?}", self.derive);
            let added = add_derive(own, skipped, &path, self.derive, edits);
            derived.0.extend(added.into_iter().map(|edit| (edit, own.head)));
        }
        derived
    }

    /// Whether no type gets one.
    pub fn is_empty(&self) -> bool {
        self.types.values().all(Vec::is_empty)
    }

    /// Gives up the first of the types that one error blames, each by its file and head. Two derives meet on one
    /// type where a macro passes on its argument, so a template is given up last.
    pub fn give_up_one(&mut self, blamed: &[(String, usize)]) {
        let find = |(file, head): &(String, usize)| {
            let types = self.types.get(file)?;
            let index = types.iter().position(|(own, _)| own.head == *head)?;
            Some((matches!(types[index].0.site, TypeSite::Template(_)), file.clone(), index))
        };
        // If one is gone already, an earlier error of this round was the same fault.
        let found: Option<Vec<_>> = blamed.iter().map(find).collect();
        if let Some((_, file, index)) = found.and_then(|found| found.into_iter().min()) {
            self.types.entry(file).or_default().remove(index);
        }
    }

    /// After an error that points at no derive, gives up the types in macros, or else all. Says whether there were any.
    pub fn give_up_many(&mut self) -> bool {
        let in_macros = self.types.values().flatten().any(|(own, _)| own.site != TypeSite::Item);
        let had_any = !self.is_empty();
        self.types
            .values_mut()
            .for_each(|types| types.retain(|(own, _)| in_macros && own.site == TypeSite::Item));
        had_any
    }
}

/// Puts the derive at `path` on `own`, with the marks that it reads.
pub(crate) fn add_derive(
    own: &OwnType,
    skipped: &[usize],
    path: &str,
    derive: Derive,
    edits: &mut Edits,
) -> Vec<EditId> {
    // The user's own derive gives way to this mark, in whichever order the two expand.
    let mark = if derive == Derive::Sampled { "#[gbt(seen)] " } else { "" };
    let mut added = vec![edits.insert(own.head, format!("#[derive({path})] {mark}"))];
    added.extend(skipped.iter().map(|field| edits.insert(*field, " #[gbt(skip)] ")));
    added
}
