//! The terminal: results on standard output; progress, warnings and errors on standard error.

mod events;
mod output;

pub use events::is_cargo_status;

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use clap::builder::Styles;
use gbt_engine::{IoContext, Result};
use gbt_report::terminal::HEADING;
use indicatif::{ProgressBar, ProgressStyle};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What messages call standard output.
const OUTPUT: &str = "the output";

const STATUS: Style = AnsiColor::Green.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();
const LITERAL: Style = AnsiColor::Cyan.on_default().bold();

/// Cargo's colours, for the help.
pub const HELP_STYLES: Styles = Styles::styled().header(STATUS).usage(STATUS).literal(LITERAL).error(ERROR);

/// Shows events on standard error, with a progress bar if that is a terminal.
pub struct Ui {
    quiet: bool,
    bar: Mutex<Option<ProgressBar>>,
}

impl Ui {
    pub fn new(quiet: bool) -> Self {
        Self { quiet, bar: Mutex::new(None) }
    }

    /// Prints results to standard output, even while a bar is shown. Colour codes are taken out if need be.
    pub fn print(&self, text: impl Display) -> Result<()> {
        self.above_bar(|| print(text))
    }

    /// Prints `text` byte for byte, as a patch must be.
    pub fn print_raw(&self, text: &str) -> Result<()> {
        self.above_bar(|| check_output(io::stdout().write_all(text.as_bytes())))
    }

    /// Prints the results that `write` writes.
    pub fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut text = Vec::new();
        write(&mut text).context("write", OUTPUT)?;
        self.print(String::from_utf8_lossy(&text))
    }

    /// Prints test names for a script: one a line, sorted, and each once.
    pub fn print_names<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> Result<()> {
        let mut names = BTreeSet::from_iter(names).into_iter();
        self.write(|out| names.try_for_each(|name| writeln!(out, "{}", gbt_report::text::printable(name))))
    }

    /// Prints a line to standard error.
    pub fn note(&self, line: impl Display) {
        self.above_bar(|| _ = writeln!(anstream::stderr(), "{line}"));
    }

    /// Tells of a step, in Cargo's style: one capitalised `verb`, and the rest of the line.
    pub fn status(&self, verb: &str, message: &str) {
        if !self.quiet {
            self.note(format_args!("{STATUS}{verb:>12}{STATUS:#} {}", printable(message)));
        }
    }

    pub fn warn(&self, message: &str) {
        self.note(format_args!("{WARNING}warning{WARNING:#}: {}", printable(message)));
    }

    /// Moves the bar on by one step, and shows `message` beside it.
    fn advance(&self, message: &str) {
        let Some(bar) = &*self.bar() else { return };
        bar.set_message(printable(message));
        bar.inc(1);
        // A log has no bar, so a long job says how far it is at each tenth.
        let (done, all) = (bar.position(), bar.length().unwrap_or_default());
        if bar.is_hidden() && bar.elapsed().as_secs() >= 10 && done % all.div_ceil(10).max(1) == 0 {
            anstream::eprintln!("{STATUS}{:>12}{STATUS:#} {done} of {all}", bar.prefix());
        }
    }

    fn bar(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.bar.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has `write` write while no bar is shown.
    pub fn above_bar<T>(&self, write: impl FnOnce() -> T) -> T {
        match &*self.bar() {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    fn replace_bar(&self, new: Option<ProgressBar>) {
        std::mem::replace(&mut *self.bar(), new).inspect(|old| old.finish_and_clear());
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        self.replace_bar(None);
    }
}

fn progress_bar(verb: &str, steps: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{prefix:>12.cyan.bold} [{bar:25}] {pos}/{len}, {eta} left: {wide_msg}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    ProgressBar::new(steps as u64).with_style(style).with_prefix(verb.to_owned())
}

/// `text` with the characters that would command the terminal spelt out.
fn printable(text: &str) -> String {
    let spell =
        |c: char| if c.is_control() && c != '\n' { c.escape_default().collect() } else { String::from(c) };
    text.chars().map(spell).collect()
}

/// Prints `text` to standard output.
pub fn print(text: impl Display) -> Result<()> {
    let mut out = anstream::stdout().lock();
    check_output(out.write_all(text.to_string().as_bytes()).and_then(|()| out.flush()))
}

/// A reader of standard output that has gone away is no error, and must not hide a missed gate.
pub fn check_output(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written.context("write", OUTPUT)?),
    }
}

/// Writes the line that ends a command's results, with the best thing to do now.
pub fn write_next(advice: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{HEADING}Next:{HEADING:#} {}", gbt_report::text::printable(advice))
}

/// Prints the error that ends a command.
pub fn error(message: &str) {
    _ = writeln!(anstream::stderr(), "{ERROR}error{ERROR:#}: {}", printable(message));
}

/// Applies `--color`.
pub fn choose_color(choice: clap::ColorChoice) {
    match choice {
        clap::ColorChoice::Auto => {}
        clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
    }
}

/// Whether standard error shows colour.
pub fn stderr_has_color() -> bool {
    AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never
}
