//! The lines that a change touched.

use crate::git::BaseCommit;
use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::diff::{ChangedLines, DiffError, Patch};
use gbt_runner::{Error, Result, Workspace};

/// A change to the workspace's files.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say the rest")]
pub enum SourceChange {
    /// What a unified diff adds or edits.
    Diff { file: Utf8PathBuf, bytes: Vec<u8> },
    /// What has changed since `HEAD` parted from this git revision, committed or not.
    Since(String),
}

impl SourceChange {
    pub(crate) fn lines(&self, workspace: &Workspace) -> Result<ChangedLines> {
        match self {
            Self::Diff { file, bytes } => in_diff(workspace, file, bytes),
            Self::Since(revision) => since(workspace, revision),
        }
    }
}

fn in_diff(workspace: &Workspace, file: &Utf8Path, bytes: &[u8]) -> Result<ChangedLines> {
    let refuse = |error: DiffError| {
        Error::invalid(format!(
            "cannot use the diff {file}: {error}\nMake it again from the files as they are, or use --since."
        ))
    };
    let patch = Patch::parse(bytes).map_err(refuse)?;
    // Its paths may start at the workspace, at the repository's root, or where it was made.
    let repository = workspace.root.ancestors().find(|folder| folder.join(".git").exists());
    let here = camino::absolute_utf8(".").ok();
    let elsewhere = repository.into_iter().chain(here.as_deref());
    let fitted = elsewhere.fold(fit(&patch, workspace, &workspace.root), |best, start| match best {
        Ok(changed) => Ok(changed),
        Err(DiffError::NoSuchFile(_)) => fit(&patch, workspace, start),
        Err(mismatch) => fit(&patch, workspace, start).or(Err(mismatch)),
    });
    fitted.map_err(refuse)
}

fn since(workspace: &Workspace, revision: &str) -> Result<ChangedLines> {
    let base = BaseCommit::of(workspace, revision)?;
    let fitted = Patch::parse(&base.rust_diff()?).and_then(|patch| fit(&patch, workspace, &workspace.root));
    let mut changed =
        fitted.map_err(|error| Error::invalid(format!("cannot use git's diff since {revision}: {error}")))?;
    for file in base.untracked_files()?.iter().filter(|file| file.ends_with(".rs")) {
        let lines = read(&workspace.root.join(file)).map_or(0, |text| text.lines().count());
        changed.add(file, 1..=lines as u32);
    }
    Ok(changed)
}

fn fit(patch: &Patch, workspace: &Workspace, start: &Utf8Path) -> Result<ChangedLines, DiffError> {
    patch.fit(|path| {
        let path = gbt_store::files::normalize(&start.join(path));
        Some((workspace.relative(&path), read(&path)?))
    })
}

fn read(path: &Utf8Path) -> Option<String> {
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
}
