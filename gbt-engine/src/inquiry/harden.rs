//! `harden`: from survivors to confirmed tests, proofs, and what is left.

use super::{MutationRequest, check_named};
use crate::Engine;
use crate::hardening::{Hardener, Prover, Reinforcement};
use crate::mutation::Lab;
use gbt_analysis::mutation::Planner;
use gbt_analysis::propagation::{Explanation, Solved};
use gbt_model::mutation::{Mutant, Reason, Status};
use gbt_runner::Result;
use gbt_search::{Fitness, SearchOptions};
use std::time::{Duration, Instant};

/// The percent of the budget that is the search's work. The rest is for builds and for runs of tests.
const SEARCHING: u32 = 60;

/// The percent of it that the tests may take while they are traced: for explanations, and for the squeeziness of paths.
const TRACING: [u32; 2] = [10, 2];

/// How many times a test is run for one survivor's explanation, and what a run costs beside the test.
const TRACED_RUNS: (u32, Duration) = (3, Duration::from_millis(2));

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
    let (deadline, mut hardened) = (Instant::now().checked_add(budget), Hardened::default());
    request.inquire(engine, false, |inquiry, run, build| {
        check_named(request, run, "hardened")?;
        let is_named = |mutant: &Mutant| request.choice.ids.contains(&mutant.id);
        let (survived, others): (Vec<_>, Vec<_>) =
            run.mutants.iter().partition(|judged| judged.verdict.status == Status::Survived);
        for judged in others.iter().filter(|judged| is_named(&judged.mutant)) {
            engine.events.warn(&format!("mutant {} does not survive, so it needs no test", judged.mutant.id));
        }
        let mut chosen = Vec::from_iter(
            survived
                .into_iter()
                .filter(|judged| judged.mutant.accepted.is_none() || is_named(&judged.mutant)),
        );
        let survivors = Vec::from_iter(chosen.iter().map(|judged| &judged.mutant));
        inquiry.follow(affordable(inquiry.lab, &survivors, budget / 100 * TRACING[0]), Vec::new())?;
        inquiry.follow(
            Vec::new(),
            affordable(inquiry.lab, &inquiry.hidden(&survivors), budget / 100 * TRACING[1]),
        )?;
        // What the tests run to no effect is the likeliest to be equivalent.
        chosen.sort_by_key(|judged| {
            (
                judged.verdict.reason == Some(Reason::NotReached),
                judged.verdict.reason != Some(Reason::NotInfected),
            )
        });
        let mut prover = Prover::of(build, chosen.iter().map(|judged| judged.mutant.clone()).collect());
        let options = SearchOptions {
            fitness: Fitness::Branch,
            seed,
            time: Some(budget / 100 * SEARCHING),
            evaluations: None,
        };
        let findings = &inquiry.findings;
        let found = Hardener { engine, build, lab: inquiry.lab, findings, options, deadline }
            .run(&survivors, &mut prover)?;
        for &mutant in survivors.iter().filter(|mutant| !found.tests.contains_key(&mutant.id)) {
            let explanation = findings.explained.get(&mutant.id).map(|explained| &explained.explanation);
            let has_differed = found.inputs.contains_key(&mutant.id)
                || matches!(explanation, Some(Explanation::NotAsserted(_)));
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
        inquiry.add_solved(
            hardened.equivalent.iter().map(|mutant| (mutant.id, Solved::Equivalent(Vec::new()))),
        )?;
        (hardened.survivors, hardened.found) = (survivors.into_iter().cloned().collect(), found);
        Ok(())
    })?;
    Ok(hardened)
}

/// As many of `survivors` as can be explained in about this `time`. The search needs no explanation, though it is better for one.
fn affordable<'m>(lab: &Lab<'_>, survivors: &[&'m Mutant], time: Duration) -> Vec<&'m Mutant> {
    let (profiles, mut spent) = (lab.profiles(), Duration::ZERO);
    let planner = Planner::new(profiles);
    let cost = |mutant: &Mutant| {
        let tests = planner.infections(mutant).filter(|(_, infection)| infection.may_kill());
        tests.map(|(test, _)| (profiles[test].duration + TRACED_RUNS.1) * TRACED_RUNS.0).sum::<Duration>()
    };
    let mut costs = Vec::from_iter(survivors.iter().map(|mutant| (cost(mutant), *mutant)));
    costs.sort_by_key(|(cost, _)| *cost);
    spent += profiles.iter().map(|profile| profile.duration).sum();
    let fitting = costs.into_iter().take_while(|(cost, _)| {
        spent += *cost;
        spent <= time
    });
    fitting.map(|(_, mutant)| mutant).collect()
}
