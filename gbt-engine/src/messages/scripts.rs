//! Saves the order of a failing run as a script.

use super::Controlled;
use super::controlled::is_idle;
use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::messages::{Script, steps_of};
use gbt_model::messages::{MAIN_THREAD, SchedulePlan};
use gbt_runner::{Exit, IoContext, Result, TestCase};
use std::fs::{self, File};
use std::io::{ErrorKind, Write};

/// libtest's exit code after a failure, by which time the test's thread has ended.
const TEST_FAILED: Exit = Exit::Code(101);

/// The script that repeats `run`, without what happened after the failure.
pub fn script_of(case: &TestCase, run: &Controlled) -> Script {
    let mut log = run.log.clone();
    while let Some((_, last)) = log.events.last_key_value()
        && match run.exit {
            TEST_FAILED => log.name(last.thread) != MAIN_THREAD,
            Exit::TimedOut => is_idle(last),
            _ => false,
        }
    {
        log.events.pop_last();
    }
    let plan = SchedulePlan { steps: steps_of(&log), ..SchedulePlan::default() };
    Script { test: case.name.clone(), target: Some(case.target.clone()), plan }
}

/// Writes `text` to a file in `folder` that is named for `test`. No other script is overwritten, since someone
/// may have edited it; one with the same text is used again.
pub fn save(folder: &Utf8Path, test: &str, text: &str) -> Result<Utf8PathBuf> {
    fs::create_dir_all(folder).context("create", folder)?;
    let words = test
        .rsplit("::")
        .next()
        .unwrap_or(test)
        .split(|letter: char| !(letter.is_alphanumeric() || letter == '_'));
    let stem: String =
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").chars().take(60).collect();
    let mut number = 0;
    loop {
        number += 1;
        let path = folder.join(format!("{stem}-{number}.toml"));
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                if fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
                    return Ok(path);
                }
            }
            file => {
                file.and_then(|mut file| file.write_all(text.as_bytes())).context("write", &path)?;
                return Ok(path);
            }
        }
    }
}
