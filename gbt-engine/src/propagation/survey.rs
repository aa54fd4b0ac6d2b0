//! Surveys tests on the original and on survivors, to tell how far each one's difference gets.

use super::tracer::{TracedBuild, request};
use crate::Phase;
use gbt_analysis::propagation::{Baseline, Cause, Stage, Survey};
use gbt_model::mutation::Mutant;
use gbt_model::mutation::observation::Infection;
use gbt_model::propagation::{MutatedPoint, Request, Sample, Site, TracedEvent, Watching};
use gbt_runner::{Result, in_parallel};
use std::collections::{BTreeMap, HashSet};

/// How many calls from test code a survey covers.
const CALLS: u64 = 2_000;
/// How many it covers for a survivor that makes its difference only later.
const MORE_CALLS: u64 = 200_000;
/// The most runs of the original that must agree before a difference counts. Two hash orders can agree by chance.
const REPEATS: u64 = 8;
/// The steps that those runs may take together, though there are always two.
const REPEAT_STEPS: u64 = 400_000;
/// The most calls that are remembered as compared.
const MAX_COMPARED: usize = 100_000;
/// The most samples that are kept of one survivor.
const MAX_SAMPLES: usize = 1024;

/// A survivor that some test reaches, and what is known of it so far.
pub(super) struct Survivor<'a> {
    pub mutant: &'a Mutant,
    pub point: MutatedPoint,
    /// The tests that reach it, and what it would do to each.
    pub tests: BTreeMap<usize, Infection>,
    pub furthest: Option<Sighting>,
    /// A test in which it may have got further, but whose values vary between runs.
    pub varying: Option<usize>,
    pub samples: Vec<Sample>,
    pub sampled: bool,
}

/// How far a survivor got in one test.
#[derive(Clone)]
pub(super) struct Sighting {
    pub stage: Stage,
    pub test: usize,
    pub use_debug: bool,
}

/// Surveys one batch of tests after another.
#[derive(Default)]
pub(super) struct Surveyor {
    /// Calls from test code that have been compared already, each as its function, input and output.
    compared: HashSet<(Site, u64, u64)>,
}

impl Surveyor {
    /// Surveys `tests`, the quickest first: once one has shown that a difference reaches it, no later one has to run.
    pub fn survey_all(
        &mut self,
        tracer: &TracedBuild<'_>,
        survivors: &mut [Survivor<'_>],
        mut tests: Vec<usize>,
    ) -> Result<()> {
        tests.retain(|test| survivors.iter().any(|survivor| survivor.tests.contains_key(test)));
        let batches = tracer.batches(tests);
        if batches.is_empty() {
            return Ok(());
        }
        tracer.events.phase(Phase::Explaining, batches.len(), || {
            batches.iter().try_for_each(|tests| {
                let calls = if tests.len() == 1 { CALLS } else { u64::MAX };
                self.survey(tracer, tests, survivors.iter_mut().collect(), calls)?;
                tracer.events.advance(tracer.name(tests[0]));
                Ok(())
            })
        })
    }

    /// Surveys `tests` in one process. What cannot be told that way is surveyed again alone, or at greater length.
    fn survey(
        &mut self,
        tracer: &TracedBuild<'_>,
        tests: &[usize],
        mut survivors: Vec<&mut Survivor<'_>>,
        calls: u64,
    ) -> Result<()> {
        survivors.retain(|survivor| {
            !survivor.is_settled() && tests.iter().any(|test| survivor.tests.contains_key(test))
        });
        if survivors.is_empty() {
            return Ok(());
        }
        let mut original = OriginalRuns::record(tracer, tests, &survivors, calls)?;
        // A doctest needs a whole process for each survivor, and often only repeats calls that other tests make.
        let repeats = |baseline: &Baseline| {
            baseline.steady_calls().is_some_and(|calls| calls.iter().all(|call| self.compared.contains(call)))
        };
        if tracer.is_doctest(tests[0]) && original.passed && original.baselines.values().all(repeats) {
            return Ok(());
        }
        if survivors.iter().any(|survivor| !survivor.infectable(tests).is_empty()) {
            original.repeat(tracer, tests)?;
        }
        let steady = original.baselines.values().filter_map(Baseline::steady_calls).flatten();
        self.compared.extend(steady.take(MAX_COMPARED - self.compared.len()));
        for (test, indices) in original.compare(tracer, &mut survivors, calls < MORE_CALLS)? {
            // A long survey watches one point at a time, which bounds its size.
            let (calls, at_once) = if tests.len() > 1 { (CALLS, indices.len()) } else { (MORE_CALLS, 1) };
            for indices in indices.chunks(at_once) {
                let chosen = survivors.iter_mut().enumerate().filter(|(index, _)| indices.contains(index));
                self.survey(tracer, &[test], chosen.map(|(_, survivor)| &mut **survivor).collect(), calls)?;
            }
        }
        Ok(())
    }
}

/// The runs of some tests on the original.
struct OriginalRuns {
    request: Request,
    baselines: BTreeMap<usize, Baseline>,
    passed: bool,
}

impl OriginalRuns {
    fn record(
        tracer: &TracedBuild<'_>,
        tests: &[usize],
        survivors: &[&mut Survivor<'_>],
        calls: u64,
    ) -> Result<Self> {
        let watching = request(Watching::Survey(calls), survivors.iter().map(|survivor| survivor.point.site));
        let mut request = Request { describe: true, by_test: tests.len() > 1, ..watching };
        let first = tracer.run_original(tests, &mut request)?;
        request.describe = false;
        let surveys = split(tracer, tests, &request, first.events).filter(|_| first.passed);
        let (passed, mut surveys) = (surveys.is_some(), surveys.unwrap_or_default());
        let baselines =
            tests.iter().map(|test| (*test, Baseline::new(surveys.remove(test).unwrap_or_default())));
        Ok(Self { request, baselines: baselines.collect(), passed })
    }

    /// Runs the tests again, to see what varies.
    fn repeat(&mut self, tracer: &TracedBuild<'_>, tests: &[usize]) -> Result<()> {
        let steps: u64 = tests.iter().map(|test| tracer.profiles[*test].seen.steps).sum();
        for _ in 1..if self.passed { (REPEAT_STEPS / steps.max(1)).clamp(2, REPEATS) } else { 0 } {
            let events = tracer.run(tests, &self.request, None)?.events;
            let mut again = split(tracer, tests, &self.request, events).unwrap_or_default();
            self.baselines
                .iter_mut()
                .for_each(|(test, baseline)| baseline.repeat(&again.remove(test).unwrap_or_default()));
        }
        Ok(())
    }

    /// Tells each of `survivors` how far it gets. Returns the tests that left that open, with those survivors' indices.
    fn compare(
        &self,
        tracer: &TracedBuild<'_>,
        survivors: &mut [&mut Survivor<'_>],
        may_go_on: bool,
    ) -> Result<BTreeMap<usize, Vec<usize>>> {
        let stages = in_parallel(survivors, tracer.jobs, |survivor| self.stages(tracer, survivor))?;
        let mut open = BTreeMap::<usize, Vec<usize>>::new();
        for (index, (survivor, stages)) in survivors.iter_mut().zip(stages).enumerate() {
            for (test, stage) in stages {
                let baseline = &self.baselines[&test];
                let is_late = baseline.survey.cut && survivor.is_unseen_in(test, &stage);
                let is_doubtful = matches!(stage, Stage::Varies { .. } | Stage::Unknown(Cause::Fails(_)));
                if (self.request.by_test && is_doubtful) || (is_late && may_go_on && !survivor.is_infected())
                {
                    open.entry(test).or_default().push(index);
                } else {
                    let stage = if is_late { Stage::Contained(Cause::BeyondSample) } else { stage };
                    survivor.learn(Sighting { stage, test, use_debug: self.request.use_debug }, baseline);
                }
            }
        }
        Ok(open)
    }

    /// How far `survivor` gets in each of these tests that reaches it.
    fn stages(&self, tracer: &TracedBuild<'_>, survivor: &Survivor<'_>) -> Result<Vec<(usize, Stage)>> {
        let reaching: Vec<_> =
            self.baselines.keys().copied().filter(|test| survivor.tests.contains_key(test)).collect();
        let (infectable, point) = (survivor.infectable(&reaching), survivor.point.site);
        let mut surveys = None;
        if self.passed && !infectable.is_empty() {
            let request = Request { points: vec![point], ..self.request.clone() };
            let traced = tracer.run(&infectable, &request, Some(survivor.mutant.switch))?;
            surveys = split(tracer, &infectable, &request, traced.events).filter(|_| traced.passed);
        }
        let stage = |test: usize| match &surveys {
            _ if !infectable.contains(&test) => Stage::Clean,
            None => Stage::Unknown(Cause::Fails(tracer.name(test).to_owned())),
            Some(surveys) => {
                let infected = survivor.tests[&test] == Infection::Certain;
                self.baselines[&test].stage(
                    &tracer.plans,
                    tracer.name(test),
                    point,
                    &surveys[&test],
                    infected,
                )
            }
        };
        Ok(reaching.iter().map(|&test| (test, stage(test))).collect())
    }
}

/// The survey of each of `tests`. There are none if a process that several shared was ended at a bound.
fn split(
    tracer: &TracedBuild<'_>,
    tests: &[usize],
    request: &Request,
    events: Vec<TracedEvent>,
) -> Option<BTreeMap<usize, Survey>> {
    let mut surveys: BTreeMap<_, _> = tests.iter().map(|test| (*test, Survey::default())).collect();
    let mut current = tests.first().filter(|_| !request.by_test);
    for event in events {
        match event {
            TracedEvent::Test(name) => current = tests.iter().find(|test| tracer.name(**test) == name),
            TracedEvent::Cut(_) if request.by_test => return None,
            event => surveys.get_mut(current?)?.add(event),
        }
    }
    Some(surveys)
}

impl<'a> Survivor<'a> {
    pub fn new(mutant: &'a Mutant, point: MutatedPoint, tests: BTreeMap<usize, Infection>) -> Self {
        Self { mutant, point, tests, furthest: None, varying: None, samples: Vec::new(), sampled: false }
    }

    /// Those of `tests` in which it could make a difference.
    pub fn infectable(&self, tests: &[usize]) -> Vec<usize> {
        tests
            .iter()
            .copied()
            .filter(|test| self.tests.get(test).is_some_and(|infection| infection.may_kill()))
            .collect()
    }

    /// Whether a different output has reached a test, beyond which nothing lies.
    pub fn is_settled(&self) -> bool {
        matches!(self.furthest, Some(Sighting { stage: Stage::Surfaced { .. }, .. }))
    }

    fn is_infected(&self) -> bool {
        matches!(self.furthest, Some(Sighting { stage: Stage::Masked { .. } | Stage::Surfaced { .. }, .. }))
    }

    /// Whether `stage` falls short of what the mutation run saw in `test`.
    fn is_unseen_in(&self, test: usize, stage: &Stage) -> bool {
        *stage == Stage::Unvisited || (*stage == Stage::Clean && self.tests[&test] == Infection::Certain)
    }

    fn learn(&mut self, sighting: Sighting, baseline: &Baseline) {
        self.sampled |= baseline.is_sampled(self.point.site) && self.tests[&sighting.test].may_kill();
        let samples = baseline.survey.samples.iter().filter(|sample| sample.point == self.point.site);
        self.samples.extend(samples.take(MAX_SAMPLES - self.samples.len()).cloned());
        if matches!(sighting.stage, Stage::Varies { .. }) {
            self.varying.get_or_insert(sighting.test);
        }
        if self.furthest.as_ref().is_none_or(|furthest| sighting.stage.is_beyond(&furthest.stage)) {
            self.furthest = Some(sighting);
        }
    }
}
