//! `properties`: which missing states are feasible, and an input for each.

mod branches;
mod covered;
mod emit;
mod finding;
mod searched;
mod states;
pub(crate) mod stored;

pub use branches::{GapAnswer, SolvedGap};
pub use emit::check_tests_file;
pub use finding::FoundInput;
pub use gbt_symbolic::SolverBackend;

use crate::confirm::{Evidence, InputEnding, InputRun, Patience, PlantedCalls};
use crate::coverage::{CounterOptions, with_counters};
use crate::{Engine, Event, Phase, symbolic};
use branches::OpenGap;
use camino::Utf8Path;
use finding::TriedInput;
use gbt_analysis::properties::Feasible;
use gbt_analysis::{CoverageScope, Run};
use gbt_model::words::some_of;
use gbt_model::{Outcome, PropertyKey};
use gbt_runner::{Error, Result, Selection, TargetKind, in_parallel};
use gbt_symbolic::{SolvedInput, SolverOptions, TrialStart};
use regex::Regex;
use searched::OpenQuestions;
use states::SolvedProperty;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// What to ask the solver. The settings, and then the solver's defaults, supply the limits that it leaves open.
#[derive(Clone, Debug, Default)]
pub struct PropertiesRequest {
    /// The packages, and the tests whose coverage counts.
    pub selection: Selection,
    /// What the name of a property, or of a function, must match.
    pub pattern: Option<Regex>,
    /// Whether to ask about missing branches and MC/DC vectors too.
    pub branches: bool,
    /// Whether the assertions of product code are properties.
    pub assertions: bool,
    /// The solver.
    pub backend: SolverBackend,
    /// The most elements in an input's slices and strings.
    pub bound: Option<u8>,
    /// The time for one query.
    pub timeout: Option<Duration>,
    /// The most states to list for one property.
    pub max_states: Option<u16>,
    /// What becomes of the questions that the solver leaves open.
    pub search: crate::SearchEffort,
}

/// The solver's answers.
#[derive(Debug)]
pub struct Answers {
    /// What the tests have covered.
    pub run: Run,
    /// Whether a test failed, if they had to run.
    pub outcome: Outcome,
    /// The feasible states of each property that was asked about.
    pub feasible: BTreeMap<PropertyKey, Feasible>,
    /// The missing branches and vectors, if they were asked about.
    pub gaps: Vec<SolvedGap>,
    /// The confirmed inputs, violations first.
    pub inputs: Vec<FoundInput>,
    /// The files of libraries and programs.
    product_files: BTreeSet<String>,
}

/// Asks the solver about all that the tests miss, confirms its inputs by running them, searches for the rest, and stores the answers.
pub fn solve(engine: &Engine, request: &PropertiesRequest) -> Result<Answers> {
    let PropertiesRequest { selection, branches, .. } = request;
    engine.store.check_writable()?;
    let probes = CounterOptions {
        states: engine.settings.states,
        assertions: request.assertions,
        ..CounterOptions::default()
    };
    let build = engine.build(selection, &with_counters(&probes, None))?;
    let (mut run, outcome) = covered::load_or_measure(engine, selection, &build, *branches)?;
    run.sites.properties.retain(|property| request.assertions || !property.is_assertion());
    let wants = |name: &str| request.pattern.as_ref().is_none_or(|pattern| pattern.is_match(name));
    let properties: Vec<_> = run.sites.properties.iter().filter(|property| wants(&property.name)).collect();
    if properties.is_empty() && !branches {
        return Err(nothing_to_solve(&run, request.assertions));
    }
    covered::warn_about(&properties, &run, &engine.events);

    let options = request.options(engine, symbolic::options(&build.units));
    let (all, scope) = (run.select_all(), CoverageScope::default());
    let coverage = branches.then(|| gbt_analysis::Coverage::new(&run, &all, &scope));
    let functions = coverage.iter().flat_map(|coverage| coverage.functions());
    let mut gaps: Vec<_> =
        functions.filter(|function| wants(&function.map.name)).flat_map(OpenGap::all_in).collect();
    let (start, questions) = (Instant::now(), properties.len() + gaps.len());
    let mut random = Vec::new();
    let mut solved = gbt_syntax::with_stack(|| {
        let program = symbolic::load(&engine.workspace, &build.units);
        engine.events.phase(Phase::Solving, questions, || {
            let mut solved = Vec::new();
            for property in properties {
                engine.token.check()?;
                solved.push(SolvedProperty::new(&program, property, &run, &options).map_err(solver_error)?);
                engine.events.advance(&property.name);
            }
            for gap in &mut gaps {
                engine.token.check()?;
                gap.solve(&program, &options).map_err(solver_error)?;
                engine.events.advance("");
            }
            let of_states =
                solved.iter().filter(|one| one.rules_out()).map(|one| (&one.map.file, one.map.span.start));
            for (file, position) in
                BTreeSet::from_iter(of_states.chain(gaps.iter().filter_map(OpenGap::ruled_out_in)))
            {
                random.extend(gbt_symbolic::trials(&program, file, position, TrialStart::Callers));
            }
            Ok::<_, Error>(solved)
        })
    })?;
    engine.events.emit(Event::Solved { questions, duration: start.elapsed() });

    let proposed = solved
        .iter()
        .flat_map(SolvedProperty::inputs)
        .chain(gaps.iter().filter_map(|gap| gap.proposed.as_ref()));
    let planted = CounterOptions { annotated: !branches, ..probes };
    let confirmed = confirm(engine, selection, planted, proposed.cloned().collect(), random)?;
    solved.iter_mut().for_each(|property| property.confirm(&confirmed));
    gaps.iter_mut().for_each(|gap| gap.confirm(&confirmed));
    let open = OpenQuestions { properties: &solved, gaps: &gaps, counters: &probes, effort: request.search };
    let confirmed = gbt_syntax::with_stack(|| open.search(engine, &build))?;
    solved.iter_mut().for_each(|property| property.confirm(&confirmed));
    gaps.iter_mut().for_each(|gap| gap.confirm(&confirmed));
    let feasible = solved.iter().map(|property| (property.map.key, property.feasible())).collect();
    stored::save(engine, &build, &run.sites, &feasible)?;

    let mut inputs: Vec<_> = solved.iter().flat_map(SolvedProperty::found).collect();
    inputs.sort_by_key(|found| !found.is_violation);
    inputs.extend(gaps.iter().filter_map(OpenGap::found));
    let gaps = gaps.iter().map(OpenGap::solved).collect();
    let products = build
        .units
        .iter()
        .filter(|unit| matches!(unit.target.kind, TargetKind::Lib | TargetKind::ProcMacro | TargetKind::Bin));
    let product_files = products.flat_map(|unit| unit.inputs.clone()).collect();
    Ok(Answers { run, outcome, feasible, gaps, inputs, product_files })
}

/// Those of the `solved` and the `random` inputs that compiled, came to an end and met every `assume!`, with what they
/// did. The solver's come first, and then the shortest.
fn confirm(
    engine: &Engine,
    selection: &Selection,
    probes: CounterOptions,
    solved: Vec<SolvedInput>,
    mut random: Vec<SolvedInput>,
) -> Result<Vec<(TriedInput, InputRun)>> {
    random.sort_by_key(|input| input.call.len());
    let (mut seen, solved) =
        (BTreeSet::new(), solved.into_iter().map(|input| (input, Patience::ForSolvedInput)));
    let all = solved.chain(random.into_iter().map(|input| (input, Patience::ForRandomInput)));
    let all = Vec::from_iter(all.filter(|(input, _)| seen.insert((input.home.clone(), input.call.clone()))));
    if all.is_empty() {
        return Ok(Vec::new());
    }
    let inputs = Vec::from_iter(all.iter().map(|(input, _)| input.clone()));
    let calls = PlantedCalls::build(engine, selection, &inputs, Evidence::Coverage(probes))?;
    let run = |(input, patience): &(SolvedInput, Patience)| {
        calls.run(input, None, *patience).inspect(|_| engine.events.advance(&input.callee))
    };
    let runs = engine.events.phase(Phase::Confirming, all.len(), || in_parallel(&all, calls.jobs(), run))?;
    let ran = inputs.iter().zip(runs).filter_map(|(input, run)| Some((TriedInput::solved(input), run?)));
    Ok(ran
        .filter(|(_, run)| run.ending != InputEnding::Hung && run.recording.broken_assumptions == 0)
        .collect())
}

/// Fails if the solver cannot be started.
pub fn check_backend(backend: SolverBackend) -> Result<()> {
    backend.check().map_err(solver_error)
}

impl Answers {
    /// Adds to `file` a test for each input that it can call and has no test for, and returns their number.
    pub fn emit_tests(&self, engine: &Engine, file: &Utf8Path) -> Result<usize> {
        emit::write(engine, &self.product_files, file, &self.inputs)
    }
}

impl PropertiesRequest {
    fn options(&self, engine: &Engine, base: SolverOptions) -> SolverOptions {
        let settings = &engine.settings.properties;
        let timeout = settings.timeout.map(|seconds| Duration::from_secs(seconds.get().into()));
        SolverOptions {
            bound: self.bound.or(settings.bound.map(u8::from)).map_or(base.bound, usize::from),
            backend: self.backend,
            timeout: self.timeout.or(timeout).unwrap_or(base.timeout),
            max_states: self
                .max_states
                .or(settings.max_states.map(u16::from))
                .map_or(base.max_states, usize::from),
            ..base
        }
    }
}

fn solver_error(error: gbt_symbolic::SolverError) -> Error {
    let remedy = match error {
        gbt_symbolic::SolverError::Z3Missing(_) => "install it (on Debian, `apt install z3`), or leave",
        gbt_symbolic::SolverError::Z3Failed(_) => "leave",
    };
    Error::invalid(format!("{error}; {remedy} out `--solver z3` to use the built-in solver"))
}

fn nothing_to_solve(run: &Run, assertions: bool) -> Error {
    let names = run.sites.properties.iter().map(|property| property.name.as_str());
    Error::invalid(match run.sites.properties.is_empty() {
        true if assertions => "the selected packages have no `gbt::property!`, and no `assert!`, `debug_assert!` or `ensure!` \
                 outside their tests; add one, or pass --branches to solve for missing branches".to_owned(),
        true => "the selected packages have no `gbt::property!`; add one, with gbt's `enable` feature in \
                 [dev-dependencies], or pass --assertions to take their assertions as properties, or --branches to solve for missing branches"
            .to_owned(),
        false => format!("no property matches --re; there are {}", some_of(names, 8)),
    })
}
