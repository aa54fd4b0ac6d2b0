//! The order of the operations of one function or spawned closure, read from the graph of its [`Body`].

use gbt_model::messages::{FlowNode, Op, Place};
use gbt_syntax::body::{Body, FrameId, FrameKind, NodeId, NodeKind};
use std::collections::BTreeSet;
use std::rc::Rc;

/// Collects the operations of one flow, each at its node.
#[derive(Default)]
pub(super) struct FlowBuilder {
    /// The function's code, and the frame of it that this flow runs.
    code: Option<(Rc<Body>, FrameId)>,
    /// The closures that run exactly once, where they are written. Any other may run any number of times.
    pub once: BTreeSet<FrameId>,
    /// The node of the next operation.
    pub cursor: Option<NodeId>,
    operations: Vec<(NodeId, Place, Op)>,
}

impl FlowBuilder {
    pub fn new() -> Self {
        Self::default()
    }

    /// Says which code the flow runs, unless that is known.
    pub fn start(&mut self, body: &Rc<Body>, frame: impl FnOnce() -> Option<FrameId>) {
        if self.code.is_none() {
            self.code = frame().map(|frame| (body.clone(), frame));
        }
    }

    pub fn add(&mut self, operation: Option<(Place, Op)>) {
        self.operations.extend(self.cursor.zip(operation).map(|(node, (at, op))| (node, at, op)));
    }

    /// The graph has every way out of a loop, so there is nothing to note.
    pub fn may_break(&self) {}

    /// The operations, with the nodes between them taken out.
    pub fn finish(&self) -> Vec<FlowNode> {
        let Some((body, root)) = self.code.as_ref().filter(|_| !self.operations.is_empty()) else {
            return Vec::new();
        };
        let first = self.nearest(body, *root, vec![body.first_node(body[*root].entry)]);
        let describe = |(index, (node, at, op)): (usize, &(NodeId, Place, Op))| FlowNode {
            at: at.clone(),
            op: *op,
            first: first.contains(&index),
            next: self.nearest(body, *root, self.after(body, *root, *node)),
        };
        self.operations.iter().enumerate().map(describe).collect()
    }

    /// The operations that control can come to first from the nodes that are `open`.
    fn nearest(&self, body: &Body, root: FrameId, mut open: Vec<NodeId>) -> BTreeSet<usize> {
        let (mut seen, mut found) = (BTreeSet::new(), BTreeSet::new());
        while let Some(node) = open.pop() {
            match self.operations.iter().position(|(other, ..)| *other == node) {
                Some(index) => _ = found.insert(index),
                None if seen.insert(node) => open.extend(self.after(body, root, node)),
                None => {}
            }
        }
        found
    }

    /// What can follow `node`, also into and out of the frames inside `root`.
    fn after(&self, body: &Body, root: FrameId, node: NodeId) -> Vec<NodeId> {
        let (next, own) = (Vec::from_iter(body.after(node)), body[body[node].block].frame);
        let (frame, is_created) = match body[node].kind {
            NodeKind::Create(frame) => (frame, true),
            // A closure may also end by a panic, which its caller may catch.
            _ if next.is_empty() && own != root => (own, false),
            _ => return next,
        };
        let is_once = self.once.contains(&frame) || body[frame].kind != FrameKind::Plain;
        let runs = (is_created || !is_once).then(|| body.first_node(body[frame].entry));
        // Another thread's closure may never end, and this flow goes on all the same.
        let within = body.first_node(body[frame].entry)..body.first_node(body[frame].exit);
        let is_idle = || !self.operations.iter().any(|(other, ..)| within.contains(other));
        let goes_on = body[frame].creator.filter(|_| !is_created || !is_once || is_idle());
        runs.into_iter().chain(goes_on.into_iter().flat_map(|creator| body.after(creator))).collect()
    }
}
