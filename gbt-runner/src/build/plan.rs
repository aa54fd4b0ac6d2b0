//! What a build tells its compiler wrapper.

use super::runtime::Runtime;
use super::toolchain::Toolchain;
use crate::store::Format;
use crate::{Exclusions, IoContext, Result, Target};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::ContentHash;
use serde::{Deserialize, Serialize};

/// The variable that holds [`Plan::fingerprint`]. Every member's crate is made to depend on it, so that Cargo
/// compiles them again when it changes. Compiler caches hash the variables that start with `CARGO_`.
pub const FINGERPRINT_VAR: &str = "CARGO_GBT_FINGERPRINT";

const FORMAT: Format = Format { kind: "plan", version: 1 };

/// What the wrapper needs to know besides rustc's arguments.
#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    pub mode: String,
    /// The mode's value, as JSON.
    pub options: String,
    pub root: Utf8PathBuf,
    pub build_dir: Utf8PathBuf,
    /// Cargo's folder for intermediate files, which modes share where they can.
    pub work_dir: Utf8PathBuf,
    pub runtime: Runtime,
    pub toolchain: Toolchain,
    pub exclusions: Exclusions,
    pub targets: Vec<Target>,
}

impl Plan {
    pub fn save(&self) -> Result<()> {
        FORMAT.write(&self.build_dir.join("plan"), self)
    }

    pub fn load(build_dir: &Utf8Path) -> Result<Self> {
        let path = build_dir.join("plan");
        FORMAT.read(&path)?.ok_or(std::io::ErrorKind::NotFound.into()).context("read", &path)
    }

    /// Cargo's folder for the files that it hands out, binaries among them.
    pub fn target_dir(&self) -> Utf8PathBuf {
        self.build_dir.join("target")
    }

    /// The folder of intermediate files that matches `folder`, if that is in the target folder.
    pub fn in_work_dir(&self, folder: &Utf8Path) -> Utf8PathBuf {
        self.work_dir.join(folder.strip_prefix(self.target_dir()).unwrap_or(folder))
    }

    /// A hash of all that shapes a rewritten crate and that Cargo does not know of, gbt itself included.
    pub fn fingerprint(&self) -> ContentHash {
        let gbt = std::env::current_exe().ok().and_then(crate::files::stamp);
        // A compiler cache must not answer for the wrapper in a new build folder, which lacks its records.
        let folder = crate::files::stamp(&self.runtime.folder);
        let exclusions = Vec::from(self.exclusions.clone());
        let wrapper = &self.toolchain.workspace_wrapper;
        ContentHash::of(format!("{:?}", (&self.options, &self.runtime, exclusions, wrapper, gbt, folder)))
    }
}
