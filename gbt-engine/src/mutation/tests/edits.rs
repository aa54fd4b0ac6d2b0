//! Verdicts across edits, in a made-up program whose every function sends a run on to another.
//!
//! Where a run goes depends on its test, on the functions that it has been through, and on the mutant in any of them. So a
//! mutant can lead a test into code that it never enters on the original.

use super::*;
use gbt_model::Hasher;

const FUNCTIONS: u64 = 8;
const STEPS: usize = 3;
const TESTS: [&str; 5] = ["a", "b", "c", "d", "e"];

type Versions = (Vec<u64>, BTreeMap<String, u64>);

/// The functions that `test` enters, and how it ends, with the mutant of one function `on`.
fn walk((functions, tests): &Versions, test: &str, on: Option<u64>) -> (Vec<u64>, Exit) {
    let (mut state, mut path) = (Hasher::new().text(test).word(tests[test]).finish(), Vec::new());
    for _ in 0..STEPS {
        let function = (state >> 32) % FUNCTIONS;
        path.push(function);
        state = Hasher::new()
            .word(state)
            .word(functions[function as usize])
            .word((on == Some(function)).into())
            .finish();
    }
    let ends = [PASSES, PASSES, PASSES, FAILS, FAILS, Exit::Code(OUT_OF_STEPS)];
    let is_infected = on.is_some_and(|on| path.contains(&on));
    (path, if is_infected { ends[(state >> 32) as usize % ends.len()] } else { PASSES })
}

fn program(versions: &Versions) -> FakeSuite {
    let (names, own) = (Vec::from_iter(versions.1.keys().map(String::as_str)), versions.clone());
    let fake = FakeSuite::new(&names, move |moment| {
        let (path, exit) = walk(&own, moment.test, mutant(moment));
        path.into_iter().for_each(|function| moment.enter(FunctionKey(function)));
        exit
    });
    for test in names {
        let (path, _) = walk(versions, test, None);
        let flags = (0..FUNCTIONS).map(|function| if path.contains(&function) { DIFFERS } else { 0 });
        fake.writes(test, Ok(log(&Vec::from_iter(flags))));
    }
    fake
}

fn project(versions: Versions) -> Project {
    let mut project = Project { versions, ..Project::with_mutants(FUNCTIONS) };
    project.catalog.viable.iter_mut().for_each(|mutant| mutant.function_key = FunctionKey(mutant.id.0));
    project
}

fn first_versions() -> Versions {
    (vec![0; FUNCTIONS as usize], TESTS[..4].iter().map(|test| (test.to_string(), 0)).collect())
}

#[test]
fn a_new_test_meets_only_the_mutants_that_it_reaches_and_no_other_has_killed() {
    let mut project = project(first_versions());
    let before = project.judge(&program(&project.versions), FIRST_KILL).unwrap();
    project.versions.1.insert("e".into(), 0);
    let fake = program(&project.versions);
    let after = project.judge(&fake, FIRST_KILL).unwrap();
    assert!(fake.launches().iter().all(|tests| tests == "e"), "{:?}", fake.launches());
    let (path, _) = walk(&project.versions, "e", None);
    let is_open =
        |number: &u64| path.contains(number) && fates(&before)[*number as usize].0 != Status::Killed;
    let open = (0..FUNCTIONS).filter(is_open).count();
    assert_eq!((open > 0, after.reused), (true, FUNCTIONS as usize - open));
}

#[derive(Clone, Debug)]
enum Edit {
    Function(usize),
    /// It is added, if it is not there.
    Test(&'static str),
    Removal(&'static str),
}

fn edit() -> impl Strategy<Value = Edit> {
    let test = || prop::sample::select(&TESTS[..]);
    prop_oneof![3 => (0..FUNCTIONS as usize).prop_map(Edit::Function), 2 => test().prop_map(Edit::Test), 1 => test().prop_map(Edit::Removal)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(18), ..ProptestConfig::with_cases(96) })]

    /// The run after an edit may be cancelled.
    #[test]
    fn verdicts_after_edits_are_those_that_the_program_deserves(
        edits in prop::collection::vec((edit(), any::<u64>(), any::<bool>(), 0..120usize), 1..8),
    ) {
        let mut project = project(first_versions());
        for (edit, version, matrix, last) in edits {
            match edit {
                Edit::Function(function) => project.versions.0[function] = version,
                Edit::Test(test) => _ = project.versions.1.insert(test.into(), version),
                Edit::Removal(test) => _ = project.versions.1.remove(test),
            }
            let fake = program(&project.versions).cancelled_during(last);
            let run = match project.judge(&fake, JudgeOptions { matrix, ..FIRST_KILL }) {
                Err(Error::Cancelled) => continue,
                run => run.unwrap(),
            };
            for (number, (status, killers)) in (0..).zip(fates(&run)) {
                let ending = |exit| {
                    let tests = project.versions.1.keys().map(String::as_str);
                    Vec::from_iter(tests.filter(|test| walk(&project.versions, test, Some(number)).1 == exit))
                };
                let (failing, endless) = (ending(FAILS), ending(Exit::Code(OUT_OF_STEPS)));
                let deserved = match (failing.is_empty(), endless.is_empty()) {
                    (false, _) => Status::Killed,
                    (true, false) => Status::Timeout,
                    (true, true) => Status::Survived,
                };
                prop_assert_eq!(status, deserved, "mutant {}", number);
                let are_right = if matrix { killers == failing } else { killers.iter().all(|test| failing.contains(test)) };
                prop_assert!(are_right, "{:?} of {:?}", killers, failing);
            }
        }
    }
}
