//! The code of each probe. Both back ends add these same edits.
//!
//! The code names the runtime as `__gbt`, which a back end brings into scope, and its own variables start with
//! `__gbt_`. It names nothing of std, which the user may have shadowed.

mod alternatives;
mod sample;

use crate::{EditId, Edits};
use gbt_model::Slot;
use gbt_syntax::{
    Action, Anchor, Counting, CoveragePlan, CoverageProbe, FlowStep, PathStep, Scratch, Source,
};
use std::collections::BTreeSet;
use std::ops::Range;

/// What stands for the function's number of slots, until the probe is complete.
const SLOTS: &str = "__gbt_slots";

/// Writes the probes of one plan. The back ends differ in its fields.
pub struct ProbeWriter<'a> {
    /// What to write.
    pub plan: &'a CoveragePlan,
    /// The text that it was planned on.
    pub source: &'a Source,
    /// The statements that go first in the function.
    pub prelude: &'a str,
    /// The path of the runtime. Code that is no function has no prelude to bring it into scope.
    pub runtime: &'a str,
    /// The statement that goes into the first probe of the part with this index.
    pub mark: &'a dyn Fn(usize) -> String,
    /// Text that stands for a copy of some bytes of the source, on one line.
    pub copy: &'a dyn Fn(Range<usize>) -> String,
}

impl ProbeWriter<'_> {
    /// Adds the probes, but for those of closed parts. Returns the edits whose code can start one of the user's
    /// expressions, and so must count as the user's own when a panic asks where it is.
    pub fn add(&self, edits: &mut Edits) -> Vec<EditId> {
        let (mut located, mut marked) = (Vec::new(), BTreeSet::new());
        for probe in self.plan.probes.iter().filter(|probe| self.plan.is_open(probe.part)) {
            let mut complete = |code: String| {
                let mark =
                    probe.part.filter(|part| code.contains(SLOTS) && marked.insert(*part)).map(self.mark);
                let (slots, mark) = (self.plan.map.slots.to_string(), mark.filter(|mark| !mark.is_empty()));
                let code = code.replace("__gbt::", &format!("{}::", self.runtime));
                mark.map_or_else(
                    || code.clone(),
                    |mark| code.replacen(SLOTS, &format!("{{ {mark}{slots} }}"), 1),
                )
                .replace(SLOTS, &slots)
            };
            let (before, after) = self.code(probe);
            let (before, after) = (complete(before), complete(after));
            let edit = match &probe.action {
                Action::Match(form, all) => {
                    self.noting_arms(probe, all, before).add(form, self.copy, edits);
                    continue;
                }
                Action::WhileHead(..) | Action::Name(_) => edits.replace(probe.range.clone(), before),
                _ if before.is_empty() && after.is_empty() => continue,
                _ => edits.wrap(probe.range.clone(), probe.depth, before, after),
            };
            use Action::*;
            if matches!(probe.action, After { .. } | Before(_) | Try { .. } | Await | Value(_) | Body { .. })
            {
                located.push(edit);
            }
        }
        located
    }

    fn key(&self) -> String {
        format!("0x{}", self.plan.map.key)
    }

    /// The expression that gives the counters.
    fn bank(&self, counting: Counting) -> String {
        match counting {
            Counting::Frame | Counting::Constant => "__gbt_f.bank".to_owned(),
            Counting::Future => "__gbt_f.bank()".to_owned(),
            Counting::Loose | Counting::ConstantLoose => {
                format!("{}::bank({}, {SLOTS})", module(counting), self.key())
            }
        }
    }

    /// The expression that counts in `slot`.
    fn hit(&self, counting: Counting, Slot(slot): Slot) -> String {
        let key = self.key();
        match counting {
            Counting::Constant => {
                let mark = format!("__gbt::constant::gbt_mark_hit::<{key}, {slot}>(__gbt_f.bank)");
                format!("(if !__gbt_m[{slot}] {{ {mark}; __gbt_m[{slot}] = __gbt_f.in_compiler; }})")
            }
            Counting::ConstantLoose => format!("__gbt::constant::gbt_mark_loose::<{key}, {slot}>({SLOTS})"),
            _ => format!("__gbt::hit({}, {slot})", self.bank(counting)),
        }
    }

    /// The code before and after the probe's range, where that of a `const fn` differs.
    fn constant_code(&self, probe: &CoverageProbe) -> Option<(String, String)> {
        let hit = |Slot(first): &Slot, offset: u32| self.hit(probe.counting, Slot(first + offset));
        let only = |code: String| (code, String::new());
        Some(match &probe.action {
            Action::After { slot, .. } => ("__gbt::then(".to_owned(), format!(", {})", hit(slot, 0))),
            Action::BeforeLet(slot) => only(format!("({{ {}; true }}) && ", hit(slot, 0))),
            Action::Condition { slot, is_let: true, .. } => {
                (String::new(), format!(" && ({{ {}; true }})", hit(slot, 1)))
            }
            Action::Condition { slot, .. } => (
                "(if (".to_owned(),
                format!(") {{ {}; true }} else {{ {}; false }})", hit(slot, 1), hit(slot, 0)),
            ),
            Action::Turn(slot) => {
                let [first, second, later] = [0, 1, 2].map(|offset| hit(slot, offset));
                only(format!(
                    "__gbt_n = match __gbt_n {{ 0 => {{ {first}; 1 }} 1 => {{ {second}; 2 }} _ => {{ {later}; 2 }} }}; "
                ))
            }
            _ => return None,
        })
    }

    /// The code before and after the probe's range.
    fn code(&self, probe: &CoverageProbe) -> (String, String) {
        let counting = probe.counting;
        if let Some(code) = counting.is_constant().then(|| self.constant_code(probe)).flatten() {
            return code;
        }
        let (key, bank) = (self.key(), &*self.bank(counting));
        let hit = |slot: &Slot| self.hit(counting, *slot);
        let flow = |steps: &[FlowStep]| flow(steps, counting, bank);
        let only = |code: String| (code, String::new());
        let around = |before: &str, after: &str| (before.to_owned(), after.to_owned());
        let call = |name: &str, arguments: String| (format!("__gbt::{name}("), format!(", {arguments})"));
        match &probe.action {
            Action::Enter { slot, scratch } => only(self.enter(*slot, counting) + &declarations(*scratch)),
            Action::Declare(scratch) if probe.range.is_empty() || *scratch == Scratch::default() => {
                only(declarations(*scratch))
            }
            Action::Declare(scratch) => around(&format!("({{ {}", declarations(*scratch)), " })"),
            Action::Calling => {
                let skips = if counting == Counting::Constant { "__gbt_f.in_compiler" } else { "false" };
                around(
                    &format!(
                        "__gbt::constant::called({skips}, if {skips} {{ 0 }} else {{ __gbt::constant::calling({key}) }}, "
                    ),
                    ")",
                )
            }
            Action::Match(_, all) | Action::Matched(all) => only(self.count_noted(probe, all)),
            Action::Retest(how, place, all) => only(self.retest(probe, how, place, all)),
            Action::Hit { slot, attrs } => only(format!("{}{}; ", self.attributes(attrs), hit(slot))),
            Action::OpenBrace => around("{ ", ""),
            Action::CloseBrace => around("", " }"),
            Action::Parentheses => around("(", ")"),
            Action::AddElse(slot) => around("", &format!(" else {{ {}; }}", hit(slot))),
            Action::After { slot, path: None } => call("after", format!("{bank}, {}", slot.0)),
            Action::After { slot, path: Some(path) } => {
                call("after", format!("{bank}, {} + 2 * __gbt_d{path}", slot.0))
            }
            Action::Before(slot) if matches!(counting, Counting::Frame | Counting::Future) => {
                around(&format!("({}, ", hit(slot)), ").1")
            }
            // A macro may want one expression that starts with a name, and a `const fn` cannot take a tuple apart.
            Action::Before(slot) => around(&format!("__gbt::second({}, ", hit(slot)), ")"),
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
            Action::Commit { variable, decision, ends } => (
                format!("{}::commit(", module(counting)),
                format!(", &__gbt_w{variable}, {key}, {}, {ends:?})", decision.0),
            ),
            Action::Loop(None) => around("{ let mut __gbt_n = 0; ", " }"),
            Action::Loop(Some(slot)) => around("{ let mut __gbt_n = 0; ", &format!(" {}; }}", hit(slot))),
            Action::Turn(slot) => only(format!("__gbt_n = __gbt::turn({bank}, {}, __gbt_n); ", slot.0)),
            Action::Each(Slot(slot)) => match counting {
                Counting::Frame | Counting::Constant => call("each", format!("{bank}, {slot}")),
                Counting::Future => call("each_async", format!("&__gbt_f, {slot}")),
                Counting::Loose | Counting::ConstantLoose => {
                    call("each_loose", format!("{key}, {SLOTS}, {slot}"))
                }
            },
            Action::WhileHead(slot, steps) => only(format!("loop {{ {}; {}if", hit(slot), flow(steps))),
            Action::WhileTail(slot) => around("", &format!(" else {{ {}; break; }} }}", hit(slot))),
            Action::Try { slot, observes: false } => call("tried", format!("{bank}, {}", slot.0)),
            Action::Try { slot, observes: true } => {
                call("tried_out", format!("{bank}, {}, &__gbt_s", slot.0))
            }
            Action::Flow(anchor, steps) => {
                let steps = flow(steps);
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
            Action::Observe(observed) => {
                only(self.observe(observed, &key, bank, counting == Counting::Future))
            }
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

    fn enter(&self, Slot(slot): Slot, counting: Counting) -> String {
        let key = self.key();
        let frame = match (slot, counting) {
            (_, Counting::Future) => format!("AsyncFrame::enter({key}, {SLOTS}, {slot})"),
            (0, Counting::Constant) => {
                format!("constant::gbt_mark_enter::<{key}, 0>({SLOTS}); let mut __gbt_m = [false; {SLOTS}]")
            }
            (0, _) => format!("enter({key}, {SLOTS})"),
            _ => format!("enter_closure({key}, {SLOTS}, {slot})"),
        };
        format!("{}let __gbt_f = __gbt::{frame}; ", if slot == 0 { self.prelude } else { "" })
    }

    fn attributes(&self, attrs: &[Range<usize>]) -> String {
        attrs.iter().map(|attr| (self.copy)(attr.clone()) + " ").collect()
    }
}

/// The module of the probes that have one name in a `const fn` and elsewhere.
fn module(counting: Counting) -> &'static str {
    if counting.is_constant() { "__gbt::constant" } else { "__gbt" }
}

fn declarations(scratch: Scratch) -> String {
    let paths = (0..scratch.paths).map(|index| format!("let mut __gbt_d{index} = 0usize; "));
    let evaluations = (0..scratch.evaluations).map(|index| format!("let mut __gbt_w{index} = [0, 0]; "));
    let alternatives = (0..scratch.alternatives).map(|index| format!("let mut __gbt_p{index} = 0usize; "));
    paths.chain(evaluations).chain(alternatives).collect()
}

/// The statements of a probe of data flow.
fn flow(steps: &[FlowStep], counting: Counting, bank: &str) -> String {
    let module = module(counting);
    let last = |shadow: Option<u32>| shadow.map_or("0".to_owned(), |shadow| format!("__gbt_v{shadow}"));
    let code = |step: &FlowStep| match *step {
        FlowStep::Declare(shadow) => format!("let mut __gbt_v{shadow} = 0usize; "),
        FlowStep::Define { shadow, index } => format!("__gbt_v{shadow} = {index}; "),
        FlowStep::Count { slot, shadow } => format!("{module}::hit({bank}, {} + {}); ", slot.0, last(shadow)),
        FlowStep::CountOutcome { slot, shadow } => {
            format!(
                "{module}::hit({bank}, {} + 2 * {} + if __gbt_c {{ 1 }} else {{ 0 }}); ",
                slot.0,
                last(shadow)
            )
        }
    };
    let guarded = |step: &FlowStep| match (step, counting) {
        (FlowStep::Count { .. } | FlowStep::CountOutcome { .. }, Counting::Constant) => {
            format!("if !__gbt_f.in_compiler {{ {}}} ", code(step))
        }
        _ => code(step),
    };
    steps.iter().map(guarded).collect()
}
