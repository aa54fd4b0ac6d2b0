use crate::support::*;
use gbt_analysis::{Coverage, CoverageScope, Run, reduce};
use gbt_model::*;
use proptest::prelude::*;

/// A run of a function with a statement on each of lines 2 to 8. Each test runs those that its bits name.
fn running(tests: &[u8]) -> Run {
    let statement = |id| Statement {
        id: StatementId(id),
        span: lines(id + 2, id + 2),
        entered: slot(id + 1),
        completed: None,
        exemption: None,
    };
    let visit = |bits: &u8| FunctionRecording {
        counters: [1].into_iter().chain((0..7).map(|bit| u64::from(bits >> bit & 1))).collect(),
        ..FunctionRecording::default()
    };
    run(FunctionMap { statements: (0..7).map(statement).collect(), ..function() }, tests.iter().map(visit))
}

fn kept(run: &Run, criterion: Criterion) -> Vec<usize> {
    let scope = CoverageScope::default();
    let names = reduce(run, &Coverage::new(run, &run.select_all(), &scope), criterion);
    names.into_iter().map(|name| name[1..].parse().unwrap()).collect()
}

#[test]
fn the_largest_test_goes_when_later_choices_cover_it() {
    assert_eq!(kept(&running(&[0b011_0110, 0b000_0111, 0b111_0000]), Criterion::Line), [1, 2]);
}

#[test]
fn of_two_equal_tests_the_one_that_passed_stays() {
    let mut run = running(&[0b11, 0b11]);
    assert_eq!(kept(&run, Criterion::Statement), [0]);
    run.tests[0].outcome = Outcome::Failed;
    assert_eq!(kept(&run, Criterion::Statement), [1]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_is_kept_covers_everything_and_none_of_it_can_go(
        tests in prop::collection::vec(1..128u8, 1..10),
        criterion in prop::sample::select(vec![Criterion::Line, Criterion::Statement]),
    ) {
        let kept = kept(&running(&tests), criterion);
        let without = |dropped| kept.iter().filter(|index| Some(**index) != dropped).fold(0, |all, index| all | tests[*index]);
        let all = tests.iter().fold(0, |all, covered| all | covered);
        prop_assert_eq!(without(None), all);
        prop_assert!(kept.is_sorted() && kept.iter().all(|index| without(Some(*index)) != all));
    }
}
