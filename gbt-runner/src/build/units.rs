//! What the wrapper records of each crate that it compiles, and how a build finds it again.

use super::BuildPlan;
use crate::{ConstMarks, Error, Result, Target, Workspace};
use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::Artifact;
use gbt_model::ContentHash;
use gbt_store::{Format, files, write_atomically, write_section};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::time::SystemTime;

const FORMAT: Format = Format { kind: "unit", version: 8 };

/// One compilation of a member's target. A library is compiled twice: for others, and for its unit tests.
///
/// The wrapper records it, and the build adds what only Cargo knows.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct BuiltUnit<O> {
    pub target: Target,
    pub is_test: bool,
    /// Its options, as `rustc --print cfg` prints them. A build script's are not asked for.
    pub cfg: Vec<String>,
    pub overflow_checks: bool,
    /// The libraries or the executable that came of it.
    pub artifacts: Vec<Utf8PathBuf>,
    pub executable: Option<Utf8PathBuf>,
    /// The files that the compiler read, relative to the workspace root, without generated ones.
    pub inputs: Vec<String>,
    /// A hash of its flags, and of the variables and generated files that it read. It is the same in a copy of the workspace.
    pub conditions: ContentHash,
    /// When the compiler was started. An input that was written later may not be what it read.
    pub started: SystemTime,
    /// What was learnt in rewriting it, if such targets are rewritten.
    pub output: Option<O>,
    /// What the compiler ran to compute its constants.
    pub(crate) evaluated: ConstMarks,
    /// Whether it was left as it is, for a program without std.
    pub(crate) lacks_std: bool,
}

/// Where the compiler put the files of one compilation. A record's file starts with it.
#[derive(Serialize, Deserialize)]
pub struct Outputs {
    pub folder: Utf8PathBuf,
    /// The crate's name and Cargo's hash, which the files' names share.
    pub stem: String,
}

impl<O: Serialize> BuiltUnit<O> {
    pub(crate) fn save(&self, plan: &BuildPlan, outputs: &Outputs) -> Result<()> {
        write_atomically(&outputs.record(plan, &self.target), |out| {
            FORMAT.write_head(out)?;
            write_section(out, outputs)?;
            write_section(out, self)
        })?;
        Ok(())
    }
}

impl<O: DeserializeOwned> BuiltUnit<O> {
    /// What the wrapper has last saved for these `outputs`.
    pub(crate) fn load(plan: &BuildPlan, target: &Target, outputs: &Outputs) -> Option<Self> {
        let mut record = FORMAT.open(&outputs.record(plan, target)).ok()??;
        record.skip().and_then(|()| record.read()).ok()
    }
}

fn records_dir(plan: &BuildPlan, target: &Target) -> Utf8PathBuf {
    plan.build_dir.join("units").join(&target.package).join(target.crate_name())
}

/// The manifests and sources of the packages behind `artifacts` that are on this machine's own paths and are no members.
/// gbt's own are left out: they only watch.
pub fn local_dependencies(workspace: &Workspace, artifacts: &[Artifact]) -> BTreeSet<Utf8PathBuf> {
    let is_local = |artifact: &&Artifact| {
        artifact.package_id.repr.starts_with("path+")
            && workspace.packages.iter().all(|member| member.manifest != artifact.manifest_path)
    };
    let gbt = artifacts.iter().find(|artifact| artifact.target.name == "gbt");
    let is_gbts = |artifact: &&Artifact| {
        gbt.is_some_and(|gbt| {
            let folder = artifact.manifest_path.parent();
            artifact.manifest_path == gbt.manifest_path
                || folder.and_then(Utf8Path::parent) == gbt.manifest_path.parent()
        })
    };
    let paths =
        artifacts.iter().filter(is_local).filter(|artifact| !is_gbts(artifact)).flat_map(|artifact| {
            let root = &artifact.target.src_path;
            let sources = root.parent().filter(|_| !artifact.target.is_custom_build()).unwrap_or(root);
            [artifact.manifest_path.clone(), sources.to_owned()]
        });
    paths.collect()
}

/// A hash of the packages behind `artifacts` that are no members, and of how each was compiled.
pub fn dependencies(workspace: &Workspace, artifacts: &[Artifact]) -> ContentHash {
    let is_foreign = |artifact: &&Artifact| {
        workspace.packages.iter().all(|member| member.manifest != artifact.manifest_path)
    };
    let described = artifacts.iter().filter(is_foreign).map(
        |Artifact { package_id, target, features, profile, .. }| {
            // The files of one that has a path count by themselves, wherever they are.
            let id = Some(&package_id.repr).filter(|id| !id.starts_with("path+"));
            format!("{id:?} {} {features:?} {profile:?}", target.name)
        },
    );
    ContentHash::of(format!("{:?}", BTreeSet::from_iter(described)))
}

/// The units behind those of `artifacts` that are the workspace's.
pub fn find<O: DeserializeOwned>(
    workspace: &Workspace,
    plan: &BuildPlan,
    artifacts: Vec<Artifact>,
) -> Result<Vec<BuiltUnit<O>>> {
    let unit = |artifact: Artifact| {
        let package = workspace.packages.iter().find(|package| package.manifest == artifact.manifest_path)?;
        let target = Target::new(&package.name, &artifact.target);
        (!plan.spares(&target, artifact.profile.test)).then(|| unit(plan, target, artifact))
    };
    artifacts.into_iter().filter_map(unit).collect()
}

fn unit<O: DeserializeOwned>(plan: &BuildPlan, target: Target, artifact: Artifact) -> Result<BuiltUnit<O>> {
    let open = |path: Utf8PathBuf| {
        let mut record = FORMAT.open(&path).ok()??;
        Some((record.read::<Outputs>().ok()?, record))
    };
    let mut records: Vec<_> =
        files::entries(&records_dir(plan, &target)).into_iter().filter_map(open).collect();
    let position = |made: fn(&Outputs, &Utf8Path) -> bool| {
        records.iter().position(|(outputs, _)| artifact.filenames.iter().any(|file| made(outputs, file)))
    };
    let Some(found) = position(Outputs::include).or_else(|| position(Outputs::include_original_of)) else {
        let label = target.label();
        return Err(Error::Invalid(format!(
            "{label} was compiled without gbt's wrapper; run `cargo gbt clean --builds`, and check that \
             RUSTC_WRAPPER runs the command that it is given"
        )));
    };
    let Artifact { profile, filenames: artifacts, executable, .. } = artifact;
    let (is_test, overflow_checks) = (profile.test, profile.overflow_checks);
    Ok(BuiltUnit { target, is_test, overflow_checks, artifacts, executable, ..records[found].1.read()? })
}

impl Outputs {
    pub(crate) fn record(&self, plan: &BuildPlan, target: &Target) -> Utf8PathBuf {
        records_dir(plan, target).join(ContentHash::of(self.folder.join(&self.stem).as_str()).to_string())
    }

    fn include(&self, file: &Utf8Path) -> bool {
        let name = file.file_stem().unwrap_or_default();
        (name == self.stem || name.strip_prefix("lib") == Some(&self.stem))
            && file.parent() == Some(&self.folder)
    }

    /// Cargo reports some files only under a second name. The first is then the one with the same length and time.
    fn include_original_of(&self, file: &Utf8Path) -> bool {
        let stamp = files::stamp(file);
        stamp.is_some()
            && files::entries(&self.folder).iter().any(|own| self.include(own) && files::stamp(own) == stamp)
    }
}
