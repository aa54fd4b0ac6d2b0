//! From an archive to tests: minimising, hunting mutants, dropping what is redundant, and choosing what to assert.

use crate::api::views_in;
use crate::budget::WorkMeter;
use crate::claims::{Assertion, Sightings};
use crate::goals::{ObjectivePurpose, Scorer};
use crate::hunt::{Hunt, Killer, Noticed, Original};
use crate::minimise::Minimiser;
use crate::outcomes::describe;
use crate::search::{Archive, EvolutionarySearch};
use crate::suspects::{self, Suspect};
use crate::{BranchId, Candidate, Evaluator, LeftOut, Omission, Quest, Scrutiny, SearchGuide, SearchTally};
use gbt_model::FunctionKey;
use gbt_model::generation::Check;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::{Duration, Instant};

/// Where each stage ends, in percent of the budget: the search for branches, minimising, and the hunt for mutants.
const STAGES: [u64; 3] = [42, 55, 90];

/// However small the budget is, minimising gets so much work, and so do the possible bugs.
const LEAST_FINISHING: Duration = Duration::from_secs(4);

/// A mutant that so many tests are known to kill is tried on no more.
const MOST_KILLERS: usize = 8;

/// How often a test is run to find what varies. The order of two items in a hash map shows in all but one of 30,000.
const REPEATS: usize = 15;

/// What a search found.
#[derive(Debug, Default)]
pub struct Suite {
    /// The tests, in the order of the source that they cover.
    pub tests: Vec<FoundTest>,
    /// The inputs on which the crate panicked, crashed or did not finish.
    pub suspects: Vec<Suspect>,
    /// The functions whose every call tried to reach outside the process.
    pub escaping: Vec<LeftOut>,
    /// How many tests were dropped because they did not do the same twice.
    pub unsteady: usize,
    /// Whether the clock ended the work before the budget did.
    pub hurried: bool,
    /// Where the search stopped.
    pub progress: SearchTally,
}

/// A generated test.
#[derive(Clone, Debug, Default)]
pub struct FoundTest {
    /// The branches of the selected functions that it takes.
    pub branches: Vec<BranchId>,
    /// The functions that it runs.
    pub functions: Vec<FunctionKey>,
    /// The mutants that it is kept for, as indices of the quarries.
    pub kills: Vec<usize>,
    /// For each of those, what the original does and what the mutant does, in words.
    pub outcomes: Vec<[String; 2]>,
    /// Whether it gives private code an input that no test was seen to.
    pub(crate) is_made_up: bool,
    pub(crate) candidate: Candidate,
    /// The objective that it is named after, and whether no other test has that.
    pub(crate) objective: Option<(usize, bool)>,
    pub(crate) checks: Vec<Check>,
    pub(crate) claims: Vec<Assertion>,
    /// The message of the panic that it expects.
    pub(crate) panic: Option<String>,
}

impl FoundTest {
    /// How many calls it makes.
    pub fn calls(&self) -> usize {
        self.candidate.all_calls().len()
    }
}

/// Something that a test is kept for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Merit {
    Objective(usize),
    Kill(usize),
    /// The panic that the draft at this index expects.
    Promise(usize),
}

/// A minimised candidate.
struct Draft {
    candidate: Candidate,
    merits: Vec<Merit>,
    is_made_up: bool,
}

impl Quest<'_> {
    /// Searches for candidates that reach the goals and kill the quarries, and makes tests of them.
    pub fn generate(&self, evaluator: &mut dyn Evaluator, guide: &mut dyn SearchGuide) -> io::Result<Suite> {
        let (Self { api, goals, options, seeds, quarries }, started) = (*self, Instant::now());
        // A value that shrinks to the edge of today would make a test that fails tomorrow.
        evaluator.set_date(true);
        let mut meter = WorkMeter::new(evaluator, options.time);
        meter.stage(STAGES[0], Duration::ZERO);
        let (archive, mut breeder, mut progress) =
            EvolutionarySearch::new(api, goals, options, &mut meter, guide).run(seeds)?;
        let mut finisher = self.finisher(meter, false);
        finisher.meter.stage(STAGES[1], LEAST_FINISHING);
        let mut candidates = finisher.smallest_for_objectives(&archive)?;
        let Finisher { meter, hunt, .. } = &mut finisher;
        meter.stage(STAGES[1], LEAST_FINISHING);
        let (suspects, documented) =
            suspects::examine(api, goals, meter, &archive.suspects, &|key| !goals.is_unselected(key))?;
        meter.stage(STAGES[2], Duration::from_secs(1));
        candidates
            .iter()
            .try_for_each(|candidate| hunt.count_in(meter, &mut breeder, candidate).map(drop))?;
        let corpus = archive.kept().iter().map(|kept| &kept.candidate).collect();
        let mut report = |meter: &WorkMeter<'_>| {
            guide.report(SearchTally { spent: meter.shares()[1], elapsed: started.elapsed(), ..progress })
        };
        let killers = hunt.run(meter, &mut breeder, corpus, options, &mut report)?;

        meter.stage(100, Duration::ZERO);
        meter.evaluator.set_date(false);
        let mut drafts = Vec::new();
        let mut killed = vec![0; quarries.len()];
        // The larger ones first, since they are the likelier to make others redundant.
        for (candidate, own) in
            killers.into_iter().rev().chain(candidates.drain(..).map(|candidate| (candidate, Vec::new())))
        {
            drafts.push(finisher.draft(candidate, &own, &mut killed)?);
        }
        for candidate in documented {
            let mut draft = finisher.draft(candidate, &[], &mut killed)?;
            let is_new = |objective: &Merit| matches!(*objective, Merit::Objective(index) if goals.objectives[index].purpose == ObjectivePurpose::Cover && archive.is_open(index));
            draft.merits.retain(is_new);
            let is_entered = |key| self.has_entered(key);
            draft.merits.extend(
                (!draft.merits.is_empty()
                    || !api[draft.candidate.last().callable].key().is_some_and(is_entered))
                .then_some(Merit::Promise(drafts.len())),
            );
            drafts.push(draft);
        }
        let mut suite = Suite { suspects, ..Suite::default() };
        for (draft, own) in finisher.without_redundant(drafts) {
            match finisher.finish(draft, &own)? {
                Some(test) => suite.tests.push(test),
                None => suite.unsteady += 1,
            }
        }
        let line = |test: &FoundTest| {
            test.objective
                .map(|(objective, _)| (goals.objectives[objective].function, goals.edge_of(objective).1.line))
        };
        let called = |test: &FoundTest| {
            api[test.candidate.last().callable]
                .function
                .as_ref()
                .map(|function| (function.file.clone(), function.line))
        };
        suite.tests.sort_by_cached_key(|test| (called(test), line(test), test.candidate.size()));
        let returned = BTreeSet::from_iter(
            archive
                .kept()
                .iter()
                .flat_map(|kept| kept.candidate.all_calls())
                .filter_map(|call| api[call.callable].key()),
        );
        let escaping = archive
            .escapes
            .iter()
            .filter_map(|id| api[*id].function.as_ref())
            .filter(|function| !returned.contains(&function.key));
        suite.escaping = BTreeSet::from_iter(escaping.map(|function| function.left_out(Omission::Escapes)))
            .into_iter()
            .collect();
        progress.elapsed = started.elapsed();
        Ok(Suite { progress, hurried: finisher.meter.is_late, ..suite })
    }

    /// A few tests that kill all that the `killers` do, with no assertion that they can do without.
    pub(crate) fn tests_of(
        &self,
        mut meter: WorkMeter<'_>,
        mut killers: Vec<Killer>,
    ) -> io::Result<Vec<FoundTest>> {
        meter.stage(100, Duration::ZERO);
        meter.evaluator.set_date(false);
        let (mut finisher, mut killed) = (self.finisher(meter, true), vec![0; self.quarries.len()]);
        killers.sort_by_key(|killer| killer.is_made_up);
        let (mut drafts, mut really_killed) = (Vec::new(), BTreeSet::new());
        for Killer { candidate, kills, is_made_up } in killers {
            let mut draft = Draft { is_made_up, ..finisher.draft(candidate, &kills, &mut killed)? };
            match is_made_up {
                true => draft.merits.retain(|merit| !really_killed.contains(merit)),
                false => really_killed.extend(draft.merits.iter().copied()),
            }
            drafts.push(draft);
        }
        let needed = finisher.without_redundant(drafts);
        needed.into_iter().filter_map(|(draft, own)| finisher.finish(draft, &own).transpose()).collect()
    }

    fn finisher<'m>(&self, meter: WorkMeter<'m>, is_terse: bool) -> Finisher<'_, 'm> {
        let (scorer, mut hunt) =
            (Scorer::new(self.goals, self.options.fitness), Hunt::new(self.api, self.quarries));
        hunt.is_hardening = is_terse;
        Finisher { quest: self, meter, scorer, hunt, is_terse }
    }

    /// Whether the function `key` needs no test for its own sake.
    fn has_entered(&self, key: FunctionKey) -> bool {
        let function = self.goals.functions.iter().find(|function| function.key == key);
        function.is_none_or(|function| {
            self.goals.objectives[function.objectives.start].purpose != ObjectivePurpose::Cover
        })
    }
}

struct Finisher<'a, 'm> {
    quest: &'a Quest<'a>,
    meter: WorkMeter<'m>,
    scorer: Scorer<'a>,
    hunt: Hunt<'a>,
    /// Whether a test asserts only what it takes to kill its mutants.
    is_terse: bool,
}

impl Finisher<'_, '_> {
    fn smallest_for_objectives(&mut self, archive: &Archive<'_>) -> io::Result<Vec<Candidate>> {
        let objectives = &self.quest.goals.objectives;
        let mut wanted = Vec::from_iter(
            (0..objectives.len()).filter(|at| objectives[*at].purpose != ObjectivePurpose::Guide),
        );
        // Late edges first, since the way to them covers the early ones.
        wanted.sort_by_key(|&objective| (objectives[objective].edge == 0, Reverse(objective)));
        let (mut smallest, mut covered) = (Vec::new(), BTreeSet::new());
        for objective in wanted {
            let Some(candidate) = archive.candidate_for(objective).filter(|_| !covered.contains(&objective))
            else {
                continue;
            };
            let mut minimiser = Minimiser::new(self.quest.api, &mut self.meter);
            let mut covers = |meter: &mut WorkMeter<'_>, trial: &Candidate, may_refuse: bool| {
                let run = meter.run_one(trial, Scrutiny::Cover)?;
                io::Result::Ok(
                    (may_refuse || !run.refused)
                        && run.returned()
                        && self.scorer.covered(&run).contains(&objective),
                )
            };
            let candidate = minimiser
                .without_later_calls(candidate.clone(), &mut |meter, trial| covers(meter, trial, true))?;
            // An error is the smallest way through most parsers, and says the least about them.
            let may_refuse = minimiser.meter.run_one(&candidate, Scrutiny::Cover)?.refused;
            let candidate =
                minimiser.minimise(candidate, &mut |meter, trial| covers(meter, trial, may_refuse))?;
            let candidate =
                minimiser.without_later_calls(candidate, &mut |meter, trial| covers(meter, trial, true))?;
            let may_refuse = minimiser.meter.run_one(&candidate, Scrutiny::Cover)?.refused;
            let candidate =
                minimiser.fill_in(candidate, &mut |meter, trial| covers(meter, trial, may_refuse))?;
            covered.extend(self.scorer.covered(&self.meter.run_one(&candidate, Scrutiny::Cover)?));
            smallest.push(candidate);
        }
        Ok(smallest)
    }

    /// `candidate` with all that it is good for. It is tried on its `own` mutants, and on those that few have `killed` so far.
    fn draft(&mut self, candidate: Candidate, own: &[usize], killed: &mut [usize]) -> io::Result<Draft> {
        let covered = self.scorer.covered(&self.meter.run_one(&candidate, Scrutiny::Cover)?);
        let wanted = covered
            .into_iter()
            .filter(|at| self.quest.goals.objectives[*at].purpose != ObjectivePurpose::Guide);
        let mut merits = Vec::from_iter(wanted.map(Merit::Objective));
        if let Some(mut original) = self.hunt.original(&mut self.meter, &candidate, true)? {
            let most = if self.meter.shares()[1] > 1.0 { 1 } else { MOST_KILLERS };
            let tried = Vec::from_iter(
                original.infected().filter(|index| killed[*index] < most || own.contains(index)),
            );
            for (index, _) in self.hunt.kills(&mut self.meter, &mut original, &tried)? {
                killed[index] += 1;
                merits.push(Merit::Kill(index));
            }
        }
        Ok(Draft { candidate, merits, is_made_up: false })
    }

    /// A few of `drafts` that have all the merits that are wanted, each with those that it answers for.
    fn without_redundant(&self, mut drafts: Vec<Draft>) -> Vec<(Draft, Vec<Merit>)> {
        let is_wanted =
            |merit: &Merit| !matches!(merit, Merit::Kill(index) if !self.quest.quarries[*index].is_aim);
        let mut holders = BTreeMap::<Merit, usize>::new();
        drafts
            .iter()
            .flat_map(|draft| &draft.merits)
            .for_each(|merit| *holders.entry(*merit).or_default() += 1);
        // Those that give the least for their size go first.
        drafts.sort_by_cached_key(|draft| {
            draft.merits.len() as u64 * 1_000_000 / (draft.candidate.size() + 12_000)
        });
        drafts.retain(|draft| {
            let is_needed = draft.merits.iter().any(|merit| is_wanted(merit) && holders[merit] == 1);
            if !is_needed {
                draft.merits.iter().for_each(|merit| *holders.entry(*merit).or_default() -= 1);
            }
            is_needed
        });
        // What several can show is left to the smallest. Each has first what it alone shows.
        drafts.sort_by_cached_key(|draft| draft.candidate.size());
        let mut given = BTreeSet::new();
        let with_own = |draft: Draft| {
            let mut own = Vec::from_iter(draft.merits.iter().copied().filter(|merit| given.insert(*merit)));
            own.sort_by_key(|merit| {
                (
                    holders[merit] > 1 || !is_wanted(merit),
                    Reverse(matches!(merit, Merit::Objective(_))),
                    Reverse(*merit),
                )
            });
            (draft, own)
        };
        drafts.into_iter().map(with_own).collect()
    }

    /// The test for a draft, unless it does not do the same each time.
    fn finish(
        &mut self,
        Draft { candidate, merits, is_made_up }: Draft,
        own: &[Merit],
    ) -> io::Result<Option<FoundTest>> {
        let Quest { api, goals, quarries, .. } = *self.quest;
        let run = self.meter.run_one(&candidate, Scrutiny::Confirm)?;
        let (covered, panic) = (self.scorer.covered(&run), suspects::promised(api, &candidate, &run.ending));
        let kills = Vec::from_iter(
            own.iter().filter_map(|merit| if let Merit::Kill(index) = merit { Some(*index) } else { None }),
        );
        // A test for a mutant is named after the last branch that it takes before that.
        let before = |index: &usize| {
            let mutant = &quarries[*index].mutant;
            let is_before = |at: &usize| {
                let (function, edge) = goals.edge_of(*at);
                function.key == mutant.function_key
                    && edge.line <= mutant.span.start.line
                    && (edge.is_counted() || !edge.when.is_empty() && edge.line == mutant.span.start.line)
            };
            covered.iter().copied().filter(is_before).max_by_key(|at| (goals.edge_of(*at).1.line, *at))
        };
        let objective = match own.first() {
            Some(Merit::Objective(objective)) if !covered.contains(objective) => return Ok(None),
            Some(Merit::Objective(objective)) => Some((*objective, true)),
            _ => kills.first().and_then(before).map(|objective| (objective, false)),
        };
        let functions = run
            .visits
            .iter()
            .map(|visit| visit.function)
            .chain(candidate.all_calls().iter().filter_map(|call| api[call.callable].key()))
            .collect();
        let panic = panic.map(|panic| panic.message.clone());
        let mut test = FoundTest {
            branches: self.scorer.branches(&run),
            functions,
            objective,
            panic,
            is_made_up,
            candidate,
            ..FoundTest::default()
        };
        if self.is_terse
            && let Some(Original { panic: panic @ Some(_), .. }) =
                self.hunt.original(&mut self.meter, &test.candidate, false)?
        {
            let outcomes = vec![["panics", "returns"].map(String::from); kills.len()];
            return Ok(Some(FoundTest { panic, kills, outcomes, ..test }));
        }
        let others = merits
            .iter()
            .filter_map(|merit| if let Merit::Kill(index) = merit { Some(*index) } else { None });
        let others = Vec::from_iter(others.filter(|index| !kills.contains(index)).take(24));
        Ok((test.panic.is_some() || run.returned() && self.assert(&mut test, &kills, &others)?)
            .then_some(test))
    }

    /// Gives `test` the assertions that kill its `own` mutants, and says whether it has any that hold each time, or nothing to say.
    fn assert(&mut self, test: &mut FoundTest, own: &[usize], others: &[usize]) -> io::Result<bool> {
        let (api, candidate) = (self.quest.api, &test.candidate);
        let first = self.meter.run_one(candidate, Scrutiny::Inspect { is_fresh: true, views: None })?;
        let (is_usable, seen, mut steady) = (first.returned(), first.checks.len(), first.checks);
        // Both kinds of run are needed: the first has its own statics, its own process id and today's date.
        self.meter.evaluator.set_date(true);
        for run in
            self.meter.run(&vec![(candidate, Scrutiny::Inspect { is_fresh: false, views: None }); REPEATS])?
        {
            steady.retain(|check| run.checks.contains(check));
        }
        self.meter.evaluator.set_date(false);
        let (mut noticed, mut needed) = (Vec::new(), 0);
        if let Some(mut original) = self.hunt.original(&mut self.meter, candidate, false)? {
            original.keep(&steady);
            for (index, how) in self.hunt.kills(&mut self.meter, &mut original, &[own, others].concat())? {
                test.outcomes
                    .extend(own.contains(&index).then(|| describe(api, candidate, &original.checks, &how)));
                if let Noticed::Checks(failed, _) = how {
                    let position = |at: usize| steady.iter().position(|check| *check == original.checks[at]);
                    noticed.push(Vec::from_iter(failed.into_iter().filter_map(position)));
                    needed += usize::from(own.contains(&index));
                }
                test.kills.extend(own.contains(&index).then_some(index));
            }
        }
        test.claims = Sightings { api, candidate, checks: &steady }.choose(&noticed, needed, self.is_terse);
        // A getter may change what the next one sees, so only the chosen ones may have run.
        let stated = || test.claims.iter().flat_map(|claim| &claim.states).map(|index| &steady[*index]);
        let views = stated().flat_map(views_in).map(|view| view.0 as u32);
        let again = self
            .meter
            .run_one(candidate, Scrutiny::Inspect { is_fresh: false, views: Some(views.collect()) })?;
        test.claims.retain(|claim| claim.states.iter().all(|index| again.checks.contains(&steady[*index])));
        let last = candidate.all_calls().len() as u32 - 1;
        let says_something = test.claims.iter().any(|claim| steady[claim.head].call == last);
        let has_varied = steady.len() < seen;
        test.checks = steady;
        Ok(is_usable && (says_something || !has_varied || self.is_terse))
    }
}
