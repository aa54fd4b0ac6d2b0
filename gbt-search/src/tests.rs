//! Tests of whole stages, on crates that are parsed and never compiled.

use crate::api::{CallableId, template};
use crate::budget::WorkMeter;
use crate::candidate::{PlannedCall, Value};
use crate::goals::{Cost, Scorer};
use crate::minimise::Minimiser;
use crate::values::Breeder;
use crate::*;
use gbt_model::generation::{CandidateEnding, ProbeGap, Relation};
use gbt_model::{Recording, SiteMap};
use gbt_passes::distance::sites::DistanceSites;
use gbt_program::Program;
use gbt_syntax::{Cfg, CoveragePlan, Recorded};
use proptest::prelude::*;
use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant};

const SHAPES: &str = include_str!("../../tests/fixtures/generate-shapes/src/lib.rs");

fn parse(text: &str) -> Program {
    let cfg = Cfg::from_lines(["unix"]);
    Program::from_text(text, &cfg)
}

fn discover(source: &Program) -> Api {
    let dependencies =
        &Dependencies { worldly: BTreeSet::from(["reqwest".to_owned()]), ..Dependencies::default() };
    let (programs, allows) = (std::slice::from_ref(source), &|name: &str| name.ends_with("allowed"));
    Discovery { programs, items: &gbt_program::link_all(programs), dependencies, allows, is_inside: false }
        .run()
}

fn calls(text: &str) -> Vec<String> {
    let api = discover(&parse(text));
    api.targets()
        .map(|id| template::map_paths(&template::for_test(&api[id].template), str::to_owned))
        .collect()
}

fn left_out(text: &str) -> Vec<String> {
    discover(&parse(text)).left_out().iter().map(|left| format!("{}: {}", left.name, left.reason)).collect()
}

#[test]
fn items_are_called_by_their_shortest_public_path() {
    let text = "
        mod hidden { pub fn a() {} pub fn b() {} pub(crate) fn c() {} pub mod deep { pub fn d() {} } }
        pub mod open { pub use crate::hidden::a; pub use super::hidden::deep::*; }
        pub use hidden::a as renamed;
        #[cfg(windows)] pub fn removed() {}
        #[cfg(test)] pub fn helper() {}";
    assert_eq!(calls(text), ["demo::renamed()", "demo::open::d()"]);
    assert_eq!(left_out(text), ["demo::hidden::b: the crate does not export it"]);
}

#[test]
fn imports_that_form_a_cycle_end() {
    let text =
        "pub mod a { pub use crate::b::*; pub fn f(x: Missing) {} } pub mod b { pub use crate::a::*; }";
    assert_eq!(left_out(text), ["demo::a::f: no way is known to make a `Missing`"]);
}

#[test]
fn a_type_without_a_maker_is_named() {
    let text = "pub struct Sealed(u8); impl Sealed { pub fn next(&self) -> Sealed { Sealed(self.0) } }
        pub trait Store {} pub fn save<S: Store>(store: S) {}";
    assert_eq!(
        left_out(text),
        [
            "demo::Sealed::next: no way is known to make a `Sealed`",
            "demo::save: no way is known to make a `S`"
        ]
    );
}

#[test]
fn an_object_is_taken_from_a_field_or_borrowed_if_no_call_gives_it() {
    let text = "
        pub struct Part(u8); impl Part { pub fn size(&self) -> u8 { self.0 } }
        pub struct Whole { pub part: Part } pub fn whole() -> Whole { Whole { part: Part(1) } }
        pub struct Table(u8); impl Table { pub fn rows(&self) -> u8 { self.0 } } pub const ASCII: &Table = &Table(1);";
    assert_eq!(left_out(text), [""; 0]);
}

#[test]
fn a_bound_is_met_by_an_implementor_and_its_associated_types() {
    let text = "pub trait Job { type Input; } pub struct Sum; impl Job for Sum { type Input = Vec<u8>; }
        pub fn run<J: Job>(job: J, input: J::Input) {}";
    let api = discover(&parse(text));
    let parameters = api
        .targets()
        .flat_map(|id| &api[id].parameters)
        .map(|parameter| template::shorten(&api.rust(&parameter.ty)));
    assert_eq!(Vec::from_iter(parameters), ["Sum", "Vec<u8>"]);
}

#[test]
fn the_calls_of_tests_are_seeds_with_the_state_that_they_built() {
    let source = Program::from_text(
        "#[derive(Default)] pub struct Bag(Vec<u8>);
         impl Bag { pub fn put(&mut self, item: u8) {} pub fn has(&self, item: u8) -> bool { true } }
         #[test] fn t() { let mut bag = Bag::default(); bag.put(77); assert!(bag.has(78)); }",
        &Cfg::from_lines(["unix"]).with_and_without_tests(),
    );
    let mut api = discover(&source);
    let candidate = api.learn_from_tests(source.items()).pop().unwrap();
    let statements = Suspect { ending: CandidateEnding::Returned, candidate }.statements(&api);
    assert_eq!(statements, ["let mut bag = Bag::default();", "bag.put(77);", "bag.has(78);"]);
}

#[test]
fn a_recorded_call_is_taken_only_if_each_value_fits_its_parameter() {
    let api = discover(&Program::from_text("pub fn f(text: &str, items: &[u8]) {}", &Cfg::unknown()));
    let written = |call| {
        Some(
            Suspect { ending: CandidateEnding::Returned, candidate: api.recorded_in(call)? }.statements(&api),
        )
    };
    assert_eq!(written("f(\"a\", [])").unwrap(), ["f(\"a\", &[]);"]);
    assert_eq!(["f([], [])", "f(\"a\", _)", "f(\"a\", [1, …])"].map(written), [None, None, None]);
}

#[test]
fn every_way_out_of_the_process_is_followed() {
    let cases = [
        "pub fn f() { g() } fn g() { std::fs::remove_file(\"a\"); }",
        "use std::fs::write as put; pub fn f() { put(\"a\", \"b\"); }",
        "pub fn f() { use std::{io, fs::{self, write}}; write(\"a\", \"b\"); }",
        "use std::fs::*; pub fn f() { write(\"a\", \"b\"); }",
        "pub fn f() { ::std::fs::write(\"a\", \"b\"); }",
        "use std::process; pub fn f() { process::Command::new(\"a\"); }",
        "use std::net::TcpStream as S; pub fn f() { S::connect(\"a\"); }",
        "pub fn f(p: &std::path::Path) -> bool { p.exists() }",
        "macro_rules! m { () => { std::fs::read(\"a\") } } pub fn f() { m!(); }",
        "pub fn f() { [1].iter().for_each(g) } fn g(_: &i32) { std::fs::read(\"a\"); }",
        "struct T; impl Drop for T { fn drop(&mut self) { std::fs::read(\"a\"); } } pub fn f() { let _t = T; }",
        "struct T; impl T { fn go(&self) { std::fs::read(\"a\"); } } fn t() -> T { T } pub fn f() { t().go() }",
        "mod a { pub fn g() { std::fs::read(\"a\"); } } use a::g as h; pub fn f() { h() }",
        "static S: Lazy<u8> = Lazy::new(|| std::fs::read(\"a\")); pub fn f() { *S; }",
        "unsafe extern \"C\" { fn unlink(); } pub fn f() { unsafe { unlink() } }",
        "struct T; impl Iterator for T { fn next(&mut self) { std::fs::read(\"a\"); } } fn t() -> impl Iterator { T } pub fn f() { t().next(); }",
        "pub fn f() { reqwest::get(\"a\"); }",
        "use reqwest::get; pub fn f() { get(\"a\"); }",
        "pub unsafe fn f() {}",
        "mod io { pub use std::fs::*; } mod a { use crate::io::*; pub(crate) fn g() { write(1); } } pub fn f() { a::g() }",
        "use std::fs::write; use core::write; pub fn f() { write(1); }",
        "use std::fs; use other::fs; pub fn f() { fs::remove_file(1); }",
        "mod a { pub(crate) fn g() { std::fs::read(1); } } use a::g as h; use other::h; pub fn f() { h() }",
        "mod sys { either! { pub use std::fs; } } use sys::fs::*; pub fn f() { remove_file(1); }",
    ];
    for text in cases {
        let api = discover(&parse(text));
        assert_eq!(api.callable_functions(), 0, "{text}");
        assert!(
            api.left_out().iter().any(|left| left.name == "demo::f" && left.reason.is_precaution()),
            "{text}"
        );
    }
}

#[test]
fn a_mock_for_tests_does_not_hide_what_the_product_calls() {
    let text =
        "#[cfg(test)] fn save() {} #[cfg(not(test))] fn save() { std::fs::write(1); } pub fn f() { save() }";
    assert_eq!(
        discover(&Program::from_text(text, &Cfg::from_lines(["unix"]).with_and_without_tests()))
            .callable_functions(),
        0
    );
}

#[test]
fn a_module_that_a_macro_declares_may_be_that_of_std() {
    let root = "mocked! { mod fs; } real! { use std::fs; } pub fn f() { fs::remove_file(1); }";
    let read = |path: &std::path::Path| match path.file_stem() {
        Some(stem) if stem == "lib" => Ok(root.to_owned()),
        Some(stem) if stem == "fs" => Ok("pub(crate) fn remove_file(_: u8) {}".to_owned()),
        _ => Err(io::ErrorKind::NotFound.into()),
    };
    let source = Program::load("lib.rs".as_ref(), "/w".as_ref(), "demo", &Cfg::from_lines(["unix"]), read);
    assert_eq!(source.files.len(), 2);
    assert_eq!(discover(&source).callable_functions(), 0);
}

#[test]
fn harmless_neighbours_and_named_functions_are_called() {
    let text = "
        struct Log; impl Log { fn new() -> Self { std::fs::read(\"a\"); Log } }
        pub fn pure(fs: u8) -> Vec<u8> { std::net::Ipv4Addr::LOCALHOST; std::process::id(); Vec::new() }
        struct Lines; impl Iterator for Lines { fn next(&mut self) -> Option<u8> { Log::new(); None } }
        pub fn first(text: &str) -> Option<char> { text.chars().next() }
        pub fn field(entry: (u8,)) -> u8 { entry.metadata + A::Command }
        pub unsafe fn allowed() { Log::new(); }";
    assert_eq!(
        calls(text),
        ["demo::pure($0)", "demo::first($0)", "demo::field($0)", "unsafe { demo::allowed() }"]
    );
}

#[test]
fn constants_come_from_what_a_function_can_run() {
    let api = discover(&parse(
        "const SIZE: usize = 4 * 1024;
         /// Try \"1.2.3\".
         pub fn f(n: usize) { g(n); panic!(\"not a valid input\") } fn g(n: usize) { n > SIZE; 'x'; }
         pub fn other() { 77; }",
    ));
    let constants = &api[CallableId(0)].constants;
    assert!(constants.ints.contains(&4096) && !constants.ints.contains(&77));
    assert_eq!((&constants.texts[..], &constants.chars[..]), (&["1.2.3".to_owned()][..], &['x'][..]));
}

fn goals(source: &Program, api: &Api, fitness: Fitness) -> (Goals, SiteMap) {
    let file = &source.files[0];
    let plan = |function| CoveragePlan::of(file, function, Recorded { states: false, data_flow: false }).map;
    let sites = SiteMap { functions: file.functions.iter().map(plan).collect(), ..SiteMap::default() };
    let existing = &Recording::default();
    (
        GoalRequest {
            source,
            api,
            sites: &sites,
            existing,
            fitness,
            selects: &|_| true,
            boundaries: false,
            aims: &Aims::default(),
        }
        .goals(),
        sites,
    )
}

#[test]
fn the_goals_are_the_branches_of_the_site_map() {
    let source = parse(SHAPES);
    let (goals, sites) = goals(&source, &discover(&source), Fitness::Branch);
    let forks = sites.functions.iter().flat_map(|function| &function.forks);
    assert_eq!(goals.branch_total(), forks.map(|fork| fork.branches.len()).sum::<usize>());
    let placed = |edge: &&goals::Edge| edge.when == "a branch is taken";
    assert_eq!(goals.functions.iter().flat_map(|function| &function.edges).filter(placed).count(), 0);
}

/// The cost of the branch described as `when`, after a call with `a` = 3 that returned at the first `if`.
fn cost_after_early_return(when: &str, fitness: Fitness, direct: bool) -> Option<(u64, f64)> {
    let source = parse(
        "pub fn f(a: i32, b: i32) -> Option<i32> { if a < 10 { return None; } g(b)?; if a == b && b == 5 { h() } None }",
    );
    let (goals, sites) = goals(&source, &discover(&source), fitness);
    let map = &sites.functions[0];
    let first = &map.decisions[0].conditions[0];
    let counts = [
        (&map.entered, 1),
        (&first.when_true, 1),
        (&first.when_false, 0),
        (&map.forks[0].branches[0].taken, 1),
    ];
    let unreached =
        || map.forks.iter().flat_map(|fork| &fork.branches).skip(1).map(|branch| (&branch.taken, 0));
    let later = || {
        map.decisions[1]
            .conditions
            .iter()
            .flat_map(|condition| [(&condition.when_true, 0), (&condition.when_false, 0)])
    };
    // The layout of the counters is the planner's business, so look for the values that give these counts.
    let candidates =
        (0..1u64 << map.slots).map(|bits| (0..map.slots).map(|slot| bits >> slot & 1).collect::<Vec<_>>());
    let fits = |counters: &Vec<u64>| {
        counts.into_iter().chain(unreached()).chain(later()).all(|(count, n)| count.of(counters) == n)
    };
    let counters = candidates.into_iter().find(fits).unwrap();
    let probe = DistanceSites::of(&source.files[0], &source.files[0].functions[0]).tests[0].probe;
    let execution = Execution {
        visits: vec![Visit { function: map.key, direct, counters: 0..counters.len() }],
        gaps: vec![ProbeGap { probe, direct, side: Relation::Less, size: 7.0 }],
        counters,
        ..Execution::default()
    };
    let scores = Scorer::new(&goals, fitness).score(&execution, |_| true);
    let wanted = |(objective, _): &&(usize, Cost)| goals.edge_of(*objective).1.when == when;
    scores.iter().find(wanted).map(|(_, cost)| (cost.level(), cost.distance()))
}

#[test]
fn each_fork_on_the_way_adds_an_approach_level() {
    let cost = |when| cost_after_early_return(when, Fitness::Branch, true);
    assert_eq!(cost("`a < 10` is true"), Some((0, 0.0)));
    assert_eq!(cost("`a < 10` is false"), Some((0, 8.0)));
    assert_eq!(cost("`g(b)` fails"), Some((1, 8.0)));
    assert_eq!(cost("`a == b && b == 5` is false"), Some((2, 8.0)));
    assert_eq!(cost("`a == b && b == 5` is true"), Some((3, 8.0)));
}

#[test]
fn an_indirect_call_covers_guides_or_counts_for_nothing() {
    let cost = |fitness| cost_after_early_return("`a < 10` is true", fitness, false);
    assert_eq!(cost(Fitness::Branch), Some((0, 0.0)));
    assert_eq!(cost(Fitness::Direct), None);
    assert!(cost(Fitness::Hybrid).is_some_and(|(level, _)| level > 0));
}

/// Runs nothing.
struct Idle;

impl Evaluator for Idle {
    fn evaluate(&mut self, trials: &[(&Candidate, Scrutiny)], _: bool) -> io::Result<Vec<Execution>> {
        Ok(vec![Execution::default(); trials.len()])
    }
}

#[test]
fn work_that_is_far_slower_than_its_price_ends_soon_after_a_deadline() {
    struct Slow;
    impl Evaluator for Slow {
        fn evaluate(&mut self, trials: &[(&Candidate, Scrutiny)], _: bool) -> io::Result<Vec<Execution>> {
            std::thread::sleep(Duration::from_millis(100));
            Idle.evaluate(trials, false)
        }
    }
    let (candidate, mut evaluator) =
        (Candidate::of(PlannedCall { callable: CallableId(0), arguments: Vec::new() }), Slow);
    let mut meter = WorkMeter::new(&mut evaluator, Some(Duration::from_secs(60))).until(Some(Instant::now()));
    // That pays for hundreds of runs, and the clock allows 1.04 s.
    meter.stage(0, Duration::from_millis(10));
    for _ in 0..11 {
        meter.run_one(&candidate, Scrutiny::Cover).unwrap();
    }
    assert!(meter.is_spent() && meter.was_cut);
}

fn minimised(signature: &str, arguments: Vec<Value>, fails: impl Fn(&[Value]) -> bool) -> Vec<Value> {
    let (api, mut evaluator) = (discover(&parse(&format!("pub fn f({signature}) {{}}"))), Idle);
    let candidate = Candidate::of(PlannedCall { callable: CallableId(0), arguments });
    let smallest = Minimiser::new(&api, &mut WorkMeter::new(&mut evaluator, None))
        .minimise(candidate, &mut |_, trial| Ok(fails(&trial.last().arguments)));
    smallest.unwrap().last().arguments.clone()
}

#[test]
fn equal_strings_shrink_together() {
    let text = |text: &str| Value::Text(text.into());
    let fails = |arguments: &[Value]| {
        arguments[0] == arguments[1] && matches!(&arguments[0], Value::Text(text) if text.contains('#'))
    };
    assert_eq!(minimised("a: &str, b: String", vec![text("xy#z"); 2], fails), vec![text("#"); 2]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_integer_shrinks_to_its_threshold(threshold in 1..i64::MAX / 2, excess in 0..i64::MAX / 2) {
        let fails = |arguments: &[Value]| matches!(arguments[0], Value::Int(n) if n >= threshold.into());
        let smallest = minimised("n: i64", vec![Value::Int((threshold + excess).into())], fails);
        prop_assert_eq!(smallest, [Value::Int(threshold.into())]);
    }

    #[test]
    fn bred_candidates_stay_well_formed_and_depend_on_the_seed_alone(seed: u64) {
        let api = discover(&parse(SHAPES));
        let breed = || {
            let mut breeder = Breeder::new(&api, seed);
            let mut candidate = breeder.candidate();
            for _ in 0..40 {
                let other = breeder.candidate();
                breeder.learn(&other, false);
                candidate = breeder.cross(&candidate, &other).unwrap_or(candidate);
                candidate = breeder.mutate(&candidate);
            }
            let mut encoded = Vec::<u8>::new();
            candidate.encode(&api, &mut encoded);
            (encoded, Suspect { ending: CandidateEnding::Returned, candidate }.statements(&api).join("\n"))
        };
        let (encoded, text) = breed();
        prop_assert!(syn::parse_str::<syn::Block>(&format!("{{ {text} }}")).is_ok(), "{}", text);
        prop_assert_eq!(breed(), (encoded, text));
    }
}
