//! Where a mutant or a made-up input may write.

use super::guard::Guard;
use super::{Access, Footprint};
use crate::process::TempFolder;
use crate::{IoContext, Listener, Result, Workspace, sys};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_store::files;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::process::Command;
use std::sync::Once;

/// Devices that keep nothing.
const DEVICES: [&str; 8] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
];

/// Variables that make a library of snapshots accept what it is given: a mutant would survive, and where nothing
/// confines it, stay in the snapshot.
const ACCEPTING: [&str; 13] = [
    "BLESS",
    "EXPECTORATE",
    "INSTA_FORCE_PASS",
    "INSTA_FORCE_UPDATE",
    "INSTA_FORCE_UPDATE_SNAPSHOTS",
    "K9_UPDATE_SNAPSHOTS",
    "MACROTEST",
    "REGENERATE_GOLDENFILES",
    "SNAPSHOTS",
    "TRYBUILD",
    "TRYCMD",
    "UPDATE_EXPECT",
    "UPDATE_GOLDENFILES",
];

/// What a test needs in order to pass on the original, and so what its mutants are given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Needs {
    /// What it touches, unless it could not be watched.
    pub footprint: Option<Footprint>,
    /// Whether it needs the user's temporary folder, and not an empty one of its own.
    pub shares_temp: bool,
    /// How far its confinement is eased.
    pub leave: Leave,
    /// The tests that must run before it in its process.
    pub after: Vec<String>,
}

impl Needs {
    /// Those of a run that gets nothing beyond the usual.
    pub const NOTHING: &Self =
        &Self { footprint: None, shares_temp: false, leave: Leave::None, after: Vec::new() };
}

/// How far confinement is eased for a test. Each gives what those before it do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say the rest")]
pub enum Leave {
    #[default]
    None,
    /// It is started anew for each run, and not forked.
    OwnProcess,
    /// It can signal any process.
    Signals,
    /// It can write anywhere in the workspace. Only a test that could not be watched gets this.
    Workspace,
    All,
}

/// Says, once, if this system cannot confine what is about to run.
pub fn warn_if_unconfined(listener: &dyn Listener) {
    static SAID: Once = Once::new();
    if !sys::can_confine() {
        SAID.call_once(|| {
            listener.warn(
                "mutants and made-up calls are not confined here, which takes Linux with Landlock; if the code \
                 writes or removes files, run this in a container or on a copy",
            );
        });
    }
}

/// The limits on the runs of one build. All of its paths are without links.
#[derive(Debug, Default)]
pub struct Sandbox {
    /// Where every run may write.
    writable: Vec<Utf8PathBuf>,
    workspace: Utf8PathBuf,
    /// Where nothing is the user's own.
    target: Utf8PathBuf,
    scratch: Utf8PathBuf,
    left: Mutex<BTreeSet<Utf8PathBuf>>,
}

impl Sandbox {
    /// The sandbox in which runs may write to the target directory, and to the paths that the user has `allowed`.
    pub(crate) fn new(workspace: &Workspace, scratch: &Utf8Path, allowed: &[Utf8PathBuf]) -> Self {
        let root = files::real(&workspace.root);
        // A target directory can be anywhere, even around the sources.
        let target = Some(files::real(&workspace.target_dir)).filter(|target| !root.starts_with(target));
        let target = target.unwrap_or_else(|| files::real(&workspace.builds_dir()));
        let others = allowed.iter().cloned().chain([workspace.builds_dir()]).chain(DEVICES.map(Into::into));
        let writable = others
            .map(|path| files::real(&path))
            .chain([target.clone()])
            .filter(|path| path.exists())
            .collect();
        Self { writable, workspace: root, target, scratch: files::real(scratch), left: Mutex::default() }
    }

    /// The build's folder for temporary files, in which every run may write.
    pub(crate) fn scratch(&self) -> &Utf8Path {
        &self.scratch
    }

    /// Where every run may write.
    pub fn writable(&self) -> &[Utf8PathBuf] {
        &self.writable
    }

    /// Gives `command` its temporary folder, if it has one, and keeps it from storing what it finds as expected.
    pub(crate) fn prepare(command: &mut Command, temp: Option<&TempFolder>, leave: Leave) {
        command.envs(temp.map(|temp| ("TMPDIR", &temp.path))).env("INSTA_UPDATE", "no");
        ACCEPTING.iter().for_each(|name| _ = command.env_remove(name));
        if leave >= Leave::Workspace || !sys::can_confine() {
            // This keeps proptest from reading its regressions too, so it is the last resort.
            command.env("PROPTEST_DISABLE_FAILURE_PERSISTENCE", "1");
        }
    }

    /// Does `run` without confining it, and returns what its processes touched beyond `temp`, if that can be seen.
    pub(crate) fn watch<T: Send>(
        &self,
        temp: Option<&TempFolder>,
        run: impl FnOnce() -> Result<T> + Send,
    ) -> Result<(T, Option<Footprint>)> {
        let (mut footprint, mut is_whole) = (Footprint::default(), sys::can_watch());
        let own =
            temp.map(|temp| temp.path.as_str()).into_iter().chain(DEVICES).chain([self.scratch.as_str()]);
        let mut note = |access| {
            is_whole &= access != Access::Hidden;
            footprint.add(access, |path| own.clone().any(|own| path.starts_with(own)));
            true
        };
        let ran = sys::watched(&mut note, run).context("watch", "a test")??;
        Ok((ran, is_whole.then_some(footprint)))
    }

    /// Does `run`, whose processes can write only to the usual folders, to `temp`, and as `needs` say.
    pub(crate) fn confine<T: Send>(
        &self,
        temp: Option<&TempFolder>,
        needs: &Needs,
        run: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        if needs.leave == Leave::All {
            return run();
        }
        let own: Vec<_> = self.writable.iter().chain(temp.map(|temp| &temp.path)).cloned().collect();
        let granted = self.granted(needs);
        let all: Vec<_> = own.iter().chain(&granted).cloned().collect();
        let confined =
            || sys::confined(&all, needs.leave < Leave::Signals, run).context("confine", "a run")?;
        let Some(footprint) = needs.footprint.as_ref().filter(|_| !granted.is_empty()) else {
            return confined();
        };
        let mut guard = Guard::new(footprint, &self.workspace, &self.left);
        let mut allows = |access| match &access {
            Access::Change(path) | Access::Make(path) if own.iter().any(|own| path.starts_with(own)) => true,
            _ => guard.allows(access),
        };
        let ran = sys::watched(&mut allows, confined).context("watch", "a run");
        guard.undo()?;
        ran?
    }

    /// The folders beyond the usual ones that `needs` call for.
    pub fn granted(&self, needs: &Needs) -> BTreeSet<Utf8PathBuf> {
        let Some(footprint) = &needs.footprint else {
            let temp = Utf8PathBuf::try_from(std::env::temp_dir()).ok().filter(|_| needs.shares_temp);
            return temp
                .into_iter()
                .chain((needs.leave >= Leave::Workspace).then(|| self.workspace.clone()))
                .collect();
        };
        // To remove or make one of the usual folders itself is to write in the one above.
        let is_usual = |path: &Utf8Path| {
            self.writable.iter().any(|own| path.starts_with(own) && (path != own || own.is_file()))
        };
        let outside = footprint.written().filter(|path| !is_usual(path));
        outside
            .filter_map(|path| path.ancestors().skip(1).find(|folder| folder.is_dir()))
            .map(Into::into)
            .collect()
    }

    /// What a test with `needs` makes in the target directory and has cleared away again, if it writes nowhere else.
    pub(crate) fn transient<'a>(&self, needs: &'a Needs) -> impl Iterator<Item = &'a Utf8PathBuf> + use<'a> {
        let within = needs
            .footprint
            .as_ref()
            .filter(|known| known.written().all(|path| path.starts_with(&self.target)));
        within
            .into_iter()
            .flat_map(|footprint| &footprint.made)
            .filter(|path| path.symlink_metadata().is_err())
    }

    /// Whether a test can run where any other can: in a shared process, forked from a server.
    pub fn is_plain(&self, needs: &Needs) -> bool {
        needs.leave == Leave::None
            && !needs.shares_temp
            && needs.after.is_empty()
            && self.granted(needs).is_empty()
    }
}
