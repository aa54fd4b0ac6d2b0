//! Finds threads that take mutexes in a circle, each while it holds the one that another needs.

use super::history::{Reordering, RunHistory, Twist};
use gbt_model::messages::Op;

/// The most threads in a circle.
const LENGTH: usize = 8;

/// How many partial circles are looked at in one run.
const EFFORT: usize = 20_000;

/// A thread asks for a mutex with the event `inner`, while it holds the one that it took with `outer`.
#[derive(Clone, Copy)]
struct Nesting {
    outer: usize,
    inner: usize,
}

/// The circles among the acquisitions in `events`, each as the acquisitions that would wait for ever, with the
/// change that brings their threads there. The flag says whether the search was cut short.
pub(super) fn lock_cycles(
    history: &RunHistory,
    events: impl Iterator<Item = usize>,
) -> (Vec<(Vec<usize>, Reordering)>, bool) {
    let waits = events.filter(|index| matches!(history.events[*index].fact.op, Op::Lock | Op::Relock));
    let nestings: Vec<_> =
        waits.flat_map(|inner| history.held_at(inner).map(move |outer| Nesting { outer, inner })).collect();
    let object = |index: usize| history.events[index].object;
    // A circle is found from its earliest acquisition, and so only once.
    let mut open: Vec<_> = nestings.iter().map(|nesting| vec![*nesting]).collect();
    let mut found = Vec::new();
    for _ in 0..EFFORT {
        let Some(path) = open.pop() else { break };
        let (first, last) = (path[0], path[path.len() - 1]);
        if object(last.inner) == object(first.outer) {
            let waiting: Vec<_> = path.iter().map(|nesting| nesting.inner).collect();
            let others = waiting[1..].iter().filter_map(|inner| history.previous(*inner)).collect();
            let change =
                Reordering { held: first.inner, first: others, then: first.inner, twist: Twist::Contend };
            found.push((waiting, change));
        } else if path.len() < LENGTH {
            let concurrent = |a: usize, b: usize| !history.precedes(a, b) && !history.precedes(b, a);
            let thread = |index: usize| history.events[index].thread;
            let fits = |next: &&Nesting| {
                next.inner > first.inner
                    && object(next.outer) == object(last.inner)
                    && path.iter().all(|nesting| {
                        concurrent(nesting.inner, next.inner)
                            && object(nesting.outer) != object(next.outer)
                            && thread(nesting.inner) != thread(next.inner)
                    })
            };
            open.extend(nestings.iter().filter(fits).map(|next| [&path[..], &[*next]].concat()));
        }
    }
    (found, !open.is_empty())
}
