//! Follows values through one function. Its [`Body`] says what each name means, and what can follow what.

use super::flow::FlowBuilder;
use super::program::{Facts, Holder, Setting};
use super::values::{Held, Holdings, ValuePart};
use crate::messages::names::FileScope;
use gbt_model::messages::Place;
use gbt_syntax::body::{Body, BodyView, Chooser, FrameId, NodeId, NodeKind};
use gbt_syntax::{Function, Presence, expr_attributes, expr_range, stmt_attributes};
use proc_macro2::extra::DelimSpan;
use std::collections::HashMap;
use syn::visit::{self, Visit};
use syn::{Block, Expr, FnArg, Member, Pat, Stmt};

/// Test code sends and receives too, also inside macros such as `assert!`.
pub(super) const VIEW: BodyView = BodyView { keeps: Presence::TestOnly, guesses_macros: true };

pub(super) struct ValueWalker<'p, 'a> {
    pub program: &'p mut Facts<'a>,
    pub index: usize,
    function: &'a Function,
    pub scope: FileScope<'a>,
    body: &'p Body,
    /// The nodes at which an operation can be, by the end of their bytes.
    sites: HashMap<usize, NodeId>,
    /// The node of the innermost call, loop or macro around the walk.
    site: Option<NodeId>,
    /// How many loops have been seen, which numbers the next.
    count: usize,
    pub setting: Setting,
}

impl<'p, 'a> ValueWalker<'p, 'a> {
    pub fn new(program: &'p mut Facts<'a>, index: usize, body: &'p Body) -> Self {
        let (function, scope) = program.functions[index];
        let setting = Setting { body: index, loops: Vec::new() };
        let sites = body.nodes().filter_map(|(id, node)| match node.kind {
            NodeKind::Call | NodeKind::Fork { chooser: Chooser::Selection, .. } => Some((node.range.end, id)),
            _ => None,
        });
        let sites = sites.collect();
        Self { program, index, function, scope, body, sites, site: None, count: 0, setting }
    }

    pub fn run(mut self) {
        let function = self.function;
        for (position, input) in function.signature.iter().flat_map(|signature| &signature.inputs).enumerate()
        {
            let passed = self.program.load(&Holder::Parameter(self.index, position));
            match input {
                FnArg::Typed(typed) => self.bind(&typed.pat, passed.and(self.declared(&typed.ty))),
                FnArg::Receiver(receiver) => {
                    let own = self.program.owner(self.index).map(|owner| Holdings::of(Held::Type(owner)));
                    self.declare(&receiver.self_token.into(), own.unwrap_or(passed));
                }
            }
        }
        let result = self.block(&function.body);
        self.program.store(Holder::Result(self.index), result);
    }

    pub fn flow(&mut self) -> &mut FlowBuilder {
        let flow = &mut self.program.found.bodies[self.setting.body].flow;
        flow.cursor = self.site;
        flow
    }

    /// Runs `work`, whose own operation is at the node `site`.
    fn at<R>(&mut self, site: Option<NodeId>, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.site, site);
        let value = work(self);
        self.site = outer;
        value
    }

    /// Runs `work`, which goes through the call or macro whose brackets are `brackets`.
    fn at_call(&mut self, brackets: &DelimSpan, work: impl FnOnce(&mut Self) -> Holdings) -> Holdings {
        self.at(self.sites.get(&brackets.join().byte_range().end).copied(), work)
    }

    pub fn place(&self, offset: usize) -> Place {
        Place::new(&self.scope.file.context.file, self.scope.file.source.position(offset).line)
    }

    fn declared(&self, ty: &syn::Type) -> Holdings {
        Holdings::of_type(ty, &|path| self.scope.resolve(path))
    }

    /// The last name of `path`, with `Self` spelled out.
    pub fn type_name(&self, name: &syn::Ident) -> String {
        self.program.owner(self.index).filter(|_| name == "Self").unwrap_or_else(|| name.to_string())
    }

    fn last_name(&self, path: &syn::Path) -> String {
        path.segments.last().map(|last| self.type_name(&last.ident)).unwrap_or_default()
    }

    fn local(&self, name: &syn::Ident) -> Option<Holder> {
        self.body.binding_of(name).map(|binding| Holder::Local(self.index, binding.index()))
    }

    fn declare(&mut self, name: &syn::Ident, value: Holdings) {
        if let Some(slot) = self.local(name) {
            self.program.store(slot, value);
        }
    }

    pub fn bind(&mut self, pattern: &Pat, value: Holdings) {
        match pattern {
            Pat::Ident(name) => self.declare(&name.ident, value),
            Pat::Type(typed) => self.bind(&typed.pat, value.and(self.declared(&typed.ty))),
            Pat::Paren(syn::PatParen { pat, .. }) | Pat::Reference(syn::PatReference { pat, .. }) => {
                self.bind(pat, value)
            }
            Pat::Guard(guarded) => {
                self.bind(&guarded.pat, value);
                self.expr(&guarded.guard);
            }
            Pat::Or(or) => or.cases.iter().for_each(|case| self.bind(case, value.clone())),
            Pat::Slice(slice) => slice
                .elems
                .iter()
                .for_each(|element| self.bind(element, value.clone().part(ValuePart::Element))),
            Pat::Tuple(tuple) => {
                for (index, field) in tuple.elems.iter().enumerate() {
                    self.bind(field, value.clone().part(ValuePart::Field(index)));
                }
            }
            Pat::TupleStruct(tuple) => {
                let owner = self.last_name(&tuple.path);
                for (index, field) in tuple.elems.iter().enumerate() {
                    let stored = self.program.load(&Holder::Field(index.to_string(), owner.clone()));
                    self.bind(field, if matches!(&*owner, "Some" | "Ok") { value.clone() } else { stored });
                }
            }
            Pat::Struct(record) => {
                for field in &record.fields {
                    let slot = Holder::Field(member_name(&field.member), self.last_name(&record.path));
                    self.bind(&field.pat, self.program.load(&slot));
                }
            }
            _ => {}
        }
    }

    /// Runs `work` as the inside of a loop.
    pub fn looped<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        self.count += 1;
        self.setting.loops.push(self.count);
        let result = work(self);
        self.setting.loops.pop();
        result
    }

    /// Runs `work` on each of the `arms` of the `select!` that the walk is at.
    pub fn branches<T>(
        &mut self,
        arms: impl IntoIterator<Item = T>,
        work: impl Fn(&mut Self, T) -> Holdings,
    ) -> Holdings {
        let starts: Vec<_> = self.site.iter().flat_map(|fork| self.body.after(*fork)).collect();
        let arms = arms.into_iter().enumerate();
        arms.map(|(index, arm)| self.at(starts.get(index).copied(), |walker| work(walker, arm))).collect()
    }

    fn is_compiled(&self, attrs: &[syn::Attribute]) -> bool {
        attrs.is_empty() || self.scope.file.context.cfg.presence(attrs) <= VIEW.keeps
    }

    pub fn block(&mut self, block: &Block) -> Holdings {
        block.stmts.iter().fold(Holdings::default(), |_, statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Stmt) -> Holdings {
        match statement {
            _ if !self.is_compiled(stmt_attributes(statement)) => {}
            Stmt::Local(local) => {
                let init = local.init.as_ref();
                let value = self.optional(init.map(|init| &init.expr));
                self.optional(init.and_then(|init| init.diverge.as_ref()).map(|(_, otherwise)| otherwise));
                self.bind(&local.pat, value);
            }
            Stmt::Expr(expr, None) => return self.expr(expr),
            Stmt::Expr(expr, Some(_)) => _ = self.expr(expr),
            Stmt::Macro(statement) => return self.in_macro(&statement.mac),
            Stmt::Item(_) => {}
        }
        Holdings::default()
    }

    fn in_macro(&mut self, mac: &syn::Macro) -> Holdings {
        self.at_call(mac.delimiter.span(), |walker| walker.macro_call(mac))
    }

    /// The first closure or async block whose code starts in `expr`.
    pub fn first_frame(&self, expr: &Expr) -> Option<FrameId> {
        let range = expr_range(expr);
        self.body.frames().skip(1).find(|(_, frame)| range.contains(&frame.range.start)).map(|(id, _)| id)
    }

    fn optional(&mut self, expr: Option<&impl AsRef<Expr>>) -> Holdings {
        expr.map(|expr| self.expr(expr.as_ref())).unwrap_or_default()
    }

    pub fn expr(&mut self, expr: &Expr) -> Holdings {
        match expr {
            _ if !self.is_compiled(expr_attributes(expr)) => Holdings::default(),
            Expr::Path(path) => {
                self.variable(&path.path).map(|slot| self.program.load(&slot)).unwrap_or_default()
            }
            Expr::Field(field) => self.field(field),
            Expr::Index(index) => {
                let element = self.expr(&index.expr).part(ValuePart::Element);
                self.expr(&index.index);
                element
            }
            Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::Try(syn::ExprTry { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. }) => self.expr(expr),
            Expr::Await(awaited) => self.awaited(&awaited.base, expr_range(&awaited.base).end - 1),
            Expr::Async(future) => self.block(&future.block),
            Expr::Tuple(tuple) => Holdings::tuple(tuple.elems.iter().map(|field| self.expr(field))),
            Expr::Array(array) => {
                array.elems.iter().map(|element| self.expr(element).inside(ValuePart::Element)).collect()
            }
            Expr::Struct(record) => self.record(record),
            Expr::Call(call) => self.at_call(&call.paren_token.span, |walker| walker.call(call)),
            Expr::MethodCall(call) => self.at_call(&call.paren_token.span, |walker| walker.method_call(call)),
            Expr::Macro(call) => self.in_macro(&call.mac),
            Expr::Closure(closure) => self.closure(closure, &Holdings::default()),
            Expr::Block(syn::ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                self.block(block)
            }
            Expr::If(choice) => {
                self.expr(&choice.cond);
                let otherwise = choice.else_branch.as_ref().map(|(_, otherwise)| otherwise);
                self.block(&choice.then_branch).and(self.optional(otherwise))
            }
            Expr::Match(choice) => {
                let value = self.expr(&choice.expr);
                let arms: Vec<_> = choice.arms.iter().filter(|arm| self.is_compiled(&arm.attrs)).collect();
                let walk_arm = |arm: &syn::Arm| {
                    self.bind(&arm.pat, value.clone());
                    self.expr(&arm.body)
                };
                arms.into_iter().map(walk_arm).collect()
            }
            _ => {
                self.effects(expr);
                Holdings::default()
            }
        }
    }

    /// Goes through an expression whose own value holds nothing of interest.
    fn effects(&mut self, expr: &Expr) {
        match expr {
            Expr::Let(test) => {
                let value = self.expr(&test.expr);
                self.bind(&test.pat, value);
            }
            Expr::Assign(assignment) => {
                let value = self.expr(&assignment.right);
                self.expr(&assignment.left);
                self.assign(&assignment.left, value);
            }
            Expr::Loop(repeat) => _ = self.looped(|walker| walker.block(&repeat.body)),
            Expr::While(repeat) => self.looped(|walker| {
                walker.expr(&repeat.cond);
                walker.block(&repeat.body);
            }),
            Expr::ForLoop(repeat) => {
                let iterator = expr_range(&repeat.expr);
                let head = self.body.nodes().find(|(_, node)| {
                    matches!(node.kind, NodeKind::Fork { chooser: Chooser::Item, .. })
                        && node.range == iterator
                });
                self.at(head.map(|(id, _)| id), |walker| walker.for_loop(repeat));
            }
            Expr::Return(leave) => {
                let value = self.optional(leave.expr.as_ref());
                self.program.store(Holder::Result(self.index), value);
            }
            _ => visit::visit_expr(&mut OperandWalk(self), expr),
        }
    }

    fn variable(&self, path: &syn::Path) -> Option<Holder> {
        let name = &path.segments.last()?.ident;
        self.local(name).or_else(|| Some(Holder::Static(name.to_string())))
    }

    fn field(&mut self, field: &syn::ExprField) -> Holdings {
        let base = self.expr(&field.base);
        let slots = self.program.fields(&base, &member_name(&field.member));
        match &field.member {
            Member::Unnamed(index) if slots.is_empty() => base.part(ValuePart::Field(index.index as usize)),
            _ => slots.iter().map(|slot| self.program.load(slot)).collect(),
        }
    }

    fn record(&mut self, record: &syn::ExprStruct) -> Holdings {
        let owner = self.last_name(&record.path);
        for field in &record.fields {
            let value = self.expr(&field.expr);
            self.program.store(Holder::Field(member_name(&field.member), owner.clone()), value);
        }
        self.optional(record.rest.as_ref());
        Holdings::of(Held::Type(owner))
    }

    /// Stores `value` in whatever `target` names.
    pub fn assign(&mut self, target: &Expr, value: Holdings) {
        let slots = match target {
            Expr::Index(index) => return self.assign(&index.expr, value.inside(ValuePart::Element)),
            _ => self.slots(target),
        };
        slots.into_iter().for_each(|slot| self.program.store(slot, value.clone()));
    }

    /// Where the value of `expr` is kept, looking through methods such as `lock`.
    fn slots(&self, expr: &Expr) -> Vec<Holder> {
        match expr {
            Expr::Path(path) => self.variable(&path.path).into_iter().collect(),
            Expr::Field(field) => {
                let base = self.slots(&field.base).iter().map(|slot| self.program.load(slot)).collect();
                self.program.fields(&base, &member_name(&field.member))
            }
            Expr::MethodCall(syn::ExprMethodCall { receiver: expr, .. })
            | Expr::Index(syn::ExprIndex { expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Try(syn::ExprTry { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. }) => self.slots(expr),
            _ => Vec::new(),
        }
    }
}

fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

/// Hands the operands of an expression back to the walker.
struct OperandWalk<'w, 'p, 'a>(&'w mut ValueWalker<'p, 'a>);

impl Visit<'_> for OperandWalk<'_, '_, '_> {
    fn visit_expr(&mut self, expr: &Expr) {
        self.0.expr(expr);
    }

    fn visit_block(&mut self, block: &Block) {
        self.0.block(block);
    }
}
