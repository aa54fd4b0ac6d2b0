//! What the runner tells whoever is listening.

use gbt_model::words::some_of;

/// Something that happened while building or running.
#[derive(Clone, Copy, Debug)]
pub enum Notice<'a> {
    /// A line that Cargo or the compiler printed.
    Cargo(&'a str),
    /// A message of the compiler, as a line of Cargo's [JSON](crate::CargoStyle::Json).
    CompilerMessage(&'a str),
    /// Another command holds the lock on this.
    Blocked(&'a str),
    /// The runtime is being compiled, which happens once for each toolchain.
    CompilingRuntime,
    /// The doctests of this package are being compiled.
    CompilingDoctests(&'a str),
    /// Something that the user should know, though the work goes on.
    Warning(&'a str),
}

/// A receiver of notices, from any thread.
pub trait Listener: Sync {
    /// Takes one notice.
    fn notice(&self, notice: Notice<'_>);

    /// Takes a warning.
    fn warn(&self, message: &str) {
        self.notice(Notice::Warning(message));
    }
}

/// Warns of `what`, once for all the `tests` that it is true of, if there are any.
pub fn warn_of<'a>(listener: &dyn Listener, what: &str, tests: impl IntoIterator<Item = &'a String>) {
    const MOST_NAMED: usize = 5;
    let names = some_of(tests.into_iter().map(String::as_str), MOST_NAMED);
    if !names.is_empty() {
        listener.warn(&format!("{names}: {what}"));
    }
}
