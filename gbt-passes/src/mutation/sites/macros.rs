//! The mutants in macros. Each piece of code in one holds its switches alone, and so can lose them alone.

use super::finder::MutantFinder;
use super::{FunctionSites, SwitchHost, facts};
use gbt_model::{FunctionKey, Hasher, SkipReason, Skipped};
use gbt_program::Treatment;
use gbt_syntax::{MatchForm, Piece, called_name, is_stand_in_call};
use syn::visit::Visit;
use syn::{Expr, Lit, Macro};

/// Macros that only report, with panics among them. Like assertions, they are no behaviour that tests should check.
const REPORTING: &str = "dbg debug debug_span error error_span event info info_span log panic span todo trace trace_span \
                         unimplemented unreachable warn warn_span";

impl MutantFinder<'_> {
    pub(super) fn macro_call(&mut self, mac: &Macro) {
        let name = called_name(mac);
        if name.contains("assert") || REPORTING.split(' ').any(|known| known == name) {
            return;
        }
        let Some(arguments) = self.file.macro_arguments(mac) else {
            return self
                .file
                .pieces(mac)
                .iter()
                .for_each(|piece| self.piece(Some(mac).filter(|mac| !is_stand_in_call(mac)), piece));
        };
        if !facts::is_output_macro(&name) && !["vec", "format", "matches"].contains(&&*name) {
            return;
        }
        if let Some(pattern) = &arguments.pattern {
            self.alternative_deletions(pattern, arguments.guard.as_ref(), || {
                MatchForm::of_matches(mac, &arguments)
            });
        }
        // The format string may be made by a macro too.
        let values = arguments
            .exprs
            .iter()
            .filter(|argument| !is_string(argument) && !matches!(argument, Expr::Macro(_)));
        values.for_each(|value| self.visit_expr(value));
        arguments.guard.iter().for_each(|guard| self.guard(guard));
    }

    /// Finds the sites of `piece`, which is among the tokens of `call`, or else goes to the compiler as it is written.
    pub(super) fn piece(&mut self, call: Option<&Macro>, piece: &Piece) {
        let (range, function) = (piece.range(), self.function);
        // An exported macro gets no switch, so nothing is asked of the macros that it calls.
        let call = call.filter(|_| !function.is_exported);
        let treatment =
            call.map_or(Treatment::Whole, |call| self.program.treatment(self.file, function, call, &range));
        let inner = FunctionSites {
            marker: Some(FunctionKey(
                Hasher::new()
                    .word(function.key.0)
                    .word(range.start.wrapping_sub(function.range.start) as u64)
                    .finish(),
            )),
            range: range.clone(),
            host: SwitchHost::Piece {
                in_template: function.in_template,
                may_be_ignored: treatment == Treatment::Unknown,
            },
            loops: Vec::new(),
            sites: Vec::new(),
            name: self.current.name.clone(),
            ..self.current
        };
        let (outer, first) = (std::mem::replace(&mut self.current, inner), self.pieces.len());
        let locals = self.locals.clone();
        self.locals.add_piece(piece);
        piece.visit(self);
        self.locals = locals;
        let inner = std::mem::replace(&mut self.current, outer);
        self.pieces.extend((!inner.sites.is_empty()).then_some(inner));
        if let (Treatment::Closed(why), Some(call), true) = (treatment, call, self.pieces.len() > first) {
            self.pieces.truncate(first);
            let (file, span) = (self.file.context.file.clone(), self.file.source.span(range));
            let reason = SkipReason::Part(format!("in a call of `{}!`, which {why}", called_name(call)));
            self.skipped.push(Skipped { file, span, name: self.current.name.clone(), reason });
        }
    }
}

pub(super) fn is_string(expr: &Expr) -> bool {
    matches!(expr, Expr::Lit(syn::ExprLit { lit: Lit::Str(_), .. }))
}
