//! Compiling rewritten code, and asking the passes for less of it until it compiles.

#[cfg(test)]
mod tests;

use crate::compiler::{Compiler, Diagnostic};
use crate::draft::{Complaint, EditedCrate, FileDraft, Spot};
use crate::findings::CrateFindings;
use crate::pass::{CompiledCrate, CompilerOutput, Pass, Preemption};
use crate::recipe::{Recipe, RewrittenCrate};
use gbt_model::FunctionKey;
use gbt_rewrite::Descriptions;
use gbt_syntax::SourceFile;
use std::collections::BTreeSet;

/// The most compilations of one crate, searches aside. Each reports all the errors of one phase of the compiler.
const MAX_ROUNDS: usize = 40;

/// How often to search for a function whose probes cause an error that rustc puts elsewhere.
const MAX_SEARCHES: usize = 3;

const NO_LINTS: &str = "--cap-lints=allow";
const WARNINGS_ONLY: &str = "--cap-lints=warn";
const DENIED_LINTS_ONLY: &str = "-Awarnings";

static NONE_SPARED: BTreeSet<FunctionKey> = BTreeSet::new();

/// Rewrites one crate. It must run on a thread with [enough stack](gbt_syntax::with_stack).
pub struct Driver<'a> {
    recipe: &'a Recipe,
    files: &'a [SourceFile],
    passes: Vec<Box<dyn Pass + 'a>>,
    /// The text that compiled, if any has.
    compiled: EditedCrate<'a>,
    searches: usize,
    /// Whether the crate has been edited since it last compiled, and may now be broken as it is written.
    is_suspect: bool,
}

/// What came of rewriting a crate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rewriting {
    /// The compiler's last output is that of the rewritten crate.
    Compiled,
    /// There was nothing, or nothing left, to rewrite. The original is still to be compiled.
    Needless,
    /// No rewriting will do, for this reason. The original is still to be compiled, and its errors, if it has any,
    /// are the ones for the user to see.
    Failed(String),
}

impl<'a> Driver<'a> {
    /// Starts the passes of `recipe` on a crate.
    pub fn new(recipe: &'a Recipe, krate: RewrittenCrate<'a>) -> Self {
        let (files, passes) = (&krate.program.files, recipe.start(krate));
        let is_suspect = krate.hindsight.is_some_and(|known| known.lessons.is_some());
        Self { recipe, files, passes, compiled: EditedCrate::default(), searches: 0, is_suspect }
    }

    /// Compiles the crate with as many of the edits as `compiler` accepts.
    pub fn run(&mut self, compiler: &mut dyn Compiler) -> Rewriting {
        let (mut keeps_lints, mut reason) = (self.recipe.keeps_denied_lints(), String::new());
        for _ in 0..MAX_ROUNDS {
            let edited = edit(self.files, &self.all(), &NONE_SPARED);
            let files = edited.files();
            if files.is_empty() {
                return Rewriting::Needless;
            }
            let mut arguments = self.recipe.rustc_arguments();
            let otherwise = if self.recipe.wants_warnings() { WARNINGS_ONLY } else { NO_LINTS };
            arguments.push(if keeps_lints { DENIED_LINTS_ONLY } else { otherwise }.into());
            let errors = match compiler.compile(&files, &arguments) {
                Ok(warnings) => {
                    let warnings = edited.complaints(&warnings);
                    self.passes.iter_mut().for_each(|pass| pass.heed(&warnings));
                    let output = CompilerOutput::new(Box::new(|| compiler.descriptions()));
                    if self.passes.iter_mut().fold(false, |retreated, pass| pass.review(&output) | retreated)
                    {
                        continue;
                    }
                    self.compiled = edited;
                    return Rewriting::Compiled;
                }
                Err(errors) => errors,
            };
            reason = errors.first().map_or("the compiler crashed", |error| &error.message).to_owned();
            let can_go_on = if self.recipe.is_edit() && !errors.iter().all(Diagnostic::is_about_style) {
                false
            } else if keeps_lints && errors.iter().any(Diagnostic::is_lint) {
                // Only the original can tell whether the user's code or a probe offends.
                keeps_lints = false;
                compiler.accepts_original()
            } else {
                !errors.is_empty() && self.retreat(&edited, &edited.complaints(&errors), compiler)
            };
            if !can_go_on {
                break;
            }
        }
        Rewriting::Failed(reason)
    }

    /// What the passes know, once the crate has been compiled one way or the other. `descriptions` reads those in the
    /// compiler's output.
    pub fn finish(self, rewriting: Rewriting, descriptions: &dyn Fn() -> Descriptions) -> CrateFindings {
        let failure = if let Rewriting::Failed(reason) = rewriting { Some(reason) } else { None };
        let compiled = CompiledCrate { failure: failure.as_deref(), edited: &self.compiled, descriptions };
        let mut findings = CrateFindings::default();
        self.passes.into_iter().for_each(|pass| pass.finish(&compiled, &mut findings));
        CrateFindings { failure, ..findings }
    }

    fn all(&self) -> Vec<&dyn Pass> {
        self.passes.iter().map(|pass| &**pass as &dyn Pass).collect()
    }

    /// Has something taken back after `errors`, of which there is at least one. Says whether anything was.
    fn retreat(
        &mut self,
        edited: &EditedCrate<'_>,
        errors: &[Complaint<'_>],
        compiler: &mut dyn Compiler,
    ) -> bool {
        let is_in_source = |error: &Complaint<'_>| !error.spots.first().is_some_and(Spot::is_added);
        if errors.iter().any(is_in_source)
            && std::mem::take(&mut self.is_suspect)
            && !compiles(&EditedCrate::default(), compiler)
        {
            return false;
        }
        let mut compiles_alone =
            |pass: &dyn Pass| compiles(&edit(self.files, &[pass], &NONE_SPARED), compiler);
        if let Some(done) = self.passes.iter_mut().find_map(|pass| pass.preempt(errors, &mut compiles_alone))
        {
            return done == Preemption::Retreated;
        }
        if self.blame(errors) {
            return true;
        }
        if let Some(culprit) = self.search(&edited.probed(), compiler) {
            let located = Complaint { spots: Vec::new(), functions: vec![culprit], ..errors[0] };
            return self.blame(&[located]);
        }
        self.passes.iter_mut().any(|pass| pass.retreat_blindly())
    }

    /// Gives each of `errors` to the pass that is surest to have caused it. Says whether any took something back.
    fn blame(&mut self, errors: &[Complaint<'_>]) -> bool {
        // All claims come first, since a retreat leaves the pass's sites in the errors void.
        let mut shares = vec![Vec::new(); self.passes.len()];
        for error in errors {
            let claims =
                self.passes.iter().zip(0..).filter_map(|(pass, index)| Some((pass.claim(error)?, index)));
            if let Some((_, surest)) = claims.max() {
                shares[surest].push(error);
            }
        }
        let blamed = self.passes.iter_mut().zip(shares).filter(|(_, share)| !share.is_empty());
        blamed.fold(false, |retreated, (pass, share)| pass.retreat(&share) | retreated)
    }

    /// Finds by halving the first of the `probed` functions whose probes, with those before it, break the crate.
    /// There is none if the crate is broken without any.
    fn search(&mut self, probed: &[FunctionKey], compiler: &mut dyn Compiler) -> Option<FunctionKey> {
        if probed.is_empty() || self.searches == MAX_SEARCHES {
            return None;
        }
        self.searches += 1;
        let mut compiles_with_first = |count: usize| {
            let spared = probed[count..].iter().copied().collect();
            compiles(&edit(self.files, &self.all(), &spared), compiler)
        };
        let counts = Vec::from_iter(1..probed.len());
        compiles_with_first(0).then(|| probed[counts.partition_point(|count| compiles_with_first(*count))])
    }
}

/// `files` with the edits of `passes`, and without probes in the `spared` functions.
fn edit<'a>(
    files: &'a [SourceFile],
    passes: &[&dyn Pass],
    spared: &'a BTreeSet<FunctionKey>,
) -> EditedCrate<'a> {
    EditedCrate::of(files.iter().enumerate().map(|(index, file)| {
        let mut draft = FileDraft::new(file, index, spared);
        passes.iter().for_each(|pass| pass.edit(&mut draft));
        draft
    }))
}

fn compiles(edited: &EditedCrate<'_>, compiler: &mut dyn Compiler) -> bool {
    compiler.compile(&edited.files(), &[NO_LINTS.into()]).is_ok()
}
