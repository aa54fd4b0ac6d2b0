//! What the runner tells whoever is watching.

/// Something that happened. Long work is a phase: `Started`, any number of `Advanced`, then `Finished`.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A line that Cargo or the compiler printed.
    Cargo(&'a str),
    /// A step, in Cargo's style.
    Status {
        /// One capitalised word, such as `Compiling`.
        verb: &'a str,
        /// The rest of the line.
        message: &'a str,
    },
    /// Something that the user should know, though the work goes on.
    Warning(&'a str),
    /// A phase began.
    Started {
        /// One capitalised word, such as `Testing`.
        verb: &'a str,
        /// How many steps it has.
        steps: usize,
    },
    /// A step of the phase ended; words to show beside the bar.
    Advanced(&'a str),
    /// The phase ended.
    Finished,
    /// A test failed.
    TestFailed {
        /// The test.
        name: &'a str,
        /// Its target.
        target: &'a str,
        /// What it printed, and how it ended.
        output: &'a str,
    },
}

/// A receiver of events, from any thread.
pub trait Events: Sync {
    /// Takes one event.
    fn emit(&self, event: Event<'_>);

    /// Emits a warning.
    fn warn(&self, message: &str) {
        self.emit(Event::Warning(message));
    }

    /// Emits a status line.
    fn status(&self, verb: &str, message: &str) {
        self.emit(Event::Status { verb, message });
    }
}

impl<F: Fn(Event<'_>) + Sync> Events for F {
    fn emit(&self, event: Event<'_>) {
        self(event);
    }
}

/// Warns of `what`, once for all the `tests` that it is true of, if there are any.
pub(crate) fn warn_of<'a>(events: &dyn Events, what: &str, tests: impl IntoIterator<Item = &'a String>) {
    const MOST_NAMED: usize = 5;
    let names = some_of(tests.into_iter().map(String::as_str), MOST_NAMED);
    if !names.is_empty() {
        events.warn(&format!("{names}: {what}"));
    }
}

/// The first `limit` of `names`, and how many more there are.
pub fn some_of<'a>(names: impl IntoIterator<Item = &'a str>, limit: usize) -> String {
    let names: Vec<_> = names.into_iter().collect();
    match names.split_at_checked(limit) {
        Some((listed, more @ [_, ..])) => format!("{}, and {} more", listed.join(", "), more.len()),
        _ => names.join(", "),
    }
}
