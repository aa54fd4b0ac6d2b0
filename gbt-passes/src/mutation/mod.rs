//! The pass that puts all of a crate's mutants in one text, each behind a switch.
//!
//! The switches are optimistic: without types, nobody knows which mutants compile. The `Switchboard` takes out what
//! caused each error, until the crate compiles.

mod blame;
pub(crate) mod sites;
mod switch;
#[cfg(test)]
mod tests;

use crate::draft::{Complaint, FileDraft};
use crate::findings::{CrateFindings, CrateMutants};
use crate::mutation::sites::{FileSites, SiteShape};
use crate::pass::{Claim, CompiledCrate, Pass};
use blame::{SiteAt, SwitchFault};
use gbt_model::mutation::{Mutant, MutantId};
use gbt_model::{FunctionKey, SkipReason, Skipped};
use gbt_program::Program;
use gbt_syntax::SourceFile;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

/// The [depth](gbt_rewrite::Edits) of every switch. A wrap of the same range with a lower depth sees the mutant's value.
const SWITCH_DEPTH: u32 = 1000;

/// The lints that are errors by default, and that a mutant can set off.
pub(crate) const DENIED_LINTS: [&str; 3] =
    ["arithmetic_overflow", "unconditional_panic", "overflowing_literals"];

/// The mutants of one crate, and what the compiler has said about them so far.
pub(crate) struct Switchboard<'a> {
    program: &'a Program,
    /// The mutants that are still in, for each file of the program.
    files: Vec<FileSites>,
    unviable: Vec<(Mutant, String)>,
    left_out: BTreeSet<MutantId>,
    /// Where those are that were left out, and why.
    skipped: Vec<Skipped>,
    runtime: &'static str,
    /// The sites whose first form did not compile.
    second_form: HashSet<u64>,
    /// How often each function had an error that no switch owned, by file and offset.
    strikes: HashMap<(usize, usize), u32>,
}

/// The site of an edit: a switch, or else the steps of a function.
struct SwitchSite {
    function: usize,
    site: Option<usize>,
    /// Where each choice of the site stands in the edit's closing text, or in its only text.
    arms: Vec<Range<usize>>,
    inserted: bool,
}

impl Pass for Switchboard<'_> {
    fn edit(&self, draft: &mut FileDraft<'_>) {
        switch::add_all(&self.files[draft.index], self.runtime, &self.second_form, draft);
    }

    /// An error about a borrow inside a switch can as well be due to another pass that reads the variable.
    fn claim(&self, error: &Complaint<'_>) -> Option<Claim> {
        let in_switch = error.spots.first().is_some_and(|spot| spot.site::<SwitchSite>().is_some());
        Some(if in_switch && !error.code.starts_with("E05") { Claim::Own } else { Claim::Possible })
    }

    fn retreat(&mut self, errors: &[&Complaint<'_>]) -> bool {
        let faults = errors
            .iter()
            .flat_map(|error| self.faults(error).into_iter().map(|fault| (fault, error.message)));
        let faults: BTreeMap<SwitchFault, &str> = faults.rev().collect();
        let guessed = errors.iter().filter_map(|error| self.guessed_function(error)).collect::<HashSet<_>>();
        guessed.into_iter().for_each(|function| *self.strikes.entry(function).or_default() += 1);
        // Where the switch itself is at fault, the errors in its arms prove nothing.
        let mut handled = HashSet::new();
        let mut functions = HashSet::new();
        for (fault, message) in &faults {
            match *fault {
                SwitchFault::Function { file, function } => {
                    _ = functions.insert((file, self.give_up(file, function, message)))
                }
                SwitchFault::Site(at) if handled.insert(at) => self.change_form(at, message),
                SwitchFault::Choice(at, choice) if !handled.contains(&at) => {
                    self.leave_out(at, Some(choice), message)
                }
                SwitchFault::Unviable(at, choice) if !handled.contains(&at) => {
                    self.reject(at, choice, message)
                }
                _ => {}
            }
        }
        for (index, file) in self.files.iter_mut().enumerate() {
            file.functions.retain(|function| !functions.contains(&(index, function.range.start)));
        }
        self.sweep();
        !faults.is_empty()
    }

    /// Drops the mutants that set off one of the [`DENIED_LINTS`]. Whether they compile depends on lint levels, and
    /// what they do says nothing about the tests.
    fn heed(&mut self, warnings: &[Complaint<'_>]) {
        for warning in warnings.iter().filter(|warning| DENIED_LINTS.contains(&warning.code)) {
            if let Some((at, choice)) = blame::arm_of(warning) {
                self.left_out.insert(self.site(at).choices[choice].mutant.id);
            }
        }
        self.sweep();
    }

    fn finish(mut self: Box<Self>, compiled: &CompiledCrate<'_>, findings: &mut CrateFindings) {
        if let Some(message) = compiled.failure {
            self.abandon(message);
        }
        let unexpanded = self.unexpanded(compiled);
        let is_compiled = |mutant: &Mutant| !unexpanded.contains(&mutant.function_key);
        let Self { program, files, mut unviable, left_out, mut skipped, .. } = *self;
        unviable.retain(|(mutant, _)| is_compiled(mutant));
        let viable = files.iter().flat_map(FileSites::mutants).filter(|mutant| is_compiled(mutant));
        let viable: Vec<Mutant> = viable.cloned().collect();
        let all = viable.iter().chain(unviable.iter().map(|(mutant, _)| mutant));
        let mutated: BTreeSet<_> = all.map(|mutant| &mutant.file).collect();
        let sources = program.files.iter().filter(|file| mutated.contains(&file.context.file));
        let sources =
            sources.map(|file| (file.context.file.clone(), file.source.text().to_owned())).collect();
        skipped.extend(files.iter().flat_map(|sites| &sites.skipped).chain(&program.unparsed).cloned());
        let warnings = files.into_iter().flat_map(|sites| sites.warnings).collect();
        findings.mutants = CrateMutants { viable, unviable, left_out, skipped, sources, warnings };
    }
}

impl<'a> Switchboard<'a> {
    /// A board with the mutants in `files`, which are those of `program`. `runtime` names the crate that has the
    /// runtime's `mutation` module.
    pub fn new(program: &'a Program, files: Vec<FileSites>, runtime: &'static str) -> Self {
        let (unviable, left_out, skipped, second_form, strikes) = Default::default();
        Self { program, files, unviable, left_out, skipped, runtime, second_form, strikes }
    }

    /// The functions inside macros that no code but tests expands.
    fn unexpanded(&self, compiled: &CompiledCrate<'_>) -> BTreeSet<FunctionKey> {
        let functions = self.files.iter().flat_map(|file| &file.functions);
        let mut keys: BTreeSet<_> =
            functions.filter(|function| function.in_macro).map(|function| function.key).collect();
        // Most crates have none, and their compiled form need not be read.
        let expansions = if keys.is_empty() { Vec::new() } else { (compiled.descriptions)().expansions };
        for (key, _) in expansions.iter().filter(|(_, module)| !self.program.is_test_module(module)) {
            keys.remove(key);
        }
        keys
    }

    /// Leaves out every mutant that is still in, because the crate does not compile with switches.
    fn abandon(&mut self, message: &str) {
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
        self.left_out
            .extend(function.sites.iter().flat_map(|site| &site.choices).map(|choice| choice.mutant.id));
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
            SiteShape::Comparison { .. }
                | SiteShape::Assignment { plain: true, .. }
                | SiteShape::Alternatives { checked_in: Some(_), .. }
        );
        has_two && !self.second_form.contains(&site.key)
    }

    /// Leaves out one choice of a site, or all.
    fn leave_out(&mut self, at: SiteAt, only: Option<usize>, message: &str) {
        let site = self.site(at);
        let choices =
            site.choices.iter().enumerate().filter(|(index, _)| only.is_none_or(|only| only == *index));
        let (ids, range): (Vec<_>, _) =
            (choices.map(|(_, choice)| choice.mutant.id).collect(), site.range.clone());
        self.left_out.extend(ids);
        self.skip(at.file, self.files[at.file].functions[at.function].name.clone(), range, message);
    }

    fn skip(&mut self, file: usize, name: String, range: Range<usize>, message: &str) {
        let SourceFile { context, source, .. } = &self.program.files[file];
        let reason = SkipReason::Other(format!("does not compile with a switch: {message}"));
        self.skipped.push(Skipped { file: context.file.clone(), span: source.span(range), name, reason });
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
            file.retain(|mutant| !unviable.contains(&mutant.id) && !self.left_out.contains(&mutant.id));
        }
    }
}
