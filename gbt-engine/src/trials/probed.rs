//! Many trials in one build with probes, to see which states and branches each comes to.

use super::{END, PREFIX, Trial, read_source, run_options};
use crate::coverage::Prober;
use crate::{Coverage, CrateSites, Event, Events};
use gbt_model::{Outcome, Recording};
use gbt_rewrite::Edits;
use gbt_runner::isolation::Sandbox;
use gbt_runner::{
    Build, CompileError, Exit, Mode, Result, Rewriter, RewrittenFile, TargetKind, TestCase, Unit, in_parallel,
};
use gbt_syntax::Source;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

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
    /// Runs each trial in a process of its own. The results are in the order of the trials.
    pub fn run(&self, build: &Build<CrateSites>, events: &Events) -> Result<Vec<Option<TrialRun>>> {
        Sandbox::announce(events);
        let (tests, options) = (build.tests_without_doctests(events)?, run_options(true));
        events.emit(Event::Started { phase: crate::Phase::Confirming, steps: tests.len() });
        let runs = in_parallel(&tests, build.jobs(), |case: &TestCase| {
            case.run(&options).inspect(|_| events.advance(&case.name))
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
        let own = self.trials.iter().enumerate().filter(|(_, trial)| trial.belongs_in(unit));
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
        let (source, mut edits) = (read_source(self.unit, file)?, Edits::new());
        for (index, trial) in self.trials.iter().filter(|(_, trial)| trial.file == file) {
            trial.plant(*index, &source, &mut edits)?;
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
