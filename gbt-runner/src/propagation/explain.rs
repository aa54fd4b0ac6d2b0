//! Finds out why survivors survived.
//!
//! Each test that reaches a survivor is surveyed on the original, and then on each survivor that it may infect.
//! That tells how far a difference got, and in which call. Only that call is then told step by step.

use super::tracer::{Tracer, request};
use crate::{Event as Progress, Result, in_parallel};
use gbt_analysis::propagation::{
    Baseline, Cause, Change, Explained, Explanation, Masked, Stage, Survey, Zoomed, not_infected, obstacle,
};
use gbt_model::mutation::observation::Infection;
use gbt_model::mutation::{Mutant, MutantId};
use gbt_model::propagation::{Event, MutatedPoint, Pass, Request, Sample, Site};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// How many calls from test code a survey covers.
const CALLS: u64 = 2_000;
/// How many it covers for a survivor that makes its difference only later.
const MORE_CALLS: u64 = 200_000;
/// The most runs of the original that must agree before a difference counts. Two hash orders can agree by chance.
const REPEATS: u32 = 8;
/// The time that the runs after the second may take.
const REPEAT_TIME: Duration = Duration::from_millis(200);
/// The most samples that are kept of one survivor.
const MAX_SAMPLES: usize = 1024;

/// A survivor, and what is known of it so far.
struct Survivor<'a> {
    mutant: &'a Mutant,
    point: MutatedPoint,
    /// The tests that reach it, and what it would do to each.
    tests: BTreeMap<usize, Infection>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    furthest: Option<Furthest>,
    samples: BTreeMap<usize, Vec<Sample>>,
    sampled: bool,
}

/// The furthest stage, and the first test that got there.
#[derive(Clone)]
struct Furthest {
    stage: Stage,
    test: usize,
    use_debug: bool,
}

/// Explains each of `survivors`, which `tracer` must follow.
pub fn explain(tracer: &mut Tracer<'_>, survivors: &[&Mutant]) -> Result<BTreeMap<MutantId, Explained>> {
    let plain = |explanation| Explained { explanation, sampled: false, solved: None };
    let (mut explained, mut reached, mut unreached) = (BTreeMap::new(), Vec::new(), Vec::new());
    for &mutant in survivors {
        let tests: BTreeMap<_, _> = tracer.planner.infections(mutant).collect();
        match tracer.point(mutant).cloned() {
            Err(cause) => _ = explained.insert(mutant.id, plain(Explanation::Unknown(cause))),
            Ok(point) if tests.is_empty() => unreached.push((mutant.id, point)),
            Ok(point) => reached.push(Survivor { mutant, point, tests, known: Mutex::default() }),
        }
    }
    survey_all(tracer, &reached, tracer.ready().filter(|it| !tracer.is_doctest(*it)).collect())?;
    let doctests: BTreeSet<_> = reached.iter().flat_map(|it| it.needed_doctests(tracer)).collect();
    let leading = if unreached.is_empty() { Vec::new() } else { leading_doctests(tracer) };
    tracer.compile_doctests(doctests.iter().copied().chain(leading))?;
    survey_all(tracer, &reached, doctests.into_iter().collect())?;
    let tracer = &*tracer;
    explained.extend(in_parallel(&reached, tracer.jobs, |it| Ok((it.mutant.id, it.conclude(tracer)?)))?);
    if !unreached.is_empty() {
        let sites = reached_sites(tracer)?;
        let why = |point: &MutatedPoint| {
            Explanation::NotReached(obstacle(&tracer.plans, &sites, point.site, point.span))
        };
        explained.extend(unreached.iter().map(|(id, point)| (*id, plain(why(point)))));
    }
    Ok(explained)
}

/// The doctests that take a way which no other test does, as far as the mutation run saw.
fn leading_doctests(tracer: &Tracer<'_>) -> Vec<usize> {
    let (doctests, others): (Vec<_>, Vec<_>) =
        (0..tracer.profiles.len()).partition(|it| tracer.is_doctest(*it));
    let mut seen = BTreeSet::new();
    let mut adds = |test: &usize| {
        tracer.profiles[*test].seen.sites.keys().fold(false, |any, site| seen.insert(*site) | any)
    };
    others.iter().for_each(|test| _ = adds(test));
    doctests.into_iter().filter(adds).collect()
}

fn reached_sites(tracer: &Tracer<'_>) -> Result<BTreeSet<Site>> {
    let tests: Vec<_> = tracer.ready().filter(|it| !tracer.profiles[*it].seen.sites.is_empty()).collect();
    let sites = Mutex::new(BTreeSet::new());
    in_parallel(&tests, tracer.jobs, |&test| {
        let events = tracer.run(test, &request(Pass::Reach, []), None)?.events;
        sites.lock().extend(
            events.into_iter().filter_map(|it| if let Event::Reached(site) = it { Some(site) } else { None }),
        );
        Ok(())
    })?;
    Ok(sites.into_inner())
}

/// Surveys `tests`, the quickest first: once one has shown that a difference reaches it, no later one has to run.
fn survey_all(tracer: &Tracer<'_>, survivors: &[Survivor<'_>], mut tests: Vec<usize>) -> Result<()> {
    tests.retain(|test| survivors.iter().any(|it| it.tests.contains_key(test)));
    tests.sort_by_key(|it| turn(tracer, *it));
    if tests.is_empty() {
        return Ok(());
    }
    tracer.events.emit(Progress::Started { verb: "Explaining", steps: tests.len() });
    let surveyed = in_parallel(&tests, tracer.jobs, |&test| {
        let open =
            survivors.iter().filter(|it| it.tests.contains_key(&test) && !it.is_settled_before(tracer, test));
        survey(tracer, test, &open.collect::<Vec<_>>(), CALLS)?;
        tracer.events.emit(Progress::Advanced(tracer.name(test)));
        Ok(())
    });
    tracer.events.emit(Progress::Finished);
    surveyed.map(drop)
}

/// A test's place in the order in which tests are surveyed, and preferred as evidence.
fn turn(tracer: &Tracer<'_>, test: usize) -> (bool, u32, usize) {
    (
        tracer.is_doctest(test),
        (tracer.profiles[test].seen.steps >> 12).checked_ilog2().map_or(0, |it| it + 1),
        test,
    )
}

/// The runs of one test on the original.
struct Original {
    request: Request,
    baseline: Baseline,
    runs: u32,
    duration: Duration,
}

impl Original {
    /// Runs the test until there have been `runs`, or enough that took long.
    fn repeat(&mut self, tracer: &Tracer<'_>, test: usize, runs: u32) -> Result<()> {
        while self.runs < runs && (self.runs < 2 || self.duration * (self.runs - 1) < REPEAT_TIME) {
            self.baseline.repeat(&tracer.run(test, &self.request, None)?.events.into_iter().collect());
            self.runs += 1;
        }
        Ok(())
    }
}

fn survey(tracer: &Tracer<'_>, test: usize, survivors: &[&Survivor<'_>], calls: u64) -> Result<()> {
    if survivors.is_empty() {
        return Ok(());
    }
    let mut watching =
        Request { describe: true, ..request(Pass::Survey(calls), survivors.iter().map(|it| it.point.site)) };
    let first = tracer.run_original(test, &mut watching)?;
    let baseline = Baseline::new(first.events.into_iter().collect());
    let request = Request { describe: false, ..watching };
    let mut original = Original { request, baseline, runs: 1, duration: first.duration };
    for survivor in survivors {
        let stage = match survivor.tests[&test].may_kill() {
            false => Stage::Clean,
            true if first.passed => survivor.stage(tracer, test, &mut original)?,
            true => Stage::Unknown(Cause::Fails(tracer.name(test).to_owned())),
        };
        let is_late =
            matches!(stage, Stage::Unvisited | Stage::Clean) && survivor.tests[&test] == Infection::Certain;
        if (is_late || stage == Stage::Unvisited) && original.baseline.survey.cut && calls < MORE_CALLS {
            survey(tracer, test, &[survivor], MORE_CALLS)?;
            continue;
        }
        let stage = match stage {
            Stage::Unvisited if original.baseline.survey.cut => Stage::Unknown(Cause::BeyondSample),
            _ if is_late && original.baseline.survey.cut => Stage::Unknown(Cause::BeyondSample),
            _ if is_late => {
                Stage::Unknown(Cause::NotProbed("its value differs, in a way that cannot be seen".into()))
            }
            stage => stage,
        };
        survivor.learn(
            tracer,
            Furthest { stage, test, use_debug: original.request.use_debug },
            &original.baseline,
        );
    }
    Ok(())
}

impl Survivor<'_> {
    fn stage(&self, tracer: &Tracer<'_>, test: usize, original: &mut Original) -> Result<Stage> {
        let request = Request { points: vec![self.point.site], ..original.request.clone() };
        let traced = tracer.run(test, &request, Some(self.mutant.switch))?;
        if !traced.passed {
            return Ok(Stage::Unknown(Cause::Fails(tracer.name(test).to_owned())));
        }
        let (survey, infected) = (Survey::from_iter(traced.events), self.tests[&test] == Infection::Certain);
        let stage = |it: &Original| {
            it.baseline.stage(&tracer.plans, tracer.name(test), self.point.site, &survey, infected)
        };
        let runs = match stage(original) {
            Stage::Surfaced { .. } => REPEATS,
            Stage::Masked { .. } => 2,
            _ => 1,
        };
        original.repeat(tracer, test, runs)?;
        Ok(stage(original))
    }

    fn learn(&self, tracer: &Tracer<'_>, found: Furthest, baseline: &Baseline) {
        let mut known = self.known.lock();
        known.sampled |= baseline.is_sampled(self.point.site);
        let samples = baseline.survey.samples.iter().filter(|it| it.point == self.point.site);
        known.samples.insert(found.test, samples.cloned().collect());
        while known.samples.len() > 1 && known.samples.values().map(Vec::len).sum::<usize>() > MAX_SAMPLES {
            known.samples.pop_last();
        }
        let is_better = |it: &Furthest| {
            found.stage.is_beyond(&it.stage)
                || (!it.stage.is_beyond(&found.stage) && turn(tracer, found.test) < turn(tracer, it.test))
        };
        if known.furthest.as_ref().is_none_or(is_better) {
            known.furthest = Some(found);
        }
    }

    /// Whether a test whose turn comes before that of `test` has seen a different output.
    fn is_settled_before(&self, tracer: &Tracer<'_>, test: usize) -> bool {
        let settles = |it: &Furthest| {
            matches!(it.stage, Stage::Surfaced { .. }) && turn(tracer, it.test) < turn(tracer, test)
        };
        self.known.lock().furthest.as_ref().is_some_and(settles)
    }

    /// The doctests that could take it further than the other tests did; or one, if only doctests reach it.
    fn needed_doctests(&self, tracer: &Tracer<'_>) -> Vec<usize> {
        let doctests = || {
            self.tests
                .iter()
                .filter(|(test, _)| tracer.is_doctest(**test) && !self.is_settled_before(tracer, **test))
        };
        let only = doctests().next().filter(|_| self.known.lock().furthest.is_none());
        doctests().filter(|(_, infection)| infection.may_kill()).chain(only).map(|(test, _)| *test).collect()
    }

    fn conclude(&self, tracer: &Tracer<'_>) -> Result<Explained> {
        let Known { furthest, samples, mut sampled } = std::mem::take(&mut *self.known.lock());
        let Some(furthest) = furthest else {
            let cause = Cause::NotProbed("only flaky tests reach it".into());
            return Ok(Explained { explanation: Explanation::Unknown(cause), sampled, solved: None });
        };
        let (plans, test) = (&tracer.plans, tracer.name(furthest.test));
        let explanation = match furthest.stage.clone() {
            Stage::Unvisited | Stage::Clean if self.point.acts_elsewhere => {
                Explanation::Unknown(Cause::ActsElsewhere)
            }
            Stage::Unvisited | Stage::Clean => {
                let samples: Vec<_> = samples.values().flatten().collect();
                Explanation::NotInfected(not_infected(plans, &self.point, Change::of(self.mutant), &samples))
            }
            Stage::Contained(cause) | Stage::Unknown(cause) => Explanation::Unknown(cause),
            Stage::Masked { ordinal, function, .. } => {
                let zoomed = self.zoom(tracer, &furthest, ordinal)?;
                sampled |= zoomed.as_ref().is_some_and(|it| it.cut);
                Explanation::Masked(zoomed.map_or_else(
                    || Masked::within(plans.location(function), test),
                    |it| it.masked(plans, test, function),
                ))
            }
            Stage::Surfaced { ordinal } => {
                // One differing call is the whole proof, however many were not looked at.
                sampled = false;
                let found =
                    self.zoom(tracer, &furthest, ordinal)?.and_then(|it| it.not_asserted(plans, test));
                found.map_or_else(
                    || Explanation::Unknown(Cause::Varies(test.to_owned())),
                    Explanation::NotAsserted,
                )
            }
        };
        Ok(Explained { explanation, sampled, solved: None })
    }

    fn zoom(&self, tracer: &Tracer<'_>, at: &Furthest, ordinal: u64) -> Result<Option<Zoomed>> {
        let request = Request { use_debug: at.use_debug, ..request(Pass::Zoom(ordinal), [self.point.site]) };
        let run = |mutant| tracer.run(at.test, &request, mutant).map(|it| it.events);
        Ok(Zoomed::new(run(None)?, run(Some(self.mutant.switch))?))
    }
}
