//! The variables that each basic block defines and uses, and the definitions that reach it.

use super::Anchor;
use crate::body::{BasicBlockId, BindingId, Body, Chooser, FrameId, FrameKind, NodeId, NodeKind};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// One occurrence of each variable.
pub(super) type Occurrences = BTreeMap<BindingId, Range<usize>>;

/// Variables, each with a block that defines it.
pub(super) type ReachingDefinitions = BTreeSet<(BindingId, BasicBlockId)>;

/// What one basic block does with variables.
pub(super) struct BlockUsage {
    /// Where its probe goes.
    pub anchor: (Range<usize>, Anchor),
    /// The first computation that uses each value from before the block.
    pub computations: Occurrences,
    /// The first use of each variable in what the block ends by choosing on.
    pub predicate: Occurrences,
    /// The last definition of each variable.
    pub definitions: Occurrences,
}

/// The usage of each block of `body`.
pub(super) fn usage(body: &Body) -> Vec<BlockUsage> {
    let unused = |anchor| BlockUsage {
        anchor,
        computations: Occurrences::new(),
        predicate: Occurrences::new(),
        definitions: Occurrences::new(),
    };
    let mut blocks: Vec<_> = body.blocks().map(|(_, block)| unused(block.start.clone())).collect();
    for (id, node) in body.nodes() {
        let own = &mut blocks[node.block.index()];
        match node.kind {
            // A probe between statements disturbs less than one around a value.
            NodeKind::Pass { starts_statement: true, .. }
                if own.anchor.1 == Anchor::After && own.computations.is_empty() =>
            {
                own.anchor = (node.range.clone(), Anchor::Statement);
            }
            NodeKind::Write(variable) => _ = own.definitions.insert(variable, node.range.clone()),
            NodeKind::Read(variable) => {
                let (block, is_captured) = user(body, node.block, variable);
                let usage = &mut blocks[block.index()];
                if !is_captured && predicate_start(body, block).is_some_and(|start| start <= id) {
                    usage.predicate.entry(variable).or_insert(node.range.clone());
                } else if !usage.definitions.contains_key(&variable) {
                    usage.computations.entry(variable).or_insert(node.range.clone());
                }
            }
            _ => {}
        }
    }
    blocks
}

/// The block of the frame of `variable` that a read in `block` counts in, and whether a closure captures it there.
fn user(body: &Body, mut block: BasicBlockId, variable: BindingId) -> (BasicBlockId, bool) {
    let mut is_captured = false;
    while let frame = body[block].frame
        && frame != body[variable].frame
        && let Some(outer) = body.created_in(frame)
    {
        (block, is_captured) = (outer, body[frame].kind != FrameKind::MacroGuard);
    }
    (block, is_captured)
}

/// The first node of the predicate that `block` ends in. An iterator and the operand of `?` are computations.
fn predicate_start(body: &Body, block: BasicBlockId) -> Option<NodeId> {
    match &body[*body[block].nodes.last()?].kind {
        NodeKind::Fork { chooser: Chooser::Item | Chooser::Try(_), .. } => None,
        NodeKind::Fork { operand, .. } => Some(*operand),
        _ => None,
    }
}

/// Whether `frame` has pairs of its own. The guard of `matches!` is only a part of the block around it.
pub(super) fn has_pairs(body: &Body, frame: FrameId) -> bool {
    body[frame].kind != FrameKind::MacroGuard
        && body.created_in(frame).is_none_or(|outer| has_pairs(body, body[outer].frame))
}

/// The definitions that reach the start of each block; `None` for a block that nothing reaches.
pub(super) fn reaching_definitions(body: &Body, usage: &[BlockUsage]) -> Vec<Option<ReachingDefinitions>> {
    let mut reaching = vec![None; usage.len()];
    let mut pending: BTreeSet<_> =
        body.frames().filter(|(id, _)| has_pairs(body, *id)).map(|(_, frame)| frame.entry).collect();
    pending.iter().for_each(|entry| reaching[entry.index()] = Some(BTreeSet::new()));
    while let Some(block) = pending.pop_first() {
        let defined = &usage[block.index()].definitions;
        let arrived = reaching[block.index()].iter().flatten().copied();
        let kept = arrived.filter(|(variable, _)| !defined.contains_key(variable));
        let leaving: Vec<_> = kept.chain(defined.keys().map(|variable| (*variable, block))).collect();
        for &next in &body[block].successors {
            let before = reaching[next.index()].as_ref().map(BTreeSet::len);
            let arriving = reaching[next.index()].get_or_insert_default();
            arriving.extend(&leaving);
            if before != Some(arriving.len()) {
                pending.insert(next);
            }
        }
    }
    reaching
}
