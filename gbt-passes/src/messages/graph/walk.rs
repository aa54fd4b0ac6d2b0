//! Follows values and control through one function.

use super::flow::{FlowBuilder, Frontier};
use super::program::{Program, Scope, Setting, Slot};
use super::values::{Held, Part, Value};
use gbt_model::messages::Place;
use gbt_syntax::{Function, expr_attributes};
use syn::visit::{self, Visit};
use syn::{Block, Expr, FnArg, Member, Pat, Stmt};

pub(super) struct Walker<'p, 'a> {
    pub program: &'p mut Program<'a>,
    pub index: usize,
    function: &'a Function,
    pub scope: Scope<'a>,
    /// The variables in scope, innermost last.
    variables: Vec<(String, Slot)>,
    /// How many variables and loops have been seen, which numbers the next.
    count: usize,
    pub setting: Setting,
}

impl<'p, 'a> Walker<'p, 'a> {
    pub fn new(program: &'p mut Program<'a>, index: usize) -> Self {
        let (function, scope) = program.functions[index].clone();
        let setting = Setting { body: index, loops: Vec::new() };
        Self { program, index, function, scope, variables: Vec::new(), count: 0, setting }
    }

    pub fn run(mut self) {
        let function = self.function;
        for (position, input) in function.signature.iter().flat_map(|it| &it.inputs).enumerate() {
            let passed = self.program.load(&Slot::Parameter(self.index, position));
            match input {
                FnArg::Typed(typed) => self.bind(&typed.pat, passed.and(self.declared(&typed.ty))),
                FnArg::Receiver(_) => {
                    let own = self.program.owner(self.index).map(|owner| Value::of(Held::Type(owner)));
                    self.declare("self".to_owned(), own.unwrap_or(passed));
                }
            }
        }
        let result = self.block(&function.body);
        self.program.store(Slot::Result(self.index), result);
    }

    pub fn flow(&mut self) -> &mut FlowBuilder {
        &mut self.program.found.bodies[self.setting.body].flow
    }

    pub fn place(&self, offset: usize) -> Place {
        Place::new(&self.scope.file.context.file, self.scope.file.source.position(offset).line)
    }

    fn declared(&self, ty: &syn::Type) -> Value {
        Value::of_type(ty, &|path| self.scope.resolve(path))
    }

    /// The last name of `path`, with `Self` spelled out.
    pub fn type_name(&self, name: &syn::Ident) -> String {
        self.program.owner(self.index).filter(|_| name == "Self").unwrap_or_else(|| name.to_string())
    }

    fn last_name(&self, path: &syn::Path) -> String {
        path.segments.last().map(|last| self.type_name(&last.ident)).unwrap_or_default()
    }

    fn declare(&mut self, name: String, value: Value) {
        self.count += 1;
        let slot = Slot::Local(self.index, self.count);
        self.program.store(slot.clone(), value);
        self.variables.push((name, slot));
    }

    pub fn bind(&mut self, pattern: &Pat, value: Value) {
        match pattern {
            Pat::Ident(name) => self.declare(name.ident.to_string(), value),
            Pat::Type(typed) => self.bind(&typed.pat, value.and(self.declared(&typed.ty))),
            Pat::Paren(syn::PatParen { pat, .. }) | Pat::Reference(syn::PatReference { pat, .. }) => {
                self.bind(pat, value)
            }
            Pat::Guard(guarded) => {
                self.bind(&guarded.pat, value);
                self.expr(&guarded.guard);
            }
            Pat::Or(or) => or.cases.iter().for_each(|case| self.bind(case, value.clone())),
            Pat::Slice(slice) => {
                slice.elems.iter().for_each(|it| self.bind(it, value.clone().part(Part::Element)))
            }
            Pat::Tuple(tuple) => {
                for (index, field) in tuple.elems.iter().enumerate() {
                    self.bind(field, value.clone().part(Part::Field(index)));
                }
            }
            Pat::TupleStruct(tuple) => {
                let owner = self.last_name(&tuple.path);
                for (index, field) in tuple.elems.iter().enumerate() {
                    let stored = self.program.load(&Slot::Field(index.to_string(), owner.clone()));
                    self.bind(field, if matches!(&*owner, "Some" | "Ok") { value.clone() } else { stored });
                }
            }
            Pat::Struct(record) => {
                for field in &record.fields {
                    let slot = Slot::Field(member_name(&field.member), self.last_name(&record.path));
                    self.bind(&field.pat, self.program.load(&slot));
                }
            }
            _ => {}
        }
    }

    /// Runs `work`, and forgets the variables that it declares.
    pub fn scoped<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let depth = self.variables.len();
        let result = work(self);
        self.variables.truncate(depth);
        result
    }

    /// Runs `work` as the inside of a loop.
    pub fn looped<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        self.count += 1;
        self.setting.loops.push(self.count);
        self.flow().open_loop();
        let result = self.scoped(work);
        self.flow().close_loop();
        self.setting.loops.pop();
        result
    }

    /// Runs `work` on each of `arms`, of which control takes one.
    pub fn branches<T>(
        &mut self,
        arms: impl IntoIterator<Item = T>,
        work: impl Fn(&mut Self, T) -> Value,
    ) -> Value {
        let (start, mut ends) = (self.flow().frontier.clone(), Frontier::new());
        let mut value = Value::default();
        for arm in arms {
            self.flow().frontier.clone_from(&start);
            value.absorb(self.scoped(|walker| work(walker, arm)));
            ends.append(&mut self.flow().frontier);
        }
        self.flow().frontier = ends;
        value
    }

    fn is_compiled(&self, attrs: &[syn::Attribute]) -> bool {
        self.scope.file.context.cfg.presence(attrs) != gbt_syntax::Presence::Removed
    }

    pub fn block(&mut self, block: &Block) -> Value {
        self.scoped(|walker| {
            block.stmts.iter().map(|it| walker.statement(it)).fold(Value::default(), |_, last| last)
        })
    }

    fn statement(&mut self, statement: &Stmt) -> Value {
        match statement {
            Stmt::Local(local) if self.is_compiled(&local.attrs) => {
                let value = local.init.as_ref().map(|init| self.expr(&init.expr)).unwrap_or_default();
                if let Some((_, otherwise)) = local.init.as_ref().and_then(|init| init.diverge.as_ref()) {
                    self.branches([None, Some(otherwise)], |walker, arm| walker.optional(arm));
                }
                self.bind(&local.pat, value);
            }
            Stmt::Expr(expr, semicolon) if self.is_compiled(expr_attributes(expr)) => {
                return Some(self.expr(expr)).filter(|_| semicolon.is_none()).unwrap_or_default();
            }
            Stmt::Macro(statement) if self.is_compiled(&statement.attrs) => {
                return self.macro_call(&statement.mac);
            }
            _ => {}
        }
        Value::default()
    }

    fn optional(&mut self, expr: Option<&impl AsRef<Expr>>) -> Value {
        expr.map(|expr| self.expr(expr.as_ref())).unwrap_or_default()
    }

    pub fn expr(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Path(path) => {
                self.variable(&path.path).map(|slot| self.program.load(&slot)).unwrap_or_default()
            }
            Expr::Field(field) => self.field(field),
            Expr::Index(index) => {
                let element = self.expr(&index.expr).part(Part::Element);
                self.expr(&index.index);
                element
            }
            Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::Try(syn::ExprTry { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. }) => self.expr(expr),
            Expr::Tuple(tuple) => Value::tuple(tuple.elems.iter().map(|it| self.expr(it))),
            Expr::Array(array) => array.elems.iter().map(|it| self.expr(it).inside(Part::Element)).collect(),
            Expr::Struct(record) => self.record(record),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Macro(call) => self.macro_call(&call.mac),
            Expr::Closure(closure) => self.closure(closure, &Value::default()),
            Expr::Block(syn::ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                self.block(block)
            }
            Expr::If(choice) => self.scoped(|walker| {
                walker.expr(&choice.cond);
                walker.branches([true, false], |walker, holds| match holds {
                    true => walker.block(&choice.then_branch),
                    false => walker.optional(choice.else_branch.as_ref().map(|(_, otherwise)| otherwise)),
                })
            }),
            Expr::Match(choice) => {
                let value = self.expr(&choice.expr);
                self.branches(&choice.arms, |walker, arm| {
                    walker.bind(&arm.pat, value.clone());
                    walker.expr(&arm.body)
                })
            }
            _ => {
                self.effects(expr);
                Value::default()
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
                walker.flow().may_break();
                walker.block(&repeat.body);
            }),
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Break(leave) => {
                self.optional(leave.expr.as_ref());
                self.flow().may_break();
                self.flow().frontier.clear();
            }
            Expr::Continue(_) => self.flow().repeat(),
            Expr::Return(leave) => {
                let value = self.optional(leave.expr.as_ref());
                self.program.store(Slot::Result(self.index), value);
                self.flow().frontier.clear();
            }
            _ => visit::visit_expr(&mut Operands(self), expr),
        }
    }

    fn variable(&self, path: &syn::Path) -> Option<Slot> {
        let name = path.segments.last()?.ident.to_string();
        let local = self.variables.iter().rev().find(|(other, _)| *other == name && path.segments.len() == 1);
        Some(local.map_or(Slot::Static(name), |(_, slot)| slot.clone()))
    }

    fn field(&mut self, field: &syn::ExprField) -> Value {
        let base = self.expr(&field.base);
        let slots = self.program.fields(&base, &member_name(&field.member));
        match &field.member {
            Member::Unnamed(index) if slots.is_empty() => base.part(Part::Field(index.index as usize)),
            _ => slots.iter().map(|slot| self.program.load(slot)).collect(),
        }
    }

    fn record(&mut self, record: &syn::ExprStruct) -> Value {
        let owner = self.last_name(&record.path);
        for field in &record.fields {
            let value = self.expr(&field.expr);
            self.program.store(Slot::Field(member_name(&field.member), owner.clone()), value);
        }
        self.optional(record.rest.as_ref());
        Value::of(Held::Type(owner))
    }

    /// Stores `value` in whatever `target` names.
    pub fn assign(&mut self, target: &Expr, value: Value) {
        let slots = match target {
            Expr::Index(index) => return self.assign(&index.expr, value.inside(Part::Element)),
            _ => self.slots(target),
        };
        slots.into_iter().for_each(|slot| self.program.store(slot, value.clone()));
    }

    /// Where the value of `expr` is kept, looking through methods such as `lock`.
    fn slots(&self, expr: &Expr) -> Vec<Slot> {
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
struct Operands<'w, 'p, 'a>(&'w mut Walker<'p, 'a>);

impl Visit<'_> for Operands<'_, '_, '_> {
    fn visit_expr(&mut self, expr: &Expr) {
        self.0.expr(expr);
    }

    fn visit_block(&mut self, block: &Block) {
        self.0.block(block);
    }
}
