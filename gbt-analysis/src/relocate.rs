//! Following code that moved within its file.

use gbt_model::{FunctionMap, Span};

/// `span`, that many `lines` further down.
pub fn moved_span(mut span: Span, lines: i32) -> Span {
    span.start.line = span.start.line.saturating_add_signed(lines);
    span.end.line = span.end.line.saturating_add_signed(lines);
    span
}

/// Moves a function and all its items that many `lines` down.
pub fn move_function(map: &mut FunctionMap, lines: i32) {
    let mut spans = vec![&mut map.span];
    spans.extend(map.statements.iter_mut().map(|statement| &mut statement.span));
    spans.extend(map.blocks.iter_mut().map(|block| &mut block.span));
    for fork in &mut map.forks {
        spans.push(&mut fork.span);
        spans.extend(fork.branches.iter_mut().map(|branch| &mut branch.span));
    }
    spans.extend(map.loops.iter_mut().map(|repeated| &mut repeated.span));
    for decision in &mut map.decisions {
        spans.push(&mut decision.span);
        spans.extend(decision.conditions.iter_mut().map(|condition| &mut condition.span));
    }
    spans.extend(map.calls.iter_mut().map(|call| &mut call.span));
    spans.extend(map.def_uses.iter_mut().flatten().flat_map(|pair| [&mut pair.definition, &mut pair.usage]));
    spans.extend(map.points.iter_mut().flatten().map(|point| &mut point.span));
    spans.extend(map.cfg_regions.iter_mut().map(|region| &mut region.span));
    spans.extend(&mut map.excluded);
    spans.into_iter().for_each(|span| *span = moved_span(*span, lines));
}
