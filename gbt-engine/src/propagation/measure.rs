//! Measures how mutants' errors propagate to the outputs of their functions.
//!
//! The tests are run on the original to collect each function's distinct inputs. Each mutant then has to meet
//! them all. Where a test has many, the mutant runs the whole test. The rest are replayed one call at a time,
//! which also gets past the assertion or the panic that ends a test early.

use super::tracer::{TracedBuild, request};
use crate::Phase;
use gbt_analysis::propagation::{Cause, Original, Pairing, Propagation};
use gbt_model::mutation::{Mutant, MutantId};
use gbt_model::propagation::{Replay, Request, Site, TracedCall, TracedEvent, Watching};
use gbt_runner::{Result, in_parallel};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};

/// The most distinct inputs of one function that are measured.
const MAX_INPUTS: usize = 10_000;
/// A test with more inputs than this is run whole: a replay costs about a tenth of a process.
const FEW_INPUTS: usize = 10;
/// The most inputs that are replayed for one mutant.
const MAX_REPLAYS: usize = 1_000;
/// How many mutants are measured at a time, which bounds the memory.
const BATCH: usize = 32;

type Measurements = BTreeMap<MutantId, Result<Propagation, Cause>>;

/// A mutant that is being measured.
struct MeasuredMutant<'a> {
    mutant: &'a Mutant,
    point: Site,
    pairing: Mutex<Pairing<'a>>,
}

/// What the tests do on the original.
#[derive(Default)]
struct Originals {
    functions: BTreeMap<Site, Original>,
    /// The tests that pass only if the user's `Debug` is left alone.
    without_debug: BTreeSet<usize>,
}

/// Measures each of `mutants`, which `tracer` must follow.
pub fn measure(tracer: &mut TracedBuild<'_>, mutants: &[&Mutant]) -> Result<Measurements> {
    if mutants.is_empty() {
        return Ok(Measurements::new());
    }
    let (mut measured, mut points) = (Measurements::new(), Vec::new());
    let mut watched = BTreeMap::<usize, Vec<Site>>::new();
    for &mutant in mutants {
        match tracer.point(mutant) {
            Ok(point) => {
                tracer
                    .planner
                    .infections(mutant)
                    .for_each(|(test, _)| watched.entry(test).or_default().push(point.site));
                points.push((mutant, point.site));
            }
            Err(cause) => _ = measured.insert(mutant.id, Err(cause)),
        }
    }
    tracer.compile_doctests(watched.keys().copied())?;
    let (tracer, watched) = (&*tracer, Vec::from_iter(watched));
    let originals =
        tracer.events.phase(Phase::Recording, watched.len(), || Originals::record(tracer, &watched))?;
    tracer.events.phase(Phase::Measuring, points.len(), || {
        points.chunks(BATCH).try_for_each(|batch| originals.measure(tracer, batch, &mut measured))
    })?;
    Ok(measured)
}

/// The calls among `events` by function, and the functions that had more than were recorded.
fn calls(events: Vec<TracedEvent>) -> (BTreeMap<Site, Vec<TracedCall>>, Vec<Site>) {
    let (mut calls, mut cut) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for event in events {
        match event {
            TracedEvent::Call(call) => calls.entry(call.function).or_default().push(call),
            TracedEvent::Cut(function) => cut.push(function),
            _ => {}
        }
    }
    (calls, cut)
}

impl Originals {
    /// Runs each test twice, with its points watched.
    fn record(tracer: &TracedBuild<'_>, watched: &[(usize, Vec<Site>)]) -> Result<Self> {
        let mut originals = Self::default();
        for tests in watched.chunks(tracer.jobs * 2) {
            let runs = in_parallel(tests, tracer.jobs, |(test, points)| {
                let mut request = Request {
                    describe: true,
                    ..request(Watching::Calls(MAX_INPUTS as u64), points.iter().copied())
                };
                let first = tracer.run_original(&[*test], &mut request)?;
                let second = tracer.run(&[*test], &Request { describe: false, ..request.clone() }, None)?;
                tracer.events.advance(tracer.name(*test));
                Ok((*test, request.use_debug, calls(first.events), calls(second.events).0))
            })?;
            for (test, use_debug, (first, cut), second) in runs {
                originals.without_debug.extend((!use_debug).then_some(test));
                for (function, calls) in first {
                    let original = originals.functions.entry(function).or_default();
                    original.sampled |= cut.contains(&function);
                    original.add(test, calls, second.get(&function).map_or(&[], Vec::as_slice), MAX_INPUTS);
                }
            }
        }
        Ok(originals)
    }

    fn measure(
        &self,
        tracer: &TracedBuild<'_>,
        batch: &[(&Mutant, Site)],
        measured: &mut Measurements,
    ) -> Result<()> {
        let (uncalled, mut subjects) = (Original::default(), Vec::new());
        for &(mutant, point) in batch {
            match Pairing::new(
                &tracer.plans,
                self.functions.get(&point.function()).unwrap_or(&uncalled),
                point,
            ) {
                Ok(pairing) => subjects.push(MeasuredMutant { mutant, point, pairing: Mutex::new(pairing) }),
                Err(cause) => _ = measured.insert(mutant.id, Err(cause)),
            }
        }
        in_parallel(&subjects, tracer.jobs, |subject| {
            self.run_whole(tracer, subject, |inputs| inputs > FEW_INPUTS)
        })?;
        self.replay(tracer, &subjects)?;
        // These are left only where a process cannot be copied.
        in_parallel(&subjects, tracer.jobs, |subject| {
            self.run_whole(tracer, subject, |inputs| inputs <= FEW_INPUTS)
        })?;
        let names: Vec<_> = (0..tracer.profiles.len()).map(|test| tracer.name(test)).collect();
        measured.extend(in_parallel(&subjects, tracer.jobs, |subject| {
            tracer.events.advance(&subject.mutant.function);
            Ok((subject.mutant.id, subject.pairing.lock().finish(&tracer.plans, &names)))
        })?);
        Ok(())
    }

    fn request(&self, test: usize, pass: Watching, points: impl IntoIterator<Item = Site>) -> Request {
        Request { use_debug: !self.without_debug.contains(&test), ..request(pass, points) }
    }

    /// Runs the mutant on each test whose number of missing inputs is `wanted`.
    fn run_whole(
        &self,
        tracer: &TracedBuild<'_>,
        subject: &MeasuredMutant<'_>,
        wanted: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let mut pairing = subject.pairing.lock();
        for (test, _) in pairing.missing().into_iter().filter(|(_, inputs)| wanted(inputs.len())) {
            let request = self.request(test, Watching::Calls(MAX_INPUTS as u64), [subject.point]);
            let events = tracer.run(&[test], &request, Some(subject.mutant.switch))?.events;
            calls(events).0.into_values().flatten().for_each(|call| pairing.add(call));
        }
        Ok(())
    }

    /// Replays the missing inputs, with one process for each test.
    fn replay(&self, tracer: &TracedBuild<'_>, subjects: &[MeasuredMutant<'_>]) -> Result<()> {
        let mut replays = BTreeMap::<usize, Vec<Replay>>::new();
        for subject in subjects {
            let mut allowed = MAX_REPLAYS;
            for (test, mut inputs) in subject.pairing.lock().missing() {
                inputs.truncate(allowed);
                allowed -= inputs.len();
                let replay = Replay { point: subject.point, mutant: subject.mutant.switch.number(), inputs };
                replays
                    .entry(test)
                    .or_default()
                    .extend(Some(replay).filter(|replay| !replay.inputs.is_empty()));
            }
        }
        replays.retain(|_, replays| !replays.is_empty());
        in_parallel(&Vec::from_iter(replays), tracer.jobs, |(test, replays)| {
            let request = self.request(
                *test,
                Watching::Replay(replays.clone()),
                replays.iter().map(|replay| replay.point),
            );
            for event in tracer.run(&[*test], &request, None)?.events {
                if let TracedEvent::Replayed(replayed) = event
                    && let Some(subject) =
                        subjects.iter().find(|subject| subject.mutant.switch.number() == replayed.mutant)
                {
                    subject.pairing.lock().add(replayed.call);
                }
            }
            Ok(())
        })
        .map(drop)
    }
}
