//! The order of the operations of one function or spawned closure, read from the graph of its [`Body`].

use gbt_model::messages::{FlowNode, Op, Place};
use gbt_syntax::body::{Body, FrameId, FrameKind, NodeId, NodeKind};
use std::collections::BTreeSet;

/// Collects the operations of one flow, each at its node.
#[derive(Default)]
pub(super) struct FlowBuilder {
    /// The closure that this flow runs, unless it runs the whole function.
    pub root: Option<FrameId>,
    /// The closures that run exactly once, where they are written. Any other may run any number of times.
    pub once: BTreeSet<FrameId>,
    /// The node of the next operation.
    pub cursor: Option<NodeId>,
    operations: Vec<(NodeId, Place, Op)>,
}

impl FlowBuilder {
    pub fn add(&mut self, at: Place, op: Op) {
        self.operations.extend(self.cursor.map(|node| (node, at, op)));
    }

    /// The operations, with the nodes between them taken out.
    pub fn finish(&self, body: &Body) -> Vec<FlowNode> {
        if self.operations.is_empty() {
            return Vec::new();
        }
        let root = self.root.unwrap_or(FrameId::FUNCTION);
        let first = self.nearest(body, root, vec![body.first_node(body[root].entry)]);
        let describe = |(index, (node, at, op)): (usize, &(NodeId, Place, Op))| FlowNode {
            at: at.clone(),
            op: *op,
            first: first.contains(&index),
            next: self.nearest(body, root, self.after(body, root, *node)),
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

#[cfg(test)]
mod tests {
    use crate::messages::message_graph;
    use gbt_program::Program;
    use gbt_syntax::Cfg;
    use std::path::Path;

    /// The last flow of `code`, in which each `S` is a send: the first operations, and then those after each.
    fn flow(code: &str) -> String {
        let text = format!(
            "use std::{{sync::mpsc, thread}}; fn f(tx: mpsc::Sender<u8>) {{ {} }}",
            code.replace('S', "tx.send(0)")
        );
        let program =
            Program::load(
                Path::new("lib.rs"),
                Path::new("/w"),
                "demo",
                &Cfg::unknown(),
                |_| Ok(text.clone()),
            );
        let nodes = message_graph(&[program]).flows.pop().unwrap().nodes;
        let first = nodes.iter().enumerate().filter(|(_, node)| node.first).map(|(index, _)| index).collect();
        let sets = [first].into_iter().chain(nodes.into_iter().map(|node| node.next));
        sets.map(|set| format!("{set:?}")).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn an_operation_is_followed_by_those_that_control_can_reach() {
        assert_eq!(flow("if a { S; panic!() } S;"), "{0, 1} {} {}");
        assert_eq!(flow("a && S.is_ok(); S;"), "{0, 1} {1} {}");
        assert_eq!(flow("'o: loop { S; loop { S; break 'o } } S;"), "{0} {1} {2} {}");
    }

    #[test]
    fn a_closure_runs_any_number_of_times_unless_it_is_a_scope_or_a_thread() {
        assert_eq!(flow("g(|| { S; return }); S;"), "{0, 1} {0, 1} {}");
        assert_eq!(flow("thread::scope(|_| S); S;"), "{0} {1} {}");
        assert_eq!(flow("thread::spawn({ let tx = tx.clone(); move || { S; S; } });"), "{0} {1} {}");
    }
}
