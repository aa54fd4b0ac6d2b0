//! Scripts: a test and the order that it must take, as TOML that people can read and edit.

use super::anchors::Anchor;
use gbt_model::messages::{Effect, Marker, Op, Override, Place, SchedulePlan, Step, Window};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::num::NonZeroU32;
use toml::Value;

/// The version of the format that this release writes. It reads this one and all before it.
const FORMAT: i64 = 2;

/// A test, and what must happen in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    /// The test's name.
    pub test: String,
    /// Its target, which is needed only if two targets have a test of that name.
    pub target: Option<String>,
    /// The steps, the window and the overrides.
    pub plan: SchedulePlan,
    /// How to find each of its lines again after an edit.
    pub lines: BTreeMap<Place, Anchor>,
}

/// Why some text is not a script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptError(String);

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.trim_end())
    }
}

impl std::error::Error for ScriptError {}

fn refuse<T>(reason: impl Into<String>) -> Result<T, ScriptError> {
    Err(ScriptError(reason.into()))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ScriptText {
    #[serde(rename = "format")]
    _format: i64,
    test: String,
    target: Option<String>,
    #[serde(default)]
    real_time: bool,
    #[serde(default)]
    lines: BTreeMap<Place, Anchor>,
    #[serde(default)]
    steps: Vec<StepText>,
    window: Option<WindowText>,
    #[serde(default, rename = "override")]
    overrides: Vec<OverrideText>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { thread = \"main\", op = \"recv\" }")]
struct StepText {
    thread: String,
    op: Op,
    at: Option<Place>,
    outcome: Option<Effect>,
    from: Option<String>,
    case: Option<NonZeroU32>,
    nth: Option<NonZeroU32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `threads`")]
struct WindowText {
    threads: Vec<String>,
    from: Option<StepText>,
    to: Option<StepText>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `at` and `value`")]
struct OverrideText {
    at: Place,
    value: Value,
    thread: Option<String>,
    nth: Option<NonZeroU32>,
}

impl Script {
    /// Reads a script's file: UTF-8, or UTF-16 with a byte-order mark, as PowerShell writes it.
    pub fn parse(bytes: &[u8]) -> Result<Self, ScriptError> {
        let text = decode(bytes)?;
        check_format(&text)?;
        let script: ScriptText = toml::from_str(&text).or_else(|error| refuse(error.to_string()))?;
        if script.test.trim().is_empty() {
            return refuse("`test` is empty; give the name that `cargo test` prints");
        }
        let window = script.window.map(WindowText::check).transpose()?;
        let step = |(index, step): (usize, StepText)| match step.nth {
            Some(_) if step.at.is_none() => {
                refuse(format!("step {} has `nth`, which needs an `at`", index + 1))
            }
            _ => {
                step.check(&format!("step {}", index + 1), window.as_ref().map(|window| &window.threads[..]))
            }
        };
        let steps = script.steps.into_iter().enumerate().map(step).collect::<Result<_, _>>()?;
        let overrides =
            script.overrides.into_iter().enumerate().map(OverrideText::check).collect::<Result<_, _>>()?;
        let plan =
            SchedulePlan { steps, window, overrides, real_time: script.real_time, ..SchedulePlan::default() };
        Ok(Self { test: script.test.trim().to_owned(), target: script.target, plan, lines: script.lines })
    }

    /// The text of the script, below `comments`.
    pub fn to_toml(&self, comments: &[String]) -> String {
        let mut text = String::new();
        self.write(comments, &mut text).expect("a string has room");
        text
    }

    fn write(&self, comments: &[String], out: &mut String) -> fmt::Result {
        for line in comments.iter().flat_map(|comment| comment.lines()) {
            writeln!(out, "# {}", line.replace(char::is_control, " "))?;
        }
        writeln!(out, "format = {FORMAT}\ntest = {}", quoted(&self.test))?;
        self.target.iter().try_for_each(|target| writeln!(out, "target = {}", quoted(target)))?;
        if self.plan.real_time {
            writeln!(out, "real_time = true")?;
        }
        writeln!(out, "\nsteps = [")?;
        for (index, step) in self.plan.steps.iter().enumerate() {
            writeln!(out, "    {{ {} }}, # {}", fields(step), index + 1)?;
        }
        writeln!(out, "]")?;
        if let Some(window) = &self.plan.window {
            let threads: Vec<_> = window.threads.iter().map(quoted).collect();
            writeln!(out, "\n[window]\nthreads = [{}]", threads.join(", "))?;
            for (key, marker) in [("from", &window.from), ("to", &window.to)] {
                marker.iter().try_for_each(|marker| {
                    writeln!(out, "{key} = {{ {}, nth = {} }}", fields(&marker.step), marker.nth)
                })?;
            }
        }
        for Override { at, value, thread, nth } in &self.plan.overrides {
            writeln!(out, "\n[[override]]\nat = {}\nvalue = {}", quoted(at), quoted(value))?;
            thread.iter().try_for_each(|thread| writeln!(out, "thread = {}", quoted(thread)))?;
            nth.iter().try_for_each(|nth| writeln!(out, "nth = {nth}"))?;
        }
        if !self.lines.is_empty() {
            writeln!(out, "\n[lines]")?;
        }
        for (at, Anchor { code, function, nth }) in &self.lines {
            writeln!(
                out,
                "{} = {{ code = {}, function = {}, nth = {nth} }}",
                key(at),
                quoted(code),
                quoted(function)
            )?;
        }
        Ok(())
    }
}

fn decode(bytes: &[u8]) -> Result<String, ScriptError> {
    let wide = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>()).ok()
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        _ => String::from_utf8(bytes.to_vec()).ok().filter(|text| !text.contains('\0')),
    };
    let text = text.map_or_else(|| refuse("it is not UTF-8 text; save it as UTF-8"), Ok)?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// The version is looked at alone and first, since a later format may have keys that this one refuses.
fn check_format(text: &str) -> Result<(), ScriptError> {
    let table: toml::Table = text.parse().or_else(|error: toml::de::Error| refuse(error.to_string()))?;
    match table.get("format") {
        Some(Value::Integer(1..=FORMAT)) => Ok(()),
        Some(Value::Integer(newer @ 1..)) => {
            refuse(format!("it has format {newer}, and this gbt reads up to {FORMAT}; upgrade cargo-gbt"))
        }
        Some(other) => refuse(format!("`format = {other}` is not a version; write `format = {FORMAT}`")),
        None => refuse(format!("it has no `format`; a script begins with `format = {FORMAT}`")),
    }
}

impl StepText {
    fn check(self, label: &str, window: Option<&[String]>) -> Result<Step, ScriptError> {
        let Self { op, at, outcome, .. } = self;
        let (thread, from) = (thread_name(&self.thread), self.from.as_deref().map(thread_name));
        let outcomes = op.outcomes();
        match outcome {
            _ if op == Op::Exit => {
                refuse(format!("{label}: a thread's exit follows its last step by itself"))
            }
            _ if window.is_some_and(|threads| !threads.contains(&thread)) => {
                refuse(format!("{label}: the thread \"{thread}\" is not one of the window's `threads`"))
            }
            Some(outcome) if !outcomes.contains(&outcome) => {
                let words: Vec<_> = outcomes.iter().map(|outcome| outcome.word()).collect();
                refuse(format!("{label}: `{op}` cannot turn out `{outcome}`, only {}", words.join(", ")))
            }
            _ if from.is_some()
                && !(op.receives() && outcome.is_none_or(|effect| effect == Effect::Received)) =>
            {
                refuse(format!("{label}: only a step that receives a message has `from`"))
            }
            _ => Ok(Step {
                thread,
                op,
                at,
                effect: outcome,
                from,
                case: self.case.map(NonZeroU32::get),
                nth: self.nth.map(NonZeroU32::get),
            }),
        }
    }
}

impl WindowText {
    fn check(self) -> Result<Window, ScriptError> {
        let threads: Vec<_> = self.threads.iter().map(|name| thread_name(name)).collect();
        if threads.is_empty() {
            return refuse("the window has no `threads`; name those that it controls");
        }
        let marker = |step: Option<StepText>, label| {
            let nth = step.as_ref().and_then(|step| step.nth).map_or(1, NonZeroU32::get);
            step.map(|step| {
                Ok(Marker { step: Step { nth: None, ..step.check(label, Some(&threads))? }, nth })
            })
            .transpose()
        };
        Ok(Window {
            from: marker(self.from, "the window's `from`")?,
            to: marker(self.to, "the window's `to`")?,
            threads,
        })
    }
}

impl OverrideText {
    fn check((index, text): (usize, Self)) -> Result<Override, ScriptError> {
        let value = match text.value {
            Value::String(text) => text,
            primitive @ (Value::Integer(_) | Value::Float(_) | Value::Boolean(_)) => primitive.to_string(),
            other => {
                return refuse(format!(
                    "override {}: `value` must be a number, a boolean or a string, not {other}",
                    index + 1
                ));
            }
        };
        let thread = text.thread.as_deref().map(thread_name);
        Ok(Override { at: text.at, value, thread, nth: text.nth.map(NonZeroU32::get) })
    }
}

/// A thread's name holds paths, which are spelled with `/` everywhere.
fn thread_name(text: &str) -> String {
    text.trim().replace('\\', "/")
}

fn quoted(text: impl ToString) -> String {
    Value::String(text.to_string()).to_string()
}

/// A key cannot be quoted in all the ways that a value can.
fn key(text: impl ToString) -> String {
    let entry = toml::Table::from_iter([(text.to_string(), Value::Integer(0))]).to_string();
    entry.trim_end().trim_end_matches(" = 0").to_owned()
}

fn fields(step: &Step) -> String {
    let texts = [
        ("thread", Some(quoted(&step.thread))),
        ("op", Some(quoted(step.op))),
        ("at", step.at.as_ref().map(quoted)),
        ("nth", step.nth.map(|nth| nth.to_string())),
        ("case", step.case.map(|case| case.to_string())),
        ("outcome", step.effect.map(quoted)),
        ("from", step.from.as_ref().map(quoted)),
    ];
    let given = texts.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}", value?)));
    given.collect::<Vec<_>>().join(", ")
}
