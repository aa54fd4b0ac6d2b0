//! Control dependence: which edges lead to which. Approach levels are distances in this graph.
//!
//! One pass over the nodes of a function's [`Body`] finds it. Code depends on the branch that holds it, and on each
//! earlier fork whose other branch leaves: `?`, `let … else`, an `if` that returns. Code after a loop or a closure
//! depends on what that did.

use super::fitness::Unhashed;
use super::{Edge, EdgeKind, is_exempt};
use gbt_model::generation::{ProbeId, Relation};
use gbt_model::{Branch, Count, Fork, ForkKind, FunctionMap};
use gbt_passes::distance::sites::{DistanceSites, TestSite, TestedRelation};
use gbt_syntax::body::{
    BasicBlockId, Body, BodyNode, BodyView, Chooser, DecisionForm, MatchedArm, NodeId, NodeKind, Steered,
    Steering,
};
use gbt_syntax::{Function, SourceFile};
use std::collections::HashMap;
use std::ops::Range;

/// Some edges, any of which leads to the place in hand.
type Ways = Vec<usize>;

/// The edges of `function`. `probes` gives each probe its number.
pub(super) fn edges(
    file: &SourceFile,
    function: &Function,
    map: &FunctionMap,
    probes: &mut HashMap<ProbeId, usize, Unhashed>,
) -> Vec<Edge> {
    let kind = EdgeKind::Entry { taken: map.entered.clone() };
    let entry = Edge { kind, after: Vec::new(), line: map.span.start.line, when: String::new() };
    let body = &Body::of(file, function, BodyView::EVERY_BUILD);
    let mut pass = Dependence {
        file,
        function,
        body,
        map,
        sites: DistanceSites::of(file, function),
        probes,
        forks: map.forks.iter().filter(|fork| fork.kind != ForkKind::Alternatives).collect(),
        edges: vec![entry],
        ways: vec![Ways::new(); body.blocks().len()],
        arrivals: vec![Ways::new(); body.blocks().len()],
        outcomes: Vec::new(),
        guarded: Vec::new(),
        decided: Vec::new(),
    };
    body.nodes().for_each(|(id, node)| pass.node(id, node));
    // The site map has the last word on what is a branch, also where the body does not go.
    for fork in pass.forks.clone() {
        for branch in &fork.branches {
            pass.chosen(fork, branch, vec![0], 0..0, "a branch is taken".into());
        }
    }
    pass.sides();
    pass.edges
}

struct Dependence<'a> {
    file: &'a SourceFile,
    function: &'a Function,
    body: &'a Body,
    map: &'a FunctionMap,
    sites: DistanceSites,
    probes: &'a mut HashMap<ProbeId, usize, Unhashed>,
    /// The forks that the pass has yet to meet.
    forks: Vec<&'a Fork>,
    edges: Vec<Edge>,
    /// How control gets to each block that the pass has entered. Empty where it cannot.
    ways: Vec<Ways>,
    /// The ways into each block from those that the pass has left. A loop's way back comes too late to count.
    arrivals: Vec<Ways>,
    /// Each condition that waits for its fork, with the ways in which it helps that to succeed and to fail.
    outcomes: Vec<(NodeId, [Ways; 2])>,
    /// For each arm whose guard is under way: its branch, and when that is taken.
    guarded: Vec<Option<(&'a Branch, String)>>,
    /// Each decision that steers a fork, with the branches.
    decided: Vec<(Range<usize>, Ways)>,
}

impl<'a> Dependence<'a> {
    fn node(&mut self, id: NodeId, node: &BodyNode) {
        let (block, range) = (node.block, node.range.clone());
        match &node.kind {
            NodeKind::Enter => self.ways[block.index()] = self.ways_into(block),
            NodeKind::Condition { negated } => self.condition(id, node, *negated),
            NodeKind::Fork { operand, chooser } => return self.fork(block, range, *operand, chooser),
            NodeKind::Decided(steering) => self.steer(block, range, steering),
            NodeKind::Arm(arm) => self.arm(block, range, arm),
            _ => {}
        }
        if self.body[block].nodes.last() == Some(&id) {
            for next in &self.body[block].successors {
                self.arrivals[next.index()].extend(&self.ways[block.index()]);
            }
        }
    }

    fn ways_into(&self, block: BasicBlockId) -> Ways {
        let (frame, arrivals) = (self.body[block].frame, &self.arrivals[block.index()]);
        let arrives =
            |branch: &BasicBlockId| self.ways[branch.index()].iter().all(|way| arrivals.contains(way));
        match &self.body[block].closes {
            // Every branch runs to its end, so none matters to what follows.
            Some(construct) if construct.branches.iter().all(arrives) => {
                self.ways[construct.start.index()].clone()
            }
            _ if self.body[frame].entry == block => {
                self.body.created_in(frame).map_or(vec![0], |outer| self.ways[outer.index()].clone())
            }
            _ => arrivals.clone(),
        }
    }

    fn condition(&mut self, id: NodeId, node: &BodyNode, negated: bool) {
        let (span, ways) = (self.file.source.span(node.range.clone()), self.ways[node.block.index()].clone());
        let mut conditions = self.map.decisions.iter().flat_map(|decision| &decision.conditions);
        let Some(condition) = conditions.find(|condition| condition.span == span) else {
            return self.outcomes.push((id, [ways.clone(), ways]));
        };
        let (probes, relation) = self.probes_at(&node.range);
        let mut ends = [true, false].map(|holds| {
            let counts = [&condition.when_false, &condition.when_true];
            let [taken, otherwise] = [holds, !holds].map(|value| counts[usize::from(value)].clone());
            let kind = EdgeKind::Outcome { taken, otherwise, probes: probes.clone(), relation, holds };
            self.push(kind, ways.clone(), span.start.line, String::new())
        });
        ends.rotate_left(usize::from(negated));
        self.outcomes.push((id, ends));
    }

    fn fork(&mut self, block: BasicBlockId, range: Range<usize>, operand: NodeId, chooser: &Chooser) {
        let ends = match chooser {
            Chooser::Test { .. } | Chooser::Let => {
                let own = self.outcomes.split_off(self.outcomes.partition_point(|(node, _)| *node < operand));
                [0, 1].map(|end| own.iter().flat_map(|(_, ends)| &ends[end]).copied().collect())
            }
            Chooser::LetElse(value) => {
                let whens = self.matching(value.clone(), range.clone());
                self.pair(block, ForkKind::LetElse, range, whens)
            }
            Chooser::Item => {
                let whens = self.saying(range.clone(), ["has an item", "runs out"]);
                self.pair(block, ForkKind::For, range, whens)
            }
            Chooser::Try(value) => {
                let whens = self.saying(value.clone(), ["succeeds", "fails"]);
                self.pair(block, ForkKind::Try, range, whens)
            }
            Chooser::Match(_) | Chooser::Selection => return,
        };
        for (next, ways) in self.body[block].successors.iter().zip(ends) {
            self.arrivals[next.index()].extend(ways);
        }
    }

    /// The two branches of a fork that no decision steers. `range` is also the pattern, if it has one.
    fn pair(
        &mut self,
        block: BasicBlockId,
        kind: ForkKind,
        range: Range<usize>,
        whens: [String; 2],
    ) -> [Ways; 2] {
        let fork = self.meet(&[kind], range.clone());
        [(0, range), (1, 0..0)].map(|(index, pattern)| {
            let ways = self.ways[block.index()].clone();
            match fork.and_then(|fork| Some((fork, fork.branches.get(index)?))) {
                Some((fork, branch)) => self.chosen(fork, branch, ways, pattern, whens[index].clone()),
                None => ways,
            }
        })
    }

    /// Puts the branches of a decision between its conditions and the code that it steers, which starts in `block`.
    fn steer(&mut self, block: BasicBlockId, range: Range<usize>, steering: &Steering) {
        let mut ends = vec![self.ways[block.index()].clone()];
        let branches: Vec<_> = match steering.construct {
            Steered::Guard => self.guarded.pop().flatten().into_iter().collect(),
            Steered::If | Steered::While => {
                ends.push(self.arrivals[steering.otherwise.index()].clone());
                let whens = match &steering.form {
                    DecisionForm::IsTrue(subject) => self.saying(subject.clone(), ["is true", "is false"]),
                    DecisionForm::IsFalse(subject) => self.saying(subject.clone(), ["is false", "is true"]),
                    DecisionForm::Matches { value, pattern } => self.matching(value.clone(), pattern.clone()),
                };
                let fork = self.meet(&[ForkKind::If, ForkKind::Conditional, ForkKind::While], range.clone());
                fork.iter().flat_map(|fork| &fork.branches).zip(whens).collect()
            }
        };
        for ((branch, when), ways) in branches.into_iter().zip(&mut ends) {
            let kind = EdgeKind::Decided { taken: branch.taken.clone(), exempt: is_exempt(branch.exemption) };
            *ways = self.push(kind, std::mem::take(ways), branch.span.start.line, when);
        }
        self.decided.push((range, ends.concat()));
        let mut ends = ends.into_iter();
        self.ways[block.index()] = ends.next().unwrap_or_default();
        if let Some(otherwise) = ends.next() {
            self.arrivals[steering.otherwise.index()] = otherwise;
        }
    }

    fn arm(&mut self, block: BasicBlockId, pattern: Range<usize>, arm: &MatchedArm) {
        let (span, mut ways) =
            (self.file.source.span(pattern.clone()), self.ways[arm.chooser.index()].clone());
        self.meet(&[ForkKind::Match], arm.scrutinee.clone());
        let mut forks = self.map.forks.iter().filter(|fork| fork.kind == ForkKind::Match);
        let found =
            forks.find_map(|fork| Some((fork, fork.branches.iter().find(|branch| branch.span == span)?)));
        let [matches, _] =
            self.matching(arm.scrutinee.clone(), pattern.start..arm.guard.as_ref().unwrap_or(&pattern).end);
        match (found, &arm.guard) {
            (Some((fork, branch)), None) => {
                let anything = || format!("{} is anything else", self.code(arm.scrutinee.clone()));
                let when = if arm.is_wildcard { anything() } else { matches };
                ways = self.chosen(fork, branch, ways, pattern, when);
            }
            (Some((fork, branch)), Some(guard)) => {
                self.guarded.push(Some((branch, matches)));
                // The pattern has matched as often as its guard starts.
                let guard = self.file.source.span(guard.clone());
                let decision = self.map.decisions.iter().find(|decision| decision.span == guard);
                if let Some(first) = decision.and_then(|decision| decision.conditions.first()) {
                    let (taken, otherwise) = (first.entered.clone(), all_taken(fork));
                    let (probes, relation) = self.probes_at(&pattern);
                    let kind = EdgeKind::Outcome { taken, otherwise, probes, relation, holds: true };
                    ways = self.push(kind, ways, span.start.line, String::new());
                }
            }
            (None, Some(_)) => self.guarded.push(None),
            (None, None) => {}
        }
        self.ways[block.index()] = ways;
    }

    fn chosen(
        &mut self,
        fork: &Fork,
        branch: &Branch,
        after: Ways,
        pattern: Range<usize>,
        when: String,
    ) -> Ways {
        let (taken, exempt) = (branch.taken.clone(), is_exempt(branch.exemption));
        let kind =
            EdgeKind::Chosen { taken, siblings: all_taken(fork), probes: self.probes_at(&pattern).0, exempt };
        self.push(kind, after, branch.span.start.line, when)
    }

    fn push(&mut self, kind: EdgeKind, after: Ways, line: u32, when: String) -> Ways {
        self.edges.push(Edge { kind, after, line, when });
        vec![self.edges.len() - 1]
    }

    fn code(&self, range: Range<usize>) -> String {
        format!("`{}`", self.file.source.one_line(range).replace('`', "'").replace(" .", "."))
    }

    fn saying(&self, subject: Range<usize>, predicates: [&str; 2]) -> [String; 2] {
        let subject = self.code(subject);
        predicates.map(|predicate| format!("{subject} {predicate}"))
    }

    fn matching(&self, value: Range<usize>, pattern: Range<usize>) -> [String; 2] {
        let pattern = self.code(pattern);
        self.saying(value, ["matches", "does not match"]).map(|start| format!("{start} {pattern}"))
    }

    /// Takes the fork of one of `kinds` at `range`, unless the site map leaves it out.
    fn meet(&mut self, kinds: &[ForkKind], range: Range<usize>) -> Option<&'a Fork> {
        let span = self.file.source.span(range);
        let index = self.forks.iter().position(|fork| kinds.contains(&fork.kind) && fork.span == span)?;
        Some(self.forks.swap_remove(index))
    }

    fn probe_number(&mut self, probe: ProbeId) -> usize {
        let next = self.probes.len();
        *self.probes.entry(probe).or_insert(next)
    }

    /// The probes that measure how near the condition or pattern at `range` is to holding.
    fn probes_at(&mut self, range: &Range<usize>) -> (Vec<usize>, TestedRelation) {
        if let Some(test) = self.sites.tests.iter().find(|test| test.steers == *range) {
            let (probe, relation) = (test.probe, test.relation);
            return (vec![self.probe_number(probe)], relation);
        }
        let patterns = self.sites.scrutinees.iter().flat_map(|scrutinee| &scrutinee.patterns);
        let probes: Vec<ProbeId> =
            patterns.filter(|pattern| pattern.steers == *range).map(|pattern| pattern.probe).collect();
        (probes.into_iter().map(|probe| self.probe_number(probe)).collect(), TestedRelation::Equal)
    }

    /// Adds the sides of every comparison. One that steers no fork is taken to decide the function's result.
    fn sides(&mut self) {
        for test in std::mem::take(&mut self.sites.tests) {
            let within =
                |range: &Range<usize>| range.start <= test.range.start && test.range.end <= range.end;
            let decision = self.decided.iter().find(|(range, _)| within(range));
            let decides = decision.map_or(vec![0], |(_, ways)| ways.clone());
            let (probe, of_parameter) = (self.probe_number(test.probe), self.compares_parameter(&test));
            let line = self.file.source.position(test.range.start).line;
            let (left, right) = (self.code(test.left.clone()), self.code(test.right.clone()));
            for (side, words) in
                [(Relation::Less, "is below"), (Relation::Equal, "equals"), (Relation::Greater, "is above")]
            {
                let kind = EdgeKind::Side { probe, side, of_parameter, decides: decides.clone() };
                self.push(kind, vec![0], line, format!("{left} {words} {right}"));
            }
        }
    }

    fn compares_parameter(&self, test: &TestSite) -> bool {
        let operands = [&test.left, &test.right].map(|range| self.file.source.slice(range.clone()));
        let is_operand = |input: &syn::FnArg| match input {
            syn::FnArg::Typed(typed) if let syn::Pat::Ident(name) = &*typed.pat => {
                operands.iter().any(|operand| name.ident == operand)
            }
            _ => false,
        };
        test.method.is_none()
            && self.function.signature.iter().flat_map(|signature| &signature.inputs).any(is_operand)
    }
}

fn all_taken(fork: &Fork) -> Count {
    fork.branches.iter().fold(Count::default(), |sum, branch| sum + branch.taken.clone())
}

#[cfg(test)]
mod tests {
    use super::*;
    use gbt_syntax::{Cfg, CoveragePlan, FileContext, Recorded};

    /// When the branches are taken that the `?` of `last()?`, at the end of `code`, depends on.
    fn dependence(code: &str) -> Vec<String> {
        let context = FileContext::new("src/lib.rs", "demo", Cfg::unknown());
        let file = SourceFile::parse(format!("fn f() {{ {code} }}"), &context).unwrap();
        let map = CoveragePlan::of(&file, &file.functions[0], Recorded::default()).map;
        let edges = edges(&file, &file.functions[0], &map, &mut HashMap::default());
        let last = edges.iter().find(|edge| edge.when == "`last()` succeeds").unwrap();
        let ways = std::collections::BTreeSet::from_iter(&last.after);
        ways.into_iter().map(|way| edges[*way].when.clone()).collect()
    }

    #[test]
    fn code_depends_on_its_branch_and_on_the_forks_that_may_leave_before_it() {
        let cases: [(&str, &[&str]); 8] = [
            ("if a { g() } else { h() } last()?;", &[""]),
            ("if !a { return } last()?;", &["`a` is true"]),
            (
                "match a { 0 => return, 1 if b => {} _ => {} } last()?;",
                &["`a` matches `1 if b`", "`a` is anything else"],
            ),
            ("let Some(b) = a else { return }; g(|| last()?);", &["`a` matches `Some(b)`"]),
            ("while a { g()?; } last()?;", &[""]),
            ("for a in g()? { last()?; }", &["`g()?` has an item"]),
            ("for a in g()? {} last()?;", &["`g()` succeeds"]),
            ("vec![g()?]; last()?;", &["`g()` succeeds"]),
        ];
        for (code, expected) in cases {
            assert_eq!(dependence(code), expected, "{code}");
        }
    }
}
