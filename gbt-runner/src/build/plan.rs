//! What a build tells its compiler wrapper.

use super::runtime::Runtime;
use super::toolchain::Toolchain;
use crate::{ConstMarks, Exclusions, Target, TargetKind};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::ContentHash;
use gbt_model::store::TRACE_DIR_VAR;
use gbt_store::{Format, IoContext, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::process::Command;

/// The variable that holds [`BuildPlan::fingerprint`]. Every member's crate is made to depend on it, so that Cargo
/// compiles them again when it changes. Compiler caches hash the variables that start with `CARGO_`.
pub const FINGERPRINT_VAR: &str = "CARGO_GBT_FINGERPRINT";

/// The same for a build script, which the orders never change.
pub const SCRIPT_FINGERPRINT_VAR: &str = "CARGO_GBT_FINGERPRINT_OF_SCRIPTS";

const FORMAT: Format = Format { kind: "plan", version: 6 };

/// What the wrapper needs to know besides rustc's arguments.
#[derive(Debug, Serialize, Deserialize)]
pub struct BuildPlan {
    /// How to rewrite each crate, as JSON.
    pub orders: String,
    /// Whether the members keep line tables.
    pub backtraces: bool,
    /// See [`BuildRequest::cfg_coverage`](crate::BuildRequest::cfg_coverage).
    pub cfg_coverage: bool,
    pub root: Utf8PathBuf,
    /// The folder of this kind of build.
    pub build_dir: Utf8PathBuf,
    /// Cargo's target directory, which the kinds of build share where they can.
    pub target_dir: Utf8PathBuf,
    pub runtime: Runtime,
    pub toolchain: Toolchain,
    pub exclusions: Exclusions,
    pub targets: Vec<Target>,
    /// The members that a program without std is made of.
    pub without_std: BTreeSet<String>,
    /// See [`BuildRequest::spared`](crate::BuildRequest::spared).
    pub spared: BTreeSet<String>,
    /// The members whose libraries the others may link.
    pub linked: BTreeSet<String>,
}

impl BuildPlan {
    pub fn save(&self) -> Result<()> {
        FORMAT.write(&self.build_dir.join("plan"), self)
    }

    pub fn load(build_dir: &Utf8Path) -> Result<Self> {
        let path = build_dir.join("plan");
        FORMAT.read(&path)?.ok_or(std::io::ErrorKind::NotFound.into()).context("read", &path)
    }

    /// The folder of all kinds of build.
    pub fn builds_dir(&self) -> &Utf8Path {
        self.build_dir.parent().unwrap_or(&self.build_dir)
    }

    /// Whether `target`, as tests or not, is left uncompiled. Cargo cannot do without a build script.
    pub fn spares(&self, target: &Target, is_test: bool) -> bool {
        let is_needed = match target.kind {
            TargetKind::BuildScript => true,
            TargetKind::Lib | TargetKind::ProcMacro => !is_test && self.linked.contains(&target.package),
            _ => false,
        };
        self.spared.contains(&target.package) && !is_needed
    }

    /// `text` without what tells one copy of the workspace from another: its folders, and Cargo's hashes, which hold those.
    pub fn portable(&self, text: &str) -> String {
        const HASH_DIGITS: usize = 16;
        let target = self.builds_dir().parent().unwrap_or(&self.build_dir);
        let text = text.replace(target.as_str(), "$TARGET").replace(self.root.as_str(), "$ROOT");
        let mut parts = text.split('-');
        let is_in_target = text.contains("$TARGET");
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |all, part| match part.split_at_checked(HASH_DIGITS) {
            Some((hash, rest)) if is_in_target && hash.bytes().all(|digit| digit.is_ascii_hexdigit()) => {
                all + rest
            }
            _ => all + "-" + part,
        })
    }

    /// A file whose every change outdates the members' compilations.
    pub fn epoch_file(&self) -> Utf8PathBuf {
        self.build_dir.join("epoch")
    }

    pub fn scratch_dir(&self) -> Utf8PathBuf {
        super::scratch_dir(self.builds_dir())
    }

    /// Has `run` run `command`, which compiles `what`. Gives also the marks that the compiler has passed in constants, and
    /// then the counts of the members' procedural macros.
    pub fn watching<T>(
        &self,
        what: &str,
        mut command: Command,
        run: impl FnOnce(Command) -> T,
    ) -> crate::Result<(T, [ConstMarks; 2])> {
        let traces = self.scratch_dir().join(format!("{what}.traces"));
        if self.targets.iter().any(|target| target.kind == TargetKind::ProcMacro) {
            gbt_store::files::empty_folder(&traces)?;
            command.env(TRACE_DIR_VAR, &traces);
        }
        let (result, constants) = match self.runtime.has_constants {
            true => crate::constants::watching(&traces.with_extension("log"), command, run)?,
            false => (run(command), ConstMarks::default()),
        };
        let macros = ConstMarks::of_traces(&traces);
        gbt_store::files::remove(&traces)?;
        Ok((result, [constants, macros]))
    }

    /// A hash of all that shapes a rewritten crate and that Cargo does not know of, gbt itself included.
    pub fn fingerprint(&self) -> ContentHash {
        ContentHash::of(format!("{} {}", self.orders, self.script_fingerprint()))
    }

    /// The same without the orders.
    pub fn script_fingerprint(&self) -> ContentHash {
        let gbt = std::env::current_exe().ok().and_then(gbt_store::files::stamp);
        // A compiler cache must not answer for the wrapper in a new build folder, which lacks its records.
        let folder = (gbt_store::files::stamp(&self.runtime.folder), std::fs::read(self.epoch_file()).ok());
        let exclusions = Vec::from(self.exclusions.clone());
        let wrapper = &self.toolchain.workspace_wrapper;
        // Workspaces that share a target directory can have members that Cargo does not tell apart.
        let members = (&self.root, &self.without_std, self.cfg_coverage);
        ContentHash::of(format!("{:?}", (&self.runtime, exclusions, wrapper, gbt, folder, members)))
    }
}
