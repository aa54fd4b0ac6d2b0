//! The text of each kind of switch.
//!
//! A switch evaluates what the original evaluates, once and in the same order, and keeps its temporaries alive
//! as long. The original is the first arm, so that it settles the type.

use super::{SWITCH_DEPTH, SwitchSite};
use crate::draft::FileDraft;
use crate::mutation::sites::{FileSites, FunctionSites, MutationSite, SiteShape, SwitchArm};
use gbt_rewrite::describe_expansion;
use gbt_syntax::Source;
use std::collections::HashSet;
use std::ops::Range;

const RUNTIME: &str = "__m::mutation";

/// Adds the switches and the steps of `file` to its `draft`.
pub(super) fn add_all(
    file: &FileSites,
    runtime: &str,
    second_form: &HashSet<u64>,
    draft: &mut FileDraft<'_>,
) {
    let source = &draft.file.source;
    for (index, function) in file.functions.iter().enumerate() {
        let owner = |site, arms, inserted| SwitchSite { function: index, site, arms, inserted };
        draft.add(owner(None, Vec::new(), true), |edits| {
            edits.insert(function.entry, prologue(function, runtime));
            function.loops.iter().for_each(|at| _ = edits.insert(*at, format!("{RUNTIME}::step();")));
        });
        for (site_index, site) in function.sites.iter().enumerate() {
            let switch = SwitchWriter { site, source, first_form: !second_form.contains(&site.key) };
            let SwitchText { before, between, after, arms } = switch.text();
            let range = match site.shape {
                SiteShape::Body => function.entry..function.entry,
                SiteShape::Arm { guard } => guard..guard,
                _ => site.range.clone(),
            };
            let around = owner(Some(site_index), arms, range.is_empty());
            draft.add(around, |edits| edits.wrap(range, SWITCH_DEPTH, before, after));
            if let Some((operator, text)) = between {
                draft.add(owner(Some(site_index), Vec::new(), false), |edits| edits.replace(operator, text));
            }
        }
    }
}

fn prologue(function: &FunctionSites, runtime: &str) -> String {
    let mut text = format!("extern crate {runtime} as __m; {RUNTIME}::step();");
    if function.in_macro {
        text += &describe_expansion("__m", function.key);
    }
    text
}

/// What goes around a site.
#[derive(Default)]
struct SwitchText {
    before: String,
    /// An operator, and what takes its place.
    between: Option<(Range<usize>, String)>,
    after: String,
    /// Where the code of each choice is in `after`.
    arms: Vec<Range<usize>>,
}

impl SwitchText {
    fn new(before: impl Into<String>, after: impl Into<String>) -> Self {
        Self { before: before.into(), after: after.into(), ..Self::default() }
    }

    fn between(self, operator: &Range<usize>, text: impl Into<String>) -> Self {
        Self { between: Some((operator.clone(), text.into())), ..self }
    }

    /// Adds a match arm for each of `choices`, and then `end`. The last arm takes any number.
    fn arms(self, choices: &[SwitchArm], code: impl Fn(&str) -> String, end: &str) -> Self {
        self.numbered_arms(choices, choices.len().saturating_sub(1), code, end)
    }

    /// The same, where the first `numbered` arms take only their own numbers.
    fn numbered_arms(
        mut self,
        choices: &[SwitchArm],
        numbered: usize,
        code: impl Fn(&str) -> String,
        end: &str,
    ) -> Self {
        for (index, choice) in choices.iter().enumerate() {
            let pattern =
                if index < numbered { choice.mutant.switch.arm.to_string() } else { "_".to_owned() };
            self.after += &format!(" {pattern} => ");
            let start = self.after.len();
            self.after += &code(&choice.code);
            self.arms.push(start..self.after.len());
            self.after.push(',');
        }
        self.after += end;
        self
    }
}

struct SwitchWriter<'a> {
    site: &'a MutationSite,
    source: &'a Source,
    first_form: bool,
}

impl SwitchWriter<'_> {
    fn text(&self) -> SwitchText {
        let MutationSite { shape, choices, .. } = self.site;
        let on = self.call("on", "");
        match shape {
            SiteShape::Arithmetic { operator, constant } => {
                let code = |symbol: &str| format!("__l {symbol} {}", constant.as_deref().unwrap_or("__r"));
                self.by_value(operator, "arithmetic", code)
            }
            SiteShape::Comparison { operator, aliased } if *aliased == self.first_form => {
                self.by_value(operator, "comparison", |symbol| format!("__l {symbol} __r"))
            }
            SiteShape::Comparison { operator, .. } => self.by_reference(operator),
            SiteShape::Lazy { operator } => {
                let not = if self.symbol(operator) == "||" { "!" } else { "" };
                let before = format!("(if {not}{RUNTIME}::lazy({:#x}, ", self.site.key);
                SwitchText::new(before, format!(" }} else {{ {not}{on} }})")).between(operator, ") { ")
            }
            SiteShape::Assignment { operator, sides: [left, right], plain } => {
                let observed = format!(", {:#x}, &{left}, &{right}", self.operators(operator));
                let choose = if *plain && self.first_form {
                    self.call("arithmetic", &observed)
                } else {
                    self.call("pick", "")
                };
                self.alternatives(&choose, |symbol| format!("{left} {symbol} {right}"))
            }
            SiteShape::Unary => self.unary(),
            SiteShape::Alternatives { distinct, checked_in } => {
                let code = |code: &str| match checked_in {
                    // Code that never runs shows the compiler's lints the mutant's value where it is used.
                    Some([before, after]) if self.first_form => {
                        format!("{{ if {RUNTIME}::never() {{ {before}{code}{after}; loop {{}} }} {code} }}")
                    }
                    _ => code.to_owned(),
                };
                self.alternatives(&self.call(if *distinct { "constant" } else { "pick" }, ""), code)
            }
            SiteShape::Condition { pure } => {
                let evaluated = format!("{RUNTIME}::evaluated({:#x}, __t, {pure}, ", self.site.key);
                SwitchText::new(
                    format!(
                        "(match {} {{ 1 => true, 2 => false, __t => {evaluated}",
                        self.call("condition", "")
                    ),
                    ") })",
                )
            }
            SiteShape::Statement => SwitchText::new(format!("if !{on} {{ "), " }"),
            SiteShape::Arm { .. } => SwitchText::new("", format!(" if !{on} ")),
            SiteShape::Body => {
                let start = SwitchText::new("", format!("match {} {{", self.call("pick", "")));
                start.numbered_arms(choices, choices.len(), |value| format!("return {value}"), " _ => {} };")
            }
        }
    }

    fn by_value(&self, operator: &Range<usize>, function: &str, code: impl Fn(&str) -> String) -> SwitchText {
        let choose = self.call(function, &format!(", {:#x}, &__l, &__r", self.operators(operator)));
        let after = format!(") {{ (__l, __r) => match {choose} {{ 0 => __l {} __r,", self.symbol(operator));
        SwitchText::new("(match (", after).between(operator, ",").arms(&self.site.choices, code, " } })")
    }

    /// A comparison borrows its operands, which may be unsized or used again.
    fn by_reference(&self, operator: &Range<usize>) -> SwitchText {
        let choose = self.call("comparison", &format!(", {:#x}, __l, __r", self.operators(operator)));
        let code = |symbol: &str| format!("*__l {symbol} *__r");
        let after = format!(")) {{ (__l, __r) => match {choose} {{ 0 => {},", code(self.symbol(operator)));
        SwitchText::new("(match (&(", after).between(operator, "), &(").arms(
            &self.site.choices,
            code,
            " } })",
        )
    }

    fn unary(&self) -> SwitchText {
        let sign = self.site.range.start..self.site.range.start + 1;
        let symbol = self.symbol(&sign);
        let choose = if symbol == "-" { self.call("negation", ", &__v") } else { self.call("constant", "") };
        let after = format!(",) {{ (__v,) => match {choose} {{ 0 => {symbol}__v,");
        SwitchText::new("(match (", after).between(&sign, "").arms(
            &self.site.choices,
            |_| "__v".to_owned(),
            " } })",
        )
    }

    fn alternatives(&self, choose: &str, code: impl Fn(&str) -> String) -> SwitchText {
        SwitchText::new(format!("(match {choose} {{ 0 => "), ",").arms(&self.site.choices, code, " })")
    }

    fn call(&self, function: &str, more_arguments: &str) -> String {
        format!("{RUNTIME}::{function}({:#x}{more_arguments})", self.site.key)
    }

    fn symbol(&self, operator: &Range<usize>) -> &str {
        self.source.slice(operator.clone())
    }

    /// The operator of each arm as the runtime reads them: a byte each, the original's lowest.
    fn operators(&self, original: &Range<usize>) -> u64 {
        let byte = |symbol: &str| match symbol {
            "<" => 0b0001,
            "==" => 0b0010,
            "<=" => 0b0011,
            ">" => 0b0100,
            ">=" => 0b0110,
            "!=" => 0b1101,
            _ => symbol.bytes().next().map_or(0, u64::from),
        };
        let arms =
            self.site.choices.iter().map(|choice| byte(&choice.code) << (8 * choice.mutant.switch.arm));
        arms.sum::<u64>() | byte(self.symbol(original))
    }
}
