//! The terminal: results on standard output; progress, warnings and errors on standard error.

use crate::error::{Error, Result};
use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use clap::builder::Styles;
use gbt_runner::{Event, Events};
use indicatif::{ProgressBar, ProgressStyle};
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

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

    /// Prints a line to standard error.
    pub fn note(&self, line: impl Display) {
        self.above_bar(|| _ = writeln!(anstream::stderr(), "{line}"));
    }

    fn bar(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.bar.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn above_bar<T>(&self, write: impl FnOnce() -> T) -> T {
        match &*self.bar() {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    fn replace_bar(&self, new: Option<ProgressBar>) {
        std::mem::replace(&mut *self.bar(), new).inspect(|old| old.finish_and_clear());
    }
}

impl Events for Ui {
    fn emit(&self, event: Event<'_>) {
        match event {
            Event::Status { .. } | Event::Started { .. } if self.quiet => {}
            Event::Cargo(line) if self.quiet && is_cargo_status(line) => {}
            Event::Cargo(line) => self.note(line),
            Event::Status { verb, message } => {
                self.note(format_args!("{STATUS}{verb:>12}{STATUS:#} {}", printable(message)))
            }
            Event::Warning(message) => {
                self.note(format_args!("{WARNING}warning{WARNING:#}: {}", printable(message)))
            }
            Event::Started { verb, steps } => self.replace_bar(Some(progress_bar(verb, steps))),
            Event::Advanced(message) => {
                if let Some(bar) = &*self.bar() {
                    bar.set_message(printable(message));
                    bar.inc(1);
                    // A log has no bar, so a long job says how far it is at each tenth.
                    let (done, all) = (bar.position(), bar.length().unwrap_or_default());
                    if bar.is_hidden() && bar.elapsed().as_secs() >= 10 && done % all.div_ceil(10).max(1) == 0
                    {
                        anstream::eprintln!("{STATUS}{:>12}{STATUS:#} {done} of {all}", bar.prefix());
                    }
                }
            }
            Event::Finished => self.replace_bar(None),
            Event::TestFailed { name, target, output } => {
                let indented: String = output.trim().lines().map(|line| format!("    {line}\n")).collect();
                self.note(format_args!(
                    "{ERROR}{:>12}{ERROR:#} {} ({target})\n{indented}",
                    "Failed",
                    printable(name)
                ));
            }
        }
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

/// Whether `line` is one of Cargo's, with a verb that ends in column 12.
fn is_cargo_status(line: &str) -> bool {
    let plain = anstream::adapter::strip_str(line).to_string();
    plain.split_at_checked(12).is_some_and(|(verb, rest)| {
        let verb = verb.trim_start();
        rest.starts_with(' ') && verb.starts_with(char::is_uppercase) && verb.chars().all(char::is_alphabetic)
    })
}

/// `text` with the characters that would command the terminal spelt out.
fn printable(text: &str) -> String {
    let spell =
        |c: char| if c.is_control() && c != '\n' { c.escape_default().collect() } else { String::from(c) };
    text.chars().map(spell).collect()
}

/// Prints `text` to standard output. A reader that has gone away is no error: the command goes on to its
/// own exit code.
pub fn print(text: impl Display) -> Result<()> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.to_string().as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::Output(error)),
        _ => Ok(()),
    }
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
