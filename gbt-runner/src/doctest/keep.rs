//! rustdoc's test runner: it keeps each executable and does not run it.
//!
//! rustdoc does not say which doctest an executable is. So this always fails, and prints a ticket, which
//! rustdoc shows under the test's name. A `should_panic` test passes instead and shows nothing; it is known by
//! its place among the results, because the runners end one at a time, each after the last one's result.

use crate::libtest::{NUMBER_VAR, Transcript};
use crate::{IoContext, Result};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_store::files;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

/// The variable that names the folder of a [`Batch`].
pub const BATCH_VAR: &str = "GBT_DOCTEST_BATCH";

/// The variable that makes an executable of merged doctests run all of them, each through the program named.
const PROGRAM_VAR: &str = "RUSTDOC_DOCTEST_BIN_PATH";

/// What comes before a ticket in a runner's output.
pub const TICKET: &str = "gbt-doctest-ticket ";

/// How long to wait for the last runner's result, should rustdoc ever print results in another form.
const PATIENCE: Duration = Duration::from_secs(5);

/// The doctests of one libtest run: rustdoc's own, or that of an executable of merged doctests.
pub struct Batch(pub Utf8PathBuf);

impl Batch {
    /// What libtest printed.
    pub fn transcript(&self) -> Utf8PathBuf {
        self.0.join("transcript")
    }

    /// The executable of merged doctests, if this batch is one's.
    pub fn merged_executable(&self) -> Utf8PathBuf {
        self.executable("merged")
    }

    pub fn executable(&self, name: impl std::fmt::Display) -> Utf8PathBuf {
        self.0.join(format!("doctest-{name}{}", std::env::consts::EXE_SUFFIX))
    }

    /// The tickets in the order of their runners' ends. For merged doctests, a ticket is the test's number.
    pub fn tickets(&self) -> Vec<usize> {
        let text = fs::read_to_string(self.0.join("tickets")).unwrap_or_default();
        text.lines().filter_map(|line| line.parse().ok()).collect()
    }

    /// Waits for this runner's turn, has `choose` pick a ticket given how many there are, and fails with it.
    fn issue(&self, choose: impl FnOnce(usize) -> gbt_store::Result<usize>) -> Result<ExitCode> {
        let mut tickets = files::lock(&self.0.join("tickets"), || {})?;
        let (issued, start) = (self.tickets().len(), Instant::now());
        while self.results() < issued && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
        let ticket = choose(issued)?;
        writeln!(tickets, "{ticket}").context("write to", &self.0)?;
        _ = writeln!(std::io::stderr(), "{TICKET}{ticket}");
        Ok(ExitCode::from(101))
    }

    fn results(&self) -> usize {
        let text = fs::read_to_string(self.transcript()).unwrap_or_default();
        Transcript(&text).results().filter(|line| line.is_runnable()).count()
    }
}

/// Plays the runner, for rustdoc or for an executable of merged doctests.
pub fn keep(arguments: Vec<OsString>) -> Result<ExitCode> {
    let batch = Batch(std::env::var(BATCH_VAR).unwrap_or_default().into());
    if let Some(number) = std::env::var(NUMBER_VAR).ok().and_then(|number| number.parse().ok()) {
        return batch.issue(|_| Ok(number));
    }
    let executable = Utf8PathBuf::from(&*arguments.last().cloned().unwrap_or_default().to_string_lossy());
    let bytes = fs::read(&executable).context("read", &executable)?;
    if memchr::memmem::find(&bytes, NUMBER_VAR.as_bytes()).is_some() {
        return keep_merged(&batch, &executable);
    }
    batch.issue(|ticket| save(&executable, &batch.executable(ticket)).map(|()| ticket))
}

/// Keeps an executable of merged doctests, and has it go through its tests as a batch of their own.
fn keep_merged(outer: &Batch, executable: &Utf8Path) -> Result<ExitCode> {
    let batch = Batch(outer.0.join(format!("merged-{}", files::entries(&outer.0).len())));
    files::empty_folder(&batch.0)?;
    save(executable, &batch.merged_executable())?;
    let this = std::env::args_os().next().unwrap_or_default();
    let transcript = File::create(batch.transcript()).context("create", batch.transcript())?;
    let mut command = Command::new(executable);
    command.env(PROGRAM_VAR, this).env(BATCH_VAR, &batch.0).stdout(transcript);
    command.status().context("run", executable)?;
    Ok(ExitCode::SUCCESS)
}

fn save(from: &Utf8Path, to: &Utf8Path) -> gbt_store::Result<()> {
    fs::hard_link(from, to).or_else(|_| fs::copy(from, to).map(drop)).context("write", to)
}
