//! The arms that go before an or-pattern, for its probes and for its switches.

use crate::Edits;
use gbt_syntax::{MatchForm, PatternText, PatternWord};
use std::ops::Range;

/// The code that goes with one pattern.
pub struct NotingArms<'a> {
    /// The arms that are never taken: each one's pattern, and a guard that is false.
    pub arms: Vec<(&'a PatternText, String)>,
    /// A condition that the real pattern must pass before its own guard, unless that is an arm's or has a guard.
    pub guard: Option<String>,
    /// The statements to run once it has matched, unless it is an arm's.
    pub matched: String,
    /// The path of the runtime.
    pub runtime: &'a str,
    /// The [depth](Edits) of what goes around the value.
    pub depth: u32,
}

/// `pattern` as text. `copy` gives text that stands for some of the user's.
pub(crate) fn pattern_text(pattern: &PatternText, copy: &dyn Fn(Range<usize>) -> String) -> String {
    let word = |word: &PatternWord| match word {
        PatternWord::Copied(range) => copy(range.clone()),
        PatternWord::Fixed(text) => (*text).to_owned(),
    };
    pattern.iter().map(word).collect::<Vec<_>>().join(" ")
}

impl NotingArms<'_> {
    /// Adds them to a pattern that stands in this `form`.
    pub fn add(&self, form: &MatchForm, copy: &dyn Fn(Range<usize>) -> String, edits: &mut Edits) {
        let Self { matched, runtime, .. } = self;
        let arms = |attrs: &str| -> String {
            let arm = |(pattern, guard): &(&PatternText, String)| {
                format!("{attrs}{} if {guard} => loop {{}}, ", pattern_text(pattern, copy))
            };
            self.arms.iter().map(arm).collect()
        };
        let guard = self.guard.as_ref().map(|guard| format!(" if {guard}")).unwrap_or_default();
        match form {
            MatchForm::Arm { start, attrs } => {
                edits.insert(
                    *start,
                    arms(&attrs.iter().map(|attr| copy(attr.clone()) + " ").collect::<String>()),
                );
            }
            MatchForm::Matches { head, comma, tail } => {
                edits.replace(head.clone(), "(match (");
                edits.replace(comma.clone(), format!(") {{ {}", arms("")));
                edits.replace(tail.clone(), format!("{guard} => {{ {matched}true }}, _ => false }})"));
            }
            MatchForm::Let { pattern, value, moved, names, is_refutable } => {
                let tuple = |declares: bool| {
                    let name = |(name, is_mutable): &(Range<usize>, bool)| {
                        format!(
                            "{}{},",
                            if declares && *is_mutable { "mut " } else { "" },
                            copy(name.clone())
                        )
                    };
                    let names: String = names.iter().map(name).collect();
                    if *is_refutable {
                        format!("{runtime}::Matched(({names}))")
                    } else {
                        format!("({names})")
                    }
                };
                let otherwise =
                    if *is_refutable { format!("_ => {runtime}::Unmatched ") } else { String::new() };
                let real = format!("{}{guard} => {{ {matched}{} }}", pattern_text(moved, copy), tuple(false));
                edits.replace(pattern.clone(), tuple(true));
                edits.wrap(
                    value.clone(),
                    self.depth,
                    "(match (",
                    format!(") {{ {}{real}, {otherwise}}})", arms("")),
                );
            }
        }
    }
}
