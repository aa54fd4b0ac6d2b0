//! The macros of the standard library and of gbt. Any other is passed over.

use std::collections::BTreeSet;
use std::rc::Rc;

use gbt_program::syntax::{identifiers, last_name};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr, Pat, Token};

use super::{Dead, Live, Machine, PanicKind, address};
use crate::term::Term;
use crate::value::{Binding, SymValue};

pub(super) enum Arguments {
    List(Vec<Expr>),
    Repeat(Box<[Expr; 2]>),
    Matches(Box<(Expr, Pat, Option<Expr>)>),
}

fn parse(input: ParseStream, name: &str) -> syn::Result<Arguments> {
    if name == "matches" {
        let (subject, _) = (input.parse()?, input.parse::<Token![,]>()?);
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
        input.parse::<Option<Token![,]>>()?;
        return Ok(Arguments::Matches(Box::new((subject, pattern, guard))));
    }
    let ahead = input.fork();
    if name == "vec" && ahead.parse::<Expr>().is_ok() && ahead.peek(Token![;]) {
        let (item, _, len) = (input.parse()?, input.parse::<Token![;]>()?, input.parse()?);
        return Ok(Arguments::Repeat(Box::new([item, len])));
    }
    let unnamed = |argument| match argument {
        Expr::Assign(named) if name != "vec" => *named.right,
        other => other,
    };
    Ok(Arguments::List(
        Punctuated::<Expr, Token![,]>::parse_terminated(input)?.into_iter().map(unnamed).collect(),
    ))
}

impl Machine<'_> {
    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> Live {
        let name = last_name(&call.path);
        self.at(call.bang_token.span);
        let is_known = match call.path.segments.len() {
            1 => self.in_library() || !self.program.defines_macro(&name),
            // A workspace may depend on gbt under another name.
            _ if name.ends_with("property") || name == "assume" || name == "ensure" => {
                !self.program.defines_macro(&name)
            }
            _ => ["std", "core", "alloc", "gbt"].iter().any(|root| call.path.segments[0].ident == root),
        };
        let parsed = self.memo.macros.entry(address(call));
        let parsed = parsed.or_insert_with(|| {
            call.parse_body_with(|input: ParseStream| parse(input, &name)).ok().map(Rc::new)
        });
        let parsed = parsed.clone();
        match parsed.as_deref().filter(|_| is_known) {
            Some(Arguments::Repeat(parts)) => self.repeat(&parts[0], &parts[1]),
            Some(Arguments::Matches(parts)) => self.matches(&parts.0, &parts.1, parts.2.as_ref()),
            Some(Arguments::List(arguments)) => self.known_macro(call, &name, arguments),
            None => {
                // The workspace's own `ensure!` may do anything, once it has evaluated its condition.
                if let Some(Arguments::List(arguments)) =
                    parsed.as_deref().filter(|_| self.watched_assertion(call).is_some())
                {
                    self.asserted(call, &arguments[0])?;
                }
                self.unknown_macro(call, &name)
            }
        }
    }

    /// Its definition may leave a loop, and may bind a name that it is given anew. One from another crate is taken not to
    /// do that if it is given text, as those that log are.
    fn unknown_macro(&mut self, call: &syn::Macro, name: &str) -> Live {
        let value = self.pass_over(call, format!("the macro `{name}!`"), true)?;
        let may_bind = self.program.defines_macro(name) || !call.tokens.to_string().contains('"');
        if let (SymValue::Unknown(unknown), true) = (&value, may_bind) {
            for name in identifiers(&call.tokens).into_iter().filter(|name| name != "self") {
                // What can be written to is unknown by now.
                if matches!(self.variable(&name), Some(Binding::Value(old)) if !old.holds_pointer()) {
                    let new = self.unknown(unknown.cause);
                    self.declare(name, new, false);
                }
            }
        }
        Ok(value)
    }

    /// A macro that is defined within a function can use its variables, and no call shows that.
    pub(super) fn local_item(&mut self, item: &syn::Item) {
        if let syn::Item::Macro(item) = item
            && identifiers(&item.mac.tokens).iter().any(|name| self.variable(name).is_some())
        {
            self.at(item.mac.bang_token.span);
            let cause = self.cause("a macro that uses the variables around it".into());
            self.record.lost.get_or_insert(cause);
        }
    }

    fn known_macro(&mut self, call: &syn::Macro, name: &str, arguments: &[Expr]) -> Live {
        // The library model writes its overflow checks as `debug_assert!`.
        let checks = if self.in_library() {
            self.options.overflow_checks
        } else {
            self.cfg().is_set("debug_assertions") != Some(false)
        };
        let is_off = name.starts_with("debug_") && !checks;
        match (name.trim_start_matches("debug_"), arguments) {
            _ if is_off => {}
            ("vec", _) => return self.array(arguments),
            ("panic" | "unreachable" | "todo" | "unimplemented", _) => {
                self.insist(call, Term::FALSE)?;
                return Err(Dead);
            }
            ("assert", [condition, ..]) => {
                let holds = self.asserted(call, condition)?;
                self.insist(call, holds)?;
            }
            ("ensure", [condition, rest @ ..]) => {
                let holds = self.asserted(call, condition)?;
                self.leave_unless(holds, &call.bang_token, |machine| {
                    let error = machine.formatting(name, Vec::new(), rest)?;
                    Ok(machine.std_value("Result", "Err", vec![error]))
                })?;
            }
            (kind @ ("assert_eq" | "assert_ne"), [left, right, ..]) => {
                let (left, right) = (self.eval(left)?, self.eval(right)?);
                let equal = self.equal(&left, &right)?;
                self.insist(call, if kind == "assert_eq" { equal } else { self.terms.not(equal) })?;
            }
            ("assume", [condition]) => {
                let holds = self.condition(condition)?;
                self.record.dropped.push(self.terms.and(self.guard(), self.terms.not(holds)));
                self.require(holds)?;
            }
            ("property" | "assert_property", [label, condition]) => {
                let holds = if self.is_watched_property(call, label) {
                    self.observe(condition, None)?
                } else {
                    self.condition(condition)?
                };
                self.require(if name == "property" { Term::TRUE } else { holds })?;
            }
            ("dbg", [value]) => return self.eval(value),
            ("try" | "r#try", [value]) => {
                let value = self.eval(value)?;
                return self.question_mark(value, &call.bang_token);
            }
            ("cfg", _)
                if let Some(holds) =
                    call.parse_body().ok().and_then(|predicate| self.cfg().value_of(&predicate)) =>
            {
                return Ok(SymValue::Bool(holds.into()));
            }
            ("print" | "println" | "eprint" | "eprintln" | "format" | "format_args", _) => {
                return self.formatting(name, Vec::new(), arguments);
            }
            ("write" | "writeln", [sink, rest @ ..]) => {
                let sink = self.place(sink, true)?.borrowed();
                return self.formatting(name, vec![sink], rest);
            }
            _ => return self.unknown_macro(call, name),
        }
        Ok(SymValue::unit())
    }

    /// Goes on where `condition` holds. Elsewhere `call` panics, with a message that may show the values that it names.
    fn insist(&mut self, call: &syn::Macro, condition: Term) -> Live<()> {
        if self.in_library() {
            return self.check(PanicKind::Library(address(call)), condition);
        }
        let (text, fails) = (format!("{} {}", last_name(&call.path), call.tokens), self.terms.not(condition));
        self.note_aside(text.clone(), fails, Term::TRUE);
        for name in BTreeSet::from_iter(text.split(|letter: char| !letter.is_alphanumeric() && letter != '_'))
        {
            if let Some(value) = self.variable(name).map(|binding| self.reachable_from(&binding, false)) {
                self.note_shown(&format!("{name} in {text}"), fails, &value);
            }
        }
        self.require(condition)
    }

    pub(super) fn condition(&mut self, condition: &Expr) -> Live<Term> {
        let value = self.eval(condition)?;
        Ok(self.truth(value))
    }

    /// Formatting reads its arguments without saying anything about their types.
    fn formatting(&mut self, name: &str, sink: Vec<SymValue>, arguments: &[Expr]) -> Live {
        self.eval_all(arguments)?;
        self.unknown_call(&format!("{name}!"), sink)
    }
}
