//! `harden`: from survivors to confirmed tests, proofs, and what is left.

use super::findings::{FIRST_FEW, Inquiry};
use super::{MutationRequest, check_named};
use crate::Engine;
use crate::hardening::{Groundwork, Hardener, Prover, Reinforcement};
use crate::mutation::Lab;
use crate::rewriting::Build;
use gbt_analysis::mutation::Planner;
use gbt_analysis::propagation::{Explanation, Solved};
use gbt_model::mutation::{Judged, Mutant, Reason, Status};
use gbt_runner::Result;
use gbt_search::{Fitness, SearchOptions};
use std::time::{Duration, Instant};

/// The percent of the budget that the tests may take while they are traced: for explanations, and for the squeeziness of paths.
const TRACING: [u32; 2] = [8, 2];

/// How many times as long as another the traced build takes.
const TRACED_BUILD: u32 = 5;

/// The least that a survivor costs in the traced build and its runs.
const LEAST_TRACING: Duration = Duration::from_millis(50);

/// What became of the survivors.
#[derive(Clone, Debug, Default)]
pub struct Hardened {
    /// Those that were chosen, in source order.
    pub survivors: Vec<Mutant>,
    /// Their tests.
    pub found: Reinforcement,
    /// Those that no input tells from the original.
    pub equivalent: Vec<Mutant>,
    /// The rest, each with what was tried.
    pub open: Vec<(Mutant, String)>,
}

/// Finds tests that kill the chosen survivors, within a `budget` on the clock. No file of the user's is changed.
pub fn harden(engine: &Engine, request: &MutationRequest, budget: Duration, seed: u64) -> Result<Hardened> {
    let (effort, mut hardened) = (Effort { seed, ..Effort::within(budget) }, Hardened::default());
    request.inquire(engine, false, |inquiry, run, build| {
        check_named(request, run, "hardened")?;
        let is_named = |mutant: &Mutant| request.choice.ids.contains(&mutant.id);
        let (survived, others): (Vec<_>, Vec<_>) =
            run.mutants.iter().partition(|judged| judged.verdict.status == Status::Survived);
        for judged in others.iter().filter(|judged| is_named(&judged.mutant)) {
            engine.events.warn(&format!("mutant {} does not survive, so it needs no test", judged.mutant.id));
        }
        let chosen = survived
            .into_iter()
            .filter(|judged| judged.mutant.accepted.is_none() || is_named(&judged.mutant));
        hardened = reinforce(inquiry, build, Vec::from_iter(chosen), effort)?;
        Ok(())
    })?;
    Ok(hardened)
}

/// What may be spent on finding tests.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// The work of the search.
    budget: Duration,
    deadline: Option<Instant>,
    seed: u64,
    /// Whether the survivors are explained first, which takes a slow build, and the solver gets a second try at each.
    is_thorough: bool,
}

impl Effort {
    /// So much time from now on.
    pub fn within(budget: Duration) -> Self {
        Self { budget, deadline: Instant::now().checked_add(budget), seed: 0, is_thorough: true }
    }

    /// Little more than the builds take. Most tests that a search finds, it finds early.
    pub fn quick() -> Self {
        Self { budget: Duration::from_secs(2), is_thorough: false, ..Self::within(Duration::from_secs(120)) }
    }
}

/// Finds and stores the tests for the `chosen` survivors.
pub(super) fn reinforce(
    inquiry: &mut Inquiry<'_>,
    build: &Build,
    mut chosen: Vec<&Judged>,
    effort: Effort,
) -> Result<Hardened> {
    let (Effort { budget, deadline, seed, is_thorough }, engine, mut hardened) =
        (effort, inquiry.engine, Hardened::default());
    let survivors = Vec::from_iter(chosen.iter().map(|judged| &judged.mutant));
    let groundwork = Groundwork::lay(engine, build, &survivors)?;
    if is_thorough && groundwork.affords(TRACED_BUILD, budget / 4) {
        trace(inquiry, &survivors, budget)?;
    }
    // What the tests run to no effect is the likeliest to be equivalent.
    chosen.sort_by_key(|judged| {
        (
            judged.verdict.reason == Some(Reason::NotReached),
            judged.verdict.reason != Some(Reason::NotInfected),
        )
    });
    let mut prover =
        Prover::of(build, chosen.iter().map(|judged| judged.mutant.clone()).collect(), is_thorough);
    let options = SearchOptions { fitness: Fitness::Branch, seed, time: Some(budget), evaluations: None };
    let findings = &inquiry.findings;
    let found = Hardener { engine, build, lab: inquiry.lab, findings, options, deadline }
        .run(&groundwork, &mut prover)?;
    for &mutant in survivors.iter().filter(|mutant| !found.tests.contains_key(&mutant.id)) {
        let explanation = findings.explained.get(&mutant.id).map(|explained| &explained.explanation);
        let has_differed =
            found.inputs.contains_key(&mutant.id) || matches!(explanation, Some(Explanation::NotAsserted(_)));
        let solver = match prover.answers.get(&mutant.id) {
            _ if has_differed => String::new(),
            Some(Solved::Equivalent(_)) => {
                hardened.equivalent.push(mutant.clone());
                continue;
            }
            Some(Solved::NoneWithin(limits)) => {
                format!("; the solver found no input within {}", limits.join(", "))
            }
            Some(Solved::Undecided(why)) => format!("; the solver could not decide it: {why}"),
            _ => "; the solver did not come to it".into(),
        };
        let tried = found.tried.get(&mutant.id).map_or("its test is there already", String::as_str);
        hardened.open.push((mutant.clone(), format!("{tried}{solver}")));
    }
    inquiry.findings.tests.extend(found.tests.clone());
    inquiry
        .add_solved(hardened.equivalent.iter().map(|mutant| (mutant.id, Solved::Equivalent(Vec::new()))))?;
    (hardened.survivors, hardened.found) = (survivors.iter().copied().cloned().collect(), found);
    Ok(hardened)
}

/// Explains as many of `survivors` as a share of the `budget` allows, and measures the paths of those that need it.
fn trace(inquiry: &mut Inquiry<'_>, survivors: &[&Mutant], budget: Duration) -> Result<()> {
    let ([explaining, measuring], started) =
        (TRACING.map(|percent| (budget / 100 * percent).max(Duration::from_secs(2))), Instant::now());
    inquiry.follow_for(Some(explaining), by_cost(inquiry.lab, survivors, explaining), Vec::new())?;
    // Measuring takes a build of its own.
    let hidden = if started.elapsed() < explaining { inquiry.hidden(survivors) } else { Vec::new() };
    inquiry.follow_for(Some(measuring), Vec::new(), by_cost(inquiry.lab, &hidden, measuring))
}

/// Those of `survivors` whose tests take less than this `time`, the quickest first. Only one that is infected has recorded calls
/// to go by, so the others come last.
fn by_cost<'m>(lab: &Lab<'_>, survivors: &[&'m Mutant], time: Duration) -> Vec<&'m Mutant> {
    let (profiles, planner) = (lab.profiles(), Planner::new(lab.profiles()));
    let rank = |mutant: &'m Mutant| {
        let tests = Vec::from_iter(planner.infections(mutant));
        // The way to one that is not reached is found from all tests.
        let run = profiles
            .iter()
            .enumerate()
            .filter(|(index, _)| tests.is_empty() || tests.iter().any(|(test, _)| test == index));
        let (steps, taken) = run.fold((0, Duration::ZERO), |(steps, taken), (_, test)| {
            (steps + test.seen.steps, taken + test.duration)
        });
        (taken * FIRST_FEW as u32 <= time).then_some((
            !tests.iter().any(|(_, infection)| infection.may_kill()),
            steps,
            mutant,
        ))
    };
    let mut ranked = Vec::from_iter(survivors.iter().copied().filter_map(rank));
    ranked.sort_by_key(|(is_clean, steps, _)| (*is_clean, *steps));
    ranked
        .into_iter()
        .map(|(.., mutant)| mutant)
        .take(time.div_duration_f64(LEAST_TRACING) as usize)
        .collect()
}
