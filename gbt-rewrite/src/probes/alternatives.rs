//! The probes of or-patterns. A scratch variable holds the number of the first alternative that matches, from 1.

use super::{ProbeWriter, module};
use crate::NotingArms;
use crate::alternatives::pattern_text;
use gbt_model::Slot;
use gbt_syntax::{Action, CountedAlternatives, CoverageProbe, MatchForm, Retest};
use std::ops::Range;

impl ProbeWriter<'_> {
    /// The arms for `all` the or-patterns of one pattern, which is counted by `matched`.
    pub(super) fn noting_arms<'a>(
        &'a self,
        probe: &CoverageProbe,
        all: &'a [CountedAlternatives],
        matched: String,
    ) -> NotingArms<'a> {
        let mut arms = Vec::new();
        for CountedAlternatives { variable, narrowed, forgets, .. } in all {
            let note = |number: usize| format!("({{ __gbt_p{variable} = {number}; false }})");
            arms.extend(forgets.iter().map(|pattern| (pattern, note(0))));
            // The last note stands.
            arms.extend(narrowed.iter().enumerate().rev().map(|(index, pattern)| (pattern, note(index + 1))));
        }
        NotingArms { arms, guard: None, matched, runtime: self.runtime, depth: probe.depth }
    }

    /// The statements that count what has been noted.
    pub(super) fn count_noted(&self, probe: &CoverageProbe, all: &[CountedAlternatives]) -> String {
        let count =
            |CountedAlternatives { slot: Slot(first), variable, narrowed, .. }: &CountedAlternatives| {
                if !probe.counting.is_constant() {
                    let (module, bank) = (module(probe.counting), self.bank(probe.counting));
                    return format!(
                        "if __gbt_p{variable} != 0 {{ {module}::hit({bank}, {first} + __gbt_p{variable} - 1); }} "
                    );
                }
                let arm =
                    |index| format!("{} => {}, ", index + 1, self.hit(probe.counting, Slot(first + index)));
                format!(
                    "match __gbt_p{variable} {{ {}_ => {{}} }} ",
                    (0..narrowed.len() as u32).map(arm).collect::<String>()
                )
            };
        let is_left_to_body = matches!(probe.action, Action::Match(MatchForm::Arm { .. }, _));
        all.iter().filter(|_| !is_left_to_body).map(count).collect()
    }

    /// The code that matches `place` before a `let` does.
    pub(super) fn retest(
        &self,
        probe: &CoverageProbe,
        how: &Retest,
        place: &Range<usize>,
        all: &[CountedAlternatives],
    ) -> String {
        let test = |CountedAlternatives { slot: Slot(first), narrowed, .. }: &CountedAlternatives| {
            let arm = |(index, pattern)| {
                format!(
                    "{} => {}, ",
                    pattern_text(pattern, self.copy),
                    self.hit(probe.counting, Slot(first + index))
                )
            };
            format!(
                "match {} {{ {}_ => {{}} }} ",
                (self.copy)(place.clone()),
                (0..).zip(narrowed).map(arm).collect::<String>()
            )
        };
        let tests: String = all.iter().map(test).collect();
        match how {
            Retest::Statement(attrs) => format!("{}{{ {tests}}} ", self.attributes(attrs)),
            Retest::First => format!("({{ {tests}false }}) {{ loop {{}} }} else if "),
            Retest::Link => format!("({{ {tests}true }}) && "),
        }
    }
}
