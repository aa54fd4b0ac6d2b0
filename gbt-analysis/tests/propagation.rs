//! The worked example of `data/squeeziness-golden.json`, whose figures were computed from the paper's formulas.

use gbt_analysis::propagation::{Cause, Measures, Original, Pairing, Plans, Propagation};
use gbt_model::propagation::{PointState, Print, Site, TracedCall};
use serde_json::Value;

const POINT: Site = Site(1);

fn golden() -> Value {
    serde_json::from_str(include_str!("data/squeeziness-golden.json")).unwrap()
}

/// The calls of the original, or with the suffix `_m` those of the mutant.
fn calls(suffix: &str) -> Vec<TracedCall> {
    let call = |row: &Value| {
        let print = |key: &str| Print { hash: row[key].as_u64().unwrap(), gap: None };
        TracedCall {
            input: print("x"),
            states: vec![PointState { point: POINT, state: print(&format!("s{suffix}")) }],
            path: u64::from(row[format!("path{suffix}")] == "T"),
            output: Some(print(&format!("o{suffix}"))),
            ..TracedCall::default()
        }
    };
    golden()["rows"].as_array().unwrap().iter().map(call).collect()
}

fn measure(again: &[TracedCall], mutant: Vec<TracedCall>) -> Result<Propagation, Cause> {
    let (plans, mut original) = (Plans::default(), Original::default());
    original.add(0, calls(""), again, 100);
    let mut pairing = Pairing::new(&plans, &original, POINT)?;
    mutant.into_iter().for_each(|call| pairing.add(call));
    pairing.finish(&plans, &["test"])
}

#[track_caller]
fn assert_scope(found: &Measures, scope: &str) {
    let expected = &golden()["scopes"][scope];
    let figures = [
        ("n", found.inputs as f64),
        ("fep", found.fep as f64),
        ("p_fep", found.p_fep),
        ("sq_Q", found.squeeziness),
        ("sum", found.with_upper),
        ("sq_lower", found.lower_path),
    ];
    for (key, figure) in figures {
        assert!((figure - expected[key].as_f64().unwrap()).abs() < 1e-12, "{key} of {scope} is {figure}");
    }
}

#[test]
fn the_point_and_both_paths_have_the_golden_figures() {
    let found = measure(&calls(""), calls("_m")).unwrap();
    assert_eq!((found.measures.ep, found.measures.cc1, found.measures.cc2), (5, 2, 0));
    assert_scope(&found.measures, "all");
    assert_eq!(found.paths.len(), 2);
    assert_scope(&found.paths[0].measures, "F");
    assert_scope(&found.paths[1].measures, "T");
}

#[test]
fn an_input_without_an_output_is_left_out_and_one_that_the_mutant_never_met_makes_a_sample() {
    let mut mutant = calls("_m");
    mutant[0].output = None;
    mutant.pop();
    let found = measure(&calls(""), mutant).unwrap();
    assert_eq!((found.measures.inputs, found.left_out, found.sampled), (9, 1, true));
}

#[test]
fn a_test_whose_runs_disagree_gives_no_figure() {
    assert_eq!(measure(&calls("_m"), calls("_m")), Err(Cause::Varies("test".into())));
}
