//! What the wrapper records beside each crate that it compiles, and how a build finds it again.

use crate::store::Format;
use crate::{Error, Result, Target, Workspace, files};
use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::Artifact;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FORMAT: Format = Format { kind: "unit", version: 1 };
const EXTENSION: &str = "gbt-unit";

/// One compilation of a member's target. A library is compiled twice: for others, and for its unit tests.
#[derive(Clone, Debug)]
pub struct BuiltUnit<O> {
    /// The target.
    pub target: Target,
    /// Whether it was compiled as tests.
    pub is_test: bool,
    /// The features of its package that were on.
    pub features: Vec<String>,
    /// Whether `debug_assertions` was on.
    pub debug_assertions: bool,
    /// Whether overflow panics in it.
    pub overflow_checks: bool,
    /// The libraries or the executable that came of it.
    pub artifacts: Vec<Utf8PathBuf>,
    /// Its executable, if it has one.
    pub executable: Option<Utf8PathBuf>,
    /// The files that the compiler read, relative to the workspace root, without generated ones.
    pub inputs: Vec<String>,
    /// What the mode learnt, if it rewrites such targets.
    pub output: Option<O>,
    /// Whether Cargo found it up to date.
    pub fresh: bool,
}

/// The wrapper's record of one compilation.
#[derive(Serialize, Deserialize)]
pub struct UnitRecord<O> {
    pub inputs: Vec<String>,
    pub output: Option<O>,
}

impl<O: Serialize> UnitRecord<O> {
    /// Saves it in `out_dir`, under `stem`: the crate's name and Cargo's hash.
    pub fn save(&self, out_dir: &Utf8Path, stem: &str) -> Result<()> {
        FORMAT.write(&out_dir.join(format!("{stem}.{EXTENSION}")), self)
    }
}

/// The unit behind `artifact`, unless that is from outside the workspace.
pub fn find<O: DeserializeOwned>(
    workspace: &Workspace,
    plan: &super::Plan,
    artifact: Artifact,
) -> Result<Option<BuiltUnit<O>>> {
    let Some(package) = workspace.packages.iter().find(|it| it.manifest == artifact.manifest_path) else {
        return Ok(None);
    };
    let target = Target::new(&package.name, &artifact.target);
    let path = artifact.filenames.iter().find_map(|file| record_path(plan, file, &target.crate_name()));
    let Some(UnitRecord { inputs, output }) = path.map(|path| FORMAT.read(&path)).transpose()?.flatten()
    else {
        let label = target.label();
        return Err(Error::Invalid(format!(
            "{label} was compiled without gbt's wrapper; run `cargo gbt clean --builds`, and check that \
             RUSTC_WRAPPER runs the command that it is given"
        )));
    };
    let Artifact { profile, filenames, executable, fresh, features, .. } = artifact;
    Ok(Some(BuiltUnit {
        target,
        is_test: profile.test,
        features,
        debug_assertions: profile.debug_assertions,
        overflow_checks: profile.overflow_checks,
        artifacts: filenames,
        executable,
        inputs,
        output,
        fresh,
    }))
}

/// The record of the compilation that made `file`.
///
/// Cargo reports some files under a second name, without the hash and in its target folder. The first name
/// is then the one with the same length and time.
fn record_path(plan: &super::Plan, file: &Utf8Path, crate_name: &str) -> Option<Utf8PathBuf> {
    let beside = |file: &Utf8Path| {
        let name = file.file_stem()?;
        let stem = [Some(name), name.strip_prefix("lib")].into_iter().flatten().find(|stem| {
            stem.strip_prefix(crate_name).is_some_and(|hash| hash.is_empty() || hash.starts_with('-'))
        })?;
        Some(file.with_file_name(format!("{stem}.{EXTENSION}"))).filter(|record| record.exists())
    };
    beside(file).or_else(|| {
        let folder = plan.in_work_dir(file.parent()?);
        let stamp = files::stamp(file)?;
        let candidates = [folder.join("deps"), folder].into_iter().flat_map(|it| files::entries(&it));
        let mut named = candidates.filter(|it| it.file_name().is_some_and(|name| name.contains(crate_name)));
        named.find_map(|it| (files::stamp(&it) == Some(stamp)).then(|| beside(&it)).flatten())
    })
}
