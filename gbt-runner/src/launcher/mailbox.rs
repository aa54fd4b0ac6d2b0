//! The folder in which the processes of one run leave what they record.

use super::{Launch, Mail, TestRun};
use crate::notice::warn_of;
use crate::{Listener, sys};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::store::{LOST, TRACE_DIR_VAR, TRACE_EXTENSION};
use gbt_store::{IoContext, Result, files};
use std::collections::BTreeMap;
use std::{fmt, fs, io};

/// How the runtime's warning starts when it cannot even leave a note of a loss.
const WARNING: &str = "warning: gbt cannot write to ";

/// A folder that any user's process can write to. It is removed when this is dropped.
pub struct Mailbox {
    folder: Utf8PathBuf,
    _removal: tempfile::TempDir,
}

/// Why a process could not record all that it did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loss {
    /// The system refused, with this code.
    Refused(i32),
    /// It passed the size that a trace can have.
    TooMuch,
    /// Its orders never reached it.
    Unheard,
    /// In words.
    Other(String),
}

impl Mailbox {
    /// A folder in `scratch` that holds the files of `mail`.
    pub fn new(scratch: &Utf8Path, mail: Option<&Mail>) -> Result<Self> {
        let removal = tempfile::tempdir_in(scratch).context("write to", scratch)?;
        sys::open_to_all(removal.path()).context("write to", scratch)?;
        let folder = Utf8PathBuf::from(removal.path().to_string_lossy().into_owned());
        if let Some((name, content)) = mail.and_then(|mail| mail.given.as_ref()) {
            fs::write(folder.join(name), content).context("write to", &folder)?;
        }
        if let Some(path) = mail.and_then(|mail| Some(folder.join(mail.wanted?))) {
            fs::write(&path, "").and_then(|()| sys::open_to_all(path.as_ref())).context("create", &path)?;
        }
        Ok(Self { folder, _removal: removal })
    }

    /// The variables that lead the processes of `launch` here.
    pub fn variables<'a>(&self, launch: &Launch<'a>) -> impl Iterator<Item = (&'a str, String)> {
        let path = |named: Option<&str>| named.map_or(self.folder.clone(), |name| self.folder.join(name));
        let mail = launch.mail.as_ref().map(|mail| (mail.variable, path(mail.named).into_string()));
        launch.traces.then(|| (TRACE_DIR_VAR, self.folder.to_string())).into_iter().chain(mail)
    }

    /// Adds to `run` what the processes of `launch` have left here.
    pub fn collect(&self, launch: &Launch<'_>, run: &mut TestRun) -> Result<()> {
        let (entries, read) =
            (files::entries(&self.folder), |path: &Utf8Path| fs::read(path).context("read", path));
        let traces = entries.iter().filter(|path| path.extension() == Some(TRACE_EXTENSION));
        run.traces = traces.map(|path| read(path)).collect::<Result<_>>()?;
        // A process that was killed while it made its trace had counted nothing yet.
        run.traces.retain(|bytes| bytes.iter().take(size_of::<u64>()).any(|byte| *byte != 0));
        if let Some(name) = launch.mail.as_ref().and_then(|mail| mail.wanted) {
            run.mail = read(&self.folder.join(name))?;
        }
        let warned = || {
            let path = run.output.split_once(WARNING)?.1.lines().next()?;
            Some(Loss::Other(format!("it cannot write to {path}")))
        };
        run.loss = entries.iter().find_map(|path| Loss::noted_by(path)).or_else(warned);
        Ok(())
    }
}

impl Loss {
    /// The loss with the system's error `code`, or with 0.
    pub fn of(code: i32) -> Self {
        if code == 0 { Self::TooMuch } else { Self::Refused(code) }
    }

    /// The loss that `path` tells of, if it is such a note.
    pub fn noted_by(path: &Utf8Path) -> Option<Self> {
        path.file_name()?.rsplit_once(LOST)?.1.parse().ok().map(Self::Refused)
    }

    /// Whether the machine is at fault, and not the test, so that other tests will fare no better.
    pub fn is_full_disk(&self) -> bool {
        let is_full = |kind| matches!(kind, io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded);
        matches!(self, Self::Refused(code) if is_full(io::Error::from_raw_os_error(*code).kind()))
    }
}

/// Names the tests that had each of `losses`, and says what follows from it.
pub fn warn_of_losses<'a>(
    losses: impl Iterator<Item = (&'a Loss, &'a String)>,
    consequence: &str,
    listener: &dyn Listener,
) {
    let mut tests = BTreeMap::<_, Vec<_>>::new();
    losses.for_each(|(loss, test)| tests.entry(loss.to_string()).or_default().push(test));
    tests
        .into_iter()
        .for_each(|(loss, tests)| warn_of(listener, &format!("{loss}, so {consequence}"), tests));
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(code) => match io::Error::from_raw_os_error(*code) {
                error if error.kind() == io::ErrorKind::FileTooLarge => {
                    f.write_str("a process has a limit on the size of its files")
                }
                error => write!(f, "a process could not write its record: {error}"),
            },
            Self::TooMuch => f.write_str("a process recorded more than a trace can hold"),
            Self::Unheard => {
                f.write_str("a process did not get gbt's variables, which a runner must pass on")
            }
            Self::Other(why) => f.write_str(why),
        }
    }
}
