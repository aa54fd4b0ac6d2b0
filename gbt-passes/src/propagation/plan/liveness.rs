//! Which variables are live before each statement: those that some path reads before it writes them.
//!
//! A variable counts as a whole, so a write to one of its fields is a read. A closure runs where it is written,
//! and a variable that is bound to one stands for what the closure captures.

use super::boundary::{Boundary, Passing, bindings};
use gbt_syntax::{SourceFile, block_range, expr_attributes, expr_range, stmt_range};
use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::{self, Visit};
use syn::{Block, Expr, Label, Lifetime, Pat, Stmt};

/// A live variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Whether it can be read here: its name does not mean a later variable, and it is not plainly lent out.
    pub readable: bool,
}

/// The live variables, in order of declaration, by the offset of each statement, bare arm and closing brace.
pub(super) fn live_variables(
    file: &SourceFile,
    boundary: &Boundary,
    body: &Block,
) -> BTreeMap<usize, Vec<Variable>> {
    let mut graph = Graph { file, names: Vec::new(), nodes: Vec::new(), flow: Flow::default() };
    let mut outputs = BTreeSet::new();
    for parameter in &boundary.parameters {
        let variable = graph.declare(parameter.name.clone());
        if parameter.passing == Passing::Unique {
            outputs.insert(variable);
        }
    }
    graph.visit_block(body);
    graph.solve(&outputs)
}

type VariableId = usize;
type NodeId = usize;

enum Effect {
    Join,
    Read(VariableId),
    Write(VariableId),
    /// A place that is asked about: its offset, and the variables in scope.
    Query(usize, Vec<VariableId>),
}

struct Node {
    effect: Effect,
    predecessors: Vec<NodeId>,
}

/// A loop or a labelled block.
struct Target {
    label: Option<String>,
    /// Where `continue` goes. A block has no such place.
    head: Option<NodeId>,
    breaks: Vec<NodeId>,
}

#[derive(Default)]
struct Flow {
    /// The nodes from which control arrives here.
    frontier: Vec<NodeId>,
    scope: Vec<VariableId>,
    targets: Vec<Target>,
    /// For each variable that is bound to a closure, what it captures.
    captures: BTreeMap<VariableId, Vec<VariableId>>,
    /// Each variable that holds a unique borrow, and what it borrows from. The compiler would tell of these too, but
    /// only after a compilation that is wasted.
    loans: Vec<(VariableId, VariableId)>,
}

struct Graph<'a> {
    file: &'a SourceFile,
    names: Vec<String>,
    nodes: Vec<Node>,
    flow: Flow,
}

impl Graph<'_> {
    fn solve(&self, outputs: &BTreeSet<VariableId>) -> BTreeMap<usize, Vec<Variable>> {
        let mut live = vec![BTreeSet::new(); self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate() {
            let Effect::Read(variable) = node.effect else { continue };
            let mut pending = vec![id];
            while let Some(id) = pending.pop() {
                let writes = matches!(self.nodes[id].effect, Effect::Write(it) if it == variable);
                if !writes && live[id].insert(variable) {
                    pending.extend(&self.nodes[id].predecessors);
                }
            }
        }
        let queries = self.nodes.iter().zip(&live).filter_map(|(node, live)| {
            let Effect::Query(offset, scope) = &node.effect else { return None };
            let variables =
                scope.iter().filter(|it| live.contains(*it) || outputs.contains(*it)).map(|&it| {
                    let name = self.names[it].clone();
                    let is_lent =
                        self.flow.loans.iter().any(|(holder, lent)| *lent == it && live.contains(holder));
                    Variable { readable: self.resolve(scope, &name) == Some(it) && !is_lent, name }
                });
            Some((*offset, variables.collect()))
        });
        queries.collect()
    }

    fn add(&mut self, effect: Effect) -> NodeId {
        let id = self.nodes.len();
        let predecessors = std::mem::replace(&mut self.flow.frontier, vec![id]);
        self.nodes.push(Node { effect, predecessors });
        id
    }

    fn query(&mut self, offset: usize) {
        self.add(Effect::Query(offset, self.flow.scope.clone()));
    }

    fn declare(&mut self, name: String) -> VariableId {
        let variable = self.names.len();
        self.names.push(name);
        self.flow.scope.push(variable);
        self.add(Effect::Write(variable));
        variable
    }

    fn bind(&mut self, pat: &Pat) {
        for name in bindings(pat) {
            self.declare(name);
        }
    }

    fn resolve(&self, scope: &[VariableId], name: &str) -> Option<VariableId> {
        scope.iter().rev().copied().find(|it| self.names[*it] == name)
    }

    fn variable(&self, expr: &Expr) -> Option<VariableId> {
        let Expr::Path(path) = expr else { return None };
        self.resolve(&self.flow.scope, &path.path.get_ident()?.to_string())
    }

    /// The variable that the value of `expr` borrows uniquely, if its form says so.
    fn lender(&self, expr: &Expr) -> Option<VariableId> {
        match expr {
            Expr::Reference(it) if it.mutability.is_some() => self.root(&it.expr),
            Expr::Try(it) => self.lender(&it.expr),
            Expr::MethodCall(it) => match it.method.to_string().as_str() {
                "unwrap" | "expect" => self.lender(&it.receiver),
                name if (name.ends_with("_mut") && name != "borrow_mut") || name.starts_with("debug_") => {
                    self.root(&it.receiver)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The variable that the place `expr` lies in.
    fn root(&self, expr: &Expr) -> Option<VariableId> {
        match expr {
            Expr::Field(it) => self.root(&it.base),
            Expr::Index(it) => self.root(&it.expr),
            Expr::Unary(it) => self.root(&it.expr),
            _ => self.variable(expr).or_else(|| self.lender(expr)),
        }
    }

    fn read(&mut self, variable: VariableId) {
        for read in self.flow.captures.get(&variable).cloned().unwrap_or_else(|| vec![variable]) {
            self.add(Effect::Read(read));
        }
    }

    fn read_name(&mut self, name: &str) {
        if let Some(variable) = self.resolve(&self.flow.scope, name) {
            self.read(variable);
        }
    }

    /// Reads every variable that a macro's arguments name, also inside a format string.
    fn read_tokens(&mut self, tokens: TokenStream) {
        let mut dots = 0;
        for token in tokens {
            match &token {
                TokenTree::Group(group) => self.read_tokens(group.stream()),
                TokenTree::Ident(name) if dots != 1 => self.read_name(&name.to_string()),
                TokenTree::Literal(literal) => {
                    for argument in literal.to_string().replace("{{", "").split('{').skip(1) {
                        self.read_name(argument.split(['}', ':']).next().unwrap_or_default());
                    }
                }
                _ => {}
            }
            dots = if matches!(&token, TokenTree::Punct(it) if it.as_char() == '.') { dots + 1 } else { 0 };
        }
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let depth = self.flow.scope.len();
        visit(self);
        self.flow.scope.truncate(depth);
    }

    /// Visits code that runs at some other time, or on a way that never comes back.
    fn aside(&mut self, visit: impl FnOnce(&mut Self)) {
        let frontier = self.flow.frontier.clone();
        self.scoped(visit);
        self.flow.frontier = frontier;
    }

    /// Visits a loop. `enter` visits its head, after which it may end unless it is `endless`.
    fn repeat(&mut self, label: Option<&Label>, endless: bool, body: &Block, enter: impl FnOnce(&mut Self)) {
        let head = self.add(Effect::Join);
        self.breakable(label, Some(head), |graph| {
            enter(graph);
            let exits = if endless { Vec::new() } else { graph.flow.frontier.clone() };
            graph.visit_block(body);
            let back = std::mem::replace(&mut graph.flow.frontier, exits);
            graph.nodes[head].predecessors.extend(back);
        });
    }

    fn breakable(&mut self, label: Option<&Label>, head: Option<NodeId>, visit: impl FnOnce(&mut Self)) {
        let label = label.map(|it| it.name.ident.to_string());
        self.flow.targets.push(Target { label, head, breaks: Vec::new() });
        self.scoped(visit);
        let breaks = self.flow.targets.pop().into_iter().flat_map(|it| it.breaks);
        self.flow.frontier.extend(breaks);
    }

    fn target(&mut self, label: Option<&Lifetime>) -> Option<&mut Target> {
        let label = label.map(|it| it.ident.to_string());
        let mut targets = self.flow.targets.iter_mut().rev();
        targets.find(|it| if label.is_some() { it.label == label } else { it.head.is_some() })
    }

    fn branch(&mut self, it: &syn::ExprIf) {
        let mut other = Vec::new();
        self.scoped(|graph| {
            graph.visit_expr(&it.cond);
            other = graph.flow.frontier.clone();
            graph.visit_block(&it.then_branch);
        });
        std::mem::swap(&mut other, &mut self.flow.frontier);
        if let Some((_, otherwise)) = &it.else_branch {
            self.visit_expr(otherwise);
        }
        self.flow.frontier.extend(other);
    }

    fn arms(&mut self, it: &syn::ExprMatch) {
        self.visit_expr(&it.expr);
        let start = self.add(Effect::Join);
        let mut ends = Vec::new();
        for arm in it.arms.iter().filter(|arm| self.file.context.cfg.is_live(&arm.attrs)) {
            self.flow.frontier = vec![start];
            self.scoped(|graph| {
                graph.bind(&arm.pat);
                if let Pat::Guard(guard) = &arm.pat {
                    graph.visit_expr(&guard.guard);
                }
                graph.query(expr_range(&arm.body).start);
                graph.visit_expr(&arm.body);
            });
            ends.append(&mut self.flow.frontier);
        }
        self.flow.frontier = ends;
    }

    fn assign(&mut self, place: &Expr) {
        match (self.variable(place), place) {
            (Some(variable), _) => _ = self.add(Effect::Write(variable)),
            (None, Expr::Tuple(tuple)) => tuple.elems.iter().for_each(|it| self.assign(it)),
            (None, _) => self.visit_expr(place),
        }
    }
}

impl Visit<'_> for Graph<'_> {
    fn visit_block(&mut self, block: &Block) {
        self.scoped(|graph| {
            for stmt in compiled_statements(graph.file, block) {
                graph.query(stmt_range(stmt).start);
                graph.visit_stmt(stmt);
            }
            graph.query(block_range(block).end - 1);
        });
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let (first_node, first_variable) = (self.nodes.len(), self.names.len());
        let Some(init) = &local.init else { return self.bind(&local.pat) };
        self.visit_expr(&init.expr);
        if let Some((_, otherwise)) = &init.diverge {
            self.aside(|graph| graph.visit_expr(otherwise));
        }
        let captured = matches!(*init.expr, Expr::Closure(_)).then(|| {
            let reads = self.nodes[first_node..].iter().filter_map(|node| match node.effect {
                Effect::Read(variable) if variable < first_variable => Some(variable),
                _ => None,
            });
            (self.names.len(), reads.collect())
        });
        let lender = self.lender(&init.expr).filter(|_| matches!(local.pat, Pat::Ident(_)));
        self.flow.loans.extend(lender.map(|it| (self.names.len(), it)));
        self.bind(&local.pat);
        self.flow.captures.extend(captured.filter(|(variable, _)| *variable < self.names.len()));
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Path(_) => self.variable(expr).into_iter().for_each(|it| self.read(it)),
            Expr::Assign(it) => {
                self.visit_expr(&it.right);
                self.assign(&it.left);
            }
            Expr::Let(it) => {
                self.visit_expr(&it.expr);
                self.bind(&it.pat);
            }
            Expr::If(it) => self.branch(it),
            Expr::Match(it) => self.arms(it),
            Expr::Loop(it) => self.repeat(it.label.as_ref(), true, &it.body, |_| {}),
            Expr::While(it) => {
                self.repeat(it.label.as_ref(), false, &it.body, |graph| graph.visit_expr(&it.cond))
            }
            Expr::ForLoop(it) => {
                self.visit_expr(&it.expr);
                self.repeat(it.label.as_ref(), false, &it.body, |graph| graph.bind(&it.pat));
            }
            Expr::Block(it) => self.breakable(it.label.as_ref(), None, |graph| graph.visit_block(&it.block)),
            Expr::Closure(it) => self.aside(|graph| {
                it.inputs.iter().for_each(|input| graph.bind(input));
                graph.visit_expr(&it.body);
            }),
            Expr::Async(it) => self.aside(|graph| graph.visit_block(&it.block)),
            Expr::Break(it) => {
                visit::visit_expr_break(self, it);
                let frontier = std::mem::take(&mut self.flow.frontier);
                if let Some(target) = self.target(it.label.as_ref()) {
                    target.breaks.extend(frontier);
                }
            }
            Expr::Continue(it) => {
                let frontier = std::mem::take(&mut self.flow.frontier);
                if let Some(head) = self.target(it.label.as_ref()).and_then(|target| target.head) {
                    self.nodes[head].predecessors.extend(frontier);
                }
            }
            Expr::Return(it) => {
                visit::visit_expr_return(self, it);
                self.flow.frontier.clear();
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, mac: &syn::Macro) {
        self.read_tokens(mac.tokens.clone());
        let name = self.file.standard_macro(mac);
        if matches!(name.as_deref(), Some("panic" | "unreachable" | "todo" | "unimplemented")) {
            self.flow.frontier.clear();
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

/// The statements of `block` that run: neither items nor removed by `cfg`.
pub(super) fn compiled_statements<'a>(file: &SourceFile, block: &'a Block) -> Vec<&'a Stmt> {
    let runs = |stmt: &&Stmt| {
        !matches!(stmt, Stmt::Item(_))
            && !stmt_range(stmt).is_empty()
            && file.context.cfg.is_live(statement_attributes(stmt))
    };
    block.stmts.iter().filter(runs).collect()
}

pub(super) fn statement_attributes(stmt: &Stmt) -> &[syn::Attribute] {
    match stmt {
        Stmt::Local(local) => &local.attrs,
        Stmt::Expr(expr, _) => expr_attributes(expr),
        Stmt::Macro(mac) => &mac.attrs,
        Stmt::Item(_) => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The variables that are live before the statement `here();`. One that cannot be read has a `!`.
    fn live(function: &str) -> String {
        let file = super::super::parse(function);
        let boundary = Boundary::of(&file, &file.functions[0]);
        let variables =
            &live_variables(&file, &boundary, &file.functions[0].body)[&function.find("here").unwrap()];
        let names = variables.iter().map(|it| format!("{}{}", it.name, if it.readable { "" } else { "!" }));
        names.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_variable_dies_after_its_last_read() {
        assert_eq!(
            live("fn f(x: u8) -> u8 { let y = x / 2 + 2; here(); if y < 6 { y % 2 } else { y / 3 } }"),
            "y"
        );
    }

    #[test]
    fn a_write_on_every_path_kills_and_one_on_some_paths_does_not() {
        assert_eq!(live("fn f(mut a: u8, c: bool) -> u8 { here(); if c { a = 1 } else { a = 2 } a }"), "c");
        assert_eq!(live("fn f(mut a: u8, c: bool) -> u8 { here(); if c { a = 1 } a }"), "a c");
        assert_eq!(live("fn f(mut a: u8, mut b: u8) -> u8 { here(); (a, b) = (b, 0); a + b }"), "b");
        assert_eq!(live("fn f(c: bool) -> u8 { let y; here(); if c { y = 1 } else { panic!() } y }"), "c");
    }

    #[test]
    fn loops_carry_reads_round_and_out() {
        assert_eq!(
            live("fn f(n: u8, k: u8) -> u8 { let mut s = 0; for i in 0..n { s += i * k; here(); } s }"),
            "k s"
        );
        assert_eq!(live("fn f(mut n: u8, z: u8) { while n > 0 { n -= 1; here(); } g(z) }"), "n z");
        assert_eq!(live("fn f(a: u8, b: u8) { 'o: loop { g(a); loop { here(); break 'o; } } g(b) }"), "b");
        assert_eq!(
            live("fn f(a: u8, b: u8) { loop { g(a); if h() { here(); continue; } return g(b); } }"),
            "a b"
        );
    }

    #[test]
    fn what_a_caller_can_still_see_stays_live() {
        assert_eq!(
            live("impl S { fn f(&mut self, v: &mut Vec<u8>, w: &[u8]) { here(); return; } }"),
            "self v"
        );
    }

    #[test]
    fn macros_read_their_arguments_and_format_strings() {
        assert_eq!(
            live(r#"fn f(a: u8, b: S, c: u8, d: u8) { here(); m!("{a:?} {{c}}", b.c, 0..d); }"#),
            "a b d"
        );
    }

    #[test]
    fn a_closure_stands_for_what_it_captures() {
        assert_eq!(live("fn f(k: u8, u: u8) -> u8 { let add = |u| u + k; here(); add(1) }"), "k");
    }

    #[test]
    fn patterns_bind_and_shadow() {
        assert_eq!(
            live("fn f(o: O, x: u8) { match o { Some(x) => { here(); g(x) } None => {} } g(x) }"),
            "x! x"
        );
        assert_eq!(live("fn f(o: O) { let Some((a, b)) = o else { return }; here(); g(b) }"), "b");
    }

    #[test]
    fn what_is_lent_out_cannot_be_read_until_the_loan_ends() {
        assert_eq!(live("fn f(s: &mut S) { let e = &mut s.v[0]; here(); *e = 1; }"), "s! e");
        assert_eq!(live("fn f(s: &mut S) { let e = s.v.last_mut().unwrap(); *e = 1; here(); }"), "s");
    }

    #[test]
    fn removed_code_reads_nothing() {
        assert_eq!(live("fn f(a: u8, b: u8) { here(); #[cfg(windows)] g(a); #[cfg(unix)] g(b); }"), "b");
    }
}
