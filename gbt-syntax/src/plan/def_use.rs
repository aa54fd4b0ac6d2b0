//! Def-use pairs, by basic block as in ATAC, and the probes that count them.
//!
//! A variable with several definitions gets a shadow, which holds the number of the last. One probe at the start of a
//! block counts the block's uses by their shadows, and then sets the shadows of what the block defines.

use super::flow_graph::{Builder, Choice, Graph, Node, Variable};
use super::{Action, Anchor, FlowStep, Planner, Probe};
use gbt_model::{Count, DefUse, Slot, UseKind};
use std::collections::BTreeSet;
use std::ops::Range;

/// A variable, and the block that defines it.
type Definition = (Variable, Node);

struct Pairing<'a, 'b> {
    planner: &'a mut Planner<'b>,
    graph: &'a Graph,
    /// For each variable, the blocks that define it. A shadow is an index into this list.
    definers: Vec<Vec<Node>>,
    /// For each block, the steps that belong to the edge into it, and its own.
    steps: Vec<[Vec<FlowStep>; 2]>,
    pairs: Vec<DefUse>,
}

impl Planner<'_> {
    pub(super) fn add_def_uses(&mut self) {
        let graph = Builder::build(self.file, self.function);
        let mut definers = vec![Vec::new(); graph.variables.len()];
        for (node, block) in graph.blocks.iter().enumerate() {
            block
                .definitions
                .keys()
                .filter(|it| graph.variables[**it].is_tracked)
                .for_each(|it| definers[*it].push(node));
        }
        let steps = vec![Default::default(); graph.blocks.len()];
        let mut pairing = Pairing { planner: self, graph: &graph, definers, steps, pairs: Vec::new() };
        pairing.declare_shadows();
        for (node, reaching) in reaching_definitions(&graph).iter().enumerate() {
            reaching.iter().for_each(|reaching| pairing.block(node, reaching));
        }
        pairing.place_probes();
    }
}

/// The definitions that reach the start of each block; `None` for a block that nothing reaches.
fn reaching_definitions(graph: &Graph) -> Vec<Option<BTreeSet<Definition>>> {
    let mut reaching = vec![None; graph.blocks.len()];
    let mut pending: BTreeSet<Node> = graph.frames.iter().copied().collect();
    pending.iter().for_each(|frame| reaching[*frame] = Some(BTreeSet::new()));
    while let Some(node) = pending.pop_first() {
        let block = &graph.blocks[node];
        let kept = reaching[node]
            .iter()
            .flatten()
            .copied()
            .filter(|(variable, _)| !block.definitions.contains_key(variable));
        let leaving: Vec<_> =
            kept.chain(block.definitions.keys().map(|variable| (*variable, node))).collect();
        for &next in &block.successors {
            let before = reaching[next].as_ref().map(BTreeSet::len);
            let arriving = reaching[next].get_or_insert_default();
            arriving.extend(&leaving);
            if before != Some(arriving.len()) {
                pending.insert(next);
            }
        }
    }
    reaching
}

impl Pairing<'_, '_> {
    fn shadow(&self, variable: Variable) -> Option<u32> {
        (self.definers[variable].len() > 1).then_some(variable as u32)
    }

    fn declare_shadows(&mut self) {
        for (variable, declared) in self.graph.variables.iter().enumerate() {
            let shadow = self.shadow(variable);
            self.steps[declared.frame][0].extend(shadow.map(FlowStep::Declare));
        }
    }

    fn block(&mut self, node: Node, reaching: &BTreeSet<Definition>) {
        let block = &self.graph.blocks[node];
        for (&variable, usage) in &block.uses {
            let slot = self.count_at(node, 1, variable);
            self.pair(variable, usage, reaching, UseKind::Computation, |index| at(slot, index));
        }
        for &variable in block.definitions.keys() {
            if let Some(shadow) = self.shadow(variable) {
                let index = self.definers[variable].partition_point(|definer| *definer < node) as u32;
                self.steps[node][1].push(FlowStep::Define { shadow, index });
            }
        }
        let Some(predicate) = &block.predicate else { return };
        let mut conditions = Vec::new();
        for (&variable, usage) in &predicate.uses {
            let own = BTreeSet::from([(variable, node)]);
            let reaching = if block.definitions.contains_key(&variable) { &own } else { reaching };
            conditions.extend(self.predicate_use(node, &predicate.choice, variable, usage, reaching));
        }
        if let (Choice::Condition(range, _), false) = (&predicate.choice, conditions.is_empty()) {
            self.probe(range.clone(), block.is_async, Anchor::Condition, conditions);
        }
    }

    /// Adds the pairs of one use in a predicate. Returns the step to take around it, if it is a Boolean condition.
    fn predicate_use(
        &mut self,
        node: Node,
        choice: &Choice,
        variable: Variable,
        usage: &Range<usize>,
        reaching: &BTreeSet<Definition>,
    ) -> Option<FlowStep> {
        match choice {
            Choice::Condition(_, negated) => {
                let slot = self.planner.slots(2 * self.definers[variable].len().max(1) as u32);
                for seen in [true, false] {
                    let kind = UseKind::Condition(seen != *negated);
                    self.pair(variable, usage, reaching, kind, |index| at(slot, 2 * index + u32::from(seen)));
                }
                return Some(FlowStep::CountOutcome { slot, shadow: self.shadow(variable) });
            }
            Choice::Let(matched) => {
                let (tried, held) = (self.count_at(node, 1, variable), self.count_at(*matched, 0, variable));
                self.pair(variable, usage, reaching, UseKind::Condition(true), |index| at(held, index));
                self.pair(variable, usage, reaching, UseKind::Condition(false), |index| {
                    at(tried, index) - at(held, index)
                });
            }
            Choice::Arms(arms) => {
                for (number, arm) in (0..).zip(arms) {
                    let slot = self.count_at(*arm, 0, variable);
                    self.pair(variable, usage, reaching, UseKind::Branch(number), |index| at(slot, index));
                }
            }
        }
        None
    }

    /// Counts by the shadow of `variable` at the start of a block, among the steps of its edge (0) or its own (1).
    fn count_at(&mut self, node: Node, part: usize, variable: Variable) -> Slot {
        let (slot, shadow) =
            (self.planner.slots(self.definers[variable].len().max(1) as u32), self.shadow(variable));
        self.steps[node][part].push(FlowStep::Count { slot, shadow });
        slot
    }

    fn pair(
        &mut self,
        variable: Variable,
        usage: &Range<usize>,
        reaching: &BTreeSet<Definition>,
        kind: UseKind,
        seen: impl Fn(u32) -> Count,
    ) {
        for (index, definer) in
            (0..).zip(&self.definers[variable]).filter(|(_, it)| reaching.contains(&(variable, **it)))
        {
            self.pairs.push(DefUse {
                variable: self.graph.variables[variable].name.clone(),
                definition: self.planner.span(self.graph.blocks[*definer].definitions[&variable].clone()),
                usage: self.planner.span(usage.clone()),
                kind,
                seen: seen(index),
            });
        }
    }

    fn place_probes(mut self) {
        for (block, steps) in self.graph.blocks.iter().zip(std::mem::take(&mut self.steps)) {
            let (steps, (range, anchor)) = (steps.concat(), block.anchor.clone());
            if !steps.is_empty() {
                self.probe(range, block.is_async, anchor, steps);
            }
        }
        self.pairs.sort_by_key(|pair| (pair.usage, pair.definition));
        self.planner.plan.map.def_uses = Some(self.pairs);
    }

    /// Adds a probe outside those of coverage at the same place.
    fn probe(&mut self, range: Range<usize>, is_async: bool, anchor: Anchor, steps: Vec<FlowStep>) {
        let probes = &mut self.planner.plan.probes;
        let mut add = |range, depth, action| probes.push(Probe { range, depth, is_async, action });
        match anchor {
            Anchor::Braces => {
                add(range.start..range.start, 0, Action::OpenBrace);
                add(range.start..range.start, 0, Action::Flow(Anchor::Statement, steps));
                add(range, 0, Action::CloseBrace);
            }
            Anchor::WhileHead => {
                let head =
                    probes.iter_mut().find(|probe| probe.range == range).map(|probe| &mut probe.action);
                if let Some(Action::WhileHead(_, flow)) = head {
                    *flow = steps;
                }
            }
            // It must read the shadows after the probe at the start of its block has set them.
            Anchor::Condition => add(range, 1, Action::Flow(anchor, steps)),
            _ => add(range, 0, Action::Flow(anchor, steps)),
        }
    }
}

fn at(first: Slot, offset: u32) -> Count {
    Slot(first.0 + offset).into()
}
