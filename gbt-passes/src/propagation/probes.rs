//! The text of each kind of probe.

use super::{Frame, Owner, Part, RUNTIME, RUNTIME_CRATE, Traced};
use crate::propagation::plan::{Operands, Parameter, Passing, Place, Probe, Returns, Variable, Watch};
use gbt_model::propagation::Site;
use gbt_rewrite::{EditId, Edits};
use std::ops::Range;

/// The depth of every probe but one: outside the switch of the same range, and in the order of the layout.
const OUTSIDE: u32 = 0;
/// The depth of an added `else`, which must follow its `if` at once.
const INSIDE: u32 = u32::MAX;

/// Adds the probes of `function`, which has this `index` in its file.
pub(super) fn add(function: &Traced, index: usize, edits: &mut Edits) -> Vec<(EditId, Owner)> {
    let mut writer = Writer { function, index, edits, owners: Vec::new() };
    writer.frame();
    for (site, place, probe) in &function.layout.probes {
        match (probe, place) {
            (Probe::Point { watch, operands, statement }, _) => {
                writer.point(*site, place, watch, operands, statement)
            }
            (Probe::Step(live), _) => writer.step(*site, place, live),
            (Probe::Branch, Place::Around(range)) => writer.went_on(*site, range),
            (Probe::Branch, _) => {
                writer.statement(place, Text::from(format!("{RUNTIME}::branch({:#x});", site.0)))
            }
            (Probe::Mark, _) => {
                writer.statement(place, Text::from(format!("{RUNTIME}::mark({:#x});", site.0)))
            }
        }
    }
    writer.owners
}

/// The variable `name`, ready to be walked.
fn look(label: &str, name: &str) -> String {
    format!("__p::seen(\"{label}\", &{name}, __p::token(&{name}).gbt_sight())")
}

/// Some text, and the parts that stand in it.
#[derive(Default)]
struct Text {
    text: String,
    parts: Vec<(Range<usize>, Part)>,
}

impl<T: Into<String>> From<T> for Text {
    fn from(text: T) -> Self {
        Self { text: text.into(), parts: Vec::new() }
    }
}

impl Text {
    fn part(text: String, part: Part) -> Self {
        Self { parts: vec![(0..text.len(), part)], text }
    }

    fn and(mut self, more: impl Into<Text>) -> Self {
        let (more, shift) = (more.into(), self.text.len());
        self.parts.extend(
            more.parts.into_iter().map(|(bytes, part)| (bytes.start + shift..bytes.end + shift, part)),
        );
        self.text += &more.text;
        self
    }
}

struct Writer<'a> {
    function: &'a Traced,
    index: usize,
    edits: &'a mut Edits,
    owners: Vec<(EditId, Owner)>,
}

impl Writer<'_> {
    fn wrap(&mut self, range: Range<usize>, depth: u32, before: Text, after: Text) {
        let sides = [(false, before.parts), (true, after.parts)].into_iter();
        let parts =
            sides.flat_map(|(side, parts)| parts.into_iter().map(move |(bytes, part)| (side, bytes, part)));
        let owner = Owner { function: self.index, is_frame: self.owners.is_empty(), parts: parts.collect() };
        self.owners.push((self.edits.wrap(range, depth, before.text, after.text), owner));
    }

    /// Puts some statements at `place`.
    fn statement(&mut self, place: &Place, text: Text) {
        match place.clone() {
            Place::At(at) => self.wrap(at..at, OUTSIDE, text, Text::default()),
            Place::Last(at) => self.wrap(at..at, OUTSIDE, Text::from(";").and(text), Text::default()),
            Place::Before(range) | Place::Around(range) => {
                self.wrap(range, OUTSIDE, Text::from("{ ").and(text), " }".into())
            }
            Place::Else(range) => {
                self.wrap(range, INSIDE, Text::default(), Text::from(" else { ").and(text).and(" }"))
            }
        }
    }

    fn keeps(&self, part: &Part) -> bool {
        self.function.reads && !self.function.dropped.contains(part)
    }

    /// One element of a list of values. `role` is a call of the runtime's method that says what becomes of it.
    fn seen(&self, site: Option<Site>, name: &str, readable: bool, role: &str) -> Text {
        let (part, label) = (Part::Variable(site, name.to_owned()), name.trim_start_matches("r#"));
        if readable && !self.function.dropped.contains(&part) {
            Text::part(format!("{}{role},", look(label, name)), part)
        } else {
            format!("{RUNTIME}::unreadable(&\"{label}\"){role},").into()
        }
    }

    fn frame(&mut self) {
        let Traced { layout, frame, is_async, .. } = self.function;
        let (site, parameters) = (layout.plan.site, &layout.boundary.parameters);
        let part = Part::Value(site);
        let stands_in = *frame == Frame::Borrowing && !is_async && !self.function.dropped.contains(&part);
        let formatter = layout.boundary.formatter.as_ref().filter(|_| stands_in);
        let stand_in =
            formatter.map(|name| Text::part(format!("__p::formatting(true, {name}, |{name}| {{"), part));
        let mut before = Text::from(format!("{{ extern crate {RUNTIME_CRATE} as __p; __p::use_pick!();"))
            .and(stand_in.unwrap_or_default())
            .and(format!("let __call = {RUNTIME}::enter({:#x}, &[", site.0));
        for Parameter { name, passing } in parameters {
            let role = if *passing == Passing::Value { ".moved()" } else { "" };
            before = before.and(self.seen(Some(site), name, *passing != Passing::Hidden, role));
        }
        before = before.and("]);");
        let (Frame::Borrowing | Frame::Moving, Returns::Value { annotation, .. }) =
            (frame, &layout.boundary.returns)
        else {
            return self.wrap(self.function.body.clone(), OUTSIDE, before, " }".into());
        };
        let capture = if *frame == Frame::Moving { "move" } else { "" };
        let (start, end) = match (is_async, annotation) {
            (true, annotation) => {
                // An async block has no place for a type, but takes that of its first `return`.
                let typed = annotation
                    .iter()
                    .map(|ty| format!("if false {{ let __typed: {ty} = loop {{}}; return __typed; }}"));
                (
                    format!(
                        "let (__call, __result) = __call.awaiting(async {capture} {{ {}",
                        String::from_iter(typed)
                    ),
                    "}).await;",
                )
            }
            (false, Some(ty)) => (format!("let __result = {RUNTIME}::run({capture} || -> {ty} {{"), "});"),
            (false, None) => (format!("let __result = {RUNTIME}::run({capture} || {{"), "});"),
        };
        before = before.and(start);
        // The body gets a reborrow, which it may move or assign to.
        let unique = parameters.iter().filter(|it| it.passing == Passing::Unique && it.name != "self");
        for Parameter { name, .. } in unique.filter(|_| *frame == Frame::Borrowing) {
            before = before.and(format!("let mut {name} = &mut *{name};"));
        }
        let after = Text::from(end).and("__call.leave(&[").and(self.outputs()).and("]); __result }");
        let after = after.and(if formatter.is_some() { ") }" } else { "" });
        self.wrap(self.function.body.clone(), OUTSIDE, before, after);
    }

    fn outputs(&self) -> Text {
        let part = Part::Variable(None, String::new());
        let result = match self.function.dropped.contains(&part) {
            false => Text::part(look("", "__result") + ",", part),
            true => format!("{RUNTIME}::unreadable(&\"\"),").into(),
        };
        self.function.layout.boundary.parameters.iter().fold(result, |text, Parameter { name, passing }| {
            match passing {
                Passing::Value => text,
                Passing::Shared => text.and(self.seen(None, name, true, ".shared()")),
                Passing::Unique => {
                    text.and(self.seen(None, name, self.function.frame == Frame::Borrowing, ""))
                }
                Passing::Hidden => text.and(self.seen(None, name, false, "")),
            }
        })
    }

    fn step(&mut self, site: Site, place: &Place, live: &[Variable]) {
        let start = Text::from(format!("if {RUNTIME}::step({0:#x}) {{ {RUNTIME}::state({0:#x}, &[", site.0));
        let readable = |it: &Variable| it.readable && self.function.reads;
        let text =
            live.iter().fold(start, |text, it| text.and(self.seen(Some(site), &it.name, readable(it), "")));
        self.statement(place, text.and("]) };"));
    }

    fn went_on(&mut self, site: Site, range: &Range<usize>) {
        let part = Part::Value(site);
        if self.keeps(&part) {
            let before = Text::part(format!("{RUNTIME}::went_on({:#x}, ", site.0), part);
            self.wrap(range.clone(), OUTSIDE, before, ")".into());
        }
    }

    fn point(
        &mut self,
        site: Site,
        place: &Place,
        watch: &Watch,
        operands: &Operands,
        statement: &Range<Site>,
    ) {
        let id = format!("{:#x}, {:#x}, {:#x}", site.0, statement.start.0, statement.end.0);
        let touch = format!("{RUNTIME}::touch({id});");
        let value = Part::Value(site);
        match (watch, place) {
            (Watch::Value, Place::Around(range)) if self.keeps(&value) => {
                self.wrap(
                    range.clone(),
                    OUTSIDE,
                    Text::part(format!("{RUNTIME}::value({id}, "), value),
                    ")".into(),
                );
            }
            (Watch::Value, Place::Around(range)) => {
                self.wrap(range.clone(), OUTSIDE, format!("({{ {touch} ").into(), " })".into())
            }
            (Watch::Assignment { place, compound }, Place::Around(range)) if self.keeps(&value) => {
                let read = |call: String| {
                    Text::part(
                        format!("if {RUNTIME}::watched({:#x}) {{ {call}, &({place})); }}", site.0),
                        value.clone(),
                    )
                };
                let old = compound.then(|| read(format!("{RUNTIME}::borrowed({:#x}, false", site.0)));
                let after = Text::from("; ").and(read(format!("{RUNTIME}::value({id}"))).and(" }");
                self.wrap(range.clone(), OUTSIDE, Text::from("{ ").and(old.unwrap_or_default()), after);
            }
            _ => self.statement(place, touch.into()),
        }
        self.operands(site, operands);
    }

    fn operands(&mut self, site: Site, operands: &Operands) {
        let part = Part::Operands(site);
        for (is_right, range) in [(false, &operands.left), (true, &operands.right)] {
            let Some(range) = range.clone().filter(|_| self.keeps(&part)) else { continue };
            let (before, after) = match operands.borrowed {
                true => (format!("(*{RUNTIME}::borrowed({:#x}, {is_right}, &(", site.0), ")))"),
                false => (format!("{RUNTIME}::operand({:#x}, {is_right}, ", site.0), ")"),
            };
            self.wrap(range, OUTSIDE, Text::part(before, part.clone()), after.into());
        }
    }
}
