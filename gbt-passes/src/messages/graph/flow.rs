//! The control flow between the operations of one body.

use gbt_model::messages::{FlowNode, Op, Place};
use std::collections::BTreeSet;

/// The nodes after which control may be at this point.
pub(super) type Frontier = BTreeSet<usize>;

/// An operation, and the nodes that may follow it. The entry and the heads of loops have no operation.
type Node = (Option<(Place, Op)>, BTreeSet<usize>);

pub(super) struct FlowBuilder {
    nodes: Vec<Node>,
    pub frontier: Frontier,
    /// The head of each open loop, and where control leaves it.
    loops: Vec<(usize, Frontier)>,
}

impl FlowBuilder {
    pub fn new() -> Self {
        Self { nodes: vec![Default::default()], frontier: Frontier::from([0]), loops: Vec::new() }
    }

    pub fn add(&mut self, operation: Option<(Place, Op)>) {
        self.nodes.push((operation, BTreeSet::new()));
        self.jump(self.nodes.len() - 1);
        self.frontier.insert(self.nodes.len() - 1);
    }

    fn jump(&mut self, target: usize) {
        for node in std::mem::take(&mut self.frontier) {
            self.nodes[node].1.insert(target);
        }
    }

    pub fn open_loop(&mut self) {
        self.add(None);
        self.loops.push((self.nodes.len() - 1, Frontier::new()));
    }

    /// Notes that control may leave the innermost loop here.
    pub fn may_break(&mut self) {
        if let Some((_, exits)) = self.loops.last_mut() {
            exits.extend(&self.frontier);
        }
    }

    pub fn repeat(&mut self) {
        if let Some((head, _)) = self.loops.last() {
            self.jump(*head);
        }
    }

    pub fn close_loop(&mut self) {
        self.repeat();
        self.frontier = self.loops.pop().unwrap_or_default().1;
    }

    /// The operations, with the nodes between them taken out.
    pub fn finish(&self) -> Vec<FlowNode> {
        let kept: Vec<_> = (0..self.nodes.len()).filter(|node| self.nodes[*node].0.is_some()).collect();
        let next = |node: usize| {
            let (mut seen, mut open) = (BTreeSet::new(), Vec::from_iter(&self.nodes[node].1));
            while let Some(node) = open.pop() {
                if seen.insert(*node) && self.nodes[*node].0.is_none() {
                    open.extend(&self.nodes[*node].1);
                }
            }
            seen.iter().filter_map(|node| kept.binary_search(node).ok()).collect::<BTreeSet<_>>()
        };
        let first = next(0);
        let describe = |(index, node): (usize, &usize)| {
            let (at, op) = self.nodes[*node].0.clone()?;
            Some(FlowNode { at, op, first: first.contains(&index), next: next(*node) })
        };
        kept.iter().enumerate().filter_map(describe).collect()
    }
}
