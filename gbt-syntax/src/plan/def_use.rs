//! Def-use pairs, by basic block as in ATAC, and the probes that count them.
//!
//! A variable with several definitions gets a shadow, which holds the number of the last. One probe at the start of a
//! block counts the block's uses by their shadows, and then sets the shadows of what the block defines.

use super::usage::{BlockUsage, ReachingDefinitions, has_pairs, reaching_definitions, usage};
use super::{Action, Anchor, Counting, CoveragePlanner, CoverageProbe, FlowStep};
use crate::body::{BasicBlockId, BindingId, Body, BodyView, Chooser, FrameKind, NodeKind};
use gbt_model::{Count, DefUse, Slot, UseKind};
use std::ops::Range;

/// The steps of a probe that belong to the edge into its block, which come first, and those of the block itself.
const ON_EDGE: usize = 0;
const IN_BLOCK: usize = 1;

struct PairCounting<'a, 'b> {
    planner: &'a mut CoveragePlanner<'b>,
    body: &'a Body,
    usage: &'a [BlockUsage],
    /// For each variable, the blocks that define it. A shadow is an index into this list.
    definers: Vec<Vec<BasicBlockId>>,
    /// For each variable, the number of its shadow, if it needs one.
    shadows: Vec<Option<u32>>,
    /// For each block, the steps of its probe.
    steps: Vec<[Vec<FlowStep>; 2]>,
    pairs: Vec<DefUse>,
}

/// A use of a variable, with the definitions that reach it.
#[derive(Clone, Copy)]
struct ReachedUse<'a> {
    variable: BindingId,
    range: &'a Range<usize>,
    reaching: &'a ReachingDefinitions,
}

impl CoveragePlanner<'_> {
    pub(super) fn add_def_uses(&mut self) {
        let body = &Body::of(self.file, self.function, BodyView::EVERY_BUILD);
        let usage = &usage(body);
        let mut counting = PairCounting {
            planner: self,
            body,
            usage,
            definers: definers(body, usage),
            shadows: vec![None; body.bindings().len()],
            steps: vec![Default::default(); usage.len()],
            pairs: Vec::new(),
        };
        counting.declare_shadows();
        for ((block, _), reaching) in body.blocks().zip(reaching_definitions(body, usage)) {
            reaching.iter().for_each(|reaching| counting.block(block, reaching));
        }
        counting.place_probes();
    }
}

/// The blocks that define each variable. One that is defined under a `cfg`, or in a closure that captures it,
/// cannot be followed, and has none.
fn definers(body: &Body, usage: &[BlockUsage]) -> Vec<Vec<BasicBlockId>> {
    let mut definers = vec![Vec::new(); body.bindings().len()];
    for ((block, _), usage) in body.blocks().zip(usage) {
        usage.definitions.keys().for_each(|variable| definers[variable.index()].push(block));
    }
    for ((_, variable), blocks) in body.bindings().zip(&mut definers) {
        if variable.is_conditional || blocks.iter().any(|block| body[*block].frame != variable.frame) {
            blocks.clear();
        }
    }
    definers
}

impl PairCounting<'_, '_> {
    fn declare_shadows(&mut self) {
        let body = self.body;
        let counted = body.bindings().filter(|(_, variable)| has_pairs(body, variable.frame));
        for (shadow, (id, variable)) in (0..).zip(counted) {
            if self.definers[id.index()].len() > 1 {
                self.shadows[id.index()] = Some(shadow);
                self.steps[body[variable.frame].entry.index()][ON_EDGE].push(FlowStep::Declare(shadow));
            }
        }
    }

    fn block(&mut self, block: BasicBlockId, reaching: &ReachingDefinitions) {
        let usage = &self.usage[block.index()];
        for (&variable, range) in &usage.computations {
            let slot = self.count_at(block, IN_BLOCK, variable);
            self.pair(ReachedUse { variable, range, reaching }, UseKind::Computation, |index| {
                at(slot, index)
            });
        }
        for variable in usage.definitions.keys() {
            if let Some(shadow) = self.shadows[variable.index()] {
                let index =
                    self.definers[variable.index()].partition_point(|definer| *definer < block) as u32;
                self.steps[block.index()][IN_BLOCK].push(FlowStep::Define { shadow, index });
            }
        }
        let Some(last) = self.body[block].nodes.last().map(|last| &self.body[*last]) else { return };
        let NodeKind::Fork { chooser, .. } = &last.kind else { return };
        let mut conditions = Vec::new();
        for (&variable, range) in &usage.predicate {
            let own = ReachingDefinitions::from([(variable, block)]);
            let reaching = if usage.definitions.contains_key(&variable) { &own } else { reaching };
            conditions.extend(self.predicate_use(block, chooser, ReachedUse { variable, range, reaching }));
        }
        if !conditions.is_empty() {
            self.probe(block, (last.range.clone(), Anchor::Condition), conditions);
        }
    }

    /// Adds the pairs of one use in a predicate. Returns the step to take around it, if it is a Boolean condition.
    fn predicate_use(
        &mut self,
        block: BasicBlockId,
        chooser: &Chooser,
        used: ReachedUse<'_>,
    ) -> Option<FlowStep> {
        let variable = used.variable;
        match chooser {
            Chooser::Test { negated } => {
                let slot = self.planner.slots(2 * self.counters(variable));
                for seen in [true, false] {
                    let kind = UseKind::Condition(seen != *negated);
                    self.pair(used, kind, |index| at(slot, 2 * index + u32::from(seen)));
                }
                return Some(FlowStep::CountOutcome { slot, shadow: self.shadows[variable.index()] });
            }
            Chooser::Let | Chooser::LetElse(_) => {
                let tried = self.count_at(block, IN_BLOCK, variable);
                let held = self.count_at(self.body[block].successors[0], ON_EDGE, variable);
                self.pair(used, UseKind::Condition(true), |index| at(held, index));
                self.pair(used, UseKind::Condition(false), |index| at(tried, index) - at(held, index));
            }
            Chooser::Match(arms) => {
                for (number, arm) in (0..).zip(arms) {
                    let slot = self.count_at(*arm, ON_EDGE, variable);
                    self.pair(used, UseKind::Branch(number), |index| at(slot, index));
                }
            }
            Chooser::Item | Chooser::Try(_) | Chooser::Selection => {}
        }
        None
    }

    /// How many counters tell the definitions of `variable` apart.
    fn counters(&self, variable: BindingId) -> u32 {
        self.definers[variable.index()].len().max(1) as u32
    }

    /// Counts by the shadow of `variable` in one `part` of the probe at the start of `block`.
    fn count_at(&mut self, block: BasicBlockId, part: usize, variable: BindingId) -> Slot {
        let (slot, shadow) = (self.planner.slots(self.counters(variable)), self.shadows[variable.index()]);
        self.steps[block.index()][part].push(FlowStep::Count { slot, shadow });
        slot
    }

    fn pair(&mut self, used: ReachedUse<'_>, kind: UseKind, seen: impl Fn(u32) -> Count) {
        let ReachedUse { variable, range, reaching } = used;
        for (index, definer) in (0..).zip(&self.definers[variable.index()]) {
            if reaching.contains(&(variable, *definer)) {
                self.pairs.push(DefUse {
                    variable: self.body[variable].name.clone(),
                    definition: self.planner.span(self.usage[definer.index()].definitions[&variable].clone()),
                    usage: self.planner.span(range.clone()),
                    kind,
                    seen: seen(index),
                });
            }
        }
    }

    fn place_probes(mut self) {
        for ((block, _), steps) in self.body.blocks().zip(std::mem::take(&mut self.steps)) {
            let steps = steps.concat();
            if !steps.is_empty() {
                self.probe(block, self.usage[block.index()].anchor.clone(), steps);
            }
        }
        self.pairs.sort_by_key(|pair| (pair.usage, pair.definition));
        self.planner.plan.map.def_uses = Some(self.pairs);
    }

    /// Adds a probe outside those of coverage at the same place.
    fn probe(&mut self, block: BasicBlockId, (range, anchor): (Range<usize>, Anchor), steps: Vec<FlowStep>) {
        let counting = match self.body[self.body[block].frame].kind {
            FrameKind::Async => Counting::Future,
            _ if self.planner.function.may_be_constant() => Counting::Constant,
            _ => Counting::Frame,
        };
        let probes = &mut self.planner.plan.probes;
        let mut add =
            |range, depth, action| probes.push(CoverageProbe { range, depth, counting, part: None, action });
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

#[cfg(test)]
mod tests {
    use crate::{Cfg, CoveragePlan, FileContext, Recorded, SourceFile};
    use gbt_model::UseKind;

    /// The pairs of `fn f(n: u8) { code }`, each as its variable, the lines of its two ends, and `c` or `p`.
    fn pairs(code: &str) -> Vec<String> {
        let context = FileContext::new("src/lib.rs", "demo", Cfg::unknown());
        let file = SourceFile::parse(format!("fn f(n: u8) {{\n{code} }}"), &context).unwrap();
        let plan = CoveragePlan::of(&file, &file.functions[0], Recorded { states: false, data_flow: true });
        let describe = |pair: &gbt_model::DefUse| {
            let kind = if pair.kind == UseKind::Computation { 'c' } else { 'p' };
            format!("{} {}-{}{kind}", pair.variable, pair.definition.start.line, pair.usage.start.line)
        };
        plan.map.def_uses.iter().flatten().map(describe).collect()
    }

    #[test]
    fn a_bound_of_a_range_in_a_closed_macro_is_a_use() {
        assert_eq!(pairs("g()?; m!(v[..n]);"), ["n 1-2c"]);
        assert_eq!(pairs("g()?; m!(v.n);"), [""; 0]);
    }

    #[test]
    fn a_use_inside_a_scrutinee_is_not_hidden_by_a_later_definition() {
        assert_eq!(pairs("if let A = { g()?;\n n += 1; g()? } {}"), ["n 1-3c"]);
    }

    #[test]
    fn a_definition_in_a_failed_guard_reaches_later_arms() {
        assert_eq!(pairs("match g() { 0 if { n = 1; h() } => {}\n _ => n }"), ["n 1-3c", "n 2-3c"]);
    }

    #[test]
    fn the_guard_of_matches_is_part_of_the_predicate_around_it() {
        assert_eq!(pairs("if matches!(g(), Some(m) if m > n && m < 9) {}"), ["n 1-2p", "n 1-2p"]);
        assert_eq!(pairs("if matches!(g(), Some(n) if n > 0) {}"), [""; 0]);
    }
}
