//! Finding, confirming and laying out the tests that kill survivors, for `harden` and `explain`.
//!
//! An existing test gets an assertion where it sees the difference already. The rest is left to the search, which calls each crate as
//! its unit tests could, while the solver works beside it.

mod amplify;
mod groundwork;
mod layout;
mod patch;
mod prover;
mod trial;

pub(crate) use groundwork::Groundwork;
pub use patch::{FileChange, apply};
pub(crate) use prover::{Prover, SolvedCalls};

use crate::mutation::Lab;
use crate::rewriting::Build;
use crate::searching::{PossibleBug, Searchable, Workshop};
use crate::{Engine, Phase};
use amplify::Observations;
use gbt_analysis::propagation::{Explanation, Findings, KillingTest, Solved};
use gbt_model::Span;
use gbt_model::mutation::observation::Infection;
use gbt_model::mutation::{Mutant, MutantId};
use gbt_model::words::counted;
use gbt_runner::Result;
use gbt_search::{Aims, AmplifiedTest, PlacedTest, Pursuit, Quarry, SearchOptions, TestHomes};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// What is kept back from the search for confirming its tests: so many times what a build took, so much more, and so much
/// for each survivor.
const RESERVE: (u32, Duration, Duration) = (2, Duration::from_secs(3), Duration::from_millis(8));

/// How many times as long the build takes in which the existing tests are looked into. The compiler drops guesses in rounds.
const AMPLIFYING: u32 = 4;

/// So many inputs that show no difference make it likely that none does.
const MANY_TRIES: usize = 100;

/// The search for tests, in a build whose survivors are known.
pub(crate) struct Hardener<'a> {
    pub engine: &'a Engine,
    pub build: &'a Build,
    pub lab: &'a Lab<'a>,
    pub findings: &'a Findings,
    /// The work of the search in all crates together.
    pub options: SearchOptions,
    /// When the whole command should end.
    pub deadline: Option<Instant>,
}

/// Tests that are confirmed, and what became of the other survivors.
#[derive(Clone, Debug, Default)]
pub struct Reinforcement {
    /// The files that get them.
    pub changes: Vec<FileChange>,
    /// The test for each survivor that has one.
    pub tests: BTreeMap<MutantId, KillingTest>,
    /// For each of the others, what was tried.
    pub tried: BTreeMap<MutantId, String>,
    /// The inputs on which the original panics, crashes or hangs.
    pub possible_bugs: Vec<PossibleBug>,
    /// Whether the clock cut the search short, so that the same seed may give other tests.
    pub hurried: bool,
    /// The survivors that changed a value on many inputs, and never anything that a test could see.
    pub(crate) harmless: BTreeSet<MutantId>,
    /// The calls that the search has found, in words.
    pub(crate) inputs: BTreeMap<MutantId, Solved>,
}

/// What is to be added, before it is confirmed.
#[derive(Default)]
struct Proposals {
    tests: Vec<NewTest>,
    assertions: Vec<AddedAssertion>,
    /// The text of the files that those go into, as it was read.
    texts: BTreeMap<String, String>,
}

/// An assertion in an existing test.
#[derive(Clone)]
struct AddedAssertion {
    /// The test's index in the lab, and where it is.
    test: usize,
    place: AmplifiedTest,
    /// What it stands in place of, which may be nothing.
    span: Span,
    text: String,
    kills: Vec<MutantId>,
    cost: usize,
    is_debug: bool,
}

#[derive(Clone)]
struct NewTest {
    test: PlacedTest,
    kills: Vec<MutantId>,
    /// The tests that it is joined from.
    parts: Vec<NewTest>,
}

impl NewTest {
    fn of(mut test: PlacedTest, quarries: &[Quarry]) -> Self {
        let parts = test.parts.drain(..).map(|part| Self::of(part, quarries)).collect();
        Self { kills: test.kills.iter().map(|index| quarries[*index].mutant.id).collect(), test, parts }
    }
}

impl Hardener<'_> {
    /// Looks for tests that kill the survivors.
    pub fn run(&self, groundwork: &Groundwork<'_>, prover: &mut Prover) -> Result<Reinforcement> {
        let survivors = groundwork.survivors;
        let unsearched = |mutant: &&Mutant| {
            (mutant.id, "tests are searched for only in a library or a program, on Unix".to_owned())
        };
        let mut found =
            Reinforcement { tried: survivors.iter().map(unsearched).collect(), ..Reinforcement::default() };
        if let Some(workshop) = &groundwork.workshop {
            let proposals = gbt_syntax::with_stack(|| self.propose(groundwork, workshop, prover, &mut found));
            prover.stop();
            let confirmed = self.confirm(proposals?, survivors, &mut found.tried)?;
            (found.changes, found.tests) = gbt_syntax::with_stack(|| self.lay_out(&confirmed, survivors));
        }
        found.tried.retain(|id, _| !found.tests.contains_key(id));
        Ok(found)
    }

    fn propose(
        &self,
        groundwork: &Groundwork<'_>,
        workshop: &Workshop<'_>,
        prover: &mut Prover,
        found: &mut Reinforcement,
    ) -> Result<Proposals> {
        let (engine, started, crates) = (self.engine, Instant::now(), &groundwork.crates);
        let all = Vec::from_iter(crates.iter().flat_map(|(_, mutants)| mutants).copied());
        let reserve = groundwork.build_time() * RESERVE.0 + RESERVE.1 + RESERVE.2 * all.len() as u32;
        let deadline =
            self.deadline.map(|end| started + end.saturating_duration_since(started).saturating_sub(reserve));
        prover.start();
        let mut subjects = Vec::new();
        for (target, mutants) in crates {
            let is_late = !subjects.is_empty()
                && deadline.is_some_and(|end| Instant::now() > started + (end - started) / 2);
            let opened = if is_late {
                Err("the budget ran out before its crate".to_owned())
            } else {
                workshop.open(target).map_err(|error| error.to_string())
            };
            engine.token.check()?;
            match opened {
                Ok(subject) => subjects.push((subject, mutants)),
                Err(why) => found.tried.extend(mutants.iter().map(|mutant| (mutant.id, why.clone()))),
            }
        }
        let runs = |root: &std::path::Path| {
            self.build.units.iter().any(|unit| unit.is_test && unit.target.root_file == root)
        };
        let homes = Vec::from_iter(
            subjects.iter().map(|(it, _)| TestHomes::new(&it.api, &it.items, &it.programs, &runs)),
        );
        let left = deadline.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()));
        let amplified = if groundwork.affords(AMPLIFYING, left / 3) { &all[..] } else { &[] };
        let observations = Observations::make(self, &homes, amplified, deadline)?;
        let mut proposals =
            Proposals { assertions: observations.choose(&BTreeSet::new(), false), ..Proposals::default() };
        let mut killed =
            BTreeSet::from_iter(proposals.assertions.iter().flat_map(|added| added.kills.clone()));
        killed.iter().for_each(|id| prover.forget(*id));
        let live =
            |mutants: &[&Mutant]| mutants.iter().filter(|mutant| !killed.contains(&mutant.id)).count() as u32;
        let (whole, mut waiting) =
            (live(&all), subjects.iter().map(|(_, mutants)| live(mutants)).sum::<u32>());
        for ((subject, mutants), homes) in
            subjects.iter().zip(&homes).filter(|((_, mutants), _)| live(mutants) > 0)
        {
            let (own, now) = (live(mutants), Instant::now());
            let options =
                SearchOptions { time: self.options.time.map(|time| time / whole * own), ..self.options };
            let until = deadline.map(|end| now + end.saturating_duration_since(now) / waiting * own);
            waiting -= own;
            let open = mutants.iter().filter(|mutant| !killed.contains(&mutant.id));
            let (switched, others): (Vec<&Mutant>, Vec<_>) =
                open.partition(|mutant| workshop.has_switch(mutant));
            found.tried.extend(
                others
                    .iter()
                    .map(|mutant| (mutant.id, "it has no switch, so each try would take a build".into())),
            );
            proposals.tests.extend(self.search(
                subject,
                homes,
                &switched,
                (options, until),
                prover,
                found,
            )?);
        }
        killed.extend(proposals.tests.iter().flat_map(|test| &test.kills));
        proposals.assertions.extend(observations.choose(&killed, true));
        prover.wait(deadline);
        let files =
            subjects.iter().flat_map(|(subject, _)| &subject.programs).flat_map(|program| &program.files);
        proposals.texts =
            files.map(|file| (file.context.file.clone(), file.source.text().to_owned())).collect();
        Ok(proposals)
    }

    fn search(
        &self,
        subject: &Searchable<'_>,
        homes: &TestHomes<'_>,
        mutants: &[&Mutant],
        (options, deadline): (SearchOptions, Option<Instant>),
        prover: &mut Prover,
        found: &mut Reinforcement,
    ) -> Result<Vec<NewTest>> {
        let quarries =
            Vec::from_iter(mutants.iter().map(|mutant| Quarry { mutant: (*mutant).clone(), is_aim: true }));
        let (mut recorded, mut seen) =
            (Vec::from_iter(mutants.iter().flat_map(|mutant| self.recorded_calls(mutant))), BTreeSet::new());
        recorded.retain(|call| seen.insert(call.clone()));
        let goals = subject.goals_for(&Aims::default());
        let (quest, accomplice) =
            (subject.quest(&goals, &quarries, options), &mut prover.beside(&quarries, deadline));
        let hardening = self.engine.events.phase(Phase::Searching, 1, || {
            subject.run(|evaluator| {
                quest.harden(evaluator, accomplice, &recorded, (homes.has_unit_tests(), deadline))
            })
        })?;
        found.hurried |= hardening.hurried;
        found
            .possible_bugs
            .extend(hardening.suspects.iter().map(|suspect| PossibleBug::of(suspect, &subject.api)));
        let left_out = subject.api.left_out();
        for (index, mutant) in mutants.iter().enumerate() {
            let tried = match hardening.pursuits.get(index).copied().unwrap_or_default() {
                Pursuit { nearest: None, .. } => {
                    match left_out.iter().find(|left| left.key == mutant.function_key) {
                        Some(left) => format!("its function is not called: {}", left.reason),
                        None => "no input was found that reaches it".to_owned(),
                    }
                }
                Pursuit { nearest: Some(nearest), .. } if !Infection::may_kill(nearest) => {
                    "on every input that reached it, it computed the same".to_owned()
                }
                Pursuit { tries, nearest } => {
                    found.harmless.extend(
                        (tries >= MANY_TRIES && nearest == Some(Infection::Certain)).then_some(mutant.id),
                    );
                    format!(
                        "{} or more ran it, and no test could assert a difference",
                        counted(10_usize.pow(tries.max(1).ilog10()), "input")
                    )
                }
            };
            found.tried.insert(mutant.id, tried);
        }
        for test in &hardening.tests {
            for (index, [original, mutant]) in test.kills.iter().zip(test.outcomes.clone()) {
                found.harmless.remove(&mutants[*index].id);
                found.inputs.insert(
                    mutants[*index].id,
                    Solved::Kills { call: test.input(&subject.api), original, mutant },
                );
                found.tried.insert(
                    mutants[*index].id,
                    "an input kills it, but none of the selected targets can hold its test".into(),
                );
            }
        }
        Ok(homes
            .place(&quest, &hardening.tests)
            .into_iter()
            .map(|test| NewTest::of(test, &quarries))
            .collect())
    }

    /// The calls that tests were seen to make on the way to `mutant`. Those on the paths that lose least come first.
    fn recorded_calls(&self, mutant: &Mutant) -> Vec<String> {
        let measured = self.findings.measured.get(&mutant.id).and_then(|measured| measured.as_ref().ok());
        let mut calls =
            Vec::from_iter(measured.iter().flat_map(|found| &found.paths).map(|path| path.call.clone()));
        match self.findings.explained.get(&mutant.id).map(|explained| &explained.explanation) {
            Some(Explanation::Masked(masked)) => calls
                .extend(masked.visible.iter().map(|visible| visible.call.clone()).chain(masked.call.clone())),
            Some(Explanation::NotAsserted(unasserted)) => calls.push(unasserted.call.call.clone()),
            Some(Explanation::NotInfected(uninfected)) => calls.extend(uninfected.calls.clone()),
            _ => {}
        }
        calls
    }
}
