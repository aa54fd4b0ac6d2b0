//! `test`: one run of the tests, with probes, into the store.

use crate::coverage::{self, CounterOptions};
use crate::runs::{RunOrders, Saving, Snapshot};
use crate::{Engine, messages};
use gbt_analysis::Run;
use gbt_model::Outcome;
use gbt_model::messages::Reach;
use gbt_runner::{Result, Selection};

/// What to run, and what to record.
#[derive(Clone, Debug, Default)]
pub struct TestRequest {
    /// The tests.
    pub selection: Selection,
    /// Whether to measure only what has `#[gbt::instrument]`.
    pub annotated: bool,
    /// Whether to record values, as a setting can also ask.
    pub states: bool,
    /// Whether to record which definition each use saw.
    pub data_flow: bool,
    /// Whether the assertions of product code are properties.
    pub assertions: bool,
    /// Whether to record which sends reach which receives.
    pub messages: bool,
    /// Whether the run is added to those in the store, and does not replace them.
    pub adds: bool,
}

/// Builds, runs and stores. The outcome is `Failed` if any test's is.
pub fn test(engine: &Engine, request: &TestRequest) -> Result<Outcome> {
    let TestRequest { selection, annotated, data_flow, .. } = request;
    let probes = CounterOptions {
        annotated: *annotated,
        states: request.states || engine.settings.states,
        data_flow: *data_flow,
        assertions: request.assertions,
    };
    // Finding out now that the store cannot be written spares the user a whole run.
    engine.store.check_writable()?;
    let build = match request.messages {
        true => messages::build(engine, selection, probes.clone(), Reach::Everything, false)?,
        false => engine.build(selection, &coverage::with_counters(&probes, None))?,
    };
    let snapshot = Snapshot::of(&build);
    if engine.settings.cfg_coverage.is_none()
        && !build.units.iter().any(|unit| unit.cfg.iter().any(|set| set == "coverage"))
    {
        warn_of_cfg_coverage(engine, &snapshot);
    }
    let run = if request.messages {
        messages::record(engine, &build, &snapshot, None)?.run
    } else {
        let tests = build.tests(&engine.events)?;
        let sites = coverage::site_map(&build, &engine.events);
        let run = coverage::measure(engine, &build, Run::new(sites), &tests, None)?;
        if !request.adds {
            messages::forget(engine)?;
        }
        run
    };
    let outcome = coverage::outcome_of(&run);
    engine.save_run(
        run,
        &build,
        &snapshot,
        (*annotated, (!request.messages).then(|| RunOrders::of(&build, &probes))),
        if request.adds { Saving::Add } else { Saving::Replace },
    )?;
    Ok(outcome)
}

/// cargo-llvm-cov sets `cfg(coverage)`, so code that asks for it is another program there.
fn warn_of_cfg_coverage(engine: &Engine, snapshot: &Snapshot) {
    let place = |file: &String| {
        let text =
            snapshot.text_of(file).filter(|text| file.ends_with(".rs") && text.contains("coverage"))?;
        Some(format!("{file}:{}", crate::noise::reading(text, gbt_program::line_that_tests_coverage)?))
    };
    let places = Vec::from_iter(snapshot.files.keys().filter_map(place));
    if !places.is_empty() {
        engine.events.warn(&format!(
            "`cfg(coverage)` is tested at {}, and gbt does not set it; --cfg-coverage does, and the setting `cfg-coverage` \
             decides it for good",
            gbt_model::words::some_of(places.iter().map(String::as_str), 3)
        ));
    }
}
