//! The one walk that makes a [`Body`]: its blocks, its statements and its bindings.

use super::{
    BasicBlock, BasicBlockId, BindingId, Body, BodyBinding, BodyFrame, BodyNode, BodyView, Chooser, FrameId,
    FrameKind, Holding, NodeId, NodeKind,
};
use crate::parts::plain_block;
use crate::{
    Anchor, Function, SourceFile, assigns, bare_name, block_range, expr_attributes, expr_range, first_offset,
    is_variable_name, pattern_names, range_of, start_with_attributes, stmt_attributes, unparenthesized,
};
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{Attribute, BinOp, Block, Expr, FnArg, Ident, Pat, Stmt};

/// Where a probe sees control enter a block.
pub(super) type BlockStart = (Range<usize>, Anchor);

/// A loop or a labelled block around the walk.
pub(super) struct BreakTarget {
    pub label: Option<Ident>,
    /// Where `continue` goes, in a loop.
    pub head: Option<BasicBlockId>,
    pub exit: BasicBlockId,
}

pub(super) struct Lowering<'a> {
    pub file: &'a SourceFile,
    pub view: BodyView,
    pub body: Body,
    pub current: BasicBlockId,
    pub frame: FrameId,
    pub innermost: Option<BindingId>,
    pub targets: Vec<BreakTarget>,
    under_cfg: bool,
}

impl<'a> Lowering<'a> {
    pub fn run(file: &'a SourceFile, function: &Function, view: BodyView) -> Body {
        let mut lowering = Self {
            file,
            view,
            body: Body::default(),
            current: BasicBlockId(0),
            frame: FrameId::FUNCTION,
            innermost: None,
            targets: Vec::new(),
            under_cfg: false,
        };
        let (kind, code) = (frame_kind(function.is_async), &function.body);
        lowering.in_frame(kind, block_range(code), start_of(code), |this| {
            for input in function.signature.iter().flat_map(|signature| &signature.inputs) {
                match input {
                    FnArg::Receiver(receiver) if this.keeps(&receiver.attrs) => {
                        this.declare(&Ident::from(receiver.self_token), NodeKind::Write);
                    }
                    FnArg::Typed(typed) if this.keeps(&typed.attrs) => this.bind(&typed.pat),
                    _ => {}
                }
            }
            this.body.bindings.iter_mut().for_each(|binding| binding.is_parameter = true);
            this.visit_block(code);
        });
        lowering.body
    }

    pub fn keeps(&self, attrs: &[Attribute]) -> bool {
        attrs.is_empty() || self.file.context.cfg.presence(attrs) <= self.view.keeps
    }

    /// The number that the next node gets.
    pub fn next_node(&self) -> NodeId {
        NodeId(self.body.nodes.len())
    }

    pub fn node(&mut self, range: Range<usize>, kind: NodeKind) {
        let id = self.next_node();
        self.body.blocks[self.current.0].nodes.push(id);
        self.body.nodes.push(BodyNode { block: self.current, range, kind });
    }

    /// A new block, which must be entered later. Counters are laid out in the order of the blocks' numbers.
    pub fn block(&mut self, start: BlockStart) -> BasicBlockId {
        let (nodes, successors) = (Vec::new(), Vec::new());
        self.body.blocks.push(BasicBlock { frame: self.frame, start, nodes, successors, closes: None });
        BasicBlockId(self.body.blocks.len() - 1)
    }

    pub fn enter(&mut self, block: BasicBlockId) {
        self.current = block;
        self.node(self.body[block].start.0.clone(), NodeKind::Enter);
    }

    pub fn edge(&mut self, from: BasicBlockId, to: BasicBlockId) {
        self.body.blocks[from.0].successors.push(to);
    }

    pub fn go_to(&mut self, block: BasicBlockId) {
        self.edge(self.current, block);
        self.enter(block);
    }

    /// Ends the current block by a choice among `ways`.
    pub fn fork(&mut self, range: Range<usize>, operand: NodeId, chooser: Chooser, ways: &[BasicBlockId]) {
        self.node(range, NodeKind::Fork { operand, chooser });
        self.body.blocks[self.current.0].successors.extend(ways);
    }

    pub fn pass(&mut self, offset: usize, starts_statement: bool) {
        self.node(offset..offset, NodeKind::Pass { starts_statement, innermost: self.innermost });
    }

    /// Runs `walk`, and forgets the variables that it declares.
    pub fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = self.innermost;
        walk(self);
        self.innermost = outer;
    }

    /// Lowers the code in `range`, which `walk` goes through, as a frame of its own.
    pub fn in_frame(
        &mut self,
        kind: FrameKind,
        range: Range<usize>,
        start: BlockStart,
        walk: impl FnOnce(&mut Self),
    ) {
        let frame = FrameId(self.body.frames.len());
        let creator = (frame != FrameId::FUNCTION).then(|| self.next_node());
        if creator.is_some() {
            self.node(range.clone(), NodeKind::Create(frame));
        }
        let outer =
            (self.current, std::mem::replace(&mut self.frame, frame), std::mem::take(&mut self.targets));
        let (entry, exit) = (self.block(start), self.block((range.clone(), Anchor::After)));
        self.body.frames.push(BodyFrame { kind, range, creator, entry, exit });
        self.enter(entry);
        self.scoped(walk);
        self.go_to(exit);
        (self.current, self.frame, self.targets) = outer;
    }

    pub fn bind(&mut self, pattern: &Pat) {
        self.declare_all(pattern, NodeKind::Write);
    }

    fn declare_all(&mut self, pattern: &Pat, kind: fn(BindingId) -> NodeKind) {
        let first = BindingId(self.body.bindings.len());
        for name in pattern_names(pattern).into_iter().map(|name| &name.ident) {
            match self.find(name) {
                Some(alternative) if alternative >= first => {
                    self.body.names.insert(name.span().byte_range().start, alternative);
                }
                _ if is_variable_name(name) => self.declare(name, kind),
                _ => {}
            }
        }
    }

    fn declare(&mut self, name: &Ident, kind: fn(BindingId) -> NodeKind) {
        let outer = self.innermost.replace(BindingId(self.body.bindings.len()));
        self.body.bindings.push(BodyBinding {
            name: name.to_string(),
            frame: self.frame,
            is_parameter: false,
            is_conditional: self.under_cfg,
            holds: None,
            outer,
        });
        self.mention(name, kind);
    }

    fn find(&self, name: &Ident) -> Option<BindingId> {
        self.body.in_scope(self.innermost).find(|binding| *name == self.body[*binding].name)
    }

    /// Adds a node for `name`, if that is a variable.
    pub fn mention(&mut self, name: &Ident, kind: fn(BindingId) -> NodeKind) -> Option<BindingId> {
        let (binding, range) = (self.find(name)?, name.span().byte_range());
        self.body.names.insert(range.start, binding);
        self.node(range, kind(binding));
        Some(binding)
    }

    /// Lowers the left side of `=`.
    fn assign(&mut self, place: &Expr) {
        match unparenthesized(place) {
            Expr::Tuple(tuple) => tuple.elems.iter().for_each(|part| self.assign(part)),
            Expr::Array(array) => array.elems.iter().for_each(|part| self.assign(part)),
            whole if let Some(name) = bare_name(whole) => {
                if let Some(binding) = self.mention(name, NodeKind::Write) {
                    self.body.bindings[binding.0].is_conditional |= self.under_cfg;
                }
            }
            part => self.visit_expr(part),
        }
    }

    fn local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else { return self.declare_all(&local.pat, NodeKind::Declare) };
        let next_frame = FrameId(self.body.frames.len());
        match &init.diverge {
            Some((_, otherwise)) => {
                let end = local.semi_token.span.byte_range().end;
                let (matched, failed) =
                    (self.block((end..end, Anchor::Statement)), self.block(body_start(otherwise)));
                let (operand, chooser) = (self.next_node(), Chooser::LetElse(expr_range(&init.expr)));
                self.visit_expr(&init.expr);
                self.fork(range_of(&local.pat), operand, chooser, &[matched, failed]);
                self.enter(failed);
                self.visit_expr(otherwise);
                self.enter(matched);
            }
            None => self.visit_expr(&init.expr),
        }
        let holds = match (&*init.expr, &local.pat) {
            (Expr::Closure(_), _) => Some(Holding::Closure(next_frame)),
            (value, Pat::Ident(_)) => lender(value).and_then(|name| self.find(name)).map(Holding::Loan),
            _ => None,
        };
        let first = self.body.bindings.len();
        self.bind(&local.pat);
        if let Some(binding) = self.body.bindings.get_mut(first) {
            binding.holds = holds;
        }
    }
}

impl Visit<'_> for Lowering<'_> {
    fn visit_block(&mut self, block: &Block) {
        self.scoped(|this| {
            block.stmts.iter().for_each(|stmt| this.visit_stmt(stmt));
            this.pass(block_range(block).end - 1, false);
        });
    }

    fn visit_stmt(&mut self, stmt: &Stmt) {
        let attrs = stmt_attributes(stmt);
        if matches!(stmt, Stmt::Item(_)) || !self.keeps(attrs) {
            return;
        }
        self.pass(start_with_attributes(stmt), true);
        let outer = self.under_cfg;
        self.under_cfg |= attrs.iter().any(|attr| attr.path().is_ident("cfg"));
        match stmt {
            Stmt::Local(local) => self.local(local),
            _ => visit::visit_stmt(self, stmt),
        }
        self.under_cfg = outer;
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            _ if !self.keeps(expr_attributes(expr)) => {}
            Expr::Path(_) => _ = bare_name(expr).and_then(|name| self.mention(name, NodeKind::Read)),
            Expr::Call(syn::ExprCall { paren_token, .. })
            | Expr::MethodCall(syn::ExprMethodCall { paren_token, .. }) => {
                visit::visit_expr(self, expr);
                self.node(paren_token.span.join().byte_range(), NodeKind::Call);
            }
            Expr::Assign(assignment) => {
                self.visit_expr(&assignment.right);
                self.assign(&assignment.left);
            }
            Expr::Binary(binary) if assigns(binary.op) => {
                self.visit_expr(&binary.right);
                self.visit_expr(&binary.left);
                if bare_name(&binary.left).is_some() {
                    self.assign(&binary.left);
                }
            }
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.value_decision(expr);
            }
            Expr::If(choice) => self.if_else(expr, choice),
            Expr::Match(choice) => self.match_arms(expr, choice),
            Expr::Loop(repeat) => self.endless_loop(expr, repeat),
            Expr::While(repeat) => self.while_loop(expr, repeat),
            Expr::ForLoop(repeat) => self.for_loop(expr, repeat),
            Expr::Block(syn::ExprBlock { label: Some(label), block, .. }) => {
                self.labelled(expr, label, block)
            }
            Expr::Try(tried) => self.question_mark(expr, tried),
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => self.jump(expr),
            Expr::Closure(closure) => {
                let (kind, code) = (frame_kind(closure.asyncness.is_some()), &*closure.body);
                self.in_frame(kind, expr_range(code), body_start(code), |this| {
                    closure.inputs.iter().for_each(|input| this.bind(input));
                    this.visit_expr(code);
                });
            }
            Expr::Async(syn::ExprAsync { block, .. }) => {
                self.in_frame(FrameKind::Async, block_range(block), start_of(block), |this| {
                    this.visit_block(block)
                });
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_field_value(&mut self, field: &syn::FieldValue) {
        if self.keeps(&field.attrs) {
            self.visit_expr(&field.expr);
        }
    }

    fn visit_macro(&mut self, mac: &syn::Macro) {
        self.macro_call(mac);
    }

    crate::only_run_time_code!();
}

fn frame_kind(is_async: bool) -> FrameKind {
    if is_async { FrameKind::Async } else { FrameKind::Plain }
}

pub(super) fn start_of(block: &Block) -> BlockStart {
    let offset = first_offset(block);
    (offset..offset, Anchor::Statement)
}

/// The start of the body of an arm, a closure or an `else`, which may be a bare expression.
pub(super) fn body_start(body: &Expr) -> BlockStart {
    plain_block(body).map_or_else(|| (expr_range(body), Anchor::Braces), start_of)
}

/// The name that the value of `expr` borrows uniquely, if its form and the conventions for methods say so.
fn lender(expr: &Expr) -> Option<&Ident> {
    match expr {
        Expr::Reference(borrow) if borrow.mutability.is_some() => root(&borrow.expr),
        Expr::Try(tried) => lender(&tried.expr),
        Expr::MethodCall(call) => match call.method.to_string().as_str() {
            "unwrap" | "expect" => lender(&call.receiver),
            name if (name.ends_with("_mut") && name != "borrow_mut") || name.starts_with("debug_") => {
                root(&call.receiver)
            }
            _ => None,
        },
        _ => None,
    }
}

/// The name that the place `expr` lies in.
fn root(expr: &Expr) -> Option<&Ident> {
    match expr {
        Expr::Field(field) => root(&field.base),
        Expr::Index(index) => root(&index.expr),
        Expr::Unary(unary) => root(&unary.expr),
        _ => bare_name(expr).or_else(|| lender(expr)),
    }
}
