//! Proof that a changed comparison always gives the original's value.
//!
//! Comparing two whole calls fails as soon as either holds an unknown value. This needs only the way to the comparison.

use std::rc::Rc;

use gbt_model::{Position, Span};
use gbt_program::{FnId, Items};
use gbt_syntax::{is_comparison, is_inert, unparenthesized};
use quote::ToTokens;
use syn::Expr;

use super::execution::SymbolicRun;
use super::text::{mutated, text_at};
use crate::machine::{WatchAim, Watchpoint};
use crate::solver::SatAnswer;
use crate::{Limit, SolverError, SolverOptions};

/// The limits within which `replacement` never differs from the comparison at `span`, if that can be shown.
pub(super) fn never_infects(
    program: &Items,
    function: FnId,
    span: Span,
    replacement: &str,
    options: &SolverOptions,
) -> Result<Option<Vec<Limit>>, SolverError> {
    let Some(original) = text_at(program, function, span) else { return Ok(None) };
    if operands(original)
        .is_none_or(|own| !matches!(replacement, "true" | "false") && operands(replacement) != Some(own))
    {
        return Ok(None);
    }
    let test = format!("({{ if ({original}) != ({replacement}) {{\n");
    let Some(body) = mutated(program, function, span, &format!("{test}true; }} {original} }})")) else {
        return Ok(None);
    };
    let (body, line) = (Rc::new(body), span.start.line + test.matches('\n').count() as u32);
    let mark = Span { start: Position { line, column: 1 }, end: Position { line, column: 5 } };
    let mut execution = SymbolicRun::of(program, options, function, |machine, inputs| {
        machine.mutant = Some((function, body.clone()));
        machine.watch = Some(Rc::new(Watchpoint::new(function, mark.start, WatchAim::Arrival(mark))));
        machine.call_from_outside(inputs.function, &inputs.arguments, &inputs.types)
    })?;
    let differs = execution.terms.any(execution.record.visits.iter().map(|visit| visit.guard));
    if execution.gap().is_some() || !matches!(execution.check(&[differs])?, SatAnswer::Unsat) {
        return Ok(None);
    }
    Ok(Some(execution.limits()?.into_iter().collect()))
}

/// The two sides of a comparison that can be evaluated twice.
fn operands(text: &str) -> Option<[String; 2]> {
    let expr = syn::parse_str(text).ok()?;
    let Expr::Binary(binary) = unparenthesized(&expr) else { return None };
    let sides = [&*binary.left, &*binary.right];
    (is_comparison(binary.op) && sides.into_iter().all(is_repeatable))
        .then(|| sides.map(|side| side.to_token_stream().to_string()))
}

fn is_repeatable(expr: &Expr) -> bool {
    match unparenthesized(expr) {
        Expr::MethodCall(call) => call.method == "len" && call.args.is_empty() && is_inert(&call.receiver),
        other => is_inert(other),
    }
}
