use crate::support::*;
use gbt_analysis::{Coverage, CoverageScope, Goal, mcdc, reduce};
use gbt_model::{Criterion, Vector};
use proptest::prelude::*;

/// The conditions that were effective while true, effective while false, and independent.
fn covered(text: &str, inputs: &str) -> [String; 3] {
    let possible = formula(text).vectors(usize::MAX).unwrap();
    let evaluation = |input: &str| {
        let input = vector(input);
        possible
            .iter()
            .map(|(vector, _)| *vector)
            .find(|vector| input.values & vector.evaluated == vector.values)
            .unwrap()
    };
    let run = run(deciding(text), inputs.split(' ').map(|input| evaluating([evaluation(input)])));
    let scope = CoverageScope::default();
    let coverage = Coverage::new(&run, &run.select_all(), &scope);
    let mut found = [const { String::new() }; 3];
    for item in coverage.files[0].functions[0].items().iter().filter(|item| item.is_covered()) {
        let (list, index) = match item.goal {
            Goal::Effective(_, index, value) => (usize::from(!value), index),
            Goal::Independent(_, index) => (2, index),
            _ => continue,
        };
        found[list].push((b'a' + index as u8) as char);
    }
    assert_eq!(coverage.totals[Criterion::Mcdc].total, 2 * width(text) as u64);
    assert_eq!(coverage.totals[Criterion::McdcUniqueCause].total, width(text) as u64);
    found
}

#[test]
fn all_reference_decisions_match_under_both_rules() {
    let mut checked = 0;
    for row in rows(include_str!("../data/mcdc-vectors.csv")) {
        let expected = [row[2], row[3], row[5]].map(|cell| cell.trim_matches('-'));
        assert_eq!(covered(row[0], row[1]), expected, "{row:?}");
        checked += 1;
    }
    assert_eq!(checked, 300);
}

#[test]
fn masking_can_be_complete_where_unique_cause_is_not() {
    assert_eq!(covered("((a || b) && (c || d))", "0000 1010 0101 1000"), ["abcd", "abcd", "abc"]);
}

#[test]
fn an_eager_operand_is_effective_when_flipping_it_flips_the_result() {
    assert_eq!(covered("(a & b)", "00"), ["", "", ""]);
    assert_eq!(covered("(a & b)", "01 11"), ["ab", "a", "a"]);
    assert_eq!(covered("(a | b)", "11 01"), ["b", "", ""]);
    assert_eq!(covered("(a ^ b)", "10"), ["a", "b", ""]);
}

fn some_of(text: &str, picks: &[usize]) -> Vec<Vector> {
    let possible = formula(text).vectors(usize::MAX).unwrap();
    picks.iter().map(|pick| possible[pick % possible.len()].0).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_suggested_evaluation_can_happen_and_covers_its_item(
        text in any_formula(),
        picks in prop::collection::vec(0..256usize, 0..4),
    ) {
        let (formula, seen) = (formula(&text), some_of(&text, &picks));
        let possible: Vec<_> = formula.vectors(usize::MAX).unwrap().into_iter().map(|(vector, _)| vector).collect();
        for condition in 0..width(&text) {
            for value in [true, false] {
                let vector = mcdc::making_effective(&formula, condition, value).unwrap();
                prop_assert!(possible.contains(&vector));
                prop_assert_eq!(vector.get(condition), Some(value));
                prop_assert!(mcdc::effective(&formula, vector) >> condition & 1 == 1);
            }
            let added = mcdc::making_independent(&formula, condition, &seen);
            prop_assert!(added.iter().all(|vector| possible.contains(vector)));
            let pairs = mcdc::pairs(&formula, seen.iter().chain(&added).copied());
            prop_assert!(pairs.iter().any(|(paired, _)| *paired == condition));
        }
    }

    #[test]
    fn a_reduced_suite_keeps_its_coverage_and_needs_each_test(
        text in any_formula(),
        tests in prop::collection::vec(prop::collection::vec(0..256usize, 0..3), 0..9),
    ) {
        let run = run(deciding(&text), tests.iter().map(|picks| evaluating(some_of(&text, picks))));
        let scope = CoverageScope::default();
        let all = Coverage::new(&run, &run.select_all(), &scope);
        for criterion in [Criterion::Mcdc, Criterion::McdcUniqueCause] {
            let kept = reduce(&run, &all, criterion);
            let without = |dropped: &str| {
                let selection = run.select(|test| kept.contains(&test.name.as_str()) && test.name != dropped);
                Coverage::new(&run, &selection, &scope).totals[criterion].covered
            };
            prop_assert_eq!(without(""), all.totals[criterion].covered);
            prop_assert!(kept.iter().all(|name| without(name) < without("")));
        }
    }
}
