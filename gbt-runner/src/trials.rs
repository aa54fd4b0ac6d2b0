//! The mode of `cargo gbt properties`: calls that a solver proposed are compiled as unit tests and really run.

use crate::coverage::Prober;
use crate::{
    Build, CompileError, Coverage, CrateSites, Event, Events, Exit, Limits, Mode, Result, Rewriter,
    RewrittenFile, RunOptions, TargetKind, TestCase, Unit, files, in_parallel,
};
use gbt_model::{Outcome, Position, Recording};
use gbt_rewrite::Edits;
use gbt_syntax::Source;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// What the name of each trial's test holds, before its index.
const PREFIX: &str = "gbt_trial_";

/// What ends each trial in the rewritten text.
const END: &str = "/*end of trial*/";

/// A solver's input may make the code loop or allocate without end.
const LIMITS: Limits = Limits { time: Some(Duration::from_secs(10)), memory: Some(2 << 30) };

/// Statements to run inside a module of the workspace, where they can see its private items.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    /// The root file of the module's crate, relative to the workspace root.
    pub crate_root: String,
    /// The module's file, relative to the workspace root.
    pub file: String,
    /// The module's closing brace, unless it is the whole file.
    pub end: Option<Position>,
    /// The statements, on one line.
    pub code: String,
}

/// A build with probes and trials. A trial that does not compile is left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trials {
    /// What to record.
    pub coverage: Coverage,
    /// What to run.
    pub trials: Vec<Trial>,
}

/// What a trial did, if it compiled and came to an end.
#[derive(Clone, Debug)]
pub struct TrialRun {
    /// What it recorded.
    pub recording: Recording,
    /// Whether it panicked or crashed.
    pub failed: bool,
}

impl Trials {
    /// The filter that selects only the trials.
    pub const FILTER: &str = PREFIX;

    /// Runs each trial in a process of its own. The results are in the order of the trials.
    pub fn run(&self, build: &Build<CrateSites>, events: &dyn Events) -> Result<Vec<Option<TrialRun>>> {
        let env = vec![("RUST_BACKTRACE".into(), "0".into())];
        let (tests, options) =
            (build.tests_without_doctests()?, RunOptions { env, limits: LIMITS, trace: true });
        events.emit(Event::Started { verb: "Confirming", steps: tests.len() });
        let runs = in_parallel(&tests, build.jobs(), |case: &TestCase| {
            case.run(&options).inspect(|_| events.emit(Event::Advanced(&case.name)))
        });
        events.emit(Event::Finished);
        let mut results = vec![None; self.trials.len()];
        for (case, run) in tests.iter().zip(runs?) {
            let result = last_index(&case.name).and_then(|index| results.get_mut(index));
            if let (Some(result), Ok((recording, _))) = (result, run.recording())
                && run.exit != Exit::TimedOut
            {
                *result = Some(TrialRun { recording, failed: run.outcome == Outcome::Failed });
            }
        }
        Ok(results)
    }
}

/// The index of the last trial that `text` names.
fn last_index(text: &str) -> Option<usize> {
    let (_, rest) = text.rsplit_once(PREFIX)?;
    rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
}

impl Mode for Trials {
    const NAME: &'static str = "trials";
    const FOLDER: &'static str = Coverage::NAME;
    type Output = CrateSites;

    fn rewrites(&self, kind: TargetKind) -> bool {
        self.coverage.rewrites(kind)
    }

    fn rewriter<'a>(&'a self, unit: &'a Unit) -> Result<impl Rewriter<Output = CrateSites> + 'a> {
        let root = files::relative(unit.workspace_root(), &unit.target.root_file);
        let own =
            self.trials.iter().enumerate().filter(|(_, trial)| unit.is_test && trial.crate_root == root);
        Ok(Planter {
            prober: Prober::new(&self.coverage, unit)?,
            unit,
            trials: own.collect(),
            texts: Vec::new(),
        })
    }
}

struct Planter<'a> {
    prober: Prober<'a>,
    unit: &'a Unit,
    trials: BTreeMap<usize, &'a Trial>,
    /// The last rewrite.
    texts: Vec<RewrittenFile>,
}

impl Planter<'_> {
    fn edits(&self, file: &str) -> Option<(Source, Edits)> {
        let source = Source::new(std::fs::read_to_string(self.unit.workspace_root().join(file)).ok()?);
        let mut edits = Edits::new();
        for (index, Trial { end, code, .. }) in self.trials.iter().filter(|(_, trial)| trial.file == file) {
            // The imports serve crates that are `no_std`.
            let imports = "extern crate std; use self::std::{prelude::v1::*, vec};";
            let module = format!("mod {PREFIX}{index} {{ {imports} #[test] fn run() {{ {code} }} }}{END}");
            match end {
                Some(brace) => edits.insert(source.offset(*brace)?, module),
                None => edits.insert(source.text().len(), format!("\n{module}")),
            };
        }
        Some((source, edits))
    }

    fn blame(&self, error: &CompileError) -> Option<usize> {
        error.spans.iter().find_map(|span| {
            let before = self.texts.iter().find(|it| it.file == span.file)?.text.get(..span.bytes.start)?;
            last_index(before.rsplit(END).next()?)
        })
    }
}

impl Rewriter for Planter<'_> {
    type Output = CrateSites;

    fn rewrite(&mut self) -> Vec<RewrittenFile> {
        let files: BTreeSet<&String> = self.trials.values().map(|trial| &trial.file).collect();
        let planted: Vec<_> =
            files.into_iter().filter_map(|file| Some((file.clone(), self.edits(file)?))).collect();
        self.prober.other_edits =
            planted.iter().map(|(file, (_, edits))| (file.clone(), edits.clone())).collect();
        self.texts = self.prober.rewrite();
        // The prober passes over the files of integration tests.
        for (file, (source, edits)) in planted {
            if self.texts.iter().all(|it| it.file != file) {
                self.texts.push(RewrittenFile { file, text: edits.apply(&source).text });
            }
        }
        self.texts.clone()
    }

    fn retreat(&mut self, errors: &[CompileError]) -> bool {
        let blamed: BTreeSet<usize> = errors.iter().filter_map(|error| self.blame(error)).collect();
        let before = self.trials.len();
        self.trials.retain(|index, _| !blamed.contains(index));
        self.trials.len() < before || self.prober.retreat(errors)
    }

    fn finish(self, rewritten: Result<(), String>) -> CrateSites {
        self.prober.finish(rewritten)
    }
}
