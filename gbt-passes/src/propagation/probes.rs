//! The text of each kind of probe.

use super::{FrameForm, RUNTIME, RUNTIME_CRATE, TracePart, TracedFunction, TracingSite};
use crate::draft::FileDraft;
use crate::propagation::plan::{
    BoundaryParameter, CapturedResult, LiveVariable, Operands, Passing, PointWatch, TracePlace, TraceProbe,
};
use gbt_model::propagation::Site;
use gbt_syntax::block_range;
use std::ops::Range;

/// The depth of every probe but one: outside the switch of the same range, and in the order of the layout.
const OUTSIDE: u32 = 0;
/// The depth of an added `else`, which must follow its `if` at once.
const INSIDE: u32 = u32::MAX;

/// Adds the probes of `function`, which has this `index` in its file.
pub(super) fn add(function: &TracedFunction<'_>, index: usize, draft: &mut FileDraft<'_>) {
    let mut writer = TraceWriter { function, index, draft, has_frame: false };
    writer.frame();
    for (site, place, probe) in &function.layout.probes {
        let call = |name: &str| format!("{RUNTIME}::{name}({:#x});", site.0);
        match (probe, place) {
            (TraceProbe::Point { watch, operands, statement }, _) => {
                writer.point(*site, place, watch, operands, statement)
            }
            (TraceProbe::Step(live), _) => writer.step(*site, place, live),
            (TraceProbe::Branch, TracePlace::Around(range)) => writer.went_on(*site, range),
            (TraceProbe::Branch, _) => writer.statement(place, call("branch").into()),
            (TraceProbe::Mark, _) => writer.statement(place, call("mark").into()),
        }
    }
}

/// The variable `name`, ready to be walked.
fn look(label: &str, name: &str) -> String {
    format!("__p::seen(\"{label}\", &{name}, __p::token(&{name}).gbt_sight())")
}

/// Some text, and the parts that stand in it.
#[derive(Default)]
struct ProbeText {
    text: String,
    parts: Vec<(Range<usize>, TracePart)>,
}

impl<T: Into<String>> From<T> for ProbeText {
    fn from(text: T) -> Self {
        Self { text: text.into(), parts: Vec::new() }
    }
}

impl ProbeText {
    fn part(text: String, part: TracePart) -> Self {
        Self { parts: vec![(0..text.len(), part)], text }
    }

    fn and(mut self, more: impl Into<ProbeText>) -> Self {
        let (more, shift) = (more.into(), self.text.len());
        self.parts.extend(
            more.parts.into_iter().map(|(bytes, part)| (bytes.start + shift..bytes.end + shift, part)),
        );
        self.text += &more.text;
        self
    }
}

struct TraceWriter<'a, 'b> {
    function: &'a TracedFunction<'a>,
    index: usize,
    draft: &'a mut FileDraft<'b>,
    /// Whether the first edit, which is the frame, has been made.
    has_frame: bool,
}

impl TraceWriter<'_, '_> {
    fn wrap(&mut self, range: Range<usize>, depth: u32, before: ProbeText, after: ProbeText) {
        let sides = [(false, before.parts), (true, after.parts)].into_iter();
        let parts =
            sides.flat_map(|(side, parts)| parts.into_iter().map(move |(bytes, part)| (side, bytes, part)));
        let is_frame = !std::mem::replace(&mut self.has_frame, true);
        let site = TracingSite { function: self.index, is_frame, parts: parts.collect() };
        self.draft.add(site, |edits| edits.wrap(range, depth, before.text, after.text));
    }

    /// Puts some statements at `place`.
    fn statement(&mut self, place: &TracePlace, text: ProbeText) {
        let nothing = ProbeText::default();
        let (range, depth, before, after) = match place.clone() {
            TracePlace::At(at) => (at..at, OUTSIDE, text, nothing),
            TracePlace::Last(at) => (at..at, OUTSIDE, ProbeText::from(";").and(text), nothing),
            TracePlace::Before(range) | TracePlace::Around(range) => {
                (range, OUTSIDE, ProbeText::from("{ ").and(text), " }".into())
            }
            TracePlace::Else(range) => {
                (range, INSIDE, nothing, ProbeText::from(" else { ").and(text).and(" }"))
            }
        };
        self.wrap(range, depth, before, after);
    }

    fn keeps(&self, part: &TracePart) -> bool {
        self.function.reads && !self.function.dropped.contains(part)
    }

    /// One element of a list of values. `role` is a call of the runtime's method that says what becomes of it.
    fn seen(&self, site: Option<Site>, name: &str, readable: bool, role: &str) -> ProbeText {
        let (part, label) = (TracePart::Variable(site, name.to_owned()), name.trim_start_matches("r#"));
        if readable && !self.function.dropped.contains(&part) {
            ProbeText::part(format!("{}{role},", look(label, name)), part)
        } else {
            format!("{RUNTIME}::unreadable(&\"{label}\"){role},").into()
        }
    }

    fn frame(&mut self) {
        let TracedFunction { code, layout, frame, .. } = self.function;
        let (body, is_async) = (block_range(&code.body), code.is_async);
        let (site, parameters) = (layout.plan.site, &layout.boundary.parameters);
        let part = TracePart::Value(site);
        let stands_in = *frame == FrameForm::Borrowing && !is_async && !self.function.dropped.contains(&part);
        let formatter = layout.boundary.formatter.as_ref().filter(|_| stands_in);
        let stand_in =
            formatter.map(|name| ProbeText::part(format!("__p::formatting(true, {name}, |{name}| {{"), part));
        let mut before =
            ProbeText::from(format!("{{ extern crate {RUNTIME_CRATE} as __p; __p::use_pick!();"))
                .and(stand_in.unwrap_or_default())
                .and(format!("let __call = {RUNTIME}::enter({:#x}, &[", site.0));
        for BoundaryParameter { name, passing } in parameters {
            let role = if *passing == Passing::Value { ".moved()" } else { "" };
            before = before.and(self.seen(Some(site), name, *passing != Passing::Hidden, role));
        }
        before = before.and("]);");
        let (FrameForm::Borrowing | FrameForm::Moving, CapturedResult::Value { annotation, .. }) =
            (frame, &layout.boundary.returns)
        else {
            return self.wrap(body, OUTSIDE, before, " }".into());
        };
        let capture = if *frame == FrameForm::Moving { "move" } else { "" };
        let (start, end) = match (is_async, annotation) {
            (true, annotation) => {
                // An async block has no place for a type, but takes that of its first `return`.
                let typed = |ty| format!("if false {{ let __typed: {ty} = loop {{}}; return __typed; }}");
                let typed = annotation.as_ref().map(typed).unwrap_or_default();
                let start = format!("let (__call, __result) = __call.awaiting(async {capture} {{ {typed}");
                (start, "}).await;")
            }
            (false, Some(ty)) => (format!("let __result = {RUNTIME}::run({capture} || -> {ty} {{"), "});"),
            (false, None) => (format!("let __result = {RUNTIME}::run({capture} || {{"), "});"),
        };
        before = before.and(start);
        // The body gets a reborrow, which it may move or assign to.
        let unique = parameters
            .iter()
            .filter(|parameter| parameter.passing == Passing::Unique && parameter.name != "self");
        for BoundaryParameter { name, .. } in unique.filter(|_| *frame == FrameForm::Borrowing) {
            before = before.and(format!("let mut {name} = &mut *{name};"));
        }
        let after = ProbeText::from(end).and("__call.leave(&[").and(self.outputs()).and("]); __result }");
        let after = after.and(if formatter.is_some() { ") }" } else { "" });
        self.wrap(body, OUTSIDE, before, after);
    }

    fn outputs(&self) -> ProbeText {
        let part = TracePart::Variable(None, String::new());
        let result = match self.function.dropped.contains(&part) {
            false => ProbeText::part(look("", "__result") + ",", part),
            true => format!("{RUNTIME}::unreadable(&\"\"),").into(),
        };
        self.function.layout.boundary.parameters.iter().fold(
            result,
            |text, BoundaryParameter { name, passing }| match passing {
                Passing::Value => text,
                Passing::Shared => text.and(self.seen(None, name, true, ".shared()")),
                Passing::Unique => {
                    text.and(self.seen(None, name, self.function.frame == FrameForm::Borrowing, ""))
                }
                Passing::Hidden => text.and(self.seen(None, name, false, "")),
            },
        )
    }

    fn step(&mut self, site: Site, place: &TracePlace, live: &[LiveVariable]) {
        let start =
            ProbeText::from(format!("if {RUNTIME}::step({0:#x}) {{ {RUNTIME}::state({0:#x}, &[", site.0));
        let seen = |variable: &LiveVariable| {
            self.seen(Some(site), &variable.name, variable.readable && self.function.reads, "")
        };
        let text = live.iter().map(seen).fold(start, ProbeText::and);
        self.statement(place, text.and("]) };"));
    }

    fn went_on(&mut self, site: Site, range: &Range<usize>) {
        let part = TracePart::Value(site);
        if self.keeps(&part) {
            let before = ProbeText::part(format!("{RUNTIME}::went_on({:#x}, ", site.0), part);
            self.wrap(range.clone(), OUTSIDE, before, ")".into());
        }
    }

    fn point(
        &mut self,
        site: Site,
        place: &TracePlace,
        watch: &PointWatch,
        operands: &Operands,
        statement: &Range<Site>,
    ) {
        let id = format!("{:#x}, {:#x}, {:#x}", site.0, statement.start.0, statement.end.0);
        let touch = format!("{RUNTIME}::touch({id});");
        let value = TracePart::Value(site);
        match (watch, place) {
            (PointWatch::Value, TracePlace::Around(range)) if self.keeps(&value) => {
                let before = ProbeText::part(format!("{RUNTIME}::value({id}, "), value);
                self.wrap(range.clone(), OUTSIDE, before, ")".into());
            }
            (PointWatch::Value, TracePlace::Around(range)) => {
                self.wrap(range.clone(), OUTSIDE, format!("({{ {touch} ").into(), " })".into())
            }
            (PointWatch::Assignment { place, compound }, TracePlace::Around(range)) if self.keeps(&value) => {
                let read = |call: String| {
                    ProbeText::part(
                        format!("if {RUNTIME}::watched({:#x}) {{ {call}, &({place})); }}", site.0),
                        value.clone(),
                    )
                };
                let old = compound.then(|| read(format!("{RUNTIME}::borrowed({:#x}, false", site.0)));
                let after = ProbeText::from("; ").and(read(format!("{RUNTIME}::value({id}"))).and(" }");
                self.wrap(range.clone(), OUTSIDE, ProbeText::from("{ ").and(old.unwrap_or_default()), after);
            }
            _ => self.statement(place, touch.into()),
        }
        self.operands(site, operands);
    }

    fn operands(&mut self, site: Site, operands: &Operands) {
        let part = TracePart::Operands(site);
        for (is_right, range) in [(false, &operands.left), (true, &operands.right)] {
            let Some(range) = range.clone().filter(|_| self.keeps(&part)) else { continue };
            let (before, after) = match operands.borrowed {
                true => (format!("(*{RUNTIME}::borrowed({:#x}, {is_right}, &(", site.0), ")))"),
                false => (format!("{RUNTIME}::operand({:#x}, {is_right}, ", site.0), ")"),
            };
            self.wrap(range, OUTSIDE, ProbeText::part(before, part.clone()), after.into());
        }
    }
}
