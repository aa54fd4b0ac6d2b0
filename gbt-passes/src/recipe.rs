//! A build as a list of passes, and all that follows from the list.

use crate::assertions::Assertions;
use crate::compiler::DENIED_LINTS;
use crate::counters::{CounterOptions, Counters};
use crate::derives::{Derives, StateDerive};
use crate::distance::Distances;
use crate::messages::{CallWatch, Redirection, safe_reach};
use crate::mutation::sites::{self, FileSites};
use crate::mutation::{Hindsight, RealEdit, Switchboard};
use crate::opened::Opener;
use crate::pass::Pass;
use crate::planted::{PlantedCode, Planter};
use crate::propagation::Tracing;
use gbt_model::messages::{MODE_VAR, Reach};
use gbt_model::mutation::{Mutant, MutantId};
use gbt_model::{RuntimeNeeds, RuntimePart, SkipReason};
use gbt_program::Program;
use gbt_rewrite::types::DERIVE_SOURCE;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// How a build rewrites the workspace: its passes, each at most once, in the order in which they add their edits.
/// When the value changes, the workspace's crates are compiled again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe(pub Vec<PassOptions>);

/// A pass, with its options.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the variants say what their fields are")]
pub enum PassOptions {
    /// Counts what runs, and samples states.
    Counters(CounterOptions),
    /// Counts steps and measures branch distances, in the functions that have counters.
    Distances,
    /// Edits nothing, and brings the runtime that a harness of generated calls needs.
    Harness,
    /// Lets the crate's own types be seen, or only the product's that are `annotated` with `#[gbt::instrument]`.
    Derives { derive: StateDerive, annotated: bool },
    /// Puts mutants behind switches: all, those in `annotated` code, or `only` some.
    Switches { annotated: bool, only: Option<BTreeSet<MutantId>> },
    /// Follows the errors of the mutants that have switches. Other crates' callers are found by the last names of
    /// those mutants' `functions`.
    Tracing { functions: BTreeSet<String> },
    /// Points channels, locks and threads at the runtime's stand-ins, as far as `reach` at most. If it `shows`,
    /// messages are given to their `Debug`, for a user who steps through a script.
    Redirection { reach: Reach, shows: bool },
    /// Adds code to tests. A piece that does not compile is left out.
    Planted(Vec<PlantedCode>),
    /// Compiles the unit tests of the crates with these root files as libraries, in which everything is public.
    Opened { crate_roots: BTreeSet<String> },
    /// Makes one mutant, with no switch. If it does not compile, that is the crate's failure.
    Edit(Box<Mutant>),
}

/// What a crate is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CrateRole {
    /// A library or a program.
    Product,
    /// A procedural macro. The copy that the compiler runs can be counted, but no mutant can be on in it.
    ProcMacro,
    /// An integration test, a benchmark or an example.
    TestCode,
}

/// One compilation that is to be rewritten.
#[derive(Clone, Copy)]
pub struct RewrittenCrate<'a> {
    /// Its source, which can be empty unless the recipe [reads](Recipe::reads) it.
    pub program: &'a Program,
    /// Whether probes can stand in a `const fn`.
    pub has_constants: bool,
    /// What it is for.
    pub role: CrateRole,
    /// Its root file relative to the workspace root, if it is compiled as tests.
    pub test_root: Option<&'a str>,
    /// What is known from its last compilation, if the recipe [learns](Recipe::learns).
    pub hindsight: Option<Hindsight<'a>>,
}

impl Recipe {
    /// The name of its build folder. Recipes that share one have one runtime, and compile dependencies once.
    pub fn folder(&self) -> &'static str {
        let plants = !self.planted().is_empty();
        let opens = self.0.iter().any(|pass| matches!(pass, PassOptions::Opened { .. }));
        match self.runtime().parts.last() {
            _ if opens && self.counters().is_some() => "inside",
            _ if opens => "inside-hunt",
            Some(RuntimePart::Propagation) => "traces",
            _ if self.0.iter().any(|pass| matches!(pass, PassOptions::Harness)) => "hunt",
            Some(RuntimePart::Mutation) if !plants => "mutants",
            Some(RuntimePart::Distance) => "generate",
            Some(RuntimePart::Messages) => "messages",
            _ if self.counters().is_some() => "coverage",
            _ if self.is_edit() => "edits",
            _ => "rehearsal",
        }
    }

    /// What the rewritten code calls.
    pub fn runtime(&self) -> RuntimeNeeds {
        let parts = self.0.iter().filter_map(|pass| match pass {
            PassOptions::Counters(_) | PassOptions::Planted { .. } => Some(RuntimePart::Counters),
            PassOptions::Derives { derive, .. } => Some(derive.runtime()),
            PassOptions::Distances | PassOptions::Harness => Some(RuntimePart::Distance),
            PassOptions::Switches { .. } => Some(self.runtime_of_switches()),
            PassOptions::Tracing { .. } => Some(RuntimePart::Propagation),
            PassOptions::Redirection { .. } => Some(RuntimePart::Messages),
            PassOptions::Edit(_) | PassOptions::Opened { .. } => None,
        });
        let derives = self.0.iter().any(|pass| matches!(pass, PassOptions::Derives { .. }));
        RuntimeNeeds {
            parts: parts.collect(),
            derive_source: derives.then_some(DERIVE_SOURCE),
            constants: !self.is_edit(),
        }
    }

    /// Whether it has switches alone, so that what does not compile in one build will not in the next.
    pub fn learns(&self) -> bool {
        matches!(
            self.0[..],
            [PassOptions::Switches { only: None, .. }]
                | [PassOptions::Switches { only: None, .. }, PassOptions::Harness]
        )
    }

    /// Whether the compilation of tests that has this root file is to give a library.
    pub fn opens(&self, test_root: Option<&str>) -> bool {
        self.0.iter().any(|pass| {
            matches!(pass, PassOptions::Opened { crate_roots } if test_root.is_some_and(|root| crate_roots.contains(root)))
        })
    }

    fn planted(&self) -> &[PlantedCode] {
        let found = self
            .0
            .iter()
            .find_map(|pass| if let PassOptions::Planted(code) = pass { Some(code) } else { None });
        found.map_or(&[], Vec::as_slice)
    }

    /// Whether the user's lints are to warn, whatever their levels.
    pub(crate) fn wants_warnings(&self) -> bool {
        self.planted().iter().any(|piece| piece.is_strict)
    }

    /// Whether it really makes a mutant.
    pub(crate) fn is_edit(&self) -> bool {
        self.0.iter().any(|pass| matches!(pass, PassOptions::Edit(_)))
    }

    /// The variables that Cargo needs, for the build script of the crate `gbt`.
    pub fn variables(&self) -> Vec<(&'static str, &'static str)> {
        Vec::from_iter(self.runtime().parts.contains(&RuntimePart::Messages).then_some((MODE_VAR, "1")))
    }

    /// Its counters, if it has any. Only then does a person read its tests' output, and so their backtraces.
    pub fn counters(&self) -> Option<&CounterOptions> {
        self.0
            .iter()
            .find_map(|pass| if let PassOptions::Counters(options) = pass { Some(options) } else { None })
    }

    /// Whether it rewrites crates of this `role`. Test code gets no probes, but can hold properties, types and
    /// planted calls, and its channels must fit the library's.
    pub fn rewrites(&self, role: CrateRole) -> bool {
        self.0.iter().all(|pass| match pass {
            PassOptions::Tracing { .. } => role == CrateRole::Product,
            PassOptions::Switches { .. } | PassOptions::Distances | PassOptions::Edit(_) => {
                role != CrateRole::TestCode || !self.planted().is_empty()
            }
            _ => true,
        })
    }

    /// Whether any pass needs the source of such a crate. See [`RewrittenCrate`] for `test_root`.
    pub fn reads(&self, role: CrateRole, test_root: Option<&str>) -> bool {
        role != CrateRole::TestCode
            || self.0.iter().any(|pass| match pass {
                // A test can pass a type of its own to generic code.
                PassOptions::Derives { annotated, .. } => !annotated,
                PassOptions::Planted(pieces) => pieces.iter().any(|piece| piece.belongs_in(test_root)),
                PassOptions::Counters(_) | PassOptions::Switches { .. } | PassOptions::Harness => false,
                _ => true,
            })
    }

    /// Why every function in a crate of this `role` is to be marked as skipped, if that is so.
    pub fn skips(&self, role: CrateRole) -> Option<SkipReason> {
        let mutates = self.0.iter().any(|pass| matches!(pass, PassOptions::Switches { .. }));
        (mutates && role == CrateRole::ProcMacro)
            .then(|| SkipReason::Other("a proc macro runs in the compiler".into()))
    }

    /// Whether a lint that the user denies fails the build. It does where the build stands in for `cargo test`.
    pub(crate) fn keeps_denied_lints(&self) -> bool {
        self.0.iter().all(|pass| {
            matches!(
                pass,
                PassOptions::Counters(_)
                    | PassOptions::Derives { .. }
                    | PassOptions::Redirection { .. }
                    | PassOptions::Edit(_)
            )
        })
    }

    /// Further arguments for rustc. Lints are off, but for those named by `--force-warn`.
    pub(crate) fn rustc_arguments(&self) -> Vec<String> {
        match self.runtime().parts.last() {
            Some(RuntimePart::Mutation) => DENIED_LINTS.map(|lint| format!("--force-warn={lint}")).into(),
            Some(RuntimePart::Propagation) => vec!["-Ccodegen-units=4".into()],
            _ => Vec::new(),
        }
    }

    /// Tracing has switches of its own, which tell it when a mutant is at work.
    fn runtime_of_switches(&self) -> RuntimePart {
        let traces = self.0.iter().any(|pass| matches!(pass, PassOptions::Tracing { .. }));
        if traces { RuntimePart::Propagation } else { RuntimePart::Mutation }
    }

    /// Its passes, ready to edit a crate.
    pub(crate) fn start<'a>(&'a self, krate: RewrittenCrate<'a>) -> Vec<Box<dyn Pass + 'a>> {
        let RewrittenCrate { program, has_constants, role, test_root, hindsight } = krate;
        let (files, is_product) = (&program.files[..], role != CrateRole::TestCode);
        let mut mutants = if is_product { self.mutants(program, has_constants) } else { Vec::new() };
        let mut passes = Vec::<Box<dyn Pass>>::new();
        // From the last, so that tracing has seen the mutants when the switches take them.
        for options in self.0.iter().rev() {
            if is_product && matches!(options, PassOptions::Counters(counters) if counters.assertions) {
                passes.push(Box::new(Assertions::new(program)));
            }
            let pass: Box<dyn Pass> = match options {
                PassOptions::Counters(options) if is_product => {
                    Box::new(Counters::new(program, options, has_constants))
                }
                PassOptions::Counters(_) => Box::new(Counters::default()),
                PassOptions::Distances => Box::new(Distances::default()),
                PassOptions::Harness => continue,
                PassOptions::Opened { .. } if self.opens(test_root) => Box::new(Opener::default()),
                PassOptions::Opened { .. } => continue,
                PassOptions::Switches { .. } if !is_product => continue,
                PassOptions::Derives { annotated: true, .. } if !is_product => continue,
                PassOptions::Derives { derive, annotated } => {
                    Box::new(Derives::new(*derive, files, *annotated))
                }
                PassOptions::Switches { .. } => {
                    let runtime = self.runtime_of_switches().crate_name();
                    let mut board = Switchboard::new(program, std::mem::take(&mut mutants), runtime);
                    hindsight.into_iter().for_each(|known| board.recall(known));
                    Box::new(board)
                }
                PassOptions::Tracing { functions } => Box::new(Tracing::new(files, &mutants, functions)),
                PassOptions::Redirection { reach, shows } => {
                    let redirection = Box::new(Redirection::new(program, *reach, *shows));
                    if *reach == Reach::Nothing || role == CrateRole::ProcMacro {
                        redirection
                    } else {
                        // The errors that watched calls are expected to cause must not reach the redirection.
                        passes.push(redirection);
                        Box::new(CallWatch::new(program, safe_reach(program).max(*reach)))
                    }
                }
                PassOptions::Planted(pieces) => Box::new(Planter::new(pieces, test_root)),
                PassOptions::Edit(mutant) => Box::new(RealEdit(mutant)),
            };
            passes.push(pass);
        }
        passes.reverse();
        passes
    }

    /// The mutants that get switches, for each of the files of `program`.
    fn mutants(&self, program: &Program, has_constants: bool) -> Vec<FileSites> {
        let found = self.0.iter().find_map(|pass| {
            let PassOptions::Switches { annotated, only } = pass else { return None };
            let mut files = sites::find(program, *annotated, has_constants);
            if let Some(only) = only {
                files.iter_mut().for_each(|file| file.retain(|mutant| only.contains(&mutant.id)));
            }
            Some(files)
        });
        found.unwrap_or_default()
    }
}
