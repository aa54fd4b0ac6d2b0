//! Cuts a failing order down to the steps that matter.

use gbt_model::messages::{Effect, Step};

/// Fewer of `steps` for which the test still `fails`, as it does for all of them. `fails` gives `None` once it will run
/// no more.
///
/// What no step names happens as it is needed, so most steps say nothing. It first tries the places where one thread takes
/// over from another, and then leaves out ever smaller runs of steps, as delta debugging does.
pub fn shrink(mut steps: Vec<Step>, mut fails: impl FnMut(&[Step]) -> Option<bool>) -> Vec<Step> {
    let is_edge = |index: usize| {
        let (step, differs) = (&steps[index], |other: usize| {
            steps.get(other).is_some_and(|other| other.thread != steps[index].thread)
        });
        differs(index + 1)
            || differs(index.wrapping_sub(1))
            || step.case.is_some()
            || step.effect == Some(Effect::TimedOut)
    };
    let edges = (0..steps.len()).filter(|index| is_edge(*index)).map(|index| steps[index].clone()).collect();
    for fewer in [Vec::new(), edges] {
        if fewer.len() < steps.len() && fails(&fewer) == Some(true) {
            steps = fewer;
        }
    }
    let mut length = steps.len().div_ceil(2);
    while length > 0 {
        let (before, mut end) = (steps.len(), steps.len());
        while end > 0 {
            let start = end.saturating_sub(length);
            let fewer = [&steps[..start], &steps[end..]].concat();
            match fails(&fewer) {
                Some(true) => steps = fewer,
                Some(false) => {}
                None => return steps,
            }
            end = start;
        }
        length = if length == 1 && steps.len() < before { 1 } else { length / 2 };
    }
    steps
}
