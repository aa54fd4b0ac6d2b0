//! A [`Lab`]'s decisions, on tests whose every run is scripted. Each mutant has a site of its own, with its number.

mod edits;

use super::cache::Ledger;
use super::circumstances::Circumstances;
use super::{Catalog, JudgeOptions, Lab, LabSetup};
use crate::affected::Affected;
use crate::fake_launcher::{FAILS, FakeSuite, Moment, PASSES};
use crate::source_facts::SourceFacts;
use camino::Utf8Path;
use gbt_model::mutation::observation::{COMPARED, OUT_OF_STEPS, REACHED};
use gbt_model::mutation::{Mutant, MutantId, MutationRun, Operator, Reason, Status, Switch};
use gbt_model::{ContentHash, FunctionKey, Span};
use gbt_runner::{Confinement, Error, Exit, Leave, Loss, Needs, Result};
use gbt_store::Store;
use proptest::prelude::*;
use std::collections::BTreeMap;

/// What a test sees at a site: that the mutant gives the original's value, or another.
const SAME: u64 = REACHED | COMPARED;
const DIFFERS: u64 = SAME | 1 << 1;

/// The numbers below this mean other things in a log.
const FIRST_SITE: u64 = 100;

const FIRST_KILL: JudgeOptions =
    JudgeOptions { matrix: false, fresh: false, rebuild: false, allowance: NO_ALLOWANCE };
const MATRIX: JudgeOptions = JudgeOptions { matrix: true, ..FIRST_KILL };
const FRESH: JudgeOptions = JudgeOptions { fresh: true, ..FIRST_KILL };
const NO_ALLOWANCE: super::Allowance =
    super::Allowance { time: None, baseline_time: None, steps: None, memory: None, overlap: false };

/// A store, and some mutants to judge with it.
struct Project {
    catalog: Catalog,
    /// What all verdicts rest on.
    key: ContentHash,
    /// The version of each function, by its key, and of each test.
    versions: (Vec<u64>, BTreeMap<String, u64>),
    /// Those behind the ledger in the store.
    stored: std::cell::RefCell<(Vec<u64>, BTreeMap<String, u64>)>,
    jobs: usize,
    folder: tempfile::TempDir,
}

impl Project {
    fn with_mutants(count: u64) -> Self {
        let mutant = |number| Mutant {
            id: MutantId(number),
            function: "demo::subject".into(),
            function_key: FunctionKey(0),
            file: "src/lib.rs".into(),
            span: Span::default(),
            operator: Operator::Boundary,
            replacement: number.to_string(),
            description: number.to_string(),
            switch: Switch { site: FIRST_SITE + number, arm: 1 },
            accepted: None,
            noise: None,
        };
        let sources = [("src/lib.rs".into(), String::new())].into();
        let catalog = Catalog { viable: (0..count).map(mutant).collect(), sources, ..Catalog::default() };
        let (versions, stored) = ((vec![0], BTreeMap::new()), Default::default());
        Self { catalog, key: ContentHash(1), versions, stored, jobs: 1, folder: tempfile::tempdir().unwrap() }
    }

    fn with_lab<T>(
        &self,
        fake: &FakeSuite,
        options: JudgeOptions,
        work: impl FnOnce(Lab<'_>) -> Result<T>,
    ) -> Result<T> {
        let root = Utf8Path::from_path(self.folder.path()).unwrap();
        let keys = || (0..self.versions.0.len() as u64).map(FunctionKey);
        let compare = |then: &Ledger, now: &Circumstances| {
            let ((functions, tests), (old_functions, old_tests)) = (&self.versions, &*self.stored.borrow());
            let names =
                then.suite.profiles.iter().map(|old| (old.test.target.clone(), old.test.name.clone()));
            let has_changed =
                |key: &FunctionKey| functions.get(key.0 as usize) != old_functions.get(key.0 as usize);
            (then.circumstances.conditions == now.conditions).then(|| Affected {
                altered: names.clone().filter(|(_, test)| tests.get(test) != old_tests.get(test)).collect(),
                functions: keys().filter(has_changed).collect(),
                files: ((functions, tests) != (old_functions, old_tests))
                    .then(|| ("src/lib.rs".into(), false))
                    .into_iter()
                    .collect(),
                names: names.map(Some).collect(),
                ..Affected::default()
            })
        };
        let setup = LabSetup {
            testbed: &fake.testbed(self.jobs),
            tests: (fake.tests.clone(), vec![ContentHash(0); fake.tests.len()]),
            source: SourceFacts::default(),
            mutants: self.catalog.viable.iter().collect(),
            in_build: Default::default(),
            circumstances: Circumstances::stand_in(self.key, keys()),
            compare: &compare,
        };
        let lab = Lab::set_up(setup, &Store::at(root), options, &fake.events)?;
        self.stored.replace(self.versions.clone());
        work(lab)
    }

    fn judge(&self, fake: &FakeSuite, options: JudgeOptions) -> Result<MutationRun> {
        self.with_lab(fake, options, |mut lab| lab.judge(&self.catalog))
    }
}

/// The tests `names`, each of which sees `flags` at the mutants' sites, in order. With 0 it does not reach one.
fn suite(
    names: &[&str],
    flags: &[u64],
    behaviour: impl Fn(&Moment<'_>) -> Exit + Send + Sync + 'static,
) -> FakeSuite {
    let fake = FakeSuite::new(names, behaviour);
    names.iter().for_each(|name| fake.writes(name, Ok(log(flags))));
    fake
}

fn log(flags: &[u64]) -> Vec<u8> {
    let reached = (FIRST_SITE..).zip(flags).filter(|(_, flags)| **flags != 0);
    reached.flat_map(|(site, flags)| [site, *flags]).flat_map(u64::to_ne_bytes).collect()
}

/// The number of the mutant that is on.
fn mutant(moment: &Moment<'_>) -> Option<u64> {
    moment.variable(Switch::VAR).map(|switch| (switch.parse::<u64>().unwrap() >> 8) - FIRST_SITE)
}

fn fails_if(condition: bool) -> Exit {
    if condition { FAILS } else { PASSES }
}

/// Each mutant's status and killers.
fn fates(run: &MutationRun) -> Vec<(Status, Vec<&str>)> {
    let mut mutants = Vec::from_iter(&run.mutants);
    mutants.sort_by_key(|judged| judged.mutant.id);
    let verdicts = mutants.into_iter().map(|judged| &judged.verdict);
    verdicts
        .map(|verdict| (verdict.status, verdict.killed_by.iter().map(|test| &*test.name).collect()))
        .collect()
}

mod judge {
    use super::*;

    fn b_and_d_kill() -> FakeSuite {
        suite(&["a", "b", "c", "d"], &[DIFFERS], |moment| {
            fails_if(mutant(moment).is_some() && ["b", "d"].contains(&moment.test))
        })
    }

    #[test]
    fn it_stops_at_the_first_kill_unless_a_matrix_is_wanted() {
        let project = Project::with_mutants(1);
        assert_eq!(
            fates(&project.judge(&b_and_d_kill(), FIRST_KILL).unwrap()),
            [(Status::Killed, vec!["b"])]
        );
        // The stored verdict has too few killers to be reused.
        assert_eq!(
            fates(&project.judge(&b_and_d_kill(), MATRIX).unwrap()),
            [(Status::Killed, vec!["b", "d"])]
        );
    }

    #[test]
    fn a_mutant_that_is_not_reached_or_not_infected_is_never_run() {
        let fake =
            suite(&["a"], &[0, SAME, DIFFERS], |moment| fails_if(matches!(mutant(moment), Some(0 | 1))));
        let run = Project::with_mutants(3).judge(&fake, FIRST_KILL).unwrap();
        let reasons = Vec::from_iter(run.mutants.iter().map(|judged| judged.verdict.reason));
        assert_eq!(reasons, [Reason::NotReached, Reason::NotInfected, Reason::Unknown].map(Some));
    }

    #[test]
    fn a_limit_is_a_timeout_and_a_crash_is_a_kill() {
        let ends = [Exit::Code(OUT_OF_STEPS), Exit::TimedOut, Exit::Signal(11)];
        let fake =
            suite(&["a"], &[DIFFERS; 3], move |moment| mutant(moment).map_or(PASSES, |on| ends[on as usize]));
        let mut options = FIRST_KILL;
        options.allowance.steps = Some(7);
        let run = Project::with_mutants(3).judge(&fake, options).unwrap();
        assert_eq!(
            fates(&run),
            [(Status::Timeout, vec![]), (Status::Timeout, vec![]), (Status::Killed, vec!["a"])]
        );
        let details =
            Vec::from_iter(run.mutants.iter().filter_map(|judged| judged.verdict.detail.as_deref()));
        assert_eq!(details, ["a took more than 7 steps", "a ran out of time"]);
    }

    #[test]
    fn a_failure_that_needs_company_kills_only_if_the_original_passes_in_it() {
        for (needs_mutant, fate) in [(true, (Status::Killed, vec!["c"])), (false, (Status::Survived, vec![]))]
        {
            let fake = suite(&["a", "b", "c"], &[DIFFERS], move |moment| {
                fails_if(moment.before.contains(&"b") && (mutant(moment).is_some() || !needs_mutant))
            });
            assert_eq!(fates(&Project::with_mutants(1).judge(&fake, FIRST_KILL).unwrap()), [fate]);
        }
    }
}

mod audit {
    use super::*;

    /// The fates of two mutants, the second of which `steady` kills, and the flaky tests. The runs of `moody` that
    /// `fail` do so whatever is on. The baseline has its first two, and the first mutant the third.
    fn judged(fail: &'static [usize]) -> (Vec<Status>, Vec<String>) {
        let fake = suite(&["moody", "steady"], &[DIFFERS; 2], |moment| match moment.test {
            "moody" => fails_if(fail.contains(&moment.earlier_runs)),
            _ => fails_if(mutant(moment) == Some(1)),
        });
        let run = Project::with_mutants(2).judge(&fake, FIRST_KILL).unwrap();
        let statuses = fates(&run).into_iter().map(|(status, _)| status).collect();
        (statuses, run.flaky.into_iter().map(|test| test.name).collect())
    }

    #[test]
    fn a_test_that_fails_on_the_original_too_loses_its_kills() {
        // The second failure comes so late that only a kill which is not repeated leads the audit to it.
        assert_eq!(judged(&[2, 70]), (vec![Status::Survived, Status::Killed], vec!["moody".into()]));
    }

    #[test]
    fn a_failure_kills_only_if_it_happens_again() {
        assert_eq!(judged(&[2]), (vec![Status::Survived, Status::Killed], vec![]));
        assert_eq!(judged(&[2, 9]), (vec![Status::Killed, Status::Killed], vec![]));
    }
}

mod baseline {
    use super::*;

    /// Whether `last`, which runs after `first`, is flaky or unlimited, and what it needs.
    fn learnt(fails: impl Fn(&Moment<'_>) -> bool + Send + Sync + 'static) -> Result<(bool, bool, Needs)> {
        let fake =
            suite(&["first", "last"], &[], move |moment| fails_if(moment.test == "last" && fails(moment)));
        Project::with_mutants(0).with_lab(&fake, FIRST_KILL, |lab| {
            Ok((
                lab.profiles()[1].flaky,
                lab.profiles()[1].unlimited,
                Needs { footprint: None, ..lab.needs()[1].clone() },
            ))
        })
    }

    fn is_confined_below(moment: &Moment<'_>, leave: Leave) -> bool {
        matches!(moment.launch.confinement, Confinement::Confined(needs) if needs.leave < leave)
    }

    #[test]
    fn a_test_gets_the_least_with_which_it_passes() {
        let usual = Needs::default;
        assert_eq!(learnt(|_| false).unwrap(), (false, false, usual()));
        assert_eq!(learnt(|moment| moment.launch.limits.memory.is_some()).unwrap(), (false, true, usual()));
        let lacks_temp = |moment: &Moment<'_>| match moment.launch.confinement {
            Confinement::Confined(needs) | Confinement::Rehearsed(needs) => !needs.shares_temp,
            Confinement::Open | Confinement::Watched | Confinement::Sealed => false,
        };
        assert_eq!(learnt(lacks_temp).unwrap(), (false, false, Needs { shares_temp: true, ..usual() }));
        let after = vec!["first".into()];
        assert_eq!(
            learnt(|moment| moment.before.is_empty()).unwrap(),
            (false, false, Needs { after, ..usual() })
        );
        for leave in [Leave::OwnProcess, Leave::Signals, Leave::All] {
            let found = learnt(move |moment| is_confined_below(moment, leave)).unwrap();
            assert_eq!(found, (false, false, Needs { leave, ..usual() }));
        }
    }

    #[test]
    fn chance_makes_a_test_flaky_and_gives_it_nothing() {
        // Its first runs fail, or those that confirm it do.
        for failing in [0..1, 0..2, 0..5, 1..2, 1..3] {
            let runs = failing.clone();
            let found = learnt(move |moment| runs.contains(&moment.earlier_runs)).unwrap();
            assert_eq!(found, (true, false, Needs::default()), "{failing:?}");
        }
    }

    #[test]
    fn a_test_that_always_fails_ends_the_run() {
        let refusal = learnt(|_| true).unwrap_err();
        assert!(
            matches!(&refusal, Error::TestsFailed(words) if words.starts_with("1 test failed with no mutant on: last"))
        );
    }

    #[test]
    fn a_test_that_never_got_its_orders_ends_the_run() {
        let fake = FakeSuite::new(&["a"], |_| PASSES);
        fake.writes("a", Err(Loss::Unheard));
        let refusal = Project::with_mutants(1).judge(&fake, FIRST_KILL).unwrap_err();
        assert!(refusal.to_string().starts_with("no mutant can be turned on in a"), "{refusal}");
    }

    #[test]
    fn a_test_whose_log_is_lost_meets_every_mutant() {
        let fake = FakeSuite::new(&["a"], |moment| fails_if(mutant(moment) == Some(1)));
        fake.writes("a", Err(Loss::TooMuch));
        let run = Project::with_mutants(2).judge(&fake, FIRST_KILL).unwrap();
        assert_eq!(fates(&run), [(Status::Survived, vec![]), (Status::Killed, vec!["a"])]);
        assert!(fake.has_warned("a: a process recorded more than a trace can hold"));
    }
}

mod cache {
    use super::*;

    fn kills_the_odd() -> FakeSuite {
        suite(&["a"], &[DIFFERS; 4], |moment| fails_if(mutant(moment).is_some_and(|on| on % 2 == 1)))
    }

    /// The results of one more run, and how many processes it took.
    fn judged(project: &Project, options: JudgeOptions) -> (MutationRun, usize) {
        let fake = kills_the_odd();
        (MutationRun { reused: 0, ..project.judge(&fake, options).unwrap() }, fake.launches().len())
    }

    #[test]
    fn nothing_is_launched_again_until_the_basis_changes() {
        let mut project = Project::with_mutants(4);
        let first = judged(&project, FIRST_KILL);
        assert_eq!(judged(&project, FIRST_KILL), (first.0.clone(), 0));
        assert_eq!(project.judge(&kills_the_odd(), FIRST_KILL).unwrap().reused, 4);
        assert_eq!(judged(&project, FRESH), first);
        project.key = ContentHash(2);
        assert_eq!(judged(&project, FIRST_KILL), first);
    }

    #[test]
    fn a_cancelled_run_keeps_only_what_had_ended() {
        let (whole, launches) = judged(&Project::with_mutants(4), FIRST_KILL);
        // The baseline is two processes, a survivor one and a kill two. The third mutant, a survivor, is killed by the token.
        let (project, fake) = (Project::with_mutants(4), kills_the_odd().cancelled_during(5));
        assert!(matches!(project.judge(&fake, FIRST_KILL), Err(Error::Cancelled)));
        assert_eq!(fake.launches().len(), 6);
        assert_eq!(judged(&project, FIRST_KILL), (whole, launches - 5));
    }

    #[test]
    fn a_journal_that_is_cut_anywhere_resumes_to_the_same_verdicts() {
        let project = Project::with_mutants(4);
        let (whole, _) = judged(&project, FIRST_KILL);
        let store = Store::at(Utf8Path::from_path(project.folder.path()).unwrap());
        let path = store.path_of(&crate::mutation::cache::VERDICTS);
        let bytes = std::fs::read(&path).unwrap();
        for length in (0..bytes.len()).step_by(7) {
            std::fs::write(&path, &bytes[..length]).unwrap();
            assert_eq!(judged(&project, FIRST_KILL).0, whole, "at {length}");
        }
    }

    const TESTS: [&str; 4] = ["0", "1", "2", "3"];
    const MUTANTS: usize = 5;

    /// For each test and mutant: what the test sees at its site, and how it ends with the mutant on.
    type Fates = [[(u64, Exit); MUTANTS]; TESTS.len()];

    fn scripted(table: Fates) -> FakeSuite {
        let fake = FakeSuite::new(&TESTS, move |moment| {
            mutant(moment).map_or(PASSES, |on| table[moment.test.parse::<usize>().unwrap()][on as usize].1)
        });
        TESTS
            .iter()
            .zip(table)
            .for_each(|(test, row)| fake.writes(test, Ok(log(&row.map(|(flags, _)| flags)))));
        fake
    }

    fn table() -> impl Strategy<Value = Fates> {
        let harmless = [0, 0, SAME, DIFFERS, DIFFERS].map(|flags| (flags, PASSES));
        let harmful = [FAILS, Exit::Signal(6), Exit::TimedOut].map(|exit| (DIFFERS, exit));
        prop::array::uniform(prop::array::uniform(prop::sample::select([&harmless[..], &harmful].concat())))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(15), ..ProptestConfig::with_cases(48) })]

        /// Each earlier run is of the same code or of other code, of some mutants or all, and may be cancelled.
        #[test]
        fn reused_verdicts_are_those_of_a_fresh_run(
            tables in [table(), table()],
            earlier in prop::collection::vec((0..2usize, any::<bool>(), 0..=MUTANTS, 0..60usize), 1..4),
            (matrix, jobs) in (any::<bool>(), 1..4usize),
        ) {
            let mut project = Project { jobs, ..Project::with_mutants(MUTANTS as u64) };
            let all = project.catalog.viable.clone();
            for (code, matrix, mutants, last) in earlier {
                (project.key, project.catalog.viable) = (ContentHash(code as u64), all[..mutants].to_vec());
                let ended = project.judge(&scripted(tables[code]).cancelled_during(last), JudgeOptions { matrix, ..FIRST_KILL });
                prop_assert!(matches!(ended, Ok(_) | Err(Error::Cancelled)));
            }
            (project.key, project.catalog.viable) = (ContentHash(0), all);
            let reused = project.judge(&scripted(tables[0]), JudgeOptions { matrix, ..FIRST_KILL }).unwrap();
            let reused = MutationRun { reused: 0, ..reused };
            prop_assert_eq!(&reused, &project.judge(&scripted(tables[0]), JudgeOptions { matrix, ..FRESH }).unwrap());

            for (number, (status, killers)) in fates(&reused).into_iter().enumerate() {
                let end = |test: &str| tables[0][test.parse::<usize>().unwrap()][number].1;
                let failing = Vec::from_iter(TESTS.into_iter().filter(|test| ![PASSES, Exit::TimedOut].contains(&end(test))));
                prop_assert_eq!(status == Status::Survived, TESTS.iter().all(|test| end(test) == PASSES));
                let are_right = if matrix { killers == failing } else { killers.iter().all(|test| failing.contains(test)) };
                prop_assert!(are_right, "{:?} of {:?}", killers, failing);
            }
        }
    }
}
