//! What a file says that settings can choose mutants by: its calls, and cargo-mutants' attributes and names.

use gbt_model::Span;
use gbt_model::mutation::{Mutant, Operator};
use gbt_syntax::{Function, SourceFile, any_meta, called_name, expr_attributes, last_name, range_of};
use quote::ToTokens;
use std::cell::RefCell;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Meta, Stmt};

/// The landmarks of one file.
#[derive(Clone, Debug, Default)]
pub struct Landmarks {
    /// The arguments of each call, and each statement that is only a call, with the last name of what is called.
    pub calls: Vec<(String, Span)>,
    /// The pattern of each `#[mutants::exclude_re]`, with the code that it is on.
    pub exclusions: Vec<(String, Span)>,
    /// Each function, with its name and its return type as cargo-mutants writes them.
    functions: Vec<(Span, String, String)>,
}

impl Landmarks {
    /// Those of `file`.
    pub fn of(file: &SourceFile) -> Self {
        let mut search = LandmarkSearch { file, found: Self::default() };
        search.attributes(&file.ast.attrs, || Span::WHOLE_FILE);
        search.visit_file(&file.ast);
        let named = |function: &Function| {
            let (text, signature) =
                (|node: &dyn ToTokens| file.source.one_line(range_of(&node)), function.signature.as_ref()?);
            let owner =
                function.owner.as_ref().and_then(|owner| match (&owner.trait_path, &owner.self_type) {
                    (Some(implemented), Some(of)) => {
                        Some(format!("<impl {} for {}>", text(implemented), text(of)))
                    }
                    (defined, of) => {
                        defined.as_ref().map(|named| text(named)).or(of.as_ref().map(|named| text(named)))
                    }
                });
            let modules = function.module.split("::").skip(1).map(str::to_owned);
            let name = Vec::from_iter(modules.chain(owner).chain([signature.ident.to_string()])).join("::");
            let returns = match &signature.output {
                syn::ReturnType::Type(_, returned) => format!(" -> {}", text(returned)),
                syn::ReturnType::Default => String::new(),
            };
            Some((file.source.span(function.range.clone()), name, returns))
        };
        Self { functions: file.functions.iter().filter_map(named).collect(), ..search.found }
    }

    /// The line that `cargo mutants --list` would print for `mutant`, which is in this file.
    pub fn foreign_name(&self, mutant: &Mutant) -> String {
        let Mutant { file, span, description, .. } = mutant;
        let around = self.functions.iter().filter(|(outer, ..)| outer.holds(*span));
        let Some((_, function, returns)) = around.max_by_key(|(outer, ..)| outer.start) else {
            return mutant.to_string();
        };
        let reworded = |ours: &str, theirs: &str| description.replacen(ours, theirs, 1);
        let change = match mutant.operator {
            Operator::FunctionBody => {
                return format!(
                    "{file}:{}: {}",
                    span.start,
                    reworded("the body", &format!("{function}{returns}"))
                );
            }
            Operator::MatchGuard => reworded("replace", "replace match guard"),
            Operator::ArmDeletion => reworded("the arm", "match arm"),
            Operator::FieldDeletion => {
                let record = mutant.replacement.split('{').next().unwrap_or_default().trim();
                format!("{} from struct {record} expression", reworded("the field", "field"))
            }
            _ => description.clone(),
        };
        format!("{file}:{}: {change} in {function}", span.start)
    }
}

struct LandmarkSearch<'a> {
    file: &'a SourceFile,
    found: Landmarks,
}

impl LandmarkSearch<'_> {
    fn attributes(&mut self, attrs: &[Attribute], span: impl Fn() -> Span) {
        let patterns = RefCell::new(Vec::new());
        any_meta(attrs, &|meta| {
            if let Meta::List(list) = meta
                && list.path.segments.iter().map(|segment| &segment.ident).eq(["mutants", "exclude_re"])
            {
                patterns.borrow_mut().extend(list.parse_args::<syn::LitStr>().map(|pattern| pattern.value()));
            }
            false
        });
        self.found.exclusions.extend(patterns.into_inner().into_iter().map(|pattern| (pattern, span())));
    }

    fn on(&mut self, attrs: &[Attribute], code: &impl ToTokens) {
        let file = self.file;
        self.attributes(attrs, || file.source.span(range_of(code)));
    }

    fn call(&mut self, name: Option<String>, code: &impl ToTokens) {
        self.found.calls.extend(name.map(|name| (name, self.file.source.span(range_of(code)))));
    }
}

fn callee(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Call(call) => last_name(&call.func).map(ToString::to_string),
        Expr::MethodCall(call) => Some(call.method.to_string()),
        Expr::Macro(call) => Some(called_name(&call.mac)),
        Expr::Await(syn::ExprAwait { base: inner, .. }) | Expr::Try(syn::ExprTry { expr: inner, .. }) => {
            callee(inner)
        }
        _ => None,
    }
}

impl Visit<'_> for LandmarkSearch<'_> {
    fn visit_item(&mut self, item: &syn::Item) {
        use syn::Item;
        if let Item::Fn(syn::ItemFn { attrs, .. })
        | Item::Impl(syn::ItemImpl { attrs, .. })
        | Item::Trait(syn::ItemTrait { attrs, .. })
        | Item::Mod(syn::ItemMod { attrs, .. }) = item
        {
            self.on(attrs, item);
        }
        visit::visit_item(self, item);
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        self.on(&method.attrs, method);
        visit::visit_impl_item_fn(self, method);
    }

    fn visit_trait_item_fn(&mut self, method: &syn::TraitItemFn) {
        self.on(&method.attrs, method);
        visit::visit_trait_item_fn(self, method);
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Expr(expr, Some(_)) => self.call(callee(expr), statement),
            Stmt::Macro(call) => self.call(Some(called_name(&call.mac)), statement),
            _ => {}
        }
        visit::visit_stmt(self, statement);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.on(expr_attributes(expr), expr);
        match expr {
            Expr::Call(syn::ExprCall { args, .. }) | Expr::MethodCall(syn::ExprMethodCall { args, .. })
                if !args.is_empty() =>
            {
                self.call(callee(expr), args)
            }
            Expr::Macro(_) => self.call(callee(expr), expr),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_macro(&mut self, mac: &syn::Macro) {
        self.file.pieces(mac).iter().for_each(|piece| piece.visit(self));
    }
}
