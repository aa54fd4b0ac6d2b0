//! Recording the states of properties, and assumptions that do not hold.

use crate::counters::records;
use gbt_model::Vector;
use gbt_model::trace::RecordKind;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    /// Whether a panic on this thread comes from an atom that a short circuit would have passed over.
    static SILENT: Cell<bool> = const { Cell::new(false) };
}

/// The atoms of one evaluation of a property.
#[derive(Default)]
pub struct Atoms(Vector);

impl Atoms {
    /// No atom has a value yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Notes the value of atom `index`, which is `value` or, if `negated`, its negation.
    pub fn note(&mut self, index: usize, negated: bool, value: bool) -> bool {
        self.0 = self.0.with(index, value != negated);
        value
    }

    /// Evaluates an atom. If the property's value does not depend on it, a panic only leaves it without a value.
    pub fn evaluate(
        &mut self,
        index: usize,
        negated: bool,
        needed: bool,
        atom: impl FnOnce() -> bool,
    ) -> bool {
        let value = if needed { Some(atom()) } else { silently(atom) };
        value.is_some_and(|value| self.note(index, negated, value))
    }

    /// Evaluates an atom if a short circuit has passed over it. It cannot change or move what it names.
    pub fn fill(&mut self, index: usize, negated: bool, atom: impl Fn() -> bool) {
        if self.0.get(index).is_none() {
            self.evaluate(index, negated, false, atom);
        }
    }

    /// Records the state.
    pub fn record(&self, key: u64, holds: bool) {
        records::tally(RecordKind::PropertyState, key, &[holds.into(), self.0.evaluated, self.0.values]);
        #[cfg(any(gbt_distance, test))]
        crate::distance::note_state(key, holds, self.0);
    }

    /// Panics unless the property holds, and names the value of each of its `atoms`.
    #[track_caller]
    pub fn assert(&self, name: &str, holds: bool, atoms: &[&str]) {
        let line = |(index, atom)| match self.0.get(index) {
            Some(value) => format!("\n  `{atom}` is {value}"),
            None => format!("\n  `{atom}` has no value"),
        };
        assert!(
            holds,
            "property `{name}` does not hold{}",
            atoms.iter().enumerate().map(line).collect::<String>()
        );
    }
}

fn silently(atom: impl FnOnce() -> bool) -> Option<bool> {
    static HOOK: Once = Once::new();
    if cfg!(not(panic = "unwind")) || std::thread::panicking() {
        return None;
    }
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !SILENT.get() {
                previous(info);
            }
        }));
    });
    let outer = SILENT.replace(true);
    let value = panic::catch_unwind(AssertUnwindSafe(atom)).ok();
    SILENT.set(outer);
    value
}

/// Counts a precondition that does not hold.
pub fn assume(holds: bool) {
    if !holds {
        records::tally(RecordKind::BrokenAssumptions, 0, &[]);
        #[cfg(any(gbt_distance, test))]
        crate::distance::break_assumption();
    }
}
