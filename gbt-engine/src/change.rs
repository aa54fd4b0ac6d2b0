//! The lines that a change touched.

use crate::Engine;
use crate::git::RepositoryChange;
use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::diff::{ChangedLines, DiffError, Patch};
use gbt_runner::{Error, Result};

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
    pub(crate) fn lines(&self, engine: &Engine) -> Result<ChangedLines> {
        match self {
            Self::Diff { file, bytes } => in_diff(engine, file, bytes),
            Self::Since(revision) => since(engine, revision),
        }
    }
}

fn in_diff(engine: &Engine, file: &Utf8Path, bytes: &[u8]) -> Result<ChangedLines> {
    let refuse = |error: DiffError| {
        Error::invalid(format!(
            "cannot use the diff {file}: {error}\nMake it again from the files as they are, or use --since."
        ))
    };
    let (patch, workspace) = (Patch::parse(bytes).map_err(refuse)?, &engine.workspace);
    // Its paths may start at the workspace, at the repository's root, or where it was made.
    let repository = workspace.root.ancestors().find(|folder| folder.join(".git").exists());
    let here = camino::absolute_utf8(".").ok();
    let elsewhere = repository.into_iter().chain(here.as_deref());
    let fitted = elsewhere.fold(fit(&patch, engine, &workspace.root), |best, start| match best {
        Ok(changed) => Ok(changed),
        Err(DiffError::NoSuchFile(_)) => fit(&patch, engine, start),
        Err(mismatch) => fit(&patch, engine, start).or(Err(mismatch)),
    });
    fitted.map_err(refuse)
}

fn since(engine: &Engine, revision: &str) -> Result<ChangedLines> {
    let mut changed = ChangedLines::default();
    for change in RepositoryChange::since(&engine.workspace, revision)? {
        let fitted = Patch::parse(&change.rust_diff()?).and_then(|patch| fit(&patch, engine, &change.top));
        changed.absorb(
            fitted.map_err(|error| {
                Error::invalid(format!("cannot use git's diff since {revision}: {error}"))
            })?,
        );
        // A link that is new, or leads elsewhere, brings in all of a file.
        for file in change.untracked.iter().chain(&change.links).filter(|file| file.ends_with(".rs")) {
            let path = change.top.join(file);
            changed
                .add(&engine.name_of(&path), 1..=read(&path).map_or(0, |text| text.lines().count() as u32));
        }
    }
    Ok(changed)
}

fn fit(patch: &Patch, engine: &Engine, start: &Utf8Path) -> Result<ChangedLines, DiffError> {
    patch.fit(|path| {
        let path = gbt_store::files::normalize(&start.join(path));
        Some((engine.name_of(&path), read(&path)?))
    })
}

fn read(path: &Utf8Path) -> Option<String> {
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
}
