use crate::support::*;
use gbt_analysis::Run;
use gbt_analysis::properties::*;
use gbt_model::{PropertyKey, PropertyMap, PropertyState, Recording, SiteMap, TestId};
use proptest::prelude::*;
use std::collections::BTreeMap;

const KEY: PropertyKey = PropertyKey(7);

fn state(text: &str, letters: &str) -> PropertyState {
    PropertyState { atoms: vector(letters), holds: formula(text).value(vector(letters)).unwrap() }
}

/// A run with one test for each state.
fn reaching(text: &str, states: &[&str]) -> Run {
    let map = PropertyMap {
        key: KEY,
        name: "p".into(),
        file: "src/lib.rs".into(),
        file_hash: None,
        span: lines(1, 1),
        atoms: vec![String::new(); width(text)],
        formula: formula(text),
        asserts: false,
    };
    let mut run = Run::new(SiteMap { properties: vec![map], ..SiteMap::default() });
    for letters in states {
        let properties = [(KEY, [(state(text, letters), 1)].into())].into();
        run.add(test(letters.to_string()), Recording { properties, ..Recording::default() });
    }
    run
}

fn missing(property: &PropertyCoverage) -> Vec<String> {
    property.missing.iter().map(|(state, _)| property.letters(state)).collect()
}

#[test]
fn the_consistent_rows_of_the_pbcov_paper_match() {
    let mut checked = 0;
    for row in rows(include_str!("../data/pbcov-tables.csv")).filter(|row| row[10] == "true") {
        let counts = |at: usize| StateCounts {
            holding: row[at].parse().unwrap(),
            violating: row[at + 1].parse().unwrap(),
        };
        let scores = [pbcov(counts(4), counts(6)), pbcov_optimistic(counts(4), counts(6))];
        for (score, printed) in scores.into_iter().zip(&row[8..]) {
            match printed.parse::<f64>() {
                Ok(printed) => assert!((score.unwrap() * 100.0 - printed).abs() <= 0.01, "{row:?}"),
                Err(_) => assert_eq!(score, None, "{row:?}"),
            }
        }
        checked += 1;
    }
    assert_eq!(checked, 254);
}

#[test]
fn with_no_feasible_state_there_is_no_score() {
    assert_eq!(pbcov(StateCounts::default(), StateCounts::default()), None);
}

#[test]
fn before_a_solver_runs_every_state_is_feasible() {
    let run = reaching("(a && b)", &["TT", "F-"]);
    let property = &PropertyCoverage::all(&run, &run.select_all(), &BTreeMap::new())[0];
    assert_eq!(property.feasibility, Feasibility::Assumed);
    assert_eq!(property.covered, StateCounts { holding: 1, violating: 1 });
    assert_eq!(property.feasible, StateCounts { holding: 1, violating: 4 });
    assert_eq!(missing(property), ["TF", "FT", "FF"]);
    assert_eq!(property.violations().map(|(_, tests)| tests[0].0).collect::<Vec<_>>(), [TestId(1)]);
    assert_eq!(property.pbcov_optimistic(), None);
}

#[test]
fn a_solver_that_rules_out_a_reached_state_is_not_believed() {
    let text = "(a || b)";
    let states = [(state(text, "TT"), None), (state(text, "FF"), Some("f(0)".to_owned()))].into();
    let (limits, notes) = Default::default();
    let solved =
        [(KEY, Feasible { feasibility: Feasibility::Exact, states, is_complete: true, limits, notes })]
            .into();

    let run = reaching(text, &["TT"]);
    let property = &PropertyCoverage::all(&run, &run.select_all(), &solved)[0];
    assert_eq!(property.feasible, StateCounts { holding: 1, violating: 1 });
    assert_eq!(
        (property.infeasible_count, &property.infeasible),
        (2, &["TF", "FT"].map(|letters| state(text, letters)).to_vec())
    );

    let run = reaching(text, &["TT", "TF"]);
    let property = &PropertyCoverage::all(&run, &run.select(|test| test.name == "TT"), &solved)[0];
    assert_eq!(
        (property.feasibility, property.feasible),
        (Feasibility::Assumed, StateCounts { holding: 3, violating: 1 })
    );
    assert_eq!(missing(property), ["FF", "TF", "FT"]);
    assert!(property.infeasible.is_empty() && property.notes[0].contains("model of this code is wrong"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn assumed_states_are_the_rows_of_the_truth_table(text in any_formula()) {
        let run = reaching(&text, &[]);
        let property = &PropertyCoverage::all(&run, &run.select_all(), &BTreeMap::new())[0];
        prop_assert_eq!(property.feasible.total(), 1 << width(&text));
        prop_assert_eq!(property.missing.len(), 1 << width(&text));
        prop_assert_eq!(property.missing.iter().filter(|(state, _)| state.holds).count() as u64, property.feasible.holding);
    }
}
