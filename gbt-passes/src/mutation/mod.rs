//! All of a crate's mutants in one text, each behind a switch.
//!
//! The switches are optimistic: without types, nobody knows which mutants compile. The [`Switchboard`] reads
//! rustc's errors, takes out what caused them, and gives a new text, until the crate compiles.

mod blame;
pub mod sites;
mod switch;
#[cfg(test)]
mod tests;

use crate::mutation::sites::{FileSites, Shape};
use blame::{Fault, SiteAt};
use gbt_model::mutation::{Mutant, MutantId};
use gbt_model::{SkipReason, Skipped};
use gbt_rewrite::{EditId, Edits, Rewritten};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

/// The [depth](Edits) of every switch. A wrap of the same range with a lower depth sees the mutant's value.
pub const SWITCH_DEPTH: u32 = 1000;

/// The lints that are errors by default, and that a mutant can set off.
pub const DENIED_LINTS: [&str; 3] = ["arithmetic_overflow", "unconditional_panic", "overflowing_literals"];

/// An error or a warning of rustc's about the rewritten text.
#[derive(Clone, Debug)]
pub struct Complaint<'a> {
    /// The headline.
    pub message: &'a str,
    /// The code, such as `E0308`, or the lint's name.
    pub code: &'a str,
    /// The files and bytes that it names, the primary ones first.
    pub places: Vec<(&'a str, Range<usize>)>,
}

/// The mutants of one crate, and what the compiler has said about them so far.
#[derive(Debug)]
pub struct Switchboard {
    /// The files, with the mutants that are still in.
    pub files: Vec<FileSites>,
    /// The mutants that do not compile, with the compiler's message.
    pub unviable: Vec<(Mutant, String)>,
    /// The mutants that get no verdict. Most may well compile, but not behind a switch.
    pub left_out: BTreeSet<MutantId>,
    /// Where those are, and why.
    pub skipped: Vec<Skipped>,
    runtime: &'static str,
    /// The sites whose first form did not compile.
    second_form: HashSet<u64>,
    /// How often each function had an error that no switch owned, by file and offset.
    strikes: HashMap<(usize, usize), u32>,
    /// The last text of each file.
    placed: BTreeMap<String, Placed>,
}

/// A rewritten file, and whom its edits belong to.
#[derive(Debug)]
struct Placed {
    file: usize,
    text: Rewritten,
    owners: HashMap<EditId, Owner>,
}

/// What an edit is part of.
#[derive(Debug)]
struct Owner {
    function: usize,
    site: Option<usize>,
    /// Where each choice of the site stands in the edit's closing text, or in its only text.
    arms: Vec<Range<usize>>,
    inserted: bool,
}

impl Switchboard {
    /// A board with all the mutants of `files`. `runtime` names the crate that has the runtime's `mutation` module.
    pub fn new(files: Vec<FileSites>, runtime: &'static str) -> Self {
        let (unviable, left_out, skipped, second_form, strikes, placed) = Default::default();
        Self { files, unviable, left_out, skipped, runtime, second_form, strikes, placed }
    }

    /// The name and new text of each file that changes. `more` can add edits of its own to a file's switches.
    pub fn rewrite(&mut self, mut more: impl FnMut(&FileSites, &mut Edits)) -> Vec<(String, String)> {
        self.placed.clear();
        for (index, file) in self.files.iter().enumerate() {
            let mut edits = Edits::new();
            let owners = switch::add_all(file, self.runtime, &self.second_form, &mut edits);
            more(file, &mut edits);
            if !edits.is_empty() {
                self.placed.insert(
                    file.file.clone(),
                    Placed { file: index, text: edits.apply(&file.source), owners },
                );
            }
        }
        self.placed.iter().map(|(name, placed)| (name.clone(), placed.text.text.clone())).collect()
    }

    /// The last text of `file`, with the way back to the original.
    pub fn rewritten(&self, file: &str) -> Option<&Rewritten> {
        self.placed.get(file).map(|it| &it.text)
    }

    /// Takes out what caused `errors` in the last text. Returns false if none of them can be traced to a function.
    pub fn retreat(&mut self, errors: &[Complaint<'_>]) -> bool {
        let faults =
            errors.iter().flat_map(|it| self.faults(it).into_iter().map(|fault| (fault, it.message)));
        let faults: BTreeMap<Fault, &str> = faults.rev().collect();
        let guessed = errors.iter().filter_map(|it| self.guessed_function(it)).collect::<HashSet<_>>();
        guessed.into_iter().for_each(|function| *self.strikes.entry(function).or_default() += 1);
        // Where the switch itself is at fault, the errors in its arms prove nothing.
        let mut handled = HashSet::new();
        let mut functions = HashSet::new();
        for (fault, message) in &faults {
            match *fault {
                Fault::Function { file, function } => {
                    _ = functions.insert((file, self.give_up(file, function, message)))
                }
                Fault::Site(at) if handled.insert(at) => self.change_form(at, message),
                Fault::Choice(at, choice) if !handled.contains(&at) => {
                    self.leave_out(at, Some(choice), message)
                }
                Fault::Unviable(at, choice) if !handled.contains(&at) => self.reject(at, choice, message),
                _ => {}
            }
        }
        for (index, file) in self.files.iter_mut().enumerate() {
            file.functions.retain(|it| !functions.contains(&(index, it.range.start)));
        }
        self.sweep();
        !faults.is_empty()
    }

    /// Drops the mutants that set off one of the [`DENIED_LINTS`] among `warnings`, which come from a text that
    /// compiled. Whether they compile depends on lint levels, and what they do says nothing about the tests.
    pub fn heed(&mut self, warnings: &[Complaint<'_>]) {
        for warning in warnings.iter().filter(|it| DENIED_LINTS.contains(&it.code)) {
            if let Some((at, choice)) = self.arm_of(warning) {
                self.left_out.insert(self.site(at).choices[choice].mutant.id);
            }
        }
        self.sweep();
        self.placed.clear();
    }

    /// Leaves out every mutant that is still in, because the crate does not compile with switches.
    pub fn abandon(&mut self, message: &str) {
        for file in 0..self.files.len() {
            (0..self.files[file].functions.len())
                .for_each(|function| _ = self.give_up(file, function, message));
        }
        self.sweep();
    }

    /// Leaves out all the mutants of a function, and returns its offset.
    fn give_up(&mut self, file: usize, function: usize, message: &str) -> usize {
        let function = &self.files[file].functions[function];
        let (name, range) = (function.name.clone(), function.range.clone());
        self.left_out.extend(function.sites.iter().flat_map(|it| &it.choices).map(|it| it.mutant.id));
        self.skip(file, name, range.clone(), message);
        range.start
    }

    fn change_form(&mut self, at: SiteAt, message: &str) {
        if self.has_second_form(at) {
            self.second_form.insert(self.site(at).key);
        } else {
            self.leave_out(at, None, message);
        }
    }

    fn has_second_form(&self, at: SiteAt) -> bool {
        let site = self.site(at);
        let has_two = matches!(
            site.shape,
            Shape::Comparison { .. }
                | Shape::Assignment { plain: true, .. }
                | Shape::Alternatives { checked_in: Some(_), .. }
        );
        has_two && !self.second_form.contains(&site.key)
    }

    /// Leaves out one choice of a site, or all.
    fn leave_out(&mut self, at: SiteAt, only: Option<usize>, message: &str) {
        let site = self.site(at);
        let choices = site.choices.iter().enumerate().filter(|(index, _)| only.is_none_or(|it| it == *index));
        let (ids, range): (Vec<_>, _) = (choices.map(|(_, it)| it.mutant.id).collect(), site.range.clone());
        self.left_out.extend(ids);
        self.skip(at.file, self.files[at.file].functions[at.function].name.clone(), range, message);
    }

    fn skip(&mut self, file: usize, name: String, range: Range<usize>, message: &str) {
        let FileSites { file, source, .. } = &self.files[file];
        let reason = SkipReason::Other(format!("does not compile with a switch: {message}"));
        self.skipped.push(Skipped { file: file.clone(), span: source.span(range), name, reason });
    }

    fn reject(&mut self, at: SiteAt, choice: usize, message: &str) {
        let mutant = self.site(at).choices[choice].mutant.clone();
        self.unviable.push((mutant, message.to_owned()));
    }

    /// Removes the mutants that are out. Indices into `files` are void afterwards.
    fn sweep(&mut self) {
        let mut unviable = HashSet::new();
        self.unviable.retain(|(mutant, _)| unviable.insert(mutant.id));
        for file in &mut self.files {
            file.retain(|it| !unviable.contains(&it.id) && !self.left_out.contains(&it.id));
        }
    }
}
