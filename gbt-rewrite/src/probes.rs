//! The code of each probe. Both back ends add these same edits.
//!
//! The code names the runtime as `__gbt`, which a back end brings into scope, and its own variables start with
//! `__gbt_`. It names nothing of std, which the user may have shadowed.

use crate::descriptions::describe;
use crate::{EditId, Edits};
use gbt_model::description::Kind;
use gbt_model::{FunctionKey, Slot};
use gbt_syntax::{
    Action, Afterwards, Anchor, CoveragePlan, CoverageProbe, FlowStep, Observed, ParameterName, PathStep,
    SampledParameter, SampledResult, Scratch, Source,
};
use std::ops::Range;

/// Adds the probes of `plan`, with `prelude` first in the function. Returns the edits whose code can start one of
/// the user's expressions, and so must count as the user's own when a panic asks where it is.
///
/// The back ends differ in `copy`, which gives text that stands for a copy of some bytes of `source`, on one line.
pub fn add_probes(
    plan: &CoveragePlan,
    prelude: &str,
    source: &Source,
    copy: &dyn Fn(Range<usize>) -> String,
    edits: &mut Edits,
) -> Vec<EditId> {
    let coder = Coder { plan, prelude, source, copy };
    let mut located = Vec::new();
    for probe in &plan.probes {
        let (before, after) = coder.code(probe);
        let edit = match probe.action {
            Action::WhileHead(..) | Action::Name(_) => edits.replace(probe.range.clone(), before),
            _ => edits.wrap(probe.range.clone(), probe.depth, before, after),
        };
        use Action::*;
        if matches!(probe.action, After { .. } | Before(_) | Try { .. } | Await | Value(_) | Body { .. }) {
            located.push(edit);
        }
    }
    located
}

/// The statement by which a function inside a macro tells the compiler's output that it was expanded, and where.
pub fn describe_expansion(function: FunctionKey) -> String {
    describe("__gbt", Kind::Expansion, &function.0.to_le_bytes(), &[])
}

struct Coder<'a> {
    plan: &'a CoveragePlan,
    prelude: &'a str,
    source: &'a Source,
    copy: &'a dyn Fn(Range<usize>) -> String,
}

impl Coder<'_> {
    /// The code before and after the probe's range.
    fn code(&self, probe: &CoverageProbe) -> (String, String) {
        let bank = if probe.is_async { "__gbt_f.bank()" } else { "__gbt_f.bank" };
        let key = format!("0x{}", self.plan.map.key);
        let hit = |slot: &Slot| format!("__gbt::hit({bank}, {})", slot.0);
        let only = |code: String| (code, String::new());
        let around = |before: &str, after: &str| (before.to_owned(), after.to_owned());
        let call = |name: &str, arguments: String| (format!("__gbt::{name}("), format!(", {arguments})"));
        match &probe.action {
            Action::Enter { slot, scratch } => only(self.enter(&key, *slot, *scratch, probe.is_async)),
            Action::Hit { slot, attrs } => only(format!("{}{}; ", self.attributes(attrs), hit(slot))),
            Action::OpenBrace => around("{ ", ""),
            Action::CloseBrace => around("", " }"),
            Action::Parentheses => around("(", ")"),
            Action::AddElse(slot) => around("", &format!(" else {{ {}; }}", hit(slot))),
            Action::After { slot, path: None } => call("after", format!("{bank}, {}", slot.0)),
            Action::After { slot, path: Some(path) } => {
                call("after", format!("{bank}, {} + 2 * __gbt_d{path}", slot.0))
            }
            Action::Before(slot) => around(&format!("({}, ", hit(slot)), ").1"),
            Action::BeforeLet(slot) => only(format!("__gbt::pass({bank}, {}) && ", slot.0)),
            Action::Condition { slot, is_let, step } => {
                let (before, after) = match *step {
                    None => call("condition", format!("{bank}, {}", slot.0)),
                    Some(PathStep { variable, first, offsets: [no, yes] }) => {
                        let from = if first { "0".to_owned() } else { format!("__gbt_d{variable}") };
                        call(
                            "step",
                            format!("{bank}, {}, {from}, &mut __gbt_d{variable}, {no}, {yes}", slot.0),
                        )
                    }
                };
                if *is_let { around("", &format!(" && {before}true{after}")) } else { (before, after) }
            }
            Action::HideDivergence => around("if true { ", " } else { false }"),
            Action::Note { variable, index, negated } => {
                call("note", format!("&mut __gbt_w{variable}, {index}, {negated}"))
            }
            Action::Commit { variable, decision, ends } => {
                call("commit", format!("&__gbt_w{variable}, {key}, {}, {ends:?}", decision.0))
            }
            Action::Loop(None) => around("{ let mut __gbt_n = 0; ", " }"),
            Action::Loop(Some(slot)) => around("{ let mut __gbt_n = 0; ", &format!(" {}; }}", hit(slot))),
            Action::Turn(slot) => only(format!("__gbt_n = __gbt::turn({bank}, {}, __gbt_n); ", slot.0)),
            Action::Each(slot) if probe.is_async => call("each_async", format!("&__gbt_f, {}", slot.0)),
            Action::Each(slot) => call("each", format!("{bank}, {}", slot.0)),
            Action::WhileHead(slot, steps) => only(format!("loop {{ {}; {}if", hit(slot), flow(steps, bank))),
            Action::WhileTail(slot) => around("", &format!(" else {{ {}; break; }} }}", hit(slot))),
            Action::Try { slot, observes: false } => call("tried", format!("{bank}, {}", slot.0)),
            Action::Try { slot, observes: true } => {
                call("tried_out", format!("{bank}, {}, &__gbt_s", slot.0))
            }
            Action::Flow(anchor, steps) => {
                let steps = flow(steps, bank);
                match anchor {
                    Anchor::Statement | Anchor::Braces | Anchor::WhileHead => only(steps),
                    Anchor::Before => around(&format!("({{ {steps}}}, "), ").1"),
                    Anchor::BeforeLet => only(format!("({{ {steps}true }}) && ")),
                    Anchor::After => call("then", format!("{{ {steps}}}")),
                    Anchor::Condition => {
                        around("(match (", &format!(") {{ __gbt_c => {{ {steps}__gbt_c }} }})"))
                    }
                }
            }
            Action::Await => call("wait", "&__gbt_f".to_owned()),
            Action::Leave => around("__gbt_f.leave(); ", ""),
            Action::Observe(observed) => only(self.observe(observed, &key, bank, probe.is_async)),
            Action::Unobservable(slot, culprit) => only(format!(
                "__gbt::opaque_output({key}, {bank}, {}, {:?}); ",
                slot.0,
                self.source.one_line(culprit.clone())
            )),
            Action::Formatting(slot, name) => {
                let name = (self.copy)(name.clone());
                only(format!("__gbt::formatting(__gbt::is_sampled({bank}, {}), {name}, |{name}| {{ ", slot.0))
            }
            Action::FormattingEnd => around(" })", ""),
            Action::Name(index) => only(format!("__gbt_a{index}")),
            // The `break` keeps rustc from calling `out` unreachable when the body never ends normally.
            Action::Body { end: false } => around(
                "let __gbt_r = __gbt::out(&__gbt_s, '__gbt_b: { if false { break '__gbt_b __gbt::dead(); } ",
                "",
            ),
            // The `let` ends the tail's temporaries, which before edition 2024 would outlive the sample.
            Action::Body { end: true } => around(" }); __gbt_r", ""),
            Action::Return => around("__gbt::out(&__gbt_s, ", ")"),
            Action::ReturnNothing => around("", " __gbt::out(&__gbt_s, ())"),
            Action::Value(point) => around("__gbt::value(", &format!(", &__gbt_s, {}).0", point.0)),
            Action::Outcome(point, values) => call(
                "outcome",
                format!("&__gbt_s, {}, {:?}", point.0, values.map(|value| value.map_or(2, u8::from))),
            ),
        }
    }

    fn enter(&self, key: &str, slot: Slot, scratch: Scratch, is_async: bool) -> String {
        let slots = self.plan.map.slots;
        let (prelude, frame) = match (slot.0, is_async) {
            (0, false) => (self.prelude, format!("enter({key}, {slots})")),
            (0, true) => (self.prelude, format!("AsyncFrame::enter({key}, {slots}, 0)")),
            (slot, false) => ("", format!("enter_closure({key}, {slots}, {slot})")),
            (slot, true) => ("", format!("AsyncFrame::enter({key}, {slots}, {slot})")),
        };
        let paths = (0..scratch.paths).map(|index| format!("let mut __gbt_d{index} = 0usize; "));
        let evaluations = (0..scratch.evaluations).map(|index| format!("let mut __gbt_w{index} = [0, 0]; "));
        format!("{prelude}let __gbt_f = __gbt::{frame}; {}", paths.chain(evaluations).collect::<String>())
    }

    fn observe(&self, observed: &Observed, key: &str, bank: &str, is_async: bool) -> String {
        let Observed { slot: Slot(slot), returns, points, parameters } = observed;
        let output = if let SampledResult::Type(range) = returns {
            (self.copy)(range.clone())
        } else {
            "()".to_owned()
        };
        let has_probes = *returns != SampledResult::Nothing;
        let watched =
            parameters.iter().filter(|parameter| parameter.afterwards == Afterwards::Watched).count();
        let arguments: String = parameters.iter().map(|parameter| self.argument(parameter)).collect();
        format!(
            "let mut __gbt_s = __gbt::Call::<{output}, {points}, {watched}>::Unsampled; \
             if __gbt::is_sampled({bank}, {slot}) {{ __gbt::use_pick!(); \
             __gbt::Call::sample(&mut __gbt_s, {key}, {bank}, {slot}, [{has_probes}, {is_async}], \
             __gbt::token_of::<{output}>().gbt_sight(), &[{arguments}]); }} "
        )
    }

    fn argument(&self, parameter: &SampledParameter) -> String {
        let attrs = self.attributes(&parameter.attrs);
        let (function, role) = match parameter.afterwards {
            Afterwards::Nothing => ("seen", ""),
            Afterwards::Watched => ("watched", ""),
            Afterwards::Lost => ("seen", ".lost()"),
        };
        let (name, label) = match parameter.name.clone() {
            ParameterName::Written(name) => ((self.copy)(name.clone()), self.source.one_line(name)),
            ParameterName::Given(index) => (format!("__gbt_a{index}"), "_".to_owned()),
            ParameterName::Unread(ty) => {
                return format!("{attrs}__gbt::unread(&{:?}){role}, ", self.source.one_line(ty));
            }
        };
        // `#[async_trait]` has its own name for the receiver.
        let label = if label == "__self" { "self" } else { label.trim_start_matches("r#") };
        format!("{attrs}__gbt::{function}({label:?}, &{name}, __gbt::token(&{name}).gbt_sight()){role}, ")
    }

    fn attributes(&self, attrs: &[Range<usize>]) -> String {
        attrs.iter().map(|attr| (self.copy)(attr.clone()) + " ").collect()
    }
}

/// The statements of a probe of data flow.
fn flow(steps: &[FlowStep], bank: &str) -> String {
    let last = |shadow: Option<u32>| shadow.map_or("0".to_owned(), |shadow| format!("__gbt_v{shadow}"));
    let code = |step: &FlowStep| match *step {
        FlowStep::Declare(shadow) => format!("let mut __gbt_v{shadow} = 0usize; "),
        FlowStep::Define { shadow, index } => format!("__gbt_v{shadow} = {index}; "),
        FlowStep::Count { slot, shadow } => format!("__gbt::hit({bank}, {} + {}); ", slot.0, last(shadow)),
        FlowStep::CountOutcome { slot, shadow } => {
            format!("__gbt::condition(__gbt_c, {bank}, {} + 2 * {}); ", slot.0, last(shadow))
        }
    };
    steps.iter().map(code).collect()
}
