//! The text of each kind of switch.
//!
//! A switch evaluates what the original evaluates, once and in the same order, and keeps its temporaries alive
//! as long. The original is the first arm, so that it settles the type.

use super::{SWITCH_DEPTH, SwitchSite};
use crate::counters::on_one_line;
use crate::draft::FileDraft;
use crate::expansions::path_through_root;
use crate::mutation::sites::{
    FileSites, FunctionSites, MutationSite, PatternSwitch, SiteShape, SwitchArm, SwitchHost,
};
use gbt_model::switches::{home_of, mark_of};
use gbt_rewrite::{Edits, NotingArms, describe_expansion};
use gbt_syntax::{MatchForm, Source};
use std::collections::HashSet;
use std::ops::Range;

/// Adds the switches and the steps of `file` to its `draft`.
pub(super) fn add_all(
    file: &FileSites,
    runtime: &str,
    second_form: &HashSet<u64>,
    draft: &mut FileDraft<'_>,
) {
    let source = &draft.file.source;
    for (index, function) in file.functions.iter().enumerate().filter(|(_, function)| function.is_edited()) {
        let owner = |site, arms, inserted| SwitchSite { function: index, site, arms, inserted };
        let (root, entry) = match function.host {
            SwitchHost::Function { entry } => ("__m".to_owned(), Some(entry)),
            SwitchHost::Piece { in_template, .. } => (path_through_root(runtime, in_template), None),
        };
        let module = &format!("{root}{}::mutation", if function.is_constant { "::constant" } else { "" });
        let mark = function.marker.map(|key| describe_expansion(&root, key)).unwrap_or_default();
        // Each call is slow in the compiler. So a `const fn` asks once where it runs, and there passes each mark once.
        let has_frame = function.is_constant && entry.is_some();
        // Any other asks once whether the mutant can be in it.
        let asks_once = !function.is_constant
            && entry.is_some()
            && function.sites.iter().filter(|site| !site.in_closure).count() > 1;
        let frame = format!(
            "let __m_c = {module}::in_compiler(); let mut __m_s = [false; {}]; ",
            function.sites.len()
        );
        let step = |in_closure: bool| match has_frame && !in_closure {
            true => format!("if !__m_c {{ {module}::step(); }} "),
            false => format!("{module}::step();"),
        };
        draft.add(owner(None, Vec::new(), true), |edits| {
            let (key, mut enter) = (function.key.0, format!("{module}::enter({});", mark_of(function.key.0)));
            if has_frame {
                enter = format!(
                    "{frame}if __m_c {{ {module}::gbt_mark_site::<{key:#x}, 1>(); }} else {{ {enter} }} "
                );
            } else if asks_once {
                enter = format!(
                    "let __m_h = {module}::enter_home({}, {});",
                    mark_of(key),
                    home_of(&function.name)
                );
            }
            let prologue = format!("extern crate {runtime} as __m; {enter}{mark}");
            entry.inspect(|at| _ = edits.insert(*at, prologue));
            function.loops.iter().for_each(|(at, in_closure)| _ = edits.insert(*at, step(*in_closure)));
        });
        for (site_index, site) in function.sites.iter().enumerate() {
            // No statement can stand before a piece, so its first switch has the mark.
            let mark = if entry.is_none() && site_index == 0 { &mark } else { "" };
            let switch = SwitchWriter {
                function,
                site,
                source,
                module,
                mark,
                frame: (has_frame && !site.in_closure).then_some(site_index),
                is_gated: asks_once && !site.in_closure,
                first_form: !second_form.contains(&site.key),
            };
            if let SiteShape::Pattern(pattern) = &site.shape {
                draft.add(owner(Some(site_index), Vec::new(), false), |edits| {
                    switch.pattern(pattern, &root, edits)
                });
                continue;
            }
            let SwitchText { before, between, after, arms } = switch.text();
            let range = match (&site.shape, entry) {
                (SiteShape::Body, Some(entry)) => entry..entry,
                (SiteShape::Arm { guard }, _) => *guard..*guard,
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
    function: &'a FunctionSites,
    site: &'a MutationSite,
    source: &'a Source,
    /// The path of the runtime's switches.
    module: &'a str,
    /// A statement to have compiled with the switch, or nothing.
    mark: &'a str,
    /// Its place in the frame of a `const fn`, if it can use that.
    frame: Option<usize>,
    /// Whether it is to call the runtime only in the mutant's home.
    is_gated: bool,
    first_form: bool,
}

impl SwitchWriter<'_> {
    fn text(&self) -> SwitchText {
        let MutationSite { shape, choices, .. } = self.site;
        let (on, module, key) = (self.call("on", ""), self.module, self.key(self.site.key));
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
                let (before, between) = match self.frame {
                    Some(_) => (format!("(if {not}(("), format!(") != {on}) {{ ")),
                    None => (format!("(if {not}{module}::lazy({key}, "), ") { ".to_owned()),
                };
                SwitchText::new(before, format!(" }} else {{ {not}{on} }})")).between(operator, between)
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
                        format!("{{ if {module}::never() {{ {before}{code}{after}; loop {{}} }} {code} }}")
                    }
                    _ => code.to_owned(),
                };
                self.alternatives(&self.call(if *distinct { "constant" } else { "pick" }, ""), code)
            }
            SiteShape::Condition { pure } => {
                let (evaluated, choose) =
                    (format!("{module}::evaluated({key}, __t, {pure}, "), self.call("condition", ""));
                let (before, after) = match self.frame {
                    Some(_) => (
                        "match (".to_owned(),
                        format!(") {{ __v => if __m_c {{ __v }} else {{ {evaluated}__v) }} }}"),
                    ),
                    None => (evaluated, ")".to_owned()),
                };
                SwitchText::new(
                    format!("(match {choose} {{ 1 => true, 2 => false, __t => {before}"),
                    after + " })",
                )
            }
            SiteShape::Statement => SwitchText::new(format!("if !{on} {{ "), " }"),
            SiteShape::Arm { guard } => {
                let is_guarded = |other: &MutationSite| {
                    matches!(other.shape, SiteShape::Pattern(_)) && other.range.end == *guard
                };
                SwitchText::new(
                    "",
                    format!(
                        " {} !{on} ",
                        if self.function.sites.iter().any(is_guarded) { "&&" } else { "if" }
                    ),
                )
            }
            SiteShape::Pattern(_) => SwitchText::default(),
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
        let (module, site) = (self.module, self.site.key);
        let (mark, original) = (self.key(site), if function == "on" { "false" } else { "0" });
        let Some(index) = self.frame else {
            let call = format!("{module}::{function}({mark}{more_arguments})");
            return if self.is_gated {
                format!("(if __m_h {{ {call} }} else {{ {original} }})")
            } else {
                call
            };
        };
        let in_compiler = format!("if !__m_s[{index}] {{ __m_s[{index}] = true; {mark}; }} {original}");
        format!("(if __m_c {{ {in_compiler} }} else {{ {module}::{function}({site:#x}{more_arguments}) }})")
    }

    /// An expression whose value is `site`.
    fn key(&self, site: u64) -> String {
        let key = match self.function.is_constant {
            true => format!("{}::gbt_mark_site::<{site:#x}, 0>()", self.module),
            false => format!("{site:#x}"),
        };
        if self.mark.is_empty() { key } else { format!("{{ {}{key} }}", self.mark) }
    }

    /// Adds the arms that note which alternatives match, and the guard that then drops one. `root` is the runtime's path.
    fn pattern(
        &self,
        PatternSwitch { form, guard, narrowed }: &PatternSwitch,
        root: &str,
        edits: &mut Edits,
    ) {
        let note = |index: usize, group: u32| {
            let choice = self.site.choices.iter().find(|choice| choice.code == index.to_string());
            format!(
                "{}::matched({}, {group})",
                self.module,
                choice.map_or("0".into(), |choice| self.key(choice.mutant.switch.site))
            )
        };
        let arms = narrowed
            .iter()
            .enumerate()
            .map(|(index, (group, pattern))| (pattern, note(index, *group)))
            .collect();
        let (is_kept, depth) = (format!("!{}::is_dropped()", self.module), SWITCH_DEPTH - 1);
        let noting = NotingArms {
            arms,
            guard: guard.is_none().then(|| is_kept.clone()),
            matched: String::new(),
            runtime: root,
            depth,
        };
        noting.add(form, &|range| on_one_line(self.source.slice(range)), edits);
        match (guard, form) {
            (Some(guard), _) => _ = edits.wrap(guard.clone(), depth, format!("{is_kept} && ("), ")"),
            (None, MatchForm::Arm { .. }) => _ = edits.insert(self.site.range.end, format!(" if {is_kept}")),
            (None, _) => {}
        }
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
