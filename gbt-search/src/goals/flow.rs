//! Control dependence: which edges lead to which. Approach levels are distances in this graph.
//!
//! Rust's control flow is structured, so one walk of the syntax finds it. Code depends on the branch that holds
//! it, and on each earlier fork whose other branch leaves: `?`, `let … else`, an `if` that returns.

use super::fitness::Unhashed;
use super::{Edge, EdgeKind, is_exempt};
use gbt_model::generation::{ProbeId, Side};
use gbt_model::{Branch, Condition, Count, Fork, ForkKind, FunctionMap};
use gbt_passes::distance::sites::{DistanceSites, OperandTest, Relation, split_guard};
use gbt_syntax::{Function, SourceFile, expr_range, range_of, unparenthesized};
use std::collections::HashMap;
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr};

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
    let mut walk = Walk {
        file,
        function,
        map,
        sites: DistanceSites::of(file, function),
        probes,
        forks: map.forks.iter().collect(),
        edges: vec![entry],
        ways: vec![0],
        decided: Vec::new(),
    };
    walk.visit_block(&function.body);
    // The site map has the last word on what is a branch, also where this walk does not go.
    for fork in std::mem::take(&mut walk.forks) {
        walk.ways = vec![0];
        fork.branches
            .iter()
            .for_each(|branch| _ = walk.chosen(fork, branch, 0..0, "a branch is taken".into()));
    }
    walk.sides();
    walk.edges
}

struct Walk<'a> {
    file: &'a SourceFile,
    function: &'a Function,
    map: &'a FunctionMap,
    sites: DistanceSites,
    probes: &'a mut HashMap<ProbeId, usize, Unhashed>,
    /// The forks that the walk has yet to meet.
    forks: Vec<&'a Fork>,
    edges: Vec<Edge>,
    /// How control gets to the code in hand. Empty where it cannot.
    ways: Ways,
    /// Each decision that steers a fork, with the branches.
    decided: Vec<(Range<usize>, Ways)>,
}

impl<'a> Walk<'a> {
    fn push(&mut self, kind: EdgeKind, after: Ways, line: u32, when: String) -> Ways {
        self.edges.push(Edge { kind, after, line, when });
        vec![self.edges.len() - 1]
    }

    fn code(&self, range: Range<usize>) -> String {
        format!("`{}`", self.file.source.one_line(range).replace('`', "'").replace(" .", "."))
    }

    /// Takes the outermost fork of one of `kinds` that starts in `range`.
    fn fork(&mut self, kinds: &[ForkKind], range: Range<usize>) -> Option<&'a Fork> {
        let span = self.file.source.span(range);
        let inside = |fork: &&Fork| kinds.contains(&fork.kind) && span.contains(fork.span.start);
        let outermost = |(_, fork): &(usize, &&Fork)| (fork.span.start, std::cmp::Reverse(fork.span.end));
        let (index, _) =
            self.forks.iter().enumerate().filter(|(_, fork)| inside(fork)).min_by_key(outermost)?;
        Some(self.forks.swap_remove(index))
    }

    fn probe_number(&mut self, probe: ProbeId) -> usize {
        let next = self.probes.len();
        *self.probes.entry(probe).or_insert(next)
    }

    /// The probes that measure how near the condition or pattern at `range` is to holding.
    fn probes_at(&mut self, range: &Range<usize>) -> (Vec<usize>, Relation) {
        if let Some(test) = self.sites.tests.iter().find(|test| test.steers == *range) {
            let (probe, relation) = (test.probe, test.relation);
            return (vec![self.probe_number(probe)], relation);
        }
        let patterns = self.sites.scrutinees.iter().flat_map(|it| &it.patterns);
        let probes: Vec<ProbeId> = patterns.filter(|it| it.steers == *range).map(|it| it.probe).collect();
        (probes.into_iter().map(|probe| self.probe_number(probe)).collect(), Relation::Equal)
    }

    fn condition(&self, expr: &Expr) -> Option<&'a Condition> {
        let span = self.file.source.span(expr_range(expr));
        self.map.decisions.iter().flat_map(|it| &it.conditions).find(|it| it.span == span)
    }

    /// Walks a decision, and gives the ways in which it ends true and false.
    fn decide(&mut self, expr: &Expr) -> [Ways; 2] {
        let expr = unparenthesized(expr);
        let condition = self.condition(expr);
        match expr {
            Expr::Unary(not) if matches!(not.op, syn::UnOp::Not(_)) => {
                let [holds, fails] = self.decide(&not.expr);
                return [fails, holds];
            }
            Expr::Binary(both) if matches!(both.op, BinOp::And(_) | BinOp::Or(_)) => {
                let goes_on = usize::from(matches!(both.op, BinOp::Or(_)));
                let left = self.decide(&both.left);
                self.ways.clone_from(&left[goes_on]);
                let mut ends = self.decide(&both.right);
                ends[1 - goes_on].extend(&left[1 - goes_on]);
                return ends;
            }
            Expr::Binary(both)
                if condition.is_none()
                    && matches!(both.op, BinOp::BitAnd(_) | BinOp::BitOr(_) | BinOp::BitXor(_)) =>
            {
                let (left, right) = (self.decide(&both.left), self.decide(&both.right));
                return [0, 1].map(|outcome| [&left[outcome][..], &right[outcome]].concat());
            }
            _ => self.visit_expr(expr),
        }
        let Some(condition) = condition else { return [self.ways.clone(), self.ways.clone()] };
        let (probes, relation) = self.probes_at(&expr_range(expr));
        let counts = [&condition.when_true, &condition.when_false];
        [0, 1].map(|index| {
            let (taken, otherwise) = (counts[index].clone(), counts[1 - index].clone());
            let kind =
                EdgeKind::Outcome { taken, otherwise, probes: probes.clone(), relation, holds: index == 0 };
            self.push(kind, self.ways.clone(), condition.span.start.line, String::new())
        })
    }

    /// Walks the condition of an `if` or a `while`, and gives its two branches.
    fn branches(&mut self, kinds: &[ForkKind], condition: &Expr) -> [Ways; 2] {
        let range = expr_range(condition);
        let fork = self.fork(kinds, range.clone());
        let mut ends = self.decide(condition);
        let words = match condition {
            Expr::Let(binding) => ["matches", "does not match"].map(|verb| {
                format!(
                    "{} {verb} {}",
                    self.code(expr_range(&binding.expr)),
                    self.code(range_of(&binding.pat))
                )
            }),
            Expr::Unary(not) if matches!(not.op, syn::UnOp::Not(_)) => ["false", "true"]
                .map(|value| format!("{} is {value}", self.code(expr_range(unparenthesized(&not.expr))))),
            _ => ["true", "false"].map(|value| format!("{} is {value}", self.code(range.clone()))),
        };
        for ((branch, ways), when) in fork.iter().flat_map(|it| &it.branches).zip(&mut ends).zip(words) {
            *ways = self.decided(branch, std::mem::take(ways), when);
        }
        self.decided.push((range, ends.concat()));
        ends
    }

    fn decided(&mut self, branch: &Branch, after: Ways, when: String) -> Ways {
        let kind = EdgeKind::Decided { taken: branch.taken.clone(), exempt: is_exempt(branch.exemption) };
        self.push(kind, after, branch.span.start.line, when)
    }

    fn chosen(&mut self, fork: &Fork, branch: &Branch, pattern: Range<usize>, when: String) -> Ways {
        let (taken, exempt) = (branch.taken.clone(), is_exempt(branch.exemption));
        let kind =
            EdgeKind::Chosen { taken, siblings: all_taken(fork), probes: self.probes_at(&pattern).0, exempt };
        self.push(kind, self.ways.clone(), branch.span.start.line, when)
    }

    /// The two branches of a fork that no decision steers. `range` is also the pattern, if it has one.
    fn pair(&mut self, kind: ForkKind, range: Range<usize>, subject: String, verbs: [&str; 2]) -> [Ways; 2] {
        let fork = self.fork(&[kind], range.clone());
        [(0, range), (1, 0..0)].map(|(index, pattern)| {
            match fork.and_then(|it| Some((it, it.branches.get(index)?))) {
                Some((fork, branch)) => {
                    self.chosen(fork, branch, pattern, format!("{subject} {}", verbs[index]))
                }
                None => self.ways.clone(),
            }
        })
    }

    /// Walks `body` from `start`, and says whether it can end other than at its end.
    fn arm(&mut self, start: &Ways, ends: &mut Ways, body: impl FnOnce(&mut Self)) -> bool {
        self.ways.clone_from(start);
        body(self);
        ends.extend(&self.ways);
        self.ways != *start
    }

    fn visit_if(&mut self, it: &syn::ExprIf) {
        let (before, mut ends) = (self.ways.clone(), Ways::new());
        let [then, otherwise] = self.branches(&[ForkKind::If, ForkKind::Conditional], &it.cond);
        let mut leaves = self.arm(&then, &mut ends, |walk| walk.visit_block(&it.then_branch));
        leaves |= self
            .arm(&otherwise, &mut ends, |walk| it.else_branch.iter().for_each(|it| walk.visit_expr(&it.1)));
        self.ways = if leaves { ends } else { before };
    }

    fn visit_match(&mut self, it: &syn::ExprMatch) {
        let fork = self.fork(&[ForkKind::Match], expr_range(&it.expr)).filter(|_| it.arms.len() > 1);
        self.visit_expr(&it.expr);
        let (before, mut ends, mut leaves) = (self.ways.clone(), Ways::new(), false);
        for arm in &it.arms {
            self.ways.clone_from(&before);
            let start = self.enter_arm(fork, &it.expr, arm);
            leaves |= self.arm(&start, &mut ends, |walk| walk.visit_expr(&arm.body));
        }
        self.ways = if leaves { ends } else { before };
    }

    fn enter_arm(&mut self, fork: Option<&Fork>, scrutinee: &Expr, arm: &syn::Arm) -> Ways {
        let (pattern, guard) = split_guard(&arm.pat);
        let span = self.file.source.span(range_of(&arm.pat));
        let found =
            fork.and_then(|fork| Some((fork, fork.branches.iter().find(|it| span.contains(it.span.start))?)));
        let Some((fork, branch)) = found else { return self.ways.clone() };
        let when = match pattern {
            syn::Pat::Wild(_) if guard.is_none() => {
                format!("{} is anything else", self.code(expr_range(scrutinee)))
            }
            _ => format!("{} matches {}", self.code(expr_range(scrutinee)), self.code(range_of(&arm.pat))),
        };
        let Some(guard) = guard else { return self.chosen(fork, branch, range_of(pattern), when) };
        if let Some(first) = self.condition(gbt_syntax::Leaves::of(guard).leaves[0].expr) {
            let (taken, (probes, relation)) = (first.entered.clone(), self.probes_at(&range_of(pattern)));
            let kind = EdgeKind::Outcome { taken, otherwise: all_taken(fork), probes, relation, holds: true };
            self.ways = self.push(kind, self.ways.clone(), span.start.line, String::new());
        }
        let [holds, _] = self.decide(guard);
        let ways = self.decided(branch, holds, when);
        self.decided.push((expr_range(guard), ways.clone()));
        ways
    }

    /// Walks code that may not run, and after which control is as it was before.
    fn aside(&mut self, walk: impl FnOnce(&mut Self)) {
        let before = self.ways.clone();
        walk(self);
        self.ways = before;
    }

    /// Adds the sides of every comparison. One that steers no fork is taken to decide the function's result.
    fn sides(&mut self) {
        for test in std::mem::take(&mut self.sites.tests) {
            let within =
                |range: &Range<usize>| range.start <= test.range.start && test.range.end <= range.end;
            let decides = self
                .decided
                .iter()
                .find(|(range, _)| within(range))
                .map_or(vec![0], |(_, ways)| ways.clone());
            let (probe, of_parameter) = (self.probe_number(test.probe), self.compares_parameter(&test));
            let line = self.file.source.position(test.range.start).line;
            for (side, words) in
                [(Side::Less, "is below"), (Side::Equal, "equals"), (Side::Greater, "is above")]
            {
                let when =
                    format!("{} {words} {}", self.code(test.left.clone()), self.code(test.right.clone()));
                self.push(
                    EdgeKind::Side { probe, side, of_parameter, decides: decides.clone() },
                    vec![0],
                    line,
                    when,
                );
            }
        }
    }

    fn compares_parameter(&self, test: &OperandTest) -> bool {
        let operands = [&test.left, &test.right].map(|range| self.file.source.slice(range.clone()));
        let named = |input: &syn::FnArg| match input {
            syn::FnArg::Typed(it) if let syn::Pat::Ident(it) = &*it.pat => {
                operands.iter().any(|text| it.ident == text)
            }
            _ => false,
        };
        test.method.is_none() && self.function.signature.iter().flat_map(|it| &it.inputs).any(named)
    }
}

impl Visit<'_> for Walk<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::If(it) => self.visit_if(it),
            Expr::Match(it) => self.visit_match(it),
            Expr::While(it) => self.aside(|walk| {
                [walk.ways, _] = walk.branches(&[ForkKind::While], &it.cond);
                walk.visit_block(&it.body);
            }),
            Expr::ForLoop(it) => self.aside(|walk| {
                let range = expr_range(&it.expr);
                [walk.ways, _] =
                    walk.pair(ForkKind::For, range.clone(), walk.code(range), ["has an item", "runs out"]);
                walk.visit_expr(&it.expr);
                walk.visit_block(&it.body);
            }),
            Expr::Try(it) => {
                self.visit_expr(&it.expr);
                let subject = self.code(expr_range(&it.expr));
                [self.ways, _] =
                    self.pair(ForkKind::Try, range_of(&it.question_token), subject, ["succeeds", "fails"]);
            }
            Expr::Binary(it) if matches!(it.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.aside(|walk| _ = walk.decide(expr))
            }
            Expr::Loop(_)
            | Expr::Closure(_)
            | Expr::Async(_)
            | Expr::Block(syn::ExprBlock { label: Some(_), .. }) => {
                self.aside(|walk| visit::visit_expr(walk, expr));
            }
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => {
                visit::visit_expr(self, expr);
                self.ways.clear();
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else { return };
        self.visit_expr(&init.expr);
        if let Some((_, otherwise)) = &init.diverge {
            let pattern = self.code(range_of(&local.pat));
            let verbs = [&format!("matches {pattern}")[..], &format!("does not match {pattern}")];
            let subject = self.code(expr_range(&init.expr));
            let [matched, failed] = self.pair(ForkKind::LetElse, range_of(&local.pat), subject, verbs);
            self.ways = failed;
            self.visit_expr(otherwise);
            self.ways = matched;
        }
    }

    fn visit_macro(&mut self, mac: &syn::Macro) {
        let arguments = self.file.macro_arguments(mac).unwrap_or_default();
        self.aside(|walk| arguments.exprs.iter().for_each(|expr| walk.visit_expr(expr)));
        self.aside(|walk| arguments.guard.iter().for_each(|guard| _ = walk.decide(guard)));
        if self
            .file
            .standard_macro(mac)
            .is_some_and(|it| matches!(&*it, "panic" | "unreachable" | "todo" | "unimplemented"))
        {
            self.ways.clear();
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

fn all_taken(fork: &Fork) -> Count {
    fork.branches.iter().fold(Count::default(), |sum, branch| sum + branch.taken.clone())
}
