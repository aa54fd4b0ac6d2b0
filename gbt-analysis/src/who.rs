//! Which tests ran a line.

use crate::Run;
use crate::coverage::pruned;
use gbt_model::{BlockKind, Count, ForkKind, FunctionKey, FunctionMap, Span, TestId};

/// The tests that ran `line` of `file`, in order; `None` if no measured function holds that line.
pub fn who(run: &Run, file: &str, line: u32) -> Option<Vec<TestId>> {
    let holders = run.sites.functions.iter().filter(|map| map.file == file && map.span.touches_line(line));
    let mut places = Vec::new();
    for map in holders {
        let removed = map.cfg_regions.iter().filter(|region| !region.live).map(|region| &region.span);
        let uncounted = removed.chain(&map.excluded).any(|span| span.touches_line(line));
        let own = places_on(&pruned(map), line);
        places.extend(own.into_iter().filter(|place| !uncounted || place.fit == Fit::Starts));
    }
    let best = places.iter().map(|place| place.fit).max()?;
    places.retain(|place| place.fit == best);
    let ran = run.iter().filter(|(_, _, recording)| {
        let visit = |place: &LineItem| recording.functions.get(&place.function);
        places.iter().any(|place| visit(place).is_some_and(|visit| place.count.of(&visit.counters) > 0))
    });
    Some(ran.map(|(id, ..)| id).collect())
}

struct LineItem {
    function: FunctionKey,
    fit: Fit,
    count: Count,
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

fn places_on(map: &FunctionMap, line: u32) -> Vec<LineItem> {
    let statements = map.statements.iter().map(|statement| (statement.span, &statement.entered, Fit::Starts));
    let blocks = map.blocks.iter().filter(|block| block.kind != BlockKind::AddedElse);
    let blocks = blocks.map(|block| (block.span, &block.entered, Fit::Opens));
    let forks =
        map.forks.iter().filter(|fork| !matches!(fork.kind, ForkKind::Alternatives | ForkKind::Unwind));
    let arms = forks.flat_map(|fork| &fork.branches).filter(|branch| branch.span.start.line == line);
    let arms = arms.map(|branch| (branch.span, &branch.taken, Fit::Opens));
    let conditions = map.decisions.iter().flat_map(|decision| &decision.conditions);
    let conditions = conditions.map(|condition| (condition.span, &condition.entered, Fit::Opens));
    let all = map
        .is_function()
        .then_some((map.span, &map.entered, Fit::Starts))
        .into_iter()
        .chain(statements)
        .chain(blocks);
    let place = |(span, count, fit): (Span, &Count, Fit)| LineItem {
        function: map.key,
        fit: if span.start.line == line { fit } else { Fit::Continues(span.start) },
        count: count.clone(),
    };
    all.chain(arms).chain(conditions).filter(|(span, ..)| span.touches_line(line)).map(place).collect()
}
