//! Assertions for the existing tests. Each test tells its values on the original and on the survivors that it infects.

use super::trial::Rehearsal;
use super::{AddedAssertion, Hardener};
use crate::Phase;
use gbt_analysis::mutation::{JobEnd, Planner};
use gbt_analysis::propagation::{Explanation, Masked, NotAsserted};
use gbt_model::generation::{AHEAD_VAR, Check, SHOWN_VAR, Stated};
use gbt_model::mutation::{Mutant, MutantId};
use gbt_model::wire::Wire;
use gbt_runner::{Mail, Result, in_parallel};
use gbt_search::{AmplifiedTest, TestHomes};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

/// The most tests that one survivor is tried on.
const MOST_TESTS: usize = 4;

/// The most tests that are looked into.
const MOST_AMPLIFIED: usize = 48;

/// How often a test is run on the original, to find what varies. The last time is far in the future.
const REPEATS: usize = 4;

/// The assertions that would kill something.
#[derive(Default)]
pub struct Observations(Vec<AddedAssertion>);

impl Observations {
    /// Takes at most a fifth of the time until the `deadline`, besides its build.
    pub fn make(
        hardener: &Hardener<'_>,
        homes: &[TestHomes<'_>],
        survivors: &[&Mutant],
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let plans = hardener.plan(homes, survivors);
        if plans.is_empty() {
            return Ok(Self::default());
        }
        let pieces = plans.iter().flat_map(|(_, test, _)| {
            let shown = test.sites.iter().enumerate().map(|(number, site)| (site.span, site.shown(number)));
            let all =
                [(test.start, "__gbt::distance::start_showing(); ".to_owned())].into_iter().chain(shown);
            all.map(|(span, code)| hardener.piece(&test.file, Some(span), code, false))
        });
        let mutants = plans.iter().flat_map(|(.., mutants)| mutants).map(|mutant| mutant.id).collect();
        let (rehearsal, events) =
            (Rehearsal::build(hardener, pieces.collect(), mutants)?, &hardener.engine.events);
        let now = Instant::now();
        let end = deadline.map(|end| now + end.saturating_duration_since(now) / 5);
        let observe = |(index, test, mutants): &(usize, AmplifiedTest, Vec<&Mutant>)| {
            let found = observe(&rehearsal, (*index, test), mutants, end);
            events.advance(&hardener.lab.tests[*index].name);
            found
        };
        let found =
            events.phase(Phase::Observing, plans.len(), || in_parallel(&plans, rehearsal.jobs(), observe))?;
        Ok(Self(found.concat()))
    }

    /// A few that kill all that any does, but for the `killed`. They assert on `Debug` text only as a `last_resort`.
    pub fn choose(&self, killed: &BTreeSet<MutantId>, last_resort: bool) -> Vec<AddedAssertion> {
        let (mut killed, mut chosen) = (killed.clone(), Vec::<AddedAssertion>::new());
        loop {
            let fresh = |added: &AddedAssertion| {
                Vec::from_iter(added.kills.iter().copied().filter(|id| !killed.contains(id)))
            };
            let usable =
                self.0.iter().rev().filter(|added| added.is_debug == last_resort && !fresh(added).is_empty());
            let Some(best) = usable.max_by_key(|added| fresh(added).len() * 1000 / added.cost) else {
                return chosen;
            };
            chosen.push(AddedAssertion { kills: fresh(best), ..best.clone() });
            killed.extend(&best.kills);
        }
    }
}

impl Hardener<'_> {
    /// The tests to look into, each with the survivors to try on it.
    fn plan<'m>(
        &self,
        homes: &[TestHomes<'_>],
        survivors: &[&'m Mutant],
    ) -> Vec<(usize, AmplifiedTest, Vec<&'m Mutant>)> {
        let (profiles, mut known) = (self.lab.profiles(), BTreeMap::new());
        let (planner, mut plans) = (Planner::new(profiles), BTreeMap::<usize, Vec<&Mutant>>::new());
        let amplified = |index: usize| {
            let test = &profiles[index].test;
            let target = self.build.workspace.targets().find(|target| target.label() == test.target)?;
            let found = homes.iter().find_map(|homes| {
                homes.amplify(homes.test_named(target.root_file.as_std_path(), &test.name)?)
            });
            found.filter(|test| !test.sites.is_empty())
        };
        for &mutant in survivors.iter().filter(|mutant| self.lab.can_switch(mutant)) {
            let seeing = match self.findings.explained.get(&mutant.id).map(|explained| &explained.explanation)
            {
                Some(
                    Explanation::NotAsserted(NotAsserted { test, .. })
                    | Explanation::Masked(Masked { test, .. }),
                ) => Some(test),
                Some(Explanation::NotInfected(_) | Explanation::NotReached(_)) => continue,
                _ => None,
            };
            let mut tests = Vec::from_iter(
                planner
                    .infections(mutant)
                    .filter(|(_, infection)| infection.may_kill())
                    .map(|(test, _)| test),
            );
            tests.sort_by_key(|test| {
                (
                    Some(&profiles[*test].test.name) != seeing,
                    !plans.contains_key(test),
                    profiles[*test].seen.steps,
                )
            });
            let usable = tests
                .into_iter()
                .filter(|test| known.entry(*test).or_insert_with(|| amplified(*test)).is_some());
            for test in Vec::from_iter(usable.take(MOST_TESTS)) {
                if plans.len() < MOST_AMPLIFIED || plans.contains_key(&test) {
                    plans.entry(test).or_default().push(mutant);
                }
            }
        }
        plans
            .into_iter()
            .filter_map(|(index, mutants)| Some((index, known.remove(&index)??, mutants)))
            .collect()
    }
}

fn observe(
    rehearsal: &Rehearsal<'_>,
    (index, test): (usize, &AmplifiedTest),
    mutants: &[&Mutant],
    end: Option<Instant>,
) -> Result<Vec<AddedAssertion>> {
    let run = |mutant: Option<&Mutant>, is_ahead: bool| -> Result<Option<Vec<Check>>> {
        if end.is_some_and(|end| Instant::now() > end) {
            return Ok(None);
        }
        let mail =
            Mail { variable: SHOWN_VAR, named: Some("shown"), wanted: Some("shown"), ..Mail::default() };
        let env = Vec::from_iter(is_ahead.then(|| (AHEAD_VAR, "1".to_owned())));
        let done =
            rehearsal.run_existing(index, mutant, env, Some(mail))?.filter(|done| done.end == JobEnd::Passed);
        Ok(done.map(|done| {
            let mut rest = &done.run.mail[..];
            std::iter::from_fn(|| Check::take(&mut rest)).collect()
        }))
    };
    let mut steady = run(None, false)?.unwrap_or_default();
    for repeat in 1..REPEATS {
        // A test that will fail one day can still get an assertion on what it sees today.
        if let Some(again) = run(None, repeat + 1 == REPEATS)? {
            steady.retain(|check| again.contains(check));
        }
    }
    let root = rehearsal.root().as_str();
    let assertions = steady.iter().filter_map(|check| {
        let site = test.sites.get(check.call as usize)?;
        let (text, cost) = site.assertion(&check.seen).filter(|(text, _)| !text.contains(root))?;
        let (place, is_debug) =
            (AmplifiedTest { sites: Vec::new(), ..test.clone() }, matches!(check.seen, Stated::Debug(_)));
        Some((
            check,
            AddedAssertion { test: index, place, span: site.span, text, kills: Vec::new(), cost, is_debug },
        ))
    });
    let mut assertions = Vec::from_iter(assertions);
    for &mutant in mutants.iter().take(if assertions.is_empty() { 0 } else { usize::MAX }) {
        if let Some(seen) = run(Some(mutant), false)? {
            assertions
                .iter_mut()
                .filter(|(check, _)| !seen.contains(check))
                .for_each(|(_, added)| added.kills.push(mutant.id));
        }
    }
    Ok(assertions.into_iter().map(|(_, added)| added).filter(|added| !added.kills.is_empty()).collect())
}
