//! The pass that puts all of a crate's mutants in one text, each behind a switch.
//!
//! The switches are optimistic: without types, nobody knows which mutants compile. The `Switchboard` takes out what
//! caused each error, until the crate compiles.

mod blame;
mod edit;
mod lessons;
pub(crate) mod sites;
mod switch;
#[cfg(test)]
mod tests;

pub(crate) use edit::RealEdit;
pub use lessons::{Hindsight, Lesson};

use crate::compiler::DENIED_LINTS;
use crate::draft::{Complaint, FileDraft};
use crate::expansions::{Expansions, RuntimeImport, root_import};
use crate::findings::{CrateFindings, CrateMutants, ProductFunction};
use crate::mutation::sites::{FileSites, FunctionSites, SiteShape, SwitchHost};
use crate::pass::{Claim, CompiledCrate, CompilerOutput, Pass};
use blame::{SiteAt, SwitchFault};
use gbt_model::mutation::{Mutant, MutantId};
use gbt_model::{SkipReason, Skipped};
use gbt_program::Program;
use gbt_syntax::{Role, SourceFile};
use lessons::Notebook;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

/// The [depth](gbt_rewrite::Edits) of every switch. A wrap of the same range with a lower depth sees the mutant's value.
const SWITCH_DEPTH: u32 = 1000;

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
    /// The code inside macros that nothing but tests has expanded, by file and bytes.
    unexpanded: Vec<(usize, Range<usize>)>,
    notebook: Notebook,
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
        let is_piece =
            |code: &FunctionSites| code.is_edited() && matches!(code.host, SwitchHost::Piece { .. });
        if draft.index == 0 && self.files.iter().flat_map(|file| &file.functions).any(is_piece) {
            let end = draft.file.source.text().len();
            draft.add(RuntimeImport, |edits| edits.insert(end, root_import(self.runtime, self.program)));
        }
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
        let counts = |(fault, _): &(SwitchFault, &str)| match fault {
            SwitchFault::Choice(at, _) | SwitchFault::Unviable(at, _) => {
                !faults.contains_key(&SwitchFault::Site(*at))
            }
            SwitchFault::Function { .. } | SwitchFault::Site(_) => true,
        };
        self.take_out(&Vec::from_iter(
            faults.iter().map(|(fault, message)| (*fault, *message)).filter(counts),
        ));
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

    /// Takes the switches out of code that a macro has quoted, or may have passed over because of them.
    fn review(&mut self, output: &CompilerOutput<'_>) -> bool {
        let marked = |code: &FunctionSites| code.marker.filter(|_| code.is_edited());
        if self.files.iter().flat_map(|file| &file.functions).all(|code| marked(code).is_none()) {
            return false;
        }
        let (expansions, mut has_changed) = (Expansions::of(output, self.program), false);
        self.unexpanded.clear();
        for file in 0..self.files.len() {
            for code in std::mem::take(&mut self.files[file].functions) {
                let may_be_ignored = matches!(code.host, SwitchHost::Piece { may_be_ignored: true, .. });
                match marked(&code) {
                    Some(key)
                        if expansions.is_quoted(key) || may_be_ignored && !expansions.is_compiled(key) =>
                    {
                        self.left_out.extend(code.mutants().map(|mutant| mutant.id));
                        if expansions.is_quoted(key) {
                            self.skip(
                                file,
                                code.name,
                                code.range,
                                SkipReason::Part("a macro shows its text".into()),
                            );
                        }
                        has_changed = true;
                        continue;
                    }
                    Some(key) if !expansions.is_in_product(key) => {
                        self.unexpanded.push((file, code.range.clone()))
                    }
                    _ => {}
                }
                self.files[file].functions.push(code);
            }
        }
        has_changed
    }

    fn finish(mut self: Box<Self>, compiled: &CompiledCrate<'_>, findings: &mut CrateFindings) {
        if let Some(message) = compiled.failure {
            self.abandon(message);
        }
        let Self { program, files, mut unviable, left_out, mut skipped, unexpanded, notebook, .. } = *self;
        let functions = watched(program, &files, compiled.failure.is_none());
        let unexpanded = unexpanded.into_iter().map(|(file, range)| (&program.files[file], range));
        let unexpanded =
            Vec::from_iter(unexpanded.map(|(file, range)| (&file.context.file, file.source.span(range))));
        let is_compiled =
            |file: &String, at| !unexpanded.iter().any(|(other, span)| *other == file && span.contains(at));
        unviable.retain(|(mutant, _)| is_compiled(&mutant.file, mutant.span.start));
        let viable = files
            .iter()
            .flat_map(FileSites::mutants)
            .filter(|mutant| is_compiled(&mutant.file, mutant.span.start));
        let viable: Vec<Mutant> = viable.cloned().collect();
        let exported = files.iter().flat_map(|file| &file.functions).filter(|code| code.is_exported);
        let switchless = exported.flat_map(FunctionSites::mutants).map(|mutant| mutant.id).collect();
        skipped.extend(files.iter().flat_map(|sites| &sites.skipped).chain(&program.unparsed).cloned());
        skipped.retain(|skipped| is_compiled(&skipped.file, skipped.span.start));
        let all = viable.iter().chain(unviable.iter().map(|(mutant, _)| mutant));
        let mutated: BTreeSet<_> =
            all.map(|mutant| &mutant.file).chain(skipped.iter().map(|skipped| &skipped.file)).collect();
        let sources = program.files.iter().filter(|file| mutated.contains(&file.context.file));
        let sources =
            sources.map(|file| (file.context.file.clone(), file.source.text().to_owned())).collect();
        let warnings = files.into_iter().flat_map(|sites| sites.warnings).collect();
        let Notebook { lessons, interface, .. } = notebook;
        findings.mutants = CrateMutants {
            viable,
            switchless,
            unviable,
            left_out,
            skipped,
            sources,
            warnings,
            functions,
            lessons,
            interface,
        };
    }
}

impl<'a> Switchboard<'a> {
    /// A board with the mutants in `files`, which are those of `program`. `runtime` names the crate that has the
    /// runtime's `mutation` module.
    pub fn new(program: &'a Program, files: Vec<FileSites>, runtime: &'static str) -> Self {
        let (unviable, left_out, skipped, second_form, strikes, unexpanded, notebook) = Default::default();
        Self {
            program,
            files,
            unviable,
            left_out,
            skipped,
            runtime,
            second_form,
            strikes,
            unexpanded,
            notebook,
        }
    }

    /// Mends or removes each of `faults`, which come with the compiler's messages.
    fn take_out(&mut self, faults: &[(SwitchFault, &str)]) {
        let mut functions = HashSet::new();
        for &(fault, message) in faults {
            self.note(fault, message);
            match fault {
                SwitchFault::Function { file, function } => {
                    _ = functions.insert((file, self.give_up(file, function, message)))
                }
                SwitchFault::Site(at) => self.change_form(at, message),
                SwitchFault::Choice(at, choice) => self.leave_out(at, Some(choice), message),
                SwitchFault::Unviable(at, choice) => self.reject(at, choice, message),
            }
        }
        for (index, file) in self.files.iter_mut().enumerate() {
            file.functions.retain(|function| !functions.contains(&(index, function.range.start)));
        }
        self.sweep();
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
        let is_piece = matches!(function.host, SwitchHost::Piece { .. });
        self.left_out.extend(function.mutants().map(|mutant| mutant.id));
        let why = does_not_compile(message);
        self.skip(
            file,
            name,
            range.clone(),
            if is_piece { SkipReason::Part(why) } else { SkipReason::Other(why) },
        );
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
        self.skip(
            at.file,
            self.files[at.file].functions[at.function].name.clone(),
            range,
            SkipReason::Part(does_not_compile(message)),
        );
    }

    fn skip(&mut self, file: usize, name: String, range: Range<usize>, reason: SkipReason) {
        let SourceFile { context, source, .. } = &self.program.files[file];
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

/// All of the product's code in `program`. Only what has steps among `files`, if those `compiled`, is watched.
fn watched(program: &Program, files: &[FileSites], compiled: bool) -> Vec<ProductFunction> {
    let has_entry =
        |code: &&FunctionSites| code.is_edited() && matches!(code.host, SwitchHost::Function { .. });
    let watched: HashSet<_> =
        files.iter().flat_map(|file| &file.functions).filter(has_entry).map(|code| code.key).collect();
    let functions =
        program.files.iter().flat_map(|file| file.functions.iter().map(move |function| (file, function)));
    let product = functions.filter(|(_, function)| function.role == Role::Product);
    let described = product.map(|(file, function)| ProductFunction {
        key: function.key,
        name: function.name.clone(),
        file: file.context.file.clone(),
        span: file.source.span(function.range.clone()),
        is_watched: compiled && watched.contains(&function.key),
    });
    described.collect()
}

fn does_not_compile(message: &str) -> String {
    format!("does not compile with a switch: {message}")
}
