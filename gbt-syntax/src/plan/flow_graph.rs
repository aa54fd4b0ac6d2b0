//! The basic blocks of a function, with the variables that each defines and uses.

use super::Anchor;
use super::statement::start_with_attributes;
use super::states::bindings;
use super::wiring::{Next, wire};
use crate::{Leaves, SourceFile, expr_attributes, expr_range, first_offset, unparenthesized};
use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeMap;
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Ident, Lifetime, Pat, Stmt};

/// Indices into a [`Graph`]'s lists.
pub(super) type Node = usize;
pub(super) type Variable = usize;

/// The first occurrence of each variable.
pub(super) type Occurrences = BTreeMap<Variable, Range<usize>>;

#[derive(Default)]
pub(super) struct Graph {
    pub blocks: Vec<BasicBlock>,
    pub variables: Vec<Declared>,
    /// The first block of the function, and of each closure and async block.
    pub frames: Vec<Node>,
}

pub(super) struct Declared {
    pub name: String,
    /// The first block of its function, closure or async block.
    pub frame: Node,
    /// Whether its definitions can be followed. Those in a closure that captures it, or under a `cfg`, cannot.
    pub is_tracked: bool,
}

/// A stretch of code with no branching.
pub(super) struct BasicBlock {
    pub anchor: (Range<usize>, Anchor),
    pub is_async: bool,
    pub successors: Vec<Node>,
    /// The computations that use a value from before the block.
    pub uses: Occurrences,
    /// The last definition of each variable.
    pub definitions: Occurrences,
    pub predicate: Option<Predicate>,
}

/// What a block ends by choosing on.
pub(super) struct Predicate {
    pub uses: Occurrences,
    pub choice: Choice,
}

pub(super) enum Choice {
    /// A Boolean condition at these bytes, which are those of its negation if the flag is set.
    Condition(Range<usize>, bool),
    /// A `let`, whose success goes to this block.
    Let(Node),
    /// A `match`, with the first block of each arm.
    Arms(Vec<Node>),
}

/// A loop or a labelled block around the walk.
struct Target {
    label: Option<Ident>,
    /// Where `continue` goes, in a loop.
    head: Option<Node>,
    exit: Node,
}

pub(super) struct Builder<'a> {
    file: &'a SourceFile,
    graph: Graph,
    current: Node,
    frame: Node,
    /// The variables in scope, the innermost last.
    scope: Vec<Variable>,
    targets: Vec<Target>,
    /// The uses in the predicate that is being walked, with the block that each is in.
    predicate: Option<Vec<(Node, Variable, Range<usize>)>>,
    /// For each closure around the walk: its first block, and the block that creates it.
    creators: Vec<(Node, Node)>,
    under_cfg: bool,
}

impl<'a> Builder<'a> {
    pub(super) fn build(file: &'a SourceFile, function: &crate::Function) -> Graph {
        let (scope, targets, creators) = (Vec::new(), Vec::new(), Vec::new());
        let mut builder = Self {
            file,
            graph: Graph::default(),
            current: 0,
            frame: 0,
            scope,
            targets,
            predicate: None,
            creators,
            under_cfg: false,
        };
        builder.add_block(start_of(&function.body), function.is_async);
        builder.graph.frames.push(0);
        for input in function.signature.iter().flat_map(|signature| &signature.inputs) {
            match input {
                syn::FnArg::Receiver(it) => builder.declare(&Ident::from(it.self_token), true),
                syn::FnArg::Typed(it) => builder.bind(&it.pat),
            }
        }
        builder.visit_block(&function.body);
        builder.graph
    }

    fn add_block(&mut self, anchor: (Range<usize>, Anchor), is_async: bool) -> Node {
        let (uses, definitions) = (Occurrences::new(), Occurrences::new());
        self.graph.blocks.push(BasicBlock {
            anchor,
            is_async,
            successors: Vec::new(),
            uses,
            definitions,
            predicate: None,
        });
        self.graph.blocks.len() - 1
    }

    fn block(&mut self, anchor: (Range<usize>, Anchor)) -> Node {
        self.add_block(anchor, self.graph.blocks[self.frame].is_async)
    }

    fn after(&mut self, expr: &Expr) -> Node {
        self.block((expr_range(expr), Anchor::After))
    }

    fn edge(&mut self, to: Node) {
        self.graph.blocks[self.current].successors.push(to);
    }

    fn go_to(&mut self, block: Node) {
        self.edge(block);
        self.current = block;
    }

    fn declare(&mut self, name: &Ident, is_defined: bool) {
        self.scope.push(self.graph.variables.len());
        self.graph.variables.push(Declared {
            name: name.to_string(),
            frame: self.frame,
            is_tracked: !self.under_cfg,
        });
        if is_defined {
            self.define(name);
        }
    }

    fn bind(&mut self, pattern: &Pat) {
        bindings(pattern)
            .into_iter()
            .filter(|name| !crate::is_metavariable(name))
            .for_each(|name| self.declare(name, true));
    }

    fn find(&self, name: &Ident) -> Option<Variable> {
        self.scope.iter().rev().copied().find(|variable| *name == self.graph.variables[*variable].name)
    }

    fn define(&mut self, name: &Ident) {
        let Some(variable) = self.find(name) else { return };
        let declared = &mut self.graph.variables[variable];
        declared.is_tracked &= declared.frame == self.frame && !self.under_cfg;
        self.graph.blocks[self.current].definitions.insert(variable, name.span().byte_range());
    }

    fn usage(&mut self, name: &Ident) {
        let Some(variable) = self.find(name) else { return };
        let (frame, range) = (self.graph.variables[variable].frame, name.span().byte_range());
        // A closure uses what it captures when it is created.
        match (self.creators.iter().find(|(closure, _)| *closure > frame), &mut self.predicate) {
            (Some(&(_, creator)), _) => self.computation(creator, variable, range),
            (None, Some(uses)) => uses.push((self.current, variable, range)),
            (None, None) => self.computation(self.current, variable, range),
        }
    }

    fn computation(&mut self, block: Node, variable: Variable, range: Range<usize>) {
        let block = &mut self.graph.blocks[block];
        if !block.definitions.contains_key(&variable) {
            block.uses.entry(variable).or_insert(range);
        }
    }

    /// Walks `expr`, and ends the current block by choosing on it.
    fn choose_on(&mut self, expr: &Expr, choice: Choice) {
        let outer = self.predicate.replace(Vec::new());
        self.visit_expr(expr);
        let mut uses = Occurrences::new();
        for (block, variable, range) in std::mem::replace(&mut self.predicate, outer).unwrap_or_default() {
            if block == self.current {
                uses.entry(variable).or_insert(range);
            } else {
                self.computation(block, variable, range);
            }
        }
        self.graph.blocks[self.current].predicate = Some(Predicate { uses, choice });
    }

    /// Walks a decision that goes to the first block if it is false, and to the second if it is true.
    fn decision(&mut self, expr: &Expr, ends: [Node; 2]) {
        let leaves = Leaves::short_circuiting(expr);
        let start = |it: &Expr| {
            (expr_range(it), if matches!(it, Expr::Let(_)) { Anchor::BeforeLet } else { Anchor::Before })
        };
        let units = wire(expr, &leaves);
        let mut blocks = vec![self.current];
        blocks.extend(units[1..].iter().map(|unit| self.block(start(unit.expr))));
        for ((unit, leaf), block) in units.iter().zip(&leaves.leaves).zip(&blocks) {
            self.current = *block;
            let [if_false, if_true] = unit.next.map(|next| match next {
                Next::Unit(index) => blocks[index],
                Next::End(value) => ends[usize::from(value)],
            });
            match leaf.expr {
                Expr::Let(binding) => self.choose_on(&binding.expr, Choice::Let(if_true)),
                plain => {
                    self.choose_on(plain, Choice::Condition(expr_range(unit.expr), leaf.negation.is_some()))
                }
            }
            self.edge(if_false);
            self.go_to(if_true);
            if let Expr::Let(binding) = leaf.expr {
                self.bind(&binding.pat);
            }
        }
    }

    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = self.scope.len();
        walk(self);
        self.scope.truncate(outer);
    }

    fn if_else(&mut self, expr: &Expr, it: &syn::ExprIf) {
        let (then, join) = (self.block(start_of(&it.then_branch)), self.after(expr));
        let otherwise = it.else_branch.as_ref().map(|(_, body)| (self.block(body_start(body)), body));
        self.scoped(|this| {
            this.decision(&it.cond, [otherwise.map_or(join, |(block, _)| block), then]);
            this.current = then;
            this.visit_block(&it.then_branch);
        });
        if let Some((block, body)) = otherwise {
            self.edge(join);
            self.current = block;
            self.visit_expr(body);
        }
        self.go_to(join);
    }

    fn match_arms(&mut self, expr: &Expr, it: &syn::ExprMatch) {
        let (bodies, join): (Vec<_>, _) =
            (it.arms.iter().map(|arm| self.block(body_start(&arm.body))).collect(), self.after(expr));
        match bodies.len() {
            0 | 1 => self.visit_expr(&it.expr),
            _ => self.choose_on(&it.expr, Choice::Arms(bodies.clone())),
        }
        let chooser = self.current;
        for (arm, body) in it.arms.iter().zip(bodies) {
            self.current = chooser;
            self.scoped(|this| {
                if let Pat::Guard(guarded) = &arm.pat {
                    let guard = this.block((expr_range(&guarded.guard), Anchor::BeforeLet));
                    let failed = this.after(expr);
                    this.go_to(guard);
                    this.bind(&guarded.pat);
                    this.decision(&guarded.guard, [failed, body]);
                    this.current = body;
                } else {
                    this.go_to(body);
                    this.bind(&arm.pat);
                }
                this.visit_expr(&arm.body);
            });
            self.edge(join);
        }
        self.current = join;
    }

    /// Walks a loop. `head` runs before each turn; it gets the body's block and the exit, and goes to the body.
    fn repeat(
        &mut self,
        expr: &Expr,
        label: Option<&syn::Label>,
        body: &Block,
        head: impl FnOnce(&mut Self, Node, Node),
    ) {
        let keyword = if let Expr::While(it) = expr { it.while_token.span.byte_range() } else { 0..0 };
        let (start, first, exit) =
            (self.block((keyword, Anchor::WhileHead)), self.block(start_of(body)), self.after(expr));
        self.go_to(start);
        self.targets.push(Target { label: label.map(|it| it.name.ident.clone()), head: Some(start), exit });
        self.scoped(|this| {
            head(this, first, exit);
            this.visit_block(body);
        });
        self.targets.pop();
        self.edge(start);
        self.current = exit;
    }

    /// Ends the current block by a jump to `to`, if anywhere. What follows cannot be reached from it.
    fn jump(&mut self, expr: &Expr, to: Option<Node>) {
        self.graph.blocks[self.current].successors.extend(to);
        self.current = self.after(expr);
    }

    fn target(&self, label: Option<&Lifetime>) -> Option<&Target> {
        self.targets
            .iter()
            .rev()
            .find(|it| label.map_or(it.head.is_some(), |label| it.label.as_ref() == Some(&label.ident)))
    }

    fn own_frame(&mut self, start: (Range<usize>, Anchor), is_async: bool, walk: impl FnOnce(&mut Self)) {
        let first = self.add_block(start, is_async);
        self.graph.frames.push(first);
        self.creators.push((first, self.current));
        let outer = (self.current, self.frame, self.predicate.take(), std::mem::take(&mut self.targets));
        (self.current, self.frame) = (first, first);
        self.scoped(walk);
        (self.current, self.frame, self.predicate, self.targets) = outer;
        self.creators.pop();
    }

    /// Walks the left side of `=`. Writing to a part of a variable uses it, and does not define it.
    fn assign(&mut self, place: &Expr) {
        match unparenthesized(place) {
            Expr::Path(it) => it.path.get_ident().into_iter().for_each(|name| self.define(name)),
            Expr::Tuple(it) => it.elems.iter().for_each(|part| self.assign(part)),
            Expr::Array(it) => it.elems.iter().for_each(|part| self.assign(part)),
            other => self.visit_expr(other),
        }
    }

    fn mentions(&mut self, tokens: TokenStream) {
        let mut follows_dot = false;
        for token in tokens {
            match &token {
                TokenTree::Ident(name) if !follows_dot => self.usage(name),
                TokenTree::Group(group) => self.mentions(group.stream()),
                _ => {}
            }
            follows_dot = matches!(token, TokenTree::Punct(it) if it.as_char() == '.');
        }
    }

    fn local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else {
            return bindings(&local.pat).into_iter().for_each(|name| self.declare(name, false));
        };
        match &init.diverge {
            Some((_, otherwise)) => {
                let end = local.semi_token.span.byte_range().end;
                let (matched, failed) =
                    (self.block((end..end, Anchor::Statement)), self.block(body_start(otherwise)));
                self.choose_on(&init.expr, Choice::Let(matched));
                self.edge(matched);
                self.go_to(failed);
                self.visit_expr(otherwise);
                self.current = matched;
            }
            None => self.visit_expr(&init.expr),
        }
        self.bind(&local.pat);
    }
}

impl Visit<'_> for Builder<'_> {
    fn visit_block(&mut self, block: &Block) {
        self.scoped(|this| block.stmts.iter().for_each(|stmt| this.visit_stmt(stmt)));
    }

    fn visit_stmt(&mut self, stmt: &Stmt) {
        // A probe between statements disturbs less than one around a value.
        let block = &mut self.graph.blocks[self.current];
        if block.anchor.1 == Anchor::After && block.uses.is_empty() && !matches!(stmt, Stmt::Item(_)) {
            let start = start_with_attributes(stmt);
            block.anchor = (start..start, Anchor::Statement);
        }
        let attrs = match stmt {
            Stmt::Local(local) => &local.attrs[..],
            Stmt::Expr(expr, _) => expr_attributes(expr),
            _ => &[],
        };
        let is_conditional = self.under_cfg || attrs.iter().any(|it| it.path().is_ident("cfg"));
        let outer = std::mem::replace(&mut self.under_cfg, is_conditional);
        match stmt {
            Stmt::Local(local) => self.local(local),
            Stmt::Expr(expr, _) => self.visit_expr(expr),
            Stmt::Macro(it) => self.visit_macro(&it.mac),
            Stmt::Item(_) => {}
        }
        self.under_cfg = outer;
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Path(it) => it.path.get_ident().into_iter().for_each(|name| self.usage(name)),
            Expr::If(it) => self.if_else(expr, it),
            Expr::Match(it) => self.match_arms(expr, it),
            Expr::Loop(it) => {
                self.repeat(expr, it.label.as_ref(), &it.body, |this, body, _| this.go_to(body))
            }
            Expr::While(it) => self.repeat(expr, it.label.as_ref(), &it.body, |this, body, exit| {
                this.decision(&it.cond, [exit, body]);
                this.current = body;
            }),
            Expr::ForLoop(it) => {
                self.visit_expr(&it.expr);
                self.repeat(expr, it.label.as_ref(), &it.body, |this, body, exit| {
                    this.edge(exit);
                    this.go_to(body);
                    this.bind(&it.pat);
                });
            }
            Expr::Block(syn::ExprBlock { label: Some(label), block, .. }) => {
                let exit = self.after(expr);
                self.targets.push(Target { label: Some(label.name.ident.clone()), head: None, exit });
                self.visit_block(block);
                self.targets.pop();
                self.go_to(exit);
            }
            Expr::Binary(it) if matches!(it.op, BinOp::And(_) | BinOp::Or(_)) => {
                let join = self.after(expr);
                self.decision(expr, [join, join]);
                self.current = join;
            }
            Expr::Binary(it) if super::statement::is_compound_assignment(it.op) => {
                self.visit_expr(&it.right);
                self.visit_expr(&it.left);
                if matches!(*it.left, Expr::Path(_)) {
                    self.assign(&it.left);
                }
            }
            Expr::Assign(it) => {
                self.visit_expr(&it.right);
                self.assign(&it.left);
            }
            Expr::Try(it) => {
                self.visit_expr(&it.expr);
                let next = self.after(expr);
                self.go_to(next);
            }
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => {
                visit::visit_expr(self, expr);
                let to = match expr {
                    Expr::Break(it) => self.target(it.label.as_ref()).map(|target| target.exit),
                    Expr::Continue(it) => self.target(it.label.as_ref()).and_then(|target| target.head),
                    _ => None,
                };
                self.jump(expr, to);
            }
            Expr::Closure(it) => self.own_frame(body_start(&it.body), it.asyncness.is_some(), |this| {
                it.inputs.iter().for_each(|input| this.bind(input));
                this.visit_expr(&it.body);
            }),
            Expr::Async(it) => self.own_frame(start_of(&it.block), true, |this| this.visit_block(&it.block)),
            Expr::Repeat(it) => self.visit_expr(&it.expr),
            Expr::Const(_) => {}
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, mac: &syn::Macro) {
        match self.file.macro_arguments(mac) {
            Some(arguments) if arguments.guard.is_none() => {
                arguments.exprs.iter().for_each(|it| self.visit_expr(it))
            }
            _ => self.mentions(mac.tokens.clone()),
        }
        if self.file.standard_macro(mac).is_some() && super::expression::panics(mac) {
            self.current = self.block((0..0, Anchor::After));
        }
    }

    fn visit_type(&mut self, _: &syn::Type) {}

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}
}

fn start_of(block: &Block) -> (Range<usize>, Anchor) {
    (first_offset(block)..first_offset(block), Anchor::Statement)
}

fn body_start(body: &Expr) -> (Range<usize>, Anchor) {
    super::statement::plain_block(body).map_or_else(|| (expr_range(body), Anchor::Braces), start_of)
}
