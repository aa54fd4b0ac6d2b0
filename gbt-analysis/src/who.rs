//! Which tests ran a line.

use crate::Run;
use crate::coverage::pruned;
use gbt_model::{BlockKind, Count, ForkKind, FunctionKey, FunctionMap, Span, TestId};
use std::collections::BTreeMap;

/// The tests that ran `line` of `file`, in order; `None` if no measured function holds that line.
pub fn who(run: &Run, file: &str, line: u32) -> Option<Vec<TestId>> {
    let holders = run.sites.functions.iter().filter(|map| map.file == file && map.span.touches_line(line));
    let counts = line_witnesses(holders).remove(&line)?;
    let ran = run.iter().filter(|(_, _, recording)| {
        counts.iter().any(|(function, count)| {
            recording.functions.get(function).is_some_and(|visit| count.of(&visit.counters) > 0)
        })
    });
    Some(ran.map(|(id, ..)| id).collect())
}

/// For each line of some functions of one file, the counts that tell whether it ran: it did if one is above 0.
pub fn line_witnesses<'a>(
    maps: impl Iterator<Item = &'a FunctionMap>,
) -> BTreeMap<u32, Vec<(FunctionKey, Count)>> {
    let mut lines = BTreeMap::<u32, (Fit, Vec<_>)>::new();
    for map in maps {
        let removed = map.cfg_regions.iter().filter(|region| !region.live).map(|region| &region.span);
        let uncounted = Vec::from_iter(removed.chain(&map.excluded));
        for (span, count, fit) in places(&pruned(map)) {
            for line in (span.start.line..=span.end.line).filter(|line| map.span.touches_line(*line)) {
                let fit = if span.start.line == line { fit } else { Fit::Continues(span.start) };
                if fit != Fit::Starts && uncounted.iter().any(|span| span.touches_line(line)) {
                    continue;
                }
                let (best, counts) = lines.entry(line).or_insert((fit, Vec::new()));
                if fit > *best {
                    (*best, *counts) = (fit, Vec::new());
                }
                counts.extend((fit == *best).then(|| (map.key, count.clone())));
            }
        }
    }
    lines.into_iter().map(|(line, (_, counts))| (line, counts)).collect()
}

/// How well an item stands for a line; later is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It began on an earlier line. Of these, the one that began last is the innermost.
    Continues(gbt_model::Position),
    /// It is a block, an arm or a condition that starts on the line.
    Opens,
    /// It makes the line count for line coverage.
    Starts,
}

/// The items of `map`, each with how well it stands for its first line.
fn places(map: &FunctionMap) -> impl Iterator<Item = (Span, &Count, Fit)> {
    let statements = map.statements.iter().map(|statement| (statement.span, &statement.entered, Fit::Starts));
    let blocks = map.blocks.iter().filter(|block| block.kind != BlockKind::AddedElse);
    let blocks = blocks.map(|block| (block.span, &block.entered, Fit::Opens));
    let forks =
        map.forks.iter().filter(|fork| !matches!(fork.kind, ForkKind::Alternatives | ForkKind::Unwind));
    let arms = forks.flat_map(|fork| &fork.branches);
    let arms = arms.map(|branch| (Span { end: branch.span.start, ..branch.span }, &branch.taken, Fit::Opens));
    let conditions = map.decisions.iter().flat_map(|decision| &decision.conditions);
    let conditions = conditions.map(|condition| (condition.span, &condition.entered, Fit::Opens));
    let entry = map.is_function().then_some((map.span, &map.entered, Fit::Starts));
    entry.into_iter().chain(statements).chain(blocks).chain(arms).chain(conditions)
}
